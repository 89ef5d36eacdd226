"""The report and the table of masks. Both hold real names, so only their owner can read them."""

import tempfile
from array import array
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from spanwright.apps.redaction.doubts import OCR, describe, distinct, risk_of
from spanwright.apps.redaction.files.results import FileResult, Review, Shown
from spanwright.apps.redaction.planning.finder import key_of
from spanwright.apps.redaction.planning.plan import KEPT
from spanwright.apps.redaction.planning.search import GUESS, Mask
from spanwright.apps.redaction.publishing.portions import PortionMap
from spanwright.apps.redaction.wording import in_chinese
from spanwright.formats.tables.csv import write_rows
from spanwright.io.atomic import atomic_write

if TYPE_CHECKING:
    from jinja2 import Environment

_PRIVATE = 0o600
_SURE = 0.9


def write_table(path: Path, portions: PortionMap, published: Mapping[str, Path]) -> None:
    header = ["document", "output", "original", "mask", "kind", "role", "times"]
    rows = chain.from_iterable(portions(partial(_table_rows, published)))
    with atomic_write(path, _PRIVATE) as stream:
        write_rows(chain([header], rows), stream)


def _table_rows(published: Mapping[str, Path], portion: FileResult) -> list[list[str]]:
    if (output := published.get(portion.name)) is None:
        return []
    return [
        [review.document, str(output), mask.text, mask.replacement, mask.kind, mask.role or "", str(times)]
        for review in portion.reviews
        for mask, times in _grouped(mask for shown in review.passages for mask in shown.masks)
    ]


def write_report(
    path: Path,
    results: Sequence[FileResult],
    portions: PortionMap,
    published: Mapping[str, Path],
    unmet: Sequence[str],
    language: str | None,
) -> None:
    """Write the page of before and after, with the riskiest documents first.

    It is in English and in Chinese, and opens in Chinese if that is the documents' ``language``.
    """
    scans = {result.name for result in results if result.read_by_ocr}
    # The documents wait to be sorted in a file that has no name.
    with atomic_write(path, _PRIVATE) as stream, tempfile.TemporaryFile() as waiting:
        sections = chain.from_iterable(portions(partial(_sections, published, scans)))
        places = [(order, waiting.tell(), waiting.write(html)) for order, html in sections]

        def documents() -> Iterator[str]:
            for _, start, length in sorted(places):
                waiting.seek(start)
                yield waiting.read(length).decode()

        parts = (
            _templates()
            .get_template("report.html")
            .generate(
                is_chinese=(language or "").startswith("zh"),
                written=sum(result.documents for result in results),
                failed=[error for result in results for error in result.errors],
                unmet=unmet,
                withheld=[each for result in results for each in result.withheld],
                documents=documents(),
            )
        )
        stream.writelines(part.encode("utf-8", "replace") for part in parts)


def _sections(
    published: Mapping[str, Path], scans: Collection[str], portion: FileResult
) -> list[tuple["array[float]", bytes]]:
    """Render each document's part of the report, and give it with what it is sorted by."""
    if (output := published.get(portion.name)) is None:
        return []
    section, sections = _templates().get_template("report_document.html"), []
    for review in portion.reviews:
        decisions, cautions = _decisions(review), [*review.cautions, *[OCR] * (portion.name in scans)]
        scores = (1.0 if mask.score is None else mask.score for mask, _ in decisions if _is_masked(mask))
        order = array("d", [-risk_of(cautions, review.doubts()), *sorted(scores), 1.0])
        html = section.render(review=review, output=output, decisions=decisions, cautions=cautions)
        sections.append((order, html.encode("utf-8", "replace")))
    return sections


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined  # Only a run with a report needs it.

    environment = Environment(
        loader=PackageLoader(__package__, ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(chinese=in_chinese, describe=describe, verdict=_verdict, lines=_lines)
    return environment


def _is_masked(mask: Mask) -> bool:
    return mask.replacement != mask.text


def _grouped(masks: Iterable[Mask]) -> list[tuple[Mask, int]]:
    first: dict[tuple[str, str], Mask] = {}
    times = Counter[tuple[str, str]]()
    for mask in masks:
        key = key_of(mask.text), "" if mask.text == mask.replacement else mask.replacement
        first.setdefault(key, mask)
        times[key] += 1
    return [(mask, times[key]) for key, mask in first.items()]


def _decisions(review: Review) -> list[tuple[Mask, int]]:
    """List each text's decision and how often it occurs: doubts first, then the least certain."""
    doubts = {key_of(doubt.text): place for place, doubt in enumerate(distinct(review.doubts()))}

    def order(mask: Mask) -> tuple[int, float]:
        place = doubts[key_of(mask.text)] if _verdict(mask) == "doubt" else len(doubts)
        return place, 1.0 if mask.score is None else mask.score

    grouped = _grouped(mask for shown in review.passages for mask in shown.marks())
    return sorted(grouped, key=lambda each: order(each[0]))


def _verdict(mask: Mask) -> str:
    if not _is_masked(mask):
        return KEPT if mask.kind == KEPT else "doubt"
    return "masked" if (mask.score is None or mask.score >= _SURE) and mask.kind != GUESS else "unsure"


def _lines(shown: Shown) -> list[list[str | Mask]]:
    """Split a passage into lines of plain text and marks, so that the report's two sides stay level."""
    lines: list[list[str | Mask]] = [[]]
    done = 0
    for mask in (*shown.marks(), None):
        # With a character after it, a line break at the end gives an empty last line.
        first, *others = f"{shown.text[done : mask.start if mask else None]}.".splitlines()
        lines[-1].append(first)
        lines += [[line] for line in others]
        lines[-1][-1] = str(lines[-1][-1])[:-1]
        if mask:
            lines[-1].append(mask)
            done = mask.end
    return [line for line in lines if len(line) > 1 or str(line[0]).strip()]
