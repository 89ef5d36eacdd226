"""One tokeniser for all scripts, and sentences.

A token is a run of letters and digits, one character of a script that is written without spaces
(so a Han character is a token), or one other visible character. White space is never a token.
"""

import sys
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import regex

from spanwright.kernels import Int32Array, Int64Array, UInt8Array, kernel, mix
from spanwright.text.document import Ranges

# Kinds of character. Zero means that the character has not been looked up yet.
SPACE, LINE_BREAK, WIDE_BREAK, MARK, SYMBOL, UNSPACED, DIGIT, UPPER, LOWER = range(1, 10)
# What stands before a token. A tab counts as a line break, and PARAGRAPH is two of those.
JOINED, SPACED, NEW_LINE, PARAGRAPH = range(4)

_KIND_PATTERNS = {
    LINE_BREAK: r"[\n\t\v\x85\u2028]",
    WIDE_BREAK: r"[\f\u2029]",
    SPACE: r"[\s\p{Cc}]",
    MARK: r"[\p{M}\p{Cf}]",
    DIGIT: r"\p{Nd}",
    UNSPACED: r"(?=[\p{L}\p{Nl}])[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Line_Break=SA}ー]",
    UPPER: r"[\p{Lu}\p{Lt}]",
    LOWER: r"\p{L}",
}
_KIND_OF = regex.compile("|".join(f"({pattern})" for pattern in _KIND_PATTERNS.values()))
_KINDS = list(_KIND_PATTERNS)
_LOOKALIKES = {"’": "'", "ʼ": "'", "‐": "-", "‑": "-"}
_SENTENCE_ENDS, _FULL_STOP = tuple(map(ord, "。!?;.।؟")), ord(".")
LONGEST_SENTENCE = 400

# Per code point: its kind, its narrow form, and that in lower case. Filled in as characters appear.
_CHARACTERS = np.zeros((sys.maxunicode + 1, 3), np.int32)


@dataclass(frozen=True, slots=True)
class Tokens:
    """A text's tokens as parallel arrays. Hashes ignore the full-width and half-width distinction."""

    text: str
    letters: Int32Array  # per character: its code point in lower case
    starts: Int32Array
    ends: Int32Array
    forms: Int64Array  # hash of the token as written
    words: Int64Array  # hash of the token in lower case
    kinds: UInt8Array  # kind of the first character
    shapes: Int32Array  # the kinds in order with repeats cut short, or the symbol itself
    gaps: UInt8Array
    italics: Ranges = ()  # of characters

    def __len__(self) -> int:
        return len(self.starts)

    def strings(self) -> list[str]:
        bounds = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        return [self.text[start:end] for start, end in bounds]

    def covering(self, starts: Int32Array, ends: Int32Array) -> tuple[Int32Array, Int32Array]:
        """For ranges of characters, the ranges of the tokens that they touch."""
        firsts = self.ends.searchsorted(starts, side="right")
        return firsts.astype(np.int32), self.starts.searchsorted(ends).astype(np.int32)

    def sentences(self) -> list[tuple[int, int]]:
        """Token ranges that cover the text, none longer than ``LONGEST_SENTENCE``."""
        return list(pairwise(self.sentence_edges().tolist()))

    def sentence_edges(self) -> Int32Array:
        """The first token of each sentence, and then the number of tokens."""
        return _sentence_edges(self.letters, self.starts, self.ends, self.kinds, self.gaps)


def tokenize(text: str, cuts: Iterable[int] = ()) -> Tokens:
    """Split a text. A token also ends at each offset in ``cuts``, so that no gold span is lost."""
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.int32)
    if _any_new(codes, _CHARACTERS):
        for code in np.unique(codes[_CHARACTERS[codes, 0] == 0]).tolist():
            _look_up(code)
    sorted_cuts = np.array([*sorted(cuts), len(text) + 1], np.int32)
    return Tokens(text, *_split(codes, _CHARACTERS, sorted_cuts))


