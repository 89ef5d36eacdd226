"""Highlighted entities for people: one self-contained page, or a fragment for a notebook."""

import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from html import escape
from typing import IO

from spanwright.formats.offsets import flat_spans
from spanwright.formats.options import Tally
from spanwright.text.document import Document, Span, keep_longest

_HUES = (205, 35, 130, 280, 0, 170, 55, 320, 95, 240)

# Labels are drawn by the style sheet, so that copying and searching see only the text.
_STYLE = """<style>
.spanwright-text { white-space: pre-wrap; overflow-wrap: anywhere; line-height: 2.1; }
.spanwright mark { color: inherit; background: hsl(var(--hue) 85% 55% / .25); padding: .15em .25em;
  border-radius: .25em; box-decoration-break: clone; -webkit-box-decoration-break: clone; }
.spanwright mark::after { content: attr(data-label); margin-inline-start: .4em; white-space: nowrap;
  font: 600 .65em system-ui, sans-serif; opacity: .8; vertical-align: .1em; }
</style>"""

_HEAD = f"""<!DOCTYPE html>
<html>
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Entities</title>
<style>
:root {{ color-scheme: light dark; }}
body {{ display: flex; flex-direction: column; max-width: 52rem; margin: 0 auto; padding: 1.5rem 1rem;
  font: 1rem system-ui, sans-serif; }}
header {{ order: -1; line-height: 2.1; }}
h1 {{ margin: 0; font-size: 1.3rem; }}
article {{ margin-top: 1.25rem; border-top: 1px solid #8885; }}
h2 {{ margin: .75rem 0 .5rem; font-size: .85rem; opacity: .7; overflow-wrap: anywhere; }}
</style>
{_STYLE}
</head>
<body class="spanwright">
"""


class _Palette(dict[str, int]):
    """A label has the same hue on every page, unless another label there has taken it."""

    def __missing__(self, label: str) -> int:
        first = zlib.crc32(label.encode("utf-8", "replace")) % len(_HUES)
        choices = _HUES[first:] + _HUES[:first]
        self[label] = next((hue for hue in choices if hue not in self.values()), choices[0])
        return self[label]


def _mark(text: str, label: str, hue: int, details: str = "") -> str:
    title = f' title="{escape(details)}"' if details else ""
    return f'<mark style="--hue:{hue}" data-label="{escape(label)}"{title}>{escape(text)}</mark>'


def _marked(text: str, spans: Sequence[Span], palette: _Palette) -> str:
    parts, done = [], 0
    for span in spans:
        score = None if span.score is None else f"score {span.score:.2f}"
        details = ", ".join(filter(None, (span.role, score, span.source)))
        name = text[span.start : span.end]
        parts += [escape(text[done : span.start]), _mark(name, span.label, palette[span.label], details)]
        done = span.end
    return f'<div class="spanwright-text" dir="auto">{"".join(parts)}{escape(text[done:])}</div>'


def fragment(document: Document) -> str:
    """One document as HTML with its own styles, as ``_repr_html_`` returns it."""
    marked = _marked(document.text, keep_longest(document.spans), _Palette())
    return f'<div class="spanwright">{_STYLE}{marked}</div>'


def write(documents: Iterable[Document], stream: IO[bytes], tally: Tally) -> None:
    stream.write(_HEAD.encode())
    palette, labels, count = _Palette(), Counter[str](), 0
    for document in documents:
        spans = flat_spans(document, tally)
        labels.update(span.label for span in spans)
        count += 1
        marked = _marked(document.text, spans, palette)
        article = f"<article><h2>{escape(str(document.id))}</h2>{marked}</article>\n"
        stream.write(article.encode("utf-8", "replace"))
    # The totals are known only now; the style sheet moves them to the top.
    legend = " ".join(_mark(f"{times:,}", label, palette[label]) for label, times in labels.most_common())
    heading = f"Entities in {count:,} document{'' if count == 1 else 's'}"
    header = f"<header><h1>{heading}</h1>{legend or 'None.'}</header>\n</body>\n</html>\n"
    stream.write(header.encode("utf-8", "replace"))
