"""Ray runs in other processes, on loopback alone, with a home folder of its own."""

import json
import os
import pickle
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import nullcontext, suppress
from ipaddress import ip_address
from pathlib import Path
from unittest.mock import MagicMock

import msgspec
import psutil
import pyarrow
import pytest

import spanwright
from spanwright.batch import cluster, shards
from spanwright.batch import tagger as tagger_module

TWO_NODES = """
import sys
from spanwright.batch.ray_session import on_this_machine_alone

with on_this_machine_alone():
    from ray.cluster_utils import Cluster

    cluster = Cluster()
    for _ in range(2):
        cluster.add_node(num_cpus=1, resources={"TPU": 0}, include_dashboard=False, wait=False)
    cluster.wait_for_nodes(timeout=float(sys.argv[1]))
print(cluster.address, flush=True)
sys.stdin.read()
cluster.shutdown()
"""
TAG = ("tag", "zh-judgments", "cases.jsonl")
PATIENCE = 400  # Seconds. It only ends a test that hangs.


@pytest.fixture
def environment():
    # A short path, since Ray keeps sockets there.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        own = {"HOME": home, "RAY_TMPDIR": home, "RAY_USAGE_STATS_ENABLED": "0"}
        # Other programs' use of memory must not make Ray kill its workers.
        own["RAY_memory_monitor_refresh_ms"] = "0"
        yield os.environ | own | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}


@pytest.fixture
def two_nodes(environment):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [sys.executable, "-c", TWO_NODES, str(PATIENCE)], env=environment, **pipes
    ) as nodes:
        address = next(line for line in nodes.stdout if line.startswith("127.0.0.1:"))
        yield address.strip(), psutil.Process(nodes.pid)


def started(environment, *arguments, under_uv=False):
    command, shell = [sys.executable, "-m", "spanwright", *TAG, *arguments], None
    if under_uv:  # Ray knows uv by the command line of a parent. Here a shell has that command line.
        Path("run").write_text('"$@"; exit $?')
        command, shell = ["uv", "run", *command], "/bin/sh"
    return subprocess.Popen(command, executable=shell, env=environment, stderr=subprocess.PIPE, text=True)


def joined(folder):
    return b"".join(path.read_bytes() for path in sorted(Path(folder).glob("part-*")))


def writers(root):
    """The processes under this one that are in the middle of a shard."""
    for process in root.children(recursive=True):
        with suppress(psutil.Error):
            if any("/run-" in file.path for file in process.open_files()):
                yield process


def assert_on_loopback(root):
    addresses = set()
    for process in root.children(recursive=True):
        with suppress(psutil.Error):
            assert "dashboard.py" not in " ".join(process.cmdline())
            ends = (end for each in process.net_connections() for end in (each.laddr, each.raddr) if end)
            addresses |= {end.ip.removeprefix("::ffff:") for end in ends}
    assert addresses
    assert all(ip_address(each).is_loopback for each in addresses), addresses


def test_the_private_method_of_ray_is_replaced_only_for_the_start(environment):
    script = """
import inspect
from ray._private.node import Node
from spanwright.batch.ray_session import on_this_machine_alone

assert "self.start_api_server(" in inspect.getsource(Node.start_head_processes)
original = Node.start_api_server
with on_this_machine_alone():
    assert Node.start_api_server is not original
assert Node.start_api_server is original
"""
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)


def test_two_nodes_finish_though_a_worker_is_killed(cli, cases, environment, two_nodes):
    address, nodes = two_nodes
    cases(6000)
    expected = cli(*TAG).out.encode()
    by_node, killed, deadline = {}, None, time.monotonic() + PATIENCE
    with started(environment, "-o", "out", "--ray", address, "--jobs", "2") as run:
        # The first writer is held until the other node writes too, however late that one starts.
        while len(by_node) < 2 and run.poll() is None and time.monotonic() < deadline:
            for worker in writers(nodes):
                by_node[worker.ppid()] = worker
                if not killed:
                    (killed := worker).suspend()
            time.sleep(0.05)
        try:
            if killed:
                killed.kill()
            assert_on_loopback(nodes)
            err = run.communicate(timeout=PATIENCE)[1]
        finally:
            run.kill()
    assert (run.returncode, len(by_node)) == (1, 2), err
    assert (err.count("Error: cases.jsonl, line 7"), "Tagged 5,999 documents" in err) == (1, True)
    assert len(list(Path("out").glob("part-*.jsonl"))) > 4
    assert joined("out") == expected


def test_a_local_ray_uploads_nothing_under_uv_and_joins_its_shards(cli, cases, environment):
    cases(1000)
    del environment["RAY_USAGE_STATS_ENABLED"], environment["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"]
    with started(environment, "-o", "out.jsonl", "--ray", "local", "--jobs", "1", under_uv=True) as run:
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
def without_ray(cli, monkeypatch):
    """The command with the workers' functions called in turn, to test what is done with shards."""

    def mapped(ray, given, function, fn_constructor_args=None, compute=None):
        call = function(*fn_constructor_args) if fn_constructor_args else function
        rows = (call({"shard": json.dumps(msgspec.to_builtins(shard))}) for shard in given)
        return ((row["number"], json.loads(row["result"])) for row in rows)

    monkeypatch.setattr(cluster, "_mapped", mapped)
    monkeypatch.setattr(cluster, "connected", lambda *_: nullcontext(MagicMock()))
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


def test_an_input_that_is_away_for_a_while_loses_nothing(cli, cases, without_ray, monkeypatch):
    def unmounted(folder, shard, work, write=shards.ShardFolder.write):
        path.rename("away")
        outcome = write(folder, shard, work)
        Path("away").rename(path)
        return outcome

    path = cases(20)
    more = shutil.copy(path, "more.jsonl")
    with monkeypatch.context() as for_now:
        for_now.setattr(shards.ShardFolder, "write", unmounted)
        assert "no such file" in without_ray(more).err
    without_ray(more)
    expected = cli(*TAG, more).out.encode()
    assert joined("out") == expected
    path.unlink()
    assert ("earlier work is kept" in without_ray(more).err, joined("out")) == (True, expected)


def test_a_shard_that_kills_its_workers_is_given_up_and_the_rest_go_on(cases, without_ray, monkeypatch):
    def after_deaths(folder, shard, work, write=shards.ShardFolder.write):
        for attempt in range(4 if shard.number == 1 else 3):
            (folder.scratch / f"{shard.number}-{attempt}").mkdir()
        return write(folder, shard, work)

    cases(30)
    monkeypatch.setattr(shards.ShardFolder, "write", after_deaths)
    assert "died on cases.jsonl after line" in without_ray().err
    assert sorted(path.stem[-1] for path in Path("out").glob("part-*"))[:2] == ["0", "2"]
    assert not Path("out/.spanwright/finished").exists()


def test_a_worker_that_cannot_see_the_output_says_so(cases, without_ray, monkeypatch):
    def elsewhere(folder, shard, work, write=shards.ShardFolder.write):
        shutil.rmtree(folder.scratch)
        return write(folder, shard, work)

    cases(10)
    monkeypatch.setattr(shards.ShardFolder, "write", elsewhere)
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
