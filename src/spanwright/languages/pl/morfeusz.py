"""Polish morphology from Morfeusz 2 and its SGJP dictionary, one word form at a time."""

import threading
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from operator import itemgetter
from typing import Any, NamedTuple

from spanwright.errors import require_extra
from spanwright.kernels import Int64Array, text_key
from spanwright.languages import grammar
from spanwright.languages.grammar import ADJECTIVE, COLUMNS, NOUN, Tag, tag_columns
from spanwright.languages.pl.agreement import CASES, GENDERS, NOMINATIVE, NUMBERS, agreement_bits
from spanwright.text.caches import FormTable, once_per_text
from spanwright.text.tokens import Tokens

UNKNOWN = "ign"
_ROLES = {
    **dict.fromkeys(("subst", "depr", "ger"), NOUN),
    **dict.fromkeys(("adj", "ppas", "pact", "num"), ADJECTIVE),
    "prep": grammar.PREPOSITION,
    "conj": grammar.CONJUNCTION,
}
# With no context to go by, an ambiguous form is most often of the class that stands first here.
_LIKELIEST = ("prep", "conj", "ppron3", "ppron12", "comp", "part", "adj", "subst", "fin", "praet", "adv")
_UNLIKELY = ("depr", "impt", "brev", "interj", "frag")
_RARE_LABELS = frozenset(("daw.", "przest.", "arch.", "rzad.", "gwar.", "daw._dziś_gwar."))
_RARE = 100  # added to the rank of a rare word, or of one that is only a surname
_SURNAME = ("nazwisko",)
_BY_RANK = itemgetter(0, 1)
_LEXEMES = 4  # The most that are kept for one form.
_LONGEST_WORD = 60


class Interpretation(NamedTuple):
    rank: int  # lower is likelier
    lexeme: str  # the lemma, with the mark that tells it from its homonyms
    lemma: str
    tag: Tag
    name_classes: Sequence[str]

    @property
    def is_rare(self) -> bool:
        return self.rank >= _RARE


