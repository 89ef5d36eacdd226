import json
import os
import pickle
import shutil
import sqlite3
import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import spanwright
from spanwright import UsageError, read_documents

WORDS = [
    "The",
    "MV",
    "Captain",
    "Blue",
    "Heron",
    "Zoë",
    "Ann",
    "sailed",
    "王",
    "𠮷",
    "😀",
    ".",
    "(",
    ")",
    "\r\n",
    "\ud800",
]
TEXTS = st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=25).map(" ".join)


@pytest.fixture(scope="module")
def unsaved(harbour):
    return spanwright.train(harbour, set={"training.report": False})


@given(TEXTS)
def test_spans_are_exact_and_survive_saving(model, unsaved, text):
    spans = model(text).spans
    assert spans == unsaved(text).spans
    assert all(
        text[span.start : span.end] == span.text == span.text.strip() and 0 < span.score <= 1
        for span in spans
    )
    assert all(before.end <= after.start for before, after in zip(spans, spans[1:]))  # noqa: B905, RUF007


def test_how_a_text_was_saved_changes_no_result(model):
    clean = "Captain Zoë Brontë came.\nThe Purple Sandpiper sailed."
    saved = unicodedata.normalize("NFD", clean).replace("\n", "\r\n").replace(" ", "\u00a0")
    spans = model(saved).spans
    assert [span.score for span in spans] == [span.score for span in model(clean).spans]
    assert [unicodedata.normalize("NFKC", span.text) for span in spans] == ["Zoë Brontë", "Purple Sandpiper"]


def test_a_name_found_once_is_found_again(model):
    later = "Stores: flour, Tern Island, rope."
    spans = model(f"MV Tern Island arrived. {later}").spans
    assert [(span.text, span.label) for span in spans] == [("Tern Island", "VESSEL")] * 2
    alone = {span.text: span.score for span in model(later, threshold=0).spans if span.label == "VESSEL"}
    assert spans[1].score > alone.get("Tern Island", 0)


def test_an_excluding_rule_overrules_the_learner_but_no_other_rule(project, harbour, tmp_path):
    rules = "[[rules]]\nlabel = 'VESSEL'\npattern = 'Purple \\w+'\nexclude = true\n"
    rules += "[[rules]]\nlabel = 'VESSEL'\npattern = 'MV (\\w+ \\w+)'"
    spanwright.train(
        project(rules), gold=harbour / "gold.jsonl", output=tmp_path / "m", set={"training.report": False}
    )
    model = spanwright.load(tmp_path / "m")
    texts = ["The Golden Sandpiper berthed.", "The Purple Sandpiper berthed.", "MV Purple Sandpiper berthed."]
    assert [len(each.spans) for each in model.pipe(texts)] == [1, 0, 1]


def test_an_empty_line_parts_spans(model):
    assert not any("\n" in span.text for span in model("The Purple\n\nSandpiper berthed.", threshold=0).spans)


def test_empty_and_huge_texts(model):
    assert model("").spans == model(" \n").spans == model("nothing at all").spans == ()
    assert len(model("Then MV Tern Island sailed away. " * 160_000).spans) == 160_000
    assert not model("a" * 5_000_000).spans


def test_pipe_is_lazy_and_in_order(model):
    def texts():
        yield from ("one", "two")
        raise AssertionError("read too far")

    tagged = model.pipe(texts())
    assert [next(tagged).text, next(tagged).text] == ["one", "two"]


def test_a_stream_is_never_read_ahead_or_from_another_thread(model):
    database, answers = sqlite3.connect(":memory:"), []

    def texts():
        for number in range(40):
            assert len(answers) == number
            yield database.execute("select 'text ' || ?", [number]).fetchone()[0]

    for document in model.pipe(texts()):
        answers.append(document.text)
    database.close()
    assert len(answers) == 40


