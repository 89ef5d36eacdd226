"""Move redacted files to the output under cleaned names, and take back what an earlier run made of them."""

import hashlib
import json
import os
import shutil
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Any
from unicodedata import normalize

import regex

from spanwright.apps.redaction.files import FileResult, split_suffix
from spanwright.apps.redaction.finder import Finder, key_of
from spanwright.apps.redaction.search import Secret
from spanwright.apps.redaction.views import closed_up
from spanwright.errors import SpanwrightWarning, UsageError
from spanwright.formats.files import (
    Source,
    atomic_write,
    compressed,
    digest_of,
    hidden_beside,
    not_writable,
    walk,
)
from spanwright.formats.passages import apply_edits

_NOT_IN_NAMES = regex.compile(r'[\\/:*?"<>|\x00-\x1f\ud800-\udfff]')
_ZIP = regex.compile(r"(?i)\.zip$")
_LONGEST_STEM = 230  # In bytes: file systems allow 255, and masks can be longer than names.


class Namer:
    """Cleans paths of the secrets of every file in a run, since a folder is often named after one of them."""

    def __init__(self, results: Sequence[FileResult], portions: Iterable[FileResult], output: Path) -> None:
        # A run has too many secrets to hold. Only those whose every trigram is in some path can matter.
        keys = {key_of(name) for result in results for name in _names_in_path(result)}
        in_paths = {gram for key in keys for length in (2, 3) for gram in _grams(key, length)}
        self._secrets: dict[str, Secret] = {}
        for portion in portions:
            secrets = {
                key: secret
                for key, secret in portion.secrets.items()
                if in_paths.issuperset(_grams(key, 2 if len(key) < 3 else 3))
            }
            own_path = Finder(secret.value for secret in secrets.values())
            in_path = {key for *_, key in own_path.find(closed_up(portion.path).text, any_case=True)}
            for key, secret in secrets.items():
                if secret.is_sure or key in in_path:
                    self._secrets.setdefault(key, secret)
        self._finder = Finder(secret.value for secret in self._secrets.values())
        self._folders: dict[PurePosixPath, Path] = {PurePosixPath(): output}
        self._taken: set[str] = set()

    def path_for(self, result: FileResult, digest: str) -> Path:
        folder = self._folder(PurePosixPath(result.path).parent)
        stem, suffix = split_suffix(result.own_name)
        return self._free(folder, self._cleaned(stem), suffix, digest)

    def _folder(self, path: PurePosixPath) -> Path:
        if path not in self._folders:
            name = self._cleaned(_ZIP.sub("", path.name))
            self._folders[path] = self._free(self._folder(path.parent), name, "", None)
        return self._folders[path]

    def _cleaned(self, name: str) -> str:
        view = closed_up(name)
        found = self._finder.find(view.text, any_case=True)
        edits = [(*view.to_original(start, end), self._secrets[key].unnumbered) for start, end, key in found]
        cleaned = _NOT_IN_NAMES.sub("_", apply_edits(name, edits)).lstrip(".") or "_"
        return cleaned.encode()[:_LONGEST_STEM].decode(errors="ignore")

    def _free(self, folder: Path, stem: str, suffix: str, digest: str | None) -> Path:
        """A name that replaces nothing but the same bytes, also where capitals make no difference."""
        for number in count(1):
            path = folder / (f"{stem}{suffix}" if number == 1 else f"{stem} ({number}){suffix}")
            key = normalize("NFC", str(path)).casefold()
            fits = path.is_dir() if digest is None else path.is_file() and digest_of(path) == digest
            if key not in self._taken and not path.is_symlink() and (fits or not path.exists()):
                break
        self._taken.add(key)
        return path


def _names_in_path(result: FileResult) -> list[str]:
    """All that is cleaned or searched of a file's path."""
    folders = (_ZIP.sub("", name) for name in PurePosixPath(result.path).parent.parts)
    return [result.path, split_suffix(result.own_name)[0], *folders]


def _grams(key: str, length: int) -> Iterator[str]:
    return (key[start : start + length] for start in range(len(key) - length + 1))


def state_path(output: Path, suffix: str) -> Path:
    """Where something about an output is kept, apart from all that is published."""
    home = Path(os.environ.get("XDG_STATE_HOME") or Path("~/.local/state").expanduser())
    return home / "spanwright" / "redact" / f"{_hashed(os.path.realpath(output))}{suffix}"


