import csv
import re
import sys
from pathlib import Path

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from spanwright.apps.protection.marking import Title, mark_titles
from spanwright.formats import ReadOptions
from spanwright.formats.documents.xliff import Xliff
from spanwright.io.files import InputFile
from spanwright.languages.pl.morfeusz import Morfeusz

MARK = '<mrk mtype="protected">{}</mrk>'
TITLE = "Zielony dzwon"


def version_1(body, declaration="", attributes=""):
    return (
        f'{declaration}<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2"{attributes}>\r\n'
        f"<file original='a' source-language='pl' datatype='html'><body>{body}</body></file></xliff>"
    )


def unit_1(source):
    return version_1(f'<trans-unit id="1"><source>{source}</source></trans-unit>')


def unit_2(*sources, attributes=""):
    segments = "".join(f"<segment><source>{source}</source></segment>" for source in sources)
    return (
        '<xliff version="2.1" xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="pl">'
        f'<file id="f"><unit id="u"{attributes}>{segments}</unit></file></xliff>'
    )


def finder(pattern, note=""):
    return lambda document: [Title(*match.span(), note) for match in re.finditer(pattern, document.text)]


def marked(markup, pattern=TITLE, name="a.xlf", encoding="utf-8"):
    """The marked file, after checking that a second run leaves it as it is."""
    once = mark_titles(InputFile.of_bytes(markup.encode(encoding), name), finder(pattern), ReadOptions())
    twice = mark_titles(InputFile.of_bytes(once.data, name), finder(pattern), ReadOptions())
    assert (twice.data, twice.marked) == (once.data, 0)
    return once.data.decode(encoding)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Gra Zielony dzwon.", f"Gra {MARK.format(TITLE)}."),
        ("Zielony\r\n   dzwon", MARK.format("Zielony\r\n   dzwon")),
        ("&lt;&#90;ielony dzwo&#x6e;&gt;", "&lt;" + MARK.format("&#90;ielony dzwo&#x6e;") + "&gt;"),
        ('<g id="1">Zielony dzwon</g>', f'<g id="1">{MARK.format(TITLE)}</g>'),
        ('<g id="1">Zielony</g> dzwon', MARK.format('<g id="1">Zielony</g> dzwon')),
        (
            '<g id="1">Gra Zielony</g> dzwon',
            f'<g id="1">Gra {MARK.format("Zielony")}</g> {MARK.format("dzwon")}',
        ),
        ('Zielony<x id="1"/>dzwon', MARK.format('Zielony<x id="1"/>dzwon')),
        ('<ph id="1">Zielony dzwon</ph>', '<ph id="1">Zielony dzwon</ph>'),
        (
            '<ph id="1">a="<sub>Zielony dzwon</sub>"</ph>',
            f'<ph id="1">a="<sub>{MARK.format(TITLE)}</sub>"</ph>',
        ),
        ("<![CDATA[a<Zielony dzwon>]]>", f"<![CDATA[a<]]>{MARK.format(f'<![CDATA[{TITLE}]]>')}<![CDATA[>]]>"),
        ("Zielony <!-- uwaga -->dzwon", MARK.format("Zielony <!-- uwaga -->dzwon")),
    ],
)
def test_version_1_marks(source, expected):
    assert marked(unit_1(source)) == unit_1(expected)


@pytest.mark.parametrize(
    ("sources", "expected"),
    [
        (["Zielony dzwon"], ['<mrk id="p1" translate="no">Zielony dzwon</mrk>']),
        (['<ph id="p1"/>Zielony dzwon'], ['<ph id="p1"/><mrk id="p2" translate="no">Zielony dzwon</mrk>']),
        (
            ['<pc id="1">Gra Zielony</pc> dzwon.'],
            ['<pc id="1">Gra <sm id="p1" translate="no"/>Zielony</pc> dzwon<em startRef="p1"/>.'],
        ),
        (
            ['<sm id="a" translate="yes"/>Zielony dzwon<em startRef="a"/>'],
            ['<sm id="a" translate="yes"/><mrk id="p1" translate="no">Zielony dzwon</mrk><em startRef="a"/>'],
        ),
        (["Zielony ", "dzwon"], ['<sm id="p1" translate="no"/>Zielony ', 'dzwon<em startRef="p1"/>']),
        (
            ['<cp hex="0001"/>Zielony dzwon'],
            ['<cp hex="0001"/><mrk id="p1" translate="no">Zielony dzwon</mrk>'],
        ),
    ],
)
def test_version_2_marks(sources, expected):
    assert marked(unit_2(*sources)) == unit_2(*expected)


