"""One page from PDFium: the lines that can be seen on it, and a count of what else it holds."""

import ctypes
import math
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pypdfium2 as pdfium

from spanwright.formats.documents.pdf.lines import SOFT_HYPHEN, Box, Character, Line, line_of
from spanwright.formats.documents.pdf.picture import BoolArray, Drawn, Picture, drawn_on, inside

raw = pdfium.raw

IMAGES = "images"
BLACKED_OUT = "█"
TEXT_LAYER_FONT = "SpanwrightBlank"
_SMALLEST_TYPE = 2  # points
_SLANT = 10  # degrees
_STAMP, _LONG_STAMP = 40, 300  # The characters that a scanner or a registry puts on a scan.
_UNPAINTED = (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP)
_OUTLINED = (raw.FPDF_TEXTRENDERMODE_STROKE, raw.FPDF_TEXTRENDERMODE_STROKE_CLIP)


class Page(NamedTuple):
    number: int
    width: float  # With its text upright.
    height: float
    lines: list[Line]  # In the order in which they were drawn.
    slanted: list[Line]  # Watermarks, and whatever else runs in another direction.
    is_scan: bool
    backdrop: bytes | None  # Stands for the image that fills it.
    left_out: Counter[str]
    pictured: frozenset[int]  # The glyphs that only say what a picture shows.
    has_text_layer: bool  # They are the whole text of a scan.
    is_rebuilt: bool  # By ``editing``, so they are exact.


class _Style(NamedTuple):
    """What the characters of one text object share."""

    layer: int
    colour: tuple[int, ...]
    angle: int  # Clockwise, in degrees.
    font: Any


class Glyph(NamedTuple):
    text: str
    box: Box | None = None  # White space has none, and no style.
    style: _Style | None = None
    number: int = 0  # Its index in PDFium's text.


def read_page(page: Any, number: int) -> Page:
    drawn, left_out = list(drawn_on(page)), Counter[str]()
    glyphs = list(glyphs_on(page.get_textpage(), drawn))
    annotations, marked = annotations_on(page, left_out)
    picture = Picture(page, drawn, annotations)
    is_rebuilt = _is_rebuilt(drawn)
    glyphs, pictured = _seen(glyphs, picture, marked, left_out, is_rebuilt)
    # An invisible stamp is not the text of the page.
    has_ocr = is_rebuilt or bool(pictured and len(pictured) > 3 * picture.written_lines)
    left_out[IMAGES] = len(picture.images)

    angles = Counter(round(glyph.style.angle / 90) % 4 for glyph in glyphs if glyph.style)
    turns = max(angles, key=angles.__getitem__, default=0)
    frame = Box(*page.get_bbox())
    _, _, width, height = _turned(frame, frame, turns)
    lines, slanted = _lines(glyphs, number, frame, turns)
    in_body = {line.text for line in lines if 0.1 < line.middle / height < 0.9}
    is_scan = not has_ocr and _is_scan(picture, sum(map(len, in_body)))
    backdrop = picture.backdrop() if picture.image_share > 0.7 and not has_ocr else None
    return Page(
        number, width, height, lines, slanted, is_scan, backdrop, +left_out, pictured, has_ocr, is_rebuilt
    )


def _is_rebuilt(drawn: list[Drawn]) -> bool:
    """Whether the page is one picture under the text layer that ``writing`` makes."""
    kinds = [each.object.type for each in drawn]
    if kinds[:2] != [raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_TEXT] or kinds.count(kinds[0]) > 1:
        return False
    name = ctypes.create_string_buffer(64)
    raw.FPDFFont_GetBaseFontName(raw.FPDFTextObj_GetFont(drawn[1].object), name, len(name))
    return name.value == TEXT_LAYER_FONT.encode()


def _is_scan(picture: Picture, characters: int) -> bool:
    """Whether the page's writing is in a picture, given how much real text stands between its margins."""
    if characters >= _LONG_STAMP:
        return False
    if characters >= _STAMP:
        return picture.image_share > 0.5 and picture.written_lines >= 5
    return picture.image_share > (0.7 if characters else 0.2) or picture.written_lines >= 4


def _address(handle: Any) -> int | None:
    return ctypes.addressof(handle.contents) if handle else None


