"""A text as HTML with its spans highlighted, for notebooks and pages."""

import zlib
from collections.abc import Iterable
from html import escape

# The fields of a ``Span``: start, end, label, text, score, source and role.
SpanFields = tuple[int, int, str, str, float | None, str | None, str | None]

# Ten hues, pale and then strong. The strong ones are also underlined, for eyes that confuse hues.
_HUES = (245, 65, 137, 317, 29, 209, 101, 353, 281, 173)
_COLOURS = [f"--fill:oklch(.78 .17 {hue}/.42);--line:transparent" for hue in _HUES] + [
    f"--fill:oklch(.6 .19 {hue}/.5);--line:oklch(.65 .2 {hue})" for hue in _HUES
]

# A label is text, so that a search finds it.
STYLE = """<style>
.spanwright-text { white-space: pre-wrap; overflow-wrap: anywhere; line-height: 2.1; }
.spanwright mark { color: inherit; background: var(--fill); box-shadow: 0 2px var(--line);
  padding: .15em .25em; border-radius: .25em;
  box-decoration-break: clone; -webkit-box-decoration-break: clone; }
.spanwright mark small { margin-inline-start: .15em; white-space: nowrap; opacity: .8; vertical-align: .1em;
  font: 600 .65em system-ui, sans-serif; }
</style>"""


class Palette(dict[str, str]):
    """The colours of each label, as CSS. They are the same on every page, unless another label has them."""

    def __missing__(self, label: str) -> str:
        first, count = zlib.crc32(label.encode("utf-8", "replace")), len(_HUES)
        choices = [_COLOURS[shade + (first + step) % count] for shade in (0, count) for step in range(count)]
        self[label] = next((each for each in choices if each not in self.values()), choices[0])
        return self[label]


def mark(text: str, label: str, colours: str, details: str = "", attributes: str = "") -> str:
    """Highlight some words, with ``details`` as their tooltip."""
    attributes += f' title="{escape(details)}"' if details else ""
    opening = f'<mark style="{colours}" data-label="{escape(label)}"{attributes}>'
    return f"{opening}{escape(text)}<small> {escape(label)}</small></mark>"


def highlighted(
    text: str, spans: Iterable[SpanFields], palette: Palette, attributes: Iterable[str] = ()
) -> str:
    """Render a text with its spans, which are in order and do not overlap. It needs ``STYLE``.

    ``attributes`` has more HTML for the opening tag of each span.
    """
    parts, done, more = [], 0, iter(attributes)
    for start, end, label, _, score, source, role in spans:
        details = ", ".join(filter(None, (role, None if score is None else f"score {score:.2f}", source)))
        parts += [
            escape(text[done:start]),
            mark(text[start:end], label, palette[label], details, next(more, "")),
        ]
        done = end
    return f'<div class="spanwright-text" dir="auto">{"".join(parts)}{escape(text[done:])}</div>'
