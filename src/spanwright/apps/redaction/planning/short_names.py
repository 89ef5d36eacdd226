"""Whom a short name such as Ellison, M. Ellison or Margaret may stand for."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TypeVar

from spanwright.apps.redaction.planning.finder import key_of
from spanwright.languages.conventions import Conventions

Person = TypeVar("Person")


def full_names(names: Iterable[str], conventions: Conventions) -> dict[str, list[str]]:
    """Map each name that is short for others to the fullest of those."""
    words = {name: tuple(map(key_of, conventions.name_words(name))) for name in sorted(names)}
    with_word: dict[str, list[str]] = {}
    for name in words:
        for word in {half for each in conventions.name_words(name) for half in _halves(each)}:
            with_word.setdefault(word, []).append(name)
    longer = {}
    for name, own in words.items():
        # Initials alone may be anyone's, so the two must share a word.
        sharers = min((with_word[word] for word in own if len(word) > 1), key=len, default=[])
        suffix = conventions.name_suffix.search(name)
        longer[name] = [
            other
            for other in sharers
            if words[other] != own
            and _is_short_for(own, conventions.name_words(other))
            # John Reed is not short for John Reed Jr., who is his son.
            and (len(own) == 1 or bool(suffix) == bool(conventions.name_suffix.search(other)))
        ]
    return {
        name: fullest
        for name, others in longer.items()
        if (fullest := [each for each in others if not longer[each]])
    }


def _halves(word: str) -> set[str]:
    return {key_of(each) for each in (word, *word.split("-"))}


def _is_short_for(short: Sequence[str], full: Sequence[str]) -> bool:
    rest = iter(full)
    return all(any(word in _halves(each) or word == key_of(each)[0] for each in rest) for word in short)


def by_sex(
    owners: Collection[Person], sexes: Mapping[Person, str], titled: Collection[str]
) -> dict[str, Person]:
    """Tell which owner of a short name is meant by each sex that its titles show, where only one fits."""
    fitting = {sex: [owner for owner in owners if sexes.get(owner) == sex] for sex in titled}
    unmatched = [sex for sex, found in fitting.items() if not found]
    if len(unmatched) == 1:
        fitting[unmatched[0]] = [owner for owner in owners if owner not in sexes]
    return {sex: found[0] for sex, found in fitting.items() if len(found) == 1}