def glyphs_on(page_text: Any, drawn: list[Drawn]) -> Iterator[Glyph]:
    layers = {_address(each.object.raw): index for index, each in enumerate(drawn)}
    styles: dict[int | None, _Style] = {}
    count, rectangle = page_text.count_chars(), raw.FS_RECTF()
    text_page = page_text.raw
    codes = [raw.FPDFText_GetUnicode(text_page, index) for index in range(count)] + [0]
    for index, code in enumerate(codes[:-1]):
        if 0xD800 <= code < 0xDC00 <= codes[index + 1] < 0xE000:
            code = 0x10000 + (code - 0xD800 << 10) + codes[index + 1] - 0xDC00
        elif code == 0 or 0xD800 <= code < 0xE000 or code > 0x10FFFF:
            continue
        text = SOFT_HYPHEN if code == 0xFFFE else chr(code)
        if text.isspace():
            yield Glyph(text)
            continue
        if "\u2f00" <= text <= "\u2fd5":  # Some fonts map 人 to the radical ⼈, which looks the same.
            text = unicodedata.normalize("NFKC", text)
        handle = raw.FPDFText_GetTextObject(text_page, index)
        if (address := _address(handle)) not in styles:
            styles[address] = _style(text_page, index, handle, layers.get(address, len(drawn)))
        raw.FPDFText_GetLooseCharBox(text_page, index, rectangle)
        box = Box(rectangle.left, rectangle.bottom, rectangle.right, rectangle.top)
        yield Glyph(text, box, styles[address], index)


def _style(text_page: Any, index: int, handle: Any, layer: int) -> _Style:
    mode = raw.FPDFTextObj_GetTextRenderMode(handle)
    colour = [ctypes.c_uint(value) for value in (0, 0, 0, 255)]
    (raw.FPDFText_GetStrokeColor if mode in _OUTLINED else raw.FPDFText_GetFillColor)(
        text_page, index, *colour
    )
    if mode == raw.FPDF_TEXTRENDERMODE_FILL_STROKE and min(each.value for each in colour) > 230:
        raw.FPDFText_GetStrokeColor(text_page, index, *colour)  # Hollow letters.
    if mode in _UNPAINTED:
        colour[3].value = 0
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(text_page, index, matrix)
    # The direction of the baseline, which a slanted face does not change.
    angle = round(-math.degrees(math.atan2(matrix.b, matrix.a)))
    return _Style(layer, tuple(each.value for each in colour), angle, raw.FPDFTextObj_GetFont(handle))


def annotations_on(
    page: Any, left_out: Counter[str]
) -> tuple[list[tuple[float, ...]], list[tuple[float, ...]]]:
    """Counts them. Gives the boxes of those that may cover text, and of marks for redaction."""
    covers: list[tuple[float, ...]] = []
    marks: list[tuple[float, ...]] = []
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation, box, corners = raw.FPDFPage_GetAnnot(page, index), raw.FS_RECTF(), raw.FS_QUADPOINTSF()
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        raw.FPDFAnnot_GetRect(annotation, box)
        whole = (
            *map(min, (box.left, box.bottom), (box.right, box.top)),
            *map(max, (box.left, box.bottom), (box.right, box.top)),
        )
        if kind == raw.FPDF_ANNOT_REDACT:
            parts: list[tuple[float, ...]] = []
            while raw.FPDFAnnot_GetAttachmentPoints(annotation, len(parts), corners):
                x, y = ([getattr(corners, f"{axis}{corner}") for corner in "1234"] for axis in "xy")
                parts.append((min(x), min(y), max(x), max(y)))
            marks += parts or [whole]
        if kind not in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP):
            covers.append(whole)
            left_out["form fields" if kind == raw.FPDF_ANNOT_WIDGET else "annotations"] += 1
        raw.FPDFPage_CloseAnnot(annotation)
    return covers, marks


