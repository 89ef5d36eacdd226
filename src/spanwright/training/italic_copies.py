"""Copies of labelled sentences as print would set them, to teach italics from text that has no formatting.

In a copy the entities of some labels are in italics, without their quotation marks. So are stressed words,
foreign phrases and whole sentences, or the model would take every italic run for an entity.
"""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from spanwright.knowledge.collection import Knowledge
from spanwright.knowledge.linguistic.punctuation import quotations
from spanwright.learners.protocol import UNKNOWN, UNMARKED, Example
from spanwright.learners.tags import read_spans, write_tags
from spanwright.text.document import Document, Span
from spanwright.text.tokens import JOINED, SYMBOL, UNSPACED, UPPER, Tokens
from spanwright.training.fitting import with_final_triggers

# Phrases that many languages borrow.
_FOREIGN = (
    "a priori", "ad hoc", "alter ego", "bon ton", "carte blanche", "casus belli", "de facto", "déjà vu",
    "dolce vita", "enfant terrible", "ex aequo", "fair play", "faux pas", "in situ", "know-how",
    "modus operandi", "par excellence", "persona non grata", "sine qua non", "spiritus movens", "status quo",
    "sui generis", "tabula rasa", "vice versa",
)  # fmt: skip
# Species and German nouns have a capital, and so look like a title.
_FOREIGN_NAMES = (
    "Abies concolor", "Betula pendula", "Boletus edulis", "Canis lupus", "Ciconia nigra", "Corvus corax",
    "Escherichia coli", "Felis catus", "Homo sapiens", "Lynx rufus", "Pinus sylvestris", "Quercus robur",
    "Rosa canina", "Salix alba", "Salmo trutta", "Ursus arctos", "Urtica dioica", "Vitis vinifera",
    "Gemütlichkeit", "Ostpolitik", "Realpolitik", "Schadenfreude", "Weltschmerz", "Wunderkind",
)  # fmt: skip
_OTHER_RUNS = 1.5  # for each entity in italics
_WHOLE_SENTENCES, _FOREIGN_PHRASES = 0.15, 0.2  # their shares of the other runs; the rest is stress
_QUOTES_KEPT, _AS_MARKDOWN = 0.1, 0.1
_SHORTEST_SENTENCE = 4


class _Distractors(NamedTuple):
    """What the italic runs that are no entities are made of."""

    phrases: tuple[str, ...]
    capitals: float  # a word with a capital is so much less likely to be stressed


_EASY = _Distractors((*_FOREIGN, "Canis lupus", "Homo sapiens", "Quercus robur", "Schadenfreude"), 0.3)
_HARD = _Distractors((*_FOREIGN, *_FOREIGN_NAMES), 0.5)


class _Piece(NamedTuple):
    """A stretch of a copy."""

    text: str
    label: int = -1
    italic: bool = False


def italic_copies(
    examples: Iterable[Example],
    knowledge: Knowledge,
    names: Collection[str],
    random: np.random.Generator,
    hard: bool = False,
) -> list[Example]:
    """Copy the sentences that hold an entity with a label in ``names``, and some others.

    ``hard`` copies have more runs that look like an entity, and keep the triggers that tell those apart.
    """
    labels = [index for index, name in enumerate(knowledge.labels) if name in names]
    examples, knowledge = [each for each in examples if len(each.tokens)], knowledge.for_tagging()
    knowledge, others = (with_final_triggers(knowledge), _HARD) if hard else (knowledge, _EASY)
    entities = sum(np.isin(read_spans(each.tags)[:, 2], labels).sum() for each in examples)
    chance = _OTHER_RUNS * entities / max(sum(len(each.sentences) for each in examples), 1)
    copies = []
    for example in examples:
        copy = _copy(example, knowledge.labels, labels, chance, others, random)
        if copy.italics:
            edges = [edge for span in copy.spans for edge in span[:2]]
            tokens = knowledge.tokenize(copy.text, edges, copy.italics)
            rows = [(*span[:2], knowledge.labels.index(span.label)) for span in copy.spans]
            spans = np.array(rows, np.int32).reshape(-1, 3)
            spans[:, 0], spans[:, 1] = tokens.covering(spans[:, 0], spans[:, 1])
            tags = np.full(len(tokens), UNMARKED, np.int32)
            write_tags(spans, tags)
            attributes = knowledge.read(tokens).attributes
            copies.append(Example(tokens, attributes, tags, example.unmarked_costs, example.weak))
    return copies


