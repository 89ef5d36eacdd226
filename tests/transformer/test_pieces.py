import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, pre_tokenizers

from spanwright.learners.protocol import UNMARKED, Example
from spanwright.learners.tags import write_tags
from spanwright.learners.transformer import encoders
from spanwright.learners.transformer.adapters import AdaptedLinear, MergedLinear
from spanwright.learners.transformer.pieces import Frame, Splitter
from spanwright.learners.transformer.windows import draw, labelled_windows, weighted_size
from spanwright.text.tokens import tokenize


@pytest.fixture(scope="module")
def splitter(encoder):
    return Splitter((encoder / "tokenizer.json").read_text())


@given(
    text=st.text(st.sampled_from([*"Kalo mi.\n,王小明ż😀", "\u200d", "\x00", "\ud800"]), max_size=300),
    window=st.integers(8, 40),
    overlap=st.integers(0, 8),
)
def test_the_windows_tag_every_piece_that_a_token_needs(splitter, text, window, overlap):
    tokens = tokenize(text)
    pieces = splitter.split(tokens)
    tagged = np.zeros(len(pieces.ids), bool)
    for low, start, stop, high in Frame([], [], window, overlap).windows(pieces, tokens.sentences()):
        assert 0 < stop - start <= window
        assert (low, high) == (max(start - overlap, 0), min(stop + overlap, len(tagged)))
        tagged[start:stop] = True
    assert len(pieces.firsts) == len(tokens)
    assert tagged[pieces.firsts].all() and tagged[pieces.lasts].all()


def test_a_token_has_its_own_pieces_and_white_space_changes_none(splitter):
    pieces = splitter.split(tokenize("She took Kalomi."))
    assert (pieces.firsts.tolist(), pieces.lasts.tolist()) == ([0, 1, 2, 5], [0, 1, 4, 5])
    assert splitter.split(tokenize("  She\ttook \n\n Kalomi.")).ids.tolist() == pieces.ids.tolist()


def test_tokens_share_a_piece_that_spans_them():
    tokenizer = Tokenizer(models.Unigram([("?", 0), ("▁", -1), ("王小", -1), ("明", -1)], 0))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    pieces = Splitter(tokenizer.to_str()).split(tokenize("王小明"))
    assert pieces.ids[pieces.lasts].tolist() == [2, 2, 3]


def test_the_name_of_a_special_piece_is_only_text(splitter):
    opening, closing = splitter.specials()
    assert len(opening) == len(closing) == 1
    assert not {*opening, *closing} & set(splitter.split(tokenize("a [SEP] b [CLS]")).ids.tolist())


def test_in_a_mostly_empty_text_the_windows_with_entities_are_drawn_first(splitter):
    tokens = tokenize("Nothing else was noted today. " * 200 + "She moved to Kalomi.")
    tags = np.full(len(tokens), UNMARKED, np.int32)
    write_tags(np.array([[len(tokens) - 2, len(tokens) - 1, 0]], np.int32), tags)
    example = Example(tokens, np.zeros((len(tokens), 0), np.int32), tags, np.array([np.inf], np.float32))
    windows = labelled_windows([example], splitter, Frame([], [], 12, 0))
    drawn = draw(windows, 5 * weighted_size(windows), np.random.default_rng(0))
    assert sum(each.tags.max() > 0 for each in drawn) == 5
    assert 0 < sum(each.tags.max() < 0 for each in drawn) < len(windows) / 2


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("原告王小明诉称，被告于2019年借款5000元。", encoders.CHINESE),
        ("The ship that sailed from the harbour was full of grain.", encoders.ENGLISH),
        (
            "Film „The Wall” to opowieść o tym, jak by się żyło tam, gdzie nikt z nas nie boi się ludzi.",
            encoders.MULTILINGUAL,
        ),
        ("東京地方裁判所は原告の請求を棄却した。", encoders.MULTILINGUAL),
        ("", encoders.MULTILINGUAL),
    ],
)
def test_the_default_encoder_suits_the_language(text, name):
    assert encoders.default_encoder([text]) == name


def test_int8_sums_do_not_overflow_on_a_processor_without_vnni():
    program = """
import torch
from spanwright.learners.transformer.int8 import Int8Linear
print(Int8Linear(torch.ones(32, 96), torch.zeros(32), torch.ones(96))(torch.ones(5, 96)).mean().item())
"""
    avx2 = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    done = subprocess.run([sys.executable, "-c", program], env=avx2, capture_output=True, text=True)
    assert float(done.stdout) == pytest.approx(96), done.stderr


def test_int8_and_the_merged_matrix_agree_with_float32_even_with_an_outlying_input():
    torch.manual_seed(0)
    frozen, inputs = torch.nn.Linear(64, 32).requires_grad_(False), torch.randn(2, 9, 64)
    inputs[..., 5] *= 50
    up, results = torch.randn(32, 4) / 10, []
    for in_int8 in (False, True):
        torch.manual_seed(1)
        layer = AdaptedLinear(frozen, inputs.abs().amax((0, 1)), 4, in_int8)
        layer.up.data = up
        given = inputs.clone().requires_grad_()
        (output := layer(given)).square().sum().backward()
        results.append([output, given.grad, layer.down.grad, layer.up.grad])
    for exact, rounded in zip(*results, strict=True):
        assert 0 < (exact - rounded).norm() < 0.03 * exact.norm()
    torch.testing.assert_close(MergedLinear(layer)(inputs), results[0][0], atol=1e-4, rtol=1e-4)
