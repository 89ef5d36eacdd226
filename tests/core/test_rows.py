import numpy as np
import pytest

from spanwright.kernels.rows import counting_order, highest_first
from spanwright.learners.tags import tag_count
from spanwright.model.candidates import SIGNALS, find_candidates
from spanwright.text.tokens import tokenize


@pytest.mark.parametrize("size", [0, 1, 2, 7, 300])
def test_the_sorts_equal_numpys_stable_sort(size):
    ranks = np.random.default_rng(size).integers(0, 20, size, np.int32)
    assert counting_order(ranks).tolist() == np.argsort(ranks, kind="stable").tolist()
    order = highest_first(np.arange(size, dtype=np.int32), ranks / 2)
    assert order.tolist() == np.argsort(-ranks, kind="stable").tolist()


@pytest.mark.parametrize("seed", range(5))
def test_candidates_are_distinct_and_know_the_other_mentions(seed):
    random, tags = np.random.default_rng(seed), tag_count(2)
    tokens = tokenize("".join(random.choice(list("王李张"), 80)))
    scores = random.normal(0, 3, (80, tags)).astype(np.float32)
    matches = np.array([[9, 11, 1, 0], [3, 4, 0, 1], [9, 11, 1, 1]], np.int32)
    found = find_candidates(tokens, scores, np.zeros((tags, tags), np.float32), matches, np.ones(2, np.bool_))
    assert found.spans.tolist() == np.unique(found.spans, axis=0).tolist()
    assert found.spans[found.matches[:, 0]].tolist() == matches[:, :3].tolist()
    mentions = [(tokens.text[first:end], label) for first, end, label in found.spans.tolist()]
    for row, mention in enumerate(mentions):
        others = [other for other, each in enumerate(mentions) if each == mention and other != row]
        elsewhere = found.signals[row, SIGNALS.index("found_elsewhere")]
        assert elsewhere == found.probabilities[others].max(initial=0)
