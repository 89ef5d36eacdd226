"""How a run is formatted, by its own properties and by the styles that it and its paragraph have."""

from collections.abc import Mapping
from functools import cached_property

from spanwright.formats.documents.docx.package import Package
from spanwright.formats.xml import Element, local_name

Properties = Mapping[str, Element]  # a run's, by their names


class Styles:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._properties: dict[str, Properties] = {"": {}}

    @cached_property
    def by_id(self) -> dict[str, Element]:
        package = self._package
        parts = [
            part for body in package.related("", "officeDocument") for part in package.related(body, "styles")
        ]
        styles = (style for part in parts for style in package.tree(part).iterchildren("{*}style"))
        return {attribute(style, "styleId"): style for style in styles}

    def of_run(self, run: Element) -> Properties:
        """What the run's character style sets."""
        return self._set_by(attribute(run.find("{*}rPr/{*}rStyle")))

    def of_paragraph(self, paragraph: Element) -> Properties:
        """What the paragraph's style sets for its runs."""
        return self._set_by(attribute(paragraph.find("{*}pPr/{*}pStyle")))

    def is_italic(self, text: Element, paragraph: Element) -> bool:
        """Whether a text stands out from its paragraph by its slant, as upright words in a caption do too."""
        run = text.getparent()
        if run is None or run.find("{*}rPr") is None:
            return False
        if (own := run.find("{*}rPr/{*}i")) is None:
            return is_on(self.of_run(run).get("i"))  # A character style reverses what the paragraph's sets.
        return is_on(own) != is_on(self.of_paragraph(paragraph).get("i"))

    def _set_by(self, id: str) -> Properties:
        if id not in self._properties:
            self._properties[id] = {}  # which ends a circle of styles that are based on each other
            if (style := self.by_id.get(id)) is not None:
                inherited = self._set_by(attribute(style.find("{*}basedOn")))
                own = {local_name(each.tag): each for each in style.findall("{*}rPr/*")}
                self._properties[id] = {**inherited, **own}
        return self._properties[id]


def attribute(element: Element | None, name: str = "val") -> str:
    """An attribute's value in either of Word's namespaces, or "" if it or the element is missing."""
    items = () if element is None else element.items()
    return next((str(value) for key, value in items if local_name(key) == name), "")


def is_on(switch: Element | None) -> bool:
    return switch is not None and attribute(switch) not in ("0", "false", "off")
