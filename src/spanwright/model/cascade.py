"""A fast model tags everything, and a transformer goes over the sentences of which it is unsure."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np

from spanwright.kernels import BoolArray, Float64Array, Int32Array
from spanwright.knowledge.source import SavedSource
from spanwright.learners.protocol import Tagger, joined_sentences
from spanwright.learners.tags import OUTSIDE, write_tags
from spanwright.learners.tensors import with_prefix
from spanwright.model.recogniser import Model
from spanwright.text.columns import END, FIRST
from spanwright.text.document import Document, Span
from spanwright.text.normalization import plain_document, plain_text
from spanwright.text.overlaps import keep_longest
from spanwright.text.tokens import Tokens
from spanwright.text.word_cuts import WordCuts

_SLIGHTEST_DOUBT = 0.002
# A sentence costs its own tokens, and the context that the encoder reads around it.
_CONTEXT_COST = 16


@runtime_checkable
class Focusable(Protocol):
    """A tagger that can save time by reading only some sentences, and so can come second in a cascade."""

    def focused(self, sentences: Sequence[Sequence[int]], guess: Int32Array) -> Tagger:
        """A tagger for one text that reads the rows (first, end), and takes the tags ``guess`` elsewhere."""


class FirstLook(NamedTuple):
    """What a fast model makes of a text."""

    document: Document  # the text and its italics
    tokens: Tokens
    tags: Int32Array
    sentences: Int32Array  # rows of (first, end), joined where a span runs from one into the next
    doubts: Float64Array  # per sentence: the errors to expect, for each token that it costs

    @property
    def costs(self) -> Int32Array:
        return np.minimum(self.sentences[:, END] - self.sentences[:, FIRST] + _CONTEXT_COST, len(self.tokens))

    def rows(self, spans: Sequence[Span]) -> Int32Array:
        """(first token, end token) for spans of the text."""
        return _token_rows(replace(self.document, spans=tuple(spans)), self.tokens)

    def within(self, chosen: BoolArray, spans: Sequence[Span]) -> BoolArray:
        """Which spans begin in one of the chosen sentences."""
        return chosen[self.sentences[:, END].searchsorted(self.rows(spans)[:, FIRST], side="right")]


def _token_rows(document: Document, tokens: Tokens) -> Int32Array:
    edges = np.array([span[:2] for span in plain_document(document).spans], np.int32).reshape(-1, 2)
    return np.column_stack(tokens.covering(edges[:, 0], edges[:, 1]))


def first_look(fast: Model | None, text: str | Document, labels: Sequence[str]) -> FirstLook:
    """Tag a text and find the doubt in each sentence. Without a model there is no entity or doubt."""
    if fast is None:
        return _doubts_in(Document(text if isinstance(text, str) else text.text), labels, WordCuts())
    return _doubts_in(fast(text, threshold=_SLIGHTEST_DOUBT), labels, fast.knowledge.word_cuts)


def _doubts_in(tagged: Document, labels: Sequence[str], word_cuts: WordCuts) -> FirstLook:
    document, spans = Document(tagged.text, italics=tagged.italics), tagged.spans
    tokens = word_cuts.tokenize(plain_text(document.text).text)
    rows = _token_rows(tagged, tokens)
    probabilities = np.array([span.score for span in spans], np.float64)
    labelled = np.column_stack([rows, np.array([labels.index(span.label) for span in spans], np.int32)])
    tags = np.full(len(tokens), OUTSIDE, np.int32)
    write_tags(labelled[probabilities > 0.5], tags)
    sentences = joined_sentences(tokens, tags)
    errors = np.minimum(probabilities, 1 - probabilities)
    by_sentence = np.bincount(
        sentences[:, END].searchsorted(rows[:, FIRST], side="right"), errors, len(sentences)
    )
    look = FirstLook(document, tokens, tags, sentences, np.zeros(0))
    return look._replace(doubts=by_sentence / look.costs)


def focused(slow: Model, look: FirstLook, chosen: BoolArray) -> Model:
    """Make the slow model read only the chosen sentences, if it can and cuts words as the fast one does."""
    own = slow.knowledge.tokenize(look.tokens.text)
    if isinstance(slow.tagger, Focusable) and np.array_equal(own.starts, look.tokens.starts):
        return replace(slow, tagger=slow.tagger.focused(look.sentences[chosen].tolist(), look.tags))
    return slow


def second_look(slow: Model, look: FirstLook, chosen: BoolArray, threshold: float | None) -> list[Span]:
    """The slow model's spans in the chosen sentences. Its rules and document pass see the whole text."""
    spans = focused(slow, look, chosen)(look.document, threshold=threshold).spans
    return [span for span, inside in zip(spans, look.within(chosen, spans), strict=True) if inside]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Cascade(Model):
    """A fast model with a transformer behind it. The fields of ``Model`` are the transformer's."""

    fast: Model
    least_doubt: float  # a sentence with more goes to the transformer

    @classmethod
    def of(cls, fast: Model, slow: Model, least_doubt: float) -> Self:
        return cls(**_fields_of(slow), fast=fast, least_doubt=least_doubt)

    @property
    def slow(self) -> Model:
        return Model(**_fields_of(self))

    @cached_property
    def unshared_sources(self) -> set[str]:
        """The fast model's rules and lists that the transformer lacks, and so cannot overrule."""
        shared = {each.name for each in self.knowledge.declarations}
        return {each.name for each in self.fast.knowledge.declarations} - shared

    def _tag(self, texts: Sequence[str | Document], threshold: float | None) -> list[Document]:
        tagged, doubted = self.fast._tag_at(texts, [threshold, _SLIGHTEST_DOUBT])
        return [
            self._revised(document, _doubts_in(doubts, self.labels, self.fast.knowledge.word_cuts), threshold)
            for document, doubts in zip(tagged, doubted, strict=True)
        ]

    def _taken_apart(self) -> SavedSource:
        slow, fast = self.slow._taken_apart(), self.fast._taken_apart()
        state = {**slow.state, "cascade": {"fast": fast.state, "least_doubt": self.least_doubt}}
        tensors = slow.tensors | with_prefix("fast", fast.tensors)
        return SavedSource(slow.kind, state, tensors, [*fast.lists, *slow.lists])

    def _revised(self, document: Document, look: FirstLook, threshold: float | None) -> Document:
        chosen = look.doubts > self.least_doubt
        if not chosen.any():
            return document
        kept = [
            span
            for span, reread in zip(document.spans, look.within(chosen, document.spans), strict=True)
            if not reread or span.source in self.unshared_sources
        ]
        revised = second_look(self.slow, look, chosen, threshold)
        return replace(document, spans=keep_longest([*kept, *revised]))


def _fields_of(model: Model) -> dict[str, Any]:
    return {each.name: getattr(model, each.name) for each in fields(Model)}
