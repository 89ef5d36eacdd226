"""Turns tokens with their tags into a text with spans."""

import re
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise

from spanwright.formats.offsets import UNSPACED
from spanwright.text.document import Span
from spanwright.text.spacing import is_wide

UNNAMED_LABEL = "ENTITY"  # For bare B, I and O tags.
TAG = re.compile(r"[Oo]|[BIESMLU](?:[-_].+)?|[^\s|=]+-[BIESM]")
_NESTED_TAG = re.compile(r"#(?=[BI]-)")  # KPWr: B-org#B-city.

Range = tuple[int, int]


def parse_tag(tag: str) -> list[tuple[str, str]]:
    """The position letter and the label of each entity that a tag names. A bare label counts as I."""
    if not TAG.fullmatch(tag):
        return [("I", tag)]
    if tag in ("O", "o"):
        return []
    if len(tag) == 1:
        return [(tag, UNNAMED_LABEL)]
    if tag[0] in "BIESMLU" and tag[1] in "-_":
        return [(part[0], part[2:]) for part in _NESTED_TAG.split(tag)]
    return [(tag[-1], tag[:-2])]


def tagged_spans(ranges: Iterable[Range], tags: Iterable[str]) -> list[Span]:
    """The entities of one sentence, in any tagging scheme."""
    spans: list[Span] = []
    running: dict[str, int] = {}  # For each label that can go on, the index of its span.
    for (start, end), tag in zip(ranges, tags, strict=True):
        before, running = running, {}
        for letter, label in parse_tag(tag):
            if letter in "IMEL" and label in before:
                index = before.pop(label)
                spans[index] = spans[index]._replace(end=end)
            else:
                index = len(spans)
                spans.append(Span(start, end, label))
            if letter in "BIM":
                running.setdefault(label, index)
    return spans


def natural_gaps(tokens: Sequence[str], *, marks_joins: bool = False) -> list[str]:
    """What stands between the tokens of a sentence: a space, unless their script has none.

    With ``marks_joins`` the file says where there is no space, so Thai has one everywhere else.
    """
    if all(len(token) == 1 for token in tokens):
        return [""] * (len(tokens) - 1)

    def touch(left: str, right: str) -> bool:
        if is_wide(left[-1:]) or is_wide(right[:1]) or not (left.strip() and right.strip()):
            return True
        return not marks_joins and UNSPACED.search(left[-1] + right[0]) is not None

    return ["" if touch(left, right) else " " for left, right in pairwise(tokens)]


def with_spaces(tokens: Sequence[str]) -> list[str]:
    """Restore the spaces that Thai corpora write as the token ``_``."""
    is_thai = "_" in tokens and any(map(UNSPACED.match, tokens))
    return [" " if is_thai and token == "_" else token for token in tokens]


def joined(tokens: Sequence[str], gaps: Sequence[str], start: int = 0) -> tuple[str, list[Range]]:
    """The tokens as a text, each followed by its gap, and their ranges counted from ``start``."""
    parts = [token + gap for token, gap in zip(tokens, gaps, strict=False)]
    starts = accumulate(map(len, parts), initial=start)
    return "".join(parts), [(at, at + len(token)) for at, token in zip(starts, tokens, strict=False)]


def located(tokens: Sequence[str], text: str) -> list[Range] | None:
    """Where the tokens stand in a text, or None if anything but white space lies between them."""
    ranges, position = [], 0
    for token in tokens:
        start = text.find(token, position)
        if start < 0 or text[position:start].strip():
            return None
        position = start + len(token)
        ranges.append((start, position))
    return ranges
