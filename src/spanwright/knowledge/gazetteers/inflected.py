"""Finding a list's entries in any of their inflected forms."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from spanwright.kernels import BoolArray, Int32Array, Int64Array, Tensors, UInt8Array, kernel, mix
from spanwright.knowledge.gazetteers.exact import tokenize_entries
from spanwright.knowledge.gazetteers.sealed import load_table, one_way_keys, sealed_table, table_tensors
from spanwright.knowledge.linguistic.analyser import Analyser
from spanwright.languages.case import caseless_words, turkish_cases
from spanwright.text.columns import END, ENTRY, FIRST
from spanwright.text.phrases import EMPTY, LONGEST_PHRASE, PhraseTable, may_hold, one_way, phrase_keys
from spanwright.text.tokens import PARAGRAPH, UPPER, Tokens

_PER_ENTRY = ("labels", "needs_capital", "spellings")


class InflectedList(NamedTuple):
    """A list whose entries match in their inflected forms.

    A word of an entry that is in its dictionary form stands for all its forms; any other, for itself.
    So "Noc listopadowa" is found as "Nocą listopadową", and "Władca pierścieni" as "Władcy Pierścieni".
    """

    table: PhraseTable
    # Per entry:
    labels: Int32Array
    needs_capital: BoolArray
    spellings: Int64Array  # one-way hashes
    sharp_s: bool = True  # as in ``Gazetteer``

    @classmethod
    def build(
        cls, entries: Sequence[tuple[str, int, bool]], analyser: Analyser, turkish: bool = False
    ) -> Self:
        """Hash entries (text, label, whether its case is ignored). Those spelt alike become one."""
        tokens, rows = tokenize_entries([(text, number) for number, (text, _, _) in enumerate(entries)])
        labels = np.array([label for _, label, _ in entries], np.int32)[rows[:, ENTRY]]
        any_case = np.array([ignore for _, _, ignore in entries], np.bool_)[rows[:, ENTRY]]
        words = caseless_words(tokens)
        spellings = phrase_keys(words, rows)
        _, firsts, numbers = np.unique(spellings + labels, return_index=True, return_inverse=True)
        needs_capital = np.ones(len(firsts), np.bool_)
        needs_capital[numbers[any_case | (tokens.kinds[rows[:, FIRST]] != UPPER)]] = False
        read = zip(rows[:, ENTRY].tolist(), numbers.tolist(), strict=True) if turkish else ()
        cased = [(text, number) for entry, number in read for text in turkish_cases(entries[entry][0])]
        rows[:, ENTRY] = numbers
        lexemes = analyser.inflections(tokens)[:, 0]
        keys = np.where(lexemes != 0, lexemes, words)
        if analyser.dictionary:
            others = analyser.dictionary.other_entries(tokens)
            ambiguous = np.array([others[first:end].any() for first, end, _ in rows.tolist()], np.bool_)
            keys, rows = _joined(keys, rows, np.where(others != 0, others, keys), rows[ambiguous])
        elif lexemes.any():
            # A tagger may read the same words otherwise in context, so they are also listed as written.
            keys, rows = _joined(keys, rows, words, rows)
        if cased:
            cased_tokens, cased_rows = tokenize_entries(cased)
            keys, rows = _joined(keys, rows, caseless_words(cased_tokens), cased_rows)
        return cls(sealed_table(keys, rows), labels[firsts], needs_capital, one_way_keys(spellings[firsts]))

    def find(self, tokens: Tokens, analyser: Analyser) -> Int32Array:
        """Every occurrence in any letter case, as rows (first, end, entry)."""
        choices = np.array(analyser.inflections(tokens), order="C")
        choices[:, 0] = self._words(tokens)
        return _find(self.table, choices, tokens.gaps)

    def case_fits(self, rows: Int32Array, tokens: Tokens) -> BoolArray:
        """Which matches have the capital that their entry needs. People differ on all but the first."""
        fits: BoolArray = (tokens.kinds[rows[:, FIRST]] == UPPER) | ~self.needs_capital[rows[:, ENTRY]]
        return fits

    def as_listed(self, rows: Int32Array, tokens: Tokens) -> BoolArray:
        uninflected: BoolArray = (
            one_way_keys(phrase_keys(self._words(tokens), rows)) == self.spellings[rows[:, ENTRY]]
        )
        return uninflected

    def tensors(self) -> Tensors:
        return table_tensors(self.table) | {name: getattr(self, name) for name in _PER_ENTRY}

    @classmethod
    def load(cls, tensors: Tensors, *, sharp_s: bool) -> Self:
        return cls._make([load_table(tensors), *(tensors[name] for name in _PER_ENTRY), sharp_s])

    def _words(self, tokens: Tokens) -> Int64Array:
        return caseless_words(tokens) if self.sharp_s else tokens.words


def _joined(
    keys: Int64Array, rows: Int32Array, more_keys: Int64Array, more_rows: Int32Array
) -> tuple[Int64Array, Int32Array]:
    shift = np.array([len(keys), len(keys), 0], np.int32)
    return np.concatenate([keys, more_keys]), np.concatenate([rows, more_rows + shift])


@kernel
def _find(table: PhraseTable, choices: Int64Array, gaps: UInt8Array) -> Int32Array:
    """As ``find_phrases``, where each token may be any of its choices. Zero is no choice."""
    table_keys, values, may_go_on, _ = table
    mask = len(values) - 1
    found: list[tuple[int, int, int]] = []
    pending = [(0, 0)]  # the hash of a phrase's beginning, and the token that follows it
    for first in range(len(choices)):
        pending.clear()
        pending.append((0, first))
        known = len(found)
        while pending:
            beginning, token = pending.pop()
            if token == min(first + LONGEST_PHRASE, len(choices)) or (
                token > first and gaps[token] == PARAGRAPH
            ):
                continue
            for choice in choices[token]:
                if choice == 0:
                    break
                key = mix(beginning, choice)
                if may_go_on[key & (len(may_go_on) - 1)]:
                    pending.append((key, token + 1))
                sealed = one_way(key)
                if not may_hold(table, sealed):
                    continue
                slot = sealed & mask
                while values[slot] != EMPTY:
                    if table_keys[slot] == sealed and (first, token + 1, values[slot]) not in found[known:]:
                        found.append((first, token + 1, values[slot]))
                    slot = (slot + 1) & mask
    rows = np.empty((len(found), 3), np.int32)
    for row in range(len(found)):
        rows[row, FIRST], rows[row, END], rows[row, ENTRY] = found[row]
    return rows
