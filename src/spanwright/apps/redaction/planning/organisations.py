"""Labels that are masked only in some roles, such as the organisations that are parties."""

from spanwright.apps.redaction.planning.entities import PATTERN_SCORE, Entity, EntityIndex
from spanwright.apps.redaction.planning.finder import key_of
from spanwright.apps.redaction.policy import Label, matches


def narrow_to_roles(index: EntityIndex) -> None:
    """For each label with ``only``, keep those who have such a role, under their short names too."""
    for name, label in index.policy.labels.items():
        if label.only:
            _add_introduced(index, name, label)
            _link_short_names(index, name, label)
            index.drop({each for each in _of(index, name).values() if not each.roles & label.only})


def _of(index: EntityIndex, label: str) -> dict[str, Entity]:
    return {
        name: each for name in sorted(index.spellings) if (each := index.by_key[key_of(name)]).label == label
    }


def _add_introduced(index: EntityIndex, name: str, label: Label) -> None:
    for text in index.texts:
        for start, end in label.found.ranges(text.closed) if label.found else ():
            written = text.closed[start:end]
            entity = index.add(written, Entity(written, name, PATTERN_SCORE, "introduced"))
            entity.roles |= label.only
            entity.is_doubtful = False


def _link_short_names(index: EntityIndex, name: str, label: Label) -> None:
    """Link the short names that the text defines, and then those that only leave out parts of a name."""
    wanted = [written for written, each in _of(index, name).items() if each.roles & label.only]
    if label.alias:
        for text, _, end, entity in list(index.mentions(wanted)):
            for first, last in label.alias.captured(label.alias.at(text.closed, end)):
                short = text.closed[first:last]
                if not matches(label.ordinary, short):
                    index.add(short, Entity(short, name, PATTERN_SCORE, "short name"))
                    index.merge(short, entity.name)
    for short, entity in _of(index, name).items():
        if matches(label.ordinary, short):
            index.drop({entity} if entity.name == short else set())
            continue
        owners = {index.by_key[key_of(full)] for full in wanted if _abbreviates(key_of(short), key_of(full))}
        if len(owners) == 1 and entity.name == short:
            index.merge(short, owners.pop().name)
        elif owners:
            entity.roles |= label.only
            entity.is_doubtful = False


def _abbreviates(short: str, full: str) -> bool:
    characters = iter(full)
    return len(short) < len(full) and all(character in characters for character in short)
