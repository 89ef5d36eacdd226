"""What is learnt from raw text, and what happens when it does harm."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import spanwright
from spanwright import Document, Span, read_documents
from spanwright.learners.crf import features
from spanwright.text.tokens import tokenize
from spanwright.training.trainer import F1, Trained, Trainer

QUICK = {"training.report": False}
WORDS = ["".join(letters) for letters in product("bdfgklmnpr", "aeiou", "stvz", "aeiou")]


def sentence(before, word, after, is_entity):
    span = Span(len(before), len(before) + len(word), "THING", word)
    return Document(before + word + after, (span,) * is_entity)


def test_words_that_raw_text_uses_alike_are_tagged_alike():
    """Only the raw text tells the two kinds of word apart, and in a context that the gold lacks."""
    words = np.random.default_rng(0).permutation(WORDS).tolist()
    things, others = words[:300], words[300:600]
    raw = [Document(f"we eat {word} daily. " * 3) for word in things]
    raw += [Document(f"they can {word} fast. " * 3) for word in others]
    raw += [Document(f"see {word} here") for word in words[:600]]
    gold = [sentence("see ", word, " here", word in things) for word in things[:30] + others[:30]]

    def share_right(clusters):
        settings = QUICK | {
            "training.rounds": 0,
            "training.document_pass": False,
            "learner.clusters": clusters,
        }
        model = spanwright.train(gold=gold, raw=raw, set=settings)
        return np.mean(
            [bool(model(f"see {word} here").spans) == (word in things) for word in things[30:] + others[30:]]
        )

    assert share_right(True) > 0.9 > 0.7 > share_right(False)


def test_scripts_without_spaces_are_told_apart():
    tokens = tokenize("漢かカ한ก")
    description = features.describe(tokens, np.zeros((5, 0), np.int32), features.count_frequencies([]))
    values = description[:, features.REACH : -features.REACH]
    assert len(set(values[features.SCRIPT])) == 5
    assert len(set(values[features.SHAPE])) == 1  # as stored models expect


def test_held_out_names_do_not_come_back_through_the_raw_text(monkeypatch):
    """Nothing but its spelling marks a word as an entity, so a model that lacks it can only guess."""
    words = np.random.default_rng(0).permutation(WORDS).tolist()[:80]
    gold = [sentence("see ", word, " here", number < 24) for number, word in enumerate(words)]
    f1s, measure = [], Trainer.f1
    monkeypatch.setattr(Trainer, "f1", lambda *given: f1s.append(measure(*given)) or f1s[-1])
    spanwright.train(gold=gold, raw=[Document(f"see {word} here now") for word in words * 3], set=QUICK)
    before, after = f1s
    assert after.value < before.value + 15


def test_a_round_that_hurts_is_dropped(harbour, monkeypatch):
    def untrained(self, teacher, step):
        return Trained(self.blank.tagger(), [(self.blank.tagger(), gold) for _, gold in teacher.held_out])

    data = {"gold": harbour / "gold.jsonl", "raw": harbour / "raw.jsonl"}
    before = spanwright.train(**data, set=QUICK | {"training.rounds": 0})
    monkeypatch.setattr(Trainer, "self_trained", untrained)
    model = spanwright.train(**data, set=QUICK)
    assert "the model from before it was kept" in model.card.facts["Self-training"]
    assert replace(model, card=before.card).checksum == before.checksum


def test_a_loss_within_the_noise_drops_nothing():
    before = F1(80.0, np.zeros(4))
    assert F1(77.0, np.array([1, -1, 0, 0])).is_clearly_below(before)
    assert not F1(77.0, np.array([1, -1, 1, -1])).is_clearly_below(before)
    assert not F1(79.6, np.zeros(4)).is_clearly_below(before)


@pytest.mark.parametrize("rules", [[], [{"name": "tug", "label": "VESSEL", "pattern": r"Tug (\w+)"}]])
def test_raw_text_that_loses_in_the_table_is_given_up(harbour, monkeypatch, rules):
    monkeypatch.setattr(Trainer, "self_trained", lambda self, *_: Trained(self.blank.tagger()))
    gold = list(read_documents(harbour / "gold.jsonl"))
    data = {"gold": gold[:14], "dev": gold[14:], "set": {"rules": rules}}
    model = spanwright.train(**data, raw=harbour / "raw.jsonl")
    scores = {name: each["all labels"] for name, each in model.card.scores.items()}
    assert scores["final model"] == round(spanwright.evaluate(model, gold[14:]).micro.f1, 1)
    assert scores["final model"] > scores["with raw text"]
    assert "trained without it" in model.card.facts["Raw text"]
    assert model.card.documents["raw"] == 0
