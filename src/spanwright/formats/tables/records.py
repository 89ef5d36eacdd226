"""A record with named fields, from JSON or a table, becomes a document."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import IO, Any, NamedTuple

from spanwright.errors import InputError
from spanwright.formats.offsets import checked_spans, claimed_span
from spanwright.formats.options import ReadOptions, excerpt
from spanwright.text.document import Document, Span

TEXT_FIELDS = ("text", "content", "正文", "全文")
ID_FIELDS = ("id", "docid", "doc_id")
FIELD_SEPARATOR = "\n"

# Dates and decimals from tables are written as text.
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=str).encode


class Row(NamedTuple):
    """A record as parsed."""

    where: str  # For messages: "cases.csv, line 7".
    id: str  # For a record with no id of its own: "cases.csv:7".
    values: Any

    def without(self, *names: str) -> "Row":
        return self._replace(values={name: value for name, value in self.values.items() if name not in names})


def folded(name: str) -> str:
    return name.strip().casefold()


def find_field(names: Collection[str], wanted: Iterable[str]) -> str | None:
    """The first wanted field that is there, in any letter case."""
    for name in wanted:
        if name in names:
            return name
        for candidate in names:
            if folded(candidate) == folded(name):
                return candidate
    return None


class MissingFieldError(InputError):
    """A record lacks a field that was asked for by name."""


def _stated_field(names: Collection[str], wanted: str, where: str, option: str) -> str:
    found = find_field(names, [wanted])
    if found is None:
        raise MissingFieldError(f"{where}: no field {wanted!r}. {_listing(names)} Name one with {option}.")
    return found


def _listing(names: Collection[str]) -> str:
    return f"The fields are: {', '.join(name[:40] for name in names) or 'none'}."


def text_fields(names: Collection[str], options: ReadOptions, where: str) -> list[str]:
    if options.text_fields:
        return [_stated_field(names, wanted, where, "--text-field") for wanted in options.text_fields]
    found = find_field(names, TEXT_FIELDS)
    if found is None and not options.needs_text:
        return []
    if found is None:
        raise InputError(
            f"{where}: no text field. {_listing(names)} Name the one that holds the text with "
            "--text-field; repeat it to join several."
        )
    return [found]


def id_field(names: Collection[str], options: ReadOptions, where: str) -> str | None:
    if options.id_field:
        return _stated_field(names, options.id_field, where, "--id-field")
    return find_field(names, ID_FIELDS)


def field_texts(values: Mapping[str, Any], names: Sequence[str], where: str) -> list[str]:
    for name in names:
        if isinstance(values[name], dict | list | bytes):
            raise InputError(
                f"{where}: the field {name!r} holds {excerpt(values[name])}, not a text. "
                "Name the field that holds the text with --text-field."
            )
    return ["" if values[name] is None else str(values[name]) for name in names]


def plain_document(row: Row, options: ReadOptions, claimed: Sequence[Span] = ()) -> Document:
    """The row's text and id with these spans, once checked. The other values become its fields."""
    fields = dict(row.values)
    names = text_fields(fields, options, row.where)
    text = FIELD_SEPARATOR.join(field_texts(fields, names, row.where))
    id_name = id_field(fields, options, row.where)
    own_id = fields[id_name] if id_name else None
    if id_name and folded(id_name) == "id":
        del fields[id_name]
    for name in names:
        fields.pop(name, None)
    if own_id is None or own_id == "":
        own_id = row.id
    spans = checked_spans(text, claimed, row.where) if claimed else ()
    italics = tuple(map(tuple, fields.pop("italics"))) if _are_ranges(fields.get("italics"), text) else ()
    return Document(text, spans, own_id if type(own_id) in (str, int) else str(own_id), fields, italics)


def _are_ranges(value: Any, text: str) -> bool:
    """Whether a value lists pairs of offsets into the text. Any other is a field of the user's own."""
    if not (isinstance(value, list) and value):
        return False
    return all(
        isinstance(pair, list) and list(map(type, pair)) == [int, int] and 0 <= pair[0] < pair[1] <= len(text)
        for pair in value
    )


def claimed_spans(entries: Any, where: str) -> list[Span]:
    """Spans given as objects with start, end and label, or as [start, end, label]."""
    if not isinstance(entries, list):
        raise InputError(f"{where}: the spans are {excerpt(entries)}. Give them as a list.")
    try:
        return [_claimed(entry) for entry in entries]
    except ValueError as error:
        raise InputError(f"{where}: {error}.") from None


def _claimed(entry: Any) -> Span:
    if isinstance(entry, list) and len(entry) == 3:
        return claimed_span(*entry)
    if not isinstance(entry, dict):
        raise ValueError(f'{excerpt(entry)} is not a span. Write {{"start": 0, "end": 4, "label": "PERSON"}}')
    return claimed_span(
        entry.get("start", entry.get("start_offset")),
        entry.get("end", entry.get("end_offset")),
        entry.get("label"),
        entry.get("text"),
        score=entry.get("score"),
        source=entry.get("source"),
        role=entry.get("role"),
    )


def to_json(value: Any) -> bytes:
    try:
        written = _encode(value)
    except ValueError:  # JSON has no NaN, and null is what a table means by it.
        written = _encode(json.loads(json.dumps(value, default=str), parse_constant=lambda name: None))
    # Half of a surrogate pair has no UTF-8 form; its backslash form is the JSON escape that it came as.
    return written.encode("utf-8", "backslashreplace")


def write_json_array(items: Iterable[Any], stream: IO[bytes]) -> None:
    stream.write(b"[")
    for index, item in enumerate(items):
        stream.write((b",\n" if index else b"\n") + to_json(item))
    stream.write(b"\n]\n")
