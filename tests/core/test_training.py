import json
from dataclasses import replace

import pytest

import spanwright
from spanwright import Document, Span, SpanwrightWarning, UsageError, read_documents
from spanwright.evaluation.labelled_sets import only_labels
from spanwright.io.progress import Progress
from spanwright.project.settings import Project
from spanwright.training.corpus import load_corpus

QUICK = {"training.report": False}
SENTENCE = "The Purple Sandpiper berthed under Captain Elsa Norwick."
EXPECTED = [("Purple Sandpiper", "VESSEL"), ("Elsa Norwick", "PERSON")]


def entities(model, text=SENTENCE):
    return [(span.text, span.label) for span in model(text).spans]


@pytest.mark.parametrize("strategy", ["complete", "joint", "staged", "merge"])
def test_each_strategy_finds_names_it_never_saw(harbour, strategy):
    assert entities(spanwright.train(harbour, set=QUICK | {"training.strategy": strategy})) == EXPECTED


@pytest.mark.parametrize("kind", ["gold", "weak"])
def test_one_kind_of_labels_is_enough(harbour, kind):
    assert entities(spanwright.train(**{kind: harbour / "gold.jsonl"}, set=QUICK)) == EXPECTED


def test_raw_text_and_knowledge_are_enough(harbour):
    model = spanwright.train(harbour, set={"data.gold": []})
    assert entities(model) == EXPECTED
    assert model(SENTENCE).spans[0].source == "crf"


def test_a_seed_repeats_exactly(cli, harbour, tmp_path):
    saved = []
    for name, seed in (("a", 5), ("b", 5), ("c", 6)):
        assert (
            cli(
                "train", harbour, "-o", tmp_path / name, "--seed", seed, "--set", "training.report=false"
            ).status
            == 0
        )
        saved.append([path.read_bytes() for path in sorted((tmp_path / name).iterdir())])
    assert saved[0] == saved[1]
    assert saved[0][-1] != saved[2][-1]


def test_gold_says_nothing_of_labels_that_it_lacks(harbour, tmp_path):
    gold = list(read_documents(harbour / "gold.jsonl"))
    for label in ("PERSON", "VESSEL"):
        spanwright.write_documents([only_labels(each, [label]) for each in gold], tmp_path / f"{label}.jsonl")
    paths = sorted(tmp_path.iterdir())
    model = spanwright.train(gold=paths, set=QUICK)
    assert entities(model) == EXPECTED
    # Declared complete, each file denies the other's entities.
    declared = [{"path": path, "labels": ["PERSON", "VESSEL"]} for path in paths]
    contradicted = spanwright.train(set=QUICK | {"data.gold": declared})
    assert all(
        span.score < min(each.score for each in model(SENTENCE).spans)
        for span in contradicted(SENTENCE).spans
    )


def test_labels_are_restricted_and_renamed(harbour):
    model = spanwright.train(harbour, label="VESSEL=SHIP", set=QUICK)
    assert entities(model) == [("Purple Sandpiper", "SHIP")]
    assert list(spanwright.evaluate(model, harbour / "gold.jsonl").labels) == ["SHIP"]
    with pytest.raises(UsageError, match="did you mean 'VESSEL'"):
        spanwright.train(harbour, label="vessel")


def test_gold_spans_that_cut_tokens_or_overlap():
    spans = (
        Span(0, 4, "A", "anti"),
        Span(12, 21, "A", "New York "),
        Span(16, 20, "B", "York"),
        Span(12, 15, "B", "New"),
    )
    with pytest.warns(SpanwrightWarning, match=r"^\d gold span") as warnings:
        [reading] = load_corpus(
            Project(), Progress(), (), {"gold": [Document("antibody in New York now", spans)]}
        ).gold
    assert [str(each.message)[:22] for each in warnings] == [
        "2 gold span(s) overlap",
        "1 gold span(s) start o",
    ]
    assert reading.tokens.strings() == ["anti", "body", "in", "New", "York", "now"]
    assert reading.spans.tolist() == [[0, 1, 0], [3, 5, 0]]


