"""Redact files and folders for publication."""

import os
import tempfile
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from spanwright.apps.redaction.case_files import CaseFile, CaseFiles, Survey, case_of, survey
from spanwright.apps.redaction.files.results import FileResult
from spanwright.apps.redaction.files.rewriting import redact_file, split_suffix
from spanwright.apps.redaction.publishing.ledger import thin_case_numbers
from spanwright.apps.redaction.publishing.output import publish, publish_one
from spanwright.apps.redaction.publishing.portions import PortionMap
from spanwright.apps.redaction.publishing.report import write_report, write_table
from spanwright.apps.redaction.publishing.unmet import check_corrections
from spanwright.apps.redaction.redactor import Redactor
from spanwright.errors import InputError, SpanwrightWarning, UsageError
from spanwright.formats import ReadOptions
from spanwright.formats.catalog import PLAIN_TEXT, by_suffix
from spanwright.formats.editable import find_sources
from spanwright.formats.reader import DEFAULTS
from spanwright.io.files import InputFile
from spanwright.io.paths import Inputs, as_paths, refuse_overwrite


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
    """Drives one run: checks where its files go, takes the results in, and publishes them.

    The caller says only who redacts the files: this process, or ``batch``'s workers.
    """

    def __init__(
        self,
        redactor: Redactor,
        inputs: Inputs,
        options: ReadOptions,
        output: str | Path,
        report: Path | None,
        table: Path | None,
    ) -> None:
        self.options = replace(options, language=options.language or redactor.model.language)
        self.output = output = Path(output)
        self.needs_reviews = bool(report or table)
        self._redactor, self._report, self._table = redactor, report, table
        named = not output.is_dir() and by_suffix(split_suffix(output.name)[1].lower().removesuffix(".gz"))
        self._to_one_file = bool(named)
        if named == PLAIN_TEXT:
            self.options = replace(self.options, to_text=True)
        private = [path for path in (report, table) if path]
        check_places(as_paths(inputs), output, self._to_one_file, redactor.files, private)
        self._seen: set[str] = set()
        self._settings = set(map(os.path.realpath, redactor.files))
        self._results: list[FileResult] = []

    def is_setting(self, source: InputFile) -> bool:
        """Tell whether an input is the policy or the corrections, which are full of real names."""
        return os.path.realpath(source.name) in self._settings

    def case_files(self, surveyed: Iterable[tuple[str, list[Survey]]]) -> dict[str, CaseFile]:
        """Join what was found in each case's files, and keep the masks for later runs."""
        by_case: dict[str, list[Survey]] = {}
        for case, surveys in surveyed:
            by_case.setdefault(case, []).extend(surveys)
        cases = CaseFiles(self._redactor.policy, self.output)
        joined = {case: cases.join(case, surveys) for case, surveys in by_case.items()}
        for case, secrets in joined.items():
            cases.remember(case, secrets)
        return joined

    def wants(self, source: InputFile) -> bool:
        """Tell whether an input is to be redacted: once each, and not the policy or the corrections."""
        place = os.path.realpath(source.name)
        is_new = place not in self._seen
        self._seen.add(place)
        return is_new and place not in self._settings

    def add(self, portion: FileResult) -> None:
        """Take in the next result, and refuse early one that the output cannot take."""
        results = self._results
        if not (portion.name and results and results[-1].name == portion.name):
            results.append(FileResult(portion.name))
        results[-1].extend(portion)
        thin_case_numbers(results[-1])
        if self._to_one_file and len(results) > 1:
            raise WrongOutput(f"{self.output} names one file, and there are several inputs. Name a folder.")
        suffix = split_suffix(portion.path)[1] if self._to_one_file and portion.staged else ""
        if suffix and suffix.lower() != split_suffix(self.output.name)[1].lower():
            raise WrongOutput(
                f"{portion.name} comes out as {suffix}. Give {self.output} that ending, or name a folder."
            )

    def start_again(self) -> None:
        """Forget the results, since all will be added again."""
        self._results = []

    def publish(self, portions: PortionMap, on_error: Callable[[str], None] = lambda error: None) -> Summary:
        """Publish what was added, now that the names in all files are known.

        ``portions`` goes over those results again, since their secrets and reviews are too many to hold.
        ``on_error`` gets the failures that show only at the end.
        """
        results = self._results
        unmet = check_corrections(self._redactor, results, on_error)
        for message in unmet:
            warnings.warn(message, SpanwrightWarning, stacklevel=2)
        if self._to_one_file:
            published = publish_one(results, self.output)
        else:
            published = publish(results, portions, self.output, self._naming_settings())
        if self._report:
            write_report(self._report, results, portions, published, unmet, self.options.language)
        if self._table:
            write_table(self._table, portions, published)
        return Summary(self.output, results, published)

    def _naming_settings(self) -> str:
        """Describe what can give a path back a word that an earlier run took, or change its mask."""
        policy, corrections = self._redactor.policy, self._redactor.corrections
        changing = sorted(each for each in corrections if each.action.startswith("keep") or each.replacement)
        return ascii([[path.name for path in self._redactor.files[:1]], policy.style, changing])


def redact_files(
    redactor: Redactor,
    inputs: Inputs,
    output: str | Path,
    options: ReadOptions = DEFAULTS,
    *,
    report: Path | None = None,
    table: Path | None = None,
    case_folders: bool = False,
    on_file: Callable[[FileResult], None] = lambda result: None,
) -> Summary:
    """Do what ``spanwright redact`` does, in this process and in one go.

    Args:
        redactor: The model, policy and corrections.
        inputs: Files, folders and zips.
        output: The folder to publish in or, for one input, a file.
        options: How the inputs are read.
        report: Where to write the private page of before and after.
        table: Where to write the private CSV table of masks.
        case_folders: Whether each first-level folder is one case, whose documents share names and masks.
        on_file: Called with each file's result. One that fails is also named in the summary.
    """
    paths, results = as_paths(inputs), []
    publication = Publication(redactor, paths, options, output, report, table)

    def keep(result: FileResult) -> None:
        results.append(result)
        on_file(result)
        publication.add(result)

    def fail(error: InputError) -> None:
        keep(FileResult("", errors=[str(error)]))

    cases = publication.case_files(
        (case, survey(redactor, source, publication.options))
        for source in find_sources(paths if case_folders else [], publication.options, lambda error: None)
        if (case := case_of(source.id)) and not publication.is_setting(source)
    )
    with tempfile.TemporaryDirectory(prefix="spanwright-") as staging:
        folder, review = Path(staging), publication.needs_reviews
        for source in filter(publication.wants, find_sources(paths, publication.options, fail)):
            own = redactor.in_case(cases.get(case_of(source.id) or "", {}))
            keep(redact_file(own, source, publication.options, folder, review=review))
        return publication.publish(lambda function: map(function, results))


def check_places(
    inputs: Sequence[Path], output: Path, to_one_file: bool, settings: Sequence[Path], private: Sequence[Path]
) -> None:
    """Refuse an output that would replace an input, or hold a file with real names."""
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
