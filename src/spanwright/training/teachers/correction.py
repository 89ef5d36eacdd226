"""How gold overrules a teacher."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from spanwright.io.progress import Progress
from spanwright.kernels import Int32Array
from spanwright.learners.protocol import Example
from spanwright.learners.tags import read_spans
from spanwright.project.settings import Project
from spanwright.training.corpus import Corpus, FeaturizedDocument
from spanwright.training.examples import example
from spanwright.training.sampling import drawn_to_size
from spanwright.training.teachers.source import Teacher
from spanwright.training.trainer import SURE, Trainer, completed_costs, likely_entities

_COPIED_TOKENS = 60_000


def corrected_by_gold(
    project: Project, corpus: Corpus, pairs: Sequence[tuple[FeaturizedDocument, Example]], progress: Progress
) -> list[tuple[FeaturizedDocument, Example]]:
    """Relabel the text with a CRF that learnt from the gold, with the teachers' spans as features.

    It learns where the gold differs from them, in what counts as an entity and where one ends. It also
    finds the gold's other labels, which a teacher's spans often give away.
    """
    knowledge = corpus.knowledge.with_sources(
        [
            replace(each, as_feature=True) if isinstance(each, Teacher) else each
            for each in corpus.knowledge.sources
        ]
    )

    def reread(reading: FeaturizedDocument) -> FeaturizedDocument:
        matches, attributes = knowledge.read(reading.tokens)
        return replace(reading, matches=matches, attributes=attributes)

    raw = [reread(reading) for reading, _ in pairs]
    training = project.training.model_copy(update={"document_pass": True})
    as_crf = project.model_copy(update={"training": training, "learner": project.learner.for_strategies()})
    trainer = Trainer(
        as_crf,
        replace(corpus, knowledge=knowledge, gold=list(map(reread, corpus.gold)), weak=[], raw=raw),
        progress,
    )
    # It first learns to copy the teachers, so that a little gold changes only what it contradicts.
    copying = [
        replace(pairs[index][1], attributes=raw[index].attributes, weak=False)
        for index in drawn_to_size([len(each.tokens) for each in raw], _COPIED_TOKENS, trainer.random)
    ]
    base = trainer.blank.branch()
    base.learn(copying, trainer.random)
    # No teacher has read a text in which mentions were swapped.
    trained = trainer.finish(base, (), "learning", swap=False)
    document_pass = trainer.document_pass(trained, knowledge)
    covered = np.any([each.covers for each in corpus.gold], axis=0)
    corrected = []
    for featured, (reading, weak) in progress.track(list(zip(raw, pairs, strict=True)), "labelling"):
        sure, doubtful = likely_entities(featured, trained.tagger, knowledge, document_pass, SURE)
        sure, doubtful = sure[covered[sure[:, 2]]], doubtful[covered[doubtful[:, 2]]]
        others = read_spans(weak.tags)
        spans = np.concatenate([sure, _beside(sure, others[~covered[others[:, 2]]], len(weak.tags))])
        costs = np.where(covered, completed_costs(knowledge), weak.unmarked_costs)
        corrected.append((reading, example(reading, spans, doubtful, costs, weak=True)))
    return corrected


def _beside(taken: Int32Array, spans: Int32Array, size: int) -> Int32Array:
    """The spans that overlap none of those ``taken``."""
    used = np.zeros(size, np.bool_)
    for first, end, _ in taken.tolist():
        used[first:end] = True
    return spans[np.array([not used[first:end].any() for first, end, _ in spans.tolist()], np.bool_)]
