"""Labels as other tools write them."""

import io
import json
import re
import zipfile
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

from spanwright import Document
from spanwright.errors import SpanwrightWarning
from spanwright.formats import ReadOptions, write_documents
from spanwright.formats.editable import open_editable
from spanwright.formats.objects import split_sets
from spanwright.project.settings import DataFile
from spanwright.training.data import read_files

CASES = Path(__file__).with_name("cases")
TEXT = "Anna Berg lives in Oslo"
TOKENS = TEXT.split()
BOTH = [("Anna Berg", "PER"), ("Oslo", "LOC")]


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize(
    "case",
    [json.loads(line) for line in (CASES / "expected.jsonl").read_text("utf-8").splitlines()],
    ids=lambda c: c["file"],
)
def test_case(read, case):
    result = read(CASES / case["file"])
    assert bool(result.errors) == case.get("refused", False) == (not result.documents)
    if "spans" in case:
        assert result.entities == [tuple(span) for span in case["spans"]]
    if "documents" in case:
        assert len(result.documents) == case["documents"]
    if "holds" in case:
        assert case["holds"] in result.texts[0]


def conllu(*rows, separator="\t"):
    return "".join(
        separator.join([str(number), word, "_", "X", "O", "_", "0", "dep", "_", misc]) + "\n"
        for number, (word, misc) in enumerate(rows, 1)
    )


@pytest.mark.parametrize(
    "content",
    [
        "to TO O\nNew York NNP B-LOC\n. . O\n",
        "to\tO\nNew York\tB-LOC\n.\tO\n",
        "  to O\n  New York B-LOC\n  . O\n",
        "to O \t\nNew B-LOC\t\nYork I-LOC\n. O\n",
        conllu(("to", "_"), ("New York", "Gloss=a city|NER=B-LOC"), (".", "_")),
        conllu(("to", "_"), ("New York", "Lang=en name=B-LOC Gloss=x"), (".", "_")),
        conllu(("to", "_"), ("New York", "Other=B-LOC"), (".", "Chunk=B-NP")),
        conllu(("to", "_"), ("New York", "NE=B-LOC"), (".", "_"), separator=" "),
        conllu(
            ("to", "_"), ("New", "NE=B-LOC|Gloss=not old"), ("York", "NE=I-LOC"), (".", "_"), separator=" "
        ),
    ],
)
def test_conll_keeps_every_word_and_label(read_saved, content):
    result = read_saved("a.conll", content)
    assert (result.texts, result.entities) == (["to New York ."], [("New York", "LOC")])


@pytest.mark.parametrize(
    ("tokens", "text"),
    [
        (["นาย", "สม", " ", "เข้า"], "นายสม เข้า"),
        (["นาย", "สม", "_", "เข้า"], "นายสม เข้า"),
        (["ខ្ញុំ", "ទៅ"], "ខ្ញុំទៅ"),
        (["ຂ້ອຍ", "ໄປ"], "ຂ້ອຍໄປ"),
        (["ကျွန်တော်", "သွား"], "ကျွန်တော်သွား"),
        (["나는", "간다"], "나는 간다"),
    ],
)
def test_tokens_are_joined_as_their_script_is(read_saved, tokens, text):
    assert read_saved("a.conll", "".join(f"{token}\tO\n" for token in tokens)).texts == [text]
    assert read_saved("a.jsonl", lines({"tokens": tokens, "tags": ["O"] * len(tokens)})).texts == [text]


def test_thai_that_marks_its_joins_has_spaces_elsewhere(read_saved):
    assert read_saved("a.conll", "นาย\tSpaceAfter=No\tO\nสม\t_\tO\nเข้า\t_\tO\n").texts == ["นายสม เข้า"]


def pipeline(*tokens):
    """What a Transformers pipeline gives with no aggregation."""
    keys = "entity", "start", "end"
    return {
        "text": TEXT,
        "entities": [dict(zip(keys, each, strict=True), word="x", index=1) for each in tokens],
    }


def spans(*names):
    return [
        dict(zip(names, each, strict=False)) for each in [(0, 9, "PER", "Anna Berg"), (19, 23, "LOC", "Oslo")]
    ]


