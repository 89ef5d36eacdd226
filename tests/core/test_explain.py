import json
import math
from dataclasses import replace

import numpy as np
import pytest

import spanwright
from spanwright import UsageError
from spanwright.model.cascade import Cascade

TEXT = "The Quiet Meridian sailed with Captain Elsa Norwick.\r\nThe cook\r\nleft, and Elsa Norwick stayed."


@pytest.fixture(scope="module")
def judgments():
    return spanwright.load("zh-judgments")


def test_the_weights_add_up_to_the_models_own_figures(model):
    explained = spanwright.explain(model, TEXT).spans
    assert tuple(each.span for each in explained if each.tagged) == model(TEXT).spans != ()
    for each in explained:
        assert sum(each.features.values()) == pytest.approx(each.margin, abs=0.02)
        assert not [name for name in each.features if "as a whole" in name]
    # With no rival, the document pass's weights give the score itself.
    [alone] = spanwright.explain(model, "Captain Norwick", "Norwick", label="PERSON").spans[-1:]
    _, offset, slope, of_learner = model.document_pass.calibration
    odds = sum(alone.signals.values()) + sum(alone.sources.values())
    odds = slope * min(odds, math.asinh(odds)) + offset + of_learner * max(alone.margin, 0)
    assert 1 / (1 + math.exp(-odds)) == pytest.approx(alone.span.score, abs=0.05)


def test_a_rule_and_a_repeat_are_named(judgments):
    first, second = spanwright.explain(judgments, "原告王小明，男。\n后来王小明离开。", "王小明").spans
    assert "party" in first.sources
    assert first.features["source rules"] > 0
    assert (second.sources, second.signals["a source matches the same words elsewhere"] > 0) == ({}, True)


def test_why_a_span_is_missed(model):
    def reasons(*arguments, **options):
        spans = spanwright.explain(model, TEXT, *arguments, **options).spans
        return [each.reason for each in spans if not each.tagged]

    assert "all but rules it out" in reasons("stayed")[0]
    assert "cuts a word" in reasons("stay")[0]
    assert "overlaps PERSON 'Elsa Norwick'" in reasons((39, 43))[0]
    assert "threshold of 1.00" in reasons("Elsa Norwick", threshold=1)[0]
    assert spanwright.explain(model, TEXT, "cook left").spans[0].features["a line break inside it"] == -2
    with pytest.raises(UsageError, match="no words at 'whale'"):
        reasons("whale")
    assert spanwright.explain(model, " ").spans == []


def test_other_learners_and_cascades(model):
    class Network:
        transitions, frequencies, scores = (
            getattr(model.tagger, name) for name in ("transitions", "frequencies", "scores")
        )

    class WithVectors(Network):
        sparse = model.tagger

        def score_parts(self, tokens, attributes):
            extra = np.zeros_like(self.sparse.scores(tokens, attributes))
            extra[:, 0] = -0.25
            return {"vectors": extra}

    def features(model):
        return spanwright.explain(model, TEXT, (39, 51)).spans[0].features

    assert features(replace(model, tagger=WithVectors()))["vectors"] == 0.5
    network = replace(model, tagger=Network(), document_pass=None)
    assert "the crf as a whole" in features(network)
    assert "the crf as a whole" in features(Cascade.of(model, network, -1))
    assert features(Cascade.of(model, network, 9)) == features(model)


def test_the_command(cli, model_folder, harbour):
    out = cli("explain", model_folder, TEXT * 9, "--span", "Elsa Norwick", "--top", 99).out
    assert 'word-1 "Captain"' in out
    assert "Document signals" in out
    record = json.loads(cli("explain", model_folder, harbour / "new.txt", "--json").out)
    assert record["spans"][0]["features"]


def test_the_second_model_of_a_cascade_gets_the_italics(model):
    seen = []

    class Watching:
        transitions, frequencies = model.tagger.transitions, model.tagger.frequencies

        def scores(self, tokens, attributes):
            seen.append(tokens.italics)
            return model.tagger.scores(tokens, attributes)

    cascade = Cascade.of(model, replace(model, tagger=Watching()), -1)
    spanwright.explain(cascade, spanwright.Document(TEXT, italics=((4, 18),)))
    assert len(seen) > 1 and all(list(italics) == [(4, 18)] for italics in seen)
