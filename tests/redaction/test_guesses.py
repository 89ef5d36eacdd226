"""What is taken for a name in a path or a heading alone changes no other text."""

import pytest

import spanwright
from spanwright.apps.redaction import Redactor
from spanwright.apps.redaction.planning.texts import Text

WORDS = "刑事 民事 行政 执行 案卷1 卷宗 编号 全文 文书 判决书 正文 案由 附件 已结案 金融 高院 归档 合同纠纷"


@pytest.fixture(scope="module")
def redactor():
    return Redactor(spanwright.load("zh-judgments"))


@pytest.mark.parametrize("kind", ["is_path", "is_heading"])
@pytest.mark.parametrize(
    "word",
    WORDS.split(),
)
def test_an_everyday_title_stays_and_changes_nothing(redactor, word, kind):
    title, text = Text(word, **{kind: True}), Text(f"被告人周明川，男。见《{word}目录》。")
    plan = redactor.plan([text, title], [])
    assert plan.masks(title) == []
    assert plan.masks(text) == redactor.plan([text], []).masks(text)


@pytest.mark.parametrize("word", ["马力", "余杭", "周期", "余量", "刘岚"])
def test_a_short_heading_is_masked_only_if_it_is_surely_a_name(redactor, word):
    heading = Text(word, is_heading=True)
    masks = redactor.plan([heading], []).masks(heading)
    assert [mask.replacement for mask in masks] == ["刘某"] * (word == "刘岚")


def test_a_guess_is_listed(knowing):
    title = Text("刑事", is_path=True)
    plan = Redactor(knowing({"刑事": None})).plan([Text("判决书"), title], [])
    assert [(guess.text, guess.replacement) for guess in plan.guesses(title)] == [("刑事", "刑事")]
    assert not plan.search.secrets


def test_a_name_in_a_path_alone_is_masked_there_and_is_no_secret(redactor):
    title = Text("陈望舒与刘岚民间借贷纠纷", is_path=True)
    plan = redactor.plan([Text("原告陈某，男。被告刘岚，女。"), title], [])
    assert [mask.replacement for mask in plan.masks(title)] == ["陈某", "刘某"]
    assert [guess.text for guess in plan.guesses(title)] == ["陈望舒"]
    assert list(plan.search.secrets) == ["刘岚"]
