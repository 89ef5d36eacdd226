"""Selecting, keys and input methods on the review page, in Chromium and in Firefox."""

from spanwright import Document

from .browsing import (
    AWKWARD,
    RULE,
    accept,
    add_label,
    drag_over,
    marks,
    open_id,
    press,
    saved,
    selected,
    texts,
    type_after,
    wait_for,
    wait_until_idle,
)

# What browsers send for the key that ends a composition: Chromium and Firefox during it, Safari after it.
END_COMPOSITION = """key => {
  const send = (event) => document.activeElement.dispatchEvent(event);
  const down = (more) => new KeyboardEvent("keydown", {code: key, keyCode: 229, bubbles: true, ...more});
  send(new CompositionEvent("compositionstart", {bubbles: true}));
  send(down({key: "Process", isComposing: true}));
  send(down({key, isComposing: true}));
  send(new CompositionEvent("compositionend", {data: "王", bubbles: true}));
  send(down({key}));
}"""
KEY_DOWN = """init => {
  document.activeElement.dispatchEvent(new KeyboardEvent("keydown", {bubbles: true, ...init}));
}"""


def test_all_editing_works_by_keyboard(review, visit_in_each, make_project):
    text = f"{AWKWARD}Claimant: Ann Lee\nAnn Leeds met Ann Lee at Ann Lee Ltd.\n𠮷明见𠮷明。"
    folder = make_project([Document(text, id="one")], RULE)
    page = visit_in_each(review(folder))
    add_label(page, "ORG")
    assert marks(page) == ["Ann Lee/PERSON"] * 3
    press(page, "j")
    assert "via claimant" in texts(page, "#inspector")[0]
    press(page, "j j Shift+ArrowRight 2")
    assert marks(page) == ["Ann Lee/PERSON", "Ann Lee/PERSON", "Ann Lee Ltd/ORG"]
    press(page, "k Shift+X")
    assert marks(page) == ["Ann Lee Ltd/ORG"]
    press(page, "z Shift+Z")
    assert marks(page) == ["Ann Lee Ltd/ORG"]
    type_after(page, "f", "Ann Lee")
    press(page, "1 a")  # Neither in "Ann Leeds" nor inside the company.
    assert marks(page) == ["Ann Lee/PERSON", "Ann Lee/PERSON", "Ann Lee Ltd/ORG"]
    type_after(page, "f", "Leeds")
    press(page, "[ 1 Delete Control+z ArrowDown")
    assert selected(page) == "𠮷"
    type_after(page, "f", ".")
    press(page, "ArrowRight Shift+ArrowRight 1 a")
    accept(page)
    assert texts(page, "#finished")
    spans = saved(folder)["one"].spans
    wanted = ["Ann Lee", "Ann Leeds", "Ann Lee", "Ann Lee Ltd", "𠮷明", "𠮷明"]
    assert [text[span.start : span.end] for span in spans] == wanted
    assert spans[-1].end == len(text) - 1


def test_a_drag_snaps_to_words_unless_alt_is_held(review, visit_in_each, make_project):
    text = f"{AWKWARD}She took metoprolol² with antithrombin, and 服用阿司匹林片."
    folder = make_project([Document(text, id="one")], "labels = ['DRUG']")
    page = visit_in_each(review(folder))
    drag_over(page, "etoprolo")
    assert selected(page) == "metoprolol"
    press(page, "1")
    drag_over(page, "阿司匹林")
    press(page, "1")
    page.keyboard.down("Alt")
    drag_over(page, "thrombin")
    page.keyboard.up("Alt")
    press(page, "1")
    accept(page)
    assert [span.text for span in saved(folder)["one"].spans] == ["metoprolol", "thrombin", "阿司匹林"]


def test_an_edge_stops_at_a_neighbour_and_keeps_the_role(review, visit_in_each, make_project):
    rules = "[[rules]]\nlabel = 'PERSON'\npattern = 'Ann|Bob'\nrole = 'party'"
    folder = make_project([Document("Ann Lee Bob", id="one")], rules)
    page = visit_in_each(review(folder))
    press(page, "j Shift+ArrowRight Shift+ArrowRight")
    assert marks(page) == ["Ann Lee/PERSON", "Bob/PERSON"]
    press(page, "Shift+ArrowLeft j [")
    accept(page)
    assert [(span.text, span.role) for span in saved(folder)["one"].spans] == [
        ("Ann", "party"),
        ("Lee Bob", "party"),
    ]


def test_a_second_enter_finds_the_next_match_or_does_nothing(review, visit_in_each, make_project):
    client = review(make_project([Document("The roof and the roof and the wall.", id="one")]))
    page = visit_in_each(client)
    type_after(page, "f", "roof")
    press(page, "Enter")
    assert texts(page, "#news")[0].startswith("Match 2 of 2")
    type_after(page, "l", "PART")
    press(page, "Enter")
    wait_for(lambda: marks(page), ["roof/PART"])
    wait_until_idle(page)
    type_after(page, "f", "door")
    press(page, "Enter Escape")
    wait_until_idle(page)
    assert client.get("/api/documents") == [] and client.get("/api/state")["labels"] == ["PART"]
    assert client.get("/api/next")["draft"]["spans"][0]["start"] == 17


def test_an_input_method_keeps_its_keys(review, visit_in_each, make_project):
    client = review(make_project([Document("原告王小明诉称。", id="one")], "labels = ['人名']"))
    page = visit_in_each(client)
    page.evaluate(END_COMPOSITION, "Enter")
    press(page, "f")
    page.evaluate(END_COMPOSITION, "Escape")
    page.keyboard.insert_text("王小明")
    press(page, "Enter")
    assert selected(page) == "王小明"
    # An input method that is on, with no field to type in, leaves the shortcuts their places.
    page.evaluate(KEY_DOWN, {"key": "Process", "code": "Digit1", "keyCode": 229})
    page.evaluate(KEY_DOWN, {"key": "Process", "code": "KeyX", "keyCode": 229, "isComposing": True})
    page.evaluate(KEY_DOWN, {"key": "【", "code": "BracketLeft"})
    wait_until_idle(page)
    assert marks(page) == ["告王小明/人名"] and open_id(page) == "one"
    assert client.get("/api/documents") == []


def test_a_label_can_be_composed_in_chromium(review, visit, make_project):
    """Here the browser itself makes the composition's events."""
    client = review(make_project([Document("原告王小明诉称。", id="one")]))
    page = visit(client)
    drag_over(page, "王小明")
    press(page, "l")
    input_method = page.context.new_cdp_session(page)
    input_method.send("Input.imeSetComposition", {"text": "renming", "selectionStart": 7, "selectionEnd": 7})
    enter = {"type": "rawKeyDown", "key": "Enter", "code": "Enter", "windowsVirtualKeyCode": 229}
    input_method.send("Input.dispatchKeyEvent", enter)
    input_method.send("Input.insertText", {"text": "人名"})
    press(page, "Enter Enter")
    wait_for(lambda: marks(page), ["王小明/人名"])
    wait_until_idle(page)
    assert client.get("/api/documents") == []
