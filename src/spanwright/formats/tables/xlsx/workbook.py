"""Reads, edits and writes workbooks with openpyxl. Every sheet that has a text column is read."""

import io
import re
import warnings
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice, tee
from typing import IO, Any

import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter
from openpyxl.utils.escape import unescape

from spanwright.errors import InputError
from spanwright.formats.options import ReadOptions, Results, Tally
from spanwright.formats.passages import EscapedPassage, Output, Passage, Records, frame_record
from spanwright.formats.tables import headers, span_rows
from spanwright.formats.tables.records import Row
from spanwright.formats.tables.row_edit import RowEdit, as_text, row_edits
from spanwright.formats.tables.xlsx.styles import Styles, remove_unused
from spanwright.io.archives import open_zip
from spanwright.io.files import InputFile
from spanwright.io.limits import MAX_EDITED_CELLS, MAX_FILE_BYTES, too_large
from spanwright.text.document import Document

_MAX_ROWS, _MAX_CELL = 1_048_576, 32_767  # Excel's own limits.
# What XML cannot hold, and text that looks like the escape for it.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_STRICT = re.compile(rb"""((?:xmlns(?::\w+)?|Type)=["'])http://purl\.oclc\.org/ooxml/(\w+)/([\w/]+)""")
_OPAQUE_FOLDERS = {
    "xl/media/": "images",
    "docProps/thumbnail": "thumbnails",
    "xl/embeddings/": "embedded objects",
    "xl/charts/chart": "charts",
    "xl/pivotTables/pivot": "pivot tables",
    "xl/externalLinks/external": "links to other workbooks",
}
_PROPERTIES = (
    "creator",
    "lastModifiedBy",
    "title",
    "subject",
    "description",
    "keywords",
    "category",
    "identifier",
    "contentStatus",
    "version",
    "revision",
    "language",
)