class Morfeusz:
    """Analyses and inflects words. Get it from ``morfeusz()``, so that all sources share its work."""

    def __init__(self) -> None:
        require_extra("polish", "Polish morphology with Morfeusz", "morfeusz2")
        import morfeusz2

        self._module = morfeusz2
        wrapper = morfeusz2.Morfeusz(generate=False)
        # Private, so pyproject.toml bounds the version. No public call gives tags as numbers.
        self._analyser = wrapper._morfeusz_obj
        self._readings: dict[tuple[int, int, int], tuple[int, Tag, tuple[str, ...]]] = {}
        self._lock = threading.Lock()
        self._table = once_per_text(FormTable(self._describe, COLUMNS + 2 + _LEXEMES))
        self.version: str = wrapper.dict_id()

    def analyse(self, tokens: Tokens) -> Int64Array:
        return self._table(tokens)[:, :COLUMNS]

    def inflections(self, tokens: Tokens) -> Int64Array:
        """Per token: its key as a word of a dictionary entry, then the keys of what it may be a form of."""
        return self._table(tokens)[:, COLUMNS + 1 :]

    def other_entries(self, tokens: Tokens) -> Int64Array:
        """Per token: its second key as a word of an entry, if it is both adjective and noun ("droga")."""
        return self._table(tokens)[:, COLUMNS]

    def interpret(self, form: str) -> list[Interpretation]:
        """The readings of one word, likeliest first. A clitic, as in "miał-em", is left out."""
        if len(form) > _LONGEST_WORD or not form.isalpha():
            word_class = "dig" if form.isdigit() else UNKNOWN if form[0].isalnum() else "interp"
            return [
                Interpretation(0, "", form.lower() if word_class == UNKNOWN else "", _tag(word_class), ())
            ]
        with self._lock:
            found = [
                (self._reading(each), each.lemma)
                for each in self._analyser.analyse(form)
                if not each.startNode
            ]
        readings = [
            Interpretation(rank, lexeme, lexeme.partition(":")[0].lower(), tag, names)
            for (rank, tag, names), lexeme in found
        ]
        readings.sort(key=_BY_RANK)
        return readings or [Interpretation(0, "", form.lower(), _tag(UNKNOWN), ())]

    def inflect(self, reading: Interpretation, agreement: int) -> str:
        """The usual form of the same word that has one of these agreement bits, or "" if there is none."""
        with self._lock:
            forms: list[tuple[str, str, str, Any, Any]] = self._generator.generate(reading.lexeme)
        for form, _, text, _, labels in forms:
            tag = _tag(text)
            same_kind = tag.word_class == reading.tag.word_class and _rest(tag) == _rest(reading.tag)
            if same_kind and tag.agreement & agreement and _RARE_LABELS.isdisjoint(labels):
                return form
        return ""

    @cached_property
    def _generator(self) -> Any:
        return self._module.Morfeusz(analyse=False)

    def _reading(self, interpretation: Any) -> tuple[int, Tag, tuple[str, ...]]:
        """Its rank, tag and name classes. They are kept, as spelling them out is slow."""
        key = interpretation.tagId, interpretation.nameId, interpretation.labelsId
        if key not in self._readings:
            text, names = interpretation.getTag(self._analyser), tuple(interpretation.getName(self._analyser))
            is_rare = names == _SURNAME or not _RARE_LABELS.isdisjoint(
                interpretation.getLabels(self._analyser)
            )
            self._readings[key] = _rank(text) + _RARE * is_rare, _tag(text), names
        return self._readings[key]

    def _describe(self, form: str) -> list[int]:
        readings = self.interpret(form)
        lexemes: dict[str, int] = {}
        entries: dict[int, str] = {}  # the likeliest lexeme of each role that is in the nominative
        for _, _, lemma, tag, _ in readings:
            if tag.agreement:
                # A title keeps its number: "Noce" is not a form of "Noc". Adjectives follow their noun.
                lexeme = f"{lemma} {tag.numbers[0]}" if tag.role == NOUN else lemma
                if lexeme not in lexemes and len(lexemes) < _LEXEMES:
                    lexemes[lexeme] = text_key(lexeme)
                if tag.agreement & NOMINATIVE and readings[0].tag.agreement:
                    entries.setdefault(tag.role, lexeme)
        entry, other, *_ = *entries.values(), "", ""
        return [
            *columns(readings),
            lexemes.get(other, 0),
            lexemes.get(entry, 0),
            *lexemes.values(),
            *[0] * (_LEXEMES - len(lexemes)),
        ]


def columns(readings: Sequence[Interpretation]) -> list[int]:
    """The row of an analysis for a word that has these readings."""
    _, _, lemmas, tags, names = zip(*readings, strict=True)
    return [text_key(lemmas[0]) if lemmas[0] else 0, *tag_columns(tags), _name_class(names, tags[0])]


@lru_cache(maxsize=20_000)
def _name_class(names: tuple[Sequence[str], ...], tag: Tag) -> int:
    return text_key(" ".join(sorted({name for each in names for name in each})) or tag.word_class)


@cache
def morfeusz() -> Morfeusz:
    return Morfeusz()


@cache
def _tag(text: str) -> Tag:
    word_class, *parts = text.split(":")
    values = [value for part in parts for value in part.split(".")]
    cases, numbers, genders = (
        tuple(value for value in values if value in category)
        for category in ((*CASES, "voc"), NUMBERS, GENDERS)
    )
    role = _ROLES.get(word_class, grammar.OTHER)
    agrees = role in (NOUN, ADJECTIVE) and cases != ("voc",)
    bits = agreement_bits(cases, numbers, genders) if agrees else 0
    return Tag(text, word_class, role, cases, numbers, genders, bits)


def _rank(text: str) -> int:
    tag = _tag(text)
    if tag.word_class in _UNLIKELY or tag.cases == ("voc",):
        return 50
    return _LIKELIEST.index(tag.word_class) if tag.word_class in _LIKELIEST else len(_LIKELIEST)


def _rest(tag: Tag) -> list[str]:
    """What follows number, case and gender: an adjective's degree, or a participle's aspect and negation."""
    return tag.text.split(":")[4:] if tag.word_class != "subst" else []
