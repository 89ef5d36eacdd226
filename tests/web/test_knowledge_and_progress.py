"""The Knowledge and Progress tabs of the review page, in Chromium."""

import json
import tomllib

import pytest
from playwright.sync_api import expect

import spanwright
from spanwright import Document, Span
from spanwright.errors import SpanwrightWarning
from spanwright.knowledge.linguistic.analyser import Analyser
from spanwright.knowledge.triggers.source import Trigger, Triggers
from spanwright.project.file import load_project
from spanwright.project.review_database import ReviewDatabase
from spanwright.text.tokens import tokenize
from spanwright.training.sources import listed_triggers

from .browsing import RULE, texts, wait_until_idle

QUICK = {"training.report": False}
# How far the last letter before an excerpt's match is from the match, in pixels.
GAP = """excerpt => {
  const before = excerpt.querySelector("bdi").firstChild, range = document.createRange();
  range.setStart(before, 0);
  range.setEnd(before, before.data.trimEnd().length);
  return excerpt.querySelector("b").getBoundingClientRect().left - range.getBoundingClientRect().right;
}"""


def label(client, cases, count):
    for _ in range(count):
        document = client.get("/api/next")
        spans = [span.to_dict() for each in cases if each.id == document["id"] for span in each.spans]
        assert client.save(document, spans).status == 200


def test_rules_show_their_patterns_and_can_be_edited_and_removed(review, visit, make_project, cases):
    rule = (
        "[[rules]]\nlabel = 'PERSON'\npattern = 'Claimant: (\\w+)'\nrole = 'party'  # ours\n\n# The documents"
    )
    file = make_project(cases[:5], rule) / "spanwright.toml"
    page = visit(review(file))
    page.click("nav >> text=Knowledge")

    def try_and_add(pattern):
        page.fill("[name=pattern]", pattern)
        page.press("[name=pattern]", "Enter")
        expect(page.locator("#trial table")).to_be_visible()
        page.click("#add-rule")

    patterns = page.locator("#sources code.clipped")
    try_and_add(r"witness (\w+)")
    expect(patterns).to_have_text([r"Claimant: (\w+)", r"witness (\w+)"])
    try_and_add(r"witness (\w+)")
    expect(page.locator("#problem")).to_contain_text("has this rule already")
    assert page.locator("#trial .excerpt").first.evaluate(GAP) > 2

    page.locator("#sources >> text=Edit").first.click()
    try_and_add(r"Claimant: (\w+ \w+)")
    expect(patterns).to_have_text([r"Claimant: (\w+ \w+)", r"witness (\w+)"])
    assert "role = 'party'  # ours" in file.read_text() and "# The documents\n[data]" in file.read_text()
    for left in (1, 0):
        page.locator("#sources >> text=Remove").last.click()
        page.click("#remove-rule-dialog .primary")
        expect(page.locator("#sources >> text=Working")).to_have_count(0)
        expect(patterns).to_have_count(left)
    expect(page.locator("#sources")).to_contain_text("no rule")
    assert "# The documents\n[data]" in file.read_text() and "rules" not in tomllib.loads(file.read_text())


def test_a_rule_that_inherits_a_number_is_new_to_the_model(review, make_project, cases):
    old = {"label": "PERSON", "pattern": r"Claimant: (\w+ \w+)"}
    folder = make_project(cases, f"[[rules]]\nlabel = 'PERSON'\npattern = '{old['pattern']}'")
    spanwright.train(folder, gold=cases[:5], output=folder / "review-model", set=QUICK | {"data.raw": []})
    client = review(folder)
    client.post("/api/rules/remove", **old)
    client.post("/api/rules/add", label="PERSON", pattern="concerns")
    assert ("concerns", "rule 1") in [
        (each["text"], each["source"]) for each in client.get("/api/next")["spans"]
    ]


