"""What quotation marks or italics set off, and where a capital is only the start of a sentence."""

import re

import numpy as np

from spanwright.kernels import BoolArray, Int32Array, UInt8Array, kernel
from spanwright.text.caches import once_per_text
from spanwright.text.tokens import JOINED, NEW_LINE, PARAGRAPH, SYMBOL, Tokens

# People mix the marks of one family freely, as in „this" and ”this”.
_FAMILIES = ('"„“”‟＂', "«»", "‹›", "‘‚’", "《》", "〈〉", "「」", "『』")
_FAMILY_OF = {mark: number for number, marks in enumerate(_FAMILIES) for mark in marks}
_OPENING, _CLOSING = "‘‚《〈「『", "’》〉」』"
_AROUND_ITALICS = "".join(_FAMILIES) + ",.;:–—"
_MARK = re.compile(f"[{''.join(_FAMILIES)}]")


@once_per_text
def quotation_marks(tokens: Tokens) -> list[int]:
    """The tokens that are quotation marks."""
    offsets = [match.start() for match in _MARK.finditer(tokens.text)]
    marks: list[int] = tokens.starts.searchsorted(offsets).tolist() if offsets else []
    return marks


@once_per_text
def quotations(tokens: Tokens) -> list[tuple[int, int]]:
    """The (first, end) tokens between each pair of marks, outer pairs first. None crosses a paragraph."""
    found = []
    unclosed: dict[int, list[tuple[int, str]]] = {}
    previous = 0
    for token in quotation_marks(tokens):
        if (tokens.gaps[previous + 1 : token + 1] == PARAGRAPH).any():
            unclosed.clear()
        previous, mark = token, tokens.text[tokens.starts[token]]
        waiting = unclosed.setdefault(_FAMILY_OF[mark], [])
        if _opens(mark, token, tokens, waiting[-1][1] if waiting else None):
            waiting.append((token, mark))
        elif waiting and not _is_apostrophe(mark, token, tokens):
            found.append((waiting.pop()[0] + 1, token))
    return sorted((first, end) for first, end in found if first < end)


@once_per_text
def italic_runs(tokens: Tokens) -> list[tuple[int, int]]:
    """The (first, end) tokens of each italic run, without the punctuation that took on its style."""
    if not (tokens.italics and len(tokens)):
        return []
    italic = np.zeros(len(tokens), np.bool_)
    for first, end in zip(*tokens.covering(*np.array(tokens.italics, np.int32).T), strict=True):
        italic[first:end] = True
    goes_on = np.append(False, italic[:-1] & italic[1:] & (tokens.gaps[1:] != PARAGRAPH))
    firsts, lasts = np.flatnonzero(italic & ~goes_on), np.flatnonzero(italic & ~np.roll(goes_on, -1))
    found = []
    for first, last in zip(firsts.tolist(), lasts.tolist(), strict=True):
        while first <= last and tokens.text[tokens.starts[first]] in _AROUND_ITALICS:
            first += 1
        while first <= last and tokens.text[tokens.starts[last]] in _AROUND_ITALICS:
            last -= 1
        found += [(first, last + 1)] if first <= last else []
    return found


def _opens(mark: str, token: int, tokens: Tokens, waiting: str | None) -> bool:
    if mark in _OPENING or mark in _CLOSING:
        return mark in _OPENING
    space_before = tokens.gaps[token] != JOINED
    space_after = token + 1 == len(tokens) or tokens.gaps[token + 1] != JOINED
    if space_before and not space_after and tokens.kinds[token + 1] != SYMBOL:
        return True
    if waiting is None:
        return bool(space_before or not space_after)
    return mark == waiting and mark in "«»‹›"


def _is_apostrophe(mark: str, token: int, tokens: Tokens) -> bool:
    after = token + 1
    joins = after < len(tokens) and tokens.gaps[after] == JOINED
    return mark == "’" and joins and tokens.text[tokens.starts[after]].islower()


@once_per_text
def sentence_openers(tokens: Tokens) -> BoolArray:
    """Whether each token is the first word of a sentence or a line."""
    return _sentence_openers(tokens.letters, tokens.starts, tokens.kinds, tokens.gaps)


@kernel
def _sentence_openers(
    letters: Int32Array, starts: Int32Array, kinds: UInt8Array, gaps: UInt8Array
) -> BoolArray:
    openers = np.zeros(len(starts), np.bool_)
    pending = True
    for token in range(len(starts)):
        pending |= gaps[token] >= NEW_LINE
        if kinds[token] != SYMBOL:
            openers[token], pending = pending, False
        elif letters[starts[token]] in (ord("."), ord("!"), ord("?"), ord("…"), ord("。")):
            pending = True
        elif letters[starts[token]] == ord(","):
            pending = False
    return openers
