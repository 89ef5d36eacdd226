"""Quotation structure as features: each token of a quotation sees the whole of it, and what leads to it."""

from bisect import bisect_left

import numpy as np

from spanwright.kernels import text_key
from spanwright.knowledge.linguistic.punctuation import quotations, sentence_openers
from spanwright.knowledge.source import Attribute, Declaration, Evidence, SavedSource, feature_switch
from spanwright.knowledge.values import combined, places
from spanwright.text.tokens import SYMBOL, UNSPACED, UPPER, Tokens

_LENGTHS = (1, 3, 6, 12)
_LONGEST = 40  # A longer quotation is speech, and its words are no likelier to be a name.
_LIST_GAP = 6  # Quotations this close are items of one list, which the same word introduces.


class Quotes:
    declaration = Declaration(
        "quotes",
        attributes=(
            Attribute("place in quotation"),
            *(Attribute(f"quotation's {part}", (0,)) for part in ("start", "form", "mark", "lead", "sequel")),
        ),
        carries="quotation structure",
    )

    def read(self, tokens: Tokens) -> Evidence:
        place, start, form, mark, lead, sequel = np.zeros((6, len(tokens)), np.int64)
        openers = sentence_openers(tokens)
        last_end, leading = -_LIST_GAP, 0
        for first, end in quotations(tokens):
            if end - first > _LONGEST:
                continue
            kinds = tokens.kinds[first:end]
            inside = tokens.text[tokens.starts[first] : tokens.ends[end - 1]]
            if not 0 < first - last_end < _LIST_GAP or tokens.kinds[first - 2] != SYMBOL:
                leading = leading_word(tokens, first - 2)
            length = (end - first) // 2 if kinds[0] == UNSPACED else end - first
            place[first:end] = places(end - first)
            start[first:end] = 2 * int(kinds[0]) + openers[first]
            form[first:end] = (
                8 * bisect_left(_LENGTHS, length)
                + 4 * (kinds[0] == UPPER)
                + 2 * bool((kinds[1:] == UPPER).any())
                + any(stop in inside for stop in ",.!?，。！？")
            )
            # Which of the other marks a writer uses is a matter of style, but these mean a title.
            mark[first:end] = tokens.text[tokens.starts[first - 1]] in "《〈『"
            lead[first:end] = leading
            sequel[first:end] = tokens.shapes[end + 1] if end + 1 < len(tokens) else 0
            last_end = end
        quoted = place > 0
        return Evidence(
            attributes=[
                combined(place),
                combined(place, start),
                combined(place, form),
                combined(quoted, mark),
                combined(quoted, lead),
                combined(quoted, sequel, start),
            ]
        )

    def save(self) -> SavedSource:
        return SavedSource("quotes", {})


def leading_word(tokens: Tokens, token: int) -> int:
    """The first five letters of the word before, which stand in for its stem."""
    for earlier in range(token, max(token - 2, -1), -1):
        if tokens.kinds[earlier] != SYMBOL:
            return text_key(tokens.text[tokens.starts[earlier] : tokens.ends[earlier]][:5].lower())
    return 0


SOURCE = feature_switch("quotes", lambda _: Quotes(), {"quotes": lambda _: Quotes()})
