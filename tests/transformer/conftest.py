"""A tiny encoder made on the spot, and invented reports where only context tells a drug from a town."""

import string

import numpy as np
import pytest

import spanwright
from spanwright import Document, Span

TEMPLATES = [
    ("The patient took ", "DRUG", " twice a day."),
    ("We prescribed ", "DRUG", " for the pain."),
    ("She moved to ", "TOWN", " last year."),
    ("The clinic in ", "TOWN", " was closed."),
]
FILLER = "Nothing else was noted."
SYLLABLES = ["ka", "lo", "mi", "ru", "te", "vo", "zi", "ne"]


def make_reports(count, seed):
    random = np.random.default_rng(seed)
    reports = []
    for number in range(count):
        text, spans = "", []
        for index in random.integers(len(TEMPLATES), size=3):
            before, label, after = TEMPLATES[index]
            name = "".join(random.choice(SYLLABLES, 3)).capitalize()
            spans.append(Span(len(text + before), len(text + before + name), label, name))
            text += f"{before}{name}{after} {FILLER} "
        reports.append(Document(text.strip(), tuple(spans), f"{seed}-{number}"))
    return reports


@pytest.fixture(scope="session")
def reports():
    return make_reports


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    """One layer of BERT with random weights, and room for 40 positions."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    torch.set_num_threads(1)
    torch.manual_seed(0)
    words = {word.strip(".") for text in [FILLER, *(a + b for a, _, b in TEMPLATES)] for word in text.split()}
    starts = {*words, *map(str.capitalize, SYLLABLES), *string.ascii_letters, *string.punctuation}
    endings = [f"##{each}" for each in (*SYLLABLES, *string.ascii_lowercase)]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(starts), *endings]
    folder = tmp_path_factory.mktemp("encoders") / "tiny"
    vocabulary = {piece: index for index, piece in enumerate(pieces)}
    BertTokenizer(vocab=vocabulary, do_lower_case=False).save_pretrained(folder)
    config = BertConfig(
        vocab_size=len(pieces),
        hidden_size=48,
        num_hidden_layers=1,
        num_attention_heads=4,
        intermediate_size=64,
        max_position_embeddings=40,
        initializer_range=0.15,
    )
    BertModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def quick(encoder):
    """The CRF has no share, so that what the model finds is the encoder's doing."""
    keys = {"encoder": str(encoder), "learning_rate": 0.02, "steps": 300, "crf_share": 0, "masking": 0.02}
    return {f"learner.transformer.{key}": value for key, value in keys.items()} | {"training.report": False}


@pytest.fixture(scope="session")
def teacher(tmp_path_factory, quick):
    folder = tmp_path_factory.mktemp("models") / "teacher"
    raw = [Document(each.text) for each in make_reports(30, 1)]
    spanwright.train(gold=make_reports(60, 0), raw=raw, learner="transformer", set=quick, output=folder)
    return folder


@pytest.fixture
def write(tmp_path):
    def to_file(name, documents):
        spanwright.write_documents(documents, tmp_path / name)
        return tmp_path / name

    return to_file
