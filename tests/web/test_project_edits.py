import tomllib

import pytest

from spanwright.project import edits


@pytest.mark.parametrize("ending", ["", "  # a comment", "\n# a comment", "\n"])
def test_a_project_file_needs_no_last_line_end(tmp_path, ending):
    file = tmp_path / "spanwright.toml"
    file.write_text(f'[[rules]]\nlabel = "PERSON"\npattern = "Captain"{ending}', "utf-8")
    edits.add_rule(file, {"label": "PERSON", "pattern": "Pilot"})
    assert [rule["pattern"] for rule in tomllib.loads(file.read_text("utf-8"))["rules"]] == [
        "Captain",
        "Pilot",
    ]
