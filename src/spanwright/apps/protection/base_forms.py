"""The base form of a title, and whether two spellings are forms of one."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from spanwright.knowledge.gazetteers.weighted import WeightedGazetteer
from spanwright.knowledge.linguistic.analyser import Analyser
from spanwright.knowledge.source import Source
from spanwright.languages.pl.nominative import in_nominative
from spanwright.languages.pl.titles import asks_for_genitive, has_own_case
from spanwright.text.tokens import tokenize

_STEM = 3  # letters


class Word(NamedTuple):
    """A word of a title, by the keys on which it matches."""

    stem: str
    as_base: set[int]  # itself and, if it is in the nominative, its lexeme
    as_form: set[int]  # itself and every lexeme that it may be a form of


class BaseForms:
    """Guesses base forms. Without a dictionary, each spelling is its own."""

    def __init__(self, analyser: Analyser, sources: Sequence[Source] = ()) -> None:
        self.analyser = analyser
        self.words = lru_cache(maxsize=None)(self._words)
        self._lists = [
            each
            for each in sources
            if isinstance(each, WeightedGazetteer) and each.declaration.use != "feature"
        ]

    def __call__(self, title: str, before: str = "") -> str:
        """Give the base form of a title that follows the text ``before``."""
        dictionary, tokens = self.analyser.dictionary, tokenize(title)
        if dictionary is None or not tokens:
            return title
        # Some titles are not in the nominative to begin with.
        if len(tokens) > 1 and any(each.lists(tokens) for each in self._lists):
            return title
        preceding = _last_sentence(before)
        if has_own_case(tokens.strings(), preceding, dictionary):
            return title
        words = in_nominative(
            tokens.strings(), dictionary, is_genitive=asks_for_genitive(preceding, dictionary)
        )
        edges = zip([0, *tokens.ends.tolist()], tokens.starts.tolist(), words, strict=False)
        return "".join(title[end:start] + word for end, start, word in edges)

    def is_form(self, form: str, base: str) -> bool:
        """Whether a spelling is ``base`` in some grammatical case."""
        words, base_words = self.words(form), self.words(base)
        return len(words) == len(base_words) and all(
            word.as_form & other.as_base for word, other in zip(words, base_words, strict=True)
        )

    def resembles(self, one: str, other: str) -> bool:
        """Whether two spellings may be forms of one title, even of one that the dictionary lacks."""
        words, others = self.words(one), self.words(other)
        return len(words) == len(others) and all(
            a.stem == b.stem or a.as_form & b.as_form for a, b in zip(words, others, strict=True)
        )

    def _words(self, title: str) -> list[Word]:
        tokens, dictionary = tokenize(title), self.analyser.dictionary
        others = dictionary.other_entries(tokens).tolist() if dictionary else [0] * len(tokens)
        parts = tokens.strings(), tokens.words.tolist(), self.analyser.inflections(tokens).tolist(), others
        return [
            Word(text[:_STEM].casefold(), {word, keys[0], other} - {0}, {word, *keys} - {0})
            for text, word, keys, other in zip(*parts, strict=True)
        ]


def _last_sentence(text: str) -> list[str]:
    """The words of the sentence that a text breaks off in."""
    tokens = tokenize(text.rpartition("\n")[2] + " X")
    first = tokens.sentences()[-1][0]
    return [word for word in tokens.strings()[first:-1] if word.isalnum()]
