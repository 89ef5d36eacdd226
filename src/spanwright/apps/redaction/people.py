"""Who is named in a document, under which names, and in which roles."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from unicodedata import numeric

import regex

from spanwright.apps.redaction.finder import Finder, count_each, key_of
from spanwright.apps.redaction.policy import Minors, Names, Pattern, Policy
from spanwright.apps.redaction.views import closed_up, without_layout
from spanwright.document import Span
from spanwright.model.recogniser import Model

MINOR = "minor"
# What only a pattern of the policy takes for a name comes early in the report.
PATTERN_SCORE = 0.5
# Candidates down to this score are masked if they look like names, and otherwise shown in the report.
_LOWEST_SCORE = 0.03
# What recurs more often and never scores well is more often a brand than a person.
_SELDOM = 3
_VERY_OFTEN, _GOOD_SCORE = 12, 0.7
_NAME_PARTS = regex.compile(r"\p{Lu}[\p{L}']{2,}|(?<=·)\p{Han}{2,}|\p{Han}{2,}(?=·)")
_HAN = regex.compile(r"\p{Han}+")
_LINE_END = regex.compile(r"[\r\n\f\v<]|\\[rn]")
_CELL = regex.compile(r"(?<=^|[\n\t|])[^\r\n\t|]*")
_MOST_COLUMNS = 15
_LETTER = regex.compile(r"\p{L}")
_EDGES = ' \n,.;:、。·()"“”‘’《》'


@dataclass(eq=False)
class Text:
    """One passage of a document. ``cue`` stands before a field's value as a label would in running text."""

    value: str
    cue: str = ""
    is_prose: bool = True  # The model does not read styles and settings.
    is_path: bool = False

    def __post_init__(self) -> None:
        self.view = closed_up(self.cue + self.value)
        self.closed = self.view.text

    def in_value(self, start: int, end: int) -> tuple[int, int]:
        """A range of the closed-up view as a range of the value."""
        start, end = self.view.to_original(start, end)
        return max(start - len(self.cue), 0), max(end - len(self.cue), 0)

    def gaps(self, start: int, end: int) -> Iterator[tuple[int, str]]:
        """Where a range of the closed-up view had white space: as one space, tab or line break."""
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


def matches(pattern: Pattern | None, text: str) -> bool:
    return pattern is not None and pattern.covers(text)


def roles_at(policy: Policy, text: str, start: int, end: int) -> set[str]:
    """The roles that the words around one mention give it."""
    return {
        name
        for name, role in policy.roles.items()
        if (role.before and role.before.at(text, start)) or (role.after and role.after.at(text, end))
    }


