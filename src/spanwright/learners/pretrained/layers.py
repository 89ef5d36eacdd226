"""The first layers of an encoder like BERT, in NumPy."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from spanwright.kernels import Float32Array, Int32Array
from spanwright.learners.pretrained.encoder import Encoder

# The architectures that are BERT's, each with the position of its first piece.
_FIRST_POSITIONS = {"bert": 0, "roberta": 2, "xlm-roberta": 2, "camembert": 2}
_GELU_ROWS = 16

WeightAndBias = tuple[Float32Array, Float32Array]


class _Layer(NamedTuple):
    query: WeightAndBias
    key: WeightAndBias
    value: WeightAndBias
    attention_output: WeightAndBias
    attention_norm: WeightAndBias
    intermediate: WeightAndBias
    output: WeightAndBias
    output_norm: WeightAndBias


_LAYER_NAMES = (
    *("attention.self.query", "attention.self.key", "attention.self.value"),
    *("attention.output.dense", "attention.output.LayerNorm"),
    *("intermediate.dense", "output.dense", "output.LayerNorm"),
)


def can_run(encoder: Encoder) -> bool:
    """Whether the encoder is built as BERT is."""
    config = encoder.config
    return (
        config.get("model_type") in _FIRST_POSITIONS
        and config.get("hidden_act", "gelu") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
    )


class Layers:
    """The embeddings and the first ``count`` layers of an encoder, for the pieces ``ids`` only."""

    def __init__(self, encoder: Encoder, count: int, ids: Int32Array) -> None:
        def read(name: str) -> WeightAndBias:
            weight = encoder.weight(f"{name}.weight", f"{name}.gamma")
            return np.ascontiguousarray(weight.T), encoder.weight(f"{name}.bias", f"{name}.beta")

        config = encoder.config
        self._heads, self._epsilon = config["num_attention_heads"], config.get("layer_norm_eps", 1e-12)
        self._ids = np.unique(ids)
        self._embeddings = encoder.embeddings_of(self._ids)
        positions = encoder.weight("position_embeddings.weight")[_FIRST_POSITIONS[config["model_type"]] :]
        self._positions = positions + encoder.weight("token_type_embeddings.weight")[0]
        self._embedding_norm = read("embeddings.LayerNorm")
        self._layers = [
            _Layer(*(read(f"layer.{number}.{name}") for name in _LAYER_NAMES)) for number in range(count)
        ]

    def run(self, windows: Sequence[Int32Array]) -> list[Float32Array]:
        """A vector for each piece of each window."""
        edges = np.cumsum([0, *map(len, windows)])
        states = self._embeddings[self._ids.searchsorted(np.concatenate(windows))]
        states += np.concatenate([self._positions[: len(window)] for window in windows])
        self._normalise(states, self._embedding_norm)
        for layer in self._layers:
            inputs = [_affine(states, each) for each in (layer.query, layer.key, layer.value)]
            attended = [self._attend(*(each[start:end] for each in inputs)) for start, end in pairwise(edges)]
            states += _affine(np.concatenate(attended), layer.attention_output)
            self._normalise(states, layer.attention_norm)
            states += _affine(_gelu(_affine(states, layer.intermediate)), layer.output)
            self._normalise(states, layer.output_norm)
        return np.split(states, edges[1:-1])

    def _attend(self, *inputs: Float32Array) -> Float32Array:
        size = len(inputs[0])
        queries, keys, values = (each.reshape(size, self._heads, -1).swapaxes(0, 1) for each in inputs)
        weights = (queries * queries.shape[2] ** -0.5) @ keys.swapaxes(1, 2)
        weights = np.exp(weights - weights.max(axis=2, keepdims=True))
        result: Float32Array = (weights @ values) / weights.sum(axis=2, keepdims=True)
        return result.swapaxes(0, 1).reshape(size, -1)

    def _normalise(self, states: Float32Array, weights: WeightAndBias) -> None:
        states -= states.mean(axis=1, keepdims=True)
        states /= np.sqrt(np.einsum("ij,ij->i", states, states) / states.shape[1] + self._epsilon)[:, None]
        states *= weights[0]
        states += weights[1]


def _affine(states: Float32Array, weights: WeightAndBias) -> Float32Array:
    result = states @ weights[0]
    result += weights[1]
    return result


def _gelu(values: Float32Array) -> Float32Array:
    """The usual approximation by tanh, in place and a few rows at a time, so that they stay in the cache."""
    for start in range(0, len(values), _GELU_ROWS):
        rows = values[start : start + _GELU_ROWS]
        rows *= 0.5 + 0.5 * np.tanh(rows * (0.7978846 + 0.03567741 * rows * rows))
    return values
