"""A labeller file against a mock server: what is asked, what is kept, and every fault."""

import json
import threading
import time

import pytest

import spanwright
from spanwright import Document, InputError, SpanwrightWarning, UsageError
from spanwright.apps.redaction import Redactor
from spanwright.model.outside.labeller import Labeller
from spanwright.model.outside.mentions import Mention, find_mentions
from spanwright.model.outside.passages import passages, text_of
from spanwright.text.tokens import tokenize

TEXT = "It was Orla Quillon who wrote to the office in Wexby."


def found(document):
    return [(span.text, span.label) for span in document.spans]


def error(status, headers=(), **body):
    return status, dict(headers), {"error": {"message": "no", **body}}


def test_mentions_are_asked_for_under_a_schema_and_found_in_the_text_as_it_was_saved(server, labeller):
    text = "Cafe\u0301\r\nOrla\u00a0Quillon of Wexby met Bram\r\nOakmere in Wexby \ud800."
    assert found(spanwright.load(labeller())(text)) == [
        ("Orla\u00a0Quillon", "PER"),
        ("Wexby", "LOC"),
        ("Bram\r\nOakmere", "PER"),
        ("Wexby", "LOC"),
    ]
    [request] = server.requests
    schema = request["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["entities"]["items"]["properties"]["label"]["enum"] == ["PER", "LOC"]
    assert "LOC: A town." in request["messages"][0]["content"] and request["temperature"] == 0


@pytest.mark.parametrize(
    ("text", "mentions", "places", "dropped"),
    [
        ("Ann read the Annual Report.", ["Ann", "Report Ltd", ""], ["Ann"], 2),
        ("The Annual Report.", ["Ann"], [], 1),
        ("Mark left a mark.", ["Mark"], ["Mark"], 0),
        ("ANN O’HARA wrote.", ["Ann O'Hara"], ["ANN O’HARA"], 0),
        ("Das ist Müllers Haus.", ["Müller"], ["Müllers"], 0),
        ("审判员刘　辉，原告王明。", ["刘辉", "王明"], ["刘　辉", "王明"], 0),
        ("Ann Lee (a.k.a. Lee)", ["Lee", "Ann Lee"], ["Ann Lee", "Lee"], 0),
    ],
)
def test_a_mention_is_found_as_whole_words_or_dropped(text, mentions, places, dropped):
    result = find_mentions(text, [Mention(each, "PER") for each in mentions])
    assert ([text[place.start : place.end] for place in result[0]], result[1]) == (places, dropped)


def test_one_wording_may_have_two_labels():
    places, _ = find_mentions("Paris flew to Paris.", [Mention("Paris", "PER"), Mention("Paris", "LOC")])
    assert [place.label for place in places] == ["PER", "LOC"]


@pytest.mark.parametrize("unit", ["We saw Dr. Ann Lee there. ", "Ann Lee, ", "we saw Ann Lee and "])
def test_passages_cover_the_text_and_part_no_name(unit):
    tokens = tokenize(unit * 40)
    cut = [text_of(tokens, *each) for each in passages(tokens, tokens.sentences(), 70)]
    assert " ".join(cut) == tokens.text.strip() and max(map(len, cut)) <= 70
    assert not any(each.endswith(("Dr.", "Ann")) for each in cut)


def test_the_command_counts_requests_and_invented_mentions_and_asks_nothing_twice(
    cli, server, labeller, tmp_path
):
    server.fault = lambda _: server.completion([("Orla Quillon", "PER"), ("Nobody Here", "PER")])
    (tmp_path / "a.txt").write_text(TEXT)
    command = "tag", labeller(), tmp_path / "a.txt", "--to=text", "--label=PER=NAME"
    first, second = cli(*command), cli(*command)
    assert "[Orla Quillon NAME]" in first.out and second.out == first.out
    assert "1 request(s) sent, 1 mention(s) dropped" in first.err
    assert "1 passage(s) answered from the cache" in second.err and len(server.requests) == 1
    assert b"Quillon" not in (tmp_path / "labeller.replies").read_bytes()


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (lambda make: make('{"entities": []}', "length"), "cut off"),
        (lambda make: make(None, refusal="No."), "refused"),
        (lambda make: make('{"entities": []}', "content_filter"), "refused"),
        (lambda make: make("There are none."), "not the JSON"),
        (lambda make: make("{}"), "not the JSON"),
        (lambda make: make(None), "not the JSON"),
        (lambda make: make([("Wexby", "TOWN")]), "label that was not asked for"),
        (lambda _: (200, {}, {"choices": []}), "not a chat completion"),
        (lambda _: error(500), "status 500"),
        (lambda _: time.sleep(1.5), "no reply came in 1 seconds"),
    ],
)
def test_a_bad_reply_is_no_answer_and_is_asked_for_again(server, labeller, reply, cause):
    model = spanwright.load(labeller(timeout=1 if "no reply" in cause else 60))
    server.fault = lambda _: reply(server.completion)
    with pytest.raises(InputError, match=cause):
        model(TEXT)
    server.fault = lambda _: None
    assert len(spanwright.load(labeller())(TEXT).spans) == 2


