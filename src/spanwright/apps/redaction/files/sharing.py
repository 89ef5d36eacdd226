"""What is found in one row of a table goes from its other rows too.

Each row is first redacted by itself. Then the secrets of all rows are gathered on disk, and the staged file
is searched for them. That takes no model, so it costs a fraction of the first pass.
"""

import codecs
import shutil
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from spanwright.apps.redaction.files.hashing import hash_of, window_hashes
from spanwright.apps.redaction.files.results import FileResult, Review, Shown
from spanwright.apps.redaction.files.staging import (
    Notes,
    RowNote,
    faults_fail,
    faults_refuse,
    from_line,
    reads_back_differently,
    to_line,
)
from spanwright.apps.redaction.planning.finder import key_of, matches
from spanwright.apps.redaction.planning.people import Entity, Text
from spanwright.apps.redaction.planning.search import CORRECTION, Mask, Search, Secret
from spanwright.apps.redaction.planning.styles import Styler
from spanwright.apps.redaction.policy import Policy
from spanwright.apps.redaction.redactor import edits_for, refuse_leaks
from spanwright.errors import InputError, UsageError
from spanwright.formats.catalog import FORMATS
from spanwright.formats.editable import Record
from spanwright.formats.passages import apply_edits
from spanwright.io.atomic import atomic_write, compressed
from spanwright.io.files import HEAD_BYTES
from spanwright.text.overlaps import cover, keep_first

_PREFIX = 20  # A key is looked up by this many characters.
_FILTER_BITS = 26  # 8 MB, which turn away most places of a text also with millions of names.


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


def is_program_key(key: str, search: Search) -> bool:
    """Tell whether a field's name is a program's, whose ``price`` says nothing of a Mr Price."""
    if not key.isascii() or any(map(str.isdigit, key)):
        return False
    return all(leak.isalpha() for leak in search.leaks(key))


class Revealed(NamedTuple):
    """What one portion of a table adds to ``SharedSecrets``, worked out by whoever has the portion."""

    rows: list[tuple[str, str, str, bytes]]
    bits: list[int]
    lengths: set[int]


def revealed_by(policy: Policy, portion: FileResult) -> Revealed:
    secrets: dict[str, Secret] = {}
    for note in Notes(Path(portion.rows)) if portion.rows else ():
        for key, secret in note.secrets.items():
            if key not in secrets and _is_shared(policy, key, note):
                secrets[key] = secret
    name, prefixes = ascii(portion.name), {key[:_PREFIX] for key in secrets}
    return Revealed(
        sorted(
            (name, ascii(key[:_PREFIX]), ascii(key), to_line([key, each])) for key, each in secrets.items()
        ),
        [hash_of(prefix) >> (64 - _FILTER_BITS) for prefix in prefixes],
        set(map(len, prefixes)),
    )


