"""Classification based on associations (CBA; Liu, Hsu and Ma, 1998), for contexts that nest.

A case is a token, and its items are the hashes of the 1, 2, ... tokens before it. Nearly every case is of
the default class, "no entity starts here", so rules of that class are mined only as exceptions: longer
contexts within one that predicts an entity.
"""

from typing import NamedTuple

import numpy as np

from spanwright.kernels import BoolArray, Float64Array, Int32Array, Int64Array

DEFAULT = -1


class Cases(NamedTuple):
    """Tokens as training cases: the contexts before each, the entity that starts there, and a weight."""

    contexts: Int64Array  # (cases, lengths); zero where there is none
    classes: Int32Array
    weights: Float64Array

    def only(self, kept: BoolArray) -> "Cases":
        return Cases(self.contexts[kept], self.classes[kept], self.weights[kept])


class AssociationRule(NamedTuple):
    """A context, by its hash, and the class that it predicts."""

    key: int
    length: int
    predicts: int
    support: int  # the cases that it gets right
    confidence: float
    example: int  # one of those cases

    def precedence(self) -> tuple[float, int, int, int]:
        return -self.confidence, -self.support, self.length, self.example


def frequent_rules(cases: Cases, min_support: int, min_confidence: float) -> list[AssociationRule]:
    """Every rule for an entity that has the support and the confidence, in order of precedence."""
    rules = []
    rows = np.arange(len(cases.classes))
    for length in range(1, cases.contexts.shape[1] + 1):
        keys = cases.contexts[rows, length - 1]
        seen, counts = np.unique(keys[cases.classes[rows] != DEFAULT], return_counts=True)
        # Apriori: a context can only be frequent if the shorter one inside it is.
        rows = rows[np.isin(keys, seen[(counts >= min_support) & (seen != 0)])]
        rules += _count(cases, rows, length, min_support, min_confidence)
    return sorted((rule for rule in rules if rule.predicts != DEFAULT), key=AssociationRule.precedence)


def build_classifier(cases: Cases, min_support: int, min_confidence: float) -> list[AssociationRule]:
    """The ordered rules, of two tokens or more: a single one is better served by its lemma."""
    rules = [rule for rule in frequent_rules(cases, min_support, min_confidence) if rule.length > 1]
    within = np.isin(cases.contexts, [rule.key for rule in rules]).cumsum(axis=1) > 0
    for length in range(3, cases.contexts.shape[1] + 1):
        rows = np.flatnonzero(within[:, length - 2] & (cases.contexts[:, length - 1] != 0))
        found = _count(cases, rows, length, min_support, max(min_confidence, 0.5))
        rules += [rule for rule in found if rule.predicts == DEFAULT]
    return prune_by_coverage(sorted(rules, key=AssociationRule.precedence), cases.only(within[:, -1]))


def prune_by_coverage(rules: list[AssociationRule], cases: Cases) -> list[AssociationRule]:
    """Keep a rule if it is right about a case that no earlier one took; end where the errors are fewest."""
    keys = cases.contexts.ravel()
    order = np.argsort(keys, kind="stable")
    keys, owners = keys[order], order // cases.contexts.shape[1]
    remaining = np.ones(len(cases.classes), np.bool_)
    kept: list[AssociationRule] = []
    saved, most_saved, best_length = 0.0, 0.0, 0  # errors, against the default class alone
    for rule in rules:
        covered = owners[keys.searchsorted(rule.key) : keys.searchsorted(rule.key, side="right")]
        covered = covered[remaining[covered]]
        classes, weights = cases.classes[covered], cases.weights[covered]
        if (classes == rule.predicts).any():
            kept.append(rule)
            remaining[covered] = False
            saved += weights[classes == rule.predicts].sum() - weights[classes == DEFAULT].sum()
            if saved > most_saved:
                most_saved, best_length = saved, len(kept)
    return kept[:best_length]


def _count(
    cases: Cases, rows: Int64Array, length: int, support: int, confidence: float
) -> list[AssociationRule]:
    """For each context of this length in these rows, the rule for each class that passes both minimums."""
    keys, context_of = np.unique(cases.contexts[rows, length - 1], return_inverse=True)
    classes, weights = cases.classes[rows], cases.weights[rows]
    totals = np.bincount(context_of, weights, len(keys))
    rules = []
    for predicts in np.unique(classes).tolist():
        right = np.flatnonzero(classes == predicts)
        contexts, firsts, supports = np.unique(context_of[right], return_index=True, return_counts=True)
        evidence = np.bincount(context_of[right], weights[right], len(keys))[contexts]
        shares = evidence / totals[contexts]
        rules += [
            AssociationRule(
                int(keys[contexts[each]]),
                length,
                predicts,
                int(supports[each]),
                round(float(shares[each]), 3),
                int(rows[right[firsts[each]]]),
            )
            for each in np.flatnonzero((evidence >= support) & (shares >= confidence))
        ]
    return rules