def _copy(
    example: Example,
    names: tuple[str, ...],
    labels: list[int],
    chance: float,
    others: _Distractors,
    random: np.random.Generator,
) -> Document:
    """The chosen sentences, one to a paragraph. ``chance`` is that of another italic run in a sentence."""
    rows, sentences = read_spans(example.tags), example.sentences
    has_other = random.random(len(sentences)) < chance
    chosen = has_other.copy()
    starts = rows[np.isin(rows[:, 2], labels), 0]
    chosen |= starts.searchsorted(sentences[:, 0]) < starts.searchsorted(sentences[:, 1])
    marker = "*" if random.random() < _AS_MARKDOWN else ""
    text, spans, italics = "", [], []
    for (first, end), other in zip(sentences[chosen].tolist(), has_other[chosen], strict=True):
        if (example.tags[first:end] == UNKNOWN).any():
            continue
        own = rows[(rows[:, 0] >= first) & (rows[:, 0] < end)].tolist()
        for piece in _pieces(example.tokens, first, end, own, labels, others if other else None, random):
            text += marker * piece.italic
            place = len(text), len(text) + len(piece.text)
            text += piece.text + marker * piece.italic
            italics += [place] * piece.italic
            spans += [Span(*place, names[piece.label])] if piece.label >= 0 else []
        text += "\n\n"
    return Document(text, tuple(spans), italics=tuple(italics))


def _pieces(
    tokens: Tokens,
    first: int,
    end: int,
    entities: list[list[int]],
    labels: list[int],
    others: _Distractors | None,
    random: np.random.Generator,
) -> Iterator[_Piece]:
    """One sentence, cut at its entities and its italic runs."""

    def text(first: int, end: int) -> str:
        return tokens.text[tokens.starts[first] : tokens.ends[end - 1]]

    changes: list[tuple[int, int, list[_Piece]]] = []  # each takes the place of a range of tokens
    free = np.ones(end - first, np.bool_)
    for start, stop, label in entities:
        is_quoted = (start, stop) in quotations(tokens) and first < start and stop < end
        marks = int(is_quoted and label in labels and random.random() > _QUOTES_KEPT)
        changes.append((start - marks, stop + marks, [_Piece(text(start, stop), label, label in labels)]))
        # Italics right beside it would make one run with it.
        free[max(start - marks - 1 - first, 0) : stop + marks + 1 - first] = False
    words = np.flatnonzero(free & (tokens.kinds[first:end] >= UNSPACED)) + first
    if others and len(words) >= _SHORTEST_SENTENCE:
        kind = random.random()
        odds = np.where(tokens.kinds[words] == UPPER, others.capitals, 1.0)
        start = int(random.choice(words, p=odds / odds.sum()))
        if kind < _WHOLE_SENTENCES and not entities:
            start, stop = int(words[0]), end - int(tokens.text[tokens.starts[end - 1]] in '"”»')
            changes.append((start, stop, [_Piece(text(start, stop), italic=True)]))
        elif kind > 1 - _FOREIGN_PHRASES and start > words[0] and tokens.gaps[start] != JOINED:
            phrase = _Piece(str(random.choice(others.phrases)), italic=True)
            changes.append((start, start + 1, [phrase, _Piece(f" {text(start, start + 1)}")]))
        else:
            stop, most = start + 1, min(start + random.geometric(0.55), end)
            while stop < most and free[stop - first] and tokens.kinds[stop] != SYMBOL:
                stop += 1
            changes.append((start, stop, [_Piece(text(start, stop), italic=True)]))
    done = tokens.starts[first]
    for start, stop, pieces in sorted(changes):
        yield _Piece(tokens.text[done : tokens.starts[start]])
        yield from pieces
        done = tokens.ends[stop - 1]
    yield _Piece(tokens.text[done : tokens.ends[end - 1]])
