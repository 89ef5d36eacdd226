"""The batch function: what every worker calls, in a pool, on Ray and under Spark."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from spanwright.batch.keys import model_key
from spanwright.errors import InputError, UsageError
from spanwright.model.loading import address_of, load
from spanwright.model.recogniser import Model, check_threshold
from spanwright.text.document import Document, Span


class _Choices(NamedTuple):
    """What decides the result, beside the model."""

    threshold: float | None
    labels: tuple[tuple[str, str], ...]


class BatchTagger:
    """Tags Arrow record batches, as in Spark's ``mapInArrow``.

    Sent to another process, it travels as the model's name or path, and loads the model there once.

    Args:
        model: A model's path or name, as for `load`.
        text_column: The column that holds the text.
        threshold: The score, from 0 to 1, above which a span is kept, if not the model's own.
        labels: The labels to keep, each with the name to give it. All of them if left out.
    """

    # The columns that it adds, as Spark writes a schema.
    COLUMNS = (
        "spans array<struct<start: int, end: int, label: string, text: string, score: double, "
        "source: string, role: string>>, error string"
    )

    def __init__(
        self,
        model: str | Path,
        text_column: str = "text",
        *,
        threshold: float | None = None,
        labels: Mapping[str, str] | None = None,
    ) -> None:
        check_threshold(threshold)
        self._place = address_of(model)
        self._text_column = text_column
        self.key = model_key(self._place)
        self.choices = _Choices(threshold, tuple(sorted((labels or {}).items())))
        for label in labels or ():
            self.model.check_label(label)

    def __reduce__(self) -> tuple[Any, ...]:
        return _arrived, (self._place, self._text_column, self.key, self.choices)

    @cached_property
    def model(self) -> Model:
        model = load(self._place)
        if model_key(self._place) != self.key:
            raise UsageError(
                f"{self._place} is not the model that the run began with, or this is another version of "
                "Spanwright. Make them the same on every machine."
            )
        return model

    def tag(self, documents: Sequence[Document]) -> Iterator[Document | InputError]:
        """Yield each document with its spans, or the error that it failed with."""
        errors: list[InputError] = []
        names = dict(self.choices.labels)
        for document in self.model.pipe(documents, threshold=self.choices.threshold, on_error=errors.append):
            yield from errors
            errors.clear()
            yield _with_labels(document, names) if names else document
        yield from errors

    def __call__(self, batches: Iterable[Any]) -> Iterator[Any]:
        """Add the columns ``spans`` and ``error`` to Arrow record batches. A row has one or the other."""
        import pyarrow

        types = {"start": "int32", "end": "int32", "score": "float64"}
        spans_type = pyarrow.list_(pyarrow.struct((name, types.get(name, "string")) for name in Span._fields))
        for batch in batches:
            if self._text_column not in batch.schema.names:
                raise UsageError(
                    f"There is no column {self._text_column!r}, only {', '.join(batch.schema.names)}. "
                    "Name the one that holds the text with text_column."
                )
            texts = batch.column(self._text_column).to_pylist()
            rows = list(self.tag([Document("" if text is None else text) for text in texts]))
            spans = [row.spans if isinstance(row, Document) else None for row in rows]
            errors = [None if isinstance(row, Document) else str(row) for row in rows]
            batch = batch.append_column("spans", pyarrow.array(spans, spans_type))
            yield batch.append_column("error", pyarrow.array(errors, "string"))


def _with_labels(document: Document, names: Mapping[str, str]) -> Document:
    spans = (span._replace(label=names[span.label]) for span in document.spans if span.label in names)
    return replace(document, spans=tuple(spans))


@lru_cache(maxsize=2)  # Spark sends the function anew with every task.
def _arrived(place: str, text_column: str, key: str, choices: _Choices) -> BatchTagger:
    """Unpickle a tagger without reading its model, so that a missing one fails with its own message."""
    tagger = BatchTagger.__new__(BatchTagger)
    tagger._place, tagger._text_column, tagger.key = place, text_column, key
    tagger.choices = choices
    return tagger
