"""With --case-folders, the documents of one folder share their people."""

import os
from pathlib import Path

import pytest

from spanwright.apps.redaction import Redactor, redact_files

CLAIM = "原告陈望舒诉被告陈立德，称其欠款未还。"
DEFENCE = "被告陈立德辩称，原告陈望舒所述不实。"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(files):
    for name, text in files.items():
        Path("in", name).parent.mkdir(parents=True, exist_ok=True)
        Path("in", name).write_text(text, "utf-8")


def outputs():
    return {
        path.relative_to("out").as_posix(): path.read_text("utf-8") for path in Path("out").rglob("*.txt")
    }


@pytest.fixture
def run(knowing):
    def run(files, names=("陈望舒", "陈立德", "陈小舟"), **options):
        save(files)
        redact_files(Redactor(knowing(dict.fromkeys(names)), **options), "in", "out", case_folders=True)
        return outputs()

    return run


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_person_has_one_mask_in_a_case_and_cases_stay_apart(cli, jobs):
    save({"1/a.txt": CLAIM, "1/later/b.txt": DEFENCE, "2/b.txt": DEFENCE})
    assert cli("redact", "zh-judgments", "in", "-o", "out", "--case-folders", "--jobs", jobs).status == 0
    assert outputs() == {
        "1/a.txt": "原告陈某1诉被告陈某2，称其欠款未还。",
        "1/later/b.txt": "被告陈某2辩称，原告陈某1所述不实。",
        "2/b.txt": "被告陈某1辩称，原告陈某2所述不实。",
    }


def test_what_one_document_shows_goes_from_the_others_and_from_no_other_case(run):
    note = "据说花满楼的单号是A73K92。"
    written = run(
        {"1/a.txt": note, "1/b.txt": "原告花满楼，男，汉族，住院号A73K92。", "2/a.txt": note, "a.txt": note}
    )
    assert (written["1/a.txt"], written["2/a.txt"], written["a.txt"]) == ("据说花某的单号是×××。", note, note)


def test_a_later_document_keeps_the_masks_that_were_published(run):
    before = run({"1/b.txt": CLAIM})
    assert run({"1/a.txt": "证人陈小舟说，陈立德确实欠款。"}) == before | {
        "1/a.txt": "证人陈某3说，陈某2确实欠款。"
    }
    Path("in/1/b.txt").unlink()
    assert run({"1/0.txt": "被告陈立德未到庭。"})["1/0.txt"] == "被告陈某2未到庭。"
    [kept] = Path(os.environ["XDG_STATE_HOME"]).glob("*/*/*.cases/*.json")
    assert "陈立德" not in kept.read_text("unicode_escape")


def test_a_judge_stays_though_another_document_gives_no_role(run):
    written = run({"1/a.txt": "本案已审结。审判长陈立德", "1/b.txt": "材料已交给陈立德。"})
    assert written["1/a.txt"].endswith("审判长陈立德")


def test_a_shared_surname_does_not_make_two_people_one(run):
    files = {"1/a.txt": "Orla Quillon sued. Quillon won.", "1/b.txt": "Bram Quillon was heard. Quillon left."}
    assert run(files, ["Orla Quillon", "Bram Quillon"], style="placeholder") == {
        "1/a.txt": "[PERSON_1] sued. [PERSON_1] won.",
        "1/b.txt": "[PERSON_2] was heard. [PERSON_2] left.",
    }
