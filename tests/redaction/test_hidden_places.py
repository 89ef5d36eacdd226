"""Names and numbers in the places of a file that no reader sees."""

import base64
import binascii
import datetime
import gzip
import io
import quopri
import zipfile

import docx
import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from docx.oxml import parse_xml
from openpyxl.styles import Font, NamedStyle
from openpyxl.worksheet.filters import SortCondition, SortState

from spanwright.apps.redaction import Redactor
from spanwright.apps.redaction.files.last_search import refuse_leftovers
from spanwright.apps.redaction.planning.texts import Text
from spanwright.errors import InputError
from spanwright.formats.editable import Source, open_editable
from spanwright.formats.encoded import encoded_body, encoded_data
from spanwright.languages.catalog import conventions_of

NAME, PHONE = "陈望舒", "13912345678"
TEXT = f"原告：{NAME}，男，1985年3月4日出生，电话{PHONE}。"
W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
BASE64 = base64.b64encode(TEXT.encode()).decode()


@pytest.fixture
def search(knowing):
    return Redactor(knowing({NAME: None})).plan([Text(TEXT)], []).search


@pytest.fixture
def cleaned(search):
    """A file after the editor, which must pass the last search."""

    def mask(record):
        for passage in record.passages:
            for start, end, secret in search.occurrences(passage.text):
                passage.replace(start, end, secret.replacement)

    def run(data, name):
        output = io.BytesIO()
        opened(data, name).rewrite(mask, output)
        refuse_leftovers(opened(output.getvalue(), name), [search])
        return output.getvalue()

    return run


def opened(data, name):
    return open_editable(Source.of_bytes(data, name))


def saved(document):
    stream = io.BytesIO()
    document.save(stream)
    return stream.getvalue()


