"""The two types that every other part passes around."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, NamedTuple


class Span(NamedTuple):
    """An entity. Offsets are code points, end exclusive: ``document.text[start:end] == text``."""

    start: int
    end: int
    label: str
    text: str
    score: float | None = None
    source: str | None = None
    role: str | None = None


@dataclass(frozen=True, slots=True)
class Document:
    """A text exactly as it was read, its spans, and the other fields of its record."""

    text: str
    spans: tuple[Span, ...] = ()
    id: str | int = ""
    fields: Mapping[str, Any] = field(default_factory=dict)

    def _repr_html_(self) -> str:
        """How a notebook shows it. Looked up by name, because formats depend on this module."""
        return str(import_module("spanwright.formats.documents.html_page").fragment(self))


def keep_longest(spans: Iterable[Span]) -> tuple[Span, ...]:
    """Resolve overlaps in favour of the longest span, then the earliest; the result is in text order."""
    by_length = sorted(spans, key=lambda span: (span.start - span.end, span.start))
    taken = bytearray(max((span.end for span in by_length), default=0))
    kept = []
    for span in by_length:
        if taken.find(1, span.start, span.end) < 0:
            taken[span.start : span.end] = b"\1" * (span.end - span.start)
            kept.append(span)
    return tuple(sorted(kept, key=lambda span: span.start))
