"""The kernels against every path written out, against finite differences, and against CRFsuite."""

from itertools import pairwise, product

import numpy as np
import pycrfsuite
import pytest

from spanwright import read_documents
from spanwright.kernels import text_key
from spanwright.knowledge.collection import Knowledge
from spanwright.learners.crf import features
from spanwright.learners.crf.learner import CrfLearner, CrfSettings
from spanwright.learners.crf.likelihood import sentence_gradient
from spanwright.learners.crf.tagger import CrfTagger
from spanwright.learners.crf.templates import SLOTS, all_templates, compile_templates, feature_slots
from spanwright.learners.lattice import likely_spans, new_lattice, span_margins, viterbi
from spanwright.learners.protocol import UNKNOWN, UNMARKED
from spanwright.learners.tags import legal_transitions, read_spans, write_tags
from spanwright.model.document_pass import calibration_terms, competing_probabilities
from spanwright.text.tokens import UNSPACED, tokenize
from spanwright.training.corpus import featurize
from spanwright.training.examples import gold_example

NAMES = ["O", "B0", "I0", "E0", "S0", "B1", "I1", "E1", "S1"]
TAGS = len(NAMES)
SEEDS = range(4)


def is_legal(path):
    names = ["O", *(NAMES[tag] for tag in path), "O"]
    return all(
        after[0] in "IE" and after[1] == before[1] if before[0] in "BI" else after[0] in "OBS"
        for before, after in pairwise(names)
    )


def all_paths(size):
    return np.array([path for path in product(range(TAGS), repeat=size) if is_legal(path)], np.int32)


PATHS = all_paths(4)


def random_lattice(seed, size=4):
    random = np.random.default_rng(seed)
    return random.normal(0, 1.5, (size, TAGS)).astype(np.float32), random.normal(size=(TAGS, TAGS)).astype(
        np.float32
    )


def path_scores(scores, transitions):
    return scores[np.arange(4), PATHS].sum(axis=1, dtype=float) + transitions[
        PATHS[:, :-1], PATHS[:, 1:]
    ].sum(axis=1)


@pytest.mark.parametrize("seed", SEEDS)
def test_viterbi_and_span_probabilities_match_enumeration(seed):
    scores, transitions = random_lattice(seed)
    totals = path_scores(scores, transitions)
    assert viterbi(scores, transitions).tolist() == PATHS[totals.argmax()].tolist()

    expected = {}
    for path, probability in zip(PATHS, np.exp(totals - np.logaddexp.reduce(totals)), strict=True):
        for span in map(tuple, read_spans(path).tolist()):
            expected[span] = expected.get(span, 0) + probability
    spans, probabilities = likely_spans(scores, transitions, 0.01)
    found = dict(zip(map(tuple, spans.tolist()), probabilities, strict=True))
    assert found == pytest.approx({span: value for span, value in expected.items() if value > 0.01}, abs=1e-5)

    alone = [index for index, path in enumerate(PATHS) if len(read_spans(path)) == 1]
    margins = span_margins(scores, transitions, np.concatenate([read_spans(PATHS[index]) for index in alone]))
    assert margins == pytest.approx(totals[alone] - totals[0], abs=1e-4)


def test_blocks_do_not_show_in_a_long_text():
    scores, transitions = random_lattice(0, 5000)
    spans, probabilities = likely_spans(scores, transitions, 0.05)
    cut_spans, cut_probabilities = likely_spans(scores[1500:2600], transitions, 0.05)
    middle, cut_middle = abs(spans[:, 0] - 2048) < 200, abs(cut_spans[:, 0] - 548) < 200
    assert spans[middle].tolist() == (cut_spans[cut_middle] + [1500, 1500, 0]).tolist()
    assert probabilities[middle] == pytest.approx(cut_probabilities[cut_middle], abs=1e-4)


def plain_probability(scores, transitions, span):
    """One span's probability, by the forward algorithm in log space over the whole text."""
    legal = np.where(legal_transitions(len(transitions)), transitions, -np.inf)
    forced = np.full(len(scores), -1, np.int32)
    write_tags(span[None], forced)
    totals = []
    for tags in (forced, np.full(len(scores), -1)):
        reached = np.where(np.isfinite(legal[0]), 0.0, -np.inf)
        for token, tag in enumerate(tags):
            if token:
                reached = np.logaddexp.reduce(reached[:, None] + legal)
            reached = np.where((tag < 0) | (np.arange(len(legal)) == tag), reached + scores[token], -np.inf)
        totals.append(np.logaddexp.reduce(reached[np.isfinite(legal[:, 0])]))
    return np.exp(totals[0] - totals[1])


