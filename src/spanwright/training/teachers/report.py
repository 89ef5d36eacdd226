"""The closing table of a student: its F1 and speed beside those of its teachers."""

import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from spanwright.model.recogniser import Model, warm_up
from spanwright.text.document import Document
from spanwright.training.corpus import Corpus, FeaturizedDocument, featurize
from spanwright.training.run import f1_by_label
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
    if corpus.dev:
        judges = [each for each in corpus.dev if answered_by_all(each, teachers).all()]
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
        tagged[name] = [annotated_document(featurize(each, alone), alone) for each in texts]
        speeds[name] = round(work.characters / work.seconds) if work.seconds else 0
    warm_up(student)
    started = time.perf_counter()
    tagged["student"] = list(student.pipe(texts))
    speeds["student"] = round(sum(len(each.text) for each in texts) / (time.perf_counter() - started))
    scores = {name: f1_by_label(judges, documents, student.labels) for name, documents in tagged.items()}
    told = {"scored_on": scored_on, "scores": scores, "speeds": speeds}
    return replace(student, card=student.card.model_copy(update=told))
