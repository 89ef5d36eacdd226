"""The SQLite file in which the review page keeps its work."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from spanwright.errors import InputError, SpanwrightError
from spanwright.formats.annotations.review import (
    APPLICATION_ID,
    SCHEMA_VERSION,
    SELECT,
    Reviewed,
    connect,
    from_row,
    has_schema,
)
from spanwright.formats.tables.records import span_record, to_json
from spanwright.text.normalization import plain_text

FILE_NAME = "review.sqlite"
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
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {SCHEMA_VERSION};
COMMIT;
"""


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
            if not has_schema(connection, str(path)):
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
        return from_row(*self._run(f"{SELECT} WHERE key = ?", key)[0])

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
        with connect(self.path) as connection, connection:
            # A rollback journal leaves one whole file to copy. EXTRA also syncs the journal's removal.
            connection.execute("PRAGMA synchronous = EXTRA")
            yield connection


def data_files(folder: Path) -> dict[str, list[dict[str, Any]]]:
    """What a project folder's database adds to the [data] table."""
    path = folder / FILE_NAME
    if not path.is_file():
        return {}
    with connect(path) as connection:
        query = "SELECT DISTINCT part FROM documents WHERE NOT skipped"
        parts = connection.execute(query).fetchall() if has_schema(connection, str(path)) else []
    return {part: [{"path": path, "format": f"review-{part}"}] for (part,) in parts}


def _json(value: Any) -> str:
    return to_json(value).decode()
