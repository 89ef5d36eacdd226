"""Highlighted entities for people, as one self-contained page."""

from collections import Counter
from collections.abc import Iterable
from html import escape
from typing import IO

from spanwright.formats.offsets import flat_spans
from spanwright.formats.options import Tally
from spanwright.text.document import Document
from spanwright.text.highlight import STYLE, Palette, highlighted, mark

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
{STYLE}
</head>
<body class="spanwright">
"""


def write(documents: Iterable[Document], stream: IO[bytes], tally: Tally) -> None:
    stream.write(_HEAD.encode())
    palette, labels, count = Palette(), Counter[str](), 0
    for document in documents:
        spans = flat_spans(document, tally)
        labels.update(span.label for span in spans)
        count += 1
        marked = highlighted(document.text, spans, palette)
        article = f"<article><h2>{escape(str(document.id))}</h2>{marked}</article>\n"
        stream.write(article.encode("utf-8", "replace"))
    # The totals are known only now; the style sheet moves them to the top.
    legend = " ".join(mark(f"{times:,}", label, palette[label]) for label, times in labels.most_common())
    heading = f"Entities in {count:,} document{'' if count == 1 else 's'}"
    header = f"<header><h1>{heading}</h1>{legend or 'None.'}</header>\n</body>\n</html>\n"
    stream.write(header.encode("utf-8", "replace"))
