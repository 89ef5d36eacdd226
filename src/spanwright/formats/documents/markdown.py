"""Where Markdown sets text in italics. The text itself is read as it stands, with its markup."""

import regex

from spanwright.text.document import Ranges

_INSIDE = r"(?:[^\n*_`\\]|\\.|\r?\n(?![ \t\r]*\n)|(?<=\w)_(?=\w)|\*\*[^*\n]+\*\*){1,2000}?"
_EMPHASIS = regex.compile(
    # Code, escapes and the targets of links are matched only to be passed over.
    r"(?m)^ {0,3}(?P<fence>```|~~~)(?s:.*?)(?:^ {0,3}(?P=fence)|\Z)|`[^`\n]+`|\\.|\]\([^)\s]*\)"
    rf"|(?<!\*)(?P<stars>\*(?:\*\*)?)(?![\s*])(?P<text>{_INSIDE})(?<!\s)(?P=stars)(?!\*)"
    rf"|(?<!\w)(?P<lines>_(?:__)?)(?![\s_])(?P<text>{_INSIDE})(?<!\s)(?P=lines)(?!\w)"
    r"|<(?P<tag>i|em|cite)>(?P<text>[^<]+)</(?P=tag)>"
)


def italics_in(text: str) -> Ranges:
    """Find the ranges between single or triple asterisks or underscores, or in HTML's italic elements."""
    return tuple(match.span("text") for match in _EMPHASIS.finditer(text) if match["text"])
