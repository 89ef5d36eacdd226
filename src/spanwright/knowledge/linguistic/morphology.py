"""Lemmas, tags and agreement as features."""

from collections.abc import Sequence
from typing import Literal, Self, get_args

import numpy as np

from spanwright.kernels import Int32Array, Int64Array
from spanwright.knowledge.linguistic.analyser import Analyser
from spanwright.knowledge.linguistic.punctuation import sentence_openers
from spanwright.knowledge.source import (
    Attribute,
    BuildContext,
    Declaration,
    Evidence,
    SavedSource,
    SourceType,
)
from spanwright.knowledge.values import combined
from spanwright.languages import grammar
from spanwright.settings import Settings
from spanwright.text.tokens import UPPER, Tokens

Category = Literal["lemma", "tag", "class", "case", "number", "gender", "agreement", "capital"]
_COLUMNS = {
    "lemma": grammar.LEMMA,
    "tag": grammar.TAG,
    "class": grammar.CLASS,
    "case": grammar.CASE,
    "number": grammar.NUMBER,
    "gender": grammar.GENDER,
}
_OFFSETS = {"lemma": (-2, -1, 0, 1), "tag": (0,), "number": (0,), "gender": (0,), "agreement": (0, 1)}


class Morphology:
    def __init__(self, analyser: Analyser, categories: Sequence[Category]) -> None:
        self.analyser = analyser.require("features.morphology")
        self._categories = tuple(categories)
        self.declaration = Declaration(
            "morphology",
            attributes=tuple(Attribute(name, _OFFSETS.get(name, (-1, 0, 1))) for name in categories),
            carries=", ".join(categories) + analyser.describe(),
        )

    def read(self, tokens: Tokens) -> Evidence:
        analysis = self.analyser.analyse(tokens)
        return Evidence(attributes=[_values(name, analysis, tokens) for name in self._categories])

    def save(self) -> SavedSource:
        return SavedSource("morphology", {"analyser": self.analyser.save(), "categories": self._categories})

    @classmethod
    def load(cls, saved: SavedSource) -> Self:
        return cls(Analyser.load(saved.state["analyser"]), saved.state["categories"])


def _values(category: Category, analysis: Int64Array, tokens: Tokens) -> Int32Array:
    if category == "agreement":
        bits = analysis[:, grammar.AGREEMENT]
        values = np.zeros(len(bits), np.int32)
        values[1:] = ((bits[1:] != 0) & (bits[:-1] != 0)) * (1 + (bits[1:] & bits[:-1] != 0))
        return values
    if category == "capital":
        # What explains a capital letter: a first name, a place, a foreign word, the start of a sentence.
        return combined(tokens.kinds == UPPER, analysis[:, grammar.NAME_CLASS], sentence_openers(tokens))
    return analysis[:, _COLUMNS[category]].astype(np.int32)


class MorphologyKeys(Settings):
    morphology: tuple[Category, ...] | bool = False


def _build(keys: MorphologyKeys, context: BuildContext) -> list[Morphology]:
    categories = get_args(Category) if keys.morphology is True else dict.fromkeys(keys.morphology or ())
    return [Morphology(context.analyser, list(categories))] if categories else []


SOURCE = SourceType(MorphologyKeys, _build, {"morphology": Morphology.load}, "features")
