"""The encodings in which each language's files are saved, as chardet names them."""

UNICODE_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig"),
    *("utf-16", "utf-16-be", "utf-16-le", "utf-32", "utf-32-be", "utf-32-le"),
)

# The commonest comes first.
LEGACY_ENCODINGS: dict[str, tuple[str, ...]] = {
    language: encodings
    for languages, encodings in {
        "zh": ("gb18030", "big5hkscs"),
        "zh-Hans": ("gb18030",),
        "ja": ("cp932", "euc_jis_2004", "iso2022_jp_2"),
        "ko": ("cp949",),
        "th": ("cp874",),
        "ca da de en es fi fr ga id is it ms nb nl no pt sv": ("cp1252", "iso8859-15", "mac-roman"),
        "cs hr hu pl ro sk sl": ("cp1250", "iso8859-2", "cp852"),
        "be bg mk ru": ("cp1251", "koi8-r", "cp866", "iso8859-5"),
        "uk": ("cp1251", "koi8-u"),
        "sr": ("cp1251", "cp1250"),
        "et lt lv": ("cp1257", "iso8859-13"),
        "el": ("cp1253", "iso8859-7"),
        "tr": ("cp1254",),
        "he": ("cp1255",),
        "ar fa": ("cp1256", "iso8859-6"),
        "vi": ("cp1258",),
    }.items()
    for language in languages.split()
}


def encodings_of(language: str | None) -> tuple[str, ...] | None:
    """chardet's ``include_encodings`` for a language. None, which allows all, if it is not in the table."""
    legacy = LEGACY_ENCODINGS.get(language or "")
    return (*UNICODE_ENCODINGS, *legacy) if legacy else None
