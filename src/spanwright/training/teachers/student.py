"""A fast student learns from outside teachers, whom gold, rules and lists may overrule."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from spanwright.errors import UsageError
from spanwright.io.progress import Progress
from spanwright.learners.protocol import UNKNOWN, Example, Schedule
from spanwright.model.recogniser import Model
from spanwright.project.review_database import document_key
from spanwright.project.settings import Project
from spanwright.training.corpus import Corpus, FeaturizedDocument
from spanwright.training.fitting import fit_knowledge, read_in_full
from spanwright.training.lstm import train_lstm
from spanwright.training.sampling import in_parts
from spanwright.training.strategies import finished
from spanwright.training.teachers.correction import corrected_by_gold
from spanwright.training.teachers.labelling import Work, label_texts
from spanwright.training.teachers.report import reported, set_aside
from spanwright.training.teachers.source import answered_by_all, overruled, teachers_in
from spanwright.training.trainer import Trainer

_LONGEST_PART = 2_000  # tokens, so that a corpus in one file is sampled all over
# Minus the log of the chance that a teacher leaves an entity unmarked.
_MISS_COST = 5.0


def learn_from_teachers(project: Project, corpus: Corpus, cache: Path | None, progress: Progress) -> Model:
    """The teachers are among the corpus's sources, and have labelled nothing yet."""
    corpus, works = _labelled(corpus, cache, progress)
    teachers = teachers_in(corpus.knowledge)
    needs_judges = project.training.report and not corpus.dev
    corpus, kept_back = set_aside(corpus, project.training.seed) if needs_judges else (corpus, [])
    corpus = fit_knowledge(project, corpus, progress)
    corpus = replace(corpus, raw=[read_in_full(each, corpus.knowledge) for each in corpus.raw])
    learner = project.learner.with_defaults(project.learner.type.student_defaults)
    trainer = Trainer(project.model_copy(update={"learner": learner}), corpus, progress.within("Student"))
    examples = _examples(project, trainer, progress)
    if learner.type.train is Schedule.EPOCHS:
        trained = train_lstm(learner, trainer, examples)
    else:
        swap = project.training.swap_mentions
        base = trainer.pretrain(examples, "learning from the teacher", swap=swap)
        trained = trainer.finish(base, examples, "learning from gold", swap=swap)
    student = finished(project, trainer, trained)

    raw = corpus.raw + kept_back
    labelled = sum(int(answered_by_all(each, teachers).sum()) for each in raw)
    facts = {
        "Teacher": ", ".join(each.name for each in teachers),
        "Labelled by it": f"{labelled:,} of {sum(len(each.tokens) for each in raw):,} raw tokens",
    }
    card = student.card.model_copy(update={"strategy": "distil", "facts": student.card.facts | facts})
    student = replace(student, card=card)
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

    def matched(reading: FeaturizedDocument) -> FeaturizedDocument:
        return overruled(replace(reading, matches=knowledge.matches(reading.tokens)), knowledge)

    taught = {id(each): matched(each) for each in wanted}
    numbers = [knowledge.sources.index(each) for each in teachers]
    if not any(np.isin(each.matches[:, 3], numbers).any() for each in taught.values()):
        raise UsageError(
            f"The teacher found no {' or '.join(knowledge.labels)} in the raw text. Give it more text or "
            "more --minutes, or rename its labels with --label OLD=NEW."
        )
    raw = [taught.get(id(each), each) for each in raw]
    return replace(corpus, gold=list(map(matched, corpus.gold)), raw=raw), works


def _examples(project: Project, trainer: Trainer, progress: Progress) -> list[Example]:
    """The weak and raw text, as the teachers and the other sources label it and as the gold corrects that."""
    corpus, knowledge, teachers = trainer.corpus, trainer.knowledge, teachers_in(trainer.knowledge)
    taught = np.isin(knowledge.labels, [label for each in teachers for label in each.declaration.labels])

    def where_answered(reading: FeaturizedDocument, example: Example) -> Example:
        return replace(example, tags=np.where(answered_by_all(reading, teachers), example.tags, UNKNOWN))

    examples, pairs = [], []
    for reading, weak in zip(trainer.unlabelled, trainer.weak_examples(partial=True), strict=True):
        if answered_by_all(reading, teachers).any():
            costs = np.where(taught, np.float32(_MISS_COST), weak.unmarked_costs)
            pairs.append((reading, where_answered(reading, replace(weak, unmarked_costs=costs))))
        elif (costs := weak.unmarked_costs * (reading.covers | ~taught)).any():
            examples.append(replace(weak, unmarked_costs=costs))
    if any(len(each.spans) for each in corpus.gold):
        told = progress.within("Fitting the teacher to the gold")
        corrected = corrected_by_gold(project, corpus, pairs, told)
        return examples + [where_answered(*pair) for pair in corrected]
    return examples + [each for _, each in pairs]
