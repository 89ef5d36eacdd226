"""Which output came from which input, so that a later run replaces it, and replaces nothing else."""

import hashlib
import heapq
import json
import os
import warnings
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path, PurePosixPath

import msgspec
from platformdirs import user_state_path

from spanwright.apps.redaction.files.hashing import merged, share_kept
from spanwright.apps.redaction.files.results import FileResult
from spanwright.apps.redaction.files.rewriting import sketch_of_record
from spanwright.apps.redaction.files.staging import to_line
from spanwright.errors import InputError, SpanwrightWarning, UsageError
from spanwright.formats import ReadOptions
from spanwright.formats.editable import open_editable
from spanwright.io.atomic import atomic_write, clear_leftovers
from spanwright.io.paths import digest_of

_LIGHT_EDIT = 0.7  # The share of a text's shingles that an edit leaves.
_SAME_OUTPUT = 0.9
_MOST_CASES = 20_000  # Of a table with more case numbers, those with the lowest hashes stand for all.
# What is read of these has changed since ledgers held no sketches, and their fingerprints with it.
_READ_DIFFERENTLY = (".docx", ".xlsx", ".html", ".htm", ".pdf", ".doc", ".parquet")


def state_path(output: Path, suffix: str) -> Path:
    """Name the file in which something about an output is kept, apart from all that is published."""
    # XDG_STATE_HOME holds on every system, and so does a folder that is there from version 0.2.0.
    chosen = os.environ.get("XDG_STATE_HOME")
    folder = Path(chosen or os.path.expanduser("~/.local/state"), "spanwright", "redact")  # noqa: PTH111
    if not (chosen or os.path.isdir(folder)):  # noqa: PTH112 (Path.is_dir raises on a forbidden folder)
        folder = user_state_path("spanwright", appauthor=False) / "redact"
    return folder / f"{hashed(os.path.realpath(output))}{suffix}"


