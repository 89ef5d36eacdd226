"""Two ways of writing names on which models that learnt from news go wrong."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import regex

from spanwright.kernels import Float32Array
from spanwright.model.outside.protocol import BEGINS, CONTINUES
from spanwright.text.labels import spelled_as
from spanwright.text.tokens import JOINED, NEW_LINE, UPPER, Tokens

# Several words in capitals, or one that is too long for most acronyms. Initials may stand among them.
_CAPITALS = regex.compile(r"\b\p{Lu}{2,}(?:(?:['’-]|\.?[^\S\n]+|\.)\p{Lu}+\b)+|\b\p{Lu}{5,}\b")
_AFTER_INITIAL = regex.compile(r"(?<=\p{Lu})\p{Lu}")


def finds_persons(labels: Collection[str]) -> bool:
    """Whether a model needs this help. To one for genes or drugs, capitals and hyphens mean other things."""
    return spelled_as("PERSON", labels) in labels


def recased(tokens: Tokens) -> Tokens:
    """Write "PRIYA RAMANATHAN" as "Priya Ramanathan", which is otherwise missed or taken for a firm."""

    def title(words: regex.Match[str]) -> str:
        # Offsets must stay, and the small form of İ has two code points.
        return _AFTER_INITIAL.sub(lambda letter: letter[0].lower()[0], words[0])

    return replace(tokens, text=_CAPITALS.sub(title, tokens.text))


def join_parts(tokens: Tokens, probabilities: Float32Array) -> None:
    """Make one entity of "J. R. McAllister-Byrne" where its parts have one label, in place.

    Training data such as CoNLL's tags only the start of a word, so a model has never been told what the
    hyphen in a name is, or the stop after an initial.
    """
    marks, gaps = tokens.letters[tokens.starts[1:-1]], tokens.gaps
    is_initial = (tokens.kinds == UPPER) & (tokens.ends - tokens.starts == 1)
    hyphens = np.isin(marks, [ord("-"), ord("'")]) & (gaps[2:] == JOINED)
    stops = (marks == ord(".")) & is_initial[:-2] & (gaps[2:] < NEW_LINE)
    links = 1 + np.flatnonzero((hyphens | stops) & (gaps[1:-1] == JOINED))
    by_label = probabilities.sum(axis=2)
    shared = np.minimum(by_label[links - 1], by_label[links + 1])
    for link, own in zip(links.tolist(), shared, strict=True):
        if own.max() > 0.5:
            probabilities[link : link + 2, :, BEGINS] = 0
            probabilities[link, :, CONTINUES], probabilities[link + 1, :, CONTINUES] = own, by_label[link + 1]
