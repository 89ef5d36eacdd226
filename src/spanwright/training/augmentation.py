"""Copies of examples in which the mentions are swapped for others, so that context is learnt, not names."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np

from spanwright.kernels import Int32Array, kernel
from spanwright.knowledge.collection import Knowledge
from spanwright.learners.protocol import UNMARKED, Example
from spanwright.learners.tags import OUTSIDE, read_spans, write_tags
from spanwright.text.document import Ranges


class MentionSwapper:
    """Varies a ``share`` of some examples with other mentions of the same labels, drawn from them all."""

    def __init__(self, examples: Sequence[Example], knowledge: Knowledge, share: float) -> None:
        self._examples = examples
        self._knowledge = knowledge.for_tagging()
        self._share = share
        mentions: list[set[str]] = [set() for _ in knowledge.labels]
        self._spans = [_character_spans(example) if share else [] for example in examples]
        for example, spans in zip(examples, self._spans, strict=True):
            for start, end, label in spans:
                mentions[label].add(example.tokens.text[start:end])
        self._mentions = [sorted(texts) for texts in mentions]
        self._firsts = [0, *accumulate(map(len, self._spans))]  # each example's place among all the spans

    def varied(self, random: np.random.Generator) -> Sequence[Example]:
        """All the examples, a fresh share of them with other mentions. A copy is made when it is read."""
        chosen = random.random(len(self._examples)) < self._share
        draws = random.random(self._firsts[-1])

        def example(index: int) -> Example:
            each, spans = self._examples[index], self._spans[index]
            if not (chosen[index] and spans):
                return each
            return self._swapped(each, spans, draws[self._firsts[index] : self._firsts[index + 1]].tolist())

        return _MadeOnDemand(example, len(self._examples))

    def _swapped(self, example: Example, spans: list[list[int]], draws: list[float]) -> Example:
        """Replace each span by the mention that its draw, between zero and one, picks."""
        text, pieces, edges, done = example.tokens.text, [], [0], 0
        for (start, end, label), draw in zip(spans, draws, strict=True):
            pool = self._mentions[label]
            pieces += [text[done:start], pool[int(draw * len(pool))]]
            edges += [edges[-1] + start - done, edges[-1] + start - done + len(pieces[-1])]
            done = end
        italics: Ranges = ()
        if example.tokens.italics:
            old_edges = [0, *(edge for span in spans for edge in span[:2]), len(text)]
            moved = np.interp(example.tokens.italics, old_edges, [*edges, edges[-1] + len(text) - done])
            italics = tuple((round(start), round(end)) for start, end in moved)
        tokens = self._knowledge.tokenize("".join(pieces) + text[done:], edges, italics)
        tags = _moved_tags(example.tags, tokens.starts, np.array(edges[1:], np.int32))
        attributes = self._knowledge.read(tokens).attributes
        return replace(example, tokens=tokens, attributes=attributes, tags=tags)


@kernel
def _moved_tags(old_tags: Int32Array, starts: Int32Array, edges: Int32Array) -> Int32Array:
    """The tags of a text whose mentions now lie between these pairs of offsets."""
    spans = read_spans(old_tags)
    for row in range(len(spans)):
        spans[row, 0] = np.searchsorted(starts, edges[2 * row])
        spans[row, 1] = np.searchsorted(starts, edges[2 * row + 1])
    tags = np.full(len(starts), UNMARKED, np.int32)
    write_tags(spans, tags)
    between, count = old_tags[old_tags <= OUTSIDE], 0
    for token in range(len(tags)):
        if tags[token] == UNMARKED and count < len(between):
            tags[token] = between[count]
            count += 1
    return tags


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
