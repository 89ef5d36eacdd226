"""The base of every table in a project or policy file, and how one file is laid over another."""

import unicodedata
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

Table = dict[str, Any]


class Settings(BaseModel):
    """A table of settings that cannot be changed, and that names the nearest key to an unknown one."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _name_unknown_keys(cls, table: Any) -> Any:
        for key in table if isinstance(table, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}; {suggest(key, list(cls.model_fields))}")
        return table


def deep_merge(below: Table, above: Table, *, extend_lists: bool = True) -> Table:
    """Lay one table over another. Tables merge and lists grow, but ``labels`` are replaced as a whole.

    So is a list's item of the same name, and any list without ``extend_lists``.
    """
    merged = below | above
    for key, new in above.items():
        old = None if key == "labels" else below.get(key)
        if isinstance(new, dict):
            merged[key] = deep_merge(old if isinstance(old, dict) else {}, new, extend_lists=extend_lists)
        elif isinstance(old, list) and isinstance(new, list) and extend_lists:
            names = {item.get("name") for item in new if isinstance(item, dict)} - {None}
            merged[key] = [
                each for each in old if not isinstance(each, dict) or each.get("name") not in names
            ]
            merged[key] += new
    return merged


def as_list(value: Any) -> Any:
    """Let one value stand for a list of one."""
    return value if isinstance(value, list | tuple) else [value]


def clean_label(label: str) -> str:
    """One spelling for a label that was typed with a stray space, or saved with decomposed accents."""
    return unicodedata.normalize("NFC", label).strip()


Label = Annotated[str, AfterValidator(clean_label), Field(min_length=1)]


def suggest(wrong: str, known: list[str]) -> str:
    """The second half of a message about a name that does not exist."""
    spellings = {name.lower(): name for name in reversed(known)}
    if close := get_close_matches(wrong.lower(), spellings, n=1):
        return f"did you mean {spellings[close[0]]!r}?"
    return f"choose from {', '.join(known)}" if known else "there are none"


def describe_faults(error: ValidationError) -> list[tuple[tuple[str | int, ...], str]]:
    """The place and the message of each fault."""
    faults = []
    for fault in error.errors():
        message = fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "missing":
            message = "this key is missing; add it"
        elif fault["type"] == "tuple_type" and isinstance(fault["input"], dict):
            message = f"this is a list of tables, so write [[{fault['loc'][-1]}]] with two brackets"
        elif fault["type"] == "model_type":
            message = f"this is a table, so {fault['input']!r} must go under one of its keys"
        elif fault["type"] != "value_error":
            message += f", not {fault['input']!r}"
        faults.append((fault["loc"], message))
    return faults


def fault_message(place: Sequence[str | int], fault: str) -> str:
    """Put a fault's place before it, as ``--set`` writes a key: rules.1.pattern."""
    dotted = ".".join(str(part + 1) if isinstance(part, int) else part for part in place)
    return f"{dotted}: {fault}" if dotted else fault


def fault_messages(error: ValidationError) -> list[str]:
    """Describe each fault with its place."""
    return [fault_message(*each) for each in describe_faults(error)]
