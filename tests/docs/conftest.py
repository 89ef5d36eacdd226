"""What the manual's examples take for granted: the reader's own files, and the reader at a server."""

import http.client
import json
import re
import shutil
import subprocess
import sys
from itertools import cycle, islice, product
from pathlib import Path
from urllib.parse import urlsplit

import pytest

import spanwright
from spanwright import Document, Span
from spanwright.model.loading import locate

NAMES = ["".join(parts) for parts in product("林许陆顾沈唐霍邵", "望晚听青景一砚云", "舒舟澜禾川行")]
TITLES = [" ".join(parts) for parts in product(["Biała", "Stara", "Cicha"], ["droga", "rzeka", "wyspa"])]
XLIFF = (
    '<xliff version="1.2"><file original="a" source-language="pl" datatype="plaintext"><body>'
    '<trans-unit id="1"><source>{}</source></trans-unit></body></file></xliff>'
)


def invented(is_polish, first, end):
    frame, label, names = (
        ("W {} roku grał w filmie „{}”.", "TITLE", TITLES)
        if is_polish
        else ("第{}号\n原告：{}，女。本院已审理终结。", "PERSON", NAMES)
    )
    for number, name in islice(enumerate(cycle(names)), first, end):
        text = frame.format(number, name)
        yield Document(text, (Span(text.index(name), text.index(name) + len(name), label, name),), number)


@pytest.fixture
def stand_ins():
    """Write the files that a page's code uses without making them. Tells whether it trains on any."""

    def write(code, is_polish):
        gold, raw = list(invented(is_polish, 0, 12)), list(invented(is_polish, 20, 1020))

        def documents(these, suffix=""):
            return lambda name: spanwright.write_documents(these, name + suffix)

        def text(content):
            return lambda name: Path(name).write_text(content, "utf-8")

        def model(name):
            if is_polish:
                spanwright.train(recipe="pl-titles", gold=gold, output=name, set={"training.report": False})
            else:
                shutil.copytree(locate("zh-judgments"), name)

        def judgments(name):
            Path(name).mkdir()
            for number in range(3):
                shutil.copy("examples/judgment.txt", f"{name}{number}.txt")

        makers = {
            "gold.jsonl": documents(gold),
            "dev.jsonl": documents(invented(is_polish, 12, 20)),
            "tagged.jsonl": documents(gold),
            "export.json": lambda name: spanwright.write_documents(gold, name, "label-studio"),
            "export.jsonl": text('{"text": "Ann left", "marks": [{"from": 0, "to": 3, "kind": "PER"}]}'),
            "raw/": documents([Document(each.text, id=each.id) for each in raw], "all.jsonl"),
            "judgments/": judgments,
            "cases.csv": text(f'docId,fact,result\n1,"{gold[0].text}",驳回\n'),
            "titles.txt": text("\n".join(TITLES[:5])),
            "job.xlf": text(XLIFF.format(raw[0].text)),
            "model": model,
        }
        firsts = (
            re.search(rf'(-o |output=")?(?<![\w/.-])({re.escape(name)})(?![\w.-])', code) for name in makers
        )
        named = [first[2] for first in firsts if first and not first[1]]
        for name in named:
            makers[name](name)
        return "gold.jsonl" in named

    return write


class Servers:
    """Starts a server on a free port of loopback, and sends the page's requests there."""

    def __init__(self):
        self.processes = []

    def start(self, arguments):
        if arguments[0] == "review":
            with Path(arguments[1], "spanwright.toml").open("a", encoding="utf-8") as project:
                project.write('raw = "raw.jsonl"\n')
            spanwright.write_documents(invented(False, 0, 8), Path(arguments[1], "raw.jsonl"))
            arguments = [*arguments, "--no-auto-retrain"]
        command = [sys.executable, "-m", "spanwright", *arguments, "--port", "0"]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        self.processes.append(process)
        printed = ""
        while not (found := re.search(r"http://\S+", printed)):
            printed += (line := process.stdout.readline())
            assert line, printed
        self._address = urlsplit(found[0])
        if arguments[0] == "review":
            self._label_all()
        return printed

    def curl(self, arguments):
        path = next(each for each in arguments if "localhost:" in each).partition("localhost:")[2]
        body = arguments[arguments.index("-d") + 1] if "-d" in arguments else None
        return self._send("POST" if body else "GET", path[path.index("/") :], body)

    def _label_all(self):
        self._send("POST", "/api/labels/add", json.dumps({"name": "PERSON"}))
        spans = {each.text: [span._asdict() for span in each.spans] for each in invented(False, 0, 8)}
        while document := json.loads(self._send("GET", "/api/next")):
            saving = {"revision": 0, "labels": ["PERSON"], "spans": spans[document["text"]]}
            self._send("PUT", f"/api/documents/{document['key']}", json.dumps(saving))

    def _send(self, method, path, body=None):
        connection = http.client.HTTPConnection(self._address.netloc, timeout=300)
        headers = {"Content-Type": "application/json"}
        connection.request(method, f"{path}?{self._address.query}", body and body.encode(), headers)
        response = connection.getresponse()
        answer = response.read().decode()
        connection.close()
        assert response.status == 200, answer
        return answer


@pytest.fixture
def servers():
    running = Servers()
    yield running
    for process in running.processes:
        process.terminate()
        process.communicate()
