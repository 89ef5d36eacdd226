"""A new format needs its own code and one line in the table, and nothing else."""

import json

import pytest

from spanwright import Document
from spanwright.formats.catalog import FORMATS
from spanwright.formats.editable import open_editable
from spanwright.formats.options import ReadOptions
from spanwright.formats.passages import Passage, Record
from spanwright.formats.protocol import Format
from spanwright.formats.reader import results, split
from spanwright.io.files import InputFile, numbered_lines

BULLET = "~ "


def read(source, options, tally):
    with source.open_text() as stream:
        for number, line in numbered_lines(stream, source.name, source.lines_before + 1):
            yield Document(line.removeprefix(BULLET).rstrip("\n"), id=number)


def write(documents, stream, tally):
    for document in documents:
        stream.write(f"{BULLET}{document.text}\n".encode())


def edit(source, options, output):
    for document in read(source, options, None):
        yield (record := Record(source.name, document, Passage.of("text", document.text)))
        if not record.dropped:
            write([Document(record.main.edited)], output.stream, None)


@pytest.fixture(autouse=True)
def _bullets(monkeypatch):
    def detect(source, options):
        return source.head_text.startswith(BULLET)

    format = Format((".bullets",), read, detect, write, edit, has_lines=lambda source: True)
    monkeypatch.setitem(FORMATS, "bullets", format)


def test_it_is_detected_read_and_written(cli, save, tmp_path):
    notes = save("notes.txt", "~ Ann left.\n~ Bo stayed.\n")
    lines = cli("convert", notes).out.splitlines()
    assert [json.loads(line)["text"] for line in lines] == ["Ann left.", "Bo stayed."]
    assert cli("convert", notes, "-o", tmp_path / "copy.bullets").status == 0
    assert (tmp_path / "copy.bullets").read_text() == notes.read_text()
    assert cli("convert", save("a.txt", "Cy"), "--to", "bullets").out == "~ Cy\n"


def test_it_is_edited_in_place(save, tmp_path):
    with (tmp_path / "out").open("wb") as stream:
        file = open_editable(save("a.bullets", "~ Ann left.\n"))
        file.rewrite(lambda record: record.main.replace(0, 3, "A."), stream)
    assert (tmp_path / "out").read_text() == "~ A. left.\n"


def test_it_is_shared_out_among_workers(save):
    chunks = list(split(InputFile.of_file(save("a.bullets", "~ Ann left.\n" * 9000)), ReadOptions()))
    assert len(chunks) > 1
    ids = [each.id for chunk in chunks for each in results(chunk.source(), chunk.options, None)]
    assert ids == list(range(1, 9001))
