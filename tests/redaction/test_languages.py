"""A policy for another language needs a TOML file and at most a class in ``languages``."""

import ast
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import pytest
import regex

from spanwright.apps import redaction
from spanwright.apps.redaction import Redactor, redact_files
from spanwright.apps.redaction.policy import load_policy
from spanwright.apps.redaction.publishing import ledger
from spanwright.languages.catalog import CONVENTIONS
from spanwright.languages.conventions import Conventions
from spanwright.languages.zh.script import simplification, simplified

POLICY = r"""
language = "xx"
[labels.PERSON]
keep = ["court", "party"]
[roles.court]
before = 'Judge\s'
[roles.party]
before = '[Cc]laimant,?\s'
[minors]
under = 18
born = ',\sborn\s(?:\d\d?\s\w+\s)?(?P<entity>\d{4})'
aged = ',\saged\s(?P<entity>\d+)'
year = 'Decided\s(?:\d\d?\s\w+\s)?(?P<entity>\d{4})'
[names]
heading = 'Name'
cell = '\p{Lu}\p{Ll}+\s\p{Lu}\p{Ll}+'
[identifiers."birth date"]
pattern = 'born\s(?P<entity>\d\d?\s\w+\s\d{4})'
"""


class Toy(Conventions):
    case_number = regex.compile(r"No\. \d+/\d+")

    def read_date(self, value):
        with suppress(ValueError):
            return datetime.strptime(value, "%d %B %Y").date()


@pytest.fixture
def policy(tmp_path):
    (tmp_path / "own.toml").write_text(POLICY)
    return tmp_path / "own.toml"


def test_a_policy_file_alone_serves_another_language(redact, policy):
    text = (
        "Decided 2020-06-01 by Judge Ann Frost. The claimant, Tom Reed, born 1980-03-04, and the claimant, "
        "Eva Lind, born 2002-06-02, called Omar Haddad Jr. to the stand. Lind and HADDAD, Omar agreed.\n"
        "Name  Sum\nIda Berg  20\n"
    )
    assert redact(text, "Ann Frost", "Tom Reed", "Eva Lind", "Omar Haddad", policy=policy) == (
        "Decided 2020-06-01 by Judge Ann Frost. The claimant, Tom Reed, born 1980-03-04, and the claimant, "
        "[PERSON_1], born 2002-06-02, called [PERSON_2]. to the stand. [PERSON_1] and [PERSON_2], [PERSON_2] "
        "agreed.\nName  Sum\n[PERSON_3]  20\n"
    )


def test_a_language_adds_its_dates_and_case_numbers_in_one_class(knowing, policy, tmp_path, monkeypatch):
    monkeypatch.setitem(CONVENTIONS, "xx", Toy())
    redactor, source = Redactor(knowing({"Tom Reed": None}), policy), tmp_path / "a.txt"
    # Only their case numbers tell these from one text that was corrected, so both outputs stay.
    for case in ("No. 7/20", "No. 8/20"):
        source.write_text(f"{case}. Tom Reed, born 4 March 1985. File 1985-03-04.")
        redact_files(redactor, [source], tmp_path / "out")
    assert sorted(path.read_text() for path in (tmp_path / "out").iterdir()) == [
        f"{case}. [PERSON_1], born [BIRTH_DATE_1]. File [BIRTH_DATE_1]." for case in ("No. 7/20", "No. 8/20")
    ]


def test_a_policy_that_names_no_language_is_for_chinese(tmp_path):
    (tmp_path / "old.toml").write_text("[labels.PERSON]")
    assert load_policy(tmp_path / "old.toml").conventions is CONVENTIONS["zh"]


def test_the_code_of_redaction_holds_no_chinese():
    for path in Path(redaction.__file__).parent.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        values = [node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]
        assert not regex.search(r"\p{Han}|\{Han\}|。", "".join(map(str, values))), path


def test_simplifying_keeps_each_character_in_place_and_in_the_basic_block():
    assert simplified("龔鷺與甯乾坤") == "龚鹭与宁干坤"
    table = simplification()
    assert max(table.values()) <= ord("龥")
    assert not table.keys() & {*table.values(), ord("一"), ord("龥")}


def test_state_goes_to_the_systems_folder_unless_an_earlier_one_is_there(tmp_path, monkeypatch):
    monkeypatch.delenv("XDG_STATE_HOME")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(ledger, "user_state_path", lambda name, appauthor: tmp_path / "Library" / name)
    assert ledger.state_path(Path("out"), ".json").parent == tmp_path / "Library/spanwright/redact"
    (earlier := tmp_path / ".local/state/spanwright/redact").mkdir(parents=True)
    assert ledger.state_path(Path("out"), ".json").parent == earlier
