"""Finding the titles in a translator's file, and marking them there."""

import io
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from spanwright.errors import UsageError
from spanwright.formats import ReadOptions
from spanwright.formats.detection import format_of
from spanwright.formats.documents.xliff import SourceText, Xliff, is_xliff
from spanwright.formats.editable import Record, open_editable
from spanwright.io.atomic import compressed
from spanwright.io.files import InputFile
from spanwright.text.document import Document

Finder = Callable[[str], Document]

_BETWEEN_UNITS = "\n\n"  # which no entity crosses


class Marked(NamedTuple):
    data: bytes
    marked: int
    protected_already: int


def mark_titles(source: InputFile, find: Finder, options: ReadOptions) -> Marked:
    """The file with its titles marked. Nothing else in it changes, so a second run changes nothing."""
    if is_xliff(source):
        return _mark_xliff(source, find)
    if format_of(source, options) != "html":
        raise UsageError(
            f"{source.name}: only XLIFF and HTML have a mark for text that is not to be translated. "
            "For this file write a glossary, as in -o glossary.csv."
        )
    return _mark_html(source, find, options)


def source_text(source: InputFile) -> str:
    """All the source text of an XLIFF file."""
    return _joined([each for each in Xliff(source).texts if not each.is_copy])


def _mark_xliff(source: InputFile, find: Finder) -> Marked:
    file = Xliff(source)
    originals = [each for each in file.texts if not each.is_copy]
    titles = _find_in(originals, find)
    # A <seg-source> must say what its <source> says, so it gets the same marks.
    latest: dict[str, SourceText] = {}
    for each in file.texts:
        if not each.is_copy:
            latest[each.text] = each
        elif each.text in latest:
            titles[each] = titles[latest[each.text]]
        else:
            titles |= _find_in([each], find)
    marked = already = 0
    for each in file.texts:
        for start, end in titles[each]:
            if each.is_protected(start, end):
                already += not each.is_copy
            else:
                marked += not each.is_copy
                file.protect(each, start, end)
    stream = io.BytesIO()
    with compressed(stream, source.id) as target:
        target.write(file.to_bytes())
    return Marked(stream.getvalue(), marked, already)


def _find_in(texts: Sequence[SourceText], find: Finder) -> dict[SourceText, list[tuple[int, int]]]:
    """The units are read as one document, so that a title which is plain in one is found in the others."""
    starts = list(accumulate((len(each.characters) + len(_BETWEEN_UNITS) for each in texts), initial=0))
    titles = defaultdict(list)
    for span in find(_joined(texts)).spans:
        index = bisect_right(starts, span.start) - 1
        titles[texts[index]].append((span.start - starts[index], span.end - starts[index]))
    return titles


def _joined(texts: Sequence[SourceText]) -> str:
    return _BETWEEN_UNITS.join(each.text for each in texts)


def _mark_html(source: InputFile, find: Finder, options: ReadOptions) -> Marked:
    outcomes: list[bool] = []

    def mark(record: Record) -> None:
        page = record.main
        for span in find(page.text).spans:
            gaps = _outside(span.start, span.end, page.untranslatable)
            wanted = [(start, end) for start, end in gaps if page.text[start:end].strip()]
            outcomes.append(bool(wanted))
            for start, end in wanted:
                page.wrap(start, end)

    stream = io.BytesIO()
    open_editable(source, options).rewrite(mark, stream, keep_opaque=True)
    return Marked(stream.getvalue(), sum(outcomes), len(outcomes) - sum(outcomes))


def _outside(start: int, end: int, ranges: Sequence[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """The parts of a range that lie in none of the sorted ``ranges``."""
    for first, last in ranges[bisect_right(ranges, start, key=lambda each: each[1]) :]:
        if first >= end:
            break
        yield start, max(first, start)
        start = min(last, end)
    yield start, end
