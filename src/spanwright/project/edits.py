"""Changes to a project file that keep its comments and layout."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tomlkit

from spanwright.io.atomic import atomic_write
from spanwright.io.files import read_text
from spanwright.project.file import load_project


def add_labels(file: Path, labels: Sequence[str]) -> None:
    listed = load_project(file).labels  # perhaps by its recipe
    if listed and (new := [label for label in labels if label not in listed]):
        with _editing(file) as project:
            if isinstance(project.get("labels"), list):
                project["labels"].extend(new)
            else:
                project["labels"] = [*listed, *new]


def add_rule(file: Path, rule: Mapping[str, Any]) -> None:
    pattern = rule["pattern"]
    readable = tomlkit.string(pattern, literal=pattern.isprintable() and "'" not in pattern)
    with _editing(file) as project:
        _append(project, "rules", {**rule, "pattern": readable})


def add_entry(file: Path, label: str, entry: str) -> None:
    name = f"accepted {label}"
    with _editing(file) as project:
        own = next((each for each in project.get("gazetteers", ()) if each.get("name") == name), None)
        if own is None:
            entries = tomlkit.array().multiline(True)
            entries.append(entry)
            _append(project, "gazetteers", {"name": name, "label": label, "entries": entries})
        elif entry not in own["entries"]:
            own["entries"].append(entry)


def name_reviewed_triggers(file: Path, name: str) -> None:
    with _editing(file) as project:
        project.setdefault("triggers", tomlkit.table())["reviewed"] = name


def _append(project: Any, key: str, table: Mapping[str, Any]) -> None:
    if key not in project:
        project[key] = tomlkit.aot()
    project[key].append(table)


@contextmanager
def _editing(file: Path) -> Iterator[Any]:
    load_project(file)  # A fault made by hand meanwhile is reported with its line, and the file left alone.
    text = read_text(file)
    # Without a last line end, tomlkit would start a new table on that same line.
    project = tomlkit.parse(text.replace("\r\n", "\n").removesuffix("\n") + "\n")
    yield project
    with atomic_write(file) as stream:
        stream.write(project.as_string().replace("\n", "\r\n" if "\r\n" in text else "\n").encode())
