"""A CRF on the encoder's vectors in context. It is too slow to keep, and labels raw text for the fast one."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from spanwright.kernels import Float32Array, Int32Array, Tensors, UInt8Array
from spanwright.learners.crf.tagger import CrfTagger
from spanwright.learners.pretrained.context import Contexts
from spanwright.learners.pretrained.dense import DenseWeights
from spanwright.learners.protocol import Tagger
from spanwright.learners.tags import OUTSIDE
from spanwright.text.tokens import Tokens


@dataclass(frozen=True)
class ContextTeacher:
    """A fast tagger, mixed with a CRF on contexts where the encoder has read the text."""

    fast: Tagger
    sparse: CrfTagger
    dense: DenseWeights
    contexts: Contexts
    shares: Float32Array  # per padded tag: how much of its score is the CRF's on contexts

    @property
    def transitions(self) -> Float32Array:
        return self.fast.transitions

    @property
    def frequencies(self) -> UInt8Array:
        return self.fast.frequencies

    def scores(self, tokens: Tokens, attributes: Int32Array) -> Float32Array:
        scores, read = self.fast.scores(tokens, attributes), self.contexts.was_read(tokens)
        if read.any():
            change = (self.sparse.scores(tokens, attributes) + self.dense.scores(tokens) - scores)[read]
            scores[read] += self.shares * (change - change[:, OUTSIDE, None])
        return scores

    def save(self) -> tuple[Mapping[str, Any], Tensors]:
        raise TypeError("a teacher knows only its training texts, and cannot be saved")
