"""Training the part of the CRF's scores that is linear in pretrained vectors."""

import copy
from collections.abc import Callable, Iterator, Sequence
from typing import Self

import numpy as np

from spanwright.kernels import Float32Array, Int32Array, kernel
from spanwright.learners.pretrained.pooling import (
    VIEWS,
    pieces_seen,
    pool,
    unpool,
    values_to_tags,
    view_ranges,
)
from spanwright.learners.transformer.pieces import WordPieces
from spanwright.text.tokens import Tokens

_DAMPING = 0.01


class DenseWeights:
    """Weights from the vectors of word pieces to the scores of tags, trained by AdaGrad.

    ``split`` gives a text's pieces, whose ids are rows of ``vectors``. ``dropout`` is the share of pieces
    whose whole vector is hidden.
    """

    def __init__(
        self,
        vectors: Float32Array,
        split: Callable[[Tokens], WordPieces],
        label_count: int,
        rate: float,
        dropout: float,
    ) -> None:
        self._vectors, self._split, self._rate, self._dropout = vectors, split, rate, dropout
        self._to_tags = values_to_tags(label_count)
        self._weights = np.zeros((vectors.shape[1], VIEWS * len(self._to_tags)), np.float32)
        self._squares = np.zeros_like(self._weights)

    def branch(self) -> Self:
        branch = copy.copy(self)
        branch._weights, branch._squares = self._weights.copy(), self._squares.copy()
        return branch

    def values(self) -> Float32Array:
        """Each piece's values in every view."""
        return self._vectors @ self._weights

    def scores(self, tokens: Tokens) -> Float32Array:
        """(tokens, padded tags) for one text."""
        pieces = self._split(tokens)
        rows, places = np.unique(pieces.ids, return_inverse=True)
        return (
            pool((self._vectors[rows] @ self._weights)[places], view_ranges(tokens, pieces), 0)
            @ self._to_tags
        )

    def learn(
        self,
        texts: Sequence[Tokens],
        offsets: Int32Array,
        batches: Sequence[Int32Array],
        random: np.random.Generator,
    ) -> Iterator[Float32Array]:
        """Yield the scores of each batch of sentences, and learn from the gradient that is written over them.

        The sentences' tokens are numbered through all the texts, which start at ``offsets``.
        """
        all_ids, all_ranges = self._joined(texts, offsets)
        for sentences in batches:
            ids, ranges = _gather(all_ids, all_ranges, sentences)
            inputs = self._vectors[ids]
            inputs *= (random.random((len(ids), 1), np.float32) >= self._dropout) / np.float32(
                1 - self._dropout
            )
            scores = pool(inputs @ self._weights, ranges, 0) @ self._to_tags
            yield scores
            gradient = inputs.T @ unpool(scores @ self._to_tags.T, ranges, len(ids))
            _step(self._weights, self._squares, gradient, self._rate)

    def _joined(self, texts: Sequence[Tokens], offsets: Int32Array) -> tuple[Int32Array, Int32Array]:
        ids, count = [], 0
        ranges = np.zeros((offsets[-1], VIEWS, 2), np.int32)
        for tokens, offset in zip(texts, offsets[:-1].tolist(), strict=True):
            pieces = self._split(tokens)
            ranges[offset : offset + len(tokens)] = view_ranges(tokens, pieces) + count
            ids.append(pieces.ids)
            count += len(pieces.ids)
        return np.concatenate(ids), ranges


@kernel
def _gather(ids: Int32Array, ranges: Int32Array, sentences: Int32Array) -> tuple[Int32Array, Int32Array]:
    """The pieces that some sentences look at, and their tokens' ranges among those."""
    token_count = piece_count = 0
    for row in range(len(sentences)):
        low, high = pieces_seen(ranges, sentences[row, 0], sentences[row, 1])
        token_count, piece_count = (
            token_count + sentences[row, 1] - sentences[row, 0],
            piece_count + high - low,
        )
    own_ids, own_ranges = np.empty(piece_count, np.int32), np.empty((token_count, VIEWS, 2), np.int32)
    token_count = piece_count = 0
    for row in range(len(sentences)):
        low, high = pieces_seen(ranges, sentences[row, 0], sentences[row, 1])
        for token in range(sentences[row, 0], sentences[row, 1]):
            for view in range(VIEWS):
                for side in range(2):
                    own_ranges[token_count, view, side] = ranges[token, view, side] - low + piece_count
            token_count += 1
        for piece in range(low, high):
            own_ids[piece_count] = ids[piece]
            piece_count += 1
    return own_ids, own_ranges


@kernel
def _step(weights: Float32Array, squares: Float32Array, gradient: Float32Array, rate: float) -> None:
    """AdaGrad."""
    for row in range(len(weights)):
        for column in range(weights.shape[1]):
            change = gradient[row, column]
            squares[row, column] += change * change
            weights[row, column] -= (
                np.float32(rate) * change / np.sqrt(squares[row, column] + np.float32(_DAMPING))
            )
