"""The two types that every other part passes around."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from operator import index
from typing import Any, NamedTuple

from spanwright.errors import InputError
from spanwright.text.highlight import STYLE, Palette, highlighted
from spanwright.text.overlaps import keep_longest

Ranges = tuple[tuple[int, int], ...]  # each a start and an end, in code points


class Span(NamedTuple):
    """An entity in a text.

    Attributes:
        start: The offset of its first character, in code points.
        end: The offset after its last character.
        label: Its type, such as `"PERSON"`.
        text: Its words. Leave it out, and the `Document` that is given the span fills it in.
        score: A model's probability that exactly this span is right.
        source: The rule or gazetteer that matched here, `"repeat"` if other mentions decided it, or else
            the learner.
        role: The role that a rule gave this name, such as `"plaintiff"`.
    """

    start: int
    end: int
    label: str
    text: str = ""
    score: float | None = None
    source: str | None = None
    role: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """Return the span as `spanwright tag` writes it, with a `role` only if it has one."""
        record = self._asdict()
        if self.role is None:
            del record["role"]
        return record


@dataclass(frozen=True, slots=True)
class Document:
    """A text with its entities. A notebook shows it with the entities highlighted.

    Attributes:
        text: The text, exactly as it was read.
        spans: Its entities. They may be given as `(start, end, label)`. A span whose own `text` is not
            what stands at its offsets is an `InputError`.
        id: Its name in results and messages.
        fields: The other fields of its record, which tagging passes through.
        italics: The `(start, end)` of each run that is set in italics, for a model that reads them.
    """

    text: str
    spans: tuple[Span, ...] = ()
    id: str | int = ""
    fields: Mapping[str, Any] = field(default_factory=dict)
    italics: Ranges = ()

    def __post_init__(self) -> None:
        text, spans = self.text, self.spans
        if type(spans) is not tuple or not all(
            type(span) is Span and span.text == text[span.start : span.end] for span in spans
        ):
            object.__setattr__(self, "spans", tuple(map(self._completed, spans)))

    def _completed(self, given: Any) -> Span:
        where = f"document {self.id}: " if self.id != "" else ""
        try:
            span = Span(**given) if isinstance(given, Mapping) else Span(*given)
            span = span._replace(start=index(span.start), end=index(span.end))
        except TypeError:
            raise InputError(f'{where}{given!r} is not a span. Write (0, 4, "PERSON").') from None
        words = self.text[span.start : span.end]
        if span.text and span.text != words:
            raise InputError(
                f"{where}the span {span.start}-{span.end} ({span.label}) should be {span.text!r}, but the "
                f"text there is {words!r}. Offsets count characters from 0, and the end is exclusive."
            )
        return span._replace(text=words)

    def to_dict(self) -> dict[str, Any]:
        """Return it as `spanwright tag` writes it: `id`, `text`, `spans`, any `italics`, and its fields."""
        spans = [span.to_dict() for span in self.spans]
        record: dict[str, Any] = {"id": self.id, "text": self.text, "spans": spans}
        if self.italics:
            record["italics"] = list(map(list, self.italics))
        return with_fields(record, self.fields)

    def _repr_html_(self) -> str:
        text = highlighted(self.text, keep_longest(self.spans), Palette())
        return f'<div class="spanwright">{STYLE}{text}</div>'


def with_fields(own: dict[str, Any], fields: Mapping[str, Any]) -> dict[str, Any]:
    """Add a document's fields to a record. One whose name is taken is kept as ``original_<name>``."""
    for name, value in fields.items():
        while name in own:
            name = f"original_{name}"
        own[name] = value
    return own
