"""An input that is rewritten during a run never gives a mixture of its two versions."""

import json
from pathlib import Path

import pytest

from spanwright.batch.changes import InputChangedError
from spanwright.batch.sharded_tagging import tag_on_ray
from spanwright.batch.tagger import BatchTagger
from spanwright.batch.tagging import tag_files
from spanwright.formats.options import ReadOptions
from spanwright.formats.writer import Target

CASES = Path("cases.jsonl")


def write(numbers):
    lines = (json.dumps({"id": n, "text": "原告林晚舟。", "note": "x" * 2000}) + "\n" for n in numbers)
    CASES.write_text("".join(lines))


def rewriting_once(numbers):
    """An observer that rewrites the input in place, with the same size, after the first piece of work."""
    waiting = [numbers]
    return lambda event: waiting and write(waiting.pop())


def ids(*files):
    return [json.loads(line)["id"] for file in files for line in file.read_bytes().splitlines()]


@pytest.mark.parametrize("jobs", [1, 2])
def test_the_run_stops_and_the_next_one_is_right(jobs):
    numbers, output = list(range(1000, 2000)), Path("tagged.jsonl")
    write(numbers)
    output.write_text("earlier")
    arguments = (BatchTagger("zh-judgments"), [CASES], ReadOptions(), Target(output, "jsonl"), jobs)
    with (
        pytest.raises(InputChangedError, match=r"cases\.jsonl was changed"),
        pytest.warns(match="unfinished"),
    ):
        tag_files(*arguments, rewriting_once(numbers[::-1]))
    assert output.read_text() == "earlier"
    write(numbers)
    with pytest.warns(match="input has changed"):
        tag_files(*arguments, lambda event: None)
    assert ids(output) == numbers


def test_shards_of_a_changed_input_are_discarded(ray_in_turn):
    numbers, output = list(range(1000, 1400)), Path("shards")
    write(numbers)
    arguments = ("local", BatchTagger("zh-judgments"), [CASES], ReadOptions(), Target(output, "jsonl"), 1)
    with pytest.raises(InputChangedError):
        tag_on_ray(*arguments, rewriting_once(numbers[::-1]))
    assert not list(output.glob("part-*"))
    write(numbers)
    tag_on_ray(*arguments, lambda event: None)
    assert ids(*sorted(output.glob("part-*"))) == numbers
