"""The people of a document, each under all their names."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from spanwright.apps.redaction.planning.finder import Finder, key_of
from spanwright.apps.redaction.planning.texts import Text
from spanwright.apps.redaction.policy import Policy, matches
from spanwright.text.document import Span

# What only a pattern of the policy takes for a name comes early in the report.
PATTERN_SCORE = 0.5


@dataclass(eq=False)
class Entity:
    """A person, or whatever else the policy's label stands for."""

    name: str
    label: str
    score: float
    source: str | None
    roles: set[str] = field(default_factory=set)
    is_doubtful: bool = False  # Too unlikely to be masked.

    @property
    def role(self) -> str | None:
        return ", ".join(sorted(self.roles)) or None


Mention = tuple[Text, int, int, Entity]  # With its range in the closed-up view.


class EntityIndex:
    """Every name in a document's texts. ``by_key`` gives each name's entity, which aliases share."""

    def __init__(self, policy: Policy, texts: Sequence[Text]) -> None:
        self.policy, self.texts = policy, texts
        self.by_key: dict[str, Entity] = {}
        self._keys: dict[Entity, list[str]] = {}
        self.spellings: set[str] = set()
        self.bare_surnames: dict[Text, list[Span]] = {text: [] for text in texts}
        self.guesses: dict[Text, Sequence[Span]] = {}
        self.masks_in_text: set[str] = set()
        # Where a title shows whom a short name stands for: the key of that person, by the mention's start.
        self.meant: dict[str, dict[tuple[Text, int], str]] = {}

    def __iter__(self) -> Iterator[Entity]:
        return iter(self._keys)

    def is_person(self, entity: Entity) -> bool:
        return not entity.is_doubtful and self.policy.labels[entity.label].person

    def people(self) -> Iterator[tuple[str, Entity]]:
        """Yield in order each name that is known by now, with its entity, if that is a person by its turn."""
        for name in sorted(self.spellings):
            if self.is_person(entity := self.by_key[key_of(name)]):
                yield name, entity

    def add(self, name: str, entity: Entity) -> Entity:
        """Register a name and return its entity, which is the given one if the name is new."""
        self.spellings.add(name)
        key = key_of(name)
        if key not in self.by_key:
            self.by_key[key] = entity
            self._keys.setdefault(entity, []).append(key)
        return self.by_key[key]

    def add_alias(self, name: str, alias: str) -> None:
        """Give a name's entity another name, and with it all the names and roles of that one's entity."""
        if matches(self.policy.names.masked, alias):
            return
        entity = self.by_key[key_of(name)]
        known = self.add(alias, entity)
        if known is not entity:
            entity.roles |= known.roles
            keys = self._keys.pop(known)
            self.by_key |= dict.fromkeys(keys, entity)
            self._keys[entity] += keys

    def add_namesake(self, key: str, entity: Entity) -> None:
        """Register an entity that has no name of its own, under a key that only ``meant`` refers to."""
        self.by_key[key], self._keys[entity] = entity, [key]

    def merge(self, name: str, other: str) -> None:
        """Make a name another of the person who is called ``other``, if the document has both."""
        first, second = self.by_key.get(key_of(other)), self.by_key.get(key_of(name))
        if first and second:
            first.is_doubtful = False
            self.meant.pop(key_of(name), None)
            self.add_alias(other, name)

    def separate(self, name: str) -> None:
        """Make one of a person's names a person of its own."""
        key = key_of(name)
        self.meant.pop(key, None)
        if (entity := self.by_key.get(key)) is None or len(self._keys[entity]) < 2:
            return
        self._keys[entity].remove(key)
        self.by_key[key] = apart = replace(entity, name=name, roles=set(entity.roles))
        self._keys[apart] = [key]
        if key_of(entity.name) == key:
            entity.name = min(
                (each for each in self.spellings if key_of(each) == self._keys[entity][0]), default=name
            )

    def drop(self, entities: Iterable[Entity]) -> None:
        """Forget some entities, under all their names."""
        for key in [key for entity in entities for key in self._keys.pop(entity)]:
            del self.by_key[key]
        self.spellings = {name for name in self.spellings if key_of(name) in self.by_key}

    def mentions(self, names: Iterable[str]) -> Iterator[Mention]:
        """Yield the mentions of some names, in order."""
        finder = Finder(names)
        for text in self.texts:
            done = 0
            for start, end, key in finder.find(text.closed):
                if end > done:  # Inside judge 张华明, 张华 is not a judge.
                    entity = self.by_key[key]
                    yield text, start, end, self.meant_at(text, start, key) if self.meant else entity
                    done = done if entity.is_doubtful else end

    def meant_at(self, text: Text, start: int, key: str) -> Entity:
        """Give the person whom one mention of a name stands for."""
        return self.by_key[self.meant.get(key, {}).get((text, start), key)]

    def bearers(self, key: str) -> set[Entity]:
        """Give everyone whom a name stands for somewhere."""
        return {self.by_key[each] for each in (key, *self.meant.get(key, {}).values())}

    def split(self, name: str) -> tuple[str, str] | None:
        """Split an unspaced name that the court has not masked into surname and given name."""
        names = self.policy.names
        if not names.surname or matches(names.masked, name):
            return None
        compound = names.surname.at(name)
        return self.policy.conventions.split_name(name, compound.end() if compound else 1)
