"""A fast student learns from outside teachers, whom gold, rules and lists may overrule."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from spanwright.errors import UsageError
from spanwright.io.progress import Progress
from spanwright.kernels import BoolArray, Int32Array
from spanwright.learners.protocol import UNKNOWN, Example, Schedule
from spanwright.learners.tags import read_spans
from spanwright.model.recogniser import Model, warm_up
from spanwright.project.review_database import document_key
from spanwright.project.settings import Project
from spanwright.text.document import Document
from spanwright.training.corpus import Corpus, FeaturizedDocument, read
from spanwright.training.examples import example
from spanwright.training.fitting import fit_knowledge, read_in_full
from spanwright.training.lstm import train_lstm
from spanwright.training.run import f1_by_label
from spanwright.training.sampling import drawn_to_size, in_parts
from spanwright.training.strategies import finished
from spanwright.training.teachers.labelling import Work, label_texts
from spanwright.training.teachers.source import Teacher, overruled
from spanwright.training.trainer import SURE, Trainer, completed_costs, likely_entities
from spanwright.training.weak_labels.annotation import annotated_document

_LONGEST_PART = 2_000  # tokens, so that a corpus in one file is sampled all over
# Without dev, so much of the labelled text is kept back to show how far the student agrees with its teacher.
_ASIDE_TOKENS, _ASIDE_SHARE = 10_000, 0.05
# Minus the log of the chance that a teacher leaves an entity unmarked.
_MISS_COST = 5.0


def learn_from_teachers(project: Project, corpus: Corpus, cache: Path | None, progress: Progress) -> Model:
    """The teachers are among the corpus's sources, and have labelled nothing yet."""
    corpus, works = _labelled(corpus, cache, progress)
    teachers = _teachers(corpus)
    corpus, kept_back = (
        _set_aside(corpus, project.training.seed)
        if project.training.report and not corpus.dev
        else (corpus, [])
    )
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
    labelled = sum(int(_answered(each, teachers).sum()) for each in raw)
    facts = {
        "Teacher": ", ".join(each.name for each in teachers),
        "Labelled by it": f"{labelled:,} of {sum(len(each.tokens) for each in raw):,} raw tokens",
    }
    card = student.card.model_copy(update={"strategy": "distil", "facts": student.card.facts | facts})
    student = replace(student, card=card)
    return _reported(student, corpus, kept_back, works) if project.training.report else student


def _teachers(corpus: Corpus) -> list[Teacher]:
    return [source for source in corpus.knowledge.sources if isinstance(source, Teacher)]


def _answered(reading: FeaturizedDocument, teachers: Sequence[Teacher]) -> BoolArray:
    """Per token: whether every teacher has answered for it."""
    return np.asarray(np.all([each.answered(reading.tokens) for each in teachers], axis=0))


def _labelled(corpus: Corpus, cache: Path | None, progress: Progress) -> tuple[Corpus, list[Work]]:
    """Let the teachers label the text, and find the matches anew."""
    knowledge, teachers = corpus.knowledge, _teachers(corpus)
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


def _set_aside(corpus: Corpus, seed: int) -> tuple[Corpus, list[FeaturizedDocument]]:
    """The corpus without a little of the raw text that was labelled in full, and that text."""
    whole = [index for index, each in enumerate(corpus.raw) if _answered(each, _teachers(corpus)).all()]
    if len(whole) * _ASIDE_SHARE < 1:
        return corpus, []
    sizes = [len(corpus.raw[index].tokens) for index in whole]
    size = int(min(_ASIDE_TOKENS, _ASIDE_SHARE * sum(sizes)))
    aside = {whole[index] for index in drawn_to_size(sizes, size, np.random.default_rng(seed))}
    rest = [each for index, each in enumerate(corpus.raw) if index not in aside]
    return replace(corpus, raw=rest), [corpus.raw[index] for index in sorted(aside)]


def _examples(project: Project, trainer: Trainer, progress: Progress) -> list[Example]:
    """The weak and raw text, as the teachers and the other sources label it and as the gold corrects that."""
    corpus, knowledge, teachers = trainer.corpus, trainer.knowledge, _teachers(trainer.corpus)
    taught = np.isin(knowledge.labels, [label for each in teachers for label in each.declaration.labels])
    examples, pairs = [], []
    for reading, weak in zip(trainer.unlabelled, trainer.weak_examples(partial=True), strict=True):
        if _answered(reading, teachers).any():
            costs = np.where(taught, np.float32(_MISS_COST), weak.unmarked_costs)
            pairs.append((reading, replace(weak, unmarked_costs=costs)))
        elif (costs := weak.unmarked_costs * (reading.covers | ~taught)).any():
            examples.append(replace(weak, unmarked_costs=costs))
    if any(len(each.spans) for each in corpus.gold):
        pairs = _corrected(project, corpus, pairs, progress.within("Fitting the teacher to the gold"))
    return examples + [
        replace(each, tags=np.where(_answered(reading, teachers), each.tags, UNKNOWN))
        for reading, each in pairs
    ]


def _corrected(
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
    # No teacher has read a text in which mentions were swapped.
    training = project.training.model_copy(
        update={"swap_mentions": False, "document_pass": True, "rounds": 0}
    )
    as_crf = project.model_copy(update={"training": training, "learner": project.learner.for_strategies()})
    trainer = Trainer(
        as_crf,
        replace(corpus, knowledge=knowledge, gold=list(map(reread, corpus.gold)), weak=[], raw=raw),
        progress,
    )
    trained = trainer.finish(trainer.blank, (), "learning", swap=False)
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


def _reported(
    student: Model, corpus: Corpus, kept_back: Sequence[FeaturizedDocument], works: Sequence[Work]
) -> Model:
    """Add F1 and speed to the card. A teacher's come from the work that it has done already."""
    knowledge, teachers = corpus.knowledge, _teachers(corpus)
    if corpus.dev:
        judges = [each for each in corpus.dev if _answered(each, teachers).all()]
        scored_on = f"{len(judges)} dev documents"
    else:
        everything = np.ones(len(knowledge.labels), np.bool_)
        judges = [
            replace(each, document=annotated_document(each, knowledge), covers=everything)
            for each in kept_back
        ]
        scored_on = (
            f"{len(judges)} raw documents that were kept back, with the weak labels taken as the truth"
        )
    if not any(each.covers.any() for each in judges):
        return student
    texts = [Document(each.document.text) for each in judges]
    tagged, speeds = {}, {}
    for number, (teacher, work) in enumerate(zip(teachers, works, strict=True), 1):
        name, alone = (
            f"teacher {number}" if len(teachers) > 1 else "teacher",
            knowledge.with_sources([teacher]),
        )
        tagged[name] = [annotated_document(read(each, alone), alone) for each in texts]
        speeds[name] = round(work.characters / work.seconds) if work.seconds else 0
    warm_up(student)
    started = time.perf_counter()
    tagged["student"] = list(student.pipe(texts))
    speeds["student"] = round(sum(len(each.text) for each in texts) / (time.perf_counter() - started))
    scores = {name: f1_by_label(judges, documents, student.labels) for name, documents in tagged.items()}
    told = {"scored_on": scored_on, "scores": scores, "speeds": speeds}
    return replace(student, card=student.card.model_copy(update=told))
