"""``redact`` in many processes, and taken up again after a crash."""

import json
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from uuid import uuid4

import msgspec

from spanwright.apps.redaction import FileResult, Redactor, Summary, redact_file
from spanwright.apps.redaction.publishing import state_path
from spanwright.apps.redaction.run import Publication, WrongOutput
from spanwright.batch.journal import open_journal, outcomes, warn
from spanwright.batch.keys import key_of, model_key
from spanwright.batch.outcome import Observer, Outcome
from spanwright.batch.pieces import Failure, Part, absent, goes_whole, opened, pack
from spanwright.batch.pool import PerProcess
from spanwright.batch.tagger import warm_up
from spanwright.errors import InputError
from spanwright.formats.files import Inputs, Source, digest_of
from spanwright.formats.portions import Portion, blocks_of, cut_lines, cut_rows, has_lines, row_layout, whole
from spanwright.formats.reader import format_of
from spanwright.formats.reading import ReadOptions
from spanwright.model.folder import load


@dataclass(frozen=True)
class Redacting:
    """The data of its outcome is a line of JSON for each ``FileResult``."""

    redactor: PerProcess[Redactor]
    folder: Path
    review: bool

    def __call__(self, parts: list[Part]) -> Outcome:
        results = [self._redact(part) for part in parts]
        return Outcome(
            b"".join(json.dumps(msgspec.to_builtins(result)).encode() + b"\n" for result in results),
            sum(result.documents for result in results),
            sum(result.characters for result in results),
            [error for result in results for error in result.errors],
            [f"{where}: {reason}" for result in results for where, reason in result.withheld],
            files={path: digest_of(Path(path)) for result in results for path in result.staged},
        )

    def _redact(self, part: Part) -> FileResult:
        if isinstance(part, Failure):
            return FileResult(part.name, errors=[part.message], is_broken=True)
        assert isinstance(part, Portion)
        result = redact_file(
            self.redactor.value, part.source(), part.options, self.folder, review=self.review
        )
        if isinstance(part.content, Path) and part.content.parent == self.folder:
            part.content.unlink()
        return result


def _results(lines: Iterable[bytes]) -> Iterator[FileResult]:
    return (msgspec.convert(json.loads(line), FileResult) for line in lines)


def _redactor(model: str, policy: str, style: str | None, corrections: Path | None) -> Redactor:
    return Redactor(load(model), policy, style=style, corrections=corrections)


class RedactionRun:
    def __init__(self, model: str, policy: str, style: str | None, corrections: Path | None) -> None:
        self._redactor = PerProcess(partial(_redactor, model, policy, style, corrections))
        self._model_key = model_key(model)

    def publish(
        self,
        inputs: Inputs,
        options: ReadOptions,
        output: Path,
        report: Path | None,
        table: Path | None,
        jobs: int,
        observe: Observer,
    ) -> Summary:
        redactor = self._redactor.value
        publication = Publication(redactor, inputs, output, report, table)
        warm_up(redactor.model)
        settings = key_of(self._model_key, redactor.policy, redactor.corrections, publication.needs_reviews)
        with (
            _work_folder(output) as folder,
            open_journal(folder, settings, output, absent(inputs)) as journal,
        ):
            sources = (each for each in opened(inputs, options) if _is_wanted(each, publication))
            pieces = pack(_parts(sources, options, folder))
            work = Redacting(self._redactor, folder, publication.needs_reviews)
            try:
                with closing(outcomes(work, pieces, jobs, journal, observe)) as done:
                    for outcome in done:
                        for result in _results(outcome.data.splitlines()):
                            publication.add(result)
            except WrongOutput:
                journal.is_worth_keeping = False  # No run to this output can succeed.
                raise
            return publication.finish(lambda: _results(journal.lines()))


def _is_wanted(source: Source | Failure, publication: Publication) -> bool:
    return isinstance(source, Failure) or publication.wants(source)


@contextmanager
def _work_folder(output: Path) -> Iterator[Path]:
    """It holds real names, so it is neither in the output nor beside it, where a web server may look."""
    folder = Path(os.path.realpath(state_path(output, ".work")))
    existing = next(path for path in folder.parents if os.path.exists(path))  # noqa: PTH110
    if existing.is_dir() and os.access(existing, os.W_OK) and not folder.is_relative_to(output.resolve()):
        yield folder
        return
    warn(f"No work can be kept in {folder.parent}, so this run cannot be taken up again. Set XDG_STATE_HOME.")
    with tempfile.TemporaryDirectory(prefix="spanwright-") as temporary:
        yield Path(temporary, "work")


def _parts(sources: Iterable[Source | Failure], options: ReadOptions, folder: Path) -> Iterator[Part]:
    for source in sources:
        if isinstance(source, Failure):
            yield source
            continue
        try:
            if goes_whole(source):
                yield whole(source, options)
            elif has_lines(source, format := format_of(source, options)):
                yield from cut_lines(source, options, format)
            elif layout := row_layout(source, replace(options, needs_text=False), format):
                yield from cut_rows(source, options, format, layout)
            else:
                settled = replace(options, format=format)
                yield Portion(source.name, source.id, settled, source.path or _copied(source, folder))
        except InputError as error:
            yield Failure(str(error), source.name)


def _copied(source: Source, folder: Path) -> Path:
    """A worker cannot read from a pipe or a zip that this process has open."""
    path = folder / uuid4().hex
    with path.open("wb") as copy:
        copy.writelines(blocks_of(source))
    return path
