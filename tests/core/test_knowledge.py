import json
import unicodedata

import pytest

import spanwright
from spanwright import Document, InputError, UsageError
from spanwright.knowledge.collection import Knowledge
from spanwright.knowledge.gazetteers.exact import Gazetteer, GazetteerSettings
from spanwright.knowledge.rules import Rule, RuleSettings
from spanwright.text.tokens import tokenize
from spanwright.training.corpus import featurize
from spanwright.training.weak_labels.annotation import annotated_document


def annotate(text, *sources):
    labels = sorted({label for source in sources for label in source.declaration.labels})
    knowledge = Knowledge(sources, labels)
    return annotated_document(featurize(Document(text), knowledge), knowledge).spans


def found(text, *sources):
    return [span.text for span in annotate(text, *sources)]


def rule(pattern, label="X", **settings):
    return Rule(RuleSettings(label=label, pattern=pattern, **settings))


def gazetteer(*entries, **settings):
    return Gazetteer.build(GazetteerSettings(label="X", entries=entries, **settings))


@pytest.mark.parametrize(
    ("pattern", "settings", "expected"),
    [
        (r"Dr \w+", {}, ["Dr Ann", "Dr Bartholomew", "Dr Cy"]),
        (r"Dr (\w+)", {}, ["Ann", "Ann", "Bartholomew", "Cy"]),
        (r"(Dr) (?P<entity>\w+)", {"repeat": False}, ["Ann", "Bartholomew", "Cy"]),
        (r"Dr (\w+)", {"repeat": False, "min_length": 3, "max_length": 5}, ["Ann"]),
        (r"Dr (\w+)", {"scope": "head", "within": 2}, ["Ann", "Ann"]),
        (r"Dr (\w+)", {"scope": "tail", "within": 7}, ["Cy"]),
        (r"Dr (\w+)", {"until": "END", "repeat": False}, ["Ann", "Bartholomew"]),
        (r"Barth", {}, ["Bartholomew"]),
    ],
)
def test_rules(pattern, settings, expected):
    assert found("Dr Ann came. Ann met Dr Bartholomew. END Dr Cy.", rule(pattern, **settings)) == expected


def test_a_repeated_capture_gives_every_name():
    assert found("证人：甲乙、丙丁。", rule(r"证人：(?:(\w+)、?)+")) == ["甲乙", "丙丁"]


def test_a_name_is_not_repeated_inside_a_longer_match():
    spans = annotate(
        "原告云帆，被告云帆贸易公司。云 帆到庭", rule("原告(..)", "PERSON"), rule("被告(.+?公司)", "ORG")
    )
    assert [(span.text, span.label) for span in spans] == [
        ("云帆", "PERSON"),
        ("云帆贸易公司", "ORG"),
        ("云 帆", "PERSON"),
    ]


def test_roles_are_carried_unless_they_conflict():
    sources = rule(r"Judge (\w+)", role="court"), rule(r"Witness (\w+)", role="witness")
    spans = annotate("Judge Ann, Judge Bo, Witness Bo. Ann and Bo left.", *sources)
    assert {(span.text, span.role) for span in spans} == {("Ann", "court"), ("Bo", None)}


def test_a_rule_that_times_out_fails_the_document():
    with pytest.raises(InputError, match="'slow' timed out"):
        found("a" * 60 + "!", rule(r"(?:a|aa)+$", name="slow", timeout=0.05))


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("smart", ["Aspirin", "Dom", "DOM"]),
        ("exact", ["Dom"]),
        ("ignore", ["Aspirin", "Dom", "dom", "DOM"]),
    ],
)
def test_gazetteer_case(case, expected):
    assert found("Aspirin, Dom, dom, DOM", gazetteer("aspirin", "Dom", *"ABCDEFGHIJ", case=case)) == expected


@pytest.mark.parametrize(("spell", "expected"), [(str.lower, ["heart failure", "ARF"]), (str.title, ["ARF"])])
def test_the_raw_text_shows_whether_capitals_are_meant(spell, expected):
    entries = ("Heart Failure", "Fever", "Cough", "Gout", "Asthma")
    text = " ".join(f"so {spell(entry)}" for entry in entries)
    source = Gazetteer.build(GazetteerSettings(label="X", entries=(*entries, "ARF")), [tokenize(text)])
    assert found("heart failure, arf, ARF", source) == expected


def test_gazetteers_match_whole_tokens_whatever_the_spacing_or_encoding_form():
    entries = gazetteer("IL - 2", "il", unicodedata.normalize("NFD", "Łódź Kaliska"), "北京")
    assert found("IL-2 until Łódź\r\n Kaliska, 北 京", entries) == ["IL-2", "Łódź\r\n Kaliska", "北 京"]


def test_a_gazetteer_file_needs_labels(tmp_path):
    path = tmp_path / "list.txt"
    path.write_text("DRUG\taspirin\nSIGN\tfever\n")
    spans = annotate("aspirin for fever", Gazetteer.build(GazetteerSettings(path=path)))
    assert [span.label for span in spans] == ["DRUG", "SIGN"]
    path.write_text("aspirin\n")
    with pytest.raises(UsageError, match="LABEL=PATH"):
        Gazetteer.build(GazetteerSettings(path=path))


def test_a_labelling_function_teaches_the_model_and_is_not_saved(harbour, tmp_path):
    @spanwright.labelling_function("BERTH")
    def berths(text):
        start = text.find("Berth ")
        return [(start, start + 7)] if start >= 0 else []

    spanwright.train(
        raw=[harbour / "raw.jsonl", harbour / "gold.jsonl"], functions=[berths], output=tmp_path / "m"
    )
    assert [span.text for span in spanwright.load(tmp_path / "m")("She left Berth 9 today.").spans] == [
        "Berth 9"
    ]
    assert "berths" not in (tmp_path / "m" / "model.json").read_text()


def test_a_labelling_function_is_held_to_its_text(harbour):
    beyond = spanwright.labelling_function("X")(lambda text: [(0, len(text) + 1)])
    with pytest.raises(UsageError, match="for a text of"):
        spanwright.train(raw=harbour / "raw.jsonl", functions=[beyond])


def test_annotate_writes_the_corpus_and_scores_each_source(cli, harbour):
    status, out, err = cli("annotate", harbour)
    records = [json.loads(line) for line in out.splitlines()]
    assert (status, len(records)) == (0, 24)
    assert [(span["text"], span["source"]) for span in records[0]["spans"]] == [
        ("Arctic Linnet", "MV prefix")
    ] * 2
    row = next(line for line in err.splitlines() if "MV prefix" in line).split()
    # 7 of 24 raw documents; in the gold it is right 3 times, of 19 vessels.
    assert row[2:] == ["VESSEL", "29.2", "7", "0", "100.0", "15.8"]


def test_annotate_counts_conflicts(cli, project, tmp_path):
    (tmp_path / "raw.txt").write_text("Port Ellen")
    rules = "".join(f"[[rules]]\nlabel = '{label}'\npattern = 'Port Ellen'\n" for label in "AB")
    status, out, err = cli("annotate", project(f"data.raw = 'raw.txt'\n{rules}"))
    assert (status, json.loads(out)["spans"]) == (0, [])
    assert next(line for line in err.splitlines() if "rule 2" in line).split()[3:6] == ["100.0", "1", "1"]


def test_extreme_rules_give_no_traceback():
    assert found("Dr Ann", rule(r"Dr (\w+)", scope="head", within=10**30)) == ["Ann"]
    with pytest.raises(ValueError, match="nested too deeply"):
        rule("(?:" * 5000 + "a" + ")" * 5000)
