"""A fast student learns from outside teachers, whom gold, rules and lists may overrule."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from spanwright.errors import UsageError
from spanwright.io.progress import Progress
from spanwright.learners import crf
from spanwright.learners.catalog import LearnerSettings
from spanwright.learners.protocol import UNKNOWN, Example, Schedule, Tagger
from spanwright.model.recogniser import Model
from spanwright.project.review_database import document_key
from spanwright.project.settings import Project
from spanwright.training.corpus import Corpus, FeaturizedDocument
from spanwright.training.fitting import fit_knowledge, read_in_full
from spanwright.training.lstm import train_lstm
from spanwright.training.sampling import in_parts
from spanwright.training.strategies import finished, tag_held_out
from spanwright.training.teachers.baseline import Baseline
from spanwright.training.teachers.correction import Corrector
from spanwright.training.teachers.labelling import Work, label_texts
from spanwright.training.teachers.report import reported, set_aside
from spanwright.training.teachers.source import Teacher, answered_by_all, overruled, teachers_in
from spanwright.training.trainer import Trained, Trainer

_LONGEST_PART = 2_000  # tokens, so that a corpus in one file is sampled all over
# Minus the log of the chance that a teacher leaves an entity unmarked.
_MISS_COST = 5.0
# A CRF takes small steps, over about so many tokens. On dev that beat fewer, larger ones, most of all beside
# pretrained vectors.
_SMALL_STEPS, _STUDIED_TOKENS = {"learning_rate": 0.02}, 5_000_000

_Labelled = tuple[FeaturizedDocument, Example]


def learn_from_teachers(project: Project, corpus: Corpus, cache: Path | None, progress: Progress) -> Model:
    """The teachers are among the corpus's sources, and have labelled nothing yet."""
    given = corpus
    corpus, works = _labelled(corpus, cache, progress)
    teachers = teachers_in(corpus.knowledge)
    needs_judges = project.training.report and not corpus.dev
    corpus, kept_back = set_aside(corpus, project.training.seed) if needs_judges else (corpus, [])
    corpus = fit_knowledge(project, corpus, progress)
    corpus = replace(corpus, raw=[read_in_full(each, corpus.knowledge) for each in corpus.raw])
    learner = project.learner.with_defaults(project.learner.type.student_defaults)
    if learner.type is crf.LEARNER:
        learner = learner.with_defaults(_SMALL_STEPS)
    as_student = project.model_copy(update={"learner": learner})
    trainer = Trainer(as_student, corpus, progress.within("Student"), _STUDIED_TOKENS)
    if any(len(each.spans) for each in corpus.gold):
        untaught = replace(given, pretrained=corpus.pretrained)
        baseline = Baseline(project, untaught, progress.within("Without the teacher"))
        trained = _corrected_by_gold(project, learner, trainer, baseline, progress)
    else:
        baseline, trained = None, _as_labelled(learner, trainer)
    student = finished(project, trainer, trained)
    student = replace(student, card=student.card.model_copy(update={"strategy": "distil"}))

    raw = corpus.raw + kept_back
    labelled = sum(int(answered_by_all(each, teachers).sum()) for each in raw)
    facts = {
        "Teacher": ", ".join(each.name for each in teachers),
        "Labelled by it": f"{labelled:,} of {sum(len(each.tokens) for each in raw):,} raw tokens",
    }
    if baseline and learner.type.train is not Schedule.EPOCHS:
        student = baseline.or_student(student, tag_held_out(student, trainer, trained))
    student = replace(student, card=student.card.model_copy(update={"facts": facts | student.card.facts}))
    return reported(student, corpus, kept_back, works) if project.training.report else student


