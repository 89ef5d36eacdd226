"""Why the CRF of zh-judgments-paper has so little recall: its penalty, and the names that the rule misses."""

import os
from dataclasses import replace
from pathlib import Path

import spanwright

DATA = Path(os.environ["SPANWRIGHT_DATA"]) / "zh-judgments"


def persons(document):
    return replace(document, spans=tuple(span for span in document.spans if span.label == "PERSON"))


def main():
    raw = list(spanwright.read_documents(DATA / "raw-1000.jsonl.gz"))
    dev = [persons(each) for each in spanwright.read_documents(DATA / "dev.jsonl")]
    all_names = [persons(each) for each in spanwright.load("zh-judgments").pipe(raw)]
    print(f"The shipped model finds {sum(len(each.spans) for each in all_names):,} names in the raw text.")
    gold = {(number, *span[:2]) for number, each in enumerate(dev) for span in each.spans}
    for labeller, text in {"the rule": {"raw": raw}, "the shipped model": {"weak": all_names}}.items():
        for l2 in (1.0, 0.0):
            model = spanwright.train(
                recipe="zh-judgments-paper",
                learner="crf",
                gold=DATA / "train.jsonl",
                set={"learner.crf.l2": l2, "training.report": False},
                **text,
            )
            found = {
                (number, *span[:2]) for number, each in enumerate(model.pipe(dev)) for span in each.spans
            }
            right = 100 * len(found & gold)
            scores = right / len(found), right / len(gold), 2 * right / (len(found) + len(gold))
            print(
                f"labels by {labeller}, l2 {l2:g}:",
                "P {:.1f}, R {:.1f}, F1 {:.1f}".format(*scores),
                flush=True,
            )


if __name__ == "__main__":
    main()
