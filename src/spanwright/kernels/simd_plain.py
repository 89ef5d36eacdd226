"""The interface of ``simd`` in plain NumPy: what each operation means, and what it is tested against.

Lanes are an array of float32, uint32 or int16, whose own operators are the ones that lanes take.
"""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

LANES = 16
Lanes = NDArray[Any]

maximum, minimum, largest, total = np.maximum, np.minimum, np.max, np.sum


def padded(width: int) -> int:
    return width + -width % LANES


def aligned_zeros(rows: int, width: int, dtype: DTypeLike = np.float32) -> NDArray[Any]:
    return np.zeros((rows, width), dtype)


aligned = aligned_zeros


def zeros() -> Lanes:
    return np.zeros(LANES, np.float32)


def integers(value: int) -> Lanes:
    return np.full(LANES, value, np.uint32)


def as_floats(values: Lanes) -> Lanes:
    return values.astype(np.float32)


def inverse_root(values: Lanes) -> Lanes:
    return 1 / np.sqrt(values)


def add_shorts(left: Lanes, right: Lanes) -> Lanes:
    return np.clip(left.astype(np.int32) + right, -(2**15), 2**15 - 1).astype(np.int16)


def count_bits(values: Lanes) -> Lanes:
    return np.bitwise_count(values).astype(np.uint32)


def any_above(values: Lanes, limit: float) -> bool:
    return bool((values > limit).any())


def bits_above(values: Lanes, limit: float) -> int:
    return sum(1 << int(lane) for lane in np.flatnonzero(values > limit))


def load(matrix: NDArray[Any], row: int, column: int) -> Lanes:
    return _onwards(matrix, row)[column : column + LANES].copy()


def load_until(matrix: NDArray[Any], row: int, column: int, end: int) -> Lanes:
    wanted = _onwards(matrix, row)[column:end][:LANES]
    return np.pad(wanted, (0, LANES - len(wanted)), constant_values=-np.inf)


def gather(matrix: NDArray[Any], row: int, columns: Lanes) -> Lanes:
    return _onwards(matrix, row)[columns]


def prefetch(array: NDArray[Any], index: int) -> None:
    """Change nothing: it is only a hint to the processor."""


def store(values: Lanes, matrix: NDArray[Any], row: int, column: int) -> None:
    _onwards(matrix, row)[column : column + LANES] = values


def _onwards(matrix: NDArray[Any], row: int) -> NDArray[Any]:
    """A view of a row and the later ones, end to end. Lanes read int32 as unsigned."""
    flat = matrix[row:].reshape(-1)
    return flat.view(np.uint32) if flat.dtype == np.int32 else flat
