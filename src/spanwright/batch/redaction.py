"""``redact`` in many processes or on a cluster, and taken up again after a crash.

This process reads the inputs and publishes. The workers redact, and go over the results again for whatever
needs the secrets of other rows or files. They see only the work folder, so it makes no difference where
they are.
"""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from uuid import uuid4

from spanwright.apps.redaction import FileResult, Redactor, Summary, redact_file
from spanwright.apps.redaction.case_files import CaseFile, Survey, case_of, survey
from spanwright.apps.redaction.files.shared_secrets import SharedSecrets, revealed_by
from spanwright.apps.redaction.files.sharing import share
from spanwright.apps.redaction.files.staging import from_line, to_line
from spanwright.apps.redaction.policy import Policy
from spanwright.apps.redaction.publishing.ledger import hashed, state_path
from spanwright.apps.redaction.publishing.run import Publication, WrongOutput
from spanwright.batch.cluster import Cluster
from spanwright.batch.journal import Journal, batch_results, open_journal, scratch_folder, warn
from spanwright.batch.keys import digest_of_values, key_of
from spanwright.batch.portions import StoredPortions
from spanwright.batch.ray_session import connected
from spanwright.batch.results import BatchResult, Observer, ProgressEvent
from spanwright.batch.work import Failure, WorkItem, absent, goes_whole, opened, pack
from spanwright.errors import InputError, UsageError
from spanwright.formats.catalog import FORMATS
from spanwright.formats.chunks import FileChunk, blocks_of, whole
from spanwright.formats.detection import format_of
from spanwright.formats.options import ReadOptions
from spanwright.formats.reader import split
from spanwright.io.files import InputFile
from spanwright.io.paths import Inputs, as_paths, digest_of
from spanwright.io.pool import AnyBatch, Results, Value, Work, Workers, count_jobs, in_order
from spanwright.model.recogniser import warm_up

_WORK_VERSION = 5  # Unfinished work of another version is done again.
_SHARE = (
    "Set XDG_STATE_HOME to a folder that every node has at the same path, and run Ray as the same user. "
    "Keep that setting for later runs to this output."
)


@dataclass(frozen=True)
class _SentRedactor:
    """A redactor on its way to a worker. An outside model travels as its name, so it is checked there."""

    redactor: Redactor
    checksum: str

    def get(self) -> Redactor:
        if self.redactor.model.checksum != self.checksum:
            raise UsageError("A worker has another version of the model. Make it the same on every machine.")
        return self.redactor


