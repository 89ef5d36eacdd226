from dataclasses import replace

import pytest

from spanwright.knowledge.gazetteers.exact import Gazetteer, GazetteerSettings
from spanwright.knowledge.gazetteers.weighted import WeightedGazetteer
from spanwright.knowledge.linguistic.analyser import Analyser
from spanwright.text.tokens import tokenize


def build(kind, entry, case, language=None):
    settings = GazetteerSettings(entries=(entry,), label="X", case=case)
    return kind.build(settings, *([Analyser()] if kind is WeightedGazetteer else []), (), language)


def found(gazetteer, text):
    return [text[start:end] for start, end, _ in sorted(gazetteer.read(tokenize(text)).matches.tolist())]


@pytest.mark.parametrize("kind", [Gazetteer, WeightedGazetteer])
@pytest.mark.parametrize(
    ("entry", "case", "matching", "others"),
    [
        ("ışık", "smart", ["IŞIK", "Işık", "ışık"], []),
        ("IŞIK", "ignore", ["IŞIK", "Işık", "ışık"], []),
        ("kır", "smart", ["KIR", "Kır"], []),
        ("ılık ırmak", "smart", ["Ilık Irmak", "Ilık ırmak", "ILIK IRMAK"], []),
        ("iri ışık", "smart", ["İRİ IŞIK", "İri Işık", "İri ışık"], []),
        ("Diyarbakır", "smart", ["Diyarbakır", "DİYARBAKIR"], ["diyarbakır"]),
        ("İzmir", "smart", ["İZMİR"], ["izmir"]),
        ("straße", "smart", ["STRASSE", "Straße", "STRAẞE", "Strasse"], ["Strase"]),
        ("STRASSE", "ignore", ["Straße"], []),
        ("Weiß", "smart", ["Weiß", "WEISS", "WEIẞ"], ["Weis", "weiß"]),
    ],
)
def test_entries_match_across_turkish_and_german_case(kind, entry, case, matching, others):
    gazetteer = kind.load(build(kind, entry, case, "tr" if entry == "IŞIK" else None).save())
    assert found(gazetteer, ". ".join(others + matching)) == matching


def test_dotless_i_is_not_i_in_lower_case():
    assert found(build(Gazetteer, "kır", "smart"), "kir, Kir, kır") == ["kır"]


@pytest.mark.parametrize("kind", [Gazetteer, WeightedGazetteer])
def test_a_list_from_an_earlier_release_matches_as_it_did(kind):
    """Those hashed ß as one s."""
    saved = build(kind, "strase", "ignore").save()
    earlier = replace(saved, state={key: value for key, value in saved.state.items() if key != "sharp_s"})
    assert found(kind.load(earlier), "Straße, STRASSE") == ["Straße"]
    assert found(kind.load(kind.load(earlier).save()), "Straße, STRASSE") == ["Straße"]
