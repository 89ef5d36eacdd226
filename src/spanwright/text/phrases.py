"""Find any number of phrases in a text, in time linear in the text: as strings, or as token sequences.

Models know their phrases only by the hashes of tokens, which a search for strings cannot take. Their table
holds a one-way hash of each whole phrase, and a filter that tells which beginnings may go on to be one.
"""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from ahocorasick_rs import AhoCorasick, Implementation

from spanwright.kernels import (
    BoolArray,
    Int32Array,
    Int64Array,
    UInt8Array,
    indexes_of,
    inner_kernel,
    kernel,
    mix,
)
from spanwright.kernels.rows import counting_order, take_rows
from spanwright.kernels.simd import prefetch
from spanwright.text.columns import END, ENTRY, FIRST
from spanwright.text.tokens import PARAGRAPH

LONGEST_PHRASE = 100
EMPTY = -2
# A filter's slots for each beginning. Few others pass a sparse one, but a large one must save memory.
_SPARSE, _DENSE, _LARGE_FILTER = 32, 4, 1 << 20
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
    keys: Int64Array  # a hash table of the one-way hashes of whole phrases
    values: Int32Array
    may_go_on: BoolArray  # by the low bits of a beginning's hash
    may_end: UInt8Array  # from ``end_filter``


@inner_kernel
def one_way(key: int) -> int:
    """Hash a key so that it cannot be recovered.

    Adding the input to its own scrambled form makes it one-way. Saved models depend on this function.
    """
    return key + mix(mix(mix(key, 1), 2), 3)


@kernel
def build_table(keys: Int64Array, phrases: Int32Array) -> PhraseTable:
    """Make a table that is never saved. In a row (first, end, value), ``keys[first:end]`` is a phrase."""
    beginnings = beginning_keys(keys, phrases)
    slots = max(min(_SPARSE * len(beginnings), _LARGE_FILTER), _DENSE * len(beginnings))
    return table_of(phrase_keys(keys, phrases), phrases[:, ENTRY], beginnings, slots)


@kernel
def table_of(
    wholes: Int64Array, entries: Int32Array, beginnings: Int64Array, filter_slots: int
) -> PhraseTable:
    """Make a table from the hashes of phrases, their values, and the hashes of all their beginnings."""
    size = _power_of_two(2 * len(wholes))
    keys, values = np.zeros(size, np.int64), np.empty(size, np.int32)
    values[:] = EMPTY
    for row in range(len(wholes)):
        key, value = one_way(wholes[row]), entries[row]
        slot = key & (size - 1)
        while values[slot] != EMPTY and (keys[slot] != key or values[slot] != value):
            slot = (slot + 1) & (size - 1)
        keys[slot], values[slot] = key, value
    may_go_on = np.zeros(_power_of_two(filter_slots + 1), np.bool_)
    for key in beginnings:
        may_go_on[key & (len(may_go_on) - 1)] = True
    return PhraseTable(keys, values, may_go_on, end_filter(keys, values))


@kernel
def end_filter(keys: Int64Array, values: Int32Array) -> UInt8Array:
    """Set a bit for each key of a table. This is small enough to stay in the cache, unlike the table."""
    bits = np.zeros(2 * len(keys), np.uint8)
    for slot in range(len(keys)):
        bits[(keys[slot] >> 35) & (len(bits) - 1)] |= (values[slot] != EMPTY) << ((keys[slot] >> 32) & 7)
    return bits


@inner_kernel
def may_hold(table: PhraseTable, whole: int) -> bool:
    """Whether a one-way hash passes a table's ``end_filter``."""
    bits = table.may_end[np.uint64((whole >> 35) & (len(table.may_end) - 1))]
    return bool(bits >> ((whole >> 32) & 7) & 1)


@inner_kernel
def _power_of_two(least: int) -> int:
    size = 1
    while size < least:
        size *= 2
    return size


