"""HTML, read as a browser shows it and edited in its source, so that the rest stays byte for byte."""

import html
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from html.parser import HTMLParser
from typing import NamedTuple

from spanwright.errors import InputError
from spanwright.formats.annotations import enamex
from spanwright.formats.documents import html_page
from spanwright.formats.documents.html_tables import Tables
from spanwright.formats.documents.text import FORMAT as TEXT
from spanwright.formats.options import ReadOptions, Results, Tally
from spanwright.formats.passages import (
    Edit,
    EscapedPassage,
    Output,
    Passage,
    Record,
    Records,
    Segment,
    apply_edits,
    ranges_of,
    with_note_gaps,
)
from spanwright.formats.protocol import Format
from spanwright.io.files import InputFile
from spanwright.text.document import Document


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_BLOCKS = _names(
    "address article aside blockquote body caption center dd details dialog div dl dt fieldset figcaption "
    "figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main nav ol option p pre section summary "
    "table td textarea th tr ul"
)
_VOID = _names("area base br col embed hr img input link meta param source track wbr")
# Word keeps a page's author and company in <xml>. A phonetic guide, in <rt>, would cut a name in pieces.
_NOT_SHOWN = _names("rp rt script style title xml")
_TEXT_ONLY = _names("option textarea svg math")
_IMAGES = _names("img image picture source")
_EMBEDDED = _names("object embed iframe frame video audio track applet param")
# Elements whose end tag may be left out, and the start tags that then end them.
_ENDED_BY = {
    "p": _BLOCKS - {"option", "textarea"},
    "li": {"li"},
    "dd": {"dd", "dt"},
    "dt": {"dd", "dt"},
    "td": {"td", "th", "tr"},
    "th": {"td", "th", "tr"},
    "tr": {"tr"},
    "option": {"option", "optgroup"},
    "rp": {"rb", "rp", "rt"},
    "rt": {"rb", "rp", "rt"},
}
_PAGE = re.compile(r"\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)?<(!doctype html|html|head|body)\b", re.I | re.S)
_FRAGMENT = re.compile(r"\s*<(div|p|a|span|table|h[1-6]|meta|font|article|section)[\s>]", re.I)
_RAISED_STYLE = re.compile(r"vertical-align\s*:\s*super", re.IGNORECASE)
_ITALIC = _names("i em cite")
_FONT_STYLE = re.compile(r"(?<![\w-])font-style\s*:\s*(\w+)", re.IGNORECASE)
_CLASS_RULE = re.compile(r"\.([\w-]+)(?=\s*[,{])|\{([^{}]*)\}")
_SPACE = " \t\r\n\f"
# A character reference, white space that a browser folds, or words with single spaces between them.
_RUNS = re.compile(rf"(&#?\w{{1,32}};?)|([{_SPACE}]+)|(?:&|[^&{_SPACE}]+(?: [^&{_SPACE}]+)*)", re.ASCII)
_DATA_URL = re.compile(r"data:[\w/+.-]*(?:;[\w=-]+)*;base64,[\w+/=%\s]*", re.ASCII | re.IGNORECASE)


class _Token(NamedTuple):
    start: int
    kind: str  # "start", "empty" (as in <br/>), "end", "text" or "comment"
    tag: str = ""
    attributes: tuple[tuple[str, str | None], ...] = ()


class _Tokeniser(HTMLParser):
    """Notes where each token starts; it ends where the next one does."""

    def __init__(self, markup: str) -> None:
        super().__init__()
        self.tokens: list[_Token] = []
        self._lines = [0, *(match.end() for match in re.finditer("\n", markup))]
        # The parser would search to the end again for every "<" that is never closed.
        last_tag_end = markup.rfind(">") + 1
        self.feed(markup[:last_tag_end])
        self.close()
        if last_tag_end < len(markup):
            self._add("text")

    def _add(self, kind: str, tag: str = "", attributes: list[tuple[str, str | None]] | None = None) -> None:
        if kind != "text" or not self.tokens or self.tokens[-1].kind != "text":
            line, column = self.getpos()
            self.tokens.append(_Token(self._lines[line - 1] + column, kind, tag, tuple(attributes or ())))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._add("start", tag, attrs)

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._add("empty", tag, attrs)

    def handle_endtag(self, tag: str) -> None:
        self._add("end", tag)

    def handle_data(self, data: str) -> None:
        self._add("text")

    def handle_comment(self, data: str) -> None:
        self._add("comment")

    def handle_decl(self, decl: str) -> None:
        self._add("comment")

    handle_pi = unknown_decl = handle_comment


class _Place(NamedTuple):
    """Where a segment of the visible text stands in the source."""

    start: int
    end: int
    literal: bool  # The source is the text itself, and not a reference or folded white space.
    can_wrap: bool


