"""Only what was seen and approved is in the output folder, and all of it is on record."""

import csv
import io
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from spanwright import InputError, UsageError, load, read_documents
from spanwright.apps.redaction import Redactor, redact_file, redact_files
from spanwright.io.database import Conflict
from spanwright.io.paths import digest_of
from spanwright.web.desk import drafts, exports
from spanwright.web.desk.marked_text import MarkedText
from spanwright.web.desk.output import OutputFolder
from spanwright.web.desk.places import reserved_database

from .office import ASSAULT, CLAIM, DEFENCE, PUBLISHED_CLAIM


def test_only_an_approved_document_is_published_and_withdrawing_takes_it_out(office):
    desk = office.open({"陈望舒案/陈立德.txt": CLAIM, "b.txt": DEFENCE, "c.docx": b"PK\x03\x04"})
    assert office.states() == {"陈望舒案/陈立德.txt": "waiting", "b.txt": "waiting", "c.docx": "failed"}
    office.approve("陈望舒案/陈立德.txt")
    desk.withhold(*office.look("b.txt"), "privacy", "")
    with pytest.raises(InputError, match="no output"):
        office.approve("c.docx")
    assert office.outputs() == {"陈某案/陈某2.txt": PUBLISHED_CLAIM}
    with pytest.raises(InputError, match="Withdraw"):
        office.correct("陈望舒案/陈立德.txt", "mask", "蓝鲸")
    desk.withdraw(*office.look("陈望舒案/陈立德.txt"))
    assert not any(Path("out").iterdir())


def test_nothing_is_approved_unseen_and_a_repeated_request_counts_once(office):
    desk = office.open({"a.txt": CLAIM})
    before_an_edit = office.look("a.txt")
    office.correct("a.txt", "keep", "陈立德")
    before_a_new_input = office.look("a.txt")
    with pytest.raises(Conflict):
        desk.approve(*before_an_edit)
    office.save({"a.txt": CLAIM + "又及。"})
    with pytest.raises(Conflict):
        desk.approve(*before_a_new_input)
    assert not office.outputs()
    request = office.look("a.txt")
    desk.approve(*request)
    desk.approve(*request)
    assert [event.action for event in desk.database.events()] == ["correct", "approve"]
    assert office.outputs() == {"a.txt": PUBLISHED_CLAIM + "又及。"}  # A restored name was the old text's.


@pytest.mark.parametrize("change", ["input", "model", "policy"])
def test_a_change_asks_for_approval_again_until_it_is_taken_back(office, change):
    office.open({"a.txt": CLAIM})
    office.approve("a.txt")
    changes = {
        "input": lambda: {"files": {"a.txt": DEFENCE}},
        "model": lambda: {"model": "model 2"},
        "policy": lambda: {"redactor": Redactor(office.redactor.model, style="surname")},
    }
    office.open(**changes[change]())
    assert (office.outputs(), office.entry("a.txt").lapse) == ({}, f"the {change} has changed")
    office.open({"a.txt": CLAIM})
    assert (office.states(), office.outputs()) == ({"a.txt": "approved"}, {"a.txt": PUBLISHED_CLAIM})


def test_an_approval_outlives_the_moving_or_loss_of_its_input(office):
    office.open({"a.txt": CLAIM})
    office.approve("a.txt")
    Path("in").rename("moved")
    desk = office.open(inputs="moved")
    assert (office.states(), office.entry("a.txt").source.name) == ({"a.txt": "approved"}, "moved/a.txt")
    Path("moved/a.txt").unlink()
    assert (office.states(), list(office.outputs())) == ({"a.txt": "approved"}, ["a.txt"])
    desk.withdraw(*office.look("a.txt"))
    assert not office.outputs()


