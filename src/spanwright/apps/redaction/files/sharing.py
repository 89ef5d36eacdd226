"""What is found in one row of a table goes from its other rows too.

Each row is first redacted by itself. Then the secrets of all rows are gathered on disk, and the staged file
is searched for them. That takes no model, so it costs a fraction of the first pass.
"""

import codecs
import shutil
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from spanwright.apps.redaction.files.results import FileResult, Review, Shown
from spanwright.apps.redaction.files.shared_secrets import Lookup, SharedSecrets, revealed_by
from spanwright.apps.redaction.files.staging import (
    Notes,
    RowNote,
    faults_fail,
    faults_refuse,
    reads_back_differently,
)
from spanwright.apps.redaction.planning.entities import Entity
from spanwright.apps.redaction.planning.finder import key_of
from spanwright.apps.redaction.planning.search import Mask, Search, Secret
from spanwright.apps.redaction.planning.styles import Styler
from spanwright.apps.redaction.planning.texts import Text
from spanwright.apps.redaction.policy import Policy
from spanwright.apps.redaction.redactor import edits_for, refuse_leaks
from spanwright.errors import InputError
from spanwright.formats.catalog import FORMATS
from spanwright.formats.editable import Record
from spanwright.formats.passages import apply_edits
from spanwright.io.atomic import atomic_write, compressed
from spanwright.io.files import HEAD_BYTES
from spanwright.text.overlaps import cover, keep_first


def is_program_key(key: str, search: Search) -> bool:
    """Tell whether a field's name is a program's, whose ``price`` says nothing of a Mr Price."""
    if not key.isascii() or any(map(str.isdigit, key)):
        return False
    return all(leak.isalpha() for leak in search.leaks(key))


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
    def __init__(self, policy: Policy, result: FileResult, lookup: Lookup) -> None:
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
            self._format.open(first).rewrite(edit, stream, keep_opaque=True)  # There is none left.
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
        texts = {*self._keys(record), *(passage.text for passage in record.passages)}
        others = self._lookup.in_texts(texts, {*note.secrets, *map(key_of, note.kept)})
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
