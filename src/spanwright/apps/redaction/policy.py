"""A policy file: what is masked, what stays and what is withheld. The shipped ones explain each key."""

import tomllib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import regex
from pydantic import Field, PlainValidator, PositiveInt, ValidationError, ValidationInfo, model_validator

from spanwright.apps.redaction.planning.views import FULL_WIDTH
from spanwright.errors import InputError, UsageError
from spanwright.io.files import read_text
from spanwright.knowledge.rules import expand
from spanwright.languages.catalog import conventions_of
from spanwright.languages.conventions import Conventions
from spanwright.languages.zh.script import simplified
from spanwright.settings import Settings, Table, deep_merge, fault_messages, suggest
from spanwright.text.patterns import TimedPattern

SHIPPED = Path(__file__).with_name("policies")
# Patterns read text whose full-width forms are folded, so theirs are folded too, and stay literal.
_FOLDED_LITERALS = {code: regex.escape(chr(narrow)) for code, narrow in FULL_WIDTH.items()}
SECONDS = 5  # For a pattern, and each 100,000 characters.
_MOST_REMEMBERED = 1024
_DEFAULTS = {"en": "en-strict"}  # By the model's language.

Style = Literal["auto", "surname", "placeholder", "initials"]


class Pattern:
    """A regular expression that raises ``TimeoutError`` and never gives up silently."""

    __slots__ = ("_capture", "_covered", "_timed", "has_entity")

    def __init__(self, pattern: str) -> None:
        compiled = regex.compile(simplified(pattern), regex.VERBOSE | regex.DOTALL)
        self._timed = TimedPattern(compiled, SECONDS)
        self._capture = compiled.groupindex.get("entity", 0)
        self.has_entity = bool(self._capture)
        self._covered: dict[str, bool] = {}  # Each name is asked about at each of its mentions.

    def __repr__(self) -> str:
        """Give the expression alone, since a policy's digest must not depend on what has been read."""
        return f"Pattern({self._timed.compiled.pattern!r})"

    def search(self, text: str) -> regex.Match[str] | None:
        return self._timed.search(simplified(text))

    def at(self, text: str, place: int = 0) -> regex.Match[str] | None:
        return self._timed.match(simplified(text), place)

    def covers(self, text: str) -> bool:
        if (is_covered := self._covered.get(text)) is None:
            if len(self._covered) >= _MOST_REMEMBERED:
                self._covered.clear()
            self._covered[text] = is_covered = self._timed.fullmatch(simplified(text)) is not None
        return is_covered

    def ranges(self, text: str, place: int = 0) -> Iterator[tuple[int, int]]:
        """Yield each ``entity`` capture, or each whole match if the pattern has none."""
        return chain.from_iterable(map(self.captured, self._timed.finditer(simplified(text), place)))

    def captured(self, match: regex.Match[str] | None) -> list[tuple[int, int]]:
        return [(start, end) for start, end in match.spans(self._capture) if start < end] if match else []


def matches(pattern: Pattern | None, text: str) -> bool:
    """Tell whether the policy has a pattern, and it matches all of a text."""
    return pattern is not None and pattern.covers(text)


def _compile(written: Any, info: ValidationInfo) -> Pattern:
    if not isinstance(written, str) or not written:
        raise ValueError("a pattern is a regular expression in quotes")
    pattern = expand(written, info.context or {}).translate(_FOLDED_LITERALS)
    try:
        return Pattern(f"(?<={pattern}\n)" if info.field_name == "before" else pattern)
    except regex.error as error:
        raise ValueError(f"bad regular expression: {error.msg}") from None  # type: ignore[attr-defined]


Regex = Annotated[Pattern, PlainValidator(_compile)]


class Label(Settings):
    person: bool = True
    threshold: float = Field(default=0.3, gt=0, lt=1)
    plausible_threshold: float = Field(default=0, ge=0, lt=1)
    keep: frozenset[str] = frozenset()
    only: frozenset[str] = frozenset()
    found: Regex | None = None
    alias: Regex | None = None
    ordinary: Regex | None = None

    @model_validator(mode="after")
    def _check_only(self) -> Self:
        if self.only and self.person:
            raise ValueError("only is for a label with person = false")
        if (self.found or self.alias or self.ordinary) and not self.only:
            raise ValueError("found, alias and ordinary need the roles in only")
        return self


