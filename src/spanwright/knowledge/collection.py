"""All of a project's sources, read together."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from spanwright.kernels import BoolArray, Int32Array, kernel, mix
from spanwright.knowledge.catalog import SOURCES
from spanwright.knowledge.source import Attribute, Source
from spanwright.text.document import Ranges
from spanwright.text.folding import Folding
from spanwright.text.tokens import Tokens, tokenize
from spanwright.text.word_cuts import WordCuts

LOADERS = {kind: load for each in SOURCES for kind, load in each.load.items()}


class Findings(NamedTuple):
    matches: (
        Int32Array  # rows of (first token, end token, index into the model's labels, index of the source)
    )
    attributes: Int32Array  # (tokens, attributes)


class Knowledge:
    """Sources together with the labels of a model. Matches of other labels serve only as features."""

    def __init__(
        self,
        sources: Sequence[Source],
        labels: Sequence[str],
        renames: Mapping[str, str] | None = None,
        word_cuts: WordCuts | None = None,
        folding: Folding | None = None,
    ) -> None:
        self.word_cuts = word_cuts or WordCuts()
        self.folding = folding or Folding()
        self.sources = tuple(sources)
        self.labels = tuple(labels)
        self.renames = dict(renames or {})
        self.declarations = declarations = [source.declaration for source in sources]
        self.repeats = np.array([declared.repeat for declared in declarations], np.bool_)

        self._exclusions = [
            (source, own_label, self.labels.index(label))
            for source in sources
            for own_label, excluded in enumerate(source.declaration.excludes)
            if (label := self.renames.get(excluded, excluded)) in self.labels
        ]

        groups = {
            declared.group or declared.name: declared.use == "all"
            for declared in declarations
            if declared.labels and declared.use != "training"
        }
        self.attributes = (
            *(Attribute(name, (-2, -1, 0, 1, 2), proposes, True) for name, proposes in groups.items()),
            *(attribute for declared in declarations for attribute in declared.attributes),
        )
        self._group_count = len(groups)
        # One row for each label of each source: (model label or -1, source, attribute or -1, feature value).
        meanings: list[tuple[int, int, int, int]] = []
        self._readers: list[tuple[Source, int]] = []  # each with the row of its first meaning
        values: dict[tuple[str, str], int] = {}
        for index, declared in enumerate(declarations):
            if not declared.excludes:
                self._readers.append((sources[index], len(meanings)))
            group = declared.group or declared.name
            for label in declared.labels:
                label = self.renames.get(label, label)
                proposed = (
                    self.labels.index(label) if label in self.labels and declared.use != "feature" else -1
                )
                if declared.use == "training":
                    meanings.append((proposed, index, -1, 0))
                else:
                    value = values.setdefault((group, label), len(values))
                    meanings.append((proposed, index, list(groups).index(group), value))
        self._meanings = np.array(meanings, np.int32).reshape(-1, 4)
        self._proposers = [
            (source, first_meaning)
            for source, first_meaning in self._readers
            if source.declaration.labels and source.declaration.use != "feature"
        ]

    def labels_of(self, source: int) -> list[int]:
        """The model's labels that a source proposes."""
        proposed = self._meanings[self._meanings[:, 1] == source, 0]
        return sorted(set(proposed[proposed >= 0].tolist()))

    def roles(self, matches: Iterable[tuple[int, int]]) -> dict[int, str | None]:
        """Each name's role, or None where roles conflict, from pairs of a name's key and a source."""
        roles: dict[int, str | None] = {}
        for name, source in matches:
            if (role := self.declarations[source].role) and roles.setdefault(name, role) != role:
                roles[name] = None
        return roles

    def for_tagging(self) -> "Knowledge":
        """Leave out the sources that serve only in training. The attributes stay the same."""
        kept = [source for source in self.sources if source.declaration.use != "training"]
        return self.with_sources(kept)

    def with_sources(self, sources: Sequence[Source]) -> "Knowledge":
        """Put other sources in place of these."""
        return Knowledge(sources, self.labels, self.renames, self.word_cuts, self.folding)

    def tokenize(self, text: str, cuts: Iterable[int] = (), italics: Ranges = ()) -> Tokens:
        """Split a text into the tokens that the sources and the learner read."""
        tokens = self.word_cuts.tokenize(self.folding(text), cuts)
        return replace(tokens, italics=italics) if italics else tokens

    def read(self, tokens: Tokens) -> Findings:
        """Find every source's matches and attributes. A match that cuts a token is widened to the token."""
        return self._read(tokens, only_matches=False)

    def matches(self, tokens: Tokens) -> Int32Array:
        """Find only the matches, which is quicker than ``read``."""
        return self._read(tokens, only_matches=True).matches

    def excluded(self, tokens: Tokens, spans: Int32Array) -> BoolArray:
        """Which rows (first, end, label) are ruled out by a source that excludes their label."""
        inside = np.zeros(len(spans), np.bool_)
        for source, own_label, label in self._exclusions:
            matches = sorted(tuple(match) for match in source.read(tokens).matches if match[2] == own_label)
            if matches and source.declaration.excludes_inside:
                ranges = _as_rows(chain.from_iterable(matches))
                _mark_inside(ranges, label, spans, tokens.starts, tokens.ends, inside)
            elif matches:
                starts, ends = tokens.starts[spans[:, 0]], tokens.ends[spans[:, 1] - 1]
                for start, end, _ in matches:
                    inside |= (starts == start) & (ends == end) & (spans[:, 2] == label)
        return inside

    def _read(self, tokens: Tokens, *, only_matches: bool) -> Findings:
        rows, attributes = self._ask(tokens, self._proposers if only_matches else self._readers)
        if self.word_cuts.patterns:  # a list's entry is made of whole words, and its own may have been cut
            rows = np.unique(
                np.concatenate([rows, self._ask(tokenize(tokens.text), self._proposers)[0]]), axis=0
            )
        return Findings(_interpret(rows, self._meanings, tokens.starts, tokens.ends, attributes), attributes)

    def _ask(self, tokens: Tokens, readers: Sequence[tuple[Source, int]]) -> tuple[Int32Array, Int32Array]:
        """Collect the sources' rows (start, end, meaning), and their own attributes."""
        attributes = np.zeros((len(tokens), len(self.attributes)), np.int32)
        column = self._group_count
        arrays: list[Int32Array] = []
        listed: list[int] = []  # rows laid end to end, since a few make an array slowly
        for source, first_meaning in readers:
            matches, values = source.read(tokens)
            if isinstance(matches, np.ndarray):
                arrays += [
                    _as_rows(listed),
                    matches.reshape(-1, 3) + np.array([0, 0, first_meaning], np.int32),
                ]
                listed = []
            else:
                for start, end, label in matches:
                    listed += start, end, first_meaning + label
            for each in values:
                attributes[:, column] = each
                column += 1
        return np.concatenate([*arrays, _as_rows(listed)], dtype=np.int32), attributes


