"""Marks in a Word document that say "do not translate": a character style, and a comment for a note."""

import io
import posixpath
from collections import defaultdict
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import count, groupby

from lxml import etree

from spanwright.formats.documents.docx.package import Package
from spanwright.formats.documents.docx.styles import attribute, is_on
from spanwright.formats.documents.docx.text import PRESERVE, WordText, main_passage
from spanwright.formats.passages import ranges_of
from spanwright.formats.xml import Element, local_name
from spanwright.io.files import InputFile
from spanwright.text.document import Document

STYLE_NAME = "Do Not Translate"
# Word refuses a run whose properties are out of the schema's order.
_ORDER = (
    "ins", "del", "moveFrom", "moveTo", "rStyle", "rFonts", "b", "bCs", "i", "iCs", "caps", "smallCaps",
    "strike", "dstrike", "outline", "shadow", "emboss", "imprint", "noProof", "snapToGrid", "vanish",
    "webHidden", "color", "spacing", "w", "kern", "position", "sz", "szCs", "highlight", "u", "effect", "bdr",
    "shd", "fitText", "vertAlign", "rtl", "cs", "em", "lang", "eastAsianLayout", "specVanish", "oMath",
)  # fmt: skip
_TOGGLES = ("b", "bCs", "i", "iCs", "caps", "smallCaps", "strike", "outline", "shadow", "emboss", "imprint")
_WITHOUT_COMMENTS = ("{*}hdr", "{*}ftr", "{*}txbxContent")


@dataclass(eq=False)
class _Mark:
    note: str
    runs: list[Element] = field(default_factory=list)


class WordFile:
    """A .docx whose text can be put into the style ``STYLE_NAME``. It looks as it did before."""

    def __init__(self, source: InputFile) -> None:
        self._package = package = Package(source)
        text = WordText(package)
        self._main, self._styles = main_passage(package, text), text.styles
        self._body = package.related("", "officeDocument")[0]
        self._namespace = str(etree.QName(package.tree(self._body)).namespace)
        self._elements = {segment: element for element, segment in text.segments.items()}
        self._marks: list[_Mark] = []
        self._ranges: dict[Element, list[tuple[int, int, _Mark]]] = defaultdict(list)

        ids = {attribute(each.find("{*}name")).casefold(): id for id, each in self._styles.by_id.items()}
        unused = (f"DoNotTranslate{number or ''}" for number in count())
        self._style = ids.get(STYLE_NAME.casefold()) or next(
            id for id in unused if id not in self._styles.by_id
        )
        self.document = Document(self._main.text, italics=self._main.italics)
        styled = {
            segment
            for segment, element in self._elements.items()
            if attribute(_parent(element).find("{*}rPr/{*}rStyle")) == self._style
        }
        self.untranslatable = ranges_of(self._main.segments, styled.__contains__)

    def protect(self, start: int, end: int, note: str = "") -> None:
        """Mark a range of the document's text. Call it in text order, for ranges that do not overlap."""
        self._marks.append(mark := _Mark(note))
        for segment, first, last in self._main.overlapping(start, end):
            element = self._elements.get(segment)
            if element is not None and _parent(element).tag == self._tag("r"):  # and so not in a formula
                self._ranges[element].append((first, last, mark))

    def to_bytes(self) -> bytes:
        for run in dict.fromkeys(map(_parent, self._ranges)):
            self._split(run)
        if self._ranges and self._style not in self._styles.by_id:
            style = self._new("style", type="character", customStyle="1", styleId=self._style)
            style.extend([self._new("name", val=STYLE_NAME), self._new("qFormat")])
            self._part("styles").append(style)
        self._add_comments()
        stream = io.BytesIO()
        self._package.save(stream)
        return stream.getvalue()

    def _split(self, run: Element) -> None:
        """Replace a run by one for each stretch of it that is marked or unmarked."""
        properties = run.findall("{*}rPr")
        pieces = [piece for child in run if child not in properties for piece in self._pieces(child)]
        for mark, group in groupby(pieces, lambda piece: piece[1]):
            new = run.makeelement(run.tag, {str(name): str(value) for name, value in run.items()})
            new.extend([*map(deepcopy, properties), *(element for element, _ in group)])
            run.addprevious(new)
            if mark:
                self._restyle(new)
                mark.runs.append(new)
        _parent(run).remove(run)

    def _pieces(self, element: Element) -> Iterator[tuple[Element, _Mark | None]]:
        ranges, text, done = self._ranges.get(element, []), element.text or "", 0
        if not (ranges and text):
            yield element, ranges[0][2] if ranges else None
            return
        for first, last, mark in [*ranges, (len(text), len(text), None)]:
            for words, of_words in ((text[done:first], None), (text[first:last], mark)):
                if words:
                    yield self._text(words), of_words
            done = last

    def _restyle(self, run: Element) -> None:
        """Give a run our style. It can have only one, so what its old one set becomes its own formatting."""
        settings = {name: deepcopy(each) for name, each in self._styles.of_run(run).items()}
        around = self._styles.of_paragraph(next(run.iterancestors("{*}p")))
        for name in settings.keys() & _TOGGLES:
            settings[name] = self._new(name, val=str(int(is_on(settings[name]) != is_on(around.get(name)))))
        settings.pop("rPrChange", None)
        by_tag = {each.tag: each for each in (*settings.values(), *run.findall("{*}rPr/*"))}
        by_tag[self._tag("rStyle")] = self._new("rStyle", val=self._style)
        places = {self._tag(name): place for place, name in enumerate(_ORDER)}
        properties = self._new("rPr")
        properties.extend(sorted(by_tag.values(), key=lambda each: places.get(each.tag, len(places))))
        run[:] = [properties, *(each for each in run if local_name(each.tag) != "rPr")]

    def _add_comments(self) -> None:
        marks = [
            mark
            for mark in self._marks
            if mark.note and mark.runs and next(mark.runs[0].iterancestors(*_WITHOUT_COMMENTS), None) is None
        ]
        if not marks:
            return
        comments = self._part("comments")
        taken = {attribute(each, "id") for each in comments}
        for mark, id in zip(marks, (id for id in map(str, count()) if id not in taken), strict=False):
            content = self._new("p", self._new("r", self._text(mark.note)))
            comments.append(self._new("comment", content, id=id, author="Spanwright"))
            mark.runs[0].addprevious(self._new("commentRangeStart", id=id))
            mark.runs[-1].addnext(self._new("r", self._new("commentReference", id=id)))
            mark.runs[-1].addnext(self._new("commentRangeEnd", id=id))

    def _part(self, kind: str) -> Element:
        """The root of the document's styles or comments, which are added if it has none."""
        if not self._package.related(self._body, kind):
            names = (posixpath.join(posixpath.dirname(self._body), f"{kind}{n or ''}.xml") for n in count())
            name = next(name for name in names if name not in self._package.parts)
            self._package.add(self._body, kind, name, self._new(kind))
        return self._package.tree(self._package.related(self._body, kind)[0])

    def _text(self, words: str) -> Element:
        element = self._new("t")
        element.text = words
        element.set(PRESERVE, "preserve")
        return element

    def _new(self, name: str, /, *children: Element, **attributes: str) -> Element:
        named = {self._tag(key): value for key, value in attributes.items()}
        element = etree.Element(self._tag(name), named, nsmap={"w": self._namespace})
        element.extend(children)
        return element

    def _tag(self, name: str) -> str:
        return f"{{{self._namespace}}}{name}"


def _parent(element: Element) -> Element:
    parent = element.getparent()
    assert parent is not None
    return parent
