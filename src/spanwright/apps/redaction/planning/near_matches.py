"""Find the names and numbers that OCR has misread, which a person still reads rightly on the page."""

from collections.abc import Iterable, Iterator

import regex

from spanwright.apps.redaction.planning.finder import key_of
from spanwright.apps.redaction.planning.search import CORRECTION, Mask, Search
from spanwright.apps.redaction.policy import matches
from spanwright.languages.zh import script
from spanwright.text.overlaps import keep_first

NEAR_MATCH = "near match"
_UNSPACED = regex.compile(script.UNSPACED)
_WORD = regex.compile(rf"[[\p{{L}}\p{{N}}]--{script.CHARACTER}]+", regex.V1)
_LONG_NUMBER = regex.compile(r"(?:\d[ -]?){10,}[\dXx]")
_LEAST_CHARACTERS, _LEAST_LETTERS = 3, 5
_TWO_ERRORS = 8  # In a full name with this many letters.


def near_matches(search: Search, text: str) -> list[Mask]:
    """List what differs from a secret by a wrong, missing or extra character, in a closed-up text.

    Dates and short numbers are not searched for, since their neighbours are other dates and sums.
    """
    names, words, found = search.policy.names, list(_WORD.finditer(text)), []
    for key, secret in sorted(search.secrets.items(), key=lambda each: -len(each[0])):
        is_name = secret.kind in (*search.policy.labels, CORRECTION)
        ranges: Iterable[tuple[int, int]] = ()
        if _UNSPACED.search(key):
            if is_name and len(key) >= _LEAST_CHARACTERS:
                near = _in_characters(secret.value, text)
                ranges = (each for each in near if not matches(names.ordinary, text[slice(*each)]))
        elif len(key) >= _LEAST_LETTERS if is_name else _LONG_NUMBER.fullmatch(secret.value):
            ranges = _in_words(secret.value, text, words)
        found += [
            secret.at(start, end)._replace(source=NEAR_MATCH)
            for start, end in ranges
            if not matches(names.masked, text[start:end])
        ]
    if not found:
        return []
    # A surname that was read rightly may be part of a full name that was not.
    parts = {
        word for secret in search.secrets.values() if " " in secret.value for word in secret.value.split()
    }
    exact = [each for each in search.occurrences(text) if each[2].value not in parts]
    known = [(start, end) for start, end, _ in (*exact, *search.kept_finder.find(text))]
    return keep_first(found, [*search.shields(text), *known])


def _in_characters(name: str, text: str) -> Iterator[tuple[int, int]]:
    """Yield the ranges with one character wrong, then those with one extra, then those with one missing."""
    parts = [
        (regex.escape(name[:at]), regex.escape(name[at]), regex.escape(name[at + 1 :]))
        for at in range(len(name))
    ]
    for forms in (
        (rf"{before}[\p{{L}}\p{{N}}\p{{So}}]{after}" for before, _, after in parts),
        (f"{before}.{own}{after}" for before, own, after in parts[1:]),
        (before + after for before, _, after in parts),
    ):
        yield from (match.span() for match in regex.finditer("|".join(forms), text, overlapped=True))


def _in_words(value: str, text: str, words: list[regex.Match[str]]) -> Iterator[tuple[int, int]]:
    """Yield runs of whole words, the nearest first. Brown does not make a name of every crown."""
    key = key_of(value)
    most = 2 if len(key) >= _TWO_ERRORS and " " in value and value[0].isalpha() else 1
    pattern, near = regex.compile(f"(?b)(?:{regex.escape(key)}){{e<={most}}}"), []
    for index, first in enumerate(words):
        for last in words[index : index + len(_WORD.findall(value)) + 1]:
            written = text[first.start() : last.end()]
            is_other_word = value[0].isupper() and written.islower()
            may_fit = len(key) - most <= len(written) <= len(value) + most + 1 and not is_other_word
            if may_fit and (match := pattern.fullmatch(key_of(written))):
                near.append((sum(match.fuzzy_counts), first.start(), last.end()))
    return ((start, end) for _, start, end in sorted(near))
