import pytest

from spanwright.apps.protection.base_forms import BaseForms
from spanwright.knowledge.linguistic.analyser import Analyser


@pytest.mark.parametrize(
    ("title", "base"),
    [
        ("Nocą listopadową", "Noc listopadowa"),
        ("Gazety Porannej", "Gazeta Poranna"),
        ("Dalekich Wyspach", "Dalekie Wyspy"),
        ("Cichymi Wojnami", "Ciche Wojny"),
        ("Panem Tadeuszem", "Pan Tadeusz"),
        ("Końca świata", "Koniec świata"),
        ("Powieści kryminalnej", "Powieść kryminalna"),
        ("Przygodach Xenyxa", "Przygody Xenyxa"),
        ("Człowieku, który spał", "Człowiek, który spał"),
        ("Zimy i wiosny", "Zimy i wiosny"),
        ("Ciszy i burzy", "Cisza i burza"),
        ("Nocy i poranków", "Noce i poranki"),
        ("Królem i starą wroną", "Król i stara wrona"),
    ],
)
def test_the_first_group_is_put_into_the_nominative(title, base):
    assert BaseForms(Analyser("morfeusz"))(title) == base


@pytest.mark.parametrize(
    "title",
    [
        *("Kim jesteś?", "Czego szukasz", "Ciszy nie będzie", "Być wiatrem", "Mów ciszej", "Masz klucz"),
        *("Green Bell", "Big Harbour", "Red Point", "Der Zauberhut", "Annie and the Kite"),
        *("Na wyspie", "Dzień starych wron", "Archiwum Zimowego Światła", "", "7"),
    ],
)
def test_sentences_foreign_titles_and_nominatives_stay(title):
    assert BaseForms(Analyser("morfeusz"))(title) == title


@pytest.mark.parametrize(
    ("before", "base"),
    [
        ("Cykl otwiera ", "Szlakiem wron"),
        ("Zagrał w filmie „", "Szlakiem wron"),
        ("Przyjechał z filmem „", "Szlakiem wron"),
        ("Aktor z Radomia lubi „", "Szlakiem wron"),
        ("Zadebiutował w 1990 roku „", "Szlak wron"),
        ("Pracował nad „Lalką” i „", "Szlak wron"),
    ],
)
def test_an_instrumental_that_the_sentence_does_not_ask_for_is_the_titles_own(before, base):
    assert BaseForms(Analyser("morfeusz"))("Szlakiem wron", before) == base


@pytest.mark.parametrize(
    ("before", "title", "base"),
    [
        ("Czytam ", "Wyspy", "Wyspy"),
        ("Recenzja „", "Wyspy", "Wyspa"),
        ("Muzyka do „", "Ciche wyspy", "Ciche wyspy"),
    ],
)
def test_the_word_before_tells_a_genitive_from_a_plural(before, title, base):
    assert BaseForms(Analyser("morfeusz"))(title, before) == base
