"""Writes a new PDF from pictures of pages, and lays text over them. Nothing is copied from another PDF."""

import ctypes
import io
import math
import unicodedata
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from typing import IO, Any, NamedTuple

import numpy as np
import pikepdf
import pypdfium2 as pdfium
from pikepdf import Dictionary, Name
from PIL import Image

from spanwright.formats.documents.pdf.cells import Cell
from spanwright.formats.documents.pdf.lines import Box
from spanwright.formats.documents.pdf.page import TEXT_LAYER_FONT, has_outline
from spanwright.formats.documents.pdf.picture import CLEAR, PRINT_SCALE, Pixels, Renderer

_WIDTH_STEP = 20  # Thousandths of an em.
_COLOURED = 24  # Of 255.


class _Font(NamedTuple):
    """One of the fonts that a PDF may name without holding it."""

    name: str
    repertoire: str  # The encoding that has the same characters.
    sample: str
    collection: str = ""
    cmap: str = ""


_LATIN = _Font("Times-Roman", "cp1252", "a")
_FONTS = (
    _LATIN,
    _Font("STSong-Light", "gbk", "某", "GB1", "UniGB-UCS2-H"),
    _Font("HYSMyeongJo-Medium", "cp949", "가", "Korea1", "UniKS-UCS2-H"),
)


class NewPdf:
    def __init__(self) -> None:
        self._pdf = pikepdf.new()
        blank = self._pdf.make_stream(files(__package__).joinpath("blank.ttf").read_bytes())
        self._descriptor = self._pdf.make_indirect(_descriptor(TEXT_LAYER_FONT, FontFile2=blank))
        self._glyph_ids = self._pdf.make_stream(b"\0\1" * 0x10000)

    def add_picture(self, picture: Image.Image, width: float, height: float) -> None:
        """Add a page that is a grey or RGB picture and nothing else."""
        image = self._image(picture.tobytes(), picture.size, 8, picture.mode == "RGB")
        self._add(Box(0, 0, width, height), image, {}, "")

    def add_page(self, frame: Box, rotation: int, pixels: Pixels, text: Sequence[tuple[Cell, bool]]) -> None:
        """Add a page. Each cell of its text comes with whether the picture still lacks that character.

        Those are painted in a font of this machine. Where it has none, they are left to the viewer's.
        """
        fresh = [cell for cell, is_fresh in text if is_fresh and _can_paint(_typeset(cell.text)[0])]
        if fresh:
            pixels = _painted_over(pixels, frame, fresh)
        codes: dict[tuple[str, int], int] = {(" ", 0): 1}
        # The mark of a text layer stands on a page without text too, so that it is not taken for a scan.
        content, run = ["/Text 1 Tf 3 Tr <0001> Tj"], list[Cell]()
        fonts: dict[str, Any] = {}
        for cell, is_fresh in text:
            is_visible = is_fresh and not _can_paint(_typeset(cell.text)[0])
            if run and (is_visible or not _continues(run[-1], cell)):
                content.append(_invisible(run, codes))
                run = []
            if is_visible:
                content.append(_visible(cell, fonts))
            else:
                run.append(cell)
        content += [_invisible(run, codes)] if run else []
        fonts["/Text"] = self._blank_font(codes)
        self._add(frame, self._page_image(pixels), fonts, "\n".join(content)).Rotate = rotation

    def save(self, stream: IO[bytes]) -> None:
        saved = io.BytesIO()  # qpdf seeks, and the stream may be a pipe or gzip.
        self._pdf.save(saved, deterministic_id=True, min_version="1.4")
        stream.write(saved.getvalue())

    def _add(self, frame: Box, image: Any, fonts: dict[str, Any], text: str) -> Any:
        page = self._pdf.add_blank_page().obj
        page.MediaBox, page.Resources = list(frame), Dictionary(Font=Dictionary(fonts))
        content = f"BT\n{text}\nET"
        if image is not None:
            page.Resources.XObject = Dictionary(Page=image)
            matrix = _numbers(frame.right - frame.left, 0, 0, frame.top - frame.bottom, *frame[:2])
            content = f"q {matrix} cm /Page Do Q\n{content}"
        page.Contents = self._pdf.make_stream(content.encode())
        return page

    def _page_image(self, pixels: Pixels) -> Any:
        """Store a page in 16 levels, which are enough for print and leave no faint trace to darken."""
        red, green, blue = (pixels[::2, ::2, channel].astype(np.int16) for channel in range(3))
        is_coloured = bool(((abs(red - green) > _COLOURED) | (abs(blue - green) > _COLOURED)).any())
        levels = (pixels.reshape(len(pixels), -1) if is_coloured else pixels[..., 1]) >> 4
        levels = np.pad(levels, ((0, 0), (0, levels.shape[1] % 2)))
        packed = levels[:, ::2] << 4 | levels[:, 1::2]
        return self._image(packed.tobytes(), pixels.shape[1::-1], 4, is_coloured)

    def _image(self, data: bytes, size: Sequence[int], bits: int, is_coloured: bool) -> Any:
        return self._pdf.make_stream(
            zlib.compress(data),  # Now, so that a long document's pages are not held at full size.
            Filter=Name.FlateDecode,
            Type=Name.XObject,
            Subtype=Name.Image,
            Width=size[0],
            Height=size[1],
            BitsPerComponent=bits,
            ColorSpace=Name.DeviceRGB if is_coloured else Name.DeviceGray,
        )

    def _blank_font(self, codes: dict[tuple[str, int], int]) -> Dictionary:
        pairs = [f"<{code:04X}> <{text.encode('utf-16-be').hex()}>" for (text, _), code in codes.items()]
        blocks = (pairs[start : start + 100] for start in range(0, len(pairs), 100))
        cmap = [
            "/CIDInit /ProcSet findresource begin 12 dict begin begincmap",
            "/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def",
            "/CMapName /Adobe-Identity-UCS def /CMapType 2 def",
            "1 begincodespacerange <0000> <FFFF> endcodespacerange",
            *(line for block in blocks for line in (f"{len(block)} beginbfchar", *block, "endbfchar")),
            "endcmap CMapName currentdict /CMap defineresource pop end end",
        ]
        font = _composite(TEXT_LAYER_FONT, "Identity-H", "Identity", Name.CIDFontType2, self._descriptor)
        font.ToUnicode = self._pdf.make_stream("\n".join(cmap).encode())
        font.DescendantFonts[0].CIDToGIDMap = self._glyph_ids
        font.DescendantFonts[0].W = [1, [width for _, width in codes]]
        return font


