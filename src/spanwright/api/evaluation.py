"""Scoring a model or another tool's predictions."""

from collections.abc import Iterable
from pathlib import Path

from spanwright.api.arguments import Data, Given, loaded, parse_labels
from spanwright.errors import UsageError
from spanwright.evaluation import scoring
from spanwright.evaluation.results import Evaluation
from spanwright.formats import ReadOptions
from spanwright.formats.catalog import by_suffix
from spanwright.model.recogniser import Model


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
        label: The labels to score. `"OLD=NEW"` also renames one, in the gold and in predictions.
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
        return scoring.evaluate(model, sets, only, renames)
    predicted = Given.of(predictions, read_options).read(read_options, None)
    return scoring.evaluate_predictions([each for group in predicted for each in group], sets, only, renames)


def _holds_predictions(given: object) -> bool:
    if not isinstance(given, str | Path):
        return given is not None and not isinstance(given, Model)
    path = Path(given)
    return bool(by_suffix(Path(path.name.lower().removesuffix(".gz")).suffix)) and path.is_file()
