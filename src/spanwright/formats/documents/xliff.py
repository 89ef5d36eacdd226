"""XLIFF 1.2 and 2.x: the source text of each unit, and marks on it that say "do not translate".

Marks are put into the file's own bytes, so all else, vendors' extensions included, stays exactly as it is.
"""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count, groupby
from typing import NamedTuple
from xml.parsers import expat
from xml.sax.saxutils import quoteattr

from spanwright.errors import InputError
from spanwright.formats.documents.xliff_codes import PAIRED, STARTS, italic_codes
from spanwright.formats.xml import local_name, parse_xml
from spanwright.io.files import InputFile
from spanwright.text.document import Ranges
from spanwright.text.spacing import would_join

SUFFIXES = (".xlf", ".xliff", ".xlif", ".sdlxliff", ".mqxliff", ".mxliff", ".txlf")
_ROOT = re.compile(r"\s*(<\?.*?\?>\s*|<!--.*?-->\s*|<!DOCTYPE[^>]*>\s*)*+<(\w+:)?xliff[\s>]", re.DOTALL)
_NATIVE_CODE = ("bpt", "ept", "ph", "it")  # What stands in these is the original format's markup.
_PLACEHOLDERS = ("x", "ph")
_ENDS = ("ept", "ex", "ec")
_SHORTEST_WORD = 3  # H2O and CO2 stay whole.
_SPACE = " \t\r\n"
_MARKS_OF_BYTE_ORDER = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


@dataclass(eq=False)
class _Element:
    name: str  # empty if it is not XLIFF's
    prefix: str
    parent: "_Element | None"
    translate: tuple[int, bool]  # where that was last stated, and whether its text is to be translated
    keeps_space: bool
    is_segment: bool
    italic: bool
    start: int
    content_start: int = -1
    content_end: int = -1
    end: int = -1
    text: "SourceText | None" = None  # the text that its content belongs to


class _Character(NamedTuple):
    """One character of a text, and the bytes that it is written in."""

    text: str
    start: int
    end: int
    element: _Element
    section: int  # the number of its CDATA section, or zero
    translate: bool
    stated_at: int  # where the element or marker that says so starts
    italic: bool


@dataclass(eq=False)
class SourceText:
    """The source of a unit, or of a sub-flow in it. A ``<seg-source>`` is a copy of its unit's source."""

    is_copy: bool = False
    characters: list[_Character] = field(default_factory=list)
    open_italics: set[str] = field(default_factory=set)  # while it is read: the ids of the codes

    @property
    def text(self) -> str:
        return "".join(character.text for character in self.characters)

    @property
    def italics(self) -> Ranges:
        runs = groupby(range(len(self.characters)), lambda index: self.characters[index].italic)
        return tuple((run[0], run[-1] + 1) for run in (list(run) for italic, run in runs if italic))

    def is_protected(self, start: int, end: int) -> bool:
        return not any(each.translate and each.text.strip() for each in self.characters[start:end])


def is_xliff(source: InputFile) -> bool:
    return source.suffix in SUFFIXES or bool(source.encoding and _ROOT.match(source.head_text))


