"""Corrections that match nothing, the names of outputs, later runs, and the rows of one table."""

import csv
import errno
import hashlib
import html
import json
import os
from pathlib import Path

import docx
import openpyxl
import pytest

import spanwright
from spanwright.apps.redaction import Correction, Redactor, redact_files
from spanwright.apps.redaction.planning.plan import RedactionPlan
from spanwright.apps.redaction.publishing.ledger import state_path
from spanwright.errors import InputError
from spanwright.formats import chunks
from spanwright.io.files import StorageError

LETTER = (
    "原告{}，男，汉族。现就房屋漏水一事提出申请，请求判令物业公司在十日内修复屋顶，并赔偿因此造成的全部损失。"
)
OTHER = "被告刘岚，女，汉族。收到起诉状副本后，答辩称货款已经全部付清，请求驳回对方的诉讼请求。"


@pytest.fixture(autouse=True)
def in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(cli):
    def run(*more, corrections=None, source="in", output="out"):
        if corrections:
            Path("fixes.csv").write_text(f"action,text,document,replacement\n{corrections}\n", "utf-8")
            more += ("--corrections", "fixes.csv")
        return cli("redact", "zh-judgments", source, "-o", output, *more)

    return run


def save(name, text):
    path = Path("in", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return path


def save_rows(name, texts):
    path = save(name, "".join(json.dumps({"text": text}) + "\n" for text in texts))
    if path.suffix == ".csv":
        with path.open("w", encoding="utf-8", newline="") as stream:
            csv.writer(stream).writerows([["id", "text"], *enumerate(texts)])
    elif path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in [("id", "text"), *enumerate(texts)]:
            book.active.append(row)
        book.save(path)
    return path


def rows_of(path):
    if path.suffix == ".xlsx":
        return [text for _, text in list(openpyxl.load_workbook(path).active.values)[1:]]
    lines = path.read_text("utf-8").splitlines()
    return [
        row["text"] for row in (csv.DictReader(lines) if path.suffix == ".csv" else map(json.loads, lines))
    ]


def outputs():
    files = sorted(path for path in Path("out").rglob("*") if path.is_file())
    return {path.relative_to("out").as_posix(): path.read_text("utf-8", "replace") for path in files}


@pytest.mark.parametrize(
    "correction",
    [
        "mask,蓝京,a.txt",
        "keep,蓝京,in/a.txt",
        "mask,蓝京,./in/a.txt",
        "mask,蓝鲸,a.text",
        'mask,蓝鲸,"a.txt, line 2"',
    ],
)
def test_a_correction_that_misses_its_document_fails_it_and_takes_it_back(run, correction):
    save("a.txt", LETTER.format("陈望舒") + "代号蓝鲸。")
    save("b.txt", OTHER)
    run()
    status, _, err = run("--report", "r.html", corrections=correction)
    assert (status, list(outputs())) == (1, ["b.txt"])
    assert err.count("Error: in/a.txt: not written") == 1
    assert "in/a.txt: not written" in Path("r.html").read_text("utf-8")


def test_a_correction_for_a_file_that_is_left_out_fails_nothing(run):
    save("a.txt", OTHER + "代号蓝鲸。")
    save("b.txt", OTHER + "海里有蓝鲸。")
    assert run(source="in/b.txt", corrections="mask,蓝鲸,in/a.txt").status == 0


def test_a_general_correction_that_matches_nothing_is_named(run):
    save("a.txt", OTHER + "代号蓝鲸。")
    status, _, err = run("--report", "r.html", corrections="mask,蓝京,\nmask,蓝鲸,\nkeep,马蹄,")
    assert status == 0
    for told in (err, html.unescape(Path("r.html").read_text("utf-8"))):
        assert ("'蓝京' to mask" in told, "'马蹄' to keep" in told, "'蓝鲸' to" in told) == (
            True,
            True,
            False,
        )


@pytest.mark.parametrize(
    ("document", "status", "rows"),
    [
        ("j.jsonl", 0, ["收据一张。", "代号×××。"]),
        ('"j.jsonl, line 2"', 0, ["收据一张。", "代号×××。"]),
        ('"in/j.jsonl,line 2"', 0, ["收据一张。", "代号×××。"]),
        ('"in/j.jsonl, line 1"', 1, ["代号蓝鲸。"]),
        ('"in/j.jsonl, line 9"', 1, None),
        ("j.jsonl, line 2", 2, None),
        ("j.xlsx, sheet 1", 2, None),
        ("卷宗, 第二册.docx", 2, None),
    ],
)
def test_corrections_for_the_rows_of_a_table(run, document, status, rows):
    save_rows("j.jsonl", ["收据一张。", "代号蓝鲸。"])
    assert run(corrections=f"mask,蓝鲸,{document}").status == status
    assert (rows_of(Path("out/j.jsonl")) if outputs() else None) == rows


def test_a_text_fails_for_its_own_unmet_correction(knowing):
    redactor = Redactor(knowing({}), corrections=[Correction("mask", "蓝京", "a")])
    assert redactor.redact("代号蓝鲸。", "b").text == "代号蓝鲸。"
    with pytest.raises(InputError, match="no '蓝京' to mask"):
        redactor.redact("代号蓝鲸。", "a")


def test_words_in_a_path_stay_and_names_go(run):
    text = "刑事判决书\n被告人周明川，男，应负刑事责任。何远山的说法。"
    for name in ("刑事/案卷1.txt", "民事/文书.txt", "陈望舒/周明川.txt"):
        save(name, text)
    assert run("--report", "r.html").status == 0
    assert list(outputs()) == ["刑事/案卷1.txt", "民事/文书.txt", "陈某/周某.txt"]
    assert all(text.startswith("刑事判决书") for text in outputs().values())
    assert "陈望舒</mark><td>陈某<td><span lang=en>guess on a path" in Path("r.html").read_text("utf-8")


def test_a_workbooks_headings_lose_only_the_names_in_its_rows(run):
    book = openpyxl.Workbook()
    book.active.title = "刑事"
    book.active.append(["编号", "全文", "陈望舒的意见"])
    book.active.append([1, "刑事判决书。原告陈望舒，男。全文编号如上。", "没有异议"])
    book.save(save("a.xlsx", ""))
    assert run().status == 0
    sheet = openpyxl.load_workbook("out/a.xlsx")["刑事"]
    assert list(sheet.values) == [
        ("编号", "全文", "陈某的意见"),
        (1, "刑事判决书。原告陈某，男。全文编号如上。", "没有异议"),
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gb18030", "utf-16"])
def test_a_csv_files_headings_lose_names_and_nothing_else(run, encoding):
    table = "编号,全文,问过建新的话,陈望舒\r\n1,收据一张。,没有异议,3\r\n2,被告过建新，男。,不予认可,4\r\n"
    save("a.csv", "").write_bytes(table.encode(encoding))
    assert run().status == 0
    assert Path("out/a.csv").read_bytes() == table.replace("建新", "某").replace("望舒", "某").encode(
        encoding
    )


@pytest.mark.parametrize("suffix", [".jsonl", ".parquet"])
def test_a_key_with_a_names_shape_is_masked_and_loses_no_row_or_value(run, suffix):
    import pyarrow.parquet

    path = save(f"a{suffix}", "")
    rows = [{"正文": "收据一张。", "陈望舒": number, "陈青禾": 7, "金额": 9} for number in range(2)]
    if suffix == ".parquet":
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path)
    else:
        path.write_text("\n".join(map(json.dumps, rows)))
    assert run().status == 0
    if suffix == ".parquet":
        written = pyarrow.parquet.read_table("out/a.parquet").to_pylist()
    else:
        written = list(map(json.loads, outputs()["a.jsonl"].splitlines()))
    assert written == [{"正文": "收据一张。", "陈某": number, "陈某2": 7, "金额": 9} for number in range(2)]


@pytest.mark.parametrize("rows", [1, 2])
def test_a_full_name_in_letters_does_not_stay_as_a_key(knowing, rows):
    values = [{"text": "Ada Price sued."}, {"text": "It was paid."}][:rows]
    redactor = Redactor(knowing({"Ada Price": None}))
    for key, failed in (("Price", 0), ("ADA PRICE", 1)):
        save("a.jsonl", "\n".join(map(json.dumps, [*values[:-1], values[-1] | {key: 3}])))
        assert redact_files(redactor, "in", "out").failed == failed
        assert "ada" not in str(outputs()).lower()


def test_a_heading_in_letters_loses_a_sure_name(knowing):
    model = knowing({"Ada Price": None, "Doc Type": None}, scores={"Doc Type": 0.65})
    save("a.csv", "Doc Type,Ada Price\nbill,3\n")
    redact_files(Redactor(model, style="surname"), "in", "out")
    assert outputs()["a.csv"] == "Doc Type,A\nbill,3\n"


def test_a_row_of_foreign_names_is_masked_or_refused(knowing):
    model = knowing({})
    model.check_readable = spanwright.load("zh-judgments").check_readable
    save("a.csv", "姓名,备注\nJohn Smith,3\nИван Петров,4\n,John Smith\n")
    [error] = redact_files(Redactor(model), "in", "out").results[0].errors
    assert "line 4: not written, since the model cannot read" in error
    assert len(outputs()["a.csv"].splitlines()) == 3
    assert "Smith" not in outputs()["a.csv"]


@pytest.mark.parametrize("heading", ["name", "note"])
@pytest.mark.parametrize("name", ["肖强", "叶伟", "陆平"])
def test_a_lone_name_in_gbk_that_is_valid_utf8_is_not_published(run, heading, name):
    save("a.csv", "").write_bytes(f"id,{heading}\n1,{name}\n".encode("gbk"))
    status, _, err = run()
    assert (status, outputs(), "--encoding" in err) == (1, {}, True)


def test_a_misread_correction_stops_the_run(run):
    save("a.txt", "收据一张，肖强。")
    Path("fixes.csv").write_bytes("action,text\nmask,肖强\n".encode("gbk"))
    status, _, err = run("--corrections", "fixes.csv")
    assert (status, outputs(), "encoding" in err) == (2, {}, True)


def test_words_own_styles_are_left_alone(run):
    document = docx.Document()
    document.add_paragraph(OTHER + "正文如上。", document.styles.add_style("正文文本", 1))
    document.save(save("a.docx", ""))
    assert run().status == 0
    [paragraph] = docx.Document("out/a.docx").paragraphs
    assert (paragraph.style.name, paragraph.text[-5:]) == ("正文文本", "正文如上。")


def test_an_output_keeps_its_name_whatever_else_is_in_the_run(run):
    for name in ("陈望舒", "陈青禾"):
        save(f"{name}/{name}.txt", LETTER.format(name) + str(ord(name[1])))
        save(f"{name}.txt", LETTER.format(name) + str(ord(name[1])))
    save("望江区刘岚卷/a.txt", OTHER)
    save("望江区刘岚卷/给刘岚的收据.txt", "收据一张。")
    run()
    before = outputs()
    assert "望江区刘某卷/给刘某的收据.txt" in before
    for name in ("陈望舒.txt", "陈望舒/陈望舒.txt", "望江区刘岚卷/a.txt"):
        Path("in", name).unlink()
    run()
    assert outputs() == before
    save("陈安然.txt", LETTER.format("陈安然"))
    run()
    assert outputs() == before | {"陈某 (3).txt": LETTER.format("陈某")}


@pytest.mark.parametrize(
    "second",
    [
        OTHER,
        LETTER.format("陈青禾"),
        "原告陈望舒，男，汉族。现申请撤回起诉，诉讼费用由本人负担。",
        "收据一张。",
    ],
    ids=["another text", "same template", "same person", "nobody"],
)
def test_another_text_under_the_same_path_replaces_nothing(run, second):
    for text in (LETTER.format("陈望舒"), second, second):
        save("download.txt", text)
        assert run().status == 0
    assert list(outputs()) == ["download (2).txt", "download.txt"]
    assert outputs()["download.txt"] == LETTER.format("陈某")


def test_another_document_of_the_same_case_replaces_nothing_but_a_cut_one_does(run, judgment):
    head = judgment.partition("原告：")[0]
    ruling = head + "本院于今日发现判决书中存在笔误，应予补正。依照民事诉讼法的规定，裁定更正其落款日期。"
    for text in (judgment, ruling, judgment.partition("判决如下")[0]):
        save("download.txt", text)
        assert run().status == 0
    assert list(outputs()) == ["download (2).txt", "download.txt"]
    assert "判决如下" not in outputs()["download.txt"]


@pytest.mark.parametrize(("old", "new"), [("", ""), ("十日", "十五日"), ("损失。", "损失。证人何远山到庭。")])
def test_a_corrected_or_lightly_edited_text_replaces_its_output(run, old, new):
    text = LETTER.format("陈望舒") + "代号蓝鲸。"
    save("download.txt", text)
    run()
    save("download.txt", text.replace(old, new))
    assert run(corrections="mask,蓝鲸,").status == 0
    assert list(outputs()) == ["download.txt"]
    assert "蓝鲸" not in outputs()["download.txt"]


def test_exports_that_merely_overlap_are_both_kept(run, judgment):
    for numbers in ((1, 2, 3), (3, 4, 5)):
        save_rows("export.jsonl", [judgment.replace("123号", f"{number}号") for number in numbers])
        run()
    assert len(outputs()) == 2


@pytest.mark.parametrize("fault", [TimeoutError, MemoryError, OSError(errno.EIO, "Input/output error")])
@pytest.mark.parametrize("name", ["a.txt", "a.jsonl"])
def test_a_passing_fault_takes_nothing_back(run, judgment, monkeypatch, name, fault):
    save_rows(name, [OTHER, judgment]) if name == "a.jsonl" else save(name, judgment)
    run()
    before, masks = outputs(), RedactionPlan.masks

    def failing(self, text):
        if "孙立群" in text.value:
            raise (
                StorageError(f"in/{name}: cannot be read: {fault.strerror}.")
                if isinstance(fault, OSError)
                else fault
            )
        return masks(self, text)

    monkeypatch.setattr(RedactionPlan, "masks", failing)
    status, _, err = run()
    assert (status, outputs()) == (1, before)
    assert f"out/{name} stays" in err


def test_a_single_output_is_taken_back_only_for_its_own_input(run):
    save("a.txt", OTHER)
    save("b.txt", LETTER.format("陈望舒"))
    run(source="in/a.txt", output="one.txt")
    run(source="in/b.txt", output="one.txt", corrections="withhold,,b.txt")
    assert Path("one.txt").exists()
    run(source="in/a.txt", output="one.txt", corrections="withhold,,a.txt")
    assert not Path("one.txt").exists()


def test_a_ledger_of_the_first_kind_still_leads_to_what_must_go(run, judgment):
    def hashed(data):
        return hashlib.sha256(data.encode()).hexdigest()

    Path("out").mkdir()
    ledger = {}
    # The earlier input, and the one that is under its path now.
    for name, earlier, number, now in [
        ("a.txt", judgment, "(2020)苏0199民初123", judgment + "已更正。"),
        ("b.txt", OTHER, "", OTHER),
        ("c.txt", OTHER, "", LETTER.format("陈望舒")),
    ]:
        place = os.path.realpath(save(name, now))
        Path("out", f"old {name}").write_text(earlier, "utf-8")
        ledger[f"old {name}"] = [
            hashed(earlier),
            hashed(ascii(name) + ascii([earlier])),
            hashed(place + number),
        ]
    path = state_path(Path("out"), ".json")
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps(ledger))
    assert run().status == 0
    assert list(outputs()) == ["a.txt", "b.txt", "c.txt", "old c.txt"]


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.xlsx"])
def test_a_name_in_one_row_goes_from_the_others(knowing, name):
    class OnlyIntroduced(knowing):
        def __call__(self, text, threshold=0.4):
            return super().__call__(text if "原告" in text or "审判" in text else "", threshold)

    rows = {
        "已通知过 建新。": "已通知过某。",
        "原告过建新，1980年1月2日出生，护照号码E12345678。": "原告过某，××××年××月××日出生，护照号码×××。",
        "原告过青禾在1980年1月2日见到过建 新。": None,
        "审判员过建新": "审判员过建新",
        "原告过青禾，女。": "原告过某，女。",
        "1980年1月2日开庭，过建新和过青禾到场。": "1980年1月2日开庭，过某1和过某2到场。",
    }
    rows = {old: new for old, new in rows.items() if new}
    redactor = Redactor(OnlyIntroduced({"过建新": None, "过青禾": None}))
    summary = redact_files(redactor, save_rows(name, rows), "out", table=Path("t.csv"))
    assert (summary.failed, rows_of(Path("out", name))) == (0, list(rows.values()))
    assert "过 建新,过某,PERSON" in Path("t.csv").read_text("utf-8")


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv"])
def test_names_cross_portions_and_jobs_and_come_from_withheld_rows_too(run, monkeypatch, name):
    monkeypatch.setattr(chunks, "HEAD_BYTES", 0)
    monkeypatch.setattr(chunks, "_LEAST_BYTES", 500)
    rows = [
        "款项已经交过建新。",
        *["收据一张，已经入账。"] * 60,
        "被告过建新，男，汉族。",
        "被告来喜，男。机密。",
        "还有来喜。",
    ]
    save_rows(name, rows)
    last = len(rows) - (name == "a.jsonl")
    written = []
    for jobs in (1, 2):
        assert run("--jobs", jobs, corrections=f'withhold,,"{name}, line {last}"').status == 0
        written.append(rows_of(Path("out", name)))
    assert written[0] == written[1] == ["款项已经交过某。", *rows[1:-3], "被告过某，男，汉族。", "还有来某。"]


