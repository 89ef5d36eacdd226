"""Reading a project: its recipe, then its file, then the flags, each laid over the one before."""

import os
import re
import shutil
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from spanwright.errors import InputError, UsageError
from spanwright.io.files import read_text
from spanwright.knowledge.rules import build_rule
from spanwright.model.outside import labeller
from spanwright.model.outside.catalog import KINDS
from spanwright.project import review_database
from spanwright.project.settings import Project
from spanwright.settings import Table, deep_merge, describe_faults, fault_message, fault_messages, suggest

FILE_NAME = "spanwright.toml"
RECIPES = Path(__file__).with_name("recipes")
_TEMPLATE = Path(__file__).with_name("template.toml")
_PRETRAINED_SECTION = re.compile(r"(?m)(?:^#.*\n)*^pretrained = .*\n\n")
_DATA_SECTION = re.compile(r"^\[data\]\n.*?\n\n", re.MULTILINE | re.DOTALL)

Place = Sequence[str | int]


def load_project(
    path: str | Path | None = None,
    recipe: str | None = None,
    flags: Table | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> Project:
    """Read a project file and its recipe, and check the result.

    ``flags`` is shaped like the file and adds to its lists. ``overrides`` replace values by dotted key.
    """
    file = None if path is None else Path(path) / FILE_NAME if Path(path).is_dir() else Path(path)
    own = _ProjectFile(file) if file else None
    recipe = (overrides or {}).get("recipe") or recipe or (own.project.recipe if own else None)
    files = [_ProjectFile(recipe_path(str(recipe)))] if recipe else []
    files += [own] if own else []
    table: Table = {}
    for each in files:
        table = deep_merge(table, each.table())
    for each in files:
        each.check_rules(table.get("fragments", {}))
    if file:
        table = deep_merge(table, {"data": review_database.data_files(file.parent)})
    table = deep_merge(table, flags or {})
    for key, value in (overrides or {}).items():
        # Asking for an encoder does not undo the project's choice of one.
        if not (key == "pretrained" and value is True and table.get(key)):
            _override(table, key, value)
    try:
        return Project.model_validate(table).read_from(file)
    except ValidationError as error:
        raise UsageError("\n".join(fault_messages(error))) from None


def recipe_path(name: str) -> Path:
    known = sorted(path.stem for path in RECIPES.glob("*.toml"))
    if name not in known:
        raise UsageError(f"There is no recipe {name!r}; {suggest(name, known)}")
    return RECIPES / f"{name}.toml"


def init_project(folder: Path, recipe: str | None = None) -> Path:
    """Write a commented project file, or a copy of a recipe, and a labeller file, for the user to edit."""
    text = _TEMPLATE.read_text("utf-8")
    if recipe:
        pretrained, data = _PRETRAINED_SECTION.findall(text)[0], _DATA_SECTION.findall(text)[0]
        text = f"{pretrained}{recipe_path(recipe).read_text('utf-8')}\n{data}"
    file = folder / FILE_NAME
    if file.exists():
        raise UsageError(f"{file} exists already. Edit it, or choose another folder.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        file.write_text(text, "utf-8")
        if not (folder / labeller.TEMPLATE.name).exists():
            shutil.copyfile(labeller.TEMPLATE, folder / labeller.TEMPLATE.name)
    except OSError as error:
        raise UsageError(f"{file} cannot be written: {error.strerror}. Choose another folder.") from None
    return file


def parse_override(assignment: str) -> tuple[str, Any]:
    """Split KEY=VALUE. The value is read as TOML, or else as plain text."""
    key, equals, text = assignment.partition("=")
    if not equals:
        raise UsageError(f"--set takes KEY=VALUE, as in learner.dropout=0.3, not {assignment!r}.")
    try:
        return key.strip(), tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return key.strip(), text.strip()


class _ProjectFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        if not path.is_file():
            raise UsageError(f"{path}: no such project file. Check the path, or run `spanwright init`.")
        try:
            self._text = read_text(path)
            self.project = Project.model_validate(tomllib.loads(self._text))
        except InputError as error:
            raise UsageError(str(error)) from None
        except tomllib.TOMLDecodeError as error:
            raise UsageError(
                f"{path}: not valid TOML: {error}. Put patterns and Windows paths in 'single quotes', "
                "where a backslash is only a backslash."
            ) from None
        except ValidationError as error:
            raise UsageError("\n".join(self._at(*fault) for fault in describe_faults(error))) from None

    def table(self) -> Table:
        """Only what the file itself sets, with paths taken from its folder."""
        table: Table = _plain(self.project, self._path.parent)
        learner = table.get("learner", {})
        of_learners = [each for each in (learner, *learner.values()) if isinstance(each, dict)]
        for keys, key in [(table, "pretrained"), *((each, "encoder") for each in of_learners)]:
            # An encoder is a folder only if there is one, or it is written as a path. Else it is a name.
            if isinstance(name := keys.get(key), str):
                folder = self._path.parent / expand_home(name)
                keys[key] = str(folder.absolute()) if folder.exists() or name.startswith(".") else name
        for teacher in table.get("teachers", ()):
            teacher["model"] = _model_from(self._path.parent, teacher["model"])
        return table

    def check_rules(self, fragments: Mapping[str, str]) -> None:
        for index, rule in enumerate(self.project.rules):
            try:
                build_rule(rule, fragments)
            except ValueError as error:
                raise UsageError(self._at(("rules", index, "pattern"), str(error))) from None
            if rule.name and rule.name in (earlier.name for earlier in self.project.rules[:index]):
                raise UsageError(self._at(("rules", index, "name"), "another rule has this name; rename one"))

    def _at(self, place: Place, fault: str) -> str:
        unknown_key = re.match(r"unknown key '(.*?)'", fault)
        line = self._line([*place, unknown_key[1]] if unknown_key else place)
        return f"{self._path}, line {line}: {fault_message(place, fault)}"

    def _line(self, place: Place) -> int:
        """Follow a place down the text as far as it can be found; the TOML parser keeps no positions."""
        position, start = 0, None
        for part in place:
            if isinstance(part, str):
                start = re.compile(
                    rf"(?m)(?:^[ \t]*\[*|[{{,.][ \t]*)[\"']?{re.escape(part)}[\"']?[ \t]*[\]=.]"
                )
            for _ in range(part if isinstance(part, int) else 1):
                if start and (found := start.search(self._text, position)):
                    position = found.end()
        return self._text.count("\n", 0, position) + 1


def expand_home(path: str | Path) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path.expanduser raises on a name such as ~$list.xlsx)


def _model_from(folder: Path, name: str) -> str:
    """Take the path in a model's name from the project's folder. A published name stays as it is."""
    prefix = next((kind.prefix for kind in KINDS if kind.names(name)), "")
    path = folder / expand_home(rest := name.removeprefix(prefix))
    is_path = path.exists() or rest.startswith(".") or rest.lower().endswith(".toml")
    return f"{prefix}{path.absolute()}" if is_path else name


def _plain(value: Any, folder: Path) -> Any:
    """Turn settings into tables of the keys that were set, with paths taken from ``folder``."""
    if isinstance(value, BaseModel):
        return {key: _plain(each, folder) for key, each in value if key in value.model_fields_set}
    if isinstance(value, tuple):
        return [_plain(each, folder) for each in value]
    return folder / expand_home(value) if isinstance(value, Path) else value


def _override(table: Table, key: str, value: Any) -> None:
    """Set a dotted key. An item of a list is reached by its name, or by its number from one."""
    *parents, last = key.split(".")
    node: Any = table
    for part in parents:
        if isinstance(node, list):
            items = {str(number): item for number, item in enumerate(node, 1)}
            items |= {item["name"]: item for item in node if isinstance(item, dict) and "name" in item}
            if part not in items:
                raise UsageError(f"--set {key}: there is no {part!r}; {suggest(part, list(items))}")
            node = items[part]
        elif isinstance(node, dict):
            node = node.setdefault(part, {})
    if not isinstance(node, dict):
        raise UsageError(f"--set {key}: {'.'.join(parents)} is not a table, so it has no keys.")
    node[last] = value
