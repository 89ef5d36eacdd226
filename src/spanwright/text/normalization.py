"""One view of the many ways in which the same text gets saved.

Tokens, rules and learners work on this view, so CRLF, decomposed accents, no-break spaces and
invisible characters change no result. Spans are mapped back; the user's text is never altered.
"""

import unicodedata
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

import regex

from spanwright.text.document import Document, Ranges

_PLAIN_FORMS: dict[int, str] = {
    **dict.fromkeys(map(ord, "\u00a0\u2007\u202f"), " "),
    **dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff"), ""),
    ord("\r"): "\n",
}
_ODD = "".join(map(chr, _PLAIN_FORMS))
_ODD_FORM = regex.compile(rf"\r\n|[{_ODD}]")
_TO_REWRITE = regex.compile(rf"{_ODD_FORM.pattern}|[^\s{_ODD}]?[\p{{NFC_QC=N}}\p{{NFC_QC=M}}\p{{M}}]{{1,32}}")


@dataclass(frozen=True, slots=True)
class TextView:
    """The view, and for each change of length its (start, end) in the view and in the original."""

    text: str
    changes: list[tuple[int, int]]
    original_changes: list[tuple[int, int]]

    def to_original(self, start: int, end: int) -> tuple[int, int]:
        return _carry(start, end, self.changes, self.original_changes) if self.changes else (start, end)

    def from_original(self, start: int, end: int) -> tuple[int, int]:
        return _carry(start, end, self.original_changes, self.changes) if self.changes else (start, end)

    def ranges_from_original(self, ranges: Ranges) -> Ranges:
        return tuple(self.from_original(*each) for each in ranges) if self.changes else ranges


def rewrite(text: str, pattern: regex.Pattern[str], new_for: Callable[[regex.Match[str]], str]) -> TextView:
    """Replace each match with ``new_for(match)``, and keep the map between old and new offsets."""
    changes, original_changes = [], []
    shift = 0

    def replace(match: regex.Match[str]) -> str:
        nonlocal shift
        new, (start, end) = new_for(match), match.span()
        if len(new) != end - start:
            original_changes.append((start, end))
            changes.append((start + shift, start + shift + len(new)))
            shift += len(new) - (end - start)
        return new

    return TextView(pattern.sub(replace, text), changes, original_changes)


def plain_text(text: str) -> TextView:
    """Normalise line ends, accents, spaces and invisible characters."""
    is_composed = unicodedata.is_normalized("NFC", text)
    if is_composed and not any(map(text.__contains__, _ODD)):
        return TextView(text, [], [])
    pattern = _ODD_FORM if is_composed else _TO_REWRITE  # looking for accents is many times slower
    return rewrite(text, pattern, _plain_form)


def _plain_form(match: regex.Match[str]) -> str:
    return "\n" if match[0] == "\r\n" else unicodedata.normalize("NFC", match[0].translate(_PLAIN_FORMS))


def plain_document(document: Document) -> Document:
    """The document as learners see it, with its spans moved onto the view."""
    view = plain_text(document.text)
    if view.text == document.text:
        return document
    spans = []
    for span in document.spans:
        start, end = view.from_original(span.start, span.end)
        spans.append(span._replace(start=start, end=end, text=view.text[start:end]))
    italics = view.ranges_from_original(document.italics)
    return Document(view.text, tuple(spans), document.id, document.fields, italics)


def _carry(
    start: int, end: int, changes: list[tuple[int, int]], counterparts: list[tuple[int, int]]
) -> tuple[int, int]:
    """Move a range to the other side. An edge inside a change widens to hold all of it."""
    before = bisect_left(changes, (start + 1,)) - 1  # The last that starts at or before it.
    if before >= 0:
        past = start - changes[before][1]
        start = counterparts[before][0] if past < 0 else counterparts[before][1] + past
    before = bisect_left(changes, (end,)) - 1
    if before >= 0:
        end = counterparts[before][1] + max(end - changes[before][1], 0)
    return start, end