class SharedSecrets:
    """The secrets of tables in a database, behind a filter of fixed size. Any process can read them."""

    def __init__(self, path: Path) -> None:
        self._database, self._filter = path.with_suffix(".secrets"), path.with_suffix(".filter")

    def gather(self, portions: Iterable[Revealed]) -> None:
        """Store the secrets. Of those with one key, the first holds."""
        with self._filter.open("wb") as stream:
            stream.truncate(2**_FILTER_BITS // 8)
        bits = np.memmap(self._filter, np.uint8, "r+")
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
                places = np.array(portion.bits, np.int64)
                np.bitwise_or.at(bits, places >> 3, (1 << (places & 7)).astype(np.uint8))
                lengths |= portion.lengths
            database.executemany("INSERT INTO lengths VALUES (?)", ([length] for length in lengths))
        bits.flush()  # For workers on other machines.

    def delete(self) -> None:
        self._database.unlink(missing_ok=True)
        self._filter.unlink(missing_ok=True)

    @contextmanager
    def of_file(self, name: str) -> Iterator["_Lookup"]:
        with self._connected("immutable=1") as database:  # Read without locks, which are slow on a network.
            yield _Lookup(database, np.asarray(np.memmap(self._filter, np.uint8, "r")), name)

    @contextmanager
    def _connected(self, how: str) -> Iterator[sqlite3.Connection]:
        try:
            with closing(
                sqlite3.connect(f"{self._database.absolute().as_uri()}?{how}", uri=True)
            ) as database:
                yield database
        except sqlite3.OperationalError as error:
            raise UsageError(
                f"{self._database.parent} cannot be written ({error}). Make room there."
            ) from None


class _Lookup:
    def __init__(self, database: sqlite3.Connection, bits: np.ndarray, name: str) -> None:
        self._database, self._bits, self._name = database, bits, ascii(name)
        self._lengths = {length for (length,) in database.execute("SELECT length FROM lengths")}

    def in_texts(self, texts: Iterable[str]) -> dict[str, Secret]:
        """Look up the secrets that may be in these texts."""
        text, prefixes = "\n".join(map(key_of, texts)), set[str]()
        for length, hashes in window_hashes(text, self._lengths):
            bit = (hashes >> np.uint64(64 - _FILTER_BITS)).astype(np.int64)
            starts = np.flatnonzero(self._bits[bit >> 3] >> (bit & 7) & 1)
            prefixes.update(text[start : start + length] for start in starts.tolist())
        found = {}
        for prefix in sorted(prefixes):
            query = "SELECT secret FROM secrets WHERE file = ? AND prefix = ?"
            for (row,) in self._database.execute(query, (self._name, ascii(prefix))):
                key, secret = from_line(row, tuple[str, Secret])
                found[key] = secret
        return found


def share(policy: Policy, result: FileResult, secrets: SharedSecrets) -> None:
    """Mask in a staged portion what its file's other rows revealed. The result gets a new staged file."""
    if result.rows and result.staged:
        with faults_fail(result), faults_refuse(result, result.name), secrets.of_file(result.name) as lookup:
            _Sharing(policy, result, lookup).run()


def share_within(policy: Policy, result: FileResult) -> None:
    """Let the rows of a file that was redacted in one piece share their secrets."""
    if result.staged:
        secrets = SharedSecrets(Path(result.rows))
        secrets.gather([revealed_by(policy, result)])
        share(policy, result, secrets)
        secrets.delete()


class _Sharing:
    def __init__(self, policy: Policy, result: FileResult, lookup: _Lookup) -> None:
        self._policy, self._result, self._lookup = policy, result, lookup
        self._notes = Notes(Path(result.rows))
        self._format = self._notes.format()
        self._spared = next(iter(self._notes)).spared

    def run(self) -> None:
        result, notes = self._result, self._notes.written()
        reviews = (review for review in result.reviews if not review.is_frame)
        first = Path(result.staged[0])
        second, changed = first.with_suffix(".shared"), bytearray()
        columns: dict[str, None] = {}

        def edit(record: Record) -> None:
            if not record.is_frame:  # What surrounds the rows was edited with all their secrets at hand.
                columns.update(dict.fromkeys(map(str, record.document.fields)) if result.has_header else {})
                changed.append(self._edit(record, self._next(notes), next(reviews, None)))

        with atomic_write(second, 0o600, sync=False) as stream:
            self._format.open(first).rewrite(edit, stream)
        if any(changed):
            self._search_again(second, changed)
            result.staged = [str(second)]
        else:
            second.unlink()
        if headings := self._new_headings(columns):
            self._rename(Path(result.staged[0]), first.with_suffix(".headed"), headings)

    def _new_headings(self, columns: Collection[str]) -> dict[str, str]:
        texts = {column: Text(self._result.headings.get(column, column)) for column in columns}
        secrets = self._lookup.in_texts(text.value for text in texts.values())
        note = RowNote(secrets, [], [], self._spared, is_written=False)
        search, headings = note.search(self._policy), {}
        found = {text: _found(search, text) for text in texts.values()}
        present = list(dict.fromkeys(secret for each in found.values() for _, secret in each))
        replacements = self._replacements(present, list(found), ()) if present else {}
        for column, text in texts.items():
            masks = [_mask(text, *each, replacements) for each in found[text]]
            if (new := apply_edits(text.value, edits_for(text.value, masks))) != column:
                headings[column] = new
        return headings

    def _rename(self, staged: Path, target: Path, headings: dict[str, str]) -> None:
        """Change a CSV file's header as text, since editors leave it alone, and read it back."""
        source = self._format.open(staged).source
        with (
            source.open_text() as lines,
            atomic_write(target, 0o600, sync=False) as file,
            compressed(file, source.id) as stream,
        ):
            head, done = lines.read(HEAD_BYTES), 0
            for old, new in headings.items():
                if (start := head.find(old, done)) >= 0:
                    head, done = head[:start] + new + head[start + len(old) :], start + len(new)
            writer = codecs.getwriter(str(source.encoding))(stream, "replace")
            writer.write(head)
            shutil.copyfileobj(lines, writer)
        records = self._format._replace(head=None).open(target).records()
        columns = next((each.document.fields for each in records if not each.is_frame), {})
        if left := [column for column in columns if column in headings]:
            raise InputError(
                f"{source.name}: not written, since the heading {left[0]!r} holds a name. Rename it."
            )
        self._result.staged = [str(target)]

    def _keys(self, record: Record) -> list[str]:
        """List the names of fields, where they cannot be edited."""
        if self._result.has_header or FORMATS[str(self._format.options.format)].header == "sheet":
            return []
        return [key for key in map(str, record.document.fields) if not (key.isascii() and key.isidentifier())]

    def _next(self, notes: Iterator[RowNote]) -> RowNote:
        if (note := next(notes, None)) is None:
            raise reads_back_differently(self._result.name)
        return note

    def _search_for(self, record: Record, note: RowNote) -> Search | None:
        """Make a search for the other rows' secrets, without the names that stay in this one."""
        found = self._lookup.in_texts({*self._keys(record), *(passage.text for passage in record.passages)})
        own = {*note.secrets, *map(key_of, note.kept)} if found else ()
        others = {key: secret for key, secret in found.items() if key not in own}
        if not others:
            return None
        whole = [*note.kept, *(secret.replacement for secret in note.secrets.values())]
        return note._replace(secrets=others, spared=[*note.spared, *whole]).search(self._policy)

    def _edit(self, record: Record, note: RowNote, review: Review | None) -> bool:
        if (search := self._search_for(record, note)) is None:
            return False
        for column in self._keys(record):
            if not is_program_key(column, search):
                refuse_leaks(search, column, "header", self._result.name)
        texts = {passage: Text(passage.text) for passage in record.passages}
        found = {text: _found(search, text) for text in texts.values()}
        present = list(dict.fromkeys(secret for each in found.values() for _, secret in each))
        if not present:
            return False
        taken = {secret.replacement for secret in note.secrets.values()}
        replacements = self._replacements(present, list(found), taken)
        for passage, text in texts.items():
            masks = [_mask(text, *each, replacements) for each in found[text]]
            for start, end, new in edits_for(passage.text, masks):
                passage.replace(start, end, new)
            self._result.masks += len(masks)
            if review and masks and all(shown.kind != passage.kind for shown in review.passages):
                review.passages.append(Shown(passage.kind, passage.text, [], [], []))
        for shown in review.passages if review else ():
            _show(shown, search, replacements)
        return True

    def _replacements(
        self, secrets: Sequence[Secret], texts: Sequence[Text], taken: Collection[str]
    ) -> dict[Secret, str]:
        """Choose masks, numbered on from the row's own masks, so that two people do not become one."""
        styler = Styler(self._policy, texts, taken)
        entities = {
            secret: Entity(secret.value, secret.kind, 1.0, None)
            for secret in secrets
            if secret.kind in self._policy.labels
        }
        masks = styler.for_entities(list(entities.values()))
        return {
            secret: masks[entities[secret]] if secret in entities else secret.unnumbered for secret in secrets
        }

    def _search_again(self, staged: Path, changed: Sequence[int]) -> None:
        notes, name = self._notes.written(), self._result.name
        rows = (record for record in self._format.open(staged).records() if not record.is_frame)
        for is_changed in changed:
            record, note = next(rows, None), self._next(notes)
            if record is None:
                raise reads_back_differently(name)
            if is_changed and (search := self._search_for(record, note)):
                for passage in record.passages:
                    refuse_leaks(search, passage.text, passage.kind, name)


def _found(search: Search, text: Text) -> list[tuple[Mask, Secret]]:
    """Find secrets, in order and without overlaps. Where two meet, all that either covers goes."""
    secrets = {secret.at(start, end): secret for start, end, secret in search.occurrences(text.closed)}
    return [(place._replace(start=start), secrets[place]) for start, place in cover(secrets)]


def _mask(text: Text, place: Mask, secret: Secret, replacements: dict[Secret, str]) -> Mask:
    start, end = text.in_value(place.start, place.end)
    written, new = text.value[start:end], replacements[secret]
    return place._replace(start=start, end=end, text=written, replacement=new, source="another row")


def _show(shown: Shown, search: Search, replacements: dict[Secret, str]) -> None:
    """Add the new masks to the report, which has the row as it was before any mask."""
    text = Text(shown.text)
    masks = (_mask(text, *each, replacements) for each in _found(search, text) if each[1] in replacements)
    shown.masks.extend(keep_first(masks, [mask[:2] for mask in shown.masks]))
    shown.masks.sort()
