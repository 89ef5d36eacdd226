import itertools
import sqlite3

import numpy as np
import pytest

import spanwright
from spanwright import Document, Span, UsageError
from spanwright.io.progress import Progress
from spanwright.learners.transformer.tagger import OnnxEncoder
from spanwright.model.cascade import first_look
from spanwright.training.distillation import teacher_labels


@pytest.fixture
def reads(monkeypatch):
    """The length of each window that an encoder reads."""
    lengths, read = [], OnnxEncoder.__call__
    monkeypatch.setattr(
        OnnxEncoder, "__call__", lambda self, ids: (lengths.append(len(ids)), read(self, ids))[1]
    )
    return lengths


@pytest.fixture(scope="module")
def raw(reports):
    return [Document(each.text) for each in reports(60, 2)]


@pytest.fixture(scope="module")
def poor(reports):
    """A CRF of two reports, which lack one of the two contexts of each label."""
    gold = (each for each in reports(200, 4) if "prescribed" not in each.text and "clinic" not in each.text)
    return spanwright.train(gold=itertools.islice(gold, 2), set={"training.report": False})


def test_a_student_learns_from_the_teacher_alone(cli, teacher, raw, reports, write, tmp_path):
    result = cli("distill", teacher, "--raw", write("raw.jsonl", raw), "-o", tmp_path / "student")
    assert result.status == 0, result.err
    assert all(words in result.err for words in ("teacher", "student", "characters a second", "kept back"))
    student = spanwright.load(tmp_path / "student")
    assert student.card.learner == "crf"
    assert spanwright.evaluate(student, reports(30, 5)).micro.f1 > 90
    assert b"patient" not in (tmp_path / "student.labels").read_bytes()


def test_a_student_learns_a_label_of_which_the_gold_says_nothing(teacher, raw, reports):
    drugs = [Document(each.text, tuple(s for s in each.spans if s.label == "DRUG")) for each in reports(6, 4)]
    scores = spanwright.distill(teacher, raw=raw, gold=drugs, dev=reports(30, 5)).card.scores
    assert scores["CRF without it"]["TOWN"] == 0
    assert min(scores["student"].values()) > 90


def test_a_student_without_gold_doubts_a_noisy_list_as_its_teacher_does(raw, reports, tmp_path):
    (tmp_path / "towns.txt").write_text("Nothing\nclinic\n")
    towns = f"TOWN={tmp_path / 'towns.txt'}"
    teacher = spanwright.train(gold=reports(20, 0), gazetteer=towns, set={"training.report": False})
    student = spanwright.distill(teacher, raw=raw)
    assert len(student.knowledge.sources) == 1
    assert spanwright.evaluate(student, reports(30, 5)).labels["TOWN"].f1 > 90


def test_of_one_long_file_only_a_part_is_kept_back(poor, reports):
    book = Document(" ".join(each.text for each in reports(600, 2)))
    card = spanwright.distill(poor, raw=book, gold=reports(2, 0)).card
    labelled, _, size = card.facts["Labelled by it"].replace(",", "").split()[:3]
    assert 0.75 < int(size) / len(spanwright.text.tokens.tokenize(book.text)) < 0.95
    assert labelled == size and card.speeds


def test_the_teachers_own_project_serves_for_the_student(teacher, raw, reports, write, tmp_path):
    write("gold.jsonl", reports(4, 0))
    project = 'data.gold = "gold.jsonl"\n[learner]\nname = "transformer"\nsteps = 9\nlearning_rate = 1e-9'
    (tmp_path / "spanwright.toml").write_text(project)
    student = spanwright.distill(
        teacher, tmp_path, raw=raw[:20], learner="crf", set={"learner.max_features": 50}
    )
    assert len(student.tagger.save()[1]["slots"]) == 50


def test_a_student_can_be_an_lstm(teacher, raw, reports):
    small = {
        "learner.hidden_size": 16,
        "learner.epochs": 3,
        "learner.epoch_steps": 40,
        "learner.batch_size": 16,
    }
    student = spanwright.distill(teacher, raw=raw, learner="lstm", set=small)
    assert student.card.learner == "lstm"
    assert spanwright.evaluate(student, reports(30, 5)).micro.f1 > 80


def test_labelling_keeps_to_its_budget_and_goes_on_where_it_stopped(
    teacher, raw, tmp_path, monkeypatch, reads
):
    model = spanwright.load(teacher)
    looks = [first_look(None, each.text, model.labels) for each in raw]
    monkeypatch.setattr(
        teacher_labels.time, "perf_counter", itertools.count().__next__
    )  # each text takes a second
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # or texts under way would still be read after the end

    def label(seconds, model=model):
        reads.clear()
        taught = teacher_labels.label_raw(model, looks, seconds, tmp_path / "labels", Progress())
        return [own.spans for own in taught if own.read.any()]

    first = label(5)
    assert len(first) == 5
    assert label(5) == first and not reads
    more = label(8)
    assert len(more) == 8 and all(spans in more for spans in first)
    other = spanwright.Model(model.knowledge, model.tagger, None)
    assert len(label(2, other)) == 2 and reads


def test_the_sentences_in_most_doubt_are_labelled_first(teacher, raw, poor, monkeypatch):
    model = spanwright.load(teacher)
    looks = [first_look(poor, each.text, model.labels) for each in raw]
    monkeypatch.setattr(teacher_labels, "_ROUND", 1)
    monkeypatch.setattr(teacher_labels.time, "perf_counter", itertools.count().__next__)
    taught = teacher_labels.label_raw(model, looks, 10, None, Progress())
    doubts = np.concatenate([look.doubts for look in looks])
    read = np.concatenate([own.read[look.sentences[:, 0]] for look, own in zip(looks, taught, strict=True)])
    assert read.sum() == 10
    assert doubts[read].min() >= np.sort(doubts)[-15] > np.median(doubts)


