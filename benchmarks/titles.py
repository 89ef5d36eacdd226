"""Polish titles: each system on the test file and by cross-validation, and the speed of tagging.

    python benchmarks/titles.py test [SYSTEM...]         # train on all the gold, score on test.jsonl
    python benchmarks/titles.py folds [SYSTEM...]        # five-fold cross-validation of the whole of training
    python benchmarks/titles.py speed                    # the shipped model against pl_core_news_md

Finished work is kept in benchmarks/.runs/titles; delete it to measure anew.
"""

import argparse
import json
import resource
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

import tasks

import spanwright
from spanwright.api import assemble_project
from spanwright.evaluation.results import Score
from spanwright.evaluation.scoring import compare
from spanwright.io.progress import Progress
from spanwright.project.settings import Project
from spanwright.text.document import Document, Span
from spanwright.training.corpus import Corpus, load_corpus
from spanwright.training.run import train_model
from spanwright.training.strategies import fit

DATA, RUNS = tasks.DATA / "pl-titles", tasks.RUNS / "titles"
FOLDS = 5
ADDITIONS = {
    "wordnet.path": DATA / "wordnet",
    "names.model": RUNS / "names",
    "morphology.tagger": "pl_core_news_md",
    "training.report": False,
}
SYSTEMS = {
    "recipe": ("pl-titles", {}),
    "full": ("pl-titles", ADDITIONS),
    "paper": ("pl-titles-paper", ADDITIONS),
}


@cache
def prepare(recipe: str, *settings: tuple[str, object]) -> tuple[Project, Corpus]:
    if "names.model" in dict(settings) and not (RUNS / "names").exists():
        quick = {"training.report": False, "training.document_pass": False, "training.swap_mentions": False}
        spanwright.train(gold=DATA / "names.jsonl", output=RUNS / "names", set=quick)
    data = {"gold": [DATA / "train.jsonl"], "raw": [DATA / "raw.jsonl.gz"]}
    project = assemble_project(None, recipe, data, [f"TITLE={DATA / 'titles.txt'}"], (), dict(settings))
    return project, load_corpus(project, Progress())


def system(name: str) -> tuple[Project, Corpus]:
    recipe, settings = SYSTEMS[name]
    return prepare(recipe, *settings.items())


def show(name: str, score: Score) -> None:
    low, high = score.f1_interval
    figures = f"P {score.precision:.1f}  R {score.recall:.1f}  F1 {score.f1:.1f} ({low:.1f} to {high:.1f})"
    print(f"{name:32} {figures}", flush=True)


def trained(name: str) -> Path:
    if not (RUNS / name).exists():
        train_model(*system(name), Progress()).save(RUNS / name)
    return RUNS / name


def test(name: str) -> None:
    show(f"{name}, test", spanwright.evaluate(trained(name), DATA / "test.jsonl").micro)


def folds(name: str) -> None:
    gold = list(spanwright.read_documents(DATA / "train.jsonl"))
    tagged, scores = list(gold), []
    for fold in range(FOLDS):
        file = RUNS / f"{name}-fold{fold}.json"
        if not file.exists():
            project, corpus = system(name)
            kept = [each for index, each in enumerate(corpus.gold) if index % FOLDS != fold]
            model = fit(project, replace(corpus, gold=kept), Progress())
            file.write_text(json.dumps([each.spans for each in model.pipe(gold[fold::FOLDS])]))
        tagged[fold::FOLDS] = [
            Document(each.text, tuple(Span(*span) for span in spans))
            for each, spans in zip(gold[fold::FOLDS], json.loads(file.read_text()), strict=True)
        ]
        scores.append(compare(gold[fold::FOLDS], tagged[fold::FOLDS], ["TITLE"]).micro.f1)
    show(f"{name}, {FOLDS} folds pooled", compare(gold, tagged, ["TITLE"]).micro)
    print(f"{'':32} mean of the folds {sum(scores) / FOLDS:.1f}:", *(f"{f1:.1f}" for f1 in scores))


def speed() -> None:
    """Both start cold: no word form of the text has been analysed before the clock starts."""
    texts = [each.text for each in spanwright.read_documents(DATA / "names.jsonl")]

    def rate_of(pipe: Callable[[list[str]], Iterable[object]]) -> float:
        start = time.process_time()
        for _ in pipe(texts):
            pass
        return sum(map(len, texts)) / (time.process_time() - start)

    model = spanwright.load("pl-titles")
    model("Grał w filmie „Zielony dzwon”.")  # loads the compiled code
    rates = {"first pass": rate_of(model.pipe), "second pass": rate_of(model.pipe)}
    import spacy  # only now, so that the garbage collector does not walk its objects on the model's time

    rates["spaCy"] = rate_of(spacy.load("pl_core_news_md").pipe)
    for name, rate in rates.items():
        print(f"{name:12} {rate:12,.0f} characters a second, {rate / rates['spaCy']:.1f} times spaCy")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["test", "folds", "speed"])
    parser.add_argument("systems", nargs="*", metavar="SYSTEM", help=", ".join(SYSTEMS))
    arguments = parser.parse_args()
    RUNS.mkdir(parents=True, exist_ok=True)
    if arguments.what == "speed":
        speed()
    else:
        for each in arguments.systems or SYSTEMS:
            (test if arguments.what == "test" else folds)(each)
        usage = resource.getrusage(resource.RUSAGE_SELF)
        print(f"{usage.ru_utime:.0f} s of CPU, {usage.ru_maxrss / 1e6:.2f} GB at most")
