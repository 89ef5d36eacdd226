"""A file, or whole records cut out of it, in a form that can be handed to another process.

Cuts depend on the file alone, so a run can be taken up again, and its bytes do not depend on who does it.
"""

import codecs
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, NamedTuple

from spanwright.errors import InputError
from spanwright.formats.options import ReadOptions
from spanwright.io.files import HEAD_BYTES, InputFile, in_memory
from spanwright.io.limits import MAX_LINE_CHARACTERS, too_large

_LEAST_BYTES, _MOST_BYTES = 32_000, 500_000
_BLOCK = 1 << 18
_OTHER_HALF = {".txt": ".ann", ".ann": ".txt"}  # Of a brat document.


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
            source.is_chunk, source.lines_before = True, self.lines_before
        if self.head is not None:
            source.head = self.head
        return source


def chunk_size(done: int) -> int:
    """The next chunk's bytes: few at first, so that a short input is shared out too, and then many."""
    return min(max(done // 16, _LEAST_BYTES), _MOST_BYTES)


def is_short(source: InputFile) -> bool:
    return len(source.head) < HEAD_BYTES


def whole(source: InputFile, options: ReadOptions) -> FileChunk:
    other = source.sibling(_OTHER_HALF[source.suffix]) if source.suffix in _OTHER_HALF else None
    other_half = FileChunk(other.name, other.id, options, other.read_bytes()) if other else None
    content = source.head if is_short(source) else source.read_bytes()
    return FileChunk(source.name, source.id, options, content, other_half)


def has_plain_line_ends(source: InputFile) -> bool:
    """Whether its lines can be found in its bytes, without decoding them."""
    if source.encoding is None or (b"\r" in source.head and b"\n" not in source.head):
        return False
    return not codecs.lookup(source.encoding).name.startswith(("utf-16", "utf-32", "utf-7", "iso2022", "hz"))


def cut_lines(source: InputFile, options: ReadOptions) -> Iterator[FileChunk]:
    """Cut a file at line ends. If it breaks off, the lines up to there come before the error."""
    return lines_of(blocks_of(source), FileChunk(source.name, source.id, options, b"", lines_before=0))


def blocks_of(source: InputFile, start: int = 0, end: int = sys.maxsize) -> Iterator[bytes]:
    with source.open() as stream:
        if start:
            stream.seek(start)
        while block := stream.read1(min(_BLOCK, end - start)):  # type: ignore[attr-defined]
            start += len(block)
            yield block


def lines_of(blocks: Iterable[bytes], first: FileChunk) -> Iterator[FileChunk]:
    """Cut bytes that begin with a line into chunks like ``first``."""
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
    """Count lines as a text stream does, for which a carriage return alone ends a line too."""
    lone_returns = content.count(b"\r") - content.count(b"\r\n") if b"\r" in content else 0
    return content.count(b"\n") + lone_returns
