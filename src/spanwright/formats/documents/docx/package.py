"""The parts of a .docx, and the removal of those whose content cannot be searched."""

import posixpath
import zipfile
from collections import Counter
from collections.abc import Iterator
from itertools import count
from typing import IO
from urllib.parse import unquote

from lxml import etree

from spanwright.formats.xml import Element, local_name, parse_xml
from spanwright.io.archives import open_zip
from spanwright.io.files import InputFile
from spanwright.io.limits import MAX_FILE_BYTES

CONTENT_TYPES = "[Content_Types].xml"
# The relationships whose targets are XML that is searched in full. Anything else is opaque.
_SEARCHED = {
    "officeDocument", "glossaryDocument", "header", "footer", "footnotes", "endnotes", "people", "comments",
    "commentsExtended", "commentsIds", "commentsExtensible", "customXml", "customXmlProps", "styles",
    "stylesWithEffects", "settings", "webSettings", "fontTable", "theme", "numbering", "core-properties",
    "extended-properties", "custom-properties", "extendedProperties", "customProperties",
}  # fmt: skip
_COUNTED_AS = {"image": "images", "hdphoto": "images", "thumbnail": "thumbnails"}
_HOLDERS = ("drawing", "pict", "object", "background", "AlternateContent", "numPicBullet")


class Package:
    def __init__(self, source: InputFile) -> None:
        self.source = source
        with open_zip(source, ".docx", MAX_FILE_BYTES) as archive:
            self.parts = {name: archive.read(name) for name in archive.namelist() if not name.endswith("/")}
        self._names = {name.lower(): name for name in self.parts}
        self._trees: dict[str, Element] = {}

    def tree(self, name: str) -> Element:
        if name not in self.parts:
            raise self.source.damaged(".docx", f"it has no {name}")
        if name not in self._trees:
            self._trees[name] = parse_xml(self.parts[name], f"{self.source.name}, {name}")
        return self._trees[name]

    def relationships(self, part: str) -> Iterator[tuple[Element, str, str | None]]:
        """Each relationship of a part ("" for the package), its kind, and its target if that is a part."""
        if _relationships_part(part) in self.parts:
            for element in list(self.tree(_relationships_part(part)).iterchildren("{*}Relationship")):
                path = posixpath.join("/", posixpath.dirname(part), element.get("Target", ""))
                name = posixpath.normpath(path).lstrip("/").lower()
                target = self._names.get(name) or self._names.get(unquote(name))
                external = element.get("TargetMode") == "External"
                yield element, element.get("Type", "").rpartition("/")[2], None if external else target

    def related(self, part: str, kind: str) -> list[str]:
        return sorted({target for _, found, target in self.relationships(part) if target and found == kind})

    def searched_parts(self) -> list[str]:
        """Every part whose text can be searched, after "" for the package itself."""
        found = [""]
        for part in found:
            for _, kind, target in self.relationships(part):
                if kind in _SEARCHED and target and target not in found:
                    found.append(target)
        return found

    def add(self, owner: str, kind: str, name: str, root: Element) -> None:
        """Add a part of Word's own, such as the comments, and relate it to ``owner``."""
        main = next(element for element, found, _ in self.relationships("") if found == "officeDocument")
        if (listing := _relationships_part(owner)) not in self.parts:
            self.parts[listing] = f'<Relationships xmlns="{etree.QName(main).namespace}"/>'.encode()
        self.parts[name], self._trees[name], self._names[name.lower()] = b"", root, name
        taken = {element.get("Id") for element, _, _ in self.relationships(owner)}
        relationship = {
            "Id": next(id for id in map("rId{}".format, count(1)) if id not in taken),
            "Type": main.get("Type", "").removesuffix("officeDocument") + kind,
            "Target": posixpath.relpath(name, posixpath.dirname(owner) or "."),
        }
        etree.SubElement(self.tree(listing), main.tag, relationship)
        types = self.tree(CONTENT_TYPES)
        content_type = f"application/vnd.openxmlformats-officedocument.wordprocessingml.{kind}+xml"
        override = f"{{{etree.QName(types).namespace}}}Override"
        etree.SubElement(types, override, PartName=f"/{name}", ContentType=content_type)

    def remove_opaque(self, removed: Counter[str]) -> None:
        searched = self.searched_parts()
        kinds: dict[str, str] = {}
        for part in searched:
            gone = set()
            for element, kind, target in self.relationships(part):
                if kind != "hyperlink" and (target is None or target not in searched):
                    kinds[target or element.get("Target", "")] = _COUNTED_AS.get(kind, "embedded objects")
                    gone.add(element.get("Id", ""))
                    remove(element)
            if part:
                _remove_references(self.tree(part), gone)
        removed.update(kinds.values())
        kept = {CONTENT_TYPES, *searched, *map(_relationships_part, searched)}
        for override in list(self.tree(CONTENT_TYPES).iterchildren("{*}Override")):
            if self._names.get(override.get("PartName", "").lstrip("/").lower()) not in kept:
                remove(override)
        self.parts = {name: data for name, data in self.parts.items() if name in kept}

    def save(self, stream: IO[bytes]) -> None:
        with zipfile.ZipFile(stream, "w") as archive:
            for name, data in self.parts.items():
                if name in self._trees:
                    tree = self._trees[name]  # Without the comments that stand before or after it.
                    data = etree.tostring(tree, encoding="UTF-8", xml_declaration=True, standalone=True)
                archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)


def _relationships_part(part: str) -> str:
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")


def _remove_references(root: Element, gone: set[str]) -> None:
    for element in list(root.iter("*")):
        if local_name(element.tag) in ("binData", "fldData", "ink", "lvlPicBulletId"):
            remove(element)
        for name, value in element.items():
            if local_name(name) in ("gfxdata", "equationxml"):  # A packed copy of the shape, with its text.
                del element.attrib[name]
            elif value in gone and ("/relationships}" in str(name) or local_name(name) == "relid"):
                remove(_picture_of(element))


def _picture_of(reference: Element) -> Element:
    """The most that can go with a reference: the whole drawing, unless it also holds text."""
    picture = reference
    for ancestor in reference.iterancestors():
        name = local_name(ancestor.tag)
        if name in ("r", "p") or next(ancestor.iter("{*}txbxContent"), None) is not None:
            break
        if name in (*_HOLDERS, "pic", "blipFill", "graphicFrame"):
            picture = ancestor
    return picture


def remove(element: Element) -> None:
    if (parent := element.getparent()) is not None:
        parent.remove(element)
