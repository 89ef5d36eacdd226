"""What Polish words say of a title: whether it may be ordinary words, and what inflects it."""

from collections.abc import Sequence

from spanwright.languages.grammar import NOUN
from spanwright.languages.pl.morfeusz import UNKNOWN, Morfeusz
from spanwright.languages.pl.nominative import FINITE_VERBS, usual


def _lemmas(words: str) -> frozenset[str]:
    return frozenset(words.split())


# As a translator may head a glossary's column.
LANGUAGE_NAMES = {
    **{"angielski": "en", "niemiecki": "de", "francuski": "fr", "hiszpański": "es", "włoski": "it"},
    **{"czeski": "cs", "rosyjski": "ru", "ukraiński": "uk"},
}
_WORKS = _lemmas(
    "album audycja balet czasopismo dramat dzieło dziennik esej film gra komedia komiks książka magazyn "
    "miesięcznik musical nowela obraz opera opowiadanie pieśń piosenka płyta poemat powieść program "
    "przedstawienie serial spektakl sztuka tom tomik tygodnik tytuł utwór wiersz zatytułować"
)
_ABOUT_WORKS = _WORKS | _lemmas(
    "adaptacja arcydzieło autor autorka czytelnik ekranizacja kino lektura nakład napisać opublikować oscar "
    "premiera recenzja reżyser reżyseria ukazać widz wydawnictwo wyreżyserować"
)
_TAKE_INSTRUMENTAL = _lemmas(
    "z ze nad pod przed za między pomiędzy poza być zostać stać okazać debiutować zadebiutować debiut "
    "zasłynąć wsławić inspirować zainspirować inspiracja zachwycić zachwycać zachwyt fascynować "
    "zafascynować fascynacja interesować zainteresować zainteresowanie zająć zajmować kierować nazwać nazywać"
)
_TAKE_GENITIVE = _lemmas(
    "bez dla do od według z ze adaptacja akcja autor autorka bohater bohaterka czytelnik ekranizacja fabuła "
    "inscenizacja lektura łam premiera przekład recenzja redakcja redaktor reżyser twórca wydanie"
)
_SAYING = _lemmas(
    "mówić powiedzieć dodać dodawać przyznać przyznawać stwierdzić twierdzić wyjaśnić wyjaśniać tłumaczyć "
    "podkreślić podkreślać zaznaczyć zaznaczać zapewnić zapewniać oświadczyć wyznać wspominać opowiadać "
    "odpowiedzieć odpowiadać odrzec rzec pytać zapytać spytać zauważyć zauważać ocenić oceniać komentować "
    "skomentować przekonywać krzyknąć zawołać szepnąć żartować pisać napisać czytać"
)
_COMMON, _FIRST_NAME, _SURNAME = "nazwa_pospolita", "imię", "nazwisko"


def names_a_work(word: str, dictionary: Morfeusz) -> bool:
    """Whether a word is one such as "film", which a title follows."""
    return _is_in(word, _WORKS, dictionary)


def is_about_works(words: Sequence[str], dictionary: Morfeusz) -> bool:
    return any(_is_in(word, _ABOUT_WORKS, dictionary) for word in words)


def attributes_speech(words: Sequence[str], dictionary: Morfeusz) -> bool:
    """Whether the words after a quotation's closing mark say who spoke it, as "– mówi Anna" does."""
    dash, verb, *_ = *(word for word in words if word not in ",."), "", ""
    return bool(verb.islower() and dash in "-–—" and _is_in(verb, _SAYING, dictionary))


def has_finite_verb(words: Sequence[str], dictionary: Morfeusz) -> bool:
    return any(dictionary.interpret(word)[0].tag.word_class in FINITE_VERBS for word in words)


def is_known(word: str, dictionary: Morfeusz) -> bool:
    """Whether a word is Polish when written in small letters, or is a first name or a place."""
    readings = (each for each in dictionary.interpret(word.lower()) if each.tag.word_class != UNKNOWN)
    return any(each.lexeme[:1].islower() for each in readings) or is_name(word, dictionary)


def is_name(word: str, dictionary: Morfeusz) -> bool:
    """Whether a word may be a first name or a place, and is hardly a common noun."""
    classes = {name for each in usual(dictionary.interpret(word)) for name in each.name_classes}
    return not classes.isdisjoint((_FIRST_NAME, "nazwa_geograficzna")) and _COMMON not in classes


def starts_author(words: Sequence[str], dictionary: Morfeusz) -> bool:
    """Whether words open with a name in the genitive, as "Prusa" and "Bolesława Prusa" do."""
    # A name that does not inflect, as a woman's "Nowak", shows no case.
    readings = [each for each in dictionary.interpret(words[0]) if "nom" not in each.tag.cases]
    classes = {name for each in readings if "gen" in each.tag.cases for name in each.name_classes}
    if _FIRST_NAME in classes:
        return len(words) > 1 and words[0].istitle() and words[1].istitle()
    return _SURNAME in classes and words[0].istitle()


def has_own_case(title: Sequence[str], before: Sequence[str], dictionary: Morfeusz) -> bool:
    """Whether a title opens with a noun in the instrumental that nothing before it in the sentence asks for.

    The case is then the title's own, as in "Szlakiem bursztynu".
    """
    readings = usual(dictionary.interpret(title[0]))
    if not before or any(each.tag.cases != ("inst",) for each in readings if each.tag.role == NOUN):
        return False
    if readings[0].tag.role != NOUN:
        return False
    if names_a_work(before[-1], dictionary):
        return True
    # "Z" also takes the genitive, so a preposition counts only while instrumentals may follow it.
    reaches = True
    for word in reversed(before):
        of_word = dictionary.interpret(word)
        if _is_in(word, _TAKE_INSTRUMENTAL, dictionary) and (reaches or of_word[0].tag.word_class != "prep"):
            return False
        reaches &= of_word[0].tag.role != NOUN or any("inst" in each.tag.cases for each in of_word)
    return True


def asks_for_genitive(before: Sequence[str], dictionary: Morfeusz) -> bool:
    """Whether the last word is one such as "do" or "recenzja", after which a title is in the genitive."""
    return any(_is_in(word, _TAKE_GENITIVE, dictionary) for word in before[-1:])


def _is_in(word: str, lemmas: frozenset[str], dictionary: Morfeusz) -> bool:
    return any(each.lemma in lemmas for each in usual(dictionary.interpret(word)))
