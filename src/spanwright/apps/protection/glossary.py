"""The glossary file: a table with one row for each work, which the translator corrects and applies."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean

from spanwright.apps.protection.base_forms import BaseForms
from spanwright.apps.protection.works import Work, spelling
from spanwright.errors import UsageError
from spanwright.formats.tables import spreadsheets
from spanwright.io.files import InputFile
from spanwright.languages.identify import LANGUAGES
from spanwright.languages.pl.titles import LANGUAGE_NAMES

TBX = ".tbx"
TRANSLATION, REJECT, ACCEPT = "translation", "reject", "accept"
_WRITTEN = ("title", "base form", "count", "score", "example", "forms")
_TO_FILL = (TRANSLATION, REJECT, ACCEPT)
_LANGUAGE_CODES = {each.name.casefold(): code for code, each in LANGUAGES.items()} | LANGUAGE_NAMES
_BETWEEN_ITEMS = re.compile(r"[|\n]")

Row = dict[str, str]


def is_glossary(path: Path) -> bool:
    return path.suffix.lower() in (*spreadsheets.SUFFIXES, TBX)


def read_rows(path: Path, language: str | None) -> list[Row]:
    """The rows of a table with all their columns, or the lines of a .txt file that has no header."""
    if path.suffix.lower() == TBX:
        raise UsageError(f"{path}: TBX is only written. Give the glossary as .csv, .tsv or .xlsx.")
    columns = (*_WRITTEN, *_TO_FILL)
    if path.suffix.lower() == ".txt":
        lines = InputFile.of_file(path, language=language).read_text().strip().splitlines()
        if not (lines and re.match(r"(?i)(.*[,;\t])?title\s*($|[,;\t])", lines[0])):
            return [dict.fromkeys(columns, "") | {"title": line} for line in lines]
    return [row for _, row in spreadsheets.read_sheet(path, columns, language=language, with_others=True)]


def works_in(rows: Iterable[Row], base_forms: BaseForms) -> list[Work]:
    works = []
    for row in rows:
        # A row with no count was added by hand, and its title may stand in either column.
        base = spelling(row["base form"])
        if not (title := spelling(row["title"]) or ("" if row["count"] else base)):
            continue
        forms = items(row["forms"])
        if title not in forms:  # Then it may have been corrected, and what was left behind no longer counts.
            forms = [each for each in forms if not row["count"] or base_forms.resembles(each, title)]
            base = base if base_forms.resembles(base, title) else ""
        cells = {name: cell for name, cell in row.items() if name not in _WRITTEN}
        works.append(
            Work(title, base or title, forms, cells, row["count"] in ("", "0") or any(cells.values()))
        )
    return merged(works)


def merged(works: Iterable[Work]) -> list[Work]:
    """Make one of the works that have one base form, unless the translator's cells differ."""
    distinct: list[Work] = []
    by_base: dict[str, Work] = {}
    for work in works:
        twin = by_base.setdefault(work.base_form.casefold(), work)
        if twin is work or any(
            cell and twin.cells.get(name, "") not in ("", cell) for name, cell in work.cells.items()
        ):
            distinct.append(work)
            continue
        twin.forms += [each for each in dict.fromkeys([work.title, *work.forms]) if each not in twin.forms]
        twin.cells |= {name: cell or twin.cells.get(name, "") for name, cell in work.cells.items()}
        twin.kept |= work.kept
    return distinct


def items(cell: str) -> list[str]:
    """What a cell lists, on its lines or between bars."""
    return list(filter(None, map(spelling, _BETWEEN_ITEMS.split(cell))))


def write_table(path: Path, works: Sequence[Work], *, with_base_forms: bool, replace: bool) -> None:
    own = list(dict.fromkeys([*_TO_FILL, *(name for work in works for name in work.cells)]))
    rows = (
        (
            work.title,
            work.base_form if with_base_forms or work.base_form != work.title else "",
            len(work.scores),
            "" if (score := mean_score(work)) is None else round(score, 2),
            work.example,
            " | ".join(work.forms),
            *(work.cells.get(name, "") for name in own),
        )
        for work in works
    )
    spreadsheets.write_sheet(path, [*_WRITTEN, *own], rows, replace=replace)


def mean_score(work: Work) -> float | None:
    scores = [score for score in work.scores if score is not None]
    return fmean(scores) if scores else None


def translations(work: Work, target: str | None) -> dict[str, str]:
    """A work's translations by language code. The column ``translation`` is in the language ``target``."""
    found = {code: cell for name, cell in work.cells.items() if (code := language_code(name))}
    if work.cells.get(TRANSLATION):
        found[target or "und"] = work.cells[TRANSLATION]
    return found


def translation(work: Work, source: str | None, target: str | None) -> str:
    """The translation into ``target`` or, if that is unknown, into the glossary's only other language."""
    if work.cells.get(TRANSLATION):
        return work.cells[TRANSLATION]
    found = {code: cell for code, cell in translations(work, target).items() if code != source}
    if target is None:
        return next(iter(found.values())) if len(found) == 1 else ""
    alike = (cell for code, cell in found.items() if cell and code[:2] == target[:2])
    return found.get(target) or next(alike, "")


def language_code(name: str) -> str | None:
    """The code of the language that a heading names, as "English title", "angielski" or "en-GB"."""
    if (match := re.fullmatch(r"([a-z]{2})([-_][a-z]{2,4})?", name.lower())) and match[1] in LANGUAGES:
        return match[1] + name[2:].replace("_", "-")
    words = set(re.findall(r"\w+", name.casefold())) - {"title", "translation", "tytuł"}
    return _LANGUAGE_CODES.get(words.pop()) if len(words) == 1 else None