class Names(Settings):
    """What a language's names look like."""

    language: Regex | None = None
    stand_in: str = "*"
    traditional_stand_in: str | None = None
    surname: Regex | None = None
    masked: Regex | None = None
    plausible: Regex | None = None
    shape: Regex | None = None
    ordinary: Regex | None = None
    next_word: Regex | None = None
    alias: Regex | None = None
    found: dict[str, Regex] = Field(default_factory=dict)
    heading: Regex | None = None
    cell: Regex | None = None
    given_name: Regex | None = None
    bare_surname: Regex | None = None
    titled_surname: Regex | None = None
    beside: Regex | None = None


class Role(Settings):
    before: Regex | None = None
    after: Regex | None = None
    within: Regex | None = None
    surname_alone: bool = False
    unless_adult: bool = False

    @model_validator(mode="after")
    def _check_pattern(self) -> Self:
        if not (self.before or self.after or self.within):
            raise ValueError("a role needs a pattern in before, after or within")
        return self


class Minors(Settings):
    under: PositiveInt
    born: Regex
    aged: Regex
    year: Regex

    @model_validator(mode="after")
    def _check_captures(self) -> Self:
        if not all(pattern.has_entity for pattern in (self.born, self.aged, self.year)):
            raise ValueError(r"born, aged and year each capture a number, as in (?P<entity>\d+)")
        return self


class Case(Settings):
    pattern: Regex
    keep: frozenset[str]
    ignore: frozenset[str] = frozenset()


class Withholding(Settings):
    reason: str = Field(min_length=1)
    pattern: Regex | None = None
    unless: Regex | None = None
    roles: frozenset[str] = frozenset()

    @model_validator(mode="after")
    def _check_condition(self) -> Self:
        if not (self.pattern or self.roles):
            raise ValueError("give a pattern, roles or both")
        return self


class Identifier(Settings):
    pattern: Regex
    replacement: str | None = None
    kind: str | None = None
    after_gap: Regex | None = None
    unless: Regex | None = None
    unless_in_cell: Regex | None = None
    fallback: bool = False
    repeat: bool = True
    mask: Literal["always", "unless named", "never"] = "always"


class Policy(Settings):
    language: str = "zh"  # Policy files that were written before this key are all for Chinese.
    style: Style = "auto"
    blank: str = "***"
    other_labels_win: bool = True
    labels: dict[str, Label] = Field(min_length=1)
    names: Names = Names()
    roles: dict[str, Role] = Field(default_factory=dict)
    minors: Minors | None = None
    cases: dict[str, Case] = Field(default_factory=dict)
    withhold: dict[str, Withholding] = Field(default_factory=dict)
    identifiers: dict[str, Identifier] = Field(default_factory=dict)
    untouched: Regex | None = None
    fields: dict[str, Regex] = Field(default_factory=dict)
    fragments: dict[str, str] = Field(default_factory=dict)

    @property
    def conventions(self) -> Conventions:
        return conventions_of(self.language)

    def cue_for(self, kind: str) -> str:
        """Give the words that are read before a value of this kind, such as "field phone"."""
        return next((cue for cue, pattern in self.fields.items() if pattern.search(kind)), "")

    @property
    def person_label(self) -> str | None:
        """The label of the names that patterns and corrections find."""
        return next((name for name, label in self.labels.items() if label.person), None)


def shipped_policies() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.toml"))


def default_policy(language: str | None) -> str:
    """Name the shipped policy for a model's language."""
    return _DEFAULTS.get(language or "", "strict")


def policy_path(name: str | Path, folder: Path = Path()) -> Path:
    if name in shipped_policies():
        return SHIPPED / f"{name}.toml"
    if not (folder / name).is_file():
        advice = suggest(str(name), shipped_policies())
        raise UsageError(f"The policy {str(name)!r} is neither a file nor a shipped policy; {advice}")
    return folder / name


def load_policy(name: str | Path) -> Policy:
    table = _read(policy_path(name), ())
    fragments = table.get("fragments")
    texts = {key: str(text) for key, text in fragments.items()} if isinstance(fragments, dict) else {}
    try:
        return Policy.model_validate(table, context=texts)
    except ValidationError as error:
        raise UsageError(f"{name}: {'; '.join(fault_messages(error))}") from None


def fragments_of(name: str | Path) -> dict[str, str]:
    """Read a policy's fragments, for patterns that are kept outside it."""
    return dict(_read(policy_path(name), ())["fragments"])


def _read(path: Path, extended_by: tuple[Path, ...]) -> Table:
    if path.resolve() in extended_by:
        raise UsageError(f"{path}: the policy extends itself.")
    try:
        table = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path}: not valid TOML: {error}.") from None
    except InputError as error:
        raise UsageError(str(error)) from None
    if "extends" not in table:
        return table
    base = _read(policy_path(str(table.pop("extends")), path.parent), (*extended_by, path.resolve()))
    return deep_merge(base, table, extend_lists=False)
