"""The review page in headless Chromium."""

import re

import pytest
from playwright.sync_api import expect

from spanwright import Document

from .browsing import (
    AWKWARD,
    RULE,
    accept,
    add_label,
    drag_over,
    marks,
    press,
    saved,
    type_after,
    wait_until_idle,
)


def test_from_raw_text_to_a_model_and_nothing_is_lost_by_a_kill(command, visit, make_project, cases):
    texts = {each.id: AWKWARD + each.text for each in cases}
    names = {each.id: [span.text for span in each.spans] for each in cases}
    folder = make_project(Document(text, id=name) for name, text in texts.items())
    process, client = command("review", folder, "--no-auto-retrain")
    page = visit(client)
    add_label(page, "PERSON")

    def label_and_accept():
        for name in names[page.inner_text("#document-id")]:
            drag_over(page, name)
            press(page, "1")
        accept(page)

    for _ in range(8):
        label_and_accept()
    press(page, "r")
    expect(page.locator("#training-bar")).to_be_visible()
    assert client.trained()["error"] is None
    label_and_accept()
    process.kill()
    process.wait()
    assert process.stdout.read() == ""  # after the address, so no text was logged
    expect(page.locator("#problem")).to_contain_text("does not answer")

    documents = saved(folder)
    assert len(documents) == 9
    for key, document in documents.items():
        assert document.text == texts[key]
        starts = [texts[key].index(name) for name in names[key]]
        assert [(span.start, span.text) for span in document.spans] == list(
            zip(starts, names[key], strict=True)
        )

    page = visit(command("review", folder, "--no-auto-retrain")[1])
    expect(page.locator("#counts")).to_have_text("9 accepted · 31 to go")
    assert page.inner_text("#document-id") not in documents
    press(page, "j")
    expect(page.locator("#inspector")).to_contain_text(re.compile(r"score [01]\.\d\d · model"))
    press(page, "b")
    last = list(documents)[-1]
    expect(page.locator("#document-id")).to_have_text(last)
    assert marks(page) == [f"{name}/PERSON" for name in names[last]]
    page.click("nav >> text=Progress")
    expect(page.locator(".chart circle")).to_have_count(3)


def test_hints_are_saved_only_if_taken(review, visit, make_project, model_folder):
    rule = "[[rules]]\nlabel = 'PERSON'\npattern = 'rent|roof'\nuse = 'training'"
    folder = make_project([Document("It concerns the rent roof lease.", id="one")], rule)
    page = visit(review(folder, model=str(model_folder)))
    assert marks(page) == ["rent/PERSON?", "roof/PERSON?"]
    press(page, "j y Shift+ArrowRight")
    assert marks(page) == ["rent roof/PERSON"]
    press(page, "Shift+ArrowLeft")
    assert marks(page) == ["rent/PERSON", "roof/PERSON?"]
    accept(page)
    assert [span.text for span in saved(folder)["one"].spans] == ["rent"]


@pytest.mark.parametrize(("choice", "kept"), [("Show the saved version", 0), ("Replace it with mine", 1)])
def test_a_second_tab_is_asked_before_it_overwrites(review, visit, make_project, cases, choice, kept):
    folder = make_project(cases, RULE)
    client = review(folder)
    first, second = visit(client), visit(client)
    name = first.inner_text("#document-id")
    press(first, "j x")
    accept(first)
    press(second, "Enter")
    expect(second.locator("#conflict-dialog")).to_be_visible()
    assert saved(folder)[name].spans == ()
    second.click(f"text={choice}")
    wait_until_idle(second)
    assert len(saved(folder)[name].spans) == kept
    assert (second.inner_text("#document-id") == name) == (not kept)
    if not kept:
        press(second, "z")
        accept(second)
        assert len(saved(folder)[name].spans) == 1


def test_edits_survive_a_look_back(review, visit, make_project, cases):
    page = visit(review(make_project(cases, RULE)))
    accept(page)
    edited = page.inner_text("#document-id")
    press(page, "j x b")
    expect(page.locator("#document-facts")).to_contain_text("accepted")
    wait_until_idle(page)
    press(page, "Enter")
    expect(page.locator("#document-id")).to_have_text(edited)
    assert marks(page) == []


def test_markup_in_text_id_label_and_rule_stays_text(review, visit, make_project):
    markup = "<script>document.title='ran'</script><img src=x>"
    folder = make_project(
        [Document(f"Name: {markup} &amp; more", id=markup), Document(f"{markup}!", id=markup)]
    )
    page = visit(review(folder))
    drag_over(page, markup)
    type_after(page, "l", markup)
    expect(page.locator("#text mark")).to_have_attribute("data-label", markup)
    expect(page.locator("#entities .chip")).to_have_text(markup)
    accept(page)
    page.click("nav >> text=Reviewed")
    expect(page.locator("#reviewed td").first).to_have_text(markup)
    page.click("nav >> text=Knowledge")
    page.fill("[name=pattern]", "<script>.*>")
    page.fill("#rule-form [name=name]", markup)
    press(page, "Enter")
    expect(page.locator("#trial .excerpt b")).to_have_text(markup)
    page.click("#add-rule")
    expect(page.locator("#sources button").first).to_have_text(markup)
    assert page.title() == "Spanwright"
    assert page.locator("main script, main img").count() == 0
    assert saved(folder)[markup].spans[0].label == markup


def test_the_page_speaks_chinese_to_a_chinese_browser(review, visit, make_project, cases):
    page = visit(review(make_project(cases, RULE)), locale="zh-CN")
    expect(page.locator("nav")).to_contain_text("标注")
    press(page, "?")
    expect(page.locator("#help-dialog")).to_contain_text("下一个实体")
    press(page, "Escape")
    page.click("#language")
    page.reload()
    expect(page.locator("[data-do=accept]")).to_contain_text("Accept")


def test_italics_are_shown_and_kept(review, visit, make_project):
    folder = make_project(
        [Document("😀 She read Grey Petrel twice.", id="a", fields={"italics": [[11, 22]]})]
    )
    page = visit(review(folder))
    add_label(page, "TITLE")
    drag_over(page, "Petrel")
    press(page, "1")
    assert (page.locator("#text i").all_text_contents(), marks(page)) == (
        ["Grey ", "Petrel"],
        ["Petrel/TITLE"],
    )
    accept(page)
    assert (saved(folder)["a"].italics, saved(folder)["a"].spans[0][:2]) == (((11, 22),), (16, 22))
