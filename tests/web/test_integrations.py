import shutil
import subprocess
import sys

import pytest
import spacy
from presidio_analyzer import AnalyzerEngine, RecognizerRegistry
from presidio_analyzer.nlp_engine import NoOpNlpEngine
from spacy.tokens import Doc, Span

import spanwright
from spanwright.integrations.presidio import SpanwrightRecognizer

TEXT = "😀𠮷 zażółć\r\nClaimant: Orla Quillon\r\nThe witness Ivo Oakmere spoke."


def pipeline(model_folder, language="en", **config):
    nlp = spacy.blank(language)
    nlp.add_pipe("spanwright", config={"model": str(model_folder), **config})
    return nlp


def entities(doc):
    return [(entity.start_char, entity.end_char, entity.label_) for entity in doc.ents]


def test_spacy_finds_the_component_and_a_saved_pipeline_holds_its_model(model_folder, tmp_path):
    shutil.copytree(model_folder, tmp_path / "model")
    pipeline(tmp_path / "model").to_disk(tmp_path / "pipeline")
    shutil.rmtree(tmp_path / "model")
    script = "import spacy, sys; print(spacy.load(sys.argv[1])('Claimant: Orla Quillon').ents)"
    run = subprocess.run(
        [sys.executable, "-c", script, tmp_path / "pipeline"], capture_output=True, text=True
    )
    assert run.stdout == "(Orla Quillon,)\n", run.stderr


def test_what_spacy_asks_of_a_new_component_loads_no_model(tmp_path):
    """spaCy asks in an order that differs from run to run, and stops at the first that is missing."""
    component = pipeline(tmp_path / "gone").get_pipe("spanwright")
    for protocol in (spacy.ty.TrainableComponent, spacy.ty.ListenedToComponent):
        assert not any(hasattr(component, name) for name in protocol.__annotations__)


@pytest.mark.parametrize(
    ("language", "text"),
    [("en", TEXT), ("zh", "原告王小明诉称"), ("xx", "原告王小明诉称，被告李大山未还款。")],
)
def test_spacy_gets_exact_offsets_whatever_its_tokens(model_folder, language, text):
    expected = spanwright.load(model_folder)(text).spans
    doc = pipeline(model_folder, language)(text)
    assert expected and doc.text == text
    assert entities(doc) == [span[:3] for span in expected]
    assert list(doc.spans["spanwright"].attrs["scores"]) == [span.score for span in expected]


@pytest.mark.parametrize(("overwrite", "winner"), [(False, "PLACE"), (True, "PERSON")])
def test_spacy_keeps_earlier_entities(model_folder, overwrite, winner):
    nlp = pipeline(model_folder, overwrite=overwrite)
    ruler = nlp.add_pipe("entity_ruler", first=True)
    ruler.add_patterns([{"label": "PLACE", "pattern": "Oakmere"}, {"label": "ACT", "pattern": "spoke"}])
    (doc,) = nlp.pipe([TEXT])
    assert [entity.label_ for entity in doc.ents] == ["PERSON", winner, "ACT"]


def test_a_spacy_pipeline_holds_its_model_as_bytes(model_folder):
    restored = pipeline("no such folder").from_bytes(pipeline(model_folder).to_bytes())
    assert entities(restored(TEXT)) == entities(pipeline(model_folder)(TEXT)) != []


@pytest.mark.parametrize(
    "annotation",
    [
        {},
        {"sent_starts": [True, False, True, False]},
        {"heads": [0, 0, 3, 3], "deps": ["ROOT", "punct", "nsubj", "ROOT"]},
    ],
    ids=["no sentences", "sentences", "parsed"],
)
def test_splitting_tokens_keeps_earlier_spans_and_sentences(model_folder, annotation):
    def earlier(doc):
        spans = [(span.text, span.label_, span.kb_id_, span.id_) for span in doc.spans["earlier"]]
        sentences = doc.has_annotation("SENT_START") and [sentence.text for sentence in doc.sents]
        return spans, doc.spans["earlier"].attrs, sentences, [token.dep_ for token in doc].count("ROOT")

    nlp = pipeline(model_folder, "xx")
    doc = Doc(nlp.vocab, ["原告王小明诉称", "，", "被告李大山未", "还款。"], [False] * 4, **annotation)
    doc.spans["earlier"] = [Span(doc, 0, 1, "A"), Span(doc, 2, 4, "B", kb_id="Q1", span_id="b"), doc[3:3]]
    doc.spans["earlier"].attrs["by"] = "a ruler"
    before = earlier(doc)
    assert [entity.text for entity in nlp(doc).ents] == ["王小明", "李大山"]
    assert earlier(doc) == earlier(Doc(nlp.vocab).from_bytes(doc.to_bytes())) == before


def test_presidio_analyses_with_the_recogniser(model_folder):
    registry = RecognizerRegistry([SpanwrightRecognizer(model_folder, "zh")], supported_languages=["zh"])
    registry.add_recognizer(SpanwrightRecognizer(model_folder, "zh", entity_types={"PERSON": "PARTY"}))
    engine = NoOpNlpEngine([{"lang_code": "zh", "model_name": "none"}])
    analyzer = AnalyzerEngine(registry, engine, supported_languages=["zh"])
    expected = spanwright.load(model_folder)(TEXT).spans
    for entity in ("PERSON", "PARTY"):
        results = analyzer.analyze(TEXT, "zh", entities=[entity])
        found = sorted((each.start, each.end, each.entity_type, each.score) for each in results)
        assert found == [(span.start, span.end, entity, span.score) for span in expected] != []


def test_presidio_refuses_a_text_that_the_model_cannot_read():
    with pytest.raises(spanwright.InputError):
        SpanwrightRecognizer("zh-judgments", "zh").analyze("Истец Иван Петров подал иск в суд. " * 20, [])
