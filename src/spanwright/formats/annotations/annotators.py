"""Makes one document of all the answers that an annotation tool holds for one text."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from spanwright.formats.options import ReadOptions, Tally
from spanwright.text.document import Document, Span

CONFIRMED = "doccano-confirmed"  # The format in which an example with no labels has no entities.
_MOST_HELD_CHARACTERS = 200_000_000  # Far above any export, so that a script's long file still streams.
_EMPTY = "doccano records with no labels, which may never have been annotated"


@dataclass(frozen=True, slots=True)
class Answer(Document):
    """What one annotator made of a text."""

    example: Hashable = None  # Beside the text, what the answers to be merged have in common.
    time: str = ""  # Sorts as the time at which it was given.
    is_partial: bool = False  # It may concern only one label or span, so it does not vote against others.
    is_binary: bool = False  # It says yes to one span, and nothing of the rest of the text.
    may_be_unseen: bool = False  # With no spans, it may mean that the annotator never opened the text.

    @classmethod
    def of(cls, document: Document, example: Hashable = None, time: str = "", **kind: bool) -> "Answer":
        return cls(
            document.text,
            document.spans,
            document.id,
            document.fields,
            document.italics,
            example,
            time,
            **kind,
        )


def merged(documents: Iterable[Document], options: ReadOptions, tally: Tally) -> Iterator[Document]:
    """The documents in order, with each text's answers as one. All that follows an answer is held back."""
    held: dict[Hashable, list[Document]] = {}
    size = 0
    for number, document in enumerate(documents):
        if isinstance(document, Answer):
            held.setdefault((document.example, document.text), []).append(document)
        elif held:
            held[number] = [document]
        else:
            yield document
        size += len(document.text) if held else 0
        if size > _MOST_HELD_CHARACTERS:
            yield from _settled(list(held.values()), options, tally)
            held, size = {}, 0
    yield from _settled(list(held.values()), options, tally)


def _settled(groups: list[list[Document]], options: ReadOptions, tally: Tally) -> Iterator[Document]:
    has_labels = any(each.spans for group in groups for each in group)
    for group in groups:
        answers = [each for each in group if isinstance(each, Answer)]
        if not answers:
            yield from group
            continue
        if options.format != CONFIRMED and options.labelled is not False:
            answers = [each for each in answers if each.spans or not each.may_be_unseen]
        if answers or not has_labels:
            yield (
                agreed(answers, Tally() if options.labelled is False else tally)
                if answers
                else _plain(group[0])
            )
        elif options.labelled:
            tally[f"{_EMPTY}, left out (--from {CONFIRMED} reads them)"] += 1
        else:
            tally[f"{_EMPTY}, read with no spans"] += 1
            yield _plain(group[0])


def _plain(document: Document, spans: Iterable[Span] = ()) -> Document:
    return Document(document.text, tuple(spans), document.id, document.fields, document.italics)


def agreed(answers: Sequence[Answer], tally: Tally) -> Document:
    """Keep a span where at least half of the answers mark an entity. Of rivals, keep the one most chose.

    Spans are rivals if they overlap and no answer has both. The latest answer breaks a tie.
    """
    if len(answers) == 1:
        return _plain(answers[0], answers[0].spans)
    latest_first = sorted(answers, key=lambda answer: answer.time)[::-1]
    marked = [{span[:3]: span for span in answer.spans} for answer in latest_first]
    votes = Counter(place for places in marked for place in places)
    kept: list[Span] = []
    for place, _ in votes.most_common():
        backers = [places for places in marked if place in places]
        span = backers[0][place]
        marking = [any(_overlap(span, other) for other in answer.spans) for answer in answers]
        against = sum(
            not (marks or answer.is_partial) for marks, answer in zip(marking, answers, strict=True)
        )
        rivals = (other for other in kept if _overlap(span, other))
        if sum(marking) >= against and all(any(other[:3] in each for each in backers) for other in rivals):
            kept.append(span)
    voters = sum(not answer.is_partial for answer in answers)
    tally["Texts with several answers, read as one document each"] += 1
    tally["Spans on which the answers disagree, settled by vote"] += (
        sum(count < len(answers) for count in votes.values()) if voters else len(votes) - len(kept)
    )
    fullest = min(answers, key=lambda answer: answer.is_binary)  # Its fields say how the text was annotated.
    return _plain(fullest, sorted(kept, key=lambda span: (span.start, -span.end)))


def _overlap(one: Span, other: Span) -> bool:
    return one.start < other.end and other.start < one.end
