"""Synonyms and hypernyms as features. The model carries them as a table of hashes."""

from pathlib import Path
from typing import Annotated, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from spanwright.errors import warn
from spanwright.kernels import Int32Array, text_key
from spanwright.knowledge.linguistic.analyser import Analyser
from spanwright.knowledge.source import (
    Attribute,
    BuildContext,
    Declaration,
    Evidence,
    SavedSource,
    SourceType,
)
from spanwright.knowledge.wordnet.files import read_installed, read_wordnet
from spanwright.settings import Settings, as_list
from spanwright.text.tokens import Tokens


class WordNetSettings(Settings):
    path: Annotated[tuple[Path, ...], BeforeValidator(as_list)] = ()
    lexicon: str = ""
    language: str = ""
    hypernyms: int = Field(default=3, ge=0, le=10)

    @model_validator(mode="after")
    def _check_origin(self) -> Self:
        if self.path and self.lexicon:
            raise ValueError("give either path or lexicon")
        return self


class WordNet:
    """A word's synset and hypernyms as features.

    A lemma stands for its first sense: its synonyms share that synset, and its cousins a hypernym.
    """

    def __init__(self, analyser: Analyser, lemmas: Int32Array, synsets: Int32Array) -> None:
        self._analyser = analyser
        self._lemmas = lemmas  # sorted
        self._synsets = synsets  # (lemmas, 1 + hypernyms)
        names = ["synonym", *(f"hypernym-{level}" for level in range(1, synsets.shape[1]))]
        self.declaration = Declaration(
            "wordnet",
            attributes=tuple(Attribute(name, (-2, -1, 0)) for name in names),
            carries=f"synsets of {len(lemmas):,} lemmas, stored as hashes{analyser.describe()}",
        )

    @classmethod
    def build(cls, settings: WordNetSettings, analyser: Analyser) -> Self:
        if settings.lexicon:
            senses, parents = read_installed(settings.lexicon)
        else:
            senses, parents = read_wordnet(settings.path, settings.language)
        if settings.hypernyms and not any(synset in parents for synset in senses.values()):
            warn("The WordNet has no hypernyms, so only synonyms are used. Add the file that has them.")
        rows = {}
        for lemma, synset in senses.items():
            chain = [synset]
            while len(chain) <= settings.hypernyms and chain[-1] in parents:
                chain.append(parents[chain[-1]])
            rows[text_key(lemma)] = [*map(text_key, chain), *[0] * (settings.hypernyms + 1 - len(chain))]
        lemmas = sorted(rows)
        return cls(analyser, np.array(lemmas, np.int32), np.array([rows[key] for key in lemmas], np.int32))

    def read(self, tokens: Tokens) -> Evidence:
        lemmas = self._analyser.lemmas(tokens).astype(np.int32)
        rows = self._lemmas.searchsorted(lemmas) % len(self._lemmas)
        return Evidence(attributes=list(self._synsets[rows].T * (self._lemmas[rows] == lemmas)))

    def save(self) -> SavedSource:
        return SavedSource(
            "wordnet", self._analyser.save(), {"lemmas": self._lemmas, "synsets": self._synsets}
        )

    @classmethod
    def load(cls, saved: SavedSource) -> Self:
        return cls(Analyser.load(saved.state), **saved.tensors)


class WordNetKeys(Settings):
    wordnet: WordNetSettings = WordNetSettings()


def _build(keys: WordNetKeys, context: BuildContext) -> list[WordNet]:
    settings = keys.wordnet
    return [WordNet.build(settings, context.analyser)] if settings.path or settings.lexicon else []


SOURCE = SourceType(WordNetKeys, _build, {"wordnet": WordNet.load})
