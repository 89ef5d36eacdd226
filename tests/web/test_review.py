import json
import sqlite3
import tomllib
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

import spanwright
from spanwright.io.progress import Progress
from spanwright.project.file import load_project
from spanwright.training.corpus import load_corpus

RULE = """# The header names the claimant.
[[rules]]
name = "claimant"  # keep this
label = "PERSON"
pattern = 'Claimant: (\\w+ \\w+)'
"""


def truth(cases, document):
    return [span._asdict() for each in cases if each.id == document["id"] for span in each.spans]


def label(client, cases, count):
    documents = []
    for _ in range(count):
        documents.append(client.get("/api/next"))
        assert client.save(documents[-1], truth(cases, documents[-1])).status == 200
    return documents


def test_everything_but_scripts_and_styles_needs_the_token(review, make_project, cases):
    client = review(make_project(cases))
    for path in (
        "/",
        "/?token=wrong",
        "/api/state",
        "/api/next",
        "/review/static/index.html",
        "/static/../api/next",
    ):
        assert client("GET", path, Authorization=None).status == 401
    page = client("GET", f"/?token={client.token}", Authorization=None)
    assert page.status == 200 and "default-src 'self'" in page.headers["content-security-policy"]
    for path in ("/static/dom.js", "/review/static/main.js"):
        assert client("GET", path, Authorization=None).status == 200
    assert client("GET", "/api/next", Origin="http://other.example").status == 403
    assert client("GET", "/api/next", Host="other.example").status == 403


def test_accepted_documents_are_gold_and_dev_and_no_reviewed_one_is_raw(
    review, make_project, cases, cli, tmp_path
):
    folder = make_project(cases, RULE)
    client = review(folder, dev_share=0.2)
    documents = label(client, cases, 10)
    skipped = client.get("/api/next")
    client.save(skipped, skipped=True)
    corpus = load_corpus(load_project(folder), Progress())
    for part, count in (("gold", 8), ("dev", 2)):
        ids = [each.document.id for each in getattr(corpus, part)]
        assert ids == [each["id"] for each in documents if each["part"] == part] and len(ids) == count
    assert {each.document.id for each in corpus.raw} == {each.id for each in cases} - {
        d["id"] for d in (*documents, skipped)
    }
    result = cli("train", folder, "-o", tmp_path / "model")
    assert result.status == 0 and "2 dev documents" in result.err


def test_dev_without_an_entity_stops_no_training_and_is_still_not_raw(review, make_project, cases):
    folder = make_project(cases, '[[gazetteers]]\nentries = { PERSON = ["Orla Quillon"] }\n')
    client = review(folder, dev_share=0.2)
    label(client, cases, 2)
    document = client.get("/api/next")
    assert document["part"] == "dev" and client.save(document, []).status == 200
    counts = spanwright.train(folder, set={"training.report": False}).card.documents
    assert (counts["gold"], counts["raw"]) == (2, len(cases) - 3)


def test_convert_exports_the_database(review, make_project, cases, cli, tmp_path):
    odd = [replace(each, text=each.text + "\r\n\0\ud83d", fields={"court": "北"}) for each in cases]
    folder = make_project(odd)
    client = review(folder, dev_share=0.2)
    client.post("/api/labels/add", name="PERSON")
    documents = label(client, cases, 3)
    with zipfile.ZipFile(tmp_path / "copy.zip", "w") as archive:
        archive.write(folder / "review.sqlite", "backup.db")
    for source in (folder / "review.sqlite", tmp_path / "copy.zip"):
        records = [json.loads(line) for line in cli("convert", source).out.splitlines()]
        assert [(each["id"], each["text"], each["review_part"], each["court"]) for each in records] == [
            (each["id"], each["text"], each["part"], "北") for each in documents
        ]
        assert [span["text"] for span in records[0]["spans"]] == [
            s["text"] for s in truth(cases, documents[0])
        ]
    assert len(cli("convert", folder / "review.sqlite", "--from", "review-dev").out.splitlines()) == 1
    assert (folder / "review.sqlite").stat().st_mode & 0o077 == 0


