"""A record with labels, in our own shape or in that of Prodigy, doccano or Label Studio."""

from collections.abc import Iterable, Sequence
from typing import Any

from spanwright.errors import InputError
from spanwright.formats.annotations import doccano, label_studio, prodigy
from spanwright.formats.options import ReadOptions, Results, Tally, excerpt
from spanwright.formats.tables.records import Row, claimed_spans, plain_document, span_record, text_fields
from spanwright.text.document import Document, Span


def to_document(row: Row, options: ReadOptions, tally: Tally) -> Document | None:
    """The record's document, or None if an annotator turned it down."""
    values = row.values
    if not isinstance(values, dict):
        raise InputError(f'{row.where}: {excerpt(values)} is not a record. Write {{"text": "..."}}.')
    if prodigy.is_task(values):
        return prodigy.to_document(row, options, tally)
    if "spans" in values:
        spans = claimed_spans([] if values["spans"] is None else values["spans"], row.where)
        return plain_document(row.without("spans"), options, spans)
    if label_studio.is_task(values):
        return label_studio.to_document(row, options, tally)
    if key := label_studio.short_form_key(values):
        return plain_document(row.without(key), options, label_studio.claimed(values[key], row.where))
    if key := doccano.spans_key(values):
        return doccano.to_document(row, key, options, tally)
    return plain_document(row, options)


def documents(rows: Iterable[Row | InputError], options: ReadOptions, tally: Tally) -> Results:
    if options.format != label_studio.EVERY_TASK:
        rows = label_studio.without_unfinished(rows, tally)
    for row in rows:
        try:
            result = row if isinstance(row, InputError) else to_document(row, options, tally)
        except InputError as error:
            result = error
        if result is not None:
            yield result


def text_place(row: Row, options: ReadOptions) -> tuple[dict[str, Any], list[str]]:
    """The object that holds a record's text, and the names of its text fields."""
    if "spans" not in row.values and label_studio.is_task(row.values):
        return row.values["data"], label_studio.text_names(row, options)
    return row.values, text_fields(row.values, options, row.where)


def replace_spans(values: dict[str, Any], text: str, spans: Sequence[Span]) -> None:
    """Give a record whose text was edited these spans, in its own shape, and no copy of the old text."""
    if isinstance(values.get("tokens"), list):
        values["tokens"] = []
    if "spans" in values:
        values["spans"] = [span_record(span) for span in spans]
    elif label_studio.is_task(values):
        label_studio.replace_spans(values, spans)
    elif key := label_studio.short_form_key(values):
        values[key] = [label_studio.value_of(span) for span in spans]
    elif key := doccano.spans_key(values):
        values.update(doccano.span_fields(text, spans, key))