@pytest.mark.parametrize("labels", [1, 3, 4, 9])
def test_probabilities_hold_for_any_number_of_labels_and_across_blocks(labels):
    random, tags = np.random.default_rng(labels), 1 + 4 * labels
    scores = random.normal(0, 3, (600, tags)).astype(np.float32)
    transitions = random.normal(size=(tags, tags)).astype(np.float32)
    scores[:, 0] += 9
    scores[500:530, 1:4] += np.eye(3, dtype=np.float32)[[0, *[1] * 28, 2]] * 25
    spans, probabilities = likely_spans(scores, transitions, 0.02)
    assert [500, 530, 0] in spans.tolist()
    for row in np.argsort(abs(spans[:, 0] - 512))[:4]:
        assert probabilities[row] == pytest.approx(
            plain_probability(scores, transitions, spans[row]), abs=1e-3
        )


def plain_slot(template, description, token):
    """The hash that saved models depend on, in plain integers."""
    places = [(features.ATTRIBUTES.index(part[:-2]), int(part[-2:])) for part in template.split()]
    values = [int(description[row, features.REACH + token + offset]) for row, offset in places]
    key = text_key(template)
    for value in [*values, 1, 1, 1][:3]:
        key = ((key ^ key >> 15) + value) * 0x9E3779B1 % 2**32
    return max(key >> 10, 1) if all(values) else 0


@pytest.mark.parametrize("spare_features", [100, 90_000])
@pytest.mark.parametrize(
    "text", ["原告王小明，男，1980年生，住 Blue Heron 路。\n被告" * 3, "MV Tern 王 sailed. " * 9, "a"]
)
def test_packed_weights_add_up_as_plain_ones_do(text, spare_features):
    random, tokens, templates = np.random.default_rng(0), tokenize(text), all_templates(None, ())
    frequencies, no_knowledge = features.count_frequencies([tokens] * 3), np.zeros((len(tokens), 0), np.int32)
    description = features.describe(tokens, no_knowledge, frequencies)
    used = [
        [plain_slot(each, description, token) for each in templates[int(kind != UNSPACED)]]
        for token, kind in enumerate(tokens.kinds)
    ]
    slots = np.union1d(np.unique(np.concatenate(used))[1::2], random.integers(1, SLOTS, spare_features))
    weights, transitions = random.normal(size=(len(slots), 21)), np.zeros((21, 21), np.float32)
    tagger = CrfTagger(templates, 0, frequencies, slots.astype(np.int32), weights, transitions)
    expected = [
        weights[slots.searchsorted(np.array(each)[np.isin(each, slots)])].sum(axis=0) for each in used
    ]
    assert tagger.scores(tokens, no_knowledge)[:, :21] == pytest.approx(np.array(expected), abs=0.02)


