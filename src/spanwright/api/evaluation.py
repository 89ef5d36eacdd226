"""Judging a model: its scores, and the reasons for its spans."""

from collections.abc import Iterable
from pathlib import Path

from spanwright.api.arguments import Data, Given, loaded, parse_labels
from spanwright.errors import UsageError
from spanwright.evaluation import explaining, scoring
from spanwright.evaluation.explanation import Explanation
from spanwright.evaluation.results import Evaluation
from spanwright.formats import ReadOptions
from spanwright.formats.catalog import by_suffix
from spanwright.io.paths import suffix_of
from spanwright.model.outside_models import in_terms_of
from spanwright.model.recogniser import Model
from spanwright.text.document import Document, Span


def evaluate(
    model: Model | Data = None,
    gold: Data = (),
    *,
    predictions: Data = None,
    label: str | Iterable[str] = (),
    read_options: ReadOptions | None = None,
) -> Evaluation:
    """Score a model, or any tool's predictions, against labelled documents.

    Args:
        model: A model, or its path or name. A file of documents or a list in its place is `predictions`.
        gold: Labelled documents, in any shape that `train` takes. Each set judges the labels that it holds.
        predictions: The same texts with another tool's spans, in any shape, order and spacing.
        label: The labels to score. `"OLD=NEW"` also renames one, in the gold, in predictions and in an
            outside model.
        read_options: How to read the files, and which columns hold the text and the id.
    """
    if predictions is None and _holds_predictions(model):
        model, predictions = None, model
    if (model is None) == (predictions is None):
        raise UsageError("Give either a model or predictions to score.")
    only, renames = parse_labels(label)
    model = None if model is None else loaded(model)
    sets = Given.of(gold, read_options).read(read_options, model.language if model else None)
    if not sets:
        raise UsageError("There is no gold to score against. Give labelled documents.")
    if model is not None:
        held = {
            renames.get(span.label, span.label) for group in sets for each in group for span in each.spans
        }
        model = in_terms_of(model, {*only, *held}, renames)
        return scoring.evaluate(model, sets, only, renames)
    predicted = Given.of(predictions, read_options).read(read_options, None)
    return scoring.evaluate_predictions([each for group in predicted for each in group], sets, only, renames)


def explain(
    model: Model | str | Path,
    text: str | Document,
    span: str | tuple[int, int] | Span | None = None,
    *,
    label: str | None = None,
    threshold: float | None = None,
) -> Explanation:
    """Show why spans are tagged or missed, by source, feature and document signal.

    Args:
        model: A model, or its path or name.
        text: The whole document, since other mentions count.
        span: What to ask about: words, `(start, end)` or a `Span`. Without it, all spans are explained that
            are tagged, that a source matches or that come close.
        label: The label to ask about, if not the span's own or the likeliest.
        threshold: The score above which a span is kept, if not the model's own.
    """
    label = label or (span.label if isinstance(span, Span) else None)
    return explaining.explain(
        loaded(model), text if isinstance(text, Document) else Document(text), span, label, threshold
    )


def _holds_predictions(given: object) -> bool:
    if not isinstance(given, str | Path):
        return given is not None and not isinstance(given, Model)
    return bool(by_suffix(suffix_of(given))) and Path(given).is_file()
