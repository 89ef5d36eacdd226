"""Documents and tables as people save them, and bad input."""

import gzip
import io
import json
import tracemalloc
import unicodedata
import zipfile

import docx
import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from spanwright.errors import InputError
from spanwright.formats import read_documents

CHINESE = "原告王小明诉称，被告李大山应当归还借款。\r\n本院认为，原告的请求成立，予以支持。"
POLISH = "Żona Ścibora obejrzała wczoraj w Łodzi śmieszną sztukę, której tytuł źle zapamiętała. Mąż śpi."


def zipped(files):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return output.getvalue()


def pdf(*pages):
    """A PDF whose pages are lists of (x, line), in Courier of 10 points, on paper 300 points wide."""
    font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Courier>>>>>>"
    kids = " ".join(f"{3 + 2 * index} 0 R" for index in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for lines in pages:
        drawn = "".join(
            f"BT/F 10 Tf {x} {280 - 14 * row} Td({line})Tj ET\n" for row, (x, line) in enumerate(lines)
        )
        drawn = drawn or "0 0 50 50 re f"
        contents = f"/Contents {len(objects) + 2} 0 R"
        objects.append(f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 300]/Resources{font}{contents}>>")
        objects.append(f"<</Length {len(drawn)}>>stream\n{drawn}\nendstream")
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF\n".encode()


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((CHINESE, each) for each in ("utf-8", "utf-8-sig", "utf-16", "gb18030")),
        *((POLISH, each) for each in ("cp1250", "iso-8859-2", "utf-16")),
        (unicodedata.normalize("NFD", POLISH).replace(" ", "\u00a0"), "utf-8"),
    ],
)
def test_encodings(save, read, text, encoding):
    record = json.dumps({"text": text}, ensure_ascii=False)
    for name, content in {"a.txt": text, "a.jsonl": record, "a.csv": f'text\r\n"{text}"\r\n'}.items():
        assert read(save(name, content, encoding)).texts == [text], name


def test_stated_encoding_wins_and_a_wrong_one_is_named(save, read):
    path = save("a.txt", "Łoś", "cp1250")
    assert read(path, encoding="cp1250").texts == ["Łoś"]
    assert "--encoding" in read(path, encoding="utf-8").errors[0]


def test_a_stream_that_opens_in_ascii_goes_on_in_utf8(read_saved):
    assert read_saved("a.jsonl", '{"text": "a"}\n' * 20_000 + '{"text": "Łoś"}\n').texts[-1] == "Łoś"


def test_a_damaged_byte_spoils_only_its_line(save, read):
    line = json.dumps({"text": CHINESE}, ensure_ascii=False).encode() + b"\n"
    result = read(save("a.jsonl", line * 20 + b'{"text": "\xff"}\n' + line), language="zh")
    assert result.texts == [CHINESE] * 21
    assert "line 21: not valid utf-8" in result.errors[0]


def test_empty_and_huge_documents(read_saved):
    assert read_saved("a.txt", "").texts == [""]
    assert read_saved("a.csv", "id,text\n1," + "王" * 1_000_000).texts == ["王" * 1_000_000]


def test_bad_records_are_named_and_the_rest_are_read(save, read):
    path = save(
        "a.jsonl",
        '{"text": "a", "id": 0, "court": "甲"}\n{"text": \n\n[1]\n'
        '{"text": "b", "spans": [{"start": 0, "end": 2, "label": "X"}]}\n'
        '{"text": "cd", "spans": [{"start": 0, "end": 1, "label": "X", "text": "d"}]}\n{"text": "e"}\n',
    )
    result = read(path)
    assert [(each.id, each.text, each.fields) for each in result.documents] == [
        (0, "a", {"court": "甲"}),
        ("a.jsonl:7", "e", {}),
    ]
    causes = ["line 2: broken JSON", "line 4: [1] is not a record", "line 5: the span 0-2", "should be 'd'"]
    assert [cause in error for cause, error in zip(causes, result.errors, strict=True)] == [True] * 4
    with pytest.raises(InputError, match="line 2"):
        list(read_documents(path))


@pytest.mark.parametrize(
    "content",
    [
        'id,text\n7,"a, b; c"\n',
        'ID;Text\r\n;\r\n7;"a, b; c"\r\n\r\n',
        "Text\n\nid\t TEXT \n7\ta, b; c\n",
        'sep=;\nSprawy, rok 2020;;\n;id;content\n0;7;"a, b; c"\n;id;content\n',
    ],
)
def test_csv_as_spreadsheets_save_it(read_saved, content):
    result = read_saved("a.csv", content)
    assert [(each.id, each.text) for each in result.documents] == [("7", "a, b; c")]
    assert not result.errors


def test_rows_with_no_text_are_kept_and_counted(read_saved):
    result = read_saved("a.csv", "id,text\n1,a\nTotal,\n")
    assert result.texts == ["a", ""]
    assert "no text, read as empty documents: 1" in result.warnings[0]


def test_quotation_marks_in_unquoted_tsv_are_text(read_saved):
    assert read_saved("a.tsv", 'id\ttext\n1\t"Lato" to film\n').texts == ['"Lato" to film']


