"""Word documents, read and edited in their XML, since the text of interest hides in every part."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from urllib.parse import quote

from spanwright.formats.documents.docx.hidden import flatten_guides, remove_hidden
from spanwright.formats.documents.docx.package import Package
from spanwright.formats.documents.docx.styles import attribute
from spanwright.formats.documents.docx.text import PRESERVE, WordText, main_passage
from spanwright.formats.office_names import is_stock_font, is_stock_style, is_stock_theme
from spanwright.formats.options import ReadOptions, Results, Tally
from spanwright.formats.passages import EscapedPassage, Output, Passage, Record, Records
from spanwright.formats.protocol import Format
from spanwright.formats.xml import Element, local_name
from spanwright.io.archives import office_parts
from spanwright.io.files import InputFile
from spanwright.text.document import Document

# Attributes that hold a person's words. So does any whose value is not ASCII, but for stock names.
_WORDED_ATTRIBUTES = {
    "author", "initials", "userId", "ed", "descr", "title", "alt", "tooltip", "anchor", "instr", "string",
    "href", "displayText", "suggestedsigner", "suggestedsigner2", "suggestedsigneremail", "docLocation",
    "tgtFrame", "edGrp", "signinginstructions", "addlxml", "sigprovurl",
}  # fmt: skip
_WORDED_ELEMENTS = {
    "bookmarkStart", "docPr", "cNvPr", "docVar", "alias", "tag", "default", "listEntry", "listItem", "attr",
    "tblCaption", "tblDescription", "statusText", "helpText", "lvlText", "query", "connectString", "name",
    "property", "caption", "autoCaption", "docPart", "description", "docPartCategory", "dateFormat",
    "aliases", "entryMacro", "exitMacro", "moveFromRangeStart", "moveToRangeStart",
}  # fmt: skip
_FONTS = ("rFonts", "font", "altName", "latin", "ea", "cs", "sym")
_STYLES = (
    "style", "name", "basedOn", "next", "link", "pStyle", "rStyle", "tblStyle", "styleLink", "numStyleLink",
)  # fmt: skip
_STYLE_ID = re.compile(r"a[\da-f]*")
_NUMBER_OR_DATE = re.compile(r"[-+\d.:TZ]+")


def read(source: InputFile, options: ReadOptions, tally: Tally) -> Results:
    package = Package(source)
    flatten_guides(package, Counter())
    main = main_passage(package, WordText(package))
    yield Document(main.text, id=source.id, italics=main.italics)


def _other_paragraphs(root: Element, text: WordText) -> Iterator[Passage]:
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
                    if attribute(style, "customStyle") in ("1", "true", "on"):
                        found |= {attribute(style, "styleId"), *map(attribute, style.iterchildren("{*}name"))}
    return found


def _attribute_kind(element: str, attribute: str, value: str, part: str, own_styles: set[str]) -> str | None:
    """Say what an attribute is, for messages. None if it holds no words of a person."""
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
    package = Package(source)
    text = WordText(package)
    if not output.keep_opaque:
        flatten_guides(package, output.removed)
        remove_hidden(package)
    main = main_passage(package, text)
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
    record = Record(source.name, Document(main.text, id=source.id, italics=main.italics), main, others)
    yield record
    if record.dropped:
        return

    text.apply()
    for elements, passage in codes:
        for index, element in enumerate(elements if passage.changed else ()):
            element.text = "" if index else passage.written()
            element.set(PRESERVE, "preserve")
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
