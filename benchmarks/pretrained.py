"""What --pretrained costs: the size of a model, and its speed on one core beside the plain CRF's.

    python benchmarks/pretrained.py                  # the suite
    python benchmarks/pretrained.py ja-wiki en-echr

Both models are trained on the gold alone, and tag the set's raw text, which neither has seen.
"""

import sys
import time
from collections import deque

from suite import SUITE, task
from tasks import print_table

import spanwright

TURNS = 5


def measure(name: str) -> list[object]:
    """Each speed is the best of some turns that the models take in rotation, in processor time."""
    training, _ = task(name, "dev")
    texts = [each.text for each in spanwright.read_documents(training["raw"])]
    models = [
        spanwright.train(gold=training["gold"], pretrained=pretrained, set={"training.report": False})
        for pretrained in (False, True)
    ]
    seconds: list[list[float]] = [[], []]
    for _ in range(TURNS):
        for model, own in zip(models, seconds, strict=True):
            started = time.process_time()
            deque(model.pipe(texts), 0)
            own.append(time.process_time() - started)
    plain, pretrained = (sum(map(len, texts)) / min(own) for own in seconds)
    megabytes = sum(array.nbytes for array in models[1].tagger.save()[1].values()) / 1e6
    return [name, f"{plain:,.0f}", f"{pretrained:,.0f}", f"{pretrained / plain:.2f}", megabytes]


if __name__ == "__main__":
    header = ["set", "plain, characters a second", "pretrained", "ratio", "pretrained model, MB"]
    print_table(header, [measure(name) for name in sys.argv[1:] or SUITE])
