"""A document's secrets, and the search for them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from spanwright.apps.redaction.planning.entities import PATTERN_SCORE
from spanwright.apps.redaction.planning.finder import Finder
from spanwright.apps.redaction.planning.roles import matched, shows
from spanwright.apps.redaction.planning.views import normalize_spacing
from spanwright.apps.redaction.policy import Policy
from spanwright.text.overlaps import RangeIndex

CORRECTION, GUESS = "correction", "guess"


class Mask(NamedTuple):
    """``text[start:end]`` was ``text``, and becomes ``replacement``. ``kind`` is a label or an identifier."""

    start: int
    end: int
    text: str
    replacement: str
    kind: str
    role: str | None = None
    score: float | None = None
    source: str | None = None


class Secret(NamedTuple):
    """A name or an identifier that must not stay anywhere."""

    value: str
    replacement: str
    unnumbered: str  # Its mask outside this document, where the document's numbers mean nothing.
    kind: str
    role: str | None = None
    score: float | None = None
    source: str | None = None

    @property
    def is_sure(self) -> bool:
        """Whether it is sure enough to be searched for outside its own document."""
        return self.score is None or self.score >= PATTERN_SCORE

    def at(self, start: int, end: int) -> Mask:
        return Mask(start, end, "", self.replacement, self.kind, self.role, self.score, self.source)


@dataclass
class Search:
    """Finds a document's secrets, first to mask them and then to prove that the output has none."""

    policy: Policy
    secrets: dict[str, Secret]
    kept: list[str]  # The names that stay.
    kept_roles: frozenset[str]
    spared: Finder  # What the clerk says must stay.

    @cached_property
    def _finder(self) -> Finder:
        return Finder(secret.value for secret in self.secrets.values())

    @cached_property
    def kept_finder(self) -> Finder:
        return Finder(self.kept)

    def occurrences(self, text: str, *, any_case: bool = False) -> list[tuple[int, int, Secret]]:
        """List the secrets in a closed-up text, as start, end and secret."""
        found = [
            (start, end, self.secrets[key]) for start, end, key in self._finder.find(text, any_case=any_case)
        ]
        if not found:
            return []
        shields, spared = RangeIndex(self.shields(text)), RangeIndex(self.spared_in(text))
        return [
            (start, end, secret)
            for start, end, secret in found
            if not (spared if secret.source == CORRECTION else shields).hold(start, end)
        ]

    def shields(self, text: str) -> list[tuple[int, int]]:
        """List where a secret is only part of something else, as 张华 is in judge 张华明."""
        shields = self.spared_in(text)
        if self.policy.untouched:
            shields += matched(self.policy.untouched, text).in_order
        roles = [role for name, role in self.policy.roles.items() if name in self.kept_roles]
        for start, end, _ in self.kept_finder.find(text):
            if any(shows(role, text, start, end) for role in roles):
                shields.append((start, end))
        return shields

    def spared_in(self, text: str) -> list[tuple[int, int]]:
        return [(start, end) for start, end, _ in self.spared.find(text)]

    def leaks(self, output: str) -> list[str]:
        """List the secrets that can still be read in an output, outside the masks."""
        text = normalize_spacing(output).text if self.secrets else ""
        if not (found := self.occurrences(text)):
            return []
        replacements = {secret.replacement for secret in self.secrets.values()}
        masks = RangeIndex((start, end) for start, end, _ in Finder(replacements).find(text))
        return [secret.value for start, end, secret in found if not masks.hold(start, end)]
