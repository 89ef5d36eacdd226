"""Every decision about one document: who is masked and how, what else goes, and whether it is published."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import product

from spanwright.apps.redaction.corrections import Correction
from spanwright.apps.redaction.planning.candidates import Detector
from spanwright.apps.redaction.planning.entities import Entity
from spanwright.apps.redaction.planning.finder import Finder, key_of
from spanwright.apps.redaction.planning.guesses import Guesser
from spanwright.apps.redaction.planning.identifiers import find_identifiers, mask_identifiers
from spanwright.apps.redaction.planning.near_matches import near_matches
from spanwright.apps.redaction.planning.partial_names import PartialNames
from spanwright.apps.redaction.planning.people import find_people
from spanwright.apps.redaction.planning.places import clause_around, find_place
from spanwright.apps.redaction.planning.search import CORRECTION, Mask, Search, Secret
from spanwright.apps.redaction.planning.styles import Styler
from spanwright.apps.redaction.planning.tables import cells_under
from spanwright.apps.redaction.planning.texts import Text
from spanwright.apps.redaction.planning.views import normalize_spacing
from spanwright.apps.redaction.policy import Pattern, matches
from spanwright.text.overlaps import RangeIndex, cover

KEPT, UNLIKELY = "kept", "unlikely"
_LONGEST_HEADING = 12


class RedactionPlan:
    """Decides what becomes of one document.

    ``known`` are secrets from others that must go here too. So are those of its ``case_file``, whose masks
    it takes with their numbers.
    """

    def __init__(
        self,
        detector: Detector,
        texts: Sequence[Text],
        corrections: Sequence[Correction] = (),
        known: Mapping[str, Secret] | None = None,
        case_file: Mapping[str, Secret] | None = None,
    ) -> None:
        self._policy = policy = detector.policy
        self._texts = texts
        self.entities = find_people(detector, texts)
        case_file = case_file or {}
        taken = {*self.entities.masks_in_text, *(secret.replacement for secret in case_file.values())}
        self._styler = Styler(policy, texts, taken)
        self._case = next((case for case in policy.cases.values() if self._says(case.pattern)), None)

        self.spared = spared = [each.text for each in corrections if each.action == "keep"]
        keepers = [self._case] if self._case else policy.labels.values()
        kept_roles = frozenset(role for keeper in keepers for role in keeper.keep)
        self.search = Search(policy, {}, [], kept_roles, Finder(spared))
        self._in_place: dict[Text, list[Mask]] = {text: [] for text in texts}
        self.chosen_masks: dict[str, str] = {}  # What the clerk wrote for a name, by its key.
        self._add_corrections([each for each in corrections if each.action == "mask"])
        self._correct_people(corrections)
        self.withheld = self._why_withheld(corrections)
        self._add_names(set(map(key_of, spared)), case_file)
        partial = PartialNames(self.entities, self.search, self._styler)
        for text in texts:
            found = detector.candidates(text)
            self._in_place[text] += mask_identifiers(text, found.identifiers, self.search, self._styler)
            if text.tables:
                self._add_identifiers_in_columns(text)
            self._in_place[text] += [*partial.surnames(text, found), *partial.given_names(text)]
        for key, secret in (known or {}).items():
            self.search.secrets.setdefault(key, secret._replace(replacement=secret.unnumbered))
        guesser = Guesser(texts, self.search, self._styler)
        self._guesses = {text: guesser.guesses(text, spans) for text, spans in self.entities.guesses.items()}
        self._settled: dict[Text, list[Mask]] = {}
        self._mask_places([each for each in corrections if each.action == "mask here"])
        self._keep_places([each for each in corrections if each.action == "keep here"])

    def masks(self, text: Text) -> list[Mask]:
        """List a text's masks, in order and without overlaps. Where two meet, all that either covers goes."""
        if text in self._settled:
            return self._settled[text]
        found = self.search.occurrences(text.closed, any_case=text.is_path)
        candidates = [*self._in_place[text], *(self._mask_at(text, *each) for each in found)]
        if chosen := set(self.chosen_masks.values()):
            candidates.sort(key=lambda mask: mask.replacement not in chosen)
        candidates += [guess for guess in self._guesses.get(text, ()) if guess.text != guess.replacement]
        if text.read_by_ocr:
            candidates += near_matches(self.search, text.closed)
        masks = []
        for first, mask in cover(candidates, len(text.cue)):
            start, end = text.in_value(first, mask.end)
            if (written := text.value[start:end]) != mask.replacement:
                masks.append(Mask(start, end, written, *mask[3:]))
        return masks

    def _mask_at(self, text: Text, start: int, end: int, secret: Secret) -> Mask:
        mask, key = secret.at(start, end), key_of(secret.value)
        if key not in self.entities.meant or key not in self.entities.by_key or key in self.chosen_masks:
            return mask
        meant = self.entities.meant_at(text, start, key)
        if meant is self.entities.by_key[key] or meant not in self._masks:
            return mask
        return mask._replace(replacement=self._masks[meant], role=meant.role)

    def guesses(self, text: Text) -> list[Mask]:
        """List what was taken for a name in a path or a heading, and in no text of the document.

        One that has a name's shape is masked there, and nowhere else. Any other is its own replacement.
        """
        guesses = []
        for guess in self._guesses.get(text, ()):
            start, end = text.in_value(guess.start, guess.end)
            written = text.value[start:end]
            new = written if guess.replacement == guess.text else guess.replacement
            guesses.append(guess._replace(start=start, end=end, text=written, replacement=new))
        return guesses

    def left(self, text: Text) -> list[Mask]:
        """List the names that stay and the candidates that were too unlikely, for a person to check."""
        left = []
        for first, last, key in self._left_finder.find(text.closed):
            (start, end), entity = text.in_value(first, last), self.entities.by_key[key]
            written, kind = text.value[start:end], UNLIKELY if entity.is_doubtful else KEPT
            left.append(Mask(start, end, written, written, kind, entity.role, entity.score, entity.source))
        return left

    @cached_property
    def _left_finder(self) -> Finder:
        return Finder(
            name
            for name in self.entities.spellings
            if key_of(name) not in self.search.secrets and not matches(self._policy.names.masked, name)
        )

    def _says(self, pattern: Pattern) -> bool:
        return any(pattern.search(text.closed) for text in self._texts if not text.is_title)

    def _why_withheld(self, corrections: Sequence[Correction]) -> str | None:
        for correction in corrections:
            if correction.action == "publish":
                return None
            if correction.action == "withhold":
                return correction.text or "the corrections say so."
        for rule in self._policy.withhold.values():
            if (
                (not rule.roles or any(rule.roles <= each.roles for each in self.entities.by_key.values()))
                and (not rule.pattern or self._says(rule.pattern))
                and not (rule.unless and self._says(rule.unless))
            ):
                return rule.reason
        return None

    def _add_corrections(self, corrections: Sequence[Correction]) -> None:
        label = self._policy.person_label
        finder = Finder(each.text for each in corrections)
        present = {key for text in self._texts for *_, key in finder.find(text.closed, any_case=True)}
        for correction in corrections:
            key, value = key_of(correction.text), normalize_spacing(correction.text).text
            if key not in present:
                continue
            if correction.replacement:
                self.chosen_masks[key] = correction.replacement
            if label and self._is_name(value):
                entity = self.entities.add(value, Entity(value, label, 1.0, CORRECTION))
                entity.is_doubtful, entity.score, entity.source = False, 1.0, CORRECTION
            else:
                masks = self._styler.for_identifier("masked", key)
                mask, unnumbered = (correction.replacement or each for each in masks)
                self.search.secrets[key] = Secret(value, mask, unnumbered, CORRECTION, None, 1.0, CORRECTION)

    def _correct_people(self, corrections: Sequence[Correction]) -> None:
        for each in sorted(corrections, key=lambda each: each.action != "split"):
            name = normalize_spacing(each.text).text
            if each.action == "split":
                self.entities.separate(name)
            elif each.action == "merge":
                self.entities.merge(name, normalize_spacing(each.replacement).text)
        for each in corrections:
            if each.action == "role" and (entity := self.entities.by_key.get(key_of(each.text))):
                entity.roles, entity.is_doubtful = {each.replacement}, False

    def _mask_places(self, corrections: Sequence[Correction]) -> None:
        label = self._policy.person_label
        for each, text in product(corrections, self._texts):
            for first, last in find_place(each.text, text.value):
                start, end = text.from_value(first, last)
                words = text.closed[start:end]
                if label and self._policy.conventions.unspaced_name.fullmatch(words) and len(words) == 1:
                    kind, mask = label, self._styler.for_surname(words, label)
                else:
                    kind, mask = CORRECTION, self._styler.for_identifier("masked", key_of(words))[0]
                new = each.replacement or mask
                self._in_place[text].insert(0, Mask(start, end, "", new, kind, None, 1.0, CORRECTION))

    def _keep_places(self, corrections: Sequence[Correction]) -> None:
        """Take single masks away. The search of the output lets their words pass in those clauses alone."""
        for text in self._texts if corrections else ():
            places = RangeIndex(place for each in corrections for place in find_place(each.text, text.value))
            masks = self.masks(text)
            self._settled[text] = staying = [mask for mask in masks if not places.hold(mask.start, mask.end)]
            self.spared += [clause_around(text.value, mask, staying) for mask in {*masks} - {*staying}]
        if corrections:
            self.search.spared = Finder(self.spared)

    def _is_name(self, value: str) -> bool:
        names, known = self._policy.names, self.entities.by_key.get(key_of(value))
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

    def _add_names(self, spared: set[str], case_file: Mapping[str, Secret]) -> None:
        entities, secrets = self.entities.by_key, self.search.secrets
        hidden: list[str] = []
        for name in sorted(self.entities.spellings):
            key = key_of(name)
            if not (entities[key].is_doubtful or key in secrets or matches(self._policy.names.masked, name)):
                # A judge stays a judge though another document of the case gives no role.
                stays = all(map(self._stays, self.entities.bearers(key)))
                stays &= not (key in case_file and case_file[key].role)
                (self.search.kept if key in spared or stays else hidden).append(name)
        # Numbers follow the order of appearance. A name that only occurs inside a longer one takes none.
        appearing = dict.fromkeys(entity for *_, entity in self.entities.mentions(hidden))
        self._masks = masks = self._styler.for_entities(list(appearing))
        keys = list(map(key_of, hidden))
        main_names = {entities[key]: key_of(entities[key].name) for key in keys}
        masks |= {
            entity: case_file[key].replacement for entity, key in main_names.items() if key in case_file
        }
        chosen = {entities[key]: self.chosen_masks[key] for key in keys if key in self.chosen_masks}
        masks |= chosen
        for name in hidden:
            entity = entities[key_of(name)]
            unnumbered = chosen.get(entity) or self._styler.unnumbered(entity.name, entity.label)
            details = entity.label, entity.role, entity.score, entity.source
            secrets.setdefault(
                key_of(name), Secret(name, masks.get(entity, unnumbered), unnumbered, *details)
            )
        for key in sorted(case_file.keys() - secrets.keys() - spared - set(map(key_of, self.search.kept))):
            secrets[key] = case_file[key]

    def _add_identifiers_in_columns(self, text: Text) -> None:
        """Read each cell of a table as a field, with the cue of its heading before it."""
        for cue, (first, last) in dict.fromkeys(cells_under(text.value, text.tables, self._cue_for)):
            cell = Text(text.value[first:last], cue)
            shift = len(text.cue) + first
            for mask in mask_identifiers(
                cell, find_identifiers(cell, self._policy), self.search, self._styler
            ):
                start, end = cell.in_value(mask.start, mask.end)
                start, end = text.view.from_original(start + shift, end + shift)
                if start < end:
                    self._in_place[text].append(mask._replace(start=start, end=end))

    def _cue_for(self, heading: str) -> str:
        return self._policy.cue_for(f"field {heading}") if len(heading) <= _LONGEST_HEADING else ""
