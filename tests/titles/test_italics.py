import json

import docx
import numpy as np
import pytest

import spanwright
from spanwright.apps.protection.marking import source_document
from spanwright.formats.documents.xliff import Xliff
from spanwright.io.files import InputFile
from spanwright.knowledge.collection import Knowledge
from spanwright.knowledge.linguistic.punctuation import italic_runs
from spanwright.learners.tags import read_spans
from spanwright.text.document import Document
from spanwright.training.corpus import featurize
from spanwright.training.examples import gold_example
from spanwright.training.italic_copies import italic_copies


def runs(document):
    return [document.text[start:end] for start, end in document.italics]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.html", "<p>a <i>b <b>c</b></i> d <em>e</em> <cite>f&amp;g</cite>", ["b c", "e", "f&g"]),
        ("a.html", '<p><span style="FONT-STYLE: italic">a</span> b', ["a"]),
        ("a.html", '<p style="font-style:italic">a whole block', []),
        (
            "a.html",
            "<style>.c0{color:red}.c1,.c2{font-style:italic}</style><p>a <span class='x c1'>b</span>",
            ["b"],
        ),
        ("a.md", "*a b*, _c_, ***d***, **bold**, **e *f* g** <i>h</i>", ["a b", "c", "d", "f", "h"]),
        ("a.md", "* item\n* item\n\n2 * 3 * 4, snake_case_name, `*code*`, \\*a\\*\n```\n*b*\n```", []),
        ("a.md", "*Zielony\r\ndzwon* and *no\n\nend*", ["Zielony\r\ndzwon"]),
        ("a.txt", "*a*", []),
    ],
)
def test_italics_are_read(tmp_path, name, content, expected):
    (tmp_path / name).write_bytes(content.encode())
    assert [runs(each) for each in spanwright.read_documents(tmp_path / name)] == [expected]


def test_italics_in_word_are_what_stands_out_from_the_paragraph(tmp_path):
    file = docx.Document()
    paragraph, quote = file.add_paragraph("a "), file.add_paragraph("all italic ", style="Quote")
    paragraph.add_run("Zielony ").italic = paragraph.add_run("dzwon").italic = True
    paragraph.add_run(" b ").italic = False
    paragraph.add_run("Cicha woda", "Emphasis")
    quote.add_run("Ślad").italic = False
    file.save(tmp_path / "a.docx")
    [document] = spanwright.read_documents(tmp_path / "a.docx")
    assert runs(document) == ["Zielony dzwon", "Cicha woda", "Ślad"]


@pytest.mark.parametrize(
    "source",
    [
        'a <g id="1" ctype="italic">Ślad</g> <g id="2" ctype="bold">b</g>',
        'a <g id="1" ctype="x-html-em">Ślad</g> <g id="2" ctype="x-html-li">b</g>',
        'a <g id="7">Ślad</g> <g id="8">b</g>',
        'a <bpt id="1">&lt;i></bpt>Ślad<ept id="1">&lt;/i></ept> <bpt id="2">&lt;img></bpt>b<ept id="2"/>',
        'a <bx id="1" rid="r" ctype="italic"/>Ślad<ex id="2" rid="r"/> b',
    ],
)
def test_the_italic_codes_of_xliff_1(source):
    tags = (
        '<s:tag id="7"><s:bpt>&lt;cf italic=True></s:bpt></s:tag><s:tag id="8">&lt;cf italic=False></s:tag>'
    )
    markup = (
        f'<xliff version="1.2" xmlns:s="urn:s"><file><header>{tags}</header><body>'
        "<trans-unit><source>x</source></trans-unit><!-- a note -->"
        f"<trans-unit><source>{source}</source></trans-unit></body></file></xliff>"
    )
    assert runs(source_document(Xliff(InputFile.of_bytes(markup.encode(), "a.xlf")))) == ["Ślad"]


@pytest.mark.parametrize(
    "source",
    [
        'a <pc id="1" type="fmt" subType="xlf:i">Ślad</pc> <pc id="2" subType="xlf:b">b</pc>',
        'a <pc id="1" dataRefStart="d">Ślad</pc> b',
        'a <sc id="1" dataRef="d"/>Ślad<ec startRef="1"/> b',
    ],
)
def test_the_italic_codes_of_xliff_2(source):
    markup = (
        '<xliff version="2.0"><file><unit><originalData><data id="d">&lt;em></data></originalData>'
        f"<segment><source>{source}</source></segment></unit></file></xliff>"
    )
    assert runs(source_document(Xliff(InputFile.of_bytes(markup.encode(), "a.xlf")))) == ["Ślad"]


def test_italics_go_through_json_and_a_field_of_that_name_stays(cli, tmp_path):
    (tmp_path / "a.html").write_text("<p>a <i>b</i>")
    assert cli("convert", tmp_path / "a.html", "-o", tmp_path / "a.jsonl").status == 0
    assert json.loads((tmp_path / "a.jsonl").read_text())["italics"] == [[2, 3]]
    with (tmp_path / "a.jsonl").open("a") as file:
        file.write('{"text": "a", "italics": "no"}\n')
    ours, theirs = spanwright.read_documents(tmp_path / "a.jsonl")
    assert (runs(ours), ours.fields, theirs.italics, theirs.fields) == (["b"], {}, (), {"italics": "no"})


def test_runs_follow_the_plain_view_and_lose_the_punctuation_at_their_edges():
    text = "a\r\nb\u00ad „Kim jesteś?”, c"
    tokens = featurize(Document(text, italics=((6, 20),)), Knowledge([], [])).tokens
    assert [tokens.strings()[first:end] for first, end in italic_runs(tokens)] == [["Kim", "jesteś", "?"]]


@pytest.mark.parametrize("hard", [False, True])
def test_copies_have_titles_and_other_words_in_italics(sentences, hard):
    knowledge = Knowledge([], ["NAME", "TITLE"])
    examples = [gold_example(featurize(each, knowledge, knowledge.labels)) for each in sentences]
    copies = italic_copies(examples, knowledge, ["TITLE"], np.random.default_rng(0), hard)
    found, others = set(), 0
    for copy in copies:
        words, italic = copy.tokens.strings(), set(italic_runs(copy.tokens))
        for first, end, label in read_spans(copy.tags).tolist():
            assert ((first, end) in italic) == (label == 1)
            found.add(" ".join(words[first:end]))
            italic.discard((first, end))
        others += len(italic)
    assert found == {span.text for each in sentences for span in each.spans}
    assert others > len(sentences) / 4


def test_a_model_learns_italics_from_gold_that_has_none(titles_model):
    model, text = spanwright.load(titles_model), "Potem wszyscy długo chwalili Suchy brzeg i poszli spać."
    title, stressed = (29, 40), (14, 19)

    def scores(*italics):
        found = (
            spanwright.explain(model, Document(text, italics=italics), each) for each in (title, stressed)
        )
        return [each.spans[0].span.score for each in found]

    plain, italic = scores(), scores(stressed, title)
    assert italic[0] > 2 * plain[0]
    assert italic[0] > 2 * italic[1]
