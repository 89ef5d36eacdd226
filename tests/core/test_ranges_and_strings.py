import pickle
import random

import numpy as np

from spanwright import Span
from spanwright.settings import deep_merge
from spanwright.text.overlaps import cover, keep_first, keep_longest
from spanwright.text.phrases import StringSearch, longest_rows


def spans(*ranges):
    return [Span(start, end, "X", "x" * (end - start)) for start, end in ranges]


def test_the_kernel_keeps_what_keep_longest_keeps():
    chance = random.Random(0)
    for _ in range(100):
        ranges = sorted({(start := chance.randrange(30), start + chance.randint(1, 6)) for _ in range(12)})
        kept = longest_rows(np.array([(*each, 0) for each in ranges], np.int32), 40)[:, :2].tolist()
        assert kept == [[span.start, span.end] for span in keep_longest(spans(*ranges))]


def test_earlier_items_and_taken_ranges_win():
    assert keep_first(spans((4, 6), (0, 9), (8, 12), (0, 2)), [(11, 13)]) == spans((4, 6), (0, 2))


def test_a_cover_leaves_nothing_out():
    covered = [(start, span.end) for start, span in cover(spans((3, 8), (0, 2), (0, 5), (4, 6)), 1)]
    assert covered == [(1, 5), (5, 8)]


def test_strings_are_found_by_code_point_and_longest_first():
    search = pickle.loads(pickle.dumps(StringSearch(["陈望", "", "陈望舒", "舒\ud800", "陈望"])))
    assert search.find("𠮷陈望舒\ud800") == [(1, "陈望舒"), (1, "陈望"), (3, "舒\ud800")]
    assert StringSearch([]).find("陈") == []


def test_lists_grow_unless_told_not_to_and_labels_are_replaced():
    below, above = {"a": {"x": [1], "y": 1}, "labels": {"P": {}}}, {"a": {"x": [2]}, "labels": {"Q": {}}}
    assert deep_merge(below, above) == {"a": {"x": [1, 2], "y": 1}, "labels": {"Q": {}}}
    assert deep_merge(below, above, extend_lists=False)["a"] == {"x": [2], "y": 1}
