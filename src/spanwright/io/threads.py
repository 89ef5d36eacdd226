"""Threads: how many cores a process may use, and work that is shared among them.

Each piece of work runs whole on one thread, so no result depends on how many there are, and a thread with
nothing to do sleeps. The threads of numeric libraries split one sum and spin while they wait for each other.
"""

import math
import multiprocessing
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_CONTAINER_QUOTA = Path("/sys/fs/cgroup/cpu.max")
_LIMIT = "OMP_NUM_THREADS"  # The usual way to ask for fewer threads. Ray sets it for its workers.
_ONE_THREAD = {
    _LIMIT: "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
}

_is_own_limit = False


def use_one_thread() -> None:
    """Limit numeric libraries to one thread, so that every job sums alike. Call it before NumPy loads."""
    global _is_own_limit
    _is_own_limit |= _LIMIT not in os.environ
    for name, value in _ONE_THREAD.items():
        os.environ.setdefault(name, value)


def wait_asleep() -> None:
    """Keep PyTorch's threads from spinning while they wait for each other. Call it before PyTorch loads.

    On a busy machine, a thread that spins holds the core that the awaited one needs. spaCy loads PyTorch too.
    """
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")


def keep_to_one_core() -> None:
    """Limit a worker on a cluster to one thread in all, whatever its node's environment says."""
    os.environ.update(_ONE_THREAD)


def cores() -> int:
    """Count the cores that this process may run on, within its container's quota."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # There is no such file, or the quota is "max".
        quota, period = map(int, _CONTAINER_QUOTA.read_text().split())
        count = min(count, math.ceil(quota / period))
    return count


def usable_cores() -> int:
    """Count the cores for this process's threads: one in a worker, and no more than the user asked for."""
    if multiprocessing.parent_process():
        return 1
    asked = "" if _is_own_limit else os.environ.get(_LIMIT, "")
    return min(int(asked) or cores(), cores()) if asked.isdecimal() else cores()


def on_cores(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Yield results in order. All callers share one thread a core, so ``work`` must not call this itself."""
    count = usable_cores()
    pool = _shared_pool(os.getpid(), count)
    pending: deque[Future[Result]] = deque()  # Few, so that little is left to finish after Ctrl+C.
    for item in items:
        pending.append(pool.submit(work, item))
        if len(pending) >= 2 * count:
            yield pending.popleft().result()
    yield from (each.result() for each in pending)


@cache
def _shared_pool(process: int, count: int) -> ThreadPoolExecutor:
    """One for each process, since a fork inherits no threads."""
    return ThreadPoolExecutor(count)


def in_threads(work: Callable[[Item], Result], items: Sequence[Item], count: int) -> Iterator[Result]:
    """Yield results in order, from threads that mostly wait: for a server, or for ``on_cores``.

    An error, unlike Ctrl+C, waits for the work under way, which may be paid for.
    """
    if min(count, len(items)) <= 1:
        yield from map(work, items)
        return
    with ThreadPool(min(count, len(items))) as pool:
        try:
            yield from pool.imap(work, items)
        except Exception:
            pool.terminate()
            pool.join()
            raise
