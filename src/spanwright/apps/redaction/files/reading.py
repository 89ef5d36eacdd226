"""How each passage of a file is read: as prose, as a setting, as a heading, or after a column's cue."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import regex

from spanwright.apps.redaction.planning.texts import Text
from spanwright.apps.redaction.redactor import Redactor
from spanwright.formats.passages import Passage, Record, Table

# Passages that are mostly styles and settings, which the model would misread in an alphabet.
_MACHINERY = regex.compile(
    r"attribute (?!alt|title|content|descr|tooltip|string|displayText|value|data-|aria-|placeholder)"
    r"|style|script|field code|link target|property (?:Template|Application)|number format|font name"
)
# So short a cell in a column of categories names nobody, though a model takes 刑事 alone for a person.
_LONGEST_CATEGORY = 4
LONGEST_COLUMN_NAME = 30
_LONGEST_RECURRING, _MOST_RECURRING = 100, 1024
_STYLE_KINDS = ("style name", "font name", "number format")


class RecordReader:
    """Makes the texts of one file's records."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._cue_for = lru_cache(_MOST_RECURRING)(redactor.policy.cue_for)
        self._cell = lru_cache(_MOST_RECURRING)(self._text)  # A value that recurs in a column is read once.
        self._read_ahead: dict[Passage, Text] = {}

    def texts(self, record: Record, known_columns: Iterable[str]) -> dict[Passage, Text]:
        """Give each passage a text. Those that read the same, as a page's attributes do, share one."""
        if record.upcoming:
            batch = [self._texts(row, set()) for row in (record, *record.upcoming)]
            self._read_ahead = {passage: text for texts in batch for passage, text in texts.items()}
            self._redactor.read_ahead(self._read_ahead.values())
        if not record.is_frame:
            return self._texts(record, set())
        # A workbook's headings come with its frame.
        named = (each.kind.removeprefix("field ") for each in record.others if each.kind.startswith("field "))
        return self._texts(
            record, {name for name in (*known_columns, *named) if len(name) <= LONGEST_COLUMN_NAME}
        )

    def _texts(self, record: Record, columns: set[str]) -> dict[Passage, Text]:
        distinct: dict[tuple[str, str], Text] = {}
        for passage in record.passages:
            if (key := (passage.kind, passage.text)) in distinct:
                continue
            if passage in self._read_ahead:
                distinct[key] = self._read_ahead[passage]
            elif passage.kind.startswith("field ") and len(passage.text) <= _LONGEST_RECURRING:
                distinct[key] = self._cell(*key)
            else:
                is_heading = passage.kind == "cell" and passage.text.strip() in columns
                distinct[key] = self._text(*key, is_heading, passage.tables, passage.read_by_ocr)
        return {passage: distinct[passage.kind, passage.text] for passage in record.passages}

    def _text(
        self,
        kind: str,
        value: str,
        is_heading: bool = False,
        tables: Sequence[Table] = (),
        by_ocr: bool = False,
    ) -> Text:
        cue, is_prose = self._cue_for(kind), not _is_machinery(kind, value)
        if not cue and len(value) <= _LONGEST_CATEGORY and kind.startswith("field "):
            is_prose &= not self._redactor.policy.conventions.category_heading.search(kind)
        is_heading |= kind in ("sheet name", *_STYLE_KINDS)
        return Text(value, cue, is_prose, is_heading=is_heading, tables=tables, read_by_ocr=by_ocr)


def is_setting(kind: str, value: str) -> bool:
    """Tell whether a passage is a style or a setting, which is no part of what a person reads."""
    return kind in _STYLE_KINDS or _is_machinery(kind, value)


def _is_machinery(kind: str, value: str) -> bool:
    return value.isascii() and _MACHINERY.match(kind) is not None
