"""Records of tokens: with a tag each, as in Hugging Face's data sets, or with GLiNER's ranges of tokens."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import IO, Any

from spanwright.errors import InputError
from spanwright.formats.annotations import tag_sequences
from spanwright.formats.annotations.tag_sequences import TAG, Range
from spanwright.formats.offsets import checked_spans
from spanwright.formats.options import ReadOptions, Tally, excerpt
from spanwright.formats.tables.records import (
    TEXT_FIELDS,
    Row,
    claimed_spans,
    find_field,
    plain_document,
    to_json,
    write_json_array,
)
from spanwright.text.document import Document, Span, with_fields

_TOKEN_FIELDS = ("tokens", "tokenized_text", "words")
_SURE_TAG_FIELDS = ("ner_tags", "ner_labels", "bio_tags")
_TAG_FIELDS = (*_SURE_TAG_FIELDS, "ner", "tags", "labels", "label")  # These may also hold other things.


def token_fields(options: ReadOptions) -> tuple[str, ...]:
    named = dict(options.field_names).get("tokens")
    return (named,) if named else _TOKEN_FIELDS


def tag_fields(options: ReadOptions) -> tuple[str, ...]:
    named = dict(options.field_names).get("tags")
    return (named,) if named else _TAG_FIELDS


def _list_of(kind: Any, value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, kind) for item in value)


def to_document(row: Row, options: ReadOptions, tally: Tally) -> Document | None:
    """The record's document, or None if neither its text nor its labels are to be had from tokens."""
    values = row.values
    if options.labelled is False and type(values.get("text")) is str:  # The usual case in tagging.
        return None
    # Some Chinese data sets have their list of characters under "text".
    names = (*token_fields(options), "text")
    key = next((name for name in names if name in values and _list_of(str, values[name])), None)
    if key is None:
        return None
    tokens = values[key]
    labels_key = (
        None if options.labelled is False or "spans" in values else _labels_key(values, tokens, options)
    )
    has_text = find_field(values.keys() - {key}, options.text_fields or TEXT_FIELDS)
    if has_text and not labels_key:
        return None
    rest = row.without(key, labels_key) if labels_key else row
    document = plain_document(rest, options) if has_text else None
    ranges = tag_sequences.located(tokens, document.text) if document else None
    if document is None or ranges is None:
        tally["Records read from their tokens, which differ from their text"] += bool(has_text)
        words = tag_sequences.with_spaces(tokens)
        text, ranges = tag_sequences.joined(words, [*tag_sequences.natural_gaps(words), ""])
        rest = rest._replace(values=with_fields({"text": text}, rest.values))
        document = plain_document(rest, replace(options, text_fields=("text",)))
    spans = _spans(values[labels_key], ranges, options, row.where) if labels_key else []
    kept = [span for span in spans if span.start < span.end]  # A token can be empty.
    return replace(document, spans=checked_spans(document.text, kept, row.where))


def _labels_key(values: Mapping[str, Any], tokens: list[str], options: ReadOptions) -> str | None:
    names = tag_fields(options)
    for name in names:
        tags = values.get(name)
        if isinstance(tags, list) and (name in _SURE_TAG_FIELDS or len(names) == 1):
            return name
        if name == "ner" and _list_of(list, tags):
            return name
        if tags and _list_of(int, tags) and len(tags) == len(tokens):
            return name
        if tags and _list_of(str, tags) and ("O" in tags or all(map(TAG.fullmatch, tags))):
            return name
    return None


def _spans(tags: list[Any], ranges: list[Range], options: ReadOptions, where: str) -> list[Span]:
    if _list_of(list, tags):
        spans = claimed_spans(tags, where)
        for span in spans:
            if not 0 <= span.start <= span.end < len(ranges):
                raise InputError(
                    f"{where}: the span {span.start}-{span.end} ({span.label}) is out of range among "
                    f"{len(ranges)} tokens. GLiNER gives the first and the last token, counted from 0."
                )
        return [Span(ranges[span.start][0], ranges[span.end][1], span.label) for span in spans]
    if len(tags) != len(ranges):
        raise InputError(f"{where}: {len(ranges)} tokens have {len(tags)} tags. Give each token one.")
    return tag_sequences.tagged_spans(ranges, [_tag_name(tag, options, where) for tag in tags])


def _tag_name(tag: Any, options: ReadOptions, where: str) -> str:
    if isinstance(tag, str) and tag.strip() and not tag.isdecimal():
        return tag.strip()
    if str(tag).isdecimal() and int(tag) < len(options.tag_names):
        return options.tag_names[int(tag)]
    raise InputError(
        f"{where}: the tag {excerpt(tag)} has no name. List the names of 0, 1, 2 and so on, as in "
        "`spanwright convert --tag-names O,B-PER,I-PER`, or as tag_names in the project file."
    )


def _sentences(documents: Iterable[Document], tally: Tally) -> Iterator[dict[str, Any]]:
    """Yield a record for each sentence, since the models that read these shapes cut a long one short."""
    from spanwright.formats.annotations.token_tags import tagged_sentences  # The tokeniser loads slowly.

    for document in documents:
        sentences = tagged_sentences(document, tally)
        for number, words in enumerate(sentences, 1):
            yield {
                "id": f"{document.id}:{number}" if len(sentences) > 1 else str(document.id),
                "text": document.text[words[0].start : words[-1].end],
                "tokens": [document.text[word.start : word.end] for word in words],
                "ner_tags": [word.tag for word in words],
            }


def write_tags(documents: Iterable[Document], stream: IO[bytes], tally: Tally) -> None:
    for record in _sentences(documents, tally):
        stream.write(to_json(record) + b"\n")


def write_gliner(documents: Iterable[Document], stream: IO[bytes], tally: Tally) -> None:
    def example(record: dict[str, Any]) -> dict[str, Any]:
        tokens, tags = record.pop("tokens"), record.pop("ner_tags")
        spans = tag_sequences.tagged_spans(((index, index) for index in range(len(tags))), tags)
        return {**record, "tokenized_text": tokens, "ner": [span[:3] for span in spans]}

    write_json_array(map(example, _sentences(documents, tally)), stream)
