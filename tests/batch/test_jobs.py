"""Any number of jobs gives what reading and tagging the documents one by one gives."""

import csv
import gzip
import json
import os
import re
import signal
import struct
import subprocess
import sys
import time
from multiprocessing.connection import Connection
from pathlib import Path

import psutil
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

import spanwright
from spanwright import Document, Span
from spanwright.apps.redaction import Redactor, redact_files
from spanwright.batch import redaction, tagging
from spanwright.batch.journal import Journal
from spanwright.formats.tables.json_records import parse, to_line
from spanwright.formats.tables.records import to_json
from spanwright.io import pool

pytestmark = pytest.mark.usefixtures("small_pieces")
HARBOUR = Path(__file__).parents[2] / "examples" / "harbour"


@pytest.fixture(scope="module")
def model():
    return spanwright.load("zh-judgments")


def one_by_one(model, inputs, output, to=None):
    errors = []
    documents = spanwright.read_documents(inputs, on_error=errors.append)
    spanwright.write_documents(map(model, documents), output, to)
    return [f"Error: {error}" for error in errors]


def errors_in(err):
    return [line for line in err.splitlines() if line.startswith("Error")]


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def write_csv(path, rows, encoding):
    with Path(path).open("w", encoding=encoding, newline="") as stream:
        csv.writer(stream).writerows(rows)


@pytest.mark.parametrize("name", ["out.jsonl", "out.jsonl.gz", "out.csv"])
def test_tag(cli, model, mixed, name):
    (mixed / "brat.txt").write_text("原告陈望舒。", "utf-8")
    (mixed / "brat.ann").write_text("T1\tPERSON 0 99\t陈\n", "utf-8")
    errors, written = one_by_one(model, mixed, f"expected-{name}"), []
    for jobs in (1, 3):
        status, _, err = cli("tag", "zh-judgments", mixed, "-o", name, "--jobs", jobs)
        assert (status, errors_in(err)) == (1, errors)
        assert "characters a second. Failed: 8." in err
        written.append(Path(name).read_bytes())
    assert written[0] == written[1]
    unpack = gzip.decompress if name.endswith(".gz") else bytes
    assert unpack(written[0]) == unpack(Path(f"expected-{name}").read_bytes())
    assert not list(Path().glob(".*"))


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_standard_input_to_standard_output(cli, model, cases, monkeypatch, start):
    monkeypatch.setattr(pool, "_START", start)
    one_by_one(model, cases(), "expected.jsonl")
    with Path("cases.jsonl").open() as stream:
        monkeypatch.setattr(sys, "stdin", stream)
        _, out, _ = cli("tag", "zh-judgments", "-", "--jobs", 2)
    assert out == Path("expected.jsonl").read_text("utf-8").replace('"cases.jsonl:', '"stdin:')