@pytest.mark.parametrize(
    "record",
    [
        {"words": TOKENS, "labels": ["PER", "PER", "O", "O", "LOC"]},
        {"text": TEXT, "tokens": TOKENS, "tags": ["B-PER", "L-PER", "O", "O", "U-LOC"]},
        {"text": TOKENS, "label": ["B-PER", "I-PER", "O", "O", "B-LOC"]},
        [TEXT, {"entities": [[0, 9, "PER"], [19, 23, "LOC"]]}],
        [TEXT, {"ner": [[0, 9, "PER"], [19, 23, "LOC"]], "words": TOKENS}],
        [TEXT, {"entities": ["B-PER", "L-PER", "-", None, "U-LOC"], "words": TOKENS, "tags": ["X"] * 5}],
        [TEXT, {"spans": {"sc": [[0, 9, "PER", "Q1"], [19, 23, "LOC"]]}}],
        [TEXT, {"entities": [[0, 9, "PER"], [19, 23, "LOC"]], "spans": {"wrong": [[10, 15, "PER"]]}}],
        pipeline(("B-PER", 0, 2), ("B-PER", 2, 4), ("I-PER", 5, 9), ("I-LOC", 18, 23)),
        pipeline(("B-PER", 0, 4), ("I-PER", 5, 9), ("O", 10, 15), ("B-LOC", 19, 23)),
        pipeline(("PER", 0, 4), ("PER", 4, 7), ("PER", 7, 9), ("LOC", 18, 23)),
        pipeline(("B-PER", 0, 1), ("B-PER", 0, 4), ("I-PER", 5, 9), ("B-LOC", 18, 19), ("B-LOC", 19, 23)),
        {"text": TEXT, "spans": spans("begin", "end", "type")},
        {"text": TEXT, "spans": {"sc": spans("start", "end", "label")}},
        {"text": TEXT, "ents": spans("start_char", "end_char", "label_", "text")},
        {"text": TEXT, "Entities": spans("BeginOffset", "EndOffset", "Type", "Text")},
        {"text": TEXT, "entities": {"start": [0, 19], "end": [9, 23], "label": ["PER", "LOC"]}},
        {"text": TEXT, "entities": {"PER": ["anna  berg"], "LOC": ["Oslo"], "ORG": []}},
        {"text": TEXT, "entities": [["Anna Berg", "PER"], ["Oslo", "LOC"], ["Berg", "LOC"]]},
        {
            "text": TEXT,
            "entities": [{"offset": 0, "length": 9, "category": "PER"}, {"name": "Oslo", "type": "LOC"}],
        },
        {
            "text": TEXT,
            "entities": [
                {"start_idx": 0, "end_idx": 8, "type": "PER", "entity": "Anna Berg"},
                {"start_idx": 19, "end_idx": 22, "type": "LOC", "entity": "Oslo"},
            ],
        },
    ],
)
def test_json_shapes(read_saved, record):
    result = read_saved("a.jsonl", lines(record, record))
    assert (result.texts, result.entities, result.errors, result.warnings) == ([TEXT] * 2, BOTH * 2, [], [])
    assert read_saved("a.json", json.dumps(record)).entities == BOTH


@pytest.mark.parametrize(
    ("record", "cause"),
    [(pipeline(("B-PER", None, None)), "without offsets"), ([TEXT, {"entities": ["U-PER", "O"]}], '"words"')],
)
def test_tags_that_cannot_be_placed_are_refused(read_saved, record, cause):
    assert cause in read_saved("a.json", json.dumps(record)).errors[0]


def test_cluener_in_a_table(read_saved):
    table = 'text,label\n林到甲市,"{""name"": {""林"": [[0, 0]]}, ""address"": {""甲市"": [[2, 3]]}}"\n'
    assert read_saved("a.csv", table).entities == [("林", "name"), ("甲市", "address")]


