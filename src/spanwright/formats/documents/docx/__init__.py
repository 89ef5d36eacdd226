"""Word documents, read and edited in their XML, since the text of interest hides in every part."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from urllib.parse import quote

from spanwright.errors import InputError
from spanwright.formats.documents.docx.hidden import flatten_guides, remove_hidden
from spanwright.formats.documents.docx.package import Package
from spanwright.formats.office_names import is_stock_font, is_stock_style, is_stock_theme
from spanwright.formats.options import ReadOptions, Results, Tally
from spanwright.formats.passages import (
    EscapedPassage,
    Output,
    Passage,
    Record,
    Records,
    Segment,
    Table,
    with_note_gaps,
)
from spanwright.formats.protocol import Format
from spanwright.formats.xml import Element, local_name
from spanwright.io.archives import office_parts
from spanwright.io.files import InputFile
from spanwright.text.document import Document

_STORIES = ("footnotes", "endnotes", "header", "footer")  # What follows the body in the text.
_MARKS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n"}
_NO_TEXT = ("pPr", "rPr", "txbxContent", "rt")  # Text boxes and phonetic guides are read apart.
_RAISED = ("superscript", "FootnoteReference", "EndnoteReference")
_PRESERVE = "{http://www.w3.org/XML/1998/namespace}space"
# Attributes that hold a person's words. So does any whose value is not ASCII, but for stock names.
_WORDED_ATTRIBUTES = {
    *("author", "initials", "userId", "ed", "descr", "title", "alt", "tooltip", "anchor", "instr", "string"),
    *("href", "displayText", "suggestedsigner", "suggestedsigner2", "suggestedsigneremail"),
    *("docLocation", "tgtFrame", "edGrp", "signinginstructions", "addlxml", "sigprovurl"),
}
_WORDED_ELEMENTS = {
    *(
        "bookmarkStart",
        "docPr",
        "cNvPr",
        "docVar",
        "alias",
        "tag",
        "default",
        "listEntry",
        "listItem",
        "attr",
    ),
    *("tblCaption", "tblDescription", "statusText", "helpText", "lvlText", "query", "connectString"),
    *(
        "name",
        "property",
        "caption",
        "autoCaption",
        "docPart",
        "description",
        "docPartCategory",
        "dateFormat",
    ),
    *("aliases", "entryMacro", "exitMacro", "moveFromRangeStart", "moveToRangeStart"),
}
_FONTS = ("rFonts", "font", "altName", "latin", "ea", "cs", "sym")
_STYLES = (
    "style",
    "name",
    "basedOn",
    "next",
    "link",
    "pStyle",
    "rStyle",
    "tblStyle",
    "styleLink",
    "numStyleLink",
)
_STYLE_ID = re.compile(r"a[\da-f]*")
_NUMBER_OR_DATE = re.compile(r"[-+\d.:TZ]+")


class _Text:
    """Builds passages from paragraphs, and remembers the element that each segment came from."""

    def __init__(self) -> None:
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
                segment = Segment(element.text or "", raised=_is_raised(element))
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
                    element.set(_PRESERVE, "preserve")


def _is_raised(text: Element) -> bool:
    """By its run's own formatting, or by the style that Word gives a note's mark."""
    properties = next(text.itersiblings("{*}rPr", preceding=True), ())
    return any(value in _RAISED for setting in properties for value in setting.values())


def _is_shown(paragraph: Element) -> bool:
    # A fallback repeats a text box for old readers.
    return next(paragraph.iterancestors("{*}Fallback", "{*}del", "{*}moveFrom"), None) is None


def _main_passage(package: Package, text: _Text) -> Passage:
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
    stated = "".join(str(value) for setting in element.findall(path) for value in setting.values())
    return max(int(stated), least) if re.fullmatch("[0-9]{1,2}", stated) else least


def read(source: InputFile, options: ReadOptions, tally: Tally) -> Results:
    package = Package(source)
    flatten_guides(package, Counter())
    yield Document(_main_passage(package, _Text()).text, id=source.id)


def _other_paragraphs(root: Element, text: _Text) -> Iterator[Passage]:
    for paragraph in root.iter("{*}p"):
        known = len(text.segments)
        line = text.line(paragraph)
        if len(text.segments) > known:
            yield text.passage("comment" if local_name(root.tag) == "comments" else "text box", [line])
        # A name may be half deleted, so the deletion is shown with the words that stood around it.
        known = len(text.segments)
        line = text.line(paragraph, before_changes=True)
        if len(text.segments) > known:
            yield text.passage("tracked deletion", [line])


def _field_codes(root: Element) -> Iterator[list[Element]]:
    """The elements of each field's code, which Word splits over runs like any text."""
    elements = root.iter("{*}instrText", "{*}delInstrText", "{*}fldChar")
    for is_boundary, group in groupby(elements, lambda element: local_name(element.tag) == "fldChar"):
        if not is_boundary:
            yield list(group)


