import spanwright
from spanwright.text.folding import Folding


def test_only_the_listed_characters_change_and_none_moves():
    assert Folding("陳華", "陈华")("陳𠀋華\ud83d\ude00a") == "陈𠀋华\ud83d\ude00a"


def test_simplified_gold_serves_traditional_text_after_saving():
    gold = [(f"证人{name}陈述了经过。", [(2, 5, "PERSON")]) for name in ("刘东华", "郑国庆", "杨丽娟")] * 2
    settings = {"simplify_chinese": True, "training.report": False}
    model = spanwright.load(spanwright.train(gold=gold, set=settings).to_bytes())
    [simplified], [traditional] = model("证人郑国庆陈述了经过。").spans, model("證人鄭國慶陳述了經過。").spans
    assert traditional == simplified._replace(text="鄭國慶")
