"""One passage of a document, with the closed-up view in which it is searched."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import regex

from spanwright.apps.redaction.planning.views import normalize_spacing
from spanwright.formats.passages import Table

_LINE_END = regex.compile(r"[\r\n\f\v<]|\\[rn]")


@dataclass(eq=False)
class Text:
    """One passage of a document. ``cue`` stands before a field's value as a label would in running text."""

    value: str
    cue: str = ""
    is_prose: bool = True  # The model does not read styles and settings.
    is_path: bool = False
    is_heading: bool = False  # Of a column or a sheet.
    tables: Sequence[Table] = ()
    read_by_ocr: bool = False

    def __post_init__(self) -> None:
        self.view = normalize_spacing(self.cue + self.value)
        self.closed = self.view.text
        self.findings: dict[object, object] = {}  # What each detector has found in it.

    @property
    def is_title(self) -> bool:
        """Whether it is a path or a heading, which have too few words for more than a guess at a name."""
        return self.is_path or self.is_heading

    def in_value(self, start: int, end: int) -> tuple[int, int]:
        """Convert a range of the closed-up view to a range of the value."""
        start, end = self.view.to_original(start, end)
        return max(start - len(self.cue), 0), max(end - len(self.cue), 0)

    def from_value(self, start: int, end: int) -> tuple[int, int]:
        """Convert a range of the value to a range of the closed-up view."""
        return self.view.from_original(start + len(self.cue), end + len(self.cue))

    def gaps(self, start: int, end: int) -> Iterator[tuple[int, str]]:
        """Yield where a range of the closed-up view had white space: as one space, tab or line break."""
        written = self.cue + self.value
        for place in range(max(start, 1), end):
            first = self.view.to_original(place - 1, place)[1]
            gap = written[first : self.view.to_original(place, place + 1)[1]]
            if "\t" in gap:
                yield place, "\t"
            elif _LINE_END.search(gap):
                yield place, "\n"
            elif any(map(str.isspace, gap)):
                yield place, " "
