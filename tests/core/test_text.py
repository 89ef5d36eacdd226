import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spanwright.learners.tags import read_spans, write_tags
from spanwright.text.document import Span
from spanwright.text.normalization import plain_text
from spanwright.text.overlaps import keep_longest
from spanwright.text.phrases import build_table, find_phrases
from spanwright.text.tokens import LONGEST_SENTENCE, tokenize

AWKWARD = st.text(
    st.sampled_from("ab żÓ1王𠮷😀.，\r\n\t\u00a0\u200b\u0301\u0307\u3000\u1112\u1161"), max_size=30
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("原告王某1，男", ["原", "告", "王", "某", "1", "，", "男"]),
        ("Żółć IL-2 don't", ["Żółć", "IL", "-", "2", "don", "'", "t"]),
        ("𠮷田abc东", ["𠮷", "田", "abc", "东"]),
        ("Москва हिन्दी", ["Москва", "हिन्दी"]),
        ("東京タワーへ", list("東京タワーへ")),
        ("Lis¹ m²", ["Lis", "¹", "m", "²"]),
        (" \n\u3000", []),
    ],
)
def test_tokens_in_any_script(text, expected):
    assert tokenize(text).strings() == expected


@given(st.text(max_size=60) | AWKWARD, st.sets(st.integers(0, 60)))
def test_tokens_cover_all_visible_text_and_end_at_cuts(text, cuts):
    tokens = tokenize(text, cuts)
    visible = "".join(each for each in text if not each.isspace() and unicodedata.category(each) != "Cc")
    assert "".join(tokens.strings()) == visible
    assert not any(start < cut < end for cut in cuts for start, end in zip(tokens.starts, tokens.ends))  # noqa: B905
    assert [index for first, end in tokens.sentences() for index in range(first, end)] == list(
        range(len(tokens))
    )


def test_sentences():
    tokens = tokenize("J. Smith paid 3.5 units. It was approx. ten! 他走了。完")
    starts = [tokens.strings()[first] for first, _ in tokens.sentences()]
    assert starts == ["J", "It", "他", "完"]
    assert max(end - first for first, end in tokenize("字" * 1000).sentences()) == LONGEST_SENTENCE


def test_width_changes_no_hash_and_case_only_one():
    tokens = tokenize("ＡＢ１ AB1 ab1")
    assert tokens.forms[0] == tokens.forms[1] != tokens.forms[2]
    assert len(set(tokens.words)) == 1


@given(AWKWARD)
def test_each_token_of_the_view_maps_back_to_its_original(text):
    view = plain_text(text)
    tokens = tokenize(view.text)
    for start, end in zip(tokens.starts.tolist(), tokens.ends.tolist(), strict=True):
        low, high = view.to_original(start, end)
        assert view.text[start:end] in plain_text(text[low:high]).text
        new_start, new_end = view.from_original(low, high)
        assert new_start <= start < end <= new_end


def test_the_view_hides_how_text_was_saved():
    clean = "Zażółć gęślą\njaźń 한국"
    saved = unicodedata.normalize("NFD", "\ufeffZażółć\u00a0gęś\u00adlą\r\njaźń 한국")
    assert plain_text(saved).text == clean


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(1, 4), st.integers(0, 4)), max_size=8))
def test_tags_encode_spans_and_back(layout):
    spans, position = [], 0
    for gap, length, label in layout:
        spans.append([position + gap, position + gap + length, label])
        position += gap + length
    tags = np.zeros(position + 1, np.int32)
    write_tags(np.array(spans, np.int32).reshape(-1, 3), tags)
    assert read_spans(tags).tolist() == spans


@given(
    st.text("甲乙丙", min_size=1, max_size=25),
    st.lists(st.tuples(st.integers(0, 24), st.integers(1, 4)), max_size=5),
)
def test_phrases_are_found_wherever_a_plain_search_finds_them(text, places):
    rows = [
        (first, first + size, value)
        for value, (first, size) in enumerate(places)
        if first + size <= len(text)
    ]
    tokens = tokenize(text)
    table = build_table(tokens.forms, np.array(rows, np.int32).reshape(-1, 3))
    expected = [
        [start, start + end - first, value]
        for first, end, value in rows
        for start in range(len(text))
        if text.startswith(text[first:end], start)
    ]
    assert sorted(find_phrases(table, tokens.forms, tokens.gaps).tolist()) == sorted(expected)


def test_the_longest_of_overlapping_spans_is_kept():
    spans = [Span(0, 2, "A", ""), Span(1, 6, "B", ""), Span(5, 7, "A", ""), Span(7, 8, "A", "")]
    assert keep_longest(spans) == (spans[1], spans[3])
