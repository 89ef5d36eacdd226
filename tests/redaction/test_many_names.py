"""What keeps redaction linear, against the plain ways of getting the same answers."""

from hypothesis import given
from hypothesis import strategies as st

from spanwright.apps.redaction.planning.finder import count_each
from spanwright.text.overlaps import RangeIndex

RANGES = st.tuples(st.integers(0, 12), st.integers(1, 6)).map(lambda pair: (pair[0], sum(pair)))


@given(st.lists(RANGES, max_size=6), RANGES)
def test_a_range_is_held_by_one_range_and_not_by_two_together(ranges, asked):
    assert RangeIndex(ranges).hold(*asked) == any(
        first <= asked[0] and asked[1] <= last for first, last in ranges
    )


@given(st.lists(st.text("甲乙丙", min_size=1, max_size=3)), st.lists(st.text("甲乙丙", max_size=12)))
def test_many_strings_are_counted_at_once(strings, texts):
    counts = count_each(strings, texts)
    for string in strings:
        assert counts[string] == sum(text.startswith(string, at) for text in texts for at in range(len(text)))


def test_a_chain_of_aliases_is_one_person(redact):
    text = "证人陈明远，又名陈小远。被告陈望舒，曾用名陈明远。陈小远与陈立群到庭。"
    redacted = redact(text, "陈明远", "陈小远", "陈望舒", "陈立群")
    assert redacted == "证人陈某1，又名陈某1。被告陈某1，曾用名陈某1。陈某1与陈某2到庭。"


def test_numbers_pass_over_those_in_the_text(redact):
    assert redact("陈望舒、陈立群与陈某12", "陈望舒", "陈立群") == "陈某2、陈某3与陈某12"
    assert redact("Ann Lee met [PERSON_1] and [PERSON_22]", "Ann Lee").startswith("[PERSON_2] met")
