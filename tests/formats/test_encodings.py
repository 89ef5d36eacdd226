"""Files in which the bytes outside ASCII are few, late or damaged."""

import gzip
import json
from collections import Counter

import pytest

from spanwright.io.encodings import detect_encoding
from spanwright.io.files import HEAD_BYTES, InputFile

CHINESE = "原告：陈望舒，男，1980年1月2日出生。本院认为，原告的请求成立，予以支持。"
POLISH = "Żona Ścibora obejrzała wczoraj w Łodzi śmieszną sztukę, której tytuł źle zapamiętała."
STYLE = "".join(f".c{number}{{margin:0 auto;font-size:{number}px}}\n" for number in range(9000))


@pytest.mark.parametrize("language", [None, "zh"])
@pytest.mark.parametrize("declared", ["", '<meta charset="gb2312">', '<meta charset="utf-8">'])
def test_a_page_is_not_judged_by_its_style_sheet(read_saved, declared, language):
    page = f"<html><head>{declared}<style>{STYLE}</style></head><p>{CHINESE}"
    assert read_saved("a.html", page.encode("gb18030"), language=language).texts == [CHINESE]


def test_a_page_of_few_letters_is_read_as_it_declares(read_saved):
    page = f'<html><head><meta charset="iso-8859-2"><style>{STYLE}</style></head><p>Dzwon i mąka'
    assert read_saved("a.html", page.encode("iso8859-2")).texts == ["Dzwon i mąka"]


@pytest.mark.parametrize("language", [None, "zh"])
def test_utf8_with_a_stray_byte_is_refused(read_saved, language):
    page = f'<html><meta charset="utf-8"><style>{STYLE}</style><p>{CHINESE}'.encode() + b"\xa0 </p>"
    result = read_saved("a.html", page, language=language)
    assert not result.texts
    assert "--encoding" in result.errors[0]


@pytest.mark.parametrize("names", [["杨萍", "赵俊平"], ["刘喆"], ["霍景行"]])
@pytest.mark.parametrize("numeric_rows", [0, 20_000])
def test_a_table_of_numbers_and_a_few_names(read_saved, names, numeric_rows):
    cells = [str(number * 7919) for number in range(numeric_rows)] + names
    table = "id,text,amount\r\n" + "".join(f"{row},{cell},6522.50\r\n" for row, cell in enumerate(cells))
    assert read_saved("a.csv", table.encode("gbk"), language="zh").texts == cells


def test_a_lone_name_in_gbk_is_never_taken_for_big5():
    names = [
        surname + given for surname in "王李张刘陈杨黄赵吴周" for given in "伟芳娜敏静丽强磊军洋勇艳杰娟涛"
    ]
    found = Counter(detect_encoding(f"id,note\n1,{name}\n".encode("gbk"), "zh") for name in names)
    assert found.keys() == {"gb18030", None}
    assert found[None] < len(names) / 10
    assert detect_encoding("id,note\n1,陳麗華已還款\n".encode("big5"), "zh") == "big5hkscs"


@pytest.mark.parametrize(("text", "encoding"), [(CHINESE, "gb18030"), (POLISH, "cp1250")])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_first_byte_outside_ascii_may_come_late(read_saved, text, encoding, pack):
    lines = [json.dumps({"text": each}, ensure_ascii=False) for each in ["a" * 9000] * 100 + [text]]
    assert read_saved("a.jsonl", pack("\n".join(lines).encode(encoding))).texts[-1] == text


@pytest.mark.parametrize("before", range(-3, 1))
def test_a_character_may_lie_across_two_blocks(before):
    text = "a" * (HEAD_BYTES + before) + "喆" + "b" * HEAD_BYTES + CHINESE
    assert InputFile.of_bytes(text.encode("gbk"), "a.txt", language="zh").read_text() == text


@pytest.mark.parametrize("language", [None, "zh", "pl"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_unicode_is_read_in_any_language(encoding, language):
    text = STYLE[:999] + CHINESE + "中文字符串的" * 9 + POLISH
    assert InputFile.of_bytes(text.encode(encoding), "a.txt", language=language).read_text() == text
