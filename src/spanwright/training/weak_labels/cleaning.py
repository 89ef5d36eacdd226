"""Plain words, which labels that are noisy or silent would otherwise let pass for entities."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from spanwright.kernels import BoolArray
from spanwright.learners.protocol import Example
from spanwright.learners.tags import OUTSIDE
from spanwright.text.columns import END, FIRST
from spanwright.text.tokens import LOWER, SYMBOL, UPPER
from spanwright.training.corpus import FeaturizedDocument

_FEWEST_PLAIN_USES = 2

# A word in lower case, or a symbol, is common if so many gold documents have it.
_PLAIN, _COMMON = (LOWER, SYMBOL), 2


def without_plain_words(weak: Sequence[FeaturizedDocument]) -> list[FeaturizedDocument]:
    """Drop a span such as "He" or "Despite", if elsewhere the word is mostly unmarked and in lower case."""
    plain: Counter[int] = Counter()
    named: Counter[int] = Counter()
    openers = [_openers(each) for each in weak]
    for doc, opens in zip(weak, openers, strict=True):
        tokens, marked = doc.tokens, np.zeros(len(doc.tokens), np.bool_)
        for first, end, _ in doc.spans.tolist():
            marked[first:end] = True
        plain.update(tokens.words[(tokens.kinds == LOWER) & ~marked].tolist())
        alone = doc.spans[_is_one_word(doc), 0]
        named.update(tokens.words[alone[~opens[alone]]].tolist())
    cleaned = []
    for doc, opens in zip(weak, openers, strict=True):
        firsts = doc.spans[:, FIRST]
        words = doc.tokens.words[firsts].tolist()
        is_plain = np.array([plain[word] >= _FEWEST_PLAIN_USES + named[word] for word in words], np.bool_)
        cleaned.append(replace(doc, spans=doc.spans[~(is_plain & opens[firsts] & _is_one_word(doc))]))
    return cleaned


def _openers(doc: FeaturizedDocument) -> BoolArray:
    """The capitalised tokens that begin a sentence."""
    opens = np.zeros(len(doc.tokens), np.bool_)
    opens[[first for first, _ in doc.tokens.sentences()]] = True
    opens &= doc.tokens.kinds == UPPER
    return opens


def _is_one_word(doc: FeaturizedDocument) -> BoolArray:
    return np.asarray(doc.spans[:, END] - doc.spans[:, FIRST] == 1)


def with_common_words_outside(gold: Sequence[Example]) -> list[Example]:
    """Where gold is silent about a label, mark as outside the common words that are in no entity anywhere.

    Entities are mostly rare words. A label that is learnt from a few sentences has met few ordinary ones.
    """
    if all(each.unmarked_costs.all() for each in gold):
        return list(gold)
    used = np.concatenate([np.unique(each.tokens.words[np.isin(each.tokens.kinds, _PLAIN)]) for each in gold])
    words, documents = np.unique(used, return_counts=True)
    in_entities = np.concatenate([each.tokens.words[each.tags > OUTSIDE] for each in gold])
    common = np.setdiff1d(words[documents >= _COMMON], in_entities)

    def marked(example: Example) -> Example:
        plain = np.isin(example.tokens.words, common) & np.isin(example.tokens.kinds, _PLAIN)
        return replace(example, tags=np.where(plain, OUTSIDE, example.tags))

    return [each if each.unmarked_costs.all() else marked(each) for each in gold]
