"""Training the CRF: AdaGrad, one sentence at a time, with feature dropout."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, PositiveInt, field_validator

from spanwright.kernels import BoolArray, Float32Array, Int32Array, inner_kernel, kernel, mix
from spanwright.kernels.simd import (
    LANES,
    aligned,
    aligned_zeros,
    any_above,
    inverse_root,
    load,
    maximum,
    padded,
    store,
    zeros,
)
from spanwright.knowledge.source import Attribute
from spanwright.learners.crf import features
from spanwright.learners.crf.clusters import find_clusters
from spanwright.learners.crf.features import REACH
from spanwright.learners.crf.likelihood import sentence_gradient
from spanwright.learners.crf.tagger import CrfTagger
from spanwright.learners.crf.templates import (
    SLOTS,
    Templates,
    all_templates,
    compile_templates,
    feature_slots,
)
from spanwright.learners.lattice import new_lattice, set_transitions
from spanwright.learners.protocol import Example
from spanwright.learners.tags import OUTSIDE, legal_transitions, tag_count
from spanwright.settings import Settings
from spanwright.text.tokens import LONGEST_SENTENCE, UNSPACED, Tokens

# Sentences are shuffled within shards of this many tokens, which bounds the memory in use.
_SHARD = 200_000
# A token whose gradient is smaller is left alone. Most are, so most features never get a row.
_SMALLEST_GRADIENT = 0.01
_SMALLEST_WEIGHT = 0.005
# Added to AdaGrad's sum of squares, so that a feature's first small gradient makes only a small step.
_DAMPING = 0.1
# The L2 penalty is paid in so many parts of a pass. Paid at once, it would leave the weights too small.
_PENALTY_PARTS = 16
_JOINED_SHARE = 0.7
# Transitions are updated after so many tokens. With many labels, doing so for each sentence is slow.
_TRANSITION_BATCH = 100


class CrfSettings(Settings):
    name: Literal["crf"] = "crf"
    learning_rate: float = Field(default=0.04, gt=0, le=1)
    dropout: float = Field(default=0.3, ge=0, lt=1)
    miss_cost: float = Field(default=1.0, ge=0, le=10)
    answer_dropout: float = Field(default=0.5, ge=0, le=1)
    l2: float = Field(default=0.0, ge=0, allow_inf_nan=False)
    clusters: bool = True
    max_features: PositiveInt = 60_000
    templates: tuple[str, ...] | None = Field(default=None, min_length=1)

    @field_validator("templates")
    @classmethod
    def _check_templates(cls, templates: tuple[str, ...] | None) -> tuple[str, ...] | None:
        compile_templates([templates or (), ()], 0)
        return templates


class _Parameters(NamedTuple):
    rows: Int32Array  # hash slot to row; row zero is empty
    used: Int32Array  # one number: the rows handed out
    # A row holds a weight per tag, then one per BIES place and one per label. Those are added to
    # every tag of that place or label, so that what is learnt of one label helps the others.
    weights: Float32Array
    squares: Float32Array
    transitions: Float32Array
    transition_squares: Float32Array


class _Shard(NamedTuple):
    description: Int32Array
    unspaced: BoolArray
    tags: Int32Array
    sentences: Int32Array  # rows of (first, end, example)
    unmarked_costs: Float32Array  # per example
    weak: BoolArray  # per example
    offsets: Int32Array  # the first token of each example, and then the end


class CrfLearner:
    def __init__(
        self,
        settings: CrfSettings,
        label_count: int,
        knowledge: Sequence[Attribute],
        corpus: Sequence[Tokens],
    ) -> None:
        self._settings = settings
        self._weak_copy = False
        self._knowledge_count = len(knowledge)
        self._frequencies = features.count_frequencies(corpus)
        self._template_names = all_templates(settings.templates, knowledge)
        self._clusters = find_clusters(corpus) if settings.clusters and not settings.templates else None
        added = self._clusters.templates(len(knowledge)) if self._clusters else []
        names, count = [[*each, *added] for each in self._template_names], len(knowledge) + len(added)
        self._templates = compile_templates(names, count)
        answers = tuple(f"k{index}" for index, attribute in enumerate(knowledge) if attribute.gives_answer)
        self._templates_without_answers = compile_templates(names, count, answers)
        tags = tag_count(label_count)
        empty = np.zeros((1, padded(tags + 4 + label_count)), np.float32)
        square = np.zeros((tags, padded(tags)), np.float32)
        self._parameters = _Parameters(
            np.zeros(SLOTS, np.int32), np.ones(1, np.int32), empty, empty.copy(), square, square.copy()
        )

    def learn(self, examples: Sequence[Example], random: np.random.Generator) -> None:
        settings = self._settings
        # The penalty is on the whole corpus, so it is shared out over the sentences.
        total = sum(len(each.sentences) for each in examples) if settings.l2 else 0
        for group in _groups(examples[index] for index in random.permutation(len(examples))):
            shard = self._shard(group)
            sentences = random.permutation(_joined_at_random(shard.sentences, random))
            joined = len(shard.sentences) / max(len(sentences), 1)
            most = int(-(-total // (_PENALTY_PARTS * joined))) or None
            owed = 0  # sentences whose penalty is due. Shrinking visits every weight, so small batches wait.
            for batch, added in self._batches(group, shard.offsets, sentences, random):
                while len(part := batch[:most]):
                    done = _learn(
                        self._parameters,
                        shard._replace(sentences=part),
                        added,
                        self._templates,
                        self._templates_without_answers,
                        settings.learning_rate,
                        settings.dropout,
                        settings.answer_dropout,
                        settings.miss_cost,
                        int(random.integers(1 << 62)),
                        self._weak_copy,
                    )
                    batch, added = batch[done:], added[(part[:done, 1] - part[:done, 0]).sum() :]
                    if done < len(part):
                        self._resize(max(2 * len(self._parameters.weights), 1 << 15))
                    owed += done
                    if most and (owed >= most or done < len(part)):
                        self._shrink(settings.l2 * owed * joined / total)
                        owed = 0
            if most and owed:
                self._shrink(settings.l2 * owed * joined / total)

    def _batches(
        self,
        examples: Sequence[Example],
        offsets: Int32Array,
        sentences: Int32Array,
        random: np.random.Generator,
    ) -> Iterator[tuple[Int32Array, Float32Array]]:
        """The sentences in batches, each with the scores that a subclass adds to those of its tokens.

        When the next batch is asked for, those scores have been replaced by their gradient.
        """
        yield sentences, np.zeros((0, 0), np.float32)

    def with_weak_copy(self) -> Self:
        """A branch in which weak examples have a second set of weights, which tagging leaves out.

        What is peculiar to weak labels, their gaps above all, can then be learnt where it does no harm.
        """
        branch = self.branch()
        branch._weak_copy = True
        branch._parameters = branch._parameters._replace(
            rows=np.pad(self._parameters.rows[:SLOTS], (0, SLOTS))
        )
        return branch

    def branch(self) -> Self:
        branch = copy.copy(self)
        rows, used, weights, squares, transitions, transition_squares = self._parameters
        branch._parameters = _Parameters(
            rows.copy(), used.copy(), weights, squares, transitions.copy(), transition_squares.copy()
        )
        branch._resize(len(weights))  # which copies the rows in use
        return branch

    def tagger(self) -> CrfTagger:
        rows, used, weights, _, transitions, _ = self._parameters
        rows, spare = rows[:SLOTS].copy(), len(self._clusters.words) if self._clusters else 0
        tag_weights = np.zeros((used[0] + spare, len(transitions)), np.float32)
        _add_shared(weights[: used[0]], len(transitions), tag_weights)
        if self._clusters:
            of_words, *of_clusters = self._clusters.slots(self._knowledge_count)
            tag_weights[used[0] :] = sum(tag_weights[rows[each]] for each in (of_words, *of_clusters))
            rows[np.concatenate(of_clusters)] = 0
            rows[of_words] = used[0] + np.arange(spare)
        slots = np.flatnonzero(rows != 0).astype(np.int32)
        sizes = np.maximum(tag_weights.max(axis=1), -tag_weights.min(axis=1))[rows[slots]]
        largest = np.argsort(-sizes, kind="stable")[: self._settings.max_features]
        slots = np.sort(slots[largest[sizes[largest] >= _SMALLEST_WEIGHT]])
        return CrfTagger(
            self._template_names,
            self._knowledge_count,
            self._frequencies,
            slots,
            tag_weights[rows[slots]],
            transitions[:, : len(transitions)].copy(),
        )

    def _shrink(self, penalty: float) -> None:
        _, used, weights, squares, _, _ = self._parameters
        rates = self._settings.learning_rate / np.sqrt(squares[: used[0]] + _DAMPING)
        weights[: used[0]] /= 1 + penalty * rates

    def _resize(self, rows: int) -> None:
        """Spare rows take no memory until they are used."""
        old, used = self._parameters, self._parameters.used[0]
        weights, squares = (aligned_zeros(rows, old.weights.shape[1]) for _ in range(2))
        weights[:used], squares[:used] = old.weights[:used], old.squares[:used]
        self._parameters = old._replace(weights=weights, squares=squares)

    def _shard(self, examples: list[Example]) -> _Shard:
        descriptions = [
            features.describe(each.tokens, each.attributes, self._frequencies) for each in examples
        ]
        # Tokens are numbered as in the descriptions, which have padding between one text and the next.
        padding = np.zeros(2 * REACH, np.uint8)
        kinds = np.concatenate([part for each in examples for part in (each.tokens.kinds, padding)])
        tags = np.concatenate([part for each in examples for part in (each.tags, padding)])
        offsets = np.cumsum([0, *(each.shape[1] for each in descriptions)], dtype=np.int32)
        bounds = [each.sentences for each in examples]
        owners = np.repeat(np.arange(len(examples), dtype=np.int32), [len(each) for each in bounds])
        description = np.concatenate(descriptions, axis=1)
        return _Shard(
            self._clusters.described(description) if self._clusters else description,
            kinds == UNSPACED,
            tags.astype(np.int32, copy=False),
            np.column_stack([np.concatenate(bounds) + offsets[owners, None], owners]),
            np.array([example.unmarked_costs for example in examples]),
            np.array([example.weak for example in examples]),
            offsets,
        )


def _groups(examples: Iterable[Example]) -> Iterator[list[Example]]:
    """The examples of each shard."""
    group: list[Example] = []
    size = 0
    for example in examples:
        group.append(example)
        size += len(example.tokens)
        if size >= _SHARD:
            yield group
            group, size = [], 0
    if size:
        yield group


def _joined_at_random(sentences: Int32Array, random: np.random.Generator) -> Int32Array:
    """Join most sentences to the one before.

    No entity can be open where a sequence ends. If it always ended after a semicolon, say, nothing would
    teach that an entity stops there, and tagging would merge the items of a list.
    """
    joins = (sentences[1:, 0] == sentences[:-1, 1]) & (random.random(len(sentences))[1:] < _JOINED_SHARE)
    joins &= np.diff(sentences[:, 0] // LONGEST_SENTENCE) == 0
    joined: Int32Array = sentences[np.r_[True, ~joins][: len(sentences)]]
    joined[:, 1] = sentences[np.r_[~joins, True][: len(sentences)], 1]
    return joined


@kernel
def _add_shared(sums: Float32Array, tags: int, scores: Float32Array) -> None:
    for row in range(len(sums)):
        own, places, labels, result = sums[row], sums[row, tags:], sums[row, tags + 4 :], scores[row]
        result[OUTSIDE] = own[OUTSIDE]
        for label in range(tags // 4):
            for place in range(4):
                tag = np.uint32(1 + 4 * label + place)
                result[tag] = own[tag] + places[place] + labels[label]


@inner_kernel
def _share(gradient: Float32Array, token: int, tags: int, with_places: bool) -> None:
    """Add each tag's gradient to that of its place and its label."""
    for label in range(tags // 4):
        for place in range(4):
            change = gradient[token, np.uint32(1 + 4 * label + place)]
            gradient[token, np.uint32(tags + place)] += change * with_places
            gradient[token, np.uint32(tags + 4 + label)] += change


@kernel
def _learn(
    parameters: _Parameters,
    shard: _Shard,
    added: Float32Array,
    templates: Templates,
    templates_without_answers: Templates,
    rate: float,
    dropout: float,
    answer_dropout: float,
    miss_cost: float,
    noise: int,
    weak_copy: bool,
) -> int:
    """Learn from sentences until they or the spare rows run out, and return how many were done."""
    rows, used, weights, squares, transitions, transition_squares = parameters
    tags = len(transitions)
    longest = (shard.sentences[:, 1] - shard.sentences[:, 0]).max()
    lattice, legal = new_lattice(transitions, longest), legal_transitions(tags)
    # The features of one token, with their weak copies.
    most = 2 * max(len(templates[0].seeds), len(templates[1].seeds))
    all_slots, slots = np.empty(longest * most, np.int32), np.empty(longest * most, np.int32)
    all_edges = np.empty(longest + 1, np.int32)
    sums, gradient = (
        aligned(longest, weights.shape[1], np.float32),
        aligned(longest, weights.shape[1], np.float32),
    )
    scores, transition_gradient = np.empty((longest, tags), np.float32), np.zeros_like(transitions)
    waiting = 0

    for sentence in range(len(shard.sentences)):
        first, end, example = shard.sentences[sentence]
        size, edges = end - first, all_edges[: end - first + 1]
        if used[0] + size * most > len(weights):
            return sentence
        noise = mix(noise, sentence)
        hide = shard.weak[example] or (noise & 0xFFFF) < answer_dropout * 0x10000
        chosen = templates_without_answers if hide else templates
        feature_slots(shard.description, shard.unspaced, first, chosen, all_slots, edges)
        # Weak labels are easy to reproduce, and teach something new only if more is hidden.
        kept = (1 - dropout) ** 2 if shard.weak[example] else 1 - dropout
        _drop_features(all_slots, edges, 1 - kept, noise, weak_copy and shard.weak[example], slots)
        _sum_weights(rows[slots[: edges[-1]]], edges, weights, 1 / kept, sums)
        _add_shared(sums[:size], tags, scores)
        own, added = added[:size], added[size:]
        for token in range(len(own)):
            for tag in range(tags):
                scores[token, tag] += own[token, tag]

        costs = shard.unmarked_costs[example]
        sentence_gradient(
            lattice, scores, shard.tags[first:end], costs, miss_cost, gradient, transition_gradient
        )
        # Text that is silent about a label may be full of its entities. So, except where it is known to be
        # outside, it leaves alone the weights that all labels depend on: those of outside and of the places.
        speaks_for_all = (shard.tags[first:end] == OUTSIDE) | (costs.min() > 0)
        gradient[:size, OUTSIDE] *= speaks_for_all

        for token in range(len(own)):
            for tag in range(tags):
                own[token, tag] = gradient[token, tag]
        for token in range(size):
            if not _is_large(gradient, token):
                continue
            _share(gradient, token, tags, speaks_for_all[token])
            for feature in range(edges[token], edges[token + 1]):
                if not rows[slots[feature]]:
                    rows[slots[feature]] = used[0]
                    used[0] += 1
                _step(weights, squares, rows[slots[feature]], gradient, token, rate)
        waiting += size
        if waiting >= _TRANSITION_BATCH or sentence == len(shard.sentences) - 1:
            for tag in range(tags):
                _step(transitions, transition_squares, tag, transition_gradient, tag, rate)
            set_transitions(lattice, transitions, legal)
            transition_gradient[:], waiting = 0, 0
    return len(shard.sentences)


@kernel
def _drop_features(
    slots: Int32Array, edges: Int32Array, dropout: float, noise: int, add_copies: bool, kept: Int32Array
) -> None:
    """Write the features that survive into ``kept``, and move ``edges`` to match."""
    start, count = 0, 0
    for token in range(len(edges) - 1):
        for feature in range(start, edges[token + 1]):
            kept[count], kept[count + 1] = slots[feature], SLOTS + slots[feature]
            count += (1 + add_copies) * ((mix(noise, feature) & 0xFFFF) >= dropout * 0x10000)
        start, edges[token + 1] = edges[token + 1], count


@kernel
def _sum_weights(
    rows: Int32Array, edges: Int32Array, weights: Float32Array, factor: float, sums: Float32Array
) -> None:
    """For each token, ``factor`` times the sum of the weights of the rows between its edges."""
    for token in range(len(edges) - 1):
        for column in range(0, weights.shape[1], LANES):
            result = zeros()
            for feature in range(edges[token], edges[token + 1]):
                result = result + load(weights, rows[np.uint32(feature)], column)
            store(result * factor, sums, token, column)


@inner_kernel
def _is_large(gradient: Float32Array, token: int) -> bool:
    squared = zeros()
    for column in range(0, gradient.shape[1], LANES):
        change = load(gradient, token, column)
        squared = maximum(change * change, squared)
    return bool(any_above(squared, _SMALLEST_GRADIENT**2))


@inner_kernel
def _step(
    weights: Float32Array, squares: Float32Array, row: int, gradient: Float32Array, source: int, rate: float
) -> None:
    """One step of AdaGrad on a row of weights."""
    for column in range(0, weights.shape[1], LANES):
        change = load(gradient, source, column)
        squared = load(squares, row, column) + change * change
        store(squared, squares, row, column)
        change = change * inverse_root(squared + _DAMPING) * rate
        store(load(weights, row, column) - change, weights, row, column)
