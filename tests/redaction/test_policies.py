import pytest

import spanwright
from spanwright import InputError, UsageError
from spanwright.apps.redaction import Correction, Redactor, policy

CIVIL = "临江市人民法院\n民事判决书\n（2020）苏0199民初1号\n"
CRIMINAL = "临江市人民法院\n刑事附带民事判决书\n（2020）苏0199刑初1号\n公诉机关临江市人民检察院。\n"
END = "本案现已审理终结。\n审判长孙立群\n二〇二〇年五月六日\n书记员周晴\n"


@pytest.fixture(scope="module")
def spc():
    return Redactor(spanwright.load("zh-judgments"), "spc-2016")


def visible(redactor, text, names):
    result = redactor.redact(text)
    assert result.withheld is None
    return [name for name in names.split() if name in result.text]


def test_an_ordinary_case_keeps_what_article_11_lists(spc, judgment):
    expected = judgment.replace("梧桐路18号302室", "").replace("13912345678", "×××")
    assert spc.redact(judgment).text == expected


def test_inheritance_masks_parties_but_not_lawyers_or_a_companys_officer(spc):
    text = (
        f"{CIVIL}原告：陈望舒，男，1980年1月2日出生。\n委托诉讼代理人：赵明远，江苏正衡律师事务所律师。\n"
        "被告：陈青禾，女，1950年3月4日出生。\n法定代理人：刘岚，女，1975年6月7日出生。\n"
        f"第三人：临江市正衡贸易有限公司。\n法定代表人：何远山，经理。\n原告陈望舒与被告陈青禾法定继承纠纷一案，{END}"
    )
    assert visible(spc, text, "陈望舒 赵明远 陈青禾 刘岚 何远山 孙立群 1980 1975") == [
        "赵明远",
        "何远山",
        "孙立群",
    ]


def test_a_criminal_case_masks_victims_plaintiffs_witnesses_and_appraisers(spc):
    text = (
        f"{CRIMINAL}附带民事诉讼原告人刘岚，女，1985年6月7日出生。\n法定代理人刘远山，男，1960年2月3日出生。\n"
        "被告人陈望舒，男，1980年1月2日出生。\n辩护人赵明远，江苏正衡律师事务所律师。\n"
        "临江市人民检察院指控被告人陈望舒犯故意伤害罪一案，有被害人何青禾的陈述，证人吴桐的证言，"
        f"鉴定人郑海峰的意见证实。{END}"
    )
    names = "刘岚 刘远山 陈望舒 赵明远 何青禾 吴桐 郑海峰 周晴 1985 1980"
    assert visible(spc, text, names) == ["陈望舒", "赵明远", "周晴", "1980"]


@pytest.mark.parametrize("entry", ["，男，2010年1月2日出生", "，男，9岁", "，男，小学生", ""])
def test_a_minor_and_the_guardian_are_masked_in_any_case(spc, entry):
    text = (
        f"{CIVIL}原告：陈望舒{entry}。\n法定代理人：陈远山，男，1980年2月3日出生。\n"
        f"被告：刘岚，女，1985年6月7日出生。\n原告陈望舒与被告刘岚健康权纠纷一案，{END}"
    )
    assert visible(spc, text, "陈望舒 陈远山 刘岚 2010 1980 1985") == ["刘岚", "1985"]


def test_a_birth_date_alone_shows_a_minor(spc, judgment):
    assert visible(spc, judgment.replace("1980", "2005"), "陈望舒 刘岚") == ["刘岚"]


@pytest.mark.parametrize(
    "entry",
    [
        "，男，汉族，住临江市，2012年1月2日出生",
        "，男，二〇一二年一月二日出生",
        "，男，十二岁",
        "，男，身份证号码320102201201021234",
        "（系被告之父，兼法定代理人），男",
    ],
)
def test_an_entry_shows_a_minor_or_a_guardian_in_many_ways(spc, entry):
    text = f"{CIVIL}原告：陈望舒{entry}。\n被告：刘岚，女。\n原告陈望舒与被告刘岚健康权纠纷一案，{END}"
    assert visible(spc, text, "陈望舒 刘岚") == ["刘岚"]


@pytest.mark.parametrize(
    "cause", ["遗嘱继承、所有权确认、排除妨害纠纷", "返还彩礼纠纷", "申请人身安全保护令"]
)
def test_a_family_case_is_known_among_other_causes(spc, judgment, cause):
    assert visible(spc, judgment.replace("民间借贷纠纷", cause), "陈望舒 刘岚") == []


