"""The CRF with a pretrained table, and its teacher on vectors in context."""

import shutil
import subprocess
import sys
from itertools import product

import huggingface_hub.constants
import numpy as np
import pytest
import safetensors.numpy
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

import spanwright
from spanwright import Document, Span
from spanwright.errors import UsageError
from spanwright.io.progress import Progress
from spanwright.learners.crf.learner import CrfLearner
from spanwright.learners.pretrained.context import Contexts, TokenRange
from spanwright.learners.pretrained.encoder import Encoder, encoder_for
from spanwright.learners.pretrained.layers import Layers
from spanwright.learners.pretrained.pooling import VIEWS, pieces_seen, pool, unpool, view_ranges
from spanwright.learners.pretrained.vocabulary import Vocabulary
from spanwright.project.file import load_project
from spanwright.text.tokens import tokenize
from spanwright.training.trainer import F1, Trainer

NAMES = (
    np.random.default_rng(0).permutation([*map("".join, product("BDKLM", "aeiou", "nrst", "ao"))]).tolist()
)
LABELS = {name: ("DRUG", "TOWN")[number % 2] for number, name in enumerate(NAMES)}
QUICK = {"training.report": False, "training.gold_epochs": 6}


def notes(names):
    """Neither a name's spelling nor its sentence tells its label."""
    return [Document(f"We saw {name} today.", (Span(7, 11, LABELS[name], name),)) for name in names]


def f1(model, documents):
    return spanwright.evaluate(model, documents).micro.f1


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """An encoder that is only embeddings, in which drugs lie apart from towns."""
    pieces = ["[UNK]", "a", ".", "We", "saw", "today", *NAMES]
    tokenizer = Tokenizer(models.WordPiece({piece: id for id, piece in enumerate(pieces)}, unk_token="[UNK]"))
    tokenizer.decoder = decoders.WordPiece()
    vectors = np.random.default_rng(0).normal(size=(len(pieces), 16)).astype(np.float32)
    vectors[-len(NAMES) :, 0] += [4 if LABELS[name] == "DRUG" else -4 for name in NAMES]
    folder = tmp_path_factory.mktemp("encoders") / "drugs-and-towns"
    folder.mkdir()
    tokenizer.save(str(folder / "tokenizer.json"))
    safetensors.numpy.save_file({"embeddings": vectors}, folder / "model.safetensors")
    (folder / "config.json").write_text("{}")
    return folder


@pytest.fixture(scope="module")
def model(table):
    return spanwright.train(gold=notes(NAMES[:80]), pretrained=table, set=QUICK)


def test_the_table_types_names_that_training_never_saw(model):
    plain = spanwright.train(gold=notes(NAMES[:80]), set=QUICK)
    assert f1(plain, notes(NAMES[80:])) < 70 and f1(model, notes(NAMES[80:])) > 90


def test_the_penalty_is_applied_in_a_few_parts_however_many_batches_there_are(table, monkeypatch):
    penalties = []
    monkeypatch.setattr(CrfLearner, "_shrink", lambda _, penalty: penalties.append(penalty))
    once = {"training.gold_epochs": 1, "training.document_pass": False, "learner.l2": 2.0}
    spanwright.train(gold=notes(NAMES * 15), pretrained=table, set=QUICK | once)
    assert len(penalties) < 25 and sum(penalties) == pytest.approx(2.0)


def test_a_saved_model_needs_nothing_else_and_credits_the_encoder(model, table, tmp_path):
    model.save(tmp_path / "model")
    text = f"We saw {NAMES[-1]} today."
    code = (
        "import sys; sys.modules.update(torch=None, tokenizers=None, huggingface_hub=None);"
        "import spanwright; print(spanwright.load(sys.argv[1])(sys.argv[2]).spans)"
    )
    run = subprocess.run(
        [sys.executable, "-c", code, tmp_path / "model", text], capture_output=True, text=True
    )
    assert model(text).spans and run.stdout.strip() == str(model(text).spans), run.stderr
    card = (tmp_path / "model" / "README.md").read_text("utf-8")
    assert "drugs-and-towns" in card and str(table.parent) not in card


@pytest.mark.parametrize("text", ["", ".", "\ud800", "x" * 5000, "漢" * 999, "A " * 999, "a\u0301\u200b\0ก้"])
def test_any_text_can_be_tagged(model, text):
    assert model(text).text == text


def test_the_table_learns_from_partial_labels_of_a_list(table):
    known = {label: [name for name in NAMES[:60] if LABELS[name] == label] for label in ("DRUG", "TOWN")}
    texts = [each.text for each in notes(NAMES[:70])]
    trained = spanwright.train(texts=texts, gazetteer=known, pretrained=table, set=QUICK)
    assert f1(trained, notes(NAMES[80:])) > 85


