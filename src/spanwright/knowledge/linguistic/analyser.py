"""The project's morphology: a dictionary, a tagger, both or neither."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np

from spanwright.errors import UsageError
from spanwright.kernels import BoolArray, Int64Array, text_key
from spanwright.knowledge.linguistic.pos_tagger import spacy_tagger
from spanwright.knowledge.linguistic.spacy_pipelines import check_version
from spanwright.languages.grammar import LEMMA, NOUN, ROLE
from spanwright.languages.pl.morfeusz import morfeusz
from spanwright.settings import Settings
from spanwright.text.caches import FormTable
from spanwright.text.tokens import Tokens

_LOWER_CASE = FormTable(lambda form: [text_key(form.lower()) if form.isalnum() else 0], 1)


class MorphologySettings(Settings):
    dictionary: Literal["morfeusz", ""] = ""
    tagger: str = ""


class Analyser:
    """Gives words their lemmas and grammar.

    What needs no context comes from the dictionary, so that raw text need not go through the tagger.
    """

    def __init__(self, dictionary: str = "", tagger: str = "") -> None:
        self.dictionary = morfeusz() if dictionary else None
        self._tagger = spacy_tagger(tagger, self.dictionary) if tagger else None
        self._quickest = self.dictionary or self._tagger

    def require(self, purpose: str) -> Self:
        """Raise ``UsageError`` if there is neither a dictionary nor a tagger."""
        if self._quickest is None:
            raise UsageError(
                f'{purpose} needs morphology. Set morphology.dictionary = "morfeusz" for Polish, '
                "or name a spaCy pipeline as morphology.tagger."
            )
        return self

    def without_context(self) -> "Analyser":
        """Give an analyser that uses only the dictionary, if there is one."""
        return Analyser("morfeusz") if self.dictionary else self

    def analyse(self, tokens: Tokens) -> Int64Array:
        """Give each token's grammar, as (tokens, grammar.COLUMNS)."""
        source = self._tagger or self.dictionary
        assert source, "call require() first"
        return source.analyse(tokens)

    def lemmas(self, tokens: Tokens) -> Int64Array:
        """The ``text_key`` of each lemma in lower case. With no morphology, that of the word itself."""
        return self.analyse(tokens)[:, LEMMA] if self._quickest else _LOWER_CASE(tokens)[:, 0]

    def nouns(self, tokens: Tokens) -> BoolArray:
        """Which tokens are nouns. With no morphology, any word of some length may be one."""
        if self._quickest:
            nouns: BoolArray = self.analyse(tokens)[:, ROLE] == NOUN
            return nouns
        return tokens.ends - tokens.starts > 3

    def citation_form(self, word: str) -> str:
        """The word as a list would give it, if the dictionary knows."""
        return (self.dictionary and self.dictionary.interpret(word)[0].lemma) or word.lower()

    def inflections(self, tokens: Tokens) -> Int64Array:
        """Per token: its key as a word of a list's entry, then what it may be a form of. Zero is none."""
        return self._quickest.inflections(tokens) if self._quickest else np.zeros((len(tokens), 1), np.int64)

    def describe(self) -> str:
        """Say what must be installed, for the model card."""
        needs = [f"Morfeusz ({self.dictionary.version})"] if self.dictionary else []
        needs += [f"the spaCy pipeline {self._tagger.pipeline.name}"] if self._tagger else []
        return f"; needs {' and '.join(needs)}" if needs else ""

    def save(self) -> dict[str, Any]:
        pipeline = self._tagger and self._tagger.pipeline
        return {
            "dictionary": self.dictionary and self.dictionary.version,
            "tagger": pipeline and pipeline.name,
            "tagger_version": pipeline and pipeline.version,
        }

    @classmethod
    def load(cls, state: Mapping[str, Any]) -> Self:
        analyser = cls("morfeusz" if state["dictionary"] else "", state["tagger"] or "")
        if analyser.dictionary:
            check_version("the Morfeusz dictionary", state["dictionary"], analyser.dictionary.version)
        if analyser._tagger:
            check_version(state["tagger"], state["tagger_version"], analyser._tagger.pipeline.version)
        return analyser
