import re
import shutil

import pytest

from spanwright import UsageError
from spanwright.project.file import load_project


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[training]\nseed = 1\nstratgy = 'merge'", r"line 3: .*did you mean 'strategy'"),
        ("\n[[rule]]\nlabel = 'A'", r"line 2: .*did you mean 'rules'"),
        ("[training]\nseed = 'one'", r"line 2: training.seed: .*integer.*'one'"),
        (
            "[[rules]]\nlabel='A'\npattern='a'\n[[rules]]\nlabel='A'\npattern='(a'",
            r"line 6: .*bad regular expression",
        ),
        ("[[rules]]\nlabel='A'\npattern='(a)(b)'", r"line 3: .*\(\?P<entity>"),
        ("[fragments]\nname='a'\n[[rules]]\nlabel='A'\npattern='{{nme}}'", r"line 5: .*did you mean 'name'"),
        ("[fragments]\na='{{a}}'\n[[rules]]\nlabel='A'\npattern='{{a}}'", "refers to itself"),
        ("[[rules]]\npattern='a'", r"rules.1.label: this key is missing"),
        ('[[rules]]\npattern="\\d"', r"line 2.*single quotes"),
        ('[[rules]]\nlabel="A"\npattern="\\bMV"', "line 3: .*backspace"),
        ("[rules]\nlabel='A'\npattern='a'", "two brackets"),
        ("\nlearner = 'lstm'", "line 2: learner: this is a table"),
        ("recipe = 'zh-judgements'", "did you mean 'zh-judgments'"),
    ],
)
def test_a_fault_names_its_line_and_fix(project, text, message):
    with pytest.raises(UsageError, match=message):
        load_project(project(text))


def test_a_recipe_that_is_no_name():
    with pytest.raises(UsageError, match="no recipe '3'"):
        load_project(overrides={"recipe": 3})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows(tmp_path, encoding):
    (tmp_path / "spanwright.toml").write_bytes(
        "[[rules]]\r\nlabel = '人名'\r\npattern = '原告(..)'\r\n".encode(encoding)
    )
    assert load_project(tmp_path).rules[0].label == "人名"


def test_recipe_file_flags_and_overrides_are_laid_over_each_other(project, tmp_path):
    path = project(
        "recipe = 'zh-judgments'\ndata.gold = 'a.jsonl'\n"
        "[[rules]]\nname = 'alias'\nlabel = 'X'\npattern = '{{surname}}'"
    )
    loaded = load_project(
        path, None, {"data": {"gold": ["b.jsonl"]}}, {"training.seed": 7, "rules.party.within": 9}
    )
    rules = {rule.name: rule for rule in loaded.rules}
    assert [str(file.path) for file in loaded.data.gold] == [str(tmp_path / "a.jsonl"), "b.jsonl"]
    assert (loaded.training.seed, rules["party"].within, rules["alias"].label) == (7, 9, "X")
    assert len(loaded.rules) == len(load_project(recipe="zh-judgments").rules)


def test_every_line_of_the_template_is_valid_once_uncommented(cli, tmp_path):
    assert cli("init", tmp_path).status == 0
    file = tmp_path / "spanwright.toml"
    assert not load_project(tmp_path).rules
    file.write_text(re.sub(r"(?m)^# (?=\[|\w+ = )", "", file.read_text("utf-8")), "utf-8")
    assert load_project(tmp_path).rules[-1].role == "party"
    before = file.read_bytes()
    assert cli("init", tmp_path).status == 2
    assert file.read_bytes() == before


def test_no_output_replaces_the_project_file(cli, harbour, tmp_path):
    copy = shutil.copytree(harbour, tmp_path / "copy")
    assert cli("annotate", copy, "-o", copy / "spanwright.toml").status == 2
    assert load_project(copy).rules


def test_init_copies_a_recipe(cli, tmp_path):
    assert cli("init", tmp_path / "new", "--recipe", "zh-judgments").status == 0
    assert load_project(tmp_path / "new").rules == load_project(recipe="zh-judgments").rules
