"""A model tells the text that it cannot read. All people are invented."""

from pathlib import Path

import pytest

import spanwright
from spanwright.errors import UsageError
from spanwright.languages.encodings import LEGACY_ENCODINGS, encodings_of
from spanwright.languages.identify import language_of
from spanwright.model.readability import UnreadableError
from spanwright.text.tokens import tokenize

EXAMPLES = Path(__file__).parents[2] / "examples"
CHINESE = (EXAMPLES / "judgment.txt").read_text("utf-8")
TRADITIONAL = "原告陳麗華主張被告劉國棟積欠貨款，經催討後仍未清償，爰依買賣關係提起本件訴訟。"
ENGLISH = "Martin Okafor of Leeds told the court that he had lent the money to his sister in March. "
POLISH = "Powód Michał Wróbel mieszka w Łodzi i żąda od pozwanej zapłaty, która nie została uiszczona. "
GERMAN = "Der Kläger Jonas Brandt wohnt in Bremen und verlangt von der Beklagten die Zahlung des Preises. "
JAPANESE = "原告の山田花子は、被告に対して貸金の返還を求めたが、被告はこれに応じなかった。"
KOREAN = "원고 김하늘은 피고에게 대여금의 반환을 청구하였으나 피고는 이에 응하지 않았다."
NUMBERS = "id,year,amount,total\n" + "A17,2021,3500.00,12%\n" * 50


@pytest.fixture(scope="module")
def chinese():
    return spanwright.load("zh-judgments")


@pytest.fixture(scope="module")
def english():
    return spanwright.train(EXAMPLES / "harbour", set={"training.report": False})


def misread(text, written, read):
    return text.encode(written, "ignore").decode(read, "replace")


def test_a_model_knows_its_language(chinese, english, tmp_path):
    english.save(tmp_path / "model")
    assert (chinese.language, spanwright.load(tmp_path / "model").language) == ("zh", "en")


def test_a_stated_language_is_a_code():
    keys = {"training.report": False, "training.gold_epochs": 1}
    assert spanwright.train(EXAMPLES / "harbour", set=keys | {"language": "en-GB"}).language == "en"
    with pytest.raises(UsageError, match="ISO 639"):
        spanwright.train(EXAMPLES / "harbour", set={"language": "English"})


@pytest.mark.parametrize(
    ("texts", "code"),
    [([POLISH], "pl"), ([GERMAN], "de"), ([JAPANESE], "ja"), ([ENGLISH, POLISH], None), ([NUMBERS], None)],
)
def test_the_language_is_named_only_where_it_is_plain(texts, code):
    assert language_of([tokenize(text) for text in texts]) == code


def test_chardet_knows_every_encoding():
    import chardet

    for language in LEGACY_ENCODINGS:
        assert (
            chardet.detect("zażółć".encode(), include_encodings=encodings_of(language))["encoding"] == "utf-8"
        )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ENGLISH, "Latin script, and the model was trained on Chinese"),
        ("Martin Okafor,13900000001\nAda Thorne,13900000002", "Latin"),
        *((name, "Latin") for name in ("John Smith", "7,JOHN SMITH", "Okafor, Martin", "J. O'Brien")),
        (NUMBERS + "John Smith", "Latin"),
        ("Иван Петров", "Cyrillic"),
        *((f"1\n{misread(name, 'gbk', 'utf-8')}\n1391", "encoding") for name in ("肖强", "叶伟", "陆平")),
        (POLISH, "Latin"),
        (JAPANESE, "Kana"),
        (KOREAN, "Hangul"),
        *((misread(CHINESE, "gbk", read), "encoding") for read in ("big5", "cp1252", "cp949", "utf-16-le")),
        (misread(CHINESE, "utf-8", "gbk"), "encoding"),
        (misread(CHINESE, "gbk", "utf-8"), "garbled"),
        (CHINESE * 20 + ENGLISH * 15 + CHINESE, "characters .* to .* Latin"),
        (CHINESE * 20 + misread(CHINESE[:80], "utf-8", "gbk") + CHINESE, "characters .* to "),
    ],
    ids=lambda value: str(len(value)),
)
def test_the_chinese_model_refuses(chinese, text, cause):
    with pytest.raises(UnreadableError, match=cause):
        chinese.check_readable(text)


@pytest.mark.parametrize(
    "text",
    ["", "昝彧翀,13900000001", "iPhone 13 Pro Max", NUMBERS, TRADITIONAL, CHINESE + ENGLISH * 4 + CHINESE],
    ids=len,
)
def test_the_chinese_model_reads(chinese, text):
    chinese.check_readable(text)


@pytest.mark.parametrize("text", [POLISH, GERMAN, CHINESE, POLISH.upper() * 5], ids=len)
def test_a_small_english_model_refuses(english, text):
    with pytest.raises(UnreadableError):
        english.check_readable(text)


@pytest.mark.parametrize(
    "text", [ENGLISH, ENGLISH.upper() * 5, NUMBERS, "Michał Wróbel,Łódź,unpaid\n" * 30], ids=len
)
def test_a_small_english_model_reads(english, text):
    english.check_readable(text)


def test_garbled_accents_are_refused_among_sound_words(english):
    text = ENGLISH + "Her friends were Zoë Müller and José Peña."
    english.check_readable(text)
    with pytest.raises(UnreadableError, match="garbled"):
        english.check_readable(misread(text, "utf-8", "cp1252"))
