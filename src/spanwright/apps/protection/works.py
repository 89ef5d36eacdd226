"""Works, each with the forms in which texts name it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from spanwright.apps.protection.base_forms import BaseForms
from spanwright.text.document import Document, Span
from spanwright.text.normalization import plain_text

_CLAUSE = 120  # characters before a title, in which to look for what inflects it
_MARGIN = 40  # characters of an example on either side of its title


@dataclass(eq=False)
class Work:
    """One row of a glossary."""

    title: str  # as a text spells it
    base_form: str
    forms: list[str] = field(default_factory=list)
    cells: dict[str, str] = field(default_factory=dict)  # what the translator wrote, by column
    kept: bool = False  # whether it stays in a glossary though no text names it
    # Of this run's texts:
    scores: list[float | None] = field(default_factory=list)  # one for each occurrence
    example: str = ""

    @property
    def spellings(self) -> list[str]:
        return list(dict.fromkeys([self.base_form, self.title, *self.forms]))


class Works:
    """The works that a glossary lists or that texts name, to be looked up by any form."""

    def __init__(self, base_forms: BaseForms, listed: Iterable[Work] = ()) -> None:
        self.base_forms = base_forms
        self.all: list[Work] = []
        self._by_spelling: dict[str, Work] = {}
        self._by_first_word: dict[int, list[Work]] = defaultdict(list)
        for work in listed:
            self._add(work)

    def named(self, form: str) -> Work | None:
        if work := self._by_spelling.get(form.casefold()):
            return work
        keys = self._first_keys(form, as_base=False)
        works = (work for key in keys for work in self._by_first_word.get(key, ()))
        return next((work for work in works if self.base_forms.is_form(form, work.base_form)), None)

    def count(self, documents: Sequence[Document]) -> None:
        """Note each span as an occurrence of its work, and add the works that are new."""
        found = [
            (document.text, span, spelling(span.text)) for document in documents for span in document.spans
        ]
        guesses: dict[str, str] = {}
        for text, span, form in found:
            if form not in guesses and not self.named(form):
                guesses[form] = self.base_forms(
                    form, plain_text(text[max(span.start - _CLAUSE, 0) : span.start]).text
                )
        self._add_guessed(guesses)
        for text, span, form in found:
            work = self.named(form)
            assert work
            work.scores.append(span.score)
            work.forms += [] if form in work.forms else [form]
            work.example = work.example or example(text, span)

    def _add_guessed(self, guesses: dict[str, str]) -> None:
        """The base that explains most forms comes first: "Lalki" may be plural, but not beside "Lalkę"."""
        by_first_word = defaultdict(list)
        for form in guesses:
            for key in self._first_keys(form, as_base=False):
                by_first_word[key].append(form)
        explained = {
            base: {
                form
                for key in self._first_keys(base, as_base=True)
                for form in by_first_word[key]
                if self.base_forms.is_form(form, base)
            }
            for base in guesses.values()
        }
        votes = Counter(guesses.values())
        ranks = {
            base: (len(forms), not base.isupper(), base in guesses, votes[base])
            for base, forms in explained.items()
        }
        for form, base in sorted(guesses.items(), key=lambda each: ranks[each[1]], reverse=True):
            if work := self.named(form) or self.named(base):
                self._by_spelling[form.casefold()] = work
            else:
                self._add(Work(base if base in guesses else form, base))
                self._by_spelling[form.casefold()] = self.all[-1]

    def _add(self, work: Work) -> None:
        self.all.append(work)
        self._by_spelling[work.base_form.casefold()] = work  # before any work of which it is only a form
        for each in work.spellings:
            self._by_spelling.setdefault(each.casefold(), work)
        for key in self._first_keys(work.base_form, as_base=True):
            self._by_first_word[key].append(work)

    def _first_keys(self, title: str, *, as_base: bool) -> list[int]:
        words = self.base_forms.words(title)[:1]
        return sorted(key for word in words for key in (word.as_base if as_base else word.as_form))


def spelling(text: str) -> str:
    """A title as a glossary writes it, whatever spaces and invisible characters the text has."""
    return " ".join(plain_text(text).text.split())


def example(text: str, span: Span) -> str:
    """A span in brackets, with some words around it."""
    before = text[max(span.start - _MARGIN, 0) : span.start].rpartition("\n")[2]
    after = text[span.end : span.end + _MARGIN].partition("\n")[0]
    if len(before) == _MARGIN and " " in before:
        before = "…" + before.partition(" ")[2]
    if len(after) == _MARGIN and " " in after:
        after = after.rpartition(" ")[0] + "…"
    return " ".join(f"{before}[{span.text}]{after}".split())