def test_text_fields_are_named_or_listed(save, read):
    path = save("a.csv", "no,kind,fact,result\n9,text,a,b\n")
    assert "no, kind, fact, result" in read(path).errors[0]
    [document] = read(path, text_fields=("Fact", "result"), id_field="no").documents
    assert (document.id, document.text, document.fields) == ("9", "a\nb", {"no": "9", "kind": "text"})


def test_broken_csv_rows_are_named(read_saved):
    result = read_saved("a.csv", 'id,text\n1,a,b\n2,c\n3\n4,"cut')
    assert result.texts == ["c"]
    assert [error.split(", ")[1][:6] for error in result.errors] == ["line 2", "line 4", "line 5"]


def test_workbook(tmp_path, read):
    book = openpyxl.Workbook()
    book.active.append(["notes only"])
    for title in ("2020", "2021"):
        sheet = book.create_sheet(title)
        for row in (["案件清单"], [], ["Id", "全文"], [int(title), "甲_x000D_\n乙"], [None, None]):
            sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    result = read(tmp_path / "a.xlsx")
    assert [(each.id, each.text) for each in result.documents] == [(2020, "甲\r\n乙"), (2021, "甲\r\n乙")]
    assert "no text column left out: 1" in result.warnings[0]


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
def test_tables_stream(tmp_path, save, suffix):
    text, rows = "word " * 400, 10_000
    if suffix == "parquet":
        pyarrow.parquet.write_table(pyarrow.table({"text": [text] * rows}), path := tmp_path / "a.parquet")
    else:
        path = save(
            f"a.{suffix}",
            "text\n" + f"{text}\n" * rows if suffix == "csv" else f'{{"text": "{text}"}}\n' * rows,
        )
    next(read_documents(path))  # Loads the libraries.
    tracemalloc.start()
    count = sum(1 for _ in read_documents(path))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == rows
    assert peak < len(text) * rows / 4


def test_html_reads_as_a_browser_shows_it(read_saved):
    page = (
        "<html><title>T</title><style>p{}</style><p>Anna\n  <b>Lis</b>&nbsp;&amp; a < b<br>Jan"
        "<table><tr><td>x<td>y</table><pre>1\n 2</pre></html>after"
    )
    for name in ("a.html", "saved-as.doc"):
        assert read_saved(name, page).texts == ["Anna Lis\u00a0& a < b\nJan\nx\ny\n1\n 2\nafter"]


@pytest.mark.parametrize(
    ("before", "raised", "after", "text"),
    [
        ("Anna Lis", "1", " said", "Anna Lis 1 said"),
        ("Anna Lis", "a,b", ".", "Anna Lis a,b."),
        ("Anna Lis", "a", "", "Anna Lis a"),
        ("", "2", "Lis", "2 Lis"),
        ("In 1999", "3", "", "In 1999 3"),
        ("Lis.", "1", "", "Lis.1"),
        ("王小明", "1", "称", "王小明1称"),
        ("1", "st", " May", "1st May"),
        ("Jo M", "c", "Kay", "Jo McKay"),
        ("XIX", "e", "", "XIXe"),
    ],
)
def test_a_raised_mark_joins_no_word(read_saved, before, raised, after, text):
    for markup in ("<sup><a href=#n>{}</a></sup>", "<span style='Vertical-align: super'>{}</span>"):
        assert read_saved("a.html", f"<html><p>{before}{markup.format(raised)}{after}").texts == [text]
    document = docx.Document()
    paragraph = document.add_paragraph(before)
    for character in raised:
        paragraph.add_run(character).font.superscript = True
    paragraph.add_run(after)
    document.save(output := io.BytesIO())
    assert read_saved("a.docx", output.getvalue()).texts == [text]


def test_a_raised_number_in_a_pdf_joins_no_word(read_saved):
    line = "Anna Lis)Tj/F 7 Tf 3 Ts(12)Tj/F 10 Tf 0 Ts( took bus A4"
    assert read_saved("a.pdf", pdf([(30, line)])).texts == ["Anna Lis 12 took bus A4"]


def test_lowered_text_and_phonetic_guides_cut_no_word(read_saved):
    page = "<html>H<sub>2</sub>O <ruby>林<rp>(<rt>lín<rp>)</rp>舟<rt>zhōu</ruby>称"
    assert read_saved("a.html", page).texts == ["H2O 林舟称"]


def test_html_with_many_unclosed_tags_reads_as_text(read_saved):
    assert read_saved("a.html", "<p>" + "a <c " * 20_000).texts == [("a <c " * 20_000).strip()]


def test_pdf_lines_are_joined_only_where_they_wrapped(read_saved):
    full = "The court has heard the evidence of Anna"  # From one margin to the other.
    first = [(30, "Judgment"), (30, full), (150, "1")]
    result = read_saved("a.pdf", pdf(first, [(30, "Lis and others"), (228, "Jan Kot"), (30, "Annex")], []))
    assert result.texts == [f"Judgment\n{full} Lis and others\nJan Kot\nAnnex"]
    assert not result.warnings


