"""The other ways in which a file may hold a masked date."""

from datetime import date

import regex

_DATE = regex.compile(r"((?:19|20)\d\d)(?:[年./-](\d\d?)[月./-](\d\d?)[日号號]?|(\d\d)(\d\d))")
_NUMERALS = str.maketrans("〇○零一二三四五六七八九", "000123456789")
_TENS = regex.compile(r"([1-3]?)十([1-9]?)")


def other_spellings(value: str) -> list[str]:
    """For 1985年3月4日, 1985-03-04 and the like. Nothing for a value that is no whole date."""
    digits = _TENS.sub(lambda tens: (tens[1] or "1") + (tens[2] or "0"), value.translate(_NUMERALS))
    if not (match := _DATE.fullmatch(digits)):
        return []
    try:
        day = date(*(int(number) for number in match.groups() if number))
    except ValueError:
        return []
    spellings = [day.isoformat()]  # It is also found with dots, or with nothing, for the hyphens.
    for form in ("{}/{}/{}", "{}/{:02}/{:02}", "{}年{}月{}日", "{}年{:02}月{:02}日"):
        spellings.append(form.format(day.year, day.month, day.day))
    return [spelling for spelling in dict.fromkeys(spellings) if spelling != value]
