"""How old a person was at the time of a case."""

from collections.abc import Iterable
from typing import NamedTuple

from spanwright.apps.redaction.policy import Minors
from spanwright.languages.conventions import Conventions


class _Date(NamedTuple):
    year: int
    month: int
    day: int


class Ages:
    """Gives the lowest age that the dates allow, so that whoever may be a minor counts as one."""

    def __init__(self, minors: Minors, conventions: Conventions, texts: Iterable[str]) -> None:
        self._minors, self._conventions = minors, conventions
        years = ((text, minors.year.captured(minors.year.search(text))) for text in texts)
        text, places = next(((text, places) for text, places in years if places), ("", []))
        dates = sorted((self._date(text, *place, unknown=0) for place in places), reverse=True)
        self._first_of_year = {date.year: date for date in dates}

    def stated(self, text: str, place: int) -> list[int]:
        """List the ages that follow from what stands after a name."""
        aged, born = self._minors.aged.at(text, place), self._minors.born.at(text, place)
        ages = [self._conventions.number(aged["entity"])] if aged else []
        if born:
            birth = self._date(text, *born.span("entity"), unknown=99)
            then = min(
                (date for year, date in self._first_of_year.items() if year >= birth.year), default=None
            )
            if then:
                ages.append(then.year - birth.year - (then[1:] <= birth[1:]))
            elif not aged:  # Nothing shows that any time has passed.
                ages.append(0)
        return ages

    def _date(self, text: str, start: int, end: int, unknown: int) -> _Date:
        """Read a date from the place of its year. ``unknown`` stands for a missing month or day."""
        year, month, day = self._conventions.date_at(text, start, end)
        return _Date(year, unknown if month is None else month, unknown if day is None else day)
