"""Reads columns one after the other, in whatever order they were drawn. A table stays in rows."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median
from typing import NamedTuple

from spanwright.formats.documents.pdf.lines import (
    CLAUSE_ENDS,
    GUTTER,
    SENTENCE_ENDS,
    Line,
    line_of,
    set_margins,
)

# In heights of a line:
_NARROWEST_COLUMN = 6
_BREAK = 3  # Rows that are further apart belong to different blocks.
_BROKEN_OFF = re.compile(r"(?:[，。；、].*| [a-z]+ .* [a-z]+ .*)\w$")
_WORDS = re.compile(r"[^\W\d]+ [^\W\dA-Z]+ [^\W\d]+")
_CHINESE_PAUSE = re.compile("[，。；、]")


class _Fragment(NamedTuple):
    """Part of a line, with a wide gap or the line's end on each side."""

    line: Line
    whole: int  # The index of the line that it is part of.
    start: int


def in_columns(lines: list[Line], width: float) -> list[Line]:
    """A page's lines in reading order, each with its margins set."""
    if not lines:
        return []
    left, right = min(line.left for line in lines), max(line.right for line in lines)
    at_right = sum(right - line.right < line.height and line.width > width / 2 for line in lines)
    # A page of short lines has no line that shows the margin, so it is taken to mirror the left one.
    right = right if at_right >= 3 else max(right, width - left * 1.2)
    fragments = [fragment for index, line in enumerate(lines) for fragment in _fragments(line, index)]
    ordered = list(_ordered(fragments, lines, left, right))
    last = ordered[-1]
    if last.width > width / 3 and _BROKEN_OFF.search(last.text):  # It goes on overleaf, however short.
        last.right_margin = last.right
    return ordered


def _fragments(line: Line, whole: int) -> Iterator[_Fragment]:
    for start, end in pairwise([0, *line.cells, len(line.characters)]):
        yield _Fragment(line_of(line.characters[start:end])[0] if line.cells else line, whole, start)


def _ordered(fragments: list[_Fragment], wholes: list[Line], left: float, right: float) -> Iterator[Line]:
    while block := _first_block(fragments):
        first, second = block
        inside = set(first + second)
        top = max(fragment.line.middle for fragment in inside)
        rest = [fragment for fragment in fragments if fragment not in inside]
        yield from _rejoined(
            [fragment for fragment in rest if fragment.line.middle > top], wholes, left, right
        )
        for column in block:
            start, end = _extent(column)
            if len(column) < 3:  # Too few lines to show its width.
                end = max(end, start + _extent(first)[1] - _extent(first)[0])
            yield from _ordered(column, wholes, start, end)
        fragments = [fragment for fragment in rest if fragment.line.middle <= top]
    yield from _rejoined(fragments, wholes, left, right)


def _extent(fragments: list[_Fragment]) -> tuple[float, float]:
    return min(fragment.line.left for fragment in fragments), max(
        fragment.line.right for fragment in fragments
    )


def _rejoined(fragments: list[_Fragment], wholes: list[Line], left: float, right: float) -> list[Line]:
    lines = []
    for whole, group in groupby(fragments, lambda fragment: fragment.whole):
        parts = list(group)
        end = parts[-1].start + len(parts[-1].line.characters)
        lines.append(
            parts[0].line if len(parts) == 1 else Line(wholes[whole].characters[parts[0].start : end])
        )
    set_margins(lines, left, right)
    return lines


def _first_block(fragments: list[_Fragment]) -> tuple[list[_Fragment], list[_Fragment]] | None:
    """The highest stretch of columns: its first column, and whatever stands to the right of that."""
    if len(fragments) < 3:
        return None
    height = median(fragment.line.height for fragment in fragments)
    least = _extent(fragments)[0] + _NARROWEST_COLUMN * height
    starts = Counter(round(fragment.line.left) for fragment in fragments if fragment.line.left > least)
    rows = _rows(fragments)
    blocks = []
    for start, _ in starts.most_common(8):
        gutter = start - GUTTER * height / 2
        for stretch in _stretches(rows, gutter, height):
            first = [
                fragment for fragment in fragments if fragment in stretch and fragment.line.left < gutter
            ]
            second = [
                fragment for fragment in fragments if fragment in stretch and fragment.line.left >= gutter
            ]
            if _are_columns(first, second, height):
                top = max(fragment.line.middle for fragment in stretch)
                blocks.append(((-round(top / height), -len(stretch), start), (first, second)))
    return min(blocks, key=lambda block: block[0])[1] if blocks else None


def _rows(fragments: list[_Fragment]) -> list[list[_Fragment]]:
    rows: list[list[_Fragment]] = []
    for fragment in sorted(fragments, key=lambda fragment: -fragment.line.middle):
        if rows and rows[-1][0].line.middle - fragment.line.middle < 0.7 * fragment.line.height:
            rows[-1].append(fragment)
        else:
            rows.append([fragment])
    return rows


def _stretches(rows: list[list[_Fragment]], gutter: float, height: float) -> Iterator[set[_Fragment]]:
    """Runs of rows that leave the gutter free, each from a row with text on both sides of it."""
    stretch: set[_Fragment] = set()
    above = 0.0
    for row in rows:
        crosses = any(fragment.line.left < gutter < fragment.line.right for fragment in row)
        has_both = len({fragment.line.left < gutter for fragment in row}) == 2
        if stretch and (crosses or (above - row[0].line.middle > _BREAK * height and not has_both)):
            yield stretch
            stretch = set()
        if not crosses and (stretch or has_both):
            stretch.update(row)
        above = row[0].line.middle
    if stretch:
        yield stretch


def _is_prose(first: list[str], second: list[str]) -> bool:
    if all(text.endswith(SENTENCE_ENDS + CLAUSE_ENDS) for text in first):  # Each cell is complete.
        return False
    return any(map(_WORDS.search, first)) or any(map(_CHINESE_PAUSE.search, first + second))


def _are_columns(first: list[_Fragment], second: list[_Fragment], height: float) -> bool:
    """Whether both sides are running text, and not the cells of a table."""
    rows = [_extent(row) for row in _rows(first)]
    if len(rows) < 2:
        return False
    left, right = _extent(first)
    # One wide space, as after a full stop in a justified line, is no gutter.
    if len(_rows(second)) == 1 and _extent(second)[0] - right < 1.5 * height:
        return False
    filled = sum(end - start > 0.75 * (right - left) for start, end in rows)
    return (
        filled > (len(rows) - 1) / 2
        and all(
            sum(
                len(fragment.line.text)
                for fragment in side
                if fragment.line.width > _NARROWEST_COLUMN * height
            )
            > 0.6 * sum(len(fragment.line.text) for fragment in side)
            for side in (first, second)
        )
        and _is_prose([fragment.line.text for fragment in first], [fragment.line.text for fragment in second])
    )