def test_what_is_not_to_be_translated_anyway_is_left_alone():
    for markup in (
        unit_2(TITLE, attributes=' translate="no"'),
        version_1(f'<group translate="no"><trans-unit id="1"><source>{TITLE}</source></trans-unit></group>'),
    ):
        assert marked(markup) == markup


def test_a_vendors_file_changes_only_in_source_and_seg_source():
    def file(title):
        return version_1(
            f'<trans-unit id="a" v:hash="x"><source>Gra. {title}</source><seg-source>'
            f'<mrk mtype="seg" mid="1">Gra.</mrk> <mrk mtype="seg" mid="2">{title}</mrk></seg-source>'
            f'<target><mrk mtype="seg" mid="2" >{TITLE}</mrk></target>'
            f"<alt-trans><source>{TITLE}</source><target/></alt-trans>"
            f"<v:old><source>{TITLE}</source></v:old><v:seg id='2'></v:seg></trans-unit>",
            '\ufeff<?xml version="1.0" encoding="utf-8"?>',
            ' xmlns:v="urn:vendor"',
        )

    assert marked(file(TITLE), name="a.sdlxliff") == file(MARK.format(TITLE))


def test_a_mark_never_holds_a_segment():
    segments = '<mrk mtype="seg" mid="1">{}</mrk> <mrk mtype="seg" mid="2">{}</mrk>'
    result = marked(unit_1(segments.format("Zielony", "dzwon")))
    assert result == unit_1(segments.format(MARK.format("Zielony"), MARK.format("dzwon")))


def test_a_prefix_is_used_for_the_marks_too():
    def prefixed(markup):
        return re.sub("<(/?)", r"<\1x:", markup).replace("xmlns=", "xmlns:x=")

    assert marked(prefixed(unit_1(TITLE))) == prefixed(unit_1(MARK.format(TITLE)))


@pytest.mark.parametrize("encoding", ["utf-16", "iso-8859-2", "windows-1250"])
def test_the_encoding_is_kept(encoding):
    declaration = f'<?xml version="1.0" encoding="{encoding}"?>'
    result = marked(declaration + unit_1("Śpiewa Żółty dzwon"), "Żółty dzwon", encoding=encoding)
    assert result == declaration + unit_1("Śpiewa " + MARK.format("Żółty dzwon"))


CONTENT = st.recursive(
    st.sampled_from(["a", "b ", " ", "ż&amp;", "<ph id='9'/>", "<![CDATA[a b]]>", "\n"]),
    lambda inner: st.lists(inner, max_size=4).map("".join) | inner.map("<PAIR id='8'>{}</PAIR>".format),
    max_leaves=10,
)


@given(CONTENT, st.sampled_from([r"a", r"\S+ \S+", r"[ab].*[ab&]", r"\w\S*"]), st.booleans())
def test_any_nesting_stays_well_formed_with_the_titles_protected(content, pattern, is_version_2):
    markup = unit_2(content.replace("PAIR", "pc")) if is_version_2 else unit_1(content.replace("PAIR", "g"))
    result = marked(markup, pattern).encode()
    assert "".join(etree.fromstring(result).itertext()) == "".join(etree.fromstring(markup).itertext())
    [source] = Xliff(InputFile.of_bytes(result, "a.xlf")).texts
    inside = {index for match in re.finditer(pattern, source.text) for index in range(*match.span())}
    for index, character in enumerate(source.text):
        assert not character.strip() or source.is_protected(index, index + 1) == (index in inside)


def test_a_note_stays_text_in_any_encoding():
    declaration, note = '<?xml version="1.0" encoding="iso-8859-2"?>', 'The "青" <Bell> & Co'
    for markup, name in ((unit_1(TITLE), "comment"), (unit_2("Zielony ", "dzwon"), "value")):
        source = InputFile.of_bytes((declaration + markup).encode(), "a.xlf")
        root = etree.fromstring(mark_titles(source, finder(TITLE, note), ReadOptions()).data)
        assert root.xpath(f"//@{name}") == [note]


def test_real_files_gain_marks_and_nothing_else(data):
    ours = r'<mrk (mtype="protected"|id="p\d+" translate="no")>([^<]*)</mrk>'
    for file in sorted((data / "formats" / "xliff").iterdir()):
        before = file.read_bytes().decode()
        after = marked(before, r"\b[A-Za-z]{4,}\b", file.name)
        assert after != before
        assert re.sub(ours, r"\2", after) == re.sub(ours, r"\2", before)
        assert re.findall("<target.*?</target>", after, re.S) == re.findall(
            "<target.*?</target>", before, re.S
        )


