import pytest

import spanwright
from spanwright.apps.redaction import Redactor
from spanwright.apps.redaction.policy import load_policy


@pytest.fixture(scope="module")
def redactor():
    return Redactor(spanwright.load("zh-judgments"), "strict-organisations")


def test_parties_go_under_every_name_and_other_organisations_stay(redactor):
    text = (
        "云溪市青禾区人民法院\n民事判决书\n原告：云溪市拾光家具有限公司（以下简称光家），住所地云溪市。\n"
        "委托诉讼代理人：沈砚，江南望川律师事务所律师。\n被告：临江远航物流有限公司。\n"
        "本案现已审理终结。光家诉称，远航公司未付款，拾光公司经云溪市宏达商贸有限公司催讨，保险公司不赔。"
    )
    assert redactor.redact(text).text == (
        "云溪市青禾区人民法院\n民事判决书\n原告：[ORG_1]（以下简称[ORG_1]），住所地云溪市。\n"
        "委托诉讼代理人：沈某，江南望川律师事务所律师。\n被告：[ORG_2]。\n"
        "本案现已审理终结。[ORG_1]诉称，[ORG_2]未付款，[ORG_1]经云溪市宏达商贸有限公司催讨，保险公司不赔。"
    )


def test_a_party_in_a_taiwanese_header_goes(redactor):
    text = "臺灣雲溪地方法院民事判決原告鄭雅筑被告遠航汽車客運股份有限公司法定代理人蕭博翰上列當事人。"
    assert "被告[ORG_1]法定代理人" in redactor.redact(text).text


def test_only_is_refused_for_people(tmp_path):
    (tmp_path / "own.toml").write_text('extends = "strict"\n[labels.PERSON]\nonly = ["party"]', "utf-8")
    with pytest.raises(spanwright.UsageError, match="person = false"):
        load_policy(tmp_path / "own.toml")
