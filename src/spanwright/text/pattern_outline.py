"""The outline of a regular expression: a simpler one that matches wherever it does, and perhaps elsewhere.

The ``regex`` module has no public parser, so this one reads the common syntax and refuses the rest. It only
finds where a class of characters ends. What the class holds is left to ``regex`` itself.
"""

import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

import regex

UNBOUNDED = sys.maxsize
_KNOWN_FLAGS = regex.V0 | regex.UNICODE | regex.IGNORECASE | regex.MULTILINE | regex.DOTALL | regex.VERBOSE
_FLAGS = {"i": regex.IGNORECASE, "m": regex.MULTILINE, "s": regex.DOTALL, "x": regex.VERBOSE}
_LEADING_FLAGS = re.compile(r"(?:\(\?[imsx]+\))*")
_COMMENTS = re.compile(r"(?:\s|#[^\n]*)*")
_TOKEN = re.compile(
    r"""
      (?P<literal>[^\\\[(){|.^$?*+]|\\[^\w])
    | (?P<class>\.|\[\^?+\]?+(?:[^\]\\\[]|\\.|\[(?!:))*+\]
        |\\(?:[dDsSwWhafnrtv]|[pP]\{[A-Za-z][\w=]*\}|x[\dA-Fa-f]{2}|u[\dA-Fa-f]{4}|U[\dA-Fa-f]{8}))
    | (?P<repeat>(?:[?*+]|\{(?=,?\d)(?P<least>\d*),?(?P<most>\d*)\})[?+]?)
    | (?P<look>\(\?<?[=!])
    | (?P<group>\((?:\?(?:(?P<on>[imsx]*)(?:-(?P<off>[imsx]+))?:|>|P?<\w+>)|(?!\s*[?*\#])))
    | (?P<anchor>[$^]|\\[AZzbBmM])
    | (?P<bar>\|)
    | (?P<close>\)|\Z)
    """,
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_PLAIN_SET = re.compile(r"\[[^\\^\]-]+\]")
_COUNTS = {"?": (0, 1), "*": (0, UNBOUNDED), "+": (1, UNBOUNDED)}

# Each member is one character, or a longer pattern for one character.
Characters = frozenset[str]


class Run(NamedTuple):
    """So many characters of a class."""

    characters: Characters
    least: int = 1
    most: int = 1


class Choice(NamedTuple):
    options: "list[Outline]"


class Look(NamedTuple):
    """A look-ahead or look-behind. An empty one stands for a condition that the outline leaves out."""

    ahead: bool
    inside: "Outline"


Outline = list[Run | Choice | Look]


class _UnknownSyntaxError(Exception):
    pass


def outline_of(pattern: regex.Pattern[str]) -> Outline | None:
    """Outline a pattern. Give None if it has back-references, verbs, fuzzy parts or other rare syntax."""
    leading = _LEADING_FLAGS.findall(pattern.pattern)[0]
    if pattern.flags & ~_KNOWN_FLAGS:
        return None
    try:
        return _one_of(_Parser(pattern.pattern, len(leading)).options(pattern.flags | _flags(leading)))
    except (_UnknownSyntaxError, RecursionError):
        return None


def loosened(outline: Outline) -> Run:
    """Make one run that matches all that an outline does."""
    runs = list(_runs(outline))
    return Run(
        frozenset().union(*(run.characters for run in runs)),
        sum(run.least for run in runs),
        sum(run.most for run in runs),
    )


def _runs(outline: Outline) -> Iterator[Run]:
    for part in outline:
        if isinstance(part, Run):
            yield part
        elif isinstance(part, Choice):
            characters, leasts, mosts = zip(*map(loosened, part.options), strict=True)
            yield Run(frozenset().union(*characters), min(leasts), max(mosts))


class _Parser:
    def __init__(self, pattern: str, place: int) -> None:
        self._pattern, self._place = pattern, place

    def options(self, flags: int) -> list[Outline]:
        """Read alternatives up to a closing bracket or the end."""
        options: list[list[Outline]] = [[]]
        while (token := self._token(flags)).lastgroup != "close":
            if token.lastgroup == "bar":
                options.append([])
            elif token.lastgroup == "repeat":
                options[-1][-1] = _repeated(options[-1][-1], *_counts(token))
            else:
                options[-1].append(self._item(token, flags))
        return [[part for item in option for part in item] for option in options]

    def _token(self, flags: int) -> re.Match[str]:
        if flags & regex.VERBOSE and (comments := _COMMENTS.match(self._pattern, self._place)):
            self._place = comments.end()
        if not (token := _TOKEN.match(self._pattern, self._place)):
            raise _UnknownSyntaxError
        self._place = token.end()
        return token

    def _item(self, token: re.Match[str], flags: int) -> Outline:
        written = token[0]
        match token.lastgroup:
            case "group":
                return _one_of(self.options((flags | _flags(token["on"])) & ~_flags(token["off"])))
            case "look":
                options = self.options(flags)
                return [Look("<" not in written, _one_of(options) if "=" in written else _none_of(options))]
            case "anchor":  # No character stands beyond an end of the text.
                return [Look(written != r"\A", [Run(frozenset())] if written[-1] in "AZz" else [])]
            case "literal" if not flags & regex.IGNORECASE:
                return [Run(frozenset(written[-1]))]
            case "class" if not flags & regex.IGNORECASE and _PLAIN_SET.fullmatch(written):
                return [Run(frozenset(written[1:-1]))]
        letters = "".join(letter for letter in "is" if flags & _FLAGS[letter])
        return [Run(frozenset([f"(?{letters}:{written})"]))]


def _flags(letters: str | None) -> int:
    return sum(flag for letter, flag in _FLAGS.items() if letter in (letters or ""))


def _counts(token: re.Match[str]) -> tuple[int, int]:
    if token[0][0] in _COUNTS:
        return _COUNTS[token[0][0]]
    least = int(token["least"] or 0)
    return least, int(token["most"] or UNBOUNDED) if "," in token[0] else least


def _one_character(outline: Outline) -> Characters | None:
    """The class of an outline that is exactly one character. Such an outline leaves nothing out."""
    match outline:
        case [Run(characters, 1, 1)]:
            return characters
    return None


def _one_of(options: list[Outline]) -> Outline:
    singles = [each for each in map(_one_character, options) if each]
    longer = [each for each in options if not _one_character(each)]
    merged: list[Outline] = [[Run(frozenset().union(*singles))], *longer] if singles else longer
    return merged[0] if len(merged) == 1 else [Choice(merged)]


def _none_of(options: list[Outline]) -> Outline:
    """Outline a negative look. Only single characters count, since a longer outline may match too much."""
    banned = [member for option in options for member in _one_character(option) or ()]
    written = "|".join(sorted(regex.escape(each) if len(each) == 1 else each for each in banned))
    return [Run(frozenset([f"(?!{written})(?s:.)"]))] if banned else []


def _repeated(outline: Outline, least: int, most: int) -> Outline:
    if characters := _one_character(outline):
        return [Run(characters, least, most)]
    if least == 0:
        return [Choice([_repeated(outline, 1, most), []])] if most else [Look(True, [])]
    if least == most == 1:
        return outline
    once = loosened(outline)
    rest = Run(once.characters, once.least * (least - 1), once.most * (most - 1))
    return [*outline, rest]
