import json
import multiprocessing
import os
import random
import signal
import sys
from pathlib import Path

import pytest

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