def test_empty_documents_and_a_single_gold_document(harbour):
    first = next(iter(read_documents(harbour / "gold.jsonl")))
    model = spanwright.train(gold=[first], raw=[Document(""), Document(" \n"), Document("Nothing here.")])
    assert ("Northern Petrel", "VESSEL") in entities(model, first.text)
    assert spanwright.train(gold=[Document(""), first, replace(first, text=first.text + " ")]).labels == (
        "PERSON",
        "VESSEL",
    )


def test_copies_of_gold_do_not_flatter_the_table(harbour):
    gold = list(read_documents(harbour / "gold.jsonl"))[:5]
    with pytest.warns(SpanwrightWarning, match="5 dev document"):
        card = spanwright.train(gold=gold * 2, dev=gold).card
    assert "cross-validation" in card.scored_on
    assert card.scores["final model"]["all labels"] < 90


def test_gold_without_spans_is_raw_text(harbour):
    with pytest.warns(SpanwrightWarning, match="used as raw text"):
        model = spanwright.train(gold=[harbour / "gold.jsonl", harbour / "raw.jsonl"], set=QUICK)
    assert model.card.documents == {"gold": 20, "weak": 0, "raw": 24, "dev": 0}


def test_labels_that_are_meant_to_be_the_same(harbour):
    assert spanwright.train(harbour, set=QUICK | {"rules.rank.label": "PERSON "}).labels == (
        "PERSON",
        "VESSEL",
    )
    with pytest.raises(UsageError, match="differ only in case"):
        spanwright.train(harbour, gazetteer=f"vessel={harbour / 'vessels.txt'}")
    swapped = spanwright.train(harbour, label=["PERSON=VESSEL", "VESSEL=SHIP"], set=QUICK)
    assert entities(swapped) == [("Purple Sandpiper", "SHIP"), ("Elsa Norwick", "VESSEL")]


@pytest.mark.parametrize(("dev", "caption"), [(False, "3-fold cross-validation"), (True, "8 dev documents")])
def test_the_closing_table(cli, harbour, tmp_path, dev, caption):
    gold = list(read_documents(harbour / "gold.jsonl"))
    spanwright.write_documents(gold[:12], tmp_path / "gold.jsonl")
    spanwright.write_documents(gold[12:], tmp_path / "dev.jsonl")
    split = ["--set", f"data.gold={tmp_path / 'gold.jsonl'}", "--dev", tmp_path / "dev.jsonl"]
    status, out, err = cli("train", harbour, "-o", tmp_path / "m", *(split if dev else []))
    assert (status, out) == (0, "")
    assert caption in err
    scores = spanwright.load(tmp_path / "m").card.scores
    assert list(scores) == ["knowledge alone", "gold alone", "final model"]
    assert 0 < scores["knowledge alone"]["all labels"] < scores["final model"]["all labels"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (json.dumps({"text": "short", "spans": [{"start": 2, "end": 9, "label": "A"}]}), "line 2"),
        ('{"text": "cut', "line 2"),
    ],
)
def test_bad_gold_stops_training_with_its_place(cli, tmp_path, line, message):
    (tmp_path / "gold.jsonl").write_text(f'{{"text": "fine"}}\n{line}\n')
    status, _, err = cli("train", "--gold", tmp_path / "gold.jsonl", "-o", tmp_path / "m")
    assert status == 1
    assert "gold.jsonl" in err
    assert message in err
    assert not (tmp_path / "m").exists()


def test_nothing_to_learn_from(cli, harbour, tmp_path):
    for arguments in (
        [],
        ["--raw", harbour / "raw.jsonl"],
        ["--recipe", "zh-judgments", "--raw", harbour / "raw.jsonl"],
    ):
        status, _, err = cli("train", *arguments, "-o", tmp_path / "m")
        assert status == 2
        assert "to learn from" in err