def enumerated_loss(scores, transitions, tags, costs, miss_cost):
    totals = path_scores(scores, transitions)
    silent = (PATHS > 0) & (costs[(PATHS - 1) // 4] == 0) & (tags < 0)
    totals = np.where(silent.any(axis=1), -np.inf, totals)
    misses = ((PATHS == 0) & (tags > 0)).sum(axis=1)
    allowed = []
    for path, total in zip(PATHS, totals, strict=True):
        if all(tag < 0 or tag == chosen for tag, chosen in zip(tags, path, strict=True)):
            for first, end, label in read_spans(path):
                if tags[first] == UNMARKED or (costs[label] == np.inf and UNMARKED in tags[first:end]):
                    total -= costs[label]
            allowed.append(total)
    return np.logaddexp.reduce(totals + miss_cost * misses) - np.logaddexp.reduce(allowed)


@pytest.mark.parametrize(
    ("tags", "costs", "miss_cost"),
    [
        ([UNMARKED, 1, 3, UNMARKED], [np.inf, np.inf], 0),
        ([8, UNMARKED, 1, 3], [np.inf, np.inf], 2),
        ([4, UNMARKED, UNMARKED, UNMARKED], [np.inf, 0], 0),
        ([UNMARKED, UNKNOWN, UNKNOWN, 4], [1.5, 0.5], 1),
        ([UNKNOWN, UNKNOWN, UNMARKED, 0], [np.inf, np.inf], 0),
        ([UNKNOWN] * 4, [0, 0], 0),
    ],
)
def test_the_gradient_matches_finite_differences(tags, costs, miss_cost):
    scores, transitions = random_lattice(1)
    tags, costs = np.array(tags, np.int32), np.array(costs, np.float32)
    gradients = np.zeros_like(scores), np.zeros_like(transitions)
    sentence_gradient(new_lattice(transitions, 4), scores, tags, costs, float(miss_cost), *gradients)

    arrays = scores.astype(float), transitions.astype(float)
    loss = enumerated_loss(*arrays, tags, costs, miss_cost)
    for array, gradient in zip(arrays, gradients, strict=True):
        for place in np.ndindex(array.shape):
            array[place] += 1e-5
            slope = (enumerated_loss(*arrays, tags, costs, miss_cost) - loss) / 1e-5
            array[place] -= 1e-5
            assert gradient[place] == pytest.approx(slope, abs=1e-4)


@pytest.mark.parametrize("seed", SEEDS)
def test_competing_candidates_match_enumeration(seed):
    random = np.random.default_rng(seed)
    firsts = np.sort(random.integers(0, 9, 8))
    spans = np.column_stack([firsts, firsts + random.integers(1, 4, 8), firsts]).astype(np.int32)
    scores = random.normal(0, 2, 8)
    subsets = np.array(list(product([False, True], repeat=8)))
    subsets = subsets[[(spans[each][1:, 0] >= spans[each][:-1, 1]).all() for each in subsets]]
    weights = np.exp(subsets @ scores)
    assert competing_probabilities(spans, scores) == pytest.approx(weights @ subsets / weights.sum())


@pytest.fixture(scope="module")
def peer(harbour, tmp_path_factory):
    """Examples, their hashed features, and CRFsuite trained on exactly those."""
    knowledge = Knowledge((), ["PERSON", "VESSEL"])
    examples = [
        gold_example(featurize(each, knowledge, knowledge.labels))
        for each in read_documents(harbour / "gold.jsonl")
    ]
    frequencies = features.count_frequencies(each.tokens for each in examples)
    templates = compile_templates(all_templates(None, ()), 0)
    trainer = pycrfsuite.Trainer(params={"c2": 1.0, "feature.possible_states": True}, verbose=False)
    items = []
    for each in examples:
        slots, edges = np.empty(100 * len(each.tokens), np.int32), np.empty(len(each.tokens) + 1, np.int32)
        description = features.describe(each.tokens, each.attributes, frequencies)
        feature_slots(description, each.tokens.kinds == UNSPACED, 0, templates, slots, edges)
        items.append([[str(slot) for slot in slots[start:end]] for start, end in pairwise(edges)])
        trainer.append(items[-1], [NAMES[max(tag, 0)] for tag in each.tags])
    path = str(tmp_path_factory.mktemp("crfsuite") / "model")
    trainer.train(path)
    tagger = pycrfsuite.Tagger()
    tagger.open(path)
    return examples, items, frequencies, tagger


def test_crfsuite_weights_give_the_same_paths_and_likelihoods(peer):
    examples, items, frequencies, crfsuite = peer
    dump = crfsuite.info()
    slots = sorted({int(slot) for slot, _ in dump.state_features})
    weights = np.array([[dump.state_features.get((str(slot), name), 0) for name in NAMES] for slot in slots])
    transitions = np.array([[dump.transitions.get((a, b), 0) for b in NAMES] for a in NAMES], np.float32)
    ours = CrfTagger(all_templates(None, ()), 0, frequencies, np.array(slots, np.int32), weights, transitions)
    for example, item in zip(examples, items, strict=True):
        scores = ours.scores(example.tokens, example.attributes)
        path = viterbi(scores, transitions)
        assert [NAMES[tag] for tag in path] == crfsuite.tag(item)
        # CRFsuite also counts illegal paths, so only ratios of likelihoods can be compared.
        spans = read_spans(path)[:1]
        alone = np.where(np.arange(len(path)) < spans[:, 1].max(initial=0), path, 0)
        ratio = crfsuite.probability([NAMES[tag] for tag in alone]) / crfsuite.probability(["O"] * len(path))
        assert span_margins(scores, transitions, spans).sum() == pytest.approx(np.log(ratio), abs=0.15)


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_training_reaches_the_probabilities_that_crfsuite_does(peer, rate):
    examples, items, _, crfsuite = peer
    settings = CrfSettings(dropout=0, miss_cost=0, l2=2.0, learning_rate=rate)
    learner = CrfLearner(settings, 2, (), [each.tokens for each in examples])
    random = np.random.default_rng(0)
    for _ in range(40):
        learner.learn(examples, random)
    ours, gaps = learner.tagger(), []
    for example, item in zip(examples, items, strict=True):
        scores = ours.scores(example.tokens, example.attributes)
        assert [NAMES[tag] for tag in viterbi(scores, ours.transitions)] == crfsuite.tag(item)
        outside = np.ones(len(item))
        for (first, end, _), probability in zip(*likely_spans(scores, ours.transitions, 1e-4), strict=True):
            outside[first:end] -= probability
        gaps += [abs(outside[token] - crfsuite.marginal("O", token)) for token in range(len(item))]
    assert np.mean(gaps) < 0.03


def test_a_long_span_is_no_surer_for_its_length():
    spans, shares = np.array([[0, 1, 0], [1, 17, 0]], np.int32), np.ones(2)
    short, long = calibration_terms(spans, shares, shares.astype(np.float32))
    assert (short[2], short[3]) == (long[2], 4 * long[3])
    assert short[2] < short[0] / 4
