import base64
import json

import pytest

import spanwright
from spanwright.web.guard import Access
from spanwright.web.serve.app import load_app

TEXT = "😀𠮷 zażółć\r\nClaimant: Orla Quillon\r\nIt concerns the rent."
SECRET = "a-secret-of-enough-length"
CONFIG = """<View>
  <Labels name="entity" toName="body"><Label value="Person" alias="per"/><Label value="Date"/></Labels>
  <Text name="body" value="$case.text"/>
</View>"""


@pytest.fixture
def server(start, model_folder):
    return start(load_app(model_folder, Access(max_body_bytes=200_000)))


def test_tag_gives_what_the_model_gives(server, model_folder):
    answer = server.post("/tag", text=TEXT)
    assert answer["text"] == TEXT
    assert [TEXT[span["start"] : span["end"]] for span in answer["spans"]] == ["Orla Quillon"]
    assert answer["spans"][0]["score"] == spanwright.load(model_folder)(TEXT).spans[0].score
    assert server.post("/tag", text=TEXT, threshold=1)["spans"] == []


def test_a_batch_keeps_its_order_and_odd_texts(server):
    texts = [TEXT, "", "half a pair \ud83d and \0", "Claimant: Ivo Oakmere\n"]
    results = server.post("/tag", texts=texts)["results"]
    assert [result["text"] for result in results] == texts
    assert [span["text"] for span in results[3]["spans"]] == ["Ivo Oakmere"]


def test_redact_refuses_a_text_that_the_model_cannot_read(server):
    answer = server("POST", "/redact", {"text": "Истец Иван Петров требует вернуть долг и проценты."})
    assert answer.status == 422 and "cannot read" in answer.body["detail"]


def test_redact_gives_no_real_name_unless_asked(start):
    server = start(load_app("zh-judgments", Access()))
    text = "原告王小明诉称，被告李大山未还款。"
    answer = server.post("/redact", text=text)
    assert answer["text"].startswith("原告") and answer["withheld"] is None
    assert "王小明" not in json.dumps(answer, ensure_ascii=False)
    assert server.post("/redact", texts=[text]) == {"results": [answer]}
    masks = server.post("/redact", text=text, masks=True)["masks"]
    assert [text[mask["start"] : mask["end"]] for mask in masks] == ["王小明", "李大山"]


def test_a_client_cannot_name_a_file_as_policy(server, tmp_path):
    (tmp_path / "own.toml").write_text("")
    answer = server("POST", "/redact", {"text": "a", "policy": str(tmp_path / "own.toml")})
    assert answer.status == 422 and "no such policy" in answer.body["detail"]


def test_openapi_describes_the_routes_and_no_page_needs_the_internet(server):
    assert {"/tag", "/redact", "/health", "/predict"} <= server.get("/openapi.json")["paths"].keys()
    assert server("GET", "/docs").status == server("GET", "/redoc").status == 404


def test_bad_requests_are_explained_and_the_server_carries_on(server):
    for body, headers, status, cause in [
        (b'{"text": "Orla', {}, 422, "not valid JSON: Unterminated string"),
        ('{"text": "Orla 王"}'.encode("gb18030"), {}, 400, "not UTF-8"),
        (b"[" * 100_000, {}, 400, "nested too deeply"),
        (b"", {}, 422, "body: Field required"),
        ({}, {}, 422, 'either "text" or "texts"'),
        ({"text": "Orla", "texts": []}, {}, 422, 'either "text" or "texts"'),
        ({"txt": "Orla"}, {}, 422, "txt: Extra inputs"),
        ({"texts": ["Orla", 7]}, {}, 422, "texts.1: Input should be a valid string"),
        ({"text": "Orla"}, {"Content_Type": "text/plain"}, 415, "Content-Type: application/json"),
        ({"text": "Orla " * 50_000}, {}, 413, "200,000 bytes"),
        (iter([b'{"text": "', b"Orla " * 50_000, b'"}']), {}, 413, "200,000 bytes"),
    ]:
        answer = server("POST", "/tag", body, **headers)
        assert answer.status == status and cause in answer.body["detail"]
        assert "Orla" not in answer.body["detail"]
        assert server.get("/health")["status"] == "UP"


