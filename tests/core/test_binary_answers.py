"""A text in which single spans were accepted is not complete gold."""

import json

import pytest

from spanwright.errors import SpanwrightWarning
from spanwright.io.progress import Progress
from spanwright.project.file import load_project
from spanwright.training.corpus import load_corpus


def test_texts_with_only_binary_answers_are_weak_data(tmp_path):
    views = [("Ada met Bo.", "ner"), ("Ada left.", "ner"), ("Ada left.", "ner_manual")]
    answer = {"_task_hash": 1, "answer": "accept", "spans": [{"start": 0, "end": 3, "label": "PER"}]}
    lines = (json.dumps({"text": text, "_view_id": view, **answer}) for text, view in views)
    (tmp_path / "answers.jsonl").write_text("\n".join(lines))
    (tmp_path / "spanwright.toml").write_text('[data]\ngold = ["answers.jsonl"]\n')
    with pytest.warns(SpanwrightWarning) as caught:
        corpus = load_corpus(load_project(tmp_path), Progress())
    assert [each.document.text for each in corpus.gold] == ["Ada left."]
    assert [each.document.text for each in corpus.weak] == ["Ada met Bo."]
    assert any("used as weak data" in str(each.message) for each in caught)
