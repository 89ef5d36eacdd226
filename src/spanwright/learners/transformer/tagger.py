"""A trained transformer. It needs ONNX Runtime and the tokenizers library, and no PyTorch."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np

from spanwright.errors import require_extra
from spanwright.io.threads import on_cores, usable_cores
from spanwright.kernels import Float32Array, Int32Array, Tensors, UInt8Array
from spanwright.kernels.simd import padded
from spanwright.learners.crf.tagger import CrfTagger
from spanwright.learners.onnx import open_session
from spanwright.learners.protocol import Tagger
from spanwright.learners.tags import OUTSIDE
from spanwright.learners.tensors import with_prefix, without_prefix
from spanwright.learners.transformer.features import feature_rows
from spanwright.learners.transformer.pieces import Frame, Splitter
from spanwright.text.tokens import Tokens

# Where the encoder is spared, the tag that was guessed leads the others by this much.
_GUESS_MARGIN = 6.0


class Encoder(Protocol):
    def __call__(self, ids: Int32Array) -> Float32Array:
        """(pieces, 2, tags): for each piece of a window, of a token that it begins and one that it ends."""


class OnnxEncoder:
    def __init__(self, graph: UInt8Array, weights: UInt8Array) -> None:
        self.graph, self.weights = graph, weights
        self._session = open_session(graph.tobytes(), weights)

    def __call__(self, ids: Int32Array) -> Float32Array:
        scores: Float32Array = self._session.run(None, {"ids": ids[None].astype(np.int64)})[0][0]
        return scores


@dataclass(frozen=True, eq=False)
class TransformerTagger:
    """A trained transformer: a weighted mean of the encoder and a CRF, which err in different places."""

    encoder: Encoder
    splitter: Splitter
    frame: Frame
    table: Float32Array  # (feature rows, tags)
    crf: Tagger
    crf_share: float = 0.0

    @cached_property
    def transitions(self) -> Float32Array:
        """The encoder has none of its own. Decoding keeps to the legal ones all the same."""
        return np.float32(self.crf_share) * self.crf.transitions

    @property
    def frequencies(self) -> UInt8Array:
        return self.crf.frequencies

    @property
    def at_once(self) -> int:
        return usable_cores() if isinstance(self.encoder, OnnxEncoder) else 1

    def scores(self, tokens: Tokens, attributes: Int32Array) -> Float32Array:
        return self.blended(tokens, attributes, self.own_scores(tokens, attributes, tokens.sentences()))

    def focused(self, sentences: Sequence[Sequence[int]], guess: Int32Array) -> Tagger:
        return Focused(self, sentences, guess)

    def own_scores(
        self,
        tokens: Tokens,
        attributes: Int32Array,
        sentences: Iterable[Sequence[int]],
        guess: Int32Array | int = OUTSIDE,
    ) -> Float32Array:
        """Score ``sentences``, as rows (first, end), with the encoder alone. The rest gets ``guess``."""
        tags = self.table.shape[1]
        scores = np.zeros((len(tokens), padded(tags)), np.float32)
        scores[np.arange(len(tokens)), guess] = _GUESS_MARGIN
        if not (sentences := list(sentences)):
            return scores
        pieces = self.splitter.split(tokens)
        by_piece = self.frame.read(pieces, sentences, self._encode, (2, tags))
        rows = feature_rows(tokens, pieces, attributes)
        for first, end in sentences:
            part = slice(first, end)
            of_features = self.table[rows[part]].sum(axis=1)
            scores[part, :tags] = (
                by_piece[pieces.firsts[part], 0] + by_piece[pieces.lasts[part], 1] + of_features
            )
        return scores

    def _encode(self, windows: Iterable[Int32Array]) -> Iterable[Float32Array]:
        if isinstance(self.encoder, OnnxEncoder):
            return on_cores(self.encoder, windows)
        return map(self.encoder, windows)  # A network in training has PyTorch's own threads.

    def blended(self, tokens: Tokens, attributes: Int32Array, own_scores: Float32Array) -> Float32Array:
        share = np.float32(self.crf_share)
        return (1 - share) * own_scores + share * self.crf.scores(tokens, attributes)

    def save(self) -> tuple[Mapping[str, Any], Tensors]:
        assert isinstance(self.encoder, OnnxEncoder), "only an exported encoder is saved"
        crf_state, crf_tensors = self.crf.save()
        state = {
            "kind": "transformer",
            "frame": self.frame._asdict(),
            "crf": crf_state,
            "crf_share": self.crf_share,
        }
        return state, with_prefix("crf", crf_tensors) | {
            "onnx": self.encoder.graph,
            "onnx_weights": self.encoder.weights,
            "tokenizer": np.frombuffer(self.splitter.description.encode(), np.uint8),
            "table": self.table,
        }

    @classmethod
    def load(cls, state: Mapping[str, Any], tensors: Tensors) -> Self:
        require_extra("onnx", "A transformer model", "onnxruntime")
        return cls(
            OnnxEncoder(tensors["onnx"], tensors["onnx_weights"]),
            Splitter(tensors["tokenizer"].tobytes().decode()),
            Frame(**state["frame"]),
            tensors["table"],
            CrfTagger.load(state["crf"], without_prefix("crf", tensors)),
            state["crf_share"],
        )


@dataclass(frozen=True)
class Focused:
    """A transformer for one text, of which it reads only some sentences. See ``own_scores``."""

    whole: TransformerTagger
    sentences: Iterable[Sequence[int]]
    guess: Int32Array | int = OUTSIDE

    @property
    def transitions(self) -> Float32Array:
        return self.whole.transitions

    @property
    def frequencies(self) -> UInt8Array:
        return self.whole.frequencies

    def scores(self, tokens: Tokens, attributes: Int32Array) -> Float32Array:
        own = self.whole.own_scores(tokens, attributes, self.sentences, self.guess)
        return self.whole.blended(tokens, attributes, own)

    def save(self) -> tuple[Mapping[str, Any], Tensors]:
        return self.whole.save()
