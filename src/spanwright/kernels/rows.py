"""Sorting, taking and joining rows in kernels. NumPy's own functions take Numba seconds to compile."""

import numpy as np

from spanwright.kernels import Float64Array, Int32Array, kernel


@kernel
def counting_order(ranks: Int32Array) -> Int32Array:
    """Give the indexes that sort small numbers from zero up. Equal ones keep their order."""
    highest = 0
    for rank in ranks:
        highest = max(highest, rank)
    places, order, count = np.zeros(highest + 1, np.int32), np.empty(len(ranks), np.int32), 0
    for rank in ranks:
        places[np.uint32(rank)] += 1
    for rank in range(len(places)):
        places[rank], count = count, count + places[rank]
    for index in range(len(ranks)):
        rank = np.uint32(ranks[index])
        order[np.uint32(places[rank])] = index
        places[rank] += 1
    return order


@kernel
def highest_first(indexes: Int32Array, values: Float64Array) -> Int32Array:
    """Sort indexes, which it overwrites, by their values, the highest first. Equal ones keep their order."""
    size, merged, width = len(indexes), np.empty(len(indexes), np.int32), 1
    while width < size:
        for start in range(0, size, 2 * width):
            middle, end = min(start + width, size), min(start + 2 * width, size)
            left, right = start, middle
            for place in range(start, end):
                if right == end or (left < middle and values[indexes[left]] >= values[indexes[right]]):
                    merged[place], left = indexes[left], left + 1
                else:
                    merged[place], right = indexes[right], right + 1
        indexes, merged, width = merged, indexes, 2 * width
    return indexes


@kernel
def take_rows(rows: Int32Array, indexes: Int32Array) -> Int32Array:
    """``rows[indexes]``"""
    taken = np.empty((len(indexes), rows.shape[1]), np.int32)
    for column in range(rows.shape[1]):
        for place in range(len(indexes)):
            taken[place, column] = rows[indexes[place], column]
    return taken


@kernel
def join_rows(upper: Int32Array, lower: Int32Array) -> Int32Array:
    """Put rows under others, without any columns that those lack."""
    joined = np.empty((len(upper) + len(lower), upper.shape[1]), np.int32)
    for column in range(upper.shape[1]):
        for row in range(len(upper)):
            joined[row, column] = upper[row, column]
        for row in range(len(lower)):
            joined[len(upper) + row, column] = lower[row, column]
    return joined