class _Open(NamedTuple):
    """An element that has not ended yet, and what holds for the text in it."""

    tag: str
    translated: bool
    raised: bool
    italic: bool


class _VisibleText(Passage):
    def __init__(
        self, segments: list[Segment], places: dict[Segment, _Place], untranslatable: set[Segment]
    ) -> None:
        super().__init__("text", segments)
        self._places = places
        self._tags: list[Edit] = []
        self.untranslatable = ranges_of(segments, untranslatable.__contains__)

    def wrap(
        self, start: int, end: int, tag: str = "span", attributes: Mapping[str, str] | None = None
    ) -> None:
        ranges: list[list[int]] = []
        for segment, first, last in self.overlapping(start, end):
            place = self._places.get(segment)
            if place is None or not place.can_wrap:
                continue
            a, b = (place.start + first, place.start + last) if place.literal else (place.start, place.end)
            if ranges and ranges[-1][1] == a:
                ranges[-1][1] = b
            elif segment.text[first:last].strip(_SPACE):
                ranges.append([a, b])
        opening = start_tag(tag, list(({"translate": "no"} if attributes is None else attributes).items()))
        for a, b in ranges:
            self._tags.insert(0, (b, b, f"</{tag}>"))  # At one offset, ends come before starts.
            self._tags.append((a, a, opening))

    def source_edits(self) -> list[Edit]:
        edits = list(self._tags)
        for segment, place in self._places.items():
            if place.literal:
                edits += [
                    (place.start + a, place.start + b, html.escape(new, False)) for a, b, new in segment.edits
                ]
            elif segment.edits:
                edits.append((place.start, place.end, html.escape(segment.edited(), False)))
        return edits


def start_tag(tag: str, attributes: Iterable[tuple[str, str | None]], end: str = ">") -> str:
    written = (name if value is None else f'{name}="{html.escape(value)}"' for name, value in attributes)
    return "<" + " ".join([tag, *written]) + end


class Page:
    """A parsed page: its visible text, and its tokens with their ends."""

    def __init__(self, markup: str, name: str) -> None:
        self.markup = markup
        try:
            tokens = _Tokeniser(markup).tokens
        except (AssertionError, ValueError) as error:  # How the parser refuses a broken declaration.
            raise InputError(f"{name}: broken HTML ({error}). Save it again from a browser.") from None
        ends = [*(token.start for token in tokens[1:]), len(markup)]
        self.tags: list[tuple[_Token, int]] = []
        self.unseen: list[tuple[str, int, int]] = []  # Comments, the title, scripts and styles.
        self._segments: list[Segment] = []
        self._places: dict[Segment, _Place] = {}
        self._untranslatable: set[Segment] = set()
        self._open: list[_Open] = []
        self._depth: Counter[str] = Counter()
        self._tables = Tables()
        self._italic_classes = {"italic"}
        for token, end in zip(tokens, ends, strict=False):
            if token.kind == "comment":
                self.unseen.append(("comment", token.start, end))
            elif token.kind == "text":
                self._text(token.start, end)
            else:
                self.tags.append((token, end))
                self._tag(token)
        self._break_line()
        self.visible = _VisibleText(with_note_gaps(self._segments[:-1]), self._places, self._untranslatable)
        self.visible.tables = self._tables.grids(self.visible.segments)

    def _tag(self, token: _Token) -> None:
        self._tables.tag(token.tag, token.kind == "end", token.attributes)
        if token.tag in _BLOCKS or token.tag == "br":
            self._break_line(always=token.tag == "br")
        if token.kind == "end":
            while self._depth[token.tag] and self._close() != token.tag:
                pass
            return
        while self._open and token.tag in _ENDED_BY.get(self._open[-1].tag, ()):
            self._close()
        if token.kind == "start" and token.tag not in _VOID:
            attributes = dict(token.attributes)
            stated = (attributes.get("translate", "inherit") or "yes").lower()
            if "notranslate" in (attributes.get("class") or "").split():
                stated = "no"
            translated = {"yes": True, "no": False}.get(stated, self._translated())
            raised = token.tag == "sup" or bool(_RAISED_STYLE.search(attributes.get("style") or ""))
            italic = self._is_italic(token.tag, attributes)
            self._open.append(_Open(token.tag, translated, raised or self._raised(), italic))
            self._depth[token.tag] += 1

    def _is_italic(self, tag: str, attributes: Mapping[str, str | None]) -> bool:
        """Whether the text in an element stands out by its slant. A whole block does not."""
        around = bool(self._open) and self._open[-1].italic
        if stated := _FONT_STYLE.search(attributes.get("style") or ""):
            return tag not in _BLOCKS and stated[1].lower() in ("italic", "oblique")
        by_class = not self._italic_classes.isdisjoint((attributes.get("class") or "").split())
        return around or tag in _ITALIC or (by_class and tag not in _BLOCKS)

    def _close(self) -> str:
        tag = self._open.pop().tag
        self._depth[tag] -= 1
        return tag

    def _translated(self) -> bool:
        return not self._open or self._open[-1].translated

    def _raised(self) -> bool:
        return bool(self._open) and self._open[-1].raised

    def _break_line(self, always: bool = False) -> None:
        if self._segments and self._segments[-1].text == " ":
            self._segments.pop()
        if self._segments and (always or not self._segments[-1].fixed):
            self._segments.append(Segment("\n", fixed=True))

    def _text(self, start: int, end: int) -> None:
        if hidden := next((tag for tag in sorted(_NOT_SHOWN) if self._depth[tag]), None):
            self.unseen.append((hidden, start, end))
            if hidden == "style":
                self._italic_classes.update(_italic_classes(self.markup[start:end]))
            return
        keeps_space = self._depth["pre"] or self._depth["textarea"]
        can_wrap = not any(self._depth[tag] for tag in _TEXT_ONLY)
        for run in _RUNS.finditer(self.markup, start, end):
            text = html.unescape(run[1]) if run[1] else run[0]
            if run[2] and not keeps_space:
                if not self._segments or self._segments[-1].fixed or self._segments[-1].text == " ":
                    continue
                text = " "
            segment = Segment(text, raised=self._raised(), italic=bool(self._open) and self._open[-1].italic)
            self._segments.append(segment)
            self._tables.text(segment)
            self._places[segment] = _Place(run.start(), run.end(), text == run[0], can_wrap)
            if not self._translated():
                self._untranslatable.add(segment)


