"""The protocol behind which rules, lists and functions all look alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

from spanwright.kernels import Int32Array, Tensors
from spanwright.text.tokens import Tokens

# "all": labels raw text, is a feature, and proposes spans when tagging.
# "training": only labels raw text, and is left out of the model. "feature": is only a feature.
Use = Literal["all", "training", "feature"]


class Attribute(NamedTuple):
    """A value per token that learners take as a feature, at these distances from the token being tagged."""

    name: str
    offsets: tuple[int, ...] = (-1, 0, 1)
    # True if it comes from a source that also labels raw text. On that text it would give the answer away.
    gives_answer: bool = False
    # True if it is made from a source's matches, which learners may combine with other features.
    from_matches: bool = False


class Evidence(NamedTuple):
    """What one source says about one text."""

    # Rows of (start, end, index into the source's labels), in characters.
    matches: Sequence[tuple[int, int, int]] | Int32Array = ()
    # For each of the source's attributes, in order: a hash per token, zero for no value.
    attributes: Sequence[Int32Array] = ()


@dataclass(frozen=True)
class Declaration:
    """What a source is, as opposed to what it finds."""

    name: str
    labels: tuple[str, ...] = ()
    use: Use = "all"
    repeat: bool = False
    role: str | None = None
    # Sources of one group share one feature, which keeps a recipe with many rules fast.
    group: str | None = None
    attributes: tuple[Attribute, ...] = ()
    # Labels that the learner may not find inside its matches. Such a source has no labels of its own.
    excludes: tuple[str, ...] = ()
    # A line for the model card, for a source that carries data.
    carries: str | None = None


@dataclass(frozen=True)
class SavedSource:
    """A source as it lies in a model folder."""

    kind: str
    state: Mapping[str, Any]
    tensors: Tensors = field(default_factory=dict)


class Source(Protocol):
    @property
    def declaration(self) -> Declaration: ...

    def read(self, tokens: Tokens) -> Evidence: ...

    def save(self) -> SavedSource: ...
