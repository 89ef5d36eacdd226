"""Sketches that tell how much two texts share, and whether they are about the same people."""

import hashlib
from collections.abc import Iterable, Sequence

import numpy as np

# Ledgers hold sketches, so these three cannot change.
_MULTIPLIER = 0x9E3779B97F4A7C15
_SHINGLE = 4
_SKETCH_SIZE = 96


def sketch_of(text: str) -> list[int]:
    """Sample a text's shingles: those with the lowest hashes, which a similar text has too."""
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32).astype(np.uint64)
    shingles = np.zeros(len(text) + 1, np.uint64)
    for skipped in range(_SHINGLE):
        shingles = (shingles[:-1] + codes[skipped:]) * np.uint64(_MULTIPLIER)
    in_order = np.sort((shingles >> np.uint64(32)).astype(np.uint32))  # np.unique is several times slower.
    return [*in_order[:1].tolist(), *in_order[1:][in_order[1:] != in_order[:-1]][: _SKETCH_SIZE - 1].tolist()]


def merged(first: Sequence[int], second: Sequence[int]) -> list[int]:
    """Make the sketch of two texts together."""
    return sorted({*first, *second})[:_SKETCH_SIZE]


def share_kept(earlier: Sequence[int], later: Sequence[int]) -> float:
    """Estimate how much of the earlier text the later one has, from their sketches."""
    comparable = [each for each in earlier if len(later) < _SKETCH_SIZE or each <= later[-1]]
    return len(set(comparable).intersection(later)) / len(comparable) if comparable else 0.0


def buckets_of(keys: Iterable[str]) -> set[int]:
    """Hash names to 10 bits: enough to tell two groups apart, and too little to tell who they are."""
    digests = (hashlib.sha256(key.encode(errors="surrogatepass")).digest() for key in keys)
    return {int.from_bytes(digest[:2]) % 1024 for digest in digests}
