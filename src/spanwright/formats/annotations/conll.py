"""CoNLL columns and CoNLL-U: a token a line, or spaCy's ``word|tag`` sentences, in any tagging scheme."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, pairwise
from typing import NamedTuple

from spanwright.errors import InputError
from spanwright.formats.annotations.tag_sequences import (
    TAG,
    UNNAMED_LABEL,
    joined,
    located,
    natural_gaps,
    parse_tag,
    tagged_spans,
    with_spaces,
)
from spanwright.formats.offsets import checked_spans
from spanwright.formats.options import ReadOptions, Results, Tally, excerpt
from spanwright.formats.protocol import Format, on_use
from spanwright.io.files import InputFile, numbered_lines
from spanwright.text.document import Document, Span

ESCAPES = {" ": r"\s", "\t": r"\t", "\n": r"\n", "\r": r"\r", "|": r"\p", "\\": "\\\\"}  # As in CoNLL-U.

_PIPED = re.compile(r"(\S+?)(?:\|[^|\s]+)?\|(O|[BIESLU]-[^|\s]+)")
# A note's value may hold spaces, and some tools put a space between notes.
_NOTE = re.compile(r"([\w:.-]+) *= *(.*?) *(?=\||\t| [\w:.-]+=|$)")
_TAG_KEYS = ("ne", "ner", "name", "tag", "nertag", "ner_tag", "namedentity", "entity")
_ENTITY_TAG = re.compile(r"[BIESMLU]-.+")
_COMMENT = re.compile(r"# *([\w.:-][\w.: -]{0,60}?) *= *(.*)|# *(newdoc|newpar)\s*")
_WORD_ID = re.compile(r"\d+([-.]\d+)?")
_CHUNKS = {"NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP", "NC", "VC", "PC"}
_SEARCHED_LINES = 5000


class ConllColumns(NamedTuple):
    """How a file lays out its lines."""

    piped: bool = False
    numbered: bool = False  # The first column counts the words.
    tag_column: int | None = None  # From the right, since a token may be or hold a space.
    share: float = 0.0  # Of the lines that have a tag there.
    has_entities: bool = False
    width: int = 0  # How many columns most lines have.
    indented: bool = False  # Otherwise a line that starts with a space has a space for its token.


def _columns(line: str) -> list[str]:
    line = line.rstrip(" \t")
    if "\t" in line:
        return [column.strip(" ") for column in line.split("\t")]
    return re.split(" +", line)


def _usual_width(rows: Iterable[Sequence[str]]) -> int:
    widths = Counter(map(len, rows))
    return max(sorted(widths), key=widths.__getitem__, default=0)


def _rejoined(columns: list[str], layout: ConllColumns) -> list[str]:
    """Mend a line of space-separated columns that has too many, since its token or its MISC holds spaces."""
    word, extra = int(layout.numbered), len(columns) - layout.width
    if extra <= 0 or layout.width <= word + 1:
        return columns
    if "=" in columns[layout.width - 1] and layout.tag_column is None:
        return [*columns[: layout.width - 1], " ".join(columns[layout.width - 1 :])]
    parts = columns[word : word + extra + 1]
    if any(map(_ENTITY_TAG.fullmatch, parts[1:])):  # A further tag, and no part of the token.
        return columns
    return [*columns[:word], " ".join(parts).strip(), *columns[word + extra + 1 :]]


def _noted_tag(misc: str) -> str | None:
    """The tag among a token's notes: under a usual key, or else any that plainly is one."""
    notes = _NOTE.findall(misc)
    usual = (value for key, value in notes if key.lower() in _TAG_KEYS and TAG.fullmatch(value))
    plain = (value for _, value in notes if _ENTITY_TAG.fullmatch(value) and value[2:].isupper())
    return next((tag for tag in chain(usual, plain) if tag[2:] not in _CHUNKS), None)


def _is_markup(line: str) -> bool:
    return line.startswith("-DOCSTART") or (line.startswith("#") and _COMMENT.fullmatch(line) is not None)


