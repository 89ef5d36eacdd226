"""The words in a workbook's styles: number formats, and the names of styles, fonts and the theme."""

import re
from typing import Any

from lxml import etree
from openpyxl.styles.differential import DifferentialStyleList
from openpyxl.styles.table import TableStyleList

from spanwright.formats.office_names import is_stock_font, is_stock_style, is_stock_theme
from spanwright.formats.passages import Passage
from spanwright.formats.xml import parse_xml

# In a number format: what is no text, and then what is printed as it stands.
_FORMAT_TOKEN = re.compile(
    r'\[(?!\$[^-\]])[^\]]*\]|[_*].|("[^"]*"|\\.|\[\$[^\]]*\]|[1-9][\d -]*|[^\x00-\x7f])', re.S
)
_UNITS = re.compile(r"[\W_年月日时時分秒上下午星期周人民币元角整百千万亿]*")


class Styles:
    """A style that holds a secret loses all its words, since a mask may not be valid in their place."""

    def __init__(self, workbook: Any) -> None:
        self._workbook = workbook
        self._formats = {
            index: Passage.of("number format", words)
            for index, code in enumerate(workbook._number_formats)
            if not _UNITS.fullmatch(words := _printed(code))
        }
        self._names = [
            (style, Passage.of("style name", style.name))
            for style in workbook._named_styles
            if not is_stock_style(style.name)
        ]
        self._fonts = [
            (font, Passage.of("font name", font.name))
            for font in workbook._fonts
            if not is_stock_font(font.name or "")
        ]

    @property
    def passages(self) -> list[Passage]:
        return [*self._formats.values(), *(passage for _, passage in (*self._names, *self._fonts))]

    def apply(self) -> None:
        codes = self._workbook._number_formats
        for index, passage in self._formats.items():
            if passage.changed:
                bare = _FORMAT_TOKEN.sub(lambda token: " " if token[1] else token[0], codes[index])
                codes[index] = " ".join(bare.split()) if bare.strip(" ;") else "General"
        taken = set(self._workbook.named_styles)
        free = (name for number in range(1, 2 * len(taken) + 1) if (name := f"Style {number}") not in taken)
        for style, passage in self._names:
            if passage.changed:
                style.name = next(free)
        for font, passage in self._fonts:
            if passage.changed:
                font.name = "Calibri"


def _printed(code: str) -> str:
    literals = (token[1] for token in _FORMAT_TOKEN.finditer(code) if token[1])
    return "".join(re.sub(r'["\\]|\A\[\$|(?:-\w+)?\]\Z', "", literal) for literal in literals)


def remove_unused(workbook: Any, where: str) -> None:
    """The styles of tables and conditional formats, which are removed, and a theme's own names."""
    workbook._differential_styles, workbook._table_styles = DifferentialStyleList(), TableStyleList()
    if workbook.loaded_theme:
        theme = parse_xml(workbook.loaded_theme, where)
        etree.strip_elements(theme, "{*}extLst", etree.Comment)
        for element in theme.iter("*"):
            if not is_stock_theme(element.get("name", "Office")):
                element.set("name", "Office")
        workbook.loaded_theme = etree.tostring(theme, encoding="UTF-8", xml_declaration=True)
