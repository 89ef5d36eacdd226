"""Ray runs in other processes, on loopback alone, with a home folder of its own."""

import json
import os
import pickle
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager, suppress
from ipaddress import ip_address
from pathlib import Path
from typing import NamedTuple

import psutil
import pyarrow
import pyarrow.parquet
import pytest

import spanwright
from spanwright.batch import shards
from spanwright.batch import tagger as tagger_module

TWO_NODES = """
import sys
from spanwright.batch.ray_session import on_this_machine_alone

with on_this_machine_alone():
    from ray.cluster_utils import Cluster

    cluster, failures = Cluster(), 0
    while len(cluster.list_all_nodes()) < 2:
        try:
            cluster.add_node(num_cpus=1, resources={"TPU": 0}, include_dashboard=False, wait=False)
        except Exception:  # On a busy machine a node may never register. Ray raises no narrower type.
            if (failures := failures + 1) == 5:
                raise
    cluster.wait_for_nodes(timeout=float(sys.argv[1]))
print(cluster.address, flush=True)
sys.stdin.read()
cluster.shutdown()
"""
TAG = ("tag", "zh-judgments", "cases.jsonl")
PATIENCE = 400  # Seconds. It only ends a test that hangs.


@contextmanager
def own_home():
    # A short path, since Ray keeps sockets there.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        own = {"HOME": home, "RAY_TMPDIR": home, "TMPDIR": home, "RAY_USAGE_STATS_ENABLED": "0"}
        # Other programs' use of memory must not make Ray kill its workers.
        own["RAY_memory_monitor_refresh_ms"] = "0"
        # Nor must their use of the processor make it take a slow start or answer for a death.
        own["RAY_worker_register_timeout_seconds"], own["RAY_raylet_start_wait_time_s"] = str(PATIENCE), "60"
        own["RAY_health_check_timeout_ms"] = own["RAY_agent_register_timeout_ms"] = str(1000 * PATIENCE)
        yield own | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}


@pytest.fixture
def environment():
    with own_home() as own:
        yield os.environ | own


class Nodes(NamedTuple):
    address: str
    root: psutil.Process
    own: dict[str, str]


@pytest.fixture(scope="module")
def two_nodes():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [sys.executable, "-c", TWO_NODES, str(PATIENCE)]
    with (
        own_home() as own,
        subprocess.Popen(command, env=os.environ | own, cwd=own["HOME"], **pipes) as nodes,
    ):
        address = next(line for line in nodes.stdout if line.startswith("127.0.0.1:"))
        yield Nodes(address.strip(), psutil.Process(nodes.pid), own)


def started(environment, *arguments, under_uv=False):
    command, shell = [sys.executable, "-m", "spanwright", *arguments], None
    if under_uv:  # Ray knows uv by the command line of a parent. Here a shell has that command line.
        Path("run").write_text('"$@"; exit $?')
        command, shell = ["uv", "run", *command], "/bin/sh"
    return subprocess.Popen(command, executable=shell, env=environment, stderr=subprocess.PIPE, text=True)


def joined(folder):
    return b"".join(path.read_bytes() for path in sorted(Path(folder).glob("part-*")))


def is_writing(worker, pattern):
    with suppress(psutil.Error):
        return any(re.search(pattern, file.path) and file.mode != "r" for file in worker.open_files())
    return False


def run_with_a_killed_worker(nodes, written, *command):
    """Kill a worker while it has open a file that matches ``written``, once both nodes have worked."""
    by_node, held, deadline = set(), None, time.monotonic() + PATIENCE
    with started(os.environ | nodes.own, *command, "--ray", nodes.address) as run:
        try:
            # The first writer is held until the other node works too, however late that one starts.
            while (not held or len(by_node) < 2) and run.poll() is None and time.monotonic() < deadline:
                for worker in nodes.root.children(recursive=True):
                    with suppress(psutil.Error, IndexError):
                        if worker.cmdline()[0].startswith("ray::_do"):
                            by_node.add(worker.ppid())
                            if not held and is_writing(worker, written):
                                worker.suspend()
                                held = worker if is_writing(worker, written) else worker.resume()
                time.sleep(0.02)
            if held:
                held.kill()
            assert_on_loopback(nodes.root)
            err = run.communicate(timeout=PATIENCE)[1]
        finally:
            run.kill()
    assert (bool(held), len(by_node)) == (True, 2), err
    return run.returncode, err


def assert_on_loopback(root):
    addresses = set()
    for process in root.children(recursive=True):
        with suppress(psutil.Error):
            assert "dashboard.py" not in " ".join(process.cmdline())
            ends = (end for each in process.net_connections() for end in (each.laddr, each.raddr) if end)
            addresses |= {end.ip.removeprefix("::ffff:") for end in ends}
    assert addresses
    assert all(ip_address(each).is_loopback for each in addresses), addresses


