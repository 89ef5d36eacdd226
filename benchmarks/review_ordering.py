"""The review page's order of documents against a random one, with gold labels standing in for the user.

    python benchmarks/review_ordering.py pl-titles
    python benchmarks/review_ordering.py zh-judgments

Models are light: gold alone, few epochs, no rules and no document pass. Finished runs are kept in
benchmarks/.runs/review; delete that folder to start afresh.
"""

import argparse
import json
import os
import random
from dataclasses import replace
from pathlib import Path

import numpy as np

from spanwright import read_documents
from spanwright.io.progress import Progress
from spanwright.project.file import load_project
from spanwright.project.review_database import document_key
from spanwright.training.active_learning import Queue, worth
from spanwright.training.corpus import load_corpus
from spanwright.training.strategies import fit

RUNS = Path(__file__).parent / ".runs" / "review"
LIGHT = {"training.document_pass": False, "training.gold_epochs": 6, "training.swap_mentions": False}
# The files that make the pool, further settings, and the labelled characters at which a model is trained.
DATA_SETS = {
    "pl-titles": (["train"], {"features.quotes": True}, np.geomspace(20_000, 400_000, 12)),
    "zh-judgments": (["train", "dev", "dev-other-cases"], {}, np.geomspace(8_000, 90_000, 9)),
}
COMPARED = 5  # the largest budgets, where a model is worth having


def f1(model, documents):
    right = total = 0
    for document in documents:
        gold, found = ({span[:3] for span in each.spans} for each in (document, model(document)))
        right, total = right + len(gold & found), total + len(gold) + len(found)
    return 200 * right / total


def simulate(name, seed, ordered, held_out):
    """A row (labelled characters, F1) for each budget. Both orders of a seed start alike."""
    files, settings, budgets = DATA_SETS[name]
    folder = Path(os.environ["SPANWRIGHT_DATA"]) / name
    pool = list(read_documents([folder / f"{file}.jsonl" for file in files]))
    random.Random(seed).shuffle(pool)
    if held_out:
        pool, judges = pool[len(pool) // 3 :], pool[: len(pool) // 3]
    else:
        judges = list(read_documents(folder / "test.jsonl"))
    project = load_project(overrides=LIGHT | settings | {"training.seed": seed})
    corpus = load_corpus(project, Progress(), documents={"gold": pool})
    waiting = {document_key(f"{seed}{each.document.text}"): each for each in corpus.gold}
    queue = Queue({key: each.document.text for key, each in waiting.items()}, dev_share=0)
    labelled, characters, rows = {}, 0, []
    for budget in budgets:
        while characters < budget:
            key = queue.next(labelled, len(labelled), 0) if ordered else min(waiting)
            labelled[key] = waiting.pop(key)
            queue.remember([labelled[key].document.text])
            characters += len(labelled[key].document.text)
        model = fit(project, replace(corpus, gold=list(labelled.values())), Progress())
        rows.append((characters, f1(model, judges)))
        if ordered:
            queue.rank({key: worth(model, each.document.text) for key, each in waiting.items()})
    return rows


def curve(name, seed, ordered, held_out):
    kept = (
        RUNS / f"{name}-{'held-out' if held_out else 'test'}-{'ordered' if ordered else 'random'}-{seed}.json"
    )
    if not kept.exists():
        RUNS.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(simulate(name, seed, ordered, held_out)))
    return json.loads(kept.read_text())


def characters_to_reach(score, rows):
    """When a curve first gets to a score, by interpolation between budgets; NaN if it never does."""
    best_so_far = np.maximum.accumulate(rows[:, 1]) + 1e-9 * np.arange(len(rows))
    return np.exp(np.interp(score, best_so_far, np.log(rows[:, 0]), right=np.nan))


def savings(at_random, in_order):
    """For each budget: the share of characters that the order saves in reaching random's mean F1."""
    at_random, in_order = at_random.mean(axis=0), in_order.mean(axis=0)
    scores = at_random[:, 1]
    return 1 - characters_to_reach(scores, in_order) / characters_to_reach(scores, at_random)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("name", choices=DATA_SETS)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--held-out", action="store_true", help="score on a third of the pool, not on test")
    options = parser.parse_args()
    at_random, in_order = (
        np.array([curve(options.name, seed, ordered, options.held_out) for seed in range(options.seeds)])
        for ordered in (False, True)
    )
    saved = savings(at_random, in_order)
    print("   random: characters  F1 (sd)    ordered: characters  F1 (sd)   saved at random's F1")
    for step, share in enumerate(saved):
        cells = (
            f"{runs[:, step, 0].mean():21,.0f} {runs[:, step, 1].mean():4.1f} ({runs[:, step, 1].std():.1f})"
            for runs in (at_random, in_order)
        )
        print(*cells, f"{share:12.0%}")
    by_seed = [
        savings(at_random[[seed]], in_order[[seed]])[-COMPARED:].mean() for seed in range(options.seeds)
    ]
    print(f"Mean over the {COMPARED} largest budgets: {saved[-COMPARED:].mean():.0%} fewer characters.")
    print("The same for each seed alone:", *(f"{each:.0%}" for each in by_seed))


if __name__ == "__main__":
    main()
