"""CSV and TSV, with any of the usual separators."""

import codecs
import csv
import io
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import IO, Any, NamedTuple

from spanwright.errors import InputError
from spanwright.formats.chunks import FileChunk, chunk_size, has_plain_line_ends
from spanwright.formats.documents.text import not_encodable
from spanwright.formats.options import ReadOptions, Results, Tally
from spanwright.formats.passages import Output, Passage, Records, frame_record
from spanwright.formats.protocol import Format
from spanwright.formats.tables import headers, span_rows
from spanwright.formats.tables.records import Row
from spanwright.formats.tables.row_edit import RowEdit, row_edits
from spanwright.io.files import InputFile, numbered_lines
from spanwright.io.limits import MAX_DOCUMENT_CHARACTERS
from spanwright.text.document import Document

csv.field_size_limit(max(csv.field_size_limit(), MAX_DOCUMENT_CHARACTERS))

_NO_SEPARATOR = "\x1f"  # In a table of one column, a comma is text.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class CsvLayout(NamedTuple):
    delimiter: str
    quoted: bool
    header: int | None  # The index of the header among the rows, if one has a wanted column.
    first_rows: list[list[str]]

    @property
    def dialect(self) -> dict[str, Any]:
        unquoted = {} if self.quoted else {"quoting": csv.QUOTE_NONE, "quotechar": None}
        return {"delimiter": self.delimiter, **unquoted}


def _first_rows(text: str, **dialect: Any) -> list[list[str]]:
    return list(islice(csv.reader(io.StringIO(text, newline=""), **dialect), headers.SEARCHED_ROWS))


def _is_quoted(text: str, delimiter: str) -> bool:
    """Whether quotation marks enclose cells. With tabs or in a single column they are often just text."""
    for ending in ("", '"'):  # The text may break off inside a quoted cell.
        with suppress(csv.Error):
            list(csv.reader(io.StringIO(text + ending, newline=""), delimiter=delimiter, strict=True))
            return True
    return False


def find_layout(source: InputFile, wanted: Sequence[str]) -> CsvLayout:
    """The separator under which a header with a wanted column appears, else the one that splits most."""
    layouts = []
    for delimiter in "\t,;|" if source.suffix in (".tsv", ".tab") else ",;\t|":
        layout = CsvLayout(delimiter, delimiter != "\t" or _is_quoted(source.head_text, delimiter), None, [])
        rows = _first_rows(source.head_text, **layout.dialect)
        layouts.append(layout._replace(header=headers.find_header(rows, wanted), first_rows=rows))

    def merit(layout: CsvLayout) -> tuple[bool, int]:
        if layout.header is None:
            return False, min(
                (len(cells) for cells in layout.first_rows[:5] if headers.width(cells)), default=0
            )
        return True, len(layout.first_rows[layout.header])

    best = max(layouts, key=merit)
    if merit(best) == (True, 1):
        return best._replace(delimiter=_NO_SEPARATOR, quoted=_is_quoted(source.head_text, _NO_SEPARATOR))
    return best


def cell_rows(source: InputFile, layout: CsvLayout) -> Iterator[tuple[int, list[str] | InputError]]:
    """Each row with the line on which it starts."""
    with source.open_text() as stream:
        lines = (line for _, line in numbered_lines(stream, source.name))
        reader = csv.reader(lines, strict=True, **layout.dialect)
        while True:
            line = source.lines_before + reader.line_num + 1
            try:
                yield line, next(reader)
            except StopIteration:
                return
            except csv.Error as error:
                last = source.lines_before + reader.line_num
                problem = f"{source.name}, line {line}: broken CSV ({error}, on line {last})."
                cause = 'The file is cut short, or a quotation mark inside a cell is not doubled ("").'
                yield line, InputError(f"{problem} {cause}")


class _Table:
    def __init__(self, source: InputFile, options: ReadOptions) -> None:
        self.source = source
        self.layout = find_layout(source, headers.wanted_columns(options))
        first_rows = self.layout.first_rows
        if not any(map(headers.width, first_rows)):
            raise InputError(f"{source.name}: the table is empty. It needs a header and a row a document.")
        self.start = headers.widest_row(first_rows) if self.layout.header is None else self.layout.header
        self.header = headers.Header(first_rows[self.start])
        text_columns = map(self.header.names.index, self.header.require_text(options, source.name))
        self._last_text = max(text_columns, default=-1)

    def rows(self) -> Iterator[Row | InputError]:
        for line, cells in islice(cell_rows(self.source, self.layout), self.start + 1, None):
            if isinstance(cells, InputError):
                yield cells
            elif headers.width(cells) and len(cells) <= self._last_text:
                yield InputError(
                    f"{self.source.name}, line {line}: the row ends before its text. Complete it."
                )
            elif headers.width(cells) and not self.header.is_repeated_in(cells):
                yield self.header.row(cells, f"{self.source.name}, line {line}", f"{self.source.id}:{line}")


def read(source: InputFile, options: ReadOptions, tally: Tally) -> Results:
    table = _Table(source, options)
    rows = table.rows()
    if span_rows.is_span_table(table.header.names):
        rows = (row if isinstance(row, InputError) else _unguarded(row) for row in rows)
    return span_rows.documents(table.header.names, rows, options, tally)