def test_html_is_marked_in_place():
    page = "<!DOCTYPE html><title>{0}</title><p>Gra {1}, <img src=a.png alt='{0}'>{2} <b translate=no>{0}</b>"
    span = '<span translate="no">{}</span>'.format
    assert marked(page.format(TITLE, TITLE, "<i>Zielony</i> dzwon"), name="a.html") == page.format(
        TITLE, span(TITLE), f"<i>{span('Zielony')}</i> {span('dzwon')}"
    )


def test_a_title_is_found_before_a_footnote_number():
    page, word = "<html><p>{}<sup>1</sup> gra", rf"\b{TITLE}\b"
    assert marked(page.format(TITLE), word, "a.html") == page.format(f'<span translate="no">{TITLE}</span>')
    for note in ('<g id="1">1</g>', '<bpt id="1">&lt;sup></bpt>1<ept id="1">&lt;/sup></ept>'):
        assert marked(unit_1(TITLE + note), word) == unit_1(MARK.format(TITLE) + note)


def rows_of(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_a_translator_corrects_the_glossary_and_applies_it(cli, titles_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    document = docx.Document()
    document.add_paragraph("Wczoraj grał w filmie „Zielonym dzwonem” przez rok.")
    document.add_paragraph("Potem grał w filmie „Cicha woda” przez rok.")
    document.save("a.docx")
    assert cli("protect", titles_model, "a.docx", "-o", "titles.csv").status == 0
    rows = {row["title"]: row for row in rows_of(Path("titles.csv"))}
    assert set(rows) == {"Zielonym dzwonem", "Cicha woda"}
    row = rows["Zielonym dzwonem"]
    assert (row["base form"], row["count"]) == (TITLE, "1")
    assert float(row["score"]) > 0.5
    assert "w filmie „[Zielonym dzwonem]”" in row["example"]

    # Saved by a Polish Excel: one row deleted, one cut short with its base form left behind, one added.
    edited = "title;base form\nZielonym dzwonem;Zielony dzwon\nŚlad;Ślad wilka\n;Żółta łódź\n"
    Path("titles.csv").write_bytes(edited.encode("utf-8-sig"))
    refused = cli("protect", titles_model, "a.docx", "-o", "titles.csv")
    assert (refused.status, Path("titles.csv").read_text("utf-8-sig")) == (2, edited)

    text = "O {} i {}, Cicha woda, {} wilka, zielony dzwon."
    found = ["Zielonego Dzwonu", "Żółtej łodzi", "Ślad"]
    noted = '<mrk mtype="protected" comment="{}">{}</mrk>'.format
    marks = noted(TITLE, found[0]), noted("Żółta łódź", found[1]), MARK.format(found[2])
    Path("a.xlf").write_text(unit_1(text.format(*found)), "utf-8", newline="")
    assert cli("protect", "titles.csv", "a.xlf", "-o", "b.xlf").status == 0
    assert Path("b.xlf").read_bytes().decode() == unit_1(text.format(*marks))


def test_a_model_marks_xliff(cli, titles_model, tmp_path):
    text = "Potem grał w filmie „{}” przez rok."
    (tmp_path / "a.xlf").write_text(unit_1(text.format("Cicha woda")), "utf-8", newline="")
    assert cli("protect", titles_model, tmp_path / "a.xlf", "-o", tmp_path / "b.xlf").status == 0
    assert (tmp_path / "b.xlf").read_bytes().decode() == unit_1(text.format(MARK.format("Cicha woda")))


def test_a_title_that_looks_like_a_formula_stays_text(cli, tmp_path):
    (tmp_path / "in.csv").write_text("title\n'=Suma\n", "utf-8")
    (tmp_path / "a.txt").write_text("=Suma to tytuł.", "utf-8")
    assert cli("protect", tmp_path / "in.csv", tmp_path / "a.txt", "-o", tmp_path / "out.csv").status == 0
    assert [row["title"] for row in rows_of(tmp_path / "out.csv")] == ["'=Suma"]


@pytest.mark.parametrize(
    ("name", "content", "output", "status", "message"),
    [
        ("a.xlf", unit_1(TITLE)[:-20], "b.xlf", 1, "broken or truncated XML"),
        ("a.xlf", unit_1(TITLE)[:-20], "b.csv", 1, "broken or truncated XML"),
        ("a.xlf", "<tmx version='1.4'/>", "b.xlf", 1, "not XLIFF"),
        ("a.xlf", "<!DOCTYPE xliff [<!ENTITY e 'x'>]>" + unit_1("&e;"), "b.xlf", 1, "entities"),
        ("a.txt", TITLE, "b.txt", 2, "write a glossary"),
        ("a.xlf", unit_1(TITLE), "a.xlf", 2, "would overwrite the input"),
        ("a.xlf", unit_1(TITLE), "x.docx", 2, "is not a .docx file"),
        ("a.xlf", unit_1(TITLE), "x.tmx", 2, "is not a .tmx file"),
        ("a.html", f"<p>{TITLE}", "x.xlf", 2, "Name it .html"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(cli, tmp_path, name, content, output, status, message):
    (tmp_path / "titles.csv").write_text(f"title\n{TITLE}\n", "utf-8")
    (tmp_path / name).write_text(content, "utf-8")
    result = cli("protect", tmp_path / "titles.csv", tmp_path / name, "-o", tmp_path / output)
    assert result.status == status
    assert message in result.err
    assert {path.name for path in tmp_path.iterdir()} == {"titles.csv", name}


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        ("title;base form;count;score;example\r\nKim jesteś?;;1;0,5;a\r\nMój ślub;;;;\r\n", "utf-8-sig"),
        # Opened as one column, and saved again.
        ('title,base form,count,score,example\r\n"Kim jesteś?,,1,0.5,""a, b"""\r\nMój ślub\r\n', "utf-8-sig"),
    ],
)
def test_a_glossary_from_a_polish_excel_loses_no_title(cli, tmp_path, content, encoding):
    (tmp_path / "titles.csv").write_bytes(content.encode(encoding))
    (tmp_path / "a.xlf").write_text(unit_1("Kim jesteś? oraz Mój ślub"), "utf-8")
    result = cli("protect", tmp_path / "titles.csv", tmp_path / "a.xlf", "-o", tmp_path / "b.xlf")
    assert "Marked 2 " in result.err


@pytest.mark.parametrize(
    ("title", "encoding"),
    [
        *(("Ślad węża", each) for each in ("cp1250", "iso8859-2", "cp852", "mac-latin2", "utf-16", "utf-8")),
        ("Forêt bleue", "cp1252"),
        ("Тихий звон", "cp1251"),
        ("青钟", "gbk"),
    ],
)
@pytest.mark.parametrize("other_rows", [0, 30])
def test_a_glossary_may_be_in_any_code_page(cli, tmp_path, title, encoding, other_rows):
    rows = ["title;base form", f"{title};", *(f"Part {number};" for number in range(other_rows))]
    (tmp_path / "titles.csv").write_bytes("\r\n".join(rows).encode(encoding))
    (tmp_path / "a.xlf").write_text(unit_1(f"{title}, lad węża"), "utf-8", newline="")
    assert cli("protect", tmp_path / "titles.csv", tmp_path / "a.xlf", "-o", tmp_path / "b.xlf").status == 0
    assert (tmp_path / "b.xlf").read_bytes().decode() == unit_1(f"{MARK.format(title)}, lad węża")


def test_a_segment_ends_a_word():
    expected = unit_2("Nasz film", f'<mrk id="p1" translate="no">{TITLE}</mrk>', "Obsada")
    assert marked(unit_2("Nasz film", TITLE, "Obsada"), rf"\b{TITLE}\b") == expected


def test_translate_yes_inside_a_title_does_not_overrule_its_mark():
    source = '<mrk id="a" translate="yes">{}</mrk> {}'
    parts = '<mrk id="p1" translate="no">Zielony</mrk>', '<mrk id="p2" translate="no">dzwon</mrk>'
    assert marked(unit_2(source.format("Zielony", "dzwon"))) == unit_2(source.format(*parts))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf_8", "latin_1", "utf-16"])
def test_a_stated_encoding_may_have_any_of_its_names(encoding):
    source = InputFile.of_bytes(unit_1(f"ó {TITLE}").encode(encoding), "a.xlf", encoding)
    result = mark_titles(source, finder(TITLE), ReadOptions())
    assert result.data == unit_1(f"ó {MARK.format(TITLE)}").encode(encoding)


def test_installing_morfeusz_changes_no_glossary_result(cli, tmp_path, monkeypatch):
    glossary = tmp_path / "titles.csv"
    glossary.write_text("title,base form,count,score,example\nLalka,,,,\n", "utf-8")
    (tmp_path / "en.xlf").write_text(unit_1("He read Lalka, and Lalki too."), "utf-8")
    (tmp_path / "pl.xlf").write_text(unit_1("Czytam Lalkę."), "utf-8")

    def marked(name):
        result = cli("protect", glossary, tmp_path / f"{name}.xlf", "-o", tmp_path / "out.xlf")
        return result.err if result.status else (tmp_path / "out.xlf").read_text("utf-8").count("<mrk")

    assert (marked("en"), marked("pl")) == (1, 1)
    monkeypatch.setitem(sys.modules, "morfeusz2", None)
    monkeypatch.setattr("spanwright.knowledge.linguistic.analyser.morfeusz", Morfeusz)
    assert marked("en") == 1
    assert "[polish]" in marked("pl")
