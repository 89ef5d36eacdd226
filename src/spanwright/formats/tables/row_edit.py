"""A row of a table or a JSON record as passages, and back."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

from spanwright.errors import InputError
from spanwright.formats.annotations import json_shapes
from spanwright.formats.options import ReadOptions, Tally
from spanwright.formats.passages import EscapedPassage, Passage, Record, Segment
from spanwright.formats.tables.records import FIELD_SEPARATOR, Row, field_texts, plain_document
from spanwright.text.document import Span

_BATCH_ROWS, _BATCH_CHARACTERS = 64, 100_000


def as_text(value: Any) -> str | None:
    """A value that may identify someone, as text: a phone number is often a number, a birth date a date."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    return (
        str(value)
        if isinstance(value, str | int | float | Decimal | date) and type(value) is not bool
        else None
    )


class RowEdit:
    """Offers a row for editing as ``record``, and gives its new ``values``.

    ``typed`` is for a table with a schema: keys are not text there, and an edited number becomes null.
    """

    def __init__(self, row: Row, options: ReadOptions, typed: bool = False) -> None:
        self.original, self._typed = row.values, typed
        document = json_shapes.to_document(row, replace(options, labelled=False), Tally())
        self._holder, names = json_shapes.text_place(row, options)
        if document is None:  # Not gold, but text all the same.
            holder_row = row._replace(values=self._holder)
            document = plain_document(holder_row, ReadOptions(text_fields=tuple(names)))
        self._texts = dict(zip(names, map(Segment, field_texts(self._holder, names, row.where)), strict=True))
        segments = [
            segment for name in names for segment in (Segment(FIELD_SEPARATOR, fixed=True), self._texts[name])
        ]
        self._others: list[EscapedPassage] = []
        self._map(row.values, "", self._collect)
        others: list[Passage] = [passage for passage in self._others if passage.text]
        self.record = Record(row.where, document, Passage("text", segments[1:]), others)

    def values(self) -> dict[str, Any]:
        """The row after the edits."""
        passages = iter(self._others)

        def edited(value: Any, kind: str) -> Any:
            passage = next(passages)
            if not passage.changed:
                return value
            return None if self._typed and not isinstance(value, str) else passage.written()

        values: dict[str, Any] = self._map(self.original, "", edited)
        main = self.record.main
        if main.changed:
            json_shapes.replace_spans(values, main.edited, main.moved(self.record.document.spans))
            if italics := [Span(start, end, "") for start, end in self.record.document.italics]:
                values["italics"] = [[span.start, span.end] for span in main.moved(italics)]
        renamed = self.record.renamed
        return {renamed.get(name, name): value for name, value in values.items()} if renamed else values

    def _collect(self, value: Any, kind: str) -> Any:
        self._others.append(EscapedPassage(kind, as_text(value) or ""))
        return value

    def _map(self, value: Any, field: str, change: Callable[[Any, str], Any]) -> Any:
        """A copy with ``change`` applied to every value but the main text, always in the same order."""
        if isinstance(value, list | tuple):
            return type(value)(self._map(item, field, change) for item in value)
        if not isinstance(value, dict):
            return value if as_text(value) is None else change(value, f"field {field}")
        copy: dict[str, Any] = {}
        for key, item in value.items():
            if value is self._holder and key in self._texts:
                copy[key] = self._texts[key].edited() if self._texts[key].edits else item
                continue
            # Below the top, keys can be data: {"parties": {"王小明": "plaintiff"}}.
            new_key = change(key, f"key in {field}") if field and not self._typed else key
            while new_key in copy:
                new_key += "_"
            copy[new_key] = self._map(item, f"{field}.{key}" if field else key, change)
        return copy


def row_edits(
    rows: Iterable[Row | InputError], options: ReadOptions, typed: bool = False
) -> Iterator[RowEdit | InputError]:
    """Yield each row's edit, or its error. Rows are read in batches, whose first record lists the others."""
    batch: list[RowEdit | InputError] = []
    size = 0
    try:
        for row in rows:
            edit = _attempt(row, options, typed)
            length = sum(len(each.text) for each in edit.record.passages) if isinstance(edit, RowEdit) else 0
            if len(batch) == _BATCH_ROWS or size + length > _BATCH_CHARACTERS:
                yield from _linked(batch)
                batch, size = [], 0
            batch.append(edit)
            size += length
    except InputError:  # The rows before the place where a file breaks still have their turn.
        yield from _linked(batch)
        raise
    yield from _linked(batch)


def _attempt(row: Row | InputError, options: ReadOptions, typed: bool) -> RowEdit | InputError:
    try:
        return row if isinstance(row, InputError) else RowEdit(row, options, typed)
    except InputError as error:
        return error


def _linked(batch: list[RowEdit | InputError]) -> list[RowEdit | InputError]:
    if records := [each.record for each in batch if isinstance(each, RowEdit)]:
        records[0].upcoming = records[1:]
    return batch
