"""Steps that browser tests share. Each works on a Playwright page and on `Firefox`."""

import time

from spanwright import read_documents

AWKWARD = "😀👩‍⚖️ 𠮷田\r\nZażółć gęślą\rjaźn\u0301\r\n\r\n"
RULE = "[[rules]]\nname = 'claimant'\nlabel = 'PERSON'\npattern = 'Claimant: (\\w+ \\w+)'"
# Where on the screen a piece of the document begins and ends.
EDGES = """words => {
  const walker = document.createTreeWalker(document.querySelector("#text"), NodeFilter.SHOW_TEXT);
  while (walker.nextNode() && !walker.currentNode.data.includes(words));
  const range = document.createRange(), start = walker.currentNode.data.indexOf(words);
  range.setStart(walker.currentNode, start);
  range.setEnd(walker.currentNode, start + words.length);
  const boxes = [...range.getClientRects()];
  return [[boxes[0].left + 1, boxes[0].top + 8], [boxes.at(-1).right - 1, boxes.at(-1).top + 8]];
}"""


def wait_for(read, wanted):
    deadline = time.monotonic() + 30
    while (value := read()) != wanted and time.monotonic() < deadline:
        time.sleep(0.02)
    assert value == wanted


def texts(page, selector):
    """The text of each visible element."""
    script = "s => [...document.querySelectorAll(s)].filter(e => e.checkVisibility()).map(e => e.textContent)"
    return page.evaluate(script, selector)


def wait_until_idle(page):
    """Wait until the page would take a decision."""
    script = """() => Boolean(document.querySelector("main[aria-busy=false]"))
      && !document.querySelector("[aria-busy=true], [aria-disabled=true]")"""
    wait_for(lambda: page.evaluate(script), True)


def drag_over(page, words):
    start, end = page.evaluate(EDGES, words)
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end)
    page.mouse.up()


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def type_after(page, key, words):
    press(page, key)
    page.keyboard.insert_text(words)
    press(page, "Enter")


def open_id(page):
    return texts(page, "#document-id")[0]


def accept(page):
    wait_until_idle(page)
    name = open_id(page)
    press(page, "Enter")
    wait_for(lambda: texts(page, "#news"), [f"Saved {name}"])


def add_label(page, name):
    type_after(page, "l", name)
    wait_for(lambda: texts(page, "[aria-busy=false] button.label span")[-1:], [name])


def marks(page):
    script = "s => [...document.querySelectorAll(s)].map(m => `${m.textContent}/${m.dataset.label}`)"
    return page.evaluate(script, "#text mark")


def selected(page):
    return page.evaluate("() => String(getSelection())")


def saved(folder):
    return {each.id: each for each in read_documents(folder / "review.sqlite")}
