"""What stands in the place of a name or an identifier."""

from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from functools import cache
from itertools import count

import regex

from spanwright.apps.redaction.planning.entities import Entity
from spanwright.apps.redaction.planning.finder import key_of
from spanwright.apps.redaction.planning.texts import Text
from spanwright.apps.redaction.policy import Policy, matches
from spanwright.languages.zh.script import is_traditional


class Styler:
    """The masks of one document. ``taken`` are the masks that the text has already."""

    def __init__(self, policy: Policy, texts: Sequence[Text], taken: Collection[str]) -> None:
        self._policy, self._taken = policy, taken
        self._text = "\n".join(text.closed for text in texts)
        # The main text comes first. The names of a Word file's styles say nothing of its language.
        language = policy.names.language
        is_in_language = language is not None and language.search(texts[0].closed or self._text) is not None
        self._by_surname = policy.style == "surname" or (policy.style == "auto" and is_in_language)
        traditional = policy.names.traditional_stand_in
        self._stand_in = traditional if traditional and is_traditional(self._text) else policy.names.stand_in
        self._is_short = self._by_surname or policy.style == "initials"
        self._placeholders: dict[tuple[str, Hashable], str] = {}
        self._counts = Counter[str]()
        self._written: dict[str, set[str]] = {}  # By opening: what the text has of such masks.

    def for_entities(self, entities: Sequence[Entity]) -> dict[Entity, str]:
        """Give each entity a mask, numbered where people would share it or the text has it already."""
        masks = {}
        sharers = Counter(self.unnumbered(entity.name, entity.label) for entity in entities)
        for entity in entities:
            form = self.unnumbered(entity.name, entity.label)
            if not self._takes_surname(entity.label):
                masks[entity] = self._placeholder(entity.label, entity)
            elif matches(self._policy.names.masked, entity.name):  # The court masked all but an alias.
                masks[entity] = entity.name
            elif self._policy.style == "initials" and key_of(form) == key_of(entity.name):
                masks[entity] = form  # The text has only initials.
            elif sharers[form] > 1 or form in self._taken or (len(form) > 1 and form in self._text):
                masks[entity] = self._numbered(form, "{}{}")
            else:
                masks[entity] = form
        return masks

    def unnumbered(self, name: str, label: str) -> str:
        """Mask a name as its surname and a stand-in or, in an alphabet, as one initial or all."""
        names = self._policy.names
        if not self._takes_surname(label):
            return f"[{_tag(label)}]"
        if not self._policy.conventions.unspaced_name.match(name):
            return self._initials(name) if self._policy.style == "initials" else name[0].upper()
        surname = names.surname.at(name) if names.surname else None
        return name[: surname.end() if surname else 1] + self._stand_in

    def for_surname(self, surname: str, label: str) -> str:
        if self._takes_surname(label):
            return self.unnumbered(surname, label)
        return self._placeholder(label, surname)

    def for_identifier(self, kind: str, key: str, replacement: str | None = None) -> tuple[str, str]:
        """Give an identifier's mask, and the same without a number."""
        if self._by_surname:
            blank = replacement or self._policy.blank
            return blank, blank
        return self._placeholder(kind, key), f"[{_tag(kind)}]"

    def _initials(self, name: str) -> str:
        words = self._policy.conventions.name_words(name) or [name]
        return "".join(
            f"{word[0].upper()}." for word in [each for each in words if not each.islower()] or words
        )

    def _takes_surname(self, label: str) -> bool:
        return self._is_short and self._policy.labels[label].person

    def _placeholder(self, kind: str, owner: Hashable) -> str:
        if (kind, owner) not in self._placeholders:
            self._placeholders[kind, owner] = self._numbered(_tag(kind), "[{}_{}]")
        return self._placeholders[kind, owner]

    def _numbered(self, stem: str, template: str) -> str:
        # The text is searched too, since the model may have missed a mask in it.
        opening = template.format(stem, "").removesuffix("]")
        if opening not in self._written:
            found = regex.findall(regex.escape(opening) + r"\d{1,9}\]?", self._text, overlapped=True)
            self._written[opening] = {each[:end] for each in found for end in range(len(each) + 1)}
        for number in count(self._counts[stem] + 1):
            mask = template.format(stem, number)
            if mask not in self._taken and mask not in self._written[opening]:
                break
        self._counts[stem] = number
        return mask


@cache
def _tag(kind: str) -> str:
    return regex.sub(r"\W", "_", kind.replace("-", "")).upper()
