"""The library takes data as Python holds it."""

import pickle
import re

import numpy as np
import pandas as pd
import pyarrow
import pytest

import spanwright
from spanwright import Document, Gazetteer, InputError, ReadOptions, Rule, Span, UsageError
from spanwright.api.arguments import Given
from spanwright.evaluation.labelled_sets import only_labels

TEXT = "😀 Anna met Bo."
SPANS = [(2, 6, "PER"), (11, 13, "PER")]
RECORDS = [dict(zip(("start", "end", "label"), span, strict=True)) for span in SPANS]
QUICK = {"training.report": False, "training.gold_epochs": 4, "training.document_pass": False}


def spacy_doc():
    doc = pytest.importorskip("spacy").blank("xx")(TEXT)
    doc.ents = [doc.char_span(*span) for span in SPANS]
    return doc


def triples(documents):
    return [[span[:3] for span in each.spans] for each in documents]


SHAPES = {
    "pairs": lambda: [(TEXT, SPANS)],
    "one pair": lambda: (TEXT, SPANS),
    "lists": lambda: [[TEXT, [list(span) for span in SPANS]]],
    "zip": lambda: zip([TEXT], [[Span(*span) for span in SPANS]], strict=True),
    "NumPy offsets": lambda: [
        (TEXT, [(np.int64(start), np.int32(end), label) for start, end, label in SPANS])
    ],
    "spaCy 2": lambda: [(TEXT, {"entities": SPANS})],
    "dicts": lambda: [{"text": TEXT, "spans": RECORDS}],
    "entities": lambda: [{"text": TEXT, "entities": SPANS}],
    "Doc": lambda: [spacy_doc()],
    "DocBin": lambda: pytest.importorskip("spacy").tokens.DocBin(docs=[spacy_doc()]),
    "pandas": lambda: pd.DataFrame({"text": [TEXT], "spans": [SPANS]}),
    "pandas from Parquet": lambda: pyarrow.table({"text": [TEXT], "spans": [RECORDS]}).to_pandas(),
    "a row a span": lambda: pd.DataFrame([{"text": TEXT, **each} for each in RECORDS]),
    "itertuples": lambda: SHAPES["pandas"]().assign(year=1901).itertuples(),
    "values": lambda: SHAPES["pandas"]().values,
    "Arrow": lambda: pyarrow.table({"text": [TEXT], "spans": [RECORDS]}),
    "to_frame": lambda: spanwright.to_frame([Document(TEXT, SPANS)], per="document"),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_document(shape):
    paths, [[document]] = Given.of(SHAPES[shape](), None)
    assert (paths, document.text, document.spans) == ([], TEXT, Document(TEXT, SPANS).spans)


def test_sets_and_paths_are_told_apart(harbour):
    pair, frame, path = (TEXT, SPANS), SHAPES["pandas"](), str(harbour / "gold.jsonl")
    paths, sets = Given.of([[pair, pair], frame, path, pair, ("Nobody.", []), pair], None)
    assert (len(paths), list(map(len, sets))) == (1, [2, 1, 3])
    assert Given.of((path, [pair]), None).paths == Given.of([path, []], None).paths == paths


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"raw": ["A long sentence. " * 40]}, r"texts=\["),
        ({"gold": [(TEXT, [(2, 60, "PER")])]}, "item 0: the span 2-60"),
        ({"gold": [(TEXT, [Span(2, 6, "PER", "Bo")])]}, "should be 'Bo'"),
        ({"gold": [7]}, "7 is not a document"),
        ({"gold": pd.DataFrame({"body": [TEXT]})}, "no text field.*body"),
        ({"texts": [TEXT, None]}, "item 1: None is not a text"),
        ({"gazetteer": ["Acme", "Globex"]}, "under their label"),
        ({"gazetteer": {"Acme": "ORG"}}, "under their label"),
        ({"gazetteer": [("Acme", "ORG"), ("Globex", "ORG")]}, r"as \(label, name\)"),
        ({"rules": [r"\d+"]}, "not a rule"),
    ],
)
def test_wrong_data_is_named(arguments, message):
    with pytest.raises(spanwright.SpanwrightError, match=message):
        spanwright.train(**arguments)


