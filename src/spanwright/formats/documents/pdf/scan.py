"""Reads a scanned page by OCR, into the same lines as a page of text gives."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import count, pairwise
from statistics import median
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageFilter

from spanwright.formats import ocr
from spanwright.formats.documents.pdf.cells import Cell
from spanwright.formats.documents.pdf.lines import Box, Character, Line
from spanwright.formats.documents.pdf.page import Page, annotations_on
from spanwright.formats.documents.pdf.picture import (
    BLACK,
    PRINT_SCALE,
    WHITE,
    BoolArray,
    Pixels,
    Renderer,
    darkest,
    drawn_on,
)
from spanwright.text.spacing import is_wide

INK = 130  # Of 255, on whitened paper.
_SURE = 0.75  # A line with a lower score is left out.
_LEAST_READ = 0.7  # Of a page's characters.
_SPECKS = 0.002  # The share of a blank page that may be dark.
_STROKES = 8
_BOX_HEIGHT = 1.3  # Of a line that OCR finds, in ems.


class Scan(NamedTuple):
    """A page, with the cells of the characters that OCR found. Their indices are negative."""

    page: Page
    cells: dict[int, Cell]


def scanned_picture(renderer: Renderer) -> Pixels:
    """The page without its text, on white paper. What an annotation covers or marks is blank."""
    picture = Image.fromarray(renderer.render(renderer.graphics, WHITE, annotations=False)).convert("RGB")
    paper = picture.reduce(16).filter(ImageFilter.MaxFilter(5)).point(lambda value: max(value, 128))
    gain = 1 / 0.9 / np.asarray(paper.resize(picture.size, Image.Resampling.BILINEAR), np.float32)
    light = np.minimum(np.asarray(picture) * gain, 1)
    pixels: Pixels = (255 * light * light).astype(np.uint8)  # Squared, so that thin strokes do not fade.
    covers, marks = annotations_on(renderer.page, Counter())
    if covers:
        on_white, on_black = (renderer.render([], paper)[..., :3] for paper in (WHITE, BLACK))
        pixels[(on_white.astype(np.int16) - on_black).max(axis=2) < 64] = 255
    pixels[renderer.mask(Box(*mark).corners() for mark in marks)] = 255
    return pixels


def read_scan(pdf_page: Any, page: Page) -> Scan | None:
    """Add to a page what OCR reads in it. Gives None if it has ink, and too little of that can be read."""
    shown_turns = -pdf_page.get_rotation() // 90 % 4
    renderer = Renderer(pdf_page, list(drawn_on(pdf_page)), PRINT_SCALE)
    pixels = scanned_picture(renderer)
    for turns in ((shown_turns + more) % 4 for more in (0, 2, 1, 3)):
        found = ocr.recognise(np.rot90(pixels, turns))
        sure = [line for line in found if line.score >= _SURE and _is_level(line)]
        if sure and _length(sure) >= _LEAST_READ * _length(found):
            page.left_out.update(["unreadable lines"] * (len(found) - len(sure)))
            return _with_lines(page, sure, renderer, turns)
        if not found:
            break
    return Scan(page, {}) if _is_blank(pixels) else None


def _is_blank(pixels: Pixels) -> bool:
    """Whether it has no more than dust, and no row with as many strokes as a word."""
    ink = without_edges(darkest(pixels) < INK)
    return bool(ink.mean() < _SPECKS and (ink[:, 1:] & ~ink[:, :-1]).sum(axis=1).max() < _STROKES)


def without_edges(ink: BoolArray) -> BoolArray:
    """Leave out the edges of the paper, where a scanner leaves shadows."""
    rows, columns = (side // 40 for side in ink.shape)
    return ink[rows : len(ink) - rows, columns : ink.shape[1] - columns]


def _length(lines: list[ocr.TextLine]) -> int:
    return sum(len(line.centres) for line in lines)


def _sides(line: ocr.TextLine) -> tuple[float, float]:
    return math.dist(*line.corners[:2]), math.dist(*line.corners[1:3])


def _is_level(line: ocr.TextLine) -> bool:
    width, height = _sides(line)
    return len(line.centres) == 1 or height < 1.5 * width


def _with_lines(page: Page, found: list[ocr.TextLine], renderer: Renderer, turns: int) -> Scan:
    phrases = [list(_cells(line, renderer, turns)) for line in found]
    angle = median(cell.angle for phrase in phrases for cell in phrase)
    usual = median(cell.size for phrase in phrases for cell in phrase)
    left, bottom, right, top = renderer.frame
    width, height = (top - bottom, right - left) if turns % 2 else (right - left, top - bottom)
    centre = Cell("", (left + right) / 2, (bottom + top) / 2, angle, 0, 0)

    def place(cell: Cell) -> Box:
        """Its box on the straightened page. Sizes are estimates, so those that are near count as equal."""
        along, up = centre.offset(cell)
        x, y = along + width / 2, up + height / 2 + 0.35 * cell.size
        size = usual if 0.8 < cell.size / usual < 1.25 else cell.size
        blank = 0.35 * size * (is_wide(cell.text) and _is_mark(cell.text))
        return Box(x - blank, y - size / 2, x + cell.width + blank, y + size / 2)

    rows: list[list[list[Cell]]] = []
    for phrase in sorted(phrases, key=lambda phrase: -place(phrase[0]).top):
        if rows and place(rows[-1][0][0]).top - place(phrase[0]).top < phrase[0].size / 2:
            rows[-1].append(phrase)
        else:
            rows.append([phrase])

    cells, indices, lines = {}, count(-1, -1), []
    for row in rows:
        characters = []
        for phrase in sorted(row, key=lambda phrase: place(phrase[0]).left):
            characters.append(Character(" ", page.number))
            for cell in phrase:
                if cell.text.isspace():
                    characters.append(Character(" ", page.number))
                else:
                    cells[index := next(indices)] = cell
                    box = Box.around(cell.outline(spread=0.5))
                    characters.append(Character(cell.text, page.number, box, place(cell), index))
        lines.append(Line(characters[1:]))
    # The page's own text is a stamp, which may stand anywhere and must not break a sentence.
    stamps = [line for line in (*page.lines, *page.slanted) if line.characters[0].glyph not in page.pictured]
    read = page._replace(width=width, height=height, lines=lines, slanted=stamps, pictured=frozenset(cells))
    return Scan(read, cells)


def _is_mark(text: str) -> bool:
    """Whether it is punctuation with little ink. OCR gives the middle of the ink, not of its square."""
    return text in ",.:;，。、：；（）()"


def _cells(line: ocr.TextLine, renderer: Renderer, turns: int) -> Iterator[Cell]:
    """A cell for each character. OCR gives only their middles, so their widths follow from the spacing."""
    start, end, _, below = (renderer.point_at(*corner, turns) for corner in line.corners)
    height = math.dist(start, below)
    slope = math.atan2(end[1] - start[1], end[0] - start[0]) + turns * math.pi / 2
    angle = math.remainder(slope, math.tau) - turns * math.pi / 2
    edge = Cell("", *start, angle, 0, 0)
    middles = [edge.offset(Cell("", *renderer.point_at(*each, turns), 0, 0, 0))[0] for each in line.centres]
    letters, steps = "".join(line.text.split()), np.diff(middles).tolist()
    pitches = [step for at, step in enumerate(steps) if all(map(is_wide, letters[at : at + 2]))]
    pitch = sum(pitches) / len(pitches) if len(pitches) > 3 else math.inf
    size = pitch if pitch < height else height / _BOX_HEIGHT
    reaches = [size * (0.15 if _is_mark(each) else 0.55 if is_wide(each) else 0.35) for each in letters]
    # Where two would overlap, each gives way by the same share.
    shares = [
        min(step / (one + other), 1) for step, (one, other) in zip(steps, pairwise(reaches), strict=True)
    ]
    places = zip(middles, reaches, [1, *shares], [*shares, 1], strict=True)
    cell = edge
    for text in line.text:
        if not text.isspace():
            middle, reach, *around = next(places)
            before, after = (reach * share for share in around)
            origin = edge.point(middle - before, -height / 2 - 0.35 * size)
            cell = Cell(text, *origin, angle, before + after, size, spread=max(0.65, height / size / 2))
        yield cell._replace(text=text)