def _labelled(corpus: Corpus, cache: Path | None, progress: Progress) -> tuple[Corpus, list[Work]]:
    """Let the teachers label the text, and find the matches anew."""
    knowledge, teachers = corpus.knowledge, teachers_in(corpus.knowledge)
    # The order is random, and the same in every run.
    parts = {document_key(each.tokens.text): each for each in in_parts(corpus.raw, _LONGEST_PART, knowledge)}
    raw = [parts[key] for key in sorted(parts) if len(parts[key].tokens)]
    if not raw:
        raise UsageError("There is no raw text for the teacher to label. Give --raw.")
    in_full, wanted, works = [each.tokens.text for each in corpus.gold + corpus.dev], raw, []
    for teacher in teachers:
        works.append(label_texts(teacher, in_full, [each.tokens.text for each in wanted], cache, progress))
        wanted = [each for each in wanted if teacher.answered(each.tokens).any()]

    def matched(doc: FeaturizedDocument) -> FeaturizedDocument:
        return overruled(replace(doc, matches=knowledge.matches(doc.tokens)), knowledge)

    taught = {id(each): matched(each) for each in wanted}
    numbers = [knowledge.sources.index(each) for each in teachers]
    if not any(np.isin(each.matches[:, 3], numbers).any() for each in taught.values()):
        raise UsageError(
            f"The teacher found no {' or '.join(knowledge.labels)} in the raw text. Give it more text or "
            "more --minutes, or rename its labels with --label OLD=NEW."
        )
    raw = [taught.get(id(each), each) for each in raw]
    return replace(corpus, gold=list(map(matched, corpus.gold)), raw=raw), works


def _as_labelled(learner: LearnerSettings, trainer: Trainer) -> Trained:
    """Train on the weak and raw text, as the teachers and the other sources label it."""
    taught, others = _weak_examples(trainer)
    examples, swap = [weak for _, weak in others + taught], trainer.settings.swap_mentions
    if learner.type.train is Schedule.EPOCHS:
        return train_lstm(learner, trainer, examples)
    base = trainer.pretrain(examples, "learning from the teacher", swap=swap)
    return trainer.finish(base, examples, "learning from gold", swap=swap)


def _corrected_by_gold(
    project: Project, learner: LearnerSettings, trainer: Trainer, baseline: Baseline, progress: Progress
) -> Trained:
    """Train on the weak and raw text, after the gold has corrected what the teachers said of it."""
    teachers, (taught, others) = teachers_in(trainer.knowledge), _weak_examples(trainer)
    told = progress.within("Fitting the teacher to the gold")
    corrector = Corrector(project, trainer.corpus, taught, baseline, told)
    to_correct, as_they_are = ({id(doc): weak for doc, weak in each} for each in (taught, others))

    def label(tagger: Tagger, docs: Iterable[FeaturizedDocument]) -> list[Example]:
        examples = []
        for each in docs:
            if id(each) in to_correct:
                corrected = corrector.corrected(tagger, each, to_correct[id(each)])
                examples.append(_where_answered(each, corrected, teachers))
            elif id(each) in as_they_are:  # An excerpt that a sample cut from a long weak text is in neither.
                examples.append(as_they_are[id(each)])
        return examples

    docs = [doc for doc, _ in others + taught]
    if learner.type.train is Schedule.EPOCHS:
        return train_lstm(learner, trainer, label(corrector.trained.tagger, docs))
    return trainer.student_of(corrector.trained, label, docs, "learning from the teacher")


def _weak_examples(trainer: Trainer) -> tuple[list[_Labelled], list[_Labelled]]:
    """Label the text by all sources: that which the teachers have read, and the rest."""
    teachers = teachers_in(trainer.knowledge)
    known = np.isin(
        trainer.knowledge.labels, [label for each in teachers for label in each.declaration.labels]
    )
    taught, others = [], []
    for doc, weak in zip(trainer.unlabelled, trainer.weak_examples(partial=True), strict=True):
        if answered_by_all(doc, teachers).any():
            costs = np.where(known, np.float32(_MISS_COST), weak.unmarked_costs)
            taught.append((doc, _where_answered(doc, replace(weak, unmarked_costs=costs), teachers)))
        elif (costs := weak.unmarked_costs * (doc.covers | ~known)).any():
            others.append((doc, replace(weak, unmarked_costs=costs)))
    return taught, others


def _where_answered(doc: FeaturizedDocument, example: Example, teachers: Sequence[Teacher]) -> Example:
    return replace(example, tags=np.where(answered_by_all(doc, teachers), example.tags, UNKNOWN))
