"""What an evaluation returns."""

from dataclasses import asdict, dataclass, fields
from typing import Any, Literal

from spanwright.errors import UsageError
from spanwright.formats.objects import frame_of
from spanwright.text.document import Span

NOTHING = "(none)"  # In the confusion table, the label of a span's absent counterpart.


@dataclass(frozen=True)
class Score:
    """The scores of one label or of several together, in per cent. A span must be exact to be correct.

    Attributes:
        precision: The share of predicted spans that are correct.
        recall: The share of gold spans that were found.
        f1: Their harmonic mean.
        f1_interval: Its 95% interval, from resampling documents.
        gold: The number of gold spans.
        predicted: The number of predicted spans.
        correct: The number that are both.
        unseen: The gold spans whose words the training gold did not have. For predictions it is 0.
        unseen_recall: The recall on those, or `None` if there are none.
        overlap_precision: The precision if a span need only overlap one of its label. Each counts once.
        overlap_recall: The recall by that measure.
        overlap_f1: The F1 by that measure.
    """

    precision: float
    recall: float
    f1: float
    f1_interval: tuple[float, float]
    gold: int
    predicted: int
    correct: int
    unseen: int
    unseen_recall: float | None
    overlap_precision: float
    overlap_recall: float
    overlap_f1: float


@dataclass(frozen=True)
class Mistake:
    """One error in its context.

    Attributes:
        document: The document's id.
        kind: `"missed"`, `"spurious"`, a wrong `"boundary"` or a wrong `"label"`.
        gold: The gold span, if there is one.
        predicted: The predicted span, if there is one.
        before: The text before it.
        text: The text that covers both spans.
        after: The text after it.
    """

    document: str | int
    kind: Literal["missed", "spurious", "boundary", "label"]
    gold: Span | None
    predicted: Span | None
    before: str
    text: str
    after: str


@dataclass(frozen=True)
class CalibrationBin:
    low: float
    high: float
    spans: int
    mean_score: float
    precision: float  # as a share, to compare with mean_score


@dataclass(frozen=True, repr=False)
class Evaluation:
    """The result of `evaluate`.

    Attributes:
        documents: The number of documents.
        micro: The `Score` over the labels that both the model and the gold have.
        overall: The same, but gold spans of labels that the model lacks count as missed. Compare tools by it.
        labels: The `Score` of each label that both have.
        confusion: `confusion[gold label][predicted label]` counts spans that overlap, each in one pair.
            `"(none)"` stands for no span on that side.
        not_scored: The labels that only the model or only the gold has.
        calibration: For ranges of scores, the number of spans, their mean score and the share that is right.
        calibration_error: The mean distance between those two, over all spans.
        errors: A `Mistake` for each error that `micro` counts.
    """

    documents: int
    micro: Score
    overall: Score
    labels: dict[str, Score]
    confusion: dict[str, dict[str, int]]
    not_scored: tuple[str, ...]
    calibration: list[CalibrationBin]
    calibration_error: float
    errors: list[Mistake]

    def __repr__(self) -> str:
        totals = ", ".join(f"{label} {score.f1:.1f}" for label, score in self.rows())
        return f"<Evaluation of {self.documents} documents, F1: {totals}; {len(self.errors)} errors>"

    def rows(self) -> list[tuple[str, Score]]:
        """Return each label with its score, then `"micro"`, and `"overall"` if that counts more gold."""
        overall = [("overall", self.overall)] if self.overall.gold > self.micro.gold else []
        return [*self.labels.items(), ("micro", self.micro), *overall]

    def to_dict(self, with_errors: bool = False) -> dict[str, Any]:
        """Return what `spanwright evaluate --json` prints.

        Args:
            with_errors: Whether to include the errors, which quote the documents.
        """
        result = asdict(self)
        if not with_errors:
            del result["errors"]
        for error in result.get("errors", ()):
            error.update({side: error[side] and error[side]._asdict() for side in ("gold", "predicted")})
        return result

    def to_frame(
        self, table: Literal["scores", "confusion", "errors"] = "scores", backend: str = "pandas"
    ) -> Any:
        """Return one table of the result as a data frame.

        Args:
            table: `"scores"` has a row for each label and total, `"confusion"` one for each gold label, and
                `"errors"` one for each error.
            backend: `"pandas"`, `"polars"` or `"pyarrow"`.
        """
        if table == "scores":
            return frame_of([{"label": label, **asdict(score)} for label, score in self.rows()], (), backend)
        if table == "confusion":
            rows = [{"gold label": label, **row} for label, row in self.confusion.items()]
            return frame_of(rows, (), backend)
        if table != "errors":
            raise UsageError(f'table is "scores", "confusion" or "errors", not {table!r}.')
        records = [
            vars(each)
            | {"gold": each.gold and each.gold.text, "predicted": each.predicted and each.predicted.text}
            | {"gold_label": each.gold and each.gold.label}
            | {"predicted_label": each.predicted and each.predicted.label}
            for each in self.errors
        ]
        return frame_of(
            records, [*(each.name for each in fields(Mistake)), "gold_label", "predicted_label"], backend
        )