class Ledger:
    """Which output came from which input. A corrected run may name it differently, and the old one must go.

    Another case under an old input's path, as downloads often are, is a new input and replaces nothing.
    The ledger is kept in the user's state folder, and holds the inputs only as hashes.
    """

    def __init__(self, output: Path) -> None:
        self._output, self._path = output, state_path(output, ".json")
        self.entries: dict[str, list[str]] = {}  # For each output its digest, and its input's marks.
        if os.path.isfile(self._path):  # noqa: PTH113 (Path.is_file raises on a forbidden folder)
            try:
                self.entries = json.loads(self._path.read_bytes())
            except (OSError, ValueError) as error:
                raise UsageError(
                    f"{self._path} cannot be read ({error}). Delete it, and empty {output}."
                ) from None

    def withdraw(self, results: Sequence[FileResult]) -> None:
        """Remove what was made of these inputs, also if they have been moved since."""
        present = {mark for result in results for mark in _marks(result)}
        for name, (digest, *marks) in list(self.entries.items()):
            if present.isdisjoint(marks):
                continue
            del self.entries[name]
            path = self._output / name
            if (half_written := hidden_beside(path, ".part")).is_file():  # By a run that was killed.
                half_written.unlink()
            # A file that was edited since is somebody's work.
            if path.is_file() and digest_of(path) == digest:
                path.unlink()
                for folder in path.parents[: len(PurePosixPath(name).parents) - 1]:
                    if not any(folder.iterdir()):
                        folder.rmdir()

    def note(self, result: FileResult, path: Path, digest: str) -> None:
        self.entries[path.relative_to(self._output).as_posix()] = [digest, *_marks(result)]

    def save(self) -> None:
        try:
            with atomic_write(self._path, 0o600) as stream:
                stream.write(json.dumps(self.entries).encode())
        except UsageError:
            warnings.warn(
                f"{self._path.parent} cannot be written, so a later run will not replace these files. "
                f"Empty {self._output} before it, or set XDG_STATE_HOME.",
                SpanwrightWarning,
                stacklevel=2,
            )


def publish(results: Sequence[FileResult], portions: Iterable[FileResult], output: Path) -> dict[str, Path]:
    """Returns the output of each input that has one."""
    ledger, namer = Ledger(output), Namer(results, portions, output)
    published = {}
    try:
        ledger.withdraw(results)
        for result in results:
            if result.staged:
                _write_staged(result, digest := _Digest())
                published[result.name] = namer.path_for(result, digest.hexdigest())
                ledger.note(result, published[result.name], digest.hexdigest())
    except OSError as error:
        raise not_writable(output, error) from None
    finally:
        # Before any file is copied, so that a later run can take back what a killed one has published.
        ledger.save()
    for result in results:
        if result.staged:
            copy(result, published[result.name])
    ours = {output / name for name in ledger.entries}
    if output.is_dir() and (others := sum(path not in ours for path in walk(output))):
        warnings.warn(
            f"{output} also holds files that were not redacted here, or were edited since: {others:,}.",
            SpanwrightWarning,
            stacklevel=2,
        )
    return published


def copy(result: FileResult, path: Path) -> None:
    with atomic_write(path, alone=True) as target:
        _write_staged(result, target)


def _write_staged(result: FileResult, target: Any) -> None:
    """Portions become one file, with one header."""
    if len(result.staged) == 1:
        with Path(result.staged[0]).open("rb") as file:
            shutil.copyfileobj(file, target)
        return
    with compressed(target, result.path) as joined:
        for number, staged in enumerate(result.staged):
            with Source.of_file(staged).open() as portion:
                if number and result.has_header:
                    portion.readline()
                shutil.copyfileobj(portion, joined)


class _Digest:
    """A stream that keeps only the hash of what is written to it."""

    def __init__(self) -> None:
        digest = hashlib.sha256()
        self.write, self.hexdigest = digest.update, digest.hexdigest


def _marks(result: FileResult) -> list[str]:
    """Any of these makes an input the same as an earlier one: its name and text, or its path and a case."""
    place = os.path.realpath(result.name)
    return [result.fingerprint, *(_hashed(place + number) for number in sorted(result.case_numbers))]


def _hashed(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
