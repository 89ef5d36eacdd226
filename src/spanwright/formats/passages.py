"""Text that can be edited where it stands in its file. ``editable`` says how to use it."""

import html
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import IO
from urllib.parse import quote, unquote_to_bytes

from spanwright.errors import InputError
from spanwright.text.document import Document, Ranges, Span
from spanwright.text.spacing import note_gaps

Edit = tuple[int, int, str]
# Rows of cells, as ranges of a passage's text. A merged cell stands in every place of the grid that it
# covers, and an empty place has an empty range.
Table = list[list[tuple[int, int]]]


def apply_edits(text: str, edits: Sequence[Edit]) -> str:
    """Replace ranges. Where two overlap, all that either covers goes, and the earlier one's text stands."""
    parts, done = [], 0
    for start, end, new in sorted(edits, key=lambda edit: edit[0]):
        if start >= done:
            parts += [text[done:start], new]
        done = max(done, end)
    return "".join([*parts, text[done:]])


@dataclass(slots=True, eq=False)
class Segment:
    """The text of one run, node or cell. A fixed segment is structure, such as the end of a paragraph."""

    text: str
    fixed: bool = False
    raised: bool = False
    italic: bool = False
    edits: list[Edit] = field(default_factory=list)

    def edited(self, escape: Callable[[str], str] = str) -> str:
        if not self.edits:
            return self.text
        return apply_edits(self.text, [(start, end, escape(new)) for start, end, new in self.edits])


def ranges_of(segments: Sequence[Segment], is_wanted: Callable[[Segment], bool]) -> list[tuple[int, int]]:
    """Where the wanted segments stand in the joined text. Neighbours make one range."""
    ranges: list[tuple[int, int]] = []
    start = 0
    for segment in segments:
        if segment.text and is_wanted(segment):
            joins = ranges and ranges[-1][1] == start
            ranges.append((ranges.pop()[0] if joins else start, start + len(segment.text)))
        start += len(segment.text)
    return ranges


def with_note_gaps(segments: Sequence[Segment]) -> list[Segment]:
    """The segments, with a space wherever a raised one would otherwise join a word."""
    starts = list(accumulate((len(segment.text) for segment in segments), initial=0))
    raised = ranges_of(segments, lambda segment: segment.raised)
    gaps = set(note_gaps("".join(segment.text for segment in segments), raised)) if raised else set()
    spaced = []
    for segment, start in zip(segments, starts, strict=False):
        if segment.text and start in gaps:
            spaced.append(Segment(" ", fixed=True))
        spaced.append(segment)
    return spaced


class Passage:
    """A stretch of text, which may lie in many runs, nodes or cells."""

    def __init__(self, kind: str, segments: Sequence[Segment]) -> None:
        self.kind = kind  # What it is, in words: "text", "comment", "field title".
        self.text = "".join(segment.text for segment in segments)
        self.segments = segments
        self.untranslatable: list[tuple[int, int]] = []  # In HTML, the ranges under translate="no".
        self.tables: list[Table] = []  # In the main text of a .docx, .doc or HTML file.
        self.read_by_ocr = False  # Then some of its characters may be wrong.
        self._starts = list(accumulate((len(segment.text) for segment in segments), initial=0))

    @classmethod
    def of(cls, kind: str, text: str) -> "Passage":
        return cls(kind, [Segment(text)])

    def replace(self, start: int, end: int, new: str) -> None:
        """Replace ``text[start:end]``. Offsets always refer to ``text``, which stays as it was read.

        The new text takes the formatting of the range's first character. Ends of paragraphs and cells
        inside the range stay.
        """
        for segment, first, last in self.overlapping(start, end):
            if not segment.fixed:
                segment.edits.append((first, last, new))
                new = ""

    def wrap(
        self, start: int, end: int, tag: str = "span", attributes: Mapping[str, str] | None = None
    ) -> None:
        """Put an element around a range, by default ``<span translate="no">``."""
        raise TypeError("Only the main text of an HTML file can hold an element.")

    @property
    def italics(self) -> Ranges:
        """The runs that are set in italics, in the main text of a .docx or HTML file."""
        return tuple(ranges_of(self.segments, lambda segment: segment.italic))

    @property
    def edited(self) -> str:
        """The text with the replacements so far."""
        return "".join(segment.edited() for segment in self.segments)

    @property
    def changed(self) -> bool:
        return any(segment.edits for segment in self.segments)

    def overlapping(self, start: int, end: int) -> Iterator[tuple[Segment, int, int]]:
        """Each segment that a range touches, with the part of it that the range covers."""
        if not 0 <= start < end <= len(self.text):
            raise ValueError(f"{start}-{end} is not a range in a text of {len(self.text)} characters.")
        index = bisect_right(self._starts, start) - 1
        while self._starts[index] < end:
            segment, offset = self.segments[index], self._starts[index]
            if segment.text:
                yield segment, max(start - offset, 0), min(end - offset, len(segment.text))
            index += 1

    def moved(self, spans: Sequence[Span]) -> list[Span]:
        """Spans of ``text`` as spans of ``edited``. One that an edit cuts grows to hold the new text."""
        if not spans:
            return []
        # Per character boundary: where a span that starts there now starts, and one that ends there ends.
        starts: list[int] = []
        ends = [0]
        length = 0
        for segment in self.segments:
            done = 0
            for first, last, new in [
                *sorted(segment.edits, key=lambda edit: edit[0]),
                (len(segment.text),) * 2 + ("",),
            ]:
                kept = max(first - done, 0)
                starts += range(length, length + kept)
                ends += range(length + 1, length + kept + 1)
                length += kept
                gone = max(last - max(first, done), 0)
                starts += [length] * gone
                length += len(new) if first >= done else 0
                ends += [length] * gone
                done = max(done, last)
        text = self.edited
        ranges = ((span, starts[span.start], ends[span.end]) for span in spans)
        return [span._replace(start=a, end=b, text=text[a:b]) for span, a, b in ranges if a < b]


