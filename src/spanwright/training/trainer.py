"""The steps that strategies are made of."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice, pairwise
from typing import NamedTuple

import numpy as np

from spanwright.io.progress import Progress
from spanwright.kernels import BoolArray, Float32Array, Float64Array, Int32Array
from spanwright.knowledge.collection import Knowledge
from spanwright.learners.catalog import new_learner
from spanwright.learners.protocol import Example, Learner, Tagger
from spanwright.model.document_pass import DocumentPass, choose
from spanwright.model.recogniser import consider
from spanwright.project.settings import Project
from spanwright.text.columns import LABEL, MATCHED_BY
from spanwright.training.augmentation import MentionSwapper
from spanwright.training.calibration import fit_document_pass
from spanwright.training.corpus import Corpus, FeaturizedDocument
from spanwright.training.examples import completed_gold_example, example, gold_example, weak_example
from spanwright.training.italic_copies import italic_copies
from spanwright.training.sampling import drawn_to_size, excerpts, sample_of
from spanwright.training.weak_labels.annotation import as_set, recall_by_label
from spanwright.training.weak_labels.cleaning import with_common_words_outside, without_plain_words

FOLDS = 4
# Only some excerpts are used, so that they do not outweigh the whole documents.
_EXCERPT_SENTENCES, _EXCERPT_EVERY = 3, 3
# The recall that is assumed of weak labels until gold shows otherwise.
_ASSUMED_RECALL = 0.7
# Taken as a plain likelihood, a source's recall lets too many false entities in; this did better on dev.
_COST_FACTOR = 2.0
# When the model labels raw text, a span above the first is an entity and one above the second might be.
SURE, DOUBTFUL = 0.5, 0.015
# Weak text that has fewer tokens than this is gone over more often.
_WEAK_TOKENS = 700_000
# A student that is only for held-out gold gets a sample of the raw text, and reads so many tokens in all.
_FOLD_SAMPLE, _FOLD_TOKENS = 80_000, 250_000
# The share of documents whose mentions are swapped in each epoch.
_WEAK_SWAPS, _GOLD_SWAPS = 0.25, 0.5
# The model also misses entities, so what it leaves unmarked is only very probably outside.
_MODEL_MISS_COST = 5.0
# The loss of F1, in points, above which raw text is given up.
F1_TOLERANCE = 0.5

Labeller = Callable[[Tagger, Iterable[FeaturizedDocument]], list[Example]]


@dataclass(frozen=True)
class Trained:
    """A tagger, and the taggers of its folds."""

    tagger: Tagger
    # Taggers that were trained alike but without some of the gold, each with the gold that it lacks.
    held_out: Sequence[tuple[Tagger, Sequence[FeaturizedDocument]]] = ()


class F1(NamedTuple):
    value: float  # in per cent; not a number if there was nothing to measure on
    influences: Float64Array  # how far each document moves it

    def is_clearly_below(self, other: "F1") -> bool:
        """Whether it is lower, on the same documents, by more than the tolerance and two standard errors."""
        if not (len(self.influences) and len(other.influences)):
            return False
        return bool(
            other.value - self.value
            > max(F1_TOLERANCE, 2 * np.linalg.norm(other.influences - self.influences))
        )


class Trainer:
    """The state that the steps of one training run share."""

    def __init__(
        self, project: Project, corpus: Corpus, progress: Progress, weak_tokens: int = _WEAK_TOKENS
    ) -> None:
        self.settings, self._weak_tokens = project.training, weak_tokens
        self._in_italics = project.italic_labels
        self.corpus = corpus
        self.knowledge = knowledge = corpus.knowledge
        self.progress = progress
        self.facts: dict[str, str] = {}  # for the model's card
        self.random = np.random.default_rng(project.training.seed)
        at_their_word = self.settings.strategy in ("merge", "staged")
        self.unlabelled = (corpus.weak if at_their_word else without_plain_words(corpus.weak)) + corpus.raw
        texts = [doc.tokens for doc in corpus.gold + self.unlabelled]
        self.blank = new_learner(
            project.learner, len(knowledge.labels), knowledge.attributes, texts, corpus.pretrained
        )

    def weak_examples(self, *, partial: bool) -> list[Example]:
        """Auto-annotated text. If ``partial``, what no source matched is only probably outside."""
        knowledge, known = self.knowledge, self._known_labels()
        costs = self._unmarked_costs if partial else np.inf
        examples = [
            weak_example(doc, knowledge, np.where(known | doc.covers, costs, 0))
            for doc in self.unlabelled
            if (known | doc.covers).any()
        ]
        return [replace(each, named_only=self.settings.named_sentences_only) for each in examples]

    def completed_examples(self, trained: Trained, step: str) -> list[Example]:
        """The raw and weak text as the model labels it, with every source and the document pass."""
        return self._labeller(trained)(trained.tagger, self.progress.track(self.unlabelled, step))

    def pretrain(self, weak: Sequence[Example], step: str, *, swap: bool) -> Learner:
        """Train a fresh learner on weak examples."""
        return self._pretrain(weak, self._weak_tokens, swap, self.progress, step)

    def self_trained(self, teacher: Trained, step: str) -> Trained:
        """Let the teacher label the raw text, and train a fresh model on that and then on the gold."""
        return self.student_of(teacher, self._labeller(teacher), self.unlabelled, step)

    def student_of(
        self, teacher: Trained, label: Labeller, docs: Sequence[FeaturizedDocument], step: str
    ) -> Trained:
        """Train a fresh model on what ``label`` makes of the readings with a teacher, and then on the gold.

        Each held-out tagger teaches a student of its own, on a sample. The main teacher's labels would
        pass on the names in the held-out gold, which would then show gains and certainty that are not there.
        """
        swap = self.settings.swap_mentions
        weak = label(teacher.tagger, self.progress.track(docs, f"{step}: labelling raw text"))
        base = self.pretrain(weak, f"{step}: learning from it", swap=swap)
        tagger = self._adapt(base, self.corpus.gold, weak, swap) if self.corpus.gold else base.tagger()
        del base, weak
        held_out = []
        for own_teacher, gold in self.progress.track(teacher.held_out, f"{step}: checking on held-out gold"):
            weak = label(own_teacher, sample_of(docs, _FOLD_SAMPLE, self.knowledge, self.random))
            base = self._pretrain(weak, _FOLD_TOKENS, swap, Progress(), "")
            left_out = set(map(id, gold))
            rest = [each for each in self.corpus.gold if id(each) not in left_out]
            held_out.append((self._adapt(base, rest, weak, swap), gold))
        return Trained(tagger, held_out)

    def finish(self, base: Learner, replay: Sequence[Example], step: str, *, swap: bool) -> Trained:
        """Go on training on the gold, mixed with as much of ``replay`` so that the rest is not forgotten."""
        gold = self.corpus.gold
        if not gold:
            return Trained(base.tagger())
        folds = self.corpus.gold_folds(FOLDS if self.settings.document_pass else 0)
        tagger, *others = (
            self._adapt(base, self.corpus.gold_without(fold), replay, swap)
            for fold in self.progress.track([[], *folds], step)
        )
        return Trained(
            tagger,
            [(other, [gold[index] for index in fold]) for other, fold in zip(others, folds, strict=True)],
        )

    def document_pass(self, trained: Trained, knowledge: Knowledge) -> DocumentPass:
        """Fit the document pass on the held-out gold."""
        documents = []
        for tagger, gold in trained.held_out:
            for doc in chain(gold, *(_unaided_excerpts(each, knowledge) for each in gold)):
                candidates = consider(tagger, knowledge, doc.tokens, *knowledge.read(doc.tokens))
                documents.append((candidates, doc))
        return fit_document_pass(documents, len(knowledge.labels), len(knowledge.sources))

    def f1(self, trained: Trained, dev: Sequence[FeaturizedDocument] = ()) -> F1:
        """Measure F1 on ``dev``, or else on the held-out gold."""
        knowledge, document_pass = self.knowledge, self.document_pass(trained, self.knowledge)
        counts = []
        for tagger, docs in [(trained.tagger, dev)] if dev else trained.held_out:
            for doc in docs:
                found, _ = likely_entities(doc, tagger, knowledge, document_pass, document_pass.threshold)
                found = found[doc.covers[found[:, LABEL]]]
                counts.append((len(as_set(found) & as_set(doc.spans)), len(found) + len(doc.spans)))
        right, total = np.array(counts).reshape(-1, 2).T
        if not total.any():
            return F1(np.nan, np.zeros(0))
        share = right.sum() / total.sum()
        return F1(200 * share, 200 * (right - share * total) / total.sum())

    def _labeller(self, trained: Trained) -> Labeller:
        """Make the function that labels text with one of the taggers, the sources and the document pass."""
        knowledge, document_pass = self.knowledge, self.document_pass(trained, self.knowledge)
        return lambda tagger, docs: [
            completed_example(each, tagger, knowledge, document_pass) for each in docs
        ]

    def _known_labels(self) -> BoolArray:
        """Per label: whether a source proposes it."""
        known = np.zeros(len(self.knowledge.labels), np.bool_)
        for source in range(len(self.knowledge.sources)):
            known[self.knowledge.labels_of(source)] = True
        return known

    @cached_property
    def _unmarked_costs(self) -> Float32Array:
        """Per label: the cost of an entity that no source matched, which grows with their recall."""
        recall = recall_by_label(self.corpus.gold, self.knowledge, _ASSUMED_RECALL)
        return np.asarray(-np.log(1 - np.minimum(recall, 0.99)) * _COST_FACTOR, np.float32)

    def _pretrain(
        self, weak: Sequence[Example], tokens: int, swap: bool, progress: Progress, step: str
    ) -> Learner:
        """Train a fresh learner, in as many epochs as read about so many tokens."""
        learner = self.blank.branch()
        if size := sum(len(each.tokens) for each in weak):
            swapper = MentionSwapper(weak, self.knowledge, _WEAK_SWAPS if swap else 0)
            epochs = max(min(tokens // size, self.settings.gold_epochs), self.settings.weak_epochs)
            for _ in progress.track(range(epochs), step):
                learner.learn(self._with_italics(swapper.varied(self.random), weak), self.random)
        return learner

    def _adapt(
        self, base: Learner, gold: Sequence[FeaturizedDocument], replay: Sequence[Example], swap: bool
    ) -> Tagger:
        """Train a copy of ``base`` on gold, and in each epoch on as many tokens of ``replay``."""
        learner = base.branch()
        costs = self._unmarked_costs * self._known_labels()
        examples = with_common_words_outside(
            [completed_gold_example(each, self.knowledge, costs) for each in gold]
        )
        swapper = MentionSwapper(examples, self.knowledge, _GOLD_SWAPS if swap else 0)
        sizes = [len(each.tokens) for each in replay]
        gold_size = sum(len(each.tokens) for each in gold)
        for _ in range(self.settings.gold_epochs):
            drawn = drawn_to_size(sizes, gold_size, self.random)
            varied = self._with_italics(swapper.varied(self.random), examples)
            learner.learn([*varied, *(replay[index] for index in drawn)], self.random)
        return learner.tagger()

    def _with_italics(self, examples: Sequence[Example], originals: Sequence[Example]) -> Sequence[Example]:
        """Add fresh copies of the originals in italics, if the project asks for them."""
        if not self._in_italics:
            return examples
        hard = self.settings.hard_italic_copies
        return [*examples, *italic_copies(originals, self.knowledge, self._in_italics, self.random, hard)]


Strategy = Callable[[Trainer], Trained]


def completed_example(
    doc: FeaturizedDocument, tagger: Tagger, knowledge: Knowledge, document_pass: DocumentPass
) -> Example:
    """Label a document with a model. The spans that it is unsure of, and the document's own, are unknown."""
    sure, doubtful = likely_entities(doc, tagger, knowledge, document_pass, sure_enough(document_pass))
    return example(doc, sure, np.concatenate([doubtful, doc.spans]), completed_costs(knowledge), weak=True)


