"""The spans that a document arrives with."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from spanwright.knowledge.collection import Knowledge
from spanwright.knowledge.rules import Rule
from spanwright.knowledge.source import Source
from spanwright.model.recogniser import Model
from spanwright.text.document import Document, Span
from spanwright.text.overlaps import keep_first
from spanwright.training.corpus import featurize
from spanwright.training.weak_labels.annotation import annotated_document

_WORTH_A_LOOK = 0.1


class Suggestions(NamedTuple):
    spans: list[Span]  # kept unless they are removed
    hints: list[Span]  # dropped unless they are taken


def suggest_spans(
    document: Document,
    knowledge: Knowledge,
    models: Sequence[Model],
    rejected: Collection[tuple[str, str]] = (),
) -> Suggestions:
    """The models' spans, then the matches of rules that they have not learnt from. The rest are hints.

    A later model speaks only for the labels that those before it lack. ``rejected`` has the label and text
    of list entries that no model may suggest, though it was trained before they were rejected.
    """
    matched = annotated_document(featurize(document, knowledge), knowledge).spans
    if not models:
        return Suggestions(list(matched), [])
    known = {_identity(source) for model in models for source in model.knowledge.sources}
    # A model keeps no trace of the sources that only labelled its raw text.
    learnt = {
        source.declaration.name
        for source in knowledge.sources
        if _identity(source) in known or source.declaration.use == "training"
    }

    def found(threshold: float | None) -> Iterator[Span]:
        spoken_for: set[str] = set()
        for model in models:
            if labels := set(model.labels) - spoken_for:
                for span in model(document, threshold=threshold).spans:
                    if span.label in labels and (span.label, " ".join(span.text.split())) not in rejected:
                        yield span
            spoken_for |= labels

    weighed = list(found(0))
    scores = {span[:3]: span.score for span in weighed}
    matched = tuple(span._replace(score=scores.get(span[:3])) for span in matched)

    def free(*candidates: Span, beside: Sequence[Span] = ()) -> list[Span]:
        wanted = (span for span in candidates if span.label in knowledge.labels)
        return sorted(keep_first(wanted, (span[:2] for span in beside)), key=lambda span: span.start)

    spans = free(*found(None), *(span for span in matched if span.source not in learnt))
    hints = (span for span in (*matched, *weighed) if span.score is None or span.score > _WORTH_A_LOOK)
    return Suggestions(spans, free(*hints, beside=spans))


def _identity(source: Source) -> str:
    """Tell sources apart by what they say. A name passes to an edited rule, and a number to another rule."""
    if isinstance(source, Rule):
        return source.settings.model_dump_json(exclude={"name"})
    return f"{source.declaration.name}: {source.declaration.carries}"
