"""Rules and gazetteers that a program gives, as the tables of a project file."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import regex
from pydantic import ValidationError

from spanwright.errors import UsageError
from spanwright.formats.objects import column_values, frame_records
from spanwright.formats.options import excerpt
from spanwright.formats.tables.records import find_field
from spanwright.knowledge.gazetteers.files import ENTRY_COLUMNS, LABEL_COLUMNS
from spanwright.knowledge.rules import RuleSettings, build_rule
from spanwright.knowledge.source import Use
from spanwright.project.file import expand_home
from spanwright.settings import Table, fault_messages

_INLINE_FLAGS = {re.IGNORECASE: "i", re.MULTILINE: "m", re.DOTALL: "s", re.VERBOSE: "x"}
_NAMES_NEED_A_LABEL = 'Give names under their label, as in {"ORG": ["Acme", "Globex"]}.'


@dataclass(frozen=True)
class Rule:
    """A regular expression that finds entities, for `rules=`. A wrong one raises `UsageError` at once.

    The options are the keys of a project file's `[[rules]]`, and one that is left out has its default there.

    Attributes:
        label: The label of what it finds.
        pattern: A string or a compiled pattern. The entity is its one capture, the capture named `entity`,
            or else the whole match.
        name: Its name as a span's `source`.
        scope: Where it searches: the whole `"document"`, its `"head"` or its `"tail"`.
        within: How many characters the head or the tail has.
        until: A pattern at which the search stops.
        min_length: The fewest characters of an entity.
        max_length: The most characters of an entity.
        role: The role of the names that it finds, such as `"plaintiff"`.
        repeat: Whether other mentions of a match in the same document count too.
        use: `"all"`, only to label raw text in `"training"`, or only as a `"feature"`.
        exclude: Whether it marks where the label may not be found.
        timeout: The seconds that a search may take.
    """

    label: str
    pattern: str | re.Pattern[str]
    name: str | None = None
    scope: Literal["document", "head", "tail"] | None = None
    within: int | None = None
    until: str | re.Pattern[str] | None = None
    min_length: int | None = None
    max_length: int | None = None
    role: str | None = None
    repeat: bool | None = None
    use: Use | None = None
    exclude: bool | None = None
    timeout: float | None = None

    def __post_init__(self) -> None:
        try:
            settings = RuleSettings(**_table(self))
            if "{{" not in f"{settings.pattern}{settings.until}":  # Fragments are known only to a project.
                build_rule(settings, {})
        except ValidationError as error:
            raise UsageError(f"The rule for {self.label}: {'; '.join(fault_messages(error))}") from None
        except ValueError as error:
            raise UsageError(f"The rule for {self.label}: {error}") from None


@dataclass(frozen=True)
class Gazetteer:
    """A list of known names with options, for `gazetteer=`. Without options, `{label: names}` is enough.

    The options are the keys of a project file's `[[gazetteers]]`, and one that is left out has its default.

    Attributes:
        label: The label of the names.
        entries: The names, in a list, a set or a column of a data frame; or the path of a list.
        name: Its name as a span's `source`.
        case: `"exact"`, `"ignore"`, or `"smart"`, which ignores case where the capitals are not meant.
        use: `"all"`, only to label raw text in `"training"`, or only as a `"feature"`.
        inflect: Whether to match the names in all their inflected forms.
        weigh: Whether to trust each name only as far as the raw text sets it off as one.
    """

    label: str
    entries: Iterable[str] | str | Path
    name: str | None = None
    case: Literal["smart", "exact", "ignore"] | None = None
    use: Use | None = None
    inflect: bool | None = None
    weigh: bool | Literal["quotes", "capitals"] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.entries, str | Path):
            object.__setattr__(self, "entries", _names(self.entries, self.label))


def rule_tables(given: Rule | Mapping[str, Any] | Iterable[Rule | Mapping[str, Any]]) -> list[Table]:
    """Turn rules, typed or as dicts of a project file's keys, into tables."""
    rules = [given] if isinstance(given, Rule | Mapping | str) else list(given or ())
    for each in rules:
        if not isinstance(each, Rule | Mapping):
            raise UsageError(f'{excerpt(each)} is not a rule. Write spanwright.Rule("LABEL", r"pattern").')
    return [_table(each) for each in rules]


