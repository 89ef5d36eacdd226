"""The model that the same data gives with no teacher. A student has to do as well."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from spanwright.io.progress import Progress
from spanwright.kernels import Int32Array
from spanwright.learners.protocol import Tagger
from spanwright.model.recogniser import Model
from spanwright.project.settings import Project
from spanwright.text.document import Document
from spanwright.training.corpus import Corpus, FeaturizedDocument, covered_labels, refeaturize
from spanwright.training.fitting import fit_knowledge
from spanwright.training.run import ALL_LABELS, f1_by_label
from spanwright.training.strategies import complete, finished, tag_held_out
from spanwright.training.teachers.source import Teacher
from spanwright.training.trainer import F1_TOLERANCE, Trainer, likely_entities

# The probability above which its span overrules a teacher. On dev this did better than 0.5.
_OVERRULING = 0.8


class Baseline:
    """A CRF that is trained by the default strategy, on a corpus from which the teachers are taken out."""

    def __init__(self, project: Project, corpus: Corpus, progress: Progress) -> None:
        training = project.training.model_copy(update={"strategy": "complete"})
        self._project = project.model_copy(update={"training": training})
        crf = as_crf(self._project)
        self._trainer = Trainer(crf, fit_knowledge(crf, _without_teachers(corpus), progress), progress)
        self.trained = complete(self._trainer)
        self._document_pass = self._trainer.document_pass(self.trained, self._trainer.knowledge)

    def entities(self, tagger: Tagger, doc: FeaturizedDocument) -> tuple[Int32Array, Int32Array]:
        """Find the spans that one of its taggers is sure of, and all that are not out of the question."""
        knowledge = self._trainer.knowledge
        return likely_entities(
            refeaturize(doc, knowledge), tagger, knowledge, self._document_pass, _OVERRULING
        )

    def or_student(self, student: Model, held_out: Sequence[Document]) -> Model:
        """Give this model if the student does worse on dev, and otherwise the student.

        With no dev the gold judges, which the student's folds have tagged as ``held_out``.
        """
        corpus = self._trainer.corpus
        # A label that the gold lacks may have no other source than the teacher.
        if not (covered_labels(corpus.gold).all() and (corpus.dev or held_out)):
            return student

        def f1(model: Model, gold: Sequence[Document]) -> float:
            tagged = list(model.pipe(each.document for each in corpus.dev)) if corpus.dev else gold
            return f1_by_label(corpus.dev or corpus.gold, tagged, model.labels)[ALL_LABELS]

        own = finished(self._project, self._trainer, self.trained)
        before, after = f1(own, tag_held_out(own, self._trainer, self.trained)), f1(student, held_out)
        told = f"it took F1 on {'dev' if corpus.dev else 'held-out gold'} from {before:.1f} to {after:.1f}"
        if before > after + F1_TOLERANCE:
            return _with_facts(
                own, {"Effect of the teacher": f"{told}, so the final model was trained without it"}
            )
        return _with_facts(student, {"Effect of the teacher": told})


def as_crf(project: Project) -> Project:
    """The project with a CRF as its learner, and with the document pass, for which gold is held out."""
    training = project.training.model_copy(update={"document_pass": True})
    return project.model_copy(update={"training": training, "learner": project.learner.for_strategies()})


def _with_facts(model: Model, facts: dict[str, str]) -> Model:
    return replace(model, card=model.card.model_copy(update={"facts": model.card.facts | facts}))


def _without_teachers(corpus: Corpus) -> Corpus:
    kept = np.array([not isinstance(source, Teacher) for source in corpus.knowledge.sources])
    sources = [source for source, keep in zip(corpus.knowledge.sources, kept, strict=True) if keep]

    def renumbered(doc: FeaturizedDocument) -> FeaturizedDocument:
        matches = doc.matches[kept[doc.matches[:, 3]]]
        matches[:, 3] = np.cumsum(kept)[matches[:, 3]] - 1
        return replace(doc, matches=matches)

    return replace(corpus.map(renumbered), knowledge=corpus.knowledge.with_sources(sources))
