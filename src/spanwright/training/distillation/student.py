"""A fast student learns from a slow teacher's probabilities, and from the gold."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from spanwright.errors import UsageError, warn
from spanwright.io.progress import Progress
from spanwright.knowledge.linguistic.topic import Topic
from spanwright.knowledge.source import Source
from spanwright.learners.lattice import likely_spans
from spanwright.learners.protocol import UNKNOWN, UNMARKED, Example, Schedule
from spanwright.learners.tags import read_spans, write_tags
from spanwright.model.card import ENCODER
from spanwright.model.cascade import Cascade, FirstLook, first_look
from spanwright.model.recogniser import Model, tag_scores
from spanwright.project.settings import Project
from spanwright.text.phrases import longest_rows
from spanwright.training.corpus import Corpus, FeaturizedDocument, covered_labels, featurize
from spanwright.training.distillation.side_by_side import compared
from spanwright.training.distillation.teacher_labels import Taught, label_raw
from spanwright.training.examples import Excerpts
from spanwright.training.fitting import fit_knowledge, read_in_full
from spanwright.training.lstm import train_lstm
from spanwright.training.sampling import drawn_to_size, in_parts
from spanwright.training.strategies import STRATEGIES, finished
from spanwright.training.trainer import Trainer, completed_costs

TEACHER, UNTAUGHT, STUDENT = "teacher", "CRF without it", "student"
# Each labelling of the teacher's sentences is drawn by its probabilities, so doubt is learnt as doubt.
_DRAWS = 3
# So much of the raw text is set aside to stand in for dev or for gold, where those are lacking.
_ASIDE_TOKENS, _ASIDE_SHARE = 15_000, 0.1
# In tokens. The teacher's rules go over a whole document for each visit, so a book is cut up.
_SHORTEST_PART, _LONGEST_PART = 2_000, 20_000
_FAINTEST_DOUBT = 1e-5  # the probability of a span that still counts when sentences are put in order
_FAINT_WEIGHT = 0.1  # puts the faint doubts after the others


def distil(
    teacher: Model, project: Project, corpus: Corpus, seconds: float, cache: Path | None, progress: Progress
) -> Model:
    """The corpus must have the teacher's labels, in its order."""
    teacher = teacher.slow if isinstance(teacher, Cascade) else teacher
    _check(teacher, project, corpus)
    corpus, kept_back = (corpus, []) if corpus.dev else _set_aside(corpus, project.training.seed)
    knows_all_labels = bool(corpus.gold and covered_labels(corpus.gold).all())
    # Without gold for a label the document pass would trust every rule, whatever the teacher makes of it.
    corpus, for_gold = (corpus, []) if knows_all_labels else _set_aside(corpus, project.training.seed)
    corpus = fit_knowledge(project, corpus, progress)
    trainer = Trainer(project, corpus, progress.within("CRF"))
    untaught = None
    if any(len(each.spans) or len(each.matches) for each in corpus.gold + trainer.unlabelled):
        as_crf = project.model_copy(update={"learner": project.learner.for_strategies()})
        untaught = finished(as_crf, trainer, STRATEGIES[project.training.strategy](trainer))

    parts = _distinct(in_parts(corpus.raw, _LONGEST_PART, corpus.knowledge))
    raw = [read_in_full(each, corpus.knowledge) for each in progress.track(parts, "Reading raw text")]
    looks = [
        _closer_look(untaught, each, teacher.labels)
        for each in progress.track(raw, "Finding the sentences that would teach most")
    ]
    taught = label_raw(teacher, looks, seconds, cache, progress)
    if not any(own.spans for own in taught):
        raise UsageError("The teacher found no entity in the raw text. Give it more text, or more --minutes.")

    topics = list(_topics(project, teacher.labels, raw, taught))
    corpus = replace(
        corpus,
        knowledge=corpus.knowledge.with_sources([*corpus.knowledge.sources, *topics]),
        gold=[_with_attributes(each, topics) for each in corpus.gold],
        dev=[_with_attributes(each, topics) for each in corpus.dev],
    )
    as_gold = [
        featurize(teacher(each.tokens.text), corpus.knowledge, teacher.labels)
        for each in progress.track(for_gold, "The teacher labels some whole documents in place of gold")
    ]
    learner = project.learner.with_defaults(project.learner.type.student_defaults)
    project = project.model_copy(update={"learner": learner})
    trainer = Trainer(project, replace(corpus, gold=corpus.gold + as_gold), progress.within("Student"))
    examples = []
    for doc, look, own in trainer.progress.track(list(zip(raw, looks, taught, strict=True)), "reading"):
        if own.read.any():
            examples += _examples(_with_attributes(doc, topics), look, own, trainer, knows_all_labels)
    if learner.type.train is Schedule.EPOCHS:
        trained = train_lstm(learner, trainer, examples)
    else:
        swap = project.training.swap_mentions
        base = trainer.pretrain(examples, "learning from the teacher", swap=swap)
        trained = trainer.finish(base, examples, "learning from gold", swap=swap)
    student = finished(project, trainer, trained)

    labelled = sum(int(own.read.sum()) for own in taught)
    facts = {
        "Teacher": teacher.card.facts.get(ENCODER, teacher.card.learner),
        "Labelled by it": f"{labelled:,} of {sum(len(each.tokens) for each in raw):,} raw tokens",
    }
    counts = student.card.documents | {"gold": len(corpus.gold)}
    told = {"strategy": "distil", "facts": student.card.facts | facts, "documents": counts}
    student = replace(student, card=student.card.model_copy(update=told))
    if not (project.training.report and (corpus.dev or kept_back)):
        return student
    models = {TEACHER: teacher} | ({UNTAUGHT: untaught} if untaught else {}) | {STUDENT: student}
    return compared(student, models, corpus.dev, kept_back, progress)


