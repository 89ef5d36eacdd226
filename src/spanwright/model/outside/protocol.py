"""What an outside model has to provide."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from spanwright.errors import InputError
from spanwright.kernels import Float32Array
from spanwright.text.tokens import Tokens

BEGINS, CONTINUES = range(2)
PASSAGE_CHARACTERS = 1000


class Unanswered(InputError):
    """A passage got no usable reply, so its entities are unknown. Another run may have more luck."""


@dataclass(frozen=True, kw_only=True)
class About:
    """The facts of an outside model."""

    kind: str  # the source of its spans
    name: str  # for people, with no path
    address: str  # the name that opens it from any working folder
    version: str  # changes whenever its answers might
    labels: tuple[str, ...]
    # What it can read, as far as that is known.
    language: str | None = None
    scripts: tuple[str, ...] = ()
    common_words: Sequence[str] = ()
    passage_characters: int = PASSAGE_CHARACTERS  # how much text a teacher is asked about at a time
    at_once: int = 1  # how many texts it is worth reading at the same time


class OutsideModel(Protocol):
    @property
    def about(self) -> About: ...

    def probabilities(self, tokens: Tokens, sentences: Sequence[Sequence[int]]) -> Float32Array:
        """Read the ``sentences``, as rows (first, end), or raise ``Unanswered`` if a part stays unknown.

        The result is (tokens, labels, 2): the chances that a token begins an entity and continues one.
        """


def certain(spans: Iterable[Sequence[int]], token_count: int, label_count: int) -> Float32Array:
    """Make probabilities from rows (first, end, label), for a model that gives none."""
    probabilities = np.zeros((token_count, label_count, 2), np.float32)
    for first, end, label in spans:
        if first < end and not probabilities[first:end].any():
            probabilities[first, label, BEGINS] = probabilities[first + 1 : end, label, CONTINUES] = 1
    return probabilities