def test_only_documents_are_written(tmp_path):
    with pytest.raises(InputError, match=r"item 1: .* Document\(text, spans\)"):
        spanwright.write_documents([Document(TEXT, SPANS), (TEXT, SPANS)], tmp_path / "out.jsonl")
    assert not any(tmp_path.iterdir())


def test_a_wrong_rule_fails_where_it_is_written():
    with pytest.raises(UsageError, match="bad regular expression"):
        Rule("A", "(")
    with pytest.raises(UsageError, match="scope"):
        Rule("A", "a", scope="top")


def test_sets_in_memory_train_as_files_do(harbour, tmp_path):
    gold = list(spanwright.read_documents(harbour / "gold.jsonl"))
    old, new = [only_labels(each, ["PERSON"]) for each in gold[:10]], gold[10:]
    spanwright.write_documents(old, tmp_path / "old.jsonl")
    spanwright.write_documents(new, tmp_path / "new.jsonl")
    from_files, apart, together = (
        [
            span
            for each in spanwright.train(gold=given, set=QUICK).pipe(old, threshold=0.05)
            for span in each.spans
        ]
        for given in ([tmp_path / "old.jsonl", tmp_path / "new.jsonl"], [old, new], old + new)
    )
    assert from_files == apart
    vessels = [sum(span.label == "VESSEL" for span in spans) for spans in (apart, together)]
    assert vessels[0] > 2 * vessels[1]


def test_training_from_texts_and_knowledge(harbour):
    texts = [each.text for each in spanwright.read_documents(harbour / "raw.jsonl")][:30]
    rule = Rule("PERSON", r"Captain (\p{Lu}\w+ \p{Lu}\w+)", name="captains")
    model = spanwright.train(texts=pd.Series(texts), rules=[rule], set=QUICK)
    assert [span.text for span in model("It sailed with Captain Ida Quill.").spans] == ["Ida Quill"]


@pytest.mark.parametrize(
    "gazetteer",
    [
        {"PER": ["Anna", "Bo"]},
        {"PER": pd.Series(["Anna", None, "Bo"])},
        [("PER", "Anna"), ("PER", "Bo")],
        [{"label": "PER", "pattern": "Anna"}, {"PER": {"Bo"}}],
        pd.DataFrame({"name": ["Anna", "Bo"], "label": "PER"}),
        Gazetteer("PER", iter(["ANNA", "BO"]), case="ignore"),
    ],
)
def test_gazetteers(gazetteer):
    assert triples(spanwright.annotate(texts=TEXT, gazetteer=gazetteer)) == [SPANS]


def test_a_list_in_memory_learns_its_case_from_the_text_as_a_file_does():
    names = ["Heart Failure", "Asthma", "Gout", "Anaemia", "Migraine"]
    found = spanwright.annotate(
        texts=[f"She had {each.lower()}." for each in names], gazetteer={"ILL": names}
    )
    assert [len(each.spans) for each in found] == [1] * 5


def test_annotate_scores_its_sources():
    rule = Rule("PER", re.compile("anna|met", re.IGNORECASE), name="odd")
    found = spanwright.annotate(texts=[TEXT, "Nobody."], gold=[(TEXT, SPANS)], rules=[rule])
    assert triples(found) == [[(2, 6, "PER"), (7, 10, "PER")], []]
    [source] = found.sources
    assert (source.name, source.coverage, source.precision, source.recall) == ("odd", 50, 50, 50)


def test_redact(tmp_path):
    model, text = spanwright.load("zh-judgments"), "原告王小明，男，住北京市朝阳区幸福路8号。"
    clean = spanwright.redact(model, text).text
    assert "王某" in clean
    assert "小明" not in clean
    options = ReadOptions(text_fields=("body",))
    assert [
        each.text for each in spanwright.redact(model, pd.DataFrame({"body": [text]}), read_options=options)
    ] == [clean]
    (tmp_path / "a.txt").write_text(text, "utf-8")
    spanwright.redact(model, tmp_path / "a.txt", tmp_path / "public")
    assert (tmp_path / "public/a.txt").read_text("utf-8") == clean
    with pytest.raises(UsageError, match="output="):
        spanwright.redact(model, tmp_path / "a.txt")


