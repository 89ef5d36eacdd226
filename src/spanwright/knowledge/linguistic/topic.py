"""The topic of a passage as a feature: a quoted name is a title among words of film, and a ship at sea.

Each lemma has a weight, by how often the names that stand near it are entities of one label. A token sees
the sum of the weights around it. Learning them takes thousands of entities, so a teacher must supply those.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from spanwright.kernels import BoolArray, Float32Array, Float64Array, Int32Array, Int64Array, Tensors, kernel
from spanwright.knowledge.linguistic.analyser import Analyser
from spanwright.knowledge.linguistic.punctuation import italic_runs, quotations, sentence_openers
from spanwright.knowledge.source import Attribute, Declaration, Evidence, SavedSource, SourceType
from spanwright.knowledge.values import combined
from spanwright.settings import Settings
from spanwright.text.tokens import LOWER, UPPER, Tokens

_WINDOWS = ((8, 1), (25, 25), (200, 200))  # tokens back and ahead, over which weights are summed
_NEAR = 25  # tokens on either side of a word, in which names count towards its weight
# A lemma must be in so many texts, and is taken to be in so many more where it says nothing.
_FEWEST_TEXTS, _NEUTRAL_TEXTS = 5, 30
_NEUTRAL_WORDS = 3  # likewise for a window, so that one word does not make a topic
_LEVELS = (0.05, 0.1, 0.2, 0.35, 0.5, 0.75)  # the shares of the entities below each step
_SET_OFF, _CAPITAL, _OPENER, _PLAIN = range(1, 5)


@dataclass(frozen=True)
class Topic:
    label: str
    analyser: Analyser
    lemmas: Int32Array  # sorted
    weights: Float32Array
    steps: Float64Array  # (windows, levels)

    @cached_property
    def declaration(self) -> Declaration:
        return Declaration(
            f"topic of {self.label}",
            attributes=tuple(Attribute(f"topic of {self.label} within {back}", (0,)) for back, _ in _WINDOWS),
            carries=f"weights of {len(self.lemmas):,} common lemmas, stored as hashes"
            + self.analyser.describe(),
        )

    @classmethod
    def learn(cls, label: str, analyser: Analyser, texts: Sequence[tuple[Tokens, BoolArray]]) -> Self | None:
        """Learn from texts, each with a flag for the tokens of its entities. None if they are too few."""
        votes = [_votes(tokens, analyser.lemmas(tokens), inside) for tokens, inside in texts]
        voters, shares = map(np.concatenate, zip(*votes, strict=True))
        lemmas, voter, counts = np.unique(voters, return_inverse=True, return_counts=True)
        common, named = counts >= _FEWEST_TEXTS, [each for each in texts if each[1].any()]
        if not (common.any() and named):
            return None
        weights = np.bincount(voter, shares - shares.mean()) / (counts + _NEUTRAL_TEXTS)
        topic = cls(label, analyser, lemmas[common], weights[common].astype(np.float32), np.zeros(0))
        at_entities = np.hstack([topic._strengths(tokens)[:, inside] for tokens, inside in named])
        return replace(topic, steps=np.quantile(at_entities, _LEVELS, axis=1).T.copy())

    def read(self, tokens: Tokens) -> Evidence:
        looks, by_window = _looks(tokens), zip(self.steps, self._strengths(tokens), strict=True)
        levels = (steps.searchsorted(strengths, side="right") for steps, strengths in by_window)
        return Evidence(attributes=[combined(looks, each) for each in levels])

    def save(self) -> SavedSource:
        tensors: Tensors = {"lemmas": self.lemmas, "weights": self.weights, "steps": self.steps}
        return SavedSource("topic", {"label": self.label, "analyser": self.analyser.save()}, tensors)

    @classmethod
    def load(cls, saved: SavedSource) -> Self:
        return cls(saved.state["label"], Analyser.load(saved.state["analyser"]), **saved.tensors)

    def _strengths(self, tokens: Tokens) -> Float64Array:
        """(windows, tokens): the sum of the weights, in a measure that does not grow with their number."""
        lemmas, words = self.analyser.lemmas(tokens).astype(np.int32), tokens.kinds == LOWER
        rows = self.lemmas.searchsorted(lemmas) % len(self.lemmas)
        weights = self.weights[rows] * (words & (self.lemmas[rows] == lemmas))
        return np.array(
            [_sums(weights, *each) / np.sqrt(_sums(words, *each) + _NEUTRAL_WORDS) for each in _WINDOWS]
        )


def _looks(tokens: Tokens) -> Int32Array:
    """How each token stands out."""
    looks = np.where(tokens.kinds == UPPER, _CAPITAL + sentence_openers(tokens), _PLAIN).astype(np.int32)
    for first, end in (*quotations(tokens), *italic_runs(tokens)):
        looks[first:end] = _SET_OFF
    return looks


def _votes(tokens: Tokens, lemmas: Int64Array, inside: BoolArray) -> tuple[Int32Array, Float64Array]:
    """The lemmas that stand near a text's names, each with the share of those names that are entities."""
    names = np.diff((_looks(tokens) <= _CAPITAL).astype(np.int8), prepend=0) > 0
    near, entities = _sums(names, _NEAR, _NEAR), _sums(names & inside, _NEAR, _NEAR)
    votes = (tokens.kinds == LOWER) & ~inside & (near > 0)
    voters, voter, counts = np.unique(lemmas[votes].astype(np.int32), return_inverse=True, return_counts=True)
    return voters, np.bincount(voter, entities[votes] / near[votes]) / counts


@kernel
def _sums(values: Float32Array | BoolArray, back: int, ahead: int) -> Float64Array:
    """For each token, the sum from ``back`` before it to just before the one that is ``ahead`` of it."""
    passed, sums = np.zeros(len(values) + 1), np.empty(len(values))
    for token in range(len(values)):
        passed[token + 1] = passed[token] + values[token]
    for token in range(len(values)):
        sums[token] = passed[min(token + ahead, len(values))] - passed[max(token - back, 0)]
    return sums


class TopicKeys(Settings):
    topics: tuple[str, ...] = ()


# Distillation builds the topics, since they need the teacher's labels.
SOURCE = SourceType(TopicKeys, lambda *_: [], {"topic": Topic.load}, "features")
