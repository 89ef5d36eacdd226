"""How time and memory grow: with a document's length, its number of names, and the raw text in training.

With --training it measures training, which takes about five minutes; each finished size is kept.
"""

import json
import random
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from itertools import product
from pathlib import Path

from cost import cost_of
from tasks import RUNS, ZH, print_table

import spanwright
from spanwright.apps.redaction import Redactor

SURNAMES = "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗郑梁谢宋唐韩"
GIVEN = "华军伟勇杰涛斌辉刚峰锋鹏波俊浩亮磊宇龙海荣祥忠芳芬英珍琴兰梅丽娟霞燕红玲敏婷娜艳"
# Characters commoner than this are left alone in made-up judgments, so that rules and grammar still hold.
COMMON_CHARACTERS = 700


def raw_judgments() -> list[str]:
    files = [ZH / "raw-1000.jsonl.gz", ZH / "raw-more.jsonl.gz"]
    texts = [each.text for each in spanwright.read_documents(files)]
    random.Random(0).shuffle(texts)
    return texts


def with_names(count: int) -> str:
    """A judgment with so many invented defendants, each with a birth date, an address and a telephone."""
    names = ["".join(each) for each in product(SURNAMES, GIVEN, GIVEN)]
    return "".join(
        f"被告：{name}，男，19{50 + number % 40}年1月2日出生，"
        f"住临江市梧桐路{number}号，电话139{number:08}。\n"
        for number, name in enumerate(random.Random(0).sample(names, count))
    )


def seconds(work: Callable[[str], object], texts: list[str]) -> float:
    """The mean processor time."""
    start = time.process_time()
    for text in texts:
        work(text)
    return (time.process_time() - start) / len(texts)


def documents() -> None:
    model = spanwright.load("zh-judgments")
    redactor, line = Redactor(model), "".join(raw_judgments()).replace("\n", "")[:1_000_000]
    redactor.redact(line[:10_000])
    tenths = [line[start : start + 100_000] for start in range(0, len(line), 100_000)]
    pairs = [
        {"one line of 100,000 characters": tenths, "one line of 1,000,000 characters": [line]},
        {"2,000 distinct names": [with_names(2_000)] * 3, "20,000 distinct names": [with_names(20_000)]},
    ]
    rows = []
    for pair in pairs:
        times = {
            name: (seconds(model, texts * 3), seconds(redactor.redact, texts)) for name, texts in pair.items()
        }
        rows += [
            [name, f"{tagging:.2f} s", f"{redaction:.2f} s"] for name, (tagging, redaction) in times.items()
        ]
        rows.append(["ratio", *(large / small for small, large in zip(*times.values(), strict=True))])
    print_table(["document", "tagging", "redaction"], rows)


def made_up(real: list[str], count: int) -> list[str]:
    """The real judgments, then copies with the rarer characters shuffled, which gives new names and words."""
    rare = [
        each for each, _ in Counter("".join(real)).most_common()[COMMON_CHARACTERS:] if "一" <= each <= "龥"
    ]
    texts, chance = list(real), random.Random(0)
    while len(texts) < count:
        shuffled = str.maketrans(dict(zip(rare, chance.sample(rare, len(rare)), strict=True)))
        texts += [text.translate(shuffled) for text in real]
    return texts[:count]


def train(count: int) -> dict[str, float]:
    """The whole command, closing table included, in a process of its own."""
    with tempfile.TemporaryDirectory() as folder:
        raw, texts = Path(folder) / "raw.jsonl", made_up(raw_judgments(), count)
        spanwright.write_documents(map(spanwright.Document, texts), raw)
        command = [sys.executable, "-m", "spanwright", "train", "--recipe=zh-judgments", f"--raw={raw}"]
        command += [f"--gold={ZH / 'train.jsonl'}", f"--dev={ZH / 'dev.jsonl'}", f"--output={folder}/model"]
        return cost_of(command) | {"characters": sum(map(len, texts))}


def training() -> None:
    (RUNS / "growth").mkdir(parents=True, exist_ok=True)
    spanwright.train(
        recipe="zh-judgments", gold=ZH / "train.jsonl", set={"training.report": False}
    )  # compiles
    results = {}
    for count in (1_000, 10_000):
        kept = RUNS / "growth" / f"training-{count}.json"
        if not kept.exists():
            kept.write_text(json.dumps(train(count)))
        results[count] = json.loads(kept.read_text())
    print_table(
        ["raw documents", "characters", "processor seconds", "ratio", "peak memory, GB"],
        [
            [
                f"{count:,}",
                f"{each['characters']:,}",
                round(each["seconds"]),
                each["seconds"] / results[1_000]["seconds"],
                each["bytes"] / 1e9,
            ]
            for count, each in results.items()
        ],
    )


if __name__ == "__main__":
    training() if "--training" in sys.argv else documents()
