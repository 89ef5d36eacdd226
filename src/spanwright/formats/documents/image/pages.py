"""Puts each picture of an image file on a page of a PDF."""

import io
from collections.abc import Iterator

from PIL import Image, ImageOps, ImageSequence

from spanwright.formats import ocr
from spanwright.formats.documents.pdf import editing, text
from spanwright.formats.documents.pdf.writing import NewPdf
from spanwright.formats.options import ReadOptions, Results, Tally
from spanwright.formats.passages import Output, Records
from spanwright.io.files import InputFile, in_memory

_KINDS = ("PNG", "JPEG", "TIFF", "WEBP", "BMP")
_A4, _A3 = 842, 1191  # Their long sides, in points.
_LEAST_DPI = 150  # Cameras and screenshots state 72 or 96, which says nothing of the paper.


def _pictures(source: InputFile) -> Iterator[tuple[Image.Image, float, float]]:
    """Each picture upright and on white, with its width and height in points."""
    try:
        with Image.open(io.BytesIO(source.read_bytes()), formats=_KINDS) as file:
            # The further frames of other files are previews or animation.
            for frame in ImageSequence.Iterator(file) if file.format == "TIFF" else [file]:
                across, down = (float(each) for each in frame.info.get("dpi", (0, 0)))
                picture = ImageOps.exif_transpose(frame)
                if picture.mode.startswith("I;16"):
                    picture = picture.point(lambda value: value / 256).convert("L")
                page = Image.alpha_composite(
                    Image.new("RGBA", picture.size, "white"), picture.convert("RGBA")
                )
                stretch = across / down if across > 0 < down else 1  # A fax's pixels are not square.
                width, height = page.width, page.height * stretch
                scale = 72 / across if across >= _LEAST_DPI else 72 / _LEAST_DPI
                if max(width, height) * scale > _A3:
                    scale = _A4 / max(width, height)
                yield (
                    page.convert("L" if picture.mode in ("1", "L") else "RGB"),
                    width * scale,
                    height * scale,
                )
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise source.damaged("image", error) from None


def _as_pdf(source: InputFile) -> InputFile:
    ocr.require(f"{source.name}: it is a picture. Reading a scan")
    pdf, saved = NewPdf(), io.BytesIO()
    for picture, width, height in _pictures(source):
        pdf.add_picture(picture, width, height)
    pdf.save(saved)
    return InputFile(source.name, source.id, in_memory(saved.getvalue()))


def read(source: InputFile, options: ReadOptions, tally: Tally) -> Results:
    return text.read(_as_pdf(source), options, tally)


def edit(source: InputFile, options: ReadOptions, output: Output) -> Records:
    return editing.edit(_as_pdf(source), options, output)