class Xliff:
    def __init__(self, source: InputFile) -> None:
        data = source.read_bytes()
        if source.stated_encoding:  # The parser does not know all of Python's names for them.
            root = parse_xml(source.read_text().encode(), source.name, "utf-8")
        else:
            root = parse_xml(data, source.name)
        version = root.get("version", "")
        if local_name(root.tag) != "xliff" or not version.startswith(("1.", "2.")):
            raise InputError(f'{source.name}: not XLIFF. It must start with <xliff version="1.2"> or "2.x".')
        declared = source.stated_encoding or root.getroottree().docinfo.encoding or "utf-8"
        self._encoding = _MARKS_OF_BYTE_ORDER.get(data[:2], declared)
        self._is_version_2 = version.startswith("2.")
        holder = root if self._is_version_2 else next(root.iter("{*}file"), root)
        self.source_language = holder.get("srcLang") or holder.get("source-language")
        self.target_language = holder.get("trgLang") or holder.get("target-language")
        taken = {element.get("id") for element in root.iter("*")}
        self._ids = (name for name in map("p{}".format, count(1)) if name not in taken)
        self._insertions: list[tuple[int, str]] = []
        try:
            self._data = data.decode(self._encoding).encode()
            namespace = root.nsmap.get(root.prefix, "")
            self.texts = _Reader(self._data, namespace, self._is_version_2, italic_codes(root)).texts
        except (UnicodeError, LookupError, expat.ExpatError) as error:
            raise InputError(f"{source.name}: unreadable XML ({error}). Save it as UTF-8.") from None

    def protect(self, source: SourceText, start: int, end: int, note: str = "") -> None:
        """Mark ``source.text[start:end]``. Call it in text order, for ranges that do not overlap.

        The note becomes the mark's ``comment`` in version 1.2, and the ``value`` of a term in version 2.
        """
        names = ' type="term" value=' if self._is_version_2 else " comment="
        extra = names + quoteattr(note) if note else ""
        # A translate="yes" within a mark would overrule it, so each stretch gets a mark of its own.
        for _, stretch in groupby(source.characters[start:end], lambda character: character.stated_at):
            characters = list(stretch)
            visible = [index for index, each in enumerate(characters) if each.translate and each.text.strip()]
            if visible:
                self._mark(characters[visible[0] : visible[-1] + 1], extra)
                extra = ""

    def _mark(self, characters: list[_Character], extra: str) -> None:
        if self._wrap(characters, extra):
            return
        if self._is_version_2:
            first, last, id = characters[0], characters[-1], next(self._ids)
            opening = f'<{first.element.prefix}sm id="{id}" translate="no"{extra}/>'
            self._insert(first.start, opening, first.section)
            self._insert(last.end, f'<{last.element.prefix}em startRef="{id}"/>', last.section)
            return
        # Version 1.2 has no marker that may cross an element, so each part gets its own.
        for _, part in groupby(characters, lambda character: character.element):
            visible = [each for each in part if each.text.strip()]
            if visible:
                self._wrap(visible, extra)
                extra = ""

    def to_bytes(self) -> bytes:
        parts, done = [], 0
        for offset, markup in sorted(self._insertions, key=lambda insertion: insertion[0]):
            parts += [self._data[done:offset], markup.encode()]
            done = offset
        return b"".join([*parts, self._data[done:]]).decode().encode(self._encoding, "xmlcharrefreplace")

    def _wrap(self, characters: list[_Character], extra: str) -> bool:
        """Put one element around the characters, if that can be well formed."""
        first, last = characters[0], characters[-1]
        ends = dict(_edges(last, is_start=False))
        for element, start in _edges(first, is_start=True):
            if element in ends and len({_segment(each.element) for each in characters}) == 1:
                mark = f'id="{next(self._ids)}" translate="no"' if self._is_version_2 else 'mtype="protected"'
                self._insert(start, f"<{element.prefix}mrk {mark}{extra}>", first.section)
                self._insert(ends[element], f"</{element.prefix}mrk>", last.section)
                return True
        return False

    def _insert(self, offset: int, markup: str, section: int) -> None:
        self._insertions.append((offset, f"]]>{markup}<![CDATA[" if section else markup))


def _edges(character: _Character, *, is_start: bool) -> Iterator[tuple[_Element, int]]:
    """Where a mark can stand: at the character, or outside the inline elements that start or end with it."""
    element, offset = character.element, character.start if is_start else character.end
    yield element, offset
    while element.parent and element.name in ("g", "pc", "mrk") and not element.is_segment:
        if offset != (element.content_start if is_start else element.content_end):
            break
        element, offset = element.parent, element.start if is_start else element.end
        yield element, offset


def _segment(element: _Element | None) -> _Element | None:
    while element and not element.is_segment:
        element = element.parent
    return element


