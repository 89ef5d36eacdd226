"""Puts tokens or lines together as their script would."""

import re
import unicodedata
from collections.abc import Iterable

# Han, kana, and the punctuation and full-width forms that go with them.
_WIDE = re.compile("[\u2e80-\u30ff\u3400-\u9fff\uf900-\ufaff\ufe30-\ufe4f\uff00-\uffef\U00020000-\U0003ffff]")
_STEM, _LONGEST_STEM = re.compile(r"(?:\d|\b[IVXLC]+|\b[A-Za-z])$"), 8


def is_wide(character: str) -> bool:
    return _WIDE.match(character) is not None


def note_gaps(text: str, raised: Iterable[tuple[int, int]]) -> list[int]:
    """Where a space must go so that raised text, such as a footnote's number, joins no word.

    Raised letters that end a number or an abbreviation stay with it, as in 1st, XIXe, Mme and McKay.
    """
    gaps = []
    for start, end in raised:
        before = text[max(start - _LONGEST_STEM, 0) : start]
        if not (text[start:end].isalpha() and _STEM.search(before)):
            gaps += [
                edge for edge in (start, end) if edge and would_join(text[edge - 1], text[edge : edge + 1])
            ]
    return gaps


def would_join(left: str, right: str) -> bool:
    """Whether two characters side by side would be read as parts of one word."""
    is_word = left.isalnum() or unicodedata.combining(left) > 0
    return is_word and right.isalnum() and not is_wide(left) and not is_wide(right)
