"""Guessing the nominative of a Polish title. Where the words leave doubt, the title stays as it is."""

import re
from collections.abc import Sequence
from functools import reduce
from operator import or_

from spanwright.languages.grammar import ADJECTIVE, NOUN
from spanwright.languages.pl.agreement import CASES, GENITIVE, NOMINATIVE, SINGULAR
from spanwright.languages.pl.morfeusz import UNKNOWN, Interpretation, Morfeusz

Readings = list[Interpretation]

FINITE_VERBS = ("fin", "praet", "imps", "bedzie", "winien")
_PRONOUNS = ("kto", "co", "ktoś", "coś", "nikt", "nic")
_CONJUNCTIONS = ("i", "oraz")
_POLISH_ENDING = re.compile(r"\w{3}(ach|ami|om|em|ego|emu|ej|[yi]ch|[yi]mi?|owi)$")
_POLISH_LETTER = re.compile("[ąćęłńóśźż]")
# Each case has a block of this many agreement bits, and the nominative's is the first.
_BLOCK = NOMINATIVE.bit_length()


def in_nominative(words: list[str], dictionary: Morfeusz, *, is_genitive: bool = False) -> list[str]:
    """Put the agreeing group at the start into the nominative, and one that "i" joins to it.

    ``is_genitive`` says that the sentence asks for that case, which settles a form such as "Wesela".
    """
    readings = [usual(dictionary.interpret(word)) for word in words]
    size, shared = _group(readings, -1)
    if is_genitive and shared & GENITIVE:
        shared &= GENITIVE
    if not size or shared & NOMINATIVE or _is_sentence(words, readings) or _is_foreign(words, readings):
        return words
    changed = _declined(words[:size], readings, shared, dictionary)
    if not changed:
        return words
    if size + 1 < len(words) and words[size].lower() in _CONJUNCTIONS:
        rest = readings[size + 1 :]
        more, also_shared = _group(rest, _whole_cases(shared))
        if second := _declined(words[size + 1 :][:more], rest, also_shared, dictionary):
            if not also_shared & SINGULAR:  # "Nocy i dni" may begin with either number, and is of a kind.
                changed = _declined(words[:size], readings, shared & ~SINGULAR, dictionary) or changed
            changed += [words[size], *second]
    return [*changed, *words[len(changed) :]]


def _group(readings: Sequence[Readings], shared: int) -> tuple[int, int]:
    """How many words at the start agree within the bits of ``shared``, and the bits on which they do."""
    has_noun = False
    for index, of_word in enumerate(readings):
        fitting = [each for each in of_word if each.tag.agreement & shared]
        if of_word[0].tag.role not in (NOUN, ADJECTIVE) or not fitting:
            return index, shared
        is_noun = fitting[0].tag.role == NOUN
        # A second noun that is not a name, as in "Końca kryzysu", depends on the first and stays.
        if has_noun and is_noun and "nazwa_pospolita" in fitting[0].name_classes:
            return index, shared
        # In "Dzień żywych trupów" the adjective belongs to the noun that follows it.
        following = [each for after in readings[index + 1 :][:1] for each in after if each.tag.role == NOUN]
        if has_noun and not is_noun and shared & NOMINATIVE and _bits(of_word) & _bits(following) & GENITIVE:
            return index, shared
        has_noun |= is_noun
        shared &= _bits(fitting)
    return len(readings), shared


def _declined(words: list[str], readings: Sequence[Readings], shared: int, dictionary: Morfeusz) -> list[str]:
    """All the words in the nominative, or none."""
    for place in range(shared.bit_length()):
        if shared >> place & 1:
            forms = [
                dictionary.inflect(
                    next(each for each in of_word if each.tag.agreement >> place & 1), 1 << place % _BLOCK
                )
                for of_word in readings[: len(words)]
            ]
            if all(forms):
                return [
                    form.upper() if word.isupper() else form.capitalize() if word.istitle() else form
                    for word, form in zip(words, forms, strict=True)
                ]
    return []


def _is_sentence(words: Sequence[str], readings: Sequence[Readings]) -> bool:
    """Whether a title is a sentence, as "Kim jesteś?" is, so that the case is its own."""
    if any(each.lemma in _PRONOUNS for each in readings[0]):
        return True
    # "Być", "Mów" and "Masz" are also genitive plurals, but hardly ever.
    if _is_bare(words[0]) and any(each.tag.word_class in ("inf", "impt", "fin") for each in readings[0]):
        return True
    for of_word in readings[1:]:
        if of_word[0].tag.word_class in ("interp", "comp"):
            return False
        if of_word[0].tag.word_class in FINITE_VERBS:
            return True
    return False


def _is_foreign(words: Sequence[str], readings: Sequence[Readings]) -> bool:
    """Whether a title is probably not Polish.

    Many foreign words are also a Polish genitive plural, which has no ending: Big, Red, Point.
    """
    if _POLISH_ENDING.search(words[0].lower()) or _POLISH_LETTER.search(" ".join(words).lower()):
        return False
    return _is_bare(words[0]) or any(each[0].tag.word_class == UNKNOWN for each in readings)


def _is_bare(word: str) -> bool:
    return word[-1].lower() not in "aąeęiouy" and not _POLISH_ENDING.search(word.lower())


def usual(readings: Readings) -> Readings:
    """Leave out the rare readings, unless there is no other."""
    return [each for each in readings if not each.is_rare] or readings


def _bits(readings: Readings) -> int:
    return reduce(or_, (each.tag.agreement for each in readings), 0)


def _whole_cases(bits: int) -> int:
    """Every number and gender of the cases that these bits have."""
    blocks = (NOMINATIVE << _BLOCK * case for case in range(len(CASES)))
    return sum(block for block in blocks if block & bits)
