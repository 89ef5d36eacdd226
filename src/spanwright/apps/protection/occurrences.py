"""Finding a glossary's titles in a text, and telling them from the same words in their ordinary sense."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import regex

from spanwright.apps.protection.base_forms import BaseForms
from spanwright.apps.protection.glossary import ACCEPT, REJECT, items
from spanwright.apps.protection.works import Work, Works
from spanwright.knowledge.gazetteers.inflected import InflectedList
from spanwright.knowledge.linguistic.analyser import Analyser
from spanwright.knowledge.linguistic.punctuation import italic_runs, quotations, sentence_openers
from spanwright.languages.case import may_be_turkish
from spanwright.languages.pl import titles as polish
from spanwright.text.document import Document, Span
from spanwright.text.normalization import plain_text
from spanwright.text.overlaps import keep_longest
from spanwright.text.phrases import longest_rows
from spanwright.text.tokens import NEW_LINE, SYMBOL, UPPER, Tokens, tokenize

TITLE = "TITLE"
_LONG = 3  # So many words seldom come together by chance.
_SURE = 0.7  # A work that never scores so much is not looked for elsewhere, where it would spread an error.
_STOPS = ".!?…"
_AFTER_QUOTATION = regex.compile(r'[.!?… ]*["”“«](.{1,30})')


class Occurrence(NamedTuple):
    span: Span
    work: Work
    is_title: bool
    is_set_off: bool  # whether this or another occurrence of its work is


class ListedTitles:
    """Finds works by their spellings. Only the first letter's case must match."""

    def __init__(self, works: Sequence[Work], analyser: Analyser, language: str | None) -> None:
        self._works, self._analyser = works, analyser
        # Only a base form stands for all its cases: the form "Lalki" is no reason to take "Lalek".
        entries = [(work.base_form, number, False) for number, work in enumerate(works)]
        forms = [(each, number, False) for number, work in enumerate(works) for each in work.spellings]
        turkish = may_be_turkish(language, [text for text, _, _ in forms])
        self._lists = [
            (InflectedList.build(entries, analyser, turkish), analyser),
            (InflectedList.build(forms, Analyser(), turkish), Analyser()),
        ]

    def __call__(self, document: Document) -> list[Occurrence]:
        """Every occurrence in text order, with the verdict of its context or else of the translator."""
        view = plain_text(document.text)
        tokens = replace(tokenize(view.text), italics=view.ranges_from_original(document.italics))
        found = []
        for entries, analyser in self._lists:
            matches = entries.find(tokens, analyser)
            matches = matches[entries.case_fits(matches, tokens)]
            found.append(np.column_stack([matches[:, :2], entries.labels[matches[:, 2]]]))
        rows = sorted(longest_rows(np.concatenate(found), len(tokens)).tolist(), key=lambda row: row[0])
        context = _Context(tokens, self._analyser)
        set_off = {number for first, end, number in rows if context.is_set_off(first, end)}
        ruled = {
            number: list(_rulings(self._works[number], view.text)) for number in {row[2] for row in rows}
        }
        occurrences = {}
        for first, end, number in rows:
            start, stop = int(tokens.starts[first]), int(tokens.ends[end - 1])
            rulings = (verdict for a, b, verdict in ruled[number] if a <= start and stop <= b)
            verdict = next(rulings, None)
            is_title = context.is_title(first, end, number in set_off) if verdict is None else verdict
            start, stop = view.to_original(start, stop)
            span = Span(start, stop, TITLE, document.text[start:stop])
            # Of two works that fit, the later has this very spelling.
            occurrences[start] = Occurrence(span, self._works[number], is_title, number in set_off)
        return list(occurrences.values())


def revised(found: Document, base_forms: BaseForms, language: str | None) -> Document:
    """Judge a model's titles by how the text treats each work, which the model sees only in part.

    A work that is once set off is left where it is ordinary words, and also taken in its other forms.
    Reported speech is no title.
    """
    named = (span for span in found.spans if not _is_speech(found.text, span, base_forms.analyser))
    found = replace(found, spans=tuple(named))
    works = Works(base_forms)
    works.count([found])
    if not works.all:
        return found
    judged = [
        each for each in ListedTitles(works.all, base_forms.analyser, language)(found) if each.is_set_off
    ]
    ordinary = {each.span[:2] for each in judged if not each.is_title}
    kept = {span[:2]: span for span in found.spans if span[:2] not in ordinary}
    sure = {work for work in works.all if any((score or 0) >= _SURE for score in work.scores)}
    added = (
        each.span for each in judged if each.is_title and each.work in sure and each.span[:2] not in kept
    )
    return replace(found, spans=keep_longest([*kept.values(), *added]))


