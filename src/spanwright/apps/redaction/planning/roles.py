"""The roles that the words around a name give to a person."""

from collections.abc import Iterable
from functools import lru_cache

from spanwright.apps.redaction.planning.ages import Ages
from spanwright.apps.redaction.planning.entities import Entity, EntityIndex, Mention
from spanwright.apps.redaction.planning.finder import key_of
from spanwright.apps.redaction.policy import Minors, Pattern, Role
from spanwright.text.overlaps import RangeIndex

MINOR = "minor"


def read_roles(index: EntityIndex, shared: set[Entity]) -> None:
    """Add to each entity the roles of its mentions. ``shared`` are the short names of several people."""
    mentions = list(index.mentions(index.spellings))
    for name, role in index.policy.roles.items():
        for text, start, end, entity in mentions:
            if name not in entity.roles and shows(role, text.closed, start, end):
                entity.roles.add(name)
    _drop_roles_not_plain(index, mentions, shared)
    if index.policy.minors and mentions:
        _read_ages(index, index.policy.minors, mentions)


def shows(role: Role, text: str, start: int, end: int) -> bool:
    """Tell whether the words around one mention give it a role."""
    return bool(
        (role.before and role.before.at(text, start))
        or (role.after and role.after.at(text, end))
        or (role.within and matched(role.within, text).hold(start, end))
    )


@lru_cache(maxsize=8)  # It is asked at each mention.
def matched(pattern: Pattern, text: str) -> RangeIndex:
    """Find the ranges of a text that a pattern matches."""
    return RangeIndex(pattern.ranges(text))


def _drop_roles_not_plain(index: EntityIndex, mentions: Iterable[Mention], shared: set[Entity]) -> None:
    """Take a role with ``within`` from whoever is also named elsewhere, since that may be a namesake."""
    roles = {name: role for name, role in index.policy.roles.items() if role.within}
    for text, start, end, entity in mentions if roles else ():
        if entity.roles.isdisjoint(roles) or any(
            shows(each, text.closed, start, end) for each in roles.values()
        ):
            continue
        is_surname = (
            key_of(entity.name).endswith(key_of(written := text.closed[start:end]))
            and len(index.policy.conventions.name_words(written)) == 1
            and index.policy.conventions.sex_at(text.closed, start) is None
            and entity not in shared
        )
        entity.roles -= {name for name, role in roles.items() if not (role.surname_alone and is_surname)}


def _read_ages(index: EntityIndex, minors: Minors, mentions: Iterable[Mention]) -> None:
    reader = Ages(
        minors, index.policy.conventions, (text.closed for text in index.texts if not text.is_title)
    )
    ages: dict[Entity, list[int]] = {}
    for text, _, end, entity in mentions:
        if stated := reader.stated(text.closed, end):
            ages.setdefault(entity, []).extend(stated)
    for entity, stated in ages.items():
        if min(stated) < minors.under:
            entity.roles.add(MINOR)
        else:
            entity.roles -= {name for name, role in index.policy.roles.items() if role.unless_adult}
