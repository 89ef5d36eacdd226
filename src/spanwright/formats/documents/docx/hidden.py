"""What a Word document keeps out of sight and does not need: second copies of its text, and its origins.

These hold a name or a date in forms that no mask fits, such as pinyin or a year, a month and a day apart.
"""

import re
from collections import Counter

from lxml import etree

from spanwright.formats.documents.docx.package import Package, remove
from spanwright.formats.documents.docx.styles import attribute
from spanwright.formats.xml import Element, local_name

_PARTS = {"customXml", "custom-properties", "customProperties", "attachedTemplate"}
_PARTS |= {"mailMergeSource", "mailMergeHeaderSource", "recipientData"}
_ELEMENTS = (
    "dataBinding", "smartTagPr", "customXmlPr", "smartTagType", "attachedSchema", "schemaLibrary",
    "mailMerge", "docVars", "attachedTemplate", "saveThroughXslt", "HLinks", "TitlesOfParts", "HeadingPairs",
)  # fmt: skip
_ATTRIBUTES = {"date": "fullDate", "dropDownList": "lastValue", "comboBox": "lastValue"}
# A field that prints characters over each other: a phonetic guide, a circled character, or two half lines.
_OVERSTRIKE = re.compile(
    r"\s*EQ\b(?P<switches>[^(]*)\\o\s*(?P<align>\\a[lrcd])?\s*\((?P<body>.*)\)\s*", re.I | re.S
)
_GUIDE = re.compile(r"\A.*\)\s*[,;]", re.S)
_ENCLOSURE = re.compile(r"\A\s*[○□△◇]\s*[,;]")
_SYNTAX = re.compile(r"\\s\s*\\(?:up|do)\s*-?\d*\s*|[(),;]", re.I)


def remove_hidden(package: Package) -> None:
    for part in package.searched_parts():
        for element, kind, _ in package.relationships(part):
            if kind in _PARTS:
                remove(element)
    for part in package.searched_parts()[1:]:
        root = package.tree(part)
        etree.strip_elements(root, *(f"{{*}}{name}" for name in _ELEMENTS), with_tail=False)
        etree.strip_tags(root, "{*}smartTag", "{*}customXml")
        for element in root.iter(*(f"{{*}}{name}" for name in _ATTRIBUTES)):
            for key in element.keys():  # noqa: SIM118 (an element is no dict)
                if local_name(key) == _ATTRIBUTES[local_name(element.tag)]:
                    del element.attrib[key]


def flatten_guides(package: Package, removed: Counter[str]) -> None:
    """Make ordinary text of the characters under a phonetic guide, and drop the guide, which spells them."""
    for part in package.searched_parts()[1:]:
        root = package.tree(part)
        for ruby in list(root.iter("{*}ruby")):
            etree.strip_elements(ruby, "{*}rt", "{*}rubyPr")
            _unwrap_ruby(ruby)
            removed["phonetic guides"] += 1
        for field in list(root.iter("{*}fldSimple")):
            code = attribute(field, "instr")
            if (text := _printed(code, removed)) is not None:
                field.clear()
                field.tag = _renamed(field, "r")
                etree.SubElement(field, _renamed(field, "t")).text = text
        _flatten_fields(root, removed)


def _unwrap_ruby(ruby: Element) -> None:
    """Move the text under a guide into the run that holds the guide."""
    for content in ruby.findall("{*}rubyBase//{*}r/*"):
        if local_name(content.tag) != "rPr":
            ruby.addprevious(content)
    remove(ruby)


def _flatten_fields(root: Element, removed: Counter[str]) -> None:
    open_fields: list[list[Element]] = []
    for element in list(root.iter("{*}fldChar", "{*}instrText", "{*}delInstrText", "{*}t")):
        if "begin" in element.values():
            open_fields.append([])
        if open_fields:
            open_fields[-1].append(element)
        if open_fields and "end" in element.values():
            field = open_fields.pop()
            codes = [each for each in field if local_name(each.tag) in ("instrText", "delInstrText")]
            if (text := _printed("".join(code.text or "" for code in codes), removed)) is not None:
                first = codes[0]
                first.tag = _renamed(first, "t" if local_name(first.tag) == "instrText" else "delText")
                first.text = text
                for each in field:
                    if each is not first:
                        remove(each)


def _printed(code: str, removed: Counter[str]) -> str | None:
    """The characters that an overstrike field prints on the line, or None for any other field."""
    if not (field := _OVERSTRIKE.fullmatch(code)):
        return None
    body = _ENCLOSURE.sub("", field["body"])
    if "\\*" in field["switches"] or (field["align"] or "").lower() == "\\ad":
        body = _GUIDE.sub("", body)
        removed["phonetic guides"] += 1
    text = _SYNTAX.sub("", body).strip()
    return None if "\\" in text else text  # What is left is a formula.


def _renamed(element: Element, name: str) -> str:
    return etree.QName(etree.QName(element).namespace, name).text