def edit(source: InputFile, options: ReadOptions, output: Output) -> Records:
    table = _Table(source, options)
    span_rows.refuse_edit(table.header.names, source.name)
    dialect = table.layout.dialect
    if table.layout.delimiter == _NO_SEPARATOR:
        dialect = {"quoting": csv.QUOTE_ALL}
    line_end = "\r\n" if source.head_text.partition("\n")[0].endswith("\r") else "\n"
    encoded = codecs.getwriter(str(source.encoding))(output.stream)

    def write_row(cells: Iterable[Any]) -> None:
        line = io.StringIO()
        csv.writer(line, **dialect).writerow(cells)  # With its default line end, it quotes both CR and LF.
        try:
            encoded.write(line.getvalue()[:-2] + line_end)
        except UnicodeEncodeError as error:
            raise not_encodable(source, error) from None

    titles = [
        [Passage.of("title", cell) for cell in cells] for cells in table.layout.first_rows[: table.start]
    ]
    if filled := [passage for cells in titles for passage in cells if passage.text]:
        yield frame_record(source.name, source.id, filled)
    for passages in titles:
        write_row(passage.edited for passage in passages)
    write_row(table.layout.first_rows[table.start])
    for row_edit in row_edits(table.rows(), options):
        yield row_edit if isinstance(row_edit, InputError) else row_edit.record
        if isinstance(row_edit, RowEdit) and not row_edit.record.dropped:
            values = row_edit.values()
            cells = (
                (row_edit.original.get(name), headers.to_cell(values.get(name)))
                for name in table.header.names
            )
            write_row(new if new == old else guarded(new, "") for old, new in cells)


def guarded(value: Any, also: str = "'") -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith((*_FORMULA_STARTS, *also)) else value


def _unguarded(row: Row) -> Row:
    values = {
        name.removeprefix("'"): value.removeprefix("'") if isinstance(value, str) else value
        for name, value in row.values.items()
    }
    return row._replace(values=values)


def write(documents: Iterable[Document], stream: IO[bytes], tally: Tally, delimiter: str = ",") -> None:
    write_rows(span_rows.cell_rows(documents), stream, delimiter)


def write_rows(rows: Iterable[Iterable[Any]], stream: IO[bytes], delimiter: str = ",") -> None:
    # Without a byte order mark, Excel takes UTF-8 for the local code page.
    writer = csv.writer(codecs.getwriter("utf-8-sig")(stream, "replace"), delimiter=delimiter)
    for cells in rows:
        writer.writerow(map(guarded, cells))


def split(source: InputFile, options: ReadOptions) -> Iterator[FileChunk] | None:
    """Cut a file whose first line is its header, and whose rows stand each for itself."""
    if not has_plain_line_ends(source):
        return None
    layout = find_layout(source, headers.wanted_columns(options))
    if sum(map(bool, map(headers.width, layout.first_rows))) < 2:
        return None
    start = headers.widest_row(layout.first_rows) if layout.header is None else layout.header
    names = layout.first_rows[0]
    if start or span_rows.is_span_table(names) or re.search("[\r\n]", "".join(names)):
        return None
    try:
        headers.Header(names).require_text(replace(options, needs_text=False), source.name)
    except InputError:
        return None  # Left whole, it fails once.
    return _chunks(source, replace(options, encoding=source.encoding), layout)


def _chunks(source: InputFile, options: ReadOptions, layout: CsvLayout) -> Iterator[FileChunk]:
    """Cut a file into tables of whole rows, each under a copy of the header."""
    waiting, done, lines_before = io.StringIO(newline=""), 0, 0

    def chunk() -> FileChunk:
        content = (header + waiting.getvalue()).encode(str(source.encoding))
        return FileChunk(source.name, source.id, options, content, None, lines_before, source.head)

    def kept(line: str) -> str:
        waiting.write(line)
        return line

    with source.open_text() as stream:
        lines = (line for _, line in numbered_lines(stream, source.name))
        header = next(lines)
        # A cell may hold line breaks, so only parsing shows where a row ends.
        reader = csv.reader(map(kept, lines), strict=True, **layout.dialect)
        while True:
            with suppress(csv.Error):  # Whoever reads the chunk names the row.
                if next(reader, None) is None:
                    break
            if waiting.tell() >= chunk_size(done) // 2:  # A character is about two bytes.
                yield chunk()
                done, lines_before = done + 2 * waiting.tell(), reader.line_num
                waiting = io.StringIO(newline="")
        if waiting.tell():
            yield chunk()


def join(chunks: Iterable[InputFile], stream: IO[bytes]) -> None:
    """Write the chunks as one table, under the header that each begins with."""
    for number, chunk in enumerate(chunks):
        with chunk.open() as lines:
            if number:
                lines.readline()
            shutil.copyfileobj(lines, stream)


FORMAT = Format((".csv",), read, write=write, edit=edit, split=split, join=join, header="first row")
TAB_FORMAT = replace(
    FORMAT, suffixes=(".tsv", ".tab"), write=partial(write, delimiter="\t"), shares_suffixes=True
)
