import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import spanwright
from spanwright.api import assemble_project
from spanwright.errors import InputError
from spanwright.formats import write_documents
from spanwright.io.progress import Progress
from spanwright.knowledge.linguistic.analyser import Analyser
from spanwright.knowledge.triggers.association_rules import DEFAULT, Cases, build_classifier
from spanwright.knowledge.triggers.files import read_triggers, write_triggers
from spanwright.knowledge.triggers.mining import LabelledText, TriggerMiner
from spanwright.knowledge.triggers.source import Trigger, Triggers, TriggerSettings
from spanwright.text.document import Document, Span
from spanwright.text.tokens import tokenize
from spanwright.training.corpus import load_corpus
from spanwright.training.fitting import fit_knowledge, with_final_triggers
from spanwright.training.trainer import Trainer


def labelled(marked, label="TITLE"):
    """A document from a text with its entities in [brackets]."""
    text, spans = "", []
    for index, part in enumerate(marked.replace("]", "[").split("[")):
        if index % 2:
            spans.append(Span(len(text), len(text) + len(part), label, part))
        text += part
    return Document(text, tuple(spans))


def mine(texts):
    parts = []
    for document in map(labelled, texts):
        tokens = tokenize(document.text)
        rows = np.array([(*span[:2], 0) for span in document.spans], np.int32).reshape(-1, 3)
        rows[:, 0], rows[:, 1] = tokens.covering(rows[:, 0], rows[:, 1])
        parts.append(LabelledText(tokens, rows, is_gold=True))
    return TriggerMiner(parts, ["TITLE"], Analyser("morfeusz"), TriggerSettings()).mine()


def fired(triggers, text):
    tokens = tokenize(text)
    return np.array(tokens.strings())[triggers.fires(tokens)].tolist()


def plain_cba(rows, min_support):
    """The algorithm word for word, on (context, class) pairs."""

    def covered(context, among):
        return [row for row in among if rows[row][0][: len(context)] == context]

    rules = []
    for context in {words[:length] for words, _ in rows for length in (2, 3)}:
        cases = covered(context, range(len(rows)))
        for predicts in (DEFAULT, 0, 1):
            right = [row for row in cases if rows[row][1] == predicts]
            if len(right) >= min_support and 2 * len(right) >= len(cases):
                rules.append(
                    (
                        -round(len(right) / len(cases), 3),
                        -len(right),
                        len(context),
                        right[0],
                        context,
                        predicts,
                    )
                )
    general = {rule[4] for rule in rules if rule[5] != DEFAULT}
    rules = [rule for rule in rules if rule[5] != DEFAULT or (len(rule[4]) == 3 and rule[4][:2] in general)]
    remaining, kept, wrong = list(range(len(rows))), [], 0
    errors = [sum(label != DEFAULT for _, label in rows)]
    for *_, context, predicts in sorted(rules):
        cases = covered(context, remaining)
        if any(rows[row][1] == predicts for row in cases):
            kept.append((context, predicts))
            wrong += sum(rows[row][1] != predicts for row in cases)
            remaining = [row for row in remaining if row not in cases]
            errors.append(wrong + sum(rows[row][1] != DEFAULT for row in remaining))
    return kept[: errors.index(min(errors))]


@given(
    st.lists(st.tuples(st.text("12", min_size=3, max_size=3), st.sampled_from([DEFAULT, 0, 1])), min_size=10),
    st.integers(1, 3),
)
def test_the_classifier_is_cba(rows, min_support):
    contexts = np.array([[int(words[:length]) for length in (1, 2, 3)] for words, _ in rows])
    cases = Cases(contexts, np.array([label for _, label in rows]), np.ones(len(rows)))
    rules = build_classifier(cases, min_support, 0.5)
    assert [(str(rule.key), rule.predicts) for rule in rules] == plain_cba(rows, min_support)


def test_rules_exceptions_and_words_are_mined():
    texts = [
        f"{verb} w filmie {title}." for verb in ("grał", "był", "spał") for title in ("[Zima]", "„[Las]”")
    ]
    found = mine([*texts, *["muzyka w filmie Kruka."] * 3, "lubi film [Zima].", "mieszka w Radomiu."])
    assert [each[:5] for each in found] == [
        ("muzyka w filmie", None, "rule", 3, 1.0),
        ("w filmie", "TITLE", "rule", 6, 0.667),
        ("film", "TITLE", "word", 7, 0.7),
    ]
    assert found[1].example == "grał w filmie [Zima]."
    triggers = Triggers.build(found, ["TITLE"], Analyser("morfeusz"))
    assert fired(triggers, "Gra W filmie »Rzeka«, muzyka w filmie Sowy, o filmach Wyspa") == [
        "Rzeka",
        "Wyspa",
    ]


def test_chinese_and_english_triggers():
    chinese = mine(
        [
            f"{start}审判员[{name}]到庭。"
            for start, name in zip("由和与", ["王明", "李华", "赵云"], strict=True)
        ]
    )
    assert "判员" in [each.text for each in chinese]
    english = mine([f"{verb} the novel [Winter Road] in May." for verb in ("read", "wrote", "sold")])
    assert [each.text for each in english] == ["the novel", "novel"]


