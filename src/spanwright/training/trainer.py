"""The steps that strategies are made of."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, pairwise

import numpy as np

from spanwright.io.progress import Progress
from spanwright.kernels import Float32Array
from spanwright.knowledge.collection import Knowledge
from spanwright.learners.catalog import new_learner
from spanwright.learners.protocol import Example, Learner, Tagger
from spanwright.model.document_pass import DocumentPass, choose
from spanwright.model.recogniser import consider
from spanwright.project.settings import Project
from spanwright.training.augmentation import MentionSwapper
from spanwright.training.calibration import fit_document_pass
from spanwright.training.corpus import Corpus, FeaturizedDocument
from spanwright.training.examples import example, gold_example, weak_example
from spanwright.training.sampling import drawn_to_size, excerpts
from spanwright.training.weak_labels.annotation import recall_by_label
from spanwright.training.weak_labels.cleaning import without_plain_words

_FOLDS = 4
# Only some excerpts are used, so that they do not outweigh the whole documents.
_EXCERPT_SENTENCES, _EXCERPT_EVERY = 3, 3
# The recall that is assumed of weak labels until gold shows otherwise.
_ASSUMED_RECALL = 0.7
# Taken as a plain likelihood, a source's recall lets too many false entities in; this did better on dev.
_COST_FACTOR = 2.0
# When the model labels raw text, a span above the first is an entity and one above the second might be.
SURE, DOUBTFUL = 0.5, 0.04
# Weak text that has fewer tokens than this is gone over more often.
_WEAK_TOKENS = 1_000_000
# The share of documents whose mentions are swapped in each epoch.
_WEAK_SWAPS, _GOLD_SWAPS = 0.25, 0.3
# The model also misses entities, so what it leaves unmarked is only very probably outside.
_MODEL_MISS_COST = 5.0


@dataclass(frozen=True)
class Trained:
    tagger: Tagger
    # Taggers that were trained alike but without some of the gold, each with the gold that it lacks.
    held_out: Sequence[tuple[Tagger, Sequence[FeaturizedDocument]]] = ()


class Trainer:
    def __init__(self, project: Project, corpus: Corpus, progress: Progress) -> None:
        self.settings = project.training
        self.corpus = corpus
        self.knowledge = knowledge = corpus.knowledge
        self.progress = progress
        self.random = np.random.default_rng(project.training.seed)
        at_their_word = self.settings.strategy in ("merge", "staged")
        self.unlabelled = (corpus.weak if at_their_word else without_plain_words(corpus.weak)) + corpus.raw
        texts = [reading.tokens for reading in corpus.gold + self.unlabelled]
        self.blank = new_learner(
            project.learner, len(knowledge.labels), knowledge.attributes, texts, corpus.pretrained
        )

    def weak_examples(self, *, partial: bool) -> list[Example]:
        """Auto-annotated text. If ``partial``, what no source matched is only probably outside."""
        knowledge = self.knowledge
        known = np.zeros(len(knowledge.labels), np.bool_)
        for source in range(len(knowledge.sources)):
            known[knowledge.labels_of(source)] = True
        recall = recall_by_label(self.corpus.gold, knowledge, _ASSUMED_RECALL)
        costs = -np.log(1 - np.minimum(recall, 0.99)) * _COST_FACTOR if partial else np.inf
        examples = [
            weak_example(reading, knowledge, np.where(known | reading.covers, costs, 0))
            for reading in self.unlabelled
            if (known | reading.covers).any()
        ]
        return [replace(each, named_only=self.settings.named_sentences_only) for each in examples]

    def completed_examples(self, trained: Trained, step: str) -> list[Example]:
        """The raw and weak text as the model labels it, with every source and the document pass."""
        document_pass = self.document_pass(trained, self.knowledge)
        return [
            completed_example(reading, trained.tagger, self.knowledge, document_pass)
            for reading in self.progress.track(self.unlabelled, step)
        ]

    def pretrain(self, weak: Sequence[Example], step: str, *, swap: bool) -> Learner:
        learner = self.blank.branch()
        if size := sum(len(each.tokens) for each in weak):
            swapper = MentionSwapper(weak, self.knowledge, _WEAK_SWAPS if swap else 0)
            epochs = max(min(_WEAK_TOKENS // size, self.settings.gold_epochs), self.settings.weak_epochs)
            for _ in self.progress.track(range(epochs), step):
                learner.learn(swapper.varied(self.random), self.random)
        return learner

    def finish(self, base: Learner, replay: Sequence[Example], step: str, *, swap: bool) -> Trained:
        """Go on training on the gold, mixed with as much of ``replay`` so that the rest is not forgotten."""
        gold = self.corpus.gold
        if not gold:
            return Trained(base.tagger())
        folds = self.corpus.gold_folds(_FOLDS if self.settings.document_pass else 0)
        tagger, *others = (
            self._adapt(base, self.corpus.gold_without(fold), replay, swap)
            for fold in self.progress.track([[], *folds], step)
        )
        return Trained(
            tagger,
            [(other, [gold[index] for index in fold]) for other, fold in zip(others, folds, strict=True)],
        )

    def document_pass(self, trained: Trained, knowledge: Knowledge) -> DocumentPass:
        documents = []
        for tagger, gold in trained.held_out:
            for reading in chain(gold, *(_unaided_excerpts(each, knowledge) for each in gold)):
                candidates = consider(tagger, knowledge, reading.tokens, *knowledge.read(reading.tokens))
                documents.append((candidates, reading))
        return fit_document_pass(documents, len(knowledge.labels), len(knowledge.sources))

    def _adapt(
        self, base: Learner, gold: Sequence[FeaturizedDocument], replay: Sequence[Example], swap: bool
    ) -> Tagger:
        learner = base.branch()
        swapper = MentionSwapper(
            [gold_example(each) for each in gold], self.knowledge, _GOLD_SWAPS if swap else 0
        )
        sizes = [len(each.tokens) for each in replay]
        gold_size = sum(len(each.tokens) for each in gold)
        for _ in range(self.settings.gold_epochs):
            drawn = drawn_to_size(sizes, gold_size, self.random)
            learner.learn([*swapper.varied(self.random), *(replay[index] for index in drawn)], self.random)
        return learner.tagger()


Strategy = Callable[[Trainer], Trained]


def completed_example(
    reading: FeaturizedDocument, tagger: Tagger, knowledge: Knowledge, document_pass: DocumentPass
) -> Example:
    candidates = consider(tagger, knowledge, reading.tokens, reading.matches, reading.attributes)
    probabilities = document_pass.probabilities(candidates)
    sure = candidates.spans[choose(candidates.spans, probabilities, SURE, len(reading.tokens))]
    doubtful = np.concatenate([candidates.spans[probabilities > DOUBTFUL], reading.spans])
    return example(reading, sure, doubtful, completed_costs(knowledge), weak=True)


def completed_costs(knowledge: Knowledge) -> Float32Array:
    return np.full(len(knowledge.labels), _MODEL_MISS_COST, np.float32)


def _unaided_excerpts(reading: FeaturizedDocument, knowledge: Knowledge) -> Iterator[FeaturizedDocument]:
    """Parts of a long document in which no repeating source matches, to learn how to do without them."""
    edges = gold_example(reading).sentences[::_EXCERPT_SENTENCES, 0]
    if len(edges) < 3 or not knowledge.repeats.any():
        return
    for excerpt in excerpts(reading, islice(pairwise(edges.tolist()), 0, None, _EXCERPT_EVERY), knowledge):
        if not knowledge.repeats[excerpt.matches[:, 3]].any():
            yield excerpt
