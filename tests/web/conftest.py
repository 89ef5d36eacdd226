import http.client
import json
import os
import random
import shutil
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from typing import NamedTuple
from urllib.parse import urlsplit

import pytest
import uvicorn

import spanwright
from spanwright import Document, Span
from spanwright.apps.redaction import Redactor
from spanwright.web.guard import Access
from spanwright.web.review.app import create_app
from spanwright.web.review.workspace import Workspace
from spanwright.web.server import listen

from .browsing import wait_until_idle
from .firefox import Firefox
from .office import Office

TOKEN = "a-token-for-the-tests"
FIRST = ["Orla", "Bram", "Ines", "Tovi", "Maren", "Cyril", "Dagny", "Pavo", "Selma", "Ivo", "Runa", "Teodor"]
LAST = ["Quillon", "Harrowby", "Venncroft", "Oakmere", "Tellwright", "Dunmarrow", "Ashgrave", "Pellworth"]
FILLER = ["rent", "roof", "lease", "deposit", "garden", "invoice", "fence", "boiler", "notice", "repair"]
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


class Answer(NamedTuple):
    status: int
    body: object
    headers: dict


class Client:
    def __init__(self, address, token=None):
        self.address, self.token = address, token
        self.page = f"{address}/?token={token}"

    def __call__(self, method, path, body=None, **headers):
        """A body that is a dict is sent as JSON. A header set to None is left out."""
        sent = {"Content-Type": "application/json", "Authorization": self.token and f"Bearer {self.token}"}
        sent |= {name.replace("_", "-"): value for name, value in headers.items()}
        connection = http.client.HTTPConnection(urlsplit(self.address).netloc, timeout=300)
        data = json.dumps(body).encode() if isinstance(body, dict) else body
        connection.request(method, path, data, {name: value for name, value in sent.items() if value})
        response = connection.getresponse()
        content = response.read()
        connection.close()
        is_json = "json" in response.headers.get("content-type", "")
        return Answer(response.status, json.loads(content) if is_json else content, response.headers)

    def get(self, path):
        return self._body(self("GET", path))

    def post(self, path, **body):
        return self._body(self("POST", path, body))

    def save(self, document, spans=None, **more):
        body = {"revision": document["revision"], "labels": self.get("/api/state")["labels"]}
        body["spans"] = document["spans"] if spans is None else spans
        return self("PUT", f"/api/documents/{document['key']}", body | more)

    def trained(self):
        """Wait for the end of training, which on a new machine compiles the kernels first."""
        deadline = time.monotonic() + 400
        while (training := self.get("/api/state")["training"])["progress"]:
            assert time.monotonic() < deadline
            time.sleep(0.1)
        return training

    @staticmethod
    def _body(answer):
        assert answer.status == 200, answer.body
        return answer.body


@pytest.fixture(scope="session")
def cases():
    """Invented cases, each with a claimant and a witness."""
    chance, documents = random.Random(0), []
    for number in range(40):
        claimant, witness = (f"{chance.choice(FIRST)} {last}" for last in chance.sample(LAST, 2))
        first, second = (" ".join(chance.choices(FILLER, k=12)) for _ in range(2))
        text = f"Claimant: {claimant}\nIt concerns the {first}. The witness {witness} spoke of the {second}."
        spans = [
            Span(text.index(name), text.index(name) + len(name), "PERSON", name)
            for name in (claimant, witness)
        ]
        documents.append(Document(text, tuple(spans), f"case-{number}"))
    return documents


@pytest.fixture(scope="session")
def model_folder(cases, tmp_path_factory):
    folder = tmp_path_factory.mktemp("served") / "model"
    text = "原告王小明诉称，被告李大山未还款。"
    chinese = Document(text, (Span(2, 5, "PERSON", "王小明"), Span(10, 13, "PERSON", "李大山")))
    spanwright.train(gold=[*cases, *[chinese] * 5], output=folder, set={"training.report": False})
    return folder


