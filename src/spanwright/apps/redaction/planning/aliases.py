"""Which names are one person's: aliases, parts of a name, other spellings and romanisations."""

from dataclasses import replace

import regex

from spanwright.apps.redaction.planning.entities import PATTERN_SCORE, Entity, EntityIndex
from spanwright.apps.redaction.planning.finder import Finder, key_of
from spanwright.apps.redaction.planning.roles import matched
from spanwright.apps.redaction.planning.short_names import by_sex, full_names
from spanwright.apps.redaction.planning.texts import Text
from spanwright.apps.redaction.policy import Pattern, matches

_FAIR_SCORE = 0.4
_SMALL_WORD = regex.compile(r"(?<![\w.@/])\p{Ll}++(?![\w@]|\.\w)")  # And no part of an address.


def link_names(index: EntityIndex) -> set[Entity]:
    """Give each person all their names. Return the short names that several people share."""
    if alias := index.policy.names.alias:
        _link_aliases(index, alias)
    shared = _link_by_words(index) if index.policy.conventions.titles else _link_parts(index)
    _link_given_names(index)
    _link_respellings(index)
    _link_romanisations(index)
    return shared


def _link_aliases(index: EntityIndex, pattern: Pattern) -> None:
    aliases = [
        (entity.name, text.closed[first:last])
        for text, _, end, entity in index.mentions(index.spellings)
        if index.is_person(entity) and not text.is_title
        for first, last in pattern.captured(pattern.at(text.closed, end))
    ]
    for name, alias in aliases:
        index.add_alias(name, alias)


def _link_parts(index: EntityIndex) -> set[Entity]:
    """Link Smith to John Smith, unless two people share it. Return the names that are shared."""
    owners: dict[str, dict[Entity, None]] = {}  # In order, and each once.
    for name, entity in index.people():
        if entity.roles & index.policy.labels[entity.label].keep:
            continue  # Whoever shares a part of a judge's name is no judge.
        for part in sorted(index.policy.conventions.name_parts(name)):
            owners.setdefault(part, {})[entity] = None
    for part, [first, *others] in owners.items():
        if others:
            index.add(part, Entity(part, first.label, first.score, "part of a name")).is_doubtful = False
        else:
            index.add_alias(first.name, part)
    return {index.by_key[key_of(part)] for part, own in owners.items() if len(own) > 1}


def _link_by_words(index: EntityIndex) -> set[Entity]:
    """Link M. Ellison and Margaret to Margaret Ellison. Return the short names that people share."""
    _doubt_everyday_words(index)
    for name, entity in index.people():
        for part in sorted(index.policy.conventions.name_parts(name)):
            if not matches(index.policy.names.ordinary, part):
                index.add(
                    part, Entity(part, entity.label, entity.score, "part of a name")
                ).is_doubtful = False
    plain_places = [role.within for role in index.policy.roles.values() if role.within]
    sexes: dict[Entity, str] = {}
    titled: dict[str, dict[tuple[Text, int], str]] = {}
    private = set()  # Those with a mention that is no judge's and in no citation.
    for text, start, end, entity in index.mentions(index.spellings):
        if sex := index.policy.conventions.sex_at(text.closed, start):
            sexes.setdefault(entity, sex)
            titled.setdefault(key_of(text.closed[start:end]), {})[text, start] = sex
        if entity not in private and not any(
            matched(each, text.closed).hold(start, end) for each in plain_places
        ):
            private.add(entity)
    people = [name for name, _ in index.people()]
    fullest = full_names(people, index.policy.conventions)
    shared: set[Entity] = set()
    owners_of: dict[str, list[Entity]] = {}
    for name in sorted(people, key=lambda name: (-len(name), name)):
        entity = index.by_key[key := key_of(name)]
        owners = dict.fromkeys(index.by_key[key_of(each)] for each in fullest.get(name, ()))
        owners_of[key] = [each for each in owners if each in private] or list(owners) or [entity]
        if len(owners_of[key]) > 1:
            shared.add(entity)
        elif owners:
            index.add_alias(owners_of[key][0].name, name)
            if entity in sexes and len(index.policy.conventions.name_words(name)) > 1:
                sexes.setdefault(owners_of[key][0], sexes[entity])
    for key in sorted(titled.keys() & owners_of.keys()):
        _link_titled(index, key, titled[key], owners_of[key], sexes)
    return shared


