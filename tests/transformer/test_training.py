import itertools
import json
import shutil
import subprocess
import sys
import threading
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

import spanwright
from spanwright import Document, UsageError
from spanwright.io import threads
from spanwright.learners.transformer import LEARNER
from spanwright.learners.transformer.learner import TransformerLearner
from spanwright.learners.transformer.tagger import OnnxEncoder
from spanwright.training.corpus import featurize
from spanwright.training.transformer import run
from spanwright.training.transformer.choices import cost_in_f1


@pytest.fixture
def without_export(monkeypatch):
    """The export takes most of a tiny run's time. This leaves the network in PyTorch."""
    monkeypatch.setattr(run, "export", lambda learner, tagger, *_: (tagger, "not exported"))


def found(document):
    return [span[:3] for span in document.spans]


def test_it_learns_and_its_card_names_no_path(teacher, reports):
    assert spanwright.evaluate(teacher, reports(30, 5)).micro.f1 > 90
    card = spanwright.load(teacher).card
    assert (card.learner, card.facts["Encoder"]) == ("transformer", "tiny")
    assert card.facts["Precision"].startswith("int8")
    for file in teacher.iterdir():
        assert b"site-packages" not in file.read_bytes()
        assert str(teacher.parent.parent).encode() not in file.read_bytes()
    assert [path.name for path in teacher.parent.iterdir()] == ["teacher"]


def test_a_document_far_longer_than_the_encoder_is_tagged_to_its_end(teacher, reports):
    text = " ".join(each.text for each in reports(40, 6))
    spans = spanwright.load(teacher)(text).spans
    assert len(spans) > 110
    assert spans[-1].end > len(text) - 120


def test_windows_and_texts_are_shared_among_the_cores_with_the_same_result(teacher, reports, monkeypatch):
    model, short = spanwright.load(teacher), [each.text for each in reports(12, 6)]
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    alone = model(" ".join(short)), list(model.pipe(short))

    monkeypatch.delenv("OMP_NUM_THREADS")
    monkeypatch.setattr(threads, "cores", lambda: 3)
    read = OnnxEncoder.__call__

    def once_three_are_reading(job):
        together, calls = threading.Barrier(3, timeout=60), itertools.count()

        def wait_and_read(self, ids):
            if next(calls) < 3:
                together.wait()
            return read(self, ids)

        monkeypatch.setattr(OnnxEncoder, "__call__", wait_and_read)
        return job()

    assert once_three_are_reading(lambda: model(" ".join(short))) == alone[0]
    words = [text.split()[0] for text in short]  # of one window each
    assert len(once_three_are_reading(lambda: list(model.pipe(words)))) == len(words)
    assert list(model.pipe(short)) == alone[1]


@pytest.mark.parametrize("text", ["", " \n", "\u200d", "\ud800", "x" * 3000, "[SEP] [MASK]", "."])
def test_odd_texts_are_tagged(teacher, text):
    assert spanwright.load(teacher)(text).text == text


def test_it_tags_offline_without_pytorch(teacher, reports):
    report = reports(1, 7)[0]
    program = (
        "import json, sys\n"
        "sys.modules.update(torch=None, transformers=None, huggingface_hub=None, onnx=None)\n"
        "import spanwright\n"
        "print(json.dumps([span[:3] for span in spanwright.load(sys.argv[1])(sys.argv[2]).spans]))"
    )
    out = subprocess.check_output([sys.executable, "-c", program, teacher, report.text])
    assert list(map(tuple, json.loads(out))) == found(spanwright.load(teacher)(report.text)) != []


