"""The spans that a document arrives with."""

from collections.abc import Sequence
from typing import NamedTuple

from spanwright.knowledge.collection import Knowledge
from spanwright.model.recogniser import Model
from spanwright.text.document import Document, Span
from spanwright.text.overlaps import keep_first
from spanwright.training.corpus import read
from spanwright.training.weak_labels.annotation import annotated_document

_WORTH_A_LOOK = 0.1


class Suggestions(NamedTuple):
    spans: list[Span]  # kept unless they are removed
    hints: list[Span]  # dropped unless they are taken


def suggest_spans(document: Document, knowledge: Knowledge, model: Model | None) -> Suggestions:
    """The model's spans, then the matches of rules that it has not learnt from. The rest are hints."""
    matched = annotated_document(read(document, knowledge), knowledge).spans
    if model is None:
        return Suggestions(list(matched), [])
    # A model keeps no trace of the sources that only labelled its raw text.
    learnt = {declared.name for declared in model.knowledge.declarations}
    learnt |= {declared.name for declared in knowledge.declarations if declared.use == "training"}
    weighed = model(document, threshold=0).spans
    scores = {span[:3]: span.score for span in weighed}
    matched = tuple(span._replace(score=scores.get(span[:3])) for span in matched)

    def free(*candidates: Span, beside: Sequence[Span] = ()) -> list[Span]:
        wanted = (span for span in candidates if span.label in knowledge.labels)
        return sorted(keep_first(wanted, (span[:2] for span in beside)), key=lambda span: span.start)

    spans = free(*model(document).spans, *(span for span in matched if span.source not in learnt))
    hints = (span for span in (*matched, *weighed) if span.score is None or span.score > _WORTH_A_LOOK)
    return Suggestions(spans, free(*hints, beside=spans))
