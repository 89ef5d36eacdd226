"""Small inputs with invented people, each of a kind that was once published or damaged."""

import html
import json
import zipfile
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import unquote

import pytest

import spanwright

FOLDER = Path(__file__).with_name("cases")
CASES = [json.loads(line) for line in (FOLDER / "expected.jsonl").read_text("utf-8").splitlines()]


def everything_in(path):
    """All that a reader sees, and all that the bytes hold, without white space."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            texts = [archive.read(name).decode(errors="replace") for name in archive.namelist()]
    else:
        texts = [path.read_bytes().decode(encoding, "replace") for encoding in ("utf-8", "gb18030")]
    if path.suffix in (".docx", ".html"):
        texts += [document.text for document in spanwright.read_documents(path)]
    return "".join(unquote(html.unescape("|".join(texts))).split())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.get("kind") or case["file"])
def test_the_command_gives_the_right_result(cli, tmp_path, monkeypatch, case):
    # These are the results of the base install, which refuses a scan.
    monkeypatch.setattr("spanwright.errors.find_spec", lambda name: name != "rapidocr" and find_spec(name))
    if "text" in case:
        source = tmp_path / "a.txt"
        source.write_text(case["text"], "utf-8")
    elif case.get("folder"):
        source = tmp_path / "in"
        (source / case["file"]).parent.mkdir(parents=True)
        (source / case["file"]).write_bytes((FOLDER / case["file"]).read_bytes())
    else:
        source = FOLDER / case["file"]
    out, options = tmp_path / "out", ["--policy", case.get("policy", "strict")]
    if "corrections" in case:
        options += ["--corrections", FOLDER / case["corrections"]]
    status, _, err = cli("redact", "zh-judgments", source, "-o", out, *options)
    written = [path for path in out.rglob("*") if path.is_file()]

    if case.get("withheld"):
        assert (status, written, "Withheld: " in err) == (0, [], True)
    elif case.get("refused") or (case.get("or_refused") and status):
        assert (status, written, f"Error: {source}" in err) == (1, [], True)
    else:
        assert (status, len(written)) == (0, 1), err
        text = everything_in(written[0])
        assert [each for each in case.get("gone", ()) if "".join(each.split()) in text] == []
        assert [each for each in case.get("kept", ()) if "".join(each.split()) not in text] == []
        assert case.get("says", "") in err
        if "named" in case:
            assert written[0] == out / case["named"]
