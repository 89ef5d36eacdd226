import csv
import gzip
import json
import stat
import tempfile
import zipfile
from datetime import date
from pathlib import Path
from urllib.parse import quote, unquote

import docx
import openpyxl
import pytest
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import parse_xml

import spanwright

SECRETS = ("陈望舒", "望舒", "刘岚", "赵明远", "13912345678", "梧桐路", "1980")
WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
PIXEL = bytes.fromhex("47494638396101000100800000000000ffffff2c00000000010001000002024401003b")


@pytest.fixture(autouse=True)
def in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()


@pytest.fixture
def run(cli):
    return lambda *more: cli("redact", "zh-judgments", "in", "-o", "out", *more)


def save(name, text, encoding="utf-8"):
    path = Path("in", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def outputs():
    return sorted(path.relative_to("out").as_posix() for path in Path("out").rglob("*") if path.is_file())


def unzipped(path):
    with zipfile.ZipFile(path) as archive:
        return unquote("".join(archive.read(name).decode(errors="replace") for name in archive.namelist()))


def leaked(text, *more):
    return [secret for secret in (*SECRETS, *more) if secret in text]


def test_a_text_keeps_its_encoding_and_lines_and_the_input_is_untouched(run, judgment):
    text = judgment.replace("\n", "\r\n")
    source = save("陈望舒与刘岚民间借贷纠纷.txt", text, "gb18030")
    assert run().status == 0
    assert outputs() == ["陈某与刘某民间借贷纠纷.txt"]
    expected = text.replace("梧桐路18号302室", "").replace("13912345678", "×××")
    for old, new in {"陈望舒": "陈某", "刘岚": "刘某", "赵明远": "赵某"}.items():
        expected = expected.replace(old, new)
    expected = expected.replace("1980年1月2日", "××××年××月××日").replace("1985年6月7日", "××××年××月××日")
    assert Path("out", outputs()[0]).read_bytes().decode("gb18030") == expected
    assert source.read_bytes() == text.encode("gb18030")


def test_every_part_of_a_docx_is_cleaned(run, judgment):
    Path("pixel.gif").write_bytes(PIXEL)
    document = docx.Document()
    for line in judgment.splitlines():
        document.add_paragraph(line)
    split = document.add_paragraph()
    split.add_run("陈望").bold = True
    split.add_run("舒已签收。")
    document.add_comment(split.runs, "请联系刘岚，13700001111", author="Wu Tong", initials="WT")
    split._p.append(
        parse_xml(f'<w:del {WORD} w:id="9" w:author="郑海峰"><w:r><w:delText>刘岚</w:delText></w:r></w:del>')
    )
    document.add_table(1, 1).cell(0, 0).text = "刘　岚"
    document.sections[0].header.paragraphs[0].text = "陈望舒案"
    document.core_properties.title, document.core_properties.author = "陈望舒诉刘岚", "chenws"
    document.part.relate_to(
        f"https://example.org/{quote('陈望舒')}", RELATIONSHIP_TYPE.HYPERLINK, is_external=True
    )
    document.add_picture("pixel.gif")
    document.save("in/a.docx")

    status, _, err = run()
    assert status == 0
    assert "1 image" in err
    assert not leaked(unzipped("out/a.docx"), "13700001111", "Wu Tong", "郑海峰", "chenws", "GIF89", "岚")
    runs = next(each for each in docx.Document("out/a.docx").paragraphs if "签收" in each.text).runs
    assert [(each.text, each.bold) for each in runs[:2]] == [("陈某", True), ("已签收。", None)]


def test_html_is_cleaned_outside_its_visible_text_too(run, judgment):
    body = "".join(f"<p>{line}</p>" for line in judgment.splitlines())
    head = '<title>陈望舒案</title><meta name="keywords" content="刘岚"><!-- 赵明远 -->'
    save(
        "a.html",
        f'<html><head>{head}</head><body>{body}<a href="/{quote("刘岚")}">陈<b>望舒</b></a></body></html>',
    )
    assert run().status == 0
    page = Path("out/a.html").read_text("utf-8")
    assert not leaked(unquote(page))
    assert "<title>陈某案</title>" in page


def test_the_other_fields_of_a_record_are_cleaned(run, judgment):
    record = {
        "id": "陈望舒-1",
        "text": judgment,
        "parties": ["陈望舒", "阿依古丽", "临江正衡公司"],
        "roles": {"刘岚": "被告"},
        "当事人": "吴桐,郑海峰",
        "name": "何远山",
        "judge": "孙立群",
        "phone": 62345678,
        "birthday": "1975-03-04",
        "address": "临江市青山区白石路9号",
        "home_address": "12 Linden Road, Leeds",
        "amount": 50000,
        "agents": [{"addr": "临江市青山区桂花巷3号", "birthday": "1971-02-03"}],
    }
    Path("in/a.jsonl.gz").write_bytes(gzip.compress(json.dumps(record).encode()))
    assert run().status == 0
    cleaned = json.loads(gzip.decompress(Path("out/a.jsonl.gz").read_bytes()))
    assert not leaked(cleaned.pop("text"))
    assert cleaned == {
        "id": "陈某-1",
        "parties": ["陈某", "阿某", "临江正衡公司"],
        "roles": {"刘某": "被告"},
        "当事人": "吴某,郑某",
        "name": "何某",
        "judge": "孙立群",
        "phone": "×××",
        "birthday": "××××年××月××日",
        "address": "临江市青山区",
        "home_address": "×××",
        "amount": 50000,
        "agents": [{"addr": "临江市青山区", "birthday": "××××年××月××日"}],
    }


def test_a_table_without_a_text_column_and_with_a_title(run, judgment):
    head, _, rest = judgment.partition("判决如下")
    with Path("in/a.csv").open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows([["陈望舒的卷宗"], ["head", "rest"], [head, rest]])
    assert run().status == 0
    table = Path("out/a.csv").read_text("utf-8")
    assert not leaked(table)
    assert table.startswith("陈某的卷宗")


def test_a_table_without_a_header_is_refused(run, judgment):
    with Path("in/a.csv").open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows([["1", judgment], ["2", "被告何远山未到庭。"]])
    status, _, err = run()
    assert (status, outputs()) == (1, [])
    assert "header" in err


def test_a_workbooks_sheet_names_other_sheets_and_authors(run, judgment):
    book = openpyxl.Workbook()
    book.active.title = "刘岚"
    book.active.append(["正文", "备注"])
    book.active.append([judgment, "陈望舒已领取"])
    book.create_sheet("陈望舒的材料").append(["赵明远", 13912345678])
    book.properties.creator = "wutong"
    book.save("in/a.xlsx")
    assert run().status == 0
    cleaned = openpyxl.load_workbook("out/a.xlsx")
    assert cleaned.sheetnames == ["刘某", "陈某的材料"]
    assert not leaked(str([list(sheet.values) for sheet in cleaned]) + unzipped("out/a.xlsx"), "wutong")


def test_a_workbook_without_a_text_column(run):
    book = openpyxl.Workbook()
    book.active.append(["当事人", "出生日期", "金额"])
    book.active.append(["陈望舒", date(1980, 1, 2), 50000])
    book.save("in/a.xlsx")
    assert run().status == 0
    assert list(openpyxl.load_workbook("out/a.xlsx").active.values)[1] == ("陈某", "××××年××月××日", 50000)


def test_an_escaped_file_name_is_cleaned(run, judgment):
    save(f"{quote('陈望舒')}.txt", judgment)
    assert (run().status, outputs()) == (0, ["陈某.txt"])


def test_folders_and_zip_members_lose_names_that_only_a_neighbour_holds(run, judgment):
    with zipfile.ZipFile("in/望江区刘岚卷.zip", "w") as archive:
        archive.writestr("材料陈望舒/a.txt", "收据一张。")
        archive.writestr("材料陈望舒/b 13912345678.txt", judgment)
        archive.writestr("../赵明远的函.txt", "收据一张。")
    assert run().status == 0
    folder = "望江区刘某卷"
    assert outputs() == [f"{folder}/材料陈某/a.txt", f"{folder}/材料陈某/b ×××.txt", f"{folder}/赵某的函.txt"]


def test_names_that_collide_do_not_overwrite_in_one_run_or_the_next(cli, judgment):
    for number, name in enumerate(("陈望舒", "陈青禾", "陈远山")):
        save(f"{name}.txt", judgment.replace("陈望舒", name) + str(number))
    assert cli("redact", "zh-judgments", "in/陈望舒.txt", "in/陈青禾.txt", "-o", "out").status == 0
    assert cli("redact", "zh-judgments", "in/陈远山.txt", "-o", "out").status == 0
    assert outputs() == ["陈某 (2).txt", "陈某 (3).txt", "陈某.txt"]
    assert {Path("out", name).read_text("utf-8")[-1] for name in outputs()} == {"0", "1", "2"}


def test_another_case_under_the_same_path_replaces_nothing(run, judgment):
    for text in (judgment, judgment.replace("123号", "124号"), judgment + "已更正。"):
        save("下载.txt", text)
        assert run().status == 0
    assert outputs() == ["下载 (2).txt", "下载.txt"]
    assert "124号" in Path("out/下载 (2).txt").read_text("utf-8")
    assert Path("out/下载.txt").read_text("utf-8").endswith("已更正。")


def test_a_table_that_lost_its_first_row_replaces_its_old_output(run, judgment):
    rows = [json.dumps({"text": judgment.replace("123号", f"{number}号")}) for number in (1, 2)]
    for kept in (rows, rows[1:]):
        save("a.jsonl", "\n".join(kept))
        assert run().status == 0
    assert outputs() == ["a.jsonl"]
    assert len(Path("out/a.jsonl").read_bytes().splitlines()) == 1


def test_a_document_that_is_now_withheld_is_taken_back_after_a_move(cli, run, judgment):
    save("a.txt", judgment.replace("民间借贷", "离婚"))
    assert (run().status, outputs()) == (0, ["a.txt"])
    Path("in").rename("moved")
    assert cli("redact", "zh-judgments", "moved", "-o", "out", "--policy", "spc-2016").status == 0
    assert outputs() == []


def test_a_corrected_run_takes_back_what_the_first_one_leaked(run, judgment):
    save("蓝鲸项目/a.txt", judgment + "蓝鲸项目")
    save("b.txt", judgment)
    assert run().status == 0
    save(
        "fixes.csv",
        "Action;Text;Document\nMask;蓝鲸项目;\nwithhold;;b.txt\nkeep;刘岚;c.txt\nmask;何清禾;\n",
        "gb18030",
    )
    status, _, err = run("--corrections", "in/fixes.csv")
    assert (status, outputs()) == (0, ["×××/a.txt"])
    assert [path.name for path in Path("out").iterdir()] == ["×××"]
    assert "蓝鲸" not in Path("out/×××/a.txt").read_text("utf-8")
    assert "Withheld: in/b.txt" in err
    assert "not among the inputs: c.txt" in err
    assert "No document has '何清禾' to mask" in err


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("action,text\nmsk,刘岚\n", "did you mean 'mask'"),
        ("action,text,documnt\nkeep,刘岚,a.txt\n", "did you mean 'document'"),
        ("action,text\nmask,\n", "two characters"),
        ("action,text\npublish,\n", "name the document"),
        ("刘岚\n陈望舒\n", "action,text,document"),
    ],
)
def test_faulty_corrections_stop_the_run(run, judgment, content, message):
    save("a.txt", judgment)
    Path("fixes.csv").write_text(content, "utf-8")
    status, _, err = run("--corrections", "fixes.csv")
    assert (status, outputs()) == (2, [])
    assert message in err


