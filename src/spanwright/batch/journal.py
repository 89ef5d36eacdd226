"""The work that a run has done so far, kept in a private folder until its output is whole.

``data`` has the results' bytes one after another. ``log`` has the key of the settings, and then a line for
each batch with its key, checksum and notes. Both only grow, and whatever a crash tore is found and cut off.
"""

import json
import shutil
import warnings
import zlib
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import IO
from uuid import uuid4

from filelock import FileLock, Timeout

from spanwright.batch.results import BatchResult, Observer, ProgressEvent
from spanwright.batch.work import WorkBatch
from spanwright.errors import InputError, SpanwrightWarning, UsageError
from spanwright.io.atomic import move_into_place, not_writable
from spanwright.io.paths import digest_of
from spanwright.io.pool import Work, Workers

_LOCK_SECONDS = 2  # The workers of a killed run hold it a moment longer.


class Journal:
    def __init__(self, folder: Path, log: IO[bytes], data: IO[bytes], settings: str) -> None:
        self.folder, self.data_path = folder, folder / "data"
        self.is_worth_keeping = False
        self._log, self._data = log, data
        heading = f"{settings}\n".encode()
        if log.readline() == heading:
            self.is_worth_keeping = bool(log.peek(1))  # type: ignore[attr-defined]
            return
        if log.read(1):
            warn("The model or the options have changed since the unfinished run, so its work is done again.")
        log.seek(0)
        log.write(heading)
        self.cut()

    def recall(self, key: str) -> BatchResult | None:
        """Read the next stored result, if it is that of the batch with this key and is whole."""
        places = self._log.tell(), self._data.tell()
        line = self._log.readline()
        is_whole, is_same = line.endswith(b"\n"), line.startswith(f'["{key}"'.encode())
        if is_whole and is_same and (result := self._verified(line)):
            return result
        if is_whole and not is_same:
            warn("The input has changed since the unfinished run, and is done again from the change on.")
        self._log.seek(places[0])
        self._data.seek(places[1])
        return None

    def _verified(self, line: bytes) -> BatchResult | None:
        try:
            _, length, checksum, notes = json.loads(line)
            result = BatchResult(self._data.read(length), **notes)
            has_files = all(digest_of(self.folder / name) == each for name, each in result.files.items())
        except (ValueError, FileNotFoundError):
            return None
        return result if has_files and zlib.crc32(result.data) == checksum else None

    def cut(self) -> None:
        """Forget what has not been recalled."""
        self._log.truncate(self._log.tell())
        self._data.truncate(self._data.tell())

    def record(self, key: str, result: BatchResult) -> None:
        entry = [key, len(result.data), zlib.crc32(result.data), result.notes()]
        try:
            self._data.write(result.data)
            self._data.flush()
            self._log.write(json.dumps(entry).encode() + b"\n")
            self._log.flush()
        except OSError as error:
            raise not_writable(self.folder, error) from None
        self.is_worth_keeping |= bool(result.documents)

    def close_data(self) -> None:
        """End the data. Only then does a network file system show all of it to other machines."""
        self._data.close()

    def move_data(self, path: Path) -> None:
        """Make the data the output, so that it is written only once."""
        self.close_data()
        if path.exists():
            self.data_path.chmod(self.data_path.stat().st_mode & path.stat().st_mode)
        move_into_place(self.data_path, path)


@contextmanager
def open_journal(folder: Path, settings: str, output: Path, absent: Sequence[str] = ()) -> Iterator[Journal]:
    """Open and lock a journal. Its folder is deleted, unless the block fails with work worth keeping."""
    journal, is_finished = None, False
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        with locked(folder, output):
            try:
                with ExitStack() as files:
                    log, data = (files.enter_context(_open(folder / name)) for name in ("log", "data"))
                    journal = Journal(folder, log, data, settings)
                    guard_work(folder, absent, has_work=journal.is_worth_keeping)
                    yield journal
                is_finished = True
            finally:
                if journal and (is_finished or not journal.is_worth_keeping):
                    shutil.rmtree(folder, ignore_errors=True)
                elif journal:
                    warn(f"{output} is unfinished. The same command goes on from the work kept in {folder}.")
    except BrokenPipeError:
        raise
    except OSError as error:
        raise not_writable(output, error) from None


def guard_work(folder: Path, absent: Sequence[str], *, has_work: bool) -> None:
    """Refuse to go on if an input has gone, so that an unmounted disk does not cost the earlier work."""
    path = folder / "absent"  # Inputs that were never there do not hold a run up.
    before = path.read_text().splitlines() if path.exists() else []
    if has_work and (gone := [name for name in absent if ascii(name) not in before]):
        raise InputError(
            f"{gone[0]}: no such file or folder, or it is empty or cannot be read. Nothing was done, so that "
            "the earlier work is kept. Put it back, or leave it out of the command."
        )
    path.write_text("\n".join(map(ascii, absent)))


@contextmanager
def locked(folder: Path, output: Path) -> Iterator[None]:
    try:
        lock = FileLock(folder / "lock").acquire(_LOCK_SECONDS)
    except Timeout:
        raise UsageError(f"Another run is writing {output}. Wait for it, or choose another output.") from None
    with lock:
        yield


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Give a folder that lasts for this run, and remove those of killed runs. Hold the parent's lock."""
    for earlier in list(parent.glob("run-*")):
        shutil.rmtree(earlier, ignore_errors=True)
    # Under a new name, since a killed run's workers may still be writing.
    (folder := parent / f"run-{uuid4().hex}").mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _open(path: Path) -> IO[bytes]:
    path.touch()
    return path.open("r+b")


def warn(message: str) -> None:
    warnings.warn(message, SpanwrightWarning, stacklevel=2)


def batch_results(
    workers: Workers,
    work: Work[BatchResult],
    batches: Iterable[WorkBatch],
    journal: Journal | None,
    observe: Observer,
) -> Generator[BatchResult, None, None]:
    """Yield each batch's result: from the journal as far as it fits the batches, then from the work."""
    batches = iter(batches)
    if journal:
        for batch in batches:
            if (result := journal.recall(batch.key)) is None:
                batches = chain([batch], batches)
                break
            observe(ProgressEvent(result, batch.size, is_reused=True))
            yield result
        journal.cut()
    with closing(workers(work, batches)) as done:
        for batch, result in done:
            if journal:
                journal.record(batch.key, result)
            observe(ProgressEvent(result, batch.size, is_reused=False))
            yield result
