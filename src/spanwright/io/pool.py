"""A pool of processes that does batches of work and returns their results in order."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any, Generic, Protocol, TypeVar

from spanwright.errors import SpanwrightError, UsageError
from spanwright.io.threads import cores


class Batch(Protocol):
    @property
    def parts(self) -> Any:
        """What a worker is sent."""

    def describe(self) -> str:
        """Say where in the input it is, for a message."""


AnyBatch = TypeVar("AnyBatch", bound=Batch)
Value = TypeVar("Value")
Work = Callable[[Any], Value]
Results = Generator[tuple[AnyBatch, Value], None, None]


class Workers(Protocol):
    """Whoever does the work: ``in_order`` with a number of jobs, or a cluster."""

    def __call__(self, work: Work[Value], batches: Iterable[AnyBatch]) -> Results[AnyBatch, Value]:
        """Yield each batch with its result, in order."""


# Enough that no worker waits while the oldest batch is awaited, and few enough to bound the memory.
_BATCHES_A_JOB = 4
# A fork starts at once and shares the model's memory. On macOS it is unsafe, and Windows has none.
_START = "fork" if sys.platform == "linux" else "spawn"


class PerProcess(Generic[Value]):
    """A value that a forked worker inherits, and any other worker builds for itself."""

    def __init__(self, build: Callable[[], Value], built: Value | None = None) -> None:
        self._build = build
        self.value = build() if built is None else built

    def __reduce__(self) -> tuple[Any, ...]:
        return PerProcess, (self._build,)


def save_memory() -> None:
    """Keep libraries from holding what is never used. Call it only in a process that is Spanwright's own."""
    os.environ.setdefault("PYPINYIN_NO_PHRASES", "1")  # 45 MB, and names are read a character at a time.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # Arrow's own keeps what it has freed.


def count_jobs(jobs: int) -> int:
    """Turn what a user asked for into a number of processes: one a core for 0 or -1."""
    if not isinstance(jobs, int) or jobs < -1:
        raise UsageError(f"jobs is a number of processes, or 0 for one a core, not {jobs!r}.")
    return jobs if jobs > 0 else cores()


def in_order(work: Work[Value], batches: Iterable[AnyBatch], jobs: int) -> Results[AnyBatch, Value]:
    """Yield each batch with its result, in order. One job is this process. Closing ends the workers."""
    if isinstance(batches, Sized):
        jobs = min(jobs, len(batches))
    if jobs <= 1:
        yield from ((batch, work(batch.parts)) for batch in batches)
        return
    pending: deque[tuple[AnyBatch, Future[Value]]] = deque()

    def oldest() -> tuple[AnyBatch, Value]:
        batch, future = pending.popleft()
        try:
            return batch, future.result()
        except _Died:
            place = f" The work stopped at {batch.describe()}." if batch.parts else ""
            raise SpanwrightError(
                f"A worker process died.{place} If it ran out of memory, run the command again with fewer "
                "--jobs. If it dies there again, leave that input out."
            ) from None

    with _processes(work, jobs) as submit:
        for batch in batches:
            pending.append((batch, submit(batch.parts)))
            while pending and (len(pending) >= _BATCHES_A_JOB * jobs or pending[0][1].done()):
                yield oldest()
        while pending:
            yield oldest()


class _Died(Exception):
    pass


@contextmanager
def _processes(work: Work[Value], jobs: int) -> Iterator[Callable[[Any], Future[Value]]]:
    """Start the workers, give a function that submits to them, and kill them at the end.

    Each has a pipe of its own, which ends when it dies. ``ProcessPoolExecutor`` has one for all, so it waits
    for ever on a worker that dies while sending, and before Python 3.14 it cannot kill its workers.
    """
    context: Any = multiprocessing.get_context(_START)
    idle: SimpleQueue[Connection] = SimpleQueue()

    def call(parts: Any) -> Any:
        pipe = idle.get()
        try:
            pipe.send(parts)
            result, error = pipe.recv()
        except (EOFError, OSError):
            raise _Died from None
        finally:
            idle.put(pipe)
        if error:
            raise error
        return result

    with ExitStack() as pipes, ExitStack() as workers:
        threads = ThreadPoolExecutor(jobs)  # They start with the first batch, after the forks.
        workers.callback(threads.shutdown, cancel_futures=True)
        for _ in range(jobs):
            ours, theirs = context.Pipe()
            idle.put(pipes.enter_context(ours))
            with theirs:
                worker = context.Process(target=_serve, args=(work, theirs), daemon=True)
                worker.start()
            workers.callback(worker.join)
            workers.callback(worker.kill)
        yield lambda parts: threads.submit(call, parts)


def _serve(work: Work[Any], pipe: Connection) -> None:
    gc.freeze()  # A collection would walk, and so copy, all that is shared with the parent.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches all, and the parent deals with it.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):  # The parent has gone.
        while True:
            parts = pipe.recv()
            try:
                reply: tuple[Any, Exception | None] = work(parts), None
            except Exception as error:  # noqa: BLE001 (the parent raises it)
                error.add_note(f"In a worker:\n{''.join(traceback.format_tb(error.__traceback__))}")
                reply = None, error
            pipe.send(reply)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
