"""The table of triggers that a person edits in a spreadsheet."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from spanwright.errors import InputError, warn
from spanwright.formats.tables.spreadsheets import read_sheet, write_sheet
from spanwright.knowledge.linguistic.punctuation import quotation_marks
from spanwright.knowledge.triggers.source import LONGEST_TRIGGER, Trigger
from spanwright.settings import clean_label, suggest
from spanwright.text.normalization import plain_text
from spanwright.text.tokens import tokenize

NO_ENTITY = "none"
_COLUMNS = ("trigger", "predicts", "kind", "support", "confidence", "example")


def write_triggers(path: Path | None, triggers: Sequence[Trigger], *, replace: bool = False) -> None:
    rows = (
        (text, label or NO_ENTITY, kind, support, f"{confidence:.3f}", example)
        for text, label, kind, support, confidence, example in triggers
    )
    write_sheet(path, _COLUMNS, rows, replace=replace)


def read_triggers(path: Path, labels: Sequence[str], language: str | None = None) -> list[Trigger]:
    """Read a file's triggers in order. A row needs only its trigger, and a label if there are several."""
    triggers = []
    for where, trigger in _rows(path, labels, language):
        if fault := _label_fault(trigger, labels):
            raise InputError(f"{where}: {fault}")
        triggers.append(trigger)
    if not triggers:
        raise InputError(f"{path}: it lists no trigger. Write one on each row below the header.")
    return triggers


def read_decisions(path: Path, labels: Sequence[str], language: str | None = None) -> list[Trigger]:
    """Read every row of a file of reviewed triggers. It may have none, and may outlive a label."""
    return [trigger for _, trigger in _rows(path, labels, language)]


def read_reviewed(path: Path, labels: Sequence[str], language: str | None = None) -> list[Trigger]:
    """Read the reviewed triggers that a model with these labels can use, and warn of the others."""
    usable = []
    for where, trigger in _rows(path, labels, language):
        if fault := _label_fault(trigger, labels):
            warn(f"{where} is not used: {fault}")
        else:
            usable.append(trigger)
    return usable


def _rows(path: Path, labels: Sequence[str], language: str | None) -> Iterator[tuple[str, Trigger]]:
    for where, row in read_sheet(path, _COLUMNS, language=language):
        predicts = clean_label(row["predicts"]) or (labels[0] if len(labels) == 1 else "")
        label = None if predicts.lower() == NO_ENTITY and predicts not in labels else predicts
        is_word = row["kind"].lower() == "word"
        if not is_word and row["kind"].lower() not in ("rule", ""):
            raise InputError(f"{where}: the kind is {row['kind']!r}; write rule or word.")
        trigger = Trigger(row["trigger"], label, "word" if is_word else "rule", *_figures(row, where))
        check_length(trigger, where)
        yield where, trigger


def _label_fault(trigger: Trigger, labels: Sequence[str]) -> str | None:
    if trigger.label is None or trigger.label in labels:
        return None
    return f"it predicts {trigger.label!r}; {suggest(trigger.label, [*labels, NO_ENTITY])}"


def check_length(trigger: Trigger, where: str) -> None:
    """Raise ``InputError`` if a trigger has no tokens, or too many for its kind."""
    tokens = tokenize(plain_text(trigger.text).text)
    most = 1 if trigger.kind == "word" else LONGEST_TRIGGER
    if not 1 <= len(tokens) - len(quotation_marks(tokens)) <= most:
        size = "one token" if most == 1 else f"1 to {most} tokens"
        raise InputError(f"{where}: a {trigger.kind} has {size}, not {trigger.text!r}.")


def _figures(row: dict[str, str], where: str) -> tuple[int | None, float]:
    """Read support and confidence as a spreadsheet may save them: 1 250 or 1,250; 0,75 or 75%."""
    digits = "".join(row["support"].removesuffix(".0").replace(",", " ").replace(".", " ").split())
    share = row["confidence"].replace(",", ".") or "1"
    try:
        support = int(digits) if digits else None
        confidence = float(share.rstrip("%")) / (100 if share.endswith("%") else 1)
        if not 0 <= confidence <= 1 or (support or 0) < 0:
            raise ValueError
    except ValueError:
        raise InputError(f"{where}: support must be a count, and confidence a number from 0 to 1.") from None
    return support, confidence
