"""Pairing predictions with the gold: document with document, and span with span."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from spanwright.errors import InputError
from spanwright.evaluation.results import NOTHING
from spanwright.formats.options import excerpt
from spanwright.text.document import Document, Span
from spanwright.text.normalization import plain_document, plain_text


def aligned(predictions: Sequence[Document], gold: Sequence[Document]) -> Iterator[Document]:
    """Yield each gold document with the spans that were predicted for its text.

    Texts are compared without their white space, which a tool that tokenises changes. Copies of a text are
    paired in order.
    """
    by_text: dict[str, deque[Document]] = defaultdict(deque)
    for each in map(plain_document, predictions):
        by_text["".join(each.text.split())].append(each)
    for document in gold:
        view = plain_text(document.text)
        if not (found := by_text.get("".join(view.text.split()))):
            raise InputError(
                f"document {document.id}: the predictions do not have its text, {excerpt(document.text)}. "
                "They must have every gold document, even one in which nothing was found."
            )
        predicted = found.popleft() if len(found) > 1 else found[0]
        theirs, ours = _printed(predicted.text), _printed(view.text)
        spans = []
        for span in predicted.spans:
            first, end = bisect_left(theirs, span.start), bisect_left(theirs, span.end)
            if first < end:
                start, end = view.to_original(ours[first], ours[end - 1] + 1)
                spans.append(span._replace(start=start, end=end, text=document.text[start:end]))
        yield replace(document, spans=tuple(spans))


def _printed(text: str) -> list[int]:
    return [offset for offset, character in enumerate(text) if not character.isspace()]


def paired_labels(gold: Collection[Span], predicted: Collection[Span]) -> Iterator[tuple[str, str]]:
    """Yield (gold label, predicted label) for spans that overlap, using each span once.

    Exact matches pair first, then spans of one label, then any. What is left pairs with ``NOTHING``.
    """
    left, right = {span[:3] for span in gold}, {span[:3] for span in predicted}
    yield from ((label, label) for _, _, label in left & right)
    left, right = left - right, right - left
    for same_label in (True, False):
        for one, other in list(_overlapping(left, right)):
            if one in left and other in right and (one[2] == other[2]) == same_label:
                left.remove(one)
                right.remove(other)
                yield one[2], other[2]
    yield from ((label, NOTHING) for _, _, label in left)
    yield from ((NOTHING, label) for _, _, label in right)


_Key = tuple[int, int, str]


def _overlapping(left: Iterable[_Key], right: Iterable[_Key]) -> Iterator[tuple[_Key, _Key]]:
    """Yield the pairs that overlap, in text order, in one sweep."""
    waiting = deque(sorted(right))
    begun: list[_Key] = []
    for one in sorted(left):
        while waiting and waiting[0][0] < one[1]:
            begun.append(waiting.popleft())
        begun = [other for other in begun if other[1] > one[0]]
        yield from ((one, other) for other in begun if other[0] < one[1])
