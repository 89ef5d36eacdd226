"""From values of word pieces to scores of tokens.

A token looks at several ranges of pieces: its own, its neighbours', its phrase's and those around that. Each
piece has a block of values for each such view, and a token's values are the sum of its views' means.
"""

import numpy as np

from spanwright.kernels import Float32Array, Int32Array, UInt8Array, inner_kernel, kernel
from spanwright.kernels.simd import LANES, aligned, load, padded, store, zeros
from spanwright.learners.tags import OUTSIDE, tag_count
from spanwright.learners.transformer.pieces import WordPieces
from spanwright.text.tokens import JOINED, SPACED, UNSPACED, UPPER, Tokens

# Saved models depend on what each of these means.
VIEWS = 8
OWN, OPENING, CLOSING, PREVIOUS, NEXT, PHRASE, BEFORE_PHRASE, AFTER_PHRASE = range(VIEWS)
_FIRST_LABEL = 5
# In pieces: how far from its first piece a token sees its word and phrase, and how much beyond those.
_REACH, _WINDOW = 8, 4
_FIRST_HIRAGANA, _LAST_HIRAGANA = 0x3041, 0x309F
_SHARES = (np.maximum(np.arange(2 * _REACH + 1), 1) ** -0.5).astype(np.float32)


def view_width(label_count: int) -> int:
    """How many values a piece has in each view: one for outside, for each BIES place and for each label."""
    return padded(_FIRST_LABEL + label_count)


def values_to_tags(label_count: int) -> Float32Array:
    """The matrix by which a tag scores the value of its place plus that of its label."""
    tags = np.arange(1, tag_count(label_count))
    matrix = np.zeros((view_width(label_count), padded(tag_count(label_count))), np.float32)
    matrix[0, OUTSIDE] = matrix[1 + (tags - 1) % 4, tags] = matrix[_FIRST_LABEL + (tags - 1) // 4, tags] = 1
    return matrix


def view_ranges(tokens: Tokens, pieces: WordPieces) -> Int32Array:
    """(tokens, VIEWS, 2): the first piece and the end of each view."""
    initials = tokens.letters.take(tokens.starts)
    return _view_ranges(initials, tokens.kinds, tokens.gaps, pieces.firsts, pieces.lasts)


@kernel
def _view_ranges(
    initials: Int32Array, kinds: UInt8Array, gaps: UInt8Array, firsts: Int32Array, lasts: Int32Array
) -> Int32Array:
    size = len(kinds)
    ranges = np.empty((size, VIEWS, 2), np.int32)
    phrase_first = phrase_end = 0
    for token in range(size):
        if token == phrase_end:
            phrase_first, phrase_end = token, _phrase_end(initials, kinds, gaps, token)
        first, end, total = firsts[token], lasts[token] + 1, lasts[-1] + 1
        opens = token == 0 or lasts[token - 1] < first
        closes = token == size - 1 or firsts[token + 1] >= end
        previous = firsts[token - 1] if opens and token else first - 1
        following = lasts[token + 1] + 1 if closes and token < size - 1 else end + 1
        low, high = max(firsts[phrase_first], first - _REACH), min(lasts[phrase_end - 1] + 1, first + _REACH)
        _set(ranges, token, OWN, first, min(end, first + _REACH))
        _set(ranges, token, OPENING, first, first + opens)
        _set(ranges, token, CLOSING, end - closes, end)
        _set(ranges, token, PREVIOUS, max(previous, first - _REACH, 0), first)
        _set(ranges, token, NEXT, end, min(following, end + _REACH, total))
        _set(ranges, token, PHRASE, low, high)
        _set(ranges, token, BEFORE_PHRASE, max(low - _WINDOW, 0), low)
        _set(ranges, token, AFTER_PHRASE, high, min(high + _WINDOW, total))
    return ranges


@inner_kernel
def _set(ranges: Int32Array, token: int, view: int, first: int, end: int) -> None:
    ranges[token, view, 0], ranges[token, view, 1] = first, end


@inner_kernel
def _phrase_end(initials: Int32Array, kinds: UInt8Array, gaps: UInt8Array, first: int) -> int:
    """A phrase is a series of capitalised words, or unspaced text as far as a gap or Japanese endings."""
    end = first + 1
    if kinds[first] == UPPER:
        while end < len(kinds) and kinds[end] == UPPER and gaps[end] <= SPACED:
            end += 1
    elif kinds[first] == UNSPACED:
        hiragana = _FIRST_HIRAGANA <= initials[first] <= _LAST_HIRAGANA
        while end < len(kinds) and kinds[end] == UNSPACED and gaps[end] == JOINED:
            if hiragana != (_FIRST_HIRAGANA <= initials[end] <= _LAST_HIRAGANA):
                break
            end += 1
    return end


@inner_kernel
def pieces_seen(ranges: Int32Array, first: int, end: int) -> tuple[int, int]:
    """The range of the pieces that a range of tokens looks at."""
    low = min(ranges[first, PREVIOUS, 0], ranges[first, BEFORE_PHRASE, 0])
    return low, max(ranges[end - 1, NEXT, 1], ranges[end - 1, AFTER_PHRASE, 1])


@kernel
def pool(values: Float32Array, ranges: Int32Array, shift: int) -> Float32Array:
    """(tokens, width) from (pieces, views * width), whose first row is the piece ``shift``.

    A sum is divided by the root of its count, which keeps the length of a sum of unrelated vectors.
    """
    width = values.shape[1] // ranges.shape[1]
    pooled = aligned(len(ranges), width, np.float32)
    for token in range(len(ranges)):
        for column in range(0, width, LANES):
            result = zeros()
            for view in range(ranges.shape[1]):
                first, end = ranges[token, view, 0], ranges[token, view, 1]
                sums = zeros()
                for piece in range(first, end):
                    sums = sums + load(values, piece - shift, view * width + column)
                result = result + sums * _SHARES[end - first]
            store(result, pooled, token, column)
    return pooled


@kernel
def unpool(gradient: Float32Array, ranges: Int32Array, piece_count: int) -> Float32Array:
    """The gradient of the values that ``pool`` took, from that of its result."""
    width = gradient.shape[1]
    result = np.zeros((piece_count, ranges.shape[1] * width), np.float32)
    for token in range(len(ranges)):
        for view in range(ranges.shape[1]):
            first, end = ranges[token, view, 0], ranges[token, view, 1]
            for column in range(0, width, LANES):
                share, place = load(gradient, token, column) * _SHARES[end - first], view * width + column
                for piece in range(first, end):
                    store(load(result, piece, place) + share, result, piece, place)
    return result
