"""A pool of processes that does batches of work and returns their results in order."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from typing import Any, Generic, Protocol, TypeVar

from spanwright.errors import SpanwrightError


class Batch(Protocol):
    @property
    def parts(self) -> list[Any]:
        """What a worker is sent."""

    def describe(self) -> str:
        """Say where in the input it is, for a message."""


AnyBatch = TypeVar("AnyBatch", bound=Batch)
Value = TypeVar("Value")
Work = Callable[[list[Any]], Value]

# Enough that no worker waits while the oldest batch is awaited, and few enough to bound the memory.
_BATCHES_A_JOB = 4
# A fork starts at once and shares the model's memory. On macOS it is unsafe, and Windows has none.
_START = "fork" if sys.platform == "linux" else "spawn"
_ONE_THREAD = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
}

_work: Work[Any]  # In a worker.


class PerProcess(Generic[Value]):
    """A value that a forked worker inherits, and any other worker builds for itself."""

    def __init__(self, build: Callable[[], Value], built: Value | None = None) -> None:
        self._build = build
        self.value = build() if built is None else built

    def __reduce__(self) -> tuple[Any, ...]:
        return PerProcess, (self._build,)


def use_one_thread() -> None:
    """Limit numeric libraries to one thread, so that every job sums alike. Call it before NumPy loads."""
    for name, value in _ONE_THREAD.items():
        os.environ.setdefault(name, value)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_order(
    work: Work[Value], batches: Iterable[AnyBatch], jobs: int
) -> Generator[tuple[AnyBatch, Value], None, None]:
    """Yield each batch with its result, in order. One job is this process. Closing ends the workers."""
    if jobs == 1:
        yield from ((batch, work(batch.parts)) for batch in batches)
        return
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context(_START), _start_worker, (work,))
    pending: deque[tuple[AnyBatch, Future[Value]]] = deque()

    def oldest() -> tuple[AnyBatch, Value]:
        batch, future = pending[0]
        # The pool never notices a worker that dies halfway through sending its result.
        while not wait([future], timeout=1).done:
            if not all(worker.is_alive() for worker in pool._processes.values()):
                raise BrokenProcessPool
        result = future.result()
        pending.popleft()
        return batch, result

    try:
        for batch in batches:
            pending.append((batch, pool.submit(_do, batch.parts)))
            while pending and (len(pending) >= _BATCHES_A_JOB * jobs or pending[0][1].done()):
                yield oldest()
        while pending:
            yield oldest()
    except BrokenProcessPool:
        place = f" The work stopped at {pending[0][0].describe()}." if pending and pending[0][0].parts else ""
        raise SpanwrightError(
            f"A worker process died.{place} If it ran out of memory, run the command again with fewer "
            "--jobs. If it dies there again, leave that input out."
        ) from None
    finally:
        _stop(pool)


def _stop(pool: ProcessPoolExecutor) -> None:
    """Kill the workers without waiting. The pool has no public call for that before Python 3.14."""
    for worker in list(pool._processes.values()):
        worker.kill()
    pool._result_queue._writer.close()  # type: ignore[attr-defined]  # Ends the wait for half a result.
    pool.shutdown()


def _start_worker(work: Work[Any]) -> None:
    global _work
    _work = work
    gc.freeze()  # A collection would walk, and so copy, all that is shared with the parent.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches all, and the parent deals with it.
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _do(parts: list[Any]) -> Any:
    return _work(parts)