def test_protect(model, tmp_path):
    text = "A <b> sailed with Captain Elsa Norwick."
    marked = 'A &lt;b&gt; sailed with Captain <span translate="no">Elsa Norwick</span>.'
    assert spanwright.protect(model, [text], label="PERSON") == [marked]
    (tmp_path / "a.html").write_text("<p>It sailed with Captain Elsa Norwick.</p>")
    assert spanwright.protect(model, tmp_path / "a.html", tmp_path / "b.html", label="PERSON") == 1
    assert '<span translate="no">Elsa' in (tmp_path / "b.html").read_text()


def test_a_frame_of_spans():
    documents = [Document("Nobody."), Document(TEXT, SPANS, "b", {"label": "news"})]
    frame = spanwright.to_frame(documents)
    assert frame[["document", "id", "text", "original_label"]].values.tolist() == [
        [1, "b", "Anna", "news"],
        [1, "b", "Bo", "news"],
    ]
    assert list(spanwright.to_frame([]).columns) == list(frame.columns)[:-1]


def test_the_package_shows_its_names():
    assert re.fullmatch(r"\d+\.\d+\.\d+.*", spanwright.__version__)
    assert "load" in dir(spanwright)
    assert all(getattr(spanwright, name) for name in dir(spanwright))


def test_a_data_frame_is_tagged_by_row(model):
    text = "It sailed with Captain Elsa Norwick."
    frame = pd.DataFrame({"body": [text, None], "year": [1901, 1902]}, index=[7, 9])
    with pytest.raises(InputError, match=r"no text field.*body, year"):
        model.pipe(frame)
    first, second = model.pipe(frame, read_options=ReadOptions(text_fields=("body",)))
    assert (first.id, first.fields, first.spans) == (7, {"year": 1901}, model(text).spans)
    assert (second.id, second.text) == (9, "")
    assert [each.spans for each in model.pipe(frame["body"])] == [first.spans, ()]
    with pytest.raises(UsageError, match="A dict is not"):
        model.pipe({"text": text})


def test_a_threshold_is_a_probability(model):
    for call in (lambda: model("A", threshold=50), lambda: model.pipe(["A"], threshold=float("nan"))):
        with pytest.raises(UsageError, match="from 0 to 1"):
            call()


def test_jobs_change_nothing(model, harbour, monkeypatch):
    monkeypatch.setattr("spanwright.model.recogniser._TEXTS_FOR_A_WORKER", 7)
    documents = list(spanwright.read_documents(harbour / "raw.jsonl"))[:40]
    documents[20:20] = [Document(None, id="bad"), Document("Captain Ida Quill", fields={"call": lambda: 0})]
    errors = []
    alone, pooled = (list(model.pipe(iter(documents), jobs=jobs, on_error=errors.append)) for jobs in (1, 2))
    assert alone == pooled
    assert pickle.loads(pickle.dumps(model))(documents[0]) == alone[0]  # as where workers are not forked
    assert [str(each)[:12] for each in errors] == ["document bad"] * 2


def test_tag_takes_a_threshold_and_labels(cli, model_folder, harbour, tmp_path):
    def labels(*options):
        assert (
            cli("tag", model_folder, harbour / "new.txt", "-o", tmp_path / "out.jsonl", *options).status == 0
        )
        return {
            span.label for each in spanwright.read_documents(tmp_path / "out.jsonl") for span in each.spans
        }

    assert labels() == {"PERSON", "VESSEL"}
    assert labels("--label", "VESSEL=SHIP", "--jobs", 2) == {"SHIP"}
    assert labels("--threshold", 1) == set()
    assert "did you mean 'PERSON'" in cli("tag", model_folder, harbour / "new.txt", "--label", "person").err
    sent = pickle.loads(pickle.dumps(spanwright.BatchTagger(model_folder, threshold=1)))
    assert next(sent.tag([Document("Captain Ida Quill")])).spans == ()
