"""The secrets of all rows of a table, on disk, and the search for those that may be in a text.

A table can have millions, so no process holds them. A filter of bits, of fixed size, has two for each key:
one for its first two characters, which turns away most places of a text, and one for its prefix. Only a
prefix that passes both is looked up in the database.
"""

import sqlite3
from collections.abc import Container, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spanwright.apps.redaction.files.results import FileResult
from spanwright.apps.redaction.files.staging import Notes, RowNote, from_line, to_line
from spanwright.apps.redaction.planning.finder import key_of
from spanwright.apps.redaction.planning.search import CORRECTION, Secret
from spanwright.apps.redaction.policy import Policy, matches
from spanwright.errors import UsageError

_PREFIX = 20  # A key is looked up by this many characters.
_FILTER_BITS = 26  # 8 MB
_STARTS_AT_ONCE = 8192
_LONGEST_CACHED = 100
# A prefix's hash is the sum of its characters times these, so one running sum hashes every length.
_WEIGHTS = np.array([pow(0x9E3779B97F4A7C15, power + 1, 2**64) for power in range(_PREFIX)], np.uint64)
_OPENING = np.uint64(1 << 63)  # Sets the hash of an opening apart from that of a key of two characters.
_OFFSETS = np.arange(_PREFIX)

_Hashes = NDArray[np.uint64]


class Revealed(NamedTuple):
    """What one portion of a table adds to ``SharedSecrets``, worked out by whoever has the portion."""

    rows: list[tuple[str, str, str, bytes]]
    hashes: _Hashes
    lengths: set[int]


def revealed_by(policy: Policy, portion: FileResult) -> Revealed:
    secrets: dict[str, Secret] = {}
    for note in Notes(Path(portion.rows)) if portion.rows else ():
        for key, secret in note.secrets.items():
            if len(key) > 1 and key not in secrets and _is_shared(policy, key, note):
                secrets[key] = secret
    name, prefixes = ascii(portion.name), {key[:_PREFIX] for key in secrets}
    rows = [(name, ascii(key[:_PREFIX]), ascii(key), to_line([key, each])) for key, each in secrets.items()]
    codes = _codes("".join(prefix.ljust(_PREFIX, "\0") for prefix in prefixes)).reshape(-1, _PREFIX)
    hashes = np.concatenate([_openings(codes[:, 0], codes[:, 1]), (codes * _WEIGHTS).sum(axis=1)])
    return Revealed(sorted(rows), hashes, set(map(len, prefixes)))


def _is_shared(policy: Policy, key: str, note: RowNote) -> bool:
    """Tell whether a secret goes from other rows too. A birthday does not: it is another's day in court."""
    secret = note.secrets[key]
    if secret.source == CORRECTION:
        return False
    if secret.kind not in policy.labels:
        return not policy.conventions.common_identifier.fullmatch(key)
    is_plausible = matches(policy.names.plausible, key)
    if len(key) > 2:
        return secret.is_sure or is_plausible
    # Two characters are often a word, and a model takes the 同意 that fills a cell for a name.
    if secret.role:
        return secret.is_sure or is_plausible
    return (
        secret.is_sure and (is_plausible or key not in note.lone) and not matches(policy.names.ordinary, key)
    )