def gazetteer_tables(given: Any) -> list[Table]:
    """Turn paths, dicts of names, `Gazetteer`s and rows of (label, name) into tables."""
    if isinstance(given, str | Path):
        return [_parse_argument(given)]
    if isinstance(given, Gazetteer):
        table = _table(given)
        if isinstance(given.entries, str | Path):
            table["path"] = _existing(table.pop("entries"))
        return [table]
    if isinstance(given, Mapping):
        return [table for each in given.items() for table in gazetteer_tables(Gazetteer(*each))]
    tables: list[Table] = []
    by_label: dict[str, list[str]] = {}
    records = frame_records(given)
    for each in records if records is not None else () if given is None else given:
        if row := _label_and_name(each):
            by_label.setdefault(row[0], []).append(row[1])
        elif records is not None:
            raise UsageError('A gazetteer as a data frame needs the columns "label" and "entry".')
        else:
            tables += gazetteer_tables(each)
    if len(by_label) > len({name for names in by_label.values() for name in names}):
        raise UsageError("The gazetteer has more labels than names. Give each row as (label, name).")
    # Rows are one list, as the lines of a file are.
    entries = {label: _names(names, label) for label, names in by_label.items()}
    return [*tables, {"name": "gazetteer", "entries": entries}] if entries else tables


def _label_and_name(row: Any) -> tuple[str, Any] | None:
    if isinstance(row, tuple) and len(row) == 2 and isinstance(row[0], str) and isinstance(row[1], str):
        return None if all(map(os.path.exists, row)) else row
    if isinstance(row, Mapping):
        label, entry = find_field(row, LABEL_COLUMNS), find_field(row, ENTRY_COLUMNS)
        if label and entry and isinstance(row[label], str):
            return row[label], row[entry]
    return None


def _names(entries: Iterable[Any], label: str) -> tuple[str, ...]:
    """Check and list names, without a column's gaps. A set is sorted, so that training can be repeated."""
    if frame_records(entries) is not None or not isinstance(entries, Iterable):
        raise UsageError(f"The gazetteer for {label} is not a list of names. {_NAMES_NEED_A_LABEL}")
    names = [each for each in column_values(entries) if each is not None]
    for each in names:
        if not isinstance(each, str):
            raise UsageError(f"The gazetteer for {label} has {excerpt(each)} for a name. Give strings.")
    if not (names := [each.strip() for each in names if each.strip()]):
        raise UsageError(f"The gazetteer for {label} has no entries; add some.")
    return tuple(sorted(names) if isinstance(entries, set | frozenset) else names)


def _table(given: Rule | Gazetteer | Mapping[str, Any]) -> Table:
    keys = given if isinstance(given, Mapping) else vars(given)
    return {key: _as_written(value) for key, value in keys.items() if value is not None}


def _as_written(value: Any) -> Any:
    """Turn a compiled pattern into its text, with its flags."""
    if not isinstance(value, re.Pattern | regex.Pattern):
        return value
    flags = "".join(letter for flag, letter in _INLINE_FLAGS.items() if value.flags & flag)
    flags += "a" * bool(value.flags & (re.ASCII if isinstance(value, re.Pattern) else regex.ASCII))
    return f"(?{flags}){value.pattern}" if flags else value.pattern


def _parse_argument(argument: str | Path) -> Table:
    label, equals, path = str(argument).partition("=")
    if not equals or os.path.exists(argument):  # noqa: PTH110 (Path.exists raises on a long name)
        return {"path": _existing(argument)}
    if not path:
        raise UsageError(f"--gazetteer takes PATH or LABEL=PATH, not {argument!r}.")
    return {"label": label, "path": expand_home(path)}


def _existing(path: str | Path) -> str | Path:
    """Return a path, or raise UsageError for a string that looks more like a name than a file."""
    if isinstance(path, str) and not os.path.exists(path) and not re.search(r"/|\.\w+$", path):  # noqa: PTH110
        raise UsageError(f"{excerpt(path)}: no such gazetteer file. {_NAMES_NEED_A_LABEL}")
    return path
