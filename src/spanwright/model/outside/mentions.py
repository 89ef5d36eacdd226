"""Between spans and the mentions that a language model reads and writes."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
import regex

from spanwright.model.outside.passages import passages, text_of
from spanwright.text.document import Document
from spanwright.text.normalization import plain_document, plain_text
from spanwright.text.overlaps import keep_longest
from spanwright.text.tokens import Tokens, tokenize

_EXAMPLE_CHARACTERS, _EXAMPLE_DOCUMENTS = 300, 50


class Mention(msgspec.Struct, frozen=True):
    text: str
    label: str


class Reply(msgspec.Struct):
    entities: list[Mention]


class Place(NamedTuple):
    start: int
    end: int
    label: str


class Example(NamedTuple):
    text: str
    mentions: tuple[Mention, ...]

    @property
    def reply(self) -> str:
        return json.dumps({"entities": msgspec.to_builtins(self.mentions)}, ensure_ascii=False)


def reply_schema(labels: Sequence[str]) -> dict[str, Any]:
    """The JSON schema of a reply. OpenAI's strict mode wants every key required, and no others allowed."""

    def record(**keys: Any) -> dict[str, Any]:
        return {"type": "object", "properties": keys, "required": list(keys), "additionalProperties": False}

    mention = record(text={"type": "string"}, label={"type": "string", "enum": list(labels)})
    return record(entities={"type": "array", "items": mention})


def find_mentions(text: str, mentions: Iterable[Mention]) -> tuple[tuple[Place, ...], int]:
    """Find each mention wherever it stands in a text, and count those that stand nowhere."""
    labels_of: dict[str, list[str]] = {}
    for mention in mentions:
        labels_of.setdefault(plain_text(mention.text).text, []).append(mention.label)
    tokens, places, dropped = tokenize(text), [], 0
    for words, labels in labels_of.items():
        found = _occurrences(tokens, tokenize(words))
        dropped += not found
        # "Washington" may be listed once as a person and once as a place, in the order of the text.
        in_order = labels if len(labels) == len(found) else [labels[0]] * len(found)
        places += [Place(*edges, label) for edges, label in zip(found, in_order, strict=True)]
    return keep_longest(places), dropped


def _occurrences(text: Tokens, mention: Tokens) -> list[tuple[int, int]]:
    """Whole words, however they are spaced: as written, else in any case, else with a short ending."""
    if not len(mention):
        return []
    starts, ends = set(text.starts.tolist()), set(text.ends.tolist())
    written, folded = (text.text, mention.text), (_folded(text), _folded(mention))
    for (haystack, needle), ending in ((written, ""), (folded, ""), (written, r"\p{Ll}{1,2}")):
        words = (needle[start:end] for start, end in zip(mention.starts, mention.ends, strict=True))
        matches = regex.finditer(r"\s*".join(map(regex.escape, words)) + ending, haystack)
        if found := [each.span() for each in matches if each.start() in starts and each.end() in ends]:
            return found
    return []


def _folded(tokens: Tokens) -> str:
    return "".join(map(chr, tokens.letters.tolist()))


def choose_examples(gold: Sequence[Document], labels: Sequence[str], count: int) -> list[Example]:
    """Take short passages that together show most labels. Only the first documents count, so that more
    gold seldom changes the requests, whose replies are cached."""
    candidates = [each for document in gold[:_EXAMPLE_DOCUMENTS] for each in _examples_in(document, labels)]
    chosen: list[Example] = []
    unshown = set(labels)
    while candidates and len(chosen) < count:
        chosen.append(max(candidates, key=lambda each: len(unshown & {m.label for m in each.mentions})))
        unshown -= {mention.label for mention in chosen[-1].mentions}
        candidates = [each for each in candidates if each.text != chosen[-1].text]
    return chosen


def _examples_in(document: Document, labels: Sequence[str]) -> Iterator[Example]:
    document = plain_document(document)
    tokens, spans = tokenize(document.text), sorted(document.spans, key=lambda span: span.start)
    for first, end in passages(tokens, tokens.sentences(), _EXAMPLE_CHARACTERS):
        start, stop = tokens.starts[first], tokens.ends[end - 1]
        touching = [span for span in spans if span.label in labels and span.start < stop and span.end > start]
        if touching and all(start <= span.start and span.end <= stop for span in touching):
            mentions = dict.fromkeys(Mention(span.text, span.label) for span in touching)
            yield Example(text_of(tokens, first, end), tuple(mentions))