def test_redact_fails_the_document_with_an_unknown_passage_and_then_asks_only_for_that(
    cli, server, labeller, tmp_path
):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/good.txt").write_text(TEXT)
    (tmp_path / "in/bad.txt").write_text(f"{TEXT} We have had no answer. The secret is with Bram Oakmere.")
    server.fault = lambda passage: "secret" in passage and server.completion('{"entities": [', "length")
    command = "redact", labeller(passage_characters=60), tmp_path / "in", "-o", tmp_path / "out"
    result = cli(*command)
    assert result.status == 1 and "bad.txt" in result.err and "cut off" in result.err
    assert [file.name for file in (tmp_path / "out").glob("*.txt")] == ["good.txt"]
    assert (tmp_path / "out/good.txt").read_text() == TEXT.replace("Orla Quillon", "[PER_1]")
    before = set(server.passages)
    server.fault, server.requests = lambda _: None, []
    assert cli(*command).status == 0 and "Oakmere" not in (tmp_path / "out/bad.txt").read_text()
    assert ["secret" in passage for passage in server.passages if passage in before] == [True]


def test_the_stated_language_chooses_the_policy_and_refuses_only_other_scripts(labeller):
    model = spanwright.load(labeller(language="en"))
    assert Redactor(model).policy.language == "en"
    model.check_readable("hey lol gonna see u later maybe sometime tomorrow evening, bring snacks ok " * 5)
    with pytest.raises(InputError, match="Han script"):
        model.check_readable("原告林望舒诉被告许晚舟买卖合同纠纷一案。")


def test_retry_after_is_heeded(server, labeller):
    times = []

    def busy_at_first(_):
        times.append(time.monotonic())
        return len(times) == 1 and error(429, {"Retry-After": "1"})

    server.fault = busy_at_first
    assert len(spanwright.load(labeller(retries=1))(TEXT).spans) == 2
    assert times[1] - times[0] >= 1


@pytest.mark.parametrize(
    "body",
    [
        {"code": "context_length_exceeded"},
        {"code": 400, "type": "exceed_context_size_error"},
        {"message": "This model's maximum context length is 512 tokens."},
    ],
)
def test_a_passage_that_is_too_long_for_the_context_is_split(server, labeller, body):
    server.fault = lambda passage: len(passage) > 120 and error(400, **body)
    text = " ".join(f"Letter {number}: {TEXT}" for number in range(5))
    assert found(spanwright.load(labeller())(text)) == [("Orla Quillon", "PER"), ("Wexby", "LOC")] * 5
    server.fault = lambda _: error(400, **body)
    with pytest.raises(InputError, match="too long"):
        spanwright.load(labeller())(TEXT)


@pytest.mark.parametrize(
    ("status", "cause"),
    [(401, "refuses the key"), (404, "Check url and model"), (429, "Try later"), (307, "307")],
)
def test_a_fault_that_all_requests_would_meet_stops_the_run(server, labeller, status, cause):
    server.fault = lambda _: error(status, {"Location": f"{server.url}/elsewhere"})
    with pytest.raises(UsageError, match=cause):
        list(spanwright.load(labeller()).pipe([TEXT, "Another."], on_error=print, batch_size=1))
    assert len(server.requests) == 1


def test_a_server_that_has_stopped_is_named(server, labeller):
    server.shutdown()
    server.server_close()
    with pytest.raises(UsageError, match=f"{server.url} cannot be reached"):
        spanwright.load(labeller())(TEXT)


def test_several_requests_go_at_once_and_copies_are_sent_once(server, labeller):
    together = threading.Barrier(3, timeout=30)
    server.fault = lambda _: together.wait() and None
    texts = [f"{number}: {TEXT}" for number in range(3)]
    tagged = list(spanwright.load(labeller(parallel=6)).pipe(texts * 2))
    assert [each.text for each in tagged] == texts * 2 and sorted(server.passages) == texts


def test_the_cap_holds_across_workers_and_the_next_run_goes_on(cli, server, labeller, tmp_path):
    spanwright.write_documents([Document(f"{n}: {TEXT}", id=n) for n in range(5)], tmp_path / "in.jsonl")
    command = "tag", labeller(max_requests=3), tmp_path / "in.jsonl", "-o", tmp_path / "out.jsonl", "--jobs=2"
    result = cli(*command)
    assert result.status == 2 and "max_requests" in result.err and len(server.requests) <= 3
    while (result := cli(*command)).status:
        assert "max_requests" in result.err
    assert len(server.requests) == 5
    assert [len(each.spans) for each in spanwright.read_documents(tmp_path / "out.jsonl")] == [2] * 5


