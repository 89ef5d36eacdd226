"""A short file in a legacy encoding is read by the language of the model, the project or the document."""

import json
from pathlib import Path

import pytest

import spanwright
from spanwright.cli.app import main


@pytest.fixture(autouse=True)
def in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    with pytest.raises(SystemExit) as ended:
        main(list(arguments))
    assert not ended.value.code


def test_tag_reads_by_the_language_of_the_model():
    Path("rows.csv").write_bytes("text\n林晚舟\n霍景行\n".encode("gbk"))
    run("tag", "zh-judgments", "rows.csv", "-o", "out.jsonl")
    texts = [json.loads(line)["text"] for line in Path("out.jsonl").read_bytes().splitlines()]
    assert texts == ["林晚舟", "霍景行"]


def test_training_reads_by_the_language_of_the_project():
    Path("names.txt").write_bytes("Michał\n".encode("cp1250"))
    Path("raw.txt").write_bytes("był tu Michał.\n".encode("cp1250"))
    model = spanwright.train(raw="raw.txt", gazetteer="PERSON=names.txt", set={"language": "pl"})
    assert [span.text for span in model("był tu Michał.").spans] == ["Michał"]


def test_a_glossary_is_read_by_the_language_of_the_document():
    Path("titles.csv").write_bytes("title,base form,count,score,example\nBiała,,,,\n".encode("cp1250"))
    Path("page.html").write_text("<p>To jest Biała, film o tym, że nie ma się do czego wracać.</p>", "utf-8")
    run("protect", "titles.csv", "page.html", "-o", "marked.html", "--no-inflect")
    assert '<span translate="no">Biała</span>' in Path("marked.html").read_text("utf-8")