def test_spacy_pairs_in_memory_have_the_same_shapes():
    tagged = {"words": TOKENS, "entities": ["B-PER", "L-PER", "O", "O", "U-LOC"]}
    grouped = {"spans": {"sc": [(0, 9, "PER"), (19, 23, "LOC")]}}
    _, [documents] = split_sets([(TEXT, tagged), (TEXT, grouped)], ReadOptions())
    assert [[(span.text, span.label) for span in each.spans] for each in documents] == [BOTH, BOTH]


def test_mentions_are_whole_words_and_those_not_found_are_counted(read_saved):
    result = read_saved("a.jsonl", lines({"text": "Ann, Annual, Ann", "entities": {"PER": ["Ann", "Bo"]}}))
    assert [span[:2] for span in result.documents[0].spans] == [(0, 3), (13, 16)]
    assert "not in their text, left out: 1" in result.warnings[0]


def test_numbered_tags_need_their_names(read, cli, save, tmp_path):
    record = {"tokens": TOKENS, "ner_tags": [1, 2, 0, 0, 3]}
    names = ["O", "B-PER", "I-PER", "B-LOC"]
    path = save("a.jsonl", lines(record))
    assert "--tag-names" in read(path).errors[0]
    assert '"label": "LOC"' in cli("convert", path, "--tag-names", ",".join(names)).out
    for feature in ({"feature": {"names": names}, "_type": "List"}, [{"names": names}]):
        metadata = {"huggingface": json.dumps({"info": {"features": {"ner_tags": feature}}})}
        pyarrow.parquet.write_table(
            pyarrow.Table.from_pylist([record], metadata=metadata), tmp_path / "a.parquet"
        )
        assert read(tmp_path / "a.parquet").entities == BOTH


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"tokens": TOKENS, "ner_tags": ["O"]}, "5 tokens have 1 tags"),
        ({"tokenized_text": TOKENS, "ner": [[4, 5, "LOC"]]}, "out of range among 5 tokens"),
        ({"text": TEXT, "ents": [{"begin": 1, "end": 4, "type": "PER", "text": "Anna"}]}, "should be 'Anna'"),
    ],
)
def test_labels_that_do_not_fit_are_errors(read_saved, record, cause):
    assert cause in read_saved("a.jsonl", lines(record)).errors[0]


def test_unknown_names_are_warned_of_and_can_be_given(read, cli, save):
    path = save(
        "a.jsonl", lines({"text": TEXT, "marks": spans("from", "to", "kind"), "topics": ["B", "law"]})
    )
    assert read(path).warnings == [
        "Records whose field 'marks' looks like spans and was not read (see --field): 1."
    ]
    named = [f"--field={each}" for each in ("spans=marks", "start=from", "end=to", "label=kind")]
    assert [span["text"] for span in json.loads(cli("convert", path, *named).out)["spans"]] == [
        "Anna Berg",
        "Oslo",
    ]
    assert "which is not spans" in cli("convert", path, named[0]).err
    assert cli("convert", path, "--field", "begin=from").status == 2


def test_where_only_texts_are_wanted_such_fields_pass_through(read, save):
    record = {"text": TEXT, "entities": [{"name": "Bo", "type": "PER"}]}
    path = save("a.jsonl", lines(record))
    result = read(path, labelled=False)
    assert (result.documents[0].fields, result.warnings) == ({"entities": record["entities"]}, [])
    open_editable(path).rewrite(lambda record: None, output := io.BytesIO())
    assert json.loads(output.getvalue()) == record


@pytest.mark.parametrize(
    ("format", "first"),
    [
        ("huggingface", {"tokens": ["Anna", "Berg", "left", "."], "ner_tags": ["B-PER", "I-PER", "O", "O"]}),
        ("gliner", {"tokenized_text": ["Anna", "Berg", "left", "."], "ner": [[0, 1, "PER"]]}),
    ],
)
def test_token_shapes_are_written_a_sentence_a_record(read, tmp_path, format, first):
    document = Document("Anna Berg left. She is in Oslo.", [(0, 9, "PER"), (26, 30, "LOC")], "a")
    write_documents([document], path := tmp_path / "a.json", format)
    assert json.loads(re.search("{.*}", path.read_text())[0]) == {
        "id": "a:1",
        "text": "Anna Berg left.",
        **first,
    }
    result = read(path)
    assert (result.texts, result.entities) == (["Anna Berg left.", "She is in Oslo."], BOTH)


