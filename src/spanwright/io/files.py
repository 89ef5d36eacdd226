"""Files as bytes: finding them, opening them, decoding them, and writing them safely."""

import codecs
import errno
import gzip
import hashlib
import io
import os
import secrets
import shutil
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import IO, Any, TextIO

from spanwright.errors import InputError, UsageError
from spanwright.io.encodings import detect_encoding
from spanwright.io.limits import MAX_FILE_BYTES, too_large

STDIN = "-"
HEAD_BYTES = 200_000  # What the format is recognised from.
_NOT_FOUND, _NOT_READ = ": no such file or folder. Check the path.", ": cannot be read: "
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

Inputs = str | Path | Iterable[str | Path]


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
        self.suffix = Path(id.lower().removesuffix(".gz")).suffix
        self.path: Path | None = None  # If it is an ordinary file, which another process can open too.
        self.is_portion = False  # Whole records that were cut out of a longer file.
        self.lines_before = 0  # What makes a portion's line numbers those of its file.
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
            raise InputError(f"{self.name}{_NOT_FOUND}") from None
        except (gzip.BadGzipFile, zipfile.BadZipFile, EOFError, zlib.error, NotImplementedError) as error:
            raise self.damaged("compressed file", error) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            if error.errno in _NO_ROOM:  # It comes from what is written meanwhile, and the input is sound.
                raise
            raise InputError(f"{self.name}{_NOT_READ}{error.strerror or error}.") from None

    @contextmanager
    def open_seekable(self) -> Iterator[IO[bytes]]:
        """For the formats that keep their index at the end."""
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
        """None if it is not text, or its encoding cannot be told."""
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
            raise _not_text(self.name)
        return self.encoding

    def _read_all(self, stream: IO[bytes]) -> bytes:
        data = bytearray()
        while block := stream.read(1 << 20):
            data += block
            if len(data) > MAX_FILE_BYTES:
                raise too_large(self.name, MAX_FILE_BYTES, "bytes")
        return bytes(data)


def is_read_fault(message: str) -> bool:
    """Whether an InputError lies with the storage, and may pass, and not with what the file holds."""
    return _NOT_FOUND in message or _NOT_READ in message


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


def decode(data: bytes, name: str, encoding: str | None = None, language: str | None = None) -> str:
    encoding = encoding or detect_encoding(data, language)
    if encoding is None:
        raise _not_text(name)
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeError:
        raise not_decodable(name, encoding) from None


def _not_text(name: str) -> InputError:
    return InputError(
        f"{name}: a binary file of an unknown kind, or text whose encoding cannot be told. "
        "Save it as UTF-8 text, .docx or PDF, or name its encoding with --encoding."
    )


def not_decodable(name: str, encoding: str) -> InputError:
    return InputError(
        f"{name}: not valid {encoding} throughout. It is damaged or in another encoding; "
        "name the right one with --encoding."
    )


def read_text(path: str | Path, encoding: str | None = None, language: str | None = None) -> str:
    return InputFile.of_file(path, encoding, language=language).read_text()


def as_paths(inputs: Inputs) -> list[Path]:
    return [Path(inputs)] if isinstance(inputs, str | Path) else [Path(each) for each in inputs]


