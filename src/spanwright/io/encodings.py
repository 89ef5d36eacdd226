"""Bytes to text. chardet decides the encoding; this module only chooses what it is shown."""

import re
from collections.abc import Iterable

from spanwright.errors import InputError
from spanwright.languages.encodings import encodings_of

_LEAST_CONFIDENCE = 0.01
# A lone name in GBK is often as likely in Big5, which is far rarer. So Big5 has to win by this factor.
_CLEAR_LEAD = {"big5hkscs": 2.5}
_SAMPLE_BYTES = 200_000
_CONTEXT = 4  # ASCII bytes kept on each side of the others: the rest of a character, and its neighbours.
_FILLER = re.compile(rb"[\x01-\x7f]{12,}")
_DECLARATION = re.compile(rb"<\?xml[^<>]*>|<meta[^<>]*charset[^<>]*>", re.IGNORECASE)
_DECLARED_WITHIN = 4096
_FEW_BYTES = 24
_WORD = re.compile(rb"(?<![\x80-\xff])([\x80-\xff]{2,})[\x01-\x7f]+")  # With the ASCII up to the next.


def _without_filler(block: bytes, is_first: bool) -> bytes:
    def ends(run: re.Match[bytes]) -> bytes:
        declared = is_first and _DECLARATION.search(block, run.start(), min(run.end(), _DECLARED_WITHIN))
        # Bytes go in fours, which keeps UTF-16 and UTF-32 in step.
        before = run[0][: _CONTEXT + len(run[0]) % 4]
        return before + (declared[0] if declared else b"") + run[0][-_CONTEXT:]

    return _FILLER.sub(ends, block)


def detect_encoding(data: bytes | Iterable[bytes], language: str | None = None) -> str | None:
    """The encoding, among those that the language uses. None if it is not text, or cannot be told."""
    import chardet

    sample = _sample(_blocks(data) if isinstance(data, bytes) else data)
    candidates = encodings_of(language)
    found, *rivals = chardet.detect_all(
        sample,
        ignore_threshold=True,
        include_encodings=candidates,
        no_match_encoding="utf-8",
        compat_names=False,
    )
    if rivals and found["confidence"] < _CLEAR_LEAD.get(str(found["encoding"]), 0) * rivals[0]["confidence"]:
        return None
    # With every code page allowed, one of them fits any bytes at all.
    if candidates is None and found["confidence"] < _LEAST_CONFIDENCE:
        return None
    return "utf-8" if found["encoding"] == "ascii" else found["encoding"]  # An edit may add any character.


def _blocks(data: bytes) -> Iterable[bytes]:
    return (data[start : start + _SAMPLE_BYTES] for start in range(0, len(data), _SAMPLE_BYTES))


def _sample(blocks: Iterable[bytes]) -> bytes:
    """The bytes that tell encodings apart, without the style sheets and numbers that would drown them."""
    first, sample = b"", bytearray()
    for block in blocks:
        # A character may begin in one block and end, with an ASCII byte, in the next.
        if not (block.isascii() and first and sample[-_CONTEXT:].isascii()):
            sample += _without_filler(block, not first)
        first = first or block
        if len(sample) >= _SAMPLE_BYTES:
            break
    return first if sample.isascii() else _without_repeats(bytes(sample))


def _without_repeats(sample: bytes) -> bytes:
    """Show a few words once each. chardet rules out Chinese for a column that only repeats 是 and 否."""
    if b"\0" in sample or sum(byte > 0x7F for byte in set(sample)) > _FEW_BYTES:
        return sample
    seen: set[bytes] = set()

    def once(word: re.Match[bytes]) -> bytes:
        is_repeat = word[1] in seen
        seen.add(word[1])
        return b"" if is_repeat else word[0]

    return _WORD.sub(once, sample)


def decode(data: bytes, name: str, encoding: str | None = None, language: str | None = None) -> str:
    """Turn bytes into text without a byte order mark. ``name`` is the file's, for messages."""
    encoding = encoding or detect_encoding(data, language)
    if encoding is None:
        raise not_text(name)
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeError:
        raise not_decodable(name, encoding) from None


def not_text(name: str) -> InputError:
    return InputError(
        f"{name}: a binary file of an unknown kind, or text whose encoding cannot be told. "
        "Save it as UTF-8 text, .docx or PDF, or name its encoding with --encoding."
    )


def not_decodable(name: str, encoding: str) -> InputError:
    return InputError(
        f"{name}: not valid {encoding} throughout. It is damaged or in another encoding; "
        "name the right one with --encoding."
    )
