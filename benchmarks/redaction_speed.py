"""Redaction beside tagging, on one core: speeds in processor time, and peak memory.

    python benchmarks/redaction_speed.py          # a quarter of the judgments, and 3,000 rows
    python benchmarks/redaction_speed.py --full   # all of them, and 50,000 rows

A command's time is without its start-up, which is what it takes for one document.
"""

import json
import os
import random
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import openpyxl
from cost import cost_of
from tasks import ZH

import spanwright
from spanwright.apps.redaction import Redactor
from spanwright.errors import InputError

CORPORA = {
    "zh-judgments": ZH / "raw-more.jsonl.gz",
    "en-judgments": ZH.parent / "en-general" / "raw-judgments.jsonl.gz",
}
WARM_UP, TURN = 100, 32  # In documents.
SURNAMES, GIVEN = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗郑",
    "伟芳娜敏静丽强磊军洋勇艳杰娟涛明超秀霞平刚桂英华玉兰萍红鹏辉",
)


def seconds_of(work: Callable[[list[str]], object], texts: list[str]) -> float:
    started = time.process_time()
    work(texts)
    return time.process_time() - started


def in_the_library(name: str, texts: list[str]) -> list[str]:
    """Time the two in turns, so that both meet the same state of the machine. Return what can be redacted."""
    model, redacted = spanwright.load(name), []
    redactor = Redactor(model)

    def tag(batch: list[str]) -> None:
        deque(model.pipe(batch), maxlen=0)

    def redact(batch: list[str]) -> None:
        for text in batch:
            with suppress(InputError):
                redactor.redact(text)
                redacted.append(text)

    redact(texts[:WARM_UP])
    redacted.clear()
    batches = [texts[first : first + TURN] for first in range(0, len(texts), TURN)]
    turns = [(seconds_of(tag, batch), seconds_of(redact, batch)) for batch in batches]
    show(f"{name}, library", sum(map(len, texts)), *map(sum, zip(*turns, strict=True)))
    return redacted


def cost(command: str, model: str, given: Path, *options: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(
            folder, "out" if given.is_dir() and command == "redact" else f"out{given.suffix or '.jsonl'}"
        )
        arguments = [command, model, str(given), "-o", str(output), "--jobs", "1", *options]
        return cost_of([sys.executable, "-m", "spanwright", *arguments])


class Commands:
    """Runs both commands with one model."""

    def __init__(self, model: str, folder: Path, text: str) -> None:
        self._model, one = model, write_lines(folder / "one.jsonl", [text])
        cost("redact", model, one)  # It may have to compile.
        self._start = {command: cost(command, model, one)["seconds"] for command in ("tag", "redact")}

    def compare(self, title: str, given: Path, characters: int, *options: str) -> float:
        """Print one row of the table, and return the peak memory of redaction."""
        tag, redact = (cost(command, self._model, given, *options) for command in ("tag", "redact"))
        seconds = tag["seconds"] - self._start["tag"], redact["seconds"] - self._start["redact"]
        show(f"{self._model}, {title}", characters, *seconds, redact["bytes"])
        return redact["bytes"]


def show(title: str, characters: int, tag: float, redact: float, memory: float | None = None) -> None:
    speeds = f"{characters / tag:,.0f} | {characters / redact:,.0f}"
    megabytes = f"{memory / 1e6:.0f}" if memory else ""
    print(f"| {title} | {speeds} | {tag / redact:.1%} | {redact / tag:.1f} | {megabytes} |", flush=True)


def write_lines(path: Path, texts: list[str]) -> Path:
    path.write_text("".join(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in texts), "utf-8")
    return path


def write_files(folder: Path, texts: list[str]) -> Path:
    folder.mkdir()
    for number, text in enumerate(texts):
        (folder / f"{number}.txt").write_text(text, "utf-8")
    return folder


def register(rows: int) -> Iterator[list[str | int]]:
    """Yield a register of invented cases, under its header."""
    chance = random.Random(0)
    yield ["序号", "姓名", "电话", "案由", "内容"]
    for number in range(1, rows + 1):
        one, other = (chance.choice(SURNAMES) + "".join(chance.sample(GIVEN, 2)) for _ in range(2))
        cause, amount = (
            chance.choice(["民间借贷纠纷", "买卖合同纠纷", "租赁合同纠纷"]),
            chance.randrange(1000, 99999),
        )
        story = f"原告{one}与被告{other}{cause}一案，本院判决被告{other}于十日内支付原告{one}{amount}元。"
        yield [number, one, f"139{chance.randrange(10**8):08}", cause, story]


def write_table(path: Path, rows: list[list[str | int]]) -> Path:
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.worksheets[0].append(row)
    workbook.save(path)
    return path


def main() -> None:
    is_full = "--full" in sys.argv
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print("| | `tag`, characters a second | `redact` | share of the speed | times as long | peak MB |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", XDG_STATE_HOME=name)
        for model, path in CORPORA.items():
            texts = [each.text for each in spanwright.read_documents(path)]
            texts = in_the_library(model, texts[:: 1 if is_full else 4])
            commands, characters = Commands(model, folder, texts[0]), sum(map(len, texts))
            commands.compare("a file for each", write_files(folder / model, texts), characters)
            if model == "zh-judgments":
                commands.compare("one JSON Lines file", write_lines(folder / "all.jsonl", texts), characters)
                tenth = cost("redact", model, write_lines(folder / "tenth.jsonl", texts[::10]))
                print(f"| {model}, a tenth of that file | | | | | {tenth['bytes'] / 1e6:.0f} |")
                rows = list(register(50_000 if is_full else 3_000))
                characters = sum(len(str(cell)) for row in rows for cell in row)
                commands.compare(
                    f"a workbook of {len(rows) - 1:,} rows",
                    write_table(folder / "cases.xlsx", rows),
                    characters,
                    "--text-field=内容",
                )


if __name__ == "__main__":
    main()
