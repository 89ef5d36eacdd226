"""Splitting a text into an encoder's word pieces, in compiled code and from hashes alone.

An encoder's own tokeniser is many times slower than the CRF. This one takes the likeliest pieces by their
ranks, which comes close for BPE, WordPiece and unigram vocabularies alike.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np

from spanwright.kernels import Float32Array, Int32Array, Int64Array, UInt8Array, inner_kernel, kernel, mix
from spanwright.learners.transformer.pieces import WordPieces
from spanwright.text.tokens import DIGIT, JOINED, UNSPACED, Tokens

# A slot of the hash table holds a key in its high bits and a piece's number in these low ones.
_NUMBER = (1 << 20) - 1
_ONLY_PREFIX = _NUMBER
UNKNOWN_PIECE = 0
_UNKNOWN_COST = 30.0
# By Zipf's law a piece's chance is about 1 / (12 * rank). The very first ranks are less likely than that.
_ZIPF_FACTOR, _ZIPF_SHIFT = 12, 100
_CONTINUES, _OPENS = 1, 2
_FIRST_HAN = 0x2E80
_FULL_WIDTH_FIRST, _FULL_WIDTH_LAST, _FULL_WIDTH_SHIFT = 0xFF01, 0xFF5E, 0xFEE0


class Vocabulary:
    """Hashes of word pieces, numbered from one by rank. Saved models depend on how it splits a text."""

    def __init__(self, keys: Int64Array, prefixes: Int64Array, cased: bool) -> None:
        self.keys, self.prefixes, self.cased = keys, prefixes, cased
        self._slots = _hash_table(keys, prefixes)
        self._costs = np.log(_ZIPF_FACTOR * (np.arange(len(keys) + 1, dtype=np.float32) + _ZIPF_SHIFT))

    @classmethod
    def of(cls, pieces: Sequence[str], cased: bool) -> Self:
        """Make a vocabulary of pieces, of which those that open a word start with a space."""
        ends = np.cumsum([len(piece) for piece in pieces])
        hashes = _prefix_hashes(_code_points("".join(pieces)), ends)
        return cls(hashes[ends - 1], np.setdiff1d(hashes, hashes[ends - 1]), cased)

    def split(self, tokens: Tokens) -> WordPieces:
        codes = _code_points(tokens.text) if self.cased else tokens.letters
        arrays = tokens.letters, tokens.starts, tokens.ends, tokens.kinds, tokens.gaps
        return WordPieces(*_split(codes, *arrays, self._slots, self._costs))


def _code_points(text: str) -> Int32Array:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.int32)


@kernel
def _prefix_hashes(codes: Int32Array, ends: Int64Array) -> Int64Array:
    """For each character, the hash of its piece as far as that."""
    hashes, start = np.empty(len(codes), np.int64), 0
    for end in ends:
        key = _CONTINUES
        for place in range(start, end):
            key = _OPENS if codes[place] == ord(" ") else mix(key, codes[place])
            hashes[place] = key
        start = end
    return hashes


@kernel
def _hash_table(keys: Int64Array, prefixes: Int64Array) -> Int64Array:
    size = 2
    while size < 2 * (len(keys) + len(prefixes)):
        size *= 2
    slots = np.zeros(size, np.int64)
    for index in range(len(keys) + len(prefixes)):
        key = keys[index] if index < len(keys) else prefixes[index - len(keys)]
        slot = _slot_of(slots, key)
        if not slots[slot]:
            slots[slot] = (key & ~_NUMBER) | (index + 1 if index < len(keys) else _ONLY_PREFIX)
    return slots


@inner_kernel
def _slot_of(slots: Int64Array, key: int) -> int:
    """The slot that holds a key, or else the empty one where it belongs."""
    slot = key & (len(slots) - 1)
    while slots[slot] and (slots[slot] ^ key) & ~_NUMBER:
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@kernel
def _split(
    codes: Int32Array,
    letters: Int32Array,
    starts: Int32Array,
    ends: Int32Array,
    kinds: UInt8Array,
    gaps: UInt8Array,
    slots: Int64Array,
    costs: Float32Array,
) -> tuple[Int32Array, Int32Array, Int32Array]:
    """Split each word, and each stretch of an unspaced script, into pieces."""
    ids, word = np.empty(len(codes), np.int32), np.empty(len(codes), np.int32)
    firsts, lasts = np.empty(len(starts), np.int32), np.empty(len(starts), np.int32)
    best, piece_at = np.empty(len(codes) + 1, np.float32), np.empty(len(codes), np.int32)
    chosen = np.empty((len(codes) + 1, 2), np.int32)
    count, first = 0, 0
    while first < len(starts):
        end = first + 1
        while end < len(starts) and kinds[first] == kinds[end] == UNSPACED and gaps[end] == JOINED:
            end += 1
        start, size = starts[first], ends[end - 1] - starts[first]
        is_word = kinds[first] >= DIGIT
        key = opening = _OPENS if is_word or gaps[first] != JOINED else _CONTINUES
        for place in range(size):
            code = codes[start + place] if is_word else letters[start + place]
            word[place] = code - _FULL_WIDTH_SHIFT * (_FULL_WIDTH_FIRST <= code <= _FULL_WIDTH_LAST)
            key = mix(key, word[place])
        whole = slots[_slot_of(slots, key)] & _NUMBER
        if 0 < whole < _ONLY_PREFIX:
            ids[count] = whole
            for token in range(first, end):
                firsts[token] = lasts[token] = count
            count += 1
        else:
            _choose_pieces(word, size, opening, slots, costs, best, chosen)
            place = 0
            while place < size:
                ids[count], stop = chosen[place, 0], chosen[place, 1]
                while place < stop:
                    piece_at[place] = count
                    place += 1
                count += 1
            for token in range(first, end):
                firsts[token], lasts[token] = (
                    piece_at[starts[token] - start],
                    piece_at[ends[token] - start - 1],
                )
        first = end
    return ids[:count], firsts, lasts


@inner_kernel
def _choose_pieces(
    word: Int32Array,
    size: int,
    opening: int,
    slots: Int64Array,
    costs: Float32Array,
    best: Float32Array,
    chosen: Int32Array,
) -> None:
    """For each place in a word, write the (piece, end) with which the rest of it costs least."""
    best[size] = 0
    for start in range(size - 1, -1, -1):
        best[start], chosen[start, 0], chosen[start, 1] = (
            best[start + 1] + _UNKNOWN_COST,
            UNKNOWN_PIECE,
            start + 1,
        )
        # A piece of the other kind will do at a cost. For BERT, every Han character opens a word.
        for state in (_OPENS, _CONTINUES):
            usual = state == (_CONTINUES if start else opening)
            if not usual and start and word[start] < _FIRST_HAN:
                continue
            key = state
            for end in range(start + 1, size + 1):
                key = mix(key, word[end - 1])
                piece = slots[_slot_of(slots, key)] & _NUMBER
                if not piece:
                    break
                if piece != _ONLY_PREFIX:
                    cost = best[end] + costs[piece] + (0 if usual else costs[0])
                    if cost < best[start]:
                        best[start], chosen[start, 0], chosen[start, 1] = cost, piece, end
