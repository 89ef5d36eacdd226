"""Which script a word is in, and which characters are in everyday use in Chinese, Japanese and Korean."""

from collections.abc import Iterable
from functools import cache

import numpy as np
import regex

from spanwright.kernels import BoolArray, Int32Array, UInt8Array
from spanwright.text.tokens import DIGIT, UNSPACED, Tokens

_PATTERNS = {"Kana": r"\p{Hiragana}\p{Katakana}ー"} | {
    name: rf"\p{{{name}}}"
    for name in ("Latin", "Han", "Hangul", "Cyrillic", "Greek", "Arabic", "Hebrew", "Devanagari", "Thai")
}
SCRIPTS = ("another", *_PATTERNS)
_PLANE = 0x10000
_RARE_HAN = 0x3400  # stands for the ideographs beyond the first plane
# The block of each national character set that holds its common characters: (codec, first code, last code).
_EVERYDAY = {
    "zh": (("gb2312", 0xB0A1, 0xD7F9), ("big5", 0xA440, 0xC67E)),
    "ja": (("euc_jp", 0xA1B9, 0xA1BC), ("euc_jp", 0xA4A1, 0xA5F6), ("euc_jp", 0xB0A1, 0xCFD3)),
    "ko": (("euc_kr", 0xB0A1, 0xC8FE),),
}
_LEAST_SHARE = 0.05


def initials(tokens: Tokens) -> Int32Array:
    """Each token's first character, as an index into the tables here."""
    codes = tokens.letters.take(tokens.starts)
    return np.where(codes < _PLANE, codes, np.where(tokens.kinds == UNSPACED, _RARE_HAN, 0))


@cache
def script_table() -> UInt8Array:
    """For each character, an index into ``SCRIPTS``."""
    table, characters = np.zeros(_PLANE, np.uint8), "".join(map(chr, range(_PLANE)))
    for name, pattern in _PATTERNS.items():
        for run in regex.finditer(f"[{pattern}]+", characters):
            table[run.start() : run.end()] = SCRIPTS.index(name)
    return table


@cache
def everyday_table(language: str | None) -> BoolArray:
    """For each character, whether it is in everyday use. All are, in a language with no such list."""
    if language not in _EVERYDAY:
        return np.ones(_PLANE, np.bool_)
    table = np.zeros(_PLANE, np.bool_)
    for codec, first, last in _EVERYDAY[language]:
        text = b"\n".join(code.to_bytes(2, "big") for code in range(first, last + 1)).decode(codec, "ignore")
        table[list(map(ord, text))] = True
    return table


def scripts_of(texts: Iterable[Tokens]) -> tuple[str, ...]:
    """The scripts of a good share of the words. A Chinese text with some brand names is only Han."""
    counts = np.zeros(len(SCRIPTS), np.int64)
    for tokens in texts:
        scripts = script_table()[initials(tokens)[(tokens.kinds >= UNSPACED) & (tokens.kinds != DIGIT)]]
        counts += np.bincount(scripts, minlength=len(SCRIPTS))
    return tuple(name for name, n in zip(SCRIPTS, counts, strict=True) if n > _LEAST_SHARE * counts.sum())
