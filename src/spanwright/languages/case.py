"""Letter case where it is not one letter for one: German ß and SS, and the Turkish ı, I and i, İ."""

import re
from collections.abc import Iterable

import numpy as np

from spanwright.kernels import Int64Array
from spanwright.text.tokens import Tokens, tokenize

_SHARP_S = re.compile("[ßẞ]")
_TURKISH_LETTER = re.compile("[ıİğĞ]")
_WORD = re.compile(r"\w+")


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
        spellings.append(text.replace("i", "İ").upper())
    return spellings


def turkish_cases(text: str) -> set[str]:
    """The text in lower case, in capitals, and with a capital on its first word or on each.

    A token's hash takes I for the capital of i. To take ı for i as well would make "kır" match "kir",
    so a list holds these spellings instead, where it can as they are written.
    """
    lower = text.replace("I", "ı").replace("İ", "i").lower()
    if "ı" not in lower:
        return set()
    return {lower, lower.upper(), lower.capitalize(), _WORD.sub(lambda word: word[0].capitalize(), lower)}
