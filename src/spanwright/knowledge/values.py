"""Building the per-token values of attributes."""

import numpy as np
from numpy.typing import ArrayLike

from spanwright.kernels import Int32Array, Int64Array, kernel

INSIDE, LAST, FIRST, ALONE = 1, 2, 3, 4


def combined(first: ArrayLike, *others: ArrayLike) -> Int32Array:
    """One value for each combination of values. Where the first has none, neither has the result."""
    return _combined(np.array((first, *others), np.int64))


@kernel
def _combined(columns: Int64Array) -> Int32Array:
    values = np.zeros(columns.shape[1], np.int32)
    for token in range(len(values)):
        value = columns[0, token]
        if value:
            for other in range(1, len(columns)):
                value = (value * 0x2545F491 + columns[other, token]) & 0x7FFFFFFF
            values[token] = value | 1 << 30
    return values


def places(length: int) -> list[int]:
    """Where each token of a phrase stands in it."""
    return [ALONE] if length == 1 else [FIRST, *[INSIDE] * (length - 2), LAST]