def _italic_classes(sheet: str) -> Iterator[str]:
    """The classes that a style sheet sets in italics, which is how editors export them."""
    names = []
    for name, declarations in _CLASS_RULE.findall(sheet):
        if name:
            names.append(name)
            continue
        if (stated := _FONT_STYLE.search(declarations)) and stated[1].lower() == "italic":
            yield from names
        names = []


def read(source: InputFile, options: ReadOptions, tally: Tally) -> Results:
    visible = Page(source.read_text(), source.name).visible
    yield Document(visible.text, id=source.id, italics=visible.italics)


def edit(source: InputFile, options: ReadOptions, output: Output) -> Records:
    page = Page(source.read_text(), source.name)
    edits: list[Edit] = []

    def legible(kind: str, written: str) -> EscapedPassage:
        if not output.keep_opaque:
            written, count = _DATA_URL.subn("data:,", written)
            output.removed.update(["embedded objects"] * count)
        return EscapedPassage(kind, written)

    tags = []
    for token, end in page.tags:
        if not output.keep_opaque and token.tag in _IMAGES | _EMBEDDED:
            edits.append((token.start, end, ""))
            if token.kind != "end" and token.tag not in ("picture", "source", "track", "param"):
                output.removed["images" if token.tag in _IMAGES else "embedded objects"] += 1
        elif token.attributes:
            tags.append(
                (token, end, [legible(f"attribute {name}", value or "") for name, value in token.attributes])
            )
    unseen = []
    for kind, start, end in page.unseen:
        if kind in ("rp", "rt") and not output.keep_opaque:  # It spells a name that may be masked.
            edits.append((start, end, ""))
            output.removed.update(["phonetic guides"] * (kind == "rt"))
        else:
            unseen.append((start, end, legible(kind, page.markup[start:end])))

    others = [passage for *_, passage in unseen] + [value for *_, values in tags for value in values]
    document = Document(page.visible.text, id=source.id, italics=page.visible.italics)
    record = Record(source.name, document, page.visible, [other for other in others if other.text.strip()])
    yield record
    if record.dropped:
        return

    edits += page.visible.source_edits()
    edits += [(start, end, passage.written(html.escape)) for start, end, passage in unseen]
    for token, end, values in tags:
        attributes = [
            (name, old and value.written())
            for (name, old), value in zip(token.attributes, values, strict=True)
        ]
        if tuple(attributes) != token.attributes:
            edits.append(
                (token.start, end, start_tag(token.tag, attributes, "/>" if token.kind == "empty" else ">"))
            )
    # A page in plain ASCII may declare any encoding, or none, so it stays in ASCII.
    encoding = "ascii" if source.encoding == "utf-8" and page.markup.isascii() else str(source.encoding)
    output.stream.write(apply_edits(page.markup, edits).encode(encoding, "xmlcharrefreplace"))


def detect(source: InputFile, options: ReadOptions) -> bool:
    """Whether it is a whole page, or a fragment that is not named as text and holds no entity tags."""
    if _PAGE.match(source.head_text):
        return True
    is_fragment = _FRAGMENT.match(source.head_text) and source.suffix not in TEXT.suffixes
    return bool(is_fragment) and not enamex.detect(source, options)


FORMAT = Format((".html", ".htm", ".xhtml"), read, detect, html_page.write, edit, one_document=True)
