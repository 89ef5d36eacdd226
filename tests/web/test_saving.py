"""The review page stores nothing that the user did not mean, and loses nothing that they did."""

import json
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

import spanwright
from spanwright import Document
from spanwright.io.progress import Progress
from spanwright.project.file import load_project
from spanwright.training.corpus import load_corpus
from spanwright.web.review.workspace import Workspace

from .browsing import (
    RULE,
    accept,
    add_label,
    drag_over,
    marks,
    open_id,
    press,
    saved,
    texts,
    type_after,
    wait_for,
    wait_until_idle,
)

SAVE = "**/api/documents/*"


def click_at_once(page, selector):
    """Click without waiting, as Playwright would, for the element to be ready."""
    box = page.locator(selector).first.bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def hold_back(page, address):
    """Keep the next request to an address waiting. The function that is returned gives its route."""
    routes = []
    page.route(address, lambda route: routes.append(route), times=1)

    def held():
        wait_for(lambda: page.wait_for_timeout(1) or len(routes), 1)
        return routes[0]

    return held


def reopen(page, name):
    page.click("nav >> text=Reviewed")
    page.get_by_role("button", name=name, exact=True).click()
    expect(page.locator("#document-id")).to_have_text(name)
    expect(page.locator("#label")).to_be_visible()
    wait_until_idle(page)


def review_some(client, count, **more):
    documents = []
    for _ in range(count):
        documents.append(client.get("/api/next"))
        assert client.save(documents[-1], **more).status == 200
    return [each["id"] for each in documents]


def test_a_draft_outlives_a_reload_and_a_killed_server(command, visit, make_project, cases):
    folder = make_project(cases, RULE)
    process, client = command("review", folder, "--no-auto-retrain")
    page = visit(client)
    name = open_id(page)
    drag_over(page, "witness")
    press(page, "1")
    wait_for(lambda: bool(client.get("/api/next")["draft"]), True)
    page.reload()
    wait_for(lambda: marks(page)[1:], ["witness/PERSON"])

    process.kill()
    process.wait()
    drag_over(page, "spoke")
    press(page, "1 Enter")
    expect(page.locator("#problem")).to_contain_text("does not answer")
    _, client = command("review", folder, "--no-auto-retrain", port=urlsplit(client.address).port)
    expect(page.locator("#problem")).to_contain_text("new address")
    page.goto(client.page)
    wait_for(lambda: marks(page)[1:], ["witness/PERSON", "spoke/PERSON"])
    assert marks(visit(client)) == marks(page)  # in a browser that has stored nothing
    accept(page)
    assert [span.text for span in saved(folder)[name].spans[1:]] == ["witness", "spoke"]
    assert client.get("/api/next?resume=true")["draft"] is None


@pytest.mark.parametrize("button", ["accept", "skip"])
def test_two_clicks_decide_one_document(review, visit, make_project, cases, button):
    client = review(make_project(cases, RULE))
    page = visit(client)
    # The page times the second click itself, from when the next document is there, so that load cannot.
    page.evaluate(
        """button => new Promise(done => {
          const click = () => document.querySelector(`[data-do=${button}]`).click();
          const changed = new MutationObserver(() => setTimeout(() => done(click()), 200));
          changed.observe(document.querySelector("#document-id"), {childList: true});
          click();
        })""",
        button,
    )
    wait_until_idle(page)
    assert len(client.get("/api/documents")) == 1


def test_nothing_changes_while_a_slow_request_is_under_way(review, visit, make_project, cases):
    folder = make_project(cases, RULE)
    page = visit(review(folder))
    name, held = open_id(page), hold_back(page, "**/api/labels/add")
    drag_over(page, "witness")
    type_after(page, "l", "ROLE")
    press(page, "Enter s")
    held().continue_()
    wait_for(lambda: marks(page)[1:], ["witness/ROLE"])
    assert open_id(page) == name and not saved(folder)

    wait_until_idle(page)
    shown, held = marks(page), hold_back(page, SAVE)
    press(page, "Enter")
    route = held()
    click_at_once(page, "button.label")
    click_at_once(page, "#inspector button")
    press(page, "1 x")
    assert marks(page) == shown
    route.continue_()
    expect(page.locator("#news")).to_have_text(f"Saved {name}")
    assert [f"{span.text}/{span.label}" for span in saved(folder)[name].spans] == shown


def test_a_save_whose_reply_is_lost_is_no_conflict(review, visit, make_project, cases):
    client = review(make_project(cases, RULE))
    page = visit(client)
    page.route(SAVE, lambda route: (route.fetch(), route.abort()), times=1)
    accept(page)
    assert [each["revision"] for each in client.get("/api/documents")] == [1]
    expect(page.locator("#problem")).to_be_hidden()