@pytest.mark.parametrize("step", ["write", "remove"])
def test_a_decision_that_a_crash_cut_short_is_finished_at_the_next_start(office, monkeypatch, step):
    def crash(*_):
        raise KeyboardInterrupt

    desk = office.open({"a.txt": CLAIM})
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(OutputFolder, step, crash)
        office.approve("a.txt")
        desk.withdraw(*office.look("a.txt"))
    office.open().read_all()
    assert office.outputs() == ({"a.txt": PUBLISHED_CLAIM} if step == "write" else {})


def test_files_of_others_are_neither_replaced_nor_lost(office):
    Path("out").mkdir()
    Path("out/a.txt").write_text("theirs")
    desk = office.open({"a.txt": CLAIM, "陈望舒/b.txt": DEFENCE, "陈立德/c.txt": DEFENCE})
    office.approve("a.txt", "陈望舒/b.txt", "陈立德/c.txt")
    assert (desk.other_files, set(office.outputs())) == (
        1,
        {"a.txt", "a (2).txt", "陈某/b.txt", "陈某 (2)/c.txt"},
    )
    Path("out/a (2).txt").write_text("edited")
    desk.withdraw(*office.look("a.txt"))
    assert "a (2).txt" not in office.outputs()
    assert [path.read_text() for path in Path("desk.edited").iterdir()] == ["edited"]


def test_a_published_name_loses_what_a_later_document_reveals(office):
    office.open({"花满楼的材料/a.txt": DEFENCE})
    office.approve("花满楼的材料/a.txt")
    office.save({"b.txt": "原告花满楼，男，汉族。"})
    office.states()
    assert list(office.outputs()) == ["花某的材料/a.txt"]


def test_a_case_shares_its_masks_and_a_new_secret_asks_for_approval_again(office):
    office.open({"1/b.txt": CLAIM, "1/c.txt": DEFENCE}, case_folders=True)
    office.approve("1/b.txt", "1/c.txt")
    assert office.outputs()["1/c.txt"] == "被告陈某2辩称，原告陈某1所述不实。"
    office.save({"1/a.txt": "证人陈小舟，男，汉族。他说被告陈立德做过蓝鲸项目。"})
    assert list(office.states().values()).count("approved") == 2
    office.correct("1/a.txt", "mask", "蓝鲸项目")
    office.approve("1/a.txt")
    assert office.entry("1/b.txt").lapse == "its masks have changed"
    assert office.outputs() == {
        "1/a.txt": "证人陈某3，男，汉族。他说被告陈某2做过×××。",
        "1/c.txt": "被告陈某2辩称，原告陈某1所述不实。",
    }


def test_what_the_policy_withholds_needs_two_decisions(office):
    text = "民事判决书\n原告陈望舒与被告刘岚离婚纠纷一案，现已审理终结。"
    office.open({"a.txt": text}, Redactor(office.redactor.model, "spc-2016"))
    assert (office.states(), MarkedText(office.entry("a.txt").draft).text) == ({"a.txt": "withheld"}, text)
    with pytest.raises(InputError, match="withholds"):
        office.approve("a.txt")
    office.correct("a.txt", "publish")
    office.approve("a.txt")
    assert "陈某与被告刘某" in office.outputs()["a.txt"]


def test_every_field_of_a_table_in_a_zip_is_shown_and_can_be_corrected(office):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("t.csv", f"text,备注\n{DEFENCE},那是鲸鱼\n{DEFENCE}完,海里有鲸鱼\n")
    office.open({"p.zip": packed.getvalue()})
    office.correct("p.zip/t.csv", "mask", "鲸鱼")
    office.correct("p.zip/t.csv", "keep here", "陈望舒")
    office.approve("p.zip/t.csv")
    assert office.outputs()["p/t.csv"].splitlines()[1:] == [
        "被告陈某1辩称，原告陈某2所述不实。,那是×××",
        "被告陈某1辩称，原告陈望舒所述不实。完,海里有×××",
    ]


