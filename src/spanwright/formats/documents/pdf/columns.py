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


class _Piece(NamedTuple):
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
    pieces = [piece for index, line in enumerate(lines) for piece in _pieces(line, index)]
    ordered = list(_ordered(pieces, lines, left, right))
    last = ordered[-1]
    if last.width > width / 3 and _BROKEN_OFF.search(last.text):  # It goes on overleaf, however short.
        last.right_margin = last.right
    return ordered


def _pieces(line: Line, whole: int) -> Iterator[_Piece]:
    for start, end in pairwise([0, *line.cells, len(line.characters)]):
        yield _Piece(line_of(line.characters[start:end])[0] if line.cells else line, whole, start)


def _ordered(pieces: list[_Piece], wholes: list[Line], left: float, right: float) -> Iterator[Line]:
    while block := _first_block(pieces):
        first, second = block
        inside = set(first + second)
        top = max(piece.line.middle for piece in inside)
        rest = [piece for piece in pieces if piece not in inside]
        yield from _rejoined([piece for piece in rest if piece.line.middle > top], wholes, left, right)
        for column in block:
            start, end = _extent(column)
            if len(column) < 3:  # Too few lines to show its width.
                end = max(end, start + _extent(first)[1] - _extent(first)[0])
            yield from _ordered(column, wholes, start, end)
        pieces = [piece for piece in rest if piece.line.middle <= top]
    yield from _rejoined(pieces, wholes, left, right)


def _extent(pieces: list[_Piece]) -> tuple[float, float]:
    return min(piece.line.left for piece in pieces), max(piece.line.right for piece in pieces)


def _rejoined(pieces: list[_Piece], wholes: list[Line], left: float, right: float) -> list[Line]:
    lines = []
    for whole, group in groupby(pieces, lambda piece: piece.whole):
        parts = list(group)
        end = parts[-1].start + len(parts[-1].line.characters)
        lines.append(
            parts[0].line if len(parts) == 1 else Line(wholes[whole].characters[parts[0].start : end])
        )
    set_margins(lines, left, right)
    return lines


def _first_block(pieces: list[_Piece]) -> tuple[list[_Piece], list[_Piece]] | None:
    """The highest stretch of columns: its first column, and whatever stands to the right of that."""
    if len(pieces) < 3:
        return None
    height = median(piece.line.height for piece in pieces)
    least = _extent(pieces)[0] + _NARROWEST_COLUMN * height
    starts = Counter(round(piece.line.left) for piece in pieces if piece.line.left > least)
    rows = _rows(pieces)
    blocks = []
    for start, _ in starts.most_common(8):
        gutter = start - GUTTER * height / 2
        for stretch in _stretches(rows, gutter, height):
            first = [piece for piece in pieces if piece in stretch and piece.line.left < gutter]
            second = [piece for piece in pieces if piece in stretch and piece.line.left >= gutter]
            if _are_columns(first, second, height):
                top = max(piece.line.middle for piece in stretch)
                blocks.append(((-round(top / height), -len(stretch), start), (first, second)))
    return min(blocks, key=lambda block: block[0])[1] if blocks else None


def _rows(pieces: list[_Piece]) -> list[list[_Piece]]:
    rows: list[list[_Piece]] = []
    for piece in sorted(pieces, key=lambda piece: -piece.line.middle):
        if rows and rows[-1][0].line.middle - piece.line.middle < 0.7 * piece.line.height:
            rows[-1].append(piece)
        else:
            rows.append([piece])
    return rows


def _stretches(rows: list[list[_Piece]], gutter: float, height: float) -> Iterator[set[_Piece]]:
    """Runs of rows that leave the gutter free, each from a row with text on both sides of it."""
    stretch: set[_Piece] = set()
    above = 0.0
    for row in rows:
        crosses = any(piece.line.left < gutter < piece.line.right for piece in row)
        has_both = len({piece.line.left < gutter for piece in row}) == 2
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


def _are_columns(first: list[_Piece], second: list[_Piece], height: float) -> bool:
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
            sum(len(piece.line.text) for piece in side if piece.line.width > _NARROWEST_COLUMN * height)
            > 0.6 * sum(len(piece.line.text) for piece in side)
            for side in (first, second)
        )
        and _is_prose([piece.line.text for piece in first], [piece.line.text for piece in second])
    )
