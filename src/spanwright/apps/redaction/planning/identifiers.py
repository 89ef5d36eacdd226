"""Find the numbers, dates and addresses that identify a person."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from spanwright.apps.redaction.planning.finder import key_of
from spanwright.apps.redaction.planning.search import Mask, Search, Secret
from spanwright.apps.redaction.planning.styles import Styler
from spanwright.apps.redaction.planning.texts import Text
from spanwright.apps.redaction.planning.views import unwrapped
from spanwright.apps.redaction.policy import Identifier, Policy, matches
from spanwright.languages.conventions import Conventions
from spanwright.text.normalization import TextView
from spanwright.text.overlaps import RangeIndex

# A shorter identifier, such as a year of birth or a village, recurs in other meanings.
_DISTINCTIVE_LENGTH = 6
# An identifier further than this from a name is not beside it, however long the sentence.
_BESIDE_REACH = 600
# A cell has a rule or white space on both sides.
_CELL_START, _CELL_END = regex.compile(r"(?<=(?:\A|[\s|>])-?)"), regex.compile(r"\Z|[\s|<]")


class Identified(NamedTuple):
    """A match of one of the policy's identifiers, in a closed-up view."""

    start: int
    end: int
    name: str


def find_identifiers(text: Text, policy: Policy) -> list[Identified]:
    """List the matches of each identifier in turn. A fallback gets only what the others have left."""
    # A line break between digits may part two numbers or lie inside one, so both readings count.
    joined = unwrapped(text.cue + text.value, text.view)
    views = [TextView(text.closed, [], []), *([joined] if joined.changes else [])]
    taken: list[Identified] = []
    for name, identifier in sorted(policy.identifiers.items(), key=lambda item: item[1].fallback):
        if identifier.fallback and (text.is_path or not text.is_prose):
            continue
        if not (found := {each for view in views for each in _ranges(identifier, text, view)}):
            continue
        if identifier.fallback:
            others = RangeIndex(each[:2] for each in taken)
            found = {each for each in found if not others.hold(*each)}
        if identifier.unless or identifier.unless_in_cell:
            harmless = {
                text.closed[a:b] for a, b in found if _is_harmless(identifier, text, views, a, b, policy)
            }
            found = {(start, end) for start, end in found if text.closed[start:end] not in harmless}
        taken += (Identified(start, end, name) for start, end in sorted(found))
    return taken


def mask_identifiers(text: Text, found: Sequence[Identified], search: Search, styler: Styler) -> list[Mask]:
    """Mask a text's identifiers, in its closed-up view. Those that may recur join the search's secrets."""
    if not found:
        return []
    masks, spared = [], RangeIndex(search.spared_in(text.closed))
    for start, end, name in found:
        identifier = search.policy.identifiers[name]
        if spared.hold(start, end) or _stays(identifier, text, start, search):
            continue
        value, kind = text.closed[start:end], identifier.kind or name
        key = key_of(value)
        mask, unnumbered = styler.for_identifier(kind, key, identifier.replacement)
        # What is cut out here needs a sign elsewhere, where nothing may be left of the sentence.
        here = "" if identifier.replacement == "" else mask
        masks.append(Mask(start, end, "", here, kind, source=name))
        if identifier.repeat and len(key) >= _DISTINCTIVE_LENGTH:
            for spelling in (value, *search.policy.conventions.date_spellings(value)):
                secret = Secret(spelling, mask, unnumbered, kind, source=name)
                search.secrets.setdefault(key_of(spelling), secret)
    return masks


def _is_harmless(
    identifier: Identifier, text: Text, views: Sequence[TextView], start: int, end: int, policy: Policy
) -> bool:
    """Tell whether a match is plainly something else, such as an amount."""
    unless, in_cell = identifier.unless, identifier.unless_in_cell
    # Wrapped lines are joined in the last view, so an amount there has its unit.
    if unless and unless.at(views[-1].text, views[-1].from_original(start, end)[0]):
        return True
    return bool(in_cell and _is_cell(text, start, end, policy.conventions) and in_cell.at(text.closed, start))


def _is_cell(text: Text, start: int, end: int, conventions: Conventions) -> bool:
    start, end = text.in_value(start, end)
    if conventions.sentence_before.match(text.value, start) or conventions.sentence_after.match(
        text.value, end
    ):
        return False
    return bool(_CELL_START.match(text.value, start) and _CELL_END.match(text.value, end))


def _stays(identifier: Identifier, text: Text, start: int, search: Search) -> bool:
    if identifier.mask == "unless named":
        return _follows_kept_name(text.closed, start, search)
    return identifier.mask == "never"


def _follows_kept_name(text: str, place: int, search: Search) -> bool:
    sentence = search.policy.conventions.sentence_end.split(text[max(place - _BESIDE_REACH, 0) : place])[-1]
    names = search.kept_finder.find(sentence)
    return any(matches(search.policy.names.beside, sentence[end:]) for _, end, _ in names)


def _ranges(identifier: Identifier, text: Text, view: TextView) -> Iterator[tuple[int, int]]:
    """Yield a pattern's matches, cut back where they run on into the next paragraph or cell."""
    found, resumed = identifier.pattern.ranges(view.text), 0
    while match := next(found, None):
        start, end = view.to_original(*match)
        gaps = list(text.gaps(start, end)) if identifier.after_gap else []
        for number, (place, gap) in enumerate(gaps, 1):
            stops = [*(later for later, _ in gaps[number:]), end + 1]
            pieces = (text.closed[place:stop].lstrip() for stop in (stops if gap == " " else stops[:1]))
            if not any(matches(identifier.after_gap, text.closed[place - 1] + gap + each) for each in pieces):
                end = place
                resumed = max(view.from_original(place, place)[0], resumed + 1)
                found = identifier.pattern.ranges(view.text, resumed)  # What was cut off may hold another.
                break
        if start < end:
            yield start, end