@pytest.mark.parametrize("kind", ["text", "database"])
def test_another_file_in_the_place_of_the_cache_is_left_alone(teacher, raw, tmp_path, kind):
    cache = tmp_path / "student.labels"
    if kind == "text":
        cache.write_text("PERSON\nTOWN\n")
    else:
        sqlite3.connect(cache).execute("CREATE TABLE mine (x)").connection.close()
    before = cache.read_bytes()
    with pytest.raises(UsageError, match="--cache"):
        spanwright.distill(teacher, raw=raw, output=tmp_path / "student")
    assert cache.read_bytes() == before


def test_wrong_usage_of_distill(teacher, raw):
    for arguments, message in [
        ({}, "no raw text"),
        (
            {"raw": raw, "gold": Document("Kalo", (Span(0, 4, "drug", "Kalo"),))},
            "none of the teacher's labels",
        ),
        ({"raw": raw, "minutes": 0}, "above 0"),
        ({"raw": raw, "learner": "transformer"}, "fast model"),
        ({"raw": raw, "output": teacher}, "input"),
    ]:
        with pytest.raises(UsageError, match=message):
            spanwright.distill(teacher, **arguments)


def test_a_cascade_goes_from_the_fast_model_to_the_transformer(teacher, poor, raw, reports, reads):
    new, slow = reports(30, 5), spanwright.load(teacher)

    def tagged(model):
        reads.clear()
        return [each.spans for each in model.pipe(new)], sum(reads)

    assert tagged(spanwright.cascade(poor, slow, raw=raw, share=0)) == tagged(poor)
    assert tagged(spanwright.cascade(poor, slow, raw=raw, share=1)) == tagged(slow)
    half = spanwright.cascade(poor, slow, raw=raw, share=0.5)
    assert 0 < tagged(half)[1] <= 0.6 * tagged(slow)[1]
    assert spanwright.evaluate(half, new).micro.f1 > spanwright.evaluate(poor, new).micro.f1 + 5


def test_a_cascade_runs_its_fast_model_once(teacher, poor, raw, reports, monkeypatch):
    both, calls = spanwright.cascade(poor, teacher, raw=raw, share=0), []
    scores = type(poor.tagger).scores
    monkeypatch.setattr(type(poor.tagger), "scores", lambda *given: calls.append(1) or scores(*given))
    both(reports(1, 5)[0].text)
    assert len(calls) == 1


def test_a_saved_cascade_is_a_model_like_any_other(cli, teacher, poor, raw, reports, write, tmp_path):
    poor.save(tmp_path / "fast")
    folder, new = tmp_path / "cascade", reports(10, 5)
    files = ["--raw", write("raw.jsonl", raw), "--dev", write("dev.jsonl", new)]
    result = cli("cascade", tmp_path / "fast", teacher, *files, "--share", 0.5, "-o", folder)
    assert (result.status, "characters a second" in result.err) == (0, True), result.err
    loaded, made = spanwright.load(folder), spanwright.cascade(poor, teacher, raw=raw, share=0.5)
    assert list(loaded.pipe(new)) == list(made.pipe(new)) != list(poor.pipe(new))

    text = "\r\n".join(each.text for each in new).replace(" ", "\u00a0\u200b", 5)
    towns = [span.text for span in loaded(text).spans if span.label == "TOWN"]
    assert towns and all(text[span.start : span.end] == span.text for span in loaded(text).spans)
    (tmp_path / "in.txt").write_bytes(text.encode())
    (tmp_path / "policy.toml").write_text('extends = "strict"\n[labels.TOWN]\n')
    result = cli(
        "redact", folder, tmp_path / "in.txt", "-o", tmp_path / "out", "--policy", tmp_path / "policy.toml"
    )
    assert result.status == 0, result.err
    assert not any(town in (tmp_path / "out" / "in.txt").read_text() for town in towns)
    (tmp_path / "in.html").write_text(f"<p>{text}</p>")
    assert cli("protect", folder, tmp_path / "in.html", "-o", tmp_path / "out.html").status == 0
    assert f">{towns[-1]}<" in (tmp_path / "out.html").read_text()


def test_a_cascade_keeps_the_matches_of_a_list_that_the_transformer_lacks(teacher, raw, reports, tmp_path):
    (tmp_path / "towns.txt").write_text("Port Wexley\n")
    fast = spanwright.train(
        gold=reports(4, 0), gazetteer=f"TOWN={tmp_path / 'towns.txt'}", set={"training.report": False}
    )
    text = "Nothing else was noted Port Wexley."
    assert "Port Wexley" not in [span.text for span in spanwright.load(teacher)(text).spans]
    assert "Port Wexley" in [
        span.text for span in spanwright.cascade(fast, teacher, raw=raw, share=1)(text).spans
    ]


def test_wrong_usage_of_cascade(teacher, poor, raw, reports):
    towns = spanwright.train(gold=reports(4, 0), label="TOWN", set={"training.report": False})
    for models, arguments, message in [
        ((teacher, poor), {"raw": raw}, "CRF or LSTM model first"),
        ((towns, teacher), {"raw": raw}, "same labels"),
        ((poor, teacher), {"raw": raw, "share": 15}, "from 0 to 1"),
        ((poor, teacher), {"raw": []}, "Give raw or texts"),
    ]:
        with pytest.raises(UsageError, match=message):
            spanwright.cascade(*models, **arguments)
