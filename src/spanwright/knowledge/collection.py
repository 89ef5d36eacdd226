"""All of a project's sources, read together."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from spanwright.kernels import BoolArray, Int32Array, kernel, mix
from spanwright.knowledge.catalog import SOURCES
from spanwright.knowledge.source import NOTHING, Attribute, Evidence, Source
from spanwright.text.columns import END, FIRST, LABEL, MATCHED_BY
from spanwright.text.document import Ranges
from spanwright.text.folding import Folding
from spanwright.text.tokens import Tokens, tokenize
from spanwright.text.word_cuts import WordCuts

LOADERS = {kind: load for each in SOURCES for kind, load in each.load.items()}
# Each label of each source has a row of meaning: (model label or -1, source, attribute or -1, feature value).
_PROPOSED, _SOURCE, _ATTRIBUTE, _VALUE = range(4)
_Reader = tuple[Source, int]  # with the row of its first meaning


class Findings(NamedTuple):
    matches: Int32Array  # rows of (FIRST, END, LABEL, MATCHED_BY)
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
        meanings: list[tuple[int, int, int, int]] = []
        self._readers: list[_Reader] = []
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
        proposed = self._meanings[self._meanings[:, _SOURCE] == source, _PROPOSED]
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
        return self.read_all([tokens])[0]

    def read_all(self, texts: Sequence[Tokens]) -> list[Findings]:
        """Read several texts. Each source does them all in turn, so that its tables stay in the cache."""
        return self._read(texts, self._readers)

    def matches(self, tokens: Tokens) -> Int32Array:
        """Find only the matches, which is quicker than ``read``."""
        return self._read([tokens], self._proposers)[0].matches

    def excluded(self, tokens: Tokens, spans: Int32Array) -> BoolArray:
        """Which rows (first, end, label) are ruled out by a source that excludes their label."""
        inside = np.zeros(len(spans), np.bool_)
        for source, own_label, label in self._exclusions if len(spans) else ():
            if matches := sorted(
                [tuple(each) for each in source.read(tokens).matches if each[LABEL] == own_label]
            ):
                ranges, exactly = (
                    _as_rows(chain.from_iterable(matches)),
                    not source.declaration.excludes_inside,
                )
                _mark_excluded(ranges, exactly, label, spans, tokens.starts, tokens.ends, inside)
        return inside

    def _read(self, texts: Sequence[Tokens], readers: Sequence[_Reader]) -> list[Findings]:
        findings = []
        for tokens, (rows, attributes) in zip(texts, self._ask(texts, readers), strict=True):
            if (
                self.word_cuts.patterns
            ):  # a list's entry is made of whole words, and its own may have been cut
                [(uncut, _)] = self._ask([tokenize(tokens.text)], self._proposers)
                rows = np.unique(np.concatenate([rows, uncut]), axis=0)
            matches = _interpret(rows, self._meanings, tokens.starts, tokens.ends, attributes)
            findings.append(Findings(matches, attributes))
        return findings

    def _ask(
        self, texts: Sequence[Tokens], readers: Sequence[_Reader]
    ) -> list[tuple[Int32Array, Int32Array]]:
        """Collect for each text the sources' rows (start, end, meaning), and their own attributes."""
        said: list[list[tuple[Evidence, int]]] = [[] for _ in texts]
        for source, first_meaning in readers:
            for number, evidence in enumerate(map(source.read, texts)):
                if evidence is not NOTHING:
                    said[number].append((evidence, first_meaning))
        return list(map(self._gathered, texts, said))

    def _gathered(self, tokens: Tokens, said: list[tuple[Evidence, int]]) -> tuple[Int32Array, Int32Array]:
        attributes = np.zeros((len(tokens), len(self.attributes)), np.int32)
        column = self._group_count
        arrays: list[Int32Array] = []
        listed: list[int] = []  # rows laid end to end, since a few make an array slowly
        for (matches, values), first_meaning in said:
            if not isinstance(matches, np.ndarray):
                for start, end, label in matches:
                    listed += start, end, first_meaning + label
            elif len(matches):
                arrays += _as_rows(listed), matches.astype(np.int32)
                arrays[-1][:, LABEL] += first_meaning
                listed = []
            for each in values:
                attributes[:, column] = each
                column += 1
        return np.concatenate([*arrays, _as_rows(listed)]), attributes


def _as_rows(numbers: Iterable[int]) -> Int32Array:
    return np.fromiter(numbers, np.int32).reshape(-1, 3)


@kernel
def _mark_excluded(
    ranges: Int32Array,
    exactly: bool,
    label: int,
    spans: Int32Array,
    starts: Int32Array,
    ends: Int32Array,
    excluded: BoolArray,
) -> None:
    """Flag the spans of a label that lie inside, or exactly on, one of the sorted ranges of characters."""
    for row in range(len(spans)):
        if spans[row, LABEL] != label:
            continue
        start, end = starts[spans[row, FIRST]], ends[spans[row, END] - 1]
        last, after = -1, len(ranges)  # the last range that starts at or before it
        while last + 1 < after:
            middle = (last + after) // 2
            last, after = (middle, after) if ranges[middle, FIRST] <= start else (last, middle)
        excluded[row] |= not exactly and last >= 0 and end <= ranges[last, END]
        while exactly and last >= 0 and ranges[last, FIRST] == start:
            excluded[row] |= ranges[last, END] == end
            last -= 1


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
        first = ended[max(min(rows[row, FIRST] + 1, len(ended) - 1), 0)]
        end = started[max(min(rows[row, END], len(started) - 1), 0)]
        meaning = rows[row, LABEL]
        label, source = meanings[meaning, _PROPOSED], meanings[meaning, _SOURCE]
        column, value = meanings[meaning, _ATTRIBUTE], meanings[meaning, _VALUE]
        if column >= 0:
            for token in range(first, end):
                place = 2 * (token == first) + (token == end - 1)
                # Bits are merged so that the value does not depend on which match came first.
                attributes[token, column] |= mix(value, place) & 0x7FFFFFFF
        if label >= 0 and first < end:
            matches[count, FIRST], matches[count, END] = first, end
            matches[count, LABEL], matches[count, MATCHED_BY] = label, source
            count += 1
    return matches[:count]
