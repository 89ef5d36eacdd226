"""The interface of a knowledge source, such as a rule, a gazetteer or a linguistic feature."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Generic, Literal, NamedTuple, Protocol, TypeVar

from pydantic import create_model

from spanwright.kernels import Int32Array, Tensors
from spanwright.knowledge.linguistic.analyser import Analyser
from spanwright.settings import Settings
from spanwright.text.tokens import Tokens

# "all": labels raw text, is a feature, and proposes spans when tagging.
# "training": only labels raw text, and is left out of the model. "feature": is only a feature.
Use = Literal["all", "training", "feature"]
Keys = TypeVar("Keys", bound=Settings)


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


NOTHING = Evidence()


@dataclass(frozen=True)
class Declaration:
    """A source's name, labels and features, which are the same for every text."""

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
    # False if it rules out only the spans that are exactly a match, and not those inside one.
    excludes_inside: bool = True
    # A line for the model card, for a source that carries data.
    carries: str | None = None


@dataclass(frozen=True)
class SavedSource:
    """A source as a model stores it: JSON and arrays, under a kind that names its loader."""

    kind: str
    state: Mapping[str, Any]
    tensors: Tensors = field(default_factory=dict)
    lists: Sequence[str] = ()  # the names of the lists that it holds, of which the model card warns


class Source(Protocol):
    """Something that finds matches in a text, gives its tokens attributes, or both."""

    @property
    def declaration(self) -> Declaration: ...

    def read(self, tokens: Tokens) -> Evidence: ...

    def save(self) -> SavedSource: ...


class BuildContext(NamedTuple):
    """What a source may be built from, beside its settings."""

    analyser: Analyser
    raw: Sequence[Tokens]  # the project's unlabelled text, if a source asks for it
    language: str | None


class RawText(IntEnum):
    """How much of the unlabelled text a source is built from."""

    NONE, SAMPLE, ALL = range(3)


Loaders = Mapping[str, Callable[[SavedSource], Source]]


@dataclass(frozen=True)
class SourceType(Generic[Keys]):
    """What a module exports as ``SOURCE``, for ``catalog.SOURCES``."""

    settings: type[Keys]  # its fields become keys of the project file
    build: Callable[[Keys, BuildContext], Sequence[Source]]
    load: Loaders  # by ``SavedSource.kind``
    table: Literal["features"] | None = None  # where the keys stand, if not at the top level
    raw_text: Callable[[Keys], RawText] = lambda _: RawText.NONE


def feature_switch(
    key: str, build: Callable[[BuildContext], Source | None], load: Loaders, raw_text: RawText = RawText.NONE
) -> SourceType[Any]:
    """Declare a source whose only setting is ``key = true`` under ``[features]``."""
    fields: dict[str, Any] = {key: (bool, False)}
    return SourceType(
        create_model(key, __base__=Settings, **fields),
        lambda keys, context: [source] if getattr(keys, key) and (source := build(context)) else [],
        load,
        "features",
        lambda keys: raw_text if getattr(keys, key) else RawText.NONE,
    )
