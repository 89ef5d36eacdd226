"""A shallow parse into noun groups and phrases.

A group is a noun with the adjectives that agree with it. A phrase is a group with those that hang on it:
genitives, and groups behind a preposition or a conjunction.
"""

import numpy as np

from spanwright.kernels import Int32Array, Int64Array, UInt8Array, kernel
from spanwright.languages.grammar import CONJUNCTION, NOUN, PREPOSITION
from spanwright.languages.pl.agreement import GENITIVE
from spanwright.text.tokens import NEW_LINE, UPPER

# How a token is tied to the one before it.
UNTIED, AGREES, IS_GENITIVE, IS_LINK, FOLLOWS_LINK = range(5)


@kernel
def find_ties(agreement: Int64Array, roles: Int64Array, kinds: UInt8Array, gaps: UInt8Array) -> Int32Array:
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
