"""A fast model tags everything, and a transformer goes over the sentences of which it is unsure."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from spanwright.kernels import BoolArray, Float64Array, Int32Array
from spanwright.learners.protocol import joined_sentences
from spanwright.learners.tags import OUTSIDE, write_tags
from spanwright.learners.transformer.tagger import Focused, TransformerTagger
from spanwright.model.recogniser import Model
from spanwright.text.document import Document, Span
from spanwright.text.normalization import plain_document
from spanwright.text.overlaps import keep_longest
from spanwright.text.tokens import Tokens, tokenize

_SLIGHTEST_DOUBT = 0.002
# A sentence costs its own tokens, and the context that the encoder reads around it.
_CONTEXT_COST = 16


class FirstLook(NamedTuple):
    """What a fast model makes of a text."""

    text: str
    tokens: Tokens
    tags: Int32Array
    sentences: Int32Array  # rows of (first, end), joined where a span runs from one into the next
    doubts: Float64Array  # per sentence: the errors to expect, for each token that it costs

    @property
    def costs(self) -> Int32Array:
        return np.minimum(self.sentences[:, 1] - self.sentences[:, 0] + _CONTEXT_COST, len(self.tokens))

    def rows(self, spans: Sequence[Span]) -> Int32Array:
        """(first token, end token) for spans of the text."""
        return token_rows(Document(self.text, tuple(spans)), self.tokens)

    def within(self, chosen: BoolArray, spans: Sequence[Span]) -> BoolArray:
        """Which spans begin in one of the chosen sentences."""
        return chosen[self.sentences[:, 1].searchsorted(self.rows(spans)[:, 0], side="right")]


def token_rows(document: Document, tokens: Tokens) -> Int32Array:
    edges = np.array([span[:2] for span in plain_document(document).spans], np.int32).reshape(-1, 2)
    return np.column_stack(tokens.covering(edges[:, 0], edges[:, 1]))


def first_look(fast: Model | None, text: str, labels: Sequence[str]) -> FirstLook:
    """Tags are numbered by ``labels``. Without a model there are no entities, and no doubts."""
    tokens = tokenize(plain_document(Document(text)).text)
    spans = fast(text, threshold=_SLIGHTEST_DOUBT).spans if fast else ()
    rows = token_rows(Document(text, spans), tokens)
    probabilities = np.array([span.score for span in spans], np.float64)
    labelled = np.column_stack([rows, np.array([labels.index(span.label) for span in spans], np.int32)])
    tags = np.full(len(tokens), OUTSIDE, np.int32)
    write_tags(labelled[probabilities > 0.5], tags)
    sentences = joined_sentences(tokens, tags)
    errors = np.minimum(probabilities, 1 - probabilities)
    by_sentence = np.bincount(sentences[:, 1].searchsorted(rows[:, 0], side="right"), errors, len(sentences))
    look = FirstLook(text, tokens, tags, sentences, np.zeros(0))
    return look._replace(doubts=by_sentence / look.costs)


def second_look(slow: Model, look: FirstLook, chosen: BoolArray, threshold: float | None) -> list[Span]:
    """The slow model's spans in the chosen sentences. Its rules and document pass see the whole text."""
    if isinstance(slow.tagger, TransformerTagger):
        slow = replace(slow, tagger=Focused(slow.tagger, look.sentences[chosen].tolist(), look.tags))
    spans = slow(look.text, threshold=threshold).spans
    return [span for span, inside in zip(spans, look.within(chosen, spans), strict=True) if inside]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Cascade(Model):
    """The fields of ``Model`` are the transformer's. No document's result depends on another's."""

    fast: Model
    least_doubt: float  # a sentence with more goes to the transformer

    @classmethod
    def of(cls, fast: Model, slow: Model, least_doubt: float) -> Self:
        return cls(**_fields_of(slow), fast=fast, least_doubt=least_doubt)

    @property
    def slow(self) -> Model:
        return Model(**_fields_of(self))

    @cached_property
    def _unshared_sources(self) -> set[str]:
        """The fast model's rules and lists that the transformer lacks, and so cannot overrule."""
        shared = {each.name for each in self.knowledge.declarations}
        return {each.name for each in self.fast.knowledge.declarations} - shared

    def _tag(self, texts: Sequence[str | Document], threshold: float | None) -> list[Document]:
        return [self._revised(each, threshold) for each in self.fast._tag(texts, threshold)]

    def _revised(self, document: Document, threshold: float | None) -> Document:
        look = first_look(self.fast, document.text, self.labels)
        chosen = look.doubts > self.least_doubt
        if not chosen.any():
            return document
        kept = [
            span
            for span, reread in zip(document.spans, look.within(chosen, document.spans), strict=True)
            if not reread or span.source in self._unshared_sources
        ]
        revised = second_look(self.slow, look, chosen, threshold)
        return replace(document, spans=keep_longest([*kept, *revised]))


def _fields_of(model: Model) -> dict[str, Any]:
    return {each.name: getattr(model, each.name) for each in fields(Model)}