_ESCAPES = re.compile(r"((?:%[0-9A-Fa-f]{2})+|(?:\\u[0-9A-Fa-f]{4})+|(?:&#[xX]?[0-9A-Fa-f]{1,7};)+)")


class EscapedPassage(Passage):
    r"""A link, a script or a field's value, with ``%E7%8E%8B``, ``\u738b`` and ``&#29579;`` made legible."""

    def __init__(self, kind: str, written: str) -> None:
        self._written = _ESCAPES.split(written)  # The odd ones are escapes.
        texts = [_unescape(part) if index % 2 else part for index, part in enumerate(self._written)]
        super().__init__(kind, [Segment(text) for text in texts])

    def written(self, escape: Callable[[str], str] = str) -> str:
        """The edited text, escaped as it was. ``escape`` is applied to new text outside the escapes."""
        parts = list(self._written)
        for index, segment in enumerate(self.segments):
            if segment.edits:
                parts[index] = (
                    _escape(segment.edited(), parts[index][0]) if index % 2 else segment.edited(escape)
                )
        return "".join(parts)


def _unescape(escaped: str) -> str:
    if escaped[0] == "&":
        return html.unescape(escaped)
    if escaped[0] == "\\":
        return bytes.fromhex(escaped.replace("\\u", "")).decode("utf-16-be", "surrogatepass")
    try:
        return unquote_to_bytes(escaped).decode()
    except UnicodeDecodeError:  # Older Chinese sites escape the bytes of GBK.
        return unquote_to_bytes(escaped).decode("gb18030", "replace")


def _escape(text: str, mark: str) -> str:
    if mark == "&":
        return "".join(f"&#{ord(character)};" for character in text)
    if mark == "\\":
        return re.sub("....", r"\\u\g<0>", text.encode("utf-16-be", "surrogatepass").hex())
    return quote(text, safe="")


@dataclass(eq=False)
class Record:
    """One document of a file, with all the text that travels with it."""

    where: str  # For messages: "cases.csv, line 7".
    document: Document  # As read_documents gives it; its text is main.text.
    main: Passage
    others: list[Passage] = field(default_factory=list)
    is_frame: bool = False  # Not a document, but what surrounds the rows of a table.
    dropped: bool = False
    renamed: Mapping[str, str] = field(default_factory=dict)  # New names of fields, for JSON and Parquet.
    # The next rows, where they have been read already: for work that is faster on many texts at once.
    upcoming: "Sequence[Record]" = field(default=(), repr=False)

    @property
    def passages(self) -> list[Passage]:
        return [self.main, *self.others]

    def drop(self) -> None:
        """Leave the record out of the output."""
        self.dropped = True


def frame_record(where: str, id: str, others: list[Passage]) -> Record:
    return Record(where, Document("", id=id), Passage.of("text", ""), others, is_frame=True)


@dataclass
class Output:
    """Where a format's ``edit`` writes. It yields each record, and writes it when it is resumed."""

    stream: IO[bytes]
    keep_opaque: bool = False
    removed: Counter[str] = field(default_factory=Counter)


Records = Iterator[Record | InputError]
