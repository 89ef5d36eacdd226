"""An outside model as a tagger, so that all that takes a model takes it too."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from spanwright.kernels import Float32Array, Int32Array, Tensors, UInt8Array
from spanwright.kernels.simd import padded
from spanwright.learners.crf.features import FREQUENCY_SLOTS, count_frequencies
from spanwright.learners.tags import OUTSIDE, tag_count
from spanwright.model.outside.protocol import BEGINS, CONTINUES, OutsideModel
from spanwright.text.tokens import Tokens, tokenize

KIND = "outside"
_LEAST_PROBABILITY = 1e-9
_COMMON = 4  # the level of frequency that a common word is given


@dataclass(frozen=True, eq=False)
class OutsideTagger:
    model: OutsideModel
    names: Mapping[str, str]  # for each label of the model that is kept, the name that it is given
    sentences: Sequence[Sequence[int]] | None = None  # those to read, if not all

    @classmethod
    def of(cls, model: OutsideModel) -> Self:
        """Keep all of a model's labels as they are."""
        return cls(model, {label: label for label in model.about.labels})

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.names.values()))

    @cached_property
    def transitions(self) -> Float32Array:
        """It has none of its own. Decoding keeps to the legal ones all the same."""
        tags = tag_count(len(self.labels))
        return np.zeros((tags, tags), np.float32)

    @cached_property
    def frequencies(self) -> UInt8Array:
        """A model that states its language and lists no words is taken to know them all."""
        about = self.model.about
        if about.language and not about.common_words:
            return np.full(FREQUENCY_SLOTS, _COMMON, np.uint8)
        words = tokenize(" ".join(about.common_words))
        return np.where(count_frequencies([words] * 3), _COMMON, 0).astype(np.uint8)

    @property
    def at_once(self) -> int:
        return self.model.about.at_once

    def focused(self, sentences: Sequence[Sequence[int]], guess: Int32Array | None = None) -> Self:
        return replace(self, sentences=sentences)

    def idle(self) -> Self:
        return self.focused(())

    def scores(self, tokens: Tokens, attributes: Int32Array) -> Float32Array:
        own = self.model.probabilities(
            tokens, tokens.sentences() if self.sentences is None else self.sentences
        )
        kept = np.zeros((len(tokens), len(self.labels), 2), np.float32)
        for old, new in self.names.items():
            kept[:, self.labels.index(new)] += own[:, self.model.about.labels.index(old)]
        # Many models open an entity with I-, unless it follows another of its type.
        before = np.vstack([np.zeros(len(self.labels)), kept[:-1].sum(axis=2)])
        inner = kept[:, :, CONTINUES]
        opening = kept[:, :, BEGINS] + inner * (1 - before)
        by_tag = np.stack([opening, inner, inner, opening], axis=2).reshape(len(tokens), -1)  # B, I, E, S
        scores = np.zeros((len(tokens), padded(len(self.transitions))), np.float32)
        scores[:, OUTSIDE], scores[:, 1 : len(self.transitions)] = 1 - kept.sum(axis=(1, 2)), by_tag
        return np.log(np.maximum(scores, _LEAST_PROBABILITY, dtype=np.float32))

    def save(self) -> tuple[Mapping[str, Any], Tensors]:
        """Save where the model is found. Its weights stay where they are."""
        about = self.model.about
        return {
            "kind": KIND,
            "address": about.address,
            "version": about.version,
            "names": dict(self.names),
        }, {}