def _seen(
    glyphs: list[Glyph],
    picture: Picture,
    marked: list[tuple[float, ...]],
    left_out: Counter[str],
    is_rebuilt: bool,
) -> tuple[list[Glyph], frozenset[int]]:
    """The glyphs without the hidden ones, and the numbers of those that OCR has laid on a scan."""
    printed = [
        (index, glyph.box, glyph.style) for index, glyph in enumerate(glyphs) if glyph.box and glyph.style
    ]
    if not printed:
        return [], frozenset()
    boxes = np.array([box for _, box, _ in printed])
    layers = np.array([style.layer for _, _, style in printed])
    hidden = picture.blend_in(boxes, np.array([style.colour for _, _, style in printed]))
    hidden |= picture.covered(boxes, layers)
    for row in np.flatnonzero(picture.unpainted(boxes) & ~hidden):
        hidden[row] = has_outline(glyphs[printed[row][0]].text, printed[row][2].font)

    recognised: BoolArray = np.zeros(len(boxes), bool)
    # The text of OCR is invisible, or lies under the scan, and says what the scan shows.
    if is_rebuilt:
        recognised = hidden & ~picture.covered(boxes, layers)
    elif picture.image_share > 0.2 and hidden.sum() > 0 and (~hidden).sum() < _LONG_STAMP:
        recognised = hidden & picture.on_writing(boxes) & ~picture.covered(boxes, layers, by_images=False)
    struck = np.any([inside(boxes, area) for area in marked], axis=0)
    is_tiny = (boxes[:, 2:] - boxes[:, :2]).max(axis=1) < _SMALLEST_TYPE
    hidden = (hidden & ~recognised) | struck | is_tiny | picture.off_page(boxes)

    blacked = (picture.on_black(boxes) | struck) & hidden
    seen: list[Glyph | None] = list(glyphs)
    for is_hidden, group in groupby(range(len(printed)), hidden.__getitem__):
        if is_hidden:
            rows = list(group)
            left_out["hidden passages"] += 1
            _blank(
                seen,
                printed[rows[0]][0],
                printed[rows[-1]][0],
                [printed[row][0] for row in rows if blacked[row]],
            )
    pictured = frozenset(glyphs[printed[row][0]].number for row in np.flatnonzero(recognised))
    return [glyph for glyph in seen if glyph], pictured


def _blank(glyphs: list[Glyph | None], first: int, last: int, blacked: list[int]) -> None:
    """Takes out a hidden passage but for its line ends. A black bar keeps its place, but not its words."""
    bars = set(blacked)
    for index in range(first, last + 1):
        glyph = glyphs[index]
        if glyph and glyph.text not in "\r\n":
            glyphs[index] = glyph._replace(text=BLACKED_OUT) if index in bars else None


def has_outline(text: str, font: Any) -> bool:
    """Whether the font could have drawn this character here."""
    return bool(raw.FPDFGlyphPath_CountGlyphSegments(raw.FPDFFont_GetGlyphPath(font, ord(text), 10)) > 0)


def _turned(box: Box, frame: Box, turns: int) -> Box:
    """A box from the page's corner, after so many quarter turns anticlockwise."""
    left, bottom = box.left - frame.left, box.bottom - frame.bottom
    right, top = box.right - frame.left, box.top - frame.bottom
    width, height = frame.right - frame.left, frame.top - frame.bottom
    for _ in range(turns):
        left, bottom, right, top, width, height = height - top, left, height - bottom, right, height, width
    return Box(left, bottom, right, top)


def _lines(glyphs: list[Glyph], number: int, frame: Box, turns: int) -> tuple[list[Line], list[Line]]:
    """The lines that run as most do, and the others."""
    upright: list[list[Character]] = [[]]
    slanted: list[list[Character]] = [[]]
    rows, last = upright, None
    for text, box, style, glyph in glyphs:
        place = box and _turned(box, frame, turns)
        if style and place:
            rows = slanted if abs((style.angle - 90 * turns + 180) % 360 - 180) > _SLANT else upright
            # PDFium breaks no line after a hyphen, nor always before a header.
            if rows is upright and last and _is_new_row(last, place):
                rows.append([])
            last = place if rows is upright else last
        if text in "\r\n":
            rows.append([])
        elif text == BLACKED_OUT and rows[-1] and rows[-1][-1].text == text and box and place:
            bar = rows[-1][-1]
            rows[-1][-1] = bar._replace(
                box=_union(bar.box or box, box), place=_union(bar.place or place, place)
            )
        else:
            rows[-1].append(Character(text, number, box, place, glyph))
    return [line for row in upright for line in line_of(row)], [
        line for row in slanted for line in line_of(row)
    ]


def _is_new_row(last: Box, place: Box) -> bool:
    """Whether the text has gone back or far on, to another height. Vertical writing only steps down."""
    size = max(last.top - last.bottom, place.top - place.bottom)
    step = abs(last.top + last.bottom - place.top - place.bottom) / 2
    return step > 0.7 * size and (abs(place.left - last.left) > 2 * size or step > 3 * size)


def _union(one: Box, other: Box) -> Box:
    return Box(*map(min, one[:2], other[:2]), *map(max, one[2:], other[2:]))
