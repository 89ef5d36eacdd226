"""Windows of labelled text, and the drawing of those that teach most."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from spanwright.kernels import Float32Array, Float64Array, Int32Array
from spanwright.learners.protocol import UNKNOWN, Example
from spanwright.learners.tags import read_spans
from spanwright.learners.transformer.features import feature_rows
from spanwright.learners.transformer.pieces import Frame, Splitter, Window, WordPieces
from spanwright.text.phrases import phrase_keys

# A window without an entity or a doubt is drawn this much less often than one with a new name.
_LEAST_WORTH = 0.08
_UNKNOWN_WORTH = 0.1  # of a token
_SORTED_TOGETHER = 128  # windows, so that those in one batch are of about one length


class LabelledWindow(NamedTuple):
    example: Example
    pieces: WordPieces
    features: Int32Array  # of the whole example
    window: Window
    first: int  # the tokens that begin in the window
    end: int
    tags: Int32Array  # of those tokens
    costs: Float32Array  # of an entity where none is marked
    worth: float

    @property
    def size(self) -> int:
        return self.window.high - self.window.low


def labelled_windows(
    examples: Sequence[Example],
    splitter: Splitter,
    frame: Frame,
    doubts: Iterable[Float64Array] | None = None,
) -> list[LabelledWindow]:
    """Cut examples into windows, and give each its worth.

    A window is worth most if it has a rare name, or tokens of which another model had ``doubts``.
    """
    spans = [read_spans(each.tags) for each in examples]
    names = [
        phrase_keys(each.tokens.words, rows).tolist() for each, rows in zip(examples, spans, strict=True)
    ]
    mentions = Counter(name for of_example in names for name in of_example)
    if doubts is None:
        doubts = (_UNKNOWN_WORTH * (each.tags == UNKNOWN) for each in examples)
    windows = []
    for example, rows, keys, doubt in zip(examples, spans, names, doubts, strict=True):
        if not len(example.tokens):
            continue
        interest = doubt.copy()
        interest[rows[:, 0]] += [mentions[key] ** -0.5 for key in keys]
        pieces = splitter.split(example.tokens)
        features = feature_rows(example.tokens, pieces, example.attributes)
        for window in frame.windows(pieces, example.sentences.tolist()):
            first, end = pieces.firsts.searchsorted([window.start, window.stop]).tolist()
            if first < end:
                worth = min(_LEAST_WORTH + interest[first:end].sum(), 1.0)
                tags, costs = example.tags[first:end], example.unmarked_costs
                windows.append(
                    LabelledWindow(example, pieces, features, window, first, end, tags, costs, worth)
                )
    return windows


def weighted_size(windows: Iterable[LabelledWindow]) -> float:
    """The word pieces in one pass, in which each window is drawn by its worth."""
    return sum(each.worth * each.size for each in windows)


def draw(windows: Sequence[LabelledWindow], size: float, random: np.random.Generator) -> list[LabelledWindow]:
    """About ``size`` word pieces, in passes. None is drawn twice in one pass."""
    drawn: list[LabelledWindow] = []
    worths, passes = np.array([each.worth for each in windows]), size / max(weighted_size(windows), 1)
    for done in range(int(np.ceil(passes)) if windows else 0):
        order = random.permutation(len(windows))
        marks = np.floor(np.cumsum(worths[order] * min(passes - done, 1)) + random.random())
        drawn += [windows[index] for index in order[np.diff(marks, prepend=0) > 0]]
    return drawn


def batches_of(
    windows: Sequence[LabelledWindow], size: int, random: np.random.Generator
) -> list[list[LabelledWindow]]:
    """Of about ``size`` word pieces each, roughly in the order given."""
    batches: list[list[LabelledWindow]] = []
    for start in range(0, len(windows), _SORTED_TOGETHER):
        group: list[list[LabelledWindow]] = []
        for window in sorted(windows[start : start + _SORTED_TOGETHER], key=lambda each: each.size):
            if not group or (len(group[-1]) + 0.5) * window.size > size:
                group.append([])
            group[-1].append(window)
        batches += [group[index] for index in random.permutation(len(group))]
    return batches
