"""One retraining, in a process of its own so that the page stays quick and the work can be stopped.

It reads a ``Job`` from standard input and writes a JSON line for each thing that it has to tell.
"""

import json
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import compress
from typing import Any, NamedTuple

from spanwright.errors import InputError, SpanwrightError
from spanwright.evaluation.labelled_sets import only_labels
from spanwright.evaluation.results import Evaluation, Score
from spanwright.evaluation.scoring import compare
from spanwright.io.progress import Progress
from spanwright.project.file import load_project
from spanwright.project.settings import Project
from spanwright.text.document import Document, Ranges
from spanwright.training.active_learning import worth
from spanwright.training.corpus import Corpus, featurize, load_corpus
from spanwright.training.strategies import fit
from spanwright.training.teachers.opening import first_suggester
from spanwright.training.weak_labels.annotation import annotated_document

_SECONDS_BETWEEN_REPORTS = 0.1
# The pretrained table serves, but running the encoder would add minutes to each round.
_QUICK = {"training.encoder_pieces": 0}


class Job(NamedTuple):
    project: str
    overrides: dict[str, Any]
    labels: list[str]
    output: str
    raw: list[tuple[str, Ranges]]  # in place of the project's raw files
    pool: dict[str, tuple[str, Ranges]]  # texts to rank, with their italics, by key
    given: str | None  # a model to score beside the new one, if not the project's teacher
    given_labels: Sequence[str] = ()


def run(job: Job) -> None:
    own = {"labels": job.labels, "data.raw": [], "training.checkpoint": None}
    project = load_project(job.project, overrides=_QUICK | job.overrides | own)
    if project.learner.type.slow:  # too slow to wait for after every few documents
        project = project.model_copy(update={"learner": project.learner.for_strategies()})
    training = _stage("training")
    raw = [Document(text, italics=tuple((a, b) for a, b in italics)) for text, italics in job.raw]
    corpus = load_corpus(project, training, documents={"raw": raw})
    if not any(len(each.spans) or len(each.matches) for each in corpus.gold + corpus.weak + corpus.raw):
        raise InputError("There is no entity to learn from yet. Label a few, or add a rule that matches.")
    # Some strategies stop by dev, which would flatter the score.
    model = fit(project, replace(corpus, dev=[]), training)
    model.save(job.output)
    result = _evaluate(corpus, model) if any(len(each.spans) for each in corpus.dev) else None
    score = _score(result) if result else None
    try:
        if score and (given := first_suggester(project, job.given, job.given_labels)):
            score["given"] = {given[0]: _evaluate(corpus, given[1]).micro.f1}
    except SpanwrightError as error:  # A teacher's server is away. The new model is sound all the same.
        _tell(error=f"The two models were not compared: {error}")
    _tell(model=job.output, score=score)

    worths = {}
    for key in _stage("ranking").track(list(job.pool), ""):
        with suppress(InputError):  # A rule timed out. The page says so if the document comes up.
            worths[key] = worth(model, *job.pool[key])
    _tell(worths=worths)
    if result and corpus.gold:
        _tell(curve=_learning_curve(project, corpus, result))


def _learning_curve(project: Project, corpus: Corpus, whole: Evaluation) -> dict[str, Any]:
    """The same training on the first quarter and half of the gold, so that only its amount differs."""
    points = []
    for count in sorted({len(corpus.gold) // 4, len(corpus.gold) // 2} - {0}):
        model = fit(project, replace(corpus, gold=corpus.gold[:count], dev=[]), _stage("curve"))
        points.append({"documents": count, **_figures(_evaluate(corpus, model).micro)})
    points.append({"documents": len(corpus.gold), **_figures(whole.micro)})
    rules = _evaluate(
        corpus, lambda document: annotated_document(featurize(document, corpus.knowledge), corpus.knowledge)
    )
    return {
        "points": points,
        "dev": whole.documents,
        "rules": rules.micro.f1 if rules.micro.predicted else None,
    }


def _evaluate(corpus: Corpus, tag: Callable[[Document], Document]) -> Evaluation:
    """Score on dev. Each dev document judges only the labels that it was checked for."""
    labels = corpus.knowledge.labels
    tagged = [
        only_labels(tag(replace(each.document, spans=())), list(compress(labels, each.covers)))
        for each in corpus.dev
    ]
    return compare([each.document for each in corpus.dev], tagged, labels)


def _score(result: Evaluation) -> dict[str, Any]:
    labels = [
        {"label": label, **_figures(score)}
        for label, score in result.labels.items()
        if score.gold or score.predicted
    ]
    return {"documents": result.documents, **_figures(result.micro), "labels": labels}


def _figures(score: Score) -> dict[str, Any]:
    figures = {name: getattr(score, name) for name in ("precision", "recall", "f1")}
    return figures | {"interval": score.f1_interval, "spans": score.gold}


def _stage(name: str) -> Progress:
    last = 0.0

    def report(step: str, done: int, total: int) -> None:
        nonlocal last
        if not done or time.monotonic() - last > _SECONDS_BETWEEN_REPORTS:
            last = time.monotonic()
            _tell(progress={"stage": name, "step": step, "done": done, "total": total})

    return Progress(report)


def _tell(**news: Any) -> None:
    """Send a line to the server. If that has been killed this fails, which ends the job too."""
    print(json.dumps(news), flush=True)


if __name__ == "__main__":
    with suppress(BrokenPipeError, KeyboardInterrupt):
        try:
            run(Job(**json.load(sys.stdin)))
        except SpanwrightError as error:
            _tell(error=str(error))
