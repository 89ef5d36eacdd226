"""Redact one file into a private folder, and search the result again."""

import hashlib
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import chain, count
from pathlib import Path, PurePosixPath
from typing import IO
from uuid import uuid4

import regex

from spanwright.apps.redaction.corrections import file_names
from spanwright.apps.redaction.doubts import find_cautions, find_doubts
from spanwright.apps.redaction.files.hashing import buckets_of, merged, sketch_of
from spanwright.apps.redaction.files.last_search import refuse_leftovers
from spanwright.apps.redaction.files.reading import LONGEST_COLUMN_NAME, RecordReader, is_setting
from spanwright.apps.redaction.files.results import FileResult, Review, Shown
from spanwright.apps.redaction.files.sharing import is_program_key, share_within
from spanwright.apps.redaction.files.staging import (
    Notes,
    StagedFormat,
    faults_fail,
    faults_refuse,
    note_of,
    reads_back_differently,
)
from spanwright.apps.redaction.planning.entities import PATTERN_SCORE
from spanwright.apps.redaction.planning.finder import key_of
from spanwright.apps.redaction.planning.plan import UNLIKELY, RedactionPlan
from spanwright.apps.redaction.planning.search import CORRECTION, GUESS, Mask, Search, Secret
from spanwright.apps.redaction.planning.texts import Text
from spanwright.apps.redaction.redactor import Redactor, edits_for, refuse_leaks
from spanwright.errors import InputError
from spanwright.formats import ReadOptions
from spanwright.formats.catalog import FORMATS
from spanwright.formats.editable import Editable, Passage, Record, open_editable
from spanwright.formats.passages import EscapedPassage, apply_edits
from spanwright.io.atomic import not_writable
from spanwright.io.files import InputFile

_SUFFIX = regex.compile(r"(?i)(?:\.[a-z][a-z0-9]{0,7})?(?:\.gz)?$")
_NOT_IN_NAMES = regex.compile(r"[/\ud800-\udfff]")
_IN_LETTERS = regex.compile(r"\p{Lu}[\p{LC}.,'’-]++(?: [\p{LC}.,'’-]++)+$")


def redact_file(
    redactor: Redactor, source: InputFile, options: ReadOptions, staging: Path, *, review: bool = False
) -> FileResult:
    """Redact one input into the private folder ``staging``, and search the result again.

    ``options`` say how ``source`` is read, and ``review`` keeps what the report needs. Bad input is recorded
    in the result, and leaves nothing in ``staging``. A portion of a file is ready only when ``sharing.share``
    has given it the secrets of the others.
    """
    result = FileResult(source.name, source.id)
    staged = staging / uuid4().hex
    notes, records = Notes(staged.with_suffix(".rows")), 0
    with faults_fail(result):
        file = open_editable(source, replace(options, needs_text=False))
        result.path, result.format = _legible(file.output_id), file.format
        result.has_header = FORMATS[file.format].header == "first row"
        rewriting = _Rewriting(redactor, file, result, review)
        rewriting.run(staged, notes)
        result.rows, records = str(notes.path), rewriting.records
    if result.documents:
        result.staged = [str(staged)]
    else:
        result.forget_output()
    if not source.is_chunk:
        if records > 1 or (records and result.has_header):
            share_within(redactor.policy, result)
        result.rows = ""
    for path in (notes.path, staged, *map(staged.with_suffix, (".shared", ".headed"))):
        if str(path) not in (*result.staged, result.rows):
            path.unlink(missing_ok=True)
    return result


def plans_of(
    redactor: Redactor, source: InputFile, options: ReadOptions
) -> Iterator[tuple[list[Text], RedactionPlan]]:
    """Yield the texts and the plan of each record that can be read, and write nothing."""
    result = FileResult(source.name, source.id)
    with faults_fail(result):  # They are reported when the file is redacted.
        file = open_editable(source, replace(options, needs_text=False))
        result.path = _legible(file.output_id)
        yield from _Rewriting(redactor, file, result, review=False).plans()


@contextmanager
def _private(path: Path) -> Iterator[IO[bytes]]:
    """Make a file that only its owner can read. Nothing reads it unfinished, so it need not be atomic."""
    try:
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as stream:
            yield stream
    except OSError as error:
        raise not_writable(path, error) from None