class _Reader:
    """Walks the file once. Expat tells where each event starts, and it ends where the next one does."""

    def __init__(self, data: bytes, namespace: str, is_version_2: bool, italic_codes: set[int]) -> None:
        self.texts: list[SourceText] = []
        self._data, self._namespace, self._is_version_2 = data, namespace, is_version_2
        self._element = _Element("", "", None, (0, True), False, False, False, 0)
        self._markers: dict[str, tuple[int, bool]] = {}  # the open <sm> that say whether to translate
        self._unit = SourceText()
        events: list[tuple[int, str, str, dict[str, str]]] = []
        parser = expat.ParserCreate("utf-8", namespace_separator="\t")
        parser.namespace_prefixes = True

        def note(kind: str, value: str = "", attributes: dict[str, str] | None = None) -> None:
            events.append((parser.CurrentByteIndex, kind, value, attributes or {}))

        parser.StartElementHandler = lambda name, attributes: note("start", name, attributes)
        parser.EndElementHandler = lambda name: note("end")
        parser.CharacterDataHandler = lambda text: note("text", text)
        parser.StartCdataSectionHandler = lambda: note("cdata")
        parser.EndCdataSectionHandler = lambda: note("cdata end")
        parser.DefaultHandler = lambda text: note("other")
        parser.Parse(data, True)

        section, numbers = 0, count()
        ends = [*(event[0] for event in events[1:]), len(data)]
        for (start, kind, value, attributes), end in zip(events, ends, strict=True):
            if kind == "start":
                self._open(value, attributes, start, end, next(numbers) in italic_codes)
            elif kind == "end":
                self._element.content_end, self._element.end = start, end
                self._element = self._element.parent or self._element
            elif kind == "text":
                self._text(value, start, end, section)
            elif kind != "other":
                section = start if kind == "cdata" else 0

    def _open(self, qualified: str, attributes: dict[str, str], start: int, end: int, italic: bool) -> None:
        namespace, name, prefix = (
            [*qualified.split("\t"), ""][:3] if "\t" in qualified else ("", qualified, "")
        )
        name = name if namespace == self._namespace else ""
        parent = self._element
        if name == "cp" and re.fullmatch("0*(10|[0-9A-Fa-f])?[0-9A-Fa-f]{1,4}", attributes.get("hex", "")):
            self._add(chr(int(attributes["hex"], 16)), start, start, 0)
        elif name in _PLACEHOLDERS:
            self._add(" ", start, start, 0)  # A line break, a variable or a picture parts two words.
        stated = {"yes": True, "no": False}.get(attributes.get("translate", ""))
        if name == "mrk" and attributes.get("mtype") == "protected":
            stated = False
        if name == "sm" and stated is not None:
            self._markers[attributes.get("id", "")] = start, stated
        elif name == "em":
            self._markers.pop(attributes.get("startRef", ""), None)
        elif name == "unit":
            self._markers, self._unit = {}, SourceText()
            self.texts.append(self._unit)
        pair = attributes.get("rid") or attributes.get("startRef") or attributes.get("id", "")
        if parent.text and italic and name in STARTS:
            parent.text.open_italics.add(pair)
        elif parent.text and name in _ENDS:
            parent.text.open_italics.discard(pair)
        space = attributes.get("http://www.w3.org/XML/1998/namespace\tspace\txml")
        self._element = _Element(
            name,
            prefix and f"{prefix}:",
            parent,
            translate=parent.translate if stated is None else (start, stated),
            keeps_space=parent.keeps_space if space is None else space == "preserve",
            is_segment=name == "segment" or (name == "mrk" and attributes.get("mtype") == "seg"),
            italic=parent.italic or (italic and name in PAIRED),
            start=start,
            content_start=end,
            text=self._text_of(name, parent),
        )
        if name == "source" and self._element.text is self._unit and self._unit.characters:
            self._add(" ", end, end, 0)  # No word goes on from one segment into the next.

    def _text_of(self, name: str, parent: _Element) -> SourceText | None:
        if name == "source" and parent.name in ("segment", "ignorable") and self._is_version_2:
            return self._unit
        in_unit = name in ("source", "seg-source") and parent.name == "trans-unit"
        host = parent.parent.text if name == "sub" and parent.parent else None
        if in_unit or host:
            self.texts.append(SourceText(host.is_copy if host else name == "seg-source"))
            return self.texts[-1]
        return parent.text if name and name not in _NATIVE_CODE else None

    def _text(self, text: str, start: int, end: int, section: int) -> None:
        if self._element.text is None:
            return
        if self._data[start:end] != text.encode():  # a reference such as &amp;, or CR LF
            self._add(text, start, end, section)
            return
        for character in text:
            end = start + len(character.encode())
            self._add(character, start, end, section)
            start = end

    def _add(self, text: str, start: int, end: int, section: int) -> None:
        element = self._element
        if element.text is None:
            return
        characters = element.text.characters
        if text in _SPACE and not element.keeps_space:
            if characters and characters[-1].text == " ":
                return
            text = " "
        stated_at, translate = max([element.translate, *self._markers.values()])
        state = element, section, translate, stated_at, element.italic or bool(element.text.open_italics)
        # An inline code seldom says what it stands for. Between a word and a number it is a note's mark.
        if text.isdigit() and characters and b"<" in self._data[characters[-1].end : start]:
            word = "".join(each.text for each in characters[-_SHORTEST_WORD:])
            if len(word) == _SHORTEST_WORD and word.isalpha() and would_join(word[-1], text):
                characters.append(_Character(" ", start, start, *state))
        characters.append(_Character(text, start, end, *state))
