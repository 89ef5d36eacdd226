"""One input, opened as bytes or as text, wherever it comes from."""

import codecs
import gzip
import io
import os
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import IO, Any, TextIO

from spanwright.errors import InputError
from spanwright.io.atomic import NO_ROOM
from spanwright.io.encodings import decode, detect_encoding, not_decodable, not_text
from spanwright.io.limits import MAX_FILE_BYTES, MAX_LINE_CHARACTERS, too_large
from spanwright.io.paths import STDIN, suffix_of

HEAD_BYTES = 200_000  # What the format is recognised from.


class StorageError(InputError):
    """A file is missing or cannot be read. The fault lies with the storage, so it may pass."""


class InputFile:
    """One input: a file, a member of a zip, or standard input. Gzip is unpacked on the way."""

    def __init__(
        self,
        name: str,
        id: str,
        opener: Callable[[], IO[bytes]],
        encoding: str | None = None,
        sibling: Callable[[str], "InputFile | None"] = lambda suffix: None,
        language: str | None = None,
    ) -> None:
        self.name = name  # How messages name it.
        self.id = id  # Its path below the folder or zip that was given, or else its file name.
        self.sibling = sibling  # The file beside it that differs only in this suffix, if there is one.
        self.stated_encoding = encoding
        self.language = language  # Of its text, which narrows down the encoding.
        self.suffix = suffix_of(id)
        self.path: Path | None = None  # If it is an ordinary file, which another process can open too.
        self.is_chunk = False  # Whole records that were cut out of a longer file.
        self.lines_before = 0  # What makes a chunk's line numbers those of its file.
        self._is_pipe = False  # Then only its head can be read twice.
        self._opener = opener

    @classmethod
    def of_file(
        cls, path: str | Path, encoding: str | None = None, id: str | None = None, language: str | None = None
    ) -> "InputFile":
        """A file by its path, or standard input for ``-``."""
        if str(path) == STDIN:
            source = cls("standard input", "stdin", _replayable(_standard_input), encoding, language=language)
            source._is_pipe = True
            return source
        file = Path(path)
        own_id = id or file.name

        def opener() -> IO[bytes]:
            return file.open("rb")

        def sibling(suffix: str) -> InputFile | None:
            other = file.with_suffix(suffix)
            other_id = Path(own_id).with_suffix(suffix).as_posix()
            return cls.of_file(other, encoding, other_id, language) if os.path.isfile(other) else None  # noqa: PTH113

        # A pipe, such as the shell's <(...), can be opened only once.
        is_pipe = not os.path.isfile(file)  # noqa: PTH113 (Path.is_file raises on a forbidden folder)
        source = cls(
            str(path), own_id, _replayable(opener) if is_pipe else opener, encoding, sibling, language
        )
        source.path, source._is_pipe = None if is_pipe else file, is_pipe
        return source

    @classmethod
    def of_bytes(
        cls, data: bytes, name: str, encoding: str | None = None, language: str | None = None
    ) -> "InputFile":
        """Bytes in memory, such as an upload. The name gives the extension."""
        return cls(name, name, in_memory(data), encoding, language=language)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            with self._opener() as stream:
                is_gzip = stream.peek(3).startswith(b"\x1f\x8b\x08")  # type: ignore[attr-defined]
                yield gzip.GzipFile(fileobj=stream) if is_gzip else stream  # type: ignore[misc]
        except FileNotFoundError:
            raise StorageError(f"{self.name}: no such file or folder. Check the path.") from None
        except (gzip.BadGzipFile, zipfile.BadZipFile, EOFError, zlib.error, NotImplementedError) as error:
            raise self.damaged("compressed file", error) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            if error.errno in NO_ROOM:  # It comes from what is written meanwhile, and the input is sound.
                raise
            raise StorageError(f"{self.name}: cannot be read: {error.strerror or error}.") from None

    @contextmanager
    def open_seekable(self) -> Iterator[IO[bytes]]:
        """Open it for random access, reading it into memory if it is a pipe or compressed."""
        with self.open() as stream:
            if not (isinstance(stream, io.BufferedReader) and stream.seekable()):
                self._opener = in_memory(self._read_all(stream))
        with self.open() as stream:
            yield stream

    @cached_property
    def head(self) -> bytes:
        with self.open() as stream:
            return stream.read(HEAD_BYTES)

    @cached_property
    def encoding(self) -> str | None:
        """The stated or detected encoding. None if it is not text, or its encoding cannot be told."""
        return self.stated_encoding or detect_encoding(self._first_blocks(), self.language)

    @cached_property
    def head_text(self) -> str:
        return self.head.decode(self._text_encoding(), "replace").removeprefix("\ufeff")

    def read_bytes(self) -> bytes:
        with self.open() as stream:
            return self._read_all(stream)

    def read_text(self) -> str:
        """The whole text, with its line ends as they are and without a byte order mark."""
        data = self.read_bytes()
        if self._is_pipe:
            self.encoding = self.stated_encoding or detect_encoding(data, self.language)
        return decode(data, self.name, self._text_encoding())

    @contextmanager
    def open_text(self, errors: str = "strict") -> Iterator[TextIO]:
        encoding = self._text_encoding()
        if codecs.lookup(encoding).name == "utf-8":
            encoding = "utf-8-sig"
        with self.open() as stream:
            try:
                yield io.TextIOWrapper(stream, encoding, errors, newline="")
            except UnicodeError:
                raise not_decodable(self.name, self._text_encoding()) from None

    def damaged(self, kind: str, cause: object) -> InputError:
        return InputError(f"{self.name}: a damaged or truncated {kind} ({cause}). Get a fresh copy of it.")

    def _first_blocks(self) -> Iterator[bytes]:
        """As much as can be looked at beforehand, since the first byte outside ASCII may come late."""
        yield self.head
        if len(self.head) == HEAD_BYTES and not self._is_pipe:
            # A file that breaks off is reported by its reader, after the records up to there.
            with suppress(InputError), self.open() as stream:
                stream.read(HEAD_BYTES)
                while block := stream.read(HEAD_BYTES):
                    yield block

    def _text_encoding(self) -> str:
        if self.encoding is None:
            raise not_text(self.name)
        return self.encoding

    def _read_all(self, stream: IO[bytes]) -> bytes:
        data = bytearray()
        while block := stream.read(1 << 20):
            data += block
            if len(data) > MAX_FILE_BYTES:
                raise too_large(self.name, MAX_FILE_BYTES, "bytes")
        return bytes(data)


