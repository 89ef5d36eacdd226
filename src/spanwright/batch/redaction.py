"""``redact`` in many processes, and taken up again after a crash."""

import json
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from uuid import uuid4

import msgspec

from spanwright.apps.redaction import FileResult, Redactor, Summary, redact_file
from spanwright.apps.redaction.case_files import CaseFile, Survey, case_of, survey
from spanwright.apps.redaction.files.sharing import SharedSecrets, share
from spanwright.apps.redaction.publishing.ledger import state_path
from spanwright.apps.redaction.publishing.run import Publication, WrongOutput
from spanwright.batch.journal import Journal, batch_results, open_journal, warn
from spanwright.batch.keys import key_of, model_key
from spanwright.batch.results import BatchResult, Observer, ProgressEvent
from spanwright.batch.work import Failure, WorkBatch, WorkItem, absent, goes_whole, opened, pack
from spanwright.errors import InputError
from spanwright.formats.chunks import FileChunk, blocks_of, whole
from spanwright.formats.detection import format_of
from spanwright.formats.options import ReadOptions
from spanwright.formats.reader import split
from spanwright.io.files import InputFile
from spanwright.io.paths import Inputs, as_paths, digest_of
from spanwright.io.pool import PerProcess, in_order
from spanwright.model.loading import load
from spanwright.model.recogniser import warm_up
from spanwright.text.document import Document

_WORK_VERSION = 4  # Unfinished work of another version is done again.


@dataclass(frozen=True)
class Redacting:
    """Redacts a batch of files. Its result's data is a line of JSON for each ``FileResult``."""

    redactor: PerProcess[Redactor]
    folder: Path
    review: bool
    cases: Mapping[str, CaseFile]

    def __call__(self, parts: list[WorkItem]) -> BatchResult:
        results = [self._redact(part) for part in parts]
        return BatchResult(
            b"".join(map(_line, results)),
            sum(result.documents for result in results),
            sum(result.characters for result in results),
            [error for result in results for error in result.errors],
            [f"{where}: {reason}" for result in results for where, reason in result.withheld],
            files={
                path: digest_of(Path(path))
                for result in results
                for path in (*result.staged, result.rows)
                if path
            },
        )

    def _redact(self, part: WorkItem) -> FileResult:
        if isinstance(part, Failure):
            may_pass = part.is_storage_fault
            return FileResult(part.name, errors=[part.message], is_broken=True, has_passing_fault=may_pass)
        assert isinstance(part, FileChunk)
        redactor = self.redactor.value.in_case(self.cases.get(case_of(part.id) or "", {}))
        result = redact_file(redactor, part.source(), part.options, self.folder, review=self.review)
        if isinstance(part.content, Path) and part.content.parent == self.folder:
            part.content.unlink()
        return result


@dataclass(frozen=True)
class Surveying:
    """Finds the people and identifiers in a batch of files, and gives them with each file's case."""

    redactor: PerProcess[Redactor]

    def __call__(self, parts: list[WorkItem]) -> list[tuple[str, list[Survey]]]:
        return [
            (case, survey(self.redactor.value, part.source(), part.options))
            for part in parts
            if isinstance(part, FileChunk) and (case := case_of(part.id))
        ]


@dataclass(frozen=True)
class Sharing:
    """Gives each portion of a table the secrets of the others. A part's text is the line of its result."""

    redactor: PerProcess[Redactor]
    secrets: SharedSecrets

    def __call__(self, parts: list[WorkItem]) -> BatchResult:
        shared = BatchResult()
        for result in _results(part.text.encode() for part in parts if isinstance(part, Document)):
            known = len(result.errors)
            share(self.redactor.value.policy, result, self.secrets)
            shared.data += _line(result)
            shared.errors += result.errors[known:]
        return shared


def _line(result: FileResult) -> bytes:
    return json.dumps(msgspec.to_builtins(result)).encode() + b"\n"


def _results(lines: Iterable[bytes]) -> Iterator[FileResult]:
    return (msgspec.convert(json.loads(line), FileResult) for line in lines)


def _redactor(
    model: str, labels: Mapping[str, str], policy: str | None, style: str | None, corrections: Path | None
) -> Redactor:
    return Redactor(load(model, labels), policy, style=style, corrections=corrections)