def unpacked(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return "".join(archive.read(name).decode() for name in archive.namelist())


def word(paragraph="", settings="", styles=""):
    document = docx.Document()
    # The picture cannot be searched, and the hundreds of table styles only take time.
    for relationships in (document.part.package.rels, document.part.rels):
        for key, relationship in list(relationships.items()):
            if relationship.reltype.endswith(("thumbnail", "stylesWithEffects")):
                del relationships[key]
    for table_style in document.styles.element.xpath("w:style[@w:type='table']"):
        document.styles.element.remove(table_style)
    document.element.body.sectPr.addprevious(parse_xml(f"<w:p {W}>{paragraph}</w:p>"))
    document.settings.element.extend(parse_xml(f"<w:x {W}>{settings}</w:x>"))
    document.styles.element.extend(parse_xml(f"<w:x {W}>{styles}</w:x>"))
    return saved(document)


def run(text):
    return f"<w:r><w:t>{text}</w:t></w:r>"


def field(code):
    mark = '<w:r><w:fldChar w:fldCharType="{}"/></w:r>'.format
    halves = (f"<w:r><w:instrText>{half}</w:instrText></w:r>" for half in (code[:9], code[9:]))
    return mark("begin") + "".join(halves) + mark("end")


def style(name):
    return (
        f'<w:style w:type="paragraph" w:customStyle="1" w:styleId="{name}"><w:name w:val="{name}"/></w:style>'
    )


def control(properties):
    return f"<w:sdt><w:sdtPr>{properties}</w:sdtPr><w:sdtContent>{run('某')}</w:sdtContent></w:sdt>"


@pytest.mark.parametrize(
    "parts",
    [
        {"paragraph": control('<w:date w:fullDate="1985-03-04T00:00:00Z"/>')},
        {
            "paragraph": control(
                f'<w:comboBox w:lastValue="{PHONE}"><w:listItem w:value="{PHONE}"/></w:comboBox>'
            )
        },
        {"paragraph": control(f'<w:dataBinding w:xpath="/case/{NAME}"/>')},
        {"paragraph": f'<w:hyperlink w:docLocation="{PHONE}">{run("见")}</w:hyperlink>'},
        {"paragraph": run("陈") + f"<w:smartTag>{run('望')}</w:smartTag>" + run("舒")},
        {"paragraph": f"<!-- {NAME} -->"},
        {"settings": f'<w:mailMerge><w:odso><w:udl w:val="C:\\{PHONE}.xlsx"/></w:odso></w:mailMerge>'},
        {"settings": f'<w:docVars><w:docVar w:name="a" w:val="{BASE64}"/></w:docVars>'},
        {"styles": style(f"{NAME}专用")},
        {"styles": style(f"T{PHONE}")},
    ],
)
def test_the_last_search_finds_what_a_word_file_hides_and_the_editor_removes_it(search, cleaned, parts):
    with pytest.raises(InputError, match="not written"):
        refuse_leftovers(opened(word(**parts), "a.docx"), [search])
    output = unpacked(cleaned(word(**parts), "a.docx"))
    assert not any(secret in output for secret in ("望", PHONE, "1985", BASE64))


def test_a_smart_tag_loses_the_parts_of_a_date_and_keeps_its_text(cleaned):
    attributes = '<w:attr w:name="Year" w:val="1985"/><w:attr w:name="Month" w:val="3"/>'
    tag = (
        f'<w:smartTag w:element="chsdate"><w:smartTagPr>{attributes}</w:smartTagPr>{run("当日")}</w:smartTag>'
    )
    output = cleaned(word(tag), "a.docx")
    assert "1985" not in unpacked(output)
    assert docx.Document(io.BytesIO(output)).paragraphs[0].text == "当日"


@pytest.mark.parametrize(
    "guided",
    [
        field(r'EQ \* jc2 \* "Font:宋体" \* hps10 \o\ad(\s\up 9(wàng),望)') + field(r"eq \o\ac(○,舒)"),
        field(r"eq \o(\s\up 8(望),\s\do 3(舒))"),
        r'<w:fldSimple w:instr="EQ \* jc0 \o(\s\up 9(wàng shū);望舒)"/>',
        f"<w:r><w:ruby><w:rt>{run('wàng shū')}</w:rt><w:rubyBase>{run('望舒')}</w:rubyBase></w:ruby></w:r>",
    ],
)
def test_a_name_under_a_phonetic_guide_is_masked_and_the_guide_goes(cleaned, guided):
    output = cleaned(word(run("原告陈") + guided + run("诉称")), "a.docx")
    assert docx.Document(io.BytesIO(output)).paragraphs[0].text == "原告陈某诉称"
    assert not any(part in unpacked(output) for part in ("wàng", "舒", "fldChar"))


def test_layout_numbers_and_stock_names_are_no_secrets(knowing):
    text = "原告：方正，男，电话62345678。被告：Roman，男。被告：Strong，男。"
    search = Redactor(knowing(dict.fromkeys(["方正", "Roman", "Strong"]))).plan([Text(text)], []).search
    assert len(search.secrets) >= 4
    font = '<w:r w:rsidR="62345678"><w:rPr><w:rFonts w:eastAsia="方正小标宋简体"/></w:rPr></w:r>'
    refuse_leftovers(opened(word(font), "a.docx"), [search])
    with pytest.raises(InputError, match="62345678"):
        refuse_leftovers(opened(word(run("6234") + run("5678")), "a.docx"), [search])


def test_only_a_persons_own_style_names_are_edited():
    names = ("页眉 字符", "批注框文本 Char", "列出段落1", "普通(网站)", "落款")
    record = next(opened(word(styles="".join(map(style, names))), "a.docx").records())
    assert {passage.text for passage in record.others if passage.kind == "style name"} == {"落款"}


def test_styles_that_lose_their_names_stay_apart(cleaned):
    styles = style("陈望舒") + style("陈某")
    output = cleaned(word('<w:pPr><w:pStyle w:val="陈望舒"/></w:pPr>', styles=styles), "a.docx")
    document = docx.Document(io.BytesIO(output))
    assert [each.name for each in document.styles][-2:] == ["Renamed1", "陈某"]
    assert document.paragraphs[0].style.name == "Renamed1"


def book():
    workbook = openpyxl.Workbook()
    workbook.active.append(["正文", "金额"])
    workbook.active.append(["判决", 31110])
    return workbook


def sort_by_name(workbook):
    condition = SortCondition(ref="A2:A2", customList=f"{NAME},刘岚")
    workbook.active.auto_filter.ref = "A1:B2"
    workbook.active.auto_filter.sortState = SortState(ref="A2:B2", sortCondition=[condition])


@pytest.mark.parametrize(
    "hide",
    [
        lambda book: setattr(book.active["B2"], "number_format", f'"{NAME}-"0.00'),
        lambda book: setattr(book.active["B2"], "number_format", r"\陈\望\舒0"),
        lambda book: setattr(book.active["B2"], "number_format", f"[${NAME}-804]0"),
        lambda book: setattr(book.active["B2"], "number_format", f'0" {PHONE}"'),
        lambda book: setattr(book.active["B2"], "style", NamedStyle(NAME, number_format=f'"{NAME}"0')),
        lambda book: setattr(book.active["B2"], "font", Font(name=NAME)),
        lambda book: setattr(book.active.sheet_properties, "codeName", NAME),
        lambda book: setattr(book, "code_name", NAME),
        lambda book: setattr(book.properties, "version", NAME),
        lambda book: setattr(book._table_styles, "defaultTableStyle", NAME),
        lambda book: book.defined_names.add(openpyxl.workbook.defined_name.DefinedName(NAME, attr_text="1")),
        sort_by_name,
    ],
)
def test_the_last_search_finds_what_a_workbook_hides_and_the_editor_removes_it(search, cleaned, hide):
    workbook = book()
    hide(workbook)
    # The editor would show the place, so the search is given the bytes alone.
    file = opened(saved(workbook), "a.xlsx")
    file.records = lambda: iter(())
    with pytest.raises(InputError, match="not written"):
        refuse_leftovers(file, [search])
    output = cleaned(saved(workbook), "a.xlsx")
    assert not any(secret in unpacked(output) for secret in ("望", "&#26395;", PHONE))
    assert openpyxl.load_workbook(io.BytesIO(output)).active["B2"].value == 31110


def test_a_serial_number_is_a_date_only_in_a_dates_format(search):
    workbook = book()
    file = opened(saved(workbook), "a.xlsx")
    file.records = lambda: iter(())
    refuse_leftovers(file, [search])
    workbook.active["B2"] = datetime.date(1985, 3, 4)
    file.source = Source.of_bytes(saved(workbook), "a.xlsx")
    with pytest.raises(InputError, match="1985-03-04"):
        refuse_leftovers(file, [search])


def test_the_last_search_reads_parquet_metadata_gzip_and_the_names_of_parts(search):
    table, package = io.BytesIO(), io.BytesIO(word())
    pyarrow.parquet.write_table(pyarrow.table({"text": ["判决"]}, metadata={"by": NAME}), table)
    with zipfile.ZipFile(package, "a") as archive:
        archive.writestr(f"word/{NAME}.xml", "<a/>")
    for name, data in {
        "a.parquet": table.getvalue(),
        "a.docx": package.getvalue(),
        "a.html.gz": gzip.compress(b"<p>&#38472;<b>&#26395;</b>&#33298;</p>"),
    }.items():
        with pytest.raises(InputError, match=NAME):
            refuse_leftovers(opened(data, name), [search])


def test_a_date_has_other_spellings():
    other_spellings = conventions_of("zh").date_spellings
    assert {"1985-03-24", "1985/3/24", "1985年03月24日"} < set(other_spellings("一九八五年三月二十四日"))
    assert "1985年3月4日" in other_spellings("19850304")
    assert other_spellings("1985年13月4日") == other_spellings(PHONE) == []


@pytest.mark.parametrize("name", ["a.eml", "a.txt", "a.html", "a.mht", "a.md", "a"])
@pytest.mark.parametrize(
    "body",
    [
        f"From: a@example.org\nContent-Transfer-Encoding: base64\n\n{BASE64}\n",
        f"Received: by a\n\tfor b\r\nSubject: x\r\n\r\n{TEXT}",
        f"From a@example.org Mon Jan 1\nDate: today\nMIME-Version: 1.0\n\n{TEXT}",
        f"判决如下，见附件。\nSubject: =?utf-8?B?{BASE64}?=",
        quopri.encodestring(TEXT.encode()).decode(),
        "begin 644 a.txt\n" + binascii.b2a_uu(TEXT.encode()[:45]).decode() + "`\nend\n",
        r"{\rtf1\ansi \'b3\'c2\'cd\'fb\'ca\'e6}",
        r"see \u-27064?\u26395?\u-32238?",
        BASE64,
    ],
)
def test_mail_and_encoded_bodies_are_refused(cleaned, name, body):
    with pytest.raises(InputError, match=r"e-mail|RTF|cannot be searched"):
        cleaned(body.encode(), name)


@pytest.mark.parametrize(
    "data",
    [
        BASE64,
        f"data:image/png;base64,{base64.b64encode(bytes(range(50))).decode()}",
        base64.encodebytes(TEXT.encode("gbk") * 3).decode().strip(),
        base64.b64encode(NAME.encode()).decode(),
        base64.b64encode(gzip.compress(TEXT.encode(), mtime=0)).decode(),
        TEXT.encode().hex(),
        base64.urlsafe_b64encode(TEXT.encode()).decode(),
    ],
)
def test_encoded_data_is_cut_out_of_a_text(cleaned, data):
    template = "本院查明的事实，见下列附件（{}）。现已审理终结。"
    assert cleaned(template.format(data).encode(), "a.md").decode() == template.format("")


def test_ordinary_codes_are_not_taken_for_encoded_data():
    text = "MsoNormalTable 91440101MA59ABCD2X d41d8cd98f00b204e9800998ecf8427e 5426542654265426"
    text += " a=EF, From: the court"
    assert not encoded_data(text)
    assert encoded_body(text) is None


def test_a_pages_phonetic_guides_go(cleaned):
    page = "<meta charset=utf-8><p>原告陈<ruby>望<rt>wàng</rt></ruby>舒诉称</p>"
    assert (
        cleaned(page.encode(), "a.html").decode()
        == "<meta charset=utf-8><p>原告陈某<ruby><rt></rt></ruby>诉称</p>"
    )


def test_tables_come_as_grids_with_merged_cells_in_every_place():
    document = docx.Document()
    table = document.add_table(3, 3)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "a"
    table.cell(0, 2).merge(table.cell(1, 2)).text = "b"
    table.cell(1, 0).text, table.cell(2, 2).text = "c", "d"
    page = "<table><tr><td colspan=2>a<td rowspan=2>b<tr><td>c<td><tr><td><td><td> d </table>"
    for file in (opened(saved(document), "a.docx"), opened(page.encode(), "a.html")):
        main = next(file.records()).main
        grid = [[main.text[start:end] for start, end in row] for row in main.tables[0]]
        assert grid == [["a", "a", "b"], ["c", "", "b"], ["", "", "d"]]
