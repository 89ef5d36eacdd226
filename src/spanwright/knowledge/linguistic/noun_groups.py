"""A shallow parse as features, which tell where a name that starts with a capital letter can end."""

from typing import Self

import numpy as np

from spanwright.kernels import BoolArray, Int32Array, UInt8Array, kernel
from spanwright.knowledge.linguistic.analyser import Analyser
from spanwright.knowledge.linguistic.punctuation import sentence_openers
from spanwright.knowledge.source import Attribute, Declaration, Evidence, SavedSource, feature_switch
from spanwright.languages.grammar import AGREEMENT, ROLE
from spanwright.languages.pl.noun_groups import AGREES, UNTIED, find_ties
from spanwright.text.tokens import UPPER, Tokens


class NounGroups:
    def __init__(self, analyser: Analyser) -> None:
        self.analyser = analyser.require("features.noun_groups")
        self.declaration = Declaration(
            "noun groups",
            attributes=(Attribute("place in noun group", (0,)), Attribute("tie to a capital", (0, 1))),
            carries="shallow parse" + analyser.describe(),
        )

    def ties(self, tokens: Tokens) -> Int32Array:
        analysis = self.analyser.analyse(tokens)
        return find_ties(analysis[:, AGREEMENT].copy(), analysis[:, ROLE].copy(), tokens.kinds, tokens.gaps)

    def read(self, tokens: Tokens) -> Evidence:
        return Evidence(attributes=list(_describe(self.ties(tokens), tokens.kinds, sentence_openers(tokens))))

    def save(self) -> SavedSource:
        return SavedSource("noun groups", self.analyser.save())

    @classmethod
    def load(cls, saved: SavedSource) -> Self:
        return cls(Analyser.load(saved.state))


@kernel
def _describe(ties: Int32Array, kinds: UInt8Array, openers: BoolArray) -> Int32Array:
    """Per token: its ties to both sides, and the loosest tie between it and a capital in its phrase."""
    values = np.zeros((2, len(ties)), np.int32)
    loosest = -1
    for token in range(len(ties)):
        following = ties[token + 1] if token + 1 < len(ties) else UNTIED
        capital = kinds[token] == UPPER and not openers[token]
        if ties[token] or following:
            values[0, token] = 1 + ties[token] + 5 * following + 25 * capital
        if ties[token] == UNTIED:
            loosest = -1
        elif loosest >= 0:
            loosest = max(loosest, ties[token])
            values[1, token] = 1 + loosest + 5 * capital + 10 * (following == AGREES)
        if capital:
            loosest = 0
    return values


SOURCE = feature_switch(
    "noun_groups", lambda given: NounGroups(given.analyser), {"noun groups": NounGroups.load}
)
