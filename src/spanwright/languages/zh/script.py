"""Han characters, their other forms and their layout. A text in any language may hold some."""

from functools import cache

from opencc import OpenCC

from spanwright.text.folding import Folding

# These are parts of regular expressions.
CHARACTER, FULL_STOP = r"\p{Han}", "。"
ORDINARY = r"[\u4e00-\u9fff0-9,。、:;()]"  # What has no other form.
UNSPACED = r"[\p{Han}\u3001-\u303f\uff01-\uff0f\uff1a-\uff1f·×]"  # A space beside these means nothing.
# The end of a long Chinese line in mid-sentence, as in a PDF, unless a numbered item follows, or an
# indented name, as in a list of parties.
WRAP = r"""(?x:(?=[\r\n])(?<=[^\r\n\t]{16})(?<=\p{Han}[^\r\n]{0,40})(?<![。：:；;！？]\x20*)
    \r?\n(?!\s*\d{1,2}[、.．)）]\D|[\x20\u3000]{3,}\p{Han}{2,4}(?:律[師师])?[\s（(])[\x20\u3000]*(?=\S))"""
# PDF files often give a radical for the character that looks the same. Unicode decomposes only the Kangxi
# radicals, so each radical of the supplement is followed here by its character.
_SUPPLEMENT = (
    "⺁厂⺇几⺊卜⺌小⺍小⺎兀⺏尣⺐尢⺒巳⺓幺⺛旡⺜日⺝月⺞歺⺟母⺠民⺧牛⺩王⺪疋⺫目⺬示⺮竹⺯糹⺰纟⺶羊⺼月⺽臼⻁虎"
    "⻃西⻄西⻅见⻆角⻇角⻈讠⻉贝⻊足⻋车⻐钅⻑長⻒镸⻓长⻔门⻗雨⻘青⻙韦⻚页⻛风⻜飞⻝食⻟飠⻠饣⻡首⻢马⻣骨⻤鬼"
    "⻥鱼⻦鸟⻧卤⻨麦⻩黄⻪黾⻫斉⻬齐⻭歯⻮齿⻯竜⻰龙⻱龜⻲亀⻳龟"
)
RADICALS = str.maketrans(_SUPPLEMENT[::2], _SUPPLEMENT[1::2])
_BASIC_BLOCK = range(0x4E00, 0x9FA6)
_SHORT, _MOST_KEPT, _OPENING = 32, 16, 2000
# Patterns read a long text at each mention. It is looked up by identity, because comparing it with an equal
# copy takes as long as the text is, and it is kept here so that no other text can get its id.
_recent: dict[int, tuple[str, str]] = {}


@cache
def simplification() -> dict[int, int]:
    """Map traditional characters to simplified ones by OpenCC's table, for ``str.translate``."""
    converter = OpenCC("t2s")
    # One on each line, so that no phrase is converted. Twice, since one result is itself traditional.
    lines = converter.convert(converter.convert("\n".join(map(chr, _BASIC_BLOCK)))).split("\n")
    pairs = zip(_BASIC_BLOCK, map(ord, lines), strict=True)
    # Patterns often mean this block by "any character", so none may leave it.
    table = {old: new for old, new in pairs if new != old and new in _BASIC_BLOCK}
    return table | str.maketrans("甦甯", "苏宁")  # OpenCC leaves these, which names have.


@cache
def _simplify() -> Folding:
    return Folding.of(simplification())


def is_traditional(text: str) -> bool:
    """Tell whether a text's opening has more traditional characters than simplified forms of any."""
    if simplified(opening := text[:_OPENING]) == opening:
        return False
    characters = set(map(ord, opening))
    traditional = sum(character in simplification() for character in characters)
    return traditional > 0 and traditional > len(characters.intersection(simplification().values()))


def simplified(text: str) -> str:
    """Write a text in simplified characters, each in its old place."""
    if text.isascii():
        return text
    if (known := _recent.get(id(text))) is None:
        if len(text) < _SHORT:
            return text.translate(simplification())
        if len(_recent) >= _MOST_KEPT:
            _recent.clear()
        known = _recent[id(text)] = text, _simplify()(text)
    return known[1]
