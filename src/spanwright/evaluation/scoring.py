"""Exact-span scores."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from spanwright.errors import UsageError
from spanwright.evaluation.labelled_sets import labelled, only_labels, without_overlaps
from spanwright.model.recogniser import Model
from spanwright.settings import suggest
from spanwright.text.document import Document, Span

_RESAMPLES = 1000
_CONTEXT = 30
_CALIBRATION_EDGES = (0.0, 0.5, 0.7, 0.9, 0.99, 1.0)


@dataclass(frozen=True)
class Score:
    """Precision, recall and F1 are in per cent."""

    precision: float
    recall: float
    f1: float
    f1_interval: tuple[float, float]  # 95%, from resampling documents
    gold: int
    predicted: int
    correct: int
    unseen: int  # gold mentions that the training gold did not have
    unseen_recall: float | None


@dataclass(frozen=True)
class Mistake:
    document: str | int
    kind: Literal["missed", "spurious", "boundary", "label"]
    gold: Span | None
    predicted: Span | None
    before: str
    text: str  # covers both spans
    after: str


@dataclass(frozen=True)
class CalibrationBin:
    low: float
    high: float
    spans: int
    mean_score: float
    precision: float  # as a share, to compare with mean_score


@dataclass(frozen=True)
class Evaluation:
    documents: int
    micro: Score
    labels: dict[str, Score]
    not_scored: tuple[str, ...]  # labels that only the model or only the gold has
    calibration: list[CalibrationBin]
    calibration_error: float  # the mean distance between score and precision, over the bins' spans
    errors: list[Mistake]

    def as_json(self, with_errors: bool = False) -> dict[str, Any]:
        """The errors quote the documents, so they are left out unless they are asked for."""
        result = asdict(self)
        if not with_errors:
            del result["errors"]
        for error in result.get("errors", ()):
            error.update({side: error[side] and error[side]._asdict() for side in ("gold", "predicted")})
        return result


def evaluate(
    model: Model,
    gold: Iterable[Iterable[Document]],
    only: Sequence[str] = (),
    renames: Mapping[str, str] | None = None,
) -> Evaluation:
    """Score a model on files of gold. Each judges the labels that it shares with the model."""
    renames = {**model.knowledge.renames, **(renames or {})}
    files = [labelled(list(documents), (), renames) for documents in gold]
    documents = [each for file in files for each in file.documents]
    held = frozenset(label for file in files for label in file.labels)
    # A file with no spans at all was given to catch false hits.
    files = [file._replace(labels=file.labels or held) for file in files]
    covered = [file.covered(each, renames) for file in files for each in file.documents]
    for label in only:
        if label not in model.labels:
            raise UsageError(f"The model has no label {label!r}; {suggest(label, list(model.labels))}")
    shared = [label for label in model.labels if label in held and (label in only or not only)]
    if not shared:
        raise UsageError(
            f"No label in common: the model finds {', '.join(model.labels)}, and the gold has "
            f"{', '.join(sorted(held)) or 'no spans'}. Check the file, or rename labels with --label OLD=NEW."
        )
    documents = without_overlaps([only_labels(document, shared) for document in documents], "gold")
    unseen = {span.text for each in documents for span in each.spans if not model.saw_in_gold(span.text)}
    tagged = [only_labels(each, labels) for each, labels in zip(model.pipe(documents), covered, strict=True)]
    return compare(documents, tagged, shared, unseen, sorted(held ^ set(model.labels)))


def compare(
    gold: Sequence[Document],
    predicted: Sequence[Document],
    labels: Sequence[str],
    unseen: Collection[str] = (),
    not_scored: Sequence[str] = (),
) -> Evaluation:
    """Score documents against their gold, pair by pair, on the given labels."""
    column = {label: index for index, label in enumerate(labels)}
    # Per document and label: gold, predicted, correct, unseen, unseen and found.
    counts = np.zeros((len(gold), len(labels), 5))
    outcomes, errors = [], []
    for row, (truth, guess) in enumerate(zip(gold, predicted, strict=True)):
        wanted = {span[:3]: span for span in truth.spans if span.label in column}
        given = {span[:3]: span for span in guess.spans if span.label in column}
        for key, span in wanted.items():
            found, new = key in given, span.text in unseen
            counts[row, column[span.label]] += (1, 0, found, new, new and found)
        for key, span in given.items():
            counts[row, column[span.label], 1] += 1
            if span.score is not None:
                outcomes.append((span.score, key in wanted))
        missed = [span for key, span in wanted.items() if key not in given]
        errors += _mistakes(truth, missed, [span for key, span in given.items() if key not in wanted])

    random = np.random.default_rng(0)
    resampled = np.array(
        [counts[random.integers(len(gold), size=len(gold))].sum(axis=0) for _ in range(_RESAMPLES)]
    )
    totals = counts.sum(axis=0)
    bins = _calibration(outcomes)
    distance = sum(each.spans * abs(each.mean_score - each.precision) for each in bins)
    return Evaluation(
        len(gold),
        _score(totals.sum(axis=0), resampled.sum(axis=1)),
        {label: _score(totals[index], resampled[:, index]) for label, index in column.items()},
        tuple(not_scored),
        bins,
        distance / max(len(outcomes), 1),
        errors,
    )


def _score(totals: np.ndarray, resampled: np.ndarray) -> Score:
    gold, predicted, correct, unseen, unseen_found = map(int, totals)
    # A resample without the label says nothing about it.
    resampled = resampled[resampled[:, 0] + resampled[:, 1] > 0]
    f1s = 200 * resampled[:, 2] / (resampled[:, 0] + resampled[:, 1])
    low, high = np.percentile(f1s, [2.5, 97.5]).tolist() if len(f1s) else (0.0, 0.0)
    return Score(
        100 * correct / max(predicted, 1),
        100 * correct / max(gold, 1),
        200 * correct / max(gold + predicted, 1),
        (low, high),
        gold,
        predicted,
        correct,
        unseen,
        100 * unseen_found / unseen if unseen else None,
    )


def _calibration(outcomes: list[tuple[float, bool]]) -> list[CalibrationBin]:
    scores, right = np.array(outcomes).reshape(-1, 2).T
    bin_of = np.searchsorted(_CALIBRATION_EDGES[1:-1], scores, side="right")
    return [
        CalibrationBin(
            low, high, int(inside.sum()), float(scores[inside].mean()), float(right[inside].mean())
        )
        for index, (low, high) in enumerate(pairwise(_CALIBRATION_EDGES))
        if (inside := bin_of == index).any()
    ]


def _mistakes(document: Document, missed: list[Span], spurious: list[Span]) -> list[Mistake]:
    """A missed span and a spurious one that overlap are one mistake."""
    missed, spurious = (sorted(spans, key=lambda span: -span.start) for spans in (missed, spurious))
    text, mistakes = document.text, []
    while missed or spurious:
        gold, guess = missed[-1] if missed else None, spurious[-1] if spurious else None
        kind: Literal["missed", "spurious", "boundary", "label"]
        if gold and (not guess or gold.end <= guess.start):
            kind, guess = "missed", None
        elif guess and (not gold or guess.end <= gold.start):
            kind, gold = "spurious", None
        else:
            kind = "label" if gold and guess and gold[:2] == guess[:2] else "boundary"
        spans = [pile.pop() for pile, span in ((missed, gold), (spurious, guess)) if span]
        start, end = min(span.start for span in spans), max(span.end for span in spans)
        before, after = text[max(start - _CONTEXT, 0) : start], text[end : end + _CONTEXT]
        mistakes.append(Mistake(document.id, kind, gold, guess, before, text[start:end], after))
    return mistakes
