"""The desk in a browser: from a folder to approved files."""

import io
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from PIL import Image, ImageDraw

from spanwright import load, read_documents
from spanwright.apps.redaction import Redactor
from spanwright.web.desk.app import create_app
from spanwright.web.guard import Access

from .browsing import AWKWARD, drag_over, open_id, press, texts, type_after, wait_for, wait_until_idle
from .conftest import TOKEN
from .office import ASSAULT, CLAIM, DEFENCE, PUBLISHED_CLAIM


@pytest.fixture
def serve(office, start):
    def serve_desk(files):
        desk = office.open(files)
        desk.read_all()
        return start(create_app(desk, Access(token=TOKEN)), TOKEN)

    return serve_desk


def signed(page):
    page.evaluate("() => localStorage.setItem('clerk', 'Lin')")
    return page


def shows(page, text):
    wait_for(lambda: texts(page, "[aria-busy=false] #text"), [text])


def test_from_a_folder_to_approved_files_through_a_killed_server(office, command, visit):
    markup = "<img src=x onerror=alert(1)>"
    office.save({"a.txt": CLAIM, "b.txt": ASSAULT, "c.txt": DEFENCE + markup, "d.docx": b"PK\x03\x04"})
    arguments = "desk", "zh-judgments", "in", "-o", "out", "--token", TOKEN
    process, client = command(*arguments)
    wait_for(lambda: client.get("/api/queue")["unread"], 0)
    page = visit(client, "zh-CN")
    assert texts(page, ".row .name") == ["b.txt", "a.txt", "c.txt"]
    assert texts(page, ".row .caution") == ["涉未成年人", "涉性犯罪"]
    assert texts(page, ".item.doubt") == ["青山镇第二小学可能是学校"]
    press(page, "w ArrowDown Enter")
    wait_for(lambda: texts(page, "#question h2"), ["核对人姓名"])
    page.keyboard.insert_text("林书记员")
    press(page, "Enter")
    shows(page, PUBLISHED_CLAIM)

    process.kill()
    process.wait()
    drag_over(page, "蓝鲸项目")
    press(page, "m")
    wait_for(lambda: len(texts(page, "#problem")), 1)
    command(*arguments, port=urlsplit(client.address).port)
    shows(page, corrected := PUBLISHED_CLAIM.replace("蓝鲸项目", "×××"))
    assert not office.outputs()

    wait_until_idle(page)
    page.dblclick("[data-do=approve]")
    wait_for(lambda: texts(page, "#news"), ["已批准 a.txt"])
    assert (open_id(page), office.outputs()) == ("c.txt", {"a.txt": corrected})
    assert texts(page, "#text")[0].endswith(markup)
    wait_for(lambda: texts(page, "#states strong"), ["1", "1", "1", "1"])
    page.click("[data-state=failed]")
    page.click(".row:has-text('d.docx')")
    wait_for(lambda: "文件已损坏" in texts(page, "#notes")[0], True)

    with page.expect_download() as download:
        press(page, "e Enter")
    record = Path(download.value.path()).read_text("utf-8-sig").splitlines()[1:]
    assert [line.split(",")[1:5] for line in record] == [
        ["林书记员", "2", "withhold", "minor"],
        ["林书记员", "1", "correct", "mask"],
        ["林书记员", "1", "approve", ""],
    ]


def test_selection_and_keys_correct_the_right_characters(office, serve, visit_in_each):
    page = signed(visit_in_each(serve({"a.txt": AWKWARD + CLAIM})))
    opening = AWKWARD.replace("\r\n", "\0").replace("\r", "\n").replace("\0", "\r\n")
    [text] = texts(page, "#text")
    assert text == opening + PUBLISHED_CLAIM
    drag_over(page, "蓝鲸")
    press(page, "Shift+ArrowRight Shift+ArrowRight m")
    shows(page, masked := text.replace("蓝鲸项目", "×××"))
    press(page, "k x")
    shows(page, masked.replace("被告陈某2", "被告陈立德"))
    press(page, "z")
    shows(page, masked)
    press(page, "k Shift+X")
    shows(page, masked.replace("陈某1", "陈望舒").replace("陈某2", "陈某"))
    press(page, "z")
    shows(page, masked)
    press(page, "o")
    shows(page, opening + CLAIM)
    press(page, "Enter")  # Only what is on the screen can be approved, so this goes back to it.
    shows(page, masked)
    assert not office.outputs()
    wait_until_idle(page)
    press(page, "Enter")
    wait_for(office.outputs, {"a.txt": AWKWARD + PUBLISHED_CLAIM.replace("蓝鲸项目", "×××")})


def test_people_are_merged_split_and_given_roles_and_a_second_tab_approves_nothing_unseen(
    office, serve, visit
):
    client = serve({"a.txt": CLAIM})
    page, other = signed(visit(client)), signed(visit(client))

    def lists(*people):
        wait_for(lambda: texts(page, "[aria-busy=false] .item.person"), list(people))

    lists("陈望舒陈某1party", "陈立德陈某2party", "孙立群stayscourt")
    page.click(".item:has-text('陈立德')")
    press(page, "g Enter")
    lists("陈望舒 / 陈立德陈某party", "孙立群stayscourt")
    press(page, "s Enter")
    lists("陈望舒陈某1party", "陈立德陈某2party", "孙立群stayscourt")
    type_after(page, "c", "乙")
    lists("陈望舒陈某1party", "陈立德乙party", "孙立群stayscourt")
    page.click("mark.kept")
    page.click("[data-do=role]")
    page.check("[value=witness]")
    press(page, "Enter")
    lists("陈望舒陈某1party", "陈立德乙party", "孙立群孙某witness")

    press(other, "Enter")
    shows(other, changed := PUBLISHED_CLAIM.replace("陈某2", "乙").replace("孙立群", "孙某"))
    assert "has changed" in texts(other, "#problem")[0] and not office.outputs()
    wait_until_idle(other)
    press(other, "Enter")
    wait_for(lambda: texts(other, "#finished h2"), ["Nothing is waiting"])
    assert office.outputs() == {"a.txt": changed}

    wait_until_idle(other)
    type_after(other, "/", "蓝鲸")
    wait_for(lambda: open_id(other), "a.txt")
    wait_until_idle(other)
    press(other, "u Enter")
    wait_for(office.outputs, {})


def test_a_scan_is_corrected_and_its_pages_are_seen_before_it_is_approved(office, serve, visit):
    pytest.importorskip("rapidocr")
    office.redactor = Redactor(load("en-judgments"))
    picture, scan = Image.new("L", (900, 200), 240), io.BytesIO()
    ImageDraw.Draw(picture).text((40, 60), "He paid the rent to Mr Tobias Quill.", 20, font_size=33)
    picture.save(scan, "png")
    page = signed(visit(serve({"a.png": scan.getvalue()})))
    assert texts(page, ".row .caution") == ["read by OCR"]
    drag_over(page, "rent")
    press(page, "m")
    wait_for(lambda: "rent" in texts(page, "#text")[0], False)
    wait_until_idle(page)
    with page.expect_download() as download:
        press(page, "v")
    seen = Path(download.value.path()).read_bytes()
    assert download.value.suggested_filename == "a.pdf" and not Path("out/a.pdf").exists()
    press(page, "Enter")
    wait_for(lambda: texts(page, "#news"), ["Approved a.png"])
    assert Path("out/a.pdf").read_bytes() == seen
    [published] = read_documents("out/a.pdf")
    assert "paid" in published.text and "rent" not in published.text and "Quill" not in published.text
