"""Packing the inputs into batches of work. Whatever can be left to the workers is not parsed here."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from spanwright.batch.changes import InputChangedError, has_changed, stamp_of
from spanwright.errors import InputError
from spanwright.formats.catalog import FORMATS, by_suffix
from spanwright.formats.chunks import FileChunk, chunk_size, is_short, whole
from spanwright.formats.options import ReadOptions, Tally
from spanwright.formats.reader import find_files, results, split, unpack
from spanwright.io.files import InputFile, StorageError
from spanwright.io.paths import STDIN, Inputs, as_paths, digest_of, walk
from spanwright.text.document import Document

_MOST_CARRIED_BYTES = 20_000_000
_COST_OF_A_PART = 300  # In bytes of text, so that a batch of empty documents has an end too.
_MOST_FILES_COUNTED = 100_000  # The workers wait meanwhile.
_SIZE_SAYS_NOTHING = (".gz", ".zip", ".parquet", ".xlsx", ".spacy", ".sqlite")


class Failure(NamedTuple):
    message: str
    name: str = ""  # Of the file, if chunks of it may have come before.
    is_storage_fault: bool = False  # Then the same input may succeed later.

    @classmethod
    def of(cls, error: InputError, name: str = "") -> "Failure":
        return cls(str(error), name, isinstance(error, StorageError))


WorkItem = FileChunk | Document | Failure


class WorkBatch(NamedTuple):
    parts: list[WorkItem]
    key: str  # Changes with any byte of it.
    size: int

    def describe(self) -> str:
        first, last = _name(self.parts[0]), _name(self.parts[-1])
        return first if first == last else f"{first} to {last}"


def _name(part: WorkItem) -> str:
    if isinstance(part, Document):
        return f"document {part.id}"
    if isinstance(part, FileChunk) and part.lines_before:
        return f"{part.name} after line {part.lines_before}"
    return part.name or "an input that cannot be read"


def pack(parts: Iterable[WorkItem]) -> Iterator[WorkBatch]:
    """Group the parts into batches. There is at least one, so that an empty input has an output too."""
    packed: list[WorkItem] = []
    digest, size, done = hashlib.sha256(), 0, 0
    for part in parts:
        about, content, length = _identity(part)
        digest.update(ascii((about, len(content))).encode())
        digest.update(content)
        packed.append(part)
        size += length
        if size + _COST_OF_A_PART * len(packed) >= chunk_size(done):
            yield WorkBatch(packed, digest.hexdigest(), size)
            packed, digest, size, done = [], hashlib.sha256(), 0, done + size
    if packed or not done:
        yield WorkBatch(packed, digest.hexdigest(), size)


def _identity(part: WorkItem) -> tuple[object, bytes, int]:
    """Return all that a part's result depends on, as values and bytes, and its size."""
    if isinstance(part, Failure):
        return part, b"", 0
    if isinstance(part, Document):
        text, fields = part.text.encode("utf-8", "surrogatepass"), ascii(part.fields)
        return (part.id, fields), text, len(text) + len(fields)
    about = (part.name, part.id, part.options, part.other_half, part.lines_before)
    if isinstance(part.content, bytes):
        return about, part.content, len(part.content)
    try:
        return about, digest_of(part.content).encode(), part.content.stat().st_size
    except OSError as error:  # The worker will meet it too, and name the file.
        return about, str(error.errno).encode(), 0


def opened(inputs: Inputs, options: ReadOptions) -> Iterator[InputFile | Failure]:
    """Yield the input files, with each error in its place. Read each before asking for the next."""
    errors: list[InputError] = []
    for file in find_files(inputs, options, errors.append):
        yield from _taken(errors)
        stamp = stamp_of(file.path)
        yield from unpacked(file)
        if has_changed(file.path, stamp) and not _is_database(file):
            raise InputChangedError(file.name)
    yield from _taken(errors)


def unpacked(file: InputFile) -> Iterator[InputFile | Failure]:
    errors: list[InputError] = []
    for member in unpack(file, errors.append):
        yield from _taken(errors)
        yield member
    yield from _taken(errors)


def _taken(errors: list[InputError]) -> Iterator[Failure]:
    while errors:
        yield Failure.of(errors.pop(0))


def _is_database(file: InputFile) -> bool:
    """Whether it is a review database, which is read in place, under its locks."""
    return file.head.startswith(b"SQLite")


def goes_whole(file: InputFile) -> bool:
    """Whether it is handed on unseen, since even recognising it is work."""
    if _is_database(file):
        return False
    if is_short(file):
        return True
    named = by_suffix(file.suffix)
    is_one_document = bool(named and FORMATS[named].one_document and not FORMATS[named].shares_suffixes)
    return is_one_document and (file.path is None or file.path.stat().st_size < _MOST_CARRIED_BYTES)


def parts_to_read(
    files: Iterable[InputFile | Failure], options: ReadOptions, tally: Tally
) -> Iterator[WorkItem]:
    """Yield short files whole, JSON Lines in chunks, and the documents of any other long file."""
    for file in files:
        try:
            if isinstance(file, Failure):
                yield file
            elif goes_whole(file):
                yield whole(file, options)
            elif chunks := split(file, options, lines_only=True):
                yield from chunks
            else:
                yield from _read(file, options, tally)
        except InputError as error:
            yield Failure.of(error)


def documents_of(parts: Iterable[WorkItem], tally: Tally) -> Iterator[Document | Failure]:
    for part in parts:
        yield from _read(part.source(), part.options, tally) if isinstance(part, FileChunk) else [part]


def _read(file: InputFile, options: ReadOptions, tally: Tally) -> Iterator[Document | Failure]:
    for result in results(file, replace(options, labelled=False), tally):
        if isinstance(result, InputError):
            yield Failure.of(result)
        else:
            yield replace(result, spans=()) if result.spans else result


def absent(inputs: Inputs) -> list[str]:
    """List the inputs that are missing or unreadable, or are empty folders, as a bare mount point is."""
    return [
        str(path)
        for path in as_paths(inputs)
        if str(path) != STDIN and not (os.access(path, os.R_OK) and (not path.is_dir() or any(walk(path))))
    ]


def total_size(inputs: Inputs) -> int | None:
    """Estimate the size of all batches together, or return None if the files' sizes do not tell."""
    total = 0
    for count, file in enumerate(find_files(inputs, on_error=lambda error: None)):
        if count > _MOST_FILES_COUNTED or file.path is None or file.path.suffix.lower() in _SIZE_SAYS_NOTHING:
            return None
        total += file.path.stat().st_size
    return total