def _legible(path: str) -> str:
    """Undo the escapes in a download's path (%E7%8E%8B for 王), and replace undecodable bytes."""
    parts = (EscapedPassage("path", part).text for part in path.split("/"))
    return "/".join(_NOT_IN_NAMES.sub("_", part).lstrip(".") or "_" for part in parts)


def split_suffix(name: str) -> tuple[str, str]:
    suffix = _SUFFIX.search(name)
    return (name[: suffix.start()], suffix[0]) if suffix else (name, "")


class _Rewriting:
    def __init__(self, redactor: Redactor, file: Editable, result: FileResult, review: bool) -> None:
        self._redactor, self._file, self._result, self._review = redactor, file, result, review
        self._conventions = redactor.policy.conventions
        self.records = 0
        *folders, name = PurePosixPath(result.path).parts
        stem, self._suffix = split_suffix(name)
        self._path = [Text(part, is_path=True) for part in (*folders, stem)]
        self._digest = hashlib.sha256(ascii(file.source.id).encode())
        source, folder = file.source, redactor.working_folder
        self._file_names = file_names(source.name, source.id, folder) if redactor.corrections else []
        self._frame_search: Search | None = None
        self._checked_columns: set[str] = set()
        self._header_fault: InputError | None = None
        self._reader = RecordReader(redactor)

    def run(self, staged: Path, notes: Notes) -> None:
        result = self._result
        with _private(staged) as stream, _private(notes.path) as noted:

            def edit(record: Record) -> None:
                if not self.records:  # Only now is the encoding of a long text settled.
                    Notes.write(noted, StagedFormat.of_output(self._file))
                self.records += 1
                with faults_refuse(result, record.where):
                    self._edit(record, noted)

            written = self._file.rewrite(edit, stream, lambda error: result.errors.append(str(error)))
        if self._header_fault:
            result.is_refused = True
            raise self._header_fault
        if not written.kept and not written.dropped and not self._file.source.is_chunk:
            raise InputError(f"{result.name}: it holds no documents.")
        if written.kept:
            with faults_refuse(result, result.name):
                self._search_again(staged, notes)
        result.documents, result.removed = written.kept, written.removed

    def plans(self) -> Iterator[tuple[list[Text], RedactionPlan]]:
        for record in self._file.records(lambda error: None):
            texts = self._texts(record)
            with suppress(InputError):
                yield list(texts.values()), self._plan(record, texts)

    def _edit(self, record: Record, noted: IO[bytes]) -> None:
        if record.is_frame and self._result.has_header:
            # A title needs the names in the rows below it, whose errors are reported when they are edited.
            for row in self._file.records(lambda error: None):
                if not row.is_frame:
                    self._plan(row, self._texts(row))
        texts = self._texts(record)
        self._identify(record, texts)
        self._result.read_by_ocr |= record.main.read_by_ocr
        plan = self._plan(record, texts)
        is_written = False
        try:
            self._apply(record, texts, plan)
            is_written = not (record.dropped or record.is_frame)
        finally:  # The names in a row that is left out must not stay in the others either.
            Notes.write(noted, note_of(plan.search, plan.spared, texts.values(), is_written=is_written))

    def _apply(self, record: Record, texts: dict[Passage, Text], plan: RedactionPlan) -> None:
        result, search = self._result, plan.search
        found = (key for key, each in search.secrets.items() if each.is_sure and each.source != CORRECTION)
        if not record.is_frame:
            result.people |= buckets_of([*found, *map(key_of, search.kept)])
        self._check_corrections(record, texts.values(), plan)
        if plan.withheld:
            result.withheld.append((record.where, plan.withheld))
            record.drop()
            return
        masks = {text: plan.masks(text) for text in texts.values()}
        if not record.is_frame:
            unread = (_without_foreign_names(each.text, masks[texts[each]]) for each in _content(record))
            self._redactor.refuse_unreadable(unread, record.where)
        for passage, text in texts.items():
            for start, end, new in edits_for(passage.text, masks[text]):
                passage.replace(start, end, new)
        for kind, edited in {(passage.kind, passage.edited) for passage in texts}:
            refuse_leaks(plan.search, edited, kind, record.where)
        try:
            headings = self._check_columns(record, plan)
        except InputError as error:
            if FORMATS[self._file.format].header not in ("first row", "schema"):
                raise
            self._header_fault, headings = self._header_fault or error, []
        if not result.has_header:  # A CSV file's is changed when all its rows are known.
            record.renamed = result.headings

        is_first = not (record.is_frame or result.own_name)
        if record.is_frame:
            self._frame_search = plan.search
        elif is_first:
            self._name_output(plan)
        if self._review:
            kinds = {text: passage.kind for passage, text in texts.items()}
            shown = [_shown(kinds[text], text, masks[text], plan) for text in masks] + headings
            shown += [
                _shown("path", text, plan.masks(text), plan)
                for text in self._path
                if is_first and plan.guesses(text)
            ]
            cautions = tuple(find_cautions(masks, plan))
            result.reviews.append(Review(record.where, [*filter(_is_read, shown)], record.is_frame, cautions))
        result.masks += sum(len(masks[text]) for text in texts.values())
        result.characters += len(record.main.text)

    def _name_output(self, plan: RedactionPlan) -> None:
        """Clean the file's own name. Folders are cleaned when the names in all files are known."""
        *folders, stem = self._path
        self._result.own_name = (
            apply_edits(stem.value, edits_for(stem.value, plan.masks(stem))) + self._suffix
        )
        for guess in (guess for folder in folders for guess in plan.guesses(folder)):
            if guess.replacement != guess.text:
                self._result.guessed[guess.text] = guess.replacement

    def _check_corrections(self, record: Record, texts: Collection[Text], plan: RedactionPlan) -> None:
        """Check the corrections that name this row. Those that name a file wait until it has been read."""
        result, corrections, index = self._result, self._redactor.corrections, self._redactor.correction_index
        naming = index.naming(self._names(record))
        found = index.found_in(text.closed for text in (*dict.fromkeys(texts), *self._path))
        result.named_by |= naming
        result.met |= found & (naming | index.general)
        of_row = naming - index.naming(self._file_names)
        result.met |= of_row  # So that no more than this row fails for them.
        if not plan.withheld:
            result.passed_by |= {
                place
                for place in found - naming - index.general
                if key_of(corrections[place].text) not in plan.search.secrets
            }
            index.refuse_unmet(of_row, found, record.where)

    def _identify(self, record: Record, texts: dict[Passage, Text]) -> None:
        result = self._result
        self._digest.update(ascii([text.value for text in texts.values()]).encode())
        result.fingerprint = self._digest.hexdigest()
        if not record.is_frame:
            pattern = self._conventions.case_number
            numbers = (pattern.search(text.closed) for text in texts.values()) if pattern else ()
            if number := next(filter(None, numbers), None):
                result.case_numbers.add(number[0])
            result.sketch = merged(result.sketch, sketch_of_record(record))

    def _texts(self, record: Record) -> dict[Passage, Text]:
        return self._reader.texts(record, self._checked_columns)

    def _plan(self, record: Record, texts: dict[Passage, Text]) -> RedactionPlan:
        known = self._result.secrets if record.is_frame else None
        plan = self._plan_of(record, [*dict.fromkeys(texts.values()), *self._path], known)
        for key, secret in plan.search.secrets.items():
            known_score = self._result.secrets.setdefault(key, secret).score
            if (secret.score or 0) > (known_score or 0):
                self._result.secrets[key] = secret
        return plan

    def _plan_of(
        self, record: Record, texts: list[Text], known: dict[str, Secret] | None = None
    ) -> RedactionPlan:
        try:
            return self._redactor.plan(texts, self._names(record), known)
        except InputError as error:
            raise type(error)(f"{record.where}: {error}") from None

    def _names(self, record: Record) -> list[str]:
        """List all that a clerk might call a document."""
        row = record.where.removeprefix(self._file.source.name)
        rows = [name + row for name in self._file_names] if row else []
        return [record.where, str(record.document.id), *rows, *self._file_names]

    def _check_columns(self, record: Record, plan: RedactionPlan) -> list[Shown]:
        """Check the names of columns, and return those in which something was guessed, for the report.

        A guess is masked where it stands. Anything surer is refused, since in a table without a header
        the names of columns are a row.
        """
        columns = [str(name) for name in record.document.fields]
        new = [column for column in columns if column not in self._checked_columns]
        if FORMATS[self._file.format].header == "sheet":
            self._checked_columns.update(new)
            return []
        for column in columns:
            is_heading = self._result.has_header and len(column) <= LONGEST_COLUMN_NAME
            if not (is_heading or is_program_key(column, plan.search)):
                refuse_leaks(plan.search, column, "header", record.where)
        if not new:
            return []
        texts = [
            Text(name)
            if len(name) > LONGEST_COLUMN_NAME
            else Text(name, is_prose=" " in name or not name.isascii(), is_heading=True)
            for name in new
        ]
        found = self._plan_of(record, texts)
        masks, labels = {text: found.masks(text) for text in texts}, self._redactor.policy.labels
        names = []
        for text in texts:
            for mask in masks[text]:
                is_name = mask.kind in (*labels, GUESS, CORRECTION)
                if text.is_heading and is_name:
                    self._rename(
                        text.value, apply_edits(text.value, edits_for(text.value, masks[text])), columns
                    )
                elif mask.score is None or mask.score >= PATTERN_SCORE or mask.kind == GUESS:
                    names.append(mask.text)
        if names:
            raise InputError(
                f"{record.where}: not written, since {names[0]!r} stands in the name of a field. "
                "Give the table a header, rename the field, or keep the word by a correction."
            )
        self._checked_columns.update(new)
        return [_shown("heading", text, masks[text], found) for text in texts]

    def _rename(self, column: str, new: str, columns: Collection[str]) -> None:
        """Note a column's new name. Two keys may not become one, which would lose a value."""
        headings = self._result.headings
        taken = () if self._result.has_header else {*columns, *self._checked_columns, *headings.values()}
        names = chain([new], (f"{new}{number}" for number in count(2)))
        headings.setdefault(column, next(name for name in names if name not in taken))

    def _search_again(self, staged: Path, notes: Notes) -> None:
        """Read the saved bytes as a stranger would, so that a fault in writing them is caught too."""
        name = self._result.name
        searches = (note.search(self._redactor.policy) for note in notes.written())
        output = StagedFormat.of_output(self._file).open(staged)
        for record in output.records():
            search = self._frame_search if record.is_frame else next(searches, None)
            if search is None:
                raise reads_back_differently(name)
            for kind, text in {(passage.kind, passage.text) for passage in record.passages}:
                refuse_leaks(search, text, kind, name)
        if next(searches, None) is not None:
            raise reads_back_differently(name)
        searches = (note.search(self._redactor.policy) for note in notes.written())
        refuse_leftovers(output, chain(searches, filter(None, [self._frame_search])))