def test_a_later_label_says_nothing_about_earlier_documents(review, make_project, cases):
    folder = make_project(cases, 'labels = ["PERSON"]  # ours\n' + RULE)
    client = review(folder)
    label(client, cases, 1)
    client.post("/api/labels/add", name="ROLE")
    assert load_corpus(load_project(folder), Progress()).knowledge.labels == ("PERSON",)
    client.save(client.get("/api/next"), [{"start": 0, "end": 8, "label": "ROLE", "text": "Claimant"}])
    assert 'labels = ["PERSON", "ROLE"]  # ours' in (folder / "spanwright.toml").read_text()
    corpus = load_corpus(load_project(folder), Progress())
    assert [each.covers.tolist() for each in corpus.gold] == [[True, False], [True, True]]
    assert client("POST", "/api/labels/remove", {"name": "ROLE"}).status == 422
    assert client("POST", "/api/labels/add", {"name": " role "}).status == 422


def test_of_saves_from_the_same_revision_one_wins(review, make_project, cases):
    folder = make_project(cases, RULE)
    clients = [review(folder), review(folder)] * 3
    document = clients[0].get("/api/next")
    for revision in (0, 1):
        with ThreadPoolExecutor(6) as threads:
            opened = document | {"revision": revision}
            statuses = [each.status for each in threads.map(lambda client, d=opened: client.save(d), clients)]
        assert sorted(statuses) == [200, *[409] * 5]
    assert clients[1].get("/api/next")["key"] != document["key"]


def test_wrong_spans_are_refused_and_nothing_is_saved(review, make_project, cases):
    client = review(make_project(cases, RULE))
    document = client.get("/api/next")
    span = {"start": 0, "end": 8, "label": "PERSON", "text": "Claimant"}
    for spans, cause in [
        ([span | {"start": 1, "end": 9}], "should be"),
        ([span | {"end": 9999}], "out of range"),
        ([span | {"label": "OTHER"}], "no label OTHER"),
        ([span, span | {"end": 5, "text": "Claim"}], "overlap"),
    ]:
        answer = client.save(document, spans)
        assert answer.status == 422 and cause in answer.body["detail"]
    assert client.get("/api/documents") == []


def test_a_save_that_cannot_be_written_is_not_confirmed(review, make_project, cases):
    folder = make_project(cases, RULE)
    client = review(folder)
    document = client.get("/api/next")
    (folder / "review.sqlite").rename(folder / "moved.sqlite")
    answer = client("PUT", f"/api/documents/{document['key']}", {"revision": 0, "spans": [], "labels": []})
    assert answer.status == 422 and "review.sqlite" in answer.body["detail"]


def test_a_document_saved_again_another_way_is_not_offered_twice(review, make_project, cases):
    folder = make_project(cases[:1], RULE)
    label(review(folder), cases, 1)
    (folder / "raw.jsonl").write_text(json.dumps({"text": cases[0].text.replace("\n", "\r\n") + " "}))
    client = review(folder)
    assert client.get("/api/next") is None
    assert client.get("/api/state")["counts"] == {"gold": 1, "dev": 0, "skipped": 0, "waiting": 0}


@pytest.mark.parametrize(
    ("statement", "cause"),
    [("PRAGMA user_version = 99", "Upgrade Spanwright"), ("PRAGMA application_id = 1", "did not write")],
)
def test_a_newer_or_foreign_database_is_left_alone(review, make_project, cases, cli, statement, cause):
    folder = make_project(cases, RULE)
    label(review(folder), cases, 1)
    with closing(sqlite3.connect(folder / "review.sqlite")) as connection:
        connection.execute(statement)
    before = (folder / "review.sqlite").read_bytes()
    for arguments in (["review", folder, "--port", 0], ["convert", folder / "review.sqlite"]):
        result = cli(*arguments)
        assert result.status and cause in result.err
    assert (folder / "review.sqlite").read_bytes() == before


def test_a_project_without_raw_text_is_told_what_to_add(cli, tmp_path):
    cli("init", tmp_path)
    result = cli("review", tmp_path, "--port", 0)
    assert result.status == 2 and 'raw = ["raw/"]' in result.err


def test_a_given_model_and_a_new_rule_both_suggest(review, make_project, cases, model_folder):
    client = review(make_project(cases), model=str(model_folder))
    client.post("/api/labels/add", name="ROLE")
    client.post("/api/rules/add", name="role", label="ROLE", pattern="witness")
    spans = client.get("/api/next")["spans"]
    assert [(span["label"], span["source"]) for span in spans] == [
        ("PERSON", "crf"),
        ("ROLE", "role"),
        ("PERSON", "crf"),
    ]
    assert spans[0]["score"] > 0.5


