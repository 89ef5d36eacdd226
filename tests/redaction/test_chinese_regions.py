"""Traditional characters, the courts of Taiwan and Hong Kong, and what else mainland civil cases lack."""

import pytest

from spanwright.apps.redaction import Redactor
from spanwright.apps.redaction.planning.views import without_layout
from spanwright.languages.zh.script import is_traditional


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("原告於民國111年起訴。", True),
        ("原告于2022年起诉，商品标有「臺灣製」字样，产地不详。", False),
        ("王小明", False),
    ],
)
def test_the_script_is_that_of_most_of_the_text(text, expected):
    assert is_traditional(text) == expected


def test_a_traditional_text_gets_circles_and_keeps_the_courts_own(redact):
    text = "原告鄭雅筑與被告甲○○、蕭○翰涉訟，經王醫師診斷。"
    assert redact(text, "鄭雅筑", "甲○○", "蕭○翰") == "原告鄭○○與被告甲○○、蕭○翰涉訟，經王○○醫師診斷。"


@pytest.mark.parametrize(
    "text",
    [
        "民事第三庭審判長法官李宜蓁",
        "簡易庭法官林志豪法官李宜蓁以上正本",
        "書　記　官　李宜蓁",
        "主審法官：區域法院法官李宜蓁",
        "（李宜蓁）\n區域法院暫委法官",
        "首席仲裁員：李宜蓁",
    ],
)
def test_judges_clerks_and_arbitrators_stay(redact, text):
    assert redact(text, "李宜蓁") == text


def test_someone_whom_a_judge_is_told_about_is_no_judge(redact):
    assert "李宜蓁" not in redact("他告訴法官李宜蓁沒有還錢。", "李宜蓁")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("被告返回臺中市西屯區青雲路2段88巷6號住家。", "被告返回臺中市西屯區住家。"),
        ("門牌號碼新北市板橋區青雲街12號3樓之2房屋。", "門牌號碼新北市板橋區房屋。"),
        ("被告人居於九龍觀塘區青雲邨明德樓1203室。", "被告人居於九龍觀塘區。"),
        ("原告為民國101年3月2日生。", "原告為民國××××年××月××日生。"),
        ("被害人就读于柳溪镇第三小学五年级，放学后回家。", "被害人就读于×××，放学后回家。"),
        ("被害人在柳溪中学读书。", "被害人在×××读书。"),
        ("孩子应当就读于当地小学。", "孩子应当就读于当地小学。"),
        ("其微信昵称为“风中的云”，用于联系。", "其微信昵称为“×××”，用于联系。"),
    ],
)
def test_homes_births_schools_and_accounts(redact, text, expected):
    assert redact(text) == expected


def test_a_title_that_the_model_takes_for_a_given_name_stays(redact):
    assert redact("派出所王所长随后报警。", "王所长") == "派出所王某所长随后报警。"


def test_a_word_of_grammar_after_a_known_name_stays(redact):
    assert redact("原告刘岚，女。刘岚也到场。", "刘岚", "刘岚也") == "原告刘某，女。刘某也到场。"


def test_a_stray_character_after_a_known_name_stays_unless_the_model_is_sure(knowing):
    def redacted(score):
        model = knowing({"潘莉": None, "潘莉捆": None}, scores={"潘莉捆": score})
        return Redactor(model).redact("潘莉到案。他将潘莉捆在树上。").text

    assert redacted(0.7) == "潘某到案。他将潘某捆在树上。"
    assert "捆" not in redacted(0.95)


def test_a_given_name_that_the_model_suspects_is_its_owners(knowing):
    model = knowing({"陈望舒": "party", "望舒": None}, scores={"望舒": 0.1})
    assert Redactor(model).redact("那天望舒没有来。原告陈望舒，男。").text == "那天陈某没有来。原告陈某，男。"


def test_a_given_name_after_a_word_of_kinship_goes(redact):
    assert redact("原告陈望舒，男。我儿子望舒开车。", "陈望舒") == "原告陈某，男。我儿子陈某开车。"


@pytest.mark.parametrize("place", ["萍乡市金隆", "美的集团股份有限公司", "清苑县"])
def test_a_place_or_company_that_the_model_takes_for_a_person_stays(redact, place):
    assert place in redact(f"货物来自{place}。", place)


def test_an_unpunctuated_header_shows_its_names_without_a_model(redact):
    text = "111年度訴字第9號原告劉郭靜枝蕭博翰被告開劼訴訟代理人雷張林權律師上列當事人，劉郭靜枝到庭。"
    assert redact(text, "蕭博翰", "劉郭靜").endswith(
        "號原告劉○○蕭○○被告開○○訴訟代理人雷○○律師上列當事人，劉○○到庭。"
    )


def test_an_indented_name_is_not_joined_to_the_long_line_above():
    text = "被　　　告　蕭博翰　　住臺中市西屯區青雲路2段88巷6號5樓\n　　　　　　歐陽志明\n"
    assert without_layout(text).text == text


def test_a_scanners_stamp_stays(redact):
    assert redact("原告王望舒，男。\n扫描全能王 创建", "王望舒", "描全") == "原告王某，男。\n扫描全能王 创建"
