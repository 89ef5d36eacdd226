"""A new learner needs its own code and one line in the table, and nothing else."""

import copy
import json
from dataclasses import replace

import numpy as np
import pytest

import spanwright
from spanwright.errors import UsageError
from spanwright.kernels.simd import padded
from spanwright.learners.catalog import LEARNERS
from spanwright.learners.crf.features import count_frequencies
from spanwright.learners.protocol import LearnerType
from spanwright.learners.tags import OUTSIDE, tag_count
from spanwright.settings import Settings


class MemorySettings(Settings):
    strength: float = 5.0


def words(tokens):
    return [tokens.text[start:end] for start, end in zip(tokens.starts, tokens.ends, strict=True)]


class Memory:
    """Gives each word the tag that it last had. It is its own tagger."""

    def __init__(self, strength, tags, tag_of, frequencies):
        self.strength, self.tag_of, self.frequencies = strength, tag_of, frequencies
        self.transitions = np.zeros((tags, tags), np.float32)

    @classmethod
    def untrained(cls, settings, label_count, attributes, texts):
        return cls(settings.strength, tag_count(label_count), {}, count_frequencies(texts))

    @classmethod
    def load(cls, state, tensors):
        return cls(state["strength"], state["tags"], state["tag_of"], tensors["frequencies"])

    def learn(self, examples, random):
        for example in examples:
            pairs = zip(words(example.tokens), example.tags.tolist(), strict=True)
            self.tag_of |= {word: tag for word, tag in pairs if tag > OUTSIDE}

    def branch(self):
        return copy.deepcopy(self)

    tagger = branch

    def scores(self, tokens, attributes):
        scores = np.zeros((len(tokens), padded(len(self.transitions))), np.float32)
        scores[range(len(tokens)), [self.tag_of.get(word, OUTSIDE) for word in words(tokens)]] = self.strength
        return scores

    def save(self):
        state = {"strength": self.strength, "tags": len(self.transitions), "tag_of": self.tag_of}
        return {"kind": "memory", **state}, {"frequencies": self.frequencies}


LEARNER = LearnerType(kind="memory", settings=MemorySettings, train=Memory.untrained, load=Memory.load)


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setitem(LEARNERS, "memory", LEARNER)
    lines = [
        json.dumps(
            {"text": f"On day {day} we saw Oslo.", "spans": [{"start": 16, "end": 20, "label": "LOC"}]}
        )
        for day in range(8)
    ]
    (tmp_path / "gold.jsonl").write_text("\n".join(lines))
    (tmp_path / "spanwright.toml").write_text(
        '[data]\ngold = ["gold.jsonl"]\n[learner]\nname = "memory"\n[learner.memory]\nstrength = 9\n'
    )
    return tmp_path


def test_it_is_chosen_trained_saved_and_loaded(project, cli):
    result = cli("train", project, "-o", project / "model")
    assert result.status == 0, result.err
    model = spanwright.load(project / "model")
    assert isinstance(model.tagger, Memory)
    assert model.tagger.strength == 9
    spans = model("From Bergen to Oslo.").spans
    assert [(span.text, span.label, span.source) for span in spans] == [("Oslo", "LOC", "memory")]
    assert model.card.scores["final model"]["LOC"] == 100


def test_its_keys_are_checked(project):
    with pytest.raises(UsageError, match=r"learner\.memory.*did you mean 'strength'"):
        spanwright.train(project, set={"learner.memory.strenght": 1})
    with pytest.raises(UsageError, match=r"the learner memory has no such key.*learner\.crf\.l2"):
        spanwright.train(project, set={"learner.l2": 1})


def test_its_extra_is_asked_for(project, monkeypatch):
    monkeypatch.setitem(LEARNERS, "memory", replace(LEARNER, extra=("recall", "no_such_module")))
    with pytest.raises(UsageError, match=r"memory, which uses no_such_module, needs the extra \[recall\]"):
        spanwright.train(project)
