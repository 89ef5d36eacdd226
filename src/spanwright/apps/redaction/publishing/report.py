"""The report and the table of masks. Both hold real names, so only their owner can read them."""

import io
import tempfile
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from itertools import chain
from pathlib import Path
from string import Template

from spanwright.apps.redaction.files.results import FileResult, Review, Shown
from spanwright.apps.redaction.planning.finder import key_of
from spanwright.apps.redaction.planning.plan import GUESS, KEPT, UNLIKELY
from spanwright.apps.redaction.planning.search import Mask
from spanwright.formats.tables.csv import write_rows
from spanwright.io.atomic import atomic_write

_PRIVATE = 0o600
_SURE = 0.9
_OPEN_DOCUMENTS = 3
_KINDS = {KEPT: "name that stays", UNLIKELY: "perhaps a name", GUESS: "guess on a path or heading"}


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
    failed = [error for result in results for error in result.errors]
    withheld = [f"{where}: {reason}" for result in results for where, reason in result.withheld]
    before, after = Path(__file__).with_name("report.html").read_text("utf-8").split("$documents")
    # The documents wait to be sorted in a file that has no name.
    with (
        atomic_write(path, _PRIVATE) as stream,
        tempfile.TemporaryFile() as waiting,
    ):
        places = []
        for review, output in _reviews(portions, published):
            certainties = array("d", [*(_certainty(mask) for mask, _ in _decisions(review)), 1.0])
            start = waiting.tell()
            places.append((certainties, start, waiting.write(_encoded(_document(review, output)))))
        opening = Template(before).substitute(
            counts=f"{len(places):,} written, {len(withheld):,} withheld, {len(failed):,} failed",
            problems=_listing("Failed", failed)
            + _listing("Corrections that match nothing", unmet)
            + _listing("Withheld", withheld),
        )
        stream.write(_encoded(opening))
        for rank, (_, start, length) in enumerate(sorted(places)):
            waiting.seek(start)
            stream.write(b"<details open>" if rank < _OPEN_DOCUMENTS else b"<details>")
            stream.write(waiting.read(length) + b"</details>\n")
        stream.write(_encoded(after))


def _reviews(portions: Iterable[FileResult], published: Mapping[str, Path]) -> Iterator[tuple[Review, Path]]:
    for portion in portions:
        if portion.name in published:
            yield from ((review, published[portion.name]) for review in portion.reviews)


def _encoded(page: str) -> bytes:
    return page.encode("utf-8", "replace")


def _is_left_in_doubt(mask: Mask) -> bool:
    return mask.kind == UNLIKELY or (mask.kind == GUESS and mask.replacement == mask.text)


def _certainty(mask: Mask) -> float:
    """That the decision is right. A pattern's match has no score, and counts as sure."""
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
    """The masks, and what was left where no mask is."""
    marks, taken = list(shown.masks), bytearray(len(shown.text))
    for mask in marks:
        taken[mask.start : mask.end] = b"\1" * (mask.end - mask.start)
    for mask in sorted(shown.left, key=lambda mask: mask.start - mask.end):
        if mask.text and not any(taken[mask.start : mask.end]):
            taken[mask.start : mask.end] = b"\1" * (mask.end - mask.start)
            marks.append(mask)
    return sorted(marks, key=lambda mask: mask.start)


def _listing(title: str, items: Sequence[str]) -> str:
    lines = "".join(f"<li>{escape(item)}</li>" for item in items)
    return f'<section class="problems"><h2>{title}</h2><ul>{lines}</ul></section>' if items else ""


def _class(mask: Mask) -> str:
    if mask.kind == KEPT:
        return KEPT
    if _is_left_in_doubt(mask):
        return UNLIKELY
    return "masked" if _certainty(mask) >= _SURE and mask.kind != GUESS else "unsure"


def _document(review: Review, output: Path) -> str:
    decisions = _decisions(review)
    doubts = sum(_class(mask) in ("unsure", UNLIKELY) for mask, _ in decisions)
    rows = "".join(_decision(mask, times) for mask, times in decisions)
    header = "<tr><th>Found<th>Published as<th>Kind<th>Role<th>Found by<th class=n>Certainty<th class=n>Times"
    table = f'<div class="decisions"><table><thead>{header}<tbody>{rows}</table></div>' if rows else ""
    verdict = f"{doubts} to check" if doubts else "no doubts"
    summary = f"<b>{escape(review.document)}</b> → {escape(str(output))}<span>{verdict}</span>"
    sides = "".join(map(_passage, review.passages))
    return f'<summary>{summary}</summary>{table}<div class="sides"><h3>Before</h3><h3>After</h3>{sides}</div>'


def _decision(mask: Mask, times: int) -> str:
    stays = _class(mask) in (KEPT, UNLIKELY)
    new = "<i>unchanged</i>" if stays else escape(mask.replacement) or "<i>cut</i>"
    kind = _KINDS.get(mask.kind, mask.kind)
    certainty = "" if mask.score is None else f"{_certainty(mask):.0%}"
    found_by = "pattern" if mask.score is None else mask.source or ""
    return (
        f'<tr><td><mark class="{_class(mask)}">{escape(mask.text)}</mark><td>{new}<td>{escape(kind)}'
        f"<td>{escape(mask.role or '')}<td>{escape(found_by)}<td class=n>{certainty}<td class=n>{times}"
    )


def _passage(shown: Shown) -> str:
    heading = "" if shown.kind == "text" else f"<h4>{escape(shown.kind)}</h4>"
    return heading + "".join(f"<p>{before}</p><p>{after}</p>" for before, after in _lines(shown))


def _lines(shown: Shown) -> Iterator[tuple[str, str]]:
    """Line by line, so that the two sides stay level."""
    before, after, done = io.StringIO(), io.StringIO(), 0
    for mask in _marks(shown):
        for side, text in ((before, mask.text), (after, mask.replacement)):
            marked = f'<mark class="{_class(mask)}">{escape("".join(text.splitlines()))}</mark>'
            side.write(escape(shown.text[done : mask.start]) + marked)
        done = mask.end
    sides = ((side.getvalue() + escape(shown.text[done:])).splitlines() for side in (before, after))
    return (pair for pair in zip(*sides, strict=True) if pair[0].strip())
