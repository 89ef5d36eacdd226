"""The one XML parser: it never fetches anything, and never expands an entity."""

import re

from lxml import etree

from spanwright.errors import InputError

Element = etree._Element
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def parse_xml(data: bytes, where: str, encoding: str | None = None) -> Element:
    parser = etree.XMLParser(
        encoding=encoding, resolve_entities=False, load_dtd=False, no_network=True, huge_tree=True
    )
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"{where}: broken or truncated XML ({error.msg}). Get a fresh copy of it.") from None
    if next(root.iter(etree.Entity), None) is not None:
        raise InputError(
            f"{where}: the XML uses entities of its own, which are not expanded. Write them out."
        )
    return root


def writable(text: str) -> str:
    """A text with a space for each character that XML cannot hold."""
    return _NOT_XML.sub(" ", text)


def local_name(name: object) -> str:
    """A tag or an attribute's name without its namespace; "" for a comment."""
    return name.rpartition("}")[2] if isinstance(name, str) else ""
