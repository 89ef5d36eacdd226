"""The report and the table of masks. Both hold real names, so only their owner can read them."""

import tempfile
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path

from spanwright.apps.redaction.files.results import FileResult, Review, Shown
from spanwright.apps.redaction.planning.finder import key_of
from spanwright.apps.redaction.planning.plan import GUESS, KEPT, UNLIKELY
from spanwright.apps.redaction.planning.search import Mask
from spanwright.formats.tables.csv import write_rows
from spanwright.io.atomic import atomic_write
from spanwright.text.overlaps import keep_first

_PRIVATE = 0o600
_SURE = 0.9


def write_table(path: Path, portions: Iterable[FileResult], published: Mapping[str, Path]) -> None:
    header = ["document", "output", "original", "mask", "kind", "role", "times"]
    rows = (
        [review.document, str(output), mask.text, mask.replacement, mask.kind, mask.role or "", str(times)]
        for review, output in _reviews(portions, published)
        for mask, times in _grouped(mask for shown in review.passages for mask in shown.masks)
    )
    with atomic_write(path, _PRIVATE) as stream:
        write_rows(chain([header], rows), stream)


def write_report(
    path: Path,
    results: Sequence[FileResult],
    portions: Iterable[FileResult],
    published: Mapping[str, Path],
    unmet: Sequence[str],
) -> None:
    """Write the page of before and after, with the least certain documents first."""
    from jinja2 import Environment, PackageLoader, StrictUndefined  # Only a run with a report needs it.

    environment = Environment(
        loader=PackageLoader(__package__, ""), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters.update(certainty=_certainty, verdict=_verdict, lines=_lines)
    page, section = map(environment.get_template, ("report.html", "report_document.html"))
    # The documents wait to be sorted in a file that has no name.
    with atomic_write(path, _PRIVATE) as stream, tempfile.TemporaryFile() as waiting:
        places = []
        for review, output in _reviews(portions, published):
            decisions = _decisions(review)
            certainties = array("d", [*(_certainty(mask) for mask, _ in decisions), 1.0])
            html = section.render(review=review, output=output, decisions=decisions)
            places.append((certainties, waiting.tell(), waiting.write(html.encode("utf-8", "replace"))))

        def documents() -> Iterator[str]:
            for _, start, length in sorted(places):
                waiting.seek(start)
                yield waiting.read(length).decode()

        parts = page.generate(
            written=sum(result.documents for result in results),
            failed=[error for result in results for error in result.errors],
            unmet=unmet,
            withheld=[f"{where}: {reason}" for result in results for where, reason in result.withheld],
            documents=documents(),
        )
        stream.writelines(part.encode("utf-8", "replace") for part in parts)


def _reviews(portions: Iterable[FileResult], published: Mapping[str, Path]) -> Iterator[tuple[Review, Path]]:
    for portion in portions:
        if portion.name in published:
            yield from ((review, published[portion.name]) for review in portion.reviews)


def _is_left_in_doubt(mask: Mask) -> bool:
    return mask.kind == UNLIKELY or (mask.kind == GUESS and mask.replacement == mask.text)


def _certainty(mask: Mask) -> float:
    """Give the chance that a decision is right. A pattern's match has no score, and counts as sure."""
    if mask.score is None:
        return 1.0
    return 1 - mask.score if _is_left_in_doubt(mask) else mask.score


def _grouped(masks: Iterable[Mask]) -> list[tuple[Mask, int]]:
    first: dict[tuple[str, str], Mask] = {}
    times = Counter[tuple[str, str]]()
    for mask in masks:
        key = key_of(mask.text), "" if mask.text == mask.replacement else mask.replacement
        first.setdefault(key, mask)
        times[key] += 1
    return [(mask, times[key]) for key, mask in first.items()]


def _decisions(review: Review) -> list[tuple[Mask, int]]:
    grouped = _grouped(mask for shown in review.passages for mask in _marks(shown))
    return sorted(grouped, key=lambda each: _certainty(each[0]))


def _marks(shown: Shown) -> list[Mask]:
    """List the masks, and what was left where no mask is."""
    left = sorted((mask for mask in shown.left if mask.text), key=lambda mask: mask.start - mask.end)
    marks = [*shown.masks, *keep_first(left, (mask[:2] for mask in shown.masks))]
    return sorted(marks, key=lambda mask: mask.start)


def _verdict(mask: Mask) -> str:
    if mask.kind == KEPT:
        return KEPT
    if _is_left_in_doubt(mask):
        return UNLIKELY
    return "masked" if _certainty(mask) >= _SURE and mask.kind != GUESS else "unsure"


def _lines(shown: Shown) -> list[list[str | Mask]]:
    """Split a passage into lines of plain text and marks, so that the report's two sides stay level."""
    lines: list[list[str | Mask]] = [[]]
    done = 0
    for mask in (*_marks(shown), None):
        # With a character after it, a line break at the end gives an empty last line.
        first, *others = f"{shown.text[done : mask.start if mask else None]}.".splitlines()
        lines[-1].append(first)
        lines += [[line] for line in others]
        lines[-1][-1] = str(lines[-1][-1])[:-1]
        if mask:
            lines[-1].append(mask)
            done = mask.end
    return [line for line in lines if len(line) > 1 or str(line[0]).strip()]
