"""The clerk's table of what to mask or keep, who is who, and which documents to withhold or publish."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path, PurePath
from typing import IO, NamedTuple
from unicodedata import normalize

import regex

from spanwright.apps.redaction.planning.finder import Finder, key_of
from spanwright.apps.redaction.planning.places import bracketed
from spanwright.apps.redaction.wording import english_terms
from spanwright.errors import InputError, UsageError
from spanwright.formats import ReadOptions, read_documents
from spanwright.formats.catalog import by_suffix
from spanwright.formats.tables.csv import guarded, write_rows
from spanwright.formats.tables.records import MissingFieldError, find_field
from spanwright.io.paths import suffix_of
from spanwright.model.readability import MISREAD_NAME
from spanwright.settings import suggest
from spanwright.text.document import Document

# Each action, and what it decides. Of two corrections that decide the same about one text, only one holds.
ACTIONS = {
    "mask": "text",
    "keep": "text",
    "withhold": "document",
    "publish": "document",
    "mask here": "place",
    "keep here": "place",
    "merge": "person",
    "split": "person",
    "role": "role",
}
_COLUMNS = ["action", "text", "document", "replacement", "note"]
# What follows a file's name in the name of one of its rows.
_ROW = r"(?i:(?:line|row|record)\s*\d+|sheet\s.+)"
_IS_ROW, _ROW_IN_NAME = regex.compile(_ROW), regex.compile(rf"\s*[,，]\s*(?={_ROW}\Z)")


class Correction(NamedTuple):
    action: str
    text: str = ""
    document: str = ""  # Empty for all documents.
    replacement: str = ""  # For merge the other name, and for role the role.

    @property
    def has_text(self) -> bool:
        """Whether its text is to be found in a document, and is not a reason."""
        return self.action in ("mask", "keep")

    @property
    def words(self) -> str:
        """Its text, or of a place the part in brackets."""
        return (ACTIONS.get(self.action) == "place" and bracketed(self.text)) or self.text

    @property
    def subject(self) -> tuple[str, str]:
        """What it decides, and about which text."""
        decides = ACTIONS.get(self.action, "document")
        return decides, "" if decides == "document" else key_of(self.text)


def read_corrections(path: str | Path, language: str | None = None) -> list[Correction]:
    """Read a table of corrections, whose headings, actions and roles are in English or Chinese."""
    columns, roles = english_terms("columns"), english_terms("roles")
    actions = {key_of(action): action for action in ACTIONS} | english_terms("actions")
    corrections = []
    # A row or two are too few to tell GBK from Big5, and a misread name would not be masked.
    for row in _rows(path, "zh-Hans" if language == "zh" else language):
        fields = {columns.get(key_of(column), column): cell for column, cell in row.fields.items()}
        for column in fields:
            if find_field(_COLUMNS, [column]) is None:
                raise UsageError(f"{path}: unknown column {column!r}; {suggest(column, _COLUMNS)}")
        if len(fields) < len(row.fields):
            raise UsageError(f"{path}: two columns have the same meaning. Keep one of them.")
        cells = (fields.get(find_field(fields, [name]) or "") for name in _COLUMNS[1:4])
        text, document, replacement = map(_cell_text, cells)
        action = actions.get(key_of(row.text), row.text)
        if action == "role":
            replacement = roles.get(key_of(replacement), replacement)
        corrections.append(Correction(action, text, document, replacement))
        if language == "zh" and MISREAD_NAME.fullmatch(text):
            raise UsageError(
                f"{row.id}: its encoding was misread, as {text!r}. Save it as UTF-8 or as .xlsx."
            )
        if fault := _stray_comma(fields) or fault_of(corrections[-1]):
            raise UsageError(f"{row.id}: {fault}")
    return corrections


def _cell_text(cell: object) -> str:
    """Read a cell, without the apostrophe that keeps a spreadsheet from running it."""
    text = "" if cell is None else str(cell).strip()
    return text[1:] if text[1:] and guarded(text[1:]) == text else text


def _rows(path: str | Path, language: str | None) -> list[Document]:
    """Read the rows, each with its action as the text, under whichever heading that has."""
    causes = []
    for heading in ("action", *(term for term, name in english_terms("columns").items() if name == "action")):
        try:
            return list(read_documents(path, ReadOptions(text_fields=(heading,), language=language)))
        except MissingFieldError:
            pass
        except InputError as error:
            causes.append(str(error))
    cause = causes[0] if causes else f"{path}: no column 'action'."
    raise UsageError(f"{cause} Corrections are a table with the header action,text,document.")


def write_corrections(corrections: Iterable[Correction], stream: IO[bytes]) -> None:
    write_rows([_COLUMNS[:4], *corrections], stream)


def _stray_comma(cells: Mapping[str, object]) -> str | None:
    """Describe the fault if the end of a document's name, for want of quotes, is in the next column."""
    values = ["" if cell is None else str(cell).strip() for cell in cells.values()]
    column = find_field(cells, ["document"])
    place = len(values) if column is None else list(cells).index(column)
    if place + 1 >= len(values) or not values[place]:
        return None
    document, following = values[place : place + 2]
    if _IS_ROW.fullmatch(following) or (_is_file_name(following) and not _is_file_name(document)):
        return f'a comma cuts the name of the document in two. Put it in quotes: "{document}, {following}".'
    return None


