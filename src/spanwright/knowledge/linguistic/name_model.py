"""The verdict of a general name model as a feature."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Self

import numpy as np

from spanwright.errors import UsageError
from spanwright.kernels import Int64Array, text_key
from spanwright.knowledge.linguistic.spacy_pipelines import Pipeline, check_version
from spanwright.knowledge.source import Attribute, Declaration, Evidence, SavedSource, SourceType
from spanwright.knowledge.values import combined, places
from spanwright.settings import Settings
from spanwright.text.caches import TextTable
from spanwright.text.document import Document
from spanwright.text.tokens import Tokens

_NEEDLESS = ("tagger", "morphologizer", "parser", "senter", "lemmatizer", "trainable_lemmatizer")


class NameSettings(Settings):
    model: Path | None = None
    spacy: str = ""


class NameModel:
    """Another model's spans. ``find`` gives them as (first token, end token, label)."""

    def __init__(
        self, find: Callable[[Tokens], Iterable[tuple[int, int, str]]], saved: SavedSource, carries: str
    ) -> None:
        self.declaration = Declaration("names", attributes=(Attribute("name"),), carries=carries)
        self._find = find
        self._saved = saved
        self._verdicts = TextTable(self._describe)

    @classmethod
    def of_model(cls, model: Callable[[str], Document], saved: SavedSource) -> Self:
        """Wrap a Spanwright model. ``saved`` holds all of it, so it travels inside the one that uses it."""

        def find(tokens: Tokens) -> Iterable[tuple[int, int, str]]:
            spans = model(tokens.text).spans
            starts, ends = np.array([span[:2] for span in spans], np.int32).reshape(-1, 2).T
            firsts, lasts = tokens.covering(starts, ends)
            return zip(firsts.tolist(), lasts.tolist(), (span.label for span in spans), strict=True)

        return cls(find, saved, "another Spanwright model, stored whole")

    @classmethod
    def of_pipeline(cls, name: str) -> Self:
        pipeline = Pipeline(name, _NEEDLESS)
        if not pipeline.factories & {"ner", "beam_ner", "entity_ruler"}:
            raise UsageError(f"The spaCy pipeline {name} finds no names. Name one such as pl_core_news_md.")

        def find(tokens: Tokens) -> Iterable[tuple[int, int, str]]:
            for first, document in pipeline.run(tokens):
                yield from ((first + each.start, first + each.end, each.label_) for each in document.ents)

        saved = SavedSource("spacy names", {"name": pipeline.name, "version": pipeline.version})
        return cls(find, saved, f"needs the spaCy pipeline {pipeline.name}")

    def read(self, tokens: Tokens) -> Evidence:
        return Evidence(attributes=[combined(*self._verdicts(tokens).T)])

    def save(self) -> SavedSource:
        return self._saved

    @classmethod
    def load(cls, saved: SavedSource) -> Self:
        source = cls.of_pipeline(saved.state["name"])
        check_version(saved.state["name"], saved.state["version"], source.save().state["version"])
        return source

    def _describe(self, tokens: Tokens) -> Int64Array:
        rows = np.zeros((len(tokens), 2), np.int64)
        for first, end, label in self._find(tokens):
            rows[first:end, 0], rows[first:end, 1] = places(end - first), text_key(label)
        return rows


class NameKeys(Settings):
    names: NameSettings = NameSettings()


# Training adds ``names.model``, since a Spanwright model cannot be loaded from this package.
SOURCE = SourceType(
    NameKeys,
    lambda keys, _: [NameModel.of_pipeline(keys.names.spacy)] if keys.names.spacy else [],
    {"spacy names": NameModel.load},
)