@pytest.mark.parametrize("options", [{}, {"batch_size": 8}, {"jobs": 2, "batch_size": 8}])
def test_an_error_in_a_stream_comes_after_all_that_was_read(model, harbour, options):
    texts, tagged = [each.text for each in read_documents(harbour / "raw.jsonl")][:11], []

    def failing():
        yield from texts
        raise OSError("the disk is gone")

    with pytest.raises(OSError, match="the disk is gone"):
        for document in model.pipe(failing(), **options):
            tagged.append(document)
    assert tagged == [model(text) for text in texts]


def test_what_cannot_block_is_read_in_batches(model):
    texts, generated = iter(["one"] * 40), ("one" for _ in range(40))
    next(model.pipe(texts))
    next(model.pipe(generated, batch_size=5))
    assert (len(list(texts)), len(list(generated))) == (8, 35)
    with pytest.raises(spanwright.UsageError, match="batch_size"):
        model.pipe(texts, batch_size=0)


def test_a_list_gives_what_single_texts_give_and_loses_only_what_fails(model, harbour):
    texts = [each.text for each in read_documents(harbour / "raw.jsonl")] * 2 + ["", " "]
    errors = []
    assert list(model.pipe([*texts[:5], None, *texts[5:]], on_error=errors.append)) == [
        model(text) for text in texts
    ]
    assert len(errors) == 1


def test_the_folder_holds_no_names_and_declares_its_gazetteer(model_folder, harbour):
    saved = b"".join(path.read_bytes() for path in model_folder.iterdir()).lower()
    names = {span.text for each in read_documents(harbour / "gold.jsonl") for span in each.spans}
    assert not [name for name in (*names, "Sea Lavender") if name.lower().encode() in saved]
    assert "gazetteer of 8 entries" in (model_folder / "README.md").read_text()
    assert str(harbour).lower().encode() not in saved


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("weights.safetensors", lambda data: data[:-9], "damaged"),
        ("weights.safetensors", None, "damaged"),
        ("model.json", lambda data: data[:50], "damaged"),
        ("model.json", lambda data: b"[]", "damaged"),
        ("model.json", lambda data: data.replace(b"word+2", b"word+3"), "damaged"),
        ("model.json", lambda data: data.replace(b'"format_version": 2', b'"format_version": 3'), "Upgrade"),
        ("model.json", None, "not a model"),
    ],
)
def test_a_damaged_or_newer_model(model_folder, tmp_path, file, change, message):
    copy = shutil.copytree(model_folder, tmp_path / "copy")
    assert spanwright.load(copy).labels == ("PERSON", "VESSEL")
    if change:
        (copy / file).write_bytes(change((copy / file).read_bytes()))
    else:
        (copy / file).unlink()
    with pytest.raises(UsageError, match=message):
        spanwright.load(copy)


def test_saving_replaces_only_a_model(model, tmp_path):
    model.save(tmp_path / "m")
    model.save(tmp_path / "m")
    (tmp_path / "m" / "notes.txt").write_text("mine")
    for place in (tmp_path, tmp_path / "m", tmp_path / "m" / "notes.txt"):
        with pytest.raises(UsageError):
            model.save(place)
    assert (tmp_path / "m" / "notes.txt").read_text() == "mine"


def test_a_failed_save_leaves_the_old_model_whole(model, tmp_path, monkeypatch):
    model.save(tmp_path / "m")

    def fail(path, target):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "replace", fail)
    with pytest.raises(UsageError, match="No space"):
        model.save(tmp_path / "m")
    assert [path.name for path in tmp_path.iterdir()] == ["m"]
    assert spanwright.load(tmp_path / "m").labels == model.labels


