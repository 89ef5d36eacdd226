"""Characters, the lines that they make, and the joining of lines that were wrapped at a margin."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from math import inf
from statistics import median
from typing import NamedTuple

from spanwright.text.spacing import is_wide, would_join

SOFT_HYPHEN = "\x02"  # PDFium's mark for a hyphen at the end of a line.
SENTENCE_ENDS = tuple("。.!?！？")
CLAUSE_ENDS = tuple(";:；：")
GUTTER = 0.7  # The least gap between columns or cells, in heights of a line.
_RAISED = 0.15  # of a letter's height
_WORD = re.compile(r"[!-~\u00c0-\u052f]*")


Point = tuple[float, float]


class Box(NamedTuple):
    """In points, with y upward."""

    left: float
    bottom: float
    right: float
    top: float

    @classmethod
    def around(cls, points: Sequence[Point]) -> "Box":
        x, y = zip(*points, strict=True)
        return cls(min(x), min(y), max(x), max(y))

    def corners(self) -> list[Point]:
        left, bottom, right, top = self
        return [(left, bottom), (right, bottom), (right, top), (left, top)]


class Character(NamedTuple):
    text: str
    page: int  # From 1.
    box: Box | None = None  # In the page's own coordinates. White space has none.
    place: Box | None = None  # The same, with the page turned so that its text is upright.
    glyph: int = 0  # Tells apart those of a page that have a box.


class Line:
    """Characters side by side, of which the first and the last are not white space."""

    def __init__(self, characters: Sequence[Character]) -> None:
        self.characters = characters
        self.text = "".join(each.text for each in characters)
        places = [each.place for each in characters if each.place]
        self.left, self.right = min(each.left for each in places), max(each.right for each in places)
        self.height = median(each.top - each.bottom for each in places)
        self.middle = median(each.top + each.bottom for each in places) / 2
        # Those of its column or page, once they are known.
        self.left_margin, self.right_margin = self.left, inf

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def at_left_margin(self) -> bool:
        return self.left - self.left_margin < self.height / 2

    @cached_property
    def cells(self) -> dict[int, float]:
        """The index and the left edge of each character that follows a wide gap."""
        places = [(index, each.place) for index, each in enumerate(self.characters) if each.place]
        least = GUTTER * self.height
        return {
            index: place.left
            for (_, last), (index, place) in pairwise(places)
            if place.left - last.right > least
        }

    def is_full(self, following: "Line | None" = None) -> bool:
        """Whether it reaches the right margin, or leaves no room for the first word of the next line."""
        word = _WORD.match(following.text) if following else None
        needed = following.width * (word.end() + 1) / len(following.text) if following and word else 0
        # A signature also ends at the right margin, but it starts far from the left one.
        is_signature = self.left - self.left_margin > (self.right_margin - self.left_margin) / 3
        return self.right_margin - self.right < max(1.5 * self.height, needed) and not is_signature

    def runs_on(self, following: "Line | None" = None) -> bool:
        return self.is_full(following) and not self.text.endswith(SENTENCE_ENDS)


def line_of(characters: Sequence[Character]) -> list[Line]:
    """One line without the white space around it, or none if that is all there is."""
    filled = [index for index, each in enumerate(characters) if each.place]
    return [Line(characters[filled[0] : filled[-1] + 1])] if filled else []


def set_margins(lines: Iterable[Line], left: float, right: float) -> None:
    for line in lines:
        line.left_margin, line.right_margin = left, right


def _is_wrapped(before: Line, line: Line) -> bool:
    indents = before.left - before.left_margin, line.left - line.left_margin
    # As in a quotation, or an item of a list.
    in_block = abs(indents[0] - indents[1]) < line.height / 2 and not before.text.endswith(CLAUSE_ENDS)
    in_cell = abs(max(before.cells.values(), default=-inf) - line.left) < line.height / 2
    return before.runs_on(line) and (line.at_left_margin or in_block or in_cell)


def _is_hyphenated(before: Line, line: Line) -> bool:
    # PDFium marks no hyphen at the end of a page, or of a column that is drawn row by row.
    is_plain = before.text[-1] == "-" and before.text[-2:-1].isalpha() and _is_wrapped(before, line)
    return is_plain or before.text.endswith(SOFT_HYPHEN)


def _between(before: Line, line: Line) -> str:
    if _is_hyphenated(before, line):
        return ""
    if not _is_wrapped(before, line):
        return "\n"
    last, first = before.text[-1], line.text[0]
    # Chinese is wrapped anywhere, in the middle of a number too.
    in_chinese = any(map(is_wide, before.text + line.text)) and not (last.isalpha() and first.isalpha())
    return "" if is_wide(last) or is_wide(first) or in_chinese else " "


def _with_note_gaps(characters: Sequence[Character]) -> list[Character]:
    """Put a space between a word and the raised number of its footnote."""
    spaced = [characters[0]]
    for letter, digit in pairwise(characters):
        if digit.text.isdecimal() and letter.text.isalpha() and letter.place and digit.place:
            rise = digit.place.bottom - letter.place.bottom
            if rise > _RAISED * (letter.place.top - letter.place.bottom) and would_join(
                letter.text, digit.text
            ):
                spaced.append(Character(" ", letter.page))
        spaced.append(digit)
    return spaced


def joined(lines: Sequence[Line]) -> list[Character]:
    """The characters of all the lines, with a line break only where a line was not wrapped."""
    characters: list[Character] = []
    for index, line in enumerate(lines):
        if index and (gap := _between(lines[index - 1], line)):
            characters.append(Character(gap, characters[-1].page))
        elif index and _is_hyphenated(lines[index - 1], line) and line.text[0].islower():
            characters.pop()
        characters += _with_note_gaps(line.characters)
    return [each._replace(text="-") if each.text == SOFT_HYPHEN else each for each in characters]
