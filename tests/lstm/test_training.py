"""The LSTMs behind the commands and functions that users call."""

import json
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import spanwright
from spanwright import Document, UsageError
from spanwright.api import assemble_project
from spanwright.learners.lstm.learner import LstmLearner
from spanwright.learners.lstm.tagger import score_sentences


class Interruption(Exception):
    pass


def stop_at(step_name):
    def listen(step, done, total):
        if step.startswith(step_name) and done:
            raise Interruption

    return listen


@pytest.fixture(scope="module")
def trained(tmp_path_factory, files, tiny):
    """The default aux-lstm: its folder, the model, and the learner that made it."""
    folder, learners, tagger = tmp_path_factory.mktemp("trained") / "model", [], LstmLearner.tagger
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(LstmLearner, "tagger", lambda self: learners.append(self) or tagger(self))
        model = spanwright.train(
            output=folder,
            recipe="zh-judgments",
            label="PERSON",
            gold=files["gold"],
            raw=files["raw"],
            learner="aux-lstm",
            set=tiny | {"training.rounds": 1},
        )
    return SimpleNamespace(folder=folder, model=model, learner=learners[-1])


def test_the_network_itself_learns_names_that_no_rule_marks(trained, files):
    alone = replace(trained.model, document_pass=None)
    assert spanwright.evaluate(alone, files["test"]).micro.f1 > 90
    assert trained.model.card.learner == "aux-lstm"
    assert [path.name for path in trained.folder.parent.iterdir()] == ["model"]


def test_the_saved_model_gives_the_spans_of_pytorch(trained, judgments, by_pytorch):
    network = trained.learner.result.eval()
    tagger = SimpleNamespace(
        transitions=network.transitions().numpy(force=True),
        scores=lambda *text: score_sentences(by_pytorch(network), trained.learner._encoder, *text, 5),
    )
    loaded = replace(spanwright.load(trained.folder), document_pass=None)
    for document in judgments(10, 7):
        spans = [span[:3] for span in loaded(document).spans]
        assert spans and spans == [span[:3] for span in replace(loaded, tagger=tagger)(document).spans]


def run_without(modules, *arguments):
    blocked = f"import sys; sys.modules.update(dict.fromkeys({modules!r}))"
    command = [sys.executable, "-c", f"{blocked}; from spanwright.cli.app import main; main()"]
    return subprocess.run([*command, *map(str, arguments)], capture_output=True, text=True, check=False)


def test_tagging_needs_no_pytorch(trained, files):
    result = run_without(["torch", "gensim", "onnx"], "tag", trained.folder, files["test"])
    assert result.returncode == 0, result.stderr
    first = json.loads(result.stdout.splitlines()[0])
    assert [span["text"] for span in first["spans"]] == [
        span.text for span in trained.model(first["text"]).spans
    ]


