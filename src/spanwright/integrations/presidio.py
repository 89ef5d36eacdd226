"""A recogniser for Microsoft Presidio."""

from collections.abc import Mapping
from pathlib import Path

from spanwright.errors import require_extra
from spanwright.model.loading import load
from spanwright.model.recogniser import Model

require_extra("presidio", "The recogniser", "presidio_analyzer")

from presidio_analyzer import AnalysisExplanation, EntityRecognizer, RecognizerResult  # noqa: E402
from presidio_analyzer.nlp_engine import NlpArtifacts  # noqa: E402

# Presidio's own names for the common labels. Any other label keeps its name.
ENTITY_TYPES = {"PER": "PERSON", "ORG": "ORGANIZATION", "LOC": "LOCATION", "GPE": "LOCATION"}


class SpanwrightRecognizer(EntityRecognizer):
    """Finds a model's entities for Presidio's analyser.

    Args:
        model: A model, its folder, or a shipped model's name.
        language: The language that ``analyze`` is called with.
        entity_types: Presidio's entity type for a label, where it differs from ``ENTITY_TYPES``.
        threshold: Keep the spans that score above it, in place of the model's own threshold.
    """

    def __init__(
        self,
        model: Model | str | Path,
        language: str = "en",
        *,
        entity_types: Mapping[str, str] | None = None,
        threshold: float | None = None,
    ) -> None:
        self._model = model if isinstance(model, Model) else load(model)
        self._threshold = threshold
        names = ENTITY_TYPES | dict(entity_types or {})
        self._types = {label: names.get(label, label) for label in self._model.labels}
        super().__init__(sorted(set(self._types.values())), supported_language=language)

    def load(self) -> None:
        """Do nothing: the model is loaded already."""

    def analyze(
        self, text: str, entities: list[str], nlp_artifacts: NlpArtifacts | None = None
    ) -> list[RecognizerResult]:
        """Find the entities. A text that the model cannot read raises, so that it is not taken as clean."""
        self._model.check_readable(text)
        results = []
        for span in self._model(text, threshold=self._threshold).spans:
            if not entities or self._types[span.label] in entities:
                score = 1.0 if span.score is None else span.score
                explanation = AnalysisExplanation(
                    type(self).__name__, score, textual_explanation=f"Found by {span.source}"
                )
                results.append(
                    RecognizerResult(self._types[span.label], span.start, span.end, score, explanation)
                )
        return results
