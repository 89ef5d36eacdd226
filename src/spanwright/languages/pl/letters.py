"""Telling Polish by its letters, in a text too short to tell by its words."""

import re
from collections.abc import Iterable

_OWN_LETTER = re.compile("[ąęłńśźż]", re.IGNORECASE)


def looks_polish(texts: Iterable[str]) -> bool:
    return any(map(_OWN_LETTER.search, texts))
