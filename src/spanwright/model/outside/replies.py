"""The file beside a labeller that keeps its answers and counts its requests. It holds no text and no key."""

import json
import os
import secrets
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from spanwright.errors import InputError, UsageError
from spanwright.io.database import Database, Schema

SUFFIX = ".replies"
REQUESTS, REUSED, DROPPED, UNKNOWN = _COUNTED = (
    "request(s) sent",
    "passage(s) answered from the cache",
    "mention(s) dropped as not in the text",
    "passage(s) left unknown",
)
# A run is a process and its workers, which inherit this variable and so share one cap.
_RUN = "SPANWRIGHT_RUN"
_TABLES = (
    "CREATE TABLE answers (request TEXT PRIMARY KEY, spans TEXT NOT NULL)",
    "CREATE TABLE counts (run TEXT, what TEXT, count INTEGER NOT NULL, PRIMARY KEY (run, what))",
)
_SCHEMA = Schema("labeller", b"SpLR", [_TABLES])
_in_use: dict[Path, "Replies"] = {}


class Replies:
    def __init__(self, labeller: Path) -> None:
        self._name, self._run = labeller.name, os.environ.setdefault(_RUN, secrets.token_hex(8))
        try:
            self._database = Database(labeller.with_suffix(SUFFIX), _SCHEMA)
        except InputError as error:
            raise UsageError(str(error)) from None
        _in_use[labeller] = self

    def get(self, request: str) -> Any:
        """Give the spans that were kept under a request's hash, or None."""
        rows = self._database.run("SELECT spans FROM answers WHERE request = ?", request)
        return json.loads(rows[0][0]) if rows else None

    def keep(self, request: str, spans: Any) -> None:
        self._database.run("INSERT OR REPLACE INTO answers VALUES (?, ?)", request, json.dumps(spans))

    def count(self, what: str, more: int = 1) -> None:
        if more:
            with self._database.transaction() as connection:
                self._add(connection, what, more)

    @contextmanager
    def counting_request(self) -> Iterator[int]:
        """Give the next request's number in this run. No other starts meanwhile, and an error uncounts it."""
        with self._database.transaction() as connection:
            yield self._add(connection, REQUESTS, 1)

    def summary(self) -> str | None:
        """Say what this run has done, if anything."""
        counts = Counter(dict(self._database.run("SELECT what, count FROM counts WHERE run = ?", self._run)))
        told = ", ".join(f"{counts[what]:,} {what}" for what in _COUNTED if counts[what])
        return f"{self._name}: {told}" if told else None

    def _add(self, connection: sqlite3.Connection, what: str, more: int) -> int:
        adding = (
            "INSERT INTO counts VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count"
        )
        return int(connection.execute(f"{adding} RETURNING count", (self._run, what, more)).fetchone()[0])


def end_run() -> list[str]:
    """Say what each language model did in this run. A labeller that is opened later starts a new one."""
    os.environ.pop(_RUN, None)
    used = [replies for labeller, replies in _in_use.items() if labeller.with_suffix(SUFFIX).exists()]
    _in_use.clear()
    return [summary for replies in used if (summary := replies.summary())]
