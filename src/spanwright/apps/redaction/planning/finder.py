"""Find known names and numbers again, however they are spaced, hyphenated, accented or capitalised."""

import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

import regex

from spanwright.apps.redaction.planning.views import normalize_spacing
from spanwright.apps.redaction.policy import Pattern
from spanwright.languages.zh import script
from spanwright.text.phrases import StringSearch

_HAN = script.CHARACTER
# One character each. The stars are Markdown's, as in 陈**望舒**.
_SEPARATOR = regex.compile(rf"[ \n_.·+*-](?<!\*(?<!{_HAN}\*(?=\*{_HAN})|{_HAN}\*\*(?={_HAN})))")
_IS_CLOSED = regex.compile(f"{script.ORDINARY}*")
_SPACED_LETTER = regex.compile(rf"[\p{{L}}--{script.CHARACTER}]", regex.V1)
# A number this long is not part of another one by chance.
_UNMISTAKABLE_DIGITS = 11
# Without their gaps, S. Hall is "shall" and Ina is "In a".
_WITH_INITIAL = regex.compile(r"\p{Lu}(?:[. ]+\p{Lu}[\p{L}'-]*)+")
_KEEPS_INITIAL = regex.compile(r"\p{Lu}(?:[ \n_.+-]+\p{Lu}|\p{Lu}\p{Ll})")
_SHORT_WORDS = regex.compile(r"\p{Lu}\p{Ll}? \p{Ll}{1,2}")


def _folding() -> dict[int, int]:
    """Map letters to small ones without accents, and characters to simplified ones, one for one."""
    plain = dict(zip("ıςłøđðħ", "iσloddh", strict=True))
    folding = dict(script.simplification())
    for code in (*range(0x41, 0x5B), *range(0xC0, 0x590), *range(0x1E00, 0x2000)):
        if chr(code).isalpha():
            letter = unicodedata.normalize("NFD", chr(code))[0].lower()
            folding[code] = ord(plain.get(letter, letter))
    return folding


_FOLDING = _folding()


def matches(pattern: Pattern | None, text: str) -> bool:
    return pattern is not None and pattern.covers(text)


@lru_cache(maxsize=4096)  # Each name is asked for many times.
def key_of(text: str) -> str:
    """Make a key that is equal for all the ways to write one name or number."""
    return _squeezed(text if _IS_CLOSED.fullmatch(text) else normalize_spacing(text).text)


class Finder:
    """Searches a closed-up text for many values at once. Values of one character are ignored."""

    def __init__(self, values: Iterable[str]) -> None:
        self._is_capitalised_word: dict[str, bool] = {}
        self._has_initial: set[str] = set()
        for value in values:
            if len(key := key_of(value)) > 1:
                if _WITH_INITIAL.fullmatch(value) and key not in self._is_capitalised_word:
                    self._has_initial.add(key)
                elif not _WITH_INITIAL.fullmatch(value):
                    self._has_initial.discard(key)
                capitalised = value.isalpha() and value[0].isupper()
                self._is_capitalised_word[key] = capitalised and self._is_capitalised_word.get(key, True)
        self._keys = StringSearch(self._is_capitalised_word)

    def find(self, text: str, *, any_case: bool = False) -> list[tuple[int, int, str]]:
        """List each occurrence as start, end and key, overlapping ones too: by start, the longest first."""
        squeezed = _searched(text) if self._is_capitalised_word else ""
        hits = self._keys.find(squeezed)
        gaps = _gaps(text) if hits else []
        found = []
        for first, key in hits:
            last = first + len(key) - 1
            start, end = first + bisect_right(gaps, first), last + bisect_right(gaps, last) + 1
            if _stands_alone(text, start, end) and (
                any_case or not self._is_other_word(key, text[start:end])
            ):
                found.append((start, end, key))
        return found

    def _is_other_word(self, key: str, written: str) -> bool:
        if self._is_capitalised_word[key]:  # Mr Brown does not make every brown a name.
            return written[0].islower() or bool(_SHORT_WORDS.fullmatch(written))
        return key in self._has_initial and not _KEEPS_INITIAL.match(written)


def count_each(strings: Iterable[str], texts: Iterable[str]) -> Counter[str]:
    """Count how often each string occurs, exactly as it is written."""
    search = StringSearch(strings)
    return Counter(string for text in texts for _, string in search.find(text))


def _squeezed(text: str) -> str:
    return _SEPARATOR.sub("", text).translate(_FOLDING)


_searched = lru_cache(maxsize=4)(_squeezed)  # Several finders search each text.


@lru_cache(maxsize=4)
def _gaps(text: str) -> list[int]:
    """For each separator, count the other characters that come before it."""
    return [gap.start() - number for number, gap in enumerate(_SEPARATOR.finditer(text))]


def _stands_alone(text: str, start: int, end: int) -> bool:
    for inside, outside in ((text[start], text[start - 1 : start]), (text[end - 1], text[end : end + 1])):
        if inside.isdigit() and outside.isdigit() and end - start < _UNMISTAKABLE_DIGITS:
            return False
        if _SPACED_LETTER.match(inside) and _SPACED_LETTER.match(outside):
            return False
    return True
