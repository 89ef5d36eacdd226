"""Takes out what stands between the end of one page's text and the start of the next.

Page numbers are dropped. Running headers and footers, watermarks, and notes that would break a sentence go
to the end of the document, once each, so that no text is lost.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import filterfalse, pairwise
from statistics import median

from spanwright.formats.documents.pdf.columns import in_columns
from spanwright.formats.documents.pdf.lines import CLAUSE_ENDS, SENTENCE_ENDS, Line
from spanwright.formats.documents.pdf.page import Page

_PAGE_NUMBER = re.compile(
    r"[-–—－·\[(（ ]*(?:共 *\d+ *[页頁][,， ]*)?(?:第|page|p\.|strona|str\.|seite)? *"
    r"(?:(\d{1,4})|[一二三四五六七八九十]{1,3}(?= *[页頁])|[ivx]{1,5}) *[页頁]?"
    r"[ ,，/(（]*(?:(?:(?<=/)|(?<=/ )|of|z|von|共) *\d{1,4} *[页頁]?)?[-–—－·\])） ]*",
    re.IGNORECASE,
)
_MARGIN = 0.15  # of the page's height
_MOST_LINES = 4  # in a header or a footer
_SMALLER = 0.92
_WIDEST_SPACING = 4  # of the type size


class _Sheet:
    """A page whose margins are being cleared."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self.downward = sorted(page.lines, key=lambda line: -line.middle)
        self.aside = list(page.slanted)
        self.running: set[Line] = set()  # The lines that are repeated on other pages.
        heights = [line.height for line in page.lines for _ in line.text]
        self.type_size = median(heights) if heights else 0.0

    def inward(self, top: bool) -> list[Line]:
        return self.downward if top else self.downward[::-1]

    def in_margin(self, top: bool) -> list[Line]:
        """The outermost lines, as far as they lie where a header or a footer may."""
        return [
            line
            for line in self.inward(top)[:_MOST_LINES]
            if (self.page.height - line.middle if top else line.middle) < _MARGIN * self.page.height
        ]

    def set_off(self, top: bool) -> list[Line]:
        """The lines in the margin that a gap parts from the text."""
        lines = self.inward(top)
        steps = [abs(outer.middle - inner.middle) for outer, inner in pairwise(lines)]
        usual = [step for step in steps if self.type_size / 2 < step < _WIDEST_SPACING * self.type_size]
        spacing = median(usual) if len(usual) > 2 else 1.5 * self.type_size
        steps.append(self.page.height)
        gaps = [index for index, _ in enumerate(self.in_margin(top)) if steps[index] > 1.25 * spacing]
        return lines[: gaps[0] + 1] if gaps else []

    def is_like_text(self, line: Line) -> bool:
        is_long = line.width > 0.8 * max(each.width for each in self.downward)
        return line.height >= _SMALLER * self.type_size and (is_long or line.text.endswith(SENTENCE_ENDS))

    def body(self, without: list[Line] | None = None) -> list[Line]:
        kept = set(self.downward).difference(without or ())
        lines = [line for line in self.page.lines if line in kept]
        # A header is often drawn last, or a footer first.
        head = {*self.set_off(True), *self.running.intersection(self.in_margin(True))}
        foot = {*self.set_off(False), *self.running.intersection(self.in_margin(False))}
        lines.sort(
            key=lambda line: (
                (-1, -line.middle) if line in head else (line in foot, -line.middle * (line in foot))
            )
        )
        return in_columns(lines, self.page.width)

    def take(self, lines: list[Line], *, keep: bool = True) -> None:
        self.downward = [line for line in self.downward if line not in lines]
        if keep:
            self.aside += sorted(lines, key=lambda line: -line.middle)


def reading_order(pages: list[Page]) -> list[Line]:
    sheets = [_Sheet(page) for page in pages]
    _drop_page_numbers(sheets)
    for top in (True, False):
        _take_repeated(sheets, top)
    for sheet, following in pairwise(sheet for sheet in sheets if sheet.downward):
        _take_interruptions(sheet, following)
    lines = [line for sheet in sheets for line in sheet.body()]
    seen = {form for line in lines for form in _forms(line)}
    for line in (line for sheet in sheets for line in sheet.aside):
        if seen.isdisjoint(_forms(line)):
            seen.update(_forms(line))
            lines.append(Line(line.characters))  # Without margins, it is joined to no other.
    return lines


