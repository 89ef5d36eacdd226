"""Changes to a project file that keep its comments and layout."""

import tomllib
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import AoT, Item, Table

from spanwright.io.atomic import atomic_write
from spanwright.io.files import read_text
from spanwright.knowledge.rules import RuleSettings
from spanwright.project.file import load_project


def change_labels(file: Path, added: Sequence[str], removed: Collection[str]) -> None:
    """Change the list of labels, if the project has one."""
    listed = load_project(file).labels  # perhaps by its recipe
    new = [label for label in added if label not in listed]
    if listed and (new or set(removed).intersection(listed)):
        with _editing(file) as project:
            if not isinstance(project.get("labels"), list):
                project["labels"] = list(listed)
            project["labels"].extend(new)
            for label in set(removed).intersection(project["labels"]):
                project["labels"].remove(label)


def own_rules(file: Path) -> list[RuleSettings]:
    """Return the rules that the file itself holds, without its recipe's."""
    return [RuleSettings(**table) for table in tomllib.loads(read_text(file)).get("rules", ())]


def add_rule(file: Path, rule: Mapping[str, Any]) -> None:
    with _editing(file) as project:
        _append(project, "rules", {**rule, "pattern": _readable(rule["pattern"])})


def replace_rule(file: Path, index: int, rule: Mapping[str, Any]) -> None:
    """Change one of ``own_rules``. The keys that stay the same keep their comments."""
    with _editing(file) as project:
        table = project["rules"][index]
        for key in table.keys() - rule.keys():
            del table[key]
        for key, value in rule.items():
            if table.get(key) != value:
                _set(table, key, _readable(value) if key == "pattern" else value)


def remove_rule(file: Path, index: int) -> None:
    with _editing(file) as project:
        _remove(project, "rules", index)


def list_name(label: str, accepted: bool) -> str:
    """Name the gazetteer that holds a label's accepted entries, or its rejected ones."""
    return f"{'accepted' if accepted else 'rejected'} {label}"


def decide_entry(file: Path, label: str, entry: str, accepted: bool | None) -> None:
    """Put an entry in the list of accepted ones or of rejected ones, or with None in neither."""
    with _editing(file) as project:
        for kind in (True, False):
            name = list_name(label, kind)
            lists = project.get("gazetteers", ())
            index = next((index for index, each in enumerate(lists) if each.get("name") == name), None)
            entries = tomlkit.array().multiline(True) if index is None else lists[index]["entries"]
            if kind == accepted and entry not in entries:
                entries.append(entry)
            elif kind != accepted and entry in entries:
                entries.remove(entry)
            if index is None and entries:
                how = {} if kind else {"exclude": True, "case": "exact"}
                _append(project, "gazetteers", {"name": name, "label": label, **how, "entries": entries})
            elif index is not None and not entries:
                _remove(project, "gazetteers", index)


def name_reviewed_triggers(file: Path, name: str) -> None:
    with _editing(file) as project:
        _set(project.setdefault("triggers", tomlkit.table()), "reviewed", name)


def _readable(pattern: str) -> Item:
    return tomlkit.string(pattern, literal=pattern.isprintable() and "'" not in pattern)


def _take_ending(table: Any) -> list[Item]:
    """Take the blank lines and comments after a table's last key. They introduce the section that follows."""
    ending: list[Item] = []
    body = table.value.body if isinstance(table, Table) else []
    while body and body[-1][0] is None:
        ending.insert(0, body.pop()[1])
    return ending


def _put_ending(table: Any, ending: Sequence[Item]) -> None:
    for item in ending:
        table.value.body.append((None, item))


def _set(table: Any, key: str, value: Any) -> None:
    ending = _take_ending(table)
    table[key] = value
    _put_ending(table, ending)


def _append(project: Any, key: str, values: Mapping[str, Any]) -> None:
    if key not in project:
        project[key] = tomlkit.aot()
    tables = project[key]
    ending = _take_ending(tables[-1]) if tables else []
    tables.append(values)
    if isinstance(tables, AoT):
        tables[-1].trivia.indent = "\n"
        _put_ending(tables[-1], ending)


def _remove(project: Any, key: str, index: int) -> None:
    """Remove a table of an array. The comments around it stay."""
    tables = project[key]
    if not isinstance(tables, AoT):
        del tables[index]
        return
    ending = _take_ending(tables[index])
    if len(tables) == 1:
        # The comments take the place of the array.
        place = next(place for place, (_, item) in enumerate(project.body) if item is tables)
        del project[key]
        project.body[place] = (None, tomlkit.ws("".join(item.as_string() for item in ending)))
        return
    del tables[index]
    if index:
        _put_ending(tables[index - 1], ending)
    else:
        tables[0].trivia.indent = "".join(item.as_string() for item in ending) + tables[0].trivia.indent


@contextmanager
def _editing(file: Path) -> Iterator[Any]:
    load_project(file)  # A fault made by hand meanwhile is reported with its line, and the file left alone.
    text = read_text(file)
    # Without a last line end, tomlkit would start a new table on that same line.
    project = tomlkit.parse(text.replace("\r\n", "\n").removesuffix("\n") + "\n")
    yield project
    with atomic_write(file) as stream:
        stream.write(project.as_string().replace("\n", "\r\n" if "\r\n" in text else "\n").encode())
