"""Tagging texts in several processes."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from spanwright.errors import InputError
from spanwright.io.pool import in_order
from spanwright.text.document import Document, Span

Pipe = Callable[..., Iterable[Document]]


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
