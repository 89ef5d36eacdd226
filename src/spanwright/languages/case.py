"""Letter case where it is not one letter for one: German ß and SS, and the Turkish ı, I and i, İ."""

import re
from collections.abc import Iterable

import numpy as np

from spanwright.kernels import Int64Array
from spanwright.text.tokens import Tokens, tokenize

_SHARP_S = re.compile("[ßẞ]")
_TURKISH_LETTER = re.compile("[ıİğĞ]")
_FIRST_LETTER = re.compile(r"\b\w")


def caseless_words(tokens: Tokens) -> Int64Array:
    """Hash each token in lower case as ``tokens.words`` does, but with ß as ss, so that it matches SS."""
    if "ß" not in tokens.text and "ẞ" not in tokens.text:
        return tokens.words
    offsets = [match.start() for match in _SHARP_S.finditer(tokens.text)]
    changed = np.unique(tokens.ends.searchsorted(offsets, side="right"))
    bounds = zip(tokens.starts[changed].tolist(), tokens.ends[changed].tolist(), strict=True)
    words = tokens.words.copy()
    words[changed] = tokenize(_SHARP_S.sub("ss", " ".join(tokens.text[a:b] for a, b in bounds))).words
    return words


def may_be_turkish(language: str | None, texts: Iterable[str]) -> bool:
    """Whether the Turkish pairs of i may apply: by the language's code, or by a letter in the texts."""
    return language in ("tr", "az") or any(map(_TURKISH_LETTER.search, texts))


def in_capitals(text: str, turkish: bool) -> list[str]:
    """The ways in which a heading writes a text."""
    spellings = [text.upper()]
    if "ß" in text:
        spellings.append(text.replace("ß", "ẞ").upper())
    if turkish and "i" in text:
        spellings.append(_upper(text))
    return spellings


def turkish_cases(text: str) -> list[str]:
    """The Turkish spellings of a text in other letter cases, where its hash without case differs.

    That hash takes I for the capital of i. To take ı for i as well would make "kır" match "kir", so a list
    also holds the text in lower case, in capitals, and with a capital on its first word or on each.
    """
    lower = _lower(text.replace("I", "ı"))
    if "ı" not in lower:
        return []
    each_word = _FIRST_LETTER.sub(lambda letter: _upper(letter[0]), lower)
    spellings = {lower, _upper(lower), lower.upper(), _upper(lower[0]) + lower[1:], each_word}
    return sorted(each for each in spellings if _lower(each) != _lower(text))


def _lower(text: str) -> str:
    return text.replace("İ", "i").lower()


def _upper(text: str) -> str:
    return text.replace("i", "İ").upper()