def test_missing_extras_name_their_install_commands(trained, files, cli, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    status, _, err = cli("train", "--gold", files["gold"], "--learner", "lstm", "-o", tmp_path / "model")
    assert status == 2 and 'pip install ".[neural]"' in err and "Epoch" not in err
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    status, _, err = cli("tag", trained.folder, files["test"])
    assert status == 2 and 'pip install ".[onnx]"' in err


def test_documents_of_any_length(trained, judgments):
    document = judgments(1, 7)[0]
    assert trained.model("").spans == trained.model("。").spans == ()
    spans = trained.model("驳回起诉" * 20_000 + "。" + document.text).spans
    assert [span.text for span in spans][-len(document.spans) :] == [span.text for span in document.spans]


def test_the_model_holds_no_name(trained, files):
    saved = b"".join(path.read_bytes() for path in trained.folder.iterdir())
    names = {span.text for each in spanwright.read_documents(files["gold"]) for span in each.spans}
    assert not [name for name in names if name.encode() in saved or name.encode("utf-32-le") in saved]


def test_spelling_tells_unseen_words_apart_in_a_spaced_script(reports, tiny):
    model = spanwright.train(gold=reports(40, 0), learner="lstm", set=tiny | {"learner.epochs": 5})
    assert model.labels == ("DRUG", "TOWN")
    assert spanwright.evaluate(model, reports(20, 1)).micro.f1 > 90


def test_weak_labels_alone_are_enough(judgments, files, tiny):
    model = spanwright.train(weak=judgments(30, 0), learner="aux-lstm", set=tiny)
    assert spanwright.evaluate(model, files["test"]).micro.f1 > 80


@pytest.mark.parametrize("recipe", ["zh-judgments-paper", "zh-judgments"])
def test_a_resumed_run_gives_the_same_model(recipe, files, tiny, tmp_path):
    def train(name, progress=None):
        data = {"gold": files["gold"], "raw": files["raw"], "label": "PERSON", "learner": "aux-lstm"}
        settings = tiny | {"learner.epoch_steps": 12}
        spanwright.train(output=tmp_path / name, recipe=recipe, **data, set=settings, progress=progress)
        return (tmp_path / name / "weights.safetensors").read_bytes()

    with pytest.raises(Interruption):
        train("resumed", stop_at("Epoch 2"))
    steps = []
    assert train("resumed", lambda step, *_: steps.append(step)) == train("whole")
    assert not [step for step in steps if step.startswith("Epoch 1") or "word2vec" in step]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["resumed", "whole"]


def test_a_checkpoint_of_other_data_is_not_resumed(judgments, tiny, tmp_path):
    options = {"output": tmp_path / "model", "learner": "lstm", "set": tiny | {"learner.epoch_steps": 2}}
    with pytest.raises(Interruption):
        spanwright.train(gold=judgments(6, 0), progress=stop_at("Epoch 2"), **options)
    with pytest.raises(Interruption):
        spanwright.train(gold=judgments(6, 1), progress=stop_at("Epoch 1"), **options)


def test_a_file_in_the_checkpoints_place_is_not_overwritten(files, tiny, tmp_path):
    (tmp_path / "model.checkpoint").write_text("my notes")
    with pytest.raises(UsageError, match="holds something else"):
        spanwright.train(output=tmp_path / "model", gold=files["gold"], learner="lstm", set=tiny)
    assert (tmp_path / "model.checkpoint").read_text() == "my notes"


def test_training_stops_once_dev_no_longer_improves(files, tiny):
    steps = set()
    model = spanwright.train(
        gold=files["gold"],
        dev=files["dev"],
        learner="lstm",
        set=tiny | {"learner.epochs": 40, "learner.patience": 30, "learner.tolerance": 0},
        progress=lambda step, *_: steps.add(step),
    )
    assert 2 <= sum(step.startswith("Epoch") for step in steps) < 15
    assert spanwright.evaluate(model, files["dev"]).micro.f1 > 80


def test_training_leaves_the_callers_random_state_alone(files, tiny):
    before = torch.get_rng_state()
    spanwright.train(gold=files["gold"], learner="lstm", set=tiny | {"learner.epoch_steps": 1})
    assert torch.equal(before, torch.get_rng_state())
    assert np.float32(1e-39) * np.float32(1) > 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            ["--set", "learner.main_weight=1.5"],
            "learner.main_weight: Input should be less than or equal to 1",
        ),
        (["--set", "learner.lstm.main_weight=-0.1"], "greater than or equal to 0"),
        (["--set", "learner.main_weight=nan"], "learner.main_weight"),
        (["--set", "learner.hiden_size=3"], "did you mean 'hidden_size'"),
        (["--set", "learner.answer_dropout=0.1"], "learner.crf.answer_dropout"),
        (["--learner", "crf", "--set", "learner.window=1"], "learner.lstm.window"),
        (["--set", "training.strategy=staged"], "is for the CRF"),
        ([], "auto-annotated text, and there is none"),
    ],
)
def test_wrong_usage_is_told_before_any_training(arguments, message, cli, files, tmp_path):
    paper = ["--recipe", "zh-judgments-paper", "--gold", files["gold"]]
    status, _, err = cli("train", *paper, "-o", tmp_path / "model", *arguments)
    assert status == 2 and message in err and "Learning" not in err
    assert not list(tmp_path.iterdir())


def test_aux_lstm_refuses_raw_text_in_which_nothing_matches(files):
    with pytest.raises(UsageError, match="matches nothing in the raw text"):
        spanwright.train(recipe="zh-judgments-paper", gold=files["gold"], raw=[Document("今天天气很好。")])


def test_no_sentence_to_learn_from_is_an_error_and_no_endless_wait(tiny):
    rules = [{"label": label, "pattern": "Lis"} for label in ("PERSON", "ANIMAL")]
    settings = tiny | {"rules": rules, "training.named_sentences_only": True}
    with pytest.raises(UsageError, match="disagree on every match"):
        spanwright.train(raw=[Document("Lis came.")], learner="lstm", set=settings)


def test_one_project_holds_keys_for_each_learner(tmp_path):
    (tmp_path / "spanwright.toml").write_text(
        'recipe = "zh-judgments-paper"\n[learner]\ndropout = 0.2\n[learner.lstm]\nhidden_size = 7\n'
    )
    lstm = assemble_project(tmp_path, None, {}).learner
    own = lstm.of(lstm.type)
    assert (own.dropout, own.hidden_size, own.window) == (0.2, 7, 2)
    assert lstm.for_crf().dropout != 0.2
    assert (
        assemble_project(tmp_path, None, {}, overrides={"learner.name": "crf"}).learner.for_crf().dropout
        == 0.2
    )
