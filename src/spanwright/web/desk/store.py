"""The desk's database: its documents, and all that was done to them as a list that only grows."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from spanwright.io.database import Database, Schema

SCHEMA = Schema(
    "desk",
    b"SPWD",
    [
        [
            # Paths are JSON, since they need not be valid text.
            """CREATE TABLE documents (
                number INTEGER PRIMARY KEY, place TEXT NOT NULL UNIQUE, id TEXT NOT NULL,
                output TEXT, output_hash TEXT, is_written INTEGER)""",
            """CREATE TABLE events (
                sequence INTEGER PRIMARY KEY, document INTEGER NOT NULL REFERENCES documents,
                time TEXT NOT NULL, clerk TEXT NOT NULL, action TEXT NOT NULL, detail TEXT NOT NULL,
                model TEXT NOT NULL, policy TEXT NOT NULL, program TEXT NOT NULL,
                input_hash TEXT NOT NULL, output_hash TEXT NOT NULL, version TEXT NOT NULL,
                request TEXT NOT NULL, private TEXT NOT NULL)""",
            *(
                f"""CREATE TRIGGER no_{change} BEFORE {change} ON events
                BEGIN SELECT RAISE(ABORT, 'the audit record is append-only'); END"""
                for change in ("update", "delete")
            ),
        ]
    ],
)


class Event(NamedTuple):
    """One line of the audit record. Only ``private`` may hold a real name."""

    document: int
    time: str
    clerk: str  # Empty for what the desk did by itself.
    action: str
    detail: str
    model: str
    policy: str
    program: str
    input_hash: str
    output_hash: str
    version: str  # Of the redaction that was on the screen.
    request: str
    private: Any  # The corrections, the note on withholding, or the name of the output.


class Output(NamedTuple):
    """A document's file in the output folder. It is recorded before it is written."""

    name: str
    hash: str
    is_written: bool = False


class Stored(NamedTuple):
    number: int
    place: str
    id: str
    output: Output | None


class DeskDatabase(Database):
    def __init__(self, path: Path) -> None:
        super().__init__(path, SCHEMA)

    def documents(self) -> list[Stored]:
        return [
            Stored(number, json.loads(place), json.loads(id), name and Output(name, hash, bool(is_written)))
            for number, place, id, name, hash, is_written in self.run("SELECT * FROM documents")
        ]

    def events(self) -> list[Event]:
        rows = self.run("SELECT * FROM events ORDER BY sequence")
        return [Event._make([*row[1:-1], json.loads(row[-1])]) for row in rows]

    def place(self, documents: Iterable[tuple[int, str, str]]) -> None:
        """Add documents, or say where they are now. Each is its number, its real path and its id."""
        with self.transaction() as connection:
            connection.executemany(
                "INSERT INTO documents (number, place, id) VALUES (?, ?, ?) "
                "ON CONFLICT (number) DO UPDATE SET place = excluded.place, id = excluded.id",
                [(number, json.dumps(place), json.dumps(id)) for number, place, id in documents],
            )

    def record(self, number: int, events: Sequence[Event], output: Output | None) -> None:
        """Append a document's events and say what it has in the output folder: both, or neither."""
        with self.transaction() as connection:
            connection.executemany(
                f"INSERT INTO events VALUES (NULL{', ?' * len(Event._fields)})",
                [(*event[:-1], json.dumps(event.private)) for event in events],
            )
            connection.execute(
                "UPDATE documents SET output = ?, output_hash = ?, is_written = ? WHERE number = ?",
                (*(output or (None, None, None)), number),
            )
