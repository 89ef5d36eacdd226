"""Keeps what this version writes in tests/stored/VERSION.tar.xz, so that later versions are tested on it.

Run it once for each release, with the `dev` extra installed. All the text is invented.
"""

import json
import os
import tarfile
import tempfile
from importlib.metadata import version
from pathlib import Path

from stored.desk import make_desk
from stored.files import make_glossaries, make_policies
from stored.models import EXAMPLES, QUICK, make_models
from stored.project import make_project

import spanwright

ROOT = Path(__file__).resolve().parent.parent


def anonymous(member):
    return member.replace(mtime=0, uid=0, gid=0, uname="", gname="", deep=False)


def main():
    target = ROOT / "tests/stored" / f"{version('spanwright')}.tar.xz"
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["XDG_STATE_HOME"] = str(Path(scratch, "state"))
        spanwright.train(EXAMPLES / "harbour", output="names", set=QUICK)
        expected = {
            "project": make_project(),
            "models": make_models(),
            "policies": make_policies(),
            "glossaries": make_glossaries(),
            "desk": make_desk(),
        }
        Path("expected.json").write_text(json.dumps(expected, ensure_ascii=False, indent=1), "utf-8")
        with tarfile.open(target, "x:xz", preset=9) as archive:
            for name in ("expected.json", "project", "files", "desk", *expected["models"]):
                archive.add(name, filter=anonymous)


if __name__ == "__main__":
    main()
