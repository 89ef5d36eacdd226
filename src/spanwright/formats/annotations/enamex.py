"""Inline tags: MUC's and OntoNotes' ``<ENAMEX TYPE="PERSON">``, and ``<t>`` around titles."""

import html
import re
from collections.abc import Iterable
from typing import IO

from spanwright.errors import InputError
from spanwright.formats.documents.text import SUFFIXES, edit
from spanwright.formats.offsets import checked_spans, flat_spans
from spanwright.formats.options import ReadOptions, Results, Tally
from spanwright.formats.protocol import Format
from spanwright.io.files import InputFile
from spanwright.text.document import Document, Span

TITLE_LABEL = "TITLE"

_DOCUMENT_START = re.compile(r"<DOC(?:\s[^<>]*)?>")
_DOCUMENT_NUMBER = re.compile(r"<DOCNO>([^<]*)</DOCNO>\s*")
_QUOTE = "\"'“”"
_ENTITY_TAG = r"<(?P<closes>/?)(?P<name>(?i:ENAMEX|TIMEX|NUMEX)|t)(?P<attributes>\s[^<>]*)?>"
_ENTITY_TAGS = re.compile(_ENTITY_TAG)
_ALL_TAGS = re.compile(_ENTITY_TAG + r"|</?(?:[A-Z][A-Z_0-9]*|p|s)(?:\s[^<>]*)?>(?:\r?\n)?")
_TELLING = re.compile(r"<(?i:ENAMEX|TIMEX|NUMEX)\s+(?i:TYPE)\s*=|\A\s*<DOC[\s>]")
_TITLE = re.compile(r"<t>[^<]+</t>")
_REFERENCE = re.compile(r"&(?:#(\d{1,6})|(?i:amp|lt|gt|quot|apos));")


def _attribute(attributes: str, name: str) -> str | None:
    found = re.search(
        rf"""\b{name}\s*=\s*(?:[{_QUOTE}]([^"“”]*?)[{_QUOTE}](?=\s|>|$)|([^\s>]+))""", attributes, re.I
    )
    return None if found is None else _unescape(found[2] or found[1])


def _unescape(text: str) -> str:
    # html.unescape alone would also change "AT&T&copy" and drop control characters.
    return _REFERENCE.sub(
        lambda match: chr(int(match[1])) if match[1] else html.unescape(match[0].lower()), text
    )


def _document(
    markup: str, tags: re.Pattern[str], id: str, name: str, first_line: int
) -> Document | InputError:
    def error(position: int, problem: str) -> InputError:
        line = first_line + markup.count("\n", 0, position)
        return InputError(f'{name}, line {line}: {problem}. Write <ENAMEX TYPE="PERSON">name</ENAMEX>.')

    parts: list[str] = []
    spans, opened = [], []
    length = done = 0
    for tag in tags.finditer(markup):
        parts.append(_unescape(markup[done : tag.start()]))
        length, done = length + len(parts[-1]), tag.end()
        if tag["name"] and not tag["closes"]:
            label = TITLE_LABEL if tag["name"] == "t" else _attribute(tag["attributes"] or "", "TYPE")
            if not label:
                return error(tag.start(), f"<{tag['name']}> has no TYPE")
            opened.append((tag, length, label))
        elif tag["name"]:
            if not opened or opened[-1][0]["name"].lower() != tag["name"].lower():
                return error(tag.start(), f"{tag[0]} closes nothing")
            opening, start, label = opened.pop()
            inside = markup[opening.end() : tag.start()]
            # White space inside the tags is no part of the name, unless it is written as a reference.
            start, end = (
                start + len(inside) - len(inside.lstrip()),
                length - len(inside) + len(inside.rstrip()),
            )
            if start < end:
                spans.append(Span(start, end, label, ""))
    if opened:
        return error(opened[-1][0].start(), f"{opened[-1][0][0]} is never closed")
    text = "".join([*parts, _unescape(markup[done:])])
    return Document(text, checked_spans(text, spans, name), id)


def read(source: InputFile, options: ReadOptions, tally: Tally) -> Results:
    """Read the file as one document, or one for each <DOC>. Only inside those are other tags removed."""
    markup = source.read_text()
    starts = list(_DOCUMENT_START.finditer(markup))
    before = markup[: starts[0].start()] if starts else markup
    if not starts or _ENTITY_TAGS.search(before):
        yield _document(before, _ENTITY_TAGS, source.id, source.name, 1)
    line, counted = 1, 0
    for index, start in enumerate(starts, 1):
        line, counted = line + markup.count("\n", counted, start.end()), start.end()
        body, closed, _ = markup[
            start.end() : starts[index].start() if index < len(starts) else None
        ].partition("</DOC>")
        if not closed:
            yield InputError(f"{source.name}, line {line}: <DOC> is never closed. Is the file cut short?")
            continue
        number = _DOCUMENT_NUMBER.search(body)
        id = _attribute(start[0], "DOCNO") or (number[1].strip() if number else f"{source.id}:{line}")
        # The line breaks around the text belong to the tags.
        inner = re.sub(r"\A\r?\n|(?:\r?\n</TEXT>)?\r?\n\Z", "", _DOCUMENT_NUMBER.sub("", body))
        yield _document(inner, _ALL_TAGS, id, source.name, line + body.startswith(("\n", "\r\n")))


def _references(match: re.Match[str]) -> str:
    return "".join(f"&#{ord(character)};" for character in match[0])


def _escape(text: str) -> str:
    return re.sub(r"[\x00-\x08\x0b-\x1f\ud800-\udfff]", _references, html.escape(text, quote=False))


def _quoted(value: str) -> str:
    return '"' + re.sub(f"[{_QUOTE}]", _references, _escape(value)) + '"'


def write(documents: Iterable[Document], stream: IO[bytes], tally: Tally) -> None:
    for document in documents:
        parts, done = [f"<DOC DOCNO={_quoted(str(document.id))}>\n"], 0
        for span in flat_spans(document, tally):
            name = re.sub(r"\A\s|\s\Z", _references, _escape(document.text[span.start : span.end]))
            parts += [
                _escape(document.text[done : span.start]),
                f"<ENAMEX TYPE={_quoted(span.label)}>{name}</ENAMEX>",
            ]
            done = span.end
        stream.write("".join([*parts, _escape(document.text[done:]), "\n</DOC>\n"]).encode())


def detect(source: InputFile, options: ReadOptions) -> bool:
    """Whether the file has entity tags that count as labels.

    A .txt file is its text unless labels are asked for, and so is a pipe that has only ``<t>`` tags.
    """
    if source.suffix in (".tsv", ".tab") or (source.suffix in SUFFIXES and not options.labelled):
        return False
    has_titles = (options.labelled or source.suffix) and _TITLE.search(source.head_text)
    return bool(has_titles or _TELLING.search(source.head_text))


FORMAT = Format((".enamex", ".name", ".sgml", ".sgm"), read, detect, write, edit)
