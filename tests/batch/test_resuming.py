"""A run that is stopped loses nothing, and the same command does only the rest."""

import errno
import json
import os
import re
import resource
import shutil
import signal
import stat
from pathlib import Path

import pytest

from spanwright.apps.redaction.publishing import ledger
from spanwright.batch import journal, redaction, tagging
from spanwright.batch.journal import Journal
from spanwright.io.files import InputFile
from spanwright.model.loading import locate

pytestmark = pytest.mark.usefixtures("small_pieces")
HARBOUR = Path(__file__).parents[2] / "examples" / "harbour"
TAG = ("tag", "zh-judgments", "cases.jsonl", "-o", "out/tagged.jsonl")
REDACT = ("redact", "zh-judgments", "cases.jsonl", "-o", "out")


def contents(folder="out"):
    return {str(path): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def reused(err):
    found = re.search(r"(\d+) of them in an earlier run", err)
    return int(found[1]) if found else 0


def after_pieces(count, stop):
    def arrange():
        record, seen = Journal.record, []

        def record_and_stop(*arguments):
            record(*arguments)
            seen.append(1)
            if len(seen) == count:
                stop()

        Journal.record = record_and_stop

    return arrange


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def ctrl_c():
    os.killpg(0, signal.SIGINT)  # The run has a session of its own.


def fill_the_disk():
    """Files grow no further. What the work has kept so far is longer than what the command prints."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (2500, 2500))


@pytest.fixture
def finished(cli):
    """What a command writes if nothing stops it."""

    def run(*command):
        cli(*command)
        written = contents()
        shutil.rmtree("out")
        return written

    return run


@pytest.fixture
def pieces_done(monkeypatch):
    done = []
    for work in (tagging.Tagging, redaction.Redacting):
        monkeypatch.setattr(work, "__call__", lambda *both, call=work.__call__: done.append(1) or call(*both))
    return done


@pytest.mark.parametrize("command", [TAG, (*TAG, "--to", "conll"), REDACT], ids=["tag", "conll", "redact"])
@pytest.mark.parametrize(
    ("stop", "jobs", "expected_status"),
    [(kill, 1, -9), (kill, 2, -9), (ctrl_c, 2, 130), (fill_the_disk, 1, 2)],
)
def test_the_same_command_does_the_rest(
    cli, forked, cases, finished, pieces_done, command, stop, jobs, expected_status
):
    cases(24)
    expected, pieces = finished(*command), len(pieces_done)
    status, err = forked(*command, "--jobs", jobs, before=after_pieces(2, stop))
    assert (status, "Traceback" in err) == (expected_status, False)
    assert not list(Path("out").glob("[!.]*"))

    pieces_done.clear()
    status, _, err = cli(*command)
    assert (status, contents(), len(pieces_done)) == (1, expected, pieces - 2)
    assert reused(err)
    assert err.count("cases.jsonl, line 7") == 1
    assert not list(Path().rglob("*.work"))


def test_annotate_goes_on_unless_its_lists_have_changed(cli, forked, finished):
    shutil.copytree(HARBOUR, "harbour")
    command = ("annotate", "harbour", "-o", "out/raw.jsonl")
    table = cli(*command).err.partition("Sources on")[2]
    expected = finished(*command)
    forked(*command, before=after_pieces(1, kill))
    err = cli(*command).err
    assert (reused(err) > 0, contents(), err.partition("Sources on")[2]) == (True, expected, table)

    forked(*command, before=after_pieces(1, kill))
    Path("harbour/vessels.txt").write_text("Grey Heron\n")
    assert "have changed" in cli(*command).err


@pytest.mark.parametrize("command", [TAG, REDACT], ids=["tag", "redact"])
def test_a_change_that_keeps_the_inputs_size_and_time_is_noticed(cli, forked, cases, finished, command):
    path = cases(24)
    forked(*command, before=after_pieces(3, kill))
    before = path.stat()
    path.write_bytes(path.read_bytes().replace("借款9元".encode(), "借款8元".encode()))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    err, written = cli(*command).err, contents()
    assert "The input has changed" in err
    assert 0 < reused(err) < 9
    assert written == finished(*command)


def test_another_model_or_option_starts_afresh(cli, forked, cases):
    cases(24)
    shutil.copytree(locate("zh-judgments"), "model")
    command = ("tag", "model", *TAG[2:])
    forked(*command, before=after_pieces(2, kill))
    assert not reused(cli(*command, "--id-field", "n").err)

    forked(*command, before=after_pieces(2, kill))
    with Path("model/model.json").open("a") as description:
        description.write("\n")
    err = cli(*command).err
    assert ("have changed" in err, reused(err)) == (True, 0)


@pytest.mark.parametrize(
    ("name", "addition"),
    [("base.toml", "[identifiers.sum]\npattern = '借款\\d+元'\n"), ("fixes.csv", "mask,十日内\n")],
)
def test_a_changed_policy_or_correction_holds_for_all_documents(cli, forked, cases, name, addition):
    cases(24)
    Path("base.toml").write_text('extends = "strict"\n')
    Path("own.toml").write_text('extends = "base.toml"\n')
    Path("fixes.csv").write_text("action,text\nkeep,马蹄\n", "utf-8")
    command = (*REDACT, "--policy", "own.toml", "--corrections", "fixes.csv")
    forked(*command, before=after_pieces(2, kill))
    with Path(name).open("a", encoding="utf-8") as stream:
        stream.write(addition)
    assert not reused(cli(*command).err)
    assert ("借款" if name == "base.toml" else "十日内") not in Path("out/cases.jsonl").read_text("utf-8")


@pytest.mark.parametrize(("command", "name"), [(TAG, "log"), (TAG, "data"), (REDACT, "?" * 32)])
def test_work_that_a_crash_tore_is_done_again(cli, forked, cases, finished, command, name):
    cases(24)
    expected = finished(*command)
    forked(*command, before=after_pieces(3, kill))
    torn = next(Path().rglob(f"*.work/{name}"))
    torn.write_bytes(torn.read_bytes()[:-20] + bytes(5))
    cli(*command)
    assert contents() == expected


def test_redactions_work_is_private_and_apart_from_the_output(cli, forked, cases, monkeypatch):
    cases(24)
    forked(*REDACT, "--report", "r.html", before=after_pieces(2, kill))
    assert sorted(path.name for path in Path().iterdir()) == ["cases.jsonl", "state"]
    [work] = Path("state").rglob("*.work")
    assert stat.S_IMODE(work.stat().st_mode) == 0o700

    monkeypatch.setenv("XDG_STATE_HOME", str(Path("out/state").absolute()))
    assert "cannot be taken up again" in forked(*REDACT, before=after_pieces(2, ctrl_c))[1]
    assert not contents()


def test_a_run_killed_while_it_publishes_can_be_corrected(cli, forked, judgments):
    Path("in").mkdir()
    for number, text in enumerate(judgments(3)):
        Path(f"in/{number}-2020-0506.txt").write_text(text, "utf-8")

    def kill_in_the_second_copy():
        move = Path.replace
        Path.replace = lambda *both: kill() if "out/0-2020-0506.txt" in contents() else move(*both)

    command = ("redact", "zh-judgments", "in", "-o", "out")
    assert forked(*command, before=kill_in_the_second_copy)[0] == -9
    assert "out/0-2020-0506.txt" in contents()
    Path("fixes.csv").write_text("action,text,replacement\nmask,2020-0506,x\n", "utf-8")
    assert cli(*command, "--corrections", "fixes.csv").status == 0
    assert sorted(contents()) == [f"out/{number}-x.txt" for number in range(3)]


def test_a_table_with_more_cases_than_the_ledger_keeps_is_still_known_again(cli, judgments, monkeypatch):
    def published(texts):
        Path("cases.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
        cli(*REDACT)
        return sorted(path.name for path in Path("out").iterdir())

    monkeypatch.setattr(ledger, "_MOST_CASES", 8)
    texts = judgments(60)
    published(texts[:29])
    [entry] = ledger.Ledger(Path("out"), Path("out")).entries.values()
    assert len(entry.cases) == 8
    assert published(texts[:30]) == ["cases.jsonl"]
    assert published(texts[59:]) == ["cases (2).jsonl", "cases.jsonl"]


def test_a_finished_command_writes_the_same_again_and_failures_replace_nothing(cli, cases):
    cases(12)
    cli(*TAG)
    Path(TAG[-1]).chmod(0o600)
    expected = contents()
    assert (reused(cli(*TAG).err), contents()) == (0, expected)
    assert stat.S_IMODE(Path(TAG[-1]).stat().st_mode) == 0o600
    Path("cases.jsonl").unlink()
    assert (cli(*TAG).status, contents()) == (1, expected)


@pytest.mark.parametrize("command", [TAG, REDACT], ids=["tag", "redact"])
def test_an_input_that_is_missing_for_once_costs_no_work(cli, forked, cases, command):
    path = cases(24)
    command = (*command, "never-there.txt", shutil.copy(path, "more.jsonl"))
    forked(*command, before=after_pieces(2, kill))
    path.rename("away")
    status, _, err = cli(*command)
    assert (status, "no such file" in err) == (1, True)
    Path("away").rename(path)
    assert reused(cli(*command).err)


def test_two_runs_do_not_write_one_output(cli, cases, monkeypatch):
    monkeypatch.setattr(journal, "_LOCK_SECONDS", 0)
    output = Path(TAG[-1])
    cases(12)
    with journal.open_journal(tagging.hidden_beside(output, ".work"), "", output) as first:
        status, _, err = cli(*TAG)
        assert (status, "Another run" in err, first.data_path.exists()) == (2, True, True)


def test_a_full_disk_is_not_blamed_on_the_input(cases):
    with pytest.raises(OSError, match="No space"), InputFile.of_file(cases()).open():
        raise OSError(errno.ENOSPC, "No space left on device")
