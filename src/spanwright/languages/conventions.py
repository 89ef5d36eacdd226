"""How a language writes names, numbers, dates and sentences: what redaction needs beside a policy."""

from collections.abc import Iterator, Mapping
from datetime import date
from types import MappingProxyType
from unicodedata import numeric

import regex

_NAME_PART = regex.compile(r"\p{Lu}[\p{L}']{2,}")
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}'-]*")
_TWO_WORDS = regex.compile(r"(\p{Lu}[\p{L}'-]+)(?:, ?| )(\p{Lu}[\p{L}'-]+)")
_WRITTEN_OUT = (
    str.maketrans({"ß": "ss", "æ": "ae", "œ": "oe", "Æ": "Ae", "Œ": "Oe"}),
    str.maketrans({"ß": "ss", "ä": "ae", "ö": "oe", "ü": "ue", "Ä": "Ae", "Ö": "Oe", "Ü": "Ue"}),
    str.maketrans({"'": ""}),
)


class Conventions:
    """What holds for most languages. A language overrides what differs, and gets a line in ``catalog``.

    Names, dates and case numbers are read with full-width forms folded, and sentences as they are written.
    """

    sentence_end = regex.compile(r"(?<=\b\p{Ll}{3,}|[\d)])[.!?](?=\s|\Z)")
    # Matched at the start and at the end of a number: it is part of a sentence, and no cell of a table.
    sentence_before = regex.compile(r"(?<=(?:\b\p{Ll}+|\p{L}[.:,]) )")
    sentence_after = regex.compile(r" \p{Ll}{2}")
    case_number: regex.Pattern[str] | None = None  # It tells two documents of one file name apart.
    category_heading = regex.compile(r"(?i)(?:type|category|status)$")  # Of a column that names nobody.
    name_suffix = regex.compile(r"(?<=\p{Latin}),? ?(?:[JS][Rr]\b\.?|(?<= )(?:II|III|IV)\b)")
    # A name whose first character is the surname, and whose end no space shows.
    unspaced_name = regex.compile(r"[\p{Han}\p{Hangul}\p{Hiragana}\p{Katakana}]+")
    romanisation = "romanised"  # What the report calls such a name in Latin letters.
    # One cell in a row that only spaces divide.
    spaced_cell = regex.compile(r"\p{Lu}\p{Latin}++(?:,? \p{Lu}\p{Latin}++\.?)+(?!\S)|\S+")
    # What may be a heading in such a row, if not any word between spaces.
    short_cell: regex.Pattern[str] | None = None
    # An identifier, without its separators, that many people share: a date, or one that is partly masked.
    common_identifier = regex.compile(r"[\d/]{1,8}|\d+/\d+/\d+|.*×.*")
    whole_date = regex.compile(r"((?:19|20)\d\d)(?:[./-](\d\d?)[./-](\d\d?)|(\d\d)(\d\d))")
    month_and_day = regex.compile(r"[./-](\d\d?)[./-](\d\d?)?")  # Matched after a year.
    # The first is also found with dots, or with nothing, for the hyphens.
    date_forms: tuple[str, ...] = ("{}-{:02}-{:02}", "{}/{}/{}", "{}/{:02}/{:02}")

    # Matched at the start of a name, by the sex that they show or "". With them, short names are linked
    # word by word, and Ms Ellison is told from Mr Ellison.
    titles: Mapping[str, regex.Pattern[str]] = MappingProxyType({})

    def bare_name(self, name: str) -> str:
        """Take off a name the titles and endings that a model may include."""
        return name

    def sex_at(self, text: str, start: int) -> str | None:
        """Read the title before a name. It gives "" if it shows no sex, and None if there is none."""
        return next((sex for sex, title in self.titles.items() if title.match(text, start)), None)

    def name_words(self, name: str) -> list[str]:
        """List the words and initials of a name in the order of speech, which "Ellison, M." turns round."""
        surname, _, given = name.partition(",")
        return _WORD.findall(name if self.name_suffix.search(name) else f"{given} {surname}")

    def name_parts(self, name: str) -> set[str]:
        """List the words of a name that may stand for all of it."""
        return set(_NAME_PART.findall(name)) - {name}

    def respellings(self, name: str) -> set[str]:
        """Turn a name's two words round, and write its special letters out."""
        found = {name.translate(table) for table in _WRITTEN_OUT}
        if words := _TWO_WORDS.fullmatch(name):
            first, last = words.groups()
            found |= {f"{last} {first}", f"{last}, {first}", f"{last},{first}"}
        return found - {name}

    def split_name(self, name: str, surname_length: int) -> tuple[str, str] | None:
        """Split an unspaced name into surname and given name. None if it has no such shape."""
        return None

    def romanisations(self, surname: str, given_name: str) -> Iterator[str]:
        """Yield each way to write a split name in Latin letters."""
        yield from ()

    def has_romanisation(self, text: str) -> bool:
        """Tell quickly whether a text may hold a romanised name."""
        return False

    def is_distinctive(self, romanisation: str) -> bool:
        """Tell a romanised name from a short English word that reads the same, such as "line"."""
        return len(romanisation) >= 6 or " " in romanisation or sum(map(str.isupper, romanisation)) > 1

    def number(self, written: str) -> int:
        """Read a year, month, day or age."""
        return int("".join(str(int(numeric(digit, 0))) for digit in written))

    def date_at(self, text: str, start: int, end: int) -> tuple[int, int | None, int | None]:
        """Read the year in ``text[start:end]``, and the month and the day that stand with it."""
        rest = self.month_and_day.match(text[end : end + 12])
        month, day = (self.number(each) if each else None for each in (rest.groups() if rest else ("", "")))
        return self.number(text[start:end]), month, day

    def read_date(self, value: str) -> date | None:
        """Read a value that is a whole date."""
        match = self.whole_date.fullmatch(value)
        try:
            return date(*(int(number) for number in match.groups() if number)) if match else None
        except ValueError:
            return None

    def date_spellings(self, value: str) -> list[str]:
        """List the other ways to write a date. There are none for a value that is no whole date."""
        day = self.read_date(value)
        spellings = (form.format(day.year, day.month, day.day) for form in self.date_forms) if day else ()
        return [spelling for spelling in dict.fromkeys(spellings) if spelling != value]
