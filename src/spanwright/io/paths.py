"""The paths that a user gives: the files below them, and keeping outputs off them."""

import hashlib
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from spanwright.errors import UsageError

STDIN = "-"

Inputs = str | Path | Iterable[str | Path]


def as_paths(inputs: Inputs) -> list[Path]:
    return [Path(inputs)] if isinstance(inputs, str | Path) else [Path(each) for each in inputs]


def suffix_of(path: str | Path) -> str:
    """Return a file's extension in lower case, looking past a final .gz."""
    return Path(str(path).lower().removesuffix(".gz")).suffix


def digest_of(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def is_clutter(name: str) -> bool:
    """Whether it is a hidden file, Office's lock file or what a file manager leaves behind."""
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
    """Raise UsageError if standard output goes to an input, which would be read until the disk is full."""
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