@contextmanager
def _parsing(source: InputFile) -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About styles and extensions, which say nothing to our users.
            yield
    except (
        KeyError,
        IndexError,
        ValueError,
        TypeError,
        OSError,
        SyntaxError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise source.damaged(".xlsx", error) from None


def _transitional(archive: zipfile.ZipFile) -> io.BytesIO:
    """Give a Strict Open XML workbook the usual namespaces, which are all that openpyxl knows."""

    def usual(name: re.Match[bytes]) -> bytes:
        rest = name[3].replace(b"Properties", b"-properties")
        return b"%shttp://schemas.openxmlformats.org/%s/2006/%s" % (name[1], name[2], rest)

    with zipfile.ZipFile(file := io.BytesIO(), "w") as copy:
        for part in archive.namelist():
            data = archive.read(part)
            copy.writestr(part, _STRICT.sub(usual, data) if part.endswith((".xml", ".rels")) else data)
    return file


def _load(source: InputFile, read_only: bool) -> tuple[Any, list[str]]:
    with open_zip(source, ".xlsx", MAX_FILE_BYTES) as archive:
        parts = archive.namelist()
        is_strict = "_rels/.rels" in parts and _STRICT.search(archive.read("_rels/.rels"))
        file = _transitional(archive) if is_strict else io.BytesIO(source.read_bytes())
    with _parsing(source):
        return openpyxl.load_workbook(file, read_only, data_only=True, keep_links=False), parts


def _value(cell: Any) -> Any:
    return unescape(cell) if isinstance(cell, str) else cell


def _cell_rows(sheet: Any, source: InputFile) -> Iterator[list[Any]]:
    rows = sheet.iter_rows(values_only=True)
    while True:
        with _parsing(source):
            batch = list(islice(rows, 100))
        if not batch:
            return
        yield from ([_value(cell) for cell in cells] for cells in batch)


def sheets(source: InputFile) -> Iterator[tuple[str, Iterator[list[Any]]]]:
    """The name and the rows of each sheet."""
    workbook, _ = _load(source, read_only=True)
    for sheet in workbook.worksheets:
        sheet.reset_dimensions()  # Some programs state a wrong size, and rows past it would be lost.
        yield sheet.title, _cell_rows(sheet, source)


class _Table:
    def __init__(
        self, source: InputFile, title: str, cells: Iterator[list[Any]], options: ReadOptions
    ) -> None:
        self._source, self._title = source, title
        self.first_rows = list(islice(cells, headers.SEARCHED_ROWS))
        self._cells = chain(self.first_rows, cells)
        self.is_empty = not any(map(headers.width, self.first_rows))
        self.start = headers.find_header(self.first_rows, headers.wanted_columns(options))
        likeliest = [] if self.is_empty else self.first_rows[headers.widest_row(self.first_rows)]
        header = likeliest if self.start is None else self.first_rows[self.start]
        # A sheet's rows end at their last filled cell, so a column with no heading needs room.
        self.header = headers.Header(
            [*header, *[None] * (max(map(len, self.first_rows), default=0) - len(header))]
        )

    def rows(self) -> Iterator[tuple[int, Row | InputError]]:
        for number, cells in islice(enumerate(self._cells, 1), (self.start or 0) + 1, None):
            if headers.width(cells) and not self.header.is_repeated_in(cells):
                where = f"{self._source.name}, sheet {self._title}, row {number}"
                yield number, self.header.row(cells, where, f"{self._source.id}:{self._title}:{number}")


def _require_text(tables: Sequence[_Table], source: InputFile, options: ReadOptions) -> None:
    filled = [table for table in tables if not table.is_empty]
    if not filled:
        raise InputError(f"{source.name}: the workbook is empty. It needs a header and a row a document.")
    for table in [table for table in filled if table.start is not None] or filled:
        table.header.require_text(options, source.name)


def read(source: InputFile, options: ReadOptions, tally: Tally) -> Results:
    tables = [_Table(source, title, cells, options) for title, cells in sheets(source)]
    _require_text(tables, source, options)
    for table in tables:
        if table.start is not None:
            yield from span_rows.documents(
                table.header.names, (row for _, row in table.rows()), options, tally
            )
        elif not table.is_empty:
            tally["Sheets with no text column left out"] += 1


def _set_text(cell: Any, value: Any) -> None:
    if isinstance(value, str):
        # Past the setter, which would make a formula of "=1+1" and cut a long text short.
        cell._value, cell.data_type = _UNWRITABLE.sub(lambda match: f"_x{ord(match[0]):04X}_", value), "s"
    else:
        cell.value = value


class _Attributes:
    """Passages that are attributes of openpyxl's objects."""

    def __init__(self) -> None:
        self._entries: list[tuple[Any, str, EscapedPassage]] = []

    def add(self, kind: str, owner: Any, *names: str) -> None:
        for name in names:
            value = getattr(owner, name, None)
            if text := as_text(_value(value) if name == "value" else value):
                self._entries.append((owner, name, EscapedPassage(kind, text)))

    def add_notes(self, cell: Any) -> None:
        if cell.comment is None and cell.hyperlink is None:
            return
        self.add("comment", cell.comment, "text")
        self.add("comment author", cell.comment, "author")
        self.add("link target", cell.hyperlink, "target", "location", "display", "tooltip")

    @property
    def passages(self) -> list[Passage]:
        return [passage for *_, passage in self._entries]

    def apply(self) -> None:
        for owner, name, passage in self._entries:
            if passage.changed and name == "value":
                _set_text(owner, passage.written())
            elif passage.changed:
                is_sheet = passage.kind == "sheet name"
                setattr(
                    owner,
                    name,
                    re.sub(r"[\\*?:/\[\]]", "_", passage.edited)[:31] if is_sheet else passage.written(),
                )


def _remove_opaque(workbook: Any, parts: list[str], removed: Counter[str]) -> None:
    """Remove what holds copies of cells, or text that is not searched."""
    removed.update(
        kind for part in parts for start, kind in _OPAQUE_FOLDERS.items() if part.startswith(start)
    )
    for chart_sheet in workbook.chartsheets:
        workbook.remove(chart_sheet)
    # A workbook needs a sheet to show, and the only one may have been a chart.
    shown = max(workbook.worksheets, key=lambda sheet: sheet.sheet_state == "visible")
    shown.sheet_state = "visible"
    workbook.active = shown
    workbook.custom_doc_props.props.clear()
    workbook.defined_names.clear()
    workbook.code_name = None
    for sheet in workbook.worksheets:
        blank = type(sheet)(openpyxl.Workbook())
        for name in (
            "_charts",
            "_images",
            "_pivots",
            "_tables",
            "legacy_drawing",
            "scenarios",
            "defined_names",
        ):
            setattr(sheet, name, getattr(blank, name))
        sheet.data_validations, sheet.conditional_formatting = (
            blank.data_validations,
            blank.conditional_formatting,
        )
        sheet.auto_filter.filterColumn, sheet.auto_filter.sortState = [], None
        sheet.sheet_properties.codeName = None


def edit(source: InputFile, options: ReadOptions, output: Output) -> Records:
    workbook, parts = _load(source, read_only=False)
    if sum(sheet.max_row * sheet.max_column for sheet in workbook.worksheets) > MAX_EDITED_CELLS:
        raise too_large(source.name, MAX_EDITED_CELLS, "cells")
    tables = [
        _Table(source, sheet.title, _cell_rows(sheet, source), options) for sheet in workbook.worksheets
    ]
    _require_text(tables, source, options)
    if all(table.start is None for table in tables):
        for table in tables:
            table.start = None if table.is_empty else headers.widest_row(table.first_rows)
    _remove_opaque(workbook, parts, output.removed)
    remove_unused(workbook, source.name)
    frame, styles, kept = _Attributes(), Styles(workbook), 0
    for name in _PROPERTIES:
        frame.add(f"property {name}", workbook.properties, name)
    for sheet, table in zip(workbook.worksheets, tables, strict=True):
        span_rows.refuse_edit(table.header.names, source.name)
        lines = list(sheet.iter_rows())
        in_frame = dict(enumerate(lines, 1))
        numbered, rows = tee(() if table.start is None else table.rows())
        for (number, _), row_edit in zip(numbered, row_edits((row for _, row in rows), options), strict=True):
            cells, notes = in_frame.pop(number), _Attributes()
            if isinstance(row_edit, RowEdit):
                for cell in cells:
                    notes.add_notes(cell)
                row_edit.record.others += notes.passages
            yield row_edit if isinstance(row_edit, InputError) else row_edit.record
            if isinstance(row_edit, InputError) or row_edit.record.dropped:
                for cell in cells:
                    del sheet[cell.coordinate]
                continue
            kept += 1
            notes.apply()
            values = row_edit.values()
            for name, cell in zip(table.header.names, cells, strict=False):
                if (new := headers.to_cell(values.get(name))) != _value(cell.value):
                    _set_text(cell, new)
        # In a sheet that gives no records, a column's name still says what its cells hold.
        names = table.header.names if table.start is None and not table.is_empty else []
        header_row = headers.widest_row(table.first_rows) + 1 if names else 0
        for cell in chain.from_iterable(in_frame.values()):
            in_column = cell.row > header_row and cell.column <= len(names)
            frame.add(f"field {names[cell.column - 1]}" if in_column else "cell", cell, "value")
            frame.add_notes(cell)
        frame.add("sheet name", sheet, "title")
        for name in ("oddHeader", "oddFooter", "evenHeader", "evenFooter", "firstHeader", "firstFooter"):
            for side in ("left", "center", "right"):
                frame.add("header or footer", getattr(getattr(sheet, name), side), "text")
    yield frame_record(source.name, source.id, frame.passages + styles.passages)
    if kept:
        frame.apply()
        styles.apply()
        workbook.save(output.stream)


def write(documents: Iterable[Document], stream: IO[bytes], tally: Tally) -> None:
    workbook = openpyxl.Workbook(write_only=True)
    # Half the limit, since Excel counts an emoji as two characters.
    rows = span_rows.cell_rows(documents, _MAX_CELL // 2)
    header = next(rows)

    def cells(sheet: Any, values: list[Any]) -> Iterator[Any]:
        for value in values:
            if isinstance(value, str) and len(value) > _MAX_CELL:
                tally[f"Fields cut to Excel's {_MAX_CELL:,} characters"] += 1
                value = value[:_MAX_CELL]
            cell = WriteOnlyCell(sheet)
            _set_text(cell, value)
            if values is header:
                cell.font = Font(bold=True)
            yield cell

    def new_sheet() -> Any:
        sheet = workbook.create_sheet("spans")
        sheet.freeze_panes = "A2"
        sheet.column_dimensions["B"].width = sheet.column_dimensions["F"].width = 30
        sheet.append(list(cells(sheet, header)))
        return sheet

    sheet, filled = new_sheet(), 0
    for values in rows:
        # A new sheet starts with a new document, in good time before the last row.
        if filled > _MAX_ROWS - 50_000 and values[-1] is not None:
            sheet, filled = new_sheet(), 0
        sheet.append(list(cells(sheet, values)))
        filled += 1
    workbook.save(stream)


def write_table(rows: Sequence[Sequence[Any]], stream: IO[bytes]) -> None:
    """Write a small table, whose first row is its header, with columns as wide as their cells need."""
    workbook = openpyxl.Workbook()
    sheet = workbook.worksheets[0]
    sheet.freeze_panes = "A2"
    for column, values in enumerate(zip(*rows, strict=True), 1):
        longest = max(len(str(value)) for value in values)
        sheet.column_dimensions[get_column_letter(column)].width = min(max(longest + 2, 12), 60)
        for row, value in enumerate(values, 1):
            _set_text(sheet.cell(row, column), None if value == "" else value)
        sheet.cell(1, column).font = Font(bold=True)
    workbook.save(stream)
