"""doccano's JSON Lines. Its editor counts UTF-16 units, and its spans carry no text to check them by."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import IO, Any

from spanwright.formats.offsets import ASTRAL, checked_spans, from_utf16, to_utf16
from spanwright.formats.options import ReadOptions, Tally
from spanwright.formats.tables.records import Row, claimed_spans, plain_document, to_json
from spanwright.text.document import Document, Span, with_fields
from spanwright.text.spacing import is_wide

UTF16, CODE_POINTS = "utf-16", "code-points"  # What a record's "offsets" field can say.


def spans_key(values: dict[str, Any]) -> str | None:
    """The field with the spans. A "label" that holds a class, or a list of classes, is just a field."""
    keys = [
        key for key in ("entities", "label", "labels", "annotations") if isinstance(values.get(key), list)
    ]
    for key in keys:
        first = next(iter(values[key]), None)
        is_triple = isinstance(first, list) and len(first) == 3 and not isinstance(first[0], list)
        if is_triple or (
            isinstance(first, dict) and {"start_offset", "start"} & first.keys() and "label" in first
        ):
            return key
    return "label" if values.get("label") == [] else None


def to_document(row: Row, key: str, options: ReadOptions, tally: Tally) -> Document:
    stated = row.values.get("offsets")
    is_stated = stated in (UTF16, CODE_POINTS)
    document = plain_document(row.without(key, *["offsets"] * is_stated), options)
    text, spans = document.text, claimed_spans(row.values[key], row.where)
    count = from_utf16(text)
    recounted = [span._replace(start=count(span.start), end=count(span.end)) for span in spans]
    if recounted != spans and stated != CODE_POINTS and not any(span.text for span in spans):
        # Scripts write this shape too, and count code points. Word boundaries usually tell which it was.
        as_editor, as_script = _fits_words(text, recounted), _fits_words(text, spans)
        if is_stated or as_editor or not as_script:
            spans = recounted
        if not is_stated and as_editor == as_script:
            tally['doccano records with emoji read as UTF-16 (if not, add "offsets": "code-points")'] += 1
    return replace(document, spans=checked_spans(text, spans, row.where))


def _fits_words(text: str, spans: Sequence[Span]) -> bool:
    def cuts_word(offset: int) -> bool:
        pair = text[max(offset - 1, 0) : offset + 1]
        return len(pair) == 2 and pair.isalnum() and not any(map(is_wide, pair))

    return all(
        0 <= span.start < span.end <= len(text)
        and not (text[span.start].isspace() or text[span.end - 1].isspace())
        and not (cuts_word(span.start) or cuts_word(span.end))
        for span in spans
    )


def span_fields(text: str, spans: Sequence[Span], key: str = "label") -> dict[str, Any]:
    count = to_utf16(text)
    entries: list[Any] = [[count(span.start), count(span.end), span.label] for span in spans]
    if key in ("entities", "annotations"):
        entries = [
            {"id": index, "start_offset": start, "end_offset": end, "label": label}
            for index, (start, end, label) in enumerate(entries)
        ]
    return {key: entries, "offsets": UTF16} if ASTRAL.search(text) else {key: entries}


def write(documents: Iterable[Document], stream: IO[bytes], tally: Tally) -> None:
    for document in documents:
        own = {"id": document.id, "text": document.text, **span_fields(document.text, document.spans)}
        stream.write(to_json(with_fields(own, document.fields)) + b"\n")
