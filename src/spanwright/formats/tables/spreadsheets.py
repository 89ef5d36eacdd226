"""Small tables that a person edits in a spreadsheet and hands back: glossaries and trigger lists."""

import codecs
import csv
import io
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from spanwright.errors import InputError, UsageError
from spanwright.formats.tables import headers
from spanwright.formats.tables.csv import cell_rows, find_layout, guarded, write_rows
from spanwright.formats.tables.records import find_field
from spanwright.io.archives import office_parts
from spanwright.io.atomic import atomic_write
from spanwright.io.files import InputFile

SUFFIXES = (".csv", ".tsv", ".xlsx")


class NoHeaderError(InputError):
    """A table lacks the column that it is read for."""


def write_sheet(
    path: Path | None, header: Sequence[str], rows: Iterable[Sequence[Any]], *, replace: bool
) -> None:
    """Write CSV, or TSV or .xlsx by the name. A file with other content is kept unless ``replace``."""
    if path and path.suffix.lower() == ".xlsx":
        _write_workbook(path, [header, *rows], replace)
        return
    suffix = path.suffix.lower() if path else ""
    if suffix == ".xls":
        raise UsageError(f"{path}: Excel's old format is not written. Name it .xlsx or .csv.")
    written = io.BytesIO()
    write_rows([header, *rows], written, "\t" if suffix == ".tsv" else ",")
    data = written.getvalue()
    if path is None:
        sys.stdout.buffer.write(data.removeprefix(codecs.BOM_UTF8))
        sys.stdout.flush()
        return
    if not replace and path.is_file() and path.read_bytes() not in (data, b""):
        raise may_hold_edits(path)
    with atomic_write(path) as stream:
        stream.write(data)


def may_hold_edits(path: Path) -> UsageError:
    return UsageError(f"{path} exists and may hold your edits. Choose another output, or add --force.")


def _write_workbook(path: Path, rows: Sequence[Sequence[Any]], replace: bool) -> None:
    from spanwright.formats.tables.xlsx.workbook import write_table  # openpyxl loads slowly.

    # Edits such as colours do not show in the cells, so a workbook is never taken to be unchanged.
    if not replace and path.is_file() and path.stat().st_size:
        raise may_hold_edits(path)
    with atomic_write(path) as stream:
        write_table(rows, stream)


def read_sheet(
    path: Path,
    columns: Sequence[str],
    encoding: str | None = None,
    language: str | None = None,
    *,
    with_others: bool = False,
) -> Iterator[tuple[str, dict[str, str]]]:
    """Each filled row, with its place for messages. Only the first of ``columns`` must be there.

    ``with_others`` adds the person's own columns, under their headings.
    """
    source = InputFile.of_file(path, encoding, language=language)
    rows = _rows(source, columns[0])
    start = headers.find_header([cells for _, cells in rows[: headers.SEARCHED_ROWS]], columns[:1])
    if start is None:
        raise NoHeaderError(f'{source.name}: no column is headed "{columns[0]}". Add that header.')
    header = rows[start][1]
    places = {name: header.index(found) for name in columns if (found := find_field(header, [name]))}
    if with_others:
        filled = {place for _, cells in rows[start:] for place, cell in enumerate(cells) if cell}
        names = enumerate(headers.Header(header).names)
        places |= {_unguarded(name): place for place, name in names if place in filled - {*places.values()}}
    for line, cells in rows[start + 1 :]:
        where = f"{source.name}, line {line}"
        cells = _unpacked(cells, len(header))
        if any(cells[len(header) :]):
            raise InputError(f"{where}: more cells than columns. Put quotes around a cell with a separator.")
        if any(cells) and not (cells == header and headers.width(header) > 1):
            values = {name: _unguarded(cells[place]) for name, place in places.items() if place < len(cells)}
            yield where, dict.fromkeys([*columns, *places], "") | values


def _rows(source: InputFile, wanted: str) -> list[tuple[int, list[str]]]:
    numbered: Iterable[tuple[int, Sequence[Any] | InputError]]
    if office_parts(source, "xl/"):
        from spanwright.formats.tables.xlsx.workbook import sheets  # openpyxl loads slowly.

        numbered = enumerate([list(rows) for _, rows in sheets(source)][0], 1)  # noqa: RUF015
    else:
        numbered = cell_rows(source, find_layout(source, [wanted]))
    rows = []
    for line, cells in numbered:
        if isinstance(cells, InputError):
            raise cells
        rows.append((line, ["" if cell is None else str(cell).strip() for cell in cells]))
    return rows


def _unpacked(cells: list[str], columns: int) -> list[str]:
    """Split a row that Excel saved as one cell, as it does where the list separator is ";"."""
    if len(cells) == 1 < columns and "," in cells[0]:
        inner = next(csv.reader(io.StringIO(cells[0], newline="")))
        if len(inner) == columns:
            return [cell.strip() for cell in inner]
    return cells


def _unguarded(cell: str) -> str:
    """Remove the apostrophe before a formula, and no other: a title may itself start with one."""
    return cell[1:] if guarded(cell[1:]) == cell else cell
