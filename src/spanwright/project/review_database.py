"""The SQLite file in which the review page keeps its work."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from spanwright.formats.annotations.review import SCHEMA, SELECT, Reviewed, from_row
from spanwright.formats.tables.records import to_json
from spanwright.io.database import Conflict, Database, is_repeat
from spanwright.text.normalization import plain_text

FILE_NAME = "review.sqlite"


class Draft(NamedTuple):
    """Edits to a document that have not been accepted. Nothing is trained on them."""

    revision: int  # the one that they were made on
    spans: list[dict[str, Any]]


def document_key(text: str) -> str:
    """Hash a text without its white space, so that it is known again under another name or layout."""
    visible = "".join(plain_text(text).text.split())
    return hashlib.sha256(visible.encode("utf-8", "surrogatepass")).hexdigest()[:32]


class ReviewDatabase(Database):
    """The reviewed documents, drafts, labels and notes of one project."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, SCHEMA)

    def save(self, reviewed: Reviewed, request: str | None = None, withdrawn: str | None = None) -> None:
        """Store a document, and return once it is on the disk.

        Args:
            reviewed: The document. Its revision must be the one after the stored one.
            request: An id by which the same save is known if it is sent again.
            withdrawn: The key of a document that this one replaces, to be marked as skipped.
        """
        key, revision, part, skipped, labels, document = reviewed
        spans = [span.to_dict() for span in document.spans]
        with self.transaction() as connection:
            if is_repeat(connection, request):
                return
            if revision == 1:
                values = {"id": document.id, "text": document.text, "fields": dict(document.fields)}
                record = _json(values | {"italics": document.italics})
                written = connection.execute(
                    "INSERT INTO documents VALUES (NULL, ?, 1, ?, ?, ?, ?, ?) ON CONFLICT (key) DO NOTHING",
                    (key, part, skipped, _json(labels), _json(spans), record),
                )
            else:
                written = connection.execute(
                    "UPDATE documents SET revision = ?, skipped = ?, labels = ?, spans = ? "
                    "WHERE key = ? AND revision = ?",
                    (revision, skipped, _json(labels), _json(spans), key, revision - 1),
                )
            if not written.rowcount:
                raise Conflict("This document was saved in another tab after it was opened here.")
            connection.execute(
                "UPDATE documents SET skipped = 1, revision = revision + 1 WHERE key = ?", (withdrawn,)
            )
            # A draft with other spans is another tab's work.
            draft = connection.execute("SELECT spans FROM drafts WHERE key = ?", (key,)).fetchone()
            if draft and _marked(json.loads(draft[0])) == _marked(spans):
                connection.execute("DELETE FROM drafts WHERE key = ?", (key,))

    def drafts(self) -> dict[str, Draft]:
        """Return the drafts by key, the latest last."""
        rows = self.run("SELECT key, revision, spans FROM drafts ORDER BY rowid")
        return {key: Draft(revision, json.loads(spans)) for key, revision, spans in rows}

    def keep_draft(self, key: str, draft: Draft) -> None:
        self.run("INSERT OR REPLACE INTO drafts VALUES (?, ?, ?)", key, draft.revision, _json(draft.spans))

    def remove_draft(self, key: str) -> None:
        self.run("DELETE FROM drafts WHERE key = ?", key)

    def revisions(self) -> dict[str, int]:
        """Return each document's revision by key, in the order in which they were first saved."""
        return dict(self.run("SELECT key, revision FROM documents ORDER BY position"))

    def get(self, key: str) -> Reviewed:
        return from_row(*self.run(f"{SELECT} WHERE key = ?", key)[0])

    def labels(self) -> list[str]:
        return [name for (name,) in self.run("SELECT name FROM labels ORDER BY rowid")]

    def add_label(self, name: str) -> None:
        self.run("INSERT OR IGNORE INTO labels VALUES (?)", name)

    def remove_label(self, name: str) -> None:
        self.run("DELETE FROM labels WHERE name = ?", name)

    def decided_entries(self) -> list[tuple[str, str]]:
        """The label and text of each entry that schema 1 recorded. New decisions go to the project file."""
        rows = (json.loads(proposal).split("\t") for (proposal,) in self.run("SELECT proposal FROM decided"))
        return [(label, text) for label, text in rows]

    def forget_entry(self, label: str, text: str) -> None:
        self.run("DELETE FROM decided WHERE proposal = ?", _json(f"{label}\t{text}"))

    def note(self, name: str) -> Any:
        """What was last kept under this name, or None."""
        rows = self.run("SELECT value FROM notes WHERE name = ?", name)
        return json.loads(rows[0][0]) if rows else None

    def keep_note(self, name: str, value: Any) -> None:
        self.run("INSERT OR REPLACE INTO notes VALUES (?, ?)", name, _json(value))


def data_files(folder: Path) -> dict[str, list[dict[str, Any]]]:
    """What a project folder's database adds to the [data] table."""
    parts = _column(folder, "SELECT DISTINCT part FROM documents WHERE NOT skipped")
    return {part: [{"path": folder / FILE_NAME, "format": f"review-{part}"}] for part in parts}


def skipped_keys(folder: Path | None) -> set[str]:
    """Return the ``document_key`` of each document that was skipped in a project's folder."""
    return set(_column(folder, "SELECT key FROM documents WHERE skipped")) if folder else set()


def _column(folder: Path, query: str) -> list[str]:
    """Query a folder's database, if it has one, without changing the file."""
    path = folder / FILE_NAME
    if not path.is_file():
        return []
    with SCHEMA.connect(path) as connection:
        return (
            [value for (value,) in connection.execute(query)]
            if SCHEMA.version_of(connection, str(path))
            else []
        )


def _marked(spans: Iterable[Mapping[str, Any]]) -> set[tuple[int, int, str]]:
    return {(span["start"], span["end"], span["label"]) for span in spans}


def _json(value: Any) -> str:
    return to_json(value).decode()
