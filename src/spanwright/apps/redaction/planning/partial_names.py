"""Surnames and given names that stand alone, which are masked in place and not searched for."""

from collections.abc import Iterator
from functools import cached_property

from spanwright.apps.redaction.planning.candidates import Candidates
from spanwright.apps.redaction.planning.entities import PATTERN_SCORE, EntityIndex
from spanwright.apps.redaction.planning.finder import Finder, key_of
from spanwright.apps.redaction.planning.search import Mask, Search, Secret
from spanwright.apps.redaction.planning.styles import Styler
from spanwright.apps.redaction.planning.texts import Text
from spanwright.apps.redaction.policy import matches
from spanwright.text.overlaps import RangeIndex


class PartialNames:
    """Gives masks in a text's closed-up view, once it is known which of a document's people are masked."""

    def __init__(self, entities: EntityIndex, search: Search, styler: Styler) -> None:
        self._entities, self._search, self._styler, self._policy = entities, search, styler, search.policy

    def surnames(self, text: Text, candidates: Candidates) -> Iterator[Mask]:
        """Mask 王 in 王先生, or for a 王小明 named before: where it stands, without searching for it."""
        if not (found := list(self._bare_surnames(text, candidates))):
            return
        whole_names = self._whole_name_finder.find(text.closed)
        shields = RangeIndex(
            self._search.shields(text.closed) + [(start, end) for start, end, _ in whole_names]
        )
        for start, end, label, score in found:
            if not shields.hold(start, end):
                mask = self._styler.for_surname(text.closed[start:end], label)
                yield Mask(start, end, "", mask, label, None, score, "bare surname")

    def given_names(self, text: Text) -> Iterator[Mask]:
        """Mask 望舒 for 陈望舒, but only where it stands for a person, since many are everyday words too."""
        pattern = self._policy.names.given_name
        if pattern is None or not text.is_prose:
            return
        found = [
            each for each in self._given_name_finder.find(text.closed) if pattern.at(text.closed, each[0])
        ]
        shields = RangeIndex(self._search.shields(text.closed) if found else ())
        for start, end, key in found:
            if not shields.hold(start, end):
                first, *others = self._owners[key]
                mask = first.at(start, end)._replace(source="given name")
                yield mask._replace(replacement=first.unnumbered) if others else mask

    def _bare_surnames(self, text: Text, found: Candidates) -> Iterator[tuple[int, int, str, float | None]]:
        for span in self._entities.bare_surnames[text]:
            yield span.start, span.end, span.label, span.score
        if label := self._policy.person_label:
            known = (each for each in found.bare_surnames if text.closed[each[0]] in self._initials)
            for start, end in (*found.titled_surnames, *known):
                yield start, end, label, PATTERN_SCORE

    @cached_property
    def _initials(self) -> set[str]:
        """The first characters of the persons who are masked."""
        hidden = [
            each.value for each in self._search.secrets.values() if each.kind == self._policy.person_label
        ]
        return {name[0] for name in (*hidden, *self._entities.masks_in_text)}

    @cached_property
    def _whole_name_finder(self) -> Finder:
        return Finder([*self._search.kept, *self._entities.masks_in_text])

    @cached_property
    def _owners(self) -> dict[str, list[Secret]]:
        """The masked persons who have each given name, by its key."""
        owners: dict[str, list[Secret]] = {}
        for secret in self._search.secrets.values():
            parts = self._entities.split(secret.value) if secret.kind == self._policy.person_label else None
            if parts and secret.is_sure and not matches(self._policy.names.ordinary, parts[1]):
                owners.setdefault(key_of(parts[1]), []).append(secret)
        return owners

    @cached_property
    def _given_name_finder(self) -> Finder:
        return Finder(self._owners)
