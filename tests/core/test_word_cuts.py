from itertools import product
from pathlib import Path

import pytest

import spanwright
from spanwright import Document, Span, SpanwrightWarning
from spanwright.text.word_cuts import learn_word_cuts

ARABIC = Path(__file__).parent / "cases" / "inside-word.jsonl"
QUICK = {"training.report": False}


def marked(*parts):
    """A document from plain strings and pairs of (text, label)."""
    text, spans = "", []
    for part in parts:
        if isinstance(part, tuple):
            spans.append(Span(len(text), len(text) + len(part[0]), part[1], part[0]))
        text += part if isinstance(part, str) else part[0]
    return Document(text, tuple(spans))


def found(model, text):
    return [(span.text, span.label) for span in model(text).spans]


@pytest.fixture(scope="module")
def arabic():
    return spanwright.load(spanwright.train(gold=ARABIC, set=QUICK).to_bytes())


@pytest.mark.parametrize("name", ["سمير", "ليلى", "كريم"])
@pytest.mark.parametrize("text", ["حضر المدير و{} الاجتماع.", "أرسلنا الرسالة ل{} أمس.", "وقع {} العقد."])
def test_a_name_is_tagged_without_the_letter_attached_to_it(arabic, text, name):
    assert found(arabic, text.format(name)) == [(name, "PERSON")]


def test_two_entities_share_a_word():
    drugs = product(["Zorvex", "Altimar", "Quenidol", "Brexa"], ["5mg", "20mg", "150ml"])
    gold = [marked("She took ", (drug, "DRUG"), (dose, "DOSE"), " at night.") for drug, dose in drugs]
    model = spanwright.train(gold=gold, set=QUICK)
    assert found(model, "She took Velorin40mg at night.") == [("Velorin", "DRUG"), ("40mg", "DOSE")]


def test_an_ending_is_left_out():
    places = product(["Oulu", "Pori", "Kotka", "Vaasa"], [("Asun ", "ssa"), ("Tulen ", "sta")])
    gold = [marked(verb, (place, "PLACE"), f"{ending} nyt.") for place, (verb, ending) in places]
    model = spanwright.train(gold=gold, set=QUICK)
    assert found(model, "Asun Loviisassa nyt.") == [("Loviisa", "PLACE")]


def test_a_list_matches_both_a_word_that_is_cut_and_a_part_of_one(tmp_path):
    (tmp_path / "names.txt").write_text("وليد\nكريم\n", "utf-8")
    knowledge = spanwright.train(
        gold=ARABIC, gazetteer=f"PERSON={tmp_path / 'names.txt'}", set=QUICK
    ).knowledge
    tokens = knowledge.word_cuts.tokenize("وليد وكريم")
    assert tokens.strings() == ["و", "ليد", "و", "كريم"]
    assert knowledge.matches(tokens)[:, :2].tolist() == [[0, 2], [3, 4]]


def test_slips_of_the_mouse_cut_no_words():
    whole = [marked("Ask ", (name, "PERSON"), " now.") for name in ["Jones", "Evans", "Thomas"] * 8]
    slips = [marked("Ask ", (name, "PERSON"), "s now.") for name in ["Jone", "Evan"]]
    assert learn_word_cuts(slips).tokenize("Miss Davies").strings() == ["Mis", "s", "Davie", "s"]
    with pytest.warns(SpanwrightWarning, match="2 gold span.* inside a word"):
        model = spanwright.train(gold=whole + slips, set=QUICK)
    assert model.knowledge.word_cuts.patterns == ()


def test_no_part_of_an_entity_is_stored():
    assert learn_word_cuts([marked(("anna", "FIRST"), ("lee", "LAST"))] * 3).patterns == ()
