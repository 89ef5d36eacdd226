"""Find any number of phrases in a text, in time linear in the text: as strings, or as token sequences.

Models know their phrases only by the hashes of tokens, which a search for strings cannot take.
Their table is a trie flattened into a hash table: it holds the hash of every prefix of every phrase.
That is enough to spell the phrases out, so it is never saved as it is; see ``knowledge.sealed``.
"""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from ahocorasick_rs import AhoCorasick, Implementation

from spanwright.kernels import Int32Array, Int64Array, UInt8Array, indexes_of, inner_kernel, kernel, mix
from spanwright.text.tokens import PARAGRAPH

LONGEST_PHRASE = 100
EMPTY, PREFIX = -2, -1
_SURROGATE = re.compile("[\ud800-\udfff]")


class StringSearch:
    """Finds many strings at once, exactly as they are written."""

    def __init__(self, strings: Iterable[str]) -> None:
        self._strings = list(dict.fromkeys(filter(None, strings)))
        # Most are built for one document, and this kind is the quickest to build.
        kind = Implementation.NoncontiguousNFA
        self._automaton = AhoCorasick(
            map(_encodable, self._strings), store_patterns=False, implementation=kind
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return StringSearch, (self._strings,)

    def find(self, text: str) -> list[tuple[int, str]]:
        """List each occurrence as its start and string, overlapping ones too: by start, the longest first."""
        hits = self._automaton.find_matches_as_indexes(_encodable(text), True) if self._strings else []
        hits.sort(key=lambda hit: (hit[1], -hit[2]))
        return [(start, self._strings[number]) for number, start, _ in hits]


def _encodable(text: str) -> str:
    return _SURROGATE.sub("\ufffd", text)


class PhraseTable(NamedTuple):
    keys: Int64Array
    values: Int32Array


@kernel
def table_size(count: int) -> int:
    """Slots for so many keys. Most look-ups fail, soonest in a sparse table, so a small one gets plenty."""
    size = 1
    while size < max(2 * count, min(16 * count, 1 << 14)):
        size *= 2
    return size


@kernel
def build_table(keys: Int64Array, phrases: Int32Array) -> PhraseTable:
    """``phrases`` has rows (first, end, value): the tokens ``keys[first:end]`` stand for ``value``."""
    size = table_size((phrases[:, 1] - phrases[:, 0]).sum())
    table = PhraseTable(np.zeros(size, np.int64), np.full(size, EMPTY, np.int32))
    for row in range(len(phrases)):
        key, last = 0, phrases[row, 1] - 1
        for token in range(phrases[row, 0], last + 1):
            key = mix(key, keys[token])
            value = phrases[row, 2] if token == last else PREFIX
            slot = key & (size - 1)
            while table.values[slot] != EMPTY and (table.keys[slot] != key or table.values[slot] != value):
                slot = (slot + 1) & (size - 1)
            table.keys[slot], table.values[slot] = key, value
    return table


@kernel
def find_phrases(table: PhraseTable, keys: Int64Array, gaps: UInt8Array) -> Int32Array:
    """Every occurrence, overlapping ones too, as rows (first, end, value) sorted by first and end."""
    values, mask = table.values, len(table.values) - 1
    may_start = np.empty(len(keys) if mask else 0, np.bool_)
    for first in range(len(may_start)):
        may_start[first] = values[np.uint64(mix(0, keys[first]) & mask)] != EMPTY
    firsts = indexes_of(may_start)
    rows = np.empty((2 * len(firsts), 3), np.int32)
    count = _follow(table, keys, gaps, firsts, rows)
    if count > len(rows):
        rows = np.empty((count, 3), np.int32)
        _follow(table, keys, gaps, firsts, rows)
    return rows[:count].copy()


@inner_kernel
def _follow(
    table: PhraseTable, keys: Int64Array, gaps: UInt8Array, firsts: Int32Array, rows: Int32Array
) -> int:
    """Count the phrases that start at ``firsts``, and write as many as ``rows`` has room for."""
    table_keys, values = table
    mask, count = np.uint64(len(values) - 1), 0
    for first in firsts:
        key = 0
        for token in range(first, min(first + LONGEST_PHRASE, len(keys))):
            if gaps[token] == PARAGRAPH and token > first:
                break
            key = mix(key, keys[token])
            slot, goes_on = np.uint64(key) & mask, False
            while values[slot] != EMPTY:
                if table_keys[slot] == key:
                    if values[slot] == PREFIX:
                        goes_on = True
                    else:
                        if count < len(rows):
                            rows[count, 0], rows[count, 1], rows[count, 2] = first, token + 1, values[slot]
                        count += 1
                slot = (slot + np.uint64(1)) & mask
            if not goes_on:
                break
    return count


@kernel
def longest_rows(rows: Int32Array, size: int) -> Int32Array:
    """Do ``keep_longest`` for rows (first, end, ...), in a kernel. Rows with the same range all stay."""
    owner = np.full(size, -1, np.int32)
    kept = np.zeros(len(rows), np.bool_)
    for row in _longest_first(rows):
        first, end = rows[row, 0], rows[row, 1]
        rival = max(owner[first], owner[end - 1])
        if rival < 0 or (rows[rival, 0] == first and rows[rival, 1] == end):
            kept[row] = True
            for token in range(first, end):
                owner[token] = row
    chosen = indexes_of(kept)
    longest = np.empty((len(chosen), rows.shape[1]), rows.dtype)
    for column in range(rows.shape[1]):
        for place in range(len(chosen)):
            longest[place, column] = rows[chosen[place], column]
    return longest


@kernel
def _longest_first(rows: Int32Array) -> Int32Array:
    """The order of rows (first, end, ...), by a counting sort. Rows of one length keep their order."""
    longest = 0
    for row in range(len(rows)):
        longest = max(longest, rows[row, 1] - rows[row, 0])
    ranks, places = np.empty(len(rows), np.int32), np.zeros(longest + 2, np.int32)
    for row in range(len(rows)):
        ranks[row] = longest - max(rows[row, 1] - rows[row, 0], 0)
        places[ranks[row] + 1] += 1
    next_places, order = places.cumsum(), np.empty(len(rows), np.int32)
    for row in range(len(rows)):
        order[next_places[ranks[row]]] = row
        next_places[ranks[row]] += 1
    return order


@kernel
def phrase_keys(keys: Int64Array, rows: Int32Array) -> Int64Array:
    """One hash for each row (first, end, ...): equal for mentions that are spelt the same."""
    hashes = np.zeros(len(rows), np.int64)
    for row in range(len(rows)):
        for token in range(rows[row, 0], rows[row, 1]):
            hashes[row] = mix(hashes[row], keys[token])
    return hashes
