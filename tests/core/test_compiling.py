"""Compiling kernels, and keeping them on disk, in a small package that is installed as ours is."""

import logging
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

from spanwright import kernels
from spanwright.cli.display import announce_compiling

STEP = """
from spanwright.kernels import kernel
from spanwright.sizes import SIZE

@kernel
def step(value):
    return value * SIZE + {extra}
"""
OUTER = """
from spanwright.kernels import kernel
from spanwright.step import step

@kernel
def outer(value):
    return step(value) + step(0)
"""
# Run in forks of one process, which has paid for Numba's start. Each prints its result and its compilations.
PROGRAM = """
import os, sys, numba
numba.njit(lambda: 1)()
for line in sys.stdin:
    for _ in range(count := int(line)):
        if not os.fork():
            try:
                from spanwright.outer import outer
                os.write(1, f"{outer(2)} {len(outer.stats.cache_misses)}\\n".encode())
            except BaseException as error:
                os.write(1, f"{type(error).__name__}\\n".encode())
            os._exit(0)
"""


class Installed:
    def __init__(self, folder, server):
        self.package, self.home, self._server = folder / "spanwright", folder / "home", server
        self.beside = self.package / "kernels" / "__pycache__"

    def run(self, processes=1):
        print(processes, file=self._server.stdin, flush=True)
        return sorted(self._server.stdout.readline().strip() for _ in range(processes))


@pytest.fixture(scope="module")
def _installed(tmp_path_factory):
    if not hasattr(os, "fork"):
        pytest.skip("needs fork")
    folder = tmp_path_factory.mktemp("installed")
    home = str(folder / "home")
    places = {"HOME": home, "XDG_CACHE_HOME": home, "NUMBA_CACHE_DIR": "", "PYTHONDONTWRITEBYTECODE": "1"}
    ours = Path(kernels.__file__).parent
    shutil.copytree(ours, folder / "spanwright" / "kernels", ignore=lambda *_: ["__pycache__"])
    (folder / "spanwright" / "__init__.py").touch()
    (folder / "spanwright" / "outer.py").write_text(OUTER)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [sys.executable, "-c", PROGRAM], env=os.environ | places, cwd=folder, **pipes
    ) as server:
        yield Installed(folder, server)


@pytest.fixture
def installed(_installed):
    for path in (_installed.beside, _installed.home):
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    (_installed.package / "sizes.py").write_text("SIZE = 10")
    (_installed.package / "step.py").write_text(STEP.format(extra=0))
    return _installed


def test_processes_that_start_together_compile_a_kernel_once(installed):
    assert installed.run(3) == ["20 0", "20 0", "20 1"]
    assert [path.name.partition("-")[0] for path in installed.beside.glob("*.kernel")] == ["outer"]


def test_an_upgrade_of_a_callee_or_a_constant_is_noticed_and_new_file_times_are_not(installed):
    assert installed.run() == ["20 1"]
    for path in installed.package.rglob("*"):
        os.utime(path, (1, 1))
    assert installed.run() == ["20 0"]
    (installed.package / "step.py").write_text(STEP.format(extra=1))
    assert installed.run() == ["22 1"]
    (installed.package / "sizes.py").write_text("SIZE = 100")
    assert installed.run() == ["202 1"]


def test_a_file_that_was_cut_short_is_made_again(installed):
    installed.run()
    [path] = installed.beside.glob("*.kernel")
    path.write_bytes(path.read_bytes()[:-100])
    assert installed.run() + installed.run() == ["20 1", "20 0"]


def test_kernels_are_kept_in_the_users_folder_or_else_not_at_all(installed):
    """Files stand where the folders would be made, which stops even the superuser."""
    installed.beside.touch()
    assert installed.run() + installed.run() == ["20 1", "20 0"]
    shutil.rmtree(installed.home)
    installed.home.touch()
    assert installed.run() + installed.run() == ["20 1", "20 1"]


def test_a_command_says_once_that_it_compiles_and_the_library_says_nothing(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(logging.getLogger("spanwright.kernels.cache"), "disabled", False)
    monkeypatch.setattr(logging.getLogger("spanwright.kernels"), "handlers", [])
    assert kernels.kernel(lambda: 1)() == 1
    assert capsys.readouterr() == ("", "")
    announce_compiling()
    assert kernels.kernel(lambda: 2)() + kernels.kernel(lambda: 3)() == 5
    out, err = capsys.readouterr()
    assert not out and err.count("\n") == 1 and "happens once" in err


def test_after_compiling_ahead_the_commands_need_no_other_kernel(tmp_path):
    program = """
import contextlib, sys
from spanwright.cli.app import main
from spanwright.kernels.cache import CacheEntry

def run(line):
    with contextlib.suppress(SystemExit):
        main(line.split())

run("compile")
CacheEntry.load = lambda entry: print("NEEDED", entry._name)
for line in sys.argv[1:]:
    run(line)
"""
    shutil.copytree(Path(__file__).parents[2] / "examples", tmp_path, dirs_exist_ok=True)
    lines = (
        "redact zh-judgments judgment.txt -o a",
        "redact en-judgments decision.txt -o b",
        "train harbour -o c",
    )
    done = subprocess.run(
        [sys.executable, "-c", program, *lines], cwd=tmp_path, capture_output=True, text=True
    )
    assert "NEEDED" not in done.stdout and all((tmp_path / name).exists() for name in "abc"), done.stderr


def test_an_inner_kernel_counts_no_references():
    """Numba's option for that is private. Without reference counts, making an array cannot compile."""
    with pytest.raises(Exception, match="NRT"):
        kernels.inner_kernel(lambda: np.empty(3).sum())()