def test_rays_internals_are_as_expected_and_replaced_only_for_the_start(environment):
    script = """
import inspect
from ray._private import ray_constants, worker
from ray._private.node import Node
from spanwright.batch.ray_session import on_this_machine_alone

assert "self.start_api_server(" in inspect.getsource(Node.start_head_processes)
assert "entrypoint=ray._private.utils.get_entrypoint_name()" in inspect.getsource(worker)
assert "if ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV" in inspect.getsource(worker)
original = Node.start_api_server
assert ray_constants.ENABLE_RAY_CLUSTER  # As in a program that has imported Ray by itself.
with on_this_machine_alone():
    assert Node.start_api_server is not original
    assert not ray_constants.ENABLE_RAY_CLUSTER
assert Node.start_api_server is original
"""
    environment["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "1"
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)


def test_two_nodes_tag_though_a_worker_is_killed(cli, cases, two_nodes):
    cases(4000)
    expected = cli(*TAG).out.encode()
    status, err = run_with_a_killed_worker(two_nodes, r"/run-.*\.part$", *TAG, "-o", "out", "--jobs", "2")
    assert status == 1
    assert (err.count("Error: cases.jsonl, line 7"), "Tagged 3,999 documents" in err) == (1, True)
    assert len(list(Path("out").glob("part-*.jsonl"))) > 4
    assert joined("out") == expected


def test_two_nodes_redact_though_a_worker_is_killed_and_keep_no_name(
    cli, cases, judgments, two_nodes, tmp_path
):
    def made():
        paths = [*Path("out").rglob("*"), *state.rglob("*"), Path("r.html"), Path("t.csv")]
        return {path: path.read_bytes() for path in paths if path.is_file()}

    texts = judgments(150)
    names = {text.split("原告：")[1][:3] for text in texts}
    state, folder = tmp_path / "state", Path(f"{min(names)}案")
    folder.mkdir()
    os.chdir(folder)  # The working folder has a name in it too.
    for case in ("first", "second"):
        (folder / case).mkdir(parents=True)
    cases(150).rename(folder / "cases.jsonl")
    pyarrow.parquet.write_table(pyarrow.table({"text": texts}), folder / "table.parquet")
    for number, text in enumerate(texts[:6]):
        (folder / ("first", "second")[number % 2] / f"{max(names)}{number}.txt").write_text(text, "utf-8")
    Path("fixes.csv").write_text(
        f"action,text,document\nmask,十日内,{folder.absolute()}/table.parquet\n", "utf-8"
    )
    command = [
        "redact",
        "zh-judgments",
        str(folder),
        "-o",
        "out",
        "--case-folders",
        "--corrections",
        "fixes.csv",
    ]
    command += ["--report", "r.html", "--table", "t.csv"]
    here, expected = cli(*command), made()
    for each in ("out", state):
        shutil.rmtree(each)

    status, err = run_with_a_killed_worker(two_nodes, r"\.work/[^/]*(\.part|[0-9a-f]{32})$", *command)
    assert (status, made()) == (1, expected)
    said = [
        [line for line in each.splitlines() if not line.startswith("Redacted")] for each in (err, here.err)
    ]
    assert said[0] == said[1]
    left = [path.read_bytes() for path in Path(two_nodes.own["HOME"]).rglob("*") if path.is_file()]
    assert len(left) > 10
    # As they are, as JSON escapes them, and as Ray's own messages do.
    for word in (word.encode() for word in (*names, "梧桐路", "13900000001")):
        octal = "".join(f"\\{byte:o}" for byte in word).encode()
        spellings = (word, json.dumps(word.decode())[1:-1].encode(), octal)
        assert not any(spelling in content for spelling in spellings for content in left)


def test_a_local_ray_uploads_nothing_under_uv_and_joins_its_shards(cli, cases, environment):
    cases(1000)
    del environment["RAY_USAGE_STATS_ENABLED"], environment["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"]
    with started(environment, *TAG, "-o", "out.jsonl", "--ray", "local", "--jobs", "1", under_uv=True) as run:
        while run.poll() is None and not list(Path().glob(".*.shards/.spanwright/run-*")):
            time.sleep(0.05)
        assert_on_loopback(psutil.Process(run.pid))
        err = run.stderr.read()
    assert list(Path(environment["HOME"]).rglob("raylet.out"))
    assert not list(Path(environment["HOME"]).rglob("_ray_pkg_*"))
    assert Path("out.jsonl").read_text("utf-8") == cli(*TAG).out
    assert (run.returncode, err.count("Error"), "Tagged 999 documents" in err) == (1, 1, True)
    assert not list(Path().glob(".*"))


