"""The grids of a page's tables, gathered while its tags and text go by."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from spanwright.formats.passages import Segment, Table

_MOST_COLUMNS = 64


@dataclass
class _Cell:
    columns: int
    rows: int
    segments: list[Segment] = field(default_factory=list)


class Tables:
    def __init__(self) -> None:
        self._all: list[list[list[_Cell]]] = []
        self._open: list[list[list[_Cell]]] = []

    def tag(self, tag: str, is_end: bool, attributes: Iterable[tuple[str, str | None]]) -> None:
        if tag == "table" and not is_end:
            self._all.append([[]])
            self._open.append(self._all[-1])
        elif tag == "table" and self._open:
            self._open.pop()
        elif tag == "tr" and self._open and not is_end:
            self._open[-1].append([])
        elif tag in ("td", "th") and self._open and not is_end:
            stated = dict(attributes)
            self._open[-1][-1].append(_Cell(_count(stated.get("colspan")), _count(stated.get("rowspan"))))

    def text(self, segment: Segment) -> None:
        if self._open and self._open[-1][-1]:
            self._open[-1][-1][-1].segments.append(segment)

    def grids(self, segments: Sequence[Segment]) -> list[Table]:
        """Return each table as ranges of the page's text, which is made of ``segments``."""
        if not self._all:
            return []
        starts = dict(
            zip(segments, accumulate((len(segment.text) for segment in segments), initial=0), strict=False)
        )
        return [_grid([row for row in table if row], starts) for table in self._all]


def _count(stated: str | None) -> int:
    return int(stated) if stated and re.fullmatch("[1-9][0-9]{0,3}", stated) else 1


def _grid(rows: list[list[_Cell]], starts: dict[Segment, int]) -> Table:
    grid: Table = []
    reaching: dict[int, tuple[tuple[int, int], int]] = {}  # By column: a range, and the row after its last.
    for number, cells in enumerate(rows):
        row = {column: place for column, (place, end) in reaching.items() if end > number}
        column = 0
        for cell in cells:
            shown = [segment for segment in cell.segments if segment in starts]
            place = (starts[shown[0]], starts[shown[-1]] + len(shown[-1].text)) if shown else (0, 0)
            for _ in range(min(cell.columns, _MOST_COLUMNS)):
                while column in row:
                    column += 1
                row[column] = place
                if cell.rows > 1 and column < _MOST_COLUMNS:
                    reaching[column] = place, number + cell.rows
        grid.append([row.get(column, (0, 0)) for column in range(max(row) + 1)])
    return grid
