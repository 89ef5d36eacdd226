"""A glossary as TBX (ISO 30042:2008), which translation tools import as a term base."""

from collections.abc import Sequence

from lxml import etree

from spanwright.apps.protection.glossary import (
    ACCEPT,
    REJECT,
    TRANSLATION,
    language_code,
    translation,
    translations,
)
from spanwright.apps.protection.works import Work
from spanwright.formats.xml import Element, writable

_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


def as_tbx(works: Sequence[Work], source: str | None, target: str | None) -> bytes:
    """An entry for each work. In ``target`` a work that has no translation keeps its base form."""
    source = source or "und"
    root = etree.Element("martif", {"type": "TBX", _LANG: "en"})
    header = _add(root, "martifHeader")
    _add(_add(_add(header, "fileDesc"), "sourceDesc"), "p", "Titles of works, listed by Spanwright")
    _add(_add(header, "encodingDesc"), "p", "TBXXCSV02.xcs", type="XCSURI")
    body = _add(_add(root, "text"), "body")
    for number, work in enumerate(works, 1):
        entry = _add(body, "termEntry", id=f"title{number}")
        for name, cell in work.cells.items():
            if cell and name not in (TRANSLATION, REJECT, ACCEPT) and not language_code(name):
                _add(entry, "note", f"{name}: {cell}")
        term = _term(entry, source, work.base_form)
        if work.example:
            _add(term, "descrip", work.example, type="context")
        if forms := work.spellings[1:]:
            _add(term, "note", f"Forms: {' | '.join(forms)}")
        filled = {code: cell for code, cell in translations(work, target).items() if cell}
        if target:  # A tool would take a column "English" and the job's en-GB for two languages.
            filled.pop(target.partition("-")[0], None)
            filled = {target: translation(work, source, target) or work.base_form} | filled
        for code, cell in filled.items():
            if code != source or source == "und":
                _term(entry, code, cell)
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True)


def _term(entry: Element, language: str, text: str) -> Element:
    term = _add(etree.SubElement(entry, "langSet", {_LANG: language}), "tig")
    _add(term, "term", text)
    _add(term, "termNote", "properNoun", type="partOfSpeech")
    return term


def _add(parent: Element, name: str, text: str | None = None, **attributes: str) -> Element:
    element = etree.SubElement(parent, name, attributes)
    element.text = text and writable(text)
    return element
