"""The base form of a title, for the glossary."""

from collections.abc import Sequence

from spanwright.knowledge.gazetteers.weighted import WeightedGazetteer
from spanwright.knowledge.linguistic.analyser import Analyser
from spanwright.knowledge.source import Source
from spanwright.languages.pl.nominative import in_nominative
from spanwright.text.tokens import tokenize


class BaseForms:
    """Gives a title's base form, or "" if there is no dictionary."""

    def __init__(self, analyser: Analyser, sources: Sequence[Source] = ()) -> None:
        self._dictionary = analyser.dictionary
        self._lists = [
            each
            for each in sources
            if isinstance(each, WeightedGazetteer) and each.declaration.use != "feature"
        ]

    def __call__(self, title: str) -> str:
        if self._dictionary is None:
            return ""
        tokens = tokenize(title)
        # Some titles are not in the nominative to begin with, as "Ogniem i mieczem" is not.
        if not tokens or (len(tokens) > 1 and any(each.lists(tokens) for each in self._lists)):
            return title
        words = in_nominative(tokens.strings(), self._dictionary)
        edges = zip([0, *tokens.ends.tolist()], tokens.starts.tolist(), words, strict=False)
        return "".join(title[end:start] + word for end, start, word in edges)
