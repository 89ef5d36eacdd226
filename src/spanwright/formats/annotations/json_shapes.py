"""Tells by its shape which tool wrote a record, and reads its labels."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from spanwright.errors import InputError
from spanwright.formats.annotations import doccano, label_studio, prodigy, span_fields, token_records
from spanwright.formats.annotations.docbin import SPAN_GROUP
from spanwright.formats.options import ReadOptions, Results, Tally, excerpt
from spanwright.formats.tables.records import Row, claimed_spans, plain_document, text_fields
from spanwright.text.document import Document, Span


def to_document(row: Row, options: ReadOptions, tally: Tally) -> Document | None:
    """The record's document, or None if an annotator turned it down."""
    values = row.values
    if not isinstance(values, dict):
        raise InputError(f'{row.where}: {excerpt(values)} is not a record. Write {{"text": "..."}}.')
    if prodigy.is_task(values):
        return prodigy.to_document(row, options, tally)
    if "spans" in values and not options.field_names:
        try:
            spans = claimed_spans([] if values["spans"] is None else values["spans"], row.where)
        except InputError:
            if (
                options.labelled is not False
                and (found := span_fields.to_document(row, options, tally))
                and "spans" not in found.fields
            ):
                return found
            raise
        return plain_document(row.without("spans"), options, spans)
    if options.field_names and (found := span_fields.to_document(row, options, tally)):
        return found
    if label_studio.is_task(values):
        return label_studio.to_document(row, options, tally)
    if label_studio.short_form_keys(values):
        return label_studio.short_form_document(row, options)
    if key := doccano.spans_key(values):
        return doccano.to_document(row, key, options, tally)
    if label_studio.names_annotator(row):  # An annotation with no entities.
        return label_studio.short_form_document(row, options)
    found = None if options.labelled is False else span_fields.to_document(row, options, tally)
    return found or plain_document(row, options)


def is_pair(value: Any) -> bool:
    """Whether it is spaCy's ``(text, {"entities": ...})``, or a text with its list of spans."""
    return (
        isinstance(value, list)
        and len(value) == 2
        and isinstance(value[0], str)
        and isinstance(value[1], dict | list)
    )


def spacy_fields(annotations: Mapping[str, Any], where: str) -> dict[str, Any]:
    """Turn a dict for spaCy's ``Example.from_dict`` into fields: ``entities``, or tokens with their tags."""
    fields = dict(annotations)
    if "ner" in fields and "entities" not in fields:
        fields["entities"] = fields.pop("ner")
    if isinstance(fields.get("spans"), dict):
        group = fields.pop("spans").get(SPAN_GROUP)
        if isinstance(group, list) and not fields.get("entities"):  # A fourth item is an id.
            fields["entities"] = [span[:3] if isinstance(span, list) else span for span in group]
    tags = fields.get("entities")
    if isinstance(tags, list) and tags and all(tag is None or isinstance(tag, str) for tag in tags):
        if not isinstance(fields.get("words"), list):
            raise InputError(f'{where}: the entities are a tag for each token. Give the tokens as "words".')
        fields["ner_tags"] = ["O" if tag in (None, "-") else tag for tag in fields.pop("entities")]
    return fields


def _read(row: Row, options: ReadOptions, tally: Tally) -> Document | None:
    """Read a record's document, also in the shapes that cannot be edited."""
    if is_pair(row.values):
        text, labels = row.values
        fields = spacy_fields(labels, row.where) if isinstance(labels, dict) else {"entities": labels}
        row = row._replace(values={"offsets": "code-points", **fields, "text": text})
        row = row if doccano.spans_key(row.values) else row.without("offsets")
    from_tokens = isinstance(row.values, dict) and token_records.to_document(row, options, tally)
    document = from_tokens or to_document(row, options, tally)
    if document and options.labelled is not False and not document.spans:
        span_fields.count_unread(document.fields, tally)
    return document


def documents(rows: Iterable[Row | InputError], options: ReadOptions, tally: Tally) -> Results:
    if options.format != label_studio.EVERY_TASK:
        rows = label_studio.without_unfinished(rows, options, tally)
    for row in rows:
        try:
            result = row if isinstance(row, InputError) else _read(row, options, tally)
        except InputError as error:
            result = error
        if result is not None:
            yield result


def text_place(row: Row, options: ReadOptions) -> tuple[dict[str, Any], list[str]]:
    """The object that holds a record's text, and the names of its text fields."""
    if "spans" not in row.values and label_studio.is_task(row.values):
        return row.values["data"], label_studio.text_names(row, options)
    return row.values, text_fields(row.values, doccano.with_text_field(row.values, options), row.where)


def replace_spans(values: dict[str, Any], text: str, spans: Sequence[Span]) -> None:
    """Give a record whose text was edited these spans, in its own shape, and no copy of the old text."""
    if isinstance(values.get("tokens"), list):
        values["tokens"] = []
    if "spans" in values:
        values["spans"] = [span.to_dict() for span in spans]
    elif label_studio.is_task(values):
        label_studio.replace_spans(values, spans)
    elif keys := label_studio.short_form_keys(values):
        values.update({key: [] for key in keys} | {keys[0]: [label_studio.value_of(span) for span in spans]})
    elif key := doccano.spans_key(values):
        values.update(doccano.span_fields(text, spans, key))
