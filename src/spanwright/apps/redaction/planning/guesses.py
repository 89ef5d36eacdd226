"""What looks like a name in a path or a heading, and in no text of the document."""

from collections.abc import Sequence
from functools import cached_property

from spanwright.apps.redaction.planning.finder import key_of
from spanwright.apps.redaction.planning.search import GUESS, Mask, Search
from spanwright.apps.redaction.planning.styles import Styler
from spanwright.apps.redaction.planning.texts import Text
from spanwright.apps.redaction.policy import matches
from spanwright.text.document import Span
from spanwright.text.overlaps import RangeIndex, keep_first

_SURE_GUESS = 0.9


class Guesser:
    """Judges the candidates in the paths and headings of one document, once its secrets are known."""

    def __init__(self, texts: Sequence[Text], search: Search, styler: Styler) -> None:
        self._texts, self._search, self._styler, self._policy = texts, search, styler, search.policy

    def guesses(self, text: Text, spans: Sequence[Span]) -> list[Mask]:
        """Guess at the names in a path or heading: in the closed-up view, in order and without overlaps."""
        if not spans:
            return []
        known = [
            *self._search.occurrences(text.closed, any_case=True),
            *self._search.kept_finder.find(text.closed),
        ]
        settled = [(start, end) for start, end, _ in known]
        shields, names = RangeIndex(self._search.shields(text.closed)), self._policy.names
        guesses = []
        for span in spans:
            may_overrun = span.end - span.start > 2 and span.source not in names.found
            if may_overrun and names.next_word and names.next_word.at(text.closed, span.end - 1):
                span = span._replace(end=span.end - 1)
            name, label = text.closed[span.start : span.end], self._policy.labels[span.label]
            score = 1.0 if span.score is None else span.score
            if len(key_of(name)) < 2 or shields.hold(span.start, span.end):
                continue
            if label.person and (matches(names.masked, name) or matches(names.ordinary, name)):
                continue
            if name in self._shielded_text and not matches(names.plausible, name):
                continue  # A folder is often named after the place of its court.
            is_name = label.person and (
                matches(names.plausible, name)
                or (score >= label.threshold and matches(names.shape, name))
                or (score >= label.threshold and " " in name and name.istitle())
                or (span.source in names.found)
                or (score >= _SURE_GUESS and len(name) > 2 and matches(names.cell, name))
            )
            if text.is_heading and score < _SURE_GUESS and (len(text.closed) == 2 or text.closed.isascii()):
                is_name = False  # Few columns are named after a person, and 周期 or Doc Type looks like one.
            if is_name or score >= label.threshold:
                new = self._styler.unnumbered(name, span.label) if is_name else name
                guesses.append(Mask(span.start, span.end, name, new, GUESS, None, score, span.source))
        guesses.sort(key=lambda each: (each.text == each.replacement, -len(each.text)))
        return sorted(keep_first(guesses, settled))

    @cached_property
    def _shielded_text(self) -> str:
        """What the text has of courts, statutes and the like."""
        pattern, texts = self._policy.untouched, (text.closed for text in self._texts if not text.is_title)
        return "\n".join(text[a:b] for text in texts for a, b in pattern.ranges(text)) if pattern else ""
