"""A teacher beside gold, rules and lists: in distill, train, annotate, cascade and review."""

import re
from dataclasses import replace

import pytest

import spanwright
from spanwright import Rule, SpanwrightWarning, UsageError
from spanwright.web.review.retraining import Retraining
from spanwright.web.review.suggestions import suggest_spans
from spanwright.web.review.workspace import Workspace

NEW = "We wrote to Mrs Edda Marsh about the lease. It is filed as K2041 in the office at Kestle."
QUICK = {"training.gold_epochs": 4}


def found(document):
    return {span.text: span.label for span in document.spans}


def texts(documents):
    return [each.text for each in documents]


def test_a_student_learns_with_no_labels_and_a_second_run_asks_nothing(server, labeller, letters, tmp_path):
    arguments = {
        "texts": texts(letters(40, 1)),
        "label": "PER=NAME",
        "output": tmp_path / "model",
        "set": QUICK,
    }
    student = spanwright.distill(labeller(), **arguments)
    assert found(spanwright.load(tmp_path / "model")(NEW)) == {"Edda Marsh": "NAME"}
    assert student.card.scores["student"]["NAME"] == 100 and len(server.requests) == 40
    (tmp_path / "labeller.replies").unlink()
    spanwright.distill(labeller(), **arguments)
    assert len(server.requests) == 40


def test_with_no_gold_the_teachers_labels_are_spelled_as_in_dev(labeller, letters):
    student = spanwright.distill(labeller(), texts=texts(letters(10, 1)), dev=letters(3, 2), set=QUICK)
    assert set(student.labels) == {"PERSON", "LOC"} < student.card.scores["teacher"].keys()


def test_gold_overrules_the_teacher_and_adds_its_own_labels(server, labeller, letters):
    gold, dev = letters(6, 0), letters(5, 2)
    student = spanwright.distill(labeller(), texts=texts(letters(30, 1)), gold=gold, dev=dev, set=QUICK)
    assert found(student(NEW)) == {"Mrs Edda Marsh": "PERSON", "K2041": "CODE", "Kestle": "LOC"}
    assert [student.card.scores["teacher"][label] for label in ("PERSON", "LOC")] == [0, 100]
    assert gold[0].text in [each["content"] for each in server.requests[-1]["messages"]]


def test_what_the_gold_alone_makes_sure_overrules_a_convention_that_it_never_met(server, labeller, letters):
    """The teacher takes a surname for a town, and in the gold it is right about every town."""
    raw = [re.sub(r"(Mrs \w+) \w+", r"\1 Wexby", text, count=1) for text in texts(letters(20, 1))]
    student = spanwright.distill(labeller(), texts=raw, gold=letters(8, 0), set=QUICK)
    assert student.card.strategy == "distil"
    assert student(raw[0]).spans[0].text.endswith(" Wexby") and student(raw[0]).spans[0].label == "PERSON"


def test_a_teacher_that_does_harm_is_left_out(server, labeller, letters):
    more = " A copy is kept in the annex."
    server.fault = lambda passage: more in passage and server.completion([("annex", "LOC")])
    data = {
        "gold": letters(6, 0),
        "texts": [text + more for text in texts(letters(20, 1))],
        "dev": [replace(each, text=each.text + more) for each in letters(4, 2)],
        "set": QUICK | {"training.report": False},
    }
    model = spanwright.distill(labeller(), **data)
    assert model.card.facts["Effect of the teacher"].endswith("so the final model was trained without it")
    assert "annex" not in found(model(NEW + more))
    assert model(NEW + more).spans == spanwright.train(**data)(NEW + more).spans


def test_gold_for_other_labels_does_not_unteach_the_teachers(labeller, letters):
    gold = [(each.text, [span for span in each.spans if span.label == "CODE"]) for each in letters(6, 0)]
    student = spanwright.distill(labeller(), texts=texts(letters(30, 1)), gold=gold, label="PER", set=QUICK)
    assert found(student(NEW)) == {"Edda Marsh": "PER", "K2041": "CODE"}


def test_a_passage_with_no_answer_does_not_teach_that_it_has_no_entity(server, labeller, letters):
    raw = texts(letters(60, 1))
    server.fault = lambda passage: passage not in raw[::5] and server.completion("?")
    with pytest.warns(SpanwrightWarning, match="left 48 passage"):
        student = spanwright.distill(labeller(), texts=raw, set=QUICK)
    assert found(student(NEW)) == {"Edda Marsh": "PER", "Kestle": "LOC"}


