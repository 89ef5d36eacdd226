"""Find the cells under a heading, in the tables that a reader marks and in those that are only laid out."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import groupby, pairwise
from typing import NamedTuple

import regex

from spanwright.apps.redaction.planning.views import normalize_spacing
from spanwright.apps.redaction.policy import SECONDS, Policy, matches
from spanwright.formats.passages import Table
from spanwright.languages.zh.script import CHARACTER, FULL_STOP
from spanwright.text.patterns import TimedPattern

Range = tuple[int, int]

_LINE = regex.compile(r"[^\r\n\f\v]+")
# Most often the only look that a text gets: a short word that stands apart.
_APART = regex.compile(
    rf"(?<![^\s|│{FULL_STOP}])[^\s|│{FULL_STOP}]*+{FULL_STOP}(*SKIP)(*FAIL)"  # Clauses are no cells.
    rf"|(?<![^\s|│,，])\p{{L}}[^\s|│,，{FULL_STOP}、；：]{{0,15}}+"
    rf"(?:(?<!\S\S)[ 　]{{1,4}}{CHARACTER})?(?![^\s|│,，])"
    r"|[^\s|│,，]++(*SKIP)(*FAIL)"
)
_DELIMITED = {mark: regex.compile(rf"(?<=^|[{mark}])[^{mark}]*") for mark in ("\t", "|│", ",，")}
_RULE = regex.compile(r"[\s|:+=_\p{Pd}\p{Box_Drawing}]*")
_LEAD_IN = regex.compile(r"[：:]\s*$")
# The names in one cell, without their numbers and the remarks in brackets.
_IN_CELL = regex.compile(r"[(（][^()（）]*[)）]?(*SKIP)(*FAIL)|\p{L}(?:[^、/;；(（\d]*[\p{L}\p{M}])?")
_IN_LIST = regex.compile(r"[^\s,，]+")
_MOST_COLUMNS = 30
_LONGEST_CELL, _TOO_LONG = 200, "\0"
# So many lines or cells that do not fit end a table. Fewer may be a page's foot, or a subtotal.
_MOST_MISSES = 3
_SAMPLE_ROWS = 12
_HEADING_ROWS = 3


class Cell(NamedTuple):
    start: int
    end: int
    value: str  # Closed up.


def _cell(text: str, start: int, end: int) -> Cell:
    return Cell(
        start, end, normalize_spacing(text[start:end]).text if end - start <= _LONGEST_CELL else _TOO_LONG
    )


def cells_under(
    text: str, tables: Sequence[Table], cue_for: Callable[[str], str]
) -> Iterator[tuple[str, Range]]:
    """Yield each cell of a marked table whose column has a heading with a cue, and that cue."""
    for table in tables:
        cues: dict[int, str] = {}
        for number, row in enumerate(table):
            for column, place in enumerate(row):
                if column in cues:
                    yield cues[column], place
                elif number < _HEADING_ROWS and (cue := cue_for(_cell(text, *place).value)):
                    cues[column] = cue


class NameColumns:
    """Finds the names under a heading such as 姓名, or beside it in a form."""

    def __init__(self, policy: Policy, text: str) -> None:
        self._names, self._conventions, self._text = policy.names, policy.conventions, text

    def find(self, tables: Sequence[Table]) -> list[Range]:
        if not (self._names.heading and self._names.cell):
            return []
        grids = [[[_cell(self._text, *place) for place in row] for row in table] for table in tables]
        cells = [cell for grid in grids for cell in self._in_grid(grid)]
        words = {word[0] for word in _short_cells(self._conventions.short_cell).finditer(self._text)}
        if any(self._is_heading(normalize_spacing(word).text) for word in words if len(word) > 1):
            cells += self._in_layout({cell.start for grid in grids for row in grid for cell in row})
        return sorted({place for cell in cells for place in self._names_in(cell)})

    def _is_prose(self, value: str) -> bool:
        return value == _TOO_LONG or self._conventions.sentence_end.search(value) is not None

    def _is_heading(self, value: str) -> bool:
        return matches(self._names.heading, value.replace(" ", ""))

    def _is_label(self, cell: Cell) -> bool:
        is_word = self._is_heading(cell.value) or matches(self._names.ordinary, cell.value)
        return is_word and cell.value.isalpha() and not matches(self._names.cell, cell.value)

    def _is_plain_name(self, cell: Cell) -> bool:
        """Tell whether it is a name by its looks alone, wherever it stands."""
        looks = (self._names.shape, self._names.plausible, self._names.masked)
        return any(matches(each, cell.value) for each in looks) and not self._is_label(cell)

    def _names_in(self, cell: Cell) -> Iterator[Range]:
        if self._is_heading(cell.value) or self._is_prose(cell.value):
            return
        for part in _IN_CELL.finditer(self._text, cell.start, cell.end):
            words = [_cell(self._text, *word.span()) for word in _IN_LIST.finditer(self._text, *part.span())]
            whole = _cell(self._text, *part.span())
            # A gap parts two names, unless it only pads or wraps one.
            is_list = not whole.value.isascii() and all(len(word.value) > 1 for word in words)
            is_whole = matches(self._names.cell, whole.value) and not (is_list and "·" not in whole.value)
            for each in [whole] if is_whole else words:
                if matches(self._names.cell, each.value):
                    yield each.start, each.end

    def _holds_name(self, cell: Cell) -> bool:
        return any(self._names_in(cell))

    def _in_grid(self, grid: Sequence[Sequence[Cell]]) -> Iterator[Cell]:
        read: set[int] = set()  # Each page may repeat the heading.
        for number, row in enumerate(grid):
            for column, cell in enumerate(row):
                if not self._is_heading(cell.value):
                    continue
                sample = _column(grid[number + 1 : number + _SAMPLE_ROWS], column)
                if 2 * sum(map(self._is_label, sample)) > len(sample) or not sample:
                    yield from self._beside([each for each in row[column:] if each != cell])
                elif column not in read:
                    read.add(column)
                    yield from _column(grid[number + 1 :], column)

    def _beside(self, cells: Sequence[Cell]) -> Iterator[Cell]:
        """Yield the names that follow a label in a form, where labels run down the side."""
        for cell in cells:
            if self._is_label(cell) or (cell.value and not self._holds_name(cell)):
                return
            yield cell

    def _in_layout(self, marked: set[int]) -> Iterator[Cell]:
        lines = [line for line in _LINE.finditer(self._text) if not _RULE.fullmatch(line[0])]
        lines = [line for line in lines if line.start() not in marked]
        in_rows: set[int] = set()
        for number, line in enumerate(lines):
            if number in in_rows or self._is_prose(line[0]):
                continue
            splitter = next(
                (each for marks, each in _DELIMITED.items() if set(marks) & set(line[0])),
                self._conventions.spaced_cell,
            )
            heading = self._split(line, splitter)
            if 1 < len(heading) <= _MOST_COLUMNS and any(self._is_heading(cell.value) for cell in heading):
                rows = dict(self._rows(lines, number + 1, splitter, heading))
                if rows:
                    in_rows |= {number, *rows}
                    yield from self._in_grid([heading, *rows.values()])
        # A page or a crawler may leave one cell on each line, or the whole table on one.
        for is_table, run in groupby(enumerate(lines), lambda each: each[0] in in_rows):
            if not is_table:
                yield from self._in_run([cell for _, line in run for cell in self._loose_cells(line)])

    def _split(self, line: regex.Match[str], splitter: regex.Pattern[str]) -> list[Cell]:
        at = line.start()
        return [_cell(self._text, at + each.start(), at + each.end()) for each in splitter.finditer(line[0])]

    def _loose_cells(self, line: regex.Match[str]) -> list[Cell]:
        return self._split(line, _DELIMITED["\t"] if "\t" in line[0] else self._conventions.spaced_cell)

    def _rows(
        self, lines: Sequence[regex.Match[str]], first: int, splitter: regex.Pattern[str], heading: list[Cell]
    ) -> Iterator[tuple[int, list[Cell]]]:
        """Yield the lines below a heading that are rows, by their numbers."""
        columns = [column for column, cell in enumerate(heading) if self._is_heading(cell.value)]
        misses = 0
        others: set[str] = set()  # What the other columns hold.
        for number in range(first, len(lines)):
            row = self._split(lines[number], splitter)
            is_full = len(row) == len(heading) and not any(
                self._is_prose(row[column].value) for column in columns
            )
            line = lines[number][0]
            if not is_full and (self._is_prose(line) or _LEAD_IN.search(line) or misses == _MOST_MISSES):
                return
            misses = 0 if len(row) > 1 else misses + 1
            if is_full:
                others |= {cell.value for column, cell in enumerate(row) if column not in columns}
            if len(row) > 1:
                yield number, row if is_full else self._aligned(row, columns, len(heading), others)

    def _aligned(self, row: list[Cell], columns: list[int], width: int, others: set[str]) -> list[Cell]:
        """Put the names back in their columns, in a row that merged, empty or spaced cells have shifted."""
        aligned = [Cell(0, 0, "")] * width
        for column in columns:
            low, high = sorted((column, column + len(row) - width))
            near = [cell for cell in row[max(low, 0) : high + 1] if cell not in aligned]
            near = [cell for cell in near if cell.value not in others]
            choices = [*filter(self._is_plain_name, near), *filter(self._holds_name, near), *near]
            aligned[column] = choices[0] if choices else aligned[column]
        return aligned

    def _in_run(self, cells: list[Cell]) -> Iterator[Cell]:
        """Yield the names of a table without rows, whose width is the step at which names recur."""
        stops = [-1, *(index for index, cell in enumerate(cells) if self._is_prose(cell.value)), len(cells)]
        for before, stop in pairwise(stops):
            run = cells[before + 1 : stop]
            scores: list[float] = []
            read: set[int] = set()
            for index, cell in enumerate(run):
                if not self._is_heading(cell.value):
                    continue
                scores = scores or [
                    1 if self._is_plain_name(each) else self._holds_name(each) / 2 for each in run
                ]
                for later in _recurring(run, scores, index):
                    if later in read:
                        break
                    read.add(later)
                    yield run[later]


@cache
def _short_cells(pattern: regex.Pattern[str] | None) -> TimedPattern:
    """Prepare the search for short cells, which reads every text and so gains from its cues."""
    return TimedPattern(pattern or _APART, SECONDS)


def _column(rows: Sequence[Sequence[Cell]], column: int) -> list[Cell]:
    return [row[column] for row in rows if column < len(row) and row[column].value]


def _recurring(cells: list[Cell], scores: list[float], heading: int) -> Iterator[int]:
    """Yield the places of a heading's column. ``scores`` says how much each cell looks like a name."""

    def fit(step: int) -> float:
        sample = scores[heading + step : heading + step * _SAMPLE_ROWS + 1 : step]
        # A name right after the heading is a form's value, and a doubtful one there is the next heading.
        is_begun = bool(sample) and sample[0] >= (1 if step == 1 and sample[1:2] == [0] else 0.5)
        if not is_begun:
            return 0
        # Merged cells may break the step further down, so the first rows count by themselves too.
        return max(sum(sample[:rows]) / (len(sample[:rows]) + 1) for rows in (2, _SAMPLE_ROWS))

    fits = {step: fit(step) for step in range(1, _MOST_COLUMNS + 1)}
    best = max(fits.values())
    if best < 0.3:  # One doubtful cell is no column.
        return
    # A multiple of the width may fit a little better by chance.
    step = next(step for step in fits if fits[step] >= 0.7 * best)
    place, misses = heading, 0
    others: set[str] = set()  # What the other columns hold.
    while misses < _MOST_MISSES and (place := place + step) < len(scores) + step - 1:
        # A merged or empty cell moves the rest up, and a cell of two lines moves it down.
        near = [
            each for each in (place, place - 1, place + 1, place - 2) if place - step < each < len(scores)
        ]
        near = [
            each for each in near if scores[each] == 1 or (scores[each] and cells[each].value not in others)
        ]
        if place >= len(scores):  # The table has ended, unless its last row is short.
            near = [each for each in near if scores[each] == 1]
        found = max(near, key=lambda each: (each == place, scores[each]), default=None)
        misses = misses + 1 if found is None else 0
        if found is not None:
            others |= {cell.value for cell in cells[place - step + 1 : found]}
            yield (place := found)
