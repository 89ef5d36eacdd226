"""What ``redact --ray`` does with its tasks, with a stand-in for Ray. ``test_ray`` has the real one."""

import os
import shutil
import tempfile
import warnings
from contextlib import chdir
from pathlib import Path

import pytest

import spanwright
from spanwright.batch import cluster, redaction
from spanwright.errors import SpanwrightWarning, UsageError

pytestmark = pytest.mark.usefixtures("small_pieces")
REDACT = ("redact", "zh-judgments", "cases.jsonl", "-o", "out")
ON_RAY = (*REDACT, "--ray", "auto")


def taken(*folders):
    """Read and remove all that is in these folders."""
    files = {path: path.read_bytes() for each in folders for path in Path(each).rglob("*") if path.is_file()}
    for each in folders:
        shutil.rmtree(each)
    return files


def messages(err):
    return [line for line in err.splitlines() if not line.startswith("Redacted")]


def test_workers_that_see_only_the_work_folder_and_die_once_change_nothing(cli, mixed, ray_in_turn):
    done = set()

    def on_another_node(task):
        mixed.rename("unseen")
        with chdir("state"):
            reply = task()
        Path("unseen").rename(mixed)
        if task.args[1] not in done and len(done) < 12:
            done.add(task.args[1])
            raise ray_in_turn.WorkerCrashedError
        return reply

    (mixed / "case").mkdir()
    for name in ("wide.jsonl", "rows.csv"):
        (mixed / name).rename(mixed / "case" / name)
    for name in ("plain.jsonl", "windows.jsonl", "more.zip"):
        (mixed / name).unlink()
    table = (mixed / "table.parquet").absolute()
    Path("fixes.csv").write_text(f"action,text,document\nmask,十日内,{table}\n", "utf-8")
    command = ("redact", "zh-judgments", mixed, "-o", "out", "--case-folders", "--corrections", "fixes.csv")
    command += ("--report", "private/r.html", "--table", "private/t.csv")
    here = cli(*command)
    assert "十日内" not in next(iter(spanwright.read_documents("out/table.parquet"))).text
    expected = taken("out", "private", "state")

    ray_in_turn.around = on_another_node
    there = cli(*command, "--ray", "auto")
    assert (there.status, messages(there.err)) == (1, messages(here.err))
    assert taken("out", "private", "state") == expected
    paths = [each for each in ray_in_turn.carried if each != spanwright.__version__]
    assert all(each.isascii() and ".work/run-" in each for each in paths)


def test_a_batch_that_kills_its_workers_stops_the_run_and_one_machine_goes_on(cli, cases, ray_in_turn):
    def dying(task):
        if Path(task.args[1]).name == "4":
            raise ray_in_turn.WorkerCrashedError
        return task()

    cases(24)
    cli(*REDACT)
    expected = taken("out", "state")
    ray_in_turn.around = dying
    status, _, err = cli(*ON_RAY, "--jobs", 1)
    assert (status, "died on cases.jsonl after line" in err, Path("out").exists()) == (1, True, False)
    assert (ray_in_turn.most_running, list(Path("state").rglob("run-*"))) == (1, [])
    assert "of them in an earlier run" in cli(*REDACT).err
    assert taken("out", "state") == expected


def test_a_fault_in_a_worker_tells_no_text_and_ends_the_other_tasks(
    forked, cli, cases, ray_in_turn, monkeypatch
):
    def faulty(redactor, source, *_, **__):
        for number in (1, 2):
            os.write(number, source.read_bytes())
        with tempfile.NamedTemporaryFile() as file:
            warnings.warn(f"Kept in {file.name}", SpanwrightWarning, stacklevel=1)
        raise KeyError(source.read_text())

    cases(24)
    monkeypatch.setattr(redaction, "redact_file", faulty)
    status, err = forked(*ON_RAY)
    assert (status, "A worker failed with KeyError" in err, "in faulty" in err) == (1, True, True)
    assert ("梧桐" in err, f"Warning: Kept in {Path('state').absolute()}" in err) == (False, True)
    assert not [path for path in Path().rglob("*") if path.is_file() and path.name != "cases.jsonl"]

    monkeypatch.setattr(ray_in_turn, "wait", lambda tasks, **_: (tasks[:1], tasks[1:]))
    cli(*ON_RAY)
    assert len(ray_in_turn.cancelled) == 3


def test_a_node_that_is_set_up_wrongly_is_named(cli, cases, ray_in_turn, monkeypatch):
    cases(10)
    ray_in_turn.around = lambda task: Path(task.args[1]).unlink() or task()
    status, _, err = cli(*ON_RAY)
    assert (status, "Set XDG_STATE_HOME" in err) == (2, True)
    monkeypatch.setattr(cluster, "_own_version", lambda: "0.1.0")
    status, _, err = cli(*ON_RAY)
    assert (status, "another version of Spanwright" in err, Path("out").exists()) == (2, True, False)


@pytest.mark.parametrize("how", [{"jobs": 2}, {"ray": "auto"}])
def test_the_library_does_what_the_command_does(cli, cases, ray_in_turn, how):
    cases(12)
    err = cli(*REDACT).err
    expected = taken("out", "state")
    summary = spanwright.redact(spanwright.load("zh-judgments"), "cases.jsonl", "out", **how)
    assert (taken("out", "state"), summary.describe() in err) == (expected, True)
    assert bool(ray_in_turn.carried) == ("ray" in how)
    with pytest.raises(UsageError, match="are for files"):
        spanwright.redact("zh-judgments", "原告陈望舒。", **how)


def test_an_outside_model_is_opened_on_the_workers_and_must_be_the_same(cli, ray_in_turn):
    def save(*names):
        pipeline = pytest.importorskip("spacy").blank("en")
        pipeline.add_pipe("entity_ruler").add_patterns([{"label": "WHO", "pattern": each} for each in names])
        pipeline.to_disk("pipeline")

    def elsewhere(task):
        with chdir("state"):
            return task()

    save("Tamsin Orrell")
    Path("a.txt").write_text("The court then heard from Tamsin Orrell about the lease of the house.")
    command = ("redact", "spacy:pipeline", "a.txt", "-o", "out", "--label", "WHO=PERSON", "--ray", "auto")
    ray_in_turn.around = elsewhere
    assert cli(*command).status == 0
    [text] = taken("out").values()
    assert (text.startswith(b"The court then heard"), b"Orrell" in text) == (True, False)

    ray_in_turn.around = lambda task: save("Nobody Else") or task()
    status, _, err = cli(*command)
    assert (status, "another version of the model" in err, Path("out").exists()) == (2, True, False)
