"""A shallow parse, which tells where a name that starts with a capital letter can end.

A group is a noun with the adjectives that agree with it. A phrase is a group with those that hang on it:
genitives, and groups behind a preposition or a conjunction.
"""

from typing import Self

import numpy as np

from spanwright.kernels import BoolArray, Int32Array, Int64Array, UInt8Array, kernel
from spanwright.knowledge.linguistic.analyser import Analyser
from spanwright.knowledge.linguistic.punctuation import sentence_openers
from spanwright.knowledge.source import Attribute, Declaration, Evidence, SavedSource, feature_switch
from spanwright.languages.grammar import AGREEMENT, CONJUNCTION, GENITIVE, NOUN, PREPOSITION, ROLE
from spanwright.text.tokens import NEW_LINE, UPPER, Tokens

# How a token is tied to the one before it.
UNTIED, AGREES, IS_GENITIVE, IS_LINK, FOLLOWS_LINK = range(5)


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
        return _ties(analysis[:, AGREEMENT].copy(), analysis[:, ROLE].copy(), tokens.kinds, tokens.gaps)

    def read(self, tokens: Tokens) -> Evidence:
        return Evidence(attributes=list(_describe(self.ties(tokens), tokens.kinds, sentence_openers(tokens))))

    def save(self) -> SavedSource:
        return SavedSource("noun groups", self.analyser.save())

    @classmethod
    def load(cls, saved: SavedSource) -> Self:
        return cls(Analyser.load(saved.state))


@kernel
def _ties(agreement: Int64Array, roles: Int64Array, kinds: UInt8Array, gaps: UInt8Array) -> Int32Array:
    ties = np.zeros(len(roles), np.int32)
    shared, has_noun = 0, False
    for token in range(len(roles)):
        bits, is_noun = agreement[token], roles[token] == NOUN
        if token and gaps[token] < NEW_LINE:
            # Two nouns are one group only as the parts of a name, as in "Pana Tadeusza".
            in_name = kinds[token] == UPPER and kinds[token - 1] == UPPER
            if bits & shared and (in_name or not (is_noun and has_noun)):
                ties[token] = AGREES
            elif shared and bits & GENITIVE:
                ties[token], bits = IS_GENITIVE, bits & GENITIVE
            elif shared and roles[token] in (PREPOSITION, CONJUNCTION):
                ties[token] = IS_LINK if token + 1 < len(roles) and agreement[token + 1] else UNTIED
            elif ties[token - 1] == IS_LINK:
                ties[token] = FOLLOWS_LINK
        if ties[token] == AGREES:
            shared, has_noun = shared & bits, has_noun or is_noun
        else:
            shared, has_noun = bits, is_noun
    return ties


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