class RedactionRun:
    def __init__(
        self,
        model: str,
        policy: str | None,
        style: str | None,
        corrections: Path | None,
        labels: Mapping[str, str] | None = None,
    ) -> None:
        self._redactor = PerProcess(partial(_redactor, model, labels or {}, policy, style, corrections))
        self._model_key = key_of(model_key(model), labels or {})

    def publish(
        self,
        inputs: Inputs,
        options: ReadOptions,
        output: Path,
        report: Path | None,
        table: Path | None,
        jobs: int,
        observe: Observer,
        case_folders: bool = False,
    ) -> Summary:
        redactor = self._redactor.value
        publication = Publication(redactor, inputs, options, output, report, table)
        options = publication.options
        warm_up(redactor.model)
        cases = publication.case_files(self._survey(inputs, publication, jobs)) if case_folders else {}
        settings = key_of(
            _WORK_VERSION,
            self._model_key,
            redactor.policy,
            redactor.corrections,
            publication.needs_reviews,
            cases,
        )
        with (
            _work_folder(output) as folder,
            open_journal(folder, settings, output, absent(inputs)) as journal,
        ):
            sources = (each for each in opened(inputs, options) if _is_wanted(each, publication))
            work = Redacting(self._redactor, folder, publication.needs_reviews, cases)

            def on_error(error: str) -> None:
                observe(ProgressEvent(BatchResult(errors=[error]), 0, is_reused=False))

            final_path = cache(partial(self._share, journal, jobs, on_error))
            with closing(
                batch_results(work, pack(_parts(sources, options, folder)), jobs, journal, observe)
            ) as done:
                redacted = (result for batch in done for result in _results(batch.data.splitlines()))
                try:
                    return publication.run(redacted, lambda: _saved_results(final_path()), on_error)
                except WrongOutput:
                    journal.is_worth_keeping = False  # No run to this output can succeed.
                    raise

    def _survey(
        self, inputs: Inputs, publication: Publication, jobs: int
    ) -> Iterator[tuple[str, list[Survey]]]:
        """Read the files of all cases once, before any is redacted."""
        sources = (
            each
            for each in opened(
                [path for path in as_paths(inputs) if path.is_dir() or path.is_file()], publication.options
            )
            if isinstance(each, InputFile) and case_of(each.id) and not publication.is_setting(each)
        )
        with tempfile.TemporaryDirectory(prefix="spanwright-") as copies:
            batches = pack(_parts(sources, publication.options, Path(copies)))
            with closing(in_order(Surveying(self._redactor), batches, jobs)) as done:
                yield from (each for _, surveyed in done for each in surveyed)

    def _share(self, journal: Journal, jobs: int, on_error: Callable[[str], None]) -> Path:
        """Let the portions of each table share their secrets, and return the file of the final results."""
        if not any(result.rows for result in _results(journal.lines())):
            return journal.data_path
        path = journal.folder / "shared"
        secrets = SharedSecrets(path)
        secrets.gather(self._redactor.value.policy, _results(journal.lines()))
        batches = (WorkBatch([Document(line.decode())], "", len(line)) for line in journal.lines())
        with (
            path.open("wb") as lines,
            closing(in_order(Sharing(self._redactor, secrets), batches, jobs)) as done,
        ):
            for _, shared in done:
                lines.write(shared.data)
                for error in shared.errors:
                    on_error(error)
        return path


def _saved_results(path: Path) -> Iterator[FileResult]:
    with path.open("rb") as lines:
        yield from _results(lines)


def _is_wanted(source: InputFile | Failure, publication: Publication) -> bool:
    return isinstance(source, Failure) or publication.wants(source)


@contextmanager
def _work_folder(output: Path) -> Iterator[Path]:
    """Give a folder for unfinished work. It holds real names, so it is far from what is published."""
    folder = Path(os.path.realpath(state_path(output, ".work")))
    existing = next(path for path in folder.parents if os.path.exists(path))  # noqa: PTH110
    if existing.is_dir() and os.access(existing, os.W_OK) and not folder.is_relative_to(output.resolve()):
        yield folder
        return
    warn(f"No work can be kept in {folder.parent}, so this run cannot be taken up again. Set XDG_STATE_HOME.")
    with tempfile.TemporaryDirectory(prefix="spanwright-") as temporary:
        yield Path(temporary, "work")


def _parts(sources: Iterable[InputFile | Failure], options: ReadOptions, folder: Path) -> Iterator[WorkItem]:
    for source in sources:
        if isinstance(source, Failure):
            yield source
            continue
        try:
            if goes_whole(source):
                yield whole(source, options)
            elif chunks := split(source, options):
                yield from chunks
            else:
                settled = replace(options, format=format_of(source, options))
                yield FileChunk(source.name, source.id, settled, source.path or _copied(source, folder))
        except InputError as error:
            yield Failure.of(error, source.name)


def _copied(source: InputFile, folder: Path) -> Path:
    """Copy an input to the folder, since a worker cannot read this process's pipe or zip."""
    path = folder / uuid4().hex
    with path.open("wb") as copy:
        copy.writelines(blocks_of(source))
    return path
