"""Puts the text of a PDF together, and refuses scans."""

from collections import Counter

import pypdfium2 as pdfium

from spanwright.errors import InputError
from spanwright.formats.documents.pdf.lines import Character, joined
from spanwright.formats.documents.pdf.margins import reading_order
from spanwright.formats.documents.pdf.page import IMAGES, Page, read_page
from spanwright.formats.documents.text import edit_as_text
from spanwright.formats.options import ReadOptions, Results, Tally
from spanwright.formats.passages import Output, Records
from spanwright.io.files import InputFile
from spanwright.text.document import Document

_PAGES_NAMED = 10


def _pages(source: InputFile) -> list[Page]:
    data = source.read_bytes()
    if b"%%EOF" not in data[-65536:]:  # PDFium would read what it can, and say nothing.
        raise source.damaged("PDF", "its end is missing")
    pages = []
    try:
        with pdfium.PdfDocument(data) as pdf:
            for number, page in enumerate(pdf, 1):
                pages.append(read_page(page, number))
                page.close()
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise InputError(
                f"{source.name}: the PDF is encrypted. Save a copy without a password."
            ) from None
        raise source.damaged("PDF", error) from None
    return pages


def _refuse_scans(pages: list[Page], name: str) -> None:
    # A picture that also lies behind a page of text is the paper's design.
    stationery = {page.backdrop for page in pages if page.backdrop and not page.is_scan}
    scans = [str(page.number) for page in pages if page.is_scan and page.backdrop not in stationery]
    if scans:
        listed = ", ".join(scans[:_PAGES_NAMED]) + ", ..." * (len(scans) > _PAGES_NAMED)
        which = f"page {listed} is a scan" if len(scans) == 1 else f"pages {listed} are scans"
        raise InputError(f"{name}: {which}, whose text cannot be read. Run OCR on the file first.")
    if not any(page.lines or page.slanted for page in pages):
        raise InputError(f"{name}: the PDF shows no text; it is probably a scan. Run OCR on it first.")


def read_characters(source: InputFile, left_out: Counter[str]) -> list[Character]:
    """The document's text, a code point at a time, each with its page and box."""
    pages = _pages(source)
    _refuse_scans(pages, source.name)
    for page in pages:
        left_out.update(page.left_out)
    return joined(reading_order(pages))


def _text(source: InputFile, left_out: Counter[str]) -> str:
    return "".join(character.text for character in read_characters(source, left_out))


def read(source: InputFile, options: ReadOptions, tally: Tally) -> Results:
    left_out: Counter[str] = Counter()
    text = _text(source, left_out)
    del left_out[IMAGES]  # Nobody expects them in a text.
    tally.update({f"{kind.capitalize()} left out of PDFs": count for kind, count in left_out.items()})
    yield Document(text, id=source.id)


def edit(source: InputFile, options: ReadOptions, output: Output) -> Records:
    return edit_as_text(_text(source, output.removed), source, output)
