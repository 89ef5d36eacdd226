"""The results of redacting, in a file of the work folder from which any worker can read some of them."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from spanwright.apps.redaction import FileResult
from spanwright.apps.redaction.files.staging import from_line
from spanwright.errors import UsageError
from spanwright.io.pool import Value, Workers


def results_in(data: bytes) -> list[FileResult]:
    return [from_line(line, FileResult) for line in data.splitlines()]


class _Range(NamedTuple):
    """The bytes of a file that hold one batch's results."""

    path: Path
    start: int
    length: int
    name: str  # Of the first input among them.

    @property
    def parts(self) -> "_Range":
        """A worker is sent all of it."""
        return self

    def describe(self) -> str:
        return self.name

    def read(self) -> list[FileResult]:
        with self.path.open("rb") as file:
            file.seek(self.start)
            data = file.read(self.length)
        if len(data) < self.length:  # The secrets of the missing results would stay in the others.
            raise UsageError(f"A worker sees only part of {self.path}. Run the command again.")
        return results_in(data)


class StoredPortions:
    """Knows where each batch's results lie in a file. Their secrets and reviews are too many to hold."""

    def __init__(self, path: Path, workers: Workers) -> None:
        self._path, self._workers = path, workers
        self._ranges: list[_Range] = []
        self._end = 0

    def note(self, data: bytes) -> list[FileResult]:
        """Note the lines that were just added to the file, and return their results."""
        if results := results_in(data):
            self._ranges.append(_Range(self._path, self._end, len(data), results[0].name))
            self._end += len(data)
        return results

    def by_batch(self, function: Callable[[FileResult], Value]) -> Iterator[list[Value]]:
        """Have the workers call a function on each result, and yield what it gives for each batch."""
        return (values for _, values in self._workers(partial(_each, function), self._ranges))

    def map(self, function: Callable[[FileResult], Value]) -> Iterable[Value]:
        return (value for values in self.by_batch(function) for value in values)


def _each(function: Callable[[FileResult], Value], stored: _Range) -> list[Value]:
    return list(map(function, stored.read()))
