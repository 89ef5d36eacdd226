"""Encoded content inside a text, which a reader can decode and a search cannot see through."""

import base64
import re

MAIL = "a web archive or an e-mail, which is not read. Save its text as .docx or plain text."
_SCHEMES = {
    "a MIME part": r"(?i:content-transfer-encoding:\s*(?:base64|quoted-printable|x-uu))",
    "an encoded mail header": r"=\?[\w-]{3,20}\?[BbQq]\?[!->@-~]+\?=",
    "quoted-printable text": r"=[89A-F][0-9A-F](?:(?:=\r?\n)?=[0-9A-F]{2}){3}",
    "a uuencoded file": r"begin(?:-base64)? [0-7]{3,4} [^\n]{1,255}\n[!-`]|M[ -`]{60}\r?\nM[ -`]{60}\r?\n",
    "RTF": r"\{\\rtf\d|(?:\\'[0-9a-fA-F]{2}){4}|(?:\\u-?\d{5} ?(?:\?|\\'[0-9a-fA-F]{2})){2}",
}
_SCHEME_START = r"(?=[Cc=bM{\\])"  # With the first character of each, the search is several times faster.
_SCHEME = re.compile(_SCHEME_START + "(?:" + "|".join(f"({each})" for each in _SCHEMES.values()) + ")")
_HEADER = re.compile(r"([A-Za-z][\w-]*):.*\n(?:[ \t]+\S.*\n)*", re.ASCII)
_MAILBOX_LINE = re.compile(r"\s*(?:From \S.*\n)?")
_MAIL_HEADERS = {"mime-version", "content-transfer-encoding", "message-id", "received", "return-path"}

_DATA_URL = r"(?i:data:[\w/+.-]{0,100}(?:; ?[\w=-]{1,40}){0,4}; ?base64,)\s*"
_LETTER = "[A-Za-z0-9+/]"
_GAP = r"(?:\s|\\[rn]){1,12}"
# Full lines, each before a gap, and then the rest.
_RUN = rf"(?:{_LETTER}{{40,}}+{_GAP}(?={_LETTER}{{40}}|{_LETTER}++(?:[=\r\n]|\Z)))*+{_LETTER}++={{0,2}}"
_CANDIDATE = re.compile(
    rf"({_DATA_URL})(?:{_RUN})?[\w+/=%-]*|(?<!{_LETTER})(?={_LETTER}{{8}}){_RUN}", re.ASCII
)
_IN_A_LINK = re.compile(r"[\w-]{12,}+={0,2}", re.ASCII)  # There, - and _ stand for + and /.
_HEXADECIMAL = re.compile(r"(?:[0-9a-f]{2})+|(?:[0-9A-F]{2})+")
_HAN = re.compile(r"[\u4e00-\u9fff]+")
_FILE_SIGNATURES = (b"PK\x03\x04", b"\x1f\x8b\x08", b"%PDF", b"\x89PNG", b"\xff\xd8\xff", b"\xd0\xcf\x11\xe0")
_LONGEST_KEY = 192  # In bytes. Up to here, what decodes to no text is a hash or a site's key for a page.
# The fewest bytes that hardly ever make text in each encoding by chance.
_LEAST_BYTES = {"utf-8": 11, "gb2312": 18}


def is_mail(text: str) -> bool:
    """Whether a text starts with the headers of an e-mail or a web archive, in any order."""
    names = set()
    place = match.end() if (match := _MAILBOX_LINE.match(text)) else 0
    while match := _HEADER.match(text, place):
        names.add(match[1].lower())
        place = match.end()
    return bool(names & _MAIL_HEADERS) or ("from" in names and bool(names & {"to", "subject"}))


def encoded_body(text: str) -> str | None:
    """The kind of encoded content that is mixed with a text, and cannot be cut out of it."""
    match = _SCHEME.search(text)
    return list(_SCHEMES)[(match.lastindex or 1) - 1] if match else None


def encoded_data(text: str) -> list[tuple[int, int]]:
    """The ranges of data: URLs, and of the base64 or hexadecimal that holds a text or a file."""
    ranges = [
        match.span()
        for match in _IN_A_LINK.finditer(text)
        if _is_content(_decoded(match[0].replace("-", "+").replace("_", "/")))
    ]
    for match in _CANDIDATE.finditer(text):
        data = b"" if match[1] else _decoded(re.sub(_GAP, "", match[0]))
        if match[1] or len(data) > _LONGEST_KEY or _is_content(data):
            ranges.append(match.span())
    merged: list[tuple[int, int]] = []
    for start, end in sorted(ranges):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _decoded(run: str) -> bytes:
    """Decode base64 or hexadecimal. A number, or a code in letters of one case, gives nothing."""
    run = run.rstrip("=")
    if _HEXADECIMAL.fullmatch(run) and not run.isdigit():
        return bytes.fromhex(run)
    if run in (run.lower(), run.upper()):
        return b""
    return base64.b64decode(run[: -1 if len(run) % 4 == 1 else None] + "==")


def _is_content(data: bytes) -> bool:
    if len(data) > 20 and data.startswith(_FILE_SIGNATURES):
        return True
    if len(data) >= 6 and _HAN.fullmatch(data.decode("utf-8", "replace")):
        return True
    return any(
        len(data) >= least and _is_text(data, encoding) for encoding, least in _LEAST_BYTES.items()
    ) or (data.startswith((b"\xff\xfe", b"\xfe\xff")) and _is_text(data, "utf-16"))


def _is_text(data: bytes, encoding: str) -> bool:
    text = "".join(data.decode(encoding, "replace").split())
    # A long text may have a rare character that the encoding lacks.
    return text.isprintable() and text.count("\ufffd") <= len(data) // 40