def test_a_teacher_that_answers_nothing_is_given_up_early(server, labeller, letters):
    server.fault = lambda _: server.completion("?")
    with pytest.raises(UsageError, match="not the JSON"):
        spanwright.distill(labeller(), texts=texts(letters(60, 1)))
    assert len(server.requests) < 40


@pytest.mark.filterwarnings("ignore:This run has sent")
@pytest.mark.parametrize(("keys", "minutes", "requests"), [({"max_requests": 9}, 20, 9), ({}, 1e-9, 4)])
def test_labelling_ends_with_the_cap_or_the_time(server, labeller, letters, keys, minutes, requests):
    teacher = labeller(parallel=1, **keys)
    student = spanwright.distill(teacher, texts=texts(letters(30, 1)), minutes=minutes, set=QUICK)
    assert len(server.requests) == requests
    assert student.card.facts["Labelled by it"] == f"{21 * requests} of 630 raw tokens"


@pytest.fixture
def project(labeller, letters, tmp_path):
    labeller()
    spanwright.write_documents(
        [spanwright.Document(text) for text in texts(letters(30, 1))], tmp_path / "raw.jsonl"
    )
    (tmp_path / "spanwright.toml").write_text(
        """
        teachers = { model = "labeller.toml", labels = ["PER=PERSON", "LOC"] }
        data = { raw = "raw.jsonl" }
        rules = [{ name = "code", label = "CODE", pattern = 'K\\d+' }]
        gazetteers = [
            { name = "firms", label = "FIRM", entries = ["Kestle"] },
            { name = "no towns", label = "LOC", entries = ["Wexby"], exclude = true },
        ]
        """
    )
    return tmp_path


def test_rules_and_lists_overrule_a_projects_teacher(project):
    expected = {"Orla Quillon": "PERSON", "K2041": "CODE", "Kestle": "FIRM"}
    text = NEW.replace("Edda Marsh", "Orla Quillon")
    tagged = spanwright.annotate(project, texts=[text, "From Wexby to Oxmere."])
    assert list(map(found, tagged)) == [expected, {"Oxmere": "LOC"}]
    assert found(spanwright.train(project, set=QUICK)(text)) == expected


def test_annotate_scores_a_teacher_on_the_gold_that_it_answered(cli, server, labeller, letters, project):
    gold = letters(4, 0)
    server.fault = lambda passage: passage == gold[0].text and server.completion("?")
    with pytest.warns(SpanwrightWarning, match="not scored on the gold document 0-0"):
        result = spanwright.annotate(gold=gold, teacher=labeller(), rules=[Rule("CODE", r"K\d+")])
    assert [(each.labels, each.precision, each.recall) for each in result.sources] == [
        (("CODE",), 100, 100),
        (("LOC", "PERSON"), 50, 50),
    ]
    result = cli("annotate", project, "--to=text")
    assert result.status == 0 and " PERSON]" in result.out and "labeller.toml" in result.err


def test_a_cascade_sends_only_doubtful_sentences_and_is_saved_with_a_pointer(
    server, labeller, letters, tmp_path
):
    fast = spanwright.train(gold=letters(6, 0), label=["PERSON"], set=QUICK | {"training.report": False})
    sample = texts(letters(10, 1))
    spanwright.cascade(fast, labeller(), texts=sample, share=0.6, output=tmp_path / "both")
    tagged = list(spanwright.load(tmp_path / "both").pipe(sample))
    assert 0 < sum(map(len, server.passages)) < 0.6 * sum(map(len, sample))
    assert {span.label for each in tagged for span in each.spans} == {"PERSON"}
    assert any(span.source == "llm" for each in tagged for span in each.spans)


def test_review_has_a_teachers_suggestions_from_the_first_document(project):
    workspace = Workspace(project, {}, 0.2, print)
    retraining = Retraining(workspace, None, automatic=False)
    document = spanwright.Document("It is K2041, from Orla Quillon.")
    suggested = suggest_spans(document, workspace.knowledge(), retraining.models())
    assert found(suggested) == {"K2041": "CODE", "Orla Quillon": "PERSON"}
    assert retraining.status()["given"]["name"] == "labeller.toml (mock)"
