"""Doing batches of work on a Ray cluster, which sees nothing of the documents.

The work, each batch and each reply are files in a folder that all nodes have, and Ray carries only their
paths. So no text can reach its object store, the files that it spills, its logs or its errors.
"""

import os
import pickle
import sys
import tempfile
import time
import traceback
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any, Generic, NamedTuple
from uuid import uuid4

from spanwright.batch.ray_session import Session
from spanwright.errors import SpanwrightError, SpanwrightWarning, UsageError
from spanwright.io.pool import AnyBatch, Batch, Results, Value, Work, save_memory
from spanwright.io.threads import keep_to_one_core

_MOST_DEATHS = 4
# One batch runs on a core and one waits for it. Two more may be done, and wait for an older one.
_SENT_A_CORE, _HELD_A_CORE = 2, 4
_RECOUNT_SECONDS = 10
_UNSEEN, _OTHER_VERSION = "unseen", "other version"


class _Reply(NamedTuple):
    value: Any
    error: Exception | None
    warnings: list[str]


@dataclass(eq=False)
class _Task(Generic[AnyBatch]):
    batch: AnyBatch
    path: Path
    deaths: int = 0
    reply: str | None = None  # The path of its file.


def died_on(*batches: Batch) -> SpanwrightError:
    return SpanwrightError(
        f"Worker after worker died on {'; '.join(batch.describe() for batch in batches)}. "
        "Give the workers more memory, and run the command again. It goes on from what is done."
    )


def _give_up(batch: Batch) -> None:
    raise died_on(batch)


class Cluster:
    """The workers of a Ray cluster.

    Args:
        session: The connection to it.
        folder: An empty folder that every node has at this path. The caller removes it.
        advice: What to tell the user if a worker cannot see that folder.
    """

    def __init__(self, session: Session, folder: Path, advice: str) -> None:
        self._ray, self._most_running = session
        self._folder, self._advice = folder, advice
        # Ray would retry for ever a batch that runs out of memory, so deaths are counted here.
        self._remote = self._ray.remote(num_cpus=1, max_retries=0)(_do)
        self._numbers, self._version = count(), version("spanwright")
        self._cores, self._next_count = 0, 0.0

    def __call__(
        self,
        work: Work[Value],
        batches: Iterable[AnyBatch],
        *,
        ordered: bool = True,
        give_up: Callable[[AnyBatch], None] = _give_up,
    ) -> Results[AnyBatch, Value]:
        """Yield each batch with its result. Closing ends the batches that are running.

        Args:
            work: Loaded once in each worker. It may be called twice on a batch, if a worker dies.
            batches: Read only a few ahead.
            ordered: Whether a result waits for those of the batches before it.
            give_up: Gets a batch on which too many workers died. If it returns, the others go on.
        """
        work_path, unsent = self._stored(work), iter(batches)
        held: deque[_Task[AnyBatch]] = deque()
        running: dict[Any, _Task[AnyBatch]] = {}

        def send(task: _Task[AnyBatch]) -> None:
            running[self._remote.remote(str(work_path), str(task.path), self._version)] = task

        try:
            while True:
                while self._has_room(len(running), len(held)) and (batch := next(unsent, None)):
                    held.append(_Task(batch, self._stored(batch.parts)))
                    send(held[-1])
                if not running:
                    return
                for done in self._ray.wait(list(running), timeout=_RECOUNT_SECONDS)[0]:
                    task = running.pop(done)
                    task.reply = self._reply_to(done)
                    if task.reply is None:
                        task.deaths += 1
                        if task.deaths < _MOST_DEATHS:
                            send(task)
                        else:
                            held.remove(task)
                            give_up(task.batch)
                    elif not ordered:
                        held.remove(task)
                        held.appendleft(task)
                while held and held[0].reply:
                    task = held.popleft()
                    yield task.batch, _result_of(task)
        finally:
            for each in running:
                self._ray.cancel(each, force=True)
            if running:  # So that none writes to the folder while it is being removed.
                self._ray.wait(list(running), num_returns=len(running), timeout=_RECOUNT_SECONDS)

    def _stored(self, value: object) -> Path:
        path = self._folder / str(next(self._numbers))
        with path.open("wb") as stream:
            pickle.dump(value, stream, pickle.HIGHEST_PROTOCOL)
        return path

    def _has_room(self, running: int, held: int) -> bool:
        """Tell whether to send another batch. More are sent than can run, which makes a cluster grow."""
        if time.monotonic() >= self._next_count:
            self._cores = self._most_running or max(int(self._ray.cluster_resources().get("CPU", 0)), 1)
            self._next_count = time.monotonic() + _RECOUNT_SECONDS
        most_running = self._most_running or _SENT_A_CORE * self._cores
        return running < most_running and held < _HELD_A_CORE * self._cores

    def _reply_to(self, task: Any) -> str | None:
        """Give the path of a finished task's reply, or None if its worker died."""
        errors = self._ray.exceptions
        try:
            reply: str = self._ray.get(task)
        except (
            errors.WorkerCrashedError,
            errors.OutOfMemoryError,
            errors.NodeDiedError,
            errors.LocalRayletDiedError,
        ):
            return None
        except errors.RayError as error:
            raise SpanwrightError(
                f"Ray gave up: {str(error).strip().splitlines()[-1]} "
                "The same command goes on from what is done."
            ) from None
        if reply == _UNSEEN:
            raise UsageError(f"A worker cannot read and write {self._folder.parent}. {self._advice}")
        if reply == _OTHER_VERSION:
            raise UsageError(
                f"A worker has another version of Spanwright. Install {self._version} on every node."
            )
        return reply


