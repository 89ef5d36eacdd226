"""Every decision about one document: who is masked and how, what else goes, and whether it is published."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from spanwright.apps.redaction.corrections import Correction
from spanwright.apps.redaction.finder import Finder, key_of
from spanwright.apps.redaction.identifiers import mask_identifiers
from spanwright.apps.redaction.people import PATTERN_SCORE, Cast, Entity, Text, matches
from spanwright.apps.redaction.policy import Pattern, Policy
from spanwright.apps.redaction.search import CORRECTION, Mask, Ranges, Search, Secret
from spanwright.apps.redaction.styles import Styler
from spanwright.apps.redaction.views import closed_up
from spanwright.model.recogniser import Model

KEPT, UNLIKELY = "kept", "unlikely"


class Plan:
    """``known`` are secrets from other documents that must go here too."""

    def __init__(
        self,
        model: Model,
        policy: Policy,
        texts: Sequence[Text],
        corrections: Sequence[Correction] = (),
        known: Mapping[str, Secret] | None = None,
    ) -> None:
        self._policy, self._texts = policy, texts
        self._cast = Cast(model, policy, texts)
        self._styler = Styler(policy, texts, self._cast.masks_in_text)
        self._case = next((case for case in policy.cases.values() if self._says(case.pattern)), None)
        self.withheld = self._why_withheld(corrections)

        spared = [each.text for each in corrections if each.action == "keep"]
        keepers = [self._case] if self._case else policy.labels.values()
        kept_roles = frozenset(role for keeper in keepers for role in keeper.keep)
        self.search = Search(policy, {}, [], kept_roles, Finder(spared))
        self._in_place: dict[Text, list[Mask]] = {text: [] for text in texts}
        self._add_corrections([each for each in corrections if each.action == "mask"])
        self._add_names(set(map(key_of, spared)))
        for text in texts:
            self._in_place[text] += mask_identifiers(text, self.search, self._styler)
            self._add_bare_surnames(text)
        for key, secret in (known or {}).items():
            self.search.secrets.setdefault(key, secret._replace(replacement=secret.unnumbered))

    def masks(self, text: Text) -> list[Mask]:
        """In order and without overlaps. Where two meet, all that either covers goes."""
        found = self.search.occurrences(text.closed, any_case=text.is_path)
        candidates = [*self._in_place[text], *(secret.at(start, end) for start, end, secret in found)]
        masks: list[Mask] = []
        done = len(text.cue)
        for mask in sorted(candidates, key=lambda mask: (mask.start, -mask.end)):
            if mask.end > done:
                start, end = text.in_value(max(mask.start, done), mask.end)
                masks.append(mask._replace(start=start, end=end, text=text.value[start:end]))
                done = mask.end
        return [mask for mask in masks if mask.text != mask.replacement]

    def left(self, text: Text) -> list[Mask]:
        """The names that stay and the candidates that were too unlikely, for a person to check."""
        left = []
        for first, last, key in self._left_finder.find(text.closed):
            (start, end), entity = text.in_value(first, last), self._cast.entities[key]
            written, kind = text.value[start:end], UNLIKELY if entity.is_doubtful else KEPT
            left.append(Mask(start, end, written, written, kind, entity.role, entity.score, entity.source))
        return left

    @cached_property
    def _left_finder(self) -> Finder:
        return Finder(
            name
            for name in self._cast.spellings
            if key_of(name) not in self.search.secrets and not matches(self._policy.names.masked, name)
        )

    @cached_property
    def _whole_name_finder(self) -> Finder:
        return Finder([*self.search.kept, *self._cast.masks_in_text])

    @cached_property
    def _initials(self) -> set[str]:
        """Of the persons who are masked."""
        hidden = [each.value for each in self.search.secrets.values() if each.kind == self._cast.person_label]
        return {name[0] for name in (*hidden, *self._cast.masks_in_text)}

    def _says(self, pattern: Pattern) -> bool:
        return any(pattern.search(text.closed) for text in self._texts if not text.is_path)

    def _why_withheld(self, corrections: Sequence[Correction]) -> str | None:
        for correction in corrections:
            if correction.action == "publish":
                return None
            if correction.action == "withhold":
                return correction.text or "the corrections say so."
        for rule in self._policy.withhold.values():
            if (
                (not rule.roles or any(rule.roles <= each.roles for each in self._cast.entities.values()))
                and (not rule.pattern or self._says(rule.pattern))
                and not (rule.unless and self._says(rule.unless))
            ):
                return rule.reason
        return None

    def _add_corrections(self, corrections: Sequence[Correction]) -> None:
        label = self._cast.person_label
        finder = Finder(each.text for each in corrections)
        present = {key for text in self._texts for *_, key in finder.find(text.closed, any_case=True)}
        for correction in corrections:
            key, value = key_of(correction.text), closed_up(correction.text).text
            if key not in present:
                continue
            if label and not correction.replacement and self._is_name(value):
                entity = self._cast.add(value, Entity(value, label, 1.0, CORRECTION))
                entity.is_doubtful, entity.score, entity.source = False, 1.0, CORRECTION
            else:
                masks = self._styler.for_identifier("masked", key)
                mask, unnumbered = (correction.replacement or each for each in masks)
                self.search.secrets[key] = Secret(value, mask, unnumbered, CORRECTION, None, 1.0, CORRECTION)

    def _is_name(self, value: str) -> bool:
        names, known = self._policy.names, self._cast.entities.get(key_of(value))
        if matches(names.masked, value):
            return False
        return (
            bool(known and not known.is_doubtful)
            or matches(names.plausible, value)
            or matches(names.shape, value)
        )

    def _stays(self, entity: Entity) -> bool:
        label = self._policy.labels[entity.label]
        case = self._case if label.person else None
        roles = entity.roles - case.ignore if case else entity.roles
        return bool(roles) and roles <= (case or label).keep and entity.source != CORRECTION

    def _add_names(self, spared: set[str]) -> None:
        entities, secrets = self._cast.entities, self.search.secrets
        hidden: list[str] = []
        for name in sorted(self._cast.spellings):
            key = key_of(name)
            if not (entities[key].is_doubtful or key in secrets or matches(self._policy.names.masked, name)):
                (self.search.kept if key in spared or self._stays(entities[key]) else hidden).append(name)
        # Numbers follow the order of appearance. A name that only occurs inside a longer one takes none.
        appearing = dict.fromkeys(entity for *_, entity in self._cast.mentions(hidden))
        masks = self._styler.for_entities(list(appearing))
        for name in hidden:
            entity = entities[key_of(name)]
            unnumbered = self._styler.unnumbered(entity.name, entity.label)
            details = entity.label, entity.role, entity.score, entity.source
            secrets.setdefault(
                key_of(name), Secret(name, masks.get(entity, unnumbered), unnumbered, *details)
            )

    def _add_bare_surnames(self, text: Text) -> None:
        """王 in 王先生, or for a 王小明 named before. It is masked where it stands, and not searched for."""
        if not (found := list(self._bare_surnames(text))):
            return
        whole_names = self._whole_name_finder.find(text.closed)
        shields = Ranges(self.search.shields(text.closed) + [(start, end) for start, end, _ in whole_names])
        for start, end, label, score in found:
            if not shields.hold(start, end):
                mask = self._styler.for_surname(text.closed[start:end], label)
                self._in_place[text].append(Mask(start, end, "", mask, label, None, score, "bare surname"))

    def _bare_surnames(self, text: Text) -> Iterator[tuple[int, int, str, float | None]]:
        names, label = self._policy.names, self._cast.person_label
        for span in self._cast.bare_surnames[text]:
            yield span.start, span.end, span.label, span.score
        if label is None or not text.is_prose:
            return
        for start, end in names.titled_surname.ranges(text.closed) if names.titled_surname else ():
            yield start, end, label, PATTERN_SCORE
        for start, end in names.bare_surname.ranges(text.closed) if names.bare_surname else ():
            if text.closed[start] in self._initials:
                yield start, end, label, PATTERN_SCORE
