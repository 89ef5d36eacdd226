"""Which inline codes of an XLIFF file stand for italics. Each tool says so in a way of its own."""

import re

from spanwright.formats.xml import Element, local_name

# Each holds the text that it formats, or starts it.
PAIRED, STARTS = ("g", "pc"), ("bpt", "bx", "sc")
# As in ctype="italic", "x-html-em" or "x-bold;italic;", and in subType="xlf:i".
_TYPE = re.compile(r"(^|[-:;,_ ])(italics?|i|em|cite|emphasis)($|[;,_ ])", re.IGNORECASE)
# The original markup: of HTML, Word, RTF, CSS, Trados and memoQ, or Markdown.
_NATIVE = re.compile(
    r"<(i|em|cite|italic|emphasis)[\s>]|<w:i\s*(w:val=.(1|true|on).\s*)?/>|\\i\b|font-style:\s*italic"
    r"|\bitalic=.?(true|on|1)\b|\bstyle=.Emphasis|^(\*|_|\*\*\*)$",
    re.IGNORECASE,
)


def italic_codes(root: Element) -> set[int]:
    """Find the codes that open italics, as their numbers among all the elements in the file's order."""
    found = set()
    markup: dict[str, str] = {}  # by id: a unit's <data> in version 2, or a <tag> in the header of Trados
    for number, element in enumerate(root.iter("*")):
        name = local_name(element.tag)
        if name in ("data", "tag"):
            markup[f"{name} {element.get('id')}"] = "".join(map(str, element.itertext()))
        elif name in PAIRED + STARTS:
            natives = (
                element.text if name == "bpt" else "",
                element.get("equiv-text") or element.get("dispStart") or element.get("disp"),
                markup.get(f"data {element.get('dataRefStart') or element.get('dataRef')}"),
                markup.get(f"tag {element.get('id')}"),
            )
            kind = element.get("ctype") or element.get("subType") or ""
            if _TYPE.search(kind) or any(_NATIVE.search(each or "") for each in natives):
                found.add(number)
    return found