class SharedSecrets:
    """The files that hold the secrets of a run's tables. Any process can read them."""

    def __init__(self, path: Path) -> None:
        self._database, self._filter = path.with_suffix(".secrets"), path.with_suffix(".filter")

    def gather(self, portions: Iterable[Revealed]) -> None:
        """Store the secrets. Of a file's secrets with one key, the first holds."""
        bits = np.zeros(2**_FILTER_BITS // 8, np.uint8)
        with self._connected("mode=rwc") as database, database:
            database.executescript(
                """PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -16000;
                CREATE TABLE secrets (file, prefix, key, secret, PRIMARY KEY (file, prefix, key))
                    WITHOUT ROWID;
                CREATE TABLE lengths (length PRIMARY KEY);"""
            )
            lengths = set[int]()
            for portion in portions:
                database.executemany("INSERT OR IGNORE INTO secrets VALUES (?, ?, ?, ?)", portion.rows)
                np.bitwise_or.at(bits, *_bits_of(portion.hashes))
                lengths |= portion.lengths
            database.executemany("INSERT INTO lengths VALUES (?)", ([length] for length in lengths))
        self._filter.write_bytes(bits.data)

    def delete(self) -> None:
        self._database.unlink(missing_ok=True)
        self._filter.unlink(missing_ok=True)

    @contextmanager
    def of_file(self, name: str) -> Iterator["Lookup"]:
        with self._connected("immutable=1") as database:  # Read without locks, which are slow on a network.
            yield Lookup(database, np.asarray(np.memmap(self._filter, np.uint8, "r")), name)

    @contextmanager
    def _connected(self, how: str) -> Iterator[sqlite3.Connection]:
        address = f"{self._database.absolute().as_uri()}?{how}"
        try:
            with closing(sqlite3.connect(address, uri=True)) as database:
                yield database
        except sqlite3.OperationalError as error:
            raise UsageError(
                f"{self._database.parent} cannot be written ({error}). Make room there."
            ) from None


class Lookup:
    """Finds the secrets of one file."""

    def __init__(self, database: sqlite3.Connection, bits: NDArray[np.uint8], name: str) -> None:
        self._database, self._bits, self._name = database, bits, ascii(name)
        self._is_length = np.isin(_OFFSETS + 1, database.execute("SELECT length FROM lengths").fetchall())

    def in_texts(self, texts: Iterable[str], known: Container[str] = ()) -> dict[str, Secret]:
        """Look up the secrets that may be in these texts, but for those whose keys are ``known``."""
        found, query = {}, "SELECT secret FROM secrets WHERE file = ? AND prefix = ?"
        for prefix in sorted(set(self._prefixes_in("\n".join(map(_as_key, texts))))):
            if len(prefix) == _PREFIX or prefix not in known:
                for (row,) in self._database.execute(query, (self._name, ascii(prefix))):
                    key, secret = from_line(row, tuple[str, Secret])
                    if key not in known:
                        found[key] = secret
        return found

    def _prefixes_in(self, text: str) -> Iterator[str]:
        codes = _codes(text + "\0" * _PREFIX)
        every_start = np.flatnonzero(self._has(_openings(codes[: len(text)], codes[1 : len(text) + 1])))
        for first in range(0, len(every_start), _STARTS_AT_ONCE):
            starts = every_start[first : first + _STARTS_AT_ONCE]
            hashes = (codes[starts[:, None] + _OFFSETS] * _WEIGHTS).cumsum(axis=1)
            rows, lasts = np.nonzero(self._has(hashes) & self._is_length)
            for start, last in zip(starts[rows].tolist(), lasts.tolist(), strict=True):
                yield text[start : start + last + 1]

    def _has(self, hashes: _Hashes) -> NDArray[np.bool_]:
        places, masks = _bits_of(hashes)
        return (self._bits.take(places) & masks).astype(np.bool_)


def _as_key(text: str) -> str:
    """Call ``key_of``, and keep a document out of its cache, which is for names and short cells."""
    return key_of(text) if len(text) <= _LONGEST_CACHED else key_of.__wrapped__(text)


def _codes(text: str) -> _Hashes:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32).astype(np.uint64)


def _openings(first: _Hashes, second: _Hashes) -> _Hashes:
    hashes: _Hashes = first * _WEIGHTS[0] + second * _WEIGHTS[1] + _OPENING
    return hashes


def _bits_of(hashes: _Hashes) -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
    """Give each hash's byte of the filter, and its bit in that byte."""
    bits = (hashes >> np.uint64(64 - _FILTER_BITS)).view(np.int64)
    return bits >> 3, np.uint8(1) << (bits.astype(np.uint8) & np.uint8(7))