def _find_columns(text: str) -> ConllColumns:
    lines = (
        line.rstrip("\r") for line in islice(text.split("\n" if "\n" in text else "\r"), _SEARCHED_LINES)
    )
    content = [line for line in lines if line.strip() and not _is_markup(line)]
    if not content:
        return ConllColumns()
    piped = sum(all(map(_PIPED.fullmatch, line.split())) for line in content) / len(content)
    if piped > 0.5:
        return ConllColumns(piped=True, share=piped, has_entities=True)
    indented = sum(line.startswith(" ") for line in content) > len(content) / 2
    rows = [_columns(line.lstrip(" ") if indented else line) for line in content]
    words = [row for row in rows if not row[0].startswith("#")] or rows
    numbered = words[0][0] in ("0", "1", "1-2", "1-3") and len(words[0]) > 2
    numbered = numbered and sum(_WORD_ID.fullmatch(row[0]) is not None for row in words) > 0.9 * len(words)
    rows = [row for row in words if row[0].isdecimal()] if numbered else rows
    best, best_rank = ConllColumns(numbered=numbered), (0, 0)
    for column in range(-1, numbered - min(max(map(len, rows), default=0), 12), -1):
        tags = [row[column] for row in rows if len(row) + column > numbered and TAG.fullmatch(row[column])]
        labels = {label for tag in tags for _, label in parse_tag(tag)}
        # Named entities before an empty column before chunks; of two such columns the first, which is gold.
        rank = 3 if labels - _CHUNKS - {UNNAMED_LABEL} else 1 if labels else 2
        if len(tags) >= 0.5 * len(rows) and (rank, -column) > best_rank:
            best = ConllColumns(False, numbered, column, len(tags) / len(rows), bool(labels))
            best_rank = rank, -column
    if numbered and best_rank[0] < 3 and any(_noted_tag(" ".join(row[2:])) for row in rows):
        best = ConllColumns(numbered=True)  # A column of parts of speech can look like bare tags.
    return best._replace(width=_usual_width(rows), indented=indented)


def detect(source: InputFile, options: ReadOptions) -> bool:
    text = source.head_text
    if text.startswith(("-DOCSTART", "# global.columns", "# sent_id", "# newdoc")):
        return True
    start = text[:20_000]
    if not re.search(r"[\t |](O|[BIS][-_]\S+)[\t \r\n]", start + "\n"):
        return False
    layout = _find_columns(start)
    return layout.share >= 0.9 and (layout.has_entities or start.count("\n") > 20)


@dataclass
class _Token:
    text: str
    tag: str
    notes: dict[str, str] = field(default_factory=dict)  # SpaceAfter and the like.
    parts: int = 0  # How many of the following tokens make up this one, in CoNLL-U.


@dataclass
class _Sentence:
    line: int = 0
    tokens: list[_Token] = field(default_factory=list)
    comments: dict[str, str] = field(default_factory=dict)
    error: InputError | None = None


def _unescape(value: str) -> str:
    plain = {escape: character for character, escape in ESCAPES.items()}
    return re.sub(
        r"\\u([0-9A-Fa-f]{4})|\\.", lambda m: chr(int(m[1], 16)) if m[1] else plain.get(m[0], m[0]), value
    )


def _token(columns: Sequence[str], layout: ConllColumns) -> _Token | None:
    word = int(layout.numbered)
    rest = columns[word + 1 :]
    if not rest:
        return None
    if layout.tag_column is None:
        tag = _noted_tag(rest[-1]) or "O"
    else:
        tag = rest[layout.tag_column] if len(rest) >= -layout.tag_column else ""
    if layout.numbered and tag in ("_", "-", "*"):
        tag = "O"
    pairs = (note.strip(" ").partition("=") for column in rest if "=" in column for note in column.split("|"))
    notes = {key: _unescape(value) for key, _, value in pairs}
    return _Token(columns[word] or " ", tag, notes) if TAG.fullmatch(tag) else None


def _sentences(lines: Iterable[tuple[int, str]], layout: ConllColumns, name: str) -> Iterator[_Sentence]:
    """Sentences, and for each mark of a new document one with no tokens and a "newdoc" comment."""
    sentence, seen_token = _Sentence(), False
    for number, raw in lines:
        line = raw.rstrip("\r\n").removeprefix("\ufeff")
        comment = _COMMENT.fullmatch(line) if line.startswith("#") else None
        key = comment and (comment[1] or comment[3])
        starts_document = line.startswith("-DOCSTART") or key in ("newdoc", "newdoc id")
        if sentence.line and (starts_document or layout.piped or not line.strip(" \t")):
            yield sentence
            sentence = _Sentence()
        if starts_document:
            words = line.split(maxsplit=2)  # KPWr has "-DOCSTART CONFIG ..." and "-DOCSTART FILE name".
            if words[1:2] != ["CONFIG"]:
                id = (comment[2] or "") if comment else words[-1].strip() if words[1:2] == ["FILE"] else ""
                yield _Sentence(number, comments={"newdoc": id})
        elif comment and key and not sentence.line:
            sentence.comments[key] = comment[2] or ""
        elif line.strip(" \t") and not (layout.numbered and line.startswith("#")):
            tokens = _line_tokens(line, layout)
            # Before the first token, a line with no tag is the names of the columns.
            if tokens is None and seen_token and not line.startswith("#"):
                sentence.error = sentence.error or InputError(
                    f"{name}, line {number}: no tag in {excerpt(line)}. Give it one, such as O or B-PERSON."
                )
            if tokens is not None or sentence.error:
                sentence.line = sentence.line or number
                sentence.tokens += tokens or ()
            seen_token = seen_token or not line.startswith("#")
    if sentence.line:
        yield sentence


