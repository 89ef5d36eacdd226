"""The batch function: what every worker calls, in a pool, on Ray and under Spark."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from spanwright.batch.keys import model_key
from spanwright.errors import InputError, UsageError
from spanwright.model.folder import SHIPPED, load, locate
from spanwright.model.recogniser import Model
from spanwright.text.document import Document, Span


class BatchTagger:
    """Tags Arrow record batches, as in Spark's ``mapInArrow``.

    Sent to another process, it travels as the model's name or path, and loads the model there once.

    Args:
        model: A model's path, or a shipped model's name.
        text_column: The column that holds the text.
    """

    # The columns that it adds, as Spark writes a schema.
    COLUMNS = (
        "spans array<struct<start: int, end: int, label: string, text: string, score: double, "
        "source: string, role: string>>, error string"
    )

    def __init__(self, model: str | Path, text_column: str = "text") -> None:
        folder = locate(model)
        self._place = folder.name if folder.parent == SHIPPED else str(folder.absolute())
        self._text_column = text_column
        self.key = model_key(self._place)

    def __reduce__(self) -> tuple[Any, ...]:
        return _arrived, (self._place, self._text_column, self.key)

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
        for document in self.model.pipe(documents, on_error=errors.append):
            yield from errors
            errors.clear()
            yield document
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


def warm_up(model: Model) -> None:
    """Load or compile its kernels before workers are forked, so that they share them."""
    model("Anna Lee, 王明。")


@lru_cache(maxsize=2)  # Spark sends the function anew with every task.
def _arrived(place: str, text_column: str, key: str) -> BatchTagger:
    """Unpickle a tagger without reading its model, so that a missing one fails with its own message."""
    tagger = BatchTagger.__new__(BatchTagger)
    tagger._place, tagger._text_column, tagger.key = place, text_column, key
    return tagger
