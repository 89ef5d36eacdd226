"""Users' regular expressions, run with a limit on processor time."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from time import thread_time

import regex

from spanwright.text.cues import CuedPattern

# The limit is given once more for each so many characters, so that length alone fails no document.
_CHARACTERS_PER_LIMIT = 100_000
# Even on an idle machine a thread runs for a little less than the time that passes.
_FULL_SHARE = 0.9
# Working out a pattern's cues takes about as long as scanning so many characters, so a short job never does.
_CHARACTERS_BEFORE_CUES, _SAMPLE_CHARACTERS = 150_000, 30_000
_SHORTEST_FOR_CUES = 200  # a plain scan of fewer characters is quicker
_WORTH_CUES = 20e-9  # seconds for a character; a plain scan that is quicker has too little to gain
_SECONDS_FOR_A_TRIAL = 1.0

Match = regex.Match[str]
Scanner = regex.Pattern[str] | CuedPattern


class TimedPattern:
    """A compiled pattern that raises ``TimeoutError`` once it has used ``seconds`` of processor time.

    The ``regex`` module's own timeout counts the time that passes (in older versions, the time of all
    threads), so it also ends a sound search that was suspended or had to wait. Such a search is run again.

    Once it has scanned much text, it is run only at its cues if that proves quicker, which changes no match.
    """

    def __init__(self, compiled: regex.Pattern[str], seconds: float) -> None:
        self.compiled, self._seconds = compiled, seconds
        self._scanner: Scanner = compiled
        self._scanned = 0
        self._sample: list[str] | None = []  # None once the scanner is chosen

    def search(self, text: str, start: int = 0, end: int | None = None) -> Match | None:
        if len(text) < _SHORTEST_FOR_CUES:
            return self._first(self.compiled.search, text, start, end)
        return next(self.finditer(text, start, end), None)

    def match(self, text: str, start: int = 0, end: int | None = None) -> Match | None:
        return self._first(self.compiled.match, text, start, end)

    def fullmatch(self, text: str) -> Match | None:
        return self._first(self.compiled.fullmatch, text, 0, None)

    def finditer(self, text: str, start: int = 0, end: int | None = None) -> Iterator[Match]:
        # Most short texts have no match, which one search shows sooner than an iterator does.
        if len(text) < _SHORTEST_FOR_CUES and not self._first(self.compiled.search, text, start, end):
            return iter(())
        return self._all(text, start, len(text) if end is None else min(end, len(text)))

    def limit(self, text: str) -> float:
        """The seconds of processor time that a search of this text may take."""
        return self._seconds * (1 + len(text) // _CHARACTERS_PER_LIMIT)

    def _all(self, text: str, start: int, end: int) -> Iterator[Match]:
        given, pattern, timeout = 0, self._pattern_for(text, start, end), self.limit(text)
        retries = None
        while timeout:
            try:
                matches = pattern.finditer(text, start, end, timeout=timeout)
                for match in islice(matches, given, None) if given else matches:
                    given += 1
                    yield match
                return
            except TimeoutError:
                retries = retries or _retries(timeout)
                timeout = next(retries, 0)
        raise TimeoutError

    def _pattern_for(self, text: str, start: int, end: int) -> Scanner:
        """Choose how to scan a stretch of text."""
        if start < 0 or end - start < _SHORTEST_FOR_CUES:
            return self.compiled
        if (sample := self._sample) is not None:
            self._scanned += end - start
            if self._scanned > _CHARACTERS_BEFORE_CUES:
                sample.append(text[start : min(end, start + _SAMPLE_CHARACTERS)])
                if sum(map(len, sample)) >= _SAMPLE_CHARACTERS:
                    self._sample = None
                    self._scanner = _quickest(self.compiled, sample)
        return self._scanner

    def _first(
        self, method: Callable[..., Match | None], text: str, start: int, end: int | None
    ) -> Match | None:
        try:
            return method(text, start, end, timeout=self._seconds)
        except TimeoutError:
            for timeout in _retries(self.limit(text)):
                with suppress(TimeoutError):
                    return method(text, start, end, timeout=timeout)
            raise


def _quickest(compiled: regex.Pattern[str], sample: list[str]) -> Scanner:
    """Time a pattern with and without cues. ``regex`` is hard to beat if it starts with a rare character."""

    def seconds(scanner: Scanner) -> float:
        started = thread_time()
        for text in sample:
            deque(scanner.finditer(text, 0, len(text), timeout=_SECONDS_FOR_A_TRIAL), maxlen=0)
        return thread_time() - started

    with suppress(TimeoutError):
        plain = seconds(compiled)
        if plain > _WORTH_CUES * sum(map(len, sample)) and (cued := CuedPattern.of(compiled)):
            return cued if seconds(cued) < plain else compiled
    return compiled


def _retries(limit: float) -> Iterator[float]:
    """Yield a timeout for each further attempt, until one has had ``limit`` seconds of processor time.

    The first attempt is not timed: reading the clock is a system call, and costs more than most matches.
    """
    timeout = limit
    while True:
        started = thread_time()
        yield timeout
        if thread_time() - started >= _FULL_SHARE * limit:
            return
        timeout *= 2
