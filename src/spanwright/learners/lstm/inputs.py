"""From tokens to rows of the embedding table.

Every word, bigram, letter and trait is hashed to a slot, and the slots that training saw often
enough have a row. So the vocabulary is a list of numbers, each shared by countless strings.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from spanwright.kernels import Int32Array, UInt8Array, kernel, mix
from spanwright.learners.crf.features import ATTRIBUTES, REACH, count_frequencies, describe
from spanwright.learners.lstm.settings import LstmSettings
from spanwright.text.tokens import UNSPACED, UPPER, Tokens

# The first rows of the table. The row for what is absent stays zero.
ABSENT, UNSEEN, FIRST_KNOWN = range(3)
WORD, BIGRAM = range(2)
_SLOTS = 1 << 22
_TRAITS = ("shape", "gap", "line", "rarity", "pair_rarity", "prefix3", "suffix3")
_TRAIT_COLUMNS = [ATTRIBUTES.index(name) for name in _TRAITS]
_LETTERS = 12  # of a longer word, the first and last six
_FEWEST_USES = 2
# A bigram that few documents have is often a name, and an unseen name should look the same.
_FEWEST_DOCUMENTS_FOR_BIGRAM = 3


class InputColumns(NamedTuple):
    """The columns of an encoded text: words and bigrams in the window, then traits, then letters."""

    window: int
    traits: int
    letters: int

    @property
    def word_offsets(self) -> range:
        return range(-self.window, self.window + 1)

    @property
    def bigram_offsets(self) -> range:
        return range(-max(self.window, 1), max(self.window, 1))

    @property
    def grams(self) -> int:
        return len(self.word_offsets) + len(self.bigram_offsets)

    def knowledge_column(self, attribute: int) -> int:
        return self.grams + len(_TRAITS) + attribute


@dataclass(frozen=True)
class Encoder:
    layout: InputColumns
    frequencies: UInt8Array
    known_slots: Int32Array

    @property
    def row_count(self) -> int:
        return FIRST_KNOWN + len(self.known_slots)

    def encode(self, tokens: Tokens, attributes: Int32Array) -> Int32Array:
        """(tokens, columns of the layout)"""
        rows = self._rows[_slots(self.layout, self.frequencies, tokens, attributes)]
        grams = np.pad(rows[:, : BIGRAM + 1], ((REACH, REACH), (0, 0)))
        window = [
            grams[REACH + offset : REACH + offset + len(rows), kind]
            for kind, offsets in ((WORD, self.layout.word_offsets), (BIGRAM, self.layout.bigram_offsets))
            for offset in offsets
        ]
        return np.column_stack([*window, rows[:, BIGRAM + 1 :]])

    def grams(self, tokens: Tokens, attributes: Int32Array) -> Int32Array:
        """(tokens, 2): the row of each word, and of the bigram that it begins."""
        return self._rows[_slots(InputColumns(0, 0, 0), self.frequencies, tokens, attributes)]

    @cached_property
    def _rows(self) -> Int32Array:
        rows = np.full(_SLOTS, UNSEEN, np.int32)
        rows[0] = ABSENT
        rows[self.known_slots] = np.arange(FIRST_KNOWN, self.row_count)
        return rows


def fit_encoder(settings: LstmSettings, texts: Sequence[tuple[Tokens, Int32Array]]) -> Encoder:
    """Learn the vocabulary from ``texts``, which are all the training texts with their attributes."""
    layout = InputColumns(settings.window, 0, 0)
    if settings.traits:
        letters = _LETTERS if _has_spelling(tokens for tokens, _ in texts) else 0
        layout = InputColumns(settings.window, len(_TRAITS) + texts[0][1].shape[1], letters)
    frequencies = count_frequencies(tokens for tokens, _ in texts)
    uses, documents = np.zeros(_SLOTS, np.int64), np.zeros(_SLOTS, np.int32)
    for tokens, attributes in texts:
        slots = _slots(layout, frequencies, tokens, attributes)
        documents[slots[:, BIGRAM]] += 1  # once for a repeated slot
        np.add.at(uses, np.delete(slots, BIGRAM, axis=1).ravel(), 1)
    known = (uses >= _FEWEST_USES) | (documents >= _FEWEST_DOCUMENTS_FOR_BIGRAM)
    known[0] = False
    return Encoder(layout, frequencies, np.flatnonzero(known).astype(np.int32))


def _has_spelling(texts: Iterable[Tokens]) -> bool:
    """Whether enough of the text is in a spaced script to pay for reading each word's letters."""
    counts = np.sum([((each.kinds >= UPPER).sum(), (each.kinds == UNSPACED).sum()) for each in texts], axis=0)
    return bool(counts[0] > 0.1 * counts.sum())


def _slots(
    layout: InputColumns, frequencies: UInt8Array, tokens: Tokens, attributes: Int32Array
) -> Int32Array:
    """Per token: the word, the bigram that it begins, the traits and the letters. Zero means none."""
    description = describe(tokens, attributes, frequencies).T[REACH:-REACH]
    traits = np.column_stack([description[:, _TRAIT_COLUMNS], attributes])[:, : layout.traits]
    words = np.ascontiguousarray(description[:, ATTRIBUTES.index("word")])
    return _hash(
        words, np.ascontiguousarray(traits), tokens.letters, tokens.starts, tokens.ends, layout.letters
    )


@kernel
def _hash(
    words: Int32Array,
    traits: Int32Array,
    letters: Int32Array,
    starts: Int32Array,
    ends: Int32Array,
    letter_count: int,
) -> Int32Array:
    first_letter = 2 + traits.shape[1]
    slots = np.zeros((len(words), first_letter + letter_count), np.int32)
    for token in range(len(words)):
        slots[token, WORD] = _slot(WORD, words[token])
        if token + 1 < len(words):
            slots[token, BIGRAM] = _slot(mix(BIGRAM, words[token]), words[token + 1])
        for trait in range(traits.shape[1]):
            if traits[token, trait]:
                slots[token, 2 + trait] = _slot(2 + trait, traits[token, trait])
        length = ends[token] - starts[token]
        for place in range(min(length, letter_count)):
            skipped = max(length - letter_count, 0) if 2 * place >= letter_count else 0
            slots[token, first_letter + place] = _slot(-1, letters[starts[token] + skipped + place])
    return slots


@kernel
def _slot(kind: int, value: int) -> int:
    return max(mix(mix(kind, 7), value) & (_SLOTS - 1), 1)
