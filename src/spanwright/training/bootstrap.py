"""The strategy ``bootstrap``: add raw sentences in which a trigger fires and the model agrees."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from spanwright.io.progress import Progress
from spanwright.kernels import BoolArray
from spanwright.knowledge.triggers.source import Triggers
from spanwright.learners.protocol import Example, Tagger
from spanwright.model.document_pass import DocumentPass
from spanwright.text.columns import FIRST
from spanwright.text.document import Document
from spanwright.training.corpus import FeaturizedDocument, featurize
from spanwright.training.examples import example
from spanwright.training.fitting import OutOfFoldTriggers
from spanwright.training.trainer import SURE, Trained, Trainer, likely_entities

_FOLDS = 4


class _Sentence(NamedTuple):
    """A sentence of the raw text, and the tokens at which a trigger expects an entity."""

    doc: FeaturizedDocument
    expected: BoolArray


def bootstrap(trainer: Trainer) -> Trained:
    """Learn from the gold, then add raw sentences round by round for as long as F1 rises.

    F1 is measured on dev, or else on held-out gold. Each fold has a model that labels the raw text for
    itself. Otherwise its held-out gold would reach it through the labels of a model that had seen it, and
    every round would look like a gain.
    """
    corpus, rounds = trainer.corpus, trainer.settings.rounds
    is_judged = trainer.settings.document_pass or (rounds and not corpus.dev)
    folds = corpus.gold_folds(_FOLDS if is_judged else 0)
    held_out = [[corpus.gold[index] for index in fold] for fold in folds]
    students = [_student(trainer, corpus.gold_without(fold)) for fold in ([], *folds)]
    sentences = _raw_sentences(trainer) if rounds or not corpus.gold else []
    # With no gold to start from, the knowledge labels the first sentences. Beside gold they do harm.
    seeds = [each.doc for each in sentences if len(each.doc.matches) and not corpus.gold]
    students[0].unlabelled = corpus.weak + seeds
    given = students[0].weak_examples(partial=True)

    def train(added: Sequence[Sequence[Example]], step: str) -> Trained:
        taggers = [
            _learn(student, [*given, *examples])
            for student, examples in trainer.progress.track(list(zip(students, added, strict=True)), step)
        ]
        return Trained(taggers[0], list(zip(taggers[1:], held_out, strict=True)))

    best = train([()] * len(students), "Learning from gold")
    best_f1 = trainer.f1(best, corpus.dev).value if rounds and sentences else np.nan
    for number in range(1, rounds + 1 if sentences else 0):
        document_pass = trainer.document_pass(best, trainer.knowledge)
        taggers = [best.tagger, *(tagger for tagger, _ in best.held_out)]
        added = [
            _agreed(trainer, tagger, document_pass, sentences)
            for tagger in trainer.progress.track(taggers, f"Round {number}: labelling raw sentences")
        ]
        trained = train(added, f"Round {number}: learning with {len(added[0]):,} of them")
        f1 = trainer.f1(trained, corpus.dev).value
        if not np.isnan(f1 + best_f1):
            verdict = "kept" if f1 > best_f1 else "dropped"
            trainer.progress.tell(f"Round {number}: F1 {f1:.1f} after {best_f1:.1f}, {verdict}", 1, 1)
            if f1 <= best_f1:
                break
        best, best_f1 = trained, f1
    return best


def _student(trainer: Trainer, gold: list[FeaturizedDocument]) -> Trainer:
    student = copy.copy(trainer)
    student.corpus = replace(trainer.corpus, gold=gold)
    student.settings = trainer.settings.model_copy(update={"document_pass": False})
    student.progress = Progress()
    return student


def _learn(student: Trainer, weak: Sequence[Example]) -> Tagger:
    swap = student.settings.swap_mentions
    return student.finish(student.pretrain(weak, "", swap=swap), weak, "", swap=swap).tagger


def _raw_sentences(trainer: Trainer) -> list[_Sentence]:
    """Featurize the raw sentences in which a trigger fires, which spares a tagger most of the text."""
    knowledge = trainer.knowledge
    source = knowledge.sources[-1] if knowledge.sources else None
    sentences = []
    for raw in trainer.progress.track(trainer.corpus.raw, "Finding triggers in raw text"):
        tokens = raw.tokens
        triggers = source.of(tokens) if isinstance(source, OutOfFoldTriggers) else source
        expected = triggers.fires(tokens) if isinstance(triggers, Triggers) else np.zeros(len(tokens), bool)
        wanted = expected.copy()
        wanted[raw.matches[:, FIRST]] |= not trainer.corpus.gold
        if not wanted.any():
            continue
        values = np.column_stack(triggers.read(tokens).attributes) if isinstance(triggers, Triggers) else None
        for first, end in tokens.sentences():
            if wanted[first:end].any():
                text = tokens.text[tokens.starts[first] : tokens.ends[end - 1]]
                doc = featurize(Document(text, id=raw.document.id), knowledge)
                if values is not None:  # as they are within the document, and out of fold
                    doc.attributes[:, -values.shape[1] :] = values[first:end]
                sentences.append(_Sentence(doc, expected[first:end]))
    return sentences


def _agreed(
    trainer: Trainer, tagger: Tagger, document_pass: DocumentPass, sentences: Sequence[_Sentence]
) -> list[Example]:
    """Label the sentences in which the tagger is sure of an entity just where a trigger expects one."""
    costs = np.full(len(trainer.knowledge.labels), np.inf)
    examples = []
    for doc, expected in sentences:
        sure, doubtful = likely_entities(doc, tagger, trainer.knowledge, document_pass, SURE)
        if expected[sure[:, FIRST]].any():
            examples.append(example(doc, sure, doubtful, costs, weak=True))
    return examples
