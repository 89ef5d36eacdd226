"""Lists of known names: gazetteers as text, CSV or .xlsx, and spaCy's and Prodigy's patterns."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from spanwright.errors import InputError
from spanwright.formats.catalog import FORMATS
from spanwright.formats.detection import format_of
from spanwright.formats.documents import xml
from spanwright.formats.options import ReadOptions, Tally, excerpt
from spanwright.formats.tables import csv, headers, json_records
from spanwright.formats.tables.records import find_field
from spanwright.io.files import InputFile

ENTRY_COLUMNS = (
    "entry",
    "text",
    "name",
    "term",
    "title",
    "phrase",
    "pattern",
    "entity",
    "名称",
    "nazwa",
    "tytuł",
)
LABEL_COLUMNS = ("label", "type", "category", "tag", "class", "类型", "类别", "标签", "typ", "etykieta")

_LITERAL_KEYS = ("ORTH", "TEXT", "LOWER")
_SAMPLED_LINES, _MOST_LABELS = 1000, 200
_NUMBER = re.compile(r"[\d.,]+")
_LABEL = re.compile(r"[A-Z][A-Z_-]+")
# A label before a comma or a semicolon, a label in quotes, or a label after its entry.
_TABLE_LINE = re.compile(
    rf'{_LABEL.pattern}[,;]\S[^\t]*|"{_LABEL.pattern}".+|[^\t]*[^\tA-Z_-][^\t]*\t{_LABEL.pattern}'
)


class Entry(NamedTuple):
    """A name in a list. None means that the file does not say."""

    label: str | None
    text: str
    ignore_case: bool | None = None


def read_entries(
    path: str | Path, encoding: str | None = None, language: str | None = None
) -> Iterator[Entry]:
    """The entries of a list, lazily. Raises InputError; what cannot be used is counted in one warning."""
    source, tally = (
        InputFile.of_file(path, ReadOptions(encoding=encoding).encoding, language=language),
        Tally(),
    )
    name = format_of(source, ReadOptions())
    format = FORMATS[name]
    if format.header == "sheet":
        from spanwright.formats.tables.xlsx.workbook import sheets  # openpyxl loads slowly.

        for title, rows in sheets(source):
            yield from _from_table(rows, f"{source.name}, sheet {title}")
    elif format.read is json_records.read:
        yield from _from_patterns(source, tally)
    elif format.binary or format is xml.FORMAT:
        raise InputError(f"{source.name}: a list cannot be read from {name}. Save it as text, CSV or .xlsx.")
    elif format is csv.FORMAT or _is_table(source):
        yield from _from_table(_csv_rows(source, csv.find_layout(source, ENTRY_COLUMNS)), source.name)
    else:
        yield from _from_lines(source)
    tally.warn()


def _is_table(source: InputFile) -> bool:
    """Whether a text file is a spreadsheet's export, and not plain ``entry`` or ``LABEL<TAB>entry`` lines."""
    lines = [line for line in source.head_text[:5000].splitlines()[:20] if line.strip()]
    rows = [line.split("\t") for line in lines]
    header = headers.find_header(rows, ENTRY_COLUMNS)
    if header is not None and find_field(rows[header], (*LABEL_COLUMNS, "entry")):
        return True
    return len(lines) > 1 and all(map(_TABLE_LINE.fullmatch, lines))


def _from_lines(source: InputFile) -> Iterator[Entry]:
    with source.open_text() as stream:
        # Files joined with cat have a byte order mark where each began.
        lines = (line.removeprefix("\ufeff").lstrip() for line in stream)
        rows = ([cell.strip() for cell in line.split("\t")] for line in lines if line)
        first = list(islice(rows, _SAMPLED_LINES))
        pairs = [cells for cells in first if len(cells) > 1 and cells[1]]
        entry_column, label_column = _columns_of_pairs(pairs, source.name)
        for cells in chain(first, rows):
            if len(cells) > 1 and cells[1]:
                yield Entry(None if label_column is None else cells[label_column], cells[entry_column])
            elif not (pairs and len(cells) > 1 and label_column == 0 and _LABEL.fullmatch(cells[0])):
                yield Entry(None, cells[0])  # Not a lone label.