def _is_file_name(name: str) -> bool:
    return bool(by_suffix(suffix_of(file_of(name))))


def fault_of(correction: Correction) -> str | None:
    """Say what is wrong with a correction, if anything is."""
    if correction.action not in ACTIONS:
        return f"unknown action {correction.action[:40]!r}; {suggest(correction.action, list(ACTIONS))}"
    if correction.action in ("withhold", "publish"):
        return None if correction.document else f"name the document to {correction.action}."
    if ACTIONS[correction.action] == "place":
        return None if bracketed(correction.text) else "put the words that are meant in [[double brackets]]."
    if len(key_of(correction.text)) < 2:
        return f"the text to {correction.action} needs two characters or more; add the words next to it."
    if correction.action in ("merge", "role") and not correction.replacement:
        return f"give the {'role' if correction.action == 'role' else 'other name'} as the replacement."
    return None


def document_key(name: str) -> str:
    return PurePath(_ROW_IN_NAME.sub(", ", normalize("NFC", name).replace("\\", "/"), 1)).as_posix()


def file_of(document: str) -> str:
    """Cut the row off a document's name."""
    return _ROW_IN_NAME.split(document, 1)[0]


def file_names(name: str, id: str, folder: str | None = None) -> list[str]:
    """List all that a clerk might call an input, from the name and the id of its ``InputFile``.

    A relative name starts from ``folder``, or else from the working folder.
    """
    absolute = os.path.abspath(PurePath(folder or "", name))  # noqa: PTH100
    names = [name, id, PurePath(id).name, absolute, os.path.relpath(absolute, folder)]
    return list(dict.fromkeys(names))


class CorrectionIndex:
    """Finds corrections by document and by text, and gives their places in the list."""

    def __init__(self, corrections: Sequence[Correction]) -> None:
        self._corrections = corrections
        self._by_document: dict[str, list[int]] = {}
        self._by_text: dict[str, list[int]] = {}
        self.general = {place for place, each in enumerate(corrections) if not each.document}
        for place, each in enumerate(corrections):
            if each.document:
                self._by_document.setdefault(document_key(each.document), []).append(place)
            if each.has_text:
                self._by_text.setdefault(key_of(each.text), []).append(place)
        self._finder = Finder(each.text for each in corrections if each.has_text)

    def naming(self, names: Iterable[str]) -> set[int]:
        keys = map(document_key, names) if self._by_document else ()
        return {place for key in keys for place in self._by_document.get(key, ())}

    def found_in(self, closed_texts: Iterable[str]) -> set[int]:
        """Find the corrections whose text occurs, whichever document they name."""
        texts = closed_texts if self._by_text else ()
        keys = {key for text in texts for *_, key in self._finder.find(text, any_case=True)}
        return {place for key in keys for place in self._by_text[key]}

    def holding(self, names: Collection[str]) -> list[Correction]:
        """List a document's corrections. Its own overrule the general ones, and then the safer one wins."""
        holding = [self._corrections[place] for place in sorted(self.general | self.naming(names))]
        holding.sort(key=lambda each: (bool(each.document), each.action in ("mask", "mask here", "withhold")))
        return list({each.subject: each for each in holding}.values())

    def refuse_unmet(self, naming: Collection[int], found: Collection[int], where: str) -> None:
        """Fail a document that lacks the text of its correction, since a mistyped name would stay."""
        for place in sorted(naming):
            if (each := self._corrections[place]).has_text and place not in found:
                raise InputError(
                    f"{where}: not written, since it has no {each.text!r} to {each.action}. "
                    "Check the correction's spelling."
                )
