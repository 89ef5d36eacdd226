"""Move redacted files to the output under cleaned names, and take back what an earlier run made of them."""

import hashlib
import shutil
import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, count
from pathlib import Path, PurePosixPath
from typing import Any
from unicodedata import normalize

import regex

from spanwright.apps.redaction.files.results import FileResult
from spanwright.apps.redaction.files.rewriting import split_suffix
from spanwright.apps.redaction.planning.finder import Finder, key_of
from spanwright.apps.redaction.planning.search import GUESS, Secret
from spanwright.apps.redaction.planning.views import normalize_spacing
from spanwright.apps.redaction.publishing.ledger import Ledger, hashed
from spanwright.apps.redaction.publishing.portions import PortionMap
from spanwright.errors import SpanwrightWarning
from spanwright.formats.catalog import FORMATS
from spanwright.formats.passages import apply_edits
from spanwright.io.atomic import atomic_write, atomic_writes, compressed, not_writable
from spanwright.io.files import InputFile
from spanwright.io.paths import digest_of, walk

_NOT_IN_NAMES = regex.compile(r'[\\/:*?"<>|\x00-\x1f\ud800-\udfff]')
_ZIP = regex.compile(r"(?i)\.zip$")
_NUMBER = regex.compile(r"(?: \(\d+\))?")
_LONGEST_STEM = 230  # In bytes: file systems allow 255, and masks can be longer than names.

_Note = tuple[FileResult, str, str, list[str]]  # The arguments of Ledger.note.


class NameCleaner:
    """Masks secrets in the name of a file or folder, and makes it one that file systems take."""

    def __init__(self, secrets: Mapping[str, Secret]) -> None:
        self._secrets, self._finder = secrets, Finder(secret.value for secret in secrets.values())

    def __call__(self, name: str) -> str:
        view = normalize_spacing(name)
        found = self._finder.find(view.text, any_case=True)
        edits = [(*view.to_original(start, end), self._secrets[key].unnumbered) for start, end, key in found]
        cleaned = _NOT_IN_NAMES.sub("_", apply_edits(name, edits)).lstrip(".") or "_"
        return cleaned.encode()[:_LONGEST_STEM].decode(errors="ignore")


class Namer:
    """Cleans paths of the secrets of every file in a run, since a folder is often named after one of them.

    A name that an earlier run gave stands while it is clean, so a run over fewer files brings no name back.
    ``settings`` is what else names depend on.
    """

    def __init__(
        self,
        results: Sequence[FileResult],
        portions: PortionMap,
        output: Path,
        ledger: Ledger,
        settings: str,
    ) -> None:
        self._output, self._ledger, self._settings = output, ledger, settings
        self._earlier_folders = dict(ledger.origins())
        # A run has too many secrets to hold. Only those whose every trigram is in some path can matter.
        keys = {key_of(name) for result in results for name in _names_in_path(result)}
        in_paths = {gram for key in keys for length in (2, 3) for gram in _grams(key, length)}
        self._secrets: dict[str, Secret] = {}
        for key, secret in chain.from_iterable(portions(partial(_secrets_for_paths, in_paths))):
            self._secrets.setdefault(key, secret)
        self._cleaned = NameCleaner(self._secrets)
        self._folders: dict[PurePosixPath, Path] = {PurePosixPath(): output}
        self._taken: set[str] = set()

    def origins(self, result: FileResult) -> list[str]:
        path = PurePosixPath(result.path)
        return [*map(self._origin, reversed(path.parents[:-1])), self._origin(path / result.own_name)]

    def _origin(self, path: PurePosixPath) -> str:
        return hashed(f"{self._settings}/{path}")[:16]

    def name_for(self, result: FileResult, digest: str, origin: str, earlier: Collection[str]) -> str:
        """Choose a path below the output. ``earlier`` are the input's own outputs, which it may replace."""
        folder = self._folder(PurePosixPath(result.path).parent)
        stem, suffix = split_suffix(result.own_name)
        stem = self._cleaned(stem)
        before = []
        for name in earlier:
            old = PurePosixPath(name).name.removesuffix(suffix)
            is_numbered = old.startswith(stem) and _NUMBER.fullmatch(old, len(stem))
            if is_numbered or (
                self._ledger.entries[name].origins[-1:] == [origin] and self._cleaned(old) == old
            ):
                before.append(old)
        for each in chain(before, numbered(stem)):
            path = folder / f"{each}{suffix}"
            name = path.relative_to(self._output).as_posix()
            if not path.exists():
                fits = True
            elif name in self._ledger.entries:
                fits = name in earlier and self._ledger.is_untouched(name)
            else:
                fits = path.is_file() and digest_of(path) == digest
            if fits and self._take(path):
                break
        return name

    def _folder(self, path: PurePosixPath) -> Path:
        if path not in self._folders:
            parent, old = self._folder(path.parent), self._earlier_folders.get(self._origin(path))
            before = [old] if old and self._cleaned(old) == old else []
            for each in chain(before, numbered(self._cleaned(_ZIP.sub("", path.name)))):
                folder = self._folders[path] = parent / each
                if (folder.is_dir() or not folder.exists()) and self._take(folder):
                    break
        return self._folders[path]

    def _take(self, path: Path) -> bool:
        """Claim a name, which succeeds once, also where capitals make no difference."""
        key = normalize("NFC", str(path)).casefold()
        is_free = key not in self._taken and not path.is_symlink()
        self._taken.add(key)
        return is_free


