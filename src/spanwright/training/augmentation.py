"""Copies of examples in which the mentions are swapped for others, so that context is learnt, not names."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from spanwright.kernels import Int32Array
from spanwright.knowledge.collection import Knowledge
from spanwright.learners.protocol import UNMARKED, Example
from spanwright.learners.tags import read_spans, write_tags
from spanwright.text.tokens import tokenize


class MentionSwapper:
    def __init__(self, examples: Sequence[Example], knowledge: Knowledge, share: float) -> None:
        self._examples = examples
        self._knowledge = knowledge.for_tagging()
        self._share = share
        mentions: list[set[str]] = [set() for _ in knowledge.labels]
        for example in examples:
            for start, end, label in _character_spans(example):
                mentions[label].add(example.tokens.text[start:end])
        self._mentions = [sorted(texts) for texts in mentions]

    def varied(self, random: np.random.Generator) -> Sequence[Example]:
        """All the examples, a fresh share of them with other mentions. A copy is made when it is read."""
        chosen = random.random(len(self._examples)) < self._share
        seed = int(random.integers(1 << 62))

        def example(index: int) -> Example:
            each = self._examples[index]
            return self._swapped(each, np.random.default_rng([seed, index])) if chosen[index] else each

        return _MadeOnDemand(example, len(self._examples))

    def _swapped(self, example: Example, random: np.random.Generator) -> Example:
        text = example.tokens.text
        pieces, old_edges, new_edges, labels = [], [0], [0], []
        for start, end, label in _character_spans(example):
            pool = self._mentions[label]
            mention = pool[random.integers(len(pool))]
            pieces += [text[old_edges[-1] : start], mention]
            new_start = new_edges[-1] + start - old_edges[-1]
            old_edges += [start, end]
            new_edges += [new_start, new_start + len(mention)]
            labels.append(label)
        tokens = tokenize("".join(pieces) + text[old_edges[-1] :], new_edges)
        edges = np.array(new_edges[1:], np.int32)
        spans = np.column_stack([*tokens.covering(edges[::2], edges[1::2]), np.array(labels, np.int32)])
        tags = np.full(len(tokens), UNMARKED, np.int32)
        write_tags(spans, tags)
        between, old_between = tags == UNMARKED, example.tags[example.tags < 0]
        tags[between] = old_between
        attributes = self._knowledge.read(tokens).attributes
        return replace(example, tokens=tokens, attributes=attributes, tags=tags)


class _MadeOnDemand(Sequence[Example]):
    def __init__(self, make: Callable[[int], Example], size: int) -> None:
        self._make, self._indexes = make, range(size)

    def __len__(self) -> int:
        return len(self._indexes)

    def __getitem__(self, index: Any) -> Any:
        found = self._indexes[index]
        return list(map(self._make, found)) if isinstance(index, slice) else self._make(found)


def _character_spans(example: Example) -> list[list[int]]:
    rows: Int32Array = read_spans(example.tags)
    rows[:, 0], rows[:, 1] = example.tokens.starts[rows[:, 0]], example.tokens.ends[rows[:, 1] - 1]
    spans: list[list[int]] = rows.tolist()
    return spans
