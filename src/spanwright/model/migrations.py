"""Bringing what an earlier model format stored up to date, as it is loaded."""

from dataclasses import replace

from spanwright.knowledge.gazetteers.sealed import one_way_keys, seal
from spanwright.knowledge.source import SavedSource
from spanwright.text.phrases import PhraseTable

# For each kind of source that carries a list, how the names of its tables' arrays begin.
_TABLES = {"gazetteer": ("exact.", "any_case."), "weighed gazetteer": ("",)}


def migrated(saved: SavedSource, version: int) -> SavedSource:
    return _with_sealed_lists(saved) if version < 2 and saved.kind in _TABLES else saved


def _with_sealed_lists(saved: SavedSource) -> SavedSource:
    """Format 1 stored the hash of every prefix of every entry."""
    tensors = dict(saved.tensors)
    for table in _TABLES[saved.kind]:
        sealed = seal(PhraseTable(tensors[f"{table}keys"], tensors[f"{table}values"]))
        tensors |= {table + part: array for part, array in sealed._asdict().items()}
    if "spellings" in tensors:
        tensors["spellings"] = one_way_keys(tensors["spellings"])
    return replace(saved, tensors=tensors)
