"""What the model and the policy's patterns take for names and identifiers in each text."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import NamedTuple, cast

import regex

from spanwright.apps.redaction.planning.entities import PATTERN_SCORE
from spanwright.apps.redaction.planning.identifiers import Identified, find_identifiers
from spanwright.apps.redaction.planning.tables import NameColumns
from spanwright.apps.redaction.planning.texts import Text
from spanwright.apps.redaction.planning.views import without_layout
from spanwright.apps.redaction.policy import Policy
from spanwright.model.recogniser import Model
from spanwright.text.document import Span

# Candidates down to this score are masked if they look like names, and otherwise shown in the report.
_LOWEST_SCORE = 0.03
_LETTER = regex.compile(r"\p{L}")


class Candidates(NamedTuple):
    """What one text may hold, as places in its closed-up view. Spans have the policy's labels."""

    by_model: list[Span]
    by_pattern: list[Span]
    identifiers: list[Identified]
    titled_surnames: list[tuple[int, int]]
    bare_surnames: list[tuple[int, int]]


class Detector:
    """Finds what depends on one text alone. A text that recurs, as a table's cells do, is read once."""

    def __init__(self, model: Model, policy: Policy) -> None:
        self.model, self.policy = model, policy
        self._tag = model if policy.other_labels_win else _only_for(model, policy.labels)
        # A span has no role where roles conflict, and the conflict matters here.
        self.rule_roles = {source.name: source.role for source in model.knowledge.declarations}

    def candidates(self, text: Text) -> Candidates:
        if (known := text.findings.get(self)) is None:
            surnames = self.policy.names.titled_surname, self.policy.names.bare_surname
            has_surnames = text.is_prose and self.policy.person_label
            text.findings[self] = known = Candidates(
                list(self._by_model(text)),
                list(self._by_pattern(text)),
                find_identifiers(text, self.policy),
                *(list(each.ranges(text.closed)) if each and has_surnames else [] for each in surnames),
            )
        return cast(Candidates, known)

    def _by_model(self, text: Text) -> Iterator[Span]:
        if not (text.is_prose and _LETTER.search(text.value)):
            return
        plain, labels = without_layout(text.cue + text.value), self.policy.labels
        for span in self._tag(plain.text, threshold=_LOWEST_SCORE).spans:
            if span.label in labels:
                yield Span(*text.view.from_original(*plain.to_original(span.start, span.end)), *span[2:])
        # A name that is only ever padded or broken shows when the gaps are closed.
        for span in self._tag(text.closed).spans if text.view.changes else ():
            if span.label in labels:
                start, end = text.view.to_original(span.start, span.end)
                if end - start > span.end - span.start:
                    yield span

    def _by_pattern(self, text: Text) -> Iterator[Span]:
        if label := self.policy.person_label:
            for source, pattern in self.policy.names.found.items():
                for start, end in pattern.ranges(text.closed):
                    yield Span(start, end, label, "", PATTERN_SCORE, source)
            for place in NameColumns(self.policy, text.value).find(text.tables):
                yield Span(*text.from_value(*place), label, "", PATTERN_SCORE, "in a column")


def _only_for(model: Model, labels: Collection[str]) -> Model:
    """Make a model give its spans of these labels even where it thinks another label likelier."""
    if model.document_pass is None:
        return model
    others = tuple(index for index, label in enumerate(model.labels) if label not in labels)
    return replace(model, document_pass=replace(model.document_pass, passed_over=others))
