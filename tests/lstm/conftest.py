import json
from functools import partial

import numpy as np
import pytest

from spanwright import Document, Span

SURNAMES, GIVEN = "王李张刘陈杨黄赵吴周", "岚汐澈珩霁芮翊骁珞昀荞屿"
# Small enough to train in about a second.
TINY = {
    "learner.lstm.hidden_size": 16,
    "learner.lstm.dense_size": 16,
    "learner.lstm.embedding_size": 8,
    "learner.lstm.batch_size": 8,
    "learner.lstm.epochs": 3,
    "learner.lstm.epoch_steps": 30,
    "training.report": False,
    "training.rounds": 0,
}


def fill(template, **entities):
    """A document from a template whose {fields} are entities, each given as (text, label)."""
    text, spans = "", []
    for index, piece in enumerate(template.replace("}", "{").split("{")):
        if index % 2:
            piece, label = entities[piece]
            spans.append(Span(len(text), len(text) + len(piece), label, piece))
        text += piece
    return Document(text, tuple(spans))


def make_judgments(count, seed):
    random = np.random.default_rng(seed)

    def name():
        return random.choice(list(SURNAMES)) + "".join(random.choice(list(GIVEN), random.integers(1, 3)))

    template = "原告：{a}，男。被告{b}，女。本院审理终结。{a}诉称，{b}经{c}介绍借款。驳回起诉。书记员{d}"
    return [fill(template, **{key: (name(), "PERSON") for key in "abcd"}) for _ in range(count)]


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """Threads only get in each other's way in networks this small."""
    import torch

    torch.set_num_threads(1)


@pytest.fixture(scope="session")
def judgments():
    return make_judgments


@pytest.fixture(scope="session")
def reports():
    """English text with two labels. A drug can be told from a town only by its spelling."""

    def make(count, seed):
        random = np.random.default_rng(seed)

        def word(label):
            stem = "".join(random.choice(list("bdfgklmprst"), 4))
            return stem + {"DRUG": "azole", "TOWN": "bury"}[label], label

        template = "The note names {a} and also {b} today. Nothing else was found."
        return [
            fill(template, **{key: word(str(random.choice(["DRUG", "TOWN"]))) for key in "ab"})
            for _ in range(count)
        ]

    return make


@pytest.fixture(scope="session")
def tiny():
    return TINY


@pytest.fixture(scope="session")
def tiny_flags():
    return [part for key, value in TINY.items() for part in ("--set", f"{key}={json.dumps(value)}")]


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    """Paths of gold, raw, dev and test judgments."""
    from spanwright import write_documents

    folder = tmp_path_factory.mktemp("judgments")
    counts = {"gold": 10, "raw": 30, "dev": 8, "test": 9}
    for seed, (kind, count) in enumerate(counts.items()):
        write_documents(make_judgments(count, seed), folder / f"{kind}.jsonl")
    return {kind: folder / f"{kind}.jsonl" for kind in counts}


@pytest.fixture
def by_pytorch():
    """Make a function that does with a network what its ONNX graph should do."""
    import torch

    from spanwright.learners.lstm.network import softmax_classes

    def scores(network, rows, lengths):
        values, _ = network(torch.from_numpy(rows), torch.from_numpy(lengths))
        if network.settings.output == "softmax":
            values = values.log_softmax(2)[:, :, softmax_classes(network.label_count)]
        return values.numpy(force=True)

    return lambda network: partial(scores, network)
