"""Find known names and numbers again, however they are spaced, hyphenated, accented or capitalised."""

import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from enum import Enum, auto
from functools import cached_property, lru_cache
from itertools import accumulate, chain
from operator import itemgetter

import regex

from spanwright.apps.redaction.planning.views import normalize_spacing
from spanwright.languages.zh import script
from spanwright.text.folding import Folding
from spanwright.text.phrases import StringSearch

_HAN = script.CHARACTER
_SEPARATORS = "\n_.·+-"  # Beside the space.
_MARKDOWN_STAR = regex.compile(rf"\*(?<={_HAN}\*(?=\*{_HAN})|{_HAN}\*\*(?={_HAN}))")  # As in 陈**望舒**.
_IS_CLOSED = regex.compile(f"{script.ORDINARY}*")
_SPACED_LETTER = regex.compile(rf"[\p{{L}}--{script.CHARACTER}]", regex.V1)
_FEW_KEYS = 48  # So many are found sooner one by one than by an automaton.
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


_FOLD = Folding.of(_folding())

Occurrence = tuple[int, int, str]  # Start, end and key.


@lru_cache(maxsize=4096)  # Each name is asked for many times.
def key_of(text: str) -> str:
    """Make a key that is equal for all the ways to write one name or number."""
    return _squeezed(text if _IS_CLOSED.fullmatch(text) else normalize_spacing(text).text)


class Finder:
    """Searches a closed-up text for many values at once. Values of one character are ignored."""

    def __init__(self, values: Iterable[str]) -> None:
        self._forms: dict[str, _Form] = {}  # By key: what all its values have in common.
        for key, form in map(_describe, values):
            if len(key) > 1:
                self._forms[key] = form if self._forms.get(key, form) is form else _Form.ANY
        self._is_caseless = all(form is _Form.ANY for form in self._forms.values())
        self._many = StringSearch(self._forms) if len(self._forms) > _FEW_KEYS else None

    def find(self, text: str, *, any_case: bool = False) -> list[Occurrence]:
        """List each occurrence as start, end and key, overlapping ones too: by start, the longest first."""
        if not self._forms:
            return []
        searched = _searched(text)
        if self._many:
            found = searched.occurrences(self._many.find(searched.squeezed))
        else:
            found = sorted(chain.from_iterable(map(searched.of_key, self._forms)), reverse=True)
            found.sort(key=itemgetter(0))
        if any_case or self._is_caseless:
            return found
        return [each for each in found if _has_form(text[each[0] : each[1]], self._forms[each[2]])]


class _Form(Enum):
    ANY = auto()
    CAPITALISED_WORD = auto()
    WITH_INITIAL = auto()


@lru_cache(maxsize=4096)
def _describe(value: str) -> tuple[str, _Form]:
    if _WITH_INITIAL.fullmatch(value):
        return key_of(value), _Form.WITH_INITIAL
    return key_of(value), _Form.CAPITALISED_WORD if value.isalpha() and value[0].isupper() else _Form.ANY


def _has_form(written: str, form: _Form) -> bool:
    if form is _Form.CAPITALISED_WORD:  # Mr Brown does not make every brown a name.
        return not (written[0].islower() or _SHORT_WORDS.fullmatch(written))
    return form is _Form.ANY or _KEEPS_INITIAL.match(written) is not None


class _SearchedText:
    """A text as keys are found in it. It remembers where each was, since several finders ask."""

    def __init__(self, text: str) -> None:
        self._text = text
        self.squeezed = _squeezed(text)
        self._by_key: dict[str, list[Occurrence]] = {}

    def of_key(self, key: str) -> list[Occurrence]:
        if (found := self._by_key.get(key)) is None:
            hits, place = [], -1
            while (place := self.squeezed.find(key, place + 1)) >= 0:
                hits.append((place, key))
            self._by_key[key] = found = self.occurrences(hits) if hits else []
        return found

    def occurrences(self, hits: Iterable[tuple[int, str]]) -> list[Occurrence]:
        """Convert places in ``squeezed`` to ranges of the text, unless they are inside a word or a number."""
        found = []
        for first, key in hits:
            last, gaps = first + len(key) - 1, self._gaps
            start, end = first + bisect_right(gaps, first), last + bisect_right(gaps, last) + 1
            if _stands_alone(self._text, start, end):
                found.append((start, end, key))
        return found

    @cached_property
    def _gaps(self) -> list[int]:
        """For each separator, how many other characters come before it."""
        return list(accumulate(map(len, _parted(self._text).split(" ")[:-1])))


_searched = lru_cache(maxsize=8)(_SearchedText)


def count_each(strings: Iterable[str], texts: Iterable[str]) -> Counter[str]:
    """Count how often each string occurs, exactly as it is written."""
    if not (wanted := list(strings)):
        return Counter()
    search = StringSearch(wanted)
    return Counter(string for text in texts for _, string in search.find(text))


def _squeezed(text: str) -> str:
    return _FOLD(_parted(text).replace(" ", ""))


def _parted(text: str) -> str:
    """Put a space for each separator."""
    for separator in _SEPARATORS:
        text = text.replace(separator, " ")
    return _MARKDOWN_STAR.sub(" ", text) if "*" in text else text


@lru_cache(maxsize=4096)
def _is_spaced_letter(character: str) -> bool:
    return _SPACED_LETTER.match(character) is not None


def _stands_alone(text: str, start: int, end: int) -> bool:
    for inside, outside in ((text[start], text[start - 1 : start]), (text[end - 1], text[end : end + 1])):
        if inside.isdigit() and outside.isdigit() and end - start < _UNMISTAKABLE_DIGITS:
            return False
        if _is_spaced_letter(inside) and _is_spaced_letter(outside):
            return False
    return True
