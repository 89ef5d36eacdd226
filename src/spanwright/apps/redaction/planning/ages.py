"""How old a person was at the time of a case."""

from collections.abc import Iterable
from typing import NamedTuple
from unicodedata import numeric

import regex

from spanwright.apps.redaction.policy import Minors

_NUMERAL = r"[\d〇○零一二三四五六七八九十]"
_MONTH_AND_DAY = regex.compile(rf"[年./-]({_NUMERAL}{{1,2}})[月./-](?:({_NUMERAL}{{1,3}})(?![\d时]))?")


class _Date(NamedTuple):
    year: int
    month: int
    day: int


class Ages:
    """Gives the lowest age that the dates allow, so that whoever may be a minor counts as one."""

    def __init__(self, minors: Minors, texts: Iterable[str]) -> None:
        self._minors = minors
        years = ((text, minors.year.captured(minors.year.search(text))) for text in texts)
        text, places = next(((text, places) for text, places in years if places), ("", []))
        dates = sorted((_date(text, *place, unknown=0) for place in places), reverse=True)
        self._first_of_year = {date.year: date for date in dates}

    def stated(self, text: str, place: int) -> list[int]:
        """The ages that follow from what stands after a name."""
        aged, born = self._minors.aged.at(text, place), self._minors.born.at(text, place)
        ages = [_number(aged["entity"])] if aged else []
        if born:
            birth = _date(text, *born.span("entity"), unknown=99)
            then = min(
                (date for year, date in self._first_of_year.items() if year >= birth.year), default=None
            )
            if then:
                ages.append(then.year - birth.year - (then[1:] <= birth[1:]))
            elif not aged:  # Nothing shows that any time has passed.
                ages.append(0)
        return ages


def _date(text: str, start: int, end: int, unknown: int) -> _Date:
    """Read a date from the place of its year. ``unknown`` stands for a missing month or day."""
    rest = _MONTH_AND_DAY.match(text[end : end + 12])
    month, day = (_number(each) if each else unknown for each in (rest.groups() if rest else ("", "")))
    return _Date(_number(text[start:end]), month, day)


def _number(written: str) -> int:
    """In digits, as a year is written in Chinese (二〇〇四), or as an age is (十七)."""
    tens, ten, ones = written.rpartition("十")
    digits = (tens or "1") + (ones or "0") if ten else written
    return int("".join(str(int(numeric(digit, 0))) for digit in digits))