def _look_up(code: int) -> None:
    narrow = unicodedata.normalize("NFKC", chr(code))
    narrow = _LOOKALIKES.get(narrow, narrow) if len(narrow) == 1 else chr(code)
    match = _KIND_OF.match(narrow)
    kind = _KINDS[match.lastindex - 1] if match and match.lastindex else SYMBOL
    if kind == DIGIT and unicodedata.decomposition(chr(code)).startswith("<super>"):
        kind = SYMBOL  # the mark of a footnote is no part of the name before it
    _CHARACTERS[code, 1:] = ord(narrow), ord(narrow.casefold()[0])
    _CHARACTERS[code, 0] = kind  # last, because other threads take it to mean that the row is ready


@kernel
def _sentence_edges(
    letters: Int32Array, starts: Int32Array, ends: Int32Array, kinds: UInt8Array, gaps: UInt8Array
) -> Int32Array:
    edges, count = np.zeros(len(starts) + 1, np.int32), 1
    for token in range(1, len(starts)):
        before = letters[starts[token - 1]]
        stops = before in _SENTENCE_ENDS
        if before == _FULL_STOP:  # which ends no sentence in "3.5", "approx. ten" or "J. Smith"
            initial = token > 1 and kinds[token - 2] == UPPER and ends[token - 2] - starts[token - 2] == 1
            stops = not (gaps[token] == JOINED or kinds[token] == LOWER or initial)
        if stops or gaps[token] == PARAGRAPH or token - edges[count - 1] == LONGEST_SENTENCE:
            edges[count] = token
            count += 1
    if len(starts):
        edges[count] = len(starts)
        count += 1
    return edges[:count].copy()


@kernel
def _any_new(codes: Int32Array, characters: Int32Array) -> bool:
    for code in codes:  # noqa: SIM110
        if characters[np.uint32(code), 0] == 0:
            return True
    return False


@kernel
def _split(
    codes: Int32Array, characters: Int32Array, cuts: Int32Array
) -> tuple[Int32Array, Int32Array, Int32Array, Int64Array, Int64Array, UInt8Array, Int32Array, UInt8Array]:
    size = len(codes)
    letters = np.empty(size, np.int32)
    starts, ends, shapes = np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size, np.int32)
    forms, words = np.empty(size, np.int64), np.empty(size, np.int64)
    kinds, gaps = np.empty(size, np.uint8), np.empty(size, np.uint8)
    count, gap, next_cut, last_kind, repeats = 0, PARAGRAPH, 0, 0, 0
    form, word, shape = 0, 0, 0
    for position in range(size):
        code = np.uint32(codes[position])
        kind, narrow, lower = characters[code, 0], characters[code, 1], characters[code, 2]
        letters[position] = lower
        if kind <= WIDE_BREAK:
            if kind == SPACE:
                gap = max(gap, SPACED)
            else:
                gap = PARAGRAPH if kind == WIDE_BREAK or gap >= NEW_LINE else NEW_LINE
            continue
        while cuts[np.uint32(next_cut)] < position:
            next_cut += 1
        belongs = (kind == MARK) | ((kind >= DIGIT) & (last_kind >= DIGIT))
        if not belongs or gap != JOINED or cuts[np.uint32(next_cut)] == position:
            token = np.uint32(count)
            starts[token], kinds[token], gaps[token] = position, kind, gap
            count, gap, last_kind, form, word, shape = count + 1, JOINED, 0, 0, 0, 0
        form, word = mix(form, narrow), mix(word, lower)
        if kind != MARK:
            repeats = repeats + 1 if kind == last_kind else 0
            last_kind = kind
            if repeats < (1 if kind == LOWER else 4):
                shape = int(np.int32(mix(shape, narrow if kind == SYMBOL else kind)))
        token = np.uint32(count - 1)
        ends[token], forms[token], words[token], shapes[token] = position + 1, form, word, shape
    n = count
    return letters, starts[:n], ends[:n], forms[:n], words[:n], kinds[:n], shapes[:n], gaps[:n]
