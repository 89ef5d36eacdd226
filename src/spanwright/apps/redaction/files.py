"""Redact one file into a private folder, and search the result again."""

import hashlib
import json
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple
from uuid import uuid4

import regex

from spanwright.apps.redaction.corrections import corrections_for, document_key
from spanwright.apps.redaction.finder import Finder
from spanwright.apps.redaction.people import Text
from spanwright.apps.redaction.plan import Plan
from spanwright.apps.redaction.redactor import Redactor, edits_for, refuse_leaks, timeouts_fail
from spanwright.apps.redaction.search import Mask, Search, Secret
from spanwright.errors import InputError
from spanwright.formats import ReadOptions
from spanwright.formats.editable import Editable, Passage, Record, Source, open_editable
from spanwright.formats.files import atomic_write
from spanwright.formats.passages import EscapedPassage, apply_edits

# Passages that are mostly styles and settings, which the model would misread in an alphabet.
_MACHINERY = regex.compile(
    r"attribute (?!alt|title|content|descr|tooltip|string|displayText|value|data-|aria-|placeholder)"
    r"|style|script|field code|link target|property (?:Template|Application)"
)
_SUFFIX = regex.compile(r"(?i)(?:\.[a-z][a-z0-9]{0,7})?(?:\.gz)?$")
_NOT_IN_NAMES = regex.compile(r"[/\ud800-\udfff]")
_CASE_NUMBER = regex.compile(r"[(\[〔]\d{4}[)\]〕]\p{Han}[\p{Han}\d()]{1,20}?\d(?=[号號之-])")
_LONGEST_COLUMN_NAME = 30
_SEARCH_BYTES = 1_000_000  # Past this, the rows' secrets wait for the second search in a file without a name.
_TITLES_COME_FIRST = ("csv", "tsv")
_SHARED_HEADER = (*_TITLES_COME_FIRST, "parquet")


class Shown(NamedTuple):
    """A passage as the report shows it."""

    kind: str
    text: str
    masks: list[Mask]
    left: list[Mask]


class Review(NamedTuple):
    document: str  # Its name in a corrections file.
    passages: list[Shown]


@dataclass
class FileResult:
    """What came of a file, or of a portion of its rows. It holds real names.

    What is staged is ready to publish, under a name cleaned from ``path``.
    """

    name: str
    case_numbers: set[str] = field(default_factory=set)  # The first of each document, or "".
    fingerprint: str = ""  # Of its name and all its text.
    staged: list[str] = field(default_factory=list)  # The path of a file for each portion.
    has_header: bool = False  # Then each portion begins with it.
    is_broken: bool = False  # By a fault that is no single row's, so nothing of the file is published.
    path: str = ""
    own_name: str = ""  # The last part of the path, with the masks of the file's first document.
    documents: int = 0
    characters: int = 0
    masks: int = 0
    removed: dict[str, int] = field(default_factory=dict)
    withheld: list[tuple[str, str]] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    secrets: dict[str, Secret] = field(default_factory=dict)
    corrected: set[str] = field(default_factory=set)  # The documents of the corrections that were met.
    reviews: list[Review] = field(default_factory=list)

    def extend(self, portion: "FileResult") -> None:
        """Take in the next portion of the same file, without its secrets and reviews."""
        joined = self.fingerprint + portion.fingerprint
        self.fingerprint = hashlib.sha256(joined.encode()).hexdigest() if self.fingerprint else joined
        self.path, self.own_name = self.path or portion.path, self.own_name or portion.own_name
        self.case_numbers |= portion.case_numbers
        self.corrected |= portion.corrected
        self.staged += portion.staged
        self.has_header |= portion.has_header
        self.is_broken |= portion.is_broken
        self.documents += portion.documents
        self.characters += portion.characters
        self.masks += portion.masks
        self.removed = Counter(self.removed) + Counter(portion.removed)
        self.withheld += portion.withheld
        self.errors += portion.errors
        if self.is_broken:
            self.forget_output()

    def forget_output(self) -> None:
        self.staged, self.reviews, self.removed = [], [], {}
        self.documents = self.characters = self.masks = 0


