import errno
import subprocess
import sys

import pytest

from spanwright.errors import UsageError
from spanwright.io.atomic import atomic_folder, atomic_write, atomic_writes, clear_leftovers

KILLED = """
import os, pathlib, sys
from spanwright.io import atomic
path = pathlib.Path(sys.argv[1])
atomic.move_into_place = lambda *paths: os._exit(9)
with atomic.atomic_folder(path, replace=True) if path.is_dir() else atomic.atomic_write(path):
    pass
"""


def names(folder):
    return [path.name for path in folder.iterdir()]


def kill_a_write(path):
    assert subprocess.run([sys.executable, "-c", KILLED, path], check=False).returncode == 9


def test_the_next_write_clears_what_a_killed_one_left(tmp_path):
    kill_a_write(path := tmp_path / "out")
    assert names(tmp_path)
    with atomic_write(path) as stream:
        stream.write(b"new")
    assert (names(tmp_path), path.read_bytes()) == (["out"], b"new")


def test_a_folder_comes_back_after_a_kill_between_the_renames(tmp_path):
    with atomic_folder(path := tmp_path / "model") as folder:
        (folder / "old").touch()
    kill_a_write(path)
    clear_leftovers(path)
    assert (names(tmp_path), names(path)) == (["model"], ["old"])


def test_a_folder_with_files_is_replaced_only_when_asked(tmp_path):
    (path := tmp_path / "model").mkdir()
    (path / "old").touch()
    with pytest.raises(UsageError, match="not an empty folder"), atomic_folder(path):
        pass
    with atomic_folder(path, replace=True) as folder:
        (folder / "new").touch()
    assert (names(tmp_path), names(path)) == (["model"], ["new"])


def test_two_writes_at_once_do_not_mix(tmp_path):
    with atomic_write(path := tmp_path / "out") as outer:
        outer.write(b"outer")
        with atomic_write(path) as inner:
            inner.write(b"inner")
        assert path.read_bytes() == b"inner"
    assert (names(tmp_path), path.read_bytes()) == (["out"], b"outer")


def test_many_files_are_written_whole_and_keep_their_permissions(tmp_path, monkeypatch):
    def failing(stream):
        stream.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("spanwright.io.atomic._FILES_AT_ONCE", 2)
    paths = [tmp_path / name for name in ("private", "link", "a/b/new", "a/last")]
    paths[0].touch(0o600)
    paths[1].symlink_to(tmp_path / "linked")
    atomic_writes((path, lambda stream: stream.write(b"whole")) for path in paths)
    with pytest.raises(UsageError, match=r"last cannot be written.*Make room"):
        atomic_writes([(paths[2], lambda stream: stream.write(b"other")), (paths[3], failing)])
    assert [path.read_bytes() for path in paths] == [b"whole"] * 4
    assert (paths[0].stat().st_mode & 0o777, paths[1].is_symlink()) == (0o600, True)
    assert not list(tmp_path.rglob(".*"))