def _doubt_everyday_words(index: EntityIndex) -> None:
    """Doubt a name that scores poorly, if a text with capitals also has its words in lower case."""
    weak = [each for each in index if index.is_person(each) and each.score < _FAIR_SCORE]
    texts = (text.closed for text in index.texts if weak and not text.closed.islower())
    words = {word for text in texts for word in _SMALL_WORD.findall(text)}
    for entity in weak:
        entity.is_doubtful = words.issuperset(index.policy.conventions.name_words(entity.name.lower()))


def _link_titled(
    index: EntityIndex,
    key: str,
    places: dict[tuple[Text, int], str],
    owners: list[Entity],
    sexes: dict[Entity, str],
) -> None:
    """Give Ms Ellison and Mr Ellison each to the owner of that sex, or else to a person of their own."""
    titles = dict.fromkeys(places.values())
    keys = {sex: key_of(owner.name) for sex, owner in by_sex(owners, sexes, titles).items()}
    if len(titles) == 1 and len(owners) > 1 and not keys:
        return  # The name is shared, and has a mask of its own already.
    name = min(each for each in index.spellings if key_of(each) == key) if titles.keys() - keys else ""
    for sex in titles.keys() - keys:
        keys[sex] = f"{sex} {key}"  # No name has a space in its key.
        index.add_namesake(keys[sex], replace(index.by_key[key], name=name, roles=set()))
    index.meant[key] = {place: keys[sex] for place, sex in places.items()}


def _link_given_names(index: EntityIndex) -> None:
    """Link 望舒 to 陈望舒, where the model takes it for a name and only one person has it."""
    owners: dict[str, list[Entity]] = {}
    for key, entity in index.by_key.items():
        if index.is_person(entity) and (parts := index.split(key)):
            owners.setdefault(parts[1], []).append(entity)
    for key, [owner, *others] in owners.items():
        alone, may_stay = index.by_key.get(key), owner.roles & index.policy.labels[owner.label].keep
        if alone and alone.label == owner.label and not (others or alone.roles or may_stay):
            index.add_alias(owner.name, alone.name)


def _link_respellings(index: EntityIndex) -> None:
    for name, entity in index.people():
        for spelling in sorted(index.policy.conventions.respellings(name)):
            index.add(spelling, entity)


def _link_romanisations(index: EntityIndex) -> None:
    """Link Chen Wangshu to 陈望舒. Only the readings that the document has become spellings."""
    texts = [text.closed for text in index.texts if text.is_prose or text.cue]
    texts = [text for text in texts if index.policy.conventions.has_romanisation(text)]
    owners: dict[str, list[Entity]] = {}
    spellings: dict[str, str] = {}
    for name, entity in index.people() if texts else ():
        if parts := index.split(name):
            for spelling in index.policy.conventions.romanisations(*parts):
                owners.setdefault(key := key_of(spelling), []).append(entity)
                spellings.setdefault(key, spelling)
    finder, system = Finder(spellings.values()), index.policy.conventions.romanisation
    for text in texts:
        for start, end, key in finder.find(text):
            if index.policy.conventions.is_distinctive(text[start:end]):
                first, *others = dict.fromkeys(owners[key])
                name, label = spellings[key], first.label
                if others:  # People who sound alike need not both stay.
                    index.add(name, Entity(name, label, PATTERN_SCORE, system)).is_doubtful = False
                elif key not in index.by_key or index.by_key[key].is_doubtful:
                    index.add_alias(first.name, name)
