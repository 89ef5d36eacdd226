"""A column that is headed as names loses every name, however the table is laid out."""

import pytest

from spanwright.apps.redaction import Redactor
from spanwright.apps.redaction.planning.texts import Text

NAMES = ["闻人静", "甄实", "皮卫国", "来喜", "华夏", "央金卓嘎", "过建新", "高原"]
ROWS = [
    ["序号", "姓名", "职业", "金额"],
    *([str(n), name, "务农", "5000"] for n, name in enumerate(NAMES, 1)),
]


def laid_out(rows, between, after):
    return "损失如下：\n" + after.join(between.join(row) for row in rows) + "\n以上事实清楚。"


@pytest.mark.parametrize(
    ("between", "after"),
    [(" ", "\n"), ("　　", "\r\n"), ("\t", "\n"), (" | ", "\n"), (",", "\n"), ("\n", "\n"), (" ", " ")],
)
@pytest.mark.parametrize("has_merged_cells", [False, True])
def test_every_name_goes_and_no_other_cell(redact, between, after, has_merged_cells):
    rows = [row[1:] if has_merged_cells and row[0] in "36" else row for row in ROWS]
    redacted = redact(laid_out([*rows, ["", "合计", "", "40000"]], between, after))
    assert [name for name in NAMES if name in redacted] == []
    assert redacted.count("务农") == len(NAMES)
    assert all(word in redacted for word in (*ROWS[0], "合计"))


def test_padded_names_lists_and_remarks(redact):
    text = "序号\t姓　名\n1\t甄　实\n2\t来喜、华夏\n3\t过建新（已故）\n4\t临江远航公司\n5\t高原 皮卫国"
    assert (
        redact(text) == "序号\t姓　名\n1\t甄某\n2\t来某、华某\n3\t过某（已故）\n4\t临江远航公司\n5\t高某 皮某"
    )


def test_a_form_loses_the_name_beside_its_label(redact):
    text = "姓名\t来喜\t性别\t男\n民族\t汉族\t职业\t务农\n爱好\t书法\t学历\t高中\n籍贯\t临江\t备注\t无"
    assert redact(text) == text.replace("来喜", "来某")


def test_a_long_table_is_read_to_its_end(redact):
    rows = [*ROWS[:-1], *([["9", "甄实", "务农", "5000"]] * 900), ROWS[-1]]
    assert "高原" not in redact(laid_out(rows, " ", "\n"))


def test_marked_cells_are_read_by_their_headings(knowing):
    rows = [
        ["名单"] * 3,
        ["村组", "姓名", "出生日期"],
        ["一组", "来喜", "1980.1.2"],
        ["一组", "华夏", "81年3月4日"],
    ]
    value = "\n".join(dict.fromkeys(cell for row in rows for cell in row))
    table = [[(value.index(cell), value.index(cell) + len(cell)) for cell in row] for row in rows]
    text = Text(value, tables=[table])
    masks = Redactor(knowing({})).plan([text], []).masks(text)
    assert [mask.text for mask in masks] == ["来喜", "1980.1.2", "华夏", "81年3月4日"]
