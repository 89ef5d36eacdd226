"""A trained LSTM. It needs ONNX Runtime, and no PyTorch."""

from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np

from spanwright.errors import require_extra
from spanwright.kernels import Float32Array, Int32Array, Tensors
from spanwright.kernels.simd import padded
from spanwright.learners.lstm.batches import pad
from spanwright.learners.lstm.inputs import Encoder, InputColumns
from spanwright.learners.onnx import open_session
from spanwright.text.tokens import Tokens

_BATCH = 8


class LstmTagger:
    """A trained LSTM.

    ``graph`` is an ONNX model from padded rows and lengths to a score for each BIOES tag.
    """

    def __init__(self, encoder: Encoder, graph: bytes, transitions: Float32Array) -> None:
        self.transitions = transitions
        self.frequencies = encoder.frequencies
        self._encoder = encoder
        self._graph = graph
        require_extra("onnx", "An LSTM model", "onnxruntime")
        self._session = open_session(graph)

    def scores(self, tokens: Tokens, attributes: Int32Array) -> Float32Array:
        return score_sentences(self._run, self._encoder, tokens, attributes, len(self.transitions))

    def save(self) -> tuple[Mapping[str, Any], Tensors]:
        return {"kind": "lstm", "layout": self._encoder.layout._asdict()}, {
            "frequencies": self._encoder.frequencies,
            "slots": self._encoder.known_slots,
            "onnx": np.frombuffer(self._graph, np.uint8),
            "transitions": self.transitions,
        }

    @classmethod
    def load(cls, state: Mapping[str, Any], tensors: Tensors) -> Self:
        encoder = Encoder(InputColumns(**state["layout"]), tensors["frequencies"], tensors["slots"])
        return cls(encoder, tensors["onnx"].tobytes(), tensors["transitions"])

    def _run(self, rows: Int32Array, lengths: Int32Array) -> Float32Array:
        scores: Float32Array = self._session.run(None, {"rows": rows, "lengths": lengths})[0]
        return scores


def score_sentences(
    network: Callable[[Int32Array, Int32Array], Float32Array],
    encoder: Encoder,
    tokens: Tokens,
    attributes: Int32Array,
    tags: int,
) -> Float32Array:
    """Score each token's tags.

    A few sentences at a time, so that the network's memory does not grow with the document.
    """
    rows = encoder.encode(tokens, attributes)
    scores = np.zeros((len(tokens), padded(tags)), np.float32)
    sentences = sorted(tokens.sentences(), key=lambda bounds: bounds[1] - bounds[0])
    for start in range(0, len(sentences), _BATCH):
        batch = sentences[start : start + _BATCH]
        batch_scores = network(*pad([rows[first:end] for first, end in batch]))
        for index, (first, end) in enumerate(batch):
            scores[first:end, :tags] = batch_scores[: end - first, index]
    return scores