def sure_enough(document_pass: DocumentPass) -> float:
    """Give the probability above which a span is taught as an entity.

    In a hard domain few spans reach SURE, and a student of those alone would find fewer still.
    """
    return min(SURE, 2 * document_pass.threshold)


def likely_entities(
    doc: FeaturizedDocument,
    tagger: Tagger,
    knowledge: Knowledge,
    document_pass: DocumentPass,
    threshold: float,
) -> tuple[Int32Array, Int32Array]:
    """Find the spans above a threshold, and all that are not out of the question."""
    candidates = consider(tagger, knowledge, doc.tokens, doc.matches, doc.attributes)
    spans, probabilities = candidates.spans, document_pass.probabilities(candidates)
    chosen = choose(spans, probabilities, threshold, len(doc.tokens))
    return spans[chosen], spans[probabilities > DOUBTFUL]


def completed_costs(knowledge: Knowledge) -> Float32Array:
    return np.full(len(knowledge.labels), _MODEL_MISS_COST, np.float32)


def _unaided_excerpts(doc: FeaturizedDocument, knowledge: Knowledge) -> Iterator[FeaturizedDocument]:
    """Parts of a long document in which no repeating source matches, to learn how to do without them."""
    edges = gold_example(doc).sentences[::_EXCERPT_SENTENCES, 0]
    if len(edges) < 3 or not knowledge.repeats.any():
        return
    for excerpt in excerpts(doc, islice(pairwise(edges.tolist()), 0, None, _EXCERPT_EVERY), knowledge):
        if not knowledge.repeats[excerpt.matches[:, MATCHED_BY]].any():
            yield excerpt