def test_a_student_takes_a_table(cli, model, table, write, tmp_path):
    model.save(tmp_path / "teacher")
    raw = write("raw.jsonl", [Document(each.text) for each in notes(NAMES[:140])])
    options = ["--raw", raw, "--pretrained", "--set", f"pretrained={table}", "-o", tmp_path / "student"]
    assert cli("distill", tmp_path / "teacher", *options).status == 0
    student = spanwright.load(tmp_path / "student")
    assert student.card.facts["Pretrained vectors"] == table.name and f1(student, notes(NAMES[140:])) > 85


def test_the_closing_table_scores_gold_that_was_held_out(table):
    """The labels are drawn at random, so only a model that saw a name could know its label."""
    labels = np.random.default_rng(0).choice(["A", "B"], 60).tolist()
    gold = [(each.text, [(7, 11, label)]) for each, label in zip(notes(NAMES[:60]), labels, strict=True)]
    trained = spanwright.train(gold=gold, texts=[each.text for each in notes(NAMES[60:70])], pretrained=table)
    assert "4-fold" in trained.card.scored_on and f1(trained, gold) > 85
    assert all(25 < trained.card.scores[row]["all labels"] < 75 for row in ("gold alone", "final model"))


def test_the_flags_and_the_project_key(cli, table, write, tmp_path):
    write("gold.jsonl", notes(NAMES[:8]))
    shutil.copytree(table, tmp_path / "mine")
    project = "[data]\ngold = 'gold.jsonl'\n[training]\nreport = false\ndocument_pass = false"

    def closing(line, *flags):
        (tmp_path / "spanwright.toml").write_text(f"{line}\n{project}")
        return cli("train", tmp_path, "-o", tmp_path / "model", *flags).err

    assert "add --pretrained" in closing("").splitlines()[-1]
    for flags in ((), ("--pretrained",)):
        assert "Pretrained vectors: mine" in (told := closing("pretrained = 'mine'", *flags))
        assert "add --pretrained" not in told
    assert "retrained" not in closing("pretrained = 'mine'", "--no-pretrained").replace(str(tmp_path), "")
    assert "does not exist. Check pretrained" in closing("pretrained = './mien'")
    assert "give true, false, or" in closing("pretrained = 1")
    assert "for the learner crf" in closing("", "--pretrained", "--learner", "lstm")


@pytest.mark.parametrize("recipe", [(), ("--recipe", "zh-judgments")])
def test_a_new_project_is_pretrained(cli, tmp_path, recipe):
    cli("init", tmp_path, *recipe)
    assert load_project(tmp_path).pretrained is True
    assert not load_project(tmp_path, overrides={"learner.name": "lstm"}).uses_pretrained


def test_the_default_encoder_follows_the_language():
    names = [
        encoder_for(language, ["the end of that"]).split("/")[1] for language in ("en", "zh", "pl", None)
    ]
    assert names == ["roberta-base", "bert-base-chinese", "xlm-roberta-base", "roberta-base"]


def test_offline_the_message_says_what_to_do(monkeypatch, tmp_path):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(UsageError, match=r"(?s)offline.*hf download makers/bert .*pretrained=false"):
        Encoder("makers/bert", Progress())


def test_a_broken_connection_is_explained(monkeypatch):
    def download(*_, **__):
        raise huggingface_hub.utils.httpx.ProxyError("407 Proxy Authentication Required")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    with pytest.raises(UsageError, match=r"(?s)cannot be downloaded.*407 Proxy"):
        Encoder("makers/bert", Progress())


def test_a_download_tells_its_megabytes(monkeypatch, table, capfd):
    def download(name, file, tqdm_class):
        with tqdm_class(total=3 << 20, mininterval=0) as bar:
            bar.update(2 << 20)
        return table / file

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    told = []
    Encoder("makers/bert", Progress(lambda *step: told.append(step)))
    assert ("Downloading makers/bert, in MB", 2, 3) in told and not capfd.readouterr().err


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("model.safetensors", None, "has no model.safetensors"),
        ("model.safetensors", b"cut short", "damaged"),
        ("tokenizer.json", b"{}", "damaged"),
        ("model.safetensors", safetensors.numpy.save({"other": np.ones(1)}), "not an encoder like BERT"),
    ],
)
def test_a_faulty_folder_is_explained(table, tmp_path, file, content, cause):
    folder = shutil.copytree(table, tmp_path / "copy")
    (folder / file).write_bytes(content) if content else (folder / file).unlink()
    with pytest.raises(UsageError, match=cause):
        spanwright.train(gold=notes(NAMES[:4]), pretrained=folder)


