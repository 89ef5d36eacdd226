"""A trained CRF with pretrained knowledge."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from spanwright.kernels import Float32Array, Int32Array, Tensors, kernel
from spanwright.kernels.simd import LANES, aligned, load, store
from spanwright.learners.crf.tagger import CrfTagger
from spanwright.learners.pretrained.pooling import pieces_seen, pool, values_to_tags, view_ranges
from spanwright.learners.pretrained.vocabulary import Vocabulary
from spanwright.learners.tensors import with_prefix, without_prefix
from spanwright.text.tokens import Tokens

KIND = "pretrained crf"
# So many tokens are scored at a time, so that their pieces' values stay in the cache.
_CHUNK = 128


class PretrainedTagger:
    """The sparse CRF's scores, plus those of a table with a row for each word piece.

    A row is the piece's vector times the trained weights, in multiples of ``unit``.
    """

    def __init__(
        self,
        sparse: CrfTagger,
        vocabulary: Vocabulary,
        values: NDArray[np.int8],
        unit: float,
    ) -> None:
        self.sparse = sparse
        self.transitions, self.frequencies = sparse.transitions, sparse.frequencies
        self._vocabulary, self._values, self._unit = vocabulary, values, unit
        self._output = values_to_tags(len(sparse.transitions) // 4)

    def scores(self, tokens: Tokens, attributes: Int32Array) -> Float32Array:
        return self._with_table(tokens, self.sparse.scores(tokens, attributes))

    def score_parts(self, tokens: Tokens, attributes: Int32Array) -> dict[str, Float32Array]:
        """What is added to the sparse CRF's scores, by the name that an explanation gives it."""
        nothing = np.zeros((len(tokens), self._output.shape[1]), np.float32)
        return {"pretrained vectors": self._with_table(tokens, nothing)}

    def _with_table(self, tokens: Tokens, scores: Float32Array) -> Float32Array:
        pieces = self._vocabulary.split(tokens)
        _add_scores(self._values, self._unit, self._output, pieces.ids, view_ranges(tokens, pieces), scores)
        return scores

    def save(self) -> tuple[Mapping[str, Any], Tensors]:
        sparse, tensors = self.sparse.save()
        state = {"kind": KIND, "sparse": sparse, "cased": self._vocabulary.cased, "unit": self._unit}
        return state, with_prefix("sparse", tensors) | {
            "keys": self._vocabulary.keys,
            "prefixes": self._vocabulary.prefixes,
            "values": self._values,
        }

    @classmethod
    def load(cls, state: Mapping[str, Any], tensors: Tensors) -> Self:
        sparse = CrfTagger.load(state["sparse"], without_prefix("sparse", tensors))
        vocabulary = Vocabulary(tensors["keys"], tensors["prefixes"], state["cased"])
        return cls(sparse, vocabulary, tensors["values"], state["unit"])


@kernel
def _add_scores(
    values: NDArray[np.int8],
    unit: float,
    output: Float32Array,
    ids: Int32Array,
    ranges: Int32Array,
    scores: Float32Array,
) -> None:
    for first in range(0, len(ranges), _CHUNK):
        end = min(first + _CHUNK, len(ranges))
        low, high = pieces_seen(ranges, first, end)
        rows = aligned(high - low, values.shape[1], np.float32)
        for piece in range(high - low):
            row = np.uint32(ids[low + piece])
            for column in range(values.shape[1]):
                rows[piece, column] = np.float32(values[row, column]) * np.float32(unit)
        pooled = pool(rows, ranges[first:end], low)
        for token in range(end - first):
            for column in range(0, output.shape[1], LANES):
                result = load(scores, first + token, column)
                for value in range(len(output)):
                    result = result + load(output, value, column) * pooled[token, value]
                store(result, scores, first + token, column)
