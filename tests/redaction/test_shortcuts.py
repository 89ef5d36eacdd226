"""Each shortcut that redaction takes for speed gives what the plain way gives."""

import csv
import json
import pickle
import random
from pathlib import Path

import pytest

from spanwright.apps.redaction import Redactor, redact_files
from spanwright.apps.redaction.files.hashing import sketch_of
from spanwright.apps.redaction.planning import finder
from spanwright.apps.redaction.planning.texts import Text
from spanwright.apps.redaction.policy import load_policy
from spanwright.batch.keys import digest_of_values
from spanwright.formats.tables import row_edit
from spanwright.languages.zh.script import simplification, simplified
from spanwright.text.cues import CuedPattern

CASES = Path(__file__).with_name("cases") / "expected.jsonl"
ENGLISH = (
    "Before Judge Ann Frost and Lord Reed, Ms Ida Berg (born 3 May 1980) of 12 Elm Road, Leeds LS1 4AP, "
    "tel. 0113 496 0123, ida@example.org, account no. 12345678. "
    "See Hall v. Ng [2019] UKSC 4; Smith LJ agreed.\n"
)


def random_text(choose, pieces, most):
    return "".join(choose.choices(pieces, k=choose.randrange(most)))


def test_a_few_names_are_found_as_the_automaton_finds_them(monkeypatch):
    choose, found = random.Random(0), 0
    pieces = [*"陈陳望舒*12 .-\naÉ", "**", "An", "S. Hall", "shall"]
    for _ in range(400):
        values, text = [random_text(choose, pieces, 4) for _ in range(12)], random_text(choose, pieces, 80)
        results = []
        for few in (0, 99):
            monkeypatch.setattr(finder, "_FEW_KEYS", few)
            results.append([finder.Finder(values).find(text, any_case=each) for each in (False, True)])
        assert results[0] == results[1], (values, text)
        assert all(
            finder.key_of(text[a:b]) == key for a, b, key in results[0][1] if not {*"* \n"} & {*text[a:b]}
        )
        found += len(results[0][0])
    assert found > 500


def test_an_array_simplifies_as_the_table_does():
    choose = random.Random(0)
    for _ in range(200):
        text = random_text(choose, "陳陈臺a 1\U00020000\ud83d\ude00"[: choose.choice([3, 9])] + "z", 90)
        assert simplified(text) == text.translate(simplification())


def test_a_sketch_is_the_lowest_hashes_of_the_distinct_shingles():
    choose = random.Random(0)
    for most in (4, 9, 60, 900) * 5:
        text = random_text(choose, "原告被人", most)
        hashes = {sketch_of(text[start : start + 4])[0] for start in range(len(text) - 3)}
        assert sketch_of(text) == sorted(hashes)[:96]


@pytest.mark.parametrize("name", ["strict", "en-strict"])
def test_cues_change_no_match_of_a_shipped_policy(name, judgment):
    samples = [json.loads(line).get("text", "") for line in CASES.read_text("utf-8").splitlines()]
    choose, whole = random.Random(0), "".join([judgment, *samples] if name == "strict" else [ENGLISH])
    cuts = (choose.randrange(len(whole)) for _ in range(300))
    text = simplified(Text(whole + "".join(whole[cut : cut + choose.randrange(60)] for cut in cuts)).closed)
    policy, agreed = load_policy(name), 0
    identifiers = (each.pattern for each in policy.identifiers.values())
    for pattern in filter(None, [*policy.names.found.values(), *identifiers, policy.untouched]):
        compiled = pattern._timed.compiled
        if cued := CuedPattern.of(compiled):
            plain = [match.allspans() for match in compiled.finditer(text)]
            assert [match.allspans() for match in cued.finditer(text, 0, len(text), timeout=60)] == plain
            agreed += len(plain)
    assert agreed > 100


def redact_rows(redactor, rows, folder):
    """Redact a table, and give its rows and errors."""
    folder.mkdir(exist_ok=True)
    with (folder / "a.csv").open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows([["姓名", "案由", "内容"], *rows])
    summary = redact_files(redactor, folder / "a.csv", folder / "out.csv")
    return (folder / "out.csv").read_text("utf-8").splitlines()[1:], summary.results[0].errors


def test_rows_in_batches_come_out_as_they_do_one_by_one(knowing, tmp_path, monkeypatch):
    choose, names = random.Random(0), ["陈望舒", "陈明远", "刘岚", "孙立群"]
    stories = ["原告{}，电话1391234567{}。", "审判员{}判决如下{}", "{}未到庭{}次。"]
    rows = [
        [
            choose.choice(names),
            choose.choice(["借贷", *names]),
            choose.choice(stories).format(choose.choice(names), number % 3),
        ]
        for number in range(70)
    ]
    redactor = Redactor(knowing(dict.fromkeys(names)))
    together = redact_rows(redactor, rows, tmp_path / "together")
    monkeypatch.setattr(row_edit, "_BATCH_ROWS", 1)
    monkeypatch.setattr("spanwright.apps.redaction.files.reading._LONGEST_RECURRING", -1)
    assert together == redact_rows(redactor, rows, tmp_path / "apart")
    assert len(together[0]) == 70
    assert not any("原告陈望舒" in row or "1391234567" in row for row in together[0])


def test_a_pattern_that_times_out_in_a_batch_fails_its_own_row_alone(knowing, tmp_path, monkeypatch):
    monkeypatch.setattr("spanwright.apps.redaction.policy.SECONDS", 0.05)
    (tmp_path / "slow.toml").write_text('extends = "strict"\n[identifiers.slow]\npattern = "(?:a|aa)+$"\n')
    rows = [["陈望舒", "借贷", story] for story in ("未到庭。", "a" * 60 + "!", "已到庭。")]
    written, errors = redact_rows(Redactor(knowing({}), tmp_path / "slow.toml"), rows, tmp_path)
    assert written == ["陈某,借贷,未到庭。", "陈某,借贷,已到庭。"]
    assert ["line 3" in error and "timed out" in error for error in errors] == [True]


def test_a_policy_has_the_same_digest_after_use_and_pickling(knowing, judgment):
    redactor = Redactor(knowing({"陈望舒": None}))
    digest = digest_of_values(redactor.policy)
    redactor.redact(judgment * 2)
    assert digest_of_values(pickle.loads(pickle.dumps(redactor.policy))) == digest
    assert digest_of_values(load_policy("spc-2016")) != digest