def _standard_input() -> IO[bytes]:
    if sys.stdin is None:
        raise InputError("standard input: it is closed. Name a file in place of -.")
    return sys.stdin.buffer


def in_memory(data: bytes) -> Callable[[], IO[bytes]]:
    return lambda: io.BufferedReader(io.BytesIO(data))


class _Replay(io.RawIOBase):
    """A pipe whose first bytes have been looked at, from its start again."""

    def __init__(self, seen: bytes, rest: IO[bytes]) -> None:
        self._seen, self._rest = io.BytesIO(seen), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        block = self._seen.read(len(buffer)) or self._rest.read(len(buffer))
        buffer[: len(block)] = block
        return len(block)


def _replayable(opener: Callable[[], IO[bytes]]) -> Callable[[], IO[bytes]]:
    opened: list[tuple[bytes, IO[bytes]]] = []

    def reopen() -> IO[bytes]:
        if not opened:
            pipe = opener()
            opened.append((pipe.read(2 * HEAD_BYTES), pipe))
        return io.BufferedReader(_Replay(*opened[0]))

    return reopen


def read_text(path: str | Path, encoding: str | None = None, language: str | None = None) -> str:
    """Read a whole text file, detecting its encoding unless one is given."""
    return InputFile.of_file(path, encoding, language=language).read_text()


def numbered_lines(stream: TextIO, name: str, first: int = 1) -> Iterator[tuple[int, str]]:
    """Yield lines with their ends and numbers, refusing an endless one before it fills the memory."""
    for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE_CHARACTERS), ""), first):
        if len(line) == MAX_LINE_CHARACTERS:
            raise too_large(f"{name}, line {number}", MAX_LINE_CHARACTERS, "characters")
        yield number, line