def _numbers(*values: float) -> str:
    return " ".join(f"{value:.3f}" for value in values)


def _matrix(cell: Cell, squeeze: float = 1) -> str:
    cos, sin = cell.size * math.cos(cell.angle), cell.size * math.sin(cell.angle)
    return f"{_numbers(cos * squeeze, sin * squeeze, -sin, cos, cell.x, cell.y)} Tm"


def _continues(last: Cell, cell: Cell) -> bool:
    return last.gap(cell) < 0.9 * last.size and abs(last.size - cell.size) < last.size / 10


def _invisible(run: list[Cell], codes: dict[tuple[str, int], int]) -> str:
    """Show cells that stand side by side. A character has a code for each width that it needs."""
    first = run[0]
    ends = [first.offset(cell)[0] for cell in run[1:]] + [first.offset(run[-1])[0] + run[-1].width]
    shown, done = "", 0
    for cell, end in zip(run, ends, strict=True):
        width = max(round((end / first.size * 1000 - done) / _WIDTH_STEP), 1) * _WIDTH_STEP
        shown += f"{codes.setdefault((cell.text, width), len(codes) + 1):04X}"
        done += width
    return f"/Text 1 Tf 3 Tr {_matrix(first)} <{shown}> Tj"


def _visible(cell: Cell, fonts: dict[str, Any]) -> str:
    font, text = _typeset(cell.text)
    if f"/{font.name}" not in fonts:
        fonts[f"/{font.name}"] = _dictionary(font)
    shown = text.encode("utf-16-be" if font.cmap else font.repertoire).hex()
    matrix = _matrix(cell, min(cell.width / (natural_width(cell.text) * cell.size), 1))
    return (
        f"/{font.name} 1 Tf 0 Tr {_numbers(*(each / 255 for each in cell.colour))} rg {matrix} <{shown}> Tj"
    )


