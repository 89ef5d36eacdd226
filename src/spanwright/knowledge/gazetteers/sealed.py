"""The form in which a model carries a list: it finds the entries in a text, and cannot be listed.

A ``PhraseTable`` confirms each prefix of each entry, so one could spell them all out a character at a time,
and its hash can be run backwards. Here only whole entries are confirmed, by a one-way hash. Prefixes leave
just a filter that is coarse on purpose: it ends most searches early, but lets about a fifth of all wrong
tokens pass, so that a search for the entries still branches by the hundreds at every step.
"""

from typing import NamedTuple

import numpy as np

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
from spanwright.text.phrases import EMPTY, LONGEST_PHRASE, PREFIX, PhraseTable, table_size
from spanwright.text.tokens import PARAGRAPH

_SLOTS_PER_PREFIX = 3  # or up to twice that, to make a power of two


class SealedTable(NamedTuple):
    keys: Int64Array  # one-way hashes of whole entries
    values: Int32Array
    may_go_on: BoolArray  # by the low bits of a prefix's hash


def seal(table: PhraseTable) -> SealedTable:
    # Going round from an empty slot keeps the values of one entry in their order.
    slots = np.roll(np.arange(len(table.values)), -int(np.argmax(table.values == EMPTY)))
    entries = slots[table.values[slots] >= 0]
    prefixes = table.keys[table.values == PREFIX]
    may_go_on = np.zeros(1 << (_SLOTS_PER_PREFIX * len(prefixes)).bit_length(), np.bool_)
    may_go_on[prefixes & (len(may_go_on) - 1)] = True
    return SealedTable(*_hash_table(one_way_keys(table.keys[entries]), table.values[entries]), may_go_on)


@inner_kernel
def one_way(key: int) -> int:
    """Hash a key so that it cannot be recovered.

    Adding the input to its own scrambled form makes it one-way. Saved models depend on this function.
    """
    return key + mix(mix(mix(key, 1), 2), 3)


@kernel
def one_way_keys(keys: Int64Array) -> Int64Array:
    sealed = np.empty_like(keys)
    for index in range(len(keys)):
        sealed[index] = one_way(keys[index])
    return sealed


@kernel
def _hash_table(keys: Int64Array, values: Int32Array) -> tuple[Int64Array, Int32Array]:
    size = table_size(len(keys))
    table_keys, table_values = np.zeros(size, np.int64), np.full(size, EMPTY, np.int32)
    for index in range(len(keys)):
        slot = keys[index] & (size - 1)
        while table_values[slot] != EMPTY:
            slot = (slot + 1) & (size - 1)
        table_keys[slot], table_values[slot] = keys[index], values[index]
    return table_keys, table_values


@kernel
def find_entries(table: SealedTable, keys: Int64Array, gaps: UInt8Array) -> Int32Array:
    """Every occurrence, overlapping ones too, as rows (first, end, value) sorted by first and end."""
    if len(table.values) == 1:
        return np.empty((0, 3), np.int32)
    firsts = _possible_starts(table, keys)
    rows = np.empty((2 * len(firsts), 3), np.int32)
    count = _follow(table, keys, gaps, firsts, rows)
    if count > len(rows):
        rows = np.empty((count, 3), np.int32)
        _follow(table, keys, gaps, firsts, rows)
    return rows[:count].copy()


@kernel
def _possible_starts(table: SealedTable, keys: Int64Array) -> Int32Array:
    """Sift by one token and then by two, without branches, which the coarse filter makes hard to guess."""
    _, values, may_go_on = table
    mask, filter_mask = len(values) - 1, len(may_go_on) - 1
    may_start, goes_on = np.empty(len(keys), np.bool_), np.empty(len(keys), np.bool_)
    for first in range(len(keys)):
        key = mix(0, keys[first])
        may_start[first] = values[np.uint64(one_way(key) & mask)] != EMPTY
        goes_on[first] = may_go_on[np.uint64(key & filter_mask)]
    for first in indexes_of(goes_on[:-1]):
        key = mix(mix(0, keys[first]), keys[first + 1])
        may_end = values[np.uint64(one_way(key) & mask)] != EMPTY
        may_start[first] |= may_end | may_go_on[np.uint64(key & filter_mask)]
    return indexes_of(may_start)


@inner_kernel
def _follow(
    table: SealedTable, keys: Int64Array, gaps: UInt8Array, firsts: Int32Array, rows: Int32Array
) -> int:
    """Count the entries that start at ``firsts``, and write as many as ``rows`` has room for."""
    table_keys, values, may_go_on = table
    mask, count = np.uint64(len(values) - 1), 0
    for first in firsts:
        key = 0
        for token in range(first, min(first + LONGEST_PHRASE, len(keys))):
            if gaps[token] == PARAGRAPH and token > first:
                break
            key = mix(key, keys[token])
            sealed = one_way(key)
            slot = np.uint64(sealed) & mask
            while values[slot] != EMPTY:
                if table_keys[slot] == sealed:
                    if count < len(rows):
                        rows[count, 0], rows[count, 1], rows[count, 2] = first, token + 1, values[slot]
                    count += 1
                slot = (slot + np.uint64(1)) & mask
            if not may_go_on[np.uint64(key & (len(may_go_on) - 1))]:
                break
    return count
