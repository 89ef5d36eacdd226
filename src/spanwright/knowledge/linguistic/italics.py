"""Italics as features: each token of an italic run sees the whole of it, and what leads to it."""

from bisect import bisect_left

import numpy as np

from spanwright.knowledge.linguistic.punctuation import italic_runs, sentence_openers
from spanwright.knowledge.linguistic.quotes import leading_word
from spanwright.knowledge.source import Attribute, Declaration, Evidence, SavedSource, feature_switch
from spanwright.knowledge.values import combined, places
from spanwright.text.tokens import NEW_LINE, SYMBOL, Tokens

_LENGTHS = (1, 3, 7, 12)
_STOPS = ".!?…。！？"


class Italics:
    declaration = Declaration(
        "italics",
        attributes=(
            Attribute("place in italics"),
            *(Attribute(f"italic run's {part}", (0,)) for part in ("start", "form", "lead")),
        ),
        carries="italic runs",
    )

    def read(self, tokens: Tokens) -> Evidence:
        place, start, form, lead = values = np.zeros((4, len(tokens)), np.int32)
        if not tokens.italics:
            return Evidence(attributes=list(values))
        openers = sentence_openers(tokens)
        for first, end in italic_runs(tokens):
            closes = _ends_sentence(tokens, end)
            kind = 2 * int(tokens.kinds[first]) + int(openers[first])
            place[first:end] = places(end - first)
            start[first:end] = kind
            form[first:end] = 16 * kind + 2 * bisect_left(_LENGTHS, end - first) + closes
            lead[first:end] = leading_word(tokens, first - 1)
        return Evidence(
            attributes=[combined(place), combined(place, start), combined(form), combined(start, lead)]
        )

    def save(self) -> SavedSource:
        return SavedSource("italics", {})


def _ends_sentence(tokens: Tokens, end: int) -> bool:
    if end == len(tokens) or tokens.gaps[end] >= NEW_LINE:
        return True
    around = (token for token in (end - 1, end) if tokens.kinds[token] == SYMBOL)
    return any(tokens.text[tokens.starts[token]] in _STOPS for token in around)


SOURCE = feature_switch("italics", lambda _: Italics(), {"italics": lambda _: Italics()})