@pytest.mark.parametrize(
    ("details", "cause"),
    [
        ({"text": "陈望舒", "value": "陈立德之兄"}, "real name"),
        ({"text": "没有这些字"}, "changes nothing"),
        ({"text": "陈"}, "two characters"),
        ({"start": 3, "end": 9999}, "within one part"),
    ],
)
def test_a_correction_that_would_leak_or_do_nothing_is_not_stored(office, details, cause):
    desk = office.open({"a.txt": CLAIM})
    with pytest.raises(InputError, match=cause):
        office.correct("a.txt", "mask", **details)
    assert not desk.database.events()


def test_the_exports_repeat_the_work_and_the_audit_record_names_nobody(office):
    desk = office.open({"陈望舒.txt": CLAIM + "证人张某到庭。", "b.txt": ASSAULT})
    office.correct("陈望舒.txt", "mask", "蓝鲸项目")
    office.correct("陈望舒.txt", "keep", "陈立德")
    office.correct("陈望舒.txt", "mask", text="陈立德", value="乙")
    office.correct("陈望舒.txt", "keep here", "陈望舒")
    office.approve("陈望舒.txt")
    desk.withhold(*office.look("b.txt"), "minor", "周明川的邻居")

    Path("c.csv").write_bytes(exports.corrections(desk))
    redact_files(Redactor(office.redactor.model, corrections="c.csv"), "in", "again")
    assert {path.name: path.read_text("utf-8") for path in Path("again").iterdir()} == office.outputs()

    Path("gold.jsonl").write_bytes(exports.gold(desk))
    [gold] = read_documents("gold.jsonl")
    assert [span.text for span in gold.spans] == ["陈望舒", "陈立德", "陈立德", "孙立群", "张某"]

    plain, named = (exports.audit(desk, names).decode("utf-8-sig") for names in (False, True))
    for secret in ("陈望舒", "陈立德", "蓝鲸", "周明川"):
        assert (secret in plain, secret in named) == (False, True)
    *_, approval, withholding = csv.DictReader(io.StringIO(plain))
    assert (approval["clerk"], approval["action"], withholding["detail"]) == ("林书记员", "approve", "minor")
    assert approval["input_sha256"] == digest_of(Path("in/陈望舒.txt"))
    assert approval["output_sha256"] == digest_of(Path("out", approval["output"]))
    for change in ("DELETE FROM events", "UPDATE events SET clerk = ''"):
        with (
            closing(sqlite3.connect("desk.sqlite")) as database,
            pytest.raises(sqlite3.Error, match="append"),
        ):
            database.execute(change)


def test_the_database_is_kept_out_of_the_output_and_from_a_second_desk(office):
    office.save({"a.txt": CLAIM})
    places = [Path("in")], Path("out"), []
    with pytest.raises(UsageError, match="real names"), reserved_database(Path("out/d.sqlite"), *places):
        pass
    with reserved_database(None, *places), pytest.raises(UsageError, match="Another desk"):
        reserved_database(None, *places).__enter__()


def test_a_document_read_by_ocr_comes_first_and_is_marked(office, monkeypatch):
    def as_if_scanned(redactor, source, *arguments, **options):
        result = redact_file(redactor, source, *arguments, **options)
        result.read_by_ocr = source.id == "b.txt"
        return result

    monkeypatch.setattr(drafts, "redact_file", as_if_scanned)
    office.open({"a.txt": CLAIM, "b.txt": DEFENCE})
    first, second = (office.entry(name).draft for name in ("b.txt", "a.txt"))
    assert (first.cautions, first.risk > second.risk) == (["read by OCR"], True)


def test_an_english_model_works_too(office, model_folder):
    text = "Claimant: Orla Quillon\nIt concerns the rent. Ms Quillon paid. "
    text += "The witness Bram Oakmere spoke of the roof."
    office.open({"a.txt": text}, Redactor(load(model_folder), "en-strict", style="initials"))
    office.correct("a.txt", "keep here", "Quillon")
    office.correct("a.txt", "role", text="Bram Oakmere", value="court")
    office.approve("a.txt")
    assert office.outputs() == {"a.txt": text.replace("Orla Quillon", "O.Q.")}
