"""Mining triggers from labelled documents and from the knowledge's hits in raw text."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from spanwright.kernels import BoolArray, Int32Array, Int64Array
from spanwright.knowledge.linguistic.analyser import Analyser
from spanwright.knowledge.triggers.association_rules import (
    DEFAULT,
    AssociationRule,
    Cases,
    build_classifier,
    frequent_rules,
)
from spanwright.knowledge.triggers.source import Trigger, TriggerSettings, contexts
from spanwright.text.columns import END, FIRST
from spanwright.text.tokens import SYMBOL, UNSPACED, Tokens

_WORDS, _CHARACTERS = 3, 5  # the longest context, unless the project says otherwise
# Tokens of a kind (capitalised, a number, ...) that starts a smaller share of the entities are no cases.
_USUAL_START = 0.1
# Hits in raw text are incomplete. The best so many contexts are taken to have this confidence in truth.
_BEST_CONTEXTS, _BEST_CONFIDENCE = 10, 0.9


class LabelledText(NamedTuple):
    """A text with its entities, as rows of (first, end, label). In gold they are complete."""

    tokens: Tokens
    spans: Int32Array
    is_gold: bool


class TriggerMiner:
    """Turns texts into cases once, and mines any part of them."""

    def __init__(
        self,
        texts: Sequence[LabelledText],
        labels: Sequence[str],
        analyser: Analyser,
        settings: TriggerSettings,
    ) -> None:
        self._texts = texts
        self._labels = labels
        self._analyser = analyser
        self._settings = settings
        starts = np.bincount(
            np.concatenate([each.tokens.kinds[each.spans[:, FIRST]] for each in texts]), minlength=256
        )
        self._may_start = starts > _USUAL_START * starts.sum()
        self._length = settings.max_length or (_CHARACTERS if starts.argmax() == UNSPACED else _WORDS)
        parts = [self._cases_of(each) for each in texts]
        self._text_of = np.repeat(np.arange(len(texts)), [len(part[0]) for part in parts])
        self._token_of, self._firsts, phrases, self._lemmas, classes = map(
            np.concatenate, zip(*parts, strict=True)
        )
        is_gold = np.array([each.is_gold for each in texts])[self._text_of]
        cases = Cases(phrases, classes, np.ones(len(classes)))
        unmarked = _weight_of_unmarked(cases.only(~is_gold))
        self._cases = cases._replace(weights=np.where(is_gold | (classes != DEFAULT), 1.0, unmarked))

    def mine(self, without: Sequence[int] | Int64Array = ()) -> list[Trigger]:
        """Rules in order of precedence, then words. ``without`` has the numbers of texts to leave out."""
        settings = self._settings
        kept: BoolArray = ~np.isin(self._text_of, without)
        numbers, cases = np.flatnonzero(kept), self._cases.only(kept)
        rules = build_classifier(cases, settings.min_support, settings.min_confidence)
        by_lemma = cases._replace(contexts=self._lemmas[kept, None])
        words = frequent_rules(by_lemma, settings.min_support, settings.min_word_confidence)
        return [
            self._spelt_out(rule, numbers[rule.example], is_word)
            for found, is_word in ((rules, False), (words, True))
            for rule in found
        ]

    def _cases_of(
        self, text: LabelledText
    ) -> tuple[Int64Array, Int32Array, Int64Array, Int64Array, Int32Array]:
        tokens = text.tokens
        phrases, firsts = contexts(tokens)
        classes = np.full(len(tokens), DEFAULT, np.int32)
        is_case = self._may_start[tokens.kinds] & (phrases[:, 0] != 0)
        for first, end, label in text.spans[:, :3].tolist():
            classes[first], is_case[first + 1 : end] = label, False
        chosen = np.flatnonzero(is_case)
        before = firsts[chosen, 0]
        lemmas = self._analyser.lemmas(tokens)[before] * (tokens.kinds[before] != SYMBOL)
        return (
            chosen,
            firsts[chosen, : self._length],
            phrases[chosen, : self._length],
            lemmas,
            classes[chosen],
        )

    def _spelt_out(self, rule: AssociationRule, case: int, is_word: bool) -> Trigger:
        (tokens, spans, _), token = self._texts[self._text_of[case]], self._token_of[case]
        first, last = self._firsts[case, [rule.length - 1, 0]]
        text = " ".join(tokens.text[tokens.starts[first] : tokens.ends[last]].lower().split())
        if is_word:
            text = self._analyser.citation_form(text)
        end = max(spans[spans[:, FIRST] == token, END], default=token + 1)
        left, start, stop = tokens.starts[max(first - 3, 0)], tokens.starts[token], tokens.ends[end - 1]
        right = tokens.ends[min(end + 2, len(tokens) - 1)]
        example = f"{tokens.text[left:start]}[{tokens.text[start:stop]}]{tokens.text[stop:right]}"
        label = None if rule.predicts == DEFAULT else self._labels[rule.predicts]
        figures = rule.support, rule.confidence
        return Trigger(text, label, "word" if is_word else "rule", *figures, " ".join(example.split()))


def _weight_of_unmarked(raw: Cases) -> float:
    """How much a token of raw text counts as evidence of "no entity", when most entities go unmarked."""
    rules = frequent_rules(raw._replace(contexts=raw.contexts[:, :1]), 3, 0)
    if not rules:
        return 1.0
    # Ten more misses for each, so that a context is not among the best by luck.
    best = sorted(rules, key=lambda rule: -rule.support / (rule.support / max(rule.confidence, 1e-3) + 10))
    rate = float(np.median([max(rule.confidence, 1e-3) for rule in best[:_BEST_CONTEXTS]]))
    if rate >= _BEST_CONFIDENCE:
        return 1.0
    return rate / (1 - rate) * (1 - _BEST_CONFIDENCE) / _BEST_CONFIDENCE
