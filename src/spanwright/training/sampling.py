"""Parts of documents, and a share of them, where the whole would take too long."""

from collections.abc import Iterable, Sequence
from itertools import compress, pairwise

import numpy as np

from spanwright.kernels import Int32Array
from spanwright.knowledge.collection import Knowledge
from spanwright.text.columns import FIRST
from spanwright.text.document import Document
from spanwright.text.normalization import plain_document
from spanwright.training.corpus import FeaturizedDocument, featurize
from spanwright.training.examples import gold_example


def excerpts(
    doc: FeaturizedDocument, bounds: Iterable[Sequence[int]], knowledge: Knowledge
) -> Iterable[FeaturizedDocument]:
    """For each (first token, end token), that part of the text as a document of its own."""
    document, covered = plain_document(doc.document), list(compress(knowledge.labels, doc.covers))
    starts: Int32Array = np.append(doc.tokens.starts, len(document.text))
    for first, end in bounds:
        start, stop = int(starts[first]), int(starts[end])
        spans = [
            span._replace(start=span.start - start, end=span.end - start)
            for span in document.spans
            if start <= span.start < span.end <= stop
        ]
        italics = tuple(
            (max(a, start) - start, b - start) for a, b in document.italics if a < stop and b > start
        )
        part = Document(document.text[start:stop], tuple(spans), document.id, italics=italics)
        yield featurize(part, knowledge, covered)


def in_parts(
    docs: Iterable[FeaturizedDocument], tokens: int, knowledge: Knowledge
) -> list[FeaturizedDocument]:
    """Cut each document of more than so many tokens between sentences, into parts of about that size."""
    parts: list[FeaturizedDocument] = []
    for doc in docs:
        if len(doc.tokens) <= tokens:
            parts.append(doc)
            continue
        firsts = gold_example(doc).sentences[:, FIRST]
        edges = [*firsts[np.unique(firsts // tokens, return_index=True)[1]].tolist(), len(doc.tokens)]
        parts += excerpts(doc, pairwise(edges), knowledge)
    return parts


def sample_of(
    docs: Iterable[FeaturizedDocument], tokens: int, knowledge: Knowledge, random: np.random.Generator
) -> list[FeaturizedDocument]:
    """Documents drawn until they have so many tokens, and at most about twice as many."""
    parts = in_parts(docs, tokens, knowledge)
    return [parts[index] for index in drawn_to_size([len(each.tokens) for each in parts], tokens, random)]


def drawn_to_size(sizes: Sequence[int], total: int, random: np.random.Generator) -> list[int]:
    """Indexes in random order, up to the first with which their sizes reach ``total``."""
    order = random.permutation(len(sizes))
    drawn: list[int] = order[: np.cumsum(np.array(sizes)[order]).searchsorted(total) + 1].tolist()
    return drawn
