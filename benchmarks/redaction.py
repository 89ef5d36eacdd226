"""What the strict policy leaks and what it damages, on labelled judgments, and how long one document takes.

    python benchmarks/redaction.py                                   # the shipped model on the test files
    python benchmarks/redaction.py --model MODEL dev dev-other-cases --errors
    python benchmarks/redaction.py --time

The shipped model was trained on the dev files, so study errors with a model that was not.

test-taiwan and test-mainland are raw judgments whose persons, homes and numbers are model-labelled in
redaction_test_labels.jsonl. They were drawn with a fixed seed: 20 Taiwanese ones of up to 7,000 characters,
and by keywords 12 criminal, 7 tort and 5 enforcement documents of up to 3,000 and 6 that mention an
inheritance, of up to 5,000.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import spanwright
from spanwright import Document, Span
from spanwright.apps.redaction import Redactor

DATA = Path(os.environ["SPANWRIGHT_DATA"])
# Kept apart from the policy's own pattern, so that a fault there shows here.
MASKED_BY_THE_COURT = re.compile(r"[某×*＊XxＸ○]|^.[\d甲乙丙丁]+$")
PART_OF_AN_ADDRESS = re.compile(r"[镇鎮乡鄉村路街巷号號栋幢室楼樓区區组×X*○\d]")
TEST_SETS = {
    "the 85 test judgments": ["test", "test-other-cases"],
    "the 50 further judgments": ["test-mainland", "test-taiwan"],
}
HEADINGS = """
序号 编号 案号 金额 余额 单价 数量 规格 型号 品名 单位 备注 日期 期限 利率 本金 利息 罚息 费用 税额 毛重
净重 面积 房号 楼层 权属 用途 方向 车型 牌照 户型 班次 工龄 工种 成绩 级别 来源 去向
"""


def documents_of(name: str) -> Iterator[Document]:
    folder = DATA / "zh-judgments"
    if name not in TEST_SETS["the 50 further judgments"]:
        yield from spanwright.read_documents(folder / f"{name}.jsonl")
        return
    texts = {each.id: each.text for each in spanwright.read_documents(sorted(folder.glob("raw-*")))}
    for line in Path(__file__).with_name("redaction_test_labels.jsonl").read_text("utf-8").splitlines():
        row = json.loads(line)
        if row["id"].startswith("tw-") == (name == "test-taiwan"):
            text = texts[row["id"]]
            spans = (Span(a, b, label, text[a:b], None, None, *role) for a, b, label, *role in row["spans"])
            yield Document(text, tuple(spans), row["id"])


def score(redactor: Redactor, documents: Iterable[Document], show_errors: bool) -> Counter[str]:
    counts = Counter[str]()

    def fault(kind: str, text: str, start: int, end: int, weight: int = 1) -> None:
        counts[kind] += weight
        if show_errors:
            print(kind, repr(f"{text[max(start - 12, 0) : start]}[{text[start:end]}]{text[end : end + 12]}"))

    for document in documents:
        text, leaked_before = document.text, (counts["names left"], counts["surnames left"])
        counts["documents"] += 1
        try:
            result = redactor.redact(text)
        except spanwright.InputError:
            result = None
        if result is None or result.text is None:
            counts["withheld"] += 1
            continue
        changed = {place for mask in result.masks for place in range(mask.start, mask.end)}
        for span in document.spans:
            letters = {place for place in range(span.start, span.end) if not text[place].isspace()}
            if span.label in ("HOME", "NUMBER"):
                counts["homes and numbers"] += 1
                if not letters <= changed:
                    fault("homes and numbers left", text, span.start, span.end)
            if span.label != "PERSON":
                continue
            if span.role == "court":
                counts["officers"] += 1
                if letters & changed:
                    fault("officers masked", text, span.start, span.end)
            elif not MASKED_BY_THE_COURT.search(span.text):
                counts["mentions"] += 1
                if span.role in ("party", "representative", "lawyer"):
                    counts["parties"] += 1
                    counts["parties gone"] += letters <= changed
                if not letters <= changed:  # A name that is masked only in part counts as readable.
                    fault("names left" if len(letters) > 1 else "surnames left", text, span.start, span.end)
        counts["leaking"] += (counts["names left"], counts["surnames left"]) != leaked_before
        counts["leaking names"] += counts["names left"] != leaked_before[0]

        gold = {place for span in document.spans for place in range(span.start, span.end)}
        counts["characters"] += len(text) - len(gold)
        has_word_masked = False
        for mask in result.masks:
            if outside := len(set(range(mask.start, mask.end)) - gold):
                if mask.kind in ("PERSON", "home address"):
                    fault("damaged", text, mask.start, mask.end, outside)
                    has_word_masked |= mask.kind == "PERSON" or not PART_OF_AN_ADDRESS.search(mask.text)
                else:
                    fault("numbers and dates", text, mask.start, mask.end, outside)
        counts["word masked"] += has_word_masked
    return counts


def describe(name: str, counts: Counter[str]) -> str:
    def share(part: int, whole: str, digits: int = 1) -> str:
        return f"{part / max(counts[whole], 1):.{digits}%} ({part:,} of {counts[whole]:,})"

    documents, left = counts["documents"], counts["names left"] + counts["surnames left"]
    counts["private"] = counts["mentions"] + counts["homes and numbers"]
    rows = {
        "names, homes and numbers gone": share(
            counts["private"] - left - counts["homes and numbers left"], "private"
        ),
        "parties and agents gone": share(counts["parties gone"], "parties"),
        "mentions left readable": share(left, "mentions", 2),
        "  without lone surnames": share(counts["names left"], "mentions", 2),
        "documents that leak none": share(documents - counts["withheld"] - counts["leaking"], "documents"),
        "  lone surnames aside": share(documents - counts["withheld"] - counts["leaking names"], "documents"),
        "documents withheld or failed": share(counts["withheld"], "documents"),
        "officers' names that stay": share(counts["officers"] - counts["officers masked"], "officers"),
        "documents with a word masked": share(counts["word masked"], "documents"),
        "other characters changed": share(counts["damaged"], "characters", 3),
        "  masked as numbers and dates": share(counts["numbers and dates"], "characters", 3),
    }
    return "\n".join([name, *(f"  {label:32}{value}" for label, value in rows.items())])


def time_one_document(model: str) -> None:
    sample = DATA / "formats" / "judgments" / "civil_1.docx"
    seconds: dict[str, list[float]] = {"tag": [], "redact": []}
    with tempfile.TemporaryDirectory() as folder:
        for run in range(6):
            for command, output in (("tag", f"{run}.jsonl"), ("redact", f"{run}.docx")):
                start = time.perf_counter()
                arguments = [command, model, sample, "-o", Path(folder) / output]
                subprocess.run(
                    [sys.executable, "-m", "spanwright", *arguments], check=True, capture_output=True
                )
                seconds[command].append(time.perf_counter() - start)
    tag, redact = (
        statistics.median(times[1:]) for times in seconds.values()
    )  # The first run warms the caches.
    print(f"One .docx from a cold process: redact {redact:.2f} s, tag {tag:.2f} s, ratio {redact / tag:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("files", nargs="*", help="the default is every test set")
    parser.add_argument("--model", default="zh-judgments")
    parser.add_argument("--errors", action="store_true", help="print each error; not for the test files")
    parser.add_argument("--time", action="store_true", help="time one document, and score nothing")
    arguments = parser.parse_args()
    if arguments.time:
        time_one_document(arguments.model)
        return
    if arguments.errors and any(name.startswith("test") for name in arguments.files or ["test"]):
        parser.error("the test files are only scored")
    redactor = Redactor(spanwright.load(arguments.model))
    for title, names in ({"together": arguments.files} if arguments.files else TEST_SETS).items():
        scores = {name: score(redactor, documents_of(name), arguments.errors) for name in names}
        if len(scores) > 1:
            scores[title] = sum(scores.values(), Counter[str]())
        for name, counts in scores.items():
            print(describe(name, counts))
    headings = HEADINGS.split()
    taken = [each for each in headings if any(span.label == "PERSON" for span in redactor.model(each).spans)]
    print(f"Table headings taken for a person when alone: {len(taken)} of {len(headings)}")


if __name__ == "__main__":
    main()
