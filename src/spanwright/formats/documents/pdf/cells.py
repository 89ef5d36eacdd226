"""Where each character is printed, and by what."""

import ctypes
import math
import unicodedata
from functools import cache
from typing import Any, NamedTuple

import pypdfium2 as pdfium

from spanwright.formats.documents.pdf.lines import SOFT_HYPHEN, Box, Point
from spanwright.formats.documents.pdf.page import Glyph, glyphs_on, has_outline
from spanwright.formats.documents.pdf.picture import Drawn
from spanwright.text.spacing import is_wide

raw = pdfium.raw

_NARROW = 0.55  # The usual width of a letter, in ems.


class Cell(NamedTuple):
    """A character's place on its baseline, in the page's own coordinates."""

    text: str
    x: float
    y: float
    angle: float  # Anticlockwise, in radians.
    width: float
    size: float
    colour: tuple[int, ...] = (0, 0, 0)
    layer: int | None = None  # The text object that can be trusted to draw it.
    ink: Box | None = None
    spread: float = 0.65  # How far its ink may reach above and below its middle in a scan, in ems.

    def point(self, along: float, up: float = 0) -> Point:
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return self.x + along * cos - up * sin, self.y + along * sin + up * cos

    def offset(self, other: "Cell") -> Point:
        """How far along this baseline another cell starts, and how far above it."""
        x, y, cos, sin = other.x - self.x, other.y - self.y, math.cos(self.angle), math.sin(self.angle)
        return x * cos + y * sin, y * cos - x * sin

    def gap(self, following: "Cell") -> float:
        """The distance to a cell that follows on the same baseline, and infinity to any other."""
        along, up = self.offset(following)
        is_next = along >= 0 and abs(up) < 0.3 * self.size and abs(self.angle - following.angle) < 0.1
        return along - self.width if is_next else math.inf

    def outline(self, before: float = 0, after: float = 0, spread: float | None = None) -> list[Point]:
        """Its corners, widened by so many points."""
        reach = self.spread if spread is None else spread
        low, high, end = (0.35 - reach) * self.size, (0.35 + reach) * self.size, self.width + after
        return [
            self.point(-before, low),
            self.point(end, low),
            self.point(end, high),
            self.point(-before, high),
        ]


def cells_on(page: Any, drawn: list[Drawn]) -> tuple[dict[int, Cell], dict[int, int]]:
    """The cells of all of a page's glyphs, hidden or not, and the text object of each."""
    page_text = page.get_textpage()
    glyphs = [glyph for glyph in glyphs_on(page_text, drawn) if glyph.style]
    unknown = {glyph.number for glyph in glyphs if _is_unknown(page_text, glyph)}

    @cache
    def can_draw(text: str, layer: int) -> bool:
        font = raw.FPDFTextObj_GetFont(drawn[layer].object)
        return bool(raw.FPDFFont_GetIsEmbedded(font)) or text == SOFT_HYPHEN or has_outline(text, font)

    cells, layers = {}, {}
    for glyph in glyphs:
        cell = _cell(page_text, glyph)
        # Alone, an unknown character is a bullet or a rare one. Several may show a name that nobody searched.
        is_garbled = glyph.number in unknown and not unknown.isdisjoint((glyph.number - 1, glyph.number + 1))
        layer = layers[glyph.number] = glyph.style.layer if glyph.style else len(drawn)
        if layer < len(drawn) and not is_garbled and can_draw(glyph.text, layer):
            cell = cell._replace(layer=layer)
        cells[glyph.number] = cell
    return cells, layers


def _is_unknown(page_text: Any, glyph: Glyph) -> bool:
    """Whether the font fails to say which character it shows."""
    return (
        raw.FPDFText_HasUnicodeMapError(page_text, glyph.number) == 1
        or unicodedata.category(glyph.text) == "Co"
        or glyph.text == "\ufffd"
    )


def _cell(page_text: Any, glyph: Glyph) -> Cell:
    assert glyph.box and glyph.style
    x, y, matrix = ctypes.c_double(), ctypes.c_double(), raw.FS_MATRIX()
    raw.FPDFText_GetCharOrigin(page_text, glyph.number, x, y)
    raw.FPDFText_GetMatrix(page_text, glyph.number, matrix)
    size = raw.FPDFText_GetFontSize(page_text, glyph.number) * math.hypot(matrix.c, matrix.d)
    width, height = glyph.box.right - glyph.box.left, glyph.box.top - glyph.box.bottom
    angle, ink = math.atan2(matrix.b, matrix.a), Box(*page_text.get_charbox(glyph.number))
    if (extent := max(ink.right - ink.left, ink.top - ink.bottom)) > 3 * size:
        size = extent  # A Type 3 font has a scale of its own.
    if glyph.style.angle % 90:
        width = size * (1 if is_wide(glyph.text) else _NARROW)
    elif glyph.style.angle % 180:
        width = height
    return Cell(glyph.text, x.value, y.value, angle, width, max(size, 1), glyph.style.colour[:3], ink=ink)
