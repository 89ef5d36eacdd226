"""One place in a text, as a correction names it: in double brackets, with the words around it."""

from collections.abc import Iterator, Sequence

import regex

from spanwright.apps.redaction.planning.search import Mask

_PLACE = regex.compile(r"(.*)\[\[(\s*\S.*?)\]\](?!\])(.*)", regex.DOTALL)
_CLAUSE_BEFORE, _CLAUSE_AFTER = regex.compile(r"(?r)[\w ]*"), regex.compile(r"[\w ]*")
_CONTEXT = 6  # In characters, to begin with.


def bracketed(place: str) -> str | None:
    """Give the words that a place means, or None if it has no brackets."""
    parts = _PLACE.fullmatch(place)
    return parts[2] if parts else None


def find_place(place: str, text: str) -> Iterator[tuple[int, int]]:
    """Yield the range of the bracketed words wherever a text has the place, however it is spaced."""
    if parts := _PLACE.fullmatch(place):
        before, words, after = (
            r"\s*".join(map(regex.escape, "".join(each.split()))) for each in parts.groups()
        )
        for match in regex.finditer(rf"(?<={before}\s*){words}(?=\s*{after})", text, overlapped=True):
            yield match.span()


def name_place(text: str, start: int, end: int, texts: Sequence[str]) -> str:
    """Name a range of a text, with enough words around it to tell it from all others in ``texts``."""
    reach = _CONTEXT
    while True:
        before, after = text[max(start - reach, 0) : start], text[end : end + reach]
        # Brackets that the text has itself must not be taken for the place's.
        before, after = before.replace("[[", "[ ["), after.replace("[[", "[ [").replace("]]", "] ]")
        place = f"{before}[[{text[start:end]}]]{' ' * after.startswith(']')}{after}".strip()
        if reach >= len(text) or sum(len(list(find_place(place, each))) for each in texts) == 1:
            return place
        reach *= 2


def clause_around(text: str, restored: Mask, masks: Sequence[Mask]) -> str:
    """Give a restored mask's text with the words beside it that the output has too."""
    first = max((mask.end for mask in masks if mask.end <= restored.start), default=0)
    last = min((mask.start for mask in masks if mask.start >= restored.end), default=len(text))
    before = _CLAUSE_BEFORE.match(text, first, restored.start)
    after = _CLAUSE_AFTER.match(text, restored.end, last)
    return text[before.start() if before else restored.start : after.end() if after else restored.end]