def test_training_starts_by_itself_and_proposals_land_in_the_project(review, make_project, cases):
    folder = make_project(cases, RULE)
    label(review(folder, dev_share=0.2), cases, 15)
    client = review(folder, dev_share=0.2, auto_retrain=True)
    training = client.trained()
    assert training["error"] is None
    assert [point["documents"] for point in training["curve"]["points"]] == [3, 6, 12]
    assert training["curve"]["rules"] == pytest.approx(200 / 3)  # The rule finds one name of each two.
    dev = spanwright.read_documents(folder / "review.sqlite", spanwright.ReadOptions("review-dev"))
    assert training["score"]["f1"] == spanwright.evaluate(folder / "review-model", dev).micro.f1 > 80

    wanted, unwanted, *_ = client.get("/api/entries")
    client.post("/api/entries", **wanted, accept=True)
    client.post("/api/entries", **unwanted, accept=False)
    assert not {wanted["text"], unwanted["text"]} & {each["text"] for each in client.get("/api/entries")}
    assert load_project(folder).gazetteers[0].entries == (wanted["text"],)
    assert client.get("/api/sources")["sources"][1]["matches"] >= wanted["documents"]

    mined = client.get("/api/triggers")
    wanted = next(each for each in mined if "witness" in each["text"])
    unwanted = next(each for each in mined if each is not wanted)
    client.post("/api/triggers", **wanted, accept=True)
    client.post("/api/triggers", **unwanted, accept=False)
    assert not {wanted["text"], unwanted["text"]} & {each["text"] for each in client.get("/api/triggers")}
    rows = [line.split(",")[:2] for line in (folder / "reviewed-triggers.csv").read_text().splitlines()]
    assert rows[1:] == [[wanted["text"], "PERSON"], [unwanted["text"], "none"]]
    sources = load_corpus(load_project(folder), Progress()).knowledge.declarations
    assert [each.name for each in sources] == ["claimant", "accepted PERSON", "rejected PERSON", "triggers"]
    assert RULE in (folder / "spanwright.toml").read_text()


def test_training_without_entities_says_so_and_can_be_stopped(review, make_project, cases):
    client = review(make_project(cases))
    assert "no entity to learn from" in client("POST", "/api/training/start", {}).body["detail"]
    client.post("/api/labels/add", name="PERSON")
    label(client, cases, 1)
    client.post("/api/training/start")
    assert client.get("/api/state")["training"]["progress"]["stage"] == "training"
    client.post("/api/training/stop")
    assert client.trained() == {
        "progress": None,
        "error": None,
        "has_model": False,
        "score": None,
        "curve": None,
    }


def test_a_trial_counts_and_shows_wrong_matches_but_never_dev(review, make_project, cases):
    folder = make_project(cases, RULE)
    client = review(folder, dev_share=0.2)
    label(client, cases, 5)
    before = (folder / "spanwright.toml").read_text()
    report = client.post("/api/rules/try", label="PERSON", pattern=r"(?:witness|concerns) (\w+ \w+)")
    (source,) = report["sources"]
    assert (report["raw"], report["gold"]) == (28, 4)
    assert (source["documents"], source["matches"], source["gold_matches"], source["right"]) == (28, 56, 8, 4)
    assert [text.split()[0] for _, text, _ in source["wrong"]] == ["the"] * 4
    for rule, cause in [
        ({"pattern": "(a"}, "bad regular expression"),
        ({"pattern": "a", "name": "claimant"}, "already"),
    ]:
        answer = client("POST", "/api/rules/add", {"label": "PERSON", **rule})
        assert answer.status == 422 and cause in answer.body["detail"]
    assert (folder / "spanwright.toml").read_text() == before


@pytest.mark.parametrize(
    "start_of_file", [RULE, "# none yet\n", "rules = [{label = 'PERSON', pattern = 'a'}]\n"]
)
@pytest.mark.parametrize(("line_end", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig")])
def test_a_new_rule_keeps_the_comments_and_its_pattern(
    review, make_project, cases, start_of_file, line_end, encoding
):
    file = make_project(cases[:2], start_of_file) / "spanwright.toml"
    before = file.read_text()
    file.write_text(before, encoding, newline=line_end)
    client = review(file)
    client.post("/api/labels/add", name="ROLE")
    patterns = [r"witness (\p{Lu}\w+)", 'O\'Neil "\\d"\n[data]']
    for pattern in patterns:
        client.post("/api/rules/add", label="ROLE", pattern=pattern)
    after = file.read_bytes().decode("utf-8-sig")
    assert [rule["pattern"] for rule in tomllib.loads(after)["rules"][-2:]] == patterns
    assert all(line + line_end in after for line in before.splitlines() if "#" in line)
    assert f"'{patterns[0]}'" in after
