import re
from pathlib import Path

import pytest

import spanwright
from spanwright import Document
from spanwright.model.loading import locate

CASES = Path(__file__).parent / "cases"
ITALIC = re.findall("<i>(.*?)</i>", (CASES / "article.html").read_text("utf-8"))


def test_it_is_small_and_carries_no_list():
    folder = locate("pl-titles")
    assert sum(file.stat().st_size for file in folder.iterdir()) < 10_000_000
    card = (folder / "README.md").read_text("utf-8")
    assert "[polish]" in card
    assert "carries these lists" not in card


@pytest.mark.parametrize("name", ["article.html", "article.xlf", "article.docx"])
def test_each_format_gives_the_italic_titles_and_no_other_names(cli, tmp_path, name):
    assert cli("protect", "pl-titles", CASES / name, "-o", tmp_path / "titles.tsv").status == 0
    rows = [line.split("\t") for line in (tmp_path / "titles.tsv").read_text("utf-8-sig").splitlines()]
    forms = {form for row in rows for form in row[rows[0].index("forms")].split(" | ")}
    assert forms >= {*ITALIC, "Lalkę", "Pana Tadeusza"}
    assert forms.isdisjoint(
        ["Kultura Dostępna", "Muranów", "Nowe Horyzonty", "To był najtrudniejszy plan w moim życiu"]
    )


def test_ordinary_words_stay_unmarked():
    [page] = spanwright.protect("pl-titles", list(spanwright.read_documents(CASES / "article.html")))
    for words in (" Lalka, którą", " Zimna wojna trwała", " Wesele córki", " Ida to także"):
        assert words in page
    assert '<span translate="no" its-loc-note="Pan Tadeusz">Pana Tadeusza</span>' in page


def test_reported_speech_is_no_title_but_may_hold_one():
    text = (
        "Reżyser nakręcił film „Cicha przystań” – dramat o rybakach. „Długo nie miałam nic do powiedzenia” – "
        "przyznaje pisarka. „Wolę powieść *Zielony dzwon* od filmu”, – dodała."
    )
    page = spanwright.protect("pl-titles", Document(text, italics=((text.index("Zi"), text.index("* ")),)))
    assert re.findall('translate="no">(.*?)<', "".join(page)) == ["Cicha przystań", "Zielony dzwon"]