def _shown(kind: str, text: Text, masks: list[Mask], plan: RedactionPlan) -> Shown:
    stay = [guess._replace(kind=UNLIKELY) for guess in plan.guesses(text) if guess.replacement == guess.text]
    left = [*stay, *plan.left(text)]
    doubts = find_doubts(text, plan, masks, left)
    return Shown(kind, text.value, masks, [mask for mask in left if mask.kind != UNLIKELY], doubts)


def _is_read(shown: Shown) -> bool:
    """Tell whether a person should see a passage: all do but styles and settings with nothing found."""
    if shown.kind == "text" or shown.masks or shown.left or shown.doubts:
        return True
    is_empty = shown.text.strip() in ("", "true", "false")
    return not (is_empty or shown.kind == "heading" or is_setting(shown.kind, shown.text))


def sketch_of_record(record: Record) -> list[int]:
    return sketch_of("".join("".join(each.text for each in _content(record)).split()))


def _content(record: Record) -> list[Passage]:
    """List a document's text, or a row's values, without styles and settings."""
    fields = (each for each in record.others if each.kind.startswith("field ") and each.kind != "field code")
    return [record.main, *fields]


def _without_foreign_names(text: str, masks: list[Mask]) -> str:
    """Take out the names in an alphabet that are masked, so that a row is not unreadable for their sake."""
    return apply_edits(text, [(mask.start, mask.end, " ") for mask in masks if _IN_LETTERS.match(mask.text)])
