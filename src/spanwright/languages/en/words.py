"""Telling English by its words."""

from collections.abc import Sequence

# Common in English prose, and rare in other languages.
_ENGLISH_WORDS = frozenset(["the", "and", "of", "with", "that", "which", "were", "this", "from"])


def is_english(words: Sequence[str]) -> bool:
    """Whether words in lower case are mostly English. A few foreign passages among them do not matter."""
    return sum(word in _ENGLISH_WORDS for word in words) > 0.06 * len(words)
