"""Bringing what an earlier model format stored up to date, as it is loaded."""

from dataclasses import replace

import numpy as np

from spanwright.knowledge.gazetteers.sealed import one_way_keys, seal, table_tensors
from spanwright.knowledge.source import SavedSource
from spanwright.text.phrases import EMPTY

_PREFIX = -1  # in a table of format 1, the value of a key that only begins an entry
# For each kind of source that carries a list, how the names of its tables' arrays begin.
_TABLES = {"gazetteer": ("exact.", "any_case."), "weighed gazetteer": ("",)}


def migrated(saved: SavedSource, version: int) -> SavedSource:
    return _with_sealed_lists(saved) if version < 2 and saved.kind in _TABLES else saved


def _with_sealed_lists(saved: SavedSource) -> SavedSource:
    """Format 1 stored the hash of every prefix of every entry."""
    tensors = dict(saved.tensors)
    for table in _TABLES[saved.kind]:
        keys, values = tensors[f"{table}keys"], tensors[f"{table}values"]
        # Going round from an empty slot keeps the values of one entry in their order.
        slots = np.roll(np.arange(len(values)), -int(np.argmax(values == EMPTY)))
        entries = slots[values[slots] >= 0]
        tensors |= table_tensors(seal(keys[entries], values[entries], keys[values == _PREFIX]), table)
    if "spellings" in tensors:
        tensors["spellings"] = one_way_keys(tensors["spellings"])
    return replace(saved, tensors=tensors)