def hashed(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


class Entry(msgspec.Struct, omit_defaults=True):
    """One output, and the input that it was made of."""

    digests: list[str]  # Two while it is being replaced.
    fingerprint: str
    cases: list[str]  # Each hashed with the input's path.
    place: str = ""  # The hash of that path. The first ledgers have none of the fields from here on.
    sketch: list[int] = []
    people: list[int] = []
    origins: list[str] = []  # For each part of the output's path, a hash of what it was cleaned from.


def thin_case_numbers(result: FileResult) -> None:
    """Forget the case numbers that the ledger will not keep, so that a long table's take no more room."""
    if len(result.case_numbers) > 2 * _MOST_CASES:
        path = os.path.realpath(result.name)
        result.case_numbers = set(
            heapq.nsmallest(_MOST_CASES, result.case_numbers, lambda each: hashed(path + each))
        )


def _comparable(first: set[str], second: set[str]) -> tuple[set[str], set[str]]:
    """Cut two sets of hashed case numbers down to the hashes that both are complete for."""
    if ends := [max(each) for each in (first, second) if len(each) >= _MOST_CASES]:
        end = min(ends)
        return {each for each in first if each <= end}, {each for each in second if each <= end}
    return first, second


class Ledger:
    """Records which input each output came from, as hashes in the user's state folder.

    Another text under an old input's path, as downloads often are, is a new input and replaces nothing.
    """

    def __init__(self, output: Path, folder: Path) -> None:
        self._output, self._folder, self._path = output, folder, state_path(output, ".json")
        self._real_path = cache(os.path.realpath)
        self.entries: dict[str, Entry] = {}  # By the output's path below the folder.
        if os.path.isfile(self._path):  # noqa: PTH113 (Path.is_file raises on a forbidden folder)
            try:
                self.entries = {
                    name: _entry(each) for name, each in json.loads(self._path.read_bytes()).items()
                }
            except (OSError, ValueError, AttributeError, msgspec.ValidationError) as error:
                raise UsageError(
                    f"{self._path} cannot be read ({error}). Delete it, and empty {output}."
                ) from None
        self._by_mark: dict[str, list[str]] = {}
        for name, entry in self.entries.items():
            for mark in (entry.fingerprint, *([entry.place] if entry.place else entry.cases)):
                self._by_mark.setdefault(mark, []).append(name)

    def _place(self, result: FileResult, case_number: str = "") -> str:
        return hashed(self._real_path(result.name) + case_number)

    def _cases(self, result: FileResult) -> list[str]:
        return sorted(self._place(result, number) for number in result.case_numbers)[:_MOST_CASES]

    def earlier(self, result: FileResult) -> list[str]:
        """List the outputs that were made of this input, also if it has been moved or lightly edited."""
        if not self.entries:
            return []
        place, cases = self._place(result), set(self._cases(result))
        names = {name for mark in (result.fingerprint, place, *cases) for name in self._by_mark.get(mark, ())}
        same = [name for name in names if self._is_same(name, result, place, cases)]
        return sorted(same, key=lambda name: (self.entries[name].place != place, name))

    def _is_same(self, name: str, result: FileResult, place: str, cases: set[str]) -> bool:
        entry = self.entries[name]
        if entry.fingerprint == result.fingerprint:
            return True
        if cases and (earlier := set(entry.cases) - {place}):
            if result.documents == len(earlier) == 1 and result.staged and entry.sketch:
                # A ruling and a judgment share their case's number. A text that was cut or added to is one.
                shared = max(share_kept(entry.sketch, result.sketch), share_kept(result.sketch, entry.sketch))
                return cases == earlier and shared >= _LIGHT_EDIT
            # Two exports that merely overlap are two inputs.
            cases, earlier = _comparable(cases, earlier)
            return (bool(cases) and cases <= earlier) or 2 * len(cases & earlier) > len(earlier)
        if not entry.place:
            return result.name.lower().endswith(_READ_DIFFERENTLY) and any(
                share_kept(_sketch_of_file(self._folder / name), _sketch_of_file(Path(staged)))
                >= _SAME_OUTPUT
                for staged in result.staged
            )
        # Two documents from one template are nearly the same text, about other people.
        has_same_people = result.people.issubset(entry.people) or result.people.issuperset(entry.people)
        return has_same_people and share_kept(entry.sketch, result.sketch) >= _LIGHT_EDIT

    def is_untouched(self, name: str) -> bool:
        """Tell whether an output is as it was written. One that was edited since is somebody's work."""
        path = self._folder / name
        return path.is_file() and digest_of(path) in self.entries[name].digests

    def withdraw(self, names: Iterable[str]) -> None:
        for name in names:
            path = self._folder / name
            clear_leftovers(path)
            if self.is_untouched(name):
                path.unlink()
            del self.entries[name]
            for folder in path.parents[: len(PurePosixPath(name).parents) - 1]:
                if folder.is_dir() and not folder.is_symlink() and not any(folder.iterdir()):
                    folder.rmdir()

    def note(self, result: FileResult, name: str, digest: str, origins: list[str]) -> None:
        """Record an output before it is copied, so that a later run can take back a killed one's."""
        before = [digest_of(self._folder / name)] if name in self.entries and self.is_untouched(name) else []
        self.entries[name] = Entry(
            [digest, *before],
            result.fingerprint,
            self._cases(result),
            self._place(result),
            result.sketch,
            sorted(result.people),
            origins,
        )

    def origins(self) -> Iterator[tuple[str, str]]:
        """Yield the name that each folder was given, by the hash of what it was cleaned from."""
        for name, entry in self.entries.items():
            yield from zip(entry.origins[:-1], PurePosixPath(name).parts, strict=False)

    def save(self) -> bool:
        try:
            with atomic_write(self._path, 0o600) as stream:
                stream.write(to_line(self.entries))
        except UsageError:
            warnings.warn(
                f"{self._path.parent} cannot be written, so a later run will not replace these files. "
                f"Empty {self._output} before it, or set XDG_STATE_HOME.",
                SpanwrightWarning,
                stacklevel=2,
            )
            return False
        return True


def _entry(stored: object) -> Entry:
    if isinstance(stored, list):  # As the first ledgers have it.
        digest, fingerprint, *cases = stored
        return Entry([digest], fingerprint, cases)
    return msgspec.convert(stored, Entry)


def _sketch_of_file(path: Path) -> list[int]:
    sketch: list[int] = []
    try:
        for record in open_editable(path, ReadOptions(needs_text=False)).records():
            sketch = merged(sketch, sketch_of_record(record))
    except InputError:
        return []
    return sketch
