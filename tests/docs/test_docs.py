"""The examples of the README and of every page in docs/ run as they are written, each page in its own folder.

A comment on the line above a block changes what is done with it:

    <!-- not run: needs a download -->   its commands and code are only parsed; say why
    <!-- saved as: PATH -->              it is written to that file
    <!-- printed -->                     each of its lines must be in what the block before printed

Files that a page takes the reader to have, such as gold.jsonl, come from ``stand_ins`` in conftest.py.
"""

import ast
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import NamedTuple

import pytest
import typer
from lxml import etree

from spanwright.apps.redaction.corrections import read_corrections
from spanwright.apps.redaction.policy import load_policy
from spanwright.cli.app import app
from spanwright.project.file import load_project

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXTRAS = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["optional-dependencies"]
BLOCK = re.compile(r"(?ms)^(?:<!-- ([^\n]*?) -->\n+)?```(\w*)\n(.*?)^```")
MARK = re.compile(r"not run: .+|saved as: \S+|printed|")
# Any other program might reach the network or change the machine, so its block must be marked.
PROGRAMS = ("spanwright", "cat", "cp", "echo", "gzip", "head", "ls", "mkdir", "mv", "wc", "zcat")
# Stand-ins are too small to learn much from, so training on them is cut short.
BRIEF = [
    "training.gold_epochs=1",
    "training.weak_epochs=1",
    "learner.lstm.epochs=1",
    "learner.lstm.epoch_steps=2",
]


class Block(NamedTuple):
    mark: str
    language: str
    text: str

    def commands(self):
        lines = (line.strip() for line in self.text.replace("\\\n", " ").splitlines())
        return [(line, words) for line in lines if (words := shlex.split(line, comments=True))]


def blocks_of(page):
    return [Block(*found) for found in BLOCK.findall(page.read_text("utf-8"))]


def needs_shell(words):
    return words[0] != "spanwright" or any(re.match(r"[|<>&;]|\d>|.*[*$]", word) for word in words)


def check_without_running(words):
    """Whether this is a command that is never run here. What it names must exist all the same."""
    if words[:2] == ["pip", "install"]:
        assert set(re.findall(r"\w+", "".join(re.findall(r"\.\[(.*?)\]", " ".join(words))))) <= set(EXTRAS)
        return True
    if words[0] == "python" and words[1].startswith(("benchmarks/", "scripts/")):
        assert (ROOT / words[1]).is_file()
        return True
    return False


def parse(block):
    if block.language == "python":
        ast.parse(block.text)
    for _, words in block.commands() if block.language == "sh" else ():
        if not check_without_running(words) and not needs_shell(words):
            typer.main.get_command(app).commands[words[1]].make_context(words[1], words[2:])


def check_file(block):
    file = Path(f"block.{block.language}")
    file.write_text(block.text, "utf-8")
    if block.language == "toml":
        (load_policy if "extends" in tomllib.loads(block.text) else load_project)(file)
    elif block.language == "json":
        json.loads(block.text)
    elif block.language == "xml":
        etree.fromstring(block.text)
    elif block.text.startswith("action,"):
        assert read_corrections(file)


@pytest.fixture
def run_command(cli, servers):
    def run(line, words, is_brief):
        if check_without_running(words):
            return ""
        if words[0] == "curl":
            return servers.curl(words[1:])
        assert words[0] in PROGRAMS, f"Put <!-- not run: WHY --> above the block with: {line}"
        if words[:2] in (["spanwright", "serve"], ["spanwright", "review"], ["spanwright", "desk"]):
            return servers.start(words[1:])
        if needs_shell(words):
            path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
            shell = ["bash", "-o", "pipefail", "-c", line]
            done = subprocess.run(shell, env=os.environ | {"PATH": path}, capture_output=True, text=True)
            status, out, err = done.returncode, done.stdout, done.stderr
        else:
            brief = BRIEF if is_brief and words[1] in ("train", "compare") else ()
            seeds = ["--seeds=1"] if words[1] == "compare" else ()
            status, out, err = cli(*words[1:], *(f"--set={each}" for each in brief), *seeds)
        assert status == 0, f"{line}\n{err}"
        return out + err

    return run


@pytest.mark.parametrize("page", [page for page in PAGES if blocks_of(page)], ids=lambda page: page.name)
def test_examples(page, run_command, stand_ins, tmp_path, monkeypatch, capfd):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    blocks = blocks_of(page)
    code = "\n".join(each.text for each in blocks if each.language in ("sh", "python") and not each.mark)
    is_brief = stand_ins(code, is_polish="Polish" in page.read_text("utf-8") and "zh-" not in code)
    printed, names = "", {}
    for block in blocks:
        assert MARK.fullmatch(block.mark), f"Unknown mark: {block.mark}"
        if block.mark.startswith("not run"):
            parse(block)
        elif block.mark.startswith("saved as"):
            Path(block.mark.split()[-1]).write_text(block.text, "utf-8")
        elif block.mark == "printed":
            assert [line for line in block.text.splitlines() if line not in printed] == [], printed
        elif block.language == "sh":
            printed = "".join(run_command(*command, is_brief) for command in block.commands())
        elif block.language == "python":
            exec(compile(block.text, page.name, "exec"), names)
            printed = capfd.readouterr().out
        else:
            check_file(block)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
