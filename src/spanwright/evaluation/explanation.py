"""What `explain` returns, and how it is shown."""

from dataclasses import dataclass
from typing import Any

from spanwright.formats.objects import frame_of
from spanwright.text.document import Span


@dataclass(frozen=True)
class SpanExplanation:
    """Why one span was tagged or missed. Weights are log odds: above zero is for the span, below is against.

    Attributes:
        span: The span, with the score that the model gives it.
        tagged: Whether the model's result has it.
        reason: What decided that, in a sentence.
        margin: The learner's log odds for the span, against no entity in its place.
        features: The weight of each feature, strongest first. They add up to `margin`.
        sources: The rules and gazetteers that match exactly this span, and their document pass weights.
        signals: The document pass's other weights. With `sources` they add up to its log odds, from which the
            score follows once overlapping spans have competed. Empty if it never weighed the span.
    """

    span: Span
    tagged: bool
    reason: str
    margin: float
    features: dict[str, float]
    sources: dict[str, float]
    signals: dict[str, float]


@dataclass(frozen=True, repr=False)
class Explanation:
    """The result of `explain`. Print it to read it.

    Attributes:
        spans: A `SpanExplanation` for each span, in text order.
    """

    spans: list[SpanExplanation]

    def __repr__(self) -> str:
        return self.describe()

    def describe(self, top: int = 6) -> str:
        """Return what `spanwright explain` prints.

        Args:
            top: How many features to show for each span. The rest are summed in one line.
        """
        blocks = [_describe(each, top) for each in self.spans]
        return (
            "\n\n".join(blocks) or "Nothing is tagged, and nothing comes close. Name a span to ask about it."
        )

    def to_dict(self) -> dict[str, Any]:
        """Return what `spanwright explain --json` prints."""
        return {"spans": [vars(each) | {"span": each.span.to_dict()} for each in self.spans]}

    def to_frame(self, backend: str = "pandas") -> Any:
        """Return a data frame with a row for each weight: the span, then `kind`, `name` and `weight`.

        Args:
            backend: `"pandas"`, `"polars"` or `"pyarrow"`.
        """
        columns = (*Span._fields[:5], "tagged", "kind", "name", "weight")
        rows = [
            dict(zip(columns, (*each.span[:5], each.tagged, kind, name, weight), strict=True))
            for each in self.spans
            for kind, weights in (
                ("feature", each.features),
                ("source", each.sources),
                ("signal", each.signals),
            )
            for name, weight in weights.items()
        ]
        return frame_of(rows, columns, backend)


def _describe(explained: SpanExplanation, top: int) -> str:
    span, features = explained.span, list(explained.features.items())
    if rest := features[top:]:
        features[top:] = [(f"{len(rest)} other features", sum(weight for _, weight in rest))]
    verdict = "Tagged" if explained.tagged else "Not tagged"
    lines = [
        f"{span.label} {span.text!r} at {span.start}-{span.end}, score {span.score:.2f}",
        f"  {verdict}: {explained.reason}",
    ]
    for title, weights in (
        (f"Features, which give the learner a margin of {explained.margin:+.2f}", features),
        ("Sources that match it", explained.sources.items()),
        ("Document signals", explained.signals.items()),
    ):
        if weights:
            lines += [f"  {title}", *(f"  {weight:+8.2f}  {name}" for name, weight in weights)]
    return "\n".join(lines)
