"""Turns the offsets that a file gives into checked spans."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import Any

from spanwright.errors import InputError
from spanwright.formats.options import Tally, encodable, excerpt
from spanwright.text.document import Document, Span
from spanwright.text.overlaps import keep_longest
from spanwright.text.spacing import would_join

ASTRAL = re.compile("[\U00010000-\U0010ffff]")
# Thai, Lao, Tibetan, Myanmar and Khmer, which put spaces between phrases and not between words.
UNSPACED = re.compile("[\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff]")
_HANGUL = re.compile("[\uac00-\ud7a3]")  # Korean attaches particles to a name.
_BREAK = re.compile(r"(?:\\n|\s)+")  # Label Studio folds spaces in a span's text, and escapes line breaks.
LEFT_OUT_OVERLAPS = "Nested or overlapping spans left out in favour of the longest"
DISCONTINUOUS = "Discontinuous spans read as one span from the first part to the last"

ToCodePoints = Callable[[int], int]


def from_utf16(text: str) -> ToCodePoints:
    """Convert the offsets of Java and JavaScript, which count an emoji or a rare Han character as two."""
    starts = [match.start() + before for before, match in enumerate(ASTRAL.finditer(text))]
    return lambda offset: offset - bisect_left(starts, offset - 1)


def to_utf16(text: str) -> Callable[[int], int]:
    starts = [match.start() for match in ASTRAL.finditer(text)]
    return lambda offset: offset + bisect_left(starts, offset)


def from_single_line_ends(text: str) -> ToCodePoints:
    """Convert the offsets of tools that count a Windows line end as one character."""
    starts = [match.start() - before for before, match in enumerate(re.finditer("\r\n", text))]
    return lambda offset: offset + bisect_left(starts, offset)


def countings(text: str) -> list[ToCodePoints]:
    """The ways in which tools count the characters of a text, code points first."""
    line_ends, short_utf16 = from_single_line_ends(text), from_utf16(text.replace("\r\n", "\n"))
    return [int, from_utf16(text), line_ends, lambda offset: line_ends(short_utf16(offset))]


def claimed_span(start: Any, end: Any, label: Any, text: Any = None, **details: Any) -> Span:
    """A span as a record states it, with "" for a text that it does not carry. Raises ValueError."""
    if type(start) is not int or type(end) is not int:
        start, end = _whole_number(start), _whole_number(end)
    if type(label) is int:
        label = str(label)
    if not isinstance(label, str) or not label.strip():
        raise ValueError(f"the span {start}-{end} has {excerpt(label)} for a label. Give it a name")
    score, source, role = details.get("score"), details.get("source"), details.get("role")
    return Span(
        start,
        end,
        label,
        text if isinstance(text, str) else "",
        score if type(score) in (int, float) else None,
        source if isinstance(source, str) else None,
        role if isinstance(role, str) else None,
    )


def _whole_number(value: Any) -> int:
    if type(value) is int or (isinstance(value, float) and value.is_integer()):
        return int(value)
    if isinstance(value, str) and value.strip().isdecimal():
        return int(value)
    raise ValueError(f"a span has {excerpt(value)} for an offset. Give start and end as whole numbers")


def checked_spans(text: str, claimed: Sequence[Span], where: str) -> tuple[Span, ...]:
    """The spans in text order, with their text filled in, or InputError.

    Offsets are taken as code points. Another way of counting is accepted only where every span carries
    its text and all of them then match, so a label is never shifted by a guess.
    """
    for span in claimed:
        if not span.label.isascii() and encodable(span.label) != span.label:
            raise InputError(
                f"{where}: the label {span.label!a} holds half of a surrogate pair, which no file can store. "
                "Give it another name."
            )
    problem = next(filter(None, (_problem(text, span) for span in claimed)), None)
    if problem is not None:
        claimed = _recounted(text, claimed)
        if not claimed:
            raise InputError(f"{where}: {problem}")
    filled = (span if span.text else span._replace(text=text[span.start : span.end]) for span in claimed)
    return tuple(sorted(dict.fromkeys(filled), key=lambda span: (span.start, -span.end)))


def _recounted(text: str, claimed: Sequence[Span]) -> list[Span]:
    if all(span.text for span in claimed):
        for count in countings(text):
            moved = [span._replace(start=count(span.start), end=count(span.end)) for span in claimed]
            if all(
                _in_range(text, span) and same_words(text[span.start : span.end], span.text) for span in moved
            ):
                return [span._replace(text="") for span in moved]
    return []


def same_words(found: str, stated: str) -> bool:
    """Whether two texts differ at most in how a line break or a space inside them is spelt."""
    return _BREAK.sub(" ", found) == _BREAK.sub(" ", stated)


def _in_range(text: str, span: Span) -> bool:
    return 0 <= span.start < span.end <= len(text)


def _problem(text: str, span: Span) -> str | None:
    if not _in_range(text, span):
        return (
            f"the span {span.start}-{span.end} ({span.label}) is empty or out of range in a text of "
            f"{len(text)} characters. Offsets count characters from 0, and the end is exclusive."
        )
    if span.text and span.text != text[span.start : span.end]:
        return (
            f"the span {span.start}-{span.end} ({span.label}) should be {excerpt(span.text)}, but the text "
            f"there is {excerpt(text[span.start : span.end])}. Correct the offsets, or export again from "
            "the text that was labelled."
        )
    return None


def cuts_word(text: str, offset: int) -> bool:
    """Whether an offset lies inside a word, in a script where a name ends with its word."""
    pair = text[max(offset - 1, 0) : offset + 1]
    return len(pair) == 2 and would_join(*pair) and not (UNSPACED.search(pair) or _HANGUL.search(pair))


def flat_spans(document: Document, tally: Tally) -> tuple[Span, ...]:
    """The spans for a format that cannot nest them."""
    kept = keep_longest(document.spans)
    tally[LEFT_OUT_OVERLAPS] += len(document.spans) - len(kept)
    return kept
