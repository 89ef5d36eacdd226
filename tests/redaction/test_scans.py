"""PDFs and scans through redaction: near matches, the last search, and the choice of output."""

from pathlib import Path

import pytest
from PIL import Image, ImageDraw
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfgen.canvas import Canvas

import spanwright
from spanwright.apps.redaction import Redactor, redact_files
from spanwright.apps.redaction.planning.texts import Text
from spanwright.formats.documents.pdf.writing import NewPdf


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def printed(judgment):
    registerFont(UnicodeCIDFont("STSong-Light"))
    canvas = Canvas("a.pdf")
    canvas.setFont("STSong-Light", 8)
    for row, line in enumerate(judgment.splitlines()):
        canvas.drawString(40, 780 - 14 * row, line)
    canvas.save()
    return "a.pdf"


def text_of(path):
    [document] = spanwright.read_documents(path)
    return document.text


@pytest.mark.parametrize(
    ("name", "written", "masked"),
    [
        ("陈望舒", "借给陈望野五千元", ["陈望野"]),
        ("陈望舒", "借给际望舒五千元", ["际望舒"]),
        ("陈望舒", "借给陈舒，五千元", ["陈舒"]),
        ("陈望舒", "借给陈望，五千元", ["陈望"]),
        ("陈望舒", "借给陈'望舒五千元", ["陈'望舒"]),
        ("陈望舒", "审判员陈望山", []),
        ("刘岚", "刘家村的山岚", []),
        ("Ilse Varga", "They paid llse Varqa in May", ["llse Varqa"]),
        ("Ilse Varga", "They paid IlseVarqa in May", ["IlseVarqa"]),
        ("Brown", "They paid Br0wn a crown", ["Br0wn"]),
        ("陈望舒", "用139 l234 5678转账", ["139 l234 5678"]),
    ],
)
def test_a_near_match_is_masked_only_in_text_from_ocr(knowing, name, written, masked):
    redactor = Redactor(knowing({name: None, "陈望山": "court"}))
    for read_by_ocr in (True, False):
        texts = [Text(f"原告：{name}，电话139 1234 5678。"), Text(written, read_by_ocr=read_by_ocr)]
        masks = redactor.plan(texts, []).masks(texts[1])
        assert [mask.text for mask in masks if mask.source == "near match"] == masked * read_by_ocr


def test_a_pdf_comes_out_as_a_pdf_or_on_request_as_text(cli, printed):
    for arguments in (["-o", "pdf"], ["-o", "text", "--to", "text"], ["-o", "one.txt"]):
        assert cli("redact", "zh-judgments", printed, "--jobs", "1", *arguments).status == 0
    assert len({"".join(text_of(path).split()) for path in ("pdf/a.pdf", "text/a.txt", "one.txt")}) == 1
    assert "陈某" in text_of("pdf/a.pdf") and "望舒" not in text_of("pdf/a.pdf")


def test_the_last_search_reads_a_pdf_without_its_reader(knowing, printed, monkeypatch):
    add_page = NewPdf.add_page

    def leaky(self, frame, rotation, pixels, text):
        off_the_page = [
            (text[0][0]._replace(text=each, x=-99 + 8 * at), False) for at, each in enumerate("陈望舒")
        ]
        add_page(self, frame, rotation, pixels, [*text, *off_the_page])

    monkeypatch.setattr(NewPdf, "add_page", leaky)
    [result] = redact_files(Redactor(knowing({"陈望舒": None})), printed, "out").results
    assert "'陈望舒' could still be read in its pages" in result.errors[0]
    assert not Path("out/a.pdf").exists()


def test_a_page_image_is_masked_and_marked(knowing, printed):
    picture = Image.new("L", (900, 200), 240)
    ImageDraw.Draw(picture).text((40, 60), "Ilse Varga was heard, and Ilse Verga left.", 20, font_size=33)
    picture.save("b.jpg")
    summary = redact_files(
        Redactor(knowing({"Ilse Varga": None}), style="placeholder"), [printed, "b.jpg"], "out"
    )
    assert [result.read_by_ocr for result in summary.results] == [False, True]
    assert text_of("out/b.pdf") == "[PERSON_1] was heard, and [PERSON_1] left."
