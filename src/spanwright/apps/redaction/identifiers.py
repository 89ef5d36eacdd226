"""Find the numbers, dates and addresses that identify a person."""

from collections.abc import Iterator, Sequence

from spanwright.apps.redaction.finder import key_of
from spanwright.apps.redaction.people import Text, matches
from spanwright.apps.redaction.policy import Identifier
from spanwright.apps.redaction.search import Mask, Ranges, Search, Secret
from spanwright.apps.redaction.styles import Styler
from spanwright.apps.redaction.views import unwrapped
from spanwright.plain import PlainText

# A shorter identifier, such as a year of birth or a village, recurs in other meanings.
_DISTINCTIVE_LENGTH = 6
# An identifier further than this from a name is not beside it, however long the sentence.
_BESIDE_REACH = 600


def mask_identifiers(text: Text, search: Search, styler: Styler) -> list[Mask]:
    """Mask a text's identifiers, in its closed-up view. Those that may recur join the search's secrets."""
    masks = []
    spared = Ranges(search.spared_in(text.closed))
    # A line break between digits may part two numbers or lie inside one, so both readings count.
    joined = unwrapped(text.cue + text.value, text.view)
    views = [PlainText(text.closed, [], []), *([joined] if joined.pieces else [])]
    for name, identifier in search.policy.identifiers.items():
        for start, end in _ranges_to_mask(identifier, text, views, search):
            if spared.hold(start, end):
                continue
            value, kind = text.closed[start:end], identifier.kind or name
            key = key_of(value)
            mask, unnumbered = styler.for_identifier(kind, key, identifier.replacement)
            # What is cut out here needs a sign elsewhere, where nothing may be left of the sentence.
            here = "" if identifier.replacement == "" else mask
            masks.append(Mask(start, end, "", here, kind, source=name))
            if identifier.repeat and len(key) >= _DISTINCTIVE_LENGTH:
                search.secrets.setdefault(key, Secret(value, mask, unnumbered, kind, source=name))
    return masks


def _ranges_to_mask(
    identifier: Identifier, text: Text, views: Sequence[PlainText], search: Search
) -> Iterator[tuple[int, int]]:
    if identifier.mask != "never":
        for start, end in sorted({found for view in views for found in _ranges(identifier, text, view)}):
            if identifier.mask == "always" or not _follows_kept_name(text.closed, start, search):
                yield start, end


def _follows_kept_name(text: str, place: int, search: Search) -> bool:
    earliest = max(place - _BESIDE_REACH, 0)
    sentence = text[max(text.rfind("。", earliest, place) + 1, earliest) : place]
    names = search.kept_finder.find(sentence)
    return any(matches(search.policy.names.beside, sentence[end:]) for _, end, _ in names)


def _ranges(identifier: Identifier, text: Text, view: PlainText) -> Iterator[tuple[int, int]]:
    """Patterns see no line ends, so a match may run on into the next paragraph or cell, and is cut back."""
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
