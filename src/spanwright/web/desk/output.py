"""The output folder, which holds the approved documents under names that give nobody away."""

import shutil
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from uuid import uuid4

from spanwright.apps.redaction.files.rewriting import split_suffix
from spanwright.apps.redaction.planning.finder import key_of
from spanwright.apps.redaction.planning.search import GUESS, Secret
from spanwright.apps.redaction.publishing.output import NameCleaner, folders_of, numbered
from spanwright.io.atomic import atomic_write, clear_leftovers, not_writable
from spanwright.io.paths import digest_of, walk
from spanwright.web.desk.drafts import Draft
from spanwright.web.desk.entries import Entry
from spanwright.web.desk.store import Output


class Names:
    """Cleans paths of the secrets of all drafts, since a folder is often named after another file's party."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        results = [draft.result for entry in entries if (draft := entry.draft)]
        self._secrets = {
            key: each for result in results for key, each in result.secrets.items() if each.is_sure
        }

    def of(self, draft: Draft) -> str:
        """Give a draft's path below the output folder, but for a number that may tell it from another."""
        return self.cleaned("/".join([*folders_of(draft.result.path), draft.result.own_name]), draft)

    def cleaned(self, path: str, draft: Draft) -> str:
        own = {key_of(name): Secret(name, mask, mask, GUESS) for name, mask in draft.result.guessed.items()}
        own |= draft.result.secrets
        spared = {key_of(each.text) for each in draft.basis.corrections if each.action == "keep"}
        key = key_of(path)
        parts = {key[start:end] for end in range(len(key) + 1) for start in range(end - 1)} - spared
        clean = NameCleaner(
            {each: found for each in parts if (found := own.get(each) or self._secrets.get(each))}
        )
        *folders, name = path.split("/")
        stem, suffix = split_suffix(name)
        return "/".join([*map(clean, folders), clean(stem) + suffix])


class OutputFolder:
    """Writes and removes the desk's own files, and no others.

    A file that was edited after it was written is somebody's work: it is moved to ``set_aside``.
    """

    def __init__(self, path: Path, set_aside: Path) -> None:
        self.path, self._set_aside = path, set_aside

    def free_name(self, wanted: str, entry: Entry, hash: str, entries: Iterable[Entry]) -> str:
        """Number a path where it would replace a file, or put two input folders into one."""
        owners: dict[str, Sequence[str]] = {}  # Of each path that is taken, the input path.
        for other in entries:
            if other.output and other is not entry:
                parts, origin = other.output.name.casefold().split("/"), other.id.split("/")
                owners |= {"/".join(parts[:depth]): origin[:depth] for depth in range(1, len(parts) + 1)}
        *folders, name = wanted.split("/")
        above = ""
        for depth, folder in enumerate(folders, 1):
            origin, choices = entry.id.split("/")[:depth], islice(numbered(above + folder), len(owners))
            own = next((each for each in choices if owners.get(each.casefold()) == origin), None)
            free = (each for each in numbered(above + folder) if each.casefold() not in owners)
            above = f"{own or next(each for each in free if not (self.path / each).is_file())}/"
        stem, suffix = split_suffix(name)
        return next(
            each
            for each in (numbered_stem + suffix for numbered_stem in numbered(above + stem))
            if each.casefold() not in owners
            and (not (self.path / each).exists() or self._is_as_written(Output(each, hash)))
        )

    def write(self, staged: Path, name: str) -> None:
        with staged.open("rb") as source, atomic_write(self.path / name) as target:
            shutil.copyfileobj(source, target)

    def remove(self, output: Output) -> None:
        path = self.path / output.name
        try:
            clear_leftovers(path)
            if self._is_as_written(output):
                path.unlink()
            elif path.is_file():
                self._set_aside.mkdir(0o700, exist_ok=True)
                shutil.move(path, self._set_aside / f"{uuid4().hex[:8]}{path.suffix}")
            for folder in path.parents[: output.name.count("/")]:
                if folder.is_dir() and not folder.is_symlink() and not any(folder.iterdir()):
                    folder.rmdir()
        except OSError as error:
            raise not_writable(path, error) from None

    def has(self, output: Output) -> bool:
        return (self.path / output.name).is_file()

    def count_others(self, entries: Iterable[Entry]) -> int:
        """Count the files that the desk did not write."""
        ours = {self.path / entry.output.name for entry in entries if entry.output}
        return sum(path not in ours for path in walk(self.path)) if self.path.is_dir() else 0

    def _is_as_written(self, output: Output) -> bool:
        return self.has(output) and digest_of(self.path / output.name) == output.hash
