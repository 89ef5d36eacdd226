"""The SQLite file in which the review page keeps its work, and reading it as documents."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from spanwright.errors import InputError, SpanwrightError
from spanwright.formats.options import ReadOptions, Results, Tally
from spanwright.formats.tables.records import claimed_spans, span_record, to_json
from spanwright.io.files import InputFile
from spanwright.text.document import Document
from spanwright.text.normalization import plain_text

FILE_NAME = "review.sqlite"
# Fields of an exported document. A label that was added later says nothing about an earlier document.
PART_FIELD, LABELS_FIELD = "review_part", "reviewed_for"

SCHEMA_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"SPWR")
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS documents (
    position INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    revision INTEGER NOT NULL,
    part TEXT NOT NULL CHECK (part IN ('gold', 'dev')),
    skipped INTEGER NOT NULL,
    labels TEXT NOT NULL,
    spans TEXT NOT NULL,
    record TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS labels (name TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS decided (proposal TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {SCHEMA_VERSION};
COMMIT;
"""
_SELECT = "SELECT key, revision, part, skipped, labels, spans, record FROM documents"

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


class Conflict(SpanwrightError):
    """The document was saved by someone else since it was opened."""


def document_key(text: str) -> str:
    """Equal for the same text under another name, or saved again with other line ends or spacing."""
    visible = "".join(plain_text(text).text.split())
    return hashlib.sha256(visible.encode("utf-8", "surrogatepass")).hexdigest()[:32]


class ReviewDatabase:
    """Each call is one transaction on its own connection, so any thread or process may make it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if not path.exists():
            try:
                path.touch(mode=0o600)
            except OSError as error:
                raise InputError(f"{path} cannot be written: {error.strerror}.") from None
        with self._transaction() as connection:
            if not _has_schema(connection, str(path)):
                connection.executescript(_SCHEMA)

    def save(self, reviewed: Reviewed) -> None:
        """Returns once it is on the disk. Its revision must be the one after the stored one."""
        key, revision, part, skipped, labels, document = reviewed
        spans = _json([span_record(span) for span in document.spans])
        with self._transaction() as connection:
            if revision == 1:
                record = _json({"id": document.id, "text": document.text, "fields": dict(document.fields)})
                written = connection.execute(
                    "INSERT INTO documents VALUES (NULL, ?, 1, ?, ?, ?, ?, ?) ON CONFLICT (key) DO NOTHING",
                    (key, part, skipped, _json(labels), spans, record),
                )
            else:
                written = connection.execute(
                    "UPDATE documents SET revision = ?, skipped = ?, labels = ?, spans = ? "
                    "WHERE key = ? AND revision = ?",
                    (revision, skipped, _json(labels), spans, key, revision - 1),
                )
        if not written.rowcount:
            raise Conflict("This document was saved in another tab after it was opened here.")

    def revisions(self) -> dict[str, int]:
        """By key, in the order in which the documents were first saved."""
        return dict(self._run("SELECT key, revision FROM documents ORDER BY position"))

    def get(self, key: str) -> Reviewed:
        return _reviewed(*self._run(f"{_SELECT} WHERE key = ?", key)[0])

    def labels(self) -> list[str]:
        return [name for (name,) in self._run("SELECT name FROM labels ORDER BY rowid")]

    def add_label(self, name: str) -> None:
        self._run("INSERT OR IGNORE INTO labels VALUES (?)", name)

    def remove_label(self, name: str) -> None:
        self._run("DELETE FROM labels WHERE name = ?", name)

    def decided(self) -> set[str]:
        """The proposals that were accepted or rejected, and are not to be made again."""
        return {json.loads(proposal) for (proposal,) in self._run("SELECT proposal FROM decided")}

    def decide(self, proposal: str) -> None:
        self._run("INSERT OR IGNORE INTO decided VALUES (?)", _json(proposal))

    def note(self, name: str) -> Any:
        """What was last kept under this name, or None."""
        rows = self._run("SELECT value FROM notes WHERE name = ?", name)
        return json.loads(rows[0][0]) if rows else None

    def keep_note(self, name: str, value: Any) -> None:
        self._run("INSERT OR REPLACE INTO notes VALUES (?, ?)", name, _json(value))

    def _run(self, statement: str, *values: Any) -> list[Any]:
        with self._transaction() as connection:
            return connection.execute(statement, values).fetchall()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with _connect(self.path) as connection, connection:
            # A rollback journal leaves one whole file to copy. EXTRA also syncs the journal's removal.
            connection.execute("PRAGMA synchronous = EXTRA")
            yield connection


def data_files(folder: Path) -> dict[str, list[dict[str, Any]]]:
    """What a project folder's database adds to the [data] table."""
    path = folder / FILE_NAME
    if not path.is_file():
        return {}
    with _connect(path) as connection:
        query = "SELECT DISTINCT part FROM documents WHERE NOT skipped"
        parts = connection.execute(query).fetchall() if _has_schema(connection, str(path)) else []
    return {part: [{"path": path, "format": f"review-{part}"}] for (part,) in parts}


def read(source: InputFile, options: ReadOptions, tally: Tally) -> Results:
    return _accepted(source, ("gold", "dev"))


def read_gold(source: InputFile, options: ReadOptions, tally: Tally) -> Results:
    return _accepted(source, ("gold",))


def read_dev(source: InputFile, options: ReadOptions, tally: Tally) -> Results:
    return _accepted(source, ("dev",))


def _accepted(source: InputFile, parts: Sequence[Split]) -> Results:
    # A file is opened in place, where SQLite's locks and journal guard it against a write in progress.
    in_place = os.path.isfile(source.name) and not source.name.lower().endswith(".gz")  # noqa: PTH113
    with _connect(Path(source.name) if in_place else None, source.name) as connection:
        if not in_place:
            connection.deserialize(source.read_bytes())
        query = f"{_SELECT} WHERE NOT skipped ORDER BY position"
        rows = connection.execute(query).fetchall() if _has_schema(connection, source.name) else []
    for reviewed in (_reviewed(*row) for row in rows):
        if reviewed.part in parts:
            yield reviewed.exported()


@contextmanager
def _connect(path: Path | None, name: str = "") -> Iterator[sqlite3.Connection]:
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


def _has_schema(connection: sqlite3.Connection, name: str) -> bool:
    """False for an empty database. Raises InputError for one that this version must not touch."""
    if not connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
        return False
    if connection.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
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


def _reviewed(
    key: str, revision: int, part: Split, skipped: int, labels: str, spans: str, record: str
) -> Reviewed:
    document = Document(spans=tuple(claimed_spans(json.loads(spans), key)), **json.loads(record))
    return Reviewed(key, revision, part, bool(skipped), tuple(json.loads(labels)), document)


def _json(value: Any) -> str:
    return to_json(value).decode()
