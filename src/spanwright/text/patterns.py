"""Users' regular expressions, run with a limit on processor time."""

from collections.abc import Callable, Iterator
from itertools import islice
from time import thread_time

import regex

# The limit is given once more for each so many characters, so that length alone fails no document.
_CHARACTERS_PER_LIMIT = 100_000
# Even on an idle machine a thread runs for a little less than the time that passes.
_FULL_SHARE = 0.9

Match = regex.Match[str]


class TimedPattern:
    """A compiled pattern that raises ``TimeoutError`` once it has used ``seconds`` of processor time.

    The ``regex`` module's own timeout counts the time that passes (in older versions, the time of all
    threads), so it also ends a sound search that was suspended or had to wait. Such a search is run again.
    """

    def __init__(self, compiled: regex.Pattern[str], seconds: float) -> None:
        self.compiled, self._seconds = compiled, seconds

    def search(self, text: str, start: int = 0, end: int | None = None) -> Match | None:
        return self._first(self.compiled.search, text, start, end)

    def match(self, text: str, start: int = 0, end: int | None = None) -> Match | None:
        return self._first(self.compiled.match, text, start, end)

    def fullmatch(self, text: str) -> Match | None:
        return self._first(self.compiled.fullmatch, text, 0, None)

    def finditer(self, text: str, start: int = 0, end: int | None = None) -> Iterator[Match]:
        given = 0
        for timeout in _timeouts(self.limit(text)):
            try:
                for match in islice(self.compiled.finditer(text, start, end, timeout=timeout), given, None):
                    given += 1
                    yield match
                return
            except TimeoutError:
                continue
        raise TimeoutError

    def limit(self, text: str) -> float:
        """The seconds of processor time that a search of this text may take."""
        return self._seconds * (1 + len(text) // _CHARACTERS_PER_LIMIT)

    def _first(
        self, method: Callable[..., Match | None], text: str, start: int, end: int | None
    ) -> Match | None:
        for timeout in _timeouts(self.limit(text)):
            try:
                return method(text, start, end, timeout=timeout)
            except TimeoutError:
                continue
        raise TimeoutError


def _timeouts(limit: float) -> Iterator[float]:
    """Yield a timeout for each attempt, until one attempt has had ``limit`` seconds of processor time."""
    # The first attempt is not timed: reading the clock is a system call, and costs more than most matches.
    yield limit
    timeout = limit
    while True:
        started = thread_time()
        yield timeout
        if thread_time() - started >= _FULL_SHARE * limit:
            return
        timeout *= 2
