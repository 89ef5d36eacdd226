"""Working out why a model tags or misses a span."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np
import regex

from spanwright.errors import UsageError
from spanwright.evaluation.explanation import Explanation, SpanExplanation
from spanwright.kernels import Float32Array
from spanwright.learners.crf.contributions import feature_name, scores_by_template
from spanwright.learners.crf.tagger import CrfTagger
from spanwright.learners.lattice import span_margins
from spanwright.learners.tags import OUTSIDE, tag_at
from spanwright.model.candidates import SIGNALS
from spanwright.model.cascade import Cascade, first_look, focused
from spanwright.model.recogniser import Model, consider, tag_scores
from spanwright.text.document import Document, Span
from spanwright.text.normalization import plain_text
from spanwright.text.tokens import tokenize

Row = tuple[int, int, int]  # (first token, end token, label)
Target = str | tuple[int, int] | Span | None

_CLOSE = 0.05  # A span with such a score is shown without being asked about.
_SLIGHT, _UNEXPLAINED = 1e-4, 1e-2  # Less than these is rounding.
# A signal that is not here is shown by its own name.
_MEANINGS = {
    "margin_for": "the learner is for it",
    "margin_against": "the learner is against it",
    "matched": "a source matches it",
    "matched_against": "a source matches it, though the learner is against it",
    "matched_elsewhere": "a source matches the same words elsewhere",
    "found_elsewhere": "the learner finds the same words elsewhere",
    "doubted_elsewhere": "the learner doubts the same words elsewhere",
    "known_against": "it is known from elsewhere, though the learner is against it",
    "known_but_short": "it is known from elsewhere, but very short",
    "known_in_other_case": "it is known from elsewhere, but in other letter case",
    "abbreviates": "it abbreviates an entity",
    "unaided": "no repeating source matches in this text",
    "unaided_margin": "the learner is for it, and no repeating source matches in this text",
}


def explain(
    model: Model, document: Document, target: Target, label: str | None, threshold: float | None
) -> Explanation:
    """Explain the spans at ``target`` or, without one, all that are tagged or come close."""
    if label is not None:
        model.check_label(label)
    tagged = model(document, threshold=threshold).spans

    def by(one: Model) -> list[SpanExplanation]:
        return _Analysis(one, document, tagged, threshold).explain(target, label)

    if not len(tokenize(plain_text(document.text).text)):
        return Explanation([])
    if not isinstance(model, Cascade):
        return Explanation(by(model))
    # Each span is explained by the model that had the last word on its sentence.
    look = first_look(model.fast, document, model.labels)
    chosen = look.doubts > model.least_doubt
    spans = [
        each
        for each in by(model.fast)
        if not look.within(chosen, [each.span])[0] or each.span.source in model.unshared_sources
    ]
    if chosen.any():
        slow, shown = focused(model.slow, look, chosen), {each.span[:3] for each in spans}
        spans += [
            each for each in by(slow) if look.within(chosen, [each.span])[0] and each.span[:3] not in shown
        ]
    return Explanation(sorted(spans, key=lambda each: each.span[:3]))


def occurrences(words: str, text: str) -> list[tuple[int, int]]:
    """Find the words in the text's plain view, however they are spaced."""
    pattern = r"\s+".join(map(regex.escape, plain_text(words).text.split()))
    return [match.span() for match in regex.finditer(pattern, plain_text(text).text)] if pattern else []