def test_a_word_that_fills_a_cell_changes_no_other_row(run):
    save("a.csv", "答复,备注\n同意,无\n没有异议,被告同意调解。\n")
    assert run().status == 0
    assert outputs()["a.csv"].endswith("被告同意调解。\n")


def test_a_category_is_no_person(run):
    table = "案件类型,全文\n刑事,刑事判决书\n行政,行政裁定书\n"
    save("a.csv", table)
    assert (run().status, outputs()) == (0, {"a.csv": table})


@pytest.mark.parametrize("heading", ["姓名", "借款人", "Name", "full_name"])
def test_a_column_of_names_loses_every_kind_of_name(knowing, heading):
    misread = "肖强".encode("gbk").decode()
    names = ["John Smith", '"Okafor, Martin"', "阿不都热合曼阿不都克热木", "Иван Петров", "乜小二", misread]
    others = ["阿里巴巴网络有限公司", "Acme Ltd", "Unknown", "不详"]
    save("t.csv", f"{heading},备注\n" + "".join(f"{cell},已经支付\n" for cell in names + others))
    redact_files(Redactor(knowing({}), style="surname"), "in", "out")
    cells = [row[0] for row in csv.reader(outputs()["t.csv"].splitlines()[1:])]
    assert cells == ["J", "O", "阿某", "И", "乜某", "Ф", *others]


def test_the_place_of_a_court_and_the_name_of_a_measure_are_not_people(knowing):
    text = "杭州市余杭区人民法院受理了本案。"
    save("余杭/毛利率.jsonl", json.dumps({"正文": text, "周转率": 2, "田亩数": 3}) + "\n")
    save("余杭/陈望舒.txt", text)
    redact_files(Redactor(knowing({})), "in", "out")
    assert list(outputs()) == ["余杭/毛利率.jsonl", "余杭/陈某.txt"]


def test_a_column_called_name_may_hold_titles(knowing):
    save("t.csv", "name,备注\n陈望舒与某公司生命权、健康权、身体权纠纷,已经支付\n")
    redact_files(Redactor(knowing({})), "in", "out")
    assert "\n陈某与某公司生命权、健康权、身体权纠纷," in outputs()["t.csv"]