def _forms(line: Line) -> list[str]:
    """Its text, and what it shares with lines that differ only in their page's number."""
    text, page = line.text, line.characters[0].page
    numbers = re.finditer(r"(?<!\d)\d{1,4}(?!\d)", text)
    return [text, *(f"{text[: each.start()]}\0{int(each[0]) - page}{text[each.end() :]}" for each in numbers)]


def _drop_page_numbers(sheets: list[_Sheet]) -> None:
    found = [
        (sheet, line, int(match[1]) - sheet.page.number if match[1] else None)
        for sheet in sheets
        for line in {
            *sheet.downward[:1],
            *sheet.downward[-1:],
            *sheet.in_margin(True),
            *sheet.in_margin(False),
        }
        if (match := _PAGE_NUMBER.fullmatch(line.text))
    ]
    pages_by_offset = defaultdict(set)  # A cover, or the rest of a volume, shifts the numbers.
    for sheet, _, offset in found:
        pages_by_offset[offset].add(sheet)
    for sheet, line, offset in found:
        counts = offset == 0 or (offset is not None and len(pages_by_offset[offset]) > 1)
        # A number at the left margin may be the rest of one that was wrapped.
        is_indented = line.left > min(each.left for each in sheet.page.lines) + 3 * line.height
        stands_apart = line in sheet.set_off(True) + sheet.set_off(False)
        if counts or (stands_apart and (is_indented or not line.text.isalnum())):
            sheet.take([line], keep=False)


def _take_repeated(sheets: list[_Sheet], top: bool) -> None:
    def repeated(candidates: Callable[[_Sheet], list[Line]], key: Callable[[str], str]) -> Iterator[Line]:
        alike = defaultdict(list)
        for sheet in sheets:
            for line in candidates(sheet):
                alike[key(line.text)].append((sheet.page.height * top - line.middle, line))
        for group in alike.values():
            for (place, line), (next_place, other) in pairwise(sorted(group, key=lambda each: each[0])):
                if (
                    next_place - place < line.height / 2
                    and line.characters[0].page != other.characters[0].page
                ):
                    yield from (line, other)

    running = {
        *repeated(lambda sheet: list(filterfalse(sheet.is_like_text, sheet.in_margin(top))), str),
        # Lines of the text, too, can be alike but for their numbers.
        *repeated(lambda sheet: sheet.set_off(top), lambda text: re.sub(r"[\d\s]+", "", text)),
    }
    for sheet in sheets:
        sheet.running.update(running.intersection(sheet.downward))
    # The first header and the last footer part nothing, and may be the title or the signature.
    for sheet in sheets[1:] if top else sheets[:-1]:
        while sheet.downward and (outermost := sheet.inward(top)[0]) in running:
            sheet.take([outermost])


def _take_interruptions(sheet: _Sheet, following: _Sheet) -> None:
    """Footnotes, and a header or footer that does not repeat, where a sentence runs on past them."""
    notes: list[Line] = []
    footer = sheet.set_off(False)
    if any(map(sheet.is_like_text, footer)):
        footer = []
    for line in sheet.inward(False)[len(footer) :]:
        if line.height >= _SMALLER * sheet.type_size:
            break
        notes.append(line)
    body = sheet.body(footer + notes)
    if not (body and body[-1].runs_on()) or body[-1].text.endswith(CLAUSE_ENDS):
        body = sheet.body()
    elif footer or notes:
        sheet.take(footer + notes)
    header = following.set_off(True)
    if not (body and header and body[-1].runs_on()):
        return
    rest = following.body(header)
    if rest and rest[0].at_left_margin:
        first, above = header[0], sheet.set_off(True)
        text_top = max((line.middle for line in body if line not in above), default=body[0].middle)
        # The paragraph may instead end in these lines.
        is_text = first.left - rest[0].left_margin < first.height / 2 and (
            first.middle < text_top + first.height
            or (
                first.height >= _SMALLER * body[-1].height
                and header[-1].text.rstrip("”’\"')）").endswith(SENTENCE_ENDS + CLAUSE_ENDS)
            )
        )
        if not is_text:
            following.take(header)
