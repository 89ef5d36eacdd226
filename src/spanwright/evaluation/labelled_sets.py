"""Sets of labelled documents, made ready to learn from or to score against."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from spanwright.errors import InputError, warn
from spanwright.formats.annotations.review import LABELS_FIELD
from spanwright.settings import clean_label
from spanwright.text.document import Document, Span
from spanwright.text.overlaps import keep_longest


class LabelledSet(NamedTuple):
    """The documents of one file, folder or list, and the labels that they were checked for."""

    documents: list[Document]
    labels: frozenset[str]

    def covered(self, document: Document, renames: Mapping[str, str]) -> frozenset[str]:
        """Return the labels that a document was checked for: the set's, unless a review recorded its own."""
        own = document.fields.get(LABELS_FIELD)
        return frozenset(renames.get(label, label) for label in own) if isinstance(own, list) else self.labels


def as_sets(given: Sequence[Document | Sequence[Document]]) -> list[list[Document]]:
    """Group documents into sets: each list is one, and the loose documents together are another."""
    sets = [list(each) for each in given if not isinstance(each, Document)]
    loose = [each for each in given if isinstance(each, Document)]
    return [each for each in (*sets, loose) if each]


def labelled(
    documents: Iterable[Document], declared: Sequence[str], renames: Mapping[str, str]
) -> LabelledSet:
    """Make a set that speaks for the labels that its documents hold, and for those ``declared``."""
    cleaned = [renamed(document, renames) for document in documents]
    held = {span.label for document in cleaned for span in document.spans}
    return LabelledSet(cleaned, frozenset(held | {renames.get(label, label) for label in declared}))


def renamed(document: Document, renames: Mapping[str, str]) -> Document:
    """Rename a document's labels, and trim the white space that a selection often takes along."""
    spans = []
    for span in document.spans:
        if not 0 <= span.start < span.end <= len(document.text):
            raise InputError(
                f"document {document.id}: the span {span.start} to {span.end} is not within its "
                f"{len(document.text)} characters. Offsets count code points, and the end is exclusive."
            )
        text = document.text[span.start : span.end]
        start = span.end - len(text.lstrip())
        if text := text.strip():
            label = clean_label(span.label)
            label = renames.get(label, label)
            spans.append(Span(start, start + len(text), label, text, span.score, span.source, span.role))
    return replace(document, spans=tuple(spans))


def only_labels(document: Document, labels: Collection[str]) -> Document:
    """Drop the spans whose label is not among ``labels``."""
    return replace(document, spans=tuple(span for span in document.spans if span.label in labels))


def without_overlaps(documents: Sequence[Document], kind: str) -> list[Document]:
    """Keep the longer of two spans that overlap, and warn of how many ``kind`` spans that drops."""
    resolved = [replace(document, spans=keep_longest(document.spans)) for document in documents]
    lost = sum(len(old.spans) - len(new.spans) for old, new in zip(documents, resolved, strict=True))
    if lost:
        warn(f"{lost} {kind} span(s) overlap another span; of each such pair the longer one is kept.")
    return resolved
