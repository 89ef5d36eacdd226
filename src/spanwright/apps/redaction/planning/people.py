"""Who is named in a document, under which names, and in which roles."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

import regex

from spanwright.apps.redaction.planning.ages import Ages
from spanwright.apps.redaction.planning.finder import Finder, count_each, key_of, matches
from spanwright.apps.redaction.planning.short_names import by_sex, full_names
from spanwright.apps.redaction.planning.tables import NameColumns, Table
from spanwright.apps.redaction.planning.views import normalize_spacing, without_layout
from spanwright.apps.redaction.policy import Minors, Pattern, Policy
from spanwright.languages.zh.script import FULL_STOP, simplified
from spanwright.model.recogniser import Model
from spanwright.text.document import Span
from spanwright.text.overlaps import Ranges

MINOR = "minor"
# What only a pattern of the policy takes for a name comes early in the report.
PATTERN_SCORE = 0.5
# Candidates down to this score are masked if they look like names, and otherwise shown in the report.
_LOWEST_SCORE = 0.03
# What recurs more often and never scores well is more often a brand than a person.
_SELDOM = 3
_VERY_OFTEN, _GOOD_SCORE, _SURE_SCORE = 12, 0.7, 0.9
_FAIR_SCORE = 0.4
_SMALL_WORD = regex.compile(r"(?<![\w.@/])\p{Ll}++(?![\w@]|\.\w)")  # And no part of an address.
_LINE_END = regex.compile(r"[\r\n\f\v<]|\\[rn]")
_LETTER = regex.compile(r"\p{L}")
_EDGES = f' \n,.;:、{FULL_STOP}·()"“”‘’《》'


@dataclass(eq=False)
class Text:
    """One passage of a document. ``cue`` stands before a field's value as a label would in running text."""

    value: str
    cue: str = ""
    is_prose: bool = True  # The model does not read styles and settings.
    is_path: bool = False
    is_heading: bool = False  # Of a column or a sheet.
    tables: Sequence[Table] = ()
    read_by_ocr: bool = False

    def __post_init__(self) -> None:
        self.view = normalize_spacing(self.cue + self.value)
        self.closed = self.view.text

    @property
    def is_title(self) -> bool:
        """Whether it is a path or a heading, which have too few words for more than a guess at a name."""
        return self.is_path or self.is_heading

    def in_value(self, start: int, end: int) -> tuple[int, int]:
        """Convert a range of the closed-up view to a range of the value."""
        start, end = self.view.to_original(start, end)
        return max(start - len(self.cue), 0), max(end - len(self.cue), 0)

    def gaps(self, start: int, end: int) -> Iterator[tuple[int, str]]:
        """Yield where a range of the closed-up view had white space: as one space, tab or line break."""
        written = self.cue + self.value
        for place in range(max(start, 1), end):
            first = self.view.to_original(place - 1, place)[1]
            gap = written[first : self.view.to_original(place, place + 1)[1]]
            if "\t" in gap:
                yield place, "\t"
            elif _LINE_END.search(gap):
                yield place, "\n"
            elif any(map(str.isspace, gap)):
                yield place, " "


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


def roles_at(policy: Policy, text: str, start: int, end: int) -> set[str]:
    """Find the roles that the words around one mention give it."""
    return {
        name
        for name, role in policy.roles.items()
        if (role.before and role.before.at(text, start))
        or (role.after and role.after.at(text, end))
        or (role.within and _matched_ranges(role.within, text).hold(start, end))
    }


@lru_cache(maxsize=8)  # It is asked at each mention.
def _matched_ranges(pattern: Pattern, text: str) -> Ranges:
    return Ranges(pattern.ranges(text))


