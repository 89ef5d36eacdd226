import csv
import gzip
import json
import multiprocessing
import os
import random
import signal
import sys
import zipfile
from contextlib import nullcontext
from datetime import datetime
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pyarrow
import pyarrow.parquet
import pytest

from spanwright.batch import redaction, sharded_tagging
from spanwright.batch.ray_session import Session
from spanwright.cli.app import main

SURNAMES, GIVEN_NAMES = (
    "陈刘赵孙周吴郑何林沈",
    ["望舒", "青禾", "远山", "晚舟", "明远", "海峰", "立群", "思齐"],
)


def invented_judgment(number):
    chance = random.Random(number)
    plaintiff, defendant = (surname + chance.choice(GIVEN_NAMES) for surname in chance.sample(SURNAMES, 2))
    return (
        f"临江市青山区人民法院\n民事判决书\n（2020）苏0199民初{number}号\n"
        f"原告：{plaintiff}，男，住临江市青山区梧桐路{number}号，电话139{number:08}。\n"
        f"被告：{defendant}，女，汉族。\n"
        f"判决如下：被告{defendant}于十日内归还原告{plaintiff}借款{number}元。\n"
    )


@pytest.fixture(autouse=True)
def in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture
def small_pieces(monkeypatch):
    """So that a few kilobytes are a long file."""
    monkeypatch.setattr("spanwright.formats.chunks._LEAST_BYTES", 1500)
    for module in ("io.files", "formats.chunks"):
        monkeypatch.setattr(f"spanwright.{module}.HEAD_BYTES", 3000)


@pytest.fixture
def judgments():
    return lambda count: [invented_judgment(number) for number in range(1, count + 1)]


@pytest.fixture
def cases(judgments):
    """Write cases.jsonl, whose line 7 is broken and whose records have no ids."""

    def write(count=40):
        lines = [
            json.dumps({"text": text, "n": n}, ensure_ascii=False) for n, text in enumerate(judgments(count))
        ]
        lines[6] = '{"text": "cut short'
        Path("cases.jsonl").write_text("\n".join(lines) + "\n", "utf-8")
        return Path("cases.jsonl")

    return write


@pytest.fixture
def mixed(cases, judgments):
    """A folder with every way in which an input is cut, carried or read."""
    lines, texts, folder = cases(16).read_text("utf-8"), judgments(16), Path("in")
    folder.mkdir()
    (folder / "plain.jsonl").write_text(lines, "utf-8")
    (folder / "windows.jsonl").write_bytes(lines.replace("\n", "\r\n\r").encode("gb18030"))
    (folder / "wide.jsonl").write_text(lines, "utf-16")
    (folder / "packed.jsonl.gz").write_bytes(gzip.compress(lines.strip().encode("utf-8-sig")))
    with (folder / "rows.csv").open("w", encoding="utf-8-sig", newline="") as stream:
        csv.writer(stream).writerows([["id", "text"], *enumerate(texts), [1, 2, 3]])
    table = {"text": texts, "filed": [datetime(2020, 5, 6, 7)] * 16}
    pyarrow.parquet.write_table(pyarrow.table(table), folder / "table.parquet", compression="none")
    (folder / "damaged.docx").write_bytes(b"PK\x03\x04 cut short")
    (folder / f"{texts[0].split('原告：')[1][:3]}.txt").write_text("收据一张。", "utf-8")
    with zipfile.ZipFile(folder / "more.zip", "w") as archive:
        archive.writestr("a.jsonl", lines)
        archive.write(folder / "table.parquet", "b.parquet")
        archive.writestr("c.txt", texts[1])
    return folder


class RayInTurn:
    """Stands in for Ray. It does each task in this process when it is awaited, the newest first."""

    class RayError(Exception):
        pass

    class WorkerCrashedError(RayError):
        pass

    exceptions = SimpleNamespace(
        RayError=RayError,
        **dict.fromkeys(
            ["WorkerCrashedError", "OutOfMemoryError", "NodeDiedError", "LocalRayletDiedError"],
            WorkerCrashedError,
        ),
    )

    def __init__(self):
        self.carried, self.cancelled, self.most_running = [], [], 0
        self.around = lambda task: task()  # A test replaces it, to be the node that a task runs on.

    def remote(self, **options):
        return lambda function: SimpleNamespace(remote=lambda *arguments: partial(function, *arguments))

    def cluster_resources(self):
        return {"CPU": 2.0}

    def wait(self, tasks, **options):
        self.most_running = max(self.most_running, len(tasks))
        return tasks[-1:], tasks[:-1]

    def get(self, task):
        self.carried += [*task.args, reply := self.around(task)]
        return reply

    def cancel(self, task, force):
        self.cancelled.append(task)


@pytest.fixture
def ray_in_turn(monkeypatch):
    ray = RayInTurn()
    for module in (redaction, sharded_tagging):
        monkeypatch.setattr(module, "connected", lambda address, jobs: nullcontext(Session(ray, jobs)))
    return ray


@pytest.fixture
def forked(capfd):
    """Run the command in a copy of this process, which may be killed. ``before`` runs there first."""
    started = []

    def run(*arguments, before=lambda: None):
        def child():
            os.setsid()
            # A shell starts a background job, such as `make test &`, with Ctrl-C ignored.
            signal.signal(signal.SIGINT, signal.default_int_handler)
            sys.stdout, sys.stderr = (os.fdopen(os.dup(number), "w") for number in (1, 2))
            before()
            main([str(argument) for argument in arguments])

        process = multiprocessing.get_context("fork").Process(target=child)
        started.append(process)
        process.start()
        process.join(120)
        assert process.exitcode is not None, "it hangs"
        return process.exitcode, capfd.readouterr().err

    yield run
    for process in started:
        process.kill()