def redact_file(
    redactor: Redactor, source: Source, options: ReadOptions, staging: Path, *, review: bool = False
) -> FileResult:
    """Bad input is recorded in the result, and leaves nothing in ``staging``."""
    result = FileResult(source.name)
    staged = staging / uuid4().hex
    try:
        with timeouts_fail(source.name):
            file = open_editable(source, replace(options, needs_text=False))
            result.path = _legible(file.output_id)
            result.has_header = file.format in _TITLES_COME_FIRST
            with tempfile.SpooledTemporaryFile(_SEARCH_BYTES, dir=str(staging)) as searches:
                _Rewriting(redactor, file, result, review, searches).run(staged)
    except InputError as error:
        result.errors.append(str(error) if source.name in str(error) else f"{source.name}: {error}")
        result.is_broken = True
    if result.documents and not result.is_broken:
        result.staged = [str(staged)]
    else:
        staged.unlink(missing_ok=True)
        result.forget_output()
    return result


def _legible(path: str) -> str:
    """Downloads are often saved with %E7%8E%8B for 王, and unzipped with names in another encoding."""
    parts = (EscapedPassage("path", part).text for part in path.split("/"))
    return "/".join(_NOT_IN_NAMES.sub("_", part).lstrip(".") or "_" for part in parts)


def split_suffix(name: str) -> tuple[str, str]:
    suffix = _SUFFIX.search(name)
    return (name[: suffix.start()], suffix[0]) if suffix else (name, "")


