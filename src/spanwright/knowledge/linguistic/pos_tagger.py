"""Tags in context from a spaCy pipeline. With a dictionary, the pipeline chooses among its readings."""

from functools import cache, lru_cache

import numpy as np

from spanwright.errors import UsageError
from spanwright.kernels import Int64Array, text_key
from spanwright.knowledge.linguistic.spacy_pipelines import Pipeline
from spanwright.languages import grammar
from spanwright.languages.grammar import (
    COLUMNS,
    LEMMA,
    NAME_CLASS,
    Tag,
    tag_columns,
)
from spanwright.languages.pl.agreement import agreement_bits, categories_of
from spanwright.languages.pl.morfeusz import UNKNOWN, Morfeusz, columns
from spanwright.text.caches import TextTable
from spanwright.text.tokens import Tokens

# Universal Dependencies' names for what the dictionary's tags say.
_ROLES = {
    **dict.fromkeys(("NOUN", "PROPN"), grammar.NOUN),
    **dict.fromkeys(("ADJ", "DET", "NUM"), grammar.ADJECTIVE),
    "ADP": grammar.PREPOSITION,
    "CCONJ": grammar.CONJUNCTION,
}


class SpacyTagger:
    """Analyses words in context. Get it from ``spacy_tagger()``, so that all sources share its work."""

    def __init__(self, name: str, dictionary: Morfeusz | None) -> None:
        self.pipeline = Pipeline(name, needless=("parser", "ner", "senter"))
        if not self.pipeline.factories & {"tagger", "morphologizer", "attribute_ruler"}:
            raise UsageError(f"The spaCy pipeline {name} has no tagger. Name one such as pl_core_news_md.")
        self._dictionary = dictionary
        self._row = lru_cache(maxsize=200_000)(self._describe)
        self.analyse = TextTable(self._analyse)

    def inflections(self, tokens: Tokens) -> Int64Array:
        """Give each token's lemma twice: as its key in a list's entry, and as what it is a form of."""
        return self.analyse(tokens)[:, [LEMMA, LEMMA]]

    def _analyse(self, tokens: Tokens) -> Int64Array:
        rows = [
            self._row(word.text, word.lemma_.lower(), _tag(word.tag_, word.pos_, str(word.morph)))
            for _, document in self.pipeline.run(tokens)
            for word in document
        ]
        return np.array(rows, np.int64).reshape(-1, COLUMNS)

    def _describe(self, form: str, lemma: str, tag: Tag) -> list[int]:
        row = [text_key(lemma or form.lower()), *tag_columns((tag,)), text_key(tag.word_class)]
        if self._dictionary is None:
            return row
        readings = self._dictionary.interpret(form)
        row[NAME_CLASS] = columns(readings)[NAME_CLASS]
        if readings[0].tag.word_class != UNKNOWN:
            chosen = max(
                readings,
                key=lambda reading: (
                    reading.tag.word_class == tag.word_class,
                    bool(reading.tag.agreement & tag.agreement),
                    reading.lemma == lemma,
                ),
            )
            row[LEMMA] = columns([chosen])[LEMMA]
            # A tagger may give a form a case that it cannot have.
            if chosen.tag.agreement and tag.agreement and not chosen.tag.agreement & tag.agreement:
                row[:NAME_CLASS] = columns([chosen])[:NAME_CLASS]
        return row


@cache
def spacy_tagger(name: str, dictionary: Morfeusz | None) -> SpacyTagger:
    return SpacyTagger(name, dictionary)


@cache
def _tag(fine: str, coarse: str, morphology: str) -> Tag:
    cases, numbers, genders = categories_of(morphology)
    role = _ROLES.get(coarse, grammar.OTHER)
    bits = agreement_bits(cases, numbers, genders) if role in (grammar.NOUN, grammar.ADJECTIVE) else 0
    word_class = (fine or coarse).lower()
    return Tag(f"{word_class} {coarse} {morphology}", word_class, role, cases, numbers, genders, bits)