def test_the_lines_before_a_gzip_breaks_off_are_tagged_but_not_published(cli, cases):
    packed = gzip.compress(cases(200).read_bytes(), compresslevel=0)
    Path("short.jsonl.gz").write_bytes(packed[: len(packed) // 2])
    status, out, err = cli("tag", "zh-judgments", "short.jsonl.gz", "--jobs", 2)
    assert (status, out.count("\n")) == (1, packed[: len(packed) // 2].count(b"}\n"))
    assert "truncated" in err
    Path("short.jsonl.gz").write_bytes(packed[:20_000])
    assert cli("redact", "zh-judgments", "short.jsonl.gz", "-o", "out", "--jobs", 2).status == 1
    assert contents("out") == {}


def test_redact_with_its_report_and_table(cli, model, mixed):
    summary = redact_files(Redactor(model), mixed, "out", report=Path("r.html"), table=Path("t.csv"))

    def made():
        files = contents("out") | {name: Path(name).read_bytes() for name in ("r.html", "t.csv")}
        return files | {"packed.jsonl.gz": gzip.decompress(files["packed.jsonl.gz"])}

    expected, published = made(), []
    assert sum(name.endswith("某.txt") for name in expected) == 1
    for jobs in (1, 3):
        more = ("--report", "r.html", "--table", "t.csv", "--jobs", jobs)
        status, _, err = cli("redact", "zh-judgments", mixed, "-o", "out", *more)
        assert (status, made()) == (1, expected)
        assert errors_in(err) == [f"Error: {error}" for each in summary.results for error in each.errors]
        assert summary.describe() in err
        published.append(contents("out"))
    assert published[0] == published[1]


def test_a_parquet_file_comes_out_of_its_chunks_as_it_would_whole(cli, model, judgments, monkeypatch):
    for module in ("rows", "chunks"):
        monkeypatch.setattr(f"spanwright.formats.tables.parquet.{module}.WRITTEN_ROWS", 7)
    texts = judgments(20)
    plaintiff = texts[0].split("原告：")[1][:3]
    Path("fixes.csv").write_text('action,text,document\nwithhold,sealed,"in.parquet, row 18"\n')
    columns = {
        "text": texts,
        "note": [None] * 19 + [f"x{plaintiff}x"],
        "court": pyarrow.array(["青山", "临江"] * 10).dictionary_encode(),
        "parties": [[{"name": plaintiff, "phone": 13912345678}]] * 3 + [[]] * 17,
        "scan": [b"picture"] * 20,
        "filed": pyarrow.array(range(20), pyarrow.timestamp("ns", "UTC")),
    }
    pyarrow.parquet.write_table(pyarrow.table(columns), "in.parquet", compression="none", row_group_size=9)
    summary = redact_files(Redactor(model, corrections="fixes.csv"), "in.parquet", "whole")
    _, _, err = cli(
        "redact", "zh-judgments", "in.parquet", "-o", "cut", "--jobs", 2, "--corrections", "fixes.csv"
    )
    assert contents("cut") == contents("whole")
    assert summary.describe().replace("whole", "cut") in err
    assert "Withheld: in.parquet, row 18" in err
    rows = pyarrow.parquet.read_table("cut/in.parquet").to_pylist()
    assert (len(rows), plaintiff in str(rows)) == (19, False)


def test_a_parquet_file_that_is_damaged_halfway_is_not_published(cli, judgments, monkeypatch):
    monkeypatch.setattr("spanwright.formats.tables.parquet.chunks.READ_ROWS", 10)
    table = pyarrow.table({"text": judgments(40)})
    pyarrow.parquet.write_table(table, "in.parquet", compression="none", row_group_size=20)
    start = pyarrow.parquet.read_metadata("in.parquet").row_group(1).column(0).dictionary_page_offset
    with Path("in.parquet").open("r+b") as file:
        file.seek(start)
        file.write(b"\xff" * 50)
    status, _, err = cli("redact", "zh-judgments", "in.parquet", "-o", "out", "--jobs", 2)
    assert (status, err.count("damaged"), contents("out")) == (1, 1, {})


def test_annotate_with_its_table_of_sources(cli):
    one, three = (cli("annotate", HARBOUR, "--jobs", jobs) for jobs in (1, 3))
    assert one.out == three.out
    assert one.out.count("\n") == 24
    assert one.err.partition("Sources on 24")[2] == three.err.partition("Sources on 24")[2] != ""


@pytest.mark.parametrize(
    ("command", "work", "name"),
    [
        ("tag", tagging.Tagging, "cases.jsonl"),
        ("redact", redaction.Redacting, "cases.jsonl"),
        ("redact", redaction.Redacting, "cases.csv"),
        ("redact", redaction.Redacting, "cases.parquet"),
        ("redact", redaction.Redacting, "folder"),
    ],
)
def test_one_input_uses_all_the_jobs(cli, cases, judgments, monkeypatch, command, work, name):
    cases(16)
    write_csv("cases.csv", [["id", "text"], *enumerate(judgments(16))], "utf-8")
    pyarrow.parquet.write_table(pyarrow.table({"text": judgments(16)}), "cases.parquet", compression="none")
    Path("folder").mkdir()
    for number, text in enumerate(judgments(12)):
        Path(f"folder/{number}.txt").write_text(text, "utf-8")
    original, deadline = work.__call__, time.monotonic() + 30

    def once_all_are_busy(self, parts):
        Path(f"worker-{os.getpid()}").touch()
        while len(list(Path().glob("worker-*"))) < 3:
            assert time.monotonic() < deadline
            time.sleep(0.01)
        return original(self, parts)

    monkeypatch.setattr(work, "__call__", once_all_are_busy)
    cli(command, "zh-judgments", name, "-o", "out", "--jobs", 3)
    assert len(list(Path().glob("worker-*"))) == 3


def test_only_a_few_pieces_are_read_ahead():
    read = []
    pieces = (read.append(number) or next(tagging.pack([])) for number in range(100))
    ahead = [len(read) - done for done, _ in enumerate(pool.in_order(len, pieces, 2))]
    assert (len(ahead), max(ahead) <= 8) == (100, True)


@pytest.mark.parametrize("while_sending", [False, True])
def test_a_worker_that_dies_is_a_message_and_no_hang(forked, cases, monkeypatch, while_sending):
    def send_half(connection, data):
        os.write(connection.fileno(), struct.pack("!i", len(data)) + bytes(data[:10]))
        os.kill(os.getpid(), signal.SIGKILL)

    def die(self, parts):
        if not while_sending:
            os.kill(os.getpid(), signal.SIGKILL)
        Connection._send_bytes = send_half

    monkeypatch.setattr(tagging.Tagging, "__call__", die)
    status, err = forked("tag", "zh-judgments", cases(), "-o", "out.jsonl", "--jobs", 2)
    assert (status, Path("out.jsonl").exists()) == (1, False)
    assert "A worker process died. The work stopped at cases.jsonl" in err
    assert "Traceback" not in err


def test_workers_end_with_a_killed_parent(forked, cases, monkeypatch):
    def die(*_):
        Path("workers").write_text(json.dumps([each.pid for each in psutil.Process().children()]))
        os.kill(os.getpid(), signal.SIGKILL)

    def is_running(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    monkeypatch.setattr(Journal, "record", die)
    forked("tag", "zh-judgments", cases(), "-o", "out.jsonl", "--jobs", 3)
    workers, deadline = json.loads(Path("workers").read_text()), time.monotonic() + 20
    assert len(workers) == 3
    while any(map(is_running, workers)):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_closed_streams_and_a_broken_pipe(forked, cases):
    def break_the_pipe():
        reader, writer = os.pipe()
        os.close(reader)
        sys.stdout = os.fdopen(writer, "w")

    for name, before, expected, message in [
        ("-", lambda: setattr(sys, "stdin", None), 1, "standard input: it is closed"),
        (cases(), lambda: setattr(sys, "stdout", None), 2, "Standard output is closed"),
        (cases(), break_the_pipe, 1, ""),
    ]:
        status, err = forked("tag", "zh-judgments", name, "--jobs", 2, before=before)
        assert (status, message in err, "Traceback" in err) == (expected, True, False)


def test_progress_tells_the_rate_and_how_much_is_left(cli, cases, monkeypatch):
    monkeypatch.setattr("spanwright.cli.display._SECONDS_IN_A_LOG", 0)
    err = cli("tag", "zh-judgments", cases(), "-o", "out.jsonl").err
    done = [int(each) for each in re.findall(r"documents, [\d,]+ characters a second, (\d+)% done", err)]
    assert len(done) > 3
    assert done == sorted(set(done))


def test_no_library_starts_threads_before_they_are_limited():
    code = "import sys, spanwright.cli.app, spanwright.io.pool; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


TEXTS = st.text(st.characters() | st.just("\ud800"), max_size=8)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.just(10**30) | st.floats() | st.datetimes() | TEXTS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXTS, inner, max_size=2),
    max_leaves=4,
)


@given(TEXTS, st.dictionaries(TEXTS | st.just("id"), VALUES, max_size=3), st.none() | TEXTS)
def test_the_fast_json_agrees_with_the_standard_library(text, fields, role):
    document = Document(text, (Span(0, 1, "X", text[:1], 0.5, None, role),), 7, fields)
    expected = json.loads(to_json(document.to_dict()))
    assert json.loads(to_line(document)) == parse(to_line(document).decode(), "a line") == expected
