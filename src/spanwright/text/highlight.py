"""A text as HTML with its spans highlighted, for notebooks and pages."""

import zlib
from collections.abc import Iterable
from html import escape

# The fields of a ``Span``: start, end, label, text, score, source and role.
SpanFields = tuple[int, int, str, str, float | None, str | None, str | None]

_HUES = (205, 35, 130, 280, 0, 170, 55, 320, 95, 240)

# Labels are drawn by the style sheet, so that copying and searching see only the text.
STYLE = """<style>
.spanwright-text { white-space: pre-wrap; overflow-wrap: anywhere; line-height: 2.1; }
.spanwright mark { color: inherit; background: hsl(var(--hue) 85% 55% / .25); padding: .15em .25em;
  border-radius: .25em; box-decoration-break: clone; -webkit-box-decoration-break: clone; }
.spanwright mark::after { content: attr(data-label); margin-inline-start: .4em; white-space: nowrap;
  font: 600 .65em system-ui, sans-serif; opacity: .8; vertical-align: .1em; }
</style>"""


class Palette(dict[str, int]):
    """The hue of each label. It is the same on every page, unless another label there has taken it."""

    def __missing__(self, label: str) -> int:
        first = zlib.crc32(label.encode("utf-8", "replace")) % len(_HUES)
        choices = _HUES[first:] + _HUES[:first]
        self[label] = next((hue for hue in choices if hue not in self.values()), choices[0])
        return self[label]


def mark(text: str, label: str, hue: int, details: str = "") -> str:
    """Highlight some words, with ``details`` as their tooltip."""
    title = f' title="{escape(details)}"' if details else ""
    return f'<mark style="--hue:{hue}" data-label="{escape(label)}"{title}>{escape(text)}</mark>'


def highlighted(text: str, spans: Iterable[SpanFields], palette: Palette) -> str:
    """Render a text with its spans, which are in order and do not overlap. It needs ``STYLE``."""
    parts, done = [], 0
    for start, end, label, _, score, source, role in spans:
        details = ", ".join(filter(None, (role, None if score is None else f"score {score:.2f}", source)))
        parts += [escape(text[done:start]), mark(text[start:end], label, palette[label], details)]
        done = end
    return f'<div class="spanwright-text" dir="auto">{"".join(parts)}{escape(text[done:])}</div>'
