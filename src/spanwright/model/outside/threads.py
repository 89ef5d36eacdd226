"""Waiting for several replies at once."""

from collections.abc import Callable, Iterator, Sequence
from multiprocessing.pool import ThreadPool
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_threads(work: Callable[[Item], Result], items: Sequence[Item], count: int) -> Iterator[Result]:
    """Yield results in order. An error, unlike Ctrl+C, waits for the work under way, which is paid for."""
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
