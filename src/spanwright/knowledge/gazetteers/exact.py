"""Gazetteers: lists of known entities, matched on tokens so that spacing does not matter."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Literal, Self

import numpy as np
import regex
from pydantic import model_validator

from spanwright.errors import UsageError
from spanwright.kernels import Int32Array, Int64Array, UInt8Array, kernel
from spanwright.kernels.rows import join_rows
from spanwright.knowledge.gazetteers.files import Entry, read_entries
from spanwright.knowledge.gazetteers.sealed import load_table, sealed_table, table_tensors
from spanwright.knowledge.linguistic.punctuation import sentence_openers
from spanwright.knowledge.source import Declaration, Evidence, SavedSource, Use
from spanwright.languages.case import caseless_words, in_capitals, may_be_turkish, turkish_cases
from spanwright.settings import Label, Settings, clean_label
from spanwright.text.columns import END, ENTRY, FIRST
from spanwright.text.normalization import plain_text
from spanwright.text.phrases import PhraseTable, build_table, find_phrases, longest_rows
from spanwright.text.tokens import UPPER, Tokens, tokenize

_NOT_AN_ACRONYM = regex.compile(r"\p{Ll}{3}")


class MatchSettings(Settings):
    case: Literal["smart", "exact", "ignore"] = "smart"
    use: Use = "all"
    inflect: bool = False
    weigh: bool | Literal["quotes", "capitals"] = False  # true: the raw text shows which of the two


class GazetteerSettings(MatchSettings):
    name: str | None = None
    path: Path | None = None
    entries: tuple[str, ...] | dict[str, tuple[str, ...]] = ()  # a list, or a list for each label
    label: Label | None = None
    encoding: str | None = None
    exclude: bool = False

    @model_validator(mode="after")
    def _check_origin(self) -> Self:
        if (self.path is None) == (not self.entries):
            raise ValueError("give either path or entries")
        if isinstance(self.entries, tuple) and self.entries and not self.label:
            raise ValueError("entries need a label")
        return self


@dataclass(frozen=True, eq=False)
class Gazetteer:
    """A list whose entries match word for word."""

    declaration: Declaration
    exact: PhraseTable
    any_case: PhraseTable
    sharp_s: bool = True  # whether ß is hashed as ss; up to 0.2.0 it was one s

    @classmethod
    def build(
        cls, settings: GazetteerSettings, raw: Sequence[Tokens] = (), language: str | None = None
    ) -> Self:
        """Read and hash a list. ``raw``, text like that to be tagged, shows if its capitals are meant."""
        declaration, entries = read_gazetteer(settings, raw, language)
        if settings.exclude:
            declaration = _excluding(declaration, declaration.labels)
        exact: list[tuple[str, int]] = []
        any_case: list[tuple[str, int]] = []
        turkish = is_turkish(entries, raw, language)
        for text, label, ignore_case in entries:
            (any_case if ignore_case else exact).append((text, label))
            if ignore_case and turkish:
                exact += [(each, label) for each in turkish_cases(text)]
            elif not ignore_case and settings.case == "smart":
                exact += [(each, label) for each in in_capitals(text, turkish) if each != text]
        exact_tokens, exact_rows = tokenize_entries(exact)
        any_tokens, any_rows = tokenize_entries(any_case)
        return cls(
            declaration,
            sealed_table(exact_tokens.forms, exact_rows),
            sealed_table(caseless_words(any_tokens), any_rows),
        )

    def read(self, tokens: Tokens) -> Evidence:
        words = caseless_words(tokens) if self.sharp_s else tokens.words
        found = _find(self.exact, tokens.forms, self.any_case, words, tokens.gaps, tokens.starts, tokens.ends)
        return Evidence(found)

    def save(self) -> SavedSource:
        declared = self.declaration
        state = {key: getattr(declared, key) for key in ("name", "labels", "use", "carries")}
        state["sharp_s"] = self.sharp_s
        if declared.excludes:
            state["excludes"] = declared.excludes
        tensors = table_tensors(self.exact, "exact.") | table_tensors(self.any_case, "any_case.")
        return SavedSource("gazetteer", state, tensors, [self.declaration.name])

    @classmethod
    def load(cls, saved: SavedSource) -> Self:
        exact, any_case = load_table(saved.tensors, "exact."), load_table(saved.tensors, "any_case.")
        return cls(saved_declaration(saved), exact, any_case, saved.state.get("sharp_s", False))


@kernel
def _find(
    exact: PhraseTable,
    forms: Int64Array,
    any_case: PhraseTable,
    words: Int64Array,
    gaps: UInt8Array,
    starts: Int32Array,
    ends: Int32Array,
) -> Int32Array:
    """The longest matches, as rows (start, end, label) in characters."""
    found = join_rows(find_phrases(exact, forms, gaps), find_phrases(any_case, words, gaps))
    rows = longest_rows(found, len(gaps))
    for row in range(len(rows)):
        rows[row, FIRST], rows[row, END] = starts[rows[row, FIRST]], ends[rows[row, END] - 1]
    return rows


def saved_declaration(saved: SavedSource) -> Declaration:
    state = saved.state
    declaration = Declaration(state["name"], tuple(state["labels"]), state["use"], carries=state["carries"])
    return _excluding(declaration, state["excludes"]) if "excludes" in state else declaration


def _excluding(declaration: Declaration, labels: Sequence[str]) -> Declaration:
    return replace(declaration, labels=(), excludes=tuple(labels), excludes_inside=False)


def is_turkish(entries: Sequence[tuple[str, int, bool]], raw: Sequence[Tokens], language: str | None) -> bool:
    return may_be_turkish(language, chain((text for text, _, _ in entries), (each.text for each in raw)))


def read_gazetteer(
    settings: GazetteerSettings, raw: Sequence[Tokens] = (), language: str | None = None
) -> tuple[Declaration, list[tuple[str, int, bool]]]:
    """The entries, each with the index of its label and whether its letter case is ignored."""
    inline = settings.entries.items() if isinstance(settings.entries, dict) else [(None, settings.entries)]
    given: Iterable[Entry] = (
        read_entries(settings.path, settings.encoding, language)
        if settings.path
        else (Entry(label, text) for label, texts in inline for text in texts)
    )
    labels: dict[str, int] = {}
    entries: list[tuple[str, int, bool | None]] = []
    for own_label, text, ignore_case in given:
        label = settings.label or own_label
        if label is None:
            raise UsageError(
                f"{settings.path}: the entry {text!r} has no label; write LABEL<TAB>entry on its line, "
                "or give the whole list one (--gazetteer LABEL=PATH, or label in the project file)"
            )
        entries.append((text, labels.setdefault(clean_label(label), len(labels)), ignore_case))
    if not entries:
        raise UsageError(
            f"{settings.path or settings.name or '[[gazetteers]]'}: the gazetteer has no entries; add some"
        )
    name = settings.name or (settings.path.name if settings.path else next(iter(labels)))
    carries = f"gazetteer of {len(entries):,} entries, stored as hashes"
    common = _labels_of_common_nouns(entries, raw) if settings.case == "smart" else set()

    def ignores_case(text: str, label: int) -> bool:
        if settings.case != "smart":
            return settings.case == "ignore"
        return text == text.lower() or (label in common and bool(_NOT_AN_ACRONYM.search(text)))

    settled = [
        (text, label, ignores_case(text, label) if stated is None else stated)
        for text, label, stated in entries
    ]
    return Declaration(name, tuple(labels), settings.use, carries=carries), settled


def _labels_of_common_nouns(entries: list[tuple[str, int, bool | None]], raw: Sequence[Tokens]) -> set[int]:
    """Labels whose entries have capitals only by the list's convention, as in "Heart Failure".

    The list shows it if a tenth is in lower case. The text shows it if it capitalises few of those it uses.
    """
    sizes = Counter(label for _, label, _ in entries)
    in_lower_case = Counter(label for text, label, _ in entries if text.islower())
    common = {label for label, size in sizes.items() if 10 * in_lower_case[label] > size}
    doubtful = [
        (text, label) for text, label, _ in entries if raw and label not in common and text[:1].isupper()
    ]
    tokens, rows = tokenize_entries([(text, number) for number, (text, _) in enumerate(doubtful)])
    table = build_table(tokens.words, rows)
    used, capitalised = set(), set()
    for text in raw if doubtful else ():
        found = find_phrases(table, text.words, text.gaps)
        found = found[~sentence_openers(text)[found[:, FIRST]]]
        used.update(found[:, ENTRY].tolist())
        capitalised.update(found[text.kinds[found[:, FIRST]] == UPPER, ENTRY].tolist())
    uses, capitals = (Counter(doubtful[number][1] for number in numbers) for numbers in (used, capitalised))
    return common | {label for label, count in uses.items() if count >= 5 and 3 * capitals[label] < count}


def tokenize_entries(entries: list[tuple[str, int]]) -> tuple[Tokens, Int32Array]:
    """Tokenise all entries in one call, which is what makes a million of them quick.

    The rows are (first, end, the entry's number), for each entry that has a token.
    """
    view = plain_text("\n".join(text for text, _ in entries))
    lengths = np.array([len(text) for text, _ in entries], np.int32)
    ends = (np.cumsum(lengths + 1) - 1).astype(np.int32)
    starts = ends - lengths
    if view.changes:
        moved = [view.from_original(*bounds) for bounds in zip(starts.tolist(), ends.tolist(), strict=True)]
        starts, ends = np.array(moved, np.int32).T
    tokens = tokenize(view.text)
    rows = np.column_stack(
        [*tokens.covering(starts, ends), np.array([label for _, label in entries], np.int32)]
    )
    return tokens, rows[rows[:, FIRST] < rows[:, END]]