def _result_of(task: _Task[Any]) -> Any:
    path = Path(str(task.reply))
    reply: _Reply = pickle.loads(path.read_bytes())
    path.unlink()
    task.path.unlink()
    for message in reply.warnings:
        warnings.warn(message, SpanwrightWarning, stacklevel=2)
    if reply.error:
        raise reply.error
    return reply.value


def _do(work: str, batch: str, drivers_version: str) -> str:
    """Do a batch in a worker. Return the path of the reply, or why there is none."""
    folder = Path(batch).parent
    if drivers_version != _own_version():
        return _OTHER_VERSION
    if not os.access(batch, os.R_OK) or not os.access(folder, os.W_OK):
        return _UNSEEN
    value = error = None
    with _confined(folder), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", SpanwrightWarning)
        try:
            value = _loaded(work)(pickle.loads(Path(batch).read_bytes()))
        except (SpanwrightError, OSError) as expected:
            error = expected
        except Exception as fault:  # noqa: BLE001 (its message may quote a document, so only its place is told)
            place = "".join(traceback.format_tb(fault.__traceback__)).rstrip()
            error = SpanwrightError(f"A worker failed with {type(fault).__name__}, at:\n{place}")
    # A worker that Ray takes for dead may still be writing its own reply.
    path = Path(f"{batch}-{uuid4().hex}")
    path.write_bytes(pickle.dumps(_Reply(value, error, [str(each.message) for each in caught])))
    return str(path)


@lru_cache(maxsize=1)
def _own_version() -> str:
    return version("spanwright")


@lru_cache(maxsize=1)
def _loaded(work: str) -> Any:
    keep_to_one_core()
    save_memory()
    return pickle.loads(Path(work).read_bytes())


@contextmanager
def _confined(folder: Path) -> Iterator[None]:
    """Keep what libraries print out of Ray's logs, and their temporary files off the node's own disk."""
    temporary, streams = tempfile.tempdir, {number: os.dup(number) for number in (1, 2)}
    tempfile.tempdir = str(folder)
    with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        for number in streams:
            os.dup2(nowhere.fileno(), number)
    try:
        yield
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        tempfile.tempdir = temporary
        for number, saved in streams.items():
            os.dup2(saved, number)
            os.close(saved)
