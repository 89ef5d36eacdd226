"""A teacher labels raw sentences: the most useful first, within a time budget, and none twice."""

import hashlib
import json
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from spanwright.errors import UsageError
from spanwright.io.progress import Progress
from spanwright.kernels import BoolArray
from spanwright.model.cascade import FirstLook, second_look
from spanwright.model.recogniser import Model
from spanwright.text.phrases import phrase_keys

_LOWEST_PROBABILITY = 0.03
# The sentences of so many tokens are taken at a time, so that a document is visited once for several.
_ROUND = 20_000
_APPLICATION_ID = 0x5370544C  # marks the database as ours


@dataclass
class Taught:
    """What the teacher said of one text."""

    read: BoolArray  # per token
    spans: list[tuple[int, int, int, float]] = field(default_factory=list)  # (first, end, label, probability)

    def add(self, sentences: Sequence[Sequence[int]], spans: Sequence[Sequence[Any]]) -> None:
        self.spans += [(first, end, label, p) for first, end, label, p in spans if not self.read[first]]
        for first, end in sentences:
            self.read[first:end] = True


def label_raw(
    teacher: Model, looks: Sequence[FirstLook], seconds: float, cache: Path | None, progress: Progress
) -> list[Taught]:
    """The time that the cached labels of these texts took counts towards ``seconds``."""
    taught = [Taught(np.zeros(len(look.tokens), np.bool_)) for look in looks]
    teacher_key, spent = teacher.checksum, 0.0
    keys = [hashlib.sha256(look.tokens.text.encode("utf-8", "surrogatepass")).hexdigest() for look in looks]
    with label_cache(cache) as database:
        for key, own in zip(keys, taught, strict=True):
            query = "SELECT labels, seconds FROM visits WHERE teacher = ? AND text = ? ORDER BY rowid"
            for labels, took in database.execute(query, (teacher_key, key)):
                own.add(*json.loads(labels))
                spent += took
        step = f"The teacher labels raw text for up to {seconds / 60:g} minutes, counted in seconds"
        for index, chosen in _visits(looks, taught):
            if spent >= seconds:
                break
            progress.tell(step, int(spent), int(seconds))
            look, started = looks[index], time.perf_counter()
            spans = second_look(teacher, look, chosen, _LOWEST_PROBABILITY)
            rows = [
                [*row, teacher.labels.index(span.label), span.score]
                for row, span in zip(look.rows(spans).tolist(), spans, strict=True)
            ]
            visit, took = (look.sentences[chosen].tolist(), rows), time.perf_counter() - started
            with database:
                values = (teacher_key, keys[index], json.dumps(visit), took)
                database.execute("INSERT INTO visits VALUES (?, ?, ?, ?)", values)
            taught[index].add(*visit)
            spent += took
    return taught


def _visits(looks: Sequence[FirstLook], taught: Sequence[Taught]) -> Iterator[tuple[int, BoolArray]]:
    """A text's index, and which of its sentences to read. Those of most doubt come first, and copies last."""
    texts = np.concatenate([np.full(len(look.sentences), index) for index, look in enumerate(looks)])
    places = np.concatenate([np.arange(len(look.sentences)) for look in looks])
    doubts, costs = (
        np.concatenate([look.doubts for look in looks]),
        np.concatenate([look.costs for look in looks]),
    )
    wordings = np.concatenate([phrase_keys(look.tokens.words, look.sentences) for look in looks])
    is_copy = np.ones(len(wordings), np.bool_)
    is_copy[np.unique(wordings, return_index=True)[1]] = False
    # The hash of the wording breaks ties in an order that is random, and the same in every run.
    order = np.lexsort((wordings, -doubts, is_copy))
    unread = np.concatenate(
        [~own.read[look.sentences[:, 0]] for look, own in zip(looks, taught, strict=True)]
    )
    order = order[unread[order]]
    for group in np.split(order, np.flatnonzero(np.diff(np.cumsum(costs[order]) // _ROUND)) + 1):
        for index in dict.fromkeys(texts[group].tolist()):
            chosen = np.zeros(len(looks[index].sentences), np.bool_)
            chosen[places[group[texts[group] == index]]] = True
            yield index, chosen


@contextmanager
def label_cache(path: Path | None) -> Iterator[sqlite3.Connection]:
    """Open the file of a teacher's labels. It holds hashes, offsets and probabilities, and no text."""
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
            yield database
    except (sqlite3.DatabaseError, OSError) as error:
        raise UsageError(
            f"{path} cannot keep the teacher's labels: {error}. Mend that, or name another file with --cache."
        ) from None
