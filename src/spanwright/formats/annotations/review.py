"""Reads what was accepted on the review page from its SQLite file, which ``project`` writes."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from spanwright.errors import InputError
from spanwright.formats.options import ReadOptions, Results, Tally
from spanwright.formats.protocol import Format
from spanwright.formats.tables.records import claimed_spans
from spanwright.io.files import InputFile
from spanwright.text.document import Document

# Fields of an exported document. A label that was added later says nothing about an earlier document.
PART_FIELD, LABELS_FIELD = "review_part", "reviewed_for"

SCHEMA_VERSION = 1
APPLICATION_ID = int.from_bytes(b"SPWR")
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
    in_place = os.path.isfile(source.name) and not source.name.lower().endswith(".gz")  # noqa: PTH113
    with connect(Path(source.name) if in_place else None, source.name) as connection:
        if not in_place:
            connection.deserialize(source.read_bytes())
        query = f"{SELECT} WHERE NOT skipped ORDER BY position"
        rows = connection.execute(query).fetchall() if has_schema(connection, source.name) else []
    for reviewed in (from_row(*row) for row in rows):
        if part in (None, reviewed.part):
            yield reviewed.exported()


@contextmanager
def connect(path: Path | None, name: str = "") -> Iterator[sqlite3.Connection]:
    # With mode=rw a file that has been moved away is an error, and not a new, empty database.
    address = f"{path.absolute().as_uri()}?mode=rw" if path else ":memory:"
    try:
        with closing(sqlite3.connect(address, timeout=30, uri=True)) as connection:
            yield connection
    except sqlite3.Error as error:
        raise InputError(
            f"{name or path}: the review database cannot be used: {error}. "
            "Check the disk and the file's permissions, or restore a copy."
        ) from None


def has_schema(connection: sqlite3.Connection, name: str) -> bool:
    """Whether it has its tables yet. Raises InputError for one that this version must not touch."""
    if not connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
        return False
    if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise InputError(
            f"{name}: a SQLite database that `spanwright review` did not write. Export it as CSV."
        )
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version > SCHEMA_VERSION:
        raise InputError(
            f"{name}: the review database has schema {version}, and this Spanwright reads up to "
            f"{SCHEMA_VERSION}. Upgrade Spanwright."
        )
    return True


def from_row(
    key: str, revision: int, part: Split, skipped: int, labels: str, spans: str, record: str
) -> Reviewed:
    document = Document(spans=tuple(claimed_spans(json.loads(spans), key)), **json.loads(record))
    return Reviewed(key, revision, part, bool(skipped), tuple(json.loads(labels)), document)


def part_format(part: Split) -> Format:
    return Format((), partial(read, part=part), binary=True)


FORMAT = Format(
    (".sqlite",), read, lambda source, options: source.head.startswith(b"SQLite format 3\0"), binary=True
)
