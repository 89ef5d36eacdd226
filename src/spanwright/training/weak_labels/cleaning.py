"""The commonest fault of labels that were made by matching a list: a plain word that opens a sentence."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from spanwright.kernels import BoolArray
from spanwright.text.tokens import LOWER, UPPER
from spanwright.training.corpus import FeaturizedDocument

_FEWEST_PLAIN_USES = 2


def without_plain_words(weak: Sequence[FeaturizedDocument]) -> list[FeaturizedDocument]:
    """Drop a span such as "He" or "Despite", if elsewhere the word is mostly unmarked and in lower case."""
    plain: Counter[int] = Counter()
    named: Counter[int] = Counter()
    openers = [_openers(each) for each in weak]
    for reading, opens in zip(weak, openers, strict=True):
        tokens, marked = reading.tokens, np.zeros(len(reading.tokens), np.bool_)
        for first, end, _ in reading.spans.tolist():
            marked[first:end] = True
        plain.update(tokens.words[(tokens.kinds == LOWER) & ~marked].tolist())
        alone = reading.spans[_is_one_word(reading), 0]
        named.update(tokens.words[alone[~opens[alone]]].tolist())
    cleaned = []
    for reading, opens in zip(weak, openers, strict=True):
        firsts = reading.spans[:, 0]
        words = reading.tokens.words[firsts].tolist()
        is_plain = np.array([plain[word] >= _FEWEST_PLAIN_USES + named[word] for word in words], np.bool_)
        cleaned.append(
            replace(reading, spans=reading.spans[~(is_plain & opens[firsts] & _is_one_word(reading))])
        )
    return cleaned


def _openers(reading: FeaturizedDocument) -> BoolArray:
    """The capitalised tokens that begin a sentence."""
    opens = np.zeros(len(reading.tokens), np.bool_)
    opens[[first for first, _ in reading.tokens.sentences()]] = True
    opens &= reading.tokens.kinds == UPPER
    return opens


def _is_one_word(reading: FeaturizedDocument) -> BoolArray:
    return np.asarray(reading.spans[:, 1] - reading.spans[:, 0] == 1)
