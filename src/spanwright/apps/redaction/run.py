"""Redact files and folders for publication."""

import os
import tempfile
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from spanwright.apps.redaction.corrections import document_key
from spanwright.apps.redaction.files import FileResult, redact_file, split_suffix
from spanwright.apps.redaction.finder import key_of
from spanwright.apps.redaction.publishing import copy, publish
from spanwright.apps.redaction.redactor import Redactor
from spanwright.apps.redaction.report import write_report, write_table
from spanwright.errors import SpanwrightWarning, UsageError
from spanwright.formats import ReadOptions
from spanwright.formats.editable import find_sources
from spanwright.formats.files import Inputs, Source, as_paths, refuse_overwrite
from spanwright.formats.reader import DEFAULTS
from spanwright.formats.table import BY_SUFFIX


@dataclass
class Summary:
    output: Path
    results: list[FileResult]
    published: dict[str, Path]  # By the name of the input.

    @property
    def failed(self) -> int:
        return sum(len(result.errors) for result in self.results)

    def describe(self) -> str:
        results = self.results
        documents, masks = sum(each.documents for each in results), sum(each.masks for each in results)
        files = _counted(len(self.published), "file")
        sentences = [f"Wrote {_counted(documents, 'document')} in {files} to {self.output}"]
        sentences[0] += f", with {_counted(masks, 'mask')}."
        if removed := sum((Counter(each.removed) for each in results), Counter[str]()):
            counts = (_counted(number, kind.removesuffix("s")) for kind, number in sorted(removed.items()))
            sentences.append(f"Removed {', '.join(counts)}.")
        if withheld := sum(len(each.withheld) for each in results):
            sentences.append(f"Withheld {withheld:,}.")
        if self.failed:
            sentences.append(f"Failed and not written: {self.failed:,}.")
        return " ".join(sentences)


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


class WrongOutput(UsageError):
    """The inputs do not fit the file that was named for them."""


class Publication:
    """Where a run's files go, checked before it begins."""

    def __init__(
        self, redactor: Redactor, inputs: Inputs, output: str | Path, report: Path | None, table: Path | None
    ) -> None:
        self.output = output = Path(output)
        self.needs_reviews = bool(report or table)
        self._redactor, self._report, self._table = redactor, report, table
        self._to_one_file = (
            not output.is_dir() and split_suffix(output.name)[1].lower().removesuffix(".gz") in BY_SUFFIX
        )
        private = [path for path in (report, table) if path]
        _check_places(as_paths(inputs), output, self._to_one_file, redactor.files, private)
        # The corrections may lie among the inputs, and are full of real names.
        self._seen = {os.path.realpath(path) for path in redactor.files}
        self._results: list[FileResult] = []

    def wants(self, source: Source) -> bool:
        """True once for each input."""
        place = os.path.realpath(source.name)
        is_new = place not in self._seen
        self._seen.add(place)
        return is_new

    def add(self, portion: FileResult) -> None:
        """The result of the next file, or of the next portion of the same one."""
        if not (portion.name and self._results and self._results[-1].name == portion.name):
            self._results.append(FileResult(portion.name))
        self._results[-1].extend(portion)
        if self._to_one_file and len(self._results) > 1:
            raise WrongOutput(f"{self.output} names one file, and there are several inputs. Name a folder.")
        suffix = split_suffix(portion.path)[1] if self._to_one_file and portion.staged else ""
        if suffix and suffix.lower() != split_suffix(self.output.name)[1].lower():
            raise WrongOutput(
                f"{portion.name} comes out as {suffix}. Give {self.output} that ending, or name a folder."
            )

    def finish(self, portions: Callable[[], Iterable[FileResult]]) -> Summary:
        """Nothing reaches the output before it has been searched again, and the names of all files are known.

        ``portions`` gives again all that was added, whose secrets and reviews are too many to hold.
        """
        results, output = self._results, self.output
        published = (
            _publish_one(results, output) if self._to_one_file else publish(results, portions(), output)
        )
        if self._report:
            write_report(self._report, results, portions(), published)
        if self._table:
            write_table(self._table, portions(), published)
        if self._redactor.corrections:
            _warn_of_unmet_corrections(self._redactor, results, portions())
        return Summary(output, results, published)


def redact_files(
    redactor: Redactor,
    inputs: Inputs,
    output: str | Path,
    options: ReadOptions = DEFAULTS,
    *,
    report: Path | None = None,
    table: Path | None = None,
    on_file: Callable[[FileResult], None] = lambda result: None,
) -> Summary:
    """``spanwright redact`` in this process and in one go. A file that fails is named in the summary."""
    paths = as_paths(inputs)
    publication = Publication(redactor, paths, output, report, table)
    results = []

    def take(result: FileResult) -> None:
        publication.add(result)
        results.append(result)
        on_file(result)

    with tempfile.TemporaryDirectory(prefix="spanwright-") as staging:
        sources = find_sources(paths, options, lambda error: take(FileResult("", errors=[str(error)])))
        for source in filter(publication.wants, sources):
            take(redact_file(redactor, source, options, Path(staging), review=publication.needs_reviews))
        return publication.finish(lambda: results)


def _check_places(
    inputs: Sequence[Path], output: Path, to_one_file: bool, settings: Sequence[Path], private: Sequence[Path]
) -> None:
    if str(output) == "-" or (output.exists() and not output.is_dir() and not to_one_file):
        raise UsageError(f"{output} is not a folder. Name a folder to write to.")
    folder = Path(os.path.realpath(output))
    for path in (*private, *settings):
        if Path(os.path.realpath(path)).is_relative_to(folder):
            raise UsageError(
                f"{path} may hold real names, and {output} is for publication. Keep it elsewhere."
            )
    if len({os.path.realpath(path) for path in private}) < len(private):
        raise UsageError("The report and the table need a file each.")
    refuse_overwrite(output, inputs)
    for path in private:
        if path.is_dir():
            raise UsageError(f"{path} is a folder. Give the name of a file to write.")
        refuse_overwrite(path, [*inputs, *settings])


def _publish_one(results: Sequence[FileResult], output: Path) -> dict[str, Path]:
    for result in results:
        if result.staged:
            copy(result, output)
            return {result.name: output}
    if output.exists():
        warnings.warn(f"{output} is left from before, and was not checked.", SpanwrightWarning, stacklevel=3)
    return {}


def _warn_of_unmet_corrections(
    redactor: Redactor, results: Sequence[FileResult], portions: Iterable[FileResult]
) -> None:
    named = {document_key(each.document) for each in redactor.corrections if each.document}
    if unmet := sorted(named.difference(*(result.corrected for result in results))):
        warnings.warn(
            f"The corrections name documents that were not among the inputs: {', '.join(unmet[:10])}"
            f"{', …' if len(unmet) > 10 else ''}. Write each as the report does.",
            SpanwrightWarning,
            stacklevel=3,
        )
    wanted = {key_of(each.text) for each in redactor.corrections}
    masked = {key for portion in portions for key in portion.secrets if key in wanted}
    for each in redactor.corrections:
        is_met = each.document and document_key(each.document) not in unmet
        if is_met and each.action == "mask" and key_of(each.text) not in masked:
            message = f"{each.document} has no {each.text!r} to mask. Check the correction's spelling."
            warnings.warn(message, SpanwrightWarning, stacklevel=3)
