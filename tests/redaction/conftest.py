import re
from types import SimpleNamespace

import pytest

from spanwright import Document, Span
from spanwright.apps.redaction import Redactor


class Knowing:
    """A model that finds only the first plain mention of each name, so the rest is redaction's work."""

    knowledge = SimpleNamespace(declarations=[])
    language = document_pass = None

    def check_readable(self, text):
        pass

    def __init__(self, roles, label="PERSON", scores=None):
        self.roles, self.labels, self.scores = roles, (label,), scores or {}

    def __call__(self, text, threshold=0.4):
        spans = []
        for name, role in self.roles.items():
            match, score = re.search(re.escape(name), text), self.scores.get(name, 0.99)
            if match and score > threshold:
                spans.append(Span(*match.span(), self.labels[0], name, score, "test", role))
        return Document(text, tuple(sorted(spans)))

    def pipe(self, texts, threshold=None):
        return (self(text) if threshold is None else self(text, threshold) for text in texts)


@pytest.fixture
def knowing():
    return Knowing


@pytest.fixture
def redact():
    """The redacted text, or the reason for withholding it. Names come alone, or as keywords with a role."""

    def run(text, *names, policy="strict", style=None, corrections=None, **roles):
        model = Knowing(dict.fromkeys(names) | roles)
        result = Redactor(model, policy, style=style, corrections=corrections).redact(text)
        return result.text if result.withheld is None else f"withheld: {result.withheld}"

    return run


@pytest.fixture(autouse=True)
def own_state_folder(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))


@pytest.fixture
def judgment():
    return (
        "临江市青山区人民法院\n民 事 判 决 书\n（2020）苏0199民初123号\n"
        "原告：陈望舒，男，1980年1月2日出生，汉族，住江苏省临江市青山区梧桐路18号302室，电话13912345678。\n"
        "委托诉讼代理人：赵明远，江苏正衡律师事务所律师。\n"
        "被告：刘岚，女，1985年6月7日出生，汉族，住江苏省临江市青山区。\n"
        "原告陈望舒与被告刘岚民间借贷纠纷一案，本院受理后依法审理，现已审理终结。\n"
        "判决如下：被告刘岚于十日内归还原告陈望舒借款50000元。\n"
        "审　判　长　　孙立群\n二〇二〇年五月六日\n书　记　员　　周　晴\n"
    )
