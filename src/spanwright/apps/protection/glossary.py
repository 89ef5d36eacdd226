"""The glossary: what a model found, as a table that the translator corrects and applies in its place."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from spanwright.apps.protection.base_forms import BaseForms
from spanwright.errors import InputError
from spanwright.formats.tables.spreadsheets import read_sheet, write_sheet
from spanwright.knowledge.gazetteers.inflected import InflectedList
from spanwright.knowledge.linguistic.analyser import Analyser
from spanwright.languages.case import may_be_turkish
from spanwright.text.document import Document, Span
from spanwright.text.normalization import plain_text
from spanwright.text.phrases import longest_rows
from spanwright.text.tokens import Tokens, tokenize

_COLUMNS = ("title", "base form", "count", "score", "example")
_MARGIN = 40


class Row(NamedTuple):
    title: str
    base_form: str
    times: int
    score: float | None
    example: str


class Glossary:
    """Finds the titles of a glossary file, as a model would. Only the first letter's case must match."""

    def __init__(self, path: Path, *, inflect: bool | None = None, language: str | None = None) -> None:
        rows = {
            (row["title"] or row["base form"], row["base form"])
            for _, row in read_sheet(path, _COLUMNS, language=language)
            # A row with no count was added by hand, and its title may stand in either column.
            if row["title"] or (row["base form"] and not row["count"])
        }
        if not rows:
            raise InputError(f"{path}: it lists no title. Write one on each row below the header.")
        if inflect is None:
            # Never by whether Morfeusz is installed: to go on without it would lose titles unnoticed.
            inflect = language == "pl" or any(base for _, base in rows)
        self.analyser = Analyser("morfeusz" if inflect else "")
        titles = [title for title, _ in rows] + [base for title, base in rows if self._is_form(title, base)]
        entries = [(title, 0, False) for title in titles]
        self._entries = InflectedList.build(entries, self.analyser, may_be_turkish(language, titles))

    def __call__(self, text: str) -> Document:
        view = plain_text(text)
        tokens = tokenize(view.text)
        rows = self._entries.find(tokens, self.analyser)
        rows = longest_rows(rows[self._entries.case_fits(rows, tokens)], len(tokens))
        bounds = {
            view.to_original(int(tokens.starts[first]), int(tokens.ends[end - 1])) for first, end, _ in rows
        }
        return Document(
            text, tuple(Span(start, end, "TITLE", text[start:end]) for start, end in sorted(bounds))
        )

    def _is_form(self, title: str, base: str) -> bool:
        """A base form that was left behind when its title was corrected no longer counts."""
        words, base_words = (self._lexemes(tokenize(plain_text(each).text)) for each in (title, base))
        return len(words) == len(base_words) and all(map(set.intersection, words, base_words))

    def _lexemes(self, tokens: Tokens) -> list[set[int]]:
        choices = zip(tokens.words.tolist(), self.analyser.inflections(tokens).tolist(), strict=True)
        return [{word, *keys} - {0} for word, keys in choices]


def glossary_rows(documents: Iterable[Document], base_form: BaseForms) -> list[Row]:
    """A row for each spelling. The forms of one title stand together, and the surest titles come first."""
    scores: dict[str, list[float | None]] = defaultdict(list)
    examples: dict[str, str] = {}
    for document in documents:
        for span in document.spans:
            title = " ".join(plain_text(span.text).text.split())
            scores[title].append(span.score)
            examples.setdefault(title, _example(document.text, span))
    rows = []
    for title, found in scores.items():
        known = [score for score in found if score is not None]
        rows.append(
            Row(title, base_form(title), len(found), fmean(known) if known else None, examples[title])
        )
    best: dict[str, float] = defaultdict(float)
    for row in rows:
        best[_family(row)] = max(best[_family(row)], row.score or 0)
    return sorted(rows, key=lambda row: (-best[_family(row)], _family(row), row.title))


def write_glossary(path: Path, rows: Sequence[Row], *, replace: bool = False) -> None:
    cells = (
        (row.title, row.base_form, row.times, "" if row.score is None else f"{row.score:.2f}", row.example)
        for row in rows
    )
    write_sheet(path, _COLUMNS, cells, replace=replace)


def _family(row: Row) -> str:
    return (row.base_form or row.title).casefold()


def _example(text: str, span: Span) -> str:
    before = text[max(span.start - _MARGIN, 0) : span.start].rpartition("\n")[2]
    after = text[span.end : span.end + _MARGIN].partition("\n")[0]
    if len(before) == _MARGIN and " " in before:
        before = "…" + before.partition(" ")[2]
    if len(after) == _MARGIN and " " in after:
        after = after.rpartition(" ")[0] + "…"
    return " ".join(f"{before}[{span.text}]{after}".split())