def _own_styles(package: Package) -> set[str]:
    """The names and ids of the styles that a person made."""
    found = set()
    for part in package.searched_parts():
        for kind in ("styles", "stylesWithEffects"):
            for styles in package.related(part, kind):
                for style in package.tree(styles).iterchildren("{*}style"):
                    stated = {local_name(key): str(value) for key, value in style.items()}
                    names = [str(value) for name in style.iterchildren("{*}name") for value in name.values()]
                    if stated.get("customStyle") in ("1", "true", "on"):
                        found |= {stated.get("styleId", ""), *names}
    return found


def _attribute_kind(element: str, attribute: str, value: str, part: str, own_styles: set[str]) -> str | None:
    """None for an attribute that holds no words of a person."""
    if element in _FONTS:
        return None if is_stock_font(value) else "font name"
    if "/theme/" in part and attribute == "name":
        return None if is_stock_theme(value) else "style name"
    if element == "lsdException":
        return None
    if element in _STYLES and attribute in ("val", "styleId") and (element != "name" or "/styles" in part):
        is_own = value in own_styles or not value.isascii()
        # Word makes ids such as a3 for the names that are not in ASCII.
        return (
            "style name" if is_own and not is_stock_style(value) and not _STYLE_ID.fullmatch(value) else None
        )
    is_worded = attribute in _WORDED_ATTRIBUTES or (
        element in _WORDED_ELEMENTS and attribute in ("name", "val", "value")
    )
    return f"attribute {attribute}" if is_worded or not value.isascii() else None


def _loose_values(
    root: Element, part: str, taken: set[Element], own_styles: set[str]
) -> Iterator[tuple[Element, str, str, str]]:
    """Text outside paragraphs: element, attribute ("" for its text, "/" for its tail), kind and value."""
    is_data = part.startswith("customXml/") and "itemProps" not in part
    is_property = part.startswith("docProps/") and not part.endswith("app.xml")
    for element in root.iter():
        name = local_name(element.tag)
        kind = "custom XML" if is_data else f"property {name}" if part.startswith("docProps/") else name
        value = (element.text or "").strip()
        is_worded = is_data or (
            is_property and name not in ("created", "modified", "lastPrinted", "revision")
        )
        if value and element not in taken and (is_worded or not _NUMBER_OR_DATE.fullmatch(value)):
            yield element, "", kind, element.text or ""
        if element.tail and element.tail.strip():
            yield element, "/", kind, element.tail
        for key, written in element.items() if name else ():
            value = str(written)
            found = kind if is_data else _attribute_kind(name, local_name(key), value, part, own_styles)
            if value and found:
                yield element, str(key), found, value


def edit(source: InputFile, options: ReadOptions, output: Output) -> Records:
    package, text = Package(source), _Text()
    if not output.keep_opaque:
        flatten_guides(package, output.removed)
        remove_hidden(package)
    main = _main_passage(package, text)
    if not output.keep_opaque:
        package.remove_opaque(output.removed)
    others: list[Passage] = []
    codes, values, links = [], [], []
    own_styles = _own_styles(package)
    for part in package.searched_parts():
        for element, _, target in package.relationships(part):
            if target is None:
                links.append((element, EscapedPassage("link target", element.get("Target", ""))))
        if not part:
            continue
        root = package.tree(part)
        others += _other_paragraphs(root, text)
        taken = set(text.segments)
        for elements in _field_codes(root):
            taken.update(elements)
            codes.append((elements, EscapedPassage("field code", "".join(e.text or "" for e in elements))))
        for element, key, kind, value in _loose_values(root, part, taken, own_styles):
            values.append((element, key, EscapedPassage(kind, value)))
    others += [passage for _, passage in (*codes, *links)] + [passage for _, _, passage in values]
    record = Record(source.name, Document(main.text, id=source.id), main, others)
    yield record
    if record.dropped:
        return

    text.apply()
    for elements, passage in codes:
        for index, element in enumerate(elements if passage.changed else ()):
            element.text = "" if index else passage.written()
            element.set(_PRESERVE, "preserve")
    renamed: dict[str, str] = {}
    for element, key, passage in values:
        if passage.changed and passage.kind == "style name":  # Two styles with one mask would become one.
            element.set(key, renamed.setdefault(passage.text, f"Renamed{len(renamed) + 1}"))
        elif passage.changed and key in ("", "/"):
            setattr(element, "tail" if key else "text", passage.written())
        elif passage.changed:
            element.set(key, passage.written())
    for element, passage in links:
        element.set("Target", passage.written(quote))
    package.save(output.stream)


FORMAT = Format(
    (".docx", ".docm"),
    read,
    lambda source, options: bool(office_parts(source, "word/")),
    edit=edit,
    binary=True,
    one_document=True,
)
