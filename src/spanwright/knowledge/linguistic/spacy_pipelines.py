"""spaCy pipelines, run on Spanwright's tokens."""

from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from spanwright.errors import UsageError, require_extra, warn
from spanwright.text.tokens import JOINED, Tokens

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

# Long texts are given to a pipeline in parts of about this many tokens, which bounds its memory.
_PART = 5000


class Pipeline:
    """A pipeline by the name of its package or its folder, without the components that are not needed."""

    def __init__(self, name: str, needless: Collection[str]) -> None:
        self.name = str(Path(name).resolve()) if Path(name, "config.cfg").is_file() else name
        self._language = language = load_pipeline(self.name)
        self.version: str = language.meta["version"]
        factories = {each: language.get_pipe_meta(each).factory for each in language.pipe_names}
        self._disabled = [each for each, factory in factories.items() if factory in needless]
        self.factories = set(factories.values())

    def run(self, tokens: Tokens) -> Iterator[tuple[int, "Doc"]]:
        """Each part of the text, with the index of its first token."""
        from spacy.tokens import Doc

        words, spaces = tokens.strings(), [*(tokens.gaps[1:] != JOINED).tolist(), False]
        first = 0
        for _, end in tokens.sentences():
            if end - first >= _PART or end == len(words):
                # Lone surrogates, which JSON can hold, cannot be handed to spaCy.
                part = [word.encode("utf-8", "replace").decode() for word in words[first:end]]
                document = Doc(self._language.vocab, part, spaces[first:end])
                yield first, self._language(document, disable=self._disabled)
                first = end


@cache
def load_pipeline(name: str) -> "Language":
    require_extra("spacy", f"The pipeline {name}", "spacy")
    import spacy

    try:
        return spacy.load(name)
    except (OSError, ValueError, AttributeError) as error:
        raise UsageError(
            f"The spaCy pipeline {name} is needed, and cannot be loaded ({str(error).split('. ')[0]}). "
            f"Install it with: python -m spacy download {Path(name).name}, or put its folder back."
        ) from None


def check_version(what: str, trained_with: str, installed: str) -> None:
    """Warn if a dictionary or pipeline is not the version that the model was trained with."""
    if trained_with != installed:
        warn(
            f"The model was trained with {what} {trained_with}, and {installed} is installed. "
            "Install that version or train again, or results may be worse."
        )
