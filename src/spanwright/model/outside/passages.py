"""Cutting a text into passages of limited length, at the places where a name is least likely to stand."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from spanwright.kernels import Int32Array
from spanwright.text.tokens import JOINED, LOWER, NEW_LINE, PARAGRAPH, SYMBOL, UPPER, Tokens

_LONGEST_ABBREVIATION = 4


def passages(tokens: Tokens, sentences: Iterable[Sequence[int]], size: int) -> Iterator[tuple[int, int]]:
    """Cover the sentences with ranges of tokens that have at most ``size`` characters, or one token."""
    stretches: list[list[int]] = []
    for first, end in sentences:
        if stretches and stretches[-1][1] == first:
            stretches[-1][1] = end
        else:
            stretches.append([first, end])
    ranks = _ranks(tokens)
    for first, end in stretches:
        while first < end:
            cut = max(int(tokens.ends.searchsorted(tokens.starts[first] + size, "right")), first + 1)
            if cut < end:
                cut -= int(ranks[cut : (first + cut) // 2 : -1].argmax())
            yield first, min(cut, end)
            first = cut


def text_of(tokens: Tokens, first: int, end: int) -> str:
    """Give the text of a range of tokens. Lone surrogates, which no other program takes, become "?"."""
    return tokens.text[tokens.starts[first] : tokens.ends[end - 1]].encode("utf-8", "replace").decode()


def _ranks(tokens: Tokens) -> Int32Array:
    """Per token: how good it is to cut before it."""
    opens = np.zeros(len(tokens), np.bool_)
    opens[tokens.sentence_edges()[:-1]] = True
    is_short = (tokens.kinds == UPPER) & (tokens.ends - tokens.starts <= _LONGEST_ABBREVIATION)
    opens &= ~np.roll(is_short, 2)  # as in "Dr. Lee"
    spaced = tokens.gaps != JOINED
    between_names = spaced & ((tokens.kinds == LOWER) | np.roll(tokens.kinds == SYMBOL, 1))
    signs = [tokens.gaps == PARAGRAPH, opens, tokens.gaps == NEW_LINE, between_names, spaced]
    return np.asarray(np.dot([16, 8, 4, 2, 1], signs), np.int32)
