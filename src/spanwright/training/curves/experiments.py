"""Learning curves: systems against amounts of data, over seeds."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Literal, NamedTuple

import numpy as np

from spanwright.errors import UsageError
from spanwright.io.atomic import atomic_write
from spanwright.io.progress import Progress
from spanwright.learners.protocol import Schedule
from spanwright.learners.tags import OUTSIDE, read_spans
from spanwright.project.review_database import document_key
from spanwright.project.settings import DataFile, Project
from spanwright.text.columns import LABEL
from spanwright.training.checkpoint import discard_checkpoint, fingerprint
from spanwright.training.checks import check_learner, check_training
from spanwright.training.corpus import Corpus, FeaturizedDocument, load_corpus
from spanwright.training.examples import weak_example
from spanwright.training.run import score_against
from spanwright.training.strategies import fit


@dataclass(frozen=True)
class Experiment:
    """What to compare, and on which documents."""

    systems: Mapping[str, Project]  # by name; they have the same data and knowledge
    test: Sequence[DataFile] = ()  # without any, the dev documents are scored and no learner sees them
    varied: Literal["raw", "gold"] = "raw"
    sizes: Sequence[int] = ()  # without any, all the documents
    seeds: int = 3
    one_seed_above: int | None = None


class Scores(NamedTuple):
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class Point:
    """One system at one size: its scores by seed, or why it cannot be trained."""

    system: str
    size: int
    by_seed: dict[int, Scores]
    obstacle: str | None = None

    @property
    def mean(self) -> Scores:
        return Scores(*map(fmean, zip(*self.by_seed.values(), strict=True)))

    @property
    def f1_range(self) -> tuple[float, float]:
        f1s = [scores.f1 for scores in self.by_seed.values()]
        return min(f1s), max(f1s)


class WeakCounts(NamedTuple):
    """What auto-annotation makes of so many raw documents."""

    documents: int
    characters: int
    sentences: int
    entities: int


@dataclass(frozen=True)
class Comparison:
    """The result of an experiment."""

    varied: str
    labels: tuple[str, ...]
    scored_on: str
    points: list[Point]
    weak_counts: list[WeakCounts]


def run_comparison(experiment: Experiment, folder: Path, progress: Progress) -> Comparison:
    """Train and score every cell that ``folder`` does not hold yet."""
    for system in experiment.systems.values():
        check_learner(system)
        if system.teachers:
            raise UsageError(
                "compare does not run the project's teachers. Leave them out with --set teachers=[]. "
                "To use their labels, write them with `spanwright annotate` and give that file as --weak."
            )
    project = next(iter(experiment.systems.values()))
    corpus, eval_docs = _load(project, experiment.test, progress)
    available = len(getattr(corpus, experiment.varied))
    sizes = sorted(set(experiment.sizes)) or [available]
    if sizes[-1] > available:
        raise UsageError(
            f"A size of {sizes[-1]} is more than the {available} {experiment.varied} documents given."
        )

    first_seed = project.training.seed
    cells = [
        (seed, size, name)
        for seed, size, name in product(
            range(first_seed, first_seed + experiment.seeds), sizes, experiment.systems
        )
        if seed == first_seed or experiment.one_seed_above is None or size <= experiment.one_seed_above
    ]
    points = {(name, size): Point(name, size, {}) for size in sizes for name in experiment.systems}
    for number, (seed, size, name) in enumerate(cells, 1):
        part = _sample(corpus, experiment.varied, size, seed)
        try:
            check_training(experiment.systems[name], part)
        except UsageError as error:
            points[name, size] = replace(points[name, size], obstacle=str(error))
            continue
        told = progress.within(f"{number}/{len(cells)} {name}, {size} {experiment.varied}, seed {seed}")
        points[name, size].by_seed[seed] = _cell(
            experiment.systems[name], seed, part, eval_docs, folder, told
        )
    if not any(point.by_seed for point in points.values()):
        raise UsageError(list(points.values())[-1].obstacle)

    samples = [
        _sample(corpus, "raw", size, first_seed) for size in sizes if size and experiment.varied == "raw"
    ]
    labels = corpus.knowledge.labels
    return Comparison(
        experiment.varied,
        tuple(labels[label] for label in sorted({row[LABEL] for each in eval_docs for row in each.spans})),
        f"{len(eval_docs)} {'test' if experiment.test else 'dev'} documents",
        list(points.values()),
        [_count_weak(each, project.training.named_sentences_only) for each in samples],
    )


def _load(
    project: Project, test: Sequence[DataFile], progress: Progress
) -> tuple[Corpus, list[FeaturizedDocument]]:
    """Read the corpus to train on, and the documents to score on."""
    if not test and not project.data.dev:
        raise UsageError("There is nothing to score the models on. Give --test or --dev.")
    corpus = load_corpus(project, progress)
    if test:
        data = project.data.model_copy(update={"dev": tuple(test), "raw": ()})
        eval_docs = load_corpus(project.model_copy(update={"data": data}), Progress()).dev
        corpus = _without_texts(corpus, eval_docs)
    else:
        corpus, eval_docs = replace(corpus, dev=[]), corpus.dev
    if not any(len(each.spans) for each in eval_docs):
        raise UsageError(
            f"The documents to score on have no span labelled {' or '.join(corpus.knowledge.labels)}. "
            "Check the file, or rename its labels with --label OLD=NEW."
        )
    return corpus, eval_docs


def _without_texts(corpus: Corpus, test: Sequence[FeaturizedDocument]) -> Corpus:
    """Leave the test documents out of the weak, raw and dev text, where they would flatter the scores."""
    keys = {document_key(each.document.text) for each in test}
    weak, raw, dev = (
        [each for each in docs if document_key(each.document.text) not in keys]
        for docs in (corpus.weak, corpus.raw, corpus.dev)
    )
    return replace(corpus, weak=weak, raw=raw, dev=dev)


def _sample(corpus: Corpus, varied: str, size: int, seed: int) -> Corpus:
    """Draw documents. A seed's larger samples hold its smaller ones, and every system gets the same."""
    docs = getattr(corpus, varied)
    drawn = [docs[index] for index in sorted(np.random.default_rng(seed).permutation(len(docs))[:size])]
    return replace(corpus, raw=drawn) if varied == "raw" else replace(corpus, gold=drawn)


