"""A mock of a language model's server on loopback, and invented letters for it to read."""

import json
import random
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from spanwright import Document, Span
from spanwright.model.outside.replies import end_run

FIRST = ["Orla", "Bram", "Ines", "Tovi", "Maren", "Cyril", "Dagny", "Pavo", "Selma", "Runa"]
LAST = ["Quillon", "Harrowby", "Venncroft", "Oakmere", "Tellwright", "Dunmarrow", "Ashgrave", "Pellworth"]
TOWNS = ["Wexby", "Kestle", "Yarnby", "Oxmere", "Rushmere"]
PATTERNS = {"PER": rf"(?:{'|'.join(FIRST)})\s+(?:{'|'.join(LAST)})", "LOC": "|".join(TOWNS)}


def completion(content, finish_reason="stop", **more):
    """A reply as (status, headers, body). Content that is not a string is a list of (text, label)."""
    if isinstance(content, list):
        content = json.dumps({"entities": [{"text": text, "label": label} for text, label in content]})
    message = {"role": "assistant", "content": content, **more}
    return 200, {}, {"choices": [{"index": 0, "message": message, "finish_reason": finish_reason}]}


class Server(ThreadingHTTPServer):
    """Finds the invented names, unless ``fault`` gives another reply for a passage."""

    completion = staticmethod(completion)

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.keys = [], []
        self.fault = lambda passage: None

    @property
    def passages(self):
        return [request["messages"][-1]["content"] for request in self.requests]

    def handle_error(self, *_):
        """A client that timed out has gone."""


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.keys.append(self.headers["Authorization"])
        passage = request["messages"][-1]["content"]
        found = [
            (each, label) for label, pattern in PATTERNS.items() for each in re.findall(pattern, passage)
        ]
        status, headers, body = self.server.fault(passage) or completion(found)
        content = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(content),
            **headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with Server() as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()
    end_run()


@pytest.fixture
def labeller(server, tmp_path):
    """Write a labeller file for the mock, with these further keys."""

    def write(**keys):
        keys = {"url": server.url, "model": "mock", "retries": 0} | keys
        lines = [f"{key} = {json.dumps(value)}" for key, value in keys.items()]
        file = tmp_path / "labeller.toml"
        file.write_text("\n".join([*lines, "[labels]", 'PER = "A person."', 'LOC = "A town."']), "utf-8")
        return file

    return write


@pytest.fixture(scope="session")
def letters():
    """Gold whose PERSON includes the title, as the mock's PER does not, and which has a label of its own."""

    def make(count, seed):
        draw, documents = random.Random(seed), []
        for number in range(count):
            person, town = f"Mrs {draw.choice(FIRST)} {draw.choice(LAST)}", draw.choice(TOWNS)
            code = f"K{draw.randrange(1000, 9999)}"
            text = f"We wrote to {person} about the lease. It is filed as {code} in the office at {town}."
            found = [(person, "PERSON"), (code, "CODE"), (town, "LOC")]
            spans = tuple(
                Span(text.index(each), text.index(each) + len(each), label) for each, label in found
            )
            documents.append(Document(text, spans, f"{seed}-{number}"))
        return documents

    return make