def test_a_bad_file_or_row_is_named_and_the_rest_is_written(run, judgment, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    Path("temporary").mkdir()
    save("陈望舒.docx", "PK\x03\x04 cut short")
    save("a.jsonl", json.dumps({"text": judgment}) + '\n{"text": "刘岚\n')
    status, _, err = run()
    assert (status, outputs()) == (1, ["a.jsonl"])
    assert "陈望舒.docx" in err
    assert "a.jsonl, line 2" in err
    assert not leaked(Path("out/a.jsonl").read_text("utf-8"))
    assert not list(Path("temporary").iterdir())


def test_the_saved_file_is_searched_so_a_faulty_writer_leaks_nothing(run, judgment, monkeypatch):
    save("a.jsonl", json.dumps({"text": judgment}))
    monkeypatch.setattr("spanwright.formats.tables.row_edit.RowEdit.values", lambda self: self.original)
    status, _, err = run()
    assert (status, outputs()) == (1, [])
    assert "could still be read" in err


def test_a_withheld_row_is_left_out(run, judgment):
    rows = [{"id": 1, "text": judgment.replace("民间借贷", "离婚")}, {"id": 2, "text": judgment}]
    save("a.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    status, _, err = run("--policy", "spc-2016")
    assert status == 0
    assert "line 1: it is a divorce case" in err
    assert json.loads(Path("out/a.jsonl").read_bytes())["id"] == 2


def test_the_report_and_the_table_are_private_and_escaped(run, judgment):
    save("a.txt", judgment)
    save("b.txt", judgment + "<script>x</script>请拨+86 13700001111。邵先生到庭。")
    Path("report.html").touch(0o644)
    assert run("--report", "report.html", "--table", "masks.csv").status == 0
    assert {stat.S_IMODE(Path(name).stat().st_mode) for name in ("report.html", "masks.csv")} == {0o600}
    page, table = Path("report.html").read_text("utf-8"), Path("masks.csv").read_text("utf-8-sig")
    assert "<script>" not in page
    assert page.index("in/b.txt") < page.index("in/a.txt")
    assert "in/a.txt,out/a.txt,陈望舒,陈某,PERSON,party,3" in table
    assert ",'+86 13700001111," in table


@pytest.mark.parametrize(
    "arguments",
    [
        ("-o", "out", "--report", "out/report.html"),
        ("-o", "out", "--table", "link/masks.csv"),
        ("-o", "out", "--table", "in/a.txt"),
        ("-o", "out", "--table", "same", "--report", "same"),
        ("-o", "in"),
        ("-o", "in/out"),
        ("-o", "."),
        ("-o", "one.txt"),
        ("-o", "out", "--style", "stars"),
        ("-o", "out", "--policy", "lax"),
    ],
)
def test_wrong_usage_writes_nothing(cli, judgment, arguments):
    save("a.txt", judgment)
    save("b.txt", judgment)
    Path("link").symlink_to("out")
    assert cli("redact", "zh-judgments", "in", *arguments).status == 2
    assert {str(path) for path in Path().rglob("*")} - {"link"} == {"in", "in/a.txt", "in/b.txt"}
    assert Path("in/a.txt").read_text("utf-8") == judgment


def test_one_file_to_one_file(cli, judgment):
    save("a.txt", judgment)
    assert cli("redact", "zh-judgments", "in/a.txt", "-o", "b.docx").status == 2
    assert cli("redact", "zh-judgments", "in/a.txt", "-o", "b.txt").status == 0
    assert "原告：陈某" in Path("b.txt").read_text("utf-8")


def test_a_shown_policy_can_be_edited_and_used(cli, run, judgment):
    shown = cli("redact", "--show-policy", "strict").out
    Path("own.toml").write_text(shown.replace('keep = ["court"]', 'keep = ["court", "lawyer"]'), "utf-8")
    save("a.txt", judgment)
    assert run("--policy", "own.toml").status == 0
    assert leaked(Path("out/a.txt").read_text("utf-8")) == ["赵明远"]


def test_every_real_sample_is_redacted(cli, data):
    suffixes = (".txt", ".doc", ".docx", ".pdf", ".html", ".csv", ".json")
    samples = [path for path in (data / "formats" / "judgments").iterdir() if path.suffix in suffixes]
    assert cli("redact", "zh-judgments", *samples, "-o", "out").status == 0
    assert len(outputs()) == len(samples)
    model = spanwright.load("zh-judgments")
    for path in Path("out").iterdir():
        if path.suffix not in (".csv", ".json"):
            [document] = spanwright.read_documents(path)
            people = [
                span.text for span in model(document).spans if span.label == "PERSON" and span.role == "party"
            ]
            assert all("某" in name for name in people), path
