"""doccano's JSON Lines. Its editor counts UTF-16 units, and CRLF as one; its spans carry no text."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from spanwright.formats.annotations.annotators import Answer
from spanwright.formats.offsets import ASTRAL, checked_spans, countings, cuts_word, to_utf16
from spanwright.formats.options import ReadOptions, Tally
from spanwright.formats.tables.records import (
    TEXT_FIELDS,
    Row,
    claimed_spans,
    find_field,
    plain_document,
    to_json,
)
from spanwright.io.files import InputFile
from spanwright.text.document import Document, Span, with_fields

# What a record's "offsets" field can say, in the order of ``countings``.
_COUNTINGS = ("code-points", "utf-16", "code-points-lf", "utf-16-lf")
_BAD_EDGE = re.compile(r"\A[\s,，。、：；]|[\s,，。、：；]\Z|[\r\n]")
_EXPORT_FIELDS = ("Comments", "comments", "relations", "username")  # Scripts that write its shape lack these.


def spans_key(values: dict[str, Any]) -> str | None:
    """The field with the spans. A "label" that holds a class, or a list of classes, is just a field."""
    keys = [
        key for key in ("entities", "label", "labels", "annotations") if isinstance(values.get(key), list)
    ]
    for key in keys:
        first = next(iter(values[key]), None)
        is_triple = isinstance(first, list) and len(first) == 3 and str(first[0])[:1] in "-0123456789"
        if is_triple or (
            isinstance(first, dict)
            and "label" in first
            and ("start_offset" in first or {"start", "end"} <= first.keys())
        ):
            return key
    if values.get("entities") == [] and _is_exported(values):
        return "entities"
    return "label" if values.get("label") == [] else None


def with_text_field(values: dict[str, Any], options: ReadOptions) -> ReadOptions:
    """Name the text of a record from an older version, which calls it "data"."""
    is_old = isinstance(values.get("data"), str) and not find_field(values, TEXT_FIELDS) and spans_key(values)
    return replace(options, text_fields=("data",)) if is_old and not options.text_fields else options


def to_document(row: Row, key: str, options: ReadOptions, tally: Tally) -> Document:
    values, stated = row.values, row.values.get("offsets")
    is_stated = stated in _COUNTINGS
    document = plain_document(row.without(key, *["offsets"] * is_stated), with_text_field(values, options))
    text, spans = document.text, claimed_spans(values[key], row.where)
    if (ASTRAL.search(text) or "\r\n" in text) and not any(span.text for span in spans):
        readings = {
            name: [span._replace(start=count(span.start), end=count(span.end)) for span in spans]
            for name, count in zip(_COUNTINGS, countings(text), strict=True)
        }
        spans = readings[stated] if is_stated else _likeliest(text, readings, _is_exported(values), tally)
    document = replace(document, spans=checked_spans(text, spans, row.where))
    if _is_exported(values):
        return Answer.of(document, may_be_unseen=True)
    # Older exports have no telling field, but give an example the same number in each user's file.
    return Answer.of(document, document.id, may_be_unseen=True) if type(document.id) is int else document


def is_user_file(path: Path) -> bool:
    """Whether a file is from an export, which may have one for each user."""
    return path.suffix == ".jsonl" and path.is_file() and b'"Comments":' in InputFile.of_file(path).head


def _is_exported(values: dict[str, Any]) -> bool:
    return any(name in values for name in _EXPORT_FIELDS)


def _likeliest(text: str, readings: dict[str, list[Span]], is_exported: bool, tally: Tally) -> list[Span]:
    """The reading whose spans fit the words best. Scripts write this shape too, and count code points."""
    order = ("utf-16-lf", "utf-16") if is_exported else ("utf-16", "utf-16-lf")
    misfits = {
        name: sum(_misfit(text, span) for span in readings[name]) for name in (*order, *_COUNTINGS[::2])
    }
    best, *others = [name for name in misfits if misfits[name] == min(misfits.values())]
    if any(readings[name] != readings[best] for name in (misfits if misfits[best] else others)):
        how = "in UTF-16 units" if ASTRAL.search(text) and "16" in best else "in code points"
        how += " with CRLF as one" if "\r\n" in text and best.endswith("-lf") else ""
        tally[
            f'doccano records with emoji or CRLF whose offsets were guessed to be {how} (set "offsets")'
        ] += 1
    return readings[best]


def _misfit(text: str, span: Span) -> int:
    """How many signs there are that a span is not where it was drawn."""
    if not 0 <= span.start < span.end <= len(text):
        return len(text)
    words = text[span.start : span.end]
    return cuts_word(text, span.start) + cuts_word(text, span.end) + bool(_BAD_EDGE.search(words))


def span_fields(text: str, spans: Sequence[Span], key: str = "label") -> dict[str, Any]:
    count = to_utf16(text)
    entries: list[Any] = [[count(span.start), count(span.end), span.label] for span in spans]
    if key in ("entities", "annotations"):
        entries = [
            {"id": index, "start_offset": start, "end_offset": end, "label": label}
            for index, (start, end, label) in enumerate(entries)
        ]
    return {key: entries, "offsets": "utf-16"} if ASTRAL.search(text) or "\r\n" in text else {key: entries}


def write(documents: Iterable[Document], stream: IO[bytes], tally: Tally) -> None:
    for document in documents:
        own = {"id": document.id, "text": document.text, **span_fields(document.text, document.spans)}
        stream.write(to_json(with_fields(own, document.fields)) + b"\n")