class Cast:
    """Every name in a document's texts. ``entities`` has each name's key; aliases share one entity."""

    def __init__(self, model: Model, policy: Policy, texts: Sequence[Text]) -> None:
        self._policy, self._texts = policy, texts
        self.person_label = next((name for name, label in policy.labels.items() if label.person), None)
        self.entities: dict[str, Entity] = {}
        self._keys: dict[Entity, list[str]] = {}
        self.spellings: set[str] = set()
        self.bare_surnames: dict[Text, list[Span]] = {text: [] for text in texts}
        self.masks_in_text: set[str] = set()
        # A span has no role where roles conflict, and the conflict matters here.
        self._rule_roles = {source.name: source.role for source in model.knowledge.declarations}
        self._introduced: set[str] = set()
        for text in texts:
            by_pattern = list(self._pattern_spans(text))
            places = {(span.start, span.end) for span in by_pattern}
            spans = [*_model_spans(model, text), *by_pattern]
            names = [text.closed[span.start : span.end].strip(_EDGES) for span in spans]
            times = count_each(names, [text.closed])
            for span, name in zip(spans, names, strict=True):
                self._note(text, span, name, times[name], is_introduced=(span.start, span.end) in places)
        if policy.names.next_word:
            self._drop_overruns(policy.names.next_word)
        self._doubt_brands()
        if policy.names.alias:
            self._link_aliases(policy.names.alias)
        self._link_parts()
        mentions = list(self.mentions(self.spellings))
        for text, start, end, entity in mentions:
            entity.roles |= roles_at(policy, text.closed, start, end)
        if policy.minors:
            self._read_ages(policy.minors, mentions)

    def add(self, name: str, entity: Entity) -> Entity:
        """Returns the entity that has this name, which is the given one if the name is new."""
        self.spellings.add(name)
        key = key_of(name)
        if key not in self.entities:
            self.entities[key] = entity
            self._keys.setdefault(entity, []).append(key)
        return self.entities[key]

    def mentions(self, names: Iterable[str]) -> Iterator[tuple[Text, int, int, Entity]]:
        finder = Finder(names)
        for text in self._texts:
            done = 0
            for start, end, key in finder.find(text.closed):
                if end > done:  # Inside judge 张华明, 张华 is not a judge.
                    yield text, start, end, self.entities[key]
                    done = done if self.entities[key].is_doubtful else end

    def _pattern_spans(self, text: Text) -> Iterator[Span]:
        if self.person_label:
            for source, pattern in self._policy.names.found.items():
                for start, end in pattern.ranges(text.closed):
                    yield Span(start, end, self.person_label, "", PATTERN_SCORE, source)
            for cell in _column_of_names(self._policy.names, text.cue + text.value):
                yield Span(
                    *text.view.from_original(*cell), self.person_label, "", PATTERN_SCORE, "in a column"
                )

    def _note(self, text: Text, span: Span, name: str, times: int, is_introduced: bool) -> None:
        label, names = self._policy.labels.get(span.label), self._policy.names
        if label is None or not key_of(name) or span.start < len(text.cue):
            return
        score = 1.0 if span.score is None else span.score
        is_doubtful = score < label.threshold and not (
            label.person and matches(names.plausible, name) and times <= _SELDOM
        )
        if label.person and matches(names.ordinary, name) and not is_introduced:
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
        """In a title the model reads 张云民间借贷 as 张云民, where the text has a 张云."""
        likely = {key for key, entity in self.entities.items() if not entity.is_doubtful}
        suspects = [key for key in self.entities if _HAN.fullmatch(key) and key[:-1] in likely]
        finder = Finder(suspects)
        real = {
            key
            for text in self._texts
            for _, end, key in finder.find(text.closed)
            if not next_word.at(text.closed, end - 1)
        }
        for key in set(suspects) - real:
            del self.entities[key]
        self.spellings = {name for name in self.spellings if key_of(name) in self.entities}

    def _doubt_brands(self) -> None:
        """A person who is named very often gets a role or a good score somewhere. A trade mark does not."""
        names = self._policy.names
        times = count_each(self.entities, (text.closed for text in self._texts))
        for key, entity in self.entities.items():
            is_weak = self._is_person(entity) and entity.score < _GOOD_SCORE and not entity.roles
            if (
                is_weak
                and len(key) <= 3
                and _HAN.fullmatch(key)
                and names.plausible
                and key not in self._introduced
            ):
                entity.is_doubtful = times[key] > _VERY_OFTEN and not names.plausible.covers(key)

    def _is_person(self, entity: Entity) -> bool:
        return not entity.is_doubtful and self._policy.labels[entity.label].person

    def _link_aliases(self, pattern: Pattern) -> None:
        for text, _, end, entity in list(self.mentions(self.spellings)):
            if self._is_person(entity):
                for first, last in pattern.captured(pattern.at(text.closed, end)):
                    self._add_alias(entity.name, text.closed[first:last])

    def _link_parts(self) -> None:
        """Smith is John Smith, unless two people share it."""
        owners: dict[str, dict[Entity, None]] = {}  # In order, and each once.
        for name in sorted(self.spellings):
            entity = self.entities[key_of(name)]
            if not self._is_person(entity) or entity.roles & self._policy.labels[entity.label].keep:
                continue  # Whoever shares a part of a judge's name is no judge.
            for part in set(_NAME_PARTS.findall(name)) - {name}:
                owners.setdefault(part, {})[entity] = None
        for part, [first, *others] in owners.items():
            if others:
                self.add(part, Entity(part, first.label, first.score, "part of a name")).is_doubtful = False
            else:
                self._add_alias(first.name, part)

    def _add_alias(self, name: str, alias: str) -> None:
        if matches(self._policy.names.masked, alias):
            return
        entity = self.entities[key_of(name)]
        known = self.add(alias, entity)
        if known is not entity:
            entity.roles |= known.roles
            keys = self._keys.pop(known)
            self.entities |= dict.fromkeys(keys, entity)
            self._keys[entity] += keys

    def _read_ages(self, minors: Minors, mentions: Iterable[tuple[Text, int, int, Entity]]) -> None:
        years = (minors.year.search(text.closed) for text in self._texts if not text.is_path)
        year = next((_number(match["entity"]) for match in years if match), date.today().year)
        ages: dict[Entity, list[int]] = {}
        for text, _, end, entity in mentions:
            if aged := minors.aged.at(text.closed, end):
                ages.setdefault(entity, []).append(_number(aged["entity"]))
            if born := minors.born.at(text.closed, end):  # The birthday may still be to come.
                ages.setdefault(entity, []).append(year - _number(born["entity"]) - 1)
        for entity, stated in ages.items():
            if min(stated) < minors.under:
                entity.roles.add(MINOR)
            else:
                entity.roles -= {name for name, role in self._policy.roles.items() if role.unless_adult}


def _column_of_names(names: Names, text: str) -> Iterator[tuple[int, int]]:
    """A table is a run of cells in a text. Its width is the step at which names recur below their heading."""
    if not (names.heading and names.cell):
        return
    cells = [(cell.span(), "".join(cell[0].split())) for cell in _CELL.finditer(text)]
    for index, (_, heading) in enumerate(cells):
        if names.heading.covers(heading):
            places = []
            for place, value in (cells[later] for later in range(index + 1, len(cells))):
                if "。" in value or value == heading:  # The table has ended.
                    break
                places.append(place if names.cell.covers(value) else None)
            columns = (places[step - 1 :: step] for step in range(1, _MOST_COLUMNS + 1))
            yield from filter(None, max(columns, key=lambda column: len(column) - 2 * column.count(None)))


def _number(written: str) -> int:
    """In digits, as a year is written in Chinese (二〇〇四), or as an age is (十七)."""
    tens, ten, ones = written.rpartition("十")
    digits = (tens or "1") + (ones or "0") if ten else written
    return int("".join(str(int(numeric(digit, 0))) for digit in digits))


def _model_spans(model: Model, text: Text) -> Iterator[Span]:
    """As spans of the closed-up view."""
    if not (text.is_prose and _LETTER.search(text.value)):
        return
    plain = without_layout(text.cue + text.value)
    for span in model(plain.text, threshold=_LOWEST_SCORE).spans:
        start, end = text.view.from_original(*plain.to_original(span.start, span.end))
        yield span._replace(start=start, end=end)
    # A name that is only ever padded or broken shows when the gaps are closed.
    for span in model(text.closed).spans if text.view.pieces else ():
        start, end = text.view.to_original(span.start, span.end)
        if end - start > span.end - span.start:
            yield span