@pytest.mark.parametrize("name", ["m", "m.zip"])
def test_the_next_save_clears_what_a_killed_one_left(model, tmp_path, name):
    killed = (
        "import os, sys, pathlib; from spanwright.model import storage;"
        "os.fsync = lambda _: os._exit(9); storage.write({'model.json': b'{}'}, pathlib.Path(sys.argv[1]))"
    )
    assert subprocess.run([sys.executable, "-c", killed, tmp_path / name]).returncode == 9
    assert any(tmp_path.iterdir())
    model.save(tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_model_is_saved_and_loaded_as_one_file(cli, model, model_folder, tmp_path):
    path, text = tmp_path / "new" / "m.zip", "Captain Zoë Brontë came. MV Tern Island sailed."
    model.save(path)
    model.save(path)
    assert path.read_bytes() == model.to_bytes()
    zipped_by_hand = shutil.make_archive(tmp_path / "own", "zip", model_folder.parent, model_folder.name)
    for stored in (path, model.to_bytes(), zipped_by_hand):
        loaded = spanwright.load(stored)
        assert loaded(text) == model(text) and loaded.checksum == model.checksum
    (tmp_path / "in.txt").write_text(text, "utf-8")
    assert (
        cli("tag", path, tmp_path / "in.txt").out == cli("tag", model_folder, tmp_path / "in.txt").out != ""
    )


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such file name")
def test_a_list_whose_file_name_is_in_a_legacy_encoding_is_saved(harbour, tmp_path):
    path = tmp_path / os.fsdecode("船名.txt".encode("gbk"))
    shutil.copyfile(harbour / "vessels.txt", path)
    quick = {"training.report": False, "training.gold_epochs": 1}
    model = spanwright.train(
        gold=harbour / "gold.jsonl", gazetteer=f"VESSEL={path}", set=quick, output=tmp_path / "model"
    )
    assert spanwright.load(tmp_path / "model").checksum == model.checksum


def test_a_zip_that_is_no_model_is_neither_loaded_nor_replaced(model, harbour, tmp_path):
    archive = Path(shutil.make_archive(tmp_path / "texts", "zip", harbour))
    before = archive.read_bytes()
    with pytest.raises(UsageError, match="not replaced"):
        model.save(archive)
    assert archive.read_bytes() == before
    for stored in (archive, model.to_bytes()[:-99], b""):
        with pytest.raises(UsageError, match="damaged"):
            spanwright.load(stored)


def test_one_bad_record_loses_no_other(cli, model_folder, tmp_path):
    path = tmp_path / "in.jsonl"
    path.write_text('{"id": 1, "text": "MV Tern Island", "port": "x"}\n{broken\n{"id": 3, "text": ""}\n')
    status, out, err = cli("tag", model_folder, path, tmp_path / "missing.txt")
    first, last = map(json.loads, out.splitlines())
    assert (status, first["port"], last["id"]) == (1, "x", 3)
    assert set(first["spans"][0]) == {"start", "end", "label", "text", "score", "source"}
    assert "line 2" in err
    assert "missing.txt" in err


def test_a_timeout_fails_only_its_document(cli, project, harbour, tmp_path):
    rules = "[[rules]]\nlabel = 'VESSEL'\npattern = '(?:a|aa)+$'\ntimeout = 0.05"
    spanwright.train(
        project(rules), gold=harbour / "gold.jsonl", output=tmp_path / "m", set={"training.report": False}
    )
    spanwright.write_documents(
        [spanwright.Document("a" * 60 + "!", id="slow"), spanwright.Document("fine")], tmp_path / "in.jsonl"
    )
    status, out, err = cli("tag", tmp_path / "m", tmp_path / "in.jsonl")
    assert (status, json.loads(out)["text"]) == (1, "fine")
    assert "document slow" in err


def test_output_never_overwrites_an_input(cli, model_folder, tmp_path):
    path = tmp_path / "in.txt"
    path.write_text("text")
    assert cli("tag", model_folder, path, "-o", path).status == 2
    assert cli("tag", model_folder, path, "-o", model_folder / "model.json").status == 2
    assert path.read_text() == "text"


def test_a_model_is_pickled_as_its_file(model):
    pickled, text = pickle.dumps(model), "MV Tern Island sailed."
    assert model.to_bytes() in pickled
    assert pickle.loads(pickled)(text) == model(text)
