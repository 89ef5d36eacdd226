"""XML that has a document's text in one element or attribute. It is edited into plain text.

The rest of such a file may repeat names and dates in pieces, without the context by which they are found.
So it is neither read nor written.
"""

import re
from collections.abc import Iterator

from spanwright.errors import InputError
from spanwright.formats.documents.text import SUFFIXES, edit_as_text
from spanwright.formats.options import ReadOptions, Results, Tally
from spanwright.formats.passages import Output, Passage, Records
from spanwright.formats.protocol import Format
from spanwright.formats.tables.records import FIELD_SEPARATOR, TEXT_FIELDS, folded
from spanwright.formats.xml import Element, local_name, parse_xml
from spanwright.io.files import InputFile
from spanwright.io.limits import MAX_NESTING, too_large
from spanwright.text.document import Document

_START = re.compile(r"\s*<(\?xml|[^<>]*xmlns)")
_PARAGRAPHS = ("p", "para", "head", "heading")  # Their children are inline, even with no text between.
_LINE_BREAKS = ("br", "lb", "eol")


def _fields(element: Element, name: str) -> Iterator[str]:
    """Yield the text of the outermost elements and attributes that have a name."""
    stated = {folded(local_name(key)): str(value) for key, value in element.items()}
    is_named = folded(local_name(element.tag)) == name
    if "value" in stated and (is_named or name in map(folded, stated.values())):
        yield stated["value"]  # As in <QW nameCN="全文" value="…">.
    elif is_named:
        yield _content(element)
    elif name in stated:
        yield stated[name]
    else:
        for child in element.iterchildren("*"):
            yield from _fields(child, name)


def _content(element: Element, is_inline: bool = False) -> str:
    """Give an element's text. Children that no text stands between get a line each."""
    name = local_name(element.tag)
    if not name or name in _LINE_BREAKS:
        return "\n" if name else ""  # A comment has no name.
    own = [element.text or "", *(child.tail or "" for child in element)]
    if not (is_inline or name in _PARAGRAPHS or "".join(own).strip()):
        return "\n".join(filter(str.strip, map(_content, element)))
    text = own[0] + "".join(_content(child, True) + (child.tail or "") for child in element)
    return f"\n{text}\n" if is_inline and name in _PARAGRAPHS else text


def _text(source: InputFile, options: ReadOptions) -> str:
    root = parse_xml(source.read_text().lstrip().encode(), source.name, "utf-8")
    if any(sum(1 for _ in each.iterancestors()) > MAX_NESTING for each in root.iter() if not len(each)):
        raise too_large(source.name, MAX_NESTING, "levels of nesting")
    if options.text_fields:
        found = {name: list(_fields(root, folded(name))) for name in options.text_fields}
        for name in (name for name in found if not found[name]):
            raise InputError(f"{source.name}: no element or attribute {name!r}. Name one with --text-field.")
        return FIELD_SEPARATOR.join(text for texts in found.values() for text in texts)
    for name in TEXT_FIELDS:
        # A usual name may also be that of a paragraph or of a note, so it must plainly be the document's.
        texts = list(_fields(root, name))
        if len(texts) == 1 and 2 * len(texts[0]) > len(_content(root)):
            return texts[0]
    raise InputError(
        f"{source.name}: XML of an unknown kind. Name the element or attribute that holds its text with "
        f"--text-field ({local_name(root.tag)} for all of it), or read it with its tags by --from text."
    )


def read(source: InputFile, options: ReadOptions, tally: Tally) -> Results:
    if options.labelled:
        raise InputError(
            f"{source.name}: labels in XML are read only from CCL and inline ENAMEX tags. "
            "Export them as brat, CoNLL or JSON Lines."
        )
    text = _text(source, options)
    tally["XML files of which only the text was read"] += options.labelled is None
    yield Document(text, id=source.id)


def edit(source: InputFile, options: ReadOptions, output: Output) -> Records:
    return edit_as_text(Passage.of("text", _text(source, options)), source, output)


def detect(source: InputFile, options: ReadOptions) -> bool:
    return source.suffix not in SUFFIXES and bool(_START.match(source.head_text))


FORMAT = Format(
    (".xml",),
    read,
    detect,
    edit=edit,
    edits_to=lambda options: "text",
    shares_suffixes=True,
    one_document=True,
)