def test_the_export_agrees_with_pytorch_and_the_crfs_share_is_chosen(quick, reports, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "weights").write_text("a file of the user's")
    ids, before, export = np.arange(2, 30, dtype=np.int32), [], run.export

    def spy(learner, tagger, *rest):
        before.append(tagger.encoder(ids))
        return export(learner, tagger, *rest)

    monkeypatch.setattr(run, "export", spy)
    # Too few steps for the encoder, so that the CRF knows better.
    settings = {"learner.encoder": quick["learner.transformer.encoder"], "learner.steps": 20}
    model = spanwright.train(gold=reports(12, 0), learner="transformer", set=settings)
    assert np.std(model.tagger.encoder(ids) - before[0]) < 0.05 * np.std(before[0] - before[0].mean(0))
    assert model.tagger.crf_share > 0.2
    assert spanwright.evaluate(model, reports(30, 5)).micro.f1 > 80


def test_the_cost_of_rounding_is_nothing_for_the_same_network_and_much_for_a_noisy_one(teacher, reports):
    model, random = spanwright.load(teacher), np.random.default_rng(0)
    exact, sample = model.tagger, [featurize(Document(each.text), model.knowledge) for each in reports(10, 5)]
    noisy = replace(
        exact, encoder=lambda ids: (scores := exact.encoder(ids)) + random.normal(0, 5, scores.shape)
    )
    assert cost_in_f1(exact, exact, sample) == 0
    assert cost_in_f1(exact, noisy, sample) > 5


def test_gold_with_an_empty_document_is_enough(quick, reports, without_export):
    model = spanwright.train(
        gold=[*reports(1, 0), Document("")], learner="transformer", set=quick | {"learner.steps": 2}
    )
    assert model.card.documents["gold"] == 2


def test_float32_is_kept_where_int8_costs_too_much(quick, reports, monkeypatch, teacher):
    from spanwright.training.transformer import exporting

    monkeypatch.setattr(exporting, "cost_in_f1", lambda *_: 0.6)
    model = spanwright.train(gold=reports(8, 0), learner="transformer", set=quick | {"learner.steps": 10})
    assert model.card.facts["Precision"].startswith("float32")
    assert len(model.tagger.encoder.weights) > 2 * len(spanwright.load(teacher).tagger.encoder.weights)


def test_it_learns_from_weak_labels_alone(quick, reports, without_export):
    weak = [Document(each.text, each.spans[: 2 + index % 2]) for index, each in enumerate(reports(400, 0))]
    model = spanwright.train(weak=weak, dev=reports(10, 3), learner="transformer", set=quick)
    assert spanwright.evaluate(model, reports(30, 5)).micro.f1 > 85


def test_gold_and_auto_annotated_text_go_to_different_heads(
    quick, reports, tmp_path, monkeypatch, without_export
):
    raw = reports(20, 1)
    (tmp_path / "towns.txt").write_text(
        "\n".join(s.text for each in raw for s in each.spans if s.label == "TOWN")
    )
    seen, learn = set(), TransformerLearner.learn

    def spy(self, batch, auxiliary, *rest):
        seen.update((passage.example.weak, auxiliary) for passage in batch)
        learn(self, batch, auxiliary, *rest)

    monkeypatch.setattr(TransformerLearner, "learn", spy)
    model = spanwright.train(
        gold=[*reports(8, 0), *raw[:4]],
        raw=[Document(each.text) for each in raw],
        gazetteer=f"TOWN={tmp_path / 'towns.txt'}",
        learner="transformer",
        set=quick | {"learner.steps": 30},
    )
    assert seen == {(False, False), (True, True)}
    # The list is a feature too.
    tokens = spanwright.text.tokens.tokenize(raw[5].text)
    attributes = model.knowledge.read(tokens).attributes
    assert not np.allclose(
        model.tagger.scores(tokens, attributes), model.tagger.scores(tokens, 0 * attributes)
    )