def _as_rows(numbers: Iterable[int]) -> Int32Array:
    return np.fromiter(numbers, np.int32).reshape(-1, 3)


@kernel
def _mark_inside(
    ranges: Int32Array, label: int, spans: Int32Array, starts: Int32Array, ends: Int32Array, inside: BoolArray
) -> None:
    """Flag the spans of a label that lie inside one of the sorted ranges of characters."""
    range_starts = ranges[:, 0].copy()
    for row in range(len(spans)):
        if spans[row, 2] == label:
            last = np.searchsorted(range_starts, starts[spans[row, 0]], side="right") - 1
            inside[row] |= last >= 0 and ends[spans[row, 1] - 1] <= ranges[last, 1]


@kernel
def _counts_before(offsets: Int32Array) -> Int32Array:
    """For each place up to one past the last of some distinct sorted offsets, how many are below it."""
    counts = np.zeros(offsets[-1] + 2 if len(offsets) else 1, np.int32)
    for offset in offsets:
        counts[np.uint32(offset + 1)] = 1
    count = 0
    for place in range(len(counts)):
        count += counts[place]
        counts[place] = count
    return counts


@kernel
def _interpret(
    rows: Int32Array, meanings: Int32Array, starts: Int32Array, ends: Int32Array, attributes: Int32Array
) -> Int32Array:
    """Write each row (start, end, meaning) into its attribute, and return those that propose a span."""
    started, ended = _counts_before(starts), _counts_before(ends)
    matches = np.empty((len(rows), 4), np.int32)
    count = 0
    for row in range(len(rows)):
        first = ended[max(min(rows[row, 0] + 1, len(ended) - 1), 0)]
        end = started[max(min(rows[row, 1], len(started) - 1), 0)]
        label, source, column, value = meanings[rows[row, 2]]
        if column >= 0:
            for token in range(first, end):
                place = 2 * (token == first) + (token == end - 1)
                # Bits are merged so that the value does not depend on which match came first.
                attributes[token, column] |= mix(value, place) & 0x7FFFFFFF
        if label >= 0 and first < end:
            matches[count] = first, end, label, source
            count += 1
    return matches[:count]
