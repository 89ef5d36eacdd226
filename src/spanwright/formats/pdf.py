"""Text PDFs. Lines that were wrapped at the margin are joined again, so that no name is cut in two."""

import re
import unicodedata
from collections import Counter
from itertools import pairwise
from typing import Any, NamedTuple

import pypdfium2 as pdfium

from spanwright.document import Document
from spanwright.errors import InputError
from spanwright.formats.files import Source
from spanwright.formats.offsets import to_utf16
from spanwright.formats.passages import Output, Records
from spanwright.formats.reading import ReadOptions, Results, Tally
from spanwright.formats.spacing import is_wide, would_join
from spanwright.formats.text import edit_as_text

_PAGE_NUMBER = re.compile(
    r"[-–— ]*(?:第|Page|Strona)? *(\d{1,5}) *页? *(?:(?:/|of|z|,? *共) *\d+ *页?)?[-–— ]*"
)
_RADICALS = re.compile("[\u2f00-\u2fd5]")  # Some fonts map 人 to the radical ⼈, which looks the same.
_LINE_END_HYPHEN = re.compile("[\x02\ufffe](?=(.?))")
_BEFORE_NUMBER = re.compile(r"(?<=[^\W\d_])(?=\d)")
_RAISED = 0.15  # of a letter's height


class _Line(NamedTuple):
    text: str
    at_left_margin: bool
    is_full: bool


def _page_lines(page: Any, number: int) -> list[_Line]:
    characters = page.get_textpage()
    text = characters.get_text_range()
    found = list(re.finditer(r"\S(?:[^\r\n]*\S)?", text))
    for edge in (0, -1):
        if found and (match := _PAGE_NUMBER.fullmatch(found[edge][0])) and int(match[1]) == number:
            del found[edge]
    in_utf16 = to_utf16(text)

    def box(offset: int) -> tuple[float, float, float, float]:
        index = pdfium.raw.FPDFText_GetCharIndexFromTextIndex(characters, in_utf16(offset))
        return tuple(characters.get_charbox(index, loose=True)) if index >= 0 else (0, 0, 0, 0)

    def with_note_gaps(line: re.Match[str]) -> str:
        def gap(place: re.Match[str]) -> str:
            letter, digit = box(line.start() + place.start() - 1), box(line.start() + place.start())
            is_raised = digit[1] - letter[1] > _RAISED * (letter[3] - letter[1])
            return " " * (is_raised and would_join(*line[0][place.start() - 1 : place.start() + 1]))

        return _BEFORE_NUMBER.sub(gap, line[0])

    edges = [(box(line.start()), box(line.end() - 1)) for line in found]  # left, bottom, right, top
    left = min((first[0] for first, _ in edges), default=0)
    # A page of short lines has no line that shows the margin, so it is taken to mirror the left one.
    right = max([page.get_width() - left * 1.2, *(last[2] for _, last in edges)])
    lines = []
    for line, (first, last) in zip(found, edges, strict=True):
        indent, height = first[0] - left, last[3] - last[1]
        # A signature also ends at the right margin, but it starts far from the left one.
        is_full = right - last[2] < 1.5 * height and indent < (right - left) / 4
        lines.append(_Line(with_note_gaps(line), indent < height / 2, is_full))
    return lines


def _joined(lines: list[_Line]) -> str:
    parts = [lines[0].text]
    for before, line in pairwise(lines):
        wrapped = before.is_full and line.at_left_margin and before.text[-1] not in "。.!?！？"
        parts += ["\n" if not wrapped else "" if is_wide(before.text[-1]) or is_wide(line.text[0]) else " "]
        parts += [line.text]
    text = _LINE_END_HYPHEN.sub(lambda match: "" if match[1].islower() else "-", "".join(parts))
    return _RADICALS.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)


def _text(source: Source, left_out: Counter[str]) -> str:
    data = source.read_bytes()
    if b"%%EOF" not in data[-65536:]:  # PDFium would read what it can, and say nothing.
        raise source.damaged("PDF", "its end is missing")
    lines: list[_Line] = []
    scanned = 0
    try:
        with pdfium.PdfDocument(data) as pdf:
            for number, page in enumerate(pdf, 1):
                on_page = _page_lines(page, number)
                scanned += not on_page and next(page.get_objects(), None) is not None
                lines += on_page
                page.close()
    except pdfium.PdfiumError as error:
        if "password" in str(error).lower() or "security" in str(error).lower():
            raise InputError(
                f"{source.name}: the PDF is encrypted. Save a copy without a password."
            ) from None
        raise source.damaged("PDF", error) from None
    if not lines:
        raise InputError(f"{source.name}: the PDF has no text; it is probably a scan. Run OCR on it first.")
    if scanned:
        left_out[f"Pages of {source.name} with no text, which may be scans"] += scanned
    return _joined(lines)


def read(source: Source, options: ReadOptions, tally: Tally) -> Results:
    yield Document(_text(source, tally), id=source.id)


def edit(source: Source, options: ReadOptions, output: Output) -> Records:
    scans: Counter[str] = Counter()
    text = _text(source, scans)
    output.removed.update(["scanned pages"] * scans.total())
    return edit_as_text(text, source, output)