class EntityIndex:
    """Every name in a document's texts. ``by_key`` gives each name's entity, which aliases share."""

    def __init__(self, model: Model, policy: Policy, texts: Sequence[Text]) -> None:
        self._policy, self._conventions, self._texts = policy, policy.conventions, texts
        self.person_label = next((name for name, label in policy.labels.items() if label.person), None)
        self.by_key: dict[str, Entity] = {}
        self._keys: dict[Entity, list[str]] = {}
        self.spellings: set[str] = set()
        self.bare_surnames: dict[Text, list[Span]] = {text: [] for text in texts}
        self.guesses: dict[Text, list[Span]] = {}
        self.masks_in_text: set[str] = set()
        # A span has no role where roles conflict, and the conflict matters here.
        self._rule_roles = {source.name: source.role for source in model.knowledge.declarations}
        self._introduced: set[str] = set()
        model = model if policy.other_labels_win else _only_for(model, policy.labels)
        # Where a title shows whom a short name stands for: the key of that person, by the mention's start.
        self._meant: dict[str, dict[tuple[Text, int], str]] = {}
        for text in texts:
            by_pattern = list(self._pattern_spans(text))
            places = {(span.start, span.end) for span in by_pattern}
            spans = [*_model_spans(model, text), *by_pattern]
            if text.is_title:
                self.guesses[text] = spans
                continue
            names = [self._name_at(text.closed, span) for span in spans]
            times = count_each(names, [text.closed])
            for span, name in zip(spans, names, strict=True):
                self._note(text, span, name, times[name], is_introduced=(span.start, span.end) in places)
        if policy.names.next_word:
            self._drop_overruns(policy.names.next_word)
        self._doubt_brands()
        if policy.names.alias:
            self._link_aliases(policy.names.alias)
        shared = self._link_by_words() if self._conventions.titles else self._link_parts()
        self._link_given_names()
        self._link_respellings()
        self._link_romanisations()
        mentions = list(self.mentions(self.spellings))
        for text, start, end, entity in mentions:
            entity.roles |= roles_at(policy, text.closed, start, end)
        self._drop_roles_not_plain(mentions, shared)
        if policy.minors:
            self._read_ages(policy.minors, mentions)

    def add(self, name: str, entity: Entity) -> Entity:
        """Register a name and return its entity, which is the given one if the name is new."""
        self.spellings.add(name)
        key = key_of(name)
        if key not in self.by_key:
            self.by_key[key] = entity
            self._keys.setdefault(entity, []).append(key)
        return self.by_key[key]

    def merge(self, name: str, other: str) -> None:
        """Make a name another of the person who is called ``other``, if the document has both."""
        first, second = self.by_key.get(key_of(other)), self.by_key.get(key_of(name))
        if first and second:
            first.is_doubtful = False
            self._meant.pop(key_of(name), None)
            self._add_alias(other, name)

    def separate(self, name: str) -> None:
        """Make one of a person's names a person of its own."""
        key = key_of(name)
        self._meant.pop(key, None)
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

    def mentions(self, names: Iterable[str]) -> Iterator[tuple[Text, int, int, Entity]]:
        finder = Finder(names)
        for text in self._texts:
            done = 0
            for start, end, key in finder.find(text.closed):
                if end > done:  # Inside judge 张华明, 张华 is not a judge.
                    yield text, start, end, self.meant_at(text, start, key)
                    done = done if self.by_key[key].is_doubtful else end

    def meant_at(self, text: Text, start: int, key: str) -> Entity:
        """Give the person whom one mention of a name stands for."""
        return self.by_key[self._meant.get(key, {}).get((text, start), key)]

    def bearers(self, key: str) -> set[Entity]:
        """Give everyone whom a name stands for somewhere."""
        return {self.by_key[each] for each in (key, *self._meant.get(key, {}).values())}

    def _pattern_spans(self, text: Text) -> Iterator[Span]:
        if self.person_label:
            for source, pattern in self._policy.names.found.items():
                for start, end in pattern.ranges(text.closed):
                    yield Span(start, end, self.person_label, "", PATTERN_SCORE, source)
            for start, end in NameColumns(self._policy, text.value).find(text.tables):
                place = text.view.from_original(start + len(text.cue), end + len(text.cue))
                yield Span(*place, self.person_label, "", PATTERN_SCORE, "in a column")

    def _note(self, text: Text, span: Span, name: str, times: int, is_introduced: bool) -> None:
        label, names = self._policy.labels.get(span.label), self._policy.names
        if label is None or not key_of(name) or span.start < len(text.cue):
            return
        score = 1.0 if span.score is None else span.score
        is_doubtful = score < label.threshold and not (
            label.person
            and score >= label.plausible_threshold
            and matches(names.plausible, name)
            and times <= _SELDOM
        )
        if label.person and not is_introduced and matches(names.ordinary, name):
            return
        if label.person and matches(names.masked, name):
            self.masks_in_text.add(name)
        elif len(key_of(name)) == 1 and not is_doubtful:
            self.bare_surnames[text].append(span)
        if len(key_of(name)) == 1:
            return
        entity = self.add(name, Entity(name, span.label, score, span.source, is_doubtful=is_doubtful))
        entity.is_doubtful &= is_doubtful
        entity.roles |= {role for role in (span.role, self._rule_roles.get(span.source or "")) if role}
        if score > entity.score:
            entity.score, entity.source = score, span.source
        if is_introduced:
            self._introduced.add(key_of(name))

    def _drop_overruns(self, next_word: Pattern) -> None:
        """Drop names that are a known name and one more character, as 张云民 is in 张云民间借贷."""
        likely = {key for key, entity in self.by_key.items() if not entity.is_doubtful}
        suspects = [
            key
            for key in self.by_key
            if self._conventions.unspaced_name.fullmatch(key) and key[:-1] in likely
        ]
        finder = Finder(suspects)
        real = {
            key
            for text in self._texts
            for _, end, key in finder.find(text.closed)
            if not next_word.at(text.closed, end - 1)
        }
        self.drop(self.by_key[key] for key in suspects if key not in real or self._is_mere_guess(key))

    def _is_mere_guess(self, key: str) -> bool:
        """Tell whether nothing but a model's middling score speaks for a name."""
        entity = self.by_key[key]
        is_shown = entity.roles or key in self._introduced or matches(self._policy.names.plausible, key)
        return not is_shown and entity.score < _SURE_SCORE

    def _doubt_brands(self) -> None:
        """Doubt a very frequent name that never gets a role or a good score. It is often a trade mark."""
        names = self._policy.names
        times = count_each(self.by_key, (simplified(text.closed) for text in self._texts))
        for key, entity in self.by_key.items():
            is_weak = self._is_person(entity) and entity.score < _GOOD_SCORE and not entity.roles
            if (
                is_weak
                and len(key) <= 3
                and self._conventions.unspaced_name.fullmatch(key)
                and names.plausible
                and key not in self._introduced
            ):
                entity.is_doubtful = times[key] > _VERY_OFTEN and not names.plausible.covers(key)

    def _is_person(self, entity: Entity) -> bool:
        return not entity.is_doubtful and self._policy.labels[entity.label].person

    def _link_aliases(self, pattern: Pattern) -> None:
        aliases = [
            (entity.name, text.closed[first:last])
            for text, _, end, entity in self.mentions(self.spellings)
            if self._is_person(entity) and not text.is_title
            for first, last in pattern.captured(pattern.at(text.closed, end))
        ]
        for name, alias in aliases:
            self._add_alias(name, alias)

    def _link_parts(self) -> set[Entity]:
        """Link Smith to John Smith, unless two people share it. Return the names that are shared."""
        owners: dict[str, dict[Entity, None]] = {}  # In order, and each once.
        for name in sorted(self.spellings):
            entity = self.by_key[key_of(name)]
            if not self._is_person(entity) or entity.roles & self._policy.labels[entity.label].keep:
                continue  # Whoever shares a part of a judge's name is no judge.
            for part in sorted(self._conventions.name_parts(name)):
                owners.setdefault(part, {})[entity] = None
        for part, [first, *others] in owners.items():
            if others:
                self.add(part, Entity(part, first.label, first.score, "part of a name")).is_doubtful = False
            else:
                self._add_alias(first.name, part)
        return {self.by_key[key_of(part)] for part, own in owners.items() if len(own) > 1}

    def _link_by_words(self) -> set[Entity]:
        """Link M. Ellison and Margaret to Margaret Ellison. Return the short names that people share."""
        self._doubt_everyday_words()
        for name in sorted(self.spellings):
            if self._is_person(entity := self.by_key[key_of(name)]):
                for part in sorted(self._conventions.name_parts(name)):
                    if not matches(self._policy.names.ordinary, part):
                        new = Entity(part, entity.label, entity.score, "part of a name")
                        self.add(part, new).is_doubtful = False
        sexes: dict[Entity, str] = {}
        titled: dict[str, dict[tuple[Text, int], str]] = {}
        private = set()  # Those with a mention that is no judge's and in no citation.
        for text, start, end, entity in self.mentions(self.spellings):
            if sex := self._sex_at(text.closed, start):
                sexes.setdefault(entity, sex)
                titled.setdefault(key_of(text.closed[start:end]), {})[text, start] = sex
            if not any(_matched_ranges(each, text.closed).hold(start, end) for each in self._plain_places):
                private.add(entity)
        people = [name for name in self.spellings if self._is_person(self.by_key[key_of(name)])]
        fullest = full_names(people, self._conventions)
        shared: set[Entity] = set()
        owners_of: dict[str, list[Entity]] = {}
        for name in sorted(people, key=lambda name: (-len(name), name)):
            entity = self.by_key[key := key_of(name)]
            owners = dict.fromkeys(self.by_key[key_of(each)] for each in fullest.get(name, ()))
            owners_of[key] = [each for each in owners if each in private] or list(owners) or [entity]
            if len(owners_of[key]) > 1:
                shared.add(entity)
            elif owners:
                self._add_alias(owners_of[key][0].name, name)
                if entity in sexes and len(self._conventions.name_words(name)) > 1:
                    sexes.setdefault(owners_of[key][0], sexes[entity])
        for key in sorted(titled.keys() & owners_of.keys()):
            self._link_titled(key, titled[key], owners_of[key], sexes)
        return shared

    def _doubt_everyday_words(self) -> None:
        """Doubt a name that scores poorly, if a text with capitals also has its words in lower case."""
        weak = [each for each in self._keys if self._is_person(each) and each.score < _FAIR_SCORE]
        texts = (text.closed for text in self._texts if weak and not text.closed.islower())
        words = {word for text in texts for word in _SMALL_WORD.findall(text)}
        for entity in weak:
            entity.is_doubtful = words.issuperset(self._conventions.name_words(entity.name.lower()))

    def _link_titled(
        self, key: str, places: dict[tuple[Text, int], str], owners: list[Entity], sexes: dict[Entity, str]
    ) -> None:
        """Give Ms Ellison and Mr Ellison each to the owner of that sex, or else to a person of their own."""
        titles = dict.fromkeys(places.values())
        keys = {sex: key_of(owner.name) for sex, owner in by_sex(owners, sexes, titles).items()}
        if len(titles) == 1 and len(owners) > 1 and not keys:
            return  # The name is shared, and has a mask of its own already.
        name = min(each for each in self.spellings if key_of(each) == key) if titles.keys() - keys else ""
        for sex in titles.keys() - keys:
            keys[sex] = f"{sex} {key}"  # No name has a space in its key.
            self.by_key[keys[sex]] = other = replace(self.by_key[key], name=name, roles=set())
            self._keys[other] = [keys[sex]]
        self._meant[key] = {place: keys[sex] for place, sex in places.items()}

    def _sex_at(self, text: str, start: int) -> str | None:
        """Read the title before a name. It gives "" if it shows no sex, and None if there is none."""
        return next(
            (sex for sex, title in self._conventions.titles.items() if title.match(text, start)), None
        )

    @property
    def _plain_places(self) -> list[Pattern]:
        return [role.within for role in self._policy.roles.values() if role.within]

    def _drop_roles_not_plain(
        self, mentions: Iterable[tuple[Text, int, int, Entity]], shared: set[Entity]
    ) -> None:
        """Take a role with ``within`` from whoever is also named elsewhere, since that may be a namesake."""
        roles = {name: role for name, role in self._policy.roles.items() if role.within}
        for text, start, end, entity in mentions if roles else ():
            if not entity.roles & roles.keys():
                continue
            here = roles_at(self._policy, text.closed, start, end) & roles.keys()
            is_surname = (
                key_of(entity.name).endswith(key_of(written := text.closed[start:end]))
                and len(self._conventions.name_words(written)) == 1
                and self._sex_at(text.closed, start) is None
                and entity not in shared
            )
            if not here:
                entity.roles -= {
                    name for name, role in roles.items() if not (role.surname_alone and is_surname)
                }

    def _link_given_names(self) -> None:
        """Link 望舒 to 陈望舒, where the model takes it for a name and only one person has it."""
        owners: dict[str, list[Entity]] = {}
        for key, entity in self.by_key.items():
            if self._is_person(entity) and (parts := self.split(key)):
                owners.setdefault(parts[1], []).append(entity)
        for key, [owner, *others] in owners.items():
            alone, may_stay = self.by_key.get(key), owner.roles & self._policy.labels[owner.label].keep
            if alone and alone.label == owner.label and not (others or alone.roles or may_stay):
                self._add_alias(owner.name, alone.name)

    def _link_respellings(self) -> None:
        for name in sorted(self.spellings):
            if self._is_person(entity := self.by_key[key_of(name)]):
                for spelling in sorted(self._conventions.respellings(name)):
                    self.add(spelling, entity)

    def _link_romanisations(self) -> None:
        """Link Chen Wangshu to 陈望舒. Only the readings that the document has become spellings."""
        texts = [text.closed for text in self._texts if text.is_prose or text.cue]
        texts = [text for text in texts if self._conventions.has_romanisation(text)]
        owners: dict[str, list[Entity]] = {}
        spellings: dict[str, str] = {}
        for name in sorted(self.spellings) if texts else ():
            if self._is_person(entity := self.by_key[key_of(name)]) and (parts := self.split(name)):
                for spelling in self._conventions.romanisations(*parts):
                    owners.setdefault(key := key_of(spelling), []).append(entity)
                    spellings.setdefault(key, spelling)
        finder, system = Finder(spellings.values()), self._conventions.romanisation
        for text in texts:
            for start, end, key in finder.find(text):
                if self._conventions.is_distinctive(text[start:end]):
                    first, *others = dict.fromkeys(owners[key])
                    name, label = spellings[key], first.label
                    if others:  # People who sound alike need not both stay.
                        self.add(name, Entity(name, label, PATTERN_SCORE, system)).is_doubtful = False
                    elif key not in self.by_key or self.by_key[key].is_doubtful:
                        self._add_alias(first.name, name)

    def split(self, name: str) -> tuple[str, str] | None:
        """Split an unspaced name that the court has not masked into surname and given name."""
        names = self._policy.names
        if not names.surname or matches(names.masked, name):
            return None
        compound = names.surname.at(name)
        return self._conventions.split_name(name, compound.end() if compound else 1)

    def _name_at(self, text: str, span: Span) -> str:
        """Give a span's name without punctuation around it, and with the Jr. that a model leaves out."""
        name, tail = text[span.start : span.end].strip(_EDGES), text[span.end - 1 : span.end + 7]
        name = self._conventions.bare_name(name).strip(_EDGES)
        suffix = self._conventions.name_suffix.match(tail, 1) if " " in name else None
        return name + suffix[0].rstrip(".") if suffix else name

    def _add_alias(self, name: str, alias: str) -> None:
        if matches(self._policy.names.masked, alias):
            return
        entity = self.by_key[key_of(name)]
        known = self.add(alias, entity)
        if known is not entity:
            entity.roles |= known.roles
            keys = self._keys.pop(known)
            self.by_key |= dict.fromkeys(keys, entity)
            self._keys[entity] += keys

    def _read_ages(self, minors: Minors, mentions: Iterable[tuple[Text, int, int, Entity]]) -> None:
        reader = Ages(minors, self._conventions, (text.closed for text in self._texts if not text.is_title))
        ages: dict[Entity, list[int]] = {}
        for text, _, end, entity in mentions:
            if stated := reader.stated(text.closed, end):
                ages.setdefault(entity, []).extend(stated)
        for entity, stated in ages.items():
            if min(stated) < minors.under:
                entity.roles.add(MINOR)
            else:
                entity.roles -= {name for name, role in self._policy.roles.items() if role.unless_adult}


def _only_for(model: Model, labels: Collection[str]) -> Model:
    """Make a model give its spans of these labels even where it thinks another label likelier."""
    if model.document_pass is None:
        return model
    others = tuple(index for index, label in enumerate(model.labels) if label not in labels)
    return replace(model, document_pass=replace(model.document_pass, passed_over=others))


def _model_spans(model: Model, text: Text) -> Iterator[Span]:
    """Yield the model's candidates as spans of the closed-up view."""
    if not (text.is_prose and _LETTER.search(text.value)):
        return
    plain = without_layout(text.cue + text.value)
    for span in model(plain.text, threshold=_LOWEST_SCORE).spans:
        start, end = text.view.from_original(*plain.to_original(span.start, span.end))
        yield span._replace(start=start, end=end)
    # A name that is only ever padded or broken shows when the gaps are closed.
    for span in model(text.closed).spans if text.view.changes else ():
        start, end = text.view.to_original(span.start, span.end)
        if end - start > span.end - span.start:
            yield span
