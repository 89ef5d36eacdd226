"""How Chinese writes names, numbers, dates and sentences."""

from collections.abc import Iterator
from datetime import date
from itertools import islice, product

import regex

from spanwright.languages.conventions import Conventions

_NUMERAL = r"[\d〇○零一二三四五六七八九十]"
_AS_DIGITS = str.maketrans("〇○零一二三四五六七八九", "000123456789")
_TENS = regex.compile(r"([1-3]?)十([1-9]?)")
_DOTTED_PART = regex.compile(r"(?<=·)\p{Han}{2,}|\p{Han}{2,}(?=·)")
_INITIAL = "[zcs]h|[bpmfdtnlgkhjqxrzcsyw]"
_FINAL = "[iuvü]?(?:[aeo]ng|[ae]n|a[io]|ei|ou|er|[aeo])|i(?:ng?|u)?|u[in]?|[vü]"
_SYLLABLE = f"(?:(?:{_INITIAL})(?:{_FINAL})|a[ino]|ang|e[nr]|ou)"
_LATIN_RUN = regex.compile(r"[A-Za-zü][A-Za-zü ,_.'-]{3,}")
_PINYIN = regex.compile(rf"(?i)(?<![a-z])(?:{_SYLLABLE}[ ,_.'-]{{0,2}}){{2,4}}(?<=[a-zü])(?![a-z])")
_MOST_READINGS = 16


class Chinese(Conventions):
    sentence_end = regex.compile("。")
    sentence_before = regex.compile(r"(?<=[，。；：][^\n\t|]{0,80})")
    sentence_after = regex.compile(r"[^\n\t|]{0,80}[，。；]")
    case_number = regex.compile(r"[(\[〔]\d{4}[)\]〕]\p{Han}[\p{Han}\d()]{1,20}?\d(?=[号號之-])")
    category_heading = regex.compile(
        r"(?i)(?:类[别型]|[种分]类|案由|性质|状态|程序|[级性]别|民族|结果|意见|type|category|status)$"
    )
    unspaced_name = regex.compile(r"\p{Han}+")
    romanisation = "pinyin"
    # A name of two characters is often padded to the width of three.
    spaced_cell = regex.compile(
        rf"[^\P{{Han}}男女][ 　]{{1,4}}[^\P{{Han}}男女](?!\S)|{Conventions.spaced_cell.pattern}"
    )
    common_identifier = regex.compile(
        r"[\d年月日/〇零一二三四五六七八九十]{1,8}|.*年.*月.*|\d+/\d+/\d+|.*[×某].*"
    )
    whole_date = regex.compile(r"((?:19|20)\d\d)(?:[年./-](\d\d?)[月./-](\d\d?)[日号號]?|(\d\d)(\d\d))")
    month_and_day = regex.compile(rf"[年./-]({_NUMERAL}{{1,2}})[月./-](?:({_NUMERAL}{{1,3}})(?![\d时]))?")
    date_forms = (*Conventions.date_forms, "{}年{}月{}日", "{}年{:02}月{:02}日")

    def name_parts(self, name: str) -> set[str]:
        return super().name_parts(name) | set(_DOTTED_PART.findall(name))

    def split_name(self, name: str, surname_length: int) -> tuple[str, str] | None:
        fits = len(name) <= 4 and 0 < len(name) - surname_length <= 2 and self.unspaced_name.fullmatch(name)
        return (name[:surname_length], name[surname_length:]) if fits else None

    def romanisations(self, surname: str, given_name: str) -> Iterator[str]:
        """Yield every reading in pinyin, with the surname first and last."""
        from pypinyin import Style, pinyin  # Slow to load, and few documents need it.

        readings = [pinyin(each, Style.NORMAL, heteronym=True)[0] for each in surname + given_name]
        for syllables in islice(product(*readings), _MOST_READINGS):
            parts = "".join(syllables[: len(surname)]), "".join(syllables[len(surname) :])
            for umlaut in ("v", "u", "yu") if "v" in "".join(parts) else ("v",):
                family, given = (part.replace("v", umlaut).title() for part in parts)
                yield from (f"{family} {given}", f"{family},{given}", f"{given} {family}")

    def has_romanisation(self, text: str) -> bool:
        runs = (run[0] for run in _LATIN_RUN.finditer(text))
        return any(self.is_distinctive(found[0]) for run in runs for found in _PINYIN.finditer(run))

    def number(self, written: str) -> int:
        """Read digits, a year (二〇〇四) or an age (十七)."""
        tens, ten, ones = written.rpartition("十")
        return super().number((tens or "1") + (ones or "0") if ten else written)

    def read_date(self, value: str) -> date | None:
        digits = _TENS.sub(lambda tens: (tens[1] or "1") + (tens[2] or "0"), value.translate(_AS_DIGITS))
        return super().read_date(digits)