@pytest.mark.parametrize("scheme", ["ByteLevel", "Metaspace"])
def test_pieces_read_alike_however_words_are_marked(table, tmp_path, scheme):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer, tokenizer.decoder = (
        getattr(pre_tokenizers, scheme)(),
        getattr(decoders, scheme)(),
    )
    tokenizer.train_from_iterator(["a Łódź a"], trainers.BpeTrainer(show_progress=False))
    folder = shutil.copytree(table, tmp_path / "copy")
    tokenizer.save(str(folder / "tokenizer.json"))
    assert {" Łódź", " a", "d"} <= set(Encoder(str(folder), Progress()).pieces().values())


def test_splitting_takes_the_likeliest_pieces():
    pieces = ["?", " Paris", " Par", "ian", "is", "i", "an", "東京", "都", "東", "京都", " ("]
    split = Vocabulary.of(pieces[1:], cased=True).split(tokenize("(Ｐａｒｉｓ Parisianß東京都"))
    assert [pieces[id] for id in split.ids] == [" (", " Paris", " Paris", "ian", "?", "東京", "都"]
    assert [*zip(split.firsts, split.lasts, strict=True)] == [(0, 0), (1, 1), (2, 4), (5, 5), (5, 5), (6, 6)]
    assert Vocabulary.of([" paris"], cased=False).split(tokenize("PARIS")).ids.tolist() == [1]


def test_unpool_is_the_gradient_of_pool_and_no_view_leaves_the_pieces_seen():
    random = np.random.default_rng(0)
    vocabulary = Vocabulary.of([" A", " b", "b", "東京", "の"], cased=True)
    for _ in range(30):
        tokens = tokenize("".join(random.choice([" A", "b", "b" * 12, " b", "東京", "の", "."], 30)))
        pieces = vocabulary.split(tokens)
        ranges = view_ranges(tokens, pieces)
        first, end = sorted(random.choice(len(tokens) + 1, 2, replace=False))
        low, high = pieces_seen(ranges, first, end)
        assert 0 <= low <= ranges[first:end].min() and ranges[first:end].max() <= high <= len(pieces.ids)
        values = random.random((len(pieces.ids), VIEWS * 16), np.float32)
        gradient = random.random((len(tokens), 16), np.float32)
        expected = (unpool(gradient, ranges, len(values)) * values).sum()
        assert (pool(values, ranges, 0) * gradient).sum() == pytest.approx(expected, rel=1e-4)


def test_the_layers_agree_with_the_library_that_made_them(encoder):
    import torch
    from transformers import BertModel

    windows = [np.array([2, 9, 30, 7, 3], np.int32), np.array([2, 50, 3], np.int32)]
    network = BertModel.from_pretrained(encoder).eval()
    for window, states in zip(
        windows,
        Layers(Encoder(str(encoder), Progress()), 1, np.concatenate(windows)).run(windows),
        strict=True,
    ):
        expected = network(torch.tensor(window[None])).last_hidden_state[0].detach().numpy()
        np.testing.assert_allclose(states, expected, atol=5e-3)


def test_the_encoder_reads_passages_in_order_until_its_limit(encoder):
    contexts, tokens = Contexts(Encoder(str(encoder), Progress()), 100), tokenize("She moved to " * 40)
    passages = [TokenRange(tokens, *bounds) for bounds in ((60, 120), (0, 30), (30, 60))]
    for _ in range(2):
        contexts.read(passages, 100, Progress(), "")
        assert contexts.was_read(tokens).tolist() == [True] * 30 + [False] * 30 + [True] * 60
    lengths = np.linalg.norm(contexts.vectors, axis=1)
    assert lengths[1:91].min() > 0.9 and not lengths[0] and not lengths[91:].any()


def test_the_teacher_leaves_a_label_that_the_gold_lacks_to_its_rule(encoder, reports):
    trained = spanwright.train(
        gold=reports(8, 0),
        texts=[f"{each.text} See file {1000 + 37 * n}." for n, each in enumerate(reports(20, 1))],
        rules=[{"label": "FILE", "pattern": r"file (\d+)"}],
        pretrained=encoder,
        set=QUICK,
    )
    assert not [span for each in trained.pipe(reports(10, 2)) for span in each.spans if span.label == "FILE"]
    assert [(span.text, span.label) for span in trained("See file 2468.").spans] == [("2468", "FILE")]


@pytest.mark.parametrize("pieces", [0, 2000])
def test_a_teacher_on_contexts_labels_raw_text(encoder, reports, pieces, monkeypatch):
    # An encoder with random weights would rightly be turned down, so every model gets the same score.
    monkeypatch.setattr(Trainer, "f1", lambda *_: F1(50, np.zeros(0)))
    steps = set()
    trained = spanwright.train(
        gold=reports(8, 0),
        texts=[each.text for each in reports(12, 1)],
        pretrained=encoder,
        set=QUICK | {"training.encoder_pieces": pieces},
        progress=lambda step, *_: steps.add(step),
    )
    assert ("The encoder reads raw text" in steps) == bool(pieces)
    assert f1(trained, reports(10, 2)) > 90