def test_host_and_origin_are_checked(start, model_folder):
    server = start(load_app(model_folder, Access(other_hosts=("Tagger.example",))))
    for headers, status in [
        ({"Host": "localhost:9000"}, 200),
        ({"Host": "[::1]:9000"}, 200),
        ({"Host": "tagger.example", "Origin": "https://tagger.example"}, 200),
        ({"Origin": server.address}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "localhost.other.example"}, 403),
        ({"Host": "[broken"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ]:
        assert server("POST", "/tag", {"text": "a"}, **headers).status == status, headers


def test_a_token_is_taken_as_bearer_or_as_password(start, model_folder):
    server = start(load_app(model_folder, Access(token=SECRET)))
    for offered, status in [
        (f"Bearer {SECRET}", 200),
        ("Basic " + base64.b64encode(f"anyone:{SECRET}".encode()).decode(), 200),
        (None, 401),
        (f"Bearer {SECRET}x", 401),
        ("Bearer é", 401),
        ("Basic é", 401),
    ]:
        assert server("GET", "/health", Authorization=offered).status == status


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "tagger.example"])
def test_any_other_address_needs_a_token(host):
    with pytest.raises(spanwright.UsageError, match="needs a token"):
        Access(host)
    assert not Access(host, SECRET).knows("other.example")


def test_the_command_refuses_before_it_listens(cli, model_folder, monkeypatch):
    monkeypatch.delenv("SPANWRIGHT_TOKEN", raising=False)
    monkeypatch.setattr("spanwright.web.server.listen", lambda *_: pytest.fail("it listened"))
    for options, cause in [
        (["--host", "0.0.0.0"], "SPANWRIGHT_TOKEN"),
        (["--token", "short"], "16 or more"),
        (["--policy", "no-such"], "no-such"),
    ]:
        result = cli("serve", model_folder, *options)
        assert result.status == 2 and cause in result.err


def test_a_port_in_use_is_explained(cli, server, model_folder):
    result = cli("serve", model_folder, "--port", server.address.rpartition(":")[2])
    assert result.status == 2 and "Choose another --port" in result.err


def test_a_missing_extra_is_named(cli, monkeypatch):
    monkeypatch.setattr("spanwright.errors.find_spec", lambda name: None)
    for name in ("serve", "review"):
        result = cli(name, "anything")
        assert result.status == 2 and 'pip install ".[web]"' in result.err


def test_the_command_logs_no_text(command, model_folder):
    process, server = command("serve", model_folder)
    assert server.address.startswith("http://127.0.0.1:")
    assert server.post("/tag?note=Quillon", text=TEXT)["spans"]
    assert server("POST", "/tag", {"text": [TEXT]}).status == 422
    process.terminate()
    assert process.stdout.read() == ""


def test_label_studio_gets_predictions_in_its_own_names(server):
    project = {"project": "3.1700000000", "hostname": "http://localhost:8080", "extra_params": None}
    version = server.post("/setup", schema=CONFIG, access_token="abc", **project)["model_version"]
    assert server.post("/setup", schema="<View></View>", **project) == {"model_version": version}
    assert server("GET", "/versions", project).body == {"versions": [version]}
    tasks = [{"id": 1, "data": {"case": {"text": TEXT}}}, {"id": 2, "data": {"$undefined$": "the rent"}}]
    params = {"login": None, "password": None, "context": None}
    tasks += [{"data": {"case": {"text": None}}}, {"data": {}}]
    first, *others = server.post("/predict", tasks=tasks, label_config=CONFIG, params=params)["results"]
    (region,) = first["result"]
    assert (region["from_name"], region["to_name"], region["type"]) == ("entity", "body", "labels")
    start = TEXT.index("Orla")
    assert region["value"] == {"start": start, "end": start + 12, "text": "Orla Quillon", "labels": ["per"]}
    assert first["model_version"] == version and 0.5 < first["score"] <= 1
    assert [other["result"] for other in others] == [[], [], []]
    assert server("POST", "/webhook", {"action": "ANNOTATION_CREATED"}).status == 200


def test_label_studio_is_told_what_does_not_fit(server):
    renamed = CONFIG.replace('"Person"', '"Name"')
    for config, cause in [(renamed, "predicted_values"), ("<View", "broken")]:
        answer = server("POST", "/setup", {"schema": config})
        assert answer.status == 422 and cause in answer.body["detail"]
    assert server.post("/setup", schema=renamed.replace('alias="per"', 'predicted_values="X, PERSON"'))
    answer = server("POST", "/predict", {"tasks": [{"data": {"other": "a"}}], "label_config": CONFIG})
    assert answer.status == 422 and "'case.text'" in answer.body["detail"]
