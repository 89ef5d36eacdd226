"""A SQLite file that holds a person's decisions: private, versioned, and on the disk when a call returns."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from spanwright.errors import InputError, SpanwrightError

# The table that ``is_repeat`` needs, for a schema to include.
REQUESTS_TABLE = "CREATE TABLE requests (id TEXT PRIMARY KEY)"


class Conflict(SpanwrightError):
    """A record was saved by someone else since it was opened."""


class Schema(NamedTuple):
    """What kind of database a file is, and how to bring an older one up to date."""

    command: str  # the one that writes it, for messages
    application_id: bytes  # four, which tell it from other SQLite files
    migrations: Sequence[Sequence[str]]  # per version: the statements that make it from the one before

    def version_of(self, connection: sqlite3.Connection, name: str) -> int:
        """Return 0 for an empty database, and raise InputError for a foreign or a newer one."""
        if not connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
            return 0
        if connection.execute("PRAGMA application_id").fetchone()[0] != int.from_bytes(self.application_id):
            raise InputError(
                f"{name}: a SQLite database that `spanwright {self.command}` did not write. Export it as CSV."
            )
        version: int = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > len(self.migrations):
            raise InputError(
                f"{name}: the {self.command} database has schema {version}, and this Spanwright reads up to "
                f"{len(self.migrations)}. Upgrade Spanwright."
            )
        return version

    @contextmanager
    def connect(self, path: Path | None, name: str = "") -> Iterator[sqlite3.Connection]:
        """Open a file as it is, or with None a database in memory. SQLite's errors become InputError."""
        # With mode=rw a file that has been moved away is an error, and not a new, empty database.
        address = f"{path.absolute().as_uri()}?mode=rw" if path else ":memory:"
        try:
            with closing(sqlite3.connect(address, timeout=30, uri=True, isolation_level=None)) as connection:
                yield connection
        except sqlite3.Error as error:
            raise InputError(
                f"{name or path}: the {self.command} database cannot be used: {error}. "
                "Check the disk and the file's permissions, or restore a copy."
            ) from None


class Database:
    """Creates or migrates a file. Each call has its own connection, so any thread or process may make it."""

    def __init__(self, path: Path, schema: Schema) -> None:
        self.path = path
        self._schema = schema
        if not path.exists():
            try:
                path.touch(mode=0o600)
            except OSError as error:
                raise InputError(f"{path} cannot be written: {error.strerror}.") from None
        with self.transaction() as connection:
            version = schema.version_of(connection, str(path))
            for number, statements in enumerate(schema.migrations[version:], version + 1):
                for statement in statements:
                    connection.execute(statement)
                connection.execute(f"PRAGMA application_id = {int.from_bytes(schema.application_id)}")
                connection.execute(f"PRAGMA user_version = {number}")

    def run(self, statement: str, *values: Any) -> list[Any]:
        """Run one statement, and return its rows."""
        with self._connect() as connection:
            return connection.execute(statement, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Write all of a block's changes or none. No other writer comes between its reads and its writes."""
        with self._connect() as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        with self._schema.connect(self.path) as connection:
            # A rollback journal leaves one whole file to copy. EXTRA also syncs the journal's removal.
            connection.execute("PRAGMA synchronous = EXTRA")
            yield connection


def is_repeat(transaction: sqlite3.Connection, request: str | None) -> bool:
    """Record a request's id, and say whether it was carried out before: its reply may have been lost."""
    if request is None:
        return False
    return not transaction.execute("INSERT OR IGNORE INTO requests VALUES (?)", (request,)).rowcount
