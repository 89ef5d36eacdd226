"""A document as tagged tokens, for the formats that have no offsets."""

import re
from typing import NamedTuple

from spanwright.formats.offsets import flat_spans
from spanwright.formats.options import Tally
from spanwright.text.document import Document
from spanwright.text.tokens import tokenize


class Word(NamedTuple):
    start: int
    end: int
    tag: str  # IOB2
    gap: str  # The white space up to the next token.


def tagged_sentences(document: Document, tally: Tally) -> list[list[Word]]:
    """Cut a document into sentences of tagged tokens.

    Tokens are split at the edges of spans, and a sentence never ends inside one.
    """
    text, spans = document.text, flat_spans(document, tally)
    tokens = tokenize(text, {edge for span in spans for edge in (span.start, span.end)})
    starts, ends = tokens.starts.tolist(), tokens.ends.tolist()
    tags = ["O"] * len(starts)
    for span in spans:
        first, end = tokens.starts.searchsorted([span.start, span.end]).tolist()
        label = re.sub(r"[^\S ]", " ", span.label).strip()
        tags[first:end] = [f"{'I' if index else 'B'}-{label}" for index in range(end - first)]
        exact = first < end and (starts[first], ends[end - 1]) == (span.start, span.end)
        tally["Spans trimmed of the white space at their edges"] += not exact
    gaps = (text[end:following] for end, following in zip(ends, [*starts[1:], len(text)], strict=False))
    words = list(map(Word, starts, ends, tags, gaps))
    sentences: list[list[Word]] = []
    for first, end in tokens.sentences():
        if not tags[first].startswith("I-"):
            sentences.append([])
        sentences[-1] += words[first:end]
    return sentences
