import pytest

from spanwright.knowledge.gazetteers.files import Entry, read_entries


@pytest.mark.parametrize(("name", "separator"), [("a.tsv", "\t"), ("a.csv", ","), ("a.txt", "\t")])
def test_the_label_title_is_not_taken_for_a_header(tmp_path, name, separator):
    titles = ["Cicha woda", "Stara droga", "Zielony dzwon"]
    (tmp_path / name).write_text("".join(f"TITLE{separator}{title}\n" for title in titles), "utf-8")
    assert list(read_entries(tmp_path / name)) == [Entry("TITLE", title) for title in titles]


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.jsonl.gz"])
def test_a_list_is_not_written_under_another_formats_name(cli, tmp_path, name):
    result = cli("gazetteer", "--class", "film", "--lang", "pl", "--dump", "x.json", "-o", tmp_path / name)
    assert result.status == 2
    assert "Name it .txt" in result.err
