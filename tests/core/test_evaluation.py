import json

import pytest

import spanwright
from spanwright import Document, Span, read_documents
from spanwright.evaluation.labelled_sets import only_labels
from spanwright.evaluation.scoring import compare

TEXT = "aa bb cc dd ee ff"


def document(*spans):
    return Document(TEXT, tuple(Span(start, end, label, TEXT[start:end], 0.8) for start, end, label in spans))


def test_scores_and_kinds_of_error():
    gold = document((0, 2, "A"), (3, 5, "A"), (6, 8, "B"), (12, 14, "B"))
    predicted = document((0, 2, "A"), (3, 5, "B"), (6, 11, "B"), (15, 17, "A"), (9, 11, "UNSCORED"))
    result = compare([gold], [predicted], ["A", "B"], unseen={"aa", "ee"})
    assert (result.micro.precision, result.micro.recall, result.micro.unseen_recall) == (25, 25, 50)
    assert (result.labels["A"].f1, result.labels["B"].f1) == (50, 0)
    assert [(error.kind, error.text) for error in result.errors] == [
        ("label", "bb"),
        ("boundary", "cc dd"),
        ("missed", "ee"),
        ("spurious", "ff"),
    ]
    assert result.calibration_error == pytest.approx(0.8 - 0.25)


def test_the_interval_narrows_with_more_documents():
    right, wrong = document((0, 2, "A")), document((3, 5, "A"))
    few, many = (compare([right] * 2 * n, [right, wrong] * n, ["A"]).micro.f1_interval for n in (5, 200))
    assert few[0] < many[0] < 50 < many[1] < few[1]


def test_agrees_with_conlleval(data, tmp_path):
    rows = [line.split() for line in (data / "formats/conlleval/output.txt").read_text().splitlines()]
    sides = []
    for column in (-2, -1):
        path = tmp_path / f"side{column}.conll"
        path.write_text("\n".join(f"{row[0]} {row[column]}" if row else "" for row in rows))
        sides.append(list(read_documents(path)))
    labels = sorted({span.label for side in sides for each in side for span in each.spans})
    assert round(compare(*sides, labels).micro.f1, 2) == 74.35


def test_only_shared_labels_are_scored(cli, model_folder, tmp_path):
    text, path = "Captain Elsa Norwick of MV Tern Island", tmp_path / "gold.jsonl"
    spanwright.write_documents([Document(text, (Span(8, 20, "PER", "Elsa Norwick"),))], path)
    status, _, err = cli("evaluate", model_folder, path)
    assert status == 2
    assert "No label in common" in err
    result = json.loads(cli("evaluate", model_folder, path, "--json", "--label", "PER=PERSON").out)
    assert (result["micro"]["f1"], result["micro"]["unseen"], result["not_scored"]) == (100, 1, ["VESSEL"])


def test_each_file_judges_only_its_own_labels(model, harbour, tmp_path):
    gold = list(read_documents(harbour / "gold.jsonl"))
    spanwright.write_documents([only_labels(each, ["PERSON"]) for each in gold[:10]], tmp_path / "a.jsonl")
    spanwright.write_documents(gold[10:], tmp_path / "b.jsonl")
    assert spanwright.evaluate(model, sorted(tmp_path.iterdir())).labels["VESSEL"].precision == 100


def test_brat_files_named_one_by_one_count_once(model, harbour, tmp_path):
    spanwright.write_documents(read_documents(harbour / "gold.jsonl"), tmp_path / "brat", "brat")
    files = [path for path in (tmp_path / "brat").iterdir() if path.suffix in (".txt", ".ann")]
    assert spanwright.evaluate(model, files).documents == 20


def test_a_file_without_spans_catches_false_hits(model, harbour):
    assert spanwright.evaluate(model, [harbour / "gold.jsonl", harbour / "raw.jsonl"]).micro.precision < 60


def test_mentions_from_the_training_gold_are_not_unseen(model, harbour):
    assert spanwright.evaluate(model, harbour / "gold.jsonl").micro.unseen == 0


def test_errors_are_listed_in_context(cli, model_folder, tmp_path):
    path = tmp_path / "gold.jsonl"
    spanwright.write_documents([Document("[red] the cook left", (Span(10, 14, "PERSON", "cook"),))], path)
    assert "[red] the ⟦cook⟧ left" in cli("evaluate", model_folder, path, "--errors").out


def test_overlap_scores_and_confusion():
    gold = document((0, 2, "A"), (3, 5, "A"), (6, 8, "B"), (9, 11, "B"), (12, 14, "C"))
    predicted = document((0, 2, "A"), (3, 5, "B"), (6, 11, "B"), (15, 17, "A"))
    result = spanwright.evaluate([predicted], [gold])
    assert result.confusion == {
        "A": {"A": 1, "B": 1, "(none)": 0},
        "B": {"A": 0, "B": 1, "(none)": 1},
        "C": {"A": 0, "B": 0, "(none)": 1},
        "(none)": {"A": 1, "B": 0, "(none)": 0},
    }
    assert (result.micro.recall, result.micro.overlap_recall, result.micro.overlap_precision) == (25, 50, 50)
    assert (result.overall.recall, result.overall.precision) == (20, 25)
    assert result.to_frame()["label"].tolist() == ["A", "B", "micro", "overall"]
    assert result.to_frame("errors")["kind"].tolist() == ["label", "boundary", "missed", "spurious"]
    assert result.to_frame("confusion")["B"].tolist() == [1, 1, 0, 0]


def test_predictions_may_have_another_order_and_spacing():
    gold = [("Zoe\u0308, of\r\nOslo.", [(0, 4, "PER"), (10, 14, "LOC")]), ("Bo", [(0, 2, "PER")])]
    predicted = [("Bo", []), ("Zoë , of Oslo .", [(0, 3, "PER"), (9, 13, "GPE")])]
    result = spanwright.evaluate(predictions=predicted, gold=gold, label=["PER", "GPE=LOC"])
    assert (result.micro.correct, result.micro.predicted, result.micro.gold) == (2, 2, 3)
    with pytest.raises(spanwright.InputError, match="do not have its text, 'Bo'"):
        spanwright.evaluate(predicted[1:], gold)
    assert spanwright.evaluate([(text, []) for text, _ in gold], gold).overall.f1 == 0


def test_a_file_of_predictions_scores_as_its_model_does(cli, model_folder, harbour, tmp_path):
    gold, tagged = harbour / "gold.jsonl", tmp_path / "tagged.jsonl"
    cli("tag", model_folder, gold, "-o", tagged)
    of_model, *of_file = (
        json.loads(cli("evaluate", *arguments, "--json").out)
        for arguments in ([model_folder, gold], [tagged, gold], [gold, "--predictions", tagged])
    )
    assert of_file == [of_model] * 2
    assert "Confusion" in cli("evaluate", tagged, gold).out