@dataclass(frozen=True)
class Redacting:
    """Redacts a batch of files. Its result's data is a line of JSON for each ``FileResult``."""

    redactor: _SentRedactor
    folder: Path
    review: bool
    cases: Path | None  # A folder with a file for each case.

    def __call__(self, parts: list[WorkItem]) -> BatchResult:
        results = [self._redact(part) for part in parts]
        return BatchResult(
            b"".join(map(to_line, results)),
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
        redactor = self.redactor.get()
        if self.cases and (case := case_of(part.id)) and (path := self.cases / hashed(case)).exists():
            redactor = redactor.in_case(from_line(path.read_bytes(), CaseFile))
        return redact_file(redactor, part.source(), part.options, self.folder, review=self.review)


def _surveyed(redactor: _SentRedactor, parts: list[WorkItem]) -> list[tuple[str, list[Survey]]]:
    """Find the people and identifiers in a batch of files, and give them with each file's case."""
    return [
        (case, survey(redactor.get(), part.source(), part.options))
        for part in parts
        if isinstance(part, FileChunk) and (case := case_of(part.id))
    ]


def _shared(policy: Policy, secrets: SharedSecrets, result: FileResult) -> tuple[bytes, list[str]]:
    """Give a portion of a table the secrets of the others. Return its new line, and its new errors."""
    known = len(result.errors)
    share(policy, result, secrets)
    return to_line(result), result.errors[known:]


def redact_in_batches(
    redactor: Redactor,
    inputs: Inputs,
    output: Path,
    options: ReadOptions,
    *,
    report: Path | None = None,
    table: Path | None = None,
    case_folders: bool = False,
    jobs: int | None = None,
    ray: str | None = None,
    observe: Observer = lambda event: None,
) -> Summary:
    """Do what ``spanwright redact`` does. ``jobs`` is 0 for every core, and on Ray that is the default."""
    redactor, inputs = copy(redactor), as_paths(inputs)
    workers: Workers = partial(in_order, jobs=1 if jobs is None else count_jobs(jobs))
    redactor.working_folder = str(Path.cwd())
    publication = Publication(redactor, inputs, options, output, report, table)
    warm_up(redactor.model)
    settings = key_of(
        _WORK_VERSION,
        redactor.model.checksum,
        redactor.policy,
        redactor.corrections,
        publication.needs_reviews,
        case_folders,
    )
    with (
        _work_folder(output) as folder,
        open_journal(folder, settings, output, absent(inputs)) as journal,
        scratch_folder(folder) as scratch,
        ExitStack() as stack,
    ):
        if ray is not None:
            workers = Cluster(stack.enter_context(connected(ray, jobs)), scratch, _SHARE)

        def ended_with_the_run(work: Work[Value], batches: Iterable[AnyBatch]) -> Results[AnyBatch, Value]:
            return stack.enter_context(closing(workers(work, batches)))

        run = _Run(redactor, publication, journal, scratch, ended_with_the_run, observe, ray is not None)
        try:
            return run.publish(inputs, case_folders)
        except WrongOutput:
            journal.is_worth_keeping = False  # No run to this output can succeed.
            raise


@dataclass
class _Run:
    redactor: Redactor
    publication: Publication
    journal: Journal
    scratch: Path  # For what a later run cannot use.
    workers: Workers
    observe: Observer
    is_remote: bool  # Then the workers may not see the inputs.

    def publish(self, inputs: list[Path], case_folders: bool) -> Summary:
        redactor = _SentRedactor(self.redactor, self.redactor.model.checksum)
        cases = self.scratch / "cases" if case_folders else None
        cases_key = self._survey(redactor, inputs, cases) if cases else ""
        sources = (
            each
            for each in opened(inputs, self.publication.options)
            if isinstance(each, Failure) or self.publication.wants(each)
        )
        batches = (batch._replace(key=batch.key + cases_key) for batch in pack(self._parts(sources)))
        work = Redacting(redactor, self.journal.folder, self.publication.needs_reviews, cases)
        portions, has_tables = StoredPortions(self.journal.data_path, self.workers), False
        for batch in batch_results(self._work, work, batches, self.journal, self.observe):
            for result in portions.note(batch.data):
                self.publication.add(result)
                has_tables |= bool(result.rows)
        self.journal.close_data()
        if has_tables:
            portions = self._share(portions)
        return self.publication.publish(portions.map, self._report_error)

    def _survey(self, redactor: _SentRedactor, inputs: list[Path], folder: Path) -> str:
        """Read the files of all cases before any is redacted. Store their secrets, and return a digest."""
        sources = (
            each
            for each in opened(
                [path for path in inputs if path.is_dir() or path.is_file()], self.publication.options
            )
            if isinstance(each, InputFile) and case_of(each.id) and not self.publication.is_setting(each)
        )
        done = self._work(partial(_surveyed, redactor), pack(self._parts(sources)))
        cases = self.publication.case_files(each for _, surveyed in done for each in surveyed)
        folder.mkdir()
        for case, secrets in cases.items():
            (folder / hashed(case)).write_bytes(to_line(secrets))
        return digest_of_values(cases)

    def _share(self, portions: StoredPortions) -> StoredPortions:
        """Let the portions of each table share their secrets, which gives each a new result."""
        policy, path = self.redactor.policy, self.scratch / "shared"
        secrets, shared = SharedSecrets(path), StoredPortions(path, self.workers)
        secrets.gather(portions.map(partial(revealed_by, policy)))
        self.publication.start_again()
        with path.open("wb") as stream:
            for batch in portions.by_batch(partial(_shared, policy, secrets)):
                stream.write(data := b"".join(line for line, _ in batch))
                for result in shared.note(data):
                    self.publication.add(result)
                for error in (error for _, errors in batch for error in errors):
                    self._report_error(error)
        return shared

    def _report_error(self, error: str) -> None:
        self.observe(ProgressEvent(BatchResult(errors=[error]), 0, is_reused=False))

    def _work(self, work: Work[Value], batches: Iterable[AnyBatch]) -> Results[AnyBatch, Value]:
        """Have the workers do batches of inputs, and delete the copies that were made for them."""
        for batch, value in self.workers(work, batches):
            for content in (part.content for part in batch.parts if isinstance(part, FileChunk)):
                if isinstance(content, Path) and content.parent == self.scratch:
                    content.unlink()
            yield batch, value

    def _parts(self, sources: Iterable[InputFile | Failure]) -> Iterator[WorkItem]:
        for source in sources:
            try:
                yield from [source] if isinstance(source, Failure) else self._chunks(source)
            except InputError as error:
                yield Failure.of(error, source.name)

    def _chunks(self, source: InputFile) -> Iterator[FileChunk]:
        """Yield a file's content, in chunks if it can be cut, or else a path that the workers can open."""
        options = self.publication.options
        if goes_whole(source):
            yield whole(source, options)
            return
        format, spooled = format_of(source, options), None
        uncut = partial(FileChunk, source.name, source.id, replace(options, format=format))
        if FORMATS[format].binary and not source.path:  # From a pipe or a zip, it would be read into memory.
            spooled = self._copied(source)
            source = uncut(spooled).source()
        if chunks := split(source, options):
            yield from chunks
            if spooled:
                spooled.unlink()
        else:
            yield uncut(spooled or (None if self.is_remote else source.path) or self._copied(source))

    def _copied(self, source: InputFile) -> Path:
        path = self.scratch / uuid4().hex
        with path.open("wb") as stream:
            stream.writelines(blocks_of(source))
        return path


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
