"""Grouping words by their neighbours: positive pointwise mutual information, a truncated SVD, and k-means.

Nothing here calls BLAS, whose sums depend on the number of threads, so a text always gives the same groups.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from spanwright.kernels import Float32Array, Int32Array, kernel

_SVD_ROUNDS, _KMEANS_ROUNDS = 4, 10


class Context(NamedTuple):
    """What counts as a word's neighbour."""

    values: Int32Array  # per token, from zero up, or -1 for none
    offsets: Sequence[int]
    weight: float = 1.0


def cluster_words(
    words: Int32Array, size: int, contexts: Sequence[Context], dimensions: int, grains: Sequence[int]
) -> Int32Array:
    """Give each word a cluster, numbered from one, at each grain: an array of (grains, size).

    ``words`` is the text as numbers below ``size``, with -1 for a word that is left out.
    """
    parts, width = [], 0
    for context in contexts:
        rows, columns, values = _associations(words, context)
        parts.append((rows, columns + width, values))
        width += int(context.values.max()) + 1
    rows, columns, values = map(np.concatenate, zip(*parts, strict=True))
    values /= np.sqrt(np.bincount(rows, values**2))[rows]

    random = np.random.default_rng(0)
    vectors = random.standard_normal((size, dimensions), np.float32)
    for _ in range(_SVD_ROUNDS):  # subspace iteration
        by_context = _multiply(columns, rows, values, vectors, width)
        vectors, lengths = _orthonormal(_multiply(rows, columns, values, by_context, size))
    vectors = _unit_rows(vectors * lengths**0.25)
    return np.array([_k_means(vectors, grain, random) + 1 for grain in grains], np.int32)


def _associations(words: Int32Array, context: Context) -> tuple[Int32Array, Int32Array, Float32Array]:
    """The word, the neighbour and the pointwise mutual information, wherever that is positive."""
    width, pairs = np.int64(context.values.max()) + 1, []
    for offset in context.offsets:
        neighbours = np.roll(context.values, -offset)
        pairs.append((words * width + neighbours)[(words >= 0) & (neighbours >= 0)])
    cells, counts = np.unique(np.concatenate(pairs), return_counts=True)
    rows, columns = (part.astype(np.int32) for part in np.divmod(cells, width))
    of_neighbour = np.bincount(columns, counts) ** 0.75  # damps rare neighbours
    information = np.log(
        counts * of_neighbour.sum() / (np.bincount(rows, counts)[rows] * of_neighbour[columns])
    )
    kept = information > 0
    return rows[kept], columns[kept], (context.weight * information[kept]).astype(np.float32)


def _orthonormal(vectors: Float32Array) -> tuple[Float32Array, Float32Array]:
    """Gram-Schmidt on the columns, and the length that each had left."""
    columns, lengths = vectors.T.copy(), np.zeros(vectors.shape[1], np.float32)
    for index, column in enumerate(columns):
        column -= np.einsum("i,ij->j", np.einsum("ij,j->i", columns[:index], column), columns[:index])
        lengths[index] = np.sqrt(np.square(column).sum())
        column /= max(lengths[index], 1e-6)
    return columns.T.copy(), lengths


def _unit_rows(vectors: Float32Array) -> Float32Array:
    lengths: Float32Array = np.sqrt(np.square(vectors).sum(axis=1, keepdims=True))
    return (vectors / np.maximum(lengths, 1e-9)).astype(np.float32, copy=False)


def _k_means(vectors: Float32Array, count: int, random: np.random.Generator) -> Int32Array:
    centres = vectors[random.permutation(len(vectors))[:count]]
    every, ones = np.arange(len(vectors), dtype=np.int32), np.ones(len(vectors), np.float32)
    for _ in range(_KMEANS_ROUNDS):
        nearest = _nearest(vectors, centres.T.copy())
        centres = _unit_rows(_multiply(nearest, every, ones, vectors, len(centres)))
    return nearest


@kernel
def _multiply(
    rows: Int32Array, columns: Int32Array, values: Float32Array, dense: Float32Array, height: int
) -> Float32Array:
    """A sparse matrix, given by its cells, times a dense one."""
    product = np.zeros((height, dense.shape[1]), np.float32)
    for cell in range(len(values)):
        target, source, value = product[rows[cell]], dense[columns[cell]], values[cell]
        for column in range(len(source)):
            target[column] += value * source[column]
    return product


@kernel
def _nearest(vectors: Float32Array, centres: Float32Array) -> Int32Array:
    """For each row of ``vectors``, the column of ``centres`` with the largest dot product."""
    nearest, products = np.empty(len(vectors), np.int32), np.empty(centres.shape[1], np.float32)
    for row in range(len(vectors)):
        products[:] = 0
        for dimension in range(len(centres)):
            value, line = vectors[row, dimension], centres[dimension]
            for centre in range(len(line)):
                products[centre] += value * line[centre]
        nearest[row] = products.argmax()
    return nearest
