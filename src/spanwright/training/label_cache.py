"""The file that keeps a teacher's labels between runs: hashes, offsets and probabilities, and no text."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from spanwright.errors import UsageError

_APPLICATION_ID = 0x5370544C  # marks the database as ours


class Visit(NamedTuple):
    """What a teacher said of a text, or of a part of it, and how long that took."""

    text: str  # its ``text_digest``
    labels: Any  # kept as JSON
    seconds: float


class Visits:
    """One teacher's part of the file."""

    def __init__(self, database: sqlite3.Connection, teacher: str) -> None:
        self._database, self._teacher = database, teacher

    def read(self, text: str) -> list[Visit]:
        """List the visits to the text with this digest, the oldest first."""
        query = "SELECT labels, seconds FROM visits WHERE teacher = ? AND text = ? ORDER BY rowid"
        rows = self._database.execute(query, (self._teacher, text))
        return [Visit(text, json.loads(labels), seconds) for labels, seconds in rows]

    def add(self, visits: Iterable[Visit]) -> None:
        rows = [(self._teacher, text, json.dumps(labels), seconds) for text, labels, seconds in visits]
        with self._database:
            self._database.executemany("INSERT INTO visits VALUES (?, ?, ?, ?)", rows)


def text_digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()


@contextmanager
def label_cache(path: Path | None, teacher: str) -> Iterator[Visits]:
    """Open the file for the teacher with this key. With no ``path``, nothing is kept."""
    try:
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path.absolute() if path else ":memory:")) as database:
            if database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
                if database.execute("SELECT 1 FROM sqlite_master").fetchone():
                    raise sqlite3.DatabaseError("it is a database of another kind")
                database.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
            database.execute("CREATE TABLE IF NOT EXISTS visits (teacher, text, labels, seconds)")
            database.execute("CREATE INDEX IF NOT EXISTS by_text ON visits (teacher, text)")
            yield Visits(database, teacher)
    except (sqlite3.DatabaseError, OSError) as error:
        raise UsageError(
            f"{path} cannot keep the teacher's labels: {error}. Mend that, or name another file with --cache."
        ) from None
