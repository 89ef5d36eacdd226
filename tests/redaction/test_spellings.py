"""A known name goes in its other spellings, and a party's name goes whole."""

import pytest


@pytest.mark.parametrize(
    ("name", "spelling"),
    [
        ("Liam O'Rourke", "Liam O’Rourke"),
        ("Liam O’Rourke", "LIAM OʼROURKE"),
        ("Liam O'Rourke", "ORourke"),
        ("Griffin Stoffel", "Griﬃn Stoﬀel"),
        ("Işık Yıldırım", "IŞIK YILDIRIM"),
        ("İlkin Çelik", "ILKIN CELIK"),
        ("Jonas Weiß", "JONAS WEISS"),
        ("Jürgen Müller", "Juergen Mueller"),
        ("Νίκος Παππάς", "ΝΙΚΟΣ ΠΑΠΠΑΣ"),
        ("Martin Okafor", "𝐌𝐚𝐫𝐭𝐢𝐧 Oka\u00adfor"),
        ("Martin Okafor", "Okafor, Martin"),
        ("Wei Ng", "Ng, Wei"),
        ("黄小龙", "⻩⼩⻰"),
        ("马长青", "⻢⻓⻘"),
        ("陈望舒", "陈\U000e0100望\ufe00舒"),
        ("陈望舒", "陈\u034f望\u3164舒"),
        ("陈望舒", "陳望舒"),
        ("陈望舒", "Chen Wangshu"),
        ("陈望舒", "CHEN WANG-SHU"),
        ("陈望舒", "Wangshu Chen"),
        ("陈望舒", "chenwangshu"),
        ("曾乐", "Zeng Yue"),
        ("吕娜", "Lu Na"),
        ("欧阳望舒", "Ouyang, Wangshu"),
    ],
)
def test_another_spelling_gets_the_same_mask(redact, name, spelling):
    redacted = redact(f"本院查明，{name}已付款。落款为{spelling}。", name, style="placeholder")
    assert redacted == "本院查明，[PERSON_1]已付款。落款为[PERSON_1]。"


def test_a_word_that_reads_like_a_name_stays(redact):
    assert redact("李讷在line上留言。", "李讷") == "李某在line上留言。"


def test_patterns_read_radicals_as_characters(redact):
    assert redact("被告：⻩⼩⻰，男，1990年1⽉2⽇出⽣。") == "被告：黄某，男，××××年××月××日出⽣。"


@pytest.mark.parametrize(
    ("name", "mask"),
    [
        ("阿不都热合曼阿不都克热木", "阿某"),
        ("乌兰其其格道尔吉苏荣扎布", "乌某"),
        ("阿不都热合曼阿不都克热木·买买提·艾力·吐尔逊·玉山", "阿某"),
        ("Okafor, Martin", "O"),
        ("Martin Okafor Jr.", "M"),
        ("Martin Okafor, Jr.", "M"),
        ("María de los Ángeles Ruiz de la Torre y Vega", "M"),
        ("van der Berg", "V"),
        ("Иван Петров", "И"),
        ("佐藤さくら", "佐某"),
    ],
)
def test_a_partys_name_goes_whole(redact, name, mask):
    redacted = redact(f"被告：{name}，男，农民。经查，{name}借款。")
    assert redacted.replace(".", "") == f"被告：{mask}，男，农民。经查，{mask}借款。"


def test_a_given_name_goes_where_it_stands_for_the_person(redact):
    text = "林晚舟与王建设签订建设合同，负责开发、建设。他写道：“晚舟，钱给建设哥。”"
    expected = "林某与王某签订建设合同，负责开发、建设。他写道：“林某，钱给王某哥。”"
    assert redact(text, "林晚舟", "王建设") == expected
