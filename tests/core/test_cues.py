import random

import pytest
import regex

from spanwright.text import cues, patterns
from spanwright.text.cues import CuedPattern
from spanwright.text.patterns import TimedPattern

CHARACTERS = "aabbcAB12 \n.#]-原告王İıiſsKk\u212aß٣𠮷\ud800"
ATOMS = (
    *"aabbcAB12原告王iskß𠮷.]",
    *(r"\d", r"\s", r"\w", r"\W", r"\.", r"\ ", r"\#", r"\n", r"\x61", r"\u539f", r"\p{Han}", r"\P{Lu}"),
    *("[ab]", "[^ab]", "[a-c]", "[]a]", "[^]a]", r"[\d原]", "[ #]", "[𠮷b]", r"[a\]-]", "[[a]", " ", "#c\n"),
)
ANCHORS = ("^", "$", r"\b", r"\B", r"\A", r"\Z", r"\m")
OPENINGS = (
    "(",
    "(?:",
    "(?:",
    "(?>",
    "(?P<n>",
    "(?i:",
    "(?-i:",
    "(?x:",
    "(?s-x:",
    "(?=",
    "(?!",
    "(?<=",
    "(?<!",
)
REPEATS = ("?", "*", "+", "??", "*?", "++", "{2}", "{0}", "{1}", "{,2}", "{2,}", "{1,3}?", "{1,40}", "{26}")


def random_pattern(choose, depth=0):
    def item():
        if choose.random() < 0.08:
            return choose.choice(ANCHORS)
        nested = depth < 3 and choose.random() < 0.3
        part = (
            f"{choose.choice(OPENINGS)}{random_pattern(choose, depth + 1)})"
            if nested
            else choose.choice(ATOMS)
        )
        return part + (choose.choice(REPEATS) if choose.random() < 0.25 else "")

    options = range(choose.choice([1, 1, 1, 2, 3]))
    return "|".join("".join(item() for _ in range(choose.choice([0, 1, 1, 2, 2, 3, 5]))) for _ in options)


def random_text(choose):
    lengths = choose.choices([1] * 30 + [2, 3, 30], k=choose.randrange(120))
    return "".join(choose.choice(CHARACTERS) * length for length in lengths)


def described(matches):
    return [(match.span(), match.allspans()) for match in matches]


def compare_random_patterns(seeds):
    """Give the number of matches on which a cued scan agreed with a plain one."""
    agreed = 0
    for seed in seeds:
        choose = random.Random(seed)
        written = choose.choice(["", "", "", "(?i)", "(?x)", "(?ms)"]) + random_pattern(choose)
        try:
            compiled = regex.compile(written, choose.choice([0, 0, regex.VERBOSE | regex.DOTALL]))
        except regex.error:
            continue
        if cued := CuedPattern.of(compiled):
            for text in (random_text(choose) for _ in range(6)):
                start, end = sorted(choose.choices([0, len(text), choose.randint(0, len(text))], k=2))
                try:
                    plain = described(compiled.finditer(text, start, end, timeout=0.05))
                except TimeoutError:
                    break
                assert described(cued.finditer(text, start, end, timeout=9)) == plain, (seed, written)
                agreed += len(plain)
    return agreed


@pytest.mark.parametrize("crowded", [1, 16])
def test_cues_change_no_match_of_random_patterns(monkeypatch, crowded):
    monkeypatch.setattr(cues, "_BLOCK", 100)
    monkeypatch.setattr(cues, "_LONGEST_RUN", 24)
    monkeypatch.setattr(cues, "_CROWDED", crowded)
    assert compare_random_patterns(range(300 * crowded, 300 * crowded + 300)) > 500


@pytest.mark.parametrize(
    "written",
    [
        *(r"(ab)\1", r"ab\Kc", r"\Gab", "ab(*SKIP)(*FAIL)|abc", "(?:abc){e<=1}", "(?r)abc", "(?p)a|ab"),
        *("(?V1)[[a-z]--[b]]c", "ab(?i)c", "(?fi)straße", "(a)?(?(1)b|c)", "a(?R)?b", "[[:digit:]]b", r"\w+"),
    ],
)
def test_a_pattern_without_sure_cues_gets_none(written):
    assert CuedPattern.of(regex.compile(written)) is None


class Counted:
    """A compiled pattern that notes where it is tried, and cannot scan."""

    def __init__(self, written):
        self.compiled, self.places = regex.compile(written), []
        self.pattern, self.flags = self.compiled.pattern, self.compiled.flags

    def match(self, text, start, end, timeout):
        self.places.append(start)
        return self.compiled.match(text, start, end)


def test_a_pattern_is_tried_only_at_its_cues_in_a_long_text():
    pattern = Counted(r"(?<!\d)\d{4}\s?年(?=出生)|(?<=证人)\p{Han}{2}")
    text = "证据于2019年提交，人数12。" * 20_000 + "证人王明，1980 年出生。"
    found = list(CuedPattern.of(pattern).finditer(text, 0, len(text), timeout=60))
    assert [match[0] for match in found] == ["王明", "1980 年"]
    assert len(pattern.places) < 100  # a few are at the edges of blocks


def test_the_time_limit_holds_for_all_the_cues_together():
    text = ("Case: " + "a" * 17 + "!") * 4000
    cued = CuedPattern.of(regex.compile(r"Case: (?:a|aa)+$"))
    with pytest.raises(TimeoutError):
        list(cued.finditer(text, 0, len(text), timeout=0.02))


@pytest.mark.parametrize(("seconds", "scanner"), [(1, CuedPattern), (3, regex.Pattern)])
def test_a_much_used_pattern_takes_the_quicker_scan(monkeypatch, seconds, scanner):
    monkeypatch.setattr(patterns, "thread_time", iter([0, 2, 2, 2 + seconds]).__next__)
    compiled = regex.compile(r"\p{Lu}\w+ GmbH")
    text = "so steht es in der Akte, die dem Gericht vorliegt " * 40 + "und der Firma Roth GmbH."
    pattern, expected = TimedPattern(compiled, 9), described(compiled.finditer(text, 5))
    assert expected
    for _ in range(100):
        assert described(pattern.finditer(text, 5)) == expected
    assert isinstance(pattern._scanner, scanner)
    assert pattern.search(text, 5).span() == expected[0][0]