def test_zip_with_windows_names_and_brat(read_saved):
    name = "王小明民间借贷纠纷民事判决书.txt"
    placeholder = "x" * len(name.encode("gbk"))
    inner = zipped({"b.txt": "Anna", "b.ann": "T1\tPER 0 4\tAnna\n"})
    content = zipped({placeholder: CHINESE, "../in.zip": inner, "__MACOSX/._a": b"\0\1"})
    result = read_saved("a.zip", content.replace(placeholder.encode(), name.encode("gbk")))
    assert [each.id for each in result.documents] == ["a.zip/in.zip/b", f"a.zip/{name}"]
    assert (result.entities, result.errors) == ([("Anna", "PER")], [])


def word_bytes():
    docx.Document().save(output := io.BytesIO())
    return output.getvalue()


def with_zip_field(content, offset, value):
    start = content.index(b"PK\1\2") + offset
    return content[:start] + value + content[start + len(value) :]


def with_password(content):
    """The standard security handler, with keys that the empty password does not fit."""
    handler = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>/ID[<01><01>]"
    return content.replace(b"trailer<<", b"trailer<<" + handler.encode())


BAD_FILES = {
    "locked.pdf": (with_password(pdf([(30, "text")])), "encrypted"),
    "scan.pdf": (pdf([]), "OCR"),
    "cut.pdf": (pdf([(30, "text")])[:-40], "truncated"),
    "cut.docx": (word_bytes()[:9000], "truncated"),
    "empty.docx": (b"", "truncated"),
    "big.docx": (with_zip_field(word_bytes(), 24, b"\0\0\0\x70"), "limit"),
    "slides.pptx": (zipped({"[Content_Types].xml": "", "ppt/a.xml": ""}), "Save it as"),
    "broken.xlsx": (zipped({"[Content_Types].xml": "<", "xl/a.xml": ""}), "damaged"),
    "locked.zip": (with_zip_field(zipped({"a.txt": "a"}), 8, b"\1"), "encrypted"),
    "deep.zip": (zipped({"a.zip": zipped({"a.zip": zipped({"a.zip": zipped({"a.txt": "a"})})})}), "limit"),
    "cut.jsonl.gz": (gzip.compress(b'{"text": "a"}\n')[:15], "truncated"),
    "deep.json": (b'{"text": "a", "b": ' + b"[" * 200 + b"]" * 200 + b"}", "nesting"),
    "cut.parquet": (b"PAR1\x15\0\0\0\0\0\0\0", "truncated"),
    "cut.spacy": (b"\x78\x9c\x01", "truncated"),
    "cut.doc": (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(100), "truncated"),
    "rich.doc": (rb"{\rtf1 text}", "Save it as .docx"),
    "photo.png": (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "damaged"),
    "sound.ogg": (b"OggS\0\2" + bytes(range(256)), "binary"),
    "other.xml": (b"<?xml version='1.0'?><writ/>", "XML of an unknown kind"),
    "parts.xml": (b"<r><b>Anna</b><content>One.</content><content>Two.</content></r>", "--text-field"),
    "note.xml": (b"<r><meta content='x'/><b>Anna left.</b></r>", "--text-field"),
    "deep.xml": (b"<r>" * 1500 + b"</r>" * 1500, "nesting"),
    "alone.ann": (b"T1\tPER 0 4\tAnna\n", ".txt"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_is_named_with_its_cause_and_the_others_are_read(save, read, tmp_path, name):
    content, cause = BAD_FILES[name]
    save(name, content)
    save("zz/good.txt", "good")
    save("~$lock.docx", b"\0")
    result = read(tmp_path)
    [error] = result.errors
    assert name in error
    assert cause in error.partition(": ")[2]
    assert [(each.id, each.text) for each in result.documents] == [("zz/good.txt", "good")]


@pytest.mark.parametrize(
    ("markup", "fields"),
    [
        (
            '<writ><QW nameCN="全文" value="王小明&#10;胜诉"><XM value="王小明"/></QW></writ>',
            (),
        ),
        ('<case id="1" text="王小明&#10;胜诉"/>', ()),
        ("<case><no>1</no><TEXT><![CDATA[王小明\n胜诉]]></TEXT></case>", ()),
        ("<a xmlns='urn:a'><text> <p><b>王</b><b>小明</b></p> <!-- 注 --> <p>胜诉</p></text></a>", ()),
        ("<a><text>王小<!-- 注 -->明<lb/>胜诉</text></a>", ()),
        ("<a><result>胜诉</result><no>1</no><party>王小明</party></a>", ("party", "result")),
    ],
)
def test_xml_is_read_from_its_text_field(read_saved, markup, fields):
    content = f'<?xml version="1.0" encoding="GBK"?>{markup}'.encode("gbk")
    assert read_saved("a.xml", content, text_fields=fields, language="zh").texts == ["王小明\n胜诉"]
    assert "labels in XML" in read_saved("a.xml", content, labelled=True).errors[0]


def test_missing_file_and_empty_folder(read, tmp_path):
    errors = read([tmp_path / "gone.txt", tmp_path]).errors
    assert "no such file" in errors[0]
    assert "no files" in errors[1]