class _Rewriting:
    def __init__(
        self, redactor: Redactor, file: Editable, result: FileResult, review: bool, searches: IO[bytes]
    ) -> None:
        self._redactor, self._file, self._result, self._review = redactor, file, result, review
        *folders, name = PurePosixPath(result.path).parts
        stem, self._suffix = split_suffix(name)
        self._path = [Text(part, is_path=True) for part in (*folders, stem)]
        self._digest = hashlib.sha256(ascii(file.source.id).encode())
        self._searches = searches
        self._frame_search: Search | None = None
        self._checked_columns: set[str] = set()
        self._header_fault: InputError | None = None
        self._corrected = {document_key(each.document) for each in redactor.corrections if each.document}

    def run(self, staged: Path) -> None:
        result = self._result
        with atomic_write(staged, 0o600) as stream:
            outcome = self._file.rewrite(
                self._edit_in_time, stream, lambda error: result.errors.append(str(error))
            )
        if self._header_fault:
            raise self._header_fault
        if not outcome.kept and not outcome.dropped and not self._file.source.is_portion:
            raise InputError(f"{result.name}: it holds no documents.")
        if outcome.kept:
            self._search_again(staged)
        result.documents, result.removed = outcome.kept, outcome.removed

    def _edit_in_time(self, record: Record) -> None:
        with timeouts_fail(record.where):
            self._edit(record)

    def _edit(self, record: Record) -> None:
        result = self._result
        if record.is_frame and self._file.format in _TITLES_COME_FIRST:
            # A title needs the names in the rows below it, whose errors are reported when they are edited.
            for row in self._file.records(lambda error: None):
                if not row.is_frame:
                    self._plan(row, self._texts(row))
        texts = self._texts(record)
        self._identify(record, texts.values())
        plan = self._plan(record, texts)
        if plan.withheld:
            result.withheld.append((record.where, plan.withheld))
            record.drop()
            return
        masks = {text: plan.masks(text) for text in texts.values()}
        for passage, text in texts.items():
            for start, end, new in edits_for(passage.text, masks[text]):
                passage.replace(start, end, new)
        for kind, edited in {(passage.kind, passage.edited) for passage in texts}:
            refuse_leaks(plan.search, edited, kind, record.where)
        try:
            self._check_columns(record, plan)
        except InputError as error:
            if self._file.format not in _SHARED_HEADER:
                raise
            self._header_fault = self._header_fault or error

        if record.is_frame:
            self._frame_search = plan.search
        else:
            if not result.own_name:
                stem = self._path[-1]
                result.own_name = (
                    apply_edits(stem.value, edits_for(stem.value, plan.masks(stem))) + self._suffix
                )
        if self._review:
            kinds = {text: passage.kind for passage, text in texts.items()}
            shown = [Shown(kinds[text], text.value, masks[text], plan.left(text)) for text in masks]
            worth_showing = [each for each in shown if each.masks or each.left or each.kind == "text"]
            result.reviews.append(Review(self._names(record)[0], worth_showing))
        result.masks += sum(len(masks[text]) for text in texts.values())
        result.characters += len(record.main.text)
        if not record.is_frame:
            self._keep_search(record, plan.search)

    def _keep_search(self, record: Record, search: Search) -> None:
        corrections = corrections_for(self._redactor.corrections, self._names(record))
        spared = [each.text for each in corrections if each.action == "keep"]
        kept = [search.secrets, search.kept, list(search.kept_roles), spared]
        self._searches.write(json.dumps(kept).encode() + b"\n")

    def _kept_searches(self) -> Iterator[Search]:
        self._searches.seek(0)
        for found, kept, roles, spared in map(json.loads, self._searches):
            secrets = {key: Secret(*values) for key, values in found.items()}
            yield Search(self._redactor.policy, secrets, kept, frozenset(roles), Finder(spared))

    def _identify(self, record: Record, texts: Collection[Text]) -> None:
        result = self._result
        self._digest.update(ascii([text.value for text in texts]).encode())
        result.fingerprint = self._digest.hexdigest()
        if not record.is_frame:
            numbers = (_CASE_NUMBER.search(text.closed) for text in texts)
            result.case_numbers.add(next((number[0] for number in numbers if number), ""))

    def _texts(self, record: Record) -> dict[Passage, Text]:
        """Passages that read the same, as most of a page's attributes do, share one text."""
        distinct: dict[tuple[str, str], Text] = {}
        for passage in record.passages:
            if (passage.kind, passage.text) not in distinct:
                fields = self._redactor.policy.fields.items()
                cue = next((cue for cue, pattern in fields if pattern.search(passage.kind)), "")
                is_prose = not (passage.text.isascii() and _MACHINERY.match(passage.kind))
                distinct[passage.kind, passage.text] = Text(passage.text, cue, is_prose)
        return {passage: distinct[passage.kind, passage.text] for passage in record.passages}

    def _plan(self, record: Record, texts: dict[Passage, Text]) -> Plan:
        names = self._names(record)
        known = self._result.secrets if record.is_frame else None
        try:
            plan = self._redactor.plan([*dict.fromkeys(texts.values()), *self._path], names, known)
        except InputError as error:
            raise InputError(f"{record.where}: {error}") from None
        if self._corrected:
            self._result.corrected |= self._corrected & set(map(document_key, names))
        for key, secret in plan.search.secrets.items():
            known_score = self._result.secrets.setdefault(key, secret).score
            if (secret.score or 0) > (known_score or 0):
                self._result.secrets[key] = secret
        return plan

    def _names(self, record: Record) -> list[str]:
        """All that a clerk might call a document, the most exact name first."""
        source = self._file.source
        own = [record.where, str(record.document.id)]
        return [*own, source.name, source.id, PurePosixPath(source.id).name]

    def _check_columns(self, record: Record, plan: Plan) -> None:
        """Names of columns are not edited, and in a table without a header they are a row."""
        columns = [str(name) for name in record.document.fields]
        for column in columns:
            if not column.isascii() or any(map(str.isdigit, column)):
                refuse_leaks(plan.search, column, "header", record.where)
        if new := [column for column in columns if column not in self._checked_columns]:
            texts = [
                Text(name, is_prose=not name.isascii() or len(name) > _LONGEST_COLUMN_NAME) for name in new
            ]
            found = self._redactor.plan(texts, self._names(record))
            for secret in found.search.secrets.values():
                if secret.is_sure:
                    raise InputError(
                        f"{record.where}: not written, since {secret.value!r} stands in the name of a field. "
                        "Give the table a header, rename the field, or keep the word by a correction."
                    )
            self._checked_columns.update(new)

    def _search_again(self, staged: Path) -> None:
        """Read the saved bytes as a stranger would, so that a fault in writing them is caught too."""
        file, name = self._file, self._result.name
        options = file.output_options
        saved = Source(name, file.output_id, lambda: staged.open("rb"), options.encoding)
        if file.source.is_portion:  # Its layout is that of its file, and is not guessed from a few rows.
            saved.is_portion, saved.head = True, file.source.head
        output = open_editable(saved, options)
        searches = self._kept_searches()
        for record in output.records():
            search = self._frame_search if record.is_frame else next(searches, None)
            if search is None:
                raise InputError(f"{name}: not written, since its output reads back differently.")
            for kind, text in {(passage.kind, passage.text) for passage in record.passages}:
                refuse_leaks(search, text, kind, name)
        if next(searches, None) is not None:
            raise InputError(f"{name}: not written, since its output reads back differently.")
