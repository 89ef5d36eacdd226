"""The form in which a model carries a list: it finds the entries in a text, and cannot be listed.

A table that confirmed each beginning of each entry would let one spell them all out, a character at a time.
Here only whole entries are confirmed, by a one-way hash. Beginnings leave just a filter that is coarse on
purpose: it ends most searches early, but lets about a fifth of all wrong tokens pass, so that a search for
the entries still branches by the hundreds at every step.
"""

import numpy as np

from spanwright.kernels import Int32Array, Int64Array, Tensors, kernel
from spanwright.text.columns import ENTRY
from spanwright.text.phrases import PhraseTable, beginning_keys, end_filter, one_way, phrase_keys, table_of

_SLOTS_PER_BEGINNING = 3  # or up to twice that, to make a power of two
_SAVED = ("keys", "values", "may_go_on")


def sealed_table(keys: Int64Array, phrases: Int32Array) -> PhraseTable:
    """Make a table that may be saved. In a row (first, end, value), ``keys[first:end]`` is a phrase."""
    return seal(phrase_keys(keys, phrases), phrases[:, ENTRY], beginning_keys(keys, phrases))


def seal(wholes: Int64Array, entries: Int32Array, beginnings: Int64Array) -> PhraseTable:
    """Do the same from the hashes of the phrases, their values, and the hashes of their beginnings."""
    distinct = np.count_nonzero(np.diff(np.sort(beginnings), prepend=0))
    return table_of(wholes, entries, beginnings, _SLOTS_PER_BEGINNING * int(distinct))


def table_tensors(table: PhraseTable, prefix: str = "") -> Tensors:
    """Give the arrays that a model saves of a table."""
    return {prefix + part: getattr(table, part) for part in _SAVED}


def load_table(tensors: Tensors, prefix: str = "") -> PhraseTable:
    keys, values, may_go_on = (tensors[prefix + part] for part in _SAVED)
    return PhraseTable(keys, values, may_go_on, end_filter(keys, values))


@kernel
def one_way_keys(keys: Int64Array) -> Int64Array:
    sealed = np.empty(len(keys), np.int64)
    for index in range(len(keys)):
        sealed[index] = one_way(keys[index])
    return sealed
