import csv
import datetime
import gzip
import io
import json
import re
import zipfile
from urllib.parse import quote

import docx
import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.comments import Comment

from spanwright.errors import InputError
from spanwright.formats import ReadOptions
from spanwright.formats.editable import Source, open_editable
from spanwright.formats.passages import Passage, Segment
from spanwright.text.document import Span

NAME, MASK = "王小明", "王某"


def mask(record):
    if "离婚" in record.main.text:
        record.drop()
    for passage in record.passages:
        for match in re.finditer("王小明|13800138000|1980-02-03", passage.text):
            passage.replace(*match.span(), MASK if "王" in match[0] else "***")


def rewritten(path, edit=mask, **options):
    output = io.BytesIO()
    outcome = open_editable(path).rewrite(edit, output, **options)
    return output.getvalue(), outcome


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.text("ab", max_size=4), min_size=1, max_size=6), st.data())
def test_replacing_across_pieces_equals_replacing_in_the_whole_text(texts, data):
    passage = Passage("text", [Segment(text) for text in ["<", *texts, ">"]])
    edges = sorted(data.draw(st.sets(st.integers(1, len(passage.text) - 1))))
    expected = passage.text
    for start, end in reversed(list(zip(edges[::2], edges[1::2], strict=False))):
        new = data.draw(st.text("XY", max_size=3))
        passage.replace(start, end, new)
        expected = expected[:start] + new + expected[end:]
    assert passage.edited == expected
    last = Span(len(passage.text) - 1, len(passage.text), "END", ">")
    assert passage.moved([last]) == [Span(len(expected) - 1, len(expected), "END", ">")]


def test_overlapping_replacements_leave_nothing_of_either_range():
    passage = Passage.of("text", "abcdef")
    passage.replace(2, 5, "Y")
    passage.replace(1, 3, "X")
    assert passage.edited == "aXf"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
def test_text_keeps_its_encoding_and_line_ends(save, encoding):
    text = "原告王小明诉称，被告应当归还借款。\r\n本院认为，王小明的请求成立。\r\n"
    output, _ = rewritten(save("a.txt", text, encoding))
    assert output == text.replace(NAME, MASK).encode(encoding)


def test_json_lines_are_cleaned_at_every_depth_and_spans_follow(save, read):
    record = {
        "id": "王小明案",
        "text": "王小明诉李四",
        "spans": [{"start": 0, "end": 3, "label": "PERSON"}, {"start": 4, "end": 6, "label": "PERSON"}],
        "parties": {NAME: [{"phone": 13800138000, "age": 40}]},
        "raw": json.dumps({"name": NAME}),
    }
    lines = "\n".join([json.dumps(record), "{broken", json.dumps({"text": "王小明离婚"})])
    errors = []
    output, outcome = rewritten(save("a.jsonl.gz", gzip.compress(lines.encode())), on_error=errors.append)
    assert (outcome.kept, outcome.dropped, len(errors)) == (1, 2, 1)
    result = read(save("b.jsonl.gz", output))
    assert result.entities == [(MASK, "PERSON"), ("李四", "PERSON")]
    assert result.documents[0].id == "王某案"
    assert result.documents[0].fields["parties"] == {MASK: [{"phone": "***", "age": 40}]}
    assert json.loads(result.documents[0].fields["raw"]) == {"name": MASK}


@pytest.mark.parametrize(
    "record",
    [
        {"text": "😊王小明诉李四", "label": [[6, 8, "P"]]},
        {
            "text": "王小明诉李四",
            "_task_hash": 1,
            "tokens": [{"text": character} for character in "王小明诉李四"],
            "spans": [{"start": 4, "end": 6, "label": "P"}],
        },
        {
            "data": {"text": "王小明诉李四"},
            "annotations": [
                {"result": [{"type": "labels", "value": {"start": 4, "end": 6, "labels": ["P"]}}]}
            ],
        },
    ],
)
def test_records_of_annotation_tools_keep_their_labels(save, read, record):
    output, _ = rewritten(save("a.json", json.dumps([record])))
    assert "明" not in output.decode()
    assert read(save("b.json", output)).entities == [("李四", "P")]


