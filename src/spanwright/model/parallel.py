"""Tagging many texts: in batches, and in several processes."""

from collections.abc import Callable, Iterable, Iterator, MappingView, Sequence, Set
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from spanwright.errors import InputError
from spanwright.io.pool import in_order
from spanwright.text.caches import BATCH_CHARACTERS
from spanwright.text.document import Document, Span

Pipe = Callable[..., Iterable[Document]]


def is_in_memory(texts: Iterable[Any]) -> bool:
    """Whether texts are a container, or the iterator of one, so that reading ahead cannot block.

    No other stream is read ahead unasked. Only a second thread could do that and still answer while the
    stream waits, and some, such as a SQLite cursor, refuse to be read from another thread.
    """
    return isinstance(texts, Sequence | Set | MappingView) or hasattr(texts, "__length_hint__")


class Stream:
    """Texts that are read in batches. If reading fails, the error waits until those before it are given."""

    def __init__(self, texts: Iterable[str | Document]) -> None:
        self._texts = texts
        self._failure: Exception | None = None

    def batches(self, most: int) -> Iterator[list[str | Document]]:
        batch, size = [], 0
        try:
            for text in self._texts:
                batch.append(text)
                content = text.text if isinstance(text, Document) else text
                size += len(content) if isinstance(content, str) else 0
                if size >= BATCH_CHARACTERS or len(batch) == most:
                    yield batch
                    batch, size = [], 0
        except Exception as error:  # noqa: BLE001 - it is raised later
            self._failure = error
        if batch:
            yield batch

    def documents(
        self, results: Iterable[Document | InputError], on_error: Callable[[InputError], None] | None
    ) -> Iterator[Document]:
        """Yield the documents among the batches' results, and raise or report the errors."""
        for result in results:
            if isinstance(result, Document):
                yield result
            elif on_error:
                on_error(result)
            else:
                raise result
        if self._failure:
            raise self._failure


class _Batch(NamedTuple):
    parts: list[Any]  # The documents without their fields, which a worker has no use for.
    documents: list[Document]

    @classmethod
    def of(cls, texts: list[str | Document]) -> "_Batch":
        documents = [each if isinstance(each, Document) else Document(each) for each in texts]
        return cls([(each.text, each.id, each.italics) for each in documents], documents)

    def describe(self) -> str:
        return f"the text that begins {str(self.documents[0].text)[:40]!r}"


def tag_in_processes(
    pipe: Pipe, batches: Iterable[list[str | Document]], jobs: int
) -> Iterator[Document | InputError]:
    """Yield each text as ``pipe`` tags it, or the error that it failed with, in order."""
    with closing(in_order(partial(_tag, pipe), map(_Batch.of, batches), jobs)) as results:
        for batch, found in results:
            for each, spans in zip(batch.documents, found, strict=True):
                if isinstance(spans, InputError):
                    yield spans
                else:
                    yield replace(each, spans=tuple(map(Span._make, spans)))


def _tag(pipe: Pipe, parts: list[Any]) -> list[list[tuple[Any, ...]] | InputError]:
    """Spans go back as plain tuples, which are several times as quick to pickle."""
    found: list[list[tuple[Any, ...]] | InputError] = []
    documents = [Document(text, id=id, italics=italics) for text, id, italics in parts]
    for document in pipe(documents, on_error=found.append):
        found.append(list(map(tuple, document.spans)))
    return found