def doccano(*spans):
    return [{"id": 1, "text": TEXT, "label": each, "Comments": []} for each in spans]


def label_studio(*answers):
    def result(start, end, label):
        return {"value": {"start": start, "end": end, "labels": [label]}}

    return [
        {"data": {"text": TEXT}, "annotations": [{"result": [result(*s) for s in each]} for each in answers]}
    ]


def short_form(*answers):
    return [
        {"text": TEXT, "annotator": number, "annotation_id": number}
        | {"ner": [{"start": start, "end": end, "labels": [label]} for start, end, label in each]}
        for number, each in enumerate(answers, 1)
    ]


@pytest.mark.parametrize("tool", [doccano, label_studio, short_form])
def test_annotators_vote(read_saved, tool):
    name, first, city, stray = [0, 9, "PER"], [0, 4, "PER"], [19, 23, "LOC"], [10, 15, "PER"]
    result = read_saved("a.json", json.dumps(tool([name, city], [name, stray], [first, city])))
    assert (result.texts, result.entities) == ([TEXT], BOTH)
    assert "disagree, settled by vote: 4" in result.warnings[0]
    assert read_saved("a.json", json.dumps(tool([name], [first]))).entities == [("Anna", "PER")]
    assert len(read_saved("a.json", json.dumps(tool([name, first], [name, first]))).entities) == 2


def test_an_older_doccano_export_is_merged_and_edited(read, save):
    for user, labels in (("ann", []), ("bo", [[19, 23, "LOC"]])):
        path = save(f"export/{user}.jsonl", lines({"id": 4, "data": TEXT, "label": labels}))
    result = read(path.parent)
    assert (result.texts, result.entities) == ([TEXT], BOTH[1:])
    open_editable(path).rewrite(lambda record: record.main.replace(0, 9, "A."), output := io.BytesIO())
    assert json.loads(output.getvalue())["label"] == [[12, 16, "LOC"]]


def test_prodigy_answers_add_up(read):
    result = read(CASES / "prodigy-binary.jsonl")
    assert result.entities == [("Jonas Weller", "PER"), ("Mara Lindqvist", "PER")]
    assert "may hold more entities: 2" in result.warnings[0]


def test_what_nobody_annotated_is_not_gold(read, read_saved):
    path = CASES / "doccano-unfinished.jsonl"
    assert read(path).warnings == [
        "doccano records with no labels, which may never have been annotated, read with no spans: 1."
    ]
    assert read(path, labelled=True).texts == ["Jonas Weller owes money."]
    assert len(read(path, labelled=True, format="doccano-confirmed").texts) == 2
    assert read(path, labelled=False).warnings == []
    assert read_saved("a.jsonl", lines(*doccano([], [[0, 9, "PER"]], []))).entities == BOTH[:1]
    tasks = [{"text": "unseen"}, {"text": "no names", "annotator": 1, "annotation_id": 7}]
    assert read_saved("a.json", json.dumps(tasks)).texts == ["no names"]
    assert read_saved("a.csv", "text,annotator,annotation_id\nunseen,,\nno names,1,7\n").texts == ["no names"]


def test_plain_records_with_one_text_stay_apart(read_saved):
    assert (
        len(read_saved("a.jsonl", lines(*[{"id": 1, "text": TEXT, "spans": [[0, 9, "PER"]]}] * 2)).texts) == 2
    )


@pytest.mark.parametrize("start", [9, 8, 10])  # As a script counts, with CRLF as one, and in UTF-16 units.
def test_doccano_offsets_after_crlf(read_saved, start):
    result = read_saved(
        "a.jsonl", lines({"text": "😊 Hi\r\nto Anna now", "label": [[start, start + 4, "PER"]]})
    )
    assert (result.entities, result.warnings) == ([("Anna", "PER")], [])


