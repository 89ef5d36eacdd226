"""Gazetteers that inflect, and whose entries are weighed by how the raw text uses them.

A list of titles holds "Dom", "Ona" and "Warszawa", and nearly all their occurrences are no title. An
entry's weight is the share of its occurrences that stand out: in quotation marks if that is the custom
for the list's long entries, and otherwise by a capital letter in mid-sentence. A match is a label if it
stands out itself or its entry is heavy. Any other match is only a feature.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from spanwright.kernels import BoolArray, Int32Array, UInt8Array, kernel
from spanwright.knowledge.gazetteers.exact import (
    GazetteerSettings,
    is_turkish,
    read_gazetteer,
    saved_declaration,
)
from spanwright.knowledge.gazetteers.inflected import InflectedList
from spanwright.knowledge.linguistic.analyser import Analyser
from spanwright.knowledge.linguistic.punctuation import quotations, sentence_openers
from spanwright.knowledge.source import Attribute, Declaration, Evidence, SavedSource
from spanwright.text.columns import END, ENTRY, FIRST
from spanwright.text.phrases import longest_rows
from spanwright.text.tokens import NEW_LINE, SYMBOL, UNSPACED, UPPER, Tokens

UNSEEN, LIGHT, DOUBTFUL, HEAVY = range(4)
# The weights from which an entry is doubtful and heavy. Few titles are quoted every time.
_STEPS_BY_QUOTES, _STEPS_BY_CAPITALS = (0.08, 0.3), (0.2, 0.6)
_LONG = 3  # So many words seldom come together by chance.
_CUSTOMARY = 0.15


class Occurrences(NamedTuple):
    rows: Int32Array  # (first, end, entry)
    case_fits: BoolArray
    quoted: BoolArray
    opens_sentence: BoolArray
    in_longer_name: BoolArray


@dataclass(frozen=True)
class WeightedGazetteer:
    declaration: Declaration
    entries: InflectedList
    analyser: Analyser
    weights: UInt8Array | None = None  # per entry, UNSEEN to HEAVY; with None, every match is a label
    by_quotes: bool = False

    @classmethod
    def build(
        cls,
        settings: GazetteerSettings,
        analyser: Analyser,
        raw: Sequence[Tokens],
        language: str | None = None,
    ) -> Self:
        declaration, entries = read_gazetteer(settings, language=language)
        analyser = analyser.require("inflect").without_context() if settings.inflect else Analyser()
        declaration = replace(declaration, carries=f"{declaration.carries}{analyser.describe()}")
        inflected = InflectedList.build(entries, analyser, is_turkish(entries, raw, language))
        gazetteer = cls(declaration, inflected, analyser)
        by_quotes = None if settings.weigh is True else settings.weigh == "quotes"
        return gazetteer.weighed(raw, by_quotes) if settings.weigh else gazetteer

    def weighed(self, raw: Sequence[Tokens], by_quotes: bool | None = None) -> Self:
        found = [self._occurrences(tokens) for tokens in raw]
        weights = np.zeros(len(self.entries.labels), np.uint8)
        if found:
            rows, fits, quoted, opens, in_name = map(np.concatenate, zip(*found, strict=True))
            if by_quotes is None:
                long = fits & (rows[:, END] - rows[:, FIRST] >= _LONG)
                by_quotes = bool((quoted & long).sum() > _CUSTOMARY * long.sum())
            # A capital at the start of a sentence says nothing either way.
            counted = np.full(len(rows), True) if by_quotes else ~opens
            stands_out = fits & (quoted if by_quotes else ~in_name)
            total = np.bincount(rows[counted, ENTRY], minlength=len(weights))
            marked = np.bincount(rows[counted & stands_out, ENTRY], minlength=len(weights))
            steps = _STEPS_BY_QUOTES if by_quotes else _STEPS_BY_CAPITALS
            weights[total > 0] = LIGHT + np.searchsorted(steps, (marked + 0.2) / (total + 1))[total > 0]
        return replace(
            self, declaration=_with_weight(self.declaration), weights=weights, by_quotes=bool(by_quotes)
        )

    def read(self, tokens: Tokens) -> Evidence:
        rows, fits, quoted, opens, in_name = self._occurrences(tokens)
        weights = np.zeros(len(rows), np.uint8) if self.weights is None else self.weights[rows[:, ENTRY]]
        # Of the entries that are found at one place, the heaviest speaks.
        order = np.argsort(weights, kind="stable")
        numbered = np.column_stack([rows[:, :2], np.arange(len(rows), dtype=np.int32)])[order[fits[order]]]
        kept = longest_rows(numbered, len(tokens))[:, 2]
        rows, weights = rows[kept], weights[kept]
        quoted, opens, in_name = quoted[kept], opens[kept], in_name[kept]
        attributes = []
        rows[:, ENTRY] = self.entries.labels[rows[:, ENTRY]]
        if self.weights is not None:
            unspaced = tokens.kinds[rows[:, FIRST]] == UNSPACED
            lengths = np.minimum((rows[:, END] - rows[:, FIRST] + unspaced) // (1 + unspaced), _LONG)
            setting = np.where(quoted, 3, np.where(in_name, 2, opens))
            if self.declaration.attributes:
                kinds = ((rows[:, ENTRY] * 4 + weights) * 4 + setting) * 4 + lengths
                attributes.append(_spread(rows, kinds.astype(np.int32), len(tokens)))
            plausible = (weights == HEAVY) | (
                (weights == UNSEEN) & (lengths >= (_LONG if self.by_quotes else 2))
            )
            rows = rows[quoted | (~in_name & (plausible | (not self.by_quotes and ~opens)))]
        rows = np.array(sorted(set(map(tuple, rows.tolist()))), np.int32).reshape(-1, 3)
        rows[:, FIRST], rows[:, END] = tokens.starts[rows[:, FIRST]], tokens.ends[rows[:, END] - 1]
        return Evidence(rows, attributes)

    def lists(self, tokens: Tokens) -> bool:
        """Whether a text is an entry, word for word."""
        rows = self.entries.find(tokens, self.analyser)
        return bool(self.entries.as_listed(rows[rows[:, END] - rows[:, FIRST] == len(tokens)], tokens).any())

    def save(self) -> SavedSource:
        state = {key: getattr(self.declaration, key) for key in ("name", "labels", "use", "carries")}
        state |= {
            "analyser": self.analyser.save(),
            "by_quotes": self.by_quotes,
            "sharp_s": self.entries.sharp_s,
        }
        weights = {} if self.weights is None else {"weights": self.weights}
        return SavedSource(
            "weighed gazetteer", state, self.entries.tensors() | weights, [self.declaration.name]
        )

    @classmethod
    def load(cls, saved: SavedSource) -> Self:
        state, weights = saved.state, saved.tensors.get("weights")
        declaration = saved_declaration(saved)
        return cls(
            declaration if weights is None else _with_weight(declaration),
            InflectedList.load(saved.tensors, sharp_s=state.get("sharp_s", False)),
            Analyser.load(state["analyser"]),
            weights,
            state["by_quotes"],
        )

    def _occurrences(self, tokens: Tokens) -> Occurrences:
        rows = self.entries.find(tokens, self.analyser)
        quote_ends = np.zeros(len(tokens), np.int32)
        for first, end in quotations(tokens):
            quote_ends[first] = end
        settings = _settings(rows, quote_ends, sentence_openers(tokens), tokens.kinds, tokens.gaps)
        return Occurrences(rows, self.entries.case_fits(rows, tokens), *settings)


def _with_weight(declaration: Declaration) -> Declaration:
    weight = Attribute(f"weight in {declaration.name}", (0,))
    return replace(declaration, attributes=() if declaration.use == "training" else (weight,))


@kernel
def _settings(
    rows: Int32Array, quote_ends: Int32Array, openers: BoolArray, kinds: UInt8Array, gaps: UInt8Array
) -> BoolArray:
    """Per row: whether it fills a quotation, opens a sentence, and is a part of a longer capitalised name."""
    settings = np.zeros((3, len(rows)), np.bool_)
    for row in range(len(rows)):
        first, end = rows[row, FIRST], rows[row, END]
        settings[0, row] = end <= quote_ends[first] <= end + 1 and (
            quote_ends[first] == end or kinds[end] == SYMBOL  # „Lalka.”
        )
        if kinds[first] == UPPER:
            before = not openers[first] and kinds[first - 1] == UPPER and not openers[first - 1]
            after = end < len(kinds) and kinds[end] == kinds[end - 1] == UPPER and gaps[end] < NEW_LINE
            settings[1, row], settings[2, row] = openers[first], before or after
    return settings


@kernel
def _spread(rows: Int32Array, kinds: Int32Array, size: int) -> Int32Array:
    """Give each token its row's kind, together with its place in the row."""
    values = np.zeros(size, np.int32)
    for row in range(len(rows)):
        first, end = rows[row, FIRST], rows[row, END]
        for token in range(first, end):
            values[token] = 1 + 4 * kinds[row] + 2 * (token == first) + (token == end - 1)
    return values
