"""A draft: one input, redacted as ``redact`` would, and held until a person has decided on it."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from spanwright.apps.redaction import Correction, FileResult, Mask, Redactor, redact_file
from spanwright.apps.redaction.case_files import CaseFile
from spanwright.apps.redaction.doubts import OCR, distinct, risk_of
from spanwright.batch.keys import digest_of_values
from spanwright.formats import ReadOptions
from spanwright.web.desk.inputs import InputSnapshot


@dataclass(frozen=True)
class Basis:
    """All that a draft depends on, beside the model and the policy."""

    source: InputSnapshot
    corrections: Sequence[Correction]
    case_file: CaseFile


@dataclass
class Draft:
    basis: Basis
    result: FileResult
    withheld: list[str]  # The policy's reasons. The result is then what publishing it anyway would give.

    @property
    def has_output(self) -> bool:
        return self.result.documents > 0

    @cached_property
    def version(self) -> str:
        """A hash of the input and of every change to it. An approval is of one version."""
        passages = [shown for review in self.result.reviews for shown in review.passages if shown.masks]
        masks = [(shown.kind, shown.text, [mask[:4] for mask in shown.masks]) for shown in passages]
        rows = [review.document.removeprefix(self.result.name) for review in self.result.reviews]
        return digest_of_values(self.basis.source.hash, masks, rows, self.result.own_name, self.withheld)

    @cached_property
    def cautions(self) -> list[str]:
        found = (caution for review in self.result.reviews for caution in review.cautions)
        return [*dict.fromkeys(found), *[OCR] * self.result.read_by_ocr]

    @cached_property
    def doubts(self) -> list[Mask]:
        return distinct(doubt for review in self.result.reviews for doubt in review.doubts())

    @cached_property
    def risk(self) -> float:
        return risk_of(self.cautions, self.doubts)

    @cached_property
    def searched(self) -> str:
        """Its text as the queue's search reads it."""
        return for_search("|".join(shown.text for review in self.result.reviews for shown in review.passages))


def for_search(text: str) -> str:
    return "".join(text.split()).casefold()


@contextmanager
def drafted(redactor: Redactor, options: ReadOptions, basis: Basis) -> Iterator[Draft]:
    """Redact an input. Its output is the result's staged file, which lasts as long as the block."""
    source = basis.source
    with tempfile.TemporaryDirectory(prefix="spanwright-") as staging:

        def redact(*more: Correction) -> FileResult:
            own = redactor.corrected([*basis.corrections, *more]).in_case(basis.case_file)
            try:
                return redact_file(own, source.open(options), options, Path(staging), review=True)
            except Exception as error:  # noqa: BLE001 (a crash on one document must not stop the queue)
                return FileResult(source.name, errors=[f"{source.name}: {error!r}"], has_passing_fault=True)

        if source.error:
            result = FileResult(source.name, errors=[source.error], has_passing_fault=True)
        else:
            result = redact()
        reasons = [] if result.documents else list(dict.fromkeys(reason for _, reason in result.withheld))
        yield Draft(basis, redact(Correction("publish")) if reasons else result, reasons)
