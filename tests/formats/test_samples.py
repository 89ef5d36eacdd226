"""Real files of each tool, and judgments as they are downloaded."""

import pytest

from spanwright.knowledge.gazetteers.files import read_entries

# Documents, spans and errors.
COUNTS = {
    "brat": (4, 49, 0),
    "ccl": (3, 48, 0),
    "conll2003": (6, 28, 0),
    "conlleval/output.txt": (40, 459, 0),
    "conllu": (21, 47, 0),
    "doccano": (6, 8, 1),
    "enamex": (1, 13, 0),
    "kpwr-iob": (4, 20, 0),
    "label-studio": (5, 48, 1),  # One example's span is not in its text.
    "prodigy": (65, 48, 0),
    "spacy/demo.spacy": (1, 1, 0),
    "spacy/indian-legal-dev.spacy": (1074, 3028, 0),
    "webanno-tsv3": (6, 33, 0),
}


@pytest.mark.parametrize("name", COUNTS)
def test_labelled_samples(data, read, name):
    result = read(data / "formats" / name)
    assert (len(result.documents), len(result.entities), len(result.errors)) == COUNTS[name]
    assert all(text == text.strip() for text, _ in result.entities) or name.endswith(".spacy")


def test_judgments(data, read):
    folder = data / "formats" / "judgments"
    result = read([path for path in folder.iterdir() if path.suffix != ".md"])
    assert len(result.documents) == 40
    assert all("法院" in text and "<div" not in text and "\ufffd" not in text for text in result.texts)
    failed = sorted(error.removeprefix(f"{folder}/").partition(".")[0] for error in result.errors)
    assert failed == ["wenshu_api_1", "wenshu_api_2", "wenshu_crawl"]
    joined = read(folder / "wenshu_crawl.csv", text_fields=("record", "fact", "reason", "result", "ending"))
    assert joined.documents
    assert not joined.errors


def test_the_same_judgment_reads_the_same_in_two_formats(data, read):
    for pair in (("civil_1.doc", "civil_utf8_1.txt"), ("ruling_1.docx", "gbk_2.txt")):
        first, second = read([data / "formats" / "judgments" / name for name in pair]).texts
        assert list(filter(str.isalnum, first)) == list(filter(str.isalnum, second))


def test_word_files_that_cannot_be_read_say_why(data, read_saved):
    content = (data / "formats" / "judgments" / "civil_2.doc").read_bytes()
    binary = content.replace(b"<html>", b"\xec\xa5\xc1\x00\x00\x00", 1)
    assert "Save it as .docx" in read_saved("a.doc", binary).errors[0]
    assert "truncated" in read_saved("b.doc", content[:9000]).errors[0]
    # An encrypted .docx is the same container around a stream of another name.
    start = content.index("WordDocument".encode("utf-16-le"))
    entry = "EncryptedPackage".encode("utf-16-le").ljust(64, b"\0") + b"\x22\0"
    assert "encrypted" in read_saved("c.docx", content[:start] + entry + content[start + 66 :]).errors[0]


def test_patterns(data):
    for name, count in (("countries", 60), ("fashion_brands", 100)):
        entries = list(read_entries(data / "formats" / "spacy" / f"{name}_patterns.jsonl"))
        assert len(entries) == count
        assert all(entry.label and entry.text for entry in entries)
