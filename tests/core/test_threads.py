"""How many cores a process takes."""

import multiprocessing
import os

import pytest

from spanwright.io import threads


@pytest.fixture(autouse=True)
def eight_cores(monkeypatch, tmp_path):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(threads, "_CONTAINER_QUOTA", tmp_path / "cpu.max")
    monkeypatch.setattr(threads, "_is_own_limit", False)


@pytest.mark.parametrize(("quota", "count"), [("max 100000", 8), ("150000 100000", 2), ("1600000 100000", 8)])
def test_a_containers_quota_counts(quota, count):
    threads._CONTAINER_QUOTA.write_text(f"{quota}\n")
    assert threads.usable_cores() == count


@pytest.mark.parametrize(("asked", "count"), [(None, 8), ("1", 1), ("3", 3), ("99", 8), ("0", 8), ("", 8)])
def test_the_users_limit_counts_and_the_commands_own_does_not(asked, count):
    os.environ.update({} if asked is None else {"OMP_NUM_THREADS": asked})
    threads.use_one_thread()
    assert threads.usable_cores() == count


def cores_and_sizes():
    return threads.usable_cores(), list(threads.on_cores(abs, range(-30, 0)))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_worker_has_one_thread_of_its_own():
    sizes = list(range(30, 0, -1))
    assert cores_and_sizes() == (8, sizes)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(cores_and_sizes).get(60) == (1, sizes)
