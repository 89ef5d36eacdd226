"""Write a file or a folder so that it is whole or as it was, even after a kill or a power cut."""

import errno
import gzip
import hashlib
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from itertools import count, islice
from pathlib import Path
from typing import IO

from spanwright.errors import UsageError

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_FILES_AT_ONCE, _SYNCS_AT_ONCE = 100, 16
_MANY = ".many"  # The name that ``atomic_writes`` reserves in a folder.


@contextmanager
def atomic_write(path: Path, mode: int = 0o666, *, sync: bool = True) -> Iterator[IO[bytes]]:
    """Open a file that takes the place of ``path`` when the block ends well.

    Args:
        path: The file to write. Missing folders above it are made.
        mode: The widest permissions that it may have; 0o600 keeps it private.
        sync: Whether to wait until it is on the disk. A scratch file need not.
    """
    with _writing(path):
        if path.is_dir():
            raise UsageError(f"{path} is a folder. Give the name of a file to write.")
        if path.exists() and not path.is_file():  # A device or a pipe is written to, never replaced.
            with path.open("wb") as stream:
                yield stream
            return
        target = path.resolve()
        with _aside(target) as aside:
            with _create(aside, mode, target) as stream:
                yield stream
            (move_into_place if sync else os.replace)(aside, target)


def atomic_writes(files: Iterable[tuple[Path, Callable[[IO[bytes]], None]]]) -> None:
    """Write many files as ``atomic_write`` would, but with one lock a folder and one wait for many.

    Args:
        files: Each path, with the function that writes its content to a stream.
    """
    files = iter(files)
    with ThreadPoolExecutor(_SYNCS_AT_ONCE) as threads:
        while some := list(islice(files, _FILES_AT_ONCE)):
            with _writing(some[0][0].parent), ExitStack() as reserved:
                asides, targets = dict[Path, Path](), dict[Path, Path]()
                for path, write in some:
                    if os.path.lexists(path) and (path.is_symlink() or not path.is_file()):
                        with atomic_write(path) as stream:
                            write(stream)
                        continue
                    if (folder := path.parent) not in asides:
                        asides[folder] = reserved.enter_context(_aside(folder / _MANY))
                        asides[folder].mkdir()
                    targets[part := asides[folder] / str(len(targets))] = path
                    with _writing(path), _create(part, 0o666, path) as stream:
                        write(stream)
                list(threads.map(_sync, targets))
                for part, path in targets.items():
                    part.replace(path)
                list(threads.map(_sync, asides))


def _create(path: Path, mode: int, target: Path) -> IO[bytes]:
    """Open a new file, with no wider permissions than the one that it is to replace."""
    with suppress(FileNotFoundError):
        mode &= target.stat().st_mode
    return open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode))


@contextmanager
def atomic_folder(path: Path, *, replace: bool = False) -> Iterator[Path]:
    """Give a new folder to fill, which takes the place of ``path`` when the block ends well.

    Args:
        path: The folder to write. Missing folders above it are made.
        replace: Whether a folder that holds files may be replaced.
    """
    with _writing(path), _aside(target := path.resolve()) as aside:
        if target.exists() and (not target.is_dir() or (not replace and any(target.iterdir()))):
            raise UsageError(f"{path} exists and is not an empty folder. Choose a new folder.")
        aside.mkdir()
        yield aside
        for inner in aside.rglob("*"):
            _sync(inner)
        if target.exists() and replace:
            target.rename(aside.with_suffix(".old"))
        elif target.exists():
            target.rmdir()
        move_into_place(aside, target)


def move_into_place(finished: Path, target: Path) -> None:
    """Rename a finished file, and return once its content and its new name are on the disk."""
    _sync(finished)
    finished.replace(target)
    _sync(target.parent)


def clear_leftovers(path: Path) -> None:
    """Remove what a killed write of this path left, as the next write of it would."""
    for each in (path, path.with_name(_MANY)):
        if any(hidden_beside(each, suffix).exists() for suffix in (".lock", ".part")):
            with _writing(path), _aside(each):
                pass


@contextmanager
def _aside(target: Path) -> Iterator[Path]:
    """Reserve a free name beside the target. A lock tells a running write from a killed one."""
    from filelock import FileLock, Timeout  # It loads asyncio, which reading does not need.

    target.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as cleanup:
        for number in count():
            aside = hidden_beside(target, f"-{number}.part" if number else ".part")
            with suppress(Timeout):
                cleanup.enter_context(FileLock(aside.with_suffix(".lock"), timeout=0))
                break
        cleanup.callback(_remove, aside.with_suffix(".lock"))
        cleanup.callback(_clear, aside, target)
        _clear(aside, target)
        yield aside


def _clear(aside: Path, target: Path) -> None:
    old = aside.with_suffix(".old")
    if old.exists() and not target.exists():  # The write ended between its two renames.
        old.rename(target)
    _remove(old)
    _remove(aside)


def _remove(path: Path) -> None:
    with suppress(OSError):
        shutil.rmtree(path) if path.is_dir() else path.unlink()


def _sync(path: Path) -> None:
    # Windows cannot open a folder, and some network file systems cannot sync one.
    with suppress(OSError if path.is_dir() else PermissionError):
        descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise not_writable(path, error) from None


@contextmanager
def compressed(stream: IO[bytes], name: str) -> Iterator[IO[bytes]]:
    """Put gzip over a stream if the file's name ends in .gz."""
    if not name.lower().endswith(".gz"):
        yield stream
        return
    # The fastest level keeps up with tagging; with no name or time in it, equal runs give equal bytes.
    with gzip.GzipFile("", "wb", compresslevel=1, fileobj=stream, mtime=0) as packed:
        yield packed  # type: ignore[misc]


def hidden_beside(target: Path, suffix: str) -> Path:
    """Name a hidden file beside the target: the same in every run, and never taken for an input."""
    return target.with_name(
        f".spanwright-{hashlib.sha256(os.fsencode(target.name)).hexdigest()[:12]}{suffix}"
    )


def not_writable(path: Path, error: OSError) -> UsageError:
    fix = "Make room, and run the command again" if error.errno in NO_ROOM else "Choose another output"
    return UsageError(f"{path} cannot be written: {error.strerror or error}. {fix}.")