@pytest.fixture
def without_ray(cli, ray_in_turn, monkeypatch):
    """The command with the workers' functions called in turn, to test what is done with shards."""
    monkeypatch.setattr(shards, "_LEAST_BYTES", 3000)
    return lambda *more: cli(*TAG, "-o", "out", "--ray", "local", *more)


def test_only_missing_or_changed_shards_are_done_again(cli, cases, without_ray):
    def times():
        return {path.name: path.stat().st_mtime_ns for path in Path("out").glob("part-*")}

    path = cases(60)
    without_ray()
    before = times()
    assert "59 documents, 59 of them in an earlier run" in without_ray().err
    Path("out/part-00001.jsonl").unlink()
    path.write_bytes(path.read_bytes().replace("借款60元".encode(), "借款61元".encode()))
    assert "Earlier shards removed: 1" in without_ray().err
    assert {name for name, _ in times().items() - before.items()} == {"part-00001.jsonl", max(before)}
    assert joined("out") == cli(*TAG).out.encode()

    cases(20)
    without_ray("--to", "parquet")
    assert {path.suffix for path in Path("out").glob("part-*")} == {".parquet"}
    assert len(list(spanwright.read_documents("out"))) == 19
    before = times()
    path.unlink()
    assert (without_ray().status, times()) == (1, before)


def test_an_input_that_is_away_for_a_while_loses_nothing(cli, cases, without_ray, ray_in_turn, monkeypatch):
    def unmounted(task):
        if not pickle.loads(Path(task.args[1]).read_bytes()).key:  # It is only being surveyed.
            return task()
        path.rename("away")
        outcome = task()
        Path("away").rename(path)
        return outcome

    path = cases(20)
    more = shutil.copy(path, "more.jsonl")
    with monkeypatch.context() as for_now:
        for_now.setattr(ray_in_turn, "around", unmounted)
        assert "no such file" in without_ray(more).err
    without_ray(more)
    expected = cli(*TAG, more).out.encode()
    assert joined("out") == expected
    path.unlink()
    assert ("earlier work is kept" in without_ray(more).err, joined("out")) == (True, expected)


def test_a_shard_that_kills_its_workers_is_given_up_and_the_rest_go_on(cases, without_ray, ray_in_turn):
    attempts = Counter()

    def dying(task):
        shard = pickle.loads(Path(task.args[1]).read_bytes())
        attempts[shard.key] += 1
        if shard.key and (shard.number == 1 or attempts[shard.key] < 4):
            raise ray_in_turn.WorkerCrashedError
        return task()

    cases(30)
    ray_in_turn.around = dying
    assert "died on cases.jsonl after line" in without_ray().err
    assert sorted(path.stem[-1] for path in Path("out").glob("part-*"))[:2] == ["0", "2"]
    assert not Path("out/.spanwright/finished").exists()


def test_a_worker_that_cannot_see_the_output_says_so(cases, without_ray, ray_in_turn):
    cases(10)
    ray_in_turn.around = lambda task: shutil.rmtree(Path(task.args[1]).parent) or task()
    status, _, err = without_ray()
    assert (status, "every node" in err) == (2, True)


def test_wrong_usage(cli, cases):
    cases(10)
    Path("mine").mkdir()
    Path("mine/notes.txt").touch()
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        for more, message in [
            (("--ray", "local"), "Name a folder"),
            (("--ray", "local", "-o", "mine"), "holds no shards"),
            (("-", "--ray", "local", "-o", "out"), "cannot be a pipe"),
            (("--ray", "locl", "-o", "out"), "Give local, auto"),
            (("--ray", f"127.0.0.1:{unused.getsockname()[1]}", "-o", "out"), "no Ray is there"),
        ]:
            status, _, err = cli(*TAG, *more)
            assert (status, message in err, Path("out").exists()) == (2, True, False)


def test_the_batch_function_on_arrow_loads_its_model_once(judgments, monkeypatch):
    model, loads = spanwright.load("zh-judgments"), []
    monkeypatch.setattr(tagger_module, "load", lambda name: loads.append(name) or model)
    sent = pickle.dumps(spanwright.BatchTagger("zh-judgments", text_column="正文"))  # As Spark sends it.
    texts = [*judgments(2), None]
    for _ in range(2):
        [batch] = pickle.loads(sent)([pyarrow.record_batch({"n": [1, 2, 3], "正文": texts})])
    assert loads == ["zh-judgments"]
    assert batch.to_pylist() == [
        {"n": n, "正文": text, "spans": [span._asdict() for span in model(text or "").spans], "error": None}
        for n, text in enumerate(texts, 1)
    ]
    [batch] = pickle.loads(sent)([pyarrow.record_batch({"正文": [5, None]})])
    assert [(row["spans"], bool(row["error"])) for row in batch.to_pylist()] == [(None, True), ([], False)]
