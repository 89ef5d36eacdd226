"""Other ways to write a known name."""

from collections.abc import Iterator
from itertools import islice, product

import regex

_PARTS = regex.compile(r"\p{Lu}[\p{L}']{2,}|(?<=·)\p{Han}{2,}|\p{Han}{2,}(?=·)")
_TWO_WORDS = regex.compile(r"(\p{Lu}[\p{L}'-]+)(?:, ?| )(\p{Lu}[\p{L}'-]+)")
_WRITTEN_OUT = (
    str.maketrans({"ß": "ss", "æ": "ae", "œ": "oe", "Æ": "Ae", "Œ": "Oe"}),
    str.maketrans({"ß": "ss", "ä": "ae", "ö": "oe", "ü": "ue", "Ä": "Ae", "Ö": "Oe", "Ü": "Ue"}),
    str.maketrans({"'": ""}),
)
_INITIAL = "[zcs]h|[bpmfdtnlgkhjqxrzcsyw]"
_FINAL = "[iuvü]?(?:[aeo]ng|[ae]n|a[io]|ei|ou|er|[aeo])|i(?:ng?|u)?|u[in]?|[vü]"
_SYLLABLE = f"(?:(?:{_INITIAL})(?:{_FINAL})|a[ino]|ang|e[nr]|ou)"
_LATIN_RUN = regex.compile(r"[A-Za-zü][A-Za-zü ,_.'-]{3,}")
_PINYIN = regex.compile(rf"(?i)(?<![a-z])(?:{_SYLLABLE}[ ,_.'-]{{0,2}}){{2,4}}(?<=[a-zü])(?![a-z])")
_DISTINCTIVE_LENGTH = 6
_MOST_READINGS = 16


def parts_of(name: str) -> set[str]:
    """The words of a name that may stand for all of it."""
    return set(_PARTS.findall(name)) - {name}


def respellings(name: str) -> set[str]:
    """A name in an alphabet with its words turned round, or its special letters written out."""
    if name[0] >= "\u2e80":
        return set()
    found = {name.translate(table) for table in _WRITTEN_OUT}
    if words := _TWO_WORDS.fullmatch(name):
        first, last = words.groups()
        found |= {f"{last} {first}", f"{last}, {first}", f"{last},{first}"}
    return found - {name}


def may_hold_pinyin(text: str) -> bool:
    runs = (run[0] for run in _LATIN_RUN.finditer(text))
    return any(is_distinctive(found[0]) for run in runs for found in _PINYIN.finditer(run))


def is_distinctive(reading: str) -> bool:
    """A short reading may be an English word, as "line" is of 李讷."""
    return len(reading) >= _DISTINCTIVE_LENGTH or " " in reading or sum(map(str.isupper, reading)) > 1


def in_pinyin(surname: str, given_name: str) -> Iterator[str]:
    """Every reading of a Chinese name, with the surname first and last."""
    from pypinyin import Style, pinyin  # Slow to load, and few documents need it.

    readings = [pinyin(each, Style.NORMAL, heteronym=True)[0] for each in surname + given_name]
    for syllables in islice(product(*readings), _MOST_READINGS):
        parts = "".join(syllables[: len(surname)]), "".join(syllables[len(surname) :])
        for umlaut in ("v", "u", "yu") if "v" in "".join(parts) else ("v",):
            family, given = (part.replace("v", umlaut).title() for part in parts)
            yield from (f"{family} {given}", f"{family},{given}", f"{given} {family}")