@cache
def _typeset(character: str) -> tuple[_Font, str]:
    """The font for a character, and what it shows: the character, or else its letter without the accent."""
    for text in (character, unicodedata.normalize("NFKD", character.translate(_STROKED))[0]):
        for font in _FONTS:
            if text.encode(font.repertoire, "ignore"):
                return font, text
    return _LATIN, "?"


_STROKED = str.maketrans("ŁłĐđı", "LlDdi")


@cache
def natural_width(character: str) -> float:
    """The width of a character that is set afresh, in ems."""
    font, text = _typeset(character)
    if font.cmap:
        return 1.0
    width = ctypes.c_float()
    with pdfium.PdfDocument.new() as pdf:
        handle = pdfium.raw.FPDFText_LoadStandardFont(pdf, font.name.encode())
        pdfium.raw.FPDFFont_GetGlyphWidth(handle, ord(text), 1, width)
        pdfium.raw.FPDFFont_Close(handle)
    return width.value or 0.5


def _descriptor(name: str, **more: Any) -> Dictionary:
    metrics: dict[str, Any] = {
        "FontBBox": [0, -200, 1000, 800],
        "Ascent": 800,
        "Descent": -200,
        "CapHeight": 700,
    }
    return Dictionary(
        Type=Name.FontDescriptor,
        FontName=Name(f"/{name}"),
        Flags=6,
        ItalicAngle=0,
        StemV=60,
        **metrics,
        **more,
    )


def _composite(name: str, cmap: str, collection: str, kind: Name, descriptor: Any) -> Dictionary:
    system = Dictionary(Registry="Adobe", Ordering=collection, Supplement=0)
    common: dict[str, Any] = {"Type": Name.Font, "BaseFont": Name(f"/{name}")}
    glyphs = Dictionary(Subtype=kind, CIDSystemInfo=system, FontDescriptor=descriptor, **common)
    return Dictionary(Subtype=Name.Type0, Encoding=Name(f"/{cmap}"), DescendantFonts=[glyphs], **common)


def _dictionary(font: _Font) -> Dictionary:
    if font.cmap:
        return _composite(font.name, font.cmap, font.collection, Name.CIDFontType0, _descriptor(font.name))
    return Dictionary(
        Type=Name.Font, Subtype=Name.Type1, BaseFont=Name(f"/{font.name}"), Encoding=Name.WinAnsiEncoding
    )


@contextmanager
def _proof(frame: Box, cells: Sequence[Cell]) -> Iterator[Any]:
    """A page that shows these characters and nothing else, opened by PDFium."""
    proof, fonts, saved = NewPdf(), dict[str, Any](), io.BytesIO()
    text = "\n".join(_visible(cell, fonts) for cell in cells)
    proof._add(frame, None, fonts, text)
    proof.save(saved)
    with pdfium.PdfDocument(saved.getvalue()) as pdf:
        yield pdf[0]


@cache
def _can_paint(font: _Font) -> bool:
    with _proof(Box(0, 0, 10, 10), [Cell(font.sample, 0, 0, 0, 10, 10)]) as page:
        return has_outline(font.sample, pdfium.raw.FPDFTextObj_GetFont(next(page.get_objects())))


def _painted_over(pixels: Pixels, frame: Box, cells: Sequence[Cell]) -> Pixels:
    with _proof(frame, cells) as page:
        renderer = Renderer(page, [], PRINT_SCALE)
        letters = Image.fromarray(renderer.render([], CLEAR))
    picture = Image.fromarray(pixels)
    picture.paste(letters, mask=letters)
    # A pale watermark goes under the type that it crosses. Bright letters stand on something dark.
    is_bright = any(max(cell.colour) > 235 for cell in cells)
    return np.asarray(picture) if is_bright else np.minimum(np.asarray(picture), pixels)
