"""Paints a page with only what was searched, and with the lines and tints that cannot spell anything.

Masked characters are not covered up: they are never painted, or their part of a scan is left blank.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pypdfium2 as pdfium
import zxingcpp

from spanwright.formats.documents.pdf.cells import Cell
from spanwright.formats.documents.pdf.lines import Box, Point
from spanwright.formats.documents.pdf.picture import CLEAR, WHITE, BoolArray, Drawn, Pixels, Renderer, darkest
from spanwright.formats.documents.pdf.scan import INK, scanned_picture, without_edges

raw = pdfium.raw

_MOST_CORNERS = 5  # Of a closed rectangle.
_ROUNDED_BOX, _LARGER_THAN_TYPE = 18, 40  # Segments, and points.
_THICKEST_RULE = 4  # points
_SHORTEST_RULE, _BLOT = 35, 7  # In a scan, at 100 dots an inch.
_A_MARK = 400  # Pixels of ink, about as many as a character has.


class Pictured(NamedTuple):
    """A line of a scan, and which of its characters stay."""

    cells: Sequence[Cell]
    stays: Sequence[bool]


def plain_graphics(renderer: Renderer, removed: Counter[str]) -> list[int]:
    """Choose the rules, boxes and tints. Any other drawing may be a signature, or text in outlines."""
    probe = Renderer(renderer.page, renderer.drawn, 1)
    kept = []
    for index in renderer.graphics:
        each = renderer.drawn[index]
        if each.object.type == raw.FPDF_PAGEOBJ_IMAGE:  # It was counted when the page was read.
            continue
        if each.object.type == raw.FPDF_PAGEOBJ_PATH and _is_plain(each) and _is_flat(probe, index):
            kept.append(index)
        else:
            removed["drawings"] += 1
    probe.show(range(len(renderer.drawn)))
    return kept


def _is_plain(path: Drawn) -> bool:
    kinds = [
        raw.FPDFPathSegment_GetType(raw.FPDFPath_GetPathSegment(path.object, index))
        for index in range(raw.FPDFPath_CountSegments(path.object))
    ]
    starts = [index for index, kind in enumerate(kinds) if kind == raw.FPDF_SEGMENT_MOVETO]
    if (
        raw.FPDF_SEGMENT_BEZIERTO not in kinds
        and max(np.diff([*starts, len(kinds)]), default=0) <= _MOST_CORNERS
    ):
        return True
    left, bottom, right, top = path.box
    return len(kinds) <= _ROUNDED_BOX and max(right - left, top - bottom) > _LARGER_THAN_TYPE


def _is_flat(probe: Renderer, index: int) -> bool:
    """Whether a path shows no more edges than its shape has. A pattern or a clip can put writing in it."""
    path = probe.drawn[index]
    left, bottom, right, top = path.box
    if min(right - left, top - bottom) <= _THICKEST_RULE:
        return True
    pixels = probe.render([index], CLEAR, annotations=False).view(np.uint32)[..., 0]
    return bool(
        (pixels[:, 1:] != pixels[:, :-1]).sum(axis=1).max() <= 4 + raw.FPDFPath_CountSegments(path.object)
    )


def paint_text(
    renderer: Renderer, graphics: list[int], kept: list[Cell], others: dict[int, list[Cell]]
) -> Pixels:
    """Paint the ``kept`` characters among the graphics. ``others`` has the rest, by their text objects."""
    whole = [*graphics, *{cell.layer for cell in kept if cell.layer is not None}.difference(others)]
    plain = renderer.render(whole, WHITE, annotations=False)
    pixels = plain.copy()
    in_part = [cell for cell in kept if cell.layer in others]
    # One direction at a time, so that a name in a watermark takes nothing from the text under it.
    for angle in sorted({round(cell.angle, 1) for cell in in_part}):
        cells = [cell for cell in in_part if round(cell.angle, 1) == angle]
        layers = {cell.layer for cell in cells if cell.layer is not None}
        wanted = renderer.mask(shape for cell in cells for shape in _ink(cell, 1))
        wanted &= ~renderer.mask(
            shape for layer in layers for cell in others[layer] for shape in _ink(cell, 0.4)
        )
        painted = renderer.render([*whole, *layers], WHITE, annotations=False)
        wanted &= (painted.view(np.uint32) != plain.view(np.uint32))[..., 0]
        pixels[wanted] = painted[wanted]
    return np.ascontiguousarray(pixels[..., :3])


def _ink(cell: Cell, margin: float) -> Iterator[list[Point]]:
    yield cell.outline(spread=0.45)
    if cell.ink:
        left, bottom, right, top = cell.ink
        yield Box(left - margin, bottom - margin, right + margin, top + margin).corners()


def paint_scan(renderer: Renderer, lines: list[Pictured], removed: Counter[str] | None) -> Pixels:
    """A scan without its masked characters. What OCR did not read goes too, if ``removed`` can count it."""
    pixels = scanned_picture(renderer)
    if removed is not None:
        shades = darkest(pixels)
        read = renderer.mask(shape for line in lines for _, shape in _reaches(line, 0.7))
        # What is much paler than the type is a watermark, or the back of the sheet showing through.
        type_shade = np.percentile(shades[read], 2) if read.any() else 0
        ink = shades < max(INK, (type_shade + 255) / 2)
        unread = ~(read & _spread(_spread(ink))) & ~_rules(ink)
        removed["unread marks"] += int(without_edges(ink & unread).sum() > _A_MARK)
        pixels[unread] = 255
    pixels[renderer.mask(shape for line in lines for stays, shape in _reaches(line, 1.2) if not stays)] = 255
    return pixels


def _reaches(line: Pictured, most: float) -> Iterator[tuple[bool, list[Point]]]:
    """Each character as far as its neighbours, or ``most`` ems, since OCR may have skipped one between."""
    gaps = [math.inf, *map(Cell.gap, line.cells, line.cells[1:]), math.inf]
    for index, (cell, stays) in enumerate(zip(*line, strict=True)):
        before, after = (min(max(gap, 0), most * cell.size) for gap in gaps[index : index + 2])
        yield stays, cell.outline(before, after)


def _rules(ink: BoolArray) -> BoolArray:
    """The long, thin and nearly straight lines of tables and underlinings."""
    rows, columns = ink.shape
    even = np.pad(ink, ((0, rows % 2), (0, columns % 2)))
    small = even[::2, ::2] | even[1::2, ::2] | even[::2, 1::2] | even[1::2, 1::2]
    thin = small & ~_spread(_opened(_opened(small, _BLOT).T, _BLOT).T)
    across = _opened(thin | np.roll(thin, 1, axis=0), _SHORTEST_RULE)
    down = _opened((thin | np.roll(thin, 1, axis=1)).T, _SHORTEST_RULE).T
    return _spread(across | down).repeat(2, axis=0).repeat(2, axis=1)[:rows, :columns]


def _spread(mask: BoolArray) -> BoolArray:
    mask = mask | np.roll(mask, 1, axis=0) | np.roll(mask, -1, axis=0)
    return np.asarray(mask | np.roll(mask, 1, axis=1) | np.roll(mask, -1, axis=1))


def _opened(mask: BoolArray, length: int) -> BoolArray:
    """Keep the runs along a row that have at least an odd ``length``."""

    def sums(values: BoolArray) -> np.ndarray:
        totals = np.pad(values, ((0, 0), (length // 2 + 1, length // 2))).cumsum(axis=1, dtype=np.int16)
        return np.asarray(totals[:, length:] - totals[:, :-length])

    return np.asarray(sums(sums(mask) == length) > 0)


def remove_barcodes(pixels: Pixels, removed: Counter[str]) -> None:
    """Blank each QR code and barcode, which may hold a name or lead to the original."""
    for code in zxingcpp.read_barcodes(darkest(pixels), return_errors=True):
        # A damaged code may yield to a better reader, but lines of type look like damaged bars.
        if code.valid or code.format == zxingcpp.BarcodeFormat.QRCode:
            place = code.position
            corners = place.top_left, place.top_right, place.bottom_right, place.bottom_left
            left, top, right, bottom = map(int, Box.around([(corner.x, corner.y) for corner in corners]))
            pixels[max(top - 8, 0) : bottom + 8, max(left - 8, 0) : right + 8] = 255
            removed["barcodes"] += 1