def test_no_document_sees_the_triggers_of_its_own_labels():
    lone = labelled("na łamach [Zorzy], na łamach [Świtu], na łamach [Echa].")
    common = [labelled(f"{number}. Gra w filmie [Zima].") for number in range(10)]
    project = assemble_project(
        None, None, {}, overrides={"triggers.mine": True, "triggers.wider_context": False}
    )
    corpus = fit_knowledge(
        project, load_corpus(project, Progress(), documents={"gold": [lone, *common]}), Progress()
    )
    first = corpus.gold[0]
    assert not first.attributes.any()
    assert not corpus.knowledge.read(first.tokens).attributes.any()
    assert all(each.attributes[each.spans[0, 0]].any() for each in corpus.gold[1:])
    assert (
        with_final_triggers(corpus.knowledge)
        .read(first.tokens)
        .attributes[first.spans[:, 0]]
        .any(axis=1)
        .all()
    )


def test_the_list_is_mined_from_raw_text_edited_and_trained_with(cli, sentences, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_documents([Document(each.text) for each in sentences], tmp_path / "raw.jsonl")
    write_documents(sentences, tmp_path / "gold.jsonl")
    titles = [span.text for each in sentences for span in each.spans if span.label == "TITLE"]
    (tmp_path / "titles.txt").write_text("\n".join(["Wczoraj", "Potem", *titles[::2]]), "utf-8")
    command = ["triggers", "--raw", "raw.jsonl", "--gazetteer", "TITLE=titles.txt", "-o", "triggers.csv"]
    assert cli(*command).status == 0
    rows = list(csv.DictReader((tmp_path / "triggers.csv").read_text("utf-8-sig").splitlines()))
    assert any(row["trigger"].endswith("w filmie") and row["predicts"] == "TITLE" for row in rows)
    assert not any("[Potem]" in row["example"] for row in rows)

    (tmp_path / "triggers.csv").write_text("Trigger;Confidence\nna łamach;0,8\n", "utf-8")
    assert cli(*command).status == 2
    settings = {"triggers.path": "triggers.csv", "triggers.mine": True, "training.report": False}
    model = spanwright.train(gold="gold.jsonl", label="TITLE", set=settings)
    assert fired(model.knowledge.sources[-1], "w filmie Zima i na łamach Zorzy") == ["Zorzy"]


@pytest.mark.parametrize("typed", ["film", "„film”", '"film"'])
def test_a_word_may_be_typed_in_quotation_marks(typed):
    triggers = Triggers.build([Trigger(typed, "TITLE", "word")], ["TITLE"], Analyser("morfeusz"))
    assert fired(triggers, "Rzeka i o filmach Wyspa") == ["Wyspa"]


def test_the_file_gives_back_what_was_written(tmp_path):
    triggers = [Trigger("- film,", "A", "rule", 1200, 0.5), Trigger("film", None, "word", 3, 1.0)]
    for name in ("a.csv", "a.tsv"):
        write_triggers(tmp_path / name, triggers)
        assert read_triggers(tmp_path / name, ["A", "B"]) == triggers


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("w filmie,TITEL,,", "did you mean 'TITLE'"),
        ("w filmie,,word,", "one token"),
        ("a b c d e f g,,,", "1 to 6 tokens"),
        ("w filmie,,phrase,", "rule or word"),
        ("w filmie,,,80", "from 0 to 1"),
    ],
)
def test_a_bad_row_is_named(tmp_path, row, message):
    (tmp_path / "a.csv").write_text(f"trigger,predicts,kind,confidence\n{row}\n", "utf-8")
    with pytest.raises(InputError, match=f"line 2: .*{message}"):
        read_triggers(tmp_path / "a.csv", ["TITLE"])


def bootstrapped(**arguments):
    steps = []
    settings = {"training.report": False, "training.rounds": 5, "training.swap_mentions": False}
    model = spanwright.train(
        label="TITLE",
        set=settings | {"training.strategy": "bootstrap"},
        progress=lambda step, done, total: steps.append(step),
        **arguments,
    )
    return model, list(dict.fromkeys(steps))


@pytest.mark.parametrize("with_dev", [False, True])
def test_bootstrapping_adds_what_trigger_and_model_agree_on_and_stops(sentences, with_dev):
    raw = [
        "Ewa Sroka grał w filmie „Cicha woda” przez rok. Potem Cicha woda zniknęła.",  # one trigger
        "W domu nikt w filmie nie grał.",  # a trigger, and no title
    ]
    model, steps = bootstrapped(
        gold=sentences[:24], dev=sentences[24:] if with_dev else (), raw=map(Document, raw)
    )
    assert "Round 1: learning with 1 of them" in steps
    assert steps[-1].endswith("dropped")
    assert "Round 5: labelling raw sentences" not in steps
    assert [span.text for span in model(sentences[-3].text).spans] == [sentences[-3].spans[1].text]


def test_bootstrapping_keeps_copies_of_a_text_in_one_fold(sentences, monkeypatch):
    seen = []
    fit = Trainer.document_pass
    monkeypatch.setattr(
        Trainer,
        "document_pass",
        lambda self, trained, *more: seen.append(trained) or fit(self, trained, *more),
    )
    gold = [each for each in sentences[:8] for _ in range(2)]
    spanwright.train(gold=gold, set={"training.strategy": "bootstrap", "training.report": False})
    assert [len({each.document.text for each in fold}) for _, fold in seen[-1].held_out] == [2] * 4


def test_bootstrapping_starts_from_a_gazetteer_when_there_is_no_gold(sentences, tmp_path):
    titles = [each.spans[1].text for each in sentences]
    (tmp_path / "titles.txt").write_text("\n".join(titles[:24]), "utf-8")
    model, _ = bootstrapped(
        raw=[Document(each.text) for each in sentences], gazetteer=f"TITLE={tmp_path / 'titles.txt'}"
    )
    assert [span.text for span in model(sentences[-3].text).spans] == [titles[-3]]