@kernel
def find_phrases(table: PhraseTable, keys: Int64Array, gaps: UInt8Array) -> Int32Array:
    """Find every occurrence, overlapping ones too, as rows (first, end, value) sorted by first and end.

    All beginnings grow by a token at a time, so that the filters are read without a branch.
    """
    size, mask = len(keys), len(table.values) - 1
    firsts, beginnings = np.empty(size + 1, np.int32), np.zeros(size + 1, np.int64)
    ending, wholes = np.empty(size + 1, np.int32), np.empty(size + 1, np.int64)
    for token in range(size):
        firsts[token] = token
    found, growing = [], size if mask else 0
    for length in range(1, LONGEST_PHRASE + 1):
        if not growing:
            break
        growing, ended = _grow(table, keys, gaps, length, firsts[:growing], beginnings, ending, wholes)
        for place in range(ended):
            prefetch(table.keys, wholes[place] & mask)
            prefetch(table.values, wholes[place] & mask)
        for place in range(ended):
            slot = np.uint64(wholes[place] & mask)
            while table.values[slot] != EMPTY:
                if table.keys[slot] == wholes[place]:
                    found.append((ending[place], np.int32(ending[place] + length), table.values[slot]))
                slot = (slot + np.uint64(1)) & np.uint64(mask)
    rows, ranks = np.empty((len(found), 3), np.int32), np.empty(len(found), np.int32)
    for row in range(len(found)):
        ranks[row] = found[row][FIRST]
    for place, row in enumerate(counting_order(ranks)):
        rows[place, FIRST], rows[place, END], rows[place, ENTRY] = found[row]
    return rows


@inner_kernel
def _grow(
    table: PhraseTable,
    keys: Int64Array,
    gaps: UInt8Array,
    length: int,
    firsts: Int32Array,
    beginnings: Int64Array,
    ending: Int32Array,
    wholes: Int64Array,
) -> tuple[int, int]:
    """Add a token to each beginning. Keep those that may go on, list those that may end, and count both."""
    may_go_on = table.may_go_on
    kept, ended, last = np.uint64(0), np.uint64(0), len(keys) - 1
    for place in range(len(firsts)):
        first = firsts[place]
        token = first + length - 1
        key = mix(beginnings[place], keys[np.uint64(token)])
        whole = one_way(key)
        ending[ended], wholes[ended], firsts[kept], beginnings[kept] = first, whole, first, key
        ended += np.uint64(may_hold(table, whole))
        has_next = (token < last) & (gaps[np.uint64(min(token + 1, last))] != PARAGRAPH)
        kept += np.uint64(has_next & may_go_on[np.uint64(key & (len(may_go_on) - 1))])
    return np.int64(kept), np.int64(ended)  # type: ignore[return-value]


@kernel
def longest_rows(rows: Int32Array, size: int) -> Int32Array:
    """Do ``keep_longest`` for rows (first, end, ...), in a kernel. Rows with the same range all stay."""
    longest, ranks = 0, np.empty(len(rows), np.int32)
    for row in range(len(rows)):
        longest = max(longest, rows[row, END] - rows[row, FIRST])
    for row in range(len(rows)):
        ranks[row] = longest - max(rows[row, END] - rows[row, FIRST], 0)
    owner, kept = np.empty(size, np.int32), np.zeros(len(rows), np.bool_)
    owner[:] = -1
    for row in counting_order(ranks):
        first, end = rows[row, FIRST], rows[row, END]
        rival = max(owner[first], owner[end - 1])
        if rival < 0 or (rows[rival, FIRST] == first and rows[rival, END] == end):
            kept[row] = True
            for token in range(first, end):
                owner[token] = row
    return take_rows(rows, indexes_of(kept))


@kernel
def beginning_keys(keys: Int64Array, rows: Int32Array) -> Int64Array:
    """Hash each beginning of each row (first, end, ...) that is shorter than the whole."""
    count = 0
    for row in range(len(rows)):
        count += max(rows[row, END] - rows[row, FIRST] - 1, 0)
    hashes, count = np.empty(count, np.int64), 0
    for row in range(len(rows)):
        key = 0
        for token in range(rows[row, FIRST], rows[row, END] - 1):
            hashes[count] = key = mix(key, keys[token])
            count += 1
    return hashes


@kernel
def phrase_keys(keys: Int64Array, rows: Int32Array) -> Int64Array:
    """Hash each row (first, end, ...). Mentions that are spelt the same get equal hashes."""
    hashes = np.zeros(len(rows), np.int64)
    for row in range(len(rows)):
        for token in range(rows[row, FIRST], rows[row, END]):
            hashes[row] = mix(hashes[row], keys[token])
    return hashes