def digest_of(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def is_clutter(name: str) -> bool:
    """Hidden files, Office's lock files and what file managers leave behind."""
    return name.startswith((".", "~$")) or name.lower() in ("thumbs.db", "desktop.ini", "__macosx")


def walk(folder: Path, _above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Every file below a folder, sorted, following links. A folder that cannot be listed is given itself."""
    real = folder.resolve()
    if real in _above:
        return
    try:
        with os.scandir(folder) as entries:
            children = sorted((entry.name, entry.is_dir()) for entry in entries)
    except OSError:
        yield folder  # Opening it fails with the cause, so it is reported like any other input.
        return
    for name, is_folder in children:
        if is_clutter(name):
            continue
        if is_folder:
            yield from walk(folder / name, (*_above, real))
        else:
            yield folder / name


def refuse_overwrite(output: Path, inputs: Inputs) -> None:
    """Raise UsageError if writing this file or folder could change an input."""
    target = Path(os.path.realpath(output))
    for path in as_paths(inputs):
        if str(path) == STDIN:
            clash = _is_file_of(sys.stdin, target)
        elif path.is_dir():
            if target.is_relative_to(path.resolve()):
                raise UsageError(
                    f"{output} is inside the input folder {path}, where it would replace an input or be "
                    "read as one. Choose an output outside that folder."
                )
            clash = target.exists() and any(_holds(target, file) for file in walk(path))
        else:
            # brat keeps one document in two files, and either may be the one that was named.
            pair = [path.with_suffix(".txt"), path.with_suffix(".ann")]
            is_brat = path in pair and all(file.exists() for file in pair)
            clash = any(_holds(target, file) for file in (pair if is_brat else [path]))
        if clash:
            raise UsageError(f"Writing {output} would overwrite the input {path}. Choose another output.")


def _holds(target: Path, file: Path) -> bool:
    if not (target.exists() and file.exists()):
        return False
    return file.resolve().is_relative_to(target) if target.is_dir() else target.samefile(file)


def refuse_reading_stdout(inputs: Inputs) -> None:
    """After ``> folder/out.jsonl`` a command would read its own output, until the disk is full."""
    if sys.stdout is None:
        raise UsageError("Standard output is closed. Name a file to write with -o.")
    for path in as_paths(inputs) if sys.stdout.seekable() else ():
        for file in walk(path) if os.path.isdir(path) else [path]:  # noqa: PTH112
            if _is_file_of(sys.stdout, file):
                raise UsageError(f"Standard output goes to the input {file}. Send it somewhere else.")


def _is_file_of(stream: IO[str] | None, file: Path) -> bool:
    try:
        return (
            stream is not None and file.is_file() and os.path.samestat(os.fstat(stream.fileno()), file.stat())
        )
    except (OSError, ValueError):
        return False


@contextmanager
def atomic_write(path: Path, mode: int = 0o666, *, alone: bool = False) -> Iterator[IO[bytes]]:
    """Write aside and rename, so that the file is whole or as it was. Mode 0o600 keeps it private.

    A caller that knows it is ``alone`` in writing this file also clears what a killed run left aside.
    """
    try:
        if path.is_dir():
            raise UsageError(f"{path} is a folder. Give the name of a file to write.")
        if path.exists() and not path.is_file():  # A device or a pipe is written to, never replaced.
            with path.open("wb") as stream:
                yield stream
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        aside = _aside(target, alone)
        aside.unlink(missing_ok=True)
        if target.exists():
            mode &= target.stat().st_mode
        try:
            with open(aside, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
                yield stream
            aside.replace(target)
        finally:
            aside.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise not_writable(path, error) from None


@contextmanager
def atomic_folder(path: Path, *, alone: bool = False) -> Iterator[Path]:
    """Fill a folder aside and rename it. It must be new or empty, so that nobody's files are lost."""
    try:
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise UsageError(f"{path} exists and is not an empty folder. Choose a new folder.")
        target = path.resolve()
        aside = _aside(target, alone)
        shutil.rmtree(aside, ignore_errors=True)
        aside.mkdir(parents=True)
        try:
            yield aside
            if target.exists():
                target.rmdir()
            aside.rename(target)
        finally:
            shutil.rmtree(aside, ignore_errors=True)
    except OSError as error:
        raise not_writable(path, error) from None


@contextmanager
def compressed(stream: IO[bytes], name: str) -> Iterator[IO[bytes]]:
    """The stream itself, or gzip over it if the file's name ends in .gz."""
    if not name.lower().endswith(".gz"):
        yield stream
        return
    # The fastest level keeps up with tagging; with no name or time in it, equal runs give equal bytes.
    with gzip.GzipFile("", "wb", compresslevel=1, fileobj=stream, mtime=0) as packed:
        yield packed  # type: ignore[misc]


def hidden_beside(target: Path, suffix: str) -> Path:
    """The same place in every run, which is never taken for an input."""
    return target.with_name(
        f".spanwright-{hashlib.sha256(os.fsencode(target.name)).hexdigest()[:12]}{suffix}"
    )


def _aside(target: Path, alone: bool) -> Path:
    if alone:
        return hidden_beside(target, ".part")
    return target.with_name(f".spanwright-{secrets.token_hex(6)}.part")


def not_writable(path: Path, error: OSError) -> UsageError:
    fix = "Make room, and run the command again" if error.errno in _NO_ROOM else "Choose another output"
    return UsageError(f"{path} cannot be written: {error.strerror or error}. {fix}.")