def test_a_reopened_document_changes_only_when_that_is_meant(review, visit, make_project, cases):
    client = review(make_project(cases, RULE))
    (skipped,), (first, second, _) = review_some(client, 1, skipped=True), review_some(client, 3)
    before, page = client.get("/api/documents"), visit(client)
    waiting = open_id(page)
    reopen(page, skipped)
    press(page, "Enter")
    expect(page.locator("#document-id")).to_have_text(waiting)
    reopen(page, first)
    press(page, "s")
    expect(page.locator("#withdraw-dialog")).to_be_visible()
    press(page, "Enter")
    wait_until_idle(page)
    press(page, "j x")
    assert texts(page, "#unsaved") == ["unsaved changes"] and texts(page, "#news") == [""]
    page.click("text=Discard changes")
    assert texts(page, "#unsaved") == [] and len(marks(page)) == 1
    wait_for(lambda: client.get("/api/documents"), before)

    reopen(page, second)
    press(page, "j x")
    accept(page)
    assert open_id(page) == waiting
    press(page, "b")
    expect(page.locator("#document-id")).to_have_text(second)
    wait_until_idle(page)
    press(page, "s")
    page.click("text=Withdraw it")
    expect(page.locator("#news")).to_have_text(f"Skipped {second}")


def test_a_label_that_loses_its_only_use_stops_nothing(review, visit, make_project, cases):
    folder = make_project(cases, f"labels = ['PERSON']\n{RULE}")
    page = visit(review(folder))
    drag_over(page, "witness")
    add_label(page, "TYPO")
    press(page, "l")
    assert texts(page, "#removable button") == []
    press(page, "Escape z l")
    page.click("text=Remove this unused label")
    expect(page.locator("button.label")).to_have_count(1)
    wait_until_idle(page)
    press(page, "Shift+Z")
    drag_over(page, "spoke")
    add_label(page, "VERB")
    name = open_id(page)
    accept(page)
    assert load_project(folder).labels == ("PERSON", "VERB")
    reopen(page, name)
    press(page, "s")
    page.click("text=Withdraw it")
    expect(page.locator("#news")).to_have_text(f"Skipped {name}")
    corpus = load_corpus(load_project(folder), Progress())
    assert corpus.knowledge.labels == ("PERSON",)
    assert len(corpus.raw) == len(cases) - 1 and name not in [each.document.id for each in corpus.raw]


def test_a_corrected_text_stays_on_its_side_with_its_entities(review, visit, make_project, cases):
    folder = make_project(cases[:10], RULE)
    client = review(folder, dev_share=0.5)
    review_some(client, 10)
    before = saved(folder)
    records = ({"id": each.id, "text": "Re: " + each.text.replace("spoke", "told")} for each in cases[:10])
    (folder / "raw.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    client = review(folder, dev_share=0.5)
    sample = Workspace(folder, {}, 0.5, pytest.fail).raw_sample(10_000).values()
    assert {before[each.id].fields["review_part"] for each in sample} == {"gold"}
    page = visit(client)
    expect(page.locator("#document-note")).to_contain_text("has changed")
    accept(page)
    review_some(client, 9)
    after = list(spanwright.read_documents(folder / "review.sqlite"))
    assert len(after) == 10
    for each in after:
        assert "told" in each.text and each.fields == before[each.id].fields
        assert [span.text for span in each.spans] == [span.text for span in before[each.id].spans]


def test_another_text_under_the_same_id_replaces_nothing(review, make_project, cases):
    folder = make_project(cases[:1], RULE)
    review_some(review(folder), 1)
    (folder / "raw.jsonl").write_text(json.dumps({"id": cases[0].id, "text": "Claimant: Ann Lee"}))
    review_some(review(folder), 1)
    assert len(list(spanwright.read_documents(folder / "review.sqlite"))) == 2


def test_a_narrow_window_has_every_name_and_button(review, visit, make_project, cases):
    stem = "Regional_Court_of_the_Northern_District_Civil_Division_Judgment_of_First_Instance_2024"
    client = review(make_project([Document(each.text, id=f"{stem}_{each.id}.txt") for each in cases], RULE))
    names = review_some(client, 3)
    page = visit(client, width=820)
    reopen(page, names[0])
    page.click("#text mark")
    page.click("#inspector >> text=Remove")
    assert marks(page) == []
    expect(page.locator("[data-do=accept]")).to_be_in_viewport(ratio=0.99)
    page.click("nav >> text=Reviewed")
    expect(page.locator("#reviewed td.name")).to_have_count(3)
    assert page.locator("#reviewed button").evaluate_all(
        "all => all.every(e => e.scrollWidth <= e.clientWidth)"
    )
    page.fill("#search", names[1][-12:].upper())
    expect(page.locator("#reviewed td.name")).to_have_text([names[1]])
