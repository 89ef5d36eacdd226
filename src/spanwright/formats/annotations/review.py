"""Reads what was accepted on the review page from its SQLite file, which ``project`` writes."""

import json
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple

from spanwright.formats.options import ReadOptions, Results, Tally
from spanwright.formats.protocol import Format
from spanwright.formats.tables.records import claimed_spans
from spanwright.io.database import REQUESTS_TABLE, Schema
from spanwright.io.files import InputFile
from spanwright.text.document import Document

# Fields of an exported document. A label that was added later says nothing about an earlier document.
PART_FIELD, LABELS_FIELD = "review_part", "reviewed_for"

SCHEMA = Schema(
    "review",
    b"SPWR",
    [
        [
            """CREATE TABLE documents (
                position INTEGER PRIMARY KEY,
                key TEXT NOT NULL UNIQUE,
                revision INTEGER NOT NULL,
                part TEXT NOT NULL CHECK (part IN ('gold', 'dev')),
                skipped INTEGER NOT NULL,
                labels TEXT NOT NULL,
                spans TEXT NOT NULL,
                record TEXT NOT NULL
            )""",
            "CREATE TABLE labels (name TEXT PRIMARY KEY)",
            "CREATE TABLE decided (proposal TEXT PRIMARY KEY)",
            "CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
        ],
        [
            "CREATE TABLE drafts (key TEXT PRIMARY KEY, revision INTEGER NOT NULL, spans TEXT NOT NULL)",
            REQUESTS_TABLE,
        ],
    ],
)
SELECT = "SELECT key, revision, part, skipped, labels, spans, record FROM documents"

Split = Literal["gold", "dev"]


class Reviewed(NamedTuple):
    key: str
    revision: int  # how often it has been saved
    part: Split
    skipped: bool
    labels: tuple[str, ...]  # those for which its spans are complete
    document: Document

    def exported(self) -> Document:
        fields = {**self.document.fields, PART_FIELD: self.part, LABELS_FIELD: list(self.labels)}
        return replace(self.document, fields=fields)


def read(source: InputFile, options: ReadOptions, tally: Tally, part: Split | None = None) -> Results:
    # A file is opened in place, where SQLite's locks and journal guard it against a write in progress.
    path = None if source.name.lower().endswith(".gz") else source.path
    with SCHEMA.connect(path, source.name) as connection:
        if path is None:
            connection.deserialize(source.read_bytes())
        query = f"{SELECT} WHERE NOT skipped ORDER BY position"
        rows = connection.execute(query).fetchall() if SCHEMA.version_of(connection, source.name) else []
    for reviewed in (from_row(*row) for row in rows):
        if part in (None, reviewed.part):
            yield reviewed.exported()


def from_row(
    key: str, revision: int, part: Split, skipped: int, labels: str, spans: str, record: str
) -> Reviewed:
    values = json.loads(record)
    italics = tuple(map(tuple, values.pop("italics", ())))
    document = Document(spans=tuple(claimed_spans(json.loads(spans), key)), italics=italics, **values)
    return Reviewed(key, revision, part, bool(skipped), tuple(json.loads(labels)), document)


def part_format(part: Split) -> Format:
    return Format((), partial(read, part=part), binary=True)


FORMAT = Format(
    (".sqlite",), read, lambda source, options: source.head.startswith(b"SQLite format 3\0"), binary=True
)
