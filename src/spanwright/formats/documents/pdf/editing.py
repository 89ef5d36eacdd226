"""Edits a PDF by making a new one, from a picture of each page and the text that was searched."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from spanwright.formats.documents.pdf import painting
from spanwright.formats.documents.pdf.cells import Cell, cells_on
from spanwright.formats.documents.pdf.lines import SOFT_HYPHEN, Box, Character, Line, joined
from spanwright.formats.documents.pdf.margins import reading_order
from spanwright.formats.documents.pdf.page import BLACKED_OUT, IMAGES
from spanwright.formats.documents.pdf.picture import PRINT_SCALE, Renderer, drawn_on
from spanwright.formats.documents.pdf.scan import Scan
from spanwright.formats.documents.pdf.text import opened, read_pages
from spanwright.formats.documents.pdf.writing import NewPdf, natural_width
from spanwright.formats.documents.text import edit_as_text
from spanwright.formats.options import ReadOptions
from spanwright.formats.passages import Output, Passage, Record, Records
from spanwright.io.files import InputFile
from spanwright.text.document import Document
from spanwright.text.spacing import is_wide

_STOPS = ",.:;，。、：；"
# For each page, the glyphs that go, each with the new text that starts in its place.
Changes = dict[int, dict[int, str]]


def edit(source: InputFile, options: ReadOptions, output: Output) -> Records:
    scans = read_pages(source, output.removed)
    pages = [scan.page for scan in scans]
    main = joined(reading_order(pages))
    read_by_ocr = any(page.pictured and not page.is_rebuilt for page in pages)

    def passage_of(kind: str, characters: Sequence[Character]) -> Passage:
        passage = Passage.of(kind, "".join(each.text for each in characters))
        passage.read_by_ocr = read_by_ocr
        return passage

    text = passage_of("text", main)
    if options.to_text:
        yield from edit_as_text(text, source, output)
        return
    # Page numbers and repeated headers are not in the text, and are printed all the same.
    in_main = {(each.page, each.glyph) for each in main if each.box}
    margins = [
        line.characters
        for page in pages
        for line in (*page.lines, *page.slanted)
        if (page.number, line.characters[0].glyph) not in in_main
    ]
    others = [passage_of("margin", characters) for characters in margins]
    record = Record(source.name, Document(text.text, id=source.id), text, others)
    yield record
    if record.dropped:
        return
    changes: Changes = defaultdict(dict)
    for passage, characters in zip(record.passages, [main, *margins], strict=True):
        _note_changes(passage, characters, changes)
    with opened(source) as pdf:
        new = NewPdf()
        for scan, page in zip(scans, pdf, strict=True):
            _rebuild(page, scan, changes[scan.page.number], new, output)
            page.close()
        new.save(output.stream)
    output.removed += Counter()  # Drops the counts of zero.


def _note_changes(passage: Passage, characters: Sequence[Character], changes: Changes) -> None:
    done = 0
    for start, end, new in sorted(passage.segments[0].edits, key=lambda edit: edit[0]):
        printed = [each for each in characters[start:end] if each.place]
        for each in printed:
            changes[each.page].setdefault(each.glyph, "")
        if printed and start >= done:
            # Where a range wraps, its new text goes in the longest part.
            first = max(_unwrapped(printed), key=len)[0]
            changes[first.page][first.glyph] = new
        done = max(done, end)


def _unwrapped(characters: list[Character]) -> Iterator[list[Character]]:
    start = 0
    for index, (last, each) in enumerate(pairwise(characters), 1):
        assert last.place and each.place
        if last.page != each.page or each.place.left < last.place.left - (last.place.top - last.place.bottom):
            yield characters[start:index]
            start = index
    yield characters[start:]


def _rebuild(pdf_page: Any, scan: Scan, changes: dict[int, str], new: NewPdf, output: Output) -> None:
    page, rotation = scan.page, pdf_page.get_rotation()
    drawn = list(drawn_on(pdf_page))
    cells, layers = cells_on(pdf_page, drawn)
    renderer = Renderer(pdf_page, drawn, PRINT_SCALE)
    is_scan = page.is_scan or page.has_text_layer
    text: list[tuple[Cell, bool]] = []
    kept: dict[int, Cell] = {}
    pictured, bars = [], []
    for line in (*page.lines, *page.slanted):
        printed = [each for each in line.characters if each.box]
        gone = _gone(printed, changes)
        own = {each.glyph: _cell_of(each, scan.cells if each.glyph < 0 else cells) for each in printed}
        barred = {each.glyph for each in printed if each.text == BLACKED_OUT}
        bars += [own[glyph].outline(spread=0.55) for glyph in barred]
        in_picture = is_scan and printed[0].glyph in page.pictured
        if in_picture:
            # Another program's OCR places characters only roughly, so a line that changes is set afresh.
            shown = _spared(printed, gone) if scan.cells or not gone else set()
            pictured.append(painting.Pictured(list(own.values()), [glyph in shown for glyph in own]))
        else:
            drawable = {glyph for glyph, cell in own.items() if cell.layer is not None}
            shown = drawable - gone.keys() - barred - page.pictured
            kept |= {glyph: own[glyph] for glyph in shown}
        text += _set(line, own, gone, shown | barred, is_black=in_picture)

    others = defaultdict(list)
    for glyph in cells.keys() - kept.keys():
        others[layers[glyph]].append(cells[glyph])
    removed = output.removed
    if is_scan or output.keep_opaque:
        graphics = [] if is_scan else renderer.graphics
        removed[IMAGES] -= page.left_out[IMAGES]
    else:
        graphics = painting.plain_graphics(renderer, removed)
    pixels = painting.paint_text(renderer, graphics, list(kept.values()), others)
    if is_scan:
        pixels = np.minimum(
            pixels, painting.paint_scan(renderer, pictured, None if output.keep_opaque else removed)
        )
    if not output.keep_opaque:
        painting.remove_barcodes(pixels, removed)
    if bars:
        pixels[renderer.mask(bars)] = 0
    new.add_page(Box(*renderer.frame), rotation, pixels, text)


def _spared(printed: list[Character], gone: dict[int, str]) -> set[int]:
    """The glyphs of a scanned line that stay. A comma after a name is too small and close to be spared."""
    stops = {each.glyph for last, each in pairwise(printed) if last.glyph in gone and each.text in _STOPS}
    return {each.glyph for each in printed} - gone.keys() - stops


def _cell_of(character: Character, cells: dict[int, Cell]) -> Cell:
    cell = cells[character.glyph]
    if character.text == BLACKED_OUT and character.place:  # One bar stands for many glyphs.
        return cell._replace(width=character.place.right - character.place.left)
    return cell


def _gone(printed: list[Character], changes: dict[int, str]) -> dict[int, str]:
    gone = {each.glyph: changes[each.glyph] for each in printed if each.glyph in changes}
    # The hyphen of a word that wraps is in no passage.
    if printed[-1].text in (SOFT_HYPHEN, "-") and printed[1:] and printed[-2].glyph in gone:
        gone.setdefault(printed[-1].glyph, "")
    return gone


def _set(
    line: Line, cells: dict[int, Cell], gone: dict[int, str], shown: set[int], *, is_black: bool
) -> Iterator[tuple[Cell, bool]]:
    """A line's new text. With each cell comes whether it has yet to be painted."""
    groups: list[list[Character]] = []  # A character that stays, or all that one new text stands for.
    spaced = set()
    for last, each in zip([None, *line.characters], line.characters, strict=False):
        if not each.box:
            continue
        if each.glyph in gone and not gone[each.glyph] and groups and groups[-1][0].glyph in gone:
            groups[-1].append(each)
        else:
            if last and not last.box:
                spaced.add(each.glyph)
            groups.append([each])
    previous = None
    for first, *rest in groups:
        cell = cells[first.glyph]._replace(text=first.text.replace(SOFT_HYPHEN, "-"))
        cell = cell._replace(colour=(0, 0, 0)) if is_black else cell
        if previous and first.glyph in spaced:
            yield from ((space, False) for space in _space_between(previous, cell))
        if first.glyph in gone:
            last_cell = cells[rest[-1].glyph] if rest else cell
            placed = list(
                _fitted(gone[first.glyph], cell, max(cell.offset(last_cell)[0], 0) + last_cell.width)
            )
        elif first.glyph not in shown and cell.text in _STOPS:
            placed = [cell._replace(width=natural_width(cell.text) * cell.size)]
        else:
            placed = [cell]
        yield from ((each, first.glyph not in shown) for each in placed)
        previous = placed[-1] if placed else previous


def _space_between(previous: Cell, cell: Cell) -> Iterator[Cell]:
    """A space that is wide enough for other readers to see, but none that PDFium imagined in Chinese."""
    step, least = previous.offset(cell)[0], previous.size / 4
    if not (is_wide(previous.text) and is_wide(cell.text) and 0 < step < 1.1 * previous.size):
        x, y = previous.point(max(min(previous.width, step - least), 0))
        yield previous._replace(text=" ", x=x, y=y, width=least)


def _fitted(text: str, start: Cell, room: float) -> Iterator[Cell]:
    """Set a new text where the old one began: narrower, and then smaller, if it would not fit."""
    widths = [natural_width(character) * start.size for character in text]
    squeeze = min(room / sum(widths), 1) if widths else 1
    size, along = start.size * min(max(squeeze / 0.7, 0.6), 1), 0.0
    for place, (character, width) in enumerate(zip(text, widths, strict=True), 1):
        x, y = start.point(along)
        # The last takes the room that is left, so that readers of the text find no gap after it.
        width = room - along if place == len(text) else width * squeeze
        yield start._replace(text=character, x=x, y=y, width=width, size=size)
        along += width