def _columns_of_pairs(pairs: list[list[str]], where: str) -> tuple[int, int | None]:
    """``LABEL<TAB>entry``, unless the first column is plainly names, which must never become labels."""
    firsts, seconds = ({cells[column] for cells in pairs} for column in (0, 1))
    in_capitals = all(map(_LABEL.fullmatch, firsts)) and len(firsts) <= _MOST_LABELS
    if in_capitals or len(pairs) < 3 or 5 * len(firsts) <= 4 * len(pairs):
        return 1, 0
    if all(map(_NUMBER.fullmatch, seconds)):  # a word list with frequencies
        return 0, None
    if 2 * len(seconds) <= len(pairs):
        return 0, 1
    if len(pairs) < headers.SEARCHED_ROWS:  # A short list may well have one entry for each label.
        return 1, 0
    raise InputError(
        f"{where}: its lines are not LABEL<TAB>entry, since the first column hardly repeats, as in "
        f'{excerpt(pairs[0])}. Head the column of entries "entry", and any labels "label".'
    )


def _csv_rows(source: InputFile, layout: csv.CsvLayout) -> Iterator[list[str]]:
    for _, cells in csv.cell_rows(source, layout):
        if isinstance(cells, InputError):
            raise cells
        yield cells


def _from_table(rows: Iterable[Sequence[Any]], where: str) -> Iterator[Entry]:
    texts = (["" if cell is None else str(cell).strip() for cell in cells] for cells in rows)
    filled = (cells for cells in texts if any(cells))
    first = list(islice(filled, headers.SEARCHED_ROWS))
    header = headers.find_header(first, ENTRY_COLUMNS)
    if header is not None and _starts_with_label(first[header:]):
        header = None
    # Further down a single column, "Title" is an entry.
    if header is not None and (header <= 1 or headers.width(first[header]) > 1):
        names, first = first[header], first[header + 1 :]
        entry_column = names.index(str(find_field(names, ENTRY_COLUMNS)))
        label_column = names.index(found) if (found := find_field(names, LABEL_COLUMNS)) else None
    elif first:
        entry_column, label_column = _columns_without_header(first, where)
    else:
        return
    for cells in chain(first, filled):
        cells += [""] * (max(entry_column, label_column or 0) + 1 - len(cells))
        if cells[entry_column]:
            yield Entry(None if label_column is None else cells[label_column] or None, cells[entry_column])


def _starts_with_label(rows: list[list[str]]) -> bool:
    """Whether a first row such as ``TITLE,Some name`` is an entry, as the rows below show, and no header."""
    name = str(find_field(rows[0], ENTRY_COLUMNS))
    column = rows[0].index(name)
    below = [cells[column] for cells in rows[1:] if column < len(cells)]
    return headers.width(rows[0]) == 2 and name in below and all(map(_LABEL.fullmatch, below))


def _columns_without_header(rows: list[list[str]], where: str) -> tuple[int, int | None]:
    """Tell which column holds the entries and which the labels.

    One column is entries. Of two, the labels are the one in capitals, or the one that repeats.
    """
    used = sorted({index for cells in rows for index, cell in enumerate(cells) if cell})
    if len(used) == 1:
        return used[0], None
    if len(used) == 2 and all(headers.width(cells) == 2 for cells in rows):
        values = [{cells[index] for cells in rows} for index in used]
        for signs in (
            [all(map(_LABEL.fullmatch, column)) for column in values],
            [len(column) * 2 <= len(rows) for column in values],
        ):
            if signs[0] != signs[1]:
                return (used[1], used[0]) if signs[0] else (used[0], used[1])
    raise InputError(
        f"{where}: cannot tell which column holds the entries in {excerpt(rows[headers.widest_row(rows)])}. "
        'Head it "entry", and the labels "label".'
    )


def _from_patterns(source: InputFile, tally: Tally) -> Iterator[Entry]:
    for row in json_records.rows(source):
        if isinstance(row, InputError):
            raise row
        values = row.values if isinstance(row.values, dict) else {"pattern": row.values}
        pattern, label = values.get("pattern"), values.get("label")
        if not isinstance(pattern, str | list) or not isinstance(label, str | None):
            raise InputError(f'{row.where}: not a pattern. Write {{"label": "ORG", "pattern": "a name"}}.')
        if entry := Entry(label, pattern) if isinstance(pattern, str) else _literal(label, pattern):
            yield entry
        else:
            tally[f"Patterns in {source.name} that are not literal words, left out"] += 1


def _literal(label: str | None, tokens: list[Any]) -> Entry | None:
    """A token pattern that only spells out words. One LOWER among them makes the whole ignore case."""
    words, keys = [], set()
    for token in tokens:
        if not isinstance(token, dict) or len(token) != 1:
            return None
        [(key, word)] = token.items()
        if key.upper() not in _LITERAL_KEYS or not isinstance(word, str):
            return None
        words.append(word)
        keys.add(key.upper())
    return Entry(label, " ".join(words), "LOWER" in keys) if words else None
