"""CoNLL columns and CoNLL-U: a token a line, or spaCy's ``word|tag`` sentences, in any tagging scheme."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from spanwright.errors import InputError
from spanwright.formats.offsets import checked_spans
from spanwright.formats.options import ReadOptions, Results, Tally, excerpt, numbered_lines
from spanwright.formats.protocol import Format, on_use
from spanwright.io.files import InputFile
from spanwright.text.document import Document, Span
from spanwright.text.spacing import natural_gaps

UNNAMED_LABEL = "ENTITY"  # For bare B, I and O tags.
ESCAPES = {" ": r"\s", "\t": r"\t", "\n": r"\n", "\r": r"\r", "|": r"\p", "\\": "\\\\"}  # As in CoNLL-U.

_TAG = re.compile(r"[Oo]|[BIESMLU](?:[-_].+)?|[^\s|=]+-[BIESM]")
_NESTED_TAG = re.compile(r"#(?=[BI]-)")  # KPWr: B-org#B-city.
_PIPED = re.compile(r"(\S+?)(?:\|[^|\s]+)?\|(O|[BIESLU]-[^|\s]+)")
_MISC_TAG = re.compile(r"(?:^|\|)(?:NE|NER|name|ner)=([^|]+)")
_COMMENT = re.compile(r"# *([\w.:-][\w.: -]{0,60}?) *= *(.*)|# *(newdoc|newpar)\s*")
_WORD_ID = re.compile(r"\d+([-.]\d+)?")
_CHUNKS = {"NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP", "NC", "VC", "PC"}
_SEARCHED_LINES = 5000


class ConllColumns(NamedTuple):
    piped: bool = False
    numbered: bool = False  # The first column counts the words.
    tag_column: int | None = None  # From the right, since a token may be or hold a space.
    share: float = 0.0  # Of the lines that have a tag there.
    has_entities: bool = False


def _columns(line: str) -> list[str]:
    if "\t" in line:
        return [column.strip(" ") for column in line.rstrip(" \t").split("\t")]
    return re.split(" +", line.rstrip(" "))


def _is_markup(line: str) -> bool:
    return line.startswith("-DOCSTART") or (line.startswith("#") and _COMMENT.fullmatch(line) is not None)


def _layout(text: str) -> ConllColumns:
    lines = (
        line.rstrip("\r") for line in islice(text.split("\n" if "\n" in text else "\r"), _SEARCHED_LINES)
    )
    content = [line for line in lines if line.strip() and not _is_markup(line)]
    if not content:
        return ConllColumns()
    piped = sum(all(map(_PIPED.fullmatch, line.split())) for line in content) / len(content)
    if piped > 0.5:
        return ConllColumns(piped=True, share=piped, has_entities=True)
    rows = [_columns(line) for line in content]
    words = [row for row in rows if not row[0].startswith("#")] or rows
    numbered = words[0][0] in ("0", "1", "1-2", "1-3") and len(words[0]) > 2
    numbered = numbered and sum(_WORD_ID.fullmatch(row[0]) is not None for row in words) > 0.9 * len(words)
    rows = [row for row in words if row[0].isdecimal()] if numbered else rows
    best, best_rank = ConllColumns(numbered=numbered), (0, 0)
    for column in range(-1, numbered - min(max(map(len, rows), default=0), 12), -1):
        tags = [row[column] for row in rows if len(row) + column > numbered and _TAG.fullmatch(row[column])]
        labels = {label for tag in tags for _, label in _parse_tag(tag)}
        # Named entities before an empty column before chunks; of two such columns the first, which is gold.
        rank = 3 if labels - _CHUNKS - {UNNAMED_LABEL} else 1 if labels else 2
        if len(tags) >= 0.5 * len(rows) and (rank, -column) > best_rank:
            best = ConllColumns(False, numbered, column, len(tags) / len(rows), bool(labels))
            best_rank = rank, -column
    return best


def detect(source: InputFile, options: ReadOptions) -> bool:
    text = source.head_text
    if text.startswith(("-DOCSTART", "# global.columns", "# sent_id", "# newdoc")):
        return True
    start = text[:20_000]
    if not re.search(r"[\t |](O|[BIS][-_]\S+)[\t \r\n]", start + "\n"):
        return False
    layout = _layout(start)
    return layout.share >= 0.9 and (layout.has_entities or start.count("\n") > 20)


def _parse_tag(tag: str) -> list[tuple[str, str]]:
    """The position letter and the label of each entity that a tag names."""
    if tag in ("O", "o"):
        return []
    if len(tag) == 1:
        return [(tag, UNNAMED_LABEL)]
    if tag[0] in "BIESMLU" and tag[1] in "-_":
        return [(part[0], part[2:]) for part in _NESTED_TAG.split(tag)]
    return [(tag[-1], tag[:-2])]


@dataclass
class _Token:
    text: str
    tag: str
    notes: dict[str, str] = field(default_factory=dict)  # SpaceAfter and the like.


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
        tag = found[1] if (found := _MISC_TAG.search(rest[-1])) else "O"
    else:
        tag = rest[layout.tag_column] if len(rest) >= -layout.tag_column else ""
    if layout.numbered and tag in ("_", "-", "*"):
        tag = "O"
    pairs = (note.partition("=") for column in rest if "=" in column for note in column.split("|"))
    notes = {key: _unescape(value) for key, _, value in pairs}
    return _Token(columns[word] or " ", tag, notes) if _TAG.fullmatch(tag) else None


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
    columns = _columns(line)
    if layout.numbered and "." in columns[0]:  # An empty node, which is not in the text.
        return []
    token = _token(columns, layout)
    if token and layout.numbered and re.fullmatch(r"\d+-\d+", columns[0]):
        first, _, last = columns[0].partition("-")
        token.notes["parts"] = str(int(last) - int(first) + 1)
    return None if token is None else [token]


def _as_written(tokens: list[_Token]) -> list[_Token]:
    """Resolve CoNLL-U's multiword tokens: "zrobiłem" is "zrobił" + "em", but "zum" is not "zu" + "dem"."""
    written, waiting = [], iter(tokens)
    for token in waiting:
        parts = list(islice(waiting, max(int(token.notes.pop("parts", 0)), 0)))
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
    gaps = natural_gaps(words)
    if text := sentence.comments.get("text"):
        found, position = [], 0
        for word in words:
            start = text.find(word, position)
            if start < 0 or text[position:start].strip():
                break
            found.append(text[position:start])
            position = start + len(word)
        else:
            gaps = found[1:]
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
        running: dict[str, int] = {}  # For each label that can go on, the index of its span.
        for token, gap in zip(
            tokens, _gaps(sentence, tokens, "" if sentence is sentences[-1] else "\n"), strict=True
        ):
            end, before, running = position + len(token.text), running, {}
            for letter, label in _parse_tag(token.tag):
                if letter in "IMEL" and label in before:
                    index = before.pop(label)
                    spans[index] = spans[index]._replace(end=end)
                else:
                    index = len(spans)
                    spans.append(Span(position, end, label, ""))
                if letter in "BIM":
                    running.setdefault(label, index)
            parts += [token.text, gap]
            position = end + len(gap)
    text = "".join(parts)
    return Document(text, checked_spans(text, spans, name), notes.get("Id", id))


def read(source: InputFile, options: ReadOptions, tally: Tally) -> Results:
    """Where nothing marks the documents, each sentence is one."""
    layout = _layout(source.head_text)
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
