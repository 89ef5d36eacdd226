"""Marking the titles in a translator's file, in the way that its format provides."""

import io
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from html import escape
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from spanwright.errors import UsageError
from spanwright.formats import ReadOptions
from spanwright.formats.catalog import FORMATS, by_suffix
from spanwright.formats.detection import format_of
from spanwright.formats.documents import html, xliff
from spanwright.formats.documents.docx.marks import WordFile
from spanwright.formats.documents.xliff import SourceText, Xliff, is_xliff
from spanwright.formats.passages import Output, Record
from spanwright.io.files import InputFile
from spanwright.io.paths import suffix_of
from spanwright.text.document import Document

_BETWEEN_UNITS = "\n\n"  # which no entity crosses
# Formats that Spanwright does not read, but that a translator may ask for.
_OTHER_SUFFIXES = (".odt", ".ods", ".po", ".pptx", ".rtf", ".sdltb", ".tmx", ".xls")


class Title(NamedTuple):
    start: int
    end: int
    note: str = ""  # what the translation should say, if that is not the marked text


Finder = Callable[[Document], Sequence[Title]]


class Marked(NamedTuple):
    data: bytes
    marked: int
    protected_already: int


def mark_titles(source: InputFile, find: Finder, options: ReadOptions) -> Marked:
    """The file with its titles marked. Nothing else in it changes, so a second run changes nothing."""
    format = _format(source, options)
    if format == "xliff":
        return _mark_xliff(source, find)
    return _mark_docx(source, find) if format == "docx" else _mark_html(source, find, options)


def check_name(output: Path, source: InputFile, options: ReadOptions) -> None:
    """Refuse a name for the marked copy that promises another format."""
    format, suffix = _format(source, options), suffix_of(output)
    own = xliff.SUFFIXES if format == "xliff" else FORMATS[format].suffixes
    # Word does not open a document with macros under the name of one without, or the reverse.
    own = (source.suffix,) if format == "docx" and source.suffix in own else own
    is_taken = by_suffix(suffix) or suffix in (*xliff.SUFFIXES, *_OTHER_SUFFIXES)
    if is_taken and suffix not in (*own, source.suffix) and (format, suffix) != ("xliff", ".xml"):
        raise UsageError(
            f"{output}: protect does not convert, and the marked copy of {source.name} is not a {suffix} "
            f"file. Name it {own[0]}, or write a glossary: .csv, .tsv, .xlsx or .tbx."
        )


def source_document(file: Xliff) -> Document:
    """All the source text of an XLIFF file."""
    return _joined([each for each in file.texts if not each.is_copy])[0]


def as_html(text: str, titles: Sequence[Title]) -> str:
    """A plain text as HTML, with its titles marked."""
    parts, done = [], 0
    for start, end, note in titles:
        parts += [
            escape(text[done:start], quote=False),
            html.start_tag("span", _html_attributes(note).items()),
        ]
        parts += [escape(text[start:end], quote=False), "</span>"]
        done = end
    return "".join([*parts, escape(text[done:], quote=False)])


def _html_attributes(note: str) -> dict[str, str]:
    """The attributes of a marked element. The note is a localisation note of W3C's ITS 2.0."""
    return {"translate": "no"} | ({"its-loc-note": note} if note else {})


def _format(source: InputFile, options: ReadOptions) -> str:
    format = "xliff" if is_xliff(source) else format_of(source, options)
    if format not in ("xliff", "html", "docx"):
        raise UsageError(
            f"{source.name}: only XLIFF, HTML and .docx have a mark for text that is not to be translated. "
            "For this file write a glossary, as in -o glossary.csv."
        )
    return format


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
        for title in titles[each]:
            if each.is_protected(title.start, title.end):
                already += not each.is_copy
            else:
                marked += not each.is_copy
                file.protect(each, *title)
    return Marked(file.to_bytes(), marked, already)


def _find_in(texts: Sequence[SourceText], find: Finder) -> dict[SourceText, list[Title]]:
    """The units are read as one document, so that a title which is plain in one is found in the others."""
    document, starts = _joined(texts)
    titles = defaultdict(list)
    for start, end, note in find(document):
        index = bisect_right(starts, start) - 1
        titles[texts[index]].append(Title(start - starts[index], end - starts[index], note))
    return titles


def _joined(texts: Sequence[SourceText]) -> tuple[Document, list[int]]:
    """The texts as one document, and where each starts in it."""
    starts = list(accumulate((len(each.characters) + len(_BETWEEN_UNITS) for each in texts), initial=0))
    italics = (
        (start + a, start + b) for each, start in zip(texts, starts, strict=False) for a, b in each.italics
    )
    return Document(_BETWEEN_UNITS.join(each.text for each in texts), italics=tuple(italics)), starts


def _mark_docx(source: InputFile, find: Finder) -> Marked:
    file = WordFile(source)
    counts = _mark_gaps(file.document, file.untranslatable, find, file.protect)
    return Marked(file.to_bytes(), *counts)


def _mark_html(source: InputFile, find: Finder, options: ReadOptions) -> Marked:
    stream = io.BytesIO()
    records = html.edit(source, options, Output(stream, keep_opaque=True))
    record = next(records)
    assert isinstance(record, Record)

    def protect(start: int, end: int, note: str) -> None:
        record.main.wrap(start, end, attributes=_html_attributes(note))

    counts = _mark_gaps(record.document, record.main.untranslatable, find, protect)
    next(records, None)  # which writes the page
    return Marked(stream.getvalue(), *counts)


def _mark_gaps(
    document: Document,
    protected: Sequence[tuple[int, int]],
    find: Finder,
    protect: Callable[[int, int, str], None],
) -> tuple[int, int]:
    """Protect what is not yet protected of each title, and count the titles with and without such a part."""
    titles, marked = find(document), 0
    for title in titles:
        gaps = _outside(title.start, title.end, protected)
        wanted = [(start, end) for start, end in gaps if document.text[start:end].strip()]
        marked += bool(wanted)
        for number, (start, end) in enumerate(wanted):
            protect(start, end, "" if number else title.note)
    return marked, len(titles) - marked


def _outside(start: int, end: int, ranges: Sequence[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """The parts of a range that lie in none of the sorted ``ranges``."""
    for first, last in ranges[bisect_right(ranges, start, key=lambda each: each[1]) :]:
        if first >= end:
            break
        yield start, max(first, start)
        start = min(last, end)
    yield start, end
