import pytest
import regex

from spanwright.text.patterns import TimedPattern


class Interrupted:
    """A compiled pattern whose first searches time out without having used the processor."""

    def __init__(self, pattern, times):
        self.compiled, self.times = regex.compile(pattern), times

    def stop(self):
        self.times -= 1
        if self.times >= 0:
            raise TimeoutError

    def search(self, *arguments, timeout):
        self.stop()
        return self.compiled.search(*arguments)

    def finditer(self, *arguments, timeout):
        for number, match in enumerate(self.compiled.finditer(*arguments)):
            if number == 2:
                self.stop()
            yield match


def test_a_search_that_only_waited_is_run_again():
    assert TimedPattern(Interrupted(r"\d", times=4), 1).search("ab3")[0] == "3"


def test_each_match_comes_once_after_an_interruption():
    found = TimedPattern(Interrupted(r"\d", times=3), 1).finditer("1 2 3 4")
    assert [match[0] for match in found] == ["1", "2", "3", "4"]


@pytest.mark.parametrize("method", ["search", "match", "fullmatch", "finditer"])
def test_a_pattern_that_uses_up_its_time_fails(method):
    pattern = TimedPattern(regex.compile(r"(?:a|aa)+$"), 0.02)
    with pytest.raises(TimeoutError):
        list(getattr(pattern, method)("a" * 60 + "!"))
