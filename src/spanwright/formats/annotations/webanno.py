"""WebAnno TSV 3, as WebAnno and INCEpTION export it. Its offsets count UTF-16 units."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from spanwright.errors import InputError
from spanwright.formats.offsets import checked_spans, from_utf16
from spanwright.formats.options import ReadOptions, Results, Tally, excerpt
from spanwright.formats.protocol import Format
from spanwright.io.files import InputFile
from spanwright.io.limits import MAX_DOCUMENT_CHARACTERS, too_large
from spanwright.text.document import Document, Span

_TOKEN = re.compile(r"\d+-\d+(?:\.\d+)?\t(\d{1,12})-(\d{1,12})\t([^\t]*)\t?(.*)")
_STACKED = re.compile(r"(?:\\.|[^|\\])+")
_NUMBER = re.compile(r"(\[\d+\])\Z")  # PERSON[3]: the tokens of one span share a number.
_ESCAPE = re.compile(r"\\(->|[\\\[\]|_;*tnr])")


class _Layer(NamedTuple):
    name: str
    column: int  # Of its label, counted after the token.


class _Token(NamedTuple):
    line: int
    start: int
    end: int
    text: str
    cells: list[str]


def _unescape(text: str) -> str:
    return _ESCAPE.sub(lambda match: {"t": "\t", "n": "\n", "r": "\r"}.get(match[1], match[1]), text)


def _entity_layers(lines: list[str]) -> Iterator[_Layer]:
    column = 0
    for line in lines:
        if line.startswith("#T_SP="):
            name, *features = line.removeprefix("#T_SP=").rstrip("|\t ").split("|")
            # Of the built-in layers, such as parts of speech and lemmas, only one holds entities.
            if ".dkpro.core.api." not in name or name.endswith(".NamedEntity"):
                label = next((features.index(each) for each in ("value", "label") if each in features), 0)
                yield _Layer(name.rpartition(".")[2], column + label)
            column += max(len(features), 1)


def _text_and_tokens(lines: list[str], name: str) -> tuple[str, list[_Token]]:
    """Rebuild the text, with line breaks for what stood between sentences, and list its tokens."""
    parts, sentence, tokens = [], [], []
    length = 0
    for number, line in enumerate(lines, 1):
        if line.startswith("#Text="):
            sentence.append(_unescape(line.removeprefix("#Text=")))
        elif line.strip() and not line.startswith("#"):
            match = _TOKEN.fullmatch(line)
            if match is None:
                raise InputError(
                    f"{name}, line {number}: {excerpt(line)} is not a token. Export the file again."
                )
            tokens.append(
                _Token(number, int(match[1]), int(match[2]), _unescape(match[3]), match[4].split("\t"))
            )
            if tokens[-1].end > MAX_DOCUMENT_CHARACTERS:
                raise too_large(f"{name}, line {number}", MAX_DOCUMENT_CHARACTERS, "characters")
            if sentence:
                parts.append("\n" * (tokens[-1].start - length) + "\n".join(sentence).lstrip())
                length, sentence = length + len(parts[-1].encode("utf-16-le")) // 2, []
    return "".join(parts), tokens


def read(source: InputFile, options: ReadOptions, tally: Tally) -> Results:
    lines = re.split(r"\r\n|\r|\n", source.read_text().lstrip())
    if not lines[0].startswith("#FORMAT=WebAnno TSV 3"):
        raise InputError(f"{source.name}: not WebAnno TSV 3. Export it again in that format.")
    text, tokens = _text_and_tokens(lines, source.name)
    layers, count = list(_entity_layers(lines)), from_utf16(text)
    spans: dict[tuple[int, str], Span] = {}
    for token in tokens:
        start, end = count(token.start), count(token.end)
        if text[start:end] != token.text:
            raise InputError(
                f"{source.name}, line {token.line}: the token should be {excerpt(token.text)}, but the "
                f"sentence has {excerpt(text[start:end])} at {token.start}-{token.end}. Export it again."
            )
        for layer in layers:
            cell = token.cells[layer.column] if layer.column < len(token.cells) else "_"
            for index, entry in enumerate(_STACKED.findall("" if cell == "_" else cell)):
                value, number, *_ = *_NUMBER.split(entry), ""
                label = layer.name if value in ("*", "") else _unescape(value)
                key = (layer.column, number or f"{token.line}.{index}")
                so_far = spans.get(key, Span(start, end, label, ""))
                spans[key] = so_far._replace(start=min(so_far.start, start), end=max(so_far.end, end))
    kept = [span for span in spans.values() if span.start < span.end]
    tally["Spans of no width left out"] += len(spans) - len(kept)
    yield Document(text, checked_spans(text, kept, source.name), source.id)


FORMAT = Format((), read, lambda source, options: source.head_text.lstrip().startswith("#FORMAT=WebAnno"))
