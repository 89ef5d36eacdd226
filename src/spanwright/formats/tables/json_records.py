"""JSON Lines and JSON arrays."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import starmap
from typing import IO, Any

import msgspec

from spanwright.errors import InputError
from spanwright.formats.annotations import json_shapes
from spanwright.formats.options import ReadOptions, Results, Tally
from spanwright.formats.passages import Output, Records
from spanwright.formats.protocol import Format
from spanwright.formats.tables.records import Row, to_json, write_json_array
from spanwright.formats.tables.row_edit import row_edits
from spanwright.io.encodings import not_decodable
from spanwright.io.files import InputFile, numbered_lines
from spanwright.io.limits import MAX_NESTING, too_large
from spanwright.text.document import Document, with_fields

_LABEL_STUDIO = (
    re.compile(rb'"data"\s*:\s*\{'),
    re.compile(rb'"(annotations|completions|predictions|drafts)"'),
)
_START = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
_SCALARS = (str, int, float, bool, type(None))
_decode, _encode = msgspec.json.Decoder().decode, msgspec.json.Encoder().encode


class _SpanRecord(msgspec.Struct, omit_defaults=True, gc=False):
    """What ``Span.to_dict`` gives, made and encoded without a dictionary."""

    start: int
    end: int
    label: str
    text: str
    score: float | None
    source: str | None
    role: str | None = None


def parse(text: str, name: str, line: int | None = None) -> Any:
    """The value of a whole file, or of one of its lines."""
    where = f"{name}, line {line}" if line else name
    try:
        value = _loads(text)
    except json.JSONDecodeError as error:
        fix = "Each line must be one whole JSON object." if line else "Repair the file or export it again."
        raise InputError(
            f"{name}, line {line or error.lineno}: broken JSON "
            f"({error.msg.removesuffix(' at')} at column {error.colno}). {fix}"
        ) from None
    except RecursionError:
        raise too_large(where, MAX_NESTING, "levels of nesting") from None
    except ValueError:
        raise InputError(f"{where}: a number has thousands of digits. Put it in quotes.") from None
    if text.count("[") + text.count("{") > MAX_NESTING and _is_too_deep(value):
        raise too_large(where, MAX_NESTING, "levels of nesting")
    return value


def _loads(text: str) -> Any:
    try:
        return _decode(text)
    except (msgspec.DecodeError, UnicodeEncodeError):
        # Scripts also write NaN, bare control characters and halves of surrogate pairs, which this reads.
        return json.loads(text, strict=False)


def _is_too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_NESTING):
        items = (item for each in level for item in (each.values() if isinstance(each, dict) else each))
        if not (level := [item for item in items if isinstance(item, dict | list)]):
            return False
    return True


def is_one_value(source: InputFile) -> bool:
    """Whether the file is one array or object, and not one object a line. The extension often lies."""
    if source.is_chunk:
        return False
    first, _, rest = source.head_text.lstrip().replace("\r", "\n").partition("\n")
    first = first.rstrip()
    if first.startswith("["):
        return not (first.endswith("]") and rest.strip())
    return first == "{" or (source.suffix == ".json" and first.endswith((",", "[", "{")))


def _array_rows(source: InputFile, *, unwrap: bool = False) -> Iterator[Row]:
    value = parse(source.read_text(), source.name)
    if unwrap and json_shapes.is_pair(value):
        value = [value]
    elif (
        unwrap
        and isinstance(value, dict)
        and "classes" in value
        and isinstance(value.get("annotations"), list)
    ):
        value = [pair for pair in value["annotations"] if pair]  # NER Annotator's export for spaCy.
    for number, item in enumerate(value if isinstance(value, list) else [value], 1):
        yield Row(f"{source.name}, record {number}", f"{source.id}:{number}", item)


def rows(source: InputFile) -> Iterator[Row | InputError]:
    if is_one_value(source):
        yield from _array_rows(source)
        return
    with source.open_text(errors="surrogateescape") as stream:
        for number, line in numbered_lines(stream, source.name, source.lines_before + 1):
            # Files joined with cat have a byte order mark where each began.
            if not (line := line.removeprefix("\ufeff").rstrip()):
                continue
            try:
                line.encode()  # Fails on a byte that could not be decoded, which spoils only this line.
                values = parse(line, source.name, number)
            except UnicodeEncodeError:
                yield not_decodable(f"{source.name}, line {number}", str(source.encoding))
            except InputError as error:
                yield error
            else:
                yield Row(f"{source.name}, line {number}", f"{source.id}:{number}", values)


def read(source: InputFile, options: ReadOptions, tally: Tally) -> Results:
    if not is_one_value(source):
        return json_shapes.documents(rows(source), options, tally)
    return json_shapes.documents(list(_array_rows(source, unwrap=True)), options, tally)


def edit(source: InputFile, options: ReadOptions, output: Output) -> Records:
    is_array = is_one_value(source) and source.head_text.lstrip().startswith("[")
    kept = []
    for row_edit in row_edits(rows(source), options):
        yield row_edit if isinstance(row_edit, InputError) else row_edit.record
        if isinstance(row_edit, InputError) or row_edit.record.dropped:
            continue
        if is_array:
            kept.append(row_edit.values())
        else:
            output.stream.write(to_json(row_edit.values()) + b"\n")
    if is_array:
        write_json_array(kept, output.stream)


def to_line(document: Document) -> bytes:
    """``Document.to_dict`` as a line of JSON, several times as fast as the standard library writes it."""
    spans = list(starmap(_SpanRecord, document.spans))
    record: dict[str, Any] = {"id": document.id, "text": document.text, "spans": spans}
    if document.italics:
        record["italics"] = document.italics
    # Dates and the like are left to ``to_json``, so that they read the same in every format.
    fields = {
        name: value if type(value) in _SCALARS else msgspec.Raw(to_json(value))
        for name, value in document.fields.items()
    }
    try:
        return msgspec.json.format(_encode(with_fields(record, fields)), indent=0) + b"\n"
    except (ValueError, TypeError):  # Half of a surrogate pair, or a NumPy number in a caller's span.
        return to_json(document.to_dict()) + b"\n"


def write_lines(documents: Iterable[Document], stream: IO[bytes], tally: Tally) -> None:
    for document in documents:
        stream.write(to_line(document))


def write_array(documents: Iterable[Document], stream: IO[bytes], tally: Tally) -> None:
    write_json_array(map(Document.to_dict, documents), stream)


def has_lines(source: InputFile) -> bool:
    return (
        source.encoding is not None
        and source.head_text.lstrip().startswith("{")
        and not is_one_value(source)
        # Whether an unannotated task is read depends on the others.
        and not all(mark.search(source.head) for mark in _LABEL_STUDIO)
    )


def dialect(
    write: Callable[[Iterable[Document], IO[bytes], Tally], None] | None = None, suffix: str = ".jsonl"
) -> Format:
    """The format of a tool that writes JSON. Its records are told by their shape, in ``json_shapes``."""
    return replace(FORMAT, suffixes=(), write=write, written_suffix=suffix)


FORMAT = Format(
    (".jsonl", ".ndjson"),
    read,
    lambda source, options: bool(_START.match(source.head_text)),
    write_lines,
    edit,
    has_lines=has_lines,
    edited_encoding="utf-8",
)
ARRAY_FORMAT = replace(FORMAT, suffixes=(".json",), write=write_array)
