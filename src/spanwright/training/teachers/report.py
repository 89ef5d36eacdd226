"""The closing table of a student: its F1 and speed beside those of its teachers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from spanwright.model.recogniser import Model
from spanwright.text.document import Document
from spanwright.training.corpus import Corpus, FeaturizedDocument, featurize
from spanwright.training.distillation.side_by_side import Tagged, timed, with_table
from spanwright.training.sampling import drawn_to_size
from spanwright.training.teachers.labelling import Work
from spanwright.training.teachers.source import answered_by_all, teachers_in
from spanwright.training.weak_labels.annotation import annotated_document

# Without dev, so much of the labelled text is kept back to show how far the student agrees with its teacher.
_ASIDE_TOKENS, _ASIDE_SHARE = 10_000, 0.05


def set_aside(corpus: Corpus, seed: int) -> tuple[Corpus, list[FeaturizedDocument]]:
    """The corpus without a little of the raw text that was labelled in full, and that text."""
    whole = [
        index
        for index, each in enumerate(corpus.raw)
        if answered_by_all(each, teachers_in(corpus.knowledge)).all()
    ]
    if len(whole) * _ASIDE_SHARE < 1:
        return corpus, []
    sizes = [len(corpus.raw[index].tokens) for index in whole]
    size = int(min(_ASIDE_TOKENS, _ASIDE_SHARE * sum(sizes)))
    aside = {whole[index] for index in drawn_to_size(sizes, size, np.random.default_rng(seed))}
    rest = [each for index, each in enumerate(corpus.raw) if index not in aside]
    return replace(corpus, raw=rest), [corpus.raw[index] for index in sorted(aside)]


def reported(
    student: Model, corpus: Corpus, kept_back: Sequence[FeaturizedDocument], works: Sequence[Work]
) -> Model:
    """Add F1 and speed to the card. A teacher's come from the work that it has done already."""
    knowledge, teachers = corpus.knowledge, teachers_in(corpus.knowledge)
    eval_docs = [each for each in corpus.dev if answered_by_all(each, teachers).all()] or kept_back
    if not (any(each.covers.any() for each in eval_docs) or kept_back):
        return student
    results = {}
    for number, (teacher, work) in enumerate(zip(teachers, works, strict=True), 1):
        alone = knowledge.with_sources([teacher])
        tagged = [
            annotated_document(featurize(Document(each.document.text), alone), alone) for each in eval_docs
        ]
        speed = round(work.characters / work.seconds) if work.seconds else 0
        results[f"teacher {number}" if len(teachers) > 1 else "teacher"] = Tagged(tagged, speed)
    results["student"] = timed(student, eval_docs)
    weak_labels = [annotated_document(each, knowledge) for each in kept_back]
    return with_table(student, results, eval_docs, ("the weak labels", weak_labels) if kept_back else None)
