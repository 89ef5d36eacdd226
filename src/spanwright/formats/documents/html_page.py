"""Writes highlighted entities for people, as one self-contained page that runs no script."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from html import escape
from typing import IO

from spanwright.formats.offsets import flat_spans
from spanwright.formats.options import Tally
from spanwright.text.document import Document, Span
from spanwright.text.highlight import STYLE, Palette, highlighted

_MOST_LISTED, _MOST_LINKS = 1000, 20  # Entities of one label, and documents of one entity.
_HEAD = f"""<!DOCTYPE html>
<html>
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Entities</title>
<style>
:root {{ color-scheme: light dark; }}
body {{ display: flex; gap: 2rem; max-width: 76rem; margin: 0 auto; padding: 0 1rem;
  font: 1rem system-ui, sans-serif; }}
main {{ flex: 1; min-width: 0; padding-bottom: 2rem; }}
nav {{ order: -1; flex: 0 0 20rem; position: sticky; top: 0; max-height: 100vh; overflow-y: auto;
  font-size: .875rem; overflow-wrap: anywhere; }}
h1 {{ margin: 1.25rem 0 .5rem; font-size: 1.2rem; }}
h2 {{ margin: .75rem 0 .5rem; font-size: .85rem; opacity: .7; overflow-wrap: anywhere; }}
article {{ margin-top: 1.25rem; border-top: 1px solid #8885; }}
label {{ display: inline-block; margin: .2rem .2rem .2rem 0; padding: .15rem .4rem .15rem .1rem;
  border-radius: .25rem; background: var(--fill); box-shadow: 0 2px var(--line); cursor: pointer; }}
summary {{ padding: .2rem 0; cursor: pointer; }}
ul {{ margin: 0 0 .5rem; padding-inline-start: 1rem; list-style: none; line-height: 1.6; }}
nav small {{ opacity: .7; font-size: inherit; }}
mark:target {{ outline: 2px solid; scroll-margin: 30vh; }}
body:has(input:checked) :is(article, .listed) {{ display: var(--shown, none); }}
main mark {{ --picked: initial; --underline: initial; --named: initial; }}
body:has(input:checked) mark {{ background: var(--picked, none); box-shadow: var(--underline, none); }}
body:has(input:checked) mark small {{ display: var(--named, none); }}
@media (max-width: 48rem) {{ body {{ flex-direction: column; gap: 0; }}
  nav {{ position: static; flex: none; max-height: none; }} }}
@media print {{ nav {{ display: none; }} }}
</style>
{STYLE}
</head>
<body class="spanwright">
<main>
"""


class _Index:
    """What the side bar lists. A label is known by its number, which is safe in a style sheet."""

    def __init__(self) -> None:
        self.palette = Palette()
        self.numbers: dict[str, int] = {}
        self.documents: list[str] = []
        self._mentions = 0
        self._counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        # For an entity, its first mention in each document.
        self._firsts: defaultdict[tuple[str, str], dict[int, int]] = defaultdict(dict)

    def add(self, span: Span) -> str:
        """Count a mention in the next document, and give the attributes of its tag."""
        words = " ".join(span.text.split())
        self._mentions += 1
        self._counts[span.label][words] += 1
        if len(firsts := self._firsts[span.label, words]) < _MOST_LINKS:
            firsts.setdefault(len(self.documents) + 1, self._mentions)
        return f' id="m{self._mentions}" class="l{self.numbers.setdefault(span.label, len(self.numbers))}"'

    def side_bar(self) -> Iterator[str]:
        count, labels = (
            len(self.documents),
            sorted(self._counts, key=lambda label: -self._counts[label].total()),
        )
        yield f"<nav><h1>Entities in {count:,} document{'' if count == 1 else 's'}</h1>"
        yield "<h2>Show only</h2>" if labels else "None."
        for label in labels:
            box = f'<input type="checkbox" id="l{self.numbers[label]}">'
            name = f"{escape(label)} <small>{self._counts[label].total():,}</small>"
            yield f'<label style="{self.palette[label]}">{box} {name}</label>'
        yield "<h2>Entities</h2>" if labels else ""
        for label in labels:
            yield from self._entities(label)
        yield f"<h2>Documents</h2><details{' open' * (count <= 50)}><summary>{count:,} in all</summary><ul>"
        yield from self.documents
        yield "</ul></details></nav><style>"
        for number in self.numbers.values():
            yield (
                f"body:has(#l{number}:checked) .l{number} {{ --picked: var(--fill); "
                "--underline: 0 2px var(--line); --named: inline; --shown: block; }"
            )
        yield "</style>"

    def _entities(self, label: str) -> Iterator[str]:
        counts = self._counts[label]
        yield f'<details class="listed l{self.numbers[label]}">'
        yield f"<summary>{escape(label)} <small>{len(counts):,} different</small></summary><ul>"
        for words, times in counts.most_common(_MOST_LISTED):
            firsts = self._firsts[label, words]
            links = " ".join(f'<a href="#m{first}">{number}</a>' for number, first in firsts.items())
            links += " ..." * (len(firsts) == _MOST_LINKS)
            name = f'<a href="#m{min(firsts.values())}" dir="auto">{escape(words)}</a>'
            yield f"<li>{name} <small>&times;{times:,} in {links}</small></li>"
        if len(counts) > _MOST_LISTED:
            yield f"<li>and {len(counts) - _MOST_LISTED:,} rarer ones</li>"
        yield "</ul></details>"


def write(documents: Iterable[Document], stream: IO[bytes], tally: Tally) -> None:
    stream.write(_HEAD.encode())
    index = _Index()
    for number, document in enumerate(documents, 1):
        spans = flat_spans(document, tally)
        marked = highlighted(document.text, spans, index.palette, [index.add(span) for span in spans])
        labels = " ".join(dict.fromkeys(f"l{index.numbers[span.label]}" for span in spans))
        name = f"{number}. {escape(str(document.id))}"
        index.documents.append(
            f'<li class="listed {labels}"><a href="#d{number}">{name}</a> <small>{len(spans):,}</small></li>'
        )
        article = f'<article id="d{number}" class="{labels}"><h2>{name}</h2>{marked}</article>\n'
        stream.write(article.encode("utf-8", "replace"))
    # The lists are known only now; the style sheet moves them to the side.
    stream.write("\n".join(["</main>", *index.side_bar(), "</body>", "</html>\n"]).encode("utf-8", "replace"))