def _cell(
    project: Project,
    seed: int,
    corpus: Corpus,
    eval_docs: list[FeaturizedDocument],
    folder: Path,
    progress: Progress,
) -> Scores:
    """Train and score one model, unless the folder has its scores under the same fingerprint."""
    learner, training = project.learner, project.training
    first = learner.for_strategies()
    # Under merge, no CRF labels the raw text for a network that is trained in epochs.
    uses_first = learner.type.train is not Schedule.EPOCHS or training.strategy != "merge"
    idle = {"checkpoint", "report"} | (set() if uses_first else {"gold_epochs"})
    decisive = [
        learner.name,
        uses_first and first.of(first.type).model_dump(exclude_unset=True),
        first is not learner and learner.of(learner.type).model_dump(exclude_unset=True),
        training.model_dump(exclude_unset=True, exclude=idle) | {"seed": seed},
        # Training fetches the encoder and mines the triggers, so the corpus shows nothing of them yet.
        project.uses_pretrained and [project.pretrained, project.language],
        project.triggers.model_dump(exclude={"path", "reviewed"}),
    ]
    key = fingerprint(decisive, [corpus, Corpus(corpus.knowledge, [], [], [], eval_docs)])
    file = folder / "cells" / f"{key}.json"
    if not file.exists():
        training = training.model_copy(update={"seed": seed, "checkpoint": file.with_suffix(".checkpoint")})
        model = fit(project.model_copy(update={"training": training}), corpus, progress)
        tagged = list(model.pipe([each.document for each in eval_docs]))
        score = score_against(eval_docs, tagged, model.labels).micro
        with atomic_write(file) as stream:
            stream.write(json.dumps(asdict(score)).encode())
        discard_checkpoint(training.checkpoint)
    try:
        kept = json.loads(file.read_bytes())
        return Scores(*(kept[name] for name in Scores._fields))
    except (ValueError, KeyError, TypeError):
        raise UsageError(f"{file} is damaged. Delete it, and its model is trained again.") from None


def _count_weak(corpus: Corpus, named_only: bool) -> WeakCounts:
    characters = sentences = entities = 0
    for doc in corpus.raw:
        example = weak_example(doc, corpus.knowledge, np.zeros(len(corpus.knowledge.labels), np.float32))
        firsts, ends = replace(example, named_only=named_only).sentences.T
        characters += int((doc.tokens.ends[ends - 1] - doc.tokens.starts[firsts]).sum())
        sentences += len(firsts)
        entities += len(read_spans(np.maximum(example.tags, OUTSIDE)))
    return WeakCounts(len(corpus.raw), characters, sentences, entities)
