"""The text of a Word document, with its tables, and the element that each piece of it stands in."""

import re

from spanwright.errors import InputError
from spanwright.formats.documents.docx.package import Package
from spanwright.formats.documents.docx.styles import Styles, attribute
from spanwright.formats.passages import Passage, Segment, Table, with_note_gaps
from spanwright.formats.xml import Element, local_name

_STORIES = ("footnotes", "endnotes", "header", "footer")  # What follows the body in the text.
_MARKS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n"}
_NO_TEXT = ("pPr", "rPr", "txbxContent", "rt")  # Text boxes and phonetic guides are read apart.
_RAISED = ("superscript", "FootnoteReference", "EndnoteReference")
PRESERVE = "{http://www.w3.org/XML/1998/namespace}space"


class WordText:
    """Builds passages from paragraphs, and remembers the element that each segment came from."""

    def __init__(self, package: Package) -> None:
        self.styles = Styles(package)
        self.segments: dict[Element, Segment] = {}

    def line(self, paragraph: Element, before_changes: bool = False) -> list[Segment]:
        """A paragraph with its tracked changes accepted, or as it was before them."""
        skipped = (*_NO_TEXT, *(("moveTo",) if before_changes else ("del", "moveFrom")))
        line = []
        waiting = list(reversed(paragraph))
        while waiting:
            element = waiting.pop()
            name = local_name(element.tag)
            if name == "t" or (name == "delText" and before_changes):
                italic = self.styles.is_italic(element, paragraph)
                segment = Segment(element.text or "", raised=_is_raised(element), italic=italic)
                line.append(self.segments.setdefault(element, segment))
            elif name == "noBreakHyphen":
                line.append(self.segments.setdefault(element, Segment("-")))
            elif name in _MARKS:
                line.append(Segment(_MARKS[name], fixed=True))
            elif name == "ins" and before_changes:  # One author may have deleted what another inserted.
                waiting += reversed(element.findall("{*}del"))
            elif name not in skipped and name != "Fallback":
                waiting += reversed(element)
        return with_note_gaps(line)

    def passage(self, kind: str, lines: list[list[Segment]]) -> Passage:
        return Passage(
            kind, [segment for line in lines for segment in (Segment("\n", fixed=True), *line)][1:]
        )

    def apply(self) -> None:
        for element, segment in self.segments.items():
            if segment.edits:
                element.tag = element.tag.replace("}noBreakHyphen", "}t")
                element.text = segment.edited()
                if "wordprocessingml" in element.tag:
                    element.set(PRESERVE, "preserve")


def _is_raised(text: Element) -> bool:
    """Whether a text is a superscript, by its run's formatting or by the style of a note's mark."""
    properties = next(text.itersiblings("{*}rPr", preceding=True), ())
    return any(value in _RAISED for setting in properties for value in setting.values())


def _is_shown(paragraph: Element) -> bool:
    # A fallback repeats a text box for old readers.
    return next(paragraph.iterancestors("{*}Fallback", "{*}del", "{*}moveFrom"), None) is None


def main_passage(package: Package, text: WordText) -> Passage:
    source = package.source
    bodies = package.related("", "officeDocument")
    if not bodies or local_name(package.tree(bodies[0]).tag) != "document":
        raise source.damaged(".docx", "it holds no Word document")
    body = package.tree(bodies[0])
    if next(body.iter("{*}altChunk"), None) is not None:
        raise InputError(
            f"{source.name}: part of its text is an attached file. Open it in Word and save it again."
        )
    lines = {paragraph: text.line(paragraph) for paragraph in body.iter("{*}p") if _is_shown(paragraph)}
    if not any(map(_has_text, lines.values())) and package.related(bodies[0], "image"):
        raise InputError(
            f"{source.name}: it holds pictures and no text, as a scan does. Run OCR on it first."
        )
    for part in (part for kind in _STORIES for part in package.related(bodies[0], kind)):
        for paragraph in filter(_is_shown, package.tree(part).iter("{*}p")):
            if _has_text(line := text.line(paragraph)):
                lines[paragraph] = line
    passage = text.passage("text", list(lines.values()))
    passage.tables = _tables(lines)
    return passage


def _has_text(line: list[Segment]) -> bool:
    return any(segment.text.strip() for segment in line)


def _tables(lines: dict[Element, list[Segment]]) -> list[Table]:
    """The grid of each table, from the paragraphs of the main text in their order."""
    ranges: dict[Element, tuple[int, int]] = {}
    start = 0
    for paragraph, line in lines.items():
        end = start + sum(len(segment.text) for segment in line)
        if (cell := next(paragraph.iterancestors("{*}tc"), None)) is not None:
            ranges[cell] = (ranges[cell][0] if cell in ranges else start, end)
        start = end + 1
    tables: dict[Element | None, Table] = {}
    rows: dict[Element, list[tuple[int, int]]] = {}
    for cell, place in ranges.items():
        if (row := next(cell.iterancestors("{*}tr"), None)) is None:
            continue
        table = tables.setdefault(next(row.iterancestors("{*}tbl"), None), [])
        if row not in rows:
            rows[row] = [(place[0], place[0])] * _columns(row, "{*}trPr/{*}gridBefore", 0)
            table.append(rows[row])
        above, column = table[-2] if len(table) > 1 else [], len(rows[row])
        if place[0] == place[1] and _continues(cell, "vMerge") and column < len(above):
            place = above[column]
        elif place[0] == place[1] and _continues(cell, "hMerge") and column:
            place = rows[row][-1]
        rows[row] += [place] * _columns(cell, "{*}tcPr/{*}gridSpan", 1)
    return list(tables.values())


def _continues(cell: Element, merge: str) -> bool:
    setting = cell.find("{*}tcPr/{*}" + merge)
    return setting is not None and "restart" not in setting.values()


def _columns(element: Element, path: str, least: int) -> int:
    stated = attribute(element.find(path))
    return max(int(stated), least) if re.fullmatch("[0-9]{1,2}", stated) else least