def _check(teacher: Model, project: Project, corpus: Corpus) -> None:
    if (topics := project.features.topics) and set(topics).isdisjoint(teacher.labels):
        warn(f"No topic is learnt: features.topics names none of the labels {', '.join(teacher.labels)}.")
    if not any(len(each.tokens) for each in corpus.raw):
        raise UsageError("There is no raw text for the teacher to label. Give --raw.")
    for kind, docs in (("gold", corpus.gold), ("dev", corpus.dev)):
        if docs and not any(each.covers.any() for each in docs):
            raise UsageError(
                f"The {kind} has none of the teacher's labels, {', '.join(teacher.labels)}. Check the file, "
                "or rename its labels with --set rename.OLD=NEW."
            )


def _distinct(docs: Iterable[FeaturizedDocument]) -> list[FeaturizedDocument]:
    return list({each.tokens.text: each for each in docs if len(each.tokens)}.values())


def _set_aside(corpus: Corpus, seed: int) -> tuple[Corpus, list[FeaturizedDocument]]:
    """The corpus without a small part of its raw text, and that part. It is empty if there is too little."""
    size = int(min(_ASIDE_TOKENS, _ASIDE_SHARE * sum(len(each.tokens) for each in corpus.raw)))
    raw = _distinct(in_parts(corpus.raw, max(size, _SHORTEST_PART), corpus.knowledge))
    drawn = drawn_to_size([len(each.tokens) for each in raw], size, np.random.default_rng(seed))
    aside = {index: raw[index] for index in drawn[: len(raw) - 1]}
    rest = [each for index, each in enumerate(raw) if index not in aside]
    return replace(corpus, raw=rest), list(aside.values())


def _closer_look(fast: Model | None, doc: FeaturizedDocument, labels: Sequence[str]) -> FirstLook:
    """Tag a text, and add the doubts that are too faint for tagging to report.

    Most sentences have no other, and among them are those in which the CRF overlooks an entity altogether.
    """
    look = first_look(fast, doc.tokens.text, labels)
    if fast is None:
        return look
    scores = tag_scores(fast.tagger, doc.tokens, doc.attributes)
    rows, probabilities = likely_spans(scores, fast.tagger.transitions, _FAINTEST_DOUBT)
    sentences = look.sentences[:, 1].searchsorted(rows[:, 0], side="right")
    faint = np.bincount(sentences, np.minimum(probabilities, 1 - probabilities), len(look.sentences))
    return look._replace(doubts=np.where(look.doubts > 0, look.doubts, _FAINT_WEIGHT * faint / look.costs))


def _topics(
    project: Project, labels: Sequence[str], raw: Sequence[FeaturizedDocument], taught: Sequence[Taught]
) -> Iterator[Topic]:
    """Learn the topics that the project asks for. What the teacher did not read holds hardly any entity."""
    for label, name in enumerate(labels):
        if name in project.features.topics:
            texts = [(each.tokens, own.inside(label)) for each, own in zip(raw, taught, strict=True)]
            if topic := Topic.learn(name, project.analyser().without_context(), texts):
                yield topic


def _with_attributes(doc: FeaturizedDocument, sources: Sequence[Source]) -> FeaturizedDocument:
    """Add the attributes of sources that follow those which the text was read with."""
    added = [values for each in sources for values in each.read(doc.tokens).attributes]
    return replace(doc, attributes=np.column_stack([doc.attributes, *added])) if added else doc


def _examples(
    doc: FeaturizedDocument, look: FirstLook, taught: Taught, trainer: Trainer, balanced: bool
) -> list[Example]:
    """The teacher read the doubtful sentences. For balance one draw has the rest too, as the CRF tags it."""
    costs = completed_costs(trainer.knowledge)
    examples: list[Example] = []
    for draw in range(_DRAWS):
        with_rest = draw == 0 and balanced
        drawn = [row[:3] for row in taught.spans if trainer.random.random() < row[3]]
        rest = [row for row in read_spans(look.tags).tolist() if with_rest and not taught.read[row[0]]]
        tags = np.where(taught.read | with_rest, UNMARKED, UNKNOWN).astype(np.int32)
        write_tags(longest_rows(np.array(drawn + rest, np.int32).reshape(-1, 3), len(tags)), tags)
        examples.append(Excerpts(doc.tokens, doc.attributes, tags, costs))
    return examples
