"""What is flagged for a person to read, and how the report says it in both languages."""

import re
from pathlib import Path

import pytest

from spanwright.apps.redaction import Correction, Redactor, redact_files, shipped_policies
from spanwright.apps.redaction.doubts import describe, find_cautions, find_doubts
from spanwright.apps.redaction.planning.texts import Text
from spanwright.apps.redaction.policy import load_policy
from spanwright.apps.redaction.wording import in_chinese


@pytest.fixture
def flags(knowing):
    def flag(value, scores=None, corrections=()):
        text, model = Text(value), knowing(dict.fromkeys(scores or ()), scores=scores)
        plan = Redactor(model, corrections=corrections).plan([text], [])
        doubts = find_doubts(text, plan, plan.masks(text), plan.left(text))
        return {doubt.text: doubt for doubt in doubts}, find_cautions([text], plan)

    return flag


@pytest.mark.parametrize(
    ("text", "words", "kind"),
    [
        ("当天我就和杨海帆先吵了起来。", "杨海帆", "may be a name"),
        ("她那时在青山镇第二小学上课。", "青山镇第二小学", "may be a school"),
        ("事情发生在梧桐路18号门口。", "梧桐路18号", "may be a home"),
        ("The note was given to Mrs Quillon that day.", "Quillon", "may be a name"),
        ("She attended Harrowby Primary School then.", "Harrowby Primary School", "may be a school"),
    ],
)
def test_what_stays_and_looks_private_is_flagged(flags, text, words, kind):
    assert {each.text: each.kind for each in flags(text)[0].values()} == {words: kind}
    assert not flags(text, corrections=[Correction("keep", words)])[0]


def test_ordinary_legal_prose_has_no_flags(flags):
    text = "被告小学文化，申请人关于管理费用的陈述不成立。某公司住所地梧桐路18号，应于十日内支付12000000元。"
    assert flags(text) == ({}, [])


def test_a_candidate_of_the_model_is_described_by_its_chance(flags):
    assert describe(flags("It went to Bluebell.", {"Bluebell": 0.04})[0]["Bluebell"]) == "4% likely a name"


@pytest.mark.parametrize(
    ("text", "cautions"),
    [
        ("被告人多次猥亵被害人（时年9岁）。", ["minors", "sexual offence"]),
        ("被告现年39岁。It was a minor defect.", []),
        ("The applicant, then a minor, was raped.", ["minors", "sexual offence"]),
    ],
)
def test_minors_and_sexual_offences_call_for_care(flags, text, cautions):
    assert flags(text)[1] == cautions


def test_the_report_puts_the_gravest_first_and_speaks_both_languages(knowing, tmp_path):
    texts = {"a": "双方没有争议。", "b": "货物交给了Bluebell。", "c": "被告人在青山镇第二小学门口猥亵儿童。"}
    (tmp_path / "in").mkdir()
    for name, text in texts.items():
        (tmp_path / "in" / f"{name}.txt").write_text(text, "utf-8")
    (tmp_path / "in" / "d.docx").write_bytes(b"PK\x03\x04")
    redactor = Redactor(knowing({"Bluebell": None}, scores={"Bluebell": 0.04}))
    redact_files(redactor, tmp_path / "in", tmp_path / "out", report=tmp_path / "r.html")
    page = Path(tmp_path / "r.html").read_text("utf-8")
    assert page.index("c.txt") < page.index("b.txt") < page.index("a.txt")
    for words in ("4% likely a name", "是姓名的可能性为 4%", "涉性犯罪", "可能是学校", "文件已损坏"):
        assert words in page
    assert not re.findall(r"<span lang=en>([^<]+)</span><span lang=zh>\1</span>", page)


@pytest.mark.parametrize("name", shipped_policies())
def test_all_that_a_shipped_policy_says_has_a_translation(name):
    policy = load_policy(name)
    kinds = [each.kind or kind for kind, each in policy.identifiers.items()]
    said = [*kinds, *policy.labels, *policy.roles, *(rule.reason for rule in policy.withhold.values())]
    assert [each for each in said if in_chinese(each) == each] == []
