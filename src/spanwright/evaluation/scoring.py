"""Scoring spans against the gold."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise
from typing import Literal

import numpy as np

from spanwright.errors import UsageError, warn
from spanwright.evaluation.alignment import aligned, paired_labels
from spanwright.evaluation.labelled_sets import labelled, only_labels, without_overlaps
from spanwright.evaluation.results import NOTHING, CalibrationBin, Evaluation, Mistake, Score
from spanwright.formats.annotations.review import PART_FIELD
from spanwright.model.recogniser import Model
from spanwright.settings import suggest
from spanwright.text.document import Document, Span

# What is counted for each document and label.
_GOLD, _PREDICTED, _CORRECT, _UNSEEN, _UNSEEN_FOUND, _OVERLAPPED = range(6)
_RESAMPLES = 1000
_CONTEXT = 30
_CALIBRATION_EDGES = (0.0, 0.5, 0.7, 0.9, 0.99, 1.0)


def evaluate(
    model: Model,
    gold: Iterable[Iterable[Document]],
    only: Sequence[str] = (),
    renames: Mapping[str, str] | None = None,
) -> Evaluation:
    """Score a model on sets of gold. Each judges the labels that it shares with the model."""
    renames = {**model.knowledge.renames, **(renames or {})}
    return _evaluate(model.pipe, model.labels, gold, only, renames, model.saw_in_gold)


def evaluate_predictions(
    predictions: Iterable[Document],
    gold: Iterable[Iterable[Document]],
    only: Sequence[str],
    renames: Mapping[str, str],
) -> Evaluation:
    """Score another tool's spans as those of a model that has the labels which they use."""
    predicted = labelled(predictions, (), renames)
    gold = [list(each) for each in gold]
    # A tool that found nothing scores zero, where a model with no label in common is a mistake.
    labels = sorted(predicted.labels or labelled(chain(*gold), (), renames).labels)
    return _evaluate(partial(aligned, predicted.documents), labels, gold, only, renames, lambda _: True)


def _evaluate(
    tag: Callable[[list[Document]], Iterable[Document]],
    labels: Sequence[str],
    gold: Iterable[Iterable[Document]],
    only: Sequence[str],
    renames: Mapping[str, str],
    was_seen: Callable[[str], bool],
) -> Evaluation:
    files = [labelled(_held_out(list(documents)), (), renames) for documents in gold]
    documents = [each for file in files for each in file.documents]
    held = frozenset(label for file in files for label in file.labels)
    # A file with no spans at all was given to catch false hits.
    files = [file._replace(labels=file.labels or held) for file in files]
    covered = [file.covered(each, renames) for file in files for each in file.documents]
    held = held.union(*covered)  # A review checks a document even for the labels that it has no span of.
    for label in only:
        if label not in labels and label not in held:
            raise UsageError(f"The model has no label {label!r}; {suggest(label, list(labels))}")
    wanted = held.intersection(only or held)
    shared, lacking = [label for label in labels if label in wanted], sorted(wanted.difference(labels))
    if not shared:
        raise UsageError(
            f"No label in common: the model finds {', '.join(labels)}, and the gold has "
            f"{', '.join(sorted(wanted or held)) or 'no spans'}. "
            "Check the file, or rename labels with --label OLD=NEW."
        )
    # Overlaps are resolved apart, so that a span of a lacking label displaces none that can be found.
    scored, beyond = (
        without_overlaps([only_labels(document, group) for document in documents], "gold")
        for group in (shared, lacking)
    )
    documents = [
        replace(each, spans=each.spans + more.spans) for each, more in zip(scored, beyond, strict=True)
    ]
    unseen = {span.text for each in documents for span in each.spans if not was_seen(span.text)}
    tagged = [only_labels(each, own) for each, own in zip(tag(documents), covered, strict=True)]
    return compare(documents, tagged, shared, unseen, sorted(held ^ set(labels)), lacking)


def _held_out(documents: list[Document]) -> list[Document]:
    """Leave out the documents that a review gave to training, unless there are no others."""
    kept = [each for each in documents if each.fields.get(PART_FIELD) != "gold"]
    if len(kept) < len(documents):
        warn(
            f"{len(documents) - len(kept)} document(s) that review set aside for training are not scored; "
            "--from review-gold scores them."
            if kept
            else "Review set these documents aside for training, so the project's model has seen them."
        )
    return kept or documents


def compare(
    gold: Sequence[Document],
    predicted: Sequence[Document],
    labels: Sequence[str],
    unseen: Collection[str] = (),
    not_scored: Sequence[str] = (),
    lacking: Sequence[str] = (),
) -> Evaluation:
    """Score documents against their gold, pair by pair, on the given labels.

    Gold spans of the ``lacking`` labels count only in the overall score and the confusion table.
    """
    column = {label: index for index, label in enumerate([*labels, *lacking])}
    counts = np.zeros((len(gold), len(column), _OVERLAPPED + 1))
    confusion = {label: dict.fromkeys([*labels, NOTHING], 0) for label in [*column, NOTHING]}
    outcomes, errors = [], []
    for row, (truth, guess) in enumerate(zip(gold, predicted, strict=True)):
        wanted = {span[:3]: span for span in truth.spans if span.label in column}
        given = {span[:3]: span for span in guess.spans if span.label in labels}
        for key, span in wanted.items():
            found, new = key in given, span.text in unseen
            counts[row, column[span.label]] += (1, 0, found, new, new and found, 0)
        for key, span in given.items():
            counts[row, column[span.label], _PREDICTED] += 1
            if span.score is not None:
                outcomes.append((span.score, key in wanted))
        for right, said in paired_labels(wanted.values(), given.values()):
            confusion[right][said] += 1
            if right == said:
                counts[row, column[right], _OVERLAPPED] += 1
        missed = [span for key, span in wanted.items() if key not in given and span.label in labels]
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
        _score(totals[: len(labels)].sum(axis=0), resampled[:, : len(labels)].sum(axis=1)),
        _score(totals.sum(axis=0), resampled.sum(axis=1)),
        {label: _score(totals[index], resampled[:, index]) for index, label in enumerate(labels)},
        confusion,
        tuple(not_scored),
        bins,
        distance / max(len(outcomes), 1),
        errors,
    )


def _score(totals: np.ndarray, resampled: np.ndarray) -> Score:
    gold, predicted, correct, unseen, unseen_found, overlapped = map(int, totals)
    spans = resampled[:, _GOLD] + resampled[:, _PREDICTED]
    # A resample without the label says nothing about it.
    f1s = 200 * resampled[spans > 0, _CORRECT] / spans[spans > 0]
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
        100 * overlapped / max(predicted, 1),
        100 * overlapped / max(gold, 1),
        200 * overlapped / max(gold + predicted, 1),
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
    """List the errors in text order. A missed span and a spurious one that overlap are one mistake."""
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
