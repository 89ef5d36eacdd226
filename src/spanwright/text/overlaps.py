"""Choose among ranges that overlap: spans, masks, or whatever has a start and an end.

Nothing here needs Numba, so that converting a file starts quickly. Kernels call ``phrases.longest_rows``.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Protocol, TypeVar


class HasRange(Protocol):
    @property
    def start(self) -> int: ...

    @property
    def end(self) -> int: ...


Item = TypeVar("Item", bound=HasRange)


def keep_first(items: Iterable[Item], taken: Iterable[tuple[int, int]] = ()) -> list[Item]:
    """Drop each item that overlaps a ``taken`` range, or an item that was kept before it."""
    used = bytearray()

    def take(start: int, end: int) -> None:
        used.extend(bytes(max(end - len(used), 0)))
        used[start:end] = b"\1" * (end - start)

    for start, end in taken:
        take(start, end)
    kept = []
    for item in items:
        if used.find(1, item.start, item.end) < 0:
            take(item.start, item.end)
            kept.append(item)
    return kept


def keep_longest(items: Iterable[Item]) -> tuple[Item, ...]:
    """Resolve overlaps in favour of the longest item, then the earliest. The result is in text order."""
    kept = keep_first(sorted(items, key=lambda item: (item.start - item.end, item.start)))
    return tuple(sorted(kept, key=lambda item: item.start))


def cover(items: Iterable[Item], done: int = 0) -> Iterator[tuple[int, Item]]:
    """Yield, in text order, each item that reaches past those before it, and where its own part starts."""
    for item in sorted(items, key=lambda item: (item.start, -item.end)):
        if item.end > done:
            yield max(item.start, done), item
            done = item.end


class RangeIndex:
    """Tells quickly whether one of many ranges holds another."""

    def __init__(self, ranges: Iterable[tuple[int, int]]) -> None:
        self.in_order = in_order = sorted(ranges)
        self._starts = [start for start, _ in in_order]
        self._furthest = list(accumulate((end for _, end in in_order), max))

    def hold(self, start: int, end: int) -> bool:
        begun = bisect_right(self._starts, start)
        return begun > 0 and end <= self._furthest[begun - 1]
