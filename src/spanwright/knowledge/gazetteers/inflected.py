"""Finding a list's entries in any of their inflected forms."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from spanwright.kernels import BoolArray, Int32Array, Int64Array, Tensors, UInt8Array, kernel, mix
from spanwright.knowledge.gazetteers.exact import tokenize_entries
from spanwright.knowledge.gazetteers.sealed import SealedTable, one_way, one_way_keys, seal
from spanwright.knowledge.linguistic.analyser import Analyser
from spanwright.text.phrases import EMPTY, LONGEST_PHRASE, build_table, phrase_keys
from spanwright.text.tokens import PARAGRAPH, UPPER, Tokens


class InflectedList(NamedTuple):
    """A word of an entry that is in its dictionary form stands for all its forms; any other, for itself.

    So "Noc listopadowa" is found as "Nocą listopadową", and "Władca pierścieni" as "Władcy Pierścieni".
    """

    keys: Int64Array
    values: Int32Array
    may_go_on: BoolArray
    # Per entry:
    labels: Int32Array
    needs_capital: BoolArray
    spellings: Int64Array  # one-way hashes

    @classmethod
    def build(cls, entries: Sequence[tuple[str, int, bool]], analyser: Analyser) -> Self:
        """From (text, label, whether its case is ignored). Entries that are spelt alike become one."""
        tokens, rows = tokenize_entries([(text, number) for number, (text, _, _) in enumerate(entries)])
        labels = np.array([label for _, label, _ in entries], np.int32)[rows[:, 2]]
        any_case = np.array([ignore for _, _, ignore in entries], np.bool_)[rows[:, 2]]
        spellings = phrase_keys(tokens.words, rows)
        _, firsts, numbers = np.unique(spellings + labels, return_index=True, return_inverse=True)
        needs_capital = np.ones(len(firsts), np.bool_)
        needs_capital[numbers[any_case | (tokens.kinds[rows[:, 0]] != UPPER)]] = False
        rows[:, 2] = numbers
        lexemes = analyser.inflections(tokens)[:, 0]
        keys = np.where(lexemes != 0, lexemes, tokens.words)
        if analyser.dictionary is None and lexemes.any():
            # A tagger may read the same words otherwise in context, so they are also listed as written.
            keys = np.concatenate([keys, tokens.words])
            rows = np.concatenate([rows, rows + np.array([len(tokens), len(tokens), 0], np.int32)])
        return cls(
            *seal(build_table(keys, rows)), labels[firsts], needs_capital, one_way_keys(spellings[firsts])
        )

    def find(self, tokens: Tokens, analyser: Analyser) -> Int32Array:
        """Every occurrence in any letter case, as rows (first, end, entry)."""
        choices = np.array(analyser.inflections(tokens), order="C")
        choices[:, 0] = tokens.words
        return _find(SealedTable(self.keys, self.values, self.may_go_on), choices, tokens.gaps)

    def case_fits(self, rows: Int32Array, tokens: Tokens) -> BoolArray:
        """Only the first letter counts, since people differ on the others: Gwiezdne wojny, Gwiezdne Wojny."""
        fits: BoolArray = (tokens.kinds[rows[:, 0]] == UPPER) | ~self.needs_capital[rows[:, 2]]
        return fits

    def as_listed(self, rows: Int32Array, tokens: Tokens) -> BoolArray:
        uninflected: BoolArray = one_way_keys(phrase_keys(tokens.words, rows)) == self.spellings[rows[:, 2]]
        return uninflected

    def tensors(self) -> Tensors:
        return dict(self._asdict())


@kernel
def _find(table: SealedTable, choices: Int64Array, gaps: UInt8Array) -> Int32Array:
    """As ``find_entries``, where each token may be any of its choices. Zero is no choice."""
    table_keys, values, may_go_on = table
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
                slot = sealed & mask
                while values[slot] != EMPTY:
                    if table_keys[slot] == sealed and (first, token + 1, values[slot]) not in found[known:]:
                        found.append((first, token + 1, values[slot]))
                    slot = (slot + 1) & mask
    rows = np.empty((len(found), 3), np.int32)
    for row in range(len(found)):
        rows[row, 0], rows[row, 1], rows[row, 2] = found[row]
    return rows
