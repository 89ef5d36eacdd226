import gzip
import io
import json

import pytest
import typer
from typer.testing import CliRunner

from spanwright.cli.convert import convert
from spanwright.errors import InputError, SpanwrightWarning, UsageError
from spanwright.formats import write_documents
from spanwright.formats.documents import text
from spanwright.formats.options import Tally
from spanwright.text.document import Document, Span

app = typer.Typer()
app.command()(convert)


def run(*arguments, stdin=None):
    return CliRunner().invoke(app, list(map(str, arguments)), input=stdin, catch_exceptions=False)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_standard_input_is_recognised(pack):
    result = run("-", stdin=pack('{"text": "王小明", "label": [[0, 3, "PERSON"]], "year": 1}\n'.encode()))
    span = {"start": 0, "end": 3, "label": "PERSON", "text": "王小明", "score": None, "source": None}
    assert json.loads(result.stdout) == {"id": "stdin:1", "text": "王小明", "spans": [span], "year": 1}


def test_from_overrides_what_is_recognised(save):
    path = save("a.xml", "<t>Lato</t>")
    assert run(path, "--to", "text").stdout == "[Lato TITLE]\n"
    assert run(path, "--from", "text", "--to", "text").stdout == "<t>Lato</t>\n"


def test_one_bad_input_gives_status_1_and_the_rest(save, tmp_path):
    result = run(tmp_path / "gone.txt", save("a.txt", "good"))
    assert (result.exit_code, json.loads(result.stdout)["text"]) == (1, "good")
    assert "gone.txt" in result.stderr


def test_nested_and_discontinuous_spans_share_one_warning(save):
    save("a.ann", "T1\tPER 0 4;11 14\tAnna Lis\nT2\tPER 7 14\tJan Lis\n")
    for format in ("jsonl", "enamex"):
        with pytest.warns(SpanwrightWarning, match="Discontinuous.*: 1; Nested.*: 1") as caught:
            run(save("a.txt", "Anna i Jan Lis"), "--to", format)
        assert len(caught) == 1


def test_a_failed_run_leaves_the_old_output(save, tmp_path):
    def failing():
        yield Document("a")
        raise InputError("no")

    output = save("out.jsonl", "old")
    assert run(tmp_path / "gone.txt", "-o", output).exit_code == 1
    with pytest.raises(InputError):
        write_documents(failing(), output)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_an_input_is_never_overwritten(save, tmp_path):
    source = save("in/a.jsonl", '{"text": "a"}\n')
    (tmp_path / "soft.jsonl").symlink_to(source)
    (tmp_path / "hard.jsonl").hardlink_to(source)
    for output in (source, tmp_path / "soft.jsonl", tmp_path / "hard.jsonl"):
        for given in (source, source.parent):
            with pytest.raises(UsageError, match="input"):
                run(given, "-o", output)
    assert source.read_text() == '{"text": "a"}\n'


@pytest.mark.parametrize(
    "arguments", [("--to", "pdf"), ("--from", "x"), ("--encoding", "x"), ("--to", "brat")]
)
def test_wrong_usage(save, arguments):
    with pytest.raises(UsageError, match=arguments[1]):
        run(save("a.txt", "a"), *arguments)


def test_json_lines_are_not_written_under_a_spreadsheets_name(save, tmp_path):
    with pytest.raises(UsageError, match="xlsx"):
        run(save("a.txt", "a"), "-o", tmp_path / "a.xls")


def test_a_command_never_reads_its_own_standard_output(save, monkeypatch):
    source = save("in/a.jsonl", '{"text": "a"}\n')
    with source.open("a") as appended:
        monkeypatch.setattr("sys.stdout", appended)
        for given in (source, source.parent):
            with pytest.raises(UsageError, match="Standard output goes to the input"):
                convert([given])
    assert source.read_text() == '{"text": "a"}\n'


def test_a_full_disk_behind_standard_output(save, monkeypatch):
    class Full(io.BytesIO):
        def write(self, data):
            raise OSError(28, "No space left on device")

    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(Full()))
    with pytest.raises(UsageError, match="No space left"):
        convert([save("a.txt", "a")])


def test_a_terminal_gets_colour_and_none_of_the_texts_control_codes(monkeypatch):
    class Terminal(io.BytesIO):
        def isatty(self):
            return True

    monkeypatch.delenv("NO_COLOR", raising=False)
    text.write([Document("Anna\x1b[2J", (Span(0, 4, "PER", "Anna"),))], terminal := Terminal(), Tally())
    assert b"mAnna\x1b[22;7m PER \x1b[0m" in terminal.getvalue()
    assert b"\x1b[2J" not in terminal.getvalue()
