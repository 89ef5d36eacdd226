"""The service is a real SPARQL engine on loopback, with the faults that Wikidata's is documented to have."""

import bz2
import gzip
import json
import re
import threading
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, HTTPServer
from time import time
from urllib.parse import parse_qs

import pytest
import rdflib

from spanwright.knowledge.wikidata import sparql

FILM, SHORT, SILENT_SHORT, NEWS = "Q11424", "Q900", "Q901", "Q17633526"
ITEMS = {
    "Q1": {
        "classes": [FILM],
        "labels": {"pl": "Zielony dzwon", "en": "Green Bell"},
        "aliases": {"pl": "Dzwon"},
    },
    "Q2": {"classes": [FILM], "labels": {"mul": "Aurora 7"}, "titles": {"pl": "Zorza\nsiódma"}},
    "Q3": {"classes": [FILM], "labels": {"mul": "Quiet Water", "pl": "Cicha woda"}},
    "Q4": {"classes": [SILENT_SHORT], "labels": {"pl": "Niemy świadek"}},
    "Q5": {"classes": [FILM, NEWS], "labels": {"pl": "Premiera odwołana"}},
    "Q6": {"classes": ["Q515"], "labels": {"pl": "Miasteczko"}},
    SHORT: {"parents": [FILM, SILENT_SHORT]},
    SILENT_SHORT: {"parents": [SHORT]},
}
EXPECTED = ["Aurora 7", "Cicha woda", "Dzwon", "Niemy świadek", "Zielony dzwon", "Zorza siódma"]


def graph():
    wd = rdflib.Namespace("http://www.wikidata.org/entity/")
    wdt = rdflib.Namespace("http://www.wikidata.org/prop/direct/")
    result = rdflib.Graph()
    for id, item in ITEMS.items():
        for key, predicate in (("classes", wdt.P31), ("parents", wdt.P279)):
            for other in item.get(key, ()):
                result.add((wd[id], predicate, wd[other]))
        for key, predicate in (
            ("labels", rdflib.RDFS.label),
            ("aliases", rdflib.SKOS.altLabel),
            ("titles", wdt.P1476),
        ):
            for language, text in item.get(key, {}).items():
                result.add((wd[id], predicate, rdflib.Literal(text, lang=language)))
    return result


def dump():
    def claims(values):
        return [{"rank": "normal", "mainsnak": {"datavalue": {"value": value}}} for value in values]

    def entity(id, item):
        return {
            "id": id,
            "labels": {code: {"value": text} for code, text in item.get("labels", {}).items()} or [],
            "aliases": {code: [{"value": text}] for code, text in item.get("aliases", {}).items()} or [],
            "claims": {
                "P31": claims({"id": each} for each in item.get("classes", ())),
                "P279": claims({"numeric-id": int(each[1:])} for each in item.get("parents", ())),
                "P1476": claims(
                    {"language": code, "text": text} for code, text in item.get("titles", {}).items()
                ),
            },
        }

    return ("[\n" + ",\n".join(json.dumps(entity(*pair)) for pair in ITEMS.items()) + "\n]\n").encode()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        query = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())["query"][0]
        self.server.seen.append((query, self.headers["User-Agent"]))
        answer = self.server.graph.query(query).serialize(format="json")
        status, headers, body = self.server.fault(query, answer) or (200, {}, answer)
        body = gzip.compress(body)
        self.send_response(status)
        for name, value in ({"Content-Encoding": "gzip", "Content-Length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def service(cli, tmp_path, monkeypatch):
    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.graph, server.seen, server.waits, server.fault = graph(), [], [], lambda query, answer: None
    server.output = tmp_path / "titles.txt"
    monkeypatch.setattr(sparql.time, "sleep", server.waits.append)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    endpoint = f"http://127.0.0.1:{server.server_port}/sparql"
    arguments = ["--class", "film", "--language", "pl", "-o", server.output, "--endpoint", endpoint]
    server.run = lambda *more: cli("gazetteer", *arguments, *more)
    server.names = lambda: server.output.read_text("utf-8").splitlines()
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def test_titles_labels_and_aliases_of_a_class_and_its_subclasses(service, tmp_path):
    assert service.run("--contact", "ola@example.org").status == 0
    assert service.names() == EXPECTED
    assert all(re.fullmatch(r"Spanwright\S+ \(ola@example.org\)", agent) for _, agent in service.seen)
    assert list(tmp_path.iterdir()) == [service.output]


def test_fields_subclasses_and_label_are_chosen(service):
    assert service.run("--field", "label", "--no-subclasses", "--label", "FILM").status == 0
    assert service.names() == ["FILM\tAurora 7", "FILM\tCicha woda", "FILM\tZielony dzwon"]


@pytest.mark.parametrize(("header", "wait"), [("7", 7), (None, 60), ("date", 30)])
def test_it_waits_as_long_as_it_is_told(service, header, wait):
    value = formatdate(time() + 30, usegmt=True) if header == "date" else header
    headers = {"Retry-After": value} if value else {}
    service.fault = lambda query, answer: len(service.seen) == 2 and (429, headers, b"Too many")
    assert service.run().status == 0
    assert service.names() == EXPECTED
    assert service.waits == [pytest.approx(wait, abs=15 if header == "date" else 0)]


@pytest.mark.parametrize(
    "time_out",
    [
        lambda answer: (500, {}, b"java.util.concurrent.TimeoutException"),
        lambda answer: (200, {}, answer[:-30] + b"SPARQL-QUERY: java.util.concurrent.TimeoutException"),
        lambda answer: (200, {"Content-Length": 100_000}, answer),
        lambda answer: (504, {}, b"upstream request timeout"),
    ],
)
def test_work_that_runs_out_of_time_is_split(service, monkeypatch, time_out):
    monkeypatch.setattr(sparql, "_PAGE", 8)
    monkeypatch.setattr(sparql, "_SMALLEST_PAGE", 1)
    service.fault = lambda query, answer: (
        len(json.loads(answer)["results"]["bindings"]) > 2 and time_out(answer)
    )
    assert service.run().status == 0
    assert service.names() == EXPECTED
    assert any("OFFSET 2" in query for query, _ in service.seen)


def test_a_stopped_run_writes_no_list_and_goes_on_where_it_was(service):
    service.output.write_text("old\n")
    service.fault = lambda query, answer: "?name" in query and (502, {}, b"Bad gateway")
    result = service.run()
    assert (result.status, service.names()) == (1, ["old"])
    assert "502" in result.err
    service.fault = lambda query, answer: None
    service.seen.clear()
    assert service.run().status == 0
    assert (service.names(), len(service.seen)) == (EXPECTED, 1)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((403, {}, b"Banned"), "403"),
        ((200, {}, b"<html>Log in</html>"), "not SPARQL results"),
        ((429, {"Retry-After": "86400"}, b""), "a pause of 86400 s"),
        ((500, {}, b"TimeoutException"), "--dump"),
    ],
)
def test_a_service_that_will_not_answer_is_named(service, reply, message):
    service.fault = lambda query, answer: reply
    result = service.run()
    assert (result.status, service.output.exists()) == (1, False)
    assert message in result.err


