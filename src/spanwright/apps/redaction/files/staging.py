"""A redacted file in the private folder, and the notes from which it is searched again."""

import json
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple, TypeVar

import msgspec

from spanwright.apps.redaction.files.results import FileResult
from spanwright.apps.redaction.planning.finder import Finder, key_of
from spanwright.apps.redaction.planning.search import Search, Secret
from spanwright.apps.redaction.planning.texts import Text
from spanwright.apps.redaction.policy import Policy
from spanwright.apps.redaction.redactor import PassingFault, timeouts_fail
from spanwright.errors import InputError
from spanwright.formats import ReadOptions
from spanwright.formats.editable import Editable, open_editable
from spanwright.io.files import InputFile, StorageError
from spanwright.model.outside.protocol import Unanswered

_LONGEST_WORD = 4

Value = TypeVar("Value")


def to_line(value: object) -> bytes:
    """Write a result or a note as a line of JSON."""
    try:
        return msgspec.json.encode(value) + b"\n"
    except UnicodeEncodeError:  # Half of a surrogate pair, which only the standard library escapes.
        return json.dumps(msgspec.to_builtins(value)).encode() + b"\n"


def from_line(line: bytes, kind: type[Value]) -> Value:
    try:
        return msgspec.json.decode(line, type=kind)
    except msgspec.DecodeError:
        return msgspec.convert(json.loads(line), kind)


class StagedFormat(NamedTuple):
    """How a staged file is read. A portion's format is its file's, and is not guessed from a few rows."""

    name: str
    id: str
    options: ReadOptions
    head: bytes | None  # Of the file that a portion was cut from.

    @classmethod
    def of_output(cls, file: Editable) -> "StagedFormat":
        source = file.source
        return cls(source.name, file.output_id, file.output_options, source.head if source.is_chunk else None)

    def open(self, staged: Path) -> Editable:
        saved = InputFile(self.name, self.id, lambda: staged.open("rb"), self.options.encoding)
        if self.head is not None:
            saved.is_chunk, saved.head = True, self.head
        return open_editable(saved, self.options)


class RowNote(NamedTuple):
    """What was decided about one record."""

    secrets: dict[str, Secret]
    kept: list[str]
    kept_roles: list[str]
    spared: list[str]
    is_written: bool  # As a row: it is not withheld, nor what surrounds the rows.
    lone: tuple[str, ...] = ()  # The keys of secrets that fill a cell whose heading says nothing of people.

    def search(self, policy: Policy) -> Search:
        return Search(policy, self.secrets, self.kept, frozenset(self.kept_roles), Finder(self.spared))


class Notes:
    """A file with the staged format, and then a line for each record. A table has too many to hold."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @staticmethod
    def write(stream: IO[bytes], entry: StagedFormat | RowNote) -> None:
        stream.write(to_line(entry))

    def format(self) -> StagedFormat:
        with self.path.open("rb") as lines:
            return from_line(next(lines), StagedFormat)

    def __iter__(self) -> Iterator[RowNote]:
        with self.path.open("rb") as lines:
            next(lines, None)
            for line in lines:
                yield from_line(line, RowNote)

    def written(self) -> Iterator[RowNote]:
        return (note for note in self if note.is_written)


def note_of(search: Search, spared: Collection[str], texts: Iterable[Text], *, is_written: bool) -> RowNote:
    cells = {key_of(text.closed) for text in texts if not text.cue and len(text.closed) <= _LONGEST_WORD}
    lone = tuple(sorted(cells & search.secrets.keys()))
    return RowNote(search.secrets, search.kept, sorted(search.kept_roles), list(spared), is_written, lone)


def is_passing(error: InputError) -> bool:
    return isinstance(error, PassingFault | StorageError | Unanswered)


@contextmanager
def faults_fail(result: FileResult) -> Iterator[None]:
    """Record a fault of the whole file in its result."""
    try:
        with timeouts_fail(result.name):
            yield
    except InputError as error:
        result.has_passing_fault |= is_passing(error)
        result.fail(str(error))


@contextmanager
def faults_refuse(result: FileResult, where: str) -> Iterator[None]:
    """Mark the file as refused on a lasting fault, which lies with any earlier output of it too."""
    try:
        with timeouts_fail(where):
            yield
    except InputError as error:
        result.has_passing_fault |= is_passing(error)
        result.is_refused |= not is_passing(error)
        raise


def reads_back_differently(name: str) -> InputError:
    return InputError(f"{name}: not written, since its output reads back differently.")