def test_decisions_are_shown_teach_the_model_and_can_be_undone(
    review, visit, make_project, cases, model_folder
):
    folder = make_project(cases, RULE)
    client = review(folder, model=str(model_folder))
    label(client, cases, 8)
    page = visit(client)
    page.click("nav >> text=Knowledge")
    rows = page.locator("#entries tbody tr")
    name = rows.first.locator("td").first.inner_text()
    rows.first.locator("text=Reject").press("Enter")
    expect(rows.first.get_by_text("Undo")).to_be_focused()
    page.locator("#triggers >> text=Accept").first.click()
    expect(page.locator("#decisions tbody tr")).to_have_count(2)
    assert texts(page, "#decisions tbody tr")[0] == f"{name}List entryPERSONrejectedUndo"

    text = f"The witness {name} spoke of the roof."
    assert [span.text for span in spanwright.load(model_folder)(text).spans] == [name]
    client.post("/api/entries", label="PERSON", text="Orla Quillon spoke", accept=False)
    spanwright.train(folder, output=folder / "model", set=QUICK)
    model = spanwright.load(folder / "model")
    assert name not in [span.text for span in model(text).spans]
    # A wrong boundary says nothing against the name inside it.
    assert [span.text for span in model("The witness Orla Quillon spoke of it.").spans] == ["Orla Quillon"]
    client.post("/api/entries/undo", label="PERSON", text="Orla Quillon spoke")

    for left in (1, 0):
        page.locator("#decisions button").first.click()
        expect(page.locator("#decisions tbody tr")).to_have_count(left)
        wait_until_idle(page)
    expect(rows.first).to_contain_text(name)
    project = load_project(folder)
    assert project.triggers.reviewed and not project.gazetteers and not listed_triggers(project, ["PERSON"])


@pytest.mark.parametrize("is_mined", [False, True])
def test_a_rejected_trigger_leaves_a_longer_one_alone(review, make_project, cases, is_mined):
    folder = make_project(cases[:3], RULE)
    client = review(folder)
    figures = {"label": "PERSON", "kind": "rule", "support": 9, "confidence": 0.9}
    client.post("/api/triggers", text="告人", accept=False, **figures)
    if not is_mined:
        client.post("/api/triggers", text="被告人", accept=True, **figures)
    mined = [Trigger("告人", "PERSON"), *[Trigger("被告人", "PERSON")] * is_mined]
    triggers = Triggers.build(
        listed_triggers(load_project(folder), ["PERSON"], mined), ["PERSON"], Analyser()
    )
    assert [triggers.fires(tokenize(text))[-1] for text in ("被告人王", "控告人王")] == [True, False]
    if not is_mined:
        with pytest.warns(SpanwrightWarning, match="is not used"):
            assert len(listed_triggers(load_project(folder), ["ORG"])) == 1


def test_progress_agrees_with_evaluate_and_claims_no_more_than_it_knows(
    review, visit, make_project, cases, model_folder
):
    folder = make_project(
        cases[:12], "[[rules]]\nlabel = 'THING'\npattern = 'concerns'\n[training]\nrounds = 0"
    )
    own = Document("It concerns Ann Lee.", (Span(3, 11, "THING"), Span(12, 19, "PERSON")))
    (folder / "gold.jsonl").write_text(json.dumps(own.to_dict()))
    with (folder / "spanwright.toml").open("a") as file:
        file.write('gold = "gold.jsonl"\n')
    client = review(folder, dev_share=0.2, model=str(model_folder))
    for _ in range(3):  # The dev document comes third, and has no THING.
        document = client.get("/api/next")
        spans = [
            span for span in document["spans"] if span["label"] == "PERSON" or document["part"] == "gold"
        ]
        assert client.save(document, spans).status == 200
    client.post("/api/training/start")
    training = client.trained()
    assert training["given"]["suggests"] and training["given"]["f1"] > training["score"]["f1"]

    page = visit(client)
    expect(page.locator("#counts")).to_have_text("3 accepted · 1 from files · 9 to go")
    page.click("nav >> text=Progress")
    expect(page.locator(".tile strong").first).to_have_text("3")
    assert texts(page, "#progress tbody tr:nth-child(2) td") == ["THING", "0.0", "–", "0.0", "–", "0"]
    assert texts(page, "#progress tbody tr:last-child td")[4] == "–"
    expect(page.locator("#progress")).to_contain_text("Too early to tell")
    expect(page.locator("#suggester")).to_contain_text("until the retrained model is clearly better")

    database = ReviewDatabase(folder / "review.sqlite")
    client.post("/api/training/start")
    while not (curve := database.note("curve")).get("old"):
        page.wait_for_timeout(20)
        assert client.get("/api/state")["training"]["progress"]
    client.post("/api/training/stop")
    database.keep_note("curve", curve)  # in case the new curve was quicker than the stop
    database.keep_note("score", training["score"] | {"spans": 100, "given": {str(model_folder): 0}})
    expect(page.locator("#progress")).to_contain_text("from an earlier training")
    expect(page.locator("#suggester")).to_contain_text("come from the retrained model")

    with pytest.warns(SpanwrightWarning):
        result = spanwright.evaluate(folder / "review-model", folder / "review.sqlite")
    assert (result.documents, result.micro.f1) == (1, training["score"]["f1"])
