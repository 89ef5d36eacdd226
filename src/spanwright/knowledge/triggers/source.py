"""Triggers: the words before a token that say whether an entity starts there."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, PositiveInt

from spanwright.kernels import BoolArray, Int32Array, Int64Array, UInt8Array, kernel, mix, text_key
from spanwright.knowledge.linguistic.analyser import Analyser
from spanwright.knowledge.linguistic.punctuation import quotation_marks, quotations, sentence_openers
from spanwright.knowledge.source import Attribute, Declaration, Evidence, SavedSource, SourceType
from spanwright.knowledge.values import combined
from spanwright.settings import Settings
from spanwright.text.normalization import plain_text
from spanwright.text.tokens import PARAGRAPH, SYMBOL, UNSPACED, UPPER, Tokens, tokenize

LONGEST_TRIGGER = 6
_RULE_LENGTHS = 3  # Longer rules share the last length's feature.
_WORD_REACH = 3
# A trigger's strength is how many of these its confidence exceeds, once that is discounted for low support.
_STRENGTHS = (0.2, 0.4, 0.6)
# Tokens back and ahead, and the steps in which the strengths of the trigger words among them are counted.
_TOPIC_WINDOWS = ((20, 1, (0, 2, 5)), (150, 150, (0, 3, 8, 16)))


class TriggerSettings(Settings):
    mine: bool = False
    path: Path | None = None
    reviewed: Path | None = None  # rows that overrule the mined or listed ones
    wider_context: bool = True
    min_support: PositiveInt = 3
    min_confidence: float = Field(default=0.5, gt=0, le=1)
    min_word_confidence: float = Field(default=0.15, gt=0, le=1)
    max_length: int | None = Field(default=None, ge=2, le=LONGEST_TRIGGER)


class Trigger(NamedTuple):
    """What stands before an entity.

    A rule is a phrase as it is written. A word is a lemma, and also acts from a short distance.
    """

    text: str
    label: str | None  # None: no entity starts after it
    kind: Literal["rule", "word"] = "rule"
    support: int | None = None
    confidence: float = 1.0
    example: str = ""


def overruled(triggers: Sequence[Trigger], reviewed: Sequence[Trigger]) -> list[Trigger]:
    """Put the reviewed triggers before the others, so that they decide, and the longest of them first.

    Rejecting a phrase says nothing against a longer one that ends in it, so that one goes first too.
    """
    rejected = tuple(each.text for each in reviewed if each.label is None)
    longer = (each for each in triggers if each.text.endswith(rejected) and each.text not in rejected)
    return [*sorted([*reviewed, *longer], key=lambda each: -len(each.text)), *triggers]


def contexts(tokens: Tokens) -> tuple[Int64Array, Int32Array]:
    """Per token: the hashes of the 1, 2, ... tokens before it (zero if too few), and the first of those.

    Quotation marks are passed over, so "w filmie Wesele" and "w filmie „Wesele”" are alike.
    """
    skipped = np.zeros(len(tokens), np.bool_)
    skipped[quotation_marks(tokens)] = True
    return _contexts(tokens.words, skipped, tokens.gaps)


class Triggers:
    """Triggers as features. Of the rules that fit a token, the first in their list decides."""

    def __init__(self, analyser: Analyser, wider_context: bool, rules: Int64Array, words: Int64Array) -> None:
        self.analyser = analyser
        self._wider_context = wider_context
        self._rules = rules  # columns of (hash, verdict, rank), sorted
        self._words = words
        names = ["trigger rule", "trigger word", *(f"trigger-{n}" for n in range(1, _RULE_LENGTHS + 1))]
        if wider_context:
            names += [
                "trigger of quotation",
                *(f"trigger words within {back}" for back, *_ in _TOPIC_WINDOWS),
            ]
        self.declaration = Declaration(
            "triggers",
            attributes=tuple(Attribute(name, (0,)) for name in names),
            carries=f"{rules.shape[1]:,} trigger rules and {words.shape[1]:,} trigger words, "
            f"stored as hashes{analyser.describe()}",
        )

    @classmethod
    def build(
        cls,
        triggers: Sequence[Trigger],
        labels: Sequence[str],
        analyser: Analyser,
        wider_context: bool = True,
    ) -> Self:
        tables: dict[str, dict[int, tuple[int, int]]] = {"rule": {}, "word": {}}
        for rank, trigger in enumerate(triggers):
            discount = 1.0 if trigger.support is None else trigger.support / (trigger.support + 3)
            strength = int(np.searchsorted(_STRENGTHS, trigger.confidence * discount))
            verdict = 1 if trigger.label is None else 4 * (labels.index(trigger.label) + 1) + strength
            text = plain_text(trigger.text).text
            if trigger.kind == "word":
                tokens = tokenize(text)
                marks = quotation_marks(tokens)
                word = next((each for at, each in enumerate(tokens.strings()) if at not in marks), text)
                keys = [text_key(word.lower()), int(analyser.lemmas(tokenize(word))[0])]
            else:
                before = contexts(tokenize(f"{' '.join(text.split())} x"))[0][-1]
                keys = before[before != 0][-1:].tolist()
            for key in filter(None, keys):
                tables[trigger.kind].setdefault(key, (verdict, rank))
        rules, words = (
            np.array([(key, *table[key]) for key in sorted(table)], np.int64).reshape(-1, 3).T.copy()
            for table in tables.values()
        )
        return cls(analyser, wider_context, rules, words)

    def replaced(self, triggers: Sequence[Trigger], labels: Sequence[str]) -> Self:
        """A source with the same attributes and other triggers."""
        return self.build(triggers, labels, self.analyser, self._wider_context)

    def read(self, tokens: Tokens) -> Evidence:
        decided, nearby, *by_length = self._fire(tokens)
        capital = tokens.kinds == UPPER
        wider = _wider_context(tokens, decided, nearby) if self._wider_context else []
        return Evidence(
            attributes=[combined(decided, capital), combined(nearby, capital), *by_length, *wider]
        )

    def fires(self, tokens: Tokens) -> BoolArray:
        """Per token: whether a rule, or else the word just before, says that an entity starts there."""
        decided, nearby = self._fire(tokens)[:2]
        fires: BoolArray = np.where(decided > 0, decided > 1, (nearby % 4 == 1) & (nearby // 4 > 1))
        return fires

    def save(self) -> SavedSource:
        state = {"analyser": self.analyser.save(), "wider_context": self._wider_context}
        return SavedSource("triggers", state, {"rules": self._rules, "words": self._words})

    @classmethod
    def load(cls, saved: SavedSource) -> Self:
        return cls(Analyser.load(saved.state["analyser"]), saved.state["wider_context"], **saved.tensors)

    def _fire(self, tokens: Tokens) -> Int32Array:
        lemmas = np.ascontiguousarray(self.analyser.lemmas(tokens))
        return _fire(contexts(tokens)[0], lemmas, tokens.kinds, tokens.gaps, self._rules, self._words)


def _wider_context(tokens: Tokens, decided: Int32Array, nearby: Int32Array) -> list[Int32Array]:
    """Spread each trigger over its quotation, and count the trigger words nearby.

    A trigger speaks for a whole quotation. And where trigger words abound, what stands out is likelier.
    """
    of_quotation = np.zeros(len(tokens), np.int32)
    stands_out = ((tokens.kinds == UPPER) & ~sentence_openers(tokens)).astype(np.int32)
    for first, end in quotations(tokens):
        of_quotation[first:end], stands_out[first:end] = max(decided[first], nearby[first] // 4), 2
    verdicts, distances = np.divmod(nearby, 4)
    passed = np.zeros(len(tokens) + 1, np.int64)
    passed[1:] = np.cumsum((verdicts % 4 + 1) * ((distances == 1) & (verdicts > 1)))
    places = np.arange(len(tokens))
    values = [of_quotation]
    for back, ahead, steps in _TOPIC_WINDOWS:
        strength = passed[np.minimum(places + ahead, len(tokens))] - passed[np.maximum(places - back, 0)]
        values.append(combined(stands_out, np.searchsorted(steps, strength)))
    return values


@kernel
def _contexts(words: Int64Array, skipped: BoolArray, gaps: UInt8Array) -> tuple[Int64Array, Int32Array]:
    keys = np.zeros((len(words), LONGEST_TRIGGER), np.int64)
    firsts = np.zeros((len(words), LONGEST_TRIGGER), np.int32)
    for token in range(len(words)):
        key, length, earlier = 0, 0, token
        while not skipped[token] and length < LONGEST_TRIGGER and earlier and gaps[earlier] != PARAGRAPH:
            earlier -= 1
            if not skipped[earlier]:
                key = mix(key, words[earlier])
                keys[token, length], firsts[token, length] = key, earlier
                length += 1
    return keys, firsts


@kernel
def _column_of(table: Int64Array, key: int) -> int:
    column = int(np.searchsorted(table[0], key))
    return column if key and column < table.shape[1] and table[0, column] == key else -1


@kernel
def _fire(
    before: Int64Array,
    lemmas: Int64Array,
    kinds: UInt8Array,
    gaps: UInt8Array,
    rules: Int64Array,
    words: Int64Array,
) -> Int32Array:
    """Rows: the deciding rule's verdict; the nearest trigger word's, with its distance; each length's."""
    fired = np.zeros((2 + _RULE_LENGTHS, len(lemmas)), np.int32)
    word_verdict, distance = 0, _WORD_REACH
    for token in range(len(lemmas)):
        rank = -1
        for length in range(LONGEST_TRIGGER):
            rule = _column_of(rules, before[token, length])
            if rule >= 0:
                in_words = length // 2 if kinds[token] == UNSPACED else length
                fired[2 + min(in_words, _RULE_LENGTHS - 1), token] = rules[1, rule]
                if rank < 0 or rules[2, rule] < rank:
                    fired[0, token], rank = rules[1, rule], rules[2, rule]
        if gaps[token] == PARAGRAPH:
            distance = _WORD_REACH
        if kinds[token] != SYMBOL:
            distance += 1
            if distance <= _WORD_REACH:
                fired[1, token] = 4 * word_verdict + distance
            word = _column_of(words, lemmas[token])
            if word >= 0:
                word_verdict, distance = words[1, word], 0
    return fired


class TriggerKeys(Settings):
    triggers: TriggerSettings = TriggerSettings()


# Training builds the triggers, since they need the labels and the other sources' matches.
SOURCE = SourceType(TriggerKeys, lambda *_: [], {"triggers": Triggers.load})
