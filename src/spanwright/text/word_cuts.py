"""Places inside words where an entity may start or end, learnt from labelled text.

A model tags whole tokens. Where the gold keeps leaving part of a word out, as with the Arabic "and" before
a name or the dose in "Zorvex20mg", all words are cut at such places, and the learner decides from there.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import regex

from spanwright.text.document import Document
from spanwright.text.normalization import plain_document
from spanwright.text.tokens import Tokens, tokenize

_LETTER, _IN_WORD = r"[\p{L}\p{M}]", r"[\p{L}\p{M}\p{Nd}]"
_CHANGES_OF_KIND = (rf"(?<={_LETTER})(?=\p{{Nd}})", r"(?<=\p{Nd})(?=\p{L})", r"(?<=\p{Ll})(?=\p{Lu})")
_LONGEST_AFFIX = 12
# A slip of the mouse is not a reason to cut words. A place must be an edge so many times, and so often
# among the words of entities that have it.
_FEWEST_USES, _LEAST_SHARE = 2, 0.1


@dataclass(frozen=True)
class WordCuts:
    """Each of the ``patterns`` matches the empty string, at the places to cut."""

    patterns: tuple[str, ...] = ()

    def tokenize(self, text: str, cuts: Iterable[int] = ()) -> Tokens:
        """Split a text into tokens, which also end at these places and at each offset in ``cuts``."""
        if self.patterns:
            cuts = [*cuts, *(match.start() for match in self._pattern.finditer(text))]
        return tokenize(text, cuts)

    @cached_property
    def _pattern(self) -> regex.Pattern[str]:
        return regex.compile(rf"\B(?:{'|'.join(self.patterns)})")


def learn_word_cuts(documents: Iterable[Document]) -> WordCuts:
    """Find the prefixes, suffixes and changes of kind at which the documents' spans cut words."""
    uses: Counter[str] = Counter()
    words = []
    for document in documents:
        for word, parts in _words_of_entities(plain_document(document)):
            words.append(word)
            uses.update(_describe_cuts(word, parts))
    text = " ".join(words)
    return WordCuts(
        tuple(
            pattern
            for pattern, count in sorted(uses.items())
            if count >= _FEWEST_USES and count >= _LEAST_SHARE * len(regex.findall(pattern, text))
        )
    )


def _words_of_entities(document: Document) -> Iterator[tuple[str, list[tuple[int, int]]]]:
    """Each token that a span touches, with the ranges of its characters that are in spans."""
    tokens = tokenize(document.text)
    parts: dict[tuple[int, int], list[tuple[int, int]]] = {}
    for span in document.spans:
        touched = slice(tokens.ends.searchsorted(span.start, "right"), tokens.starts.searchsorted(span.end))
        for start, end in zip(tokens.starts[touched].tolist(), tokens.ends[touched].tolist(), strict=True):
            parts.setdefault((start, end), []).append(
                (max(span.start, start) - start, min(span.end, end) - start)
            )
    for (start, end), ranges in parts.items():
        yield document.text[start:end], ranges


def _describe_cuts(word: str, parts: Sequence[tuple[int, int]]) -> Iterator[str]:
    """A pattern for each edge inside the word. An affix is no part of an entity, so no name is stored."""
    first, last = min(start for start, _ in parts), max(end for _, end in parts)
    for edge in {edge for part in parts for edge in part} - {0, len(word)}:
        if change := next((each for each in _CHANGES_OF_KIND if regex.match(each, word, pos=edge)), None):
            yield change
        elif edge == first <= _LONGEST_AFFIX and word[:edge][0].isalpha():
            yield rf"(?<=(?<!{_IN_WORD})(?i:{regex.escape(word[:edge].lower())}))(?=\p{{L}}{_LETTER})"
        elif edge == last >= len(word) - _LONGEST_AFFIX and word[edge].isalpha():
            yield rf"(?=(?i:{regex.escape(word[edge:].lower())})(?!{_IN_WORD}))(?<={_LETTER}{{2}})"
