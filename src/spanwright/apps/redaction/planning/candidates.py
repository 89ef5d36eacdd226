"""What the model and the policy's patterns take for names and identifiers in each text."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple, cast

import regex

from spanwright.apps.redaction.planning.entities import PATTERN_SCORE
from spanwright.apps.redaction.planning.identifiers import Identified, find_identifiers
from spanwright.apps.redaction.planning.tables import NameColumns
from spanwright.apps.redaction.planning.texts import Text
from spanwright.apps.redaction.planning.views import without_layout
from spanwright.apps.redaction.policy import Pattern, Policy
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
        self._narrowed = model if policy.other_labels_win else _only_for(model, policy.labels)
        # A span has no role where roles conflict, and the conflict matters here.
        self.rule_roles = {source.name: source.role for source in model.knowledge.declarations}

    def candidates(self, text: Text) -> Candidates:
        if self not in text.findings:
            self.read([text])
        return cast(Candidates, text.findings[self])

    def read(self, texts: Iterable[Text]) -> None:
        """Find the candidates of many texts. Each step does them all, which keeps its tables in the cache."""
        if not (new := [text for text in dict.fromkeys(texts) if self not in text.findings]):
            return
        names, by_model = self.policy.names, self._by_model(new)
        steps = (
            [list(self._by_pattern(text)) for text in new],
            [find_identifiers(text, self.policy) for text in new],
            [self._surnames(names.titled_surname, text) for text in new],
            [self._surnames(names.bare_surname, text) for text in new],
        )
        for text, found in zip(new, zip(*steps, strict=True), strict=True):
            text.findings[self] = Candidates(by_model.get(text, []), *found)

    def _by_model(self, texts: list[Text]) -> dict[Text, list[Span]]:
        views = {
            text: without_layout(text.cue + text.value)
            for text in texts
            if text.is_prose and _LETTER.search(text.value)
        }
        found: dict[Text, list[Span]] = {text: [] for text in views}
        tagged = self._tag([view.text for view in views.values()], _LOWEST_SCORE)
        for (text, view), spans in zip(views.items(), tagged, strict=True):
            for span in spans:
                start, end = text.view.from_original(*view.to_original(span.start, span.end))
                found[text].append(Span(start, end, *span[2:]))
        # A name that is only ever padded or broken shows when the gaps are closed.
        with_gaps = [text for text in views if text.view.changes]
        for text, spans in zip(with_gaps, self._tag([text.closed for text in with_gaps]), strict=True):
            for span in spans:
                start, end = text.view.to_original(span.start, span.end)
                if end - start > span.end - span.start:
                    found[text].append(span)
        return found

    def _tag(self, texts: list[str], threshold: float | None = None) -> Iterator[list[Span]]:
        """Yield for each text the model's spans that have one of the policy's labels."""
        labels = self.policy.labels
        for document in self._narrowed.pipe(texts, threshold=threshold) if texts else ():
            yield [span for span in document.spans if span.label in labels]

    def _surnames(self, pattern: Pattern | None, text: Text) -> list[tuple[int, int]]:
        return list(pattern.ranges(text.closed)) if pattern and text.is_prose else []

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
