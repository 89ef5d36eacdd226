"""Work that is done once for each word form, or once for each text."""

import hashlib
import threading
import unicodedata
from collections.abc import Callable, Sequence
from itertools import repeat
from typing import TypeVar

import numpy as np

from spanwright.kernels import Int64Array
from spanwright.text.tokens import Tokens

# Past these sizes a cache starts anew, so that a stream of any length runs in bounded memory.
_MOST_FORMS = 400_000
_MOST_TOKENS = 400_000
# A model reads so many texts together, or fewer once they have so many characters.
BATCH_TEXTS, BATCH_CHARACTERS = 32, 120_000

Result = TypeVar("Result")


def once_per_text(function: Callable[[Tokens], Result]) -> Callable[[Tokens], Result]:
    """Keep a function's answers for the latest texts, which each source reads in turn. Do not alter them."""
    kept: dict[int, tuple[Tokens, Result]] = {}  # with the tokens, so that no others get their id
    size, lock = 0, threading.Lock()

    def answer(tokens: Tokens) -> Result:
        nonlocal size
        if known := kept.get(id(tokens)):
            return known[1]
        result = function(tokens)
        with lock:
            while size > BATCH_CHARACTERS or len(kept) > BATCH_TEXTS:
                size -= len(kept.pop(next(iter(kept)))[0].text)
            if id(tokens) not in kept:
                kept[id(tokens)], size = (tokens, result), size + len(tokens.text)
        return result

    return answer


class FormTable:
    """A row of numbers for each token, which depends on its written form alone."""

    def __init__(self, describe: Callable[[str], Sequence[int]], width: int) -> None:
        self._describe = describe
        self._places: dict[int, int] = {}
        self._rows = np.zeros((1024, width), np.int64)
        self._lock = threading.Lock()

    def __call__(self, tokens: Tokens) -> Int64Array:
        forms = tokens.forms.tolist()
        with self._lock:
            if len(self._places) > _MOST_FORMS:
                self._places.clear()
            places = self._places
            rows = np.fromiter(map(places.get, forms, repeat(-1)), np.intp, len(forms))
            if unseen := np.flatnonzero(rows < 0).tolist():
                self._add({forms[token]: token for token in unseen}, tokens)
                rows[unseen] = [places[forms[token]] for token in unseen]
            return self._rows[rows]

    def _add(self, new: dict[int, int], tokens: Tokens) -> None:
        first, end = len(self._places), len(self._places) + len(new)
        if end > len(self._rows):
            self._rows = np.resize(self._rows, (2 * end, self._rows.shape[1]))
        starts, ends = tokens.starts.tolist(), tokens.ends.tolist()
        # Full-width and narrow letters share a hash, so they must share a description.
        self._rows[first:end] = [
            self._describe(unicodedata.normalize("NFKC", tokens.text[starts[token] : ends[token]]))
            for token in new.values()
        ]
        self._places.update(zip(new, range(first, end), strict=True))


class TextTable:
    """A row of numbers for each token, kept for recent texts: training reads each gold text many times."""

    def __init__(self, describe: Callable[[Tokens], Int64Array]) -> None:
        self._describe = describe
        self._rows: dict[bytes, Int64Array] = {}
        self._size = 0
        self._lock = threading.Lock()

    def __call__(self, tokens: Tokens) -> Int64Array:
        key = hashlib.blake2b(tokens.text.encode("utf-8", "surrogatepass") + tokens.starts.tobytes()).digest()
        with self._lock:
            if key not in self._rows:
                if self._size > _MOST_TOKENS:
                    self._rows.clear()
                    self._size = 0
                self._rows[key] = self._describe(tokens)
                self._size += len(tokens) + 1
            return self._rows[key]
