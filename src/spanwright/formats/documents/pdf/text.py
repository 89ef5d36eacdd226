"""Puts the text of a PDF together, from its pages of text and its scans."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pypdfium2 as pdfium

from spanwright.errors import InputError
from spanwright.formats import ocr
from spanwright.formats.documents.pdf.lines import Character, joined
from spanwright.formats.documents.pdf.margins import reading_order
from spanwright.formats.documents.pdf.page import IMAGES, Page, read_page
from spanwright.formats.documents.pdf.scan import Scan, read_scan
from spanwright.formats.options import ReadOptions, Results, Tally
from spanwright.io.files import InputFile
from spanwright.text.document import Document

_PAGES_NAMED = 10
_PDFIUM = threading.Lock()  # It may not be called from two threads at once, even for different files.


@contextmanager
def opened(source: InputFile) -> Iterator[Any]:
    data = source.read_bytes()
    if b"%%EOF" not in data[-65536:]:  # PDFium would read what it can, and say nothing.
        raise source.damaged("PDF", "its end is missing")
    try:
        with _PDFIUM, pdfium.PdfDocument(data) as pdf:
            yield pdf
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise InputError(
                f"{source.name}: the PDF is encrypted. Save a copy without a password."
            ) from None
        raise source.damaged("PDF", error) from None


def read_pages(source: InputFile, left_out: Counter[str]) -> list[Scan]:
    """Read every page. Only scans are given to OCR, so a PDF of text reads the same without it."""
    pages: list[Page] = []
    with opened(source) as pdf:
        for number, pdf_page in enumerate(pdf, 1):
            pages.append(read_page(pdf_page, number))
            pdf_page.close()
    # A picture that also lies behind a page of text is the paper's design.
    stationery = {page.backdrop for page in pages if page.backdrop and not page.is_scan}
    read = [
        Scan(page._replace(is_scan=page.is_scan and page.backdrop not in stationery), {}) for page in pages
    ]
    if numbers := [page.number for page, _ in read if page.is_scan]:
        listed = ", ".join(map(str, numbers[:_PAGES_NAMED])) + ", ..." * (len(numbers) > _PAGES_NAMED)
        which = f"page {listed} is a scan" if len(numbers) == 1 else f"pages {listed} are scans"
        ocr.require(f"{source.name}: {which}. Reading a scan")
    for number in numbers:
        with opened(source) as pdf:  # A page at a time, so that other threads need not wait long.
            scan = read_scan(pdf[number - 1], read[number - 1].page)
        if scan is None:
            raise InputError(
                f"{source.name}: page {number} is a picture in which OCR can read too little. "
                "Scan it again at 200 dpi or more, or take the page out."
            )
        read[number - 1] = scan
    if not any(page.lines or page.slanted for page, _ in read):
        raise InputError(f"{source.name}: it shows no text, and no scan in which OCR could find any.")
    for page, _ in read:
        left_out.update(page.left_out)
    return read


def read_characters(source: InputFile, left_out: Counter[str]) -> list[Character]:
    """The document's text, a code point at a time, each with its page and box."""
    return joined(reading_order([scan.page for scan in read_pages(source, left_out)]))


def read(source: InputFile, options: ReadOptions, tally: Tally) -> Results:
    left_out: Counter[str] = Counter()
    text = "".join(character.text for character in read_characters(source, left_out))
    del left_out[IMAGES]  # Nobody expects them in a text.
    tally.update({f"{kind.capitalize()} left out of PDFs": count for kind, count in left_out.items()})
    yield Document(text, id=source.id)
