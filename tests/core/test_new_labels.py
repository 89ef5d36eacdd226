"""A label that only some of the data speaks for."""

from pathlib import Path

import spanwright
from spanwright import Document, read_documents
from spanwright.evaluation.labelled_sets import only_labels

CARGO = Path(__file__).parent / "cases" / "new-label.jsonl"
QUICK = {"training.report": False}


def found(model, text):
    return [(span.text, span.label) for span in model(text).spans]


def test_a_file_with_a_new_label_leaves_the_others_alone(harbour, model):
    both, text = spanwright.train(harbour, gold=CARGO, set=QUICK), (harbour / "new.txt").read_text("utf-8")
    assert found(both, text) == found(model, text)
    assert len(found(both, text)) == 6
    assert found(both, "Forty tonnes of barley went out on Monday.") == [("barley", "CARGO")]


def test_unmarked_entities_of_another_files_label_are_not_learnt_as_outside(harbour):
    gold = list(read_documents(harbour / "gold.jsonl"))
    persons = [only_labels(each, ["PERSON"]) for each in gold[:10]]
    model = spanwright.train(gold=[persons, gold[10:]], set=QUICK)
    assert spanwright.evaluate(model, gold[:10]).labels["VESSEL"].f1 > 60


def test_a_rule_teaches_its_label_in_gold_that_is_silent_about_it(harbour, model):
    gold = [
        Document(f"{each.text} See file HB-{number}{number + 7}.", each.spans)
        for number, each in enumerate(read_documents(harbour / "gold.jsonl"))
    ]
    rules = [{"name": "file", "label": "FILE", "pattern": r"(HB-\d+)"}]
    taught = spanwright.train(gold=gold, set=QUICK | {"rules": rules})
    text = "The Purple Sandpiper berthed on Monday under Captain Elsa Norwick, says HB-4471."
    assert found(taught, text) == [*found(model, text), ("HB-4471", "FILE")]
