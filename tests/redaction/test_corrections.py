"""Corrections that say who is who, or mean one place, and tables with Chinese headings."""

import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spanwright import UsageError
from spanwright.apps.redaction import Correction
from spanwright.apps.redaction.corrections import read_corrections, write_corrections
from spanwright.apps.redaction.planning.places import find_place, name_place

TEXT = "原告陈望舒，又名陈小舟。被告陈立德称，陈望舒未还款，陈小舟也认。"


@pytest.mark.parametrize(
    ("corrections", "expected"),
    [
        ([], "原告陈某1，又名陈某1。被告陈某2称，陈某1未还款，陈某1也认。"),
        ([("split", "陈小舟")], "原告陈某1，又名陈某2。被告陈某3称，陈某1未还款，陈某2也认。"),
        ([("split", "陈望舒")], "原告陈某1，又名陈某2。被告陈某3称，陈某1未还款，陈某2也认。"),
        ([("merge", "陈立德", "", "陈望舒")], "原告陈某，又名陈某。被告陈某称，陈某未还款，陈某也认。"),
        ([("role", "陈立德", "", "court")], "原告陈某，又名陈某。被告陈立德称，陈某未还款，陈某也认。"),
        ([("mask", "陈望舒", "", "甲")], "原告甲，又名甲。被告陈某2称，甲未还款，甲也认。"),
        ([("keep here", "称， [[陈望舒]]")], "原告陈某1，又名陈某1。被告陈某2称，陈望舒未还款，陈某1也认。"),
        ([("mask here", "[[还]]款", "", "×")], "原告陈某1，又名陈某1。被告陈某2称，陈某1未×款，陈某1也认。"),
    ],
)
def test_a_correction_changes_what_it_names_and_no_more(redact, corrections, expected):
    assert (
        redact(TEXT, "陈望舒", "陈立德", corrections=[Correction(*each) for each in corrections]) == expected
    )


def test_an_identifier_takes_the_replacement_that_is_given(redact):
    corrections = [Correction("mask", "13912345678", "", "（略）")]
    assert redact("联系电话13912345678。", corrections=corrections) == "联系电话（略）。"


@given(st.text("ab[] \n", min_size=1, max_size=40), st.data())
def test_a_place_is_found_where_it_was_named(text, data):
    start = data.draw(st.integers(0, len(text) - 1))
    text = f"{text[:start]}a{text[start + 1 :]}"
    assert list(find_place(name_place(text, start, start + 1, [text]), text)) == [(start, start + 1)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk"])
def test_headings_actions_and_roles_may_be_chinese(tmp_path, encoding):
    table = "操作,文字,文书,替换为,备注\n隐去,何青禾,甲.docx,,漏了\n身份,孙立群,,审判人员,\n"
    table += "不公开,商业秘密,乙.docx,,\n"
    (tmp_path / "c.csv").write_text(table, encoding)
    assert read_corrections(tmp_path / "c.csv", "zh") == [
        ("mask", "何青禾", "甲.docx", ""),
        ("role", "孙立群", "", "court"),
        ("withhold", "商业秘密", "乙.docx", ""),
    ]


def test_what_is_written_is_read_back(tmp_path):
    corrections = [
        Correction("mask", "+86 139", "a, b.txt"),
        Correction("keep here", "=称，\n[[陈望舒]]", "a.txt"),
    ]
    write_corrections(corrections, stream := io.BytesIO())
    (tmp_path / "c.csv").write_bytes(stream.getvalue())
    assert read_corrections(tmp_path / "c.csv") == corrections


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("action,text\nkeep here,陈望舒", "double brackets"),
        ("action,text\nmerge,陈望舒", "other name"),
        ("action,text,文字\nmask,陈望舒,刘岚", "same meaning"),
    ],
)
def test_an_incomplete_correction_is_refused(tmp_path, table, cause):
    (tmp_path / "c.csv").write_text(table, "utf-8")
    with pytest.raises(UsageError, match=cause):
        read_corrections(tmp_path / "c.csv")
