"""Whatever a program sends to the review API, it is refused with a cause or leaves a project that works."""

import pytest

from spanwright.io.progress import Progress
from spanwright.project.file import load_project
from spanwright.training.corpus import load_corpus

ODD = [
    None,
    True,
    -1,
    10**30,
    float("inf"),
    float("nan"),
    [],
    {},
    "",
    " ",
    "\ud83d",
    "a\0\n",
    "a b",
    "'=„”",
    "a " * 120,
]
RULE = '[[rules]]\nlabel = "PERSON"\npattern = "Claimant: (.+)"\n'
RULE_BODY = {"name": "", "label": "PERSON", "pattern": "witness", "scope": "head", "within": 900}
RULE_BODY |= {"until": "spoke", "max_length": 9, "role": "a", "repeat": True, "timeout": 1}
SPAN = {"start": 0, "end": 8, "label": "PERSON", "text": "Claimant", "score": 1, "source": "a", "role": "a"}
DECISION = {"label": "PERSON", "text": "witness", "accept": True}
BODIES = {
    "labels/add": {"name": "A"},
    "labels/remove": {"name": "A"},
    "rules/try": RULE_BODY,
    "rules/add": RULE_BODY,
    "entries": DECISION,
    "entries/undo": {"label": "PERSON", "text": "witness"},
    "triggers/undo": {"text": "witness"},
    "triggers": DECISION | {"kind": "word", "support": 3, "confidence": 0.5},
}


def variations(body):
    return [body | {key: value} for key in body for value in ODD]


def assert_still_works(client, folder):
    for path in ("state", "next", "documents", "sources", "triggers", "decisions"):
        client.get(f"/api/{path}")
    load_corpus(load_project(folder), Progress())


@pytest.mark.parametrize("path", BODIES)
def test_posting(review, make_project, cases, path):
    folder = make_project(cases[:3], RULE)
    client = review(folder)
    statuses = [(client("POST", f"/api/{path}", body).status, body) for body in variations(BODIES[path])]
    assert [each for each in statuses if each[0] not in (200, 422)] == []
    assert_still_works(client, folder)
    fresh = BODIES[path] | {"pattern": "spoke"}  # a rule cannot be added twice
    assert client("POST", f"/api/{path}", fresh).status == (422 if path == "labels/remove" else 200)


def test_saving(review, make_project, cases):
    folder = make_project(cases[:3], RULE)
    client = review(folder)
    path = f"/api/documents/{client.get('/api/next')['key']}"
    changes = [{key: value} for key in ("revision", "spans", "labels", "skipped", "request") for value in ODD]
    changes += [{"spans": [span]} for span in variations(SPAN)] + [{"labels": [value]} for value in ODD]
    for change in changes:
        body = {"revision": client.get(path)["revision"], "spans": [SPAN], "labels": ["PERSON"]} | change
        assert client("PUT", path, body).status in (200, 409, 422), change
        assert client("PUT", path.replace("documents", "drafts"), body).status in (200, 422), change
    assert_still_works(client, folder)


def test_a_trigger_that_could_not_be_read_back_is_refused(review, make_project, cases):
    folder = make_project(cases[:3], RULE)
    answer = review(folder)("POST", "/api/triggers", BODIES["triggers"] | {"text": "the witness"})
    assert answer.status == 422 and "one token" in answer.body["detail"]
    assert not (folder / "reviewed-triggers.csv").exists()


def test_null_in_a_rule_means_the_default(review, make_project, cases):
    folder = make_project(cases[:3], RULE)
    review(folder).post("/api/rules/add", name=None, role=None, label="PERSON", pattern="witness")
    assert load_project(folder).rules[1].model_fields_set == {"label", "pattern"}
