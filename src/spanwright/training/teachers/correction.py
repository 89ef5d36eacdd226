"""How gold overrules a teacher."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from spanwright.io.progress import Progress
from spanwright.kernels import Int32Array
from spanwright.learners.protocol import Example, Tagger
from spanwright.learners.tags import read_spans
from spanwright.project.settings import Project
from spanwright.training.corpus import Corpus, FeaturizedDocument, covered_labels, refeaturize
from spanwright.training.examples import example
from spanwright.training.sampling import drawn_to_size
from spanwright.training.teachers.baseline import Baseline, as_crf
from spanwright.training.teachers.source import Teacher
from spanwright.training.trainer import Trained, Trainer, completed_costs, likely_entities, sure_enough

_COPIED_TOKENS = 60_000


class Corrector:
    """A CRF that learns from the gold, with the teachers' spans as features, and relabels their text.

    It learns where the gold differs from them, in what counts as an entity and where one ends. It also
    finds the gold's other labels, which a teacher's spans often give away. But it keeps their
    conventions wherever the gold is silent, so the baseline, which knows only the gold's, may overrule it.
    """

    def __init__(
        self,
        project: Project,
        corpus: Corpus,
        taught: Sequence[tuple[FeaturizedDocument, Example]],
        baseline: Baseline,
        progress: Progress,
    ) -> None:
        self._knowledge = corpus.knowledge.with_sources(
            [
                replace(each, as_feature=True) if isinstance(each, Teacher) else each
                for each in corpus.knowledge.sources
            ]
        )
        self._covered = covered_labels(corpus.gold)
        self._featured = {id(doc): refeaturize(doc, self._knowledge) for doc, _ in taught}
        gold, raw = (
            [refeaturize(each, self._knowledge) for each in corpus.gold],
            list(self._featured.values()),
        )
        trainer = Trainer(
            as_crf(project), replace(corpus, knowledge=self._knowledge, gold=gold, weak=[], raw=raw), progress
        )
        # It first learns to copy the teachers, so that a little gold changes only what it contradicts.
        copying = [
            replace(taught[index][1], attributes=raw[index].attributes, weak=False)
            for index in drawn_to_size([len(each.tokens) for each in raw], _COPIED_TOKENS, trainer.random)
        ]
        base = trainer.blank.branch()
        base.learn(copying, trainer.random)
        # No teacher has read a text in which mentions were swapped.
        trained = trainer.finish(base, (), "learning", swap=False)
        self._document_pass = trainer.document_pass(trained, self._knowledge)
        own = dict(zip(map(id, gold), corpus.gold, strict=True))
        held_out = [(tagger, [own[id(each)] for each in fold]) for tagger, fold in trained.held_out]
        self.trained = Trained(trained.tagger, held_out)
        # For each of its taggers, the baseline's that learnt from the same gold.
        self._baseline, self._partners = baseline, {id(trained.tagger): baseline.trained.tagger}
        for (tagger, _), (partner, _) in zip(held_out, baseline.trained.held_out, strict=True):
            self._partners[id(tagger)] = partner

    def corrected(self, tagger: Tagger, doc: FeaturizedDocument, weak: Example) -> Example:
        """Relabel a text with one of the trained taggers. Labels that the gold lacks stay as in ``weak``."""
        knowledge, document_pass, covered = self._knowledge, self._document_pass, self._covered
        sure, doubtful = likely_entities(
            self._featured[id(doc)], tagger, knowledge, document_pass, sure_enough(document_pass)
        )
        overruling, possible = self._baseline.entities(self._partners[id(tagger)], doc)
        doubtful, others = np.concatenate([doubtful, possible]), read_spans(weak.tags)
        spans = overruling[covered[overruling[:, 2]]]
        for more in (sure[covered[sure[:, 2]]], others[~covered[others[:, 2]]]):
            spans = np.concatenate([spans, _beside(spans, more, len(weak.tags))])
        costs = np.where(covered, completed_costs(knowledge), weak.unmarked_costs)
        return example(doc, spans, doubtful[covered[doubtful[:, 2]]], costs, weak=True)


def _beside(taken: Int32Array, spans: Int32Array, size: int) -> Int32Array:
    """The spans that overlap none of those ``taken``."""
    used = np.zeros(size, np.bool_)
    for first, end, _ in taken.tolist():
        used[first:end] = True
    return spans[np.array([not used[first:end].any() for first, end, _ in spans.tolist()], np.bool_)]
