"""What can be written reads back the same."""

import csv
import tempfile
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spanwright.errors import SpanwrightWarning
from spanwright.formats import read_documents, write_documents
from spanwright.text.document import Document, Span

WORDS = [
    "王",
    "小明",
    "𠮷",
    "Łódź",
    "e\u0301",
    "O",
    "B-X",
    "3.5",
    "😊",
    "。",
    ".",
    "=1+1",
    "'",
    '"',
    ",",
    "#",
    "|",
]
WORDS += ["<t>", "</DOC>", "&amp;", "\\n", "_x000D_", "-DOCSTART-", "@", "_"]
GAPS = ["", "", " ", "  ", "\n", "\r\n", "\n\n", "\t", "\u00a0", "\u3000", "\u2028", "\r"]
LABELS = ["PERSON", "nam_pro-title", "人名", "A&B"]
OUTPUTS = {
    "jsonl": "a.jsonl.gz",
    "json": "a.json",
    "csv": "a.csv",
    "tsv": "a.tsv",
    "xlsx": "a.xlsx",
    "parquet": "a.parquet",
    "doccano": "a.jsonl",
    "label-studio": "a.json",
    "conll": "a.txt",
    "enamex": "a.sgml",
    "brat": "a",
    "docbin": "a.spacy",
}


@st.composite
def corpora(draw):
    documents = []
    for number in range(draw(st.integers(1, 3))):
        text, spans = draw(st.sampled_from(GAPS)), []
        for _ in range(draw(st.integers(1, 6))):
            words = draw(st.lists(st.sampled_from(WORDS), min_size=1, max_size=3))
            phrase = draw(st.sampled_from(GAPS)).join(words)
            if label := draw(st.sampled_from([None, *LABELS])):
                spans.append(Span(len(text), len(text) + len(phrase), label, phrase))
            text += phrase + draw(st.sampled_from(GAPS))
        documents.append(Document(text, tuple(spans), f"案 {number}"))
    return documents


def essentials(documents):
    return [(each.id, each.text, [span[:4] for span in each.spans]) for each in documents]


@pytest.mark.filterwarnings("ignore::spanwright.errors.SpanwrightWarning")
@pytest.mark.parametrize("format", OUTPUTS)
@settings(derandomize=True, deadline=None, database=None, max_examples=30)
@given(documents=corpora())
def test_written_documents_read_back_the_same(format, documents):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, OUTPUTS[format])
        assert write_documents(documents, path, format) == len(documents)
        assert essentials(read_documents(path)) == essentials(documents)


@pytest.mark.parametrize("format", ["jsonl", "json", "csv", "xlsx", "parquet"])
def test_details_fields_and_empty_documents_survive(tmp_path, format):
    documents = [
        Document("", id="empty"),
        Document(
            "王小明" + "。" * 100_000,
            (Span(0, 3, "PERSON", "王小明", 0.25, "rule", "party"),),
            "a",
            {"court": "甲"},
        ),
    ]
    write_documents(documents, tmp_path / f"a.{format}")
    assert list(read_documents(tmp_path / f"a.{format}")) == documents


@pytest.mark.parametrize("format", ["conll", "enamex", "docbin"])
def test_flat_formats_keep_the_longest_span_and_say_so_once(tmp_path, read, format):
    spans = (Span(0, 9, "ORG", "Bank Nowy"), Span(0, 4, "X", "Bank"), Span(5, 9, "LOC", "Nowy"))
    with pytest.warns(SpanwrightWarning, match="longest: 2") as caught:
        write_documents([Document("Bank Nowy", spans)], tmp_path / OUTPUTS[format], format)
    assert len(caught) == 1
    assert read(tmp_path / OUTPUTS[format]).entities == [("Bank Nowy", "ORG")]


def test_text_is_never_a_formula(tmp_path):
    documents = [Document("=1+1", (Span(0, 4, "@X", "=1+1"),), "-2", {"=name": "+3"})]
    write_documents(documents, tmp_path / "a.csv")
    write_documents(documents, tmp_path / "a.xlsx")
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        assert not [cell for row in csv.reader(file) for cell in row if cell.startswith(tuple("=+-@"))]
    cells = [cell for row in openpyxl.load_workbook(tmp_path / "a.xlsx").active for cell in row]
    assert [cell.data_type for cell in cells if cell.value == "=1+1"] == ["s", "s"]


def test_text_is_never_markup(tmp_path, read):
    text = "<script>x</script> & more"
    document = Document(text, (Span(0, 8, '"><b>', "<script>", 0.5, "<i>"),), "<u>")
    write_documents([document], tmp_path / "a.html")
    for page in ((tmp_path / "a.html").read_text(), document._repr_html_()):
        assert not any(tag in page for tag in ("<script", "<b>", "<i>", "<u>"))
        assert page.count("<mark") >= 1
    assert text in read(tmp_path / "a.html").texts[0].replace(' "><b>', "")


def test_a_table_of_spans_that_a_user_has_tidied(read_saved):
    table = "Document,Start,End,Label,Text,Document_Text\n1,0,4,PER,Anna,Anna i Jan\n1,7,10,PER,Jan,\n"
    result = read_saved("a.csv", table)
    assert (result.texts, result.entities) == (["Anna i Jan"], [("Anna", "PER"), ("Jan", "PER")])


def test_a_field_never_displaces_ours(tmp_path):
    write_documents([Document("body", id="7", fields={"text": "title"})], tmp_path / "a.jsonl")
    [document] = read_documents(tmp_path / "a.jsonl")
    assert (document.text, document.fields) == ("body", {"original_text": "title"})


def test_json_is_valid_whatever_a_table_held(tmp_path):
    write_documents([Document("\ud83d", id=1, fields={"sum": float("nan")})], tmp_path / "a.jsonl")
    assert (tmp_path / "a.jsonl").read_text() == '{"id": 1, "text": "\\ud83d", "spans": [], "sum": null}\n'


def test_brat_file_names_neither_collide_nor_leave_the_folder(tmp_path, read):
    write_documents([Document(id, id=id) for id in ("../a", "a", "A", "a")], tmp_path / "out", "brat")
    assert sorted(read(tmp_path / "out").texts) == ["../a", "A", "a", "a"]
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