def test_doccano_offsets_that_words_do_not_settle_are_warned_of(read_saved):
    record = {"text": "判决\r\n原告王小明到庭", "label": [[5, 8, "PER"]], "Comments": []}
    result = read_saved("a.jsonl", lines(record))
    assert result.entities == [("王小明", "PER")]
    assert "CRLF as one" in result.warnings[0]


@pytest.mark.parametrize(
    "address", ["https://example.org/a.txt", "s3://b/a.txt", "/data/local-files/?d=a b.txt"]
)
def test_a_task_whose_text_is_elsewhere_is_refused(read_saved, address):
    task = {"text": address, "label": [{"start": 0, "end": 4, "labels": ["PER"]}]}
    assert "the address of the task's text" in read_saved("a.json", json.dumps([task])).errors[0]


def test_tags_in_a_txt_file_are_labels_only_when_asked_for(read):
    for options in ({"labelled": True}, {"format": "enamex"}):
        assert read(CASES / "tag-in-prose.txt", **options).entities == [("template", "TITLE")]


def test_a_strict_workbook_is_read_and_edited(read, save):
    assert read(CASES / "strict.xlsx").texts[0].startswith("原告：陈望舒")
    open_editable(CASES / "strict.xlsx").rewrite(
        lambda record: record.is_frame or record.main.replace(3, 6, "陈某"), output := io.BytesIO()
    )
    assert read(save("a.xlsx", output.getvalue())).texts[0].startswith("原告：陈某，")


@pytest.mark.parametrize("language", [None, "zh"])
def test_a_gbk_table_of_numbers_and_a_few_words(read, save, language):
    rows = "".join(f"{number},{'是否'[number % 2]},{number * 7919}.25\r\n" for number in range(200))
    assert read(save("a.csv", f"id,text,sum\r\n{rows}", "gbk"), language=language).texts[:2] == ["是", "否"]


def test_a_label_that_cannot_be_saved_is_an_error_of_its_line(read):
    assert "line 1: the label '\\ud800'" in read(CASES / "surrogate-label.jsonl").errors[0]


def test_the_page_lists_links_and_colours_twenty_labels(tmp_path):
    documents = [Document("Anna", [(0, 4, f"<{number}>")], number) for number in range(20)]
    write_documents(documents, path := tmp_path / "a.html")
    page = path.read_text()
    assert len(set(re.findall('<mark style="([^"]+)"', page))) == page.count('type="checkbox"') == 20
    assert "Anna<small> &lt;7&gt;</small>" in page
    links = set(re.findall(r'href="#(\w+)"', page))
    assert len(links) == 40
    assert links <= set(re.findall(r'id="(\w+)"', page))


def test_training_reads_gold_as_labels_and_each_example_once(tmp_path):
    zipfile.ZipFile(CASES / "doccano-annotators.zip").extractall(tmp_path)
    files = [DataFile(path=path) for path in (*sorted(tmp_path.iterdir()), CASES / "tag-in-prose.txt")]
    with pytest.warns(SpanwrightWarning, match="never have been annotated, left out"):
        (exported, _), (tagged, _) = read_files(files, None)
    assert (len(exported), tagged[0].spans[0].text) == (18, "template")
    (exported, _), (tagged, _) = read_files(files, None, labelled=False)
    assert (len(exported), tagged[0].spans) == (20, ())


def test_a_project_file_can_name_fields_and_tags(save):
    path = save("a.jsonl", lines({"pieces": TOKENS, "codes": [1, 1, 0, 0, 2]}))
    file = DataFile(path=path, fields={"tokens": "pieces", "tags": "codes"}, tag_names=["O", "PER", "LOC"])
    [([document], _)] = read_files([file], None)
    assert [(span.text, span.label) for span in document.spans] == BOTH


def test_a_note_named_parts_is_only_a_note(read_saved):
    assert read_saved("a.conllu", conllu(("Anna", "parts=all|NE=B-PER"))).entities == [("Anna", "PER")]


def test_one_text_field_may_be_a_string(read_saved):
    assert read_saved("a.jsonl", lines({"body": TEXT}), text_fields="body").texts == [TEXT]
