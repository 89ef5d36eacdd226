"""The zh-judgments recipe, on invented text in each layout that real judgments have."""

import pytest

import spanwright
from spanwright import Document
from spanwright.io.progress import Progress
from spanwright.project.file import load_project
from spanwright.training.corpus import featurize, load_corpus
from spanwright.training.weak_labels.annotation import annotated_document

STATUTES = "\n附：相关法律条文\n" + "第六十条　当事人应当按照约定全面履行自己的义务。\n" * 300


@pytest.fixture(scope="module")
def annotate():
    knowledge = load_corpus(load_project(recipe="zh-judgments"), Progress()).knowledge

    def spans(text):
        document = annotated_document(featurize(Document(text), knowledge), knowledge)
        return [(span.text, span.role or span.label) for span in document.spans]

    return spans


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("原告林晚舟，女。", [("林晚舟", "party")]),
        ("上诉人（原审被告）:霍景行,男。", [("霍景行", "party")]),
        ("民初12号被告：欧阳砚秋（曾用名邵一禾）。", [("欧阳砚秋", "party"), ("邵一禾", "PERSON")]),
        ("被告人：艾力·买买提，男。", [("艾力·买买提", "party")]),
        ("原告：林　舟\n被告：朱*斌\n", [("林　舟", "party"), ("朱*斌", "party")]),
        ("法定代表人：霍景行，经理。", [("霍景行", "representative")]),
        ("委托代理人：林晚舟，该公司职员。", [("林晚舟", "representative")]),
        (
            "委托诉讼代理人：沈砚、唐听澜，江南望川律师事务所律师。",
            [("沈砚", "lawyer"), ("唐听澜", "lawyer"), ("江南望川律师事务所", "ORG")],
        ),
        (
            "被告：拾光（云溪）家具有限公司（以下简称“拾光公司”），住所地云溪市木栈街9号。",
            [("拾光（云溪）家具有限公司", "ORG"), ("拾光公司", "ORG"), ("云溪市木栈街9号", "LOC")],
        ),
        (
            "经查，王某1、李某甲向张某某借款，被害人赵某于某日付给钱某500元。",
            [
                ("王某1", "PERSON"),
                ("李某甲", "PERSON"),
                ("张某某", "PERSON"),
                ("赵某", "victim"),
                ("钱某", "PERSON"),
            ],
        ),
        (
            "魏某强的证言，张**一审称，李某明知此事。",
            [("魏某强", "PERSON"), ("张**", "PERSON"), ("李某", "PERSON")],
        ),
        ("辩护人意见，不予采纳。", []),
        ("原告诉称，被告未答辩。被害人陈述、证人证言在卷。书记员核对无误。", []),
    ],
)
def test_headers_and_masked_names(annotate, text, expected):
    assert annotate(text) == expected


@pytest.mark.parametrize("line_break", ["\n", "\r\n", " ", ""])
@pytest.mark.parametrize("after", ["", STATUTES])
def test_signatures(annotate, line_break, after):
    lines = [
        "审　判　长　沈　砚",
        "代理审判员霍景行",
        "人民陪审员　曾　雨　禾",
        "二〇三一年五月六日",
        "书 记 员 唐听澜",
    ]
    names = ["沈　砚", "霍景行", "曾　雨　禾", "唐听澜"]
    assert annotate(line_break.join(lines) + after.replace("\n", line_break)) == [
        (name, "court") for name in names
    ]


def test_raw_judgments_improve_on_gold_alone(data):
    folder = data / "zh-judgments"
    raw = list(spanwright.read_documents(folder / "raw-1000.jsonl.gz"))[:100]
    model = spanwright.train(
        recipe="zh-judgments",
        gold=folder / "train.jsonl",
        dev=folder / "dev.jsonl",
        raw=raw,
        set={"training.rounds": 0},
    )
    scores = {system: by_label["all labels"] for system, by_label in model.card.scores.items()}
    assert scores["final model"] > scores["gold alone"] + 2
    assert model.card.scores["final model"]["PERSON"] > 97


@pytest.mark.parametrize("gap", ["", "\n"])
def test_a_taiwanese_header_and_signature(annotate, gap):
    lines = [
        "民事判决111年度诉字第9号",
        "原告郑雅筑",
        "被告萧博翰",
        "诉讼代理人赖冠廷律师",
        "上列当事人间请求赔偿。",
    ]
    lines += ["简易庭法官李宜蓁", "以上正本系照原本作成。", "书记官王柏翔"]
    assert annotate(gap.join(lines)) == [
        ("郑雅筑", "party"),
        ("萧博翰", "party"),
        ("赖冠廷", "lawyer"),
        ("李宜蓁", "court"),
        ("王柏翔", "court"),
    ]
