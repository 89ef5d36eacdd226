"""Recognising a reviewed document whose text was corrected afterwards, and carrying its spans over."""

from collections.abc import Iterable, Mapping
from difflib import SequenceMatcher

import regex

from spanwright.formats.annotations.review import Reviewed
from spanwright.text.document import Document, Span

# An id may be only a line number, so the text must agree too: by this share of its tokens.
_ALIKE = 0.8
_PIECE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]|\w+|\S")


def earlier_versions(pool: Mapping[str, Document], reviewed: Iterable[Reviewed]) -> dict[str, Reviewed]:
    """Find, by key in the pool, the reviewed document that has gone and had its id and nearly its text."""
    gone = {each.document.id: each for each in reviewed if each.key not in pool}
    return {
        key: earlier
        for key, document in pool.items()
        if (earlier := gone.get(document.id)) and _are_alike(earlier.document.text, document.text)
    }


def carried_over(earlier: Document, text: str) -> tuple[Span, ...]:
    """Move spans to a corrected text. One stays if its edges do, even when a word of it was corrected."""
    old, new = (list(_PIECE.finditer(each)) for each in (earlier.text, text))
    starts, ends = {}, {}
    matcher = SequenceMatcher(None, [each[0] for each in old], [each[0] for each in new])
    for _, old_first, old_end, new_first, new_end in matcher.get_opcodes():
        if old_end - old_first == new_end - new_first:
            for before, after in zip(old[old_first:old_end], new[new_first:new_end], strict=True):
                starts[before.start()], ends[before.end()] = after.start(), after.end()
    moved = ((span, starts.get(span.start), ends.get(span.end)) for span in earlier.spans)
    return tuple(
        span._replace(start=start, end=end, text=text[start:end])
        for span, start, end in moved
        if start is not None and end is not None
    )


def _are_alike(one: str, other: str) -> bool:
    matcher = SequenceMatcher(None, _PIECE.findall(one), _PIECE.findall(other))
    return matcher.quick_ratio() >= _ALIKE and matcher.ratio() >= _ALIKE
