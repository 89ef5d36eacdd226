"""spc-2016 on juveniles' cases, minors' ages and the officers of companies."""

import pytest

import spanwright
from spanwright.apps.redaction import Redactor

CRIMINAL = "临江市人民法院\n刑事判决书\n（2021）苏0199刑初1号\n公诉机关临江市人民检察院。\n"
CIVIL = (
    "临江市人民法院民事判决书\n原告：林晚舟，女，{}出生。\n原告林晚舟与某公司买卖合同纠纷一案，已审理终结。{}"
)


@pytest.fixture(scope="module")
def spc():
    return Redactor(spanwright.load("zh-judgments"), "spc-2016")


def is_withheld(spc, words, entry=""):
    return spc.redact(f"{CRIMINAL}被告人刘晚晴，女{entry}。盗窃一案，现已审理终结。{words}。").text is None


@pytest.mark.parametrize(
    "words",
    [
        "依照《中华人民共和国刑法》第二百六十四条、第十七条之规定",
        "依照《刑法》第264条、第17条第3款",
        "依照刑法第十七条第一、三款",
        "依照《中华人民共和国刑法》第十七、二十五条",
        "依照《中华人民共和国刑法》第二百六十四条、十七条",
        "刘晚晴犯罪时年龄未满十八周岁",
        "其作案时不满18岁",
        "其作案时年仅十七岁",
        "刘晚晴实施盗窃行为时尚未成年",
        "其犯罪时已满十六周岁不满十八周岁",
        "其犯罪时已满16周岁，未满18周岁",
        "刘晚晴案发时不足十八周岁",
        "刘晚晴在犯罪时还是未成年人",
        "刘晚晴行为时未达到十八周岁",
        "被告人刘晚晴未年满十八周岁，应从轻处罚",
        "被告人刘晚晴时年16岁",
        "鉴于其系未成年人犯罪",
        "其犯盗窃罪时未成年",
        "被告人刘晚晴对被害人实施抢劫时未满十八周岁",
        "对其犯罪记录予以封存",
    ],
)
def test_a_juveniles_case_is_withheld(spc, words):
    assert is_withheld(spc, words)


@pytest.mark.parametrize(
    "words",
    [
        "依照《中华人民共和国刑法》第十七条之一",
        "依照《中华人民共和国刑法》第六十七条、第一百一十七条、第217条",
        "依照《刑法》第六十七条、《最高人民法院关于盗窃的解释》第十七条",
        "其犯罪时已满十八周岁",
        "被害人案发时未满十四周岁",
        "案发时被害人年仅十五岁",
        "被告人刘晚晴容留未成年人吸毒",
        "被告人刘晚晴奸淫不满十四周岁的幼女",
        "但是过失犯罪和不满十八周岁的人犯罪的除外",
        "犯罪的时候不满十八周岁的人不适用死刑",
    ],
)
def test_an_adults_case_is_published(spc, words):
    assert not is_withheld(spc, words)


@pytest.mark.parametrize(
    ("day", "withheld"), [("2019年6月1日", True), ("2020年3月3日", True), ("2020年3月5日", False)]
)
def test_the_age_at_the_time_of_the_crime_counts(spc, day, withheld):
    assert is_withheld(spc, f"经审理查明，{day}，被告人刘晚晴盗窃", "，2002年3月4日出生") == withheld


@pytest.mark.parametrize(
    ("born", "rest", "stays"),
    [
        ("2005年3月4日", "\n二〇一六年五月六日", False),
        ("2005年3月4日", "2016年1月2日购货，应于2030年1月2日付清。", False),
        ("2005年3月4日", "", False),
        ("1980年3月4日", "", False),
        ("1980年3月4日", "2016年1月2日购货。", True),
        ("1990年3月4日", "2001年1月2日建房。\n审判员孙立群\n二〇一六年五月六日\n书记员周晴", True),
        ("1990年3月4日", "2001年1月2日建房。\n审判员孙立群\n2016年5月6日", True),
    ],
)
def test_without_a_case_number_the_documents_dates_give_the_age(spc, born, rest, stays):
    assert ("林晚舟" in spc.redact(CIVIL.format(born, rest)).text) == stays


@pytest.mark.parametrize(
    "words",
    [
        "证人临江宏达公司法定代表人崔志远证实了此事",
        "被害单位临江远航公司负责人崔志远陈述损失",
        "被害单位临江远航公司，住所地临江市。法定代表人崔志远，经理",
        "临江宏达公司的法定代表人崔志远报案",
    ],
)
def test_only_a_defendants_officer_stays_in_a_criminal_case(spc, words):
    head = (
        f"{CRIMINAL}被告单位临江正衡公司，住所地临江市。\n法定代表人何远山，经理。\n诈骗一案，现已审理终结。"
    )
    redacted = spc.redact(f"{head}{words}。").text
    assert "何远山" in redacted
    assert "崔志远" not in redacted


def test_a_pupils_school_and_class_go(spc):
    text = f"{CRIMINAL}被告人周明川殴打了柳溪镇第三小学五年级二班学生吴某。"
    assert spc.redact(text).text.endswith("殴打了×××学生吴某。")


@pytest.mark.parametrize(
    ("words", "is_withheld"),
    [
        ("行为时系在校未成年学生。", True),
        ("犯罪时差两个月满十八周岁。", True),
        ("作案时未满法定成年年龄。", True),
        ("被告人周明川及合适成年人到庭。", True),
        ("询问被害人时有合适成年人在场。", False),
        ("案发时被害人系在校未成年学生。", False),
    ],
)
def test_rarer_wordings_of_a_minor(redact, words, is_withheld):
    text = f"临江市人民法院刑事判决书\n公诉机关临江市人民检察院。被告人周明川，男。{words}"
    assert redact(text, "周明川", policy="spc-2016").startswith("withheld") == is_withheld