def _line_tokens(line: str, layout: ConllColumns) -> list[_Token] | None:
    if layout.piped:
        matches = [_PIPED.fullmatch(word) for word in line.split()]
        return [_Token(match[1], match[2]) for match in matches if match] if all(matches) else None
    columns = _columns(line.lstrip(" ") if layout.indented else line)
    if "\t" not in line.rstrip(" \t"):
        columns = _rejoined(columns, layout)
    if layout.numbered and "." in columns[0]:  # An empty node, which is not in the text.
        return []
    token = _token(columns, layout)
    if token and layout.numbered and re.fullmatch(r"\d{1,9}-\d{1,9}", columns[0]):
        first, _, last = columns[0].partition("-")
        token.parts = max(int(last) - int(first) + 1, 0)
    return None if token is None else [token]


def _as_written(tokens: list[_Token]) -> list[_Token]:
    """Resolve CoNLL-U's multiword tokens: "zrobiłem" is "zrobił" + "em", but "zum" is not "zu" + "dem"."""
    written, waiting = [], iter(tokens)
    for token in waiting:
        parts = list(islice(waiting, token.parts))
        if parts and "".join(part.text for part in parts) == token.text:
            for part in parts:
                part.notes = token.notes if part is parts[-1] else {"SpaceAfter": "No"}
            written += parts
        else:
            token.tag = next((part.tag for part in parts if part.tag != "O"), token.tag)
            written.append(token)
    return written


def _gaps(sentence: _Sentence, tokens: list[_Token], after: str) -> list[str]:
    """What follows each token: as the sentence's text has it, else as the tokens say, else as is natural."""
    words = [token.text for token in tokens]
    gaps = natural_gaps(words, marks_joins=any(token.notes.get("SpaceAfter") == "No" for token in tokens))
    if (text := sentence.comments.get("text")) and (ranges := located(words, text)):
        gaps = [text[end:start] for (_, end), (start, _) in pairwise(ranges)]
    return [
        token.notes.get("SpacesAfter", "" if token.notes.get("SpaceAfter") == "No" else gap)
        for token, gap in zip(tokens, [*gaps, after], strict=True)
    ]


def _document(sentences: list[_Sentence], id: str, name: str) -> Document | InputError:
    if error := next((sentence.error for sentence in sentences if sentence.error), None):
        return error
    sentences = [sentence for sentence in sentences if sentence.tokens]
    notes = sentences[0].tokens[0].notes if sentences else {}
    parts = [notes.get("SpacesBefore", "")]
    position = len(parts[0])
    spans: list[Span] = []
    for sentence in sentences:
        tokens = _as_written(sentence.tokens)
        for token, word in zip(tokens, with_spaces([token.text for token in tokens]), strict=True):
            token.text = token.text if token.notes or "text" in sentence.comments else word
        gaps = _gaps(sentence, tokens, "" if sentence is sentences[-1] else "\n")
        text, ranges = joined([token.text for token in tokens], gaps, position)
        spans += tagged_spans(ranges, [token.tag for token in tokens])
        parts.append(text)
        position += len(text)
    text = "".join(parts)
    return Document(text, checked_spans(text, spans, name), notes.get("Id", id))


def read(source: InputFile, options: ReadOptions, tally: Tally) -> Results:
    """Read the documents. Where nothing marks the documents, each sentence is one."""
    layout = _find_columns(source.head_text)
    with source.open_text() as stream:
        has_words = any(line.strip() and not _is_markup(line) for line in source.head_text.splitlines()[:50])
        if has_words and layout.tag_column is None and not (layout.piped or layout.numbered):
            raise InputError(f"{source.name}: no column holds tags such as O and B-PERSON. Is it CoNLL?")
        waiting: list[_Sentence] = []
        marked_id = None
        for sentence in _sentences(numbered_lines(stream, source.name), layout, source.name):
            default_id = f"{source.id}:{sentence.line}"
            if "newdoc" in sentence.comments:
                if marked_id is not None:
                    yield _document(waiting, marked_id, source.name)
                waiting, marked_id = [], sentence.comments["newdoc"] or default_id
            elif marked_id is None:
                yield _document([sentence], sentence.comments.get("sent_id", default_id), source.name)
            else:
                waiting.append(sentence)
        if marked_id is not None:
            yield _document(waiting, marked_id, source.name)


FORMAT = Format(
    (".conll", ".iob", ".iob2", ".bio", ".bioes", ".bmes"),
    read,
    detect,
    on_use(f"{__name__}_writer", "write"),
)
CONLLU_FORMAT = Format((".conllu", ".conllup"), read)
