"""An installed spaCy pipeline, or one in a folder: ``spacy:NAME``."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from spanwright.errors import UsageError
from spanwright.io.paths import digest_of, walk
from spanwright.kernels import Float32Array
from spanwright.knowledge.linguistic.spacy_pipelines import load_pipeline
from spanwright.languages.identify import LANGUAGES
from spanwright.model.outside.passages import passages, text_of
from spanwright.model.outside.protocol import About, certain
from spanwright.model.outside.spelling import finds_persons, recased
from spanwright.text.tokens import Tokens

PREFIX = "spacy:"
_PASSAGE = 20_000  # characters, which bounds the pipeline's memory


def locate(name: str) -> str:
    """Give the absolute folder, or the name of the package."""
    folder = Path(name).expanduser()
    return str(folder.resolve()) if (folder / "config.cfg").is_file() else name


class SpacyPipeline:
    def __init__(self, name: str) -> None:
        source = locate(name)
        self._language = language = load_pipeline(source)
        finders = [each for each in language.pipe_names if "doc.ents" in language.get_pipe_meta(each).assigns]
        labels = {label for each in finders for label in getattr(language.get_pipe(each), "labels", ())}
        if not labels:
            raise UsageError(f"The spaCy pipeline {name} has no component that finds entities.")
        # Rules may read any other component's work. The trained recogniser needs none of these.
        is_trained = all(language.get_pipe_meta(each).factory == "ner" for each in finders)
        needless = (
            "tagger",
            "morphologizer",
            "parser",
            "lemmatizer",
            "trainable_lemmatizer",
            "attribute_ruler",
        )
        self._disabled = [each for each in language.pipe_names if is_trained and each in needless]
        self._recases = is_trained and finds_persons(labels)  # A rule may spell its words in capitals.
        files = walk(Path(source)) if Path(source).is_absolute() else ()
        digest = hashlib.sha256("".join(map(digest_of, files)).encode()).hexdigest()
        code = language.lang if language.lang in LANGUAGES else None
        self.about = About(
            kind="spacy",
            name=PREFIX + Path(source).name,
            address=PREFIX + source,
            version=f"{language.meta['version']} {digest}",
            labels=tuple(sorted(labels)),
            language=code,
            common_words=sorted(language.Defaults.stop_words) if code else (),
        )

    def probabilities(self, tokens: Tokens, sentences: Sequence[Sequence[int]]) -> Float32Array:
        tokens = recased(tokens) if self._recases else tokens
        found = [
            (start + entity.start_char, start + entity.end_char, self.about.labels.index(entity.label_))
            for first, end in passages(tokens, sentences, _PASSAGE)
            for start in [int(tokens.starts[first])]
            for entity in self._language(text_of(tokens, first, end), disable=self._disabled).ents
            if entity.label_ in self.about.labels
        ]
        starts, ends, labels = np.array(found, np.int32).reshape(-1, 3).T
        rows = np.column_stack([*tokens.covering(starts, ends), labels])
        return certain(rows.tolist(), len(tokens), len(self.about.labels))
