"""A fast student learns from a slow teacher's probabilities, and from the gold."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from spanwright.errors import UsageError
from spanwright.kernels import Ints
from spanwright.learners.protocol import UNKNOWN, UNMARKED, Example
from spanwright.learners.table import LearnerSettings
from spanwright.learners.tags import read_spans, write_tags
from spanwright.model.cascade import Cascade, FirstLook, first_look
from spanwright.model.recogniser import Model
from spanwright.phrases import longest_rows
from spanwright.training.corpus import Corpus, Reading
from spanwright.training.fitting import fit_knowledge, read_in_full
from spanwright.training.lstm import train_lstm
from spanwright.training.progress import Progress
from spanwright.training.project import Project
from spanwright.training.sampling import sample_of
from spanwright.training.side_by_side import compared
from spanwright.training.strategies import STRATEGIES, finished
from spanwright.training.teaching import Taught, label_raw
from spanwright.training.trainer import Trainer, completed_costs

TEACHER, UNTAUGHT, STUDENT = "teacher", "CRF without it", "student"
# Each labelling of the teacher's sentences is drawn by its probabilities, so doubt is learnt as doubt.
_DRAWS = 3
# Without dev, so much of the raw text is kept back to compare the two models on.
_KEPT_BACK_TOKENS, _KEPT_BACK_SHARE = 15_000, 0.1


@dataclass(frozen=True)
class _Excerpts(Example):
    @cached_property
    def sentences(self) -> Ints:
        """Only those of which something is known."""
        rows = super().sentences
        return np.compress(self.tags[rows[:, 0]] != UNKNOWN, rows, axis=0)


def distil(
    teacher: Model, project: Project, corpus: Corpus, seconds: float, cache: Path | None, progress: Progress
) -> Model:
    """The corpus must have the teacher's labels, in its order."""
    teacher = teacher.slow if isinstance(teacher, Cascade) else teacher
    corpus, kept_back = _keep_back(corpus, project.training.seed)
    trainer = Trainer(project, fit_knowledge(project, corpus, progress), progress.within("CRF"))
    untaught = None
    if any(len(each.spans) or len(each.matches) for each in corpus.gold + trainer.unlabelled):
        as_crf = project.model_copy(update={"learner": LearnerSettings(crf=project.learner.for_crf())})
        untaught = finished(as_crf, trainer, STRATEGIES[project.training.strategy](trainer))

    raw = list({each.tokens.text: each for each in trainer.corpus.raw if len(each.tokens)}.values())
    looks = [
        first_look(untaught, each.tokens.text, teacher.labels)
        for each in progress.track(raw, "Finding the sentences that would teach most")
    ]
    taught = label_raw(teacher, looks, seconds, cache, progress)
    if not any(own.spans for own in taught):
        raise UsageError("The teacher found no entity in the raw text. Give it more text, or more --minutes.")

    # A new trainer, since a strategy may have changed the first one's blank learner.
    trainer = Trainer(project, trainer.corpus, progress.within("Student"))
    examples = []
    for reading, look, own in trainer.progress.track(list(zip(raw, looks, taught, strict=True)), "reading"):
        if own.read.any():
            examples += _examples(read_in_full(reading, trainer.knowledge), look, own, trainer)
    if project.learner.name == "crf":
        swap = project.training.swap_mentions
        base = trainer.pretrain(examples, "learning from the teacher", swap=swap)
        trained = trainer.finish(base, examples, "learning from gold", swap=swap)
    else:
        trained = train_lstm(project.learner, trainer, examples)
    student = finished(project, trainer, trained)

    read = sum(int(own.read.sum()) for own in taught)
    facts = {
        "Teacher": teacher.card.facts.get("Encoder", teacher.card.learner),
        "Labelled by it": f"{read:,} of {sum(len(each.tokens) for each in raw):,} raw tokens",
    }
    student = replace(student, card=student.card.model_copy(update={"strategy": "distil", "facts": facts}))
    if not (project.training.report and (corpus.dev or kept_back)):
        return student
    models = {TEACHER: teacher} | ({UNTAUGHT: untaught} if untaught else {}) | {STUDENT: student}
    return compared(student, models, corpus.dev, kept_back, progress)


def _keep_back(corpus: Corpus, seed: int) -> tuple[Corpus, list[Reading]]:
    if not any(len(each.tokens) for each in corpus.raw):
        raise UsageError("There is no raw text for the teacher to label. Give --raw.")
    texts = {each.tokens.text: each for each in corpus.raw if len(each.tokens)}
    if corpus.dev or len(texts) < 2:
        return corpus, []
    size = min(_KEPT_BACK_TOKENS, _KEPT_BACK_SHARE * sum(len(each.tokens) for each in texts.values()))
    kept_back = sample_of(list(texts.values()), size, np.random.default_rng(seed))[: len(texts) - 1]
    unseen = {each.tokens.text for each in kept_back}
    return replace(corpus, raw=[each for each in corpus.raw if each.tokens.text not in unseen]), kept_back


def _examples(reading: Reading, look: FirstLook, taught: Taught, trainer: Trainer) -> list[Example]:
    """The teacher read the doubtful sentences. For balance one draw has the rest too, as the CRF tags it."""
    costs, gold = completed_costs(trainer.knowledge), trainer.corpus.gold
    knows_all_labels = bool(gold) and np.any([each.covers for each in gold], axis=0).all()
    examples: list[Example] = []
    for draw in range(_DRAWS):
        with_rest = draw == 0 and knows_all_labels
        drawn = [row[:3] for row in taught.spans if trainer.random.random() < row[3]]
        rest = [row for row in read_spans(look.tags).tolist() if with_rest and not taught.read[row[0]]]
        tags = np.where(taught.read | with_rest, UNMARKED, UNKNOWN).astype(np.int32)
        write_tags(longest_rows(np.array(drawn + rest, np.int32).reshape(-1, 3), len(tags)), tags)
        examples.append(_Excerpts(reading.tokens, reading.attributes, tags, costs))
    return examples
