"""The table with one row a span, as CSV, .xlsx and Parquet write it and read it back."""

import json
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, zip_longest
from typing import Any

from spanwright.errors import InputError
from spanwright.formats.annotations import json_shapes
from spanwright.formats.offsets import checked_spans
from spanwright.formats.options import ReadOptions, Results, Tally
from spanwright.formats.tables.headers import to_cell
from spanwright.formats.tables.records import Row, claimed_spans, find_field
from spanwright.text.document import Document, with_fields

SPAN_COLUMNS = ("start", "end", "label", "text", "score", "source", "role")
NUMBER, TEXT = "document", "document_text"
COLUMNS = (NUMBER, "id", *SPAN_COLUMNS, TEXT)


def cell_rows(documents: Iterable[Document], cell_limit: int | None = None) -> Iterator[list[Any]]:
    """The header and the rows. A document's text is in its first row, and runs on below if a cell is full."""
    field_columns: dict[str, None] = {}
    # The header needs the fields of every document, so the rows wait in a file that has no name.
    with tempfile.TemporaryFile("w+", encoding="ascii") as waiting:
        for number, document in enumerate(documents, 1):
            named = with_fields(dict.fromkeys(COLUMNS), document.fields)
            fields = {name: _as_text(value) for name, value in named.items() if name not in COLUMNS}
            field_columns.update(dict.fromkeys(fields))
            waiting.write(
                json.dumps([number, str(document.id), document.text, document.spans, fields]) + "\n"
            )
        yield [*COLUMNS[:-1], *field_columns, TEXT]
        waiting.seek(0)
        for number, id, text, spans, fields in map(json.loads, waiting):
            step = cell_limit or len(text) or 1
            parts = [text[start : start + step] for start in range(0, len(text), step)] or [None]
            shared = [fields.get(name) for name in field_columns]
            for span, part in zip_longest(spans, parts):
                yield [number, id, *(span or [None] * len(SPAN_COLUMNS)), *shared, part]


def _as_text(value: Any) -> str | None:
    return None if value is None else str(to_cell(value))


def is_span_table(names: Sequence[str]) -> bool:
    """Whether these columns, in any letter case, include those that a table of spans needs."""
    return all(find_field(names, [column]) for column in (NUMBER, "start", "end", "label", TEXT))


def refuse_edit(names: Sequence[str], where: str) -> None:
    if is_span_table(names):
        raise InputError(
            f"{where}: a table of spans cannot be edited in place. Convert it to JSON Lines first."
        )


def documents(
    names: Sequence[str], rows: Iterable[Row | InputError], options: ReadOptions, tally: Tally
) -> Results:
    """The documents of any table: one a row, or one a group of rows if it is a table of spans."""
    if options.text_fields or not is_span_table(names):
        for result in json_shapes.documents(rows, options, tally):
            tally["Rows with no text, read as empty documents"] += (
                isinstance(result, Document) and not result.text
            )
            yield result
        return
    ours = {found: column for column in COLUMNS if (found := find_field(names, [column]))}
    rows = (row if isinstance(row, InputError) else _renamed(row, ours) for row in rows)
    for key, group in groupby(rows, lambda row: row if isinstance(row, InputError) else row.values[NUMBER]):
        try:
            yield (
                key
                if isinstance(key, InputError)
                else _document([row for row in group if isinstance(row, Row)])
            )
        except InputError as error:
            yield error


def _renamed(row: Row, names: dict[str, str]) -> Row:
    return row._replace(values={names.get(name, name): value for name, value in row.values.items()})


def _document(rows: list[Row]) -> Document:
    first = rows[0]
    text = "".join(str(row.values[TEXT] or "") for row in rows)
    filled = [{name: value for name, value in row.values.items() if value not in (None, "")} for row in rows]
    entries = [values | {"score": _score(values.get("score"))} for values in filled if "label" in values]
    if entries and not text:
        raise InputError(f"{first.where}: spans without their {TEXT}. Keep each document's rows together.")
    spans = checked_spans(text, claimed_spans(entries, first.where), first.where)
    fields = {name: value for name, value in filled[0].items() if name not in COLUMNS}
    return Document(text, spans, filled[0].get("id", ""), fields)


def _score(cell: Any) -> float | None:
    try:
        return float(str(cell).replace(",", "."))
    except ValueError:
        return None
