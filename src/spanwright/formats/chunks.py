"""A file, or whole records cut out of it, in a form that can be handed to another process.

Cuts depend on the file alone, so a run can be taken up again, and its bytes do not depend on who does it.
"""

import codecs
import csv
import io
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, NamedTuple

from spanwright.errors import InputError
from spanwright.formats.catalog import FORMATS
from spanwright.formats.options import ReadOptions, numbered_lines
from spanwright.formats.tables import headers, span_rows
from spanwright.formats.tables.csv import CsvLayout, find_layout
from spanwright.formats.tables.json_records import is_one_value
from spanwright.io.files import HEAD_BYTES, InputFile, in_memory
from spanwright.io.limits import MAX_LINE_CHARACTERS, too_large

_LEAST_BYTES, _MOST_BYTES = 32_000, 500_000
_BLOCK = 1 << 18
_OTHER_HALF = {".txt": ".ann", ".ann": ".txt"}  # Of a brat document.
_LABEL_STUDIO = (
    re.compile(rb'"data"\s*:\s*\{'),
    re.compile(rb'"(annotations|completions|predictions|drafts)"'),
)


class FileChunk(NamedTuple):
    name: str
    id: str
    options: ReadOptions
    content: bytes | Path  # A path where the file is too long to be carried, and cannot be cut.
    other_half: "FileChunk | None" = None
    lines_before: int | None = None  # None for a whole file.
    head: bytes | None = None  # Of the file that rows were cut from, which shows how they are laid out.

    def source(self) -> InputFile:
        content, other = self.content, self.other_half

        def open_content() -> IO[bytes]:
            return content.open("rb") if isinstance(content, Path) else in_memory(content)()

        def sibling(suffix: str) -> InputFile | None:
            return other.source() if other and other.id.endswith(suffix) else None

        source = InputFile(
            self.name, self.id, open_content, self.options.encoding, sibling, self.options.language
        )
        if self.lines_before is not None:
            source.is_portion, source.lines_before = True, self.lines_before
        if self.head is not None:
            source.head = self.head
        return source


def chunk_size(done: int) -> int:
    """Small at first, so that a short input is shared out too, and then large enough to cost little."""
    return min(max(done // 16, _LEAST_BYTES), _MOST_BYTES)


def is_short(source: InputFile) -> bool:
    return len(source.head) < HEAD_BYTES


def whole(source: InputFile, options: ReadOptions) -> FileChunk:
    other = source.sibling(_OTHER_HALF[source.suffix]) if source.suffix in _OTHER_HALF else None
    other_half = FileChunk(other.name, other.id, options, other.read_bytes()) if other else None
    content = source.head if is_short(source) else source.read_bytes()
    return FileChunk(source.name, source.id, options, content, other_half)


def has_lines(source: InputFile, format: str) -> bool:
    """Whether it is JSON Lines of which each line can be found in the bytes, and read by itself."""
    return (
        FORMATS[format].read == FORMATS["jsonl"].read
        and _has_plain_line_ends(source)
        and source.head_text.lstrip().startswith("{")
        and not is_one_value(source)
        # Whether an unannotated task is read depends on the others.
        and not all(mark.search(source.head) for mark in _LABEL_STUDIO)
    )


def _has_plain_line_ends(source: InputFile) -> bool:
    if source.encoding is None or (b"\r" in source.head and b"\n" not in source.head):
        return False
    return not codecs.lookup(source.encoding).name.startswith(("utf-16", "utf-32", "utf-7", "iso2022", "hz"))


def cut_lines(source: InputFile, options: ReadOptions, format: str) -> Iterator[FileChunk]:
    """For a file that ``has_lines``. If it breaks off, the lines up to there come before the error."""
    settled = replace(options, format=format, encoding=source.encoding)
    return lines_of(blocks_of(source), FileChunk(source.name, source.id, settled, b"", lines_before=0))


def blocks_of(source: InputFile, start: int = 0, end: int = sys.maxsize) -> Iterator[bytes]:
    with source.open() as stream:
        if start:
            stream.seek(start)
        while block := stream.read1(min(_BLOCK, end - start)):  # type: ignore[attr-defined]
            start += len(block)
            yield block


def lines_of(blocks: Iterable[bytes], first: FileChunk) -> Iterator[FileChunk]:
    """Portions like ``first``, from bytes that begin with a line."""
    waiting, done, searched, lines_before = bytearray(), 0, 0, first.lines_before or 0
    blocks = iter(blocks)
    while True:
        try:
            waiting += next(blocks)
        except StopIteration:
            break
        except InputError:
            yield first._replace(
                content=bytes(waiting[: waiting.rfind(b"\n") + 1]), lines_before=lines_before
            )
            raise
        while end := waiting.find(b"\n", max(chunk_size(done), searched)) + 1:
            content = bytes(memoryview(waiting)[:end])
            del waiting[:end]
            yield first._replace(content=content, lines_before=lines_before)
            done, searched, lines_before = done + end, 0, lines_before + count_lines(content)
        searched = len(waiting)
        if searched > MAX_LINE_CHARACTERS:
            raise too_large(f"{first.name}, after line {lines_before}", MAX_LINE_CHARACTERS, "bytes a line")
    if waiting:
        yield first._replace(content=bytes(waiting), lines_before=lines_before)


def count_lines(content: bytes) -> int:
    """As a text stream counts them, for which a carriage return alone ends a line too."""
    lone_returns = content.count(b"\r") - content.count(b"\r\n") if b"\r" in content else 0
    return content.count(b"\n") + lone_returns


def row_layout(source: InputFile, options: ReadOptions, format: str) -> CsvLayout | None:
    """The layout of a CSV file whose first line is its header, and whose rows stand each for itself."""
    if FORMATS[format].read != FORMATS["csv"].read or not _has_plain_line_ends(source):
        return None
    layout = find_layout(source, headers.wanted_columns(options))
    if sum(map(bool, map(headers.width, layout.first_rows))) < 2:
        return None
    start = headers.widest_row(layout.first_rows) if layout.header is None else layout.header
    names = layout.first_rows[0]
    if start or span_rows.is_span_table(names) or re.search("[\r\n]", "".join(names)):
        return None
    try:
        headers.Header(names).require_text(options, source.name)
    except InputError:
        return None  # Left whole, it fails once.
    return layout


def cut_rows(source: InputFile, options: ReadOptions, format: str, layout: CsvLayout) -> Iterator[FileChunk]:
    """Each portion is a table of its own, under a copy of the header."""
    settled = replace(options, format=format, encoding=source.encoding)
    waiting, done, lines_before = io.StringIO(newline=""), 0, 0

    def portion() -> FileChunk:
        content = (header + waiting.getvalue()).encode(str(source.encoding))
        return FileChunk(source.name, source.id, settled, content, None, lines_before, source.head)

    def kept(line: str) -> str:
        waiting.write(line)
        return line

    with source.open_text() as stream:
        lines = (line for _, line in numbered_lines(stream, source.name))
        header = next(lines)
        # A cell may hold line breaks, so only parsing shows where a row ends.
        reader = csv.reader(map(kept, lines), strict=True, **layout.dialect)
        while True:
            with suppress(csv.Error):  # Whoever reads the portion names the row.
                if next(reader, None) is None:
                    break
            if waiting.tell() >= chunk_size(done) // 2:  # A character is about two bytes.
                yield portion()
                done, lines_before = done + 2 * waiting.tell(), reader.line_num
                waiting = io.StringIO(newline="")
        if waiting.tell():
            yield portion()
