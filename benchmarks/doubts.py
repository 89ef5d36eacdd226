"""How many of the names that a weak model leaves are flagged as doubts, and at how many flags a document.

    python benchmarks/doubts.py                                  # on the test files
    python benchmarks/doubts.py dev dev-other-cases --errors
    python benchmarks/doubts.py --fit                            # the weights of doubts/signs.toml

The weak model is trained here, on five contract judgments and nothing else.
"""

import argparse
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from redaction import DATA, MASKED_BY_THE_COURT

import spanwright
from spanwright import Document, Span
from spanwright.apps.redaction import Redactor, doubts
from spanwright.apps.redaction.planning.plan import UNLIKELY
from spanwright.apps.redaction.planning.texts import Text

DEV = ["dev", "dev-other-cases"]


def read(names: Sequence[str]) -> list[Document]:
    return list(spanwright.read_documents([DATA / "zh-judgments" / f"{name}.jsonl" for name in names]))


def weak_redactor(gold: Sequence[Document]) -> Redactor:
    with tempfile.TemporaryDirectory() as folder:
        spanwright.train(gold=gold, output=Path(folder, "model"), set={"training.report": False})
        return Redactor(spanwright.load(Path(folder, "model")))


def leaks(document: Document, changed: set[int]) -> Iterator[Span]:
    for span in document.spans:
        letters = {place for place in range(span.start, span.end) if not document.text[place].isspace()}
        is_private = span.label == "PERSON" and span.role != "court"
        if is_private and not MASKED_BY_THE_COURT.search(span.text) and not letters <= changed:
            yield span


def score(redactor: Redactor, documents: Sequence[Document], show_errors: bool) -> None:
    counts, kinds = Counter[str](), Counter[str]()
    for document in documents:
        text = Text(document.text)
        plan = redactor.plan([text], [])
        masks, left = plan.masks(text), plan.left(text)
        found = doubts.find_doubts(text, plan, masks, left)
        changed, flagged, by_model = (
            {place for mask in each for place in range(mask.start, mask.end)}
            for each in (masks, found, [mask for mask in left if mask.kind == UNLIKELY])
        )
        names: dict[str, bool] = {}
        for span in leaks(document, changed):
            is_flagged = not flagged.isdisjoint(range(span.start, span.end))
            counts.update(mentions=1, flagged=is_flagged)
            counts.update(by_model=not by_model.isdisjoint(range(span.start, span.end)))
            names[re.sub(r"\s", "", span.text)] = is_flagged or names.get(re.sub(r"\s", "", span.text), False)
            if show_errors and not is_flagged:
                print("missed", repr(document.text[max(span.start - 10, 0) : span.end + 10]), span.text)
        counts.update(names=len(names), names_flagged=sum(names.values()))
        flags = doubts.distinct(found)
        kinds.update(flag.kind for flag in flags)
        counts.update(crowded=len(flags) > 5, cautioned=bool(doubts.find_cautions([text], plan)))
        if show_errors and flags:
            print(" ".join(f"{flag.text}({doubts.describe(flag)[:9]})" for flag in flags))
    print(f"leaked mentions flagged  {counts['flagged']} of {counts['mentions']}")
    print(f"  by the model's scores alone  {counts['by_model']}")
    print(f"leaked names flagged     {counts['names_flagged']} of {counts['names']}")
    print(f"flags a document         {kinds.total() / len(documents):.1f} {dict(kinds)}")
    print(f"over five flags          {counts['crowded']} of {len(documents)} documents")
    print(f"with a caution           {counts['cautioned']}")


def fit(train: Sequence[Document]) -> None:
    """Fit a logistic regression to the candidates that several weak models leave in the dev files."""
    signs, rows = doubts.signs(), Counter[tuple[float, ...]]()
    for gold in (train[:5], train[5:7], train[7:10], train[10:15]):
        redactor = weak_redactor(gold)
        for document in read(DEV):
            text = Text(document.text)
            plan = redactor.plan([text], [])
            stays, by_model = doubts.what_stays(text, plan.masks(text), plan.left(text))
            names = {(span.start, span.end) for span in document.spans if span.label == "PERSON"}
            for (start, end), evidence in signs.candidates(stays, by_model):
                shown = (sign.shows(stays, start, end) for sign in signs.of_names.values())
                rows[text.in_value(start, end) in names, True, evidence, *shown] += 1
    table, times = np.array(list(rows), float), np.array(list(rows.values()))
    truth, features, weights = table[:, 0], table[:, 1:], np.zeros(table.shape[1] - 1)
    for _ in range(30):  # Newton's method, with a ridge of 1.
        chance = 1 / (1 + np.exp(-features @ weights))
        curvature = features.T * (times * chance * (1 - chance)) @ features + np.eye(len(weights))
        weights += np.linalg.solve(curvature, features.T @ (times * (truth - chance)) - weights)
    for name, weight in zip(["bias", "model_weight", *signs.of_names], weights, strict=True):
        print(f"{name}: {weight:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("files", nargs="*", default=["test", "test-other-cases"])
    parser.add_argument("--model", help="in place of the weak one")
    parser.add_argument(
        "--errors", action="store_true", help="print misses and flags; not for the test files"
    )
    parser.add_argument("--fit", action="store_true", help="print the weights, and score nothing")
    arguments = parser.parse_args()
    if arguments.errors and any(name.startswith("test") for name in arguments.files):
        parser.error("the test files are only scored")
    train = read(["train"])
    if arguments.fit:
        fit(train)
    else:
        redactor = Redactor(spanwright.load(arguments.model)) if arguments.model else weak_redactor(train[:5])
        score(redactor, read(arguments.files), arguments.errors)


if __name__ == "__main__":
    main()