def _is_speech(text: str, span: Span, analyser: Analyser) -> bool:
    """Whether a span is some words that end a quotation, after which the text says who spoke them."""
    after = _AFTER_QUOTATION.match(text, span.end)
    if not (after and analyser.dictionary and len(span.text.split()) > 1):
        return False
    return polish.attributes_speech(tokenize(after[1]).strings(), analyser.dictionary)


def _rulings(work: Work, text: str) -> Iterator[tuple[int, int, bool]]:
    """Where the words stand that the translator rejected or accepted. The longest decide, so they lead."""
    phrases = [
        (each, column == ACCEPT) for column in (REJECT, ACCEPT) for each in items(work.cells.get(column, ""))
    ]
    for phrase, verdict in sorted(phrases, key=lambda each: -len(each[0])):
        # The words may be copied from an example, or typed without their quotation marks.
        pattern = r"\W+".join(regex.findall(r"\w+", phrase))
        for match in regex.finditer(rf"(?i)[^\w\s]*\b{pattern}\b[^\w\s]*", text) if pattern else ():
            yield *match.span(), verdict


class _Context:
    """Judges ranges of a text's tokens."""

    def __init__(self, tokens: Tokens, analyser: Analyser) -> None:
        self._tokens, self._words, self._dictionary = tokens, tokens.strings(), analyser.dictionary
        self._set_off = dict([*italic_runs(tokens), *quotations(tokens)])  # from first to end
        self._quotations = dict(quotations(tokens))
        self._openers, self._capitals = sentence_openers(tokens), tokens.kinds == UPPER
        self._edges = np.union1d(tokens.sentence_edges(), np.flatnonzero(tokens.gaps >= NEW_LINE))

    def is_set_off(self, first: int, end: int) -> bool:
        """Whether a range fills a quotation or an italic run, punctuation aside."""
        stop = self._set_off.get(first)
        return stop is not None and bool(
            (self._tokens.kinds[min(end, stop) : max(end, stop)] == SYMBOL).all()
        )

    def is_title(self, first: int, end: int, set_off_elsewhere: bool) -> bool:
        """A writer who sets a title off in one place hardly leaves it bare in another."""
        words, dictionary = self._words[first:end], self._dictionary
        if self.is_set_off(first, end):
            return True
        before = self._words[first - 1] if self._goes_on(first) else ""
        after = self._words[end : end + 2] if self._goes_on(end) else []
        if dictionary and after and polish.starts_author(after, dictionary):
            return True
        if self._is_in_longer_name(first, end):
            return False
        if dictionary and before and polish.names_a_work(before, dictionary) and not words[0].islower():
            return True
        if not self._may_be_ordinary(first, end, set_off_elsewhere):
            return True
        place = int(self._edges.searchsorted(first, side="right"))
        start, stop = self._edges[place - 1], self._edges[self._edges.searchsorted(end)]
        rest = self._words[start:first] + self._words[end:stop]
        if not any(word.isalnum() for word in rest):
            return True
        if first in self._quotations:
            return False
        is_prose = rest[-1] in _STOPS or bool(dictionary and polish.has_finite_verb(rest, dictionary))
        if not is_prose:  # but a heading or a list
            return True
        return not set_off_elsewhere and bool(dictionary and polish.is_about_works(rest, dictionary))

    def _may_be_ordinary(self, first: int, end: int, set_off_elsewhere: bool) -> bool:
        """Whether the words would be written just so if they were no title."""
        words, kinds, dictionary = self._words[first:end], self._tokens.kinds[first:end], self._dictionary
        if words[0].isdigit():
            return len(words) == 1
        if words[0].lower() == words[0].upper() or (kinds[1:] == UPPER).any() or words[0][1:].isupper():
            return False  # which includes a script without capitals
        if dictionary and len(words) == 1 and set_off_elsewhere and polish.is_name(words[0], dictionary):
            return True
        opens = self._openers[first] or first in self._quotations
        if (kinds[0] == UPPER and not opens) or (len(words) >= _LONG and not set_off_elsewhere):
            return False
        return all(polish.is_known(word, dictionary) for word in words) if dictionary else set_off_elsewhere

    def _is_in_longer_name(self, first: int, end: int) -> bool:
        """As "Dom" is in "Dom Kultury". Without a dictionary, only one word is taken to be."""
        capital, is_word = self._capitals, end - first == 1
        if capital[end - 1] and self._goes_on(end) and capital[end] and (is_word or self._dictionary):
            return True
        follows_name = self._goes_on(first) and capital[first - 1] and not self._openers[first - 1]
        return bool(is_word and follows_name)

    def _goes_on(self, token: int) -> bool:
        """Whether a token is on the line of the one before it."""
        return 0 < token < len(self._words) and bool(self._tokens.gaps[token] < NEW_LINE)