def test_an_unclear_kind_of_case_is_masked(spc):
    assert visible(spc, "原告：陈望舒，男。被告：刘岚，女。双方到庭。", "陈望舒 刘岚") == []


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (f"{CIVIL}原告陈望舒与被告刘岚离婚纠纷一案，{END}", "divorce"),
        (f"陈望舒与刘岚一案\n{CIVIL}原告陈望舒与被告刘岚离婚、财产分割纠纷一案，{END}", "divorce"),
        (f"{CIVIL}陈望舒与刘岚婚姻家庭纠纷一案，判决如下：准予陈望舒与刘岚离婚。{END}", "divorce"),
        ("民事判決書\n原告陳望舒與被告劉嵐離婚糾紛一案，", "divorce"),
        (f"{CIVIL}陈望舒与刘岚同居关系纠纷一案，判决如下：非婚生子由被告刘岚抚养。{END}", "custody"),
        (f"陈望舒与刘岚借贷纠纷一案。本调解书经双方签收后生效。{END}", "mediation"),
        (f"{CRIMINAL}被告人陈望舒，男，汉族，初中文化，2004年1月2日出生。盗窃一案，{END}", "minor"),
        (f"{CIVIL}原告陈望舒与被告刘岚变更抚养关系纠纷一案，{END}", "custody"),
        (f"{CIVIL}申请人陈望舒申请撤销监护人资格一案，{END}", "guardianship"),
        (f"{CIVIL.replace('判决', ' 调 解 ')}原告陈望舒与被告刘岚借贷纠纷一案，{END}", "mediation"),
        (f"{CIVIL.replace('判决', '裁定')}申请人陈望舒申请司法确认调解协议一案，{END}", "mediation"),
        (f"{CRIMINAL}被告人陈望舒，男，2003年1月2日出生。盗窃一案，{END}", "minor"),
        (f"{CRIMINAL}被告人陈望舒，男。法定代理人陈远山，系其父。盗窃一案，{END}", "minor"),
        (f"{CRIMINAL}被告人陈望舒盗窃一案，其犯罪时未满十八周岁。{END}", "minor"),
        (f"{CRIMINAL}被告人陈望舒故意泄露国家秘密罪一案，{END}", "state secrets"),
    ],
)
def test_article_4_withholds_and_says_why(spc, text, reason):
    result = spc.redact(text)
    assert result.text is None
    assert reason in result.withheld
    assert Redactor(spc.model).redact(text).withheld is None


@pytest.mark.parametrize(
    "text",
    [
        f"{CIVIL}原告陈望舒与被告刘岚借贷纠纷一案，双方曾有离婚纠纷，并有民事调解书。{END}",
        f"{CIVIL}原告陈望舒与被告刘岚离婚后财产纠纷一案，{END}",
        f"{CIVIL}原告陈望舒与被告刘岚监护人责任纠纷一案，{END}",
        f"{CIVIL.replace('民事判决', '行政调解')}原告陈望舒诉临江市公安局行政赔偿一案，{END}",
        f"{CRIMINAL}被告人陈望舒，男，1980年1月2日出生。伤害一案，被害人刘岚案发时未满十八周岁。{END}",
        f"{CRIMINAL}被告人陈望舒，男，1980年1月2日出生。伤害一案，被告人明知被害人系未成年人。{END}",
    ],
)
def test_what_only_resembles_article_4_is_published(spc, text):
    assert spc.redact(text).withheld is None


def test_the_clerk_may_publish_or_withhold(spc, judgment):
    corrections = [Correction("publish", "", "a"), Correction("withhold", "trade secrets", "b")]
    redactor = Redactor(spc.model, "spc-2016", corrections=corrections)
    assert "原告：陈某" in redactor.redact(judgment.replace("民间借贷", "离婚"), "a").text
    assert redactor.redact(judgment, "b").withheld == "trade secrets"


def test_a_policy_maps_another_models_labels(knowing, tmp_path):
    model = knowing({"Acme Tools": None}, label="FIRM")
    with pytest.raises(UsageError, match=r"masks PERSON.*labels are FIRM"):
        Redactor(model)
    (tmp_path / "own.toml").write_text('extends = "strict"\n[labels.FIRM]\nperson = false\n')
    assert (
        Redactor(model, tmp_path / "own.toml").redact("Acme Tools sold tools.").text == "[FIRM_1] sold tools."
    )


def test_a_policy_adds_and_switches_off_identifiers(redact, tmp_path):
    (tmp_path / "own.toml").write_text(
        'extends = "strict"\n[identifiers."phone number"]\nmask = "never"\n'
        "[identifiers.ward]\npattern = '住院号：(?P<entity>\\d+)'\n",
        "utf-8-sig",
    )
    assert (
        redact("住院号：4711，电话13912345678。", policy=tmp_path / "own.toml")
        == "住院号：×××，电话13912345678。"
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "labels: this key is missing"),
        ("labels = {}", "labels"),
        ("[labels.PERSON", "not valid TOML"),
        ("[labels.PERSON]\nkep = []", "did you mean 'keep'"),
        ("[labels.PERSON]\n[identifiers.a]\npattern = '('", "identifiers.a.pattern: bad regular expression"),
        ("[labels.PERSON]\n[identifiers.a]\npattern = '{{b}}'", "has no 'b'"),
        ('extends = "own.toml"', "extends itself"),
        ('extends = "strikt"', "did you mean 'strict'"),
    ],
)
def test_a_faulty_policy_is_explained(knowing, tmp_path, content, message):
    (tmp_path / "own.toml").write_text(content)
    with pytest.raises(UsageError, match=message):
        Redactor(knowing({}), tmp_path / "own.toml")


def test_a_pattern_that_times_out_fails_the_text(redact, tmp_path, monkeypatch):
    monkeypatch.setattr(policy, "SECONDS", 0.01)
    (tmp_path / "own.toml").write_text("[labels.PERSON]\n[identifiers.a]\npattern = '(a|aa)+$'")
    with pytest.raises(InputError, match="timed out"):
        redact("a" * 60 + "!", policy=tmp_path / "own.toml")
