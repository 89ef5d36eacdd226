"""The document pass: one probability for each candidate, from the learner, the sources and other mentions.

Candidates get a linear score, and those that overlap compete: a candidate's probability is its
share among all sets of candidates that do not overlap. So a name inside a company's name loses to
the company. The weights are fitted on gold that the learner did not see, which calibrates them.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from spanwright.kernels import Float32Array, Float64Array, Int32Array, indexes_of, kernel
from spanwright.kernels.rows import highest_first
from spanwright.model.candidates import SIGNALS, Candidates
from spanwright.text.columns import END, FIRST, LABEL

_CERTAINTY = 1e-6  # keeps log odds finite
_HIGHEST_ODDS = 12.0  # above these, a learner's probability in 32 bits is mostly rounding


@dataclass(frozen=True)
class DocumentPass:
    signal_weights: Float64Array
    label_weights: Float64Array
    source_weights: Float64Array
    # A weight for each of the first so many ``calibration_terms``. They allow for the right span not being a
    # candidate at all.
    calibration: tuple[float, ...] = (0.0, 0.0, 1.0)
    threshold: float = 0.4  # spans above it are kept
    # Labels whose spans are never chosen, and so leave their place to less likely ones. This is not saved.
    passed_over: tuple[int, ...] = ()

    def probabilities(self, candidates: Candidates) -> Float64Array:
        weights = self.signal_weights, self.label_weights, self.source_weights
        found = candidates.spans, candidates.probabilities, candidates.signals, candidates.matches
        probabilities = _calibrated(*found, *weights, np.array(self.calibration))
        probabilities[candidates.excluded] = 0
        for label in self.passed_over:
            probabilities[candidates.spans[:, LABEL] == label] = 0
        return probabilities

    def save(self) -> dict[str, Any]:
        """Describe the weights for JSON."""
        return {
            "signals": dict(zip(SIGNALS, self.signal_weights.tolist(), strict=True)),
            "labels": self.label_weights.tolist(),
            "sources": self.source_weights.tolist(),
            "calibration": self.calibration,
            "threshold": self.threshold,
        }

    @classmethod
    def load(cls, saved: Mapping[str, Any]) -> Self:
        return cls(
            np.array([saved["signals"][name] for name in SIGNALS]),
            np.array(saved["labels"]),
            np.array(saved["sources"]),
            tuple(saved["calibration"]),
            saved["threshold"],
        )


@kernel
def _calibrated(
    spans: Int32Array,
    of_learner: Float32Array,
    signals: Float32Array,
    matches: Int32Array,
    signal_weights: Float64Array,
    label_weights: Float64Array,
    source_weights: Float64Array,
    calibration: Float64Array,
) -> Float64Array:
    scores = np.empty(len(spans))
    for row in range(len(spans)):
        scores[row] = label_weights[spans[row, LABEL]]
        for signal in range(len(signal_weights)):
            scores[row] += signals[row, signal] * signal_weights[signal]
    for match in range(len(matches)):
        scores[matches[match, 0]] += source_weights[matches[match, 1]]
    terms, odds = (
        calibration_terms(spans, competing_probabilities(spans, scores), of_learner),
        np.zeros(len(spans)),
    )
    for row in range(len(spans)):
        for term in range(len(calibration)):
            odds[row] += terms[row, term] * calibration[term]
    return logistic(odds)


@kernel
def calibration_terms(spans: Int32Array, shares: Float64Array, of_learner: Float32Array) -> Float64Array:
    """Give each span the terms whose weighted sum is its final log odds. Saved models depend on the order.

    A learner adds up the evidence of a span's tokens as if it were independent, so long spans look certain.
    The third term damps high odds, and the fourth discounts the learner's own odds by the span's length.
    """
    terms = np.empty((len(spans), 4))
    for row in range(len(spans)):
        odds, own = log_odds(shares[row]), log_odds(np.float64(of_learner[row]))
        terms[row, 0], terms[row, 1] = odds, 1
        terms[row, 2] = np.arcsinh(odds) if odds > 0 else odds
        terms[row, 3] = min(max(own, 0.0), _HIGHEST_ODDS) / np.sqrt(spans[row, END] - spans[row, FIRST])
    return terms


@kernel
def log_odds(probability: float) -> float:
    return float(np.log((probability + _CERTAINTY) / (1 - probability + _CERTAINTY)))


@kernel
def logistic(odds: Float64Array) -> Float64Array:
    probabilities = np.empty(len(odds))
    for row in range(len(odds)):
        probabilities[row] = 1 / (1 + np.exp(-odds[row]))
    return probabilities


@kernel
def competing_probabilities(spans: Int32Array, scores: Float64Array) -> Float64Array:
    """For rows (first, end, ...) sorted by first: forward-backward over the sets that do not overlap."""
    probabilities = np.empty(len(spans))
    start = 0
    while start < len(spans):
        stop, low, high = start + 1, spans[start, FIRST], spans[start, END]
        while stop < len(spans) and spans[stop, FIRST] < high:
            high = max(high, spans[stop, END])
            stop += 1
        if stop == start + 1:
            probabilities[start] = 1 / (1 + np.exp(-scores[start]))
        else:
            before, after = np.empty(high - low + 1), np.zeros(high - low + 1)
            before[:] = -np.inf
            before[0], row = 0.0, start
            for position in range(high - low):
                while row < stop and spans[row, FIRST] - low == position:
                    end = spans[row, END] - low
                    before[end] = np.logaddexp(before[end], before[position] + scores[row])
                    row += 1
                before[position + 1] = np.logaddexp(before[position + 1], before[position])
            for position in range(high - low - 1, -1, -1):
                after[position] = after[position + 1]
                while row > start and spans[row - 1, 0] - low == position:
                    row -= 1
                    after[position] = np.logaddexp(
                        after[position], scores[row] + after[spans[row, END] - low]
                    )
            for row in range(start, stop):
                share = (
                    before[spans[row, FIRST] - low] + scores[row] + after[spans[row, END] - low] - after[0]
                )
                probabilities[row] = min(np.exp(share), 1.0)
        start = stop
    return probabilities


@kernel
def choose(spans: Int32Array, probabilities: Float64Array, threshold: float, size: int) -> Int32Array:
    """Indexes, in text order, of the likeliest spans above the threshold that do not overlap."""
    taken, chosen = np.zeros(size, np.bool_), np.empty(len(spans), np.bool_)
    for row in range(len(spans)):
        chosen[row] = probabilities[row] > threshold
    for row in highest_first(indexes_of(chosen), probabilities):
        for token in range(spans[row, FIRST], spans[row, END]):
            chosen[row] &= not taken[token]
        if chosen[row]:
            taken[spans[row, FIRST] : spans[row, END]] = True
    return indexes_of(chosen)
