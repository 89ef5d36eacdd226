"""Rows of cells, from CSV or a worksheet: finding the header, and naming the cells below it."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from spanwright.errors import InputError
from spanwright.formats.options import ReadOptions
from spanwright.formats.tables.records import TEXT_FIELDS, Row, find_field, folded, id_field, text_fields

SEARCHED_ROWS = 50  # How far down the header may be.
_SPAN_COLUMNS = ("spans", "label", "labels", "entities")


def _labels(cells: Sequence[Any]) -> list[str]:
    return ["" if cell is None else str(cell).strip() for cell in cells]


def width(cells: Sequence[Any]) -> int:
    """How many cells are filled."""
    return sum(cell is not None and (not isinstance(cell, str) or bool(cell.strip())) for cell in cells)


def wanted_columns(options: ReadOptions) -> Sequence[str]:
    return options.text_fields[:1] or TEXT_FIELDS


def find_header(rows: Sequence[Sequence[Any]], wanted: Sequence[str]) -> int | None:
    """The first row that names a wanted column and has only narrower rows, such as a title, above it."""
    widest, lone = 0, None
    for index, cells in enumerate(rows):
        if find_field(_labels(cells), wanted):
            if width(cells) > max(widest, 1):
                return index
            if lone is None and widest <= 1:
                lone = index  # A table of one column, unless this is a title over a wider one.
        widest = max(widest, width(cells))
    return lone


def widest_row(rows: Sequence[Sequence[Any]]) -> int:
    """The likeliest header of a table with no known column, for the message that lists them."""
    return max(range(len(rows)), key=lambda index: width(rows[index]))


class Header:
    def __init__(self, cells: Sequence[Any]) -> None:
        self._labels = _labels(cells)
        self.names: list[str] = []
        for number, label in enumerate(self._labels, 1):
            name = label or f"column {number}"
            self.names.append(f"{name} {number}" if name in self.names else name)

    def require_text(self, options: ReadOptions, where: str) -> list[str]:
        """The text columns. Without them the file fails once, and not once a row."""
        id_field(self.names, options, where)
        return text_fields(self.names, options, where)

    def is_repeated_in(self, cells: Sequence[Any]) -> bool:
        return width(cells) > 1 and _labels(cells) == self._labels

    def row(self, cells: Sequence[Any], where: str, id: str) -> Row | InputError:
        if width(cells[len(self.names) :]):
            return InputError(
                f"{where}: {len(cells)} cells under a header of {len(self.names)}. Name every column, "
                "and put quotes around a cell that holds the separator."
            )
        values = {}
        for index, (name, label) in enumerate(zip(self.names, self._labels, strict=True)):
            cell = cells[index] if index < len(cells) else None
            if (
                folded(name) in _SPAN_COLUMNS
                and isinstance(cell, str)
                and cell.startswith(("[{", "[[", "[]", '{"'))
            ):
                with suppress(ValueError, RecursionError):  # Then it is just text.
                    cell = json.loads(cell)
            if name == "spans" and cell == "":
                cell = None
            if label or cell not in (None, ""):
                values[name] = cell
        return Row(where, id, values)


def to_cell(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, dict | list) else value