@pytest.fixture
def make_project(tmp_path):
    def make(documents, more=""):
        folder = tmp_path / "project"
        folder.mkdir()
        records = (
            {"id": each.id, "text": each.text, **each.fields}
            if isinstance(each, Document)
            else {"text": each}
            for each in documents
        )
        (folder / "raw.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
        (folder / "spanwright.toml").write_text(
            f'{more}\n[data]\nraw = ["raw.jsonl"]  # from the archive\n', "utf-8"
        )
        return folder

    return make


@pytest.fixture
def start():
    """Serve an application on loopback, in a thread."""
    running = []

    def start_app(app, token=None):
        listener, address = listen("127.0.0.1", 0)
        server = uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none"))
        running.append((server, threading.Thread(target=server.run, args=([listener],))))
        running[-1][1].start()
        return Client(address, token)

    yield start_app
    for server, thread in running:
        server.should_exit = True
        thread.join()


@pytest.fixture
def review(start):
    def start_review(folder, dev_share=0.0, model=None, auto_retrain=False):
        workspace = Workspace(folder, {}, dev_share, pytest.fail)
        return start(create_app(workspace, Access(token=TOKEN), model, auto_retrain), TOKEN)

    return start_review


@pytest.fixture
def command():
    """Run `spanwright review`, `desk` or `serve` as a user does. Gives the process and a client for it."""
    processes = []

    def run(name, *arguments, port=0):
        process = subprocess.Popen(
            [sys.executable, "-m", "spanwright", name, *map(str, arguments), "--port", str(port)],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        processes.append(process)
        for line in process.stdout:
            if printed := next((word for word in line.split() if word.startswith("http://")), None):
                address, _, token = printed.partition("/?token=")
                return process, Client(address, token or None)
        pytest.fail(f"spanwright {name} did not start")

    yield run
    for process in processes:
        process.terminate()
        process.communicate()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("chromium is not on PATH")
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # Chromium has no sandbox for root.
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=CHROMIUM_FLAGS, chromium_sandbox=not is_root
        )


@pytest.fixture(scope="module")
def shared_tab(browser):
    """One tab for the tests of a file, since opening one costs more than most tests."""
    return browser.new_page(locale="en-GB")


@pytest.fixture
def visit(browser, shared_tab):
    """Open a page in Chromium. A script error, or a request to anywhere else, fails the test.

    A test's second visit is as if from another browser, with storage of its own.
    """
    faults, visited = [], []
    with ExitStack() as cleanup:

        def open_page(client, locale="en-GB", width=1366):
            if visited or locale != "en-GB":
                page = cleanup.enter_context(browser.new_page(locale=locale))
            else:
                page = shared_tab
            visited.append(page)
            listeners = {
                "pageerror": lambda error: faults.append(error),
                "request": lambda request: (
                    request.url.startswith(client.address) or faults.append(request.url)
                ),
                "dialog": lambda dialog: dialog.accept(),
            }
            for event, listener in listeners.items():
                page.on(event, listener)
                cleanup.callback(page.remove_listener, event, listener)
            # These run last to first. A later server may get the same port, and so the same storage.
            cleanup.callback(page.goto, "about:blank")
            cleanup.callback(page.evaluate, "() => localStorage.clear()")
            cleanup.callback(page.unroute_all)
            page.set_viewport_size({"width": width, "height": 768})
            page.goto(client.page)
            wait_until_idle(page)
            return page

        yield open_page
    assert not faults


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if program is None:
        pytest.skip("firefox is not on PATH")
    with Firefox.launch(program, tmp_path_factory.mktemp("firefox")) as page:
        yield page


@pytest.fixture(params=["chromium", "firefox"])
def visit_in_each(request):
    """Open a page in each browser in turn. The test may use only what `Firefox` has of Playwright's page."""

    def open_in_firefox(client):
        page = request.getfixturevalue("firefox")
        page.goto(client.page)
        wait_until_idle(page)
        return page

    return request.getfixturevalue("visit") if request.param == "chromium" else open_in_firefox


@pytest.fixture(scope="session")
def judge():
    """The shipped Chinese model with the strict policy."""
    return Redactor(spanwright.load("zh-judgments"))


@pytest.fixture
def office(judge, tmp_path, monkeypatch):
    """A folder of inputs, and desks on it. A desk's background work runs only when a server does."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return Office(judge)