@pytest.mark.parametrize(
    "spoil",
    [
        lambda row: row.pop("item"),
        lambda row: row.pop("name", None),
        lambda row: row.pop("field", None),
        lambda row: row["item"].update(value=7),
        lambda row: row.get("name", {}).update({"xml:lang": None}),
    ],
)
def test_an_answer_that_lacks_a_value_is_named_and_not_kept(service, spoil):
    def fault(query, answer):
        results = json.loads(answer)
        for row in results["results"]["bindings"]:
            spoil(row)
        return 200, {}, json.dumps(results).encode()

    service.fault = fault
    result = service.run()
    assert (result.status, service.output.exists()) == (1, False)
    assert "lacks what the query selects" in result.err
    service.fault = lambda query, answer: None
    assert (service.run().status, service.names()) == (0, EXPECTED)


def test_a_dump_with_a_name_that_is_no_text_is_named(cli, tmp_path):
    (tmp_path / "dump").write_bytes(dump().replace(b'"Dzwon"', b"7"))
    result = cli(
        "gazetteer", "--class", FILM, "--language", "pl", "--dump", tmp_path / "dump", "-o", tmp_path / "a"
    )
    assert result.status == 1 and "line 2: not a Wikidata entity" in result.err


def test_an_unreachable_service_is_named(service):
    service.shutdown()
    service.server_close()
    result = service.run()
    assert (result.status, service.output.exists()) == (1, False)
    assert "cannot be reached" in result.err


@pytest.mark.parametrize("wrong", [("--class", "Q1 } DROP"), ("--language", 'pl") ||'), ("--field", "name")])
def test_only_checked_values_reach_a_query(service, wrong):
    assert (service.run(*wrong).status, service.seen) == (2, [])


def test_the_services_own_layout_is_read(data, service, tmp_path):
    reader = sparql.Service("http://127.0.0.1", None, tmp_path / "journal", print)
    rows = reader._rows((data / "formats" / "wikidata" / "sparql-film.json").read_bytes())
    assert rows[0]["label"][1] == "fr"
    assert rows[0]["composer"][0].startswith("http://www.wikidata.org/entity/Q")


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress])
def test_a_dump_gives_the_same_list_and_a_cut_one_gives_none(cli, tmp_path, pack):
    file, output = tmp_path / "dump", tmp_path / "titles.txt"
    arguments = ["gazetteer", "--class", FILM, "--language", "pl", "--dump", file, "-o", output]
    file.write_bytes(pack(dump())[:-40])
    assert (cli(*arguments).status, output.exists()) == (1, False)
    file.write_bytes(pack(dump()))
    assert cli(*arguments).status == 0
    assert output.read_text("utf-8").splitlines() == EXPECTED


def test_the_head_of_a_real_dump(cli, data, tmp_path):
    file = data / "formats" / "wikidata" / "dump-lines.json"
    anthem = json.loads(file.read_text("utf-8").splitlines()[-1].rstrip(","))
    kind = anthem["claims"]["P31"][0]["mainsnak"]["datavalue"]["value"]["numeric-id"]
    result = cli(
        "gazetteer", "--class", f"Q{kind}", "--language", "pl", "--dump", file, "-o", tmp_path / "a.txt"
    )
    assert result.status == 0
    assert "only a part of a dump" in result.err
    assert anthem["labels"]["pl"]["value"] in (tmp_path / "a.txt").read_text("utf-8").splitlines()