def test_a_reply_that_is_under_way_when_the_run_stops_is_kept(server, labeller):
    together = threading.Barrier(2, timeout=30)

    def refuse_the_first(passage):
        together.wait()
        return error(401) if passage == "First." else time.sleep(0.3)

    server.fault = refuse_the_first
    with pytest.raises(UsageError):
        list(spanwright.load(labeller()).pipe(["First.", TEXT]))
    assert len(spanwright.load(labeller(max_requests=0))(TEXT).spans) == 2


def test_only_the_named_key_is_sent_and_it_is_never_shown_or_stored(
    cli, server, labeller, tmp_path, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", "for-another-server")
    spanwright.load(labeller())("First.")
    file = labeller(key_variable="MOCK_KEY")
    with pytest.raises(UsageError, match="holds no key"):
        spanwright.load(file)
    monkeypatch.setenv("MOCK_KEY", "made-up-key\n")
    spanwright.load(file).save(tmp_path / "saved")
    (tmp_path / "a.txt").write_text(TEXT)
    for status in (400, 401):
        server.fault = lambda _, status=status: error(status, message="Is made-up-key right?")
        result = cli("tag", file, tmp_path / "a.txt")
        assert result.status and "made-up-key" not in result.err
    assert server.keys == ["Bearer none", "Bearer made-up-key", "Bearer made-up-key"]
    assert not any(b"made-up-key" in each.read_bytes() for each in tmp_path.rglob("*") if each.is_file())


def test_the_notice_comes_once_and_before_the_first_request_to_another_machine(server, labeller, monkeypatch):
    hosts = {
        "localhost": True,
        "127.0.0.2": True,
        "[::1]": True,
        "localhost.example": False,
        "192.0.2.1": False,
    }
    for host, is_local in hosts.items():
        assert Labeller(url=f"http://{host}/v1", model="m", labels={"A": ""}).is_local == is_local
    monkeypatch.setattr(Labeller, "is_local", False)  # The mock stands in for the other machine.
    with pytest.warns(SpanwrightWarning, match=f"1,000,000 characters go to {server.url}") as notices:
        seen = []
        server.fault = lambda _: seen.append(len(notices))
        list(spanwright.load(labeller()).pipe(["One.", "Two.", "Three."]))
    assert seen == [1, 1, 1]


def test_gold_examples_are_shown_but_never_with_their_own_text(server, labeller, letters, tmp_path):
    gold = letters(5, 0)
    spanwright.write_documents(gold, tmp_path / "gold.jsonl")
    list(spanwright.load(labeller(examples="gold.jsonl", max_examples=2)).pipe([TEXT, gold[0]], batch_size=1))
    shown = [[each["content"] for each in request["messages"][1:-1]] for request in server.requests]
    assert [each[::2] for each in shown] == [[gold[0].text, gold[1].text], [gold[1].text]]
    assert json.loads(shown[0][1])["entities"][0] == {"text": gold[0].spans[0].text, "label": "PER"}
    assert "leave out" not in server.requests[0]["messages"][0]["content"]
    spanwright.write_documents([Document(gold[0].text, gold[0].spans[:1])], tmp_path / "gold.jsonl")
    spanwright.load(labeller(examples="gold.jsonl"))(TEXT)
    assert "may leave out LOC" in server.requests[-1]["messages"][0]["content"]


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"url": "127.0.0.1:8080"}, "whole address"),
        ({"url": "http://me:sk-secret@127.0.0.1/v1"}, "password"),
        ({"key_variable": "sk-secret"}, "not the key itself"),
        ({"api_key": "sk-secret"}, "unknown key"),
        ({"model": ""}, "model: give the name"),
        ({"examples": "none.jsonl"}, "none.jsonl"),
    ],
)
def test_a_fault_in_the_file_is_named(labeller, keys, cause):
    with pytest.raises(UsageError, match=cause) as raised:
        spanwright.load(labeller(**keys))
    assert "sk-secret" not in str(raised.value)


def test_init_writes_a_labeller_for_this_machine_and_keeps_one_that_is_there(cli, tmp_path):
    cli("init", tmp_path)
    file = tmp_path / "labeller.toml"
    file.write_text(edited := file.read_text().replace('model = ""', 'model = "mine"'))
    model = spanwright.load(file)
    assert model.labels == ("PERSON", "ORG", "LOC") and model.tagger.model.settings.is_local
    with pytest.raises(UsageError, match="has no url"):
        spanwright.load(tmp_path / "spanwright.toml")
    (tmp_path / "spanwright.toml").unlink()
    assert cli("init", tmp_path).status == 0 and file.read_text() == edited
