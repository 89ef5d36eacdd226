"""What a learner is given, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import Any, Generic, Protocol, Self, TypeVar, runtime_checkable

import numpy as np

from spanwright.kernels import Float32Array, Int32Array, Tensors, UInt8Array, kernel
from spanwright.knowledge.source import Attribute
from spanwright.learners.tags import OUTSIDE, opens
from spanwright.settings import Settings
from spanwright.text.tokens import Tokens

# Beside the real tags, a token can be one of these.
UNKNOWN = -1  # anything may stand here
UNMARKED = -2  # nobody marked an entity here; the example's costs say how much that means


@dataclass(frozen=True)
class Example:
    """A text with the tags that are allowed in it."""

    tokens: Tokens
    attributes: Int32Array  # (tokens, attributes), from the project's knowledge
    tags: Int32Array
    # Per label: minus the log of the chance that an entity went unmarked. Infinite where the
    # labelling is complete, zero where it says nothing about the label.
    unmarked_costs: Float32Array
    # Weak labels come from the knowledge, so attributes that give the answer away are hidden.
    weak: bool = False
    # Learn only from the sentences that hold an entity.
    named_only: bool = False

    @cached_property
    def sentences(self) -> Int32Array:
        """The sentences to learn from, as rows of (first, end)."""
        rows = joined_sentences(self.tokens, self.tags)
        if self.named_only:
            rows = rows[np.array([self.tags[first:end].max() > OUTSIDE for first, end in rows], np.bool_)]
        return rows


def joined_sentences(tokens: Tokens, tags: Int32Array) -> Int32Array:
    """Rows of (first, end). Sentences are joined where a known entity runs from one into the next."""
    return _joined(tokens.sentence_edges(), tags)


@kernel
def _joined(edges: Int32Array, tags: Int32Array) -> Int32Array:
    rows, count = np.empty((len(edges), 2), np.int32), 0
    for sentence in range(len(edges) - 1):
        if not count or opens(max(tags[edges[sentence]], OUTSIDE)):
            rows[count, 0] = edges[sentence]
            count += 1
        rows[count - 1, 1] = edges[sentence + 1]
    return rows[:count]


class Tagger(Protocol):
    """A trained learner: all that is needed for tagging, and no more."""

    @property
    def transitions(self) -> Float32Array: ...

    @property
    def frequencies(self) -> UInt8Array:
        """The hashed table of how common each word was in training, from ``count_frequencies``."""

    def scores(self, tokens: Tokens, attributes: Int32Array) -> Float32Array:
        """(tokens, padded tags), in log space."""

    def save(self) -> tuple[Mapping[str, Any], Tensors]:
        """State for JSON, whose "kind" names the loader, and arrays."""


@runtime_checkable
class SlowTagger(Protocol):
    """A tagger that mostly waits, for a network or a server, and so is given texts from several threads."""

    @property
    def at_once(self) -> int:
        """How many texts it is worth reading at the same time."""


@runtime_checkable
class PaidTagger(Protocol):
    """A tagger whose every reading may cost money."""

    def idle(self) -> Tagger:
        """A tagger that reads nothing, and gives scores of the same shape."""


def texts_at_once(tagger: Tagger) -> int:
    return tagger.at_once if isinstance(tagger, SlowTagger) else 1


class Learner(Protocol):
    """A model in training, which a strategy feeds with examples."""

    def learn(self, examples: Sequence[Example], random: np.random.Generator) -> None:
        """One pass over the examples, in an order of the learner's choosing."""

    def branch(self) -> Self:
        """A copy that is ready to adapt to other data."""

    def tagger(self) -> Tagger: ...


class Schedule(Enum):
    """A training loop in ``training/`` for a network, which learns from text that the CRF labelled first."""

    EPOCHS = auto()  # from random weights, with early stopping
    FINE_TUNING = auto()  # from a pretrained encoder, in stages


S = TypeVar("S", bound=Settings)


@dataclass(frozen=True, kw_only=True)
class LearnerType(Generic[S]):
    """All that the rest of Spanwright knows of a learner. Its package exports one, as ``LEARNER``."""

    kind: str  # names its table in a project file, [learner.KIND], and its tagger in a saved model
    settings: type[S]
    # Makes an untrained learner from (settings, number of labels, the knowledge's attributes, all training
    # texts), for the project's strategy to train. A network names its schedule instead.
    train: Callable[[S, int, Sequence[Attribute], Sequence[Tokens]], Learner] | Schedule
    load: Callable[[Mapping[str, Any], Tensors], Tagger]  # the reverse of ``Tagger.save``
    extra: tuple[str, ...] = ()  # the extra that training needs, and then its modules

    cross_validates: bool = True  # whether it trains fast enough to be scored so when there is no dev
    slow: bool = False  # too slow to be a student, to retrain in a review, or to train twice for a report
    learns_all_raw: bool = False  # whether it reads every raw sentence, even under the strategy bootstrap
    auxiliary_head: bool = False  # whether it has a second output for weak labels, and so needs some
    refused_strategies: tuple[str, ...] = ()
    student_defaults: Mapping[str, Any] = field(default_factory=dict)  # settings that suit distillation
