"""Fitting the document pass on gold that the learner has not seen."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from spanwright.kernels import BoolArray, Float32Array, Float64Array, Int32Array
from spanwright.model.candidates import SIGNALS, Candidates
from spanwright.model.document_pass import (
    DocumentPass,
    calibration_terms,
    choose,
    competing_probabilities,
    logistic,
)
from spanwright.text.columns import END, FIRST, LABEL
from spanwright.training.corpus import FeaturizedDocument
from spanwright.training.weak_labels.annotation import as_set

# For each signal: its weight when there is no gold, and how far gold may easily move it.
_PRIORS = {
    "margin_for": (0.9, 0.2),
    "margin_against": (0.9, 0.2),
    "matched": (5.0, 1.0),
    "matched_against": (-0.7, 0.1),
    "matched_elsewhere": (3.0, 1.0),
    "found_elsewhere": (3.0, 1.0),
    "doubted_elsewhere": (-1.0, 1.0),
    "known_against": (-0.4, 0.1),
    "known_but_short": (-3.0, 1.0),
    "known_in_other_case": (-1.0, 1.0),
    "abbreviates": (5.0, 1.0),
    "unaided": (0.0, 1.0),
    "unaided_margin": (0.0, 0.2),
}
_BIAS_SPREAD, _LABEL_SPREAD, _SOURCE_SPREAD = 1.0, 0.5, 1.0
# For each of the calibration's terms: its usual weight, how far gold may easily move it, and its least.
# The first, the undamped odds, keeps a weight of zero: only models of format 1 use it.
_CALIBRATION = ((0.0, 0.0, 0.0), (-0.4, 0.4, -np.inf), (0.8, 0.25, 0.1), (0.2, 0.15, 0.0))
_STEPS = 200
_LOWEST_THRESHOLD = 0.15


class _Cases(NamedTuple):
    """Candidates of many documents, laid end to end."""

    spans: Int32Array
    features: Float64Array
    right: BoolArray
    weights: Float64Array
    answerable: BoolArray  # False where the right answer is a span that is not among the candidates
    of_learner: Float32Array


def fit_document_pass(
    held_out: Sequence[tuple[Candidates, FeaturizedDocument]], label_count: int, source_count: int
) -> DocumentPass:
    """Fit the weights, the calibration and the threshold on the candidates of held-out documents."""
    signal_prior, signal_spread = zip(*(_PRIORS[name] for name in SIGNALS), strict=True)
    prior = np.array([*signal_prior, *[0.0] * (label_count + source_count + 1)])
    spread = np.array(
        [*signal_spread, *[_LABEL_SPREAD] * label_count, *[_SOURCE_SPREAD] * source_count, _BIAS_SPREAD]
    )
    parts, offset = [], 0
    for candidates, doc in held_out:
        parts.append(_cases(candidates, doc, source_count, offset))
        offset += len(doc.tokens)
    if not any(len(part.spans) for part in parts):
        return _document_pass(prior, label_count)
    cases = _Cases(*map(np.concatenate, zip(*parts, strict=True)))

    usable = _Cases._make(column[cases.answerable] for column in cases)
    fitted = _minimise(usable, lambda scores: competing_probabilities(usable.spans, scores), prior, spread)

    # Scores are calibrated on the spans that a user might see, each mention counting in full.
    shares = competing_probabilities(cases.spans, cases.features @ fitted)
    terms = calibration_terms(cases.spans, shares, cases.of_learner)
    every = cases._replace(features=terms, weights=np.ones(len(terms)))
    outcomes = _Cases._make(column[shares > 0.05] for column in every)
    term_prior, term_spread, least = np.array(_CALIBRATION).T
    calibration = np.maximum(_minimise(outcomes, logistic, term_prior, term_spread), least)

    # A span raises the expected F1 if its probability is above half of that F1.
    kept = cases.right[choose(cases.spans, logistic(terms @ calibration), 0.3, offset)]
    half_f1 = kept.sum() / max(len(kept) + sum(len(doc.spans) for _, doc in held_out), 1)
    threshold = max(float(half_f1), _LOWEST_THRESHOLD)
    return replace(
        _document_pass(fitted, label_count), calibration=tuple(calibration.tolist()), threshold=threshold
    )


def _document_pass(weights: Float64Array, label_count: int) -> DocumentPass:
    signals, labels, sources, bias = np.split(weights, [len(SIGNALS), len(SIGNALS) + label_count, -1])
    return DocumentPass(signals, labels + bias, sources)


def _cases(candidates: Candidates, doc: FeaturizedDocument, source_count: int, offset: int) -> _Cases:
    by_source = np.zeros((len(candidates.spans), source_count))
    np.add.at(by_source, tuple(candidates.matches.T), 1)
    by_label = np.eye(len(doc.covers))[candidates.spans[:, LABEL]]
    judged = doc.covers[candidates.spans[:, LABEL]]
    features = np.column_stack([candidates.signals, by_label, by_source, np.ones(len(judged))])[judged]
    spans, truth = candidates.spans[judged], as_set(doc.spans)
    right = np.array([tuple(row) in truth for row in spans.tolist()], np.bool_)

    # Candidates that overlap are one decision, so they share a weight and are used or left out together.
    decision = np.cumsum(spans[:, FIRST] >= np.maximum.accumulate(np.r_[0, spans[:, END]])[:-1]) - 1
    lacking = np.zeros(len(doc.tokens) + 1)
    for first, end, _ in truth - as_set(spans):
        lacking[first + 1 : end + 1] = 1
    lacking = np.cumsum(lacking)
    answerable = np.bincount(decision, lacking[spans[:, END]] - lacking[spans[:, FIRST]]) == 0
    # The mentions of one name are right or wrong together, so a name that recurs does not count in full.
    _, name, mentions = np.unique(candidates.names[judged], return_inverse=True, return_counts=True)
    weights = (np.bincount(decision, mentions[name]) / np.bincount(decision)) ** -0.5
    return _Cases(
        spans + np.array([offset, offset, 0], np.int32),
        features,
        right,
        weights[decision],
        answerable[decision],
        candidates.probabilities[judged],
    )


def _minimise(
    cases: _Cases, link: Callable[[Float64Array], Float64Array], prior: Float64Array, spread: Float64Array
) -> Float64Array:
    """Adam on the log loss, with a normal prior on each weight."""
    fitted, momentum, scale = prior.copy(), np.zeros_like(prior), np.zeros_like(prior)
    for step in range(_STEPS):
        # einsum adds in one order whatever the number of threads, so a seed gives the same model.
        errors = (link(np.einsum("ij,j->i", cases.features, fitted)) - cases.right) * cases.weights
        gradient = np.einsum("i,ij->j", errors, cases.features) * spread + (fitted - prior) / np.maximum(
            spread, 1e-9
        )
        momentum = 0.8 * momentum + 0.2 * gradient
        scale = 0.95 * scale + 0.05 * gradient**2
        fitted -= 0.15 * (1 - step / _STEPS) * spread * momentum / (np.sqrt(scale) + 1e-8)
    return fitted