def test_a_record_that_the_application_fails_is_left_out(save):
    def refuse_second(record):
        if record.main.text == "b":
            raise InputError(f"{record.where}: no")

    errors = []
    path = save("a.csv", "id,text\n1,a\n2,b\n3,c\n")
    assert rewritten(path, refuse_second, on_error=errors.append)[0] == b"id,text\n1,a\n3,c\n"
    assert [str(error) for error in errors] == [f"{path}, line 3: no"]


def test_csv_keeps_its_separator_title_and_encoding(save):
    text = "王小明的案件清单\r\n标题;正文;金额\r\n"
    text += '王小明案;"原告王小明诉称，\n被告应当归还借款";-5\r\n另案;离婚;1\r\n'
    output, outcome = rewritten(save("a.csv", text, "gb18030"))
    rows = list(csv.reader(io.StringIO(output.decode("gb18030"), newline=""), delimiter=";"))
    assert rows == [
        ["王某的案件清单"],
        ["标题", "正文", "金额"],
        ["王某案", "原告王某诉称，\n被告应当归还借款", "-5"],
    ]
    assert (outcome.kept, outcome.dropped) == (1, 1)


def test_workbook_is_cleaned_in_every_part(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = book.properties.creator = sheet.oddHeader.center.text = NAME
    for row in (
        [NAME],
        ["正文", "电话", "生日"],
        ["原告王小明", 13800138000, datetime.date(1980, 2, 3)],
        ["王小明离婚"],
    ):
        sheet.append(row)
    sheet["A3"].comment = Comment("见王小明", NAME)
    sheet["A3"].font = openpyxl.styles.Font(bold=True)
    sheet["B3"].hyperlink = f"https://example.org/{quote(NAME)}"
    book.create_sheet("notes").append([NAME, 7])
    book.save(tmp_path / "a.xlsx")
    output, outcome = rewritten(tmp_path / "a.xlsx")
    assert (outcome.kept, outcome.dropped) == (1, 1)
    cleaned = openpyxl.load_workbook(io.BytesIO(output))
    assert [cell.value for cell in cleaned[MASK][3]] == ["原告王某", "***", "***"]
    assert cleaned[MASK]["A3"].font.bold
    assert cleaned["notes"]["B1"].value == 7
    assert_no_name_in(output)


def assert_no_name_in(package):
    with zipfile.ZipFile(io.BytesIO(package)) as archive:
        for part in archive.namelist():
            content = archive.read(part).decode()
            assert not re.search(
                f"小|明|&#26126;|{quote('明')}|13800138000", re.sub("新細明體|明朝", "", content)
            ), part


def test_parquet_keeps_its_types(tmp_path):
    columns = {
        "text": ["原告王小明", "离婚"],
        "phone": [13800138000, 1],
        "year": [2020, 2021],
        "parties": [[{"name": NAME}], []],
        "scan": [b"\x89PNG", None],
    }
    pyarrow.parquet.write_table(pyarrow.table(columns), tmp_path / "a.parquet")
    output, outcome = rewritten(tmp_path / "a.parquet")
    assert pyarrow.parquet.read_table(io.BytesIO(output)).to_pylist() == [
        {"text": "原告王某", "phone": None, "year": 2020, "parties": [{"name": MASK}], "scan": None}
    ]
    assert outcome.removed == {"binary values": 1}


def test_html_is_cleaned_everywhere_and_otherwise_untouched(save):
    page = (
        "<!DOCTYPE html><title>王小明案</title><!-- 王小明 --><script>n='\\u738b\\u5c0f\\u660e'</script>\n"
        f"<P class=x>原告王<b>小</b>&#26126;。<a href='/{quote(NAME)}' title=王小明>甲&amp;乙</a>"
        "<img src=a.png>"
    )
    output, outcome = rewritten(save("a.html", page))
    assert output.decode() == (
        "<!DOCTYPE html><title>王某案</title><!-- 王某 --><script>n='\\u738b\\u67d0'</script>\n"
        f'<P class=x>原告王某<b></b>。<a href="/{quote(MASK)}" title="王某">甲&amp;乙</a>'
    )
    assert outcome.removed == {"images": 1}


def test_new_text_in_html_is_never_markup(save):
    output, _ = rewritten(save("a.html", "<p>ab</p>"), lambda record: record.main.replace(0, 1, "<i>&"))
    assert output == b"<p>&lt;i&gt;&amp;b</p>"


def test_wrapping_html_twice_changes_nothing(save):
    def protect(record):
        for match in re.finditer("Noc i dzień|Lato", record.main.text):
            marked = {at for start, end in record.main.untranslatable for at in range(start, end)}
            if any(at not in marked and record.main.text[at] != " " for at in range(*match.span())):
                record.main.wrap(*match.span())

    page = "<meta charset=utf-8><p>Film Noc\n i <i>dzie&#324;</i>."
    page += '<p translate="no">Lato<p>LatoLato<img src=a.png>'
    once, _ = rewritten(save("a.html", page), protect, keep_opaque=True)
    assert once.decode().replace('<span translate="no">', "[").replace("</span>", "]") == (
        "<meta charset=utf-8><p>Film [Noc\n i ]<i>[dzie&#324;]</i>."
        '<p translate="no">Lato<p>[Lato][Lato]<img src=a.png>'
    )
    assert rewritten(save("b.html", once), protect, keep_opaque=True)[0] == once


W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
PIXEL = bytes.fromhex(
    "47494638396101000100800000000000ffffff21f90401000000002c00000000010001000002024401003b"
)


@pytest.fixture
def word_file(tmp_path):
    from docx.opc.packuri import PackURI
    from docx.opc.part import Part
    from docx.oxml import parse_xml

    document = docx.Document()
    paragraph = document.add_paragraph("原告王")
    paragraph.add_run("小").bold = True
    paragraph.add_run("明诉称")
    document.add_comment(paragraph.runs[0], "核对王小明", author=NAME)
    document.add_table(1, 1).cell(0, 0).text = "表：王小明"
    document.sections[0].header.paragraphs[0].text = "页眉：王小明"
    document.core_properties.title = "王小明案"
    document.add_picture(io.BytesIO(PIXEL))._inline.docPr.set("descr", NAME)
    document.part.relate_to(
        f"https://example.org/{quote(NAME)}", f"{RELATIONSHIPS}/hyperlink", is_external=True
    )
    box = "<w:txbxContent><w:p><w:r><w:t>框：王小明</w:t></w:r></w:p></w:txbxContent>"
    for content in (
        f'<w:r><w:t>改：王</w:t></w:r><w:del w:id="1" w:author="{NAME}">'
        f"<w:r><w:delText>小明</w:delText></w:r></w:del>"
        f'<w:ins w:id="2" w:author="{NAME}"><w:r><w:t>五</w:t></w:r></w:ins>',
        '<w:r><w:fldChar w:fldCharType="begin"/><w:instrText>REF 王</w:instrText></w:r>'
        '<w:r><w:instrText>小明</w:instrText><w:fldChar w:fldCharType="end"/></w:r>',
        '<w:r><mc:AlternateContent xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006">'
        f'<mc:Choice Requires="w"><w:pict>{box}</w:pict></mc:Choice><mc:Fallback><w:pict>{box}</w:pict>'
        "</mc:Fallback></mc:AlternateContent></w:r>",
    ):
        document.element.body.sectPr.addprevious(parse_xml(f"<w:p {W}>{content}</w:p>"))
    note = f'<w:footnotes {W}><w:footnote w:id="2"><w:p><w:r><w:t>注：王小明</w:t></w:r></w:p>'
    note += "</w:footnote></w:footnotes>"
    for name, kind, content in (
        ("/word/footnotes.xml", "footnotes", note),
        ("/customXml/item9.xml", "customXml", f'<case party="{NAME}"><phone>13800138000</phone></case>'),
        ("/word/embeddings/sheet.bin", "oleObject", NAME),
    ):
        part = Part(PackURI(name), "application/xml", content.encode(), document.part.package)
        document.part.relate_to(part, f"{RELATIONSHIPS}/{kind}")
    document.save(tmp_path / "a.docx")
    return tmp_path / "a.docx"


def test_word_text_has_tables_boxes_notes_headers_and_insertions(read, word_file):
    lines = ["原告王小明诉称", "表：王小明", "改：王五", "框：王小明", "注：王小明", "页眉：王小明"]
    assert read(word_file).texts[0].split() == lines


def test_word_file_is_cleaned_in_every_part(word_file):
    output, outcome = rewritten(word_file)
    assert_no_name_in(output)
    assert outcome.removed == {"images": 1, "thumbnails": 1, "embedded objects": 1}
    cleaned = docx.Document(io.BytesIO(output))
    assert cleaned.paragraphs[0].text == "原告王某诉称"
    assert cleaned.core_properties.title == "王某案"
    assert not cleaned.inline_shapes


def test_word_pictures_can_be_kept(word_file):
    output, outcome = rewritten(word_file, keep_opaque=True)
    assert len(docx.Document(io.BytesIO(output)).inline_shapes) == 1
    assert not outcome.removed


def test_label_formats_are_not_edited(save):
    with pytest.raises(InputError, match="Convert it"):
        open_editable(save("a.conll", "Anna\tB-PER\n"))


def test_real_judgments_are_edited_in_their_own_form(data, read):
    def replace_court(record):
        for passage in record.passages:
            for match in re.finditer("人民法院", passage.text):
                passage.replace(*match.span(), "某院")

    folder = data / "formats" / "judgments"
    paths = [path for path in folder.iterdir() if path.suffix in (".txt", ".doc", ".docx", ".pdf", ".html")]
    assert paths
    for path in [*paths, folder / "loans_gbk.csv", folder / "wenshu_crawl_gbk.csv"]:
        file, output = open_editable(path, ReadOptions(to_text=True)), io.BytesIO()
        file.rewrite(replace_court, output)
        records = list(
            open_editable(Source.of_bytes(output.getvalue(), file.output_id), file.output_options).records()
        )
        expected = [text.replace("人民法院", "某院") for text in read(path).texts]
        assert [record.main.text for record in records] == expected, path.name
        assert not any("人民法院" in passage.text for record in records for passage in record.others)


def test_a_workbook_that_shows_only_a_chart(tmp_path):
    workbook = openpyxl.Workbook()
    for text in ("text", NAME):
        workbook.active.append([text])
    workbook.create_chartsheet().add_chart(openpyxl.chart.BarChart())
    workbook.worksheets[0].sheet_state, workbook.active = "hidden", 1
    workbook.save(tmp_path / "a.xlsx")
    data, _ = rewritten(tmp_path / "a.xlsx")
    assert openpyxl.load_workbook(io.BytesIO(data)).active["A2"].value == MASK


def test_of_xml_only_the_text_is_written(save):
    path = save("a.xml", '<writ><QW nameCN="全文" value="王小明胜诉"><CSN value="1980"/></QW></writ>')
    assert (open_editable(path).output_id, rewritten(path)[0].decode()) == ("a.txt", "王某胜诉")


def test_italics_move_with_the_edits(save):
    path = save("a.jsonl", json.dumps({"text": "王小明读红楼梦", "italics": [[4, 7]]}))
    assert json.loads(rewritten(path)[0]) == {"text": "王某读红楼梦", "italics": [[3, 6]]}