def _secrets_for_paths(in_paths: set[str], portion: FileResult) -> list[tuple[str, Secret]]:
    """List, by their keys, the secrets of a portion that are to go from every path."""
    secrets = {
        key: secret
        for key, secret in portion.secrets.items()
        if key[:3] in in_paths and in_paths.issuperset(_grams(key, 3))
    }
    in_own_path = set()
    if secrets:
        finder = Finder(secret.value for secret in secrets.values())
        in_own_path = {key for *_, key in finder.find(normalize_spacing(portion.path).text, any_case=True)}
    return [
        *((key, secret) for key, secret in secrets.items() if secret.is_sure or key in in_own_path),
        *((key_of(name), Secret(name, mask, mask, GUESS)) for name, mask in portion.guessed.items()),
    ]


def numbered(stem: str) -> Iterator[str]:
    return chain([stem], (f"{stem} ({number})" for number in count(2)))


def _names_in_path(result: FileResult) -> list[str]:
    """List all that is cleaned or searched of a file's path."""
    return [result.path, split_suffix(result.own_name)[0], *folders_of(result.path)]


def folders_of(path: str) -> list[str]:
    """List the folders above a file, of which a zip is one."""
    return [_ZIP.sub("", name) for name in PurePosixPath(path).parent.parts]


def _grams(key: str, length: int) -> Iterator[str]:
    return (key[start : start + length] for start in range(len(key) - length + 1))


def publish(
    results: Sequence[FileResult], portions: PortionMap, output: Path, settings: str
) -> dict[str, Path]:
    """Copy the staged files to a folder, and return each input's output. Old outputs go last."""
    ledger = Ledger(output, output)
    namer, published, notes = Namer(results, portions, output, ledger, settings), {}, []
    try:
        earlier = _superseded(results, ledger, output)
        # Those that have a name already choose first.
        for result in sorted(results, key=lambda result: not earlier.get(result.name)):
            if result.staged:
                digest, origins = _digest(result), namer.origins(result)
                name = namer.name_for(result, digest, origins[-1], earlier[result.name])
                published[result.name] = output / name
                notes.append((result, name, digest, origins))
        _replace(ledger, output, notes, earlier)
    except OSError as error:
        raise not_writable(output, error) from None
    ours = {output / name for name in ledger.entries}
    if output.is_dir() and (others := sum(path not in ours for path in walk(output))):
        _warn(f"{output} also holds files that were not redacted here, or were edited since: {others:,}.")
    return published


def publish_one(results: Sequence[FileResult], output: Path) -> dict[str, Path]:
    """Copy the staged file to one that the user has named, which is replaced whatever it holds."""
    ledger = Ledger(output, output.parent)
    try:
        earlier = _superseded(results, ledger, output.parent)
        notes: list[_Note] = [(each, output.name, _digest(each), []) for each in results if each.staged]
        _replace(ledger, output.parent, notes, earlier)
    except OSError as error:
        raise not_writable(output, error) from None
    if not notes and output.exists():
        _warn(f"{output} is left from before, and was not checked.")
    return {result.name: output for result, *_ in notes}


def _superseded(results: Sequence[FileResult], ledger: Ledger, folder: Path) -> dict[str, list[str]]:
    """Find the earlier outputs of each input that now has a new one, or has proved unfit to publish."""
    superseded, spared = {}, set()
    for result in results:
        names = ledger.earlier(result)
        if result.has_passing_fault:
            spared.update(names)
            if standing := [name for name in names if ledger.is_untouched(name)]:
                result.forget_output()  # It lacks rows that the earlier one has.
                _warn(f"{folder / standing[0]} stays as an earlier run made it. Redact {result.name} again.")
        if result.staged or result.withheld or result.is_refused:
            superseded[result.name] = names
    return {name: [each for each in names if each not in spared] for name, names in superseded.items()}


def _replace(ledger: Ledger, folder: Path, notes: Sequence[_Note], earlier: Mapping[str, list[str]]) -> None:
    new = {name for _, name, *_ in notes}
    replaced = {name for result, *_ in notes for name in earlier[result.name]}
    ledger.withdraw(sorted(set(chain(*earlier.values())) - replaced - new))
    had_outputs = bool(ledger.entries)
    for note in notes:
        ledger.note(*note)
    is_saved = ledger.save()
    atomic_writes((folder / name, partial(_write_staged, result)) for result, name, *_ in notes)
    for name in new:
        del ledger.entries[name].digests[1:]
    ledger.withdraw(sorted(replaced - new))
    if is_saved and had_outputs:
        ledger.save()


def _warn(message: str) -> None:
    warnings.warn(message, SpanwrightWarning, stacklevel=3)


def _digest(result: FileResult) -> str:
    """Hash a file's output. Portions that cannot just be copied one after another are first joined."""
    if len(result.staged) > 1 and (join := FORMATS[result.format].join):
        joined = Path(result.staged[0]).with_suffix(".joined")
        with atomic_write(joined, 0o600, sync=False) as file, compressed(file, result.path) as stream:
            join(map(InputFile.of_file, result.staged), stream)
        result.staged = [str(joined)]
    _write_staged(result, digest := _Digest())
    return digest.hexdigest()


def _write_staged(result: FileResult, target: Any) -> None:
    for staged in result.staged:  # Gzip files that are joined are a gzip file.
        with Path(staged).open("rb") as file:
            shutil.copyfileobj(file, target)


class _Digest:
    """A stream that keeps only the hash of what is written to it."""

    def __init__(self) -> None:
        digest = hashlib.sha256()
        self.write, self.hexdigest = digest.update, digest.hexdigest
