import csv
import re
import zipfile
from pathlib import Path

import docx
import openpyxl
import pytest
from lxml import etree
from translate.storage import tbx, xliff, xliff2

import spanwright
from spanwright.apps.protection.base_forms import BaseForms
from spanwright.apps.protection.works import Works
from spanwright.knowledge.linguistic.analyser import Analyser
from spanwright.text.document import Document

CASES = Path(__file__).parent / "cases"
SCHEMAS = Path(__file__).parents[2] / "build" / "schemas"
VERSION_2 = (
    '<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="pl" trgLang="de">'
    '<file id="f"><unit id="u"><segment><source>Czytam „Lalkę” i <pc id="1">znam Zimną</pc> wojnę.</source>'
    "</segment></unit></file></xliff>"
)


@pytest.fixture(autouse=True)
def glossary(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = "Lalka,The Doll,Die Puppe,ask Ewa\nZimna wojna,Cold War,,\nWesele\nIda\nPan Tadeusz\nPotop\n"
    Path("titles.csv").write_text(f"title,English,German,Note\n{rows}Nieobecny,Absent,,\n", "utf-8")
    Path("two.xlf").write_text(VERSION_2, "utf-8")


def rows_of(path):
    return {row["base form"]: row for row in csv.DictReader(Path(path).read_text("utf-8-sig").splitlines())}


def marked(text, *titles):
    """The text with brackets around what a list of titles marks in it."""
    Path("list.txt").write_text("\n".join(titles), "utf-8")
    return re.sub("<span.*?>(.*?)</span>", r"[\1]", spanwright.protect("list.txt", text, inflect=True))


@pytest.mark.parametrize(
    ("forms", "bases"),
    [
        (["Lalki", "Lalkę", "Lalce", "LALKA"], ["Lalka"]),
        (["Wesela", "Wesele"], ["Wesele"]),
        (["Dziadów", "Dziady"], ["Dziady"]),
        (["Ziemi obiecanej", "Ziemię Obiecaną"], ["Ziemia obiecana"]),
        (["Psy", "Pies", "Noc", "Noce"], ["Noc", "Noce", "Pies", "Psy"]),
    ],
)
def test_forms_are_gathered_by_work(forms, bases):
    works = Works(BaseForms(Analyser("morfeusz")))
    works.count([Document(form, [(0, len(form), "TITLE")]) for form in forms])
    assert sorted(work.base_form for work in works.all) == bases
    assert sorted(form for work in works.all for form in work.forms) == sorted(forms)


@pytest.mark.parametrize(
    "text",
    [
        "Lalka, którą dostała, leży na stole.",
        "[Lalka] ukazała się w 1890 roku.",
        "[Lalka] Prusa leży na stole, a lalka Zosi pod nim.",
        "Przeczytał [Lalkę] w tydzień.",
        "[Lalka]\nOd [Lalki] do [Zimnej wojny]",
        "Zimna wojna trwała długo. Trwała, bo zimna wojna to nie pokój.",
        "„[Ida]” to film. Zagrała ją Agata, a Ida jest w nim zakonnicą. Film [Ida] dostał nagrodę.",
        "Dom Kultury i Stary Dom stoją obok. Dom jest pusty. Lubię serial [Dom].",
        "„Lalka leży tutaj” – rzekła, oglądając „Lalkę z porcelany”.",
        "[Pan Tadeusz] leży na stole. Przyszedł Pan Tadeusz Nowak.",
        "[Ferdydurke] leży na stole.",
        "W 1984 roku przeczytał „[1984]”.",
    ],
)
def test_each_occurrence_is_judged_in_its_context(text):
    titles = "Lalka", "Zimna wojna", "Ida", "Dom", "Pan Tadeusz", "Ferdydurke", "1984"
    assert marked(re.sub(r"[][]", "", text), *titles) == text


def test_one_occurrence_is_rejected_or_accepted(cli):
    Path("own.csv").write_text(
        "title;reject;accept\nWesele;kinie Wesele | barze „[Wesele]”;Wesele trwa\n", "utf-8"
    )
    Path("a.html").write_text(
        "<p>W kinie „Wesele” i w barze „Wesele” grano „Wesele”. Wesele trwa długo.", "utf-8"
    )
    assert "Left 2 " in cli("protect", "own.csv", "a.html", "-o", "b.html").err
    found = re.sub("<span.*?>(.*?)</span>", r"[\1]", Path("b.html").read_text("utf-8"))
    assert found == "<p>W kinie „Wesele” i w barze „Wesele” grano „[Wesele]”. [Wesele] trwa długo."


@pytest.mark.parametrize("name", ["article.xlf", "article.html", "article.docx"])
def test_listing_again_keeps_the_translators_rows_and_columns(cli, name):
    result = cli("protect", "titles.csv", CASES / name, "-o", "again.csv")
    for words in ("[Lalka], którą", "[Zimna wojna] trwała", "[Wesele] córki", "[Ida] to także"):
        assert words in result.err
    rows = rows_of("again.csv")
    assert {base: row["count"] for base, row in rows.items()} == {
        **{"Lalka": "4", "Zimna wojna": "2", "Wesele": "2", "Ida": "1", "Pan Tadeusz": "1", "Potop": "1"},
        "Nieobecny": "0",
    }
    assert [rows["Lalka"][key] for key in ("forms", "English", "Note")] == [
        "Lalki | Lalkę | Lalce",
        "The Doll",
        "ask Ewa",
    ]


def test_a_model_lists_into_a_glossary_and_keeps_what_was_written_in_it(cli, titles_model):
    Path("a.txt").write_text(
        "Grał w filmie „Zimnej wojnie” przez rok. Grał w filmie „Cicha woda” przez rok.", "utf-8"
    )
    assert cli("protect", titles_model, "a.txt", "-o", "titles.csv", "--force").status == 0
    rows = rows_of("titles.csv")
    assert [
        (rows[base]["count"], rows[base]["English"]) for base in ("Zimna wojna", "Cicha woda", "Lalka")
    ] == [
        ("1", "Cold War"),
        ("1", ""),
        ("0", "The Doll"),
    ]


def test_a_glossary_with_a_row_for_each_spelling_becomes_one_with_a_row_for_each_work(cli):
    Path("old.csv").write_text(
        "title,base form,count,score,example\nLalkę,Lalka,1,0.9,a\nLalce,Lalka,1,0.8,b\n", "utf-8"
    )
    cli("protect", "old.csv", CASES / "article.xlf", "-o", "new.csv")
    assert [(base, row["count"]) for base, row in rows_of("new.csv").items()] == [("Lalka", "4")]


def test_a_corrected_base_form_is_the_note():
    Path("own.csv").write_text("title,base form,count,forms\nPorannej,Gazeta Poranna,1,Porannej\n", "utf-8")
    assert 'its-loc-note="Gazeta Poranna">Porannej<' in spanwright.protect("own.csv", "Piszą w „Porannej”.")


def test_a_workbook_is_written_and_applied(cli):
    Path("titles.csv").write_text("title,translation\nLalka,=The Doll\n", "utf-8")
    assert cli("protect", "titles.csv", "two.xlf", "-o", "titles.xlsx").status == 0
    header, row = openpyxl.load_workbook("titles.xlsx").active.iter_rows()
    cell = row[[each.value for each in header].index("translation")]
    assert (cell.value, cell.data_type) == ("=The Doll", "s")
    assert cli("protect", "titles.csv", "two.xlf", "-o", "titles.xlsx").status == 2
    assert 'its-loc-note="=The Doll"' in spanwright.protect("titles.xlsx", "Czytam „Lalkę”.")


@pytest.fixture
def exchanged(cli):
    """Files for a translation tool, with the name of each one's schema."""
    for source, output in (
        (CASES / "article.xlf", "a.xlf"),
        ("two.xlf", "b.xlf"),
        (CASES / "article.xlf", "a.tbx"),
    ):
        assert cli("protect", "titles.csv", source, "-o", output).status == 0
    return {"a.xlf": "xliff-core-1.2-strict.xsd", "b.xlf": "xliff-core-2.0.xsd", "a.tbx": "tbx.xsd"}


def test_marks_carry_the_translation_or_the_base_form(exchanged):
    notes = {mark.text: mark.get("comment") for mark in etree.parse("a.xlf").iter("{*}mrk")}
    assert [notes[form] for form in ("Lalce", "Pana Tadeusza", "Wesela", "Wesele")] == [
        "The Doll",
        "Pan Tadeusz",
        "Wesele",
        None,
    ]
    assert etree.parse("b.xlf").xpath("//*[@type='term'][@translate='no']/@value") == [
        "Die Puppe",
        "Zimna wojna",
    ]
    assert "The Doll" in spanwright.protect("titles.csv", "Czytam „Lalkę”.", target_language="en-GB")


def test_a_term_base_has_one_code_for_the_target_language(cli):
    arguments = "titles.csv", CASES / "article.html", "-o", "a.tbx", "--target-language", "en-GB"
    assert cli("protect", *arguments).status == 0
    tree = etree.parse("a.tbx")
    assert set(tree.xpath("//langSet/@xml:lang")) == {"pl", "en-GB", "de"}
    assert {"The Doll", "Potop"} <= set(tree.xpath("//langSet[@xml:lang='en-GB']//term/text()"))


def test_translate_toolkit_reads_them_back(exchanged):
    def sources(store, path):
        return [unit.source for unit in store.parsefile(str(path)).units]

    assert sources(xliff.xlifffile, "a.xlf") == sources(xliff.xlifffile, CASES / "article.xlf")
    assert sources(xliff2.Xliff2File, "b.xlf") == ["Czytam „Lalkę” i znam Zimną wojnę."]
    terms = {unit.source: unit.target for unit in tbx.tbxfile.parsefile("a.tbx").units}
    assert (len(terms), terms["Lalka"], terms["Pan Tadeusz"]) == (7, "The Doll", "Pan Tadeusz")


@pytest.mark.skipif(not SCHEMAS.is_dir(), reason="run scripts/fetch_schemas.sh first")
def test_they_are_valid(exchanged):
    class Local(etree.Resolver):
        def resolve(self, url, id, context):
            return self.resolve_filename(str(SCHEMAS / url.rpartition("/")[2]), context)

    parser = etree.XMLParser()
    parser.resolvers.add(Local())
    for name, schema in exchanged.items():
        etree.XMLSchema(etree.parse(schema, parser)).assertValid(etree.parse(name))


def test_word_gets_a_character_style_and_looks_the_same(cli):
    file = docx.Document()
    paragraph = file.add_paragraph("Czytam „Lalkę”\ti ")
    paragraph.add_run("Pana ", "Emphasis").bold = True
    paragraph.add_run("Tadeusza, a", "Emphasis")
    file.add_table(1, 1).cell(0, 0).text = "Potop"
    file.sections[0].header.paragraphs[0].text = "O „Lalce”"
    file.save("a.docx")
    assert (
        "Marked 4 " in cli("protect", "titles.csv", "a.docx", "-o", "b.docx", "--target-language", "en").err
    )

    before, after = spanwright.read_documents(["a.docx", "b.docx"])
    assert (before.text, before.italics) == (after.text, after.italics)
    result = docx.Document("b.docx")
    paragraphs = (
        result.paragraphs + result.tables[0].cell(0, 0).paragraphs + result.sections[0].header.paragraphs
    )
    runs = [run for each in paragraphs for run in each.runs if run.style.name == "Do Not Translate"]
    assert [(run.text, run.italic, run.bold) for run in runs] == [
        *(("Lalkę", None, None), ("Pana ", True, True), ("Tadeusza", True, None)),
        *(("Potop", None, None), ("Lalce", None, None)),
    ]
    assert [comment.text for comment in result.comments] == ["The Doll", "Pan Tadeusz"]

    assert "4 were protected" in cli("protect", "titles.csv", "b.docx", "-o", "c.docx").err
    with zipfile.ZipFile("b.docx") as once, zipfile.ZipFile("c.docx") as twice:
        assert [name for name in once.namelist() if once.read(name) != twice.read(name)] == []


@pytest.mark.parametrize(
    ("title", "form"),
    [
        ("Biała droga", "Białą drogę"),
        ("Droga na szczyt", "Drodze na szczyt"),
        ("Droga ciotka", "Drogiej ciotce"),
    ],
)
def test_a_word_that_is_both_an_adjective_and_a_noun_inflects_as_either(title, form):
    Path("one.csv").write_text(f"title,base form\n{title},{title}\n", "utf-8")
    assert f'its-loc-note="{title}">{form}<' in spanwright.protect("one.csv", f"Tu jest o „{form}”.")