class _Analysis:
    """One model's view of one text, with all that it works out on the way to its spans."""

    def __init__(
        self, model: Model, document: Document, tagged: Sequence[Span], threshold: float | None
    ) -> None:
        self.model, self.text, self.view = model, document.text, plain_text(document.text)
        self.tokens = model.knowledge.tokenize(
            self.view.text, (), self.view.ranges_from_original(document.italics)
        )
        self.tagged = {(*self._covering(*span[:2]), model.labels.index(span.label)): span for span in tagged}
        self.threshold = (
            model.document_pass.threshold if model.document_pass and threshold is None else threshold
        )
        matches, self.attributes = model.knowledge.read(self.tokens)
        self.scores = tag_scores(model.tagger, self.tokens, self.attributes)
        self.candidates = found = consider(
            model.tagger, model.knowledge, self.tokens, matches, self.attributes
        )
        self.places: dict[Row, int] = {tuple(row): place for place, row in enumerate(found.spans.tolist())}
        self.probabilities = (
            model.document_pass.probabilities(found) if model.document_pass else found.probabilities
        )
        self.matching: dict[int, list[int]] = defaultdict(list)
        for place, source in found.matches.tolist():
            self.matching[place].append(source)

    def explain(self, target: Target, label: str | None) -> list[SpanExplanation]:
        labels = range(len(self.model.labels)) if label is None else [self.model.labels.index(label)]
        notes: dict[tuple[int, int], str] = {}
        if target is None:
            close = (
                row
                for row, at in self.places.items()
                if self.probabilities[at] >= _CLOSE or at in self.matching
            )
            rows = {row for row in chain(self.tagged, close) if row[2] in labels}
        else:
            rows, notes = set(), self._ranges(target)
            for first, end in notes:
                readings = [(first, end, each) for each in labels]
                weighed = [row for row in readings if row in self.places]
                rows.update(weighed or [readings[self._margins(readings).argmax()]], self._rivals(first, end))
        ordered = sorted(rows)
        return [
            self._explained(row, margin, features, notes.get(row[:2], ""))
            for row, margin, features in zip(
                ordered, self._margins(ordered).tolist(), self._features(ordered), strict=True
            )
        ]

    def _ranges(self, target: str | tuple[int, int] | Span) -> dict[tuple[int, int], str]:
        """The tokens that were asked about, each range with a note if it had to be widened."""
        if isinstance(target, str):
            asked = occurrences(target, self.text)
        elif 0 <= target[0] < target[1] <= len(self.text):
            asked = [self.view.from_original(target[0], target[1])]
        else:
            asked = []
        whole, widened = {}, {}
        for start, stop in asked:
            first, end = self._covering(*self.view.to_original(start, stop))
            if first >= end:
                continue
            if self.tokens.starts[first] >= start and self.tokens.ends[end - 1] <= stop:
                whole[first, end] = ""
            else:
                widened[first, end] = (
                    f" {self.view.text[start:stop]!r} cuts a word, and only whole words are tagged."
                )
        if not (whole or widened):
            raise UsageError(
                f"The text has no words at {target!r}. Give words as it spells them, or offsets in it."
            )
        return whole or widened

    def _covering(self, start: int, end: int) -> tuple[int, int]:
        firsts, ends = self.tokens.covering(*np.array([self.view.from_original(start, end)], np.int32).T)
        return int(firsts[0]), int(ends[0])

    def _rivals(self, first: int, end: int) -> list[Row]:
        return [row for row in self.tagged if row[0] < end and first < row[1]]

    def _margins(self, rows: Sequence[Row], scores: Float32Array | None = None) -> Float32Array:
        spans = np.array(rows, np.int32).reshape(-1, 3)
        return span_margins(self.scores if scores is None else scores, self.model.tagger.transitions, spans)

    def _features(self, rows: Sequence[Row]) -> list[dict[str, float]]:
        """Split each row's margin among the features, as far as the learner has them."""
        tagger, tokens, attributes = self.model.tagger, self.tokens, self.attributes
        weights: list[dict[str, float]] = [defaultdict(float) for _ in rows]
        cells = [
            (own, token, tag_at(token, *row))
            for own, row in zip(weights, rows, strict=True)
            for token in range(*row[:2])
        ]
        parts = {"a line break inside it": self.scores - tagger.scores(tokens, attributes)}
        # A learner may add named scores to those of a CRF, which it then holds as ``sparse``.
        parts |= tagger.score_parts(tokens, attributes) if hasattr(tagger, "score_parts") else {}
        if isinstance(crf := getattr(tagger, "sparse", tagger), CrfTagger):
            for template, scores in scores_by_template(crf, tokens, attributes):
                for own, token, tag in cells:
                    if gain := float(scores[token, tag] - scores[token, OUTSIDE]):
                        own[feature_name(template, tokens, token, self.model.knowledge.attributes)] += gain
        for name, scores in parts.items():
            for own, token, tag in cells:
                own[name] += float(scores[token, tag] - scores[token, OUTSIDE])
        orders, margins = self._margins(rows, np.zeros_like(self.scores)), self._margins(rows)
        for own, order, margin in zip(weights, orders.tolist(), margins.tolist(), strict=True):
            own["the order of its tags"] = order
            if abs(left := margin - sum(own.values())) > _UNEXPLAINED:
                own[f"the {self.model.card.learner} as a whole"] = left
        return list(map(_strongest_first, weights))

    def _explained(self, row: Row, margin: float, features: dict[str, float], note: str) -> SpanExplanation:
        place, weights = self.places.get(row), self.model.document_pass
        sources: dict[str, float] = defaultdict(float)
        signals = {}
        for source in () if place is None else self.matching.get(place, ()):
            name = self.model.knowledge.declarations[source].name
            sources[name] += float(weights.source_weights[source]) if weights else 0.0
        if weights and place is not None:
            products = (self.candidates.signals[place] * weights.signal_weights).tolist()
            signals = {_MEANINGS.get(name, name): each for name, each in zip(SIGNALS, products, strict=True)}
            signals[f"the label {self.model.labels[row[2]]}"] = float(weights.label_weights[row[2]])
        span = self.tagged.get(row) or self._span(row, 0.0 if place is None else self.probabilities[place])
        reason = self._reason(row, place) + note
        return SpanExplanation(
            span, row in self.tagged, reason, margin, features, dict(sources), _strongest_first(signals)
        )

    def _span(self, row: Row, score: float) -> Span:
        start, end = self.view.to_original(int(self.tokens.starts[row[0]]), int(self.tokens.ends[row[1] - 1]))
        return Span(start, end, self.model.labels[row[2]], self.text[start:end], round(float(score), 4))

    def _reason(self, row: Row, place: int | None) -> str:
        rivals = " and ".join(
            f"{span.label} {span.text!r}" for span in map(self.tagged.__getitem__, self._rivals(*row[:2]))
        )
        if row in self.tagged:
            if self.threshold is None:
                return "it is in the learner's best sequence of tags."
            return f"its score is above the threshold of {self.threshold:.2f}."
        if (
            place is not None
            and self.model.document_pass
            and np.broadcast_to(self.candidates.excluded, len(self.places))[place]
        ):
            return "a rule or list with exclude = true rules out its label here."
        if rivals:
            return f"it overlaps {rivals}, which the model prefers."
        if self.threshold is None:
            return "it is not in the learner's best sequence of tags."
        if place is None:
            return "the learner all but rules it out, and no source or other mention proposes it."
        return f"its score is not above the threshold of {self.threshold:.2f}."


def _strongest_first(weights: Mapping[str, float]) -> dict[str, float]:
    kept = (each for each in weights.items() if abs(each[1]) > _SLIGHT)
    return dict(sorted(kept, key=lambda each: -abs(each[1])))
