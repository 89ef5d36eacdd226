"""Views of a text in which its layout no longer hides anything, each with a map back to the original."""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache

import regex

from spanwright.formats.passages import EscapedPassage
from spanwright.languages.zh import script
from spanwright.text.folding import Folding
from spanwright.text.normalization import TextView, rewrite

FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
# Other forms of ordinary letters: radicals, ligatures, half-width kana and mathematical alphabets.
_VARIANT = r"[\u2e80-\u2fd5\u3038-\u303a\ufb00-\ufb06Ĳĳ\u01c4-\u01cc\uff66-\uff9d\U0001d400-\U0001d7ff]"
_IGNORABLE = r"\p{Default_Ignorable_Code_Point}"
_FOLD = Folding.of(
    FULL_WIDTH | dict.fromkeys(map(ord, "•‧・∙⋅"), ord("·")) | dict.fromkeys(map(ord, "‐‑‒–—―−"), ord("-"))
)
# Markup that crawlers leave in a text. A tag with any other attribute may hold a name, and counts as text.
_MARKUP = r"""(?x:
    <\\?/?(?i:a|b|i|u|p|br|em|div|span|font|strong|h\d|li|t[dhr]|table|tbody)
    (?:\s+(?i:style|class|type|align|name|size|face|lang)=(?:'[^'<>]*'|\\?"[^"<>]*"))*\s*\\?/?>
    | &(?:amp;)?(?:nbsp|ensp|emsp|\#x[ABD]|\#160); | \\[rnt](?![a-z]))"""
_BLANK = rf"[\s\p{{Cf}}{_IGNORABLE}\x00-\x08\x0e-\x1f\x7f]"
_UNSPACED = regex.compile(script.UNSPACED)
# One character as a link, a page or JSON would write it.
_ESCAPE = r"(?i:%E[0-9A-F](?:%[89AB][0-9A-F]){2}|&\#(?:\d{3,5}|x[0-9A-F]{4});)|\\u[0-9A-Fa-f]{4}"
_UNCOMPOSED = r"\P{M}[\p{Mn}--\p{DI}]+|\p{NFC_QC=N}"
_APOSTROPHE = r"[’‘ʼʻ`´′](?<=\p{Latin}.)(?=\p{Latin})"
_TO_CLOSE = regex.compile(
    # Ordinary characters are passed over in one step, which is several times faster.
    r"[A-Za-z][A-Za-z0-9,.;:()-]*(?: (?=[A-Za-z0-9(])[A-Za-z0-9,.;:()-]+)*(?!\p{Mn})(*SKIP)(*FAIL)"
    rf"|{script.ORDINARY}++(?!\p{{Mn}})(*SKIP)(*FAIL)"
    rf"|(?P<gap>(?:{_BLANK}|{_MARKUP})+)|(?P<escape>{_ESCAPE})|(?P<apostrophe>{_APOSTROPHE})"
    rf"|(?P<variant>{_VARIANT}[ﾞﾟ]?)|{_UNCOMPOSED}",
    regex.V1,
)
_STRUCTURE = regex.compile(rf"(?:[\r\n\f\v]+[^\S\r\n]*|{_MARKUP})+")
_IS_WRAP = regex.compile(script.WRAP)
# The end of a long line of prose in mid-sentence.
_WRAP_AT_SPACE = r"\r?\n(?<=[^\r\n\t]{44}[\p{Latin},] ?\r?\n)(?<= \p{Ll}+ \p{Ll}.{0,99}\n)(?=\p{Latin})"
_LAYOUT = regex.compile(
    rf"(?P<wrap>{script.WRAP})|(?P<markup>{_MARKUP})|(?P<ignorable>{_IGNORABLE})|{_VARIANT}"
    rf"|(?P<space>{_WRAP_AT_SPACE})"
)
_LINE_BREAK = regex.compile(r"\n")


def without_layout(text: str) -> TextView:
    """Make the view that the model reads first: ordinary letters, wraps joined, a line break for a tag."""

    def new_for(match: regex.Match[str]) -> str:
        if match["wrap"] or match["ignorable"]:
            return ""
        if match["space"]:
            return " "
        return "\n" if match["markup"] else _ordinary(match[0])

    return rewrite(text, _LAYOUT, new_for)


def _ordinary(variant: str) -> str:
    return unicodedata.normalize("NFKC", variant.translate(script.RADICALS))


def unwrapped(text: str, closed: TextView) -> TextView:
    """Take out of the closed-up view the line breaks that wrapping put inside numbers."""
    if "\n" not in closed.text:
        return TextView(closed.text, [], [])
    wraps = {wrap.end() for wrap in _IS_WRAP.finditer(text)}

    def join(match: regex.Match[str]) -> str:
        return "" if closed.to_original(*match.span())[1] in wraps else "\n"

    return rewrite(closed.text, _LINE_BREAK, join)


def normalize_spacing(text: str) -> TextView:
    """Make the closed-up view that patterns read: ordinary forms, and spaces only where words need them."""

    def close(match: regex.Match[str]) -> str:
        kind, written = match.lastgroup, match[0]
        if kind == "gap":
            start, end = match.span()
            if start == 0 or end == len(text) or _is_unspaced(text[start - 1]) or _is_unspaced(text[end]):
                return ""
            return _between_words(written)
        if kind == "escape":
            return _FOLD(EscapedPassage("escape", written).text)
        if kind == "apostrophe":
            return "'"
        return _ordinary(written) if kind == "variant" else unicodedata.normalize("NFC", written)

    return rewrite(_FOLD(text), _TO_CLOSE, close)


@lru_cache(maxsize=8192)
def _is_unspaced(character: str) -> bool:
    return _UNSPACED.match(character) is not None


def _between_words(gap: str) -> str:
    if "\n" in gap or "\r" in gap or "\t" in gap or "<" in gap:
        return "\n"
    return " " if "&" in gap or "\\" in gap or any(map(str.isspace, gap)) else ""


def between_breaks(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Yield the parts of a range that are not line breaks or tags, which a mask leaves in place."""
    for structure in _STRUCTURE.finditer(text, start, end):
        if start < structure.start():
            yield start, structure.start()
        start = structure.end()
    if start < end:
        yield start, end