@pytest.mark.parametrize("last_step", [45, 70])
def test_a_run_that_ran_out_of_memory_resumes_to_the_same_model(
    quick, reports, tmp_path, monkeypatch, without_export, last_step
):
    checkpoint, steps, learn = tmp_path / "checkpoint", [], TransformerLearner.learn
    raw = [Document(each.text) for each in reports(10, 1)]
    settings = quick | {"learner.steps": 110, "training.checkpoint": checkpoint}
    messages = []

    def train(fail_after=None):
        def counted(self, *arguments):
            if len(steps) == fail_after:
                raise MemoryError
            steps.append(1)
            learn(self, *arguments)

        steps.clear()
        monkeypatch.setattr(TransformerLearner, "learn", counted)
        model = spanwright.train(
            gold=reports(12, 0),
            raw=raw,
            learner="transformer",
            set=settings,
            progress=lambda step, *_: messages.append(step),
        )
        return model(reports(1, 9)[0].text, threshold=0.01).spans, len(steps)

    whole, all_steps = train()
    assert any("a minute or less" in message for message in messages)
    with pytest.raises(UsageError, match=r"ran out of memory.*same command again"):
        train(last_step)
    resumed, later_steps = train()
    assert resumed == whole != ()
    assert later_steps <= all_steps - last_step + 40 and later_steps < all_steps
    assert not checkpoint.exists()


def test_too_little_memory_is_told_before_any_work(quick, reports, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=100_000_000))
    with pytest.raises(UsageError, match=r"takes about 1\.0 GB of memory, and 0\.1 GB is free"):
        spanwright.train(gold=reports(4, 0), learner="transformer", set=quick)


def test_an_encoders_own_code_is_never_run(encoder, reports, tmp_path):
    folder = shutil.copytree(encoder, tmp_path / "custom")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = json.loads((folder / "config.json").read_text())
    config |= {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(UsageError, match="code of its own"):
        spanwright.train(gold=reports(4, 0), learner="transformer", set={"learner.encoder": str(folder)})
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: shutil.rmtree(folder), "does not exist"),
        (lambda folder: (folder / "config.json").unlink(), "no config.json"),
        (lambda folder: (folder / "model.safetensors").unlink(), "cannot be loaded"),
        (
            lambda folder: (folder / "model.safetensors").write_text("version https://git-lfs"),
            "cannot be loaded",
        ),
        (lambda folder: (folder / "tokenizer.json").unlink(), "no tokeniser"),
        (lambda folder: (folder / "config.json").write_text('{"model_type": "gpt2"}'), "not an encoder"),
    ],
)
def test_an_encoder_that_cannot_be_had_gets_a_message(
    cli, encoder, reports, write, tmp_path, damage, message
):
    damage(folder := shutil.copytree(encoder, tmp_path / "damaged"))
    gold = write("gold.jsonl", reports(4, 0))
    result = cli(
        "train",
        "--gold",
        gold,
        "--learner=transformer",
        f"--set=learner.encoder={folder}",
        "-o",
        tmp_path / "m",
    )
    assert (result.status, message in result.err) == (2, True), result.err


def test_a_name_that_is_not_in_the_cache_gets_a_message_when_offline(reports, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(UsageError, match=r"nobody/no-such-encoder cannot be loaded.*learner\.encoder=FOLDER"):
        spanwright.train(
            gold=reports(4, 0), learner="transformer", set={"learner.encoder": "nobody/no-such-encoder"}
        )


def test_a_project_file_names_an_encoder_beside_it(encoder, tmp_path):
    from spanwright.project.file import load_project

    shutil.copytree(encoder, tmp_path / "mine")
    for name, meant in (("mine", str(tmp_path / "mine")), ("makers/bert", "makers/bert")):
        (tmp_path / "spanwright.toml").write_text(f'[learner]\nname = "transformer"\nencoder = "{name}"')
        assert load_project(tmp_path).learner.of(LEARNER).encoder == meant


def test_a_missing_extra_is_named(teacher, reports, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(UsageError, match=r"uses onnxruntime.*\[neural\]"):
        spanwright.train(gold=reports(4, 0), learner="transformer")
    with pytest.raises(UsageError, match=r"uses onnxruntime.*\[onnx\]"):
        spanwright.load(teacher)
