"""Pattern rules: a regular expression whose capture is an entity."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Literal, Self

import regex
from pydantic import Field, PositiveInt, model_validator

from spanwright.errors import InputError, UsageError
from spanwright.knowledge.source import (
    NOTHING,
    BuildContext,
    Declaration,
    Evidence,
    SavedSource,
    SourceType,
    Use,
)
from spanwright.settings import Label, Settings, suggest
from spanwright.text.caches import once_per_text
from spanwright.text.normalization import plain_text
from spanwright.text.patterns import TimedPattern
from spanwright.text.tokens import Tokens

_REFERENCE = regex.compile(r"\{\{(\w+)\}\}")
# A match that starts inside its scope may run this far past the end of it.
_OVERRUN = 200


class RuleSettings(Settings):
    name: str | None = None
    label: Label
    pattern: str = Field(min_length=1)
    scope: Literal["document", "head", "tail"] = "document"
    within: PositiveInt = 2000
    until: str | None = None
    min_length: PositiveInt = 1
    max_length: PositiveInt = 200
    role: str | None = None
    repeat: bool = True
    use: Use = "all"
    exclude: bool = False
    timeout: float = Field(default=2.0, gt=0)

    @model_validator(mode="after")
    def _check_limits(self) -> Self:
        if self.min_length > self.max_length:
            raise ValueError("min_length is above max_length, so the rule can never match")
        if self.scope == "document" and "within" in self.model_fields_set:
            raise ValueError('within needs scope = "head" or scope = "tail"')
        return self


class RuleKeys(Settings):
    fragments: dict[str, str] = Field(default_factory=dict)
    rules: tuple[RuleSettings, ...] = ()


def expand(pattern: str, fragments: Mapping[str, str], inside: tuple[str, ...] = ()) -> str:
    """Put each fragment in the place of its ``{{name}}``."""

    def fragment(reference: regex.Match[str]) -> str:
        name = reference.group(1)
        if name not in fragments:
            raise ValueError(f"[fragments] has no {name!r}; {suggest(name, list(fragments))}")
        if name in inside:
            raise ValueError(f"the fragment {name!r} refers to itself")
        return f"(?:{expand(fragments[name], fragments, (*inside, name))})"

    return _REFERENCE.sub(fragment, pattern)


class Rule:
    """A pattern whose matches are entities.

    Raises ``ValueError`` for a pattern that cannot be used. Fragments must already be expanded.
    """

    def __init__(self, settings: RuleSettings) -> None:
        self.settings = settings
        self.declaration = Declaration(
            name=settings.name or settings.label,
            labels=() if settings.exclude else (settings.label,),
            excludes=(settings.label,) if settings.exclude else (),
            use=settings.use,
            repeat=settings.repeat,
            role=settings.role,
            group=None if settings.use == "feature" else "rules",
        )
        pattern = _compile(settings.pattern)
        self._pattern = TimedPattern(pattern, settings.timeout)
        until = _compile(settings.until) if settings.until else None
        is_whole = settings.scope == "document" and not until
        self._scope = None if is_whole else _scope(settings.scope, settings.within, until, settings.timeout)
        self._lengths = settings.min_length, settings.max_length
        if "entity" not in pattern.groupindex and pattern.groups > 1:
            raise ValueError("the pattern has several captures; write the entity's as (?P<entity>...)")
        self._capture = pattern.groupindex.get("entity", pattern.groups)

    def read(self, tokens: Tokens) -> Evidence:
        text, capture, (shortest, longest) = tokens.text, self._capture, self._lengths
        matches = []
        try:
            first, last = self._scope(tokens) if self._scope else (0, len(text))
            for match in self._pattern.finditer(text, first, last + _OVERRUN):
                if match.start() >= last:
                    break
                for start, end in match.spans(capture):
                    # Padding inside a name does not count towards its length.
                    if shortest <= len("".join(text[start:end].split())) <= longest:
                        matches.append((start, end, 0))
        except TimeoutError:
            raise InputError(
                f"the rule {self.declaration.name!r} timed out after {self._pattern.limit(text):g} s; "
                "bound or unnest the repeats in its pattern, or raise its timeout"
            ) from None
        return Evidence(matches) if matches else NOTHING

    def save(self) -> SavedSource:
        return SavedSource("rule", self.settings.model_dump(exclude_unset=True))


@lru_cache(maxsize=64)  # the rules of a recipe mostly share a scope
def _scope(
    part: str, within: int, until: regex.Pattern[str] | None, timeout: float
) -> Callable[[Tokens], tuple[int, int]]:
    """Make the function that finds the characters of a text in which a rule's matches may start."""
    stopper = TimedPattern(until, timeout) if until else None

    @once_per_text
    def find(tokens: Tokens) -> tuple[int, int]:
        text = tokens.text
        first = max(len(text) - within, 0) if part == "tail" else 0
        last = min(within, len(text)) if part == "head" else len(text)
        stop = stopper.search(text, first, last) if stopper else None
        return first, stop.start() if stop else last

    return find


def _compile(pattern: str) -> regex.Pattern[str]:
    if "\b" in pattern:
        raise ValueError("between double quotes, \\b is a backspace; put the pattern in 'single quotes'")
    try:
        return regex.compile(plain_text(pattern).text)
    except RecursionError:
        raise ValueError("the regular expression is nested too deeply; use fewer brackets") from None
    except regex.error as error:
        position, cause = error.pos or 0, error.msg  # type: ignore[attr-defined]
        near = pattern[max(position - 20, 0) : position + 10]
        raise ValueError(
            f"bad regular expression: {cause} near {near!r}; "
            "close each bracket, and put a backslash before one that is meant literally"
        ) from None


def build_rule(settings: RuleSettings, fragments: Mapping[str, str]) -> Rule:
    patterns = {
        key: expand(text, fragments) for key in ("pattern", "until") if (text := getattr(settings, key))
    }
    return Rule(settings.model_copy(update=patterns))


def _build(keys: RuleKeys, _: BuildContext) -> list[Rule]:
    rules = []
    for number, rule in enumerate(keys.rules, 1):
        named = rule.model_copy(update={"name": rule.name or f"rule {number}"})
        try:
            rules.append(build_rule(named, keys.fragments))
        except ValueError as error:
            raise UsageError(f"{named.name}: {error}") from None
    return rules


SOURCE = SourceType(RuleKeys, _build, {"rule": lambda saved: Rule(RuleSettings(**saved.state))})
