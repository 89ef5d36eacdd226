"""Auto-annotation: the spans that the knowledge alone gives a document."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from spanwright.kernels import Float64Array, Int32Array
from spanwright.knowledge.collection import Knowledge
from spanwright.text.columns import END, FIRST, LABEL, MATCHED_BY
from spanwright.text.document import Document, Span
from spanwright.text.normalization import plain_text
from spanwright.text.phrases import build_table, find_phrases, longest_rows, phrase_keys
from spanwright.training.corpus import FeaturizedDocument


def annotate(doc: FeaturizedDocument, knowledge: Knowledge) -> tuple[Int32Array, Int32Array]:
    """Rows (first, end, label, source): those agreed on, and those where sources differ on the label.

    Of overlapping spans the longest wins, so a name is not repeated inside a company's name.
    """
    rows = longest_rows(with_repeats(doc, doc.matches, knowledge), len(doc.tokens))
    rows = rows[np.sort(np.unique(rows[:, :3], axis=0, return_index=True)[1])]
    rows = rows[np.argsort(rows[:, FIRST], kind="stable")]
    disputed = np.bincount(rows[:, FIRST], minlength=len(doc.tokens))[rows[:, FIRST]] > 1
    return rows[~disputed], rows[disputed]


def annotated_document(doc: FeaturizedDocument, knowledge: Knowledge) -> Document:
    """Give the document with the spans that the sources agree on, in place of its own."""
    tokens, text = doc.tokens, doc.document.text
    roles = knowledge.roles(zip(_names(doc, doc.matches), doc.matches[:, MATCHED_BY].tolist(), strict=True))
    view = plain_text(text)
    rows, _ = annotate(doc, knowledge)
    spans = []
    for name, (first, end, label, source) in zip(_names(doc, rows), rows.tolist(), strict=True):
        start, stop = view.to_original(int(tokens.starts[first]), int(tokens.ends[end - 1]))
        origin = knowledge.declarations[source].name
        spans.append(
            Span(start, stop, knowledge.labels[label], text[start:stop], None, origin, roles.get(name))
        )
    return replace(doc.document, spans=tuple(spans))


def recall_by_label(gold: Sequence[FeaturizedDocument], knowledge: Knowledge, prior: float) -> Float64Array:
    """The share of gold entities that auto-annotation marks, drawn towards ``prior`` where gold is scarce."""
    marked, total = np.full(len(knowledge.labels), 5 * prior), np.full(len(knowledge.labels), 5.0)
    for doc in gold:
        found = as_set(annotate(doc, knowledge)[0])
        for span in as_set(doc.spans):
            marked[span[LABEL]] += span in found
            total[span[LABEL]] += 1
    recall: Float64Array = marked / total
    return recall


def with_repeats(doc: FeaturizedDocument, matches: Int32Array, knowledge: Knowledge) -> Int32Array:
    """Add to the matches every other mention of those whose source repeats."""
    tokens = doc.tokens
    seeds = matches[knowledge.repeats[matches[:, MATCHED_BY]]]
    # One character recurs inside other words, so it is not repeated.
    seeds = seeds[tokens.ends[seeds[:, END] - 1] - tokens.starts[seeds[:, FIRST]] > 1]
    label_count = len(knowledge.labels)
    phrases = np.column_stack([seeds[:, :2], seeds[:, MATCHED_BY] * label_count + seeds[:, LABEL]])
    found = find_phrases(build_table(tokens.forms, phrases), tokens.forms, tokens.gaps)
    return np.concatenate(
        [matches, np.column_stack([found[:, :2], *np.divmod(found[:, LABEL], label_count)[::-1]])]
    )


def _names(doc: FeaturizedDocument, rows: Int32Array) -> list[int]:
    """Hash each mention's words and label."""
    names: list[int] = (phrase_keys(doc.tokens.words, rows) + rows[:, LABEL]).tolist()
    return names


def as_set(rows: Int32Array) -> set[tuple[int, ...]]:
    return set(map(tuple, rows[:, :3].tolist()))
