"""Hashes of every stretch of a text at once, and sketches that tell how much two texts share."""

import hashlib
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

# Ledgers hold sketches, so these three cannot change.
_MULTIPLIER = 0x9E3779B97F4A7C15
_SHINGLE = 4
_SKETCH_SIZE = 96


def hash_of(text: str) -> int:
    """Hash a text to 64 bits, of which the highest are the best mixed."""
    value = 0
    for character in text:
        value = (value + ord(character)) * _MULTIPLIER % 2**64
    return value


def window_hashes(text: str, lengths: Collection[int]) -> Iterator[tuple[int, NDArray[np.uint64]]]:
    """Yield, for each length, ``hash_of`` the stretch that starts at each place."""
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32).astype(np.uint64)
    hashes = np.zeros(len(text) + 1, np.uint64)
    for length in range(1, min(max(lengths, default=0), len(text)) + 1):
        hashes = (hashes[:-1] + codes[length - 1 :]) * np.uint64(_MULTIPLIER)
        if length in lengths:
            yield length, hashes


def sketch_of(text: str) -> list[int]:
    """Sample a text's shingles: those with the lowest hashes, which a similar text has too."""
    shingles = next((hashes for _, hashes in window_hashes(text, [_SHINGLE])), np.zeros(0, np.uint64))
    return [int(each) for each in np.unique(shingles >> np.uint64(32))[:_SKETCH_SIZE]]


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
