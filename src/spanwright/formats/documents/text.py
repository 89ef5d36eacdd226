"""Plain text and Markdown: the file is the document. Written for people, in colour on a terminal."""

import os
import re
import zlib
from collections.abc import Iterable
from typing import IO

from spanwright.errors import InputError
from spanwright.formats.documents.markdown import italics_in
from spanwright.formats.offsets import flat_spans
from spanwright.formats.options import ReadOptions, Results, Tally
from spanwright.formats.passages import Output, Passage, Record, Records, apply_edits
from spanwright.formats.protocol import Format
from spanwright.io.files import InputFile
from spanwright.text.document import Document

SUFFIXES, _MARKDOWN = (".txt", ".text"), (".md", ".markdown")
_COLOURS = (36, 33, 35, 32, 34, 31)
# A terminal would obey these, and not show them.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")


def read(source: InputFile, options: ReadOptions, tally: Tally) -> Results:
    text = source.read_text()
    yield Document(text, id=source.id, italics=italics_in(text) if source.suffix in _MARKDOWN else ())


def edit(source: InputFile, options: ReadOptions, output: Output) -> Records:
    return edit_as_text(Passage.of("text", source.read_text()), source, output, str(source.encoding))


def edit_as_text(main: Passage, source: InputFile, output: Output, encoding: str = "utf-8") -> Records:
    """Offer one passage for editing, and write it as plain text."""
    record = Record(source.name, Document(main.text, id=source.id), main)
    yield record
    if not record.dropped:
        try:
            output.stream.write(main.edited.encode(encoding))
        except UnicodeEncodeError as error:
            raise not_encodable(source, error) from None


def not_encodable(source: InputFile, error: UnicodeEncodeError) -> InputError:
    return InputError(
        f"{source.name}: its encoding, {source.encoding}, has no {error.object[error.start]!r}. "
        "Save the file as UTF-8 and try again."
    )


def write(documents: Iterable[Document], stream: IO[bytes], tally: Tally) -> None:
    """Write each text with its entities as ``[name LABEL]``, and an empty line between documents."""
    on_terminal = stream.isatty()
    coloured = on_terminal and not os.environ.get("NO_COLOR")

    def shown(text: str) -> str:
        return _CONTROLS.sub("\ufffd", text) if on_terminal else text

    for index, document in enumerate(documents):
        text = shown(document.text)
        marks = []
        for span in flat_spans(document, tally):
            name, label = text[span.start : span.end], shown(span.label)
            colour = _COLOURS[zlib.crc32(label.encode()) % len(_COLOURS)]
            mark = f"\x1b[1;{colour}m{name}\x1b[22;7m {label} \x1b[0m" if coloured else f"[{name} {label}]"
            marks.append((span.start, span.end, mark))
        heading = f"── {shown(str(document.id))}\n" if on_terminal else ""
        page = ("\n" if index else "") + heading + apply_edits(text, marks)
        stream.write((page if page.endswith("\n") else page + "\n").encode("utf-8", "replace"))


FORMAT = Format(
    (*SUFFIXES, *_MARKDOWN),
    read,
    lambda source, options: source.suffix in _MARKDOWN,
    write,
    edit,
    shares_suffixes=True,
    one_document=True,
)
