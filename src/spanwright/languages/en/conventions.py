"""How English writes names, dates and case numbers."""

from datetime import date
from types import MappingProxyType

import regex

from spanwright.languages.conventions import Conventions

_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_MONTH = "|".join(f"{month[:3]}(?:{month[3:]})?" for month in _MONTHS) + "|Sept"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_DATE = regex.compile(
    rf"(?i)(?:{_DAY}(?:\sday)?(?:\sof)?[\s-](?P<month>{_MONTH})\.?|(?P<month>{_MONTH})\.?\s{_DAY}),?[\s-]"
    r"(?P<year>\d{4})"
)
_MALE = "Mr|Mister|Sir|Lord|Messrs|Uncle|Shri|Sri|Fr"
_FEMALE = "Mrs|Ms|Miss|Madam|Dame|Lady|Baroness|Aunt|Auntie|Aunty|Smt|Mme"
_NEUTRAL = "Mx|Dr|Doctor|Prof|Professor|Rev|Revd|Reverend|Hon|Sgt|Sergeant|Constable|Inspector|Officer|Nurse"
_OFFICE = (
    "(?:Magistrate |District )?Judge|Justice|HHJ|Recorder|President|Captain|Detective|Dear|Late"
    "|Claimant|Plaintiff|Defendant|Appellant"
)
_LETTERS = "QC|KC|SC|[CDKMO]BE|MP|MD|PhD|Esq|LJJ?|JJ|CJ|[JP]SC"
_BEFORE_NAME = regex.compile(rf"(?i)(?:(?:{_MALE}|{_FEMALE}|{_NEUTRAL}|{_OFFICE})(?:\.\s?|\s|\Z))++")
_AFTER_NAME = regex.compile(rf"(?:'[sS]?|,?\s(?:{_LETTERS})|\s(?i:and\sothers))+\Z")
# Words and particles that open sentences or other names, and so stand for nobody.
_NO_PART = regex.compile("III|The|Van|Von|Del|Bin|A[lns]|D[aeiou]|El|He|In|Jr|L[ae]|M[cy]|No|O[fn]|S[ort]|To")


class English(Conventions):
    case_number = regex.compile(
        r"\[\d{4}\] (?:UK|EW)[A-Z]+ (?:Civ |Crim )?\d+|(?<=Applications? nos?\. )\d+/\d\d"
        r"|(?<=(?:Case|Claim) (?:No\.?|Number):? )(?=\S*\d)[\w/:-]{5,}"
    )
    # One space is between words, so it takes two to part cells.
    spaced_cell = regex.compile(r"\S+(?: \S+)*")
    short_cell = regex.compile(r"(?<=\A|[\n\t|,] ?|  )\w{3,15}+(?: \w{4,5}+)?(?= ?[\r\n\t|,]|  |\Z)")
    common_identifier = regex.compile(
        rf"{Conventions.common_identifier.pattern}|(?i:\d{{0,2}}[a-z]{{0,7}}(?:{_MONTH})[\d,a-z]{{0,5}}\d{{4}})"
    )
    date_forms = (*Conventions.date_forms, "{2:02}/{1:02}/{0}", "{2}/{1}/{0}", "{2:02}.{1:02}.{0}")
    titles = MappingProxyType(
        {
            sex: regex.compile(rf"(?<=\b(?:(?=\p{{Lu}})(?i:{titles})\.?|(?:{relatives}),?)\s)")
            for sex, titles, relatives in (
                ("male", _MALE, "brother|husband|son|father|nephew|grandson|grandfather"),
                ("female", _FEMALE, "sister|wife|daughter|mother|niece|granddaughter|grandmother"),
                ("", _NEUTRAL, "(?!)"),
            )
        }
    )

    def bare_name(self, name: str) -> str:
        title = _BEFORE_NAME.match(name)
        return _AFTER_NAME.sub("", name[title.end() if title else 0 :])

    def name_parts(self, name: str) -> set[str]:
        """List a name's words, those of two letters too, and each half of a double one."""
        words = {word for word in self.name_words(name) if word[0].isupper()}
        words = {word for word in words if len(word) > 2 or word[1:].islower()} | super().name_parts(name)
        return {word for word in words if not _NO_PART.fullmatch(word)} - {name}

    def respellings(self, name: str) -> set[str]:
        """Add the plural, as in "the Ellisons". A name with a comma in it would join the items of a list."""
        plural = {f"{name}s"} if name.isalpha() and len(name) > 4 else set()
        return {each for each in super().respellings(name) if "," not in each} | plural

    def read_date(self, value: str) -> date | None:
        if not (match := _DATE.fullmatch(value)):
            return super().read_date(value)
        month = [each[:3] for each in _MONTHS].index(match["month"][:3].title()) + 1
        return super().read_date(f"{match['year']}-{month}-{match['day']}")

    def date_spellings(self, value: str) -> list[str]:
        if (day := self.read_date(value)) is None:
            return []
        ending = "th" if day.day in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")
        in_words = {
            form.format(number, month, day.year)
            for form in ("{} {} {}", "{1} {0}, {2}")
            for number in (day.day, f"{day.day}{ending}")
            for month in (_MONTHS[day.month - 1], _MONTHS[day.month - 1][:3])
        }
        return [*super().date_spellings(value), *sorted(in_words - {value})]
