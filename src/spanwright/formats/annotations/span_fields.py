"""Spans under the names that scripts, pipelines and language models give them, with offsets or without."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from spanwright.errors import InputError
from spanwright.formats.annotations.tag_sequences import TAG, tagged_spans
from spanwright.formats.offsets import checked_spans, claimed_span, cuts_word
from spanwright.formats.options import ReadOptions, Tally, excerpt
from spanwright.formats.tables.records import Row, plain_document
from spanwright.text.document import Document, Span

# In the order of preference, in lower case and without underscores.
_NAMES = {
    role: tuple(names.split())
    for role, names in {
        "spans": "spans entities ents namedentities entitylist entitymentions ner "
        "annotations mentions labels label",
        "start": "start startoffset begin beginoffset startchar charstart "
        "startidx startindex startpos offset",
        "end": "end endoffset endchar charend endidx endindex endpos",
        "range": "span offsets offset charspan position pos range",
        "label": "label entitygroup entitytype type tag category class labels entity",
        "mention": "text mention entitytext surface name entity word value span",
    }.items()
}


def _plain(name: Any) -> str:
    return str(name).lower().replace("_", "")


class _Fields:
    """An object whose fields are looked up by their role. Each serves one role only."""

    def __init__(self, values: Mapping[str, Any], options: ReadOptions) -> None:
        self._values = {_plain(name): value for name, value in values.items()}
        self._named = dict(options.field_names)

    def take(self, role: str, kind: Any) -> Any:
        names = [_plain(self._named[role])] if role in self._named else _NAMES[role]
        name = next((name for name in names if isinstance(self._values.get(name), kind)), None)
        return None if name is None else self._values.pop(name)


def _claimed(entry: Any, options: ReadOptions) -> Span | None:
    """One entry as a span, with the offsets -1 if it has none; None if it is no span. Raises ValueError."""
    if isinstance(entry, list):
        kinds = [type(item) for item in entry]
        if kinds == [str, str]:
            return claimed_span(-1, -1, entry[1], entry[0])
        if kinds == [str, int, int]:
            return claimed_span(entry[1], entry[2], entry[0])
        if kinds == [str, int, int, str]:
            return claimed_span(entry[1], entry[2], entry[3], entry[0])
        return claimed_span(*entry) if kinds in ([int, int, str], [int, int, str, str]) else None
    if not isinstance(entry, dict):
        return None
    fields = _Fields(entry, options)
    start, end = fields.take("start", int | float | str), fields.take("end", int | float | str)
    if start is None and end is None and len(pair := fields.take("range", list) or []) == 2:
        start, end = pair
    if end is None and type(start) is int and type(length := entry.get("length", entry.get("Length"))) is int:
        end = start + length
    label, mention = fields.take("label", str | int), fields.take("mention", str)
    if label is None or (start is None and end is None and not mention):
        return None
    if start is None and end is None:
        start = end = -1
    elif "word" in entry and "text" not in entry:  # A pipeline's word is decoded from pieces, and may differ.
        mention = None
        if "index" in entry and not TAG.fullmatch(str(label)):  # It reads a token's bare label as I.
            label = f"I-{label}"
    return claimed_span(start, end, label, mention, score=entry.get("score", entry.get("Score")))


def _entries(value: Any) -> Iterator[Any]:
    """The entries of a list, or of an object that has them by column or by label."""
    if isinstance(value, list):
        yield from value
    elif {"start", "end"} <= value.keys() and all(isinstance(column, list) for column in value.values()):
        yield from (dict(zip(value, cells, strict=True)) for cells in zip(*value.values(), strict=False))
    else:
        for label, items in value.items():
            if isinstance(items, dict):  # CLUENER, whose ends are inclusive.
                for mention, ranges in items.items():
                    for pair in ranges if isinstance(ranges, list) else [None]:
                        yield (
                            {"label": label, "text": mention, "span": pair}
                            if isinstance(pair, list)
                            else None
                        )
            else:
                for item in items if isinstance(items, list) else [None]:
                    yield {"label": label, **item} if isinstance(item, dict) else [item, label]


def to_document(row: Row, options: ReadOptions, tally: Tally) -> Document | None:
    """The record's document, or None if none of its fields holds spans."""
    named = dict(options.field_names).get("spans")
    keys = {_plain(key): key for key, value in row.values.items() if isinstance(value, list | dict)}
    for key in filter(None, map(keys.get, [_plain(named)] if named else _NAMES["spans"])):
        try:
            entries = [_claimed(entry, options) for entry in _entries(row.values[key])]
        except ValueError as error:
            raise InputError(f"{row.where}: {error}.") from None
        if named and None in entries:
            raise InputError(
                f"{row.where}: the field {key!r} holds {excerpt(row.values[key])}, which is not spans. "
                "Name their parts too, as in --field start=from --field end=to --field label=kind."
            )
        if (entries or named) and None not in entries:
            document = plain_document(row.without(key), options)
            claimed = [span for span in entries if span and span.label != "O"]
            if any(span.end == -1 and _is_tag(span.label) for span in claimed):
                raise InputError(
                    f"{row.where}: the field {key!r} has tagged tokens without offsets. Run the pipeline "
                    'with a fast tokeniser, or with aggregation_strategy="simple".'
                )
            spans = _placed(document.text, [span for span in claimed if span.end != -1])
            spans += _found(document.text, [span for span in claimed if span.end == -1], tally)
            return replace(document, spans=checked_spans(document.text, spans, row.where))
    return None


def _placed(text: str, spans: list[Span]) -> list[Span]:
    """Mend what is usual in spans with offsets: an inclusive end, a tag a token, a space before a word."""
    if all(
        span.text and text[span.start : span.end + 1] == span.text != text[span.start : span.end]
        for span in spans
    ):
        return [span._replace(end=span.end + 1) for span in spans]
    if all(_is_tag(span.label) for span in spans):
        spans = _joined_tokens(text, spans)
    return [
        span._replace(start=span.start + 1)
        if not span.text and re.match(r" \S", text[span.start : span.end])
        else span
        for span in spans
    ]


def _is_tag(label: str) -> bool:
    return label[1:2] == "-" and TAG.fullmatch(label) is not None


def _joined_tokens(text: str, tokens: list[Span]) -> list[Span]:
    """Make entities of tagged tokens, which may be pieces of a word, or the bytes of one character."""
    ranges, tags = list[tuple[int, int]](), list[str]()
    for start, end, tag, *_ in sorted(tokens, key=lambda token: token.start):
        if 0 <= start <= end <= len(text) and not text[start:end].strip():  # A word's mark, such as ▁.
            continue
        first, last = ranges[-1] if ranges else (start, start)
        if start < last:
            ranges[-1] = first, max(last, end)
            continue
        if text[last:start].strip():  # A pipeline leaves out the tokens tagged O.
            ranges.append((last, start))
            tags.append("O")
        tags.append(f"I{tag[1:]}" if ranges and last == start and cuts_word(text, start) else tag)
        ranges.append((start, end))
    return tagged_spans(ranges, tags)


def _found(text: str, mentions: list[Span], tally: Tally) -> list[Span]:
    """Every place where a mention stands as whole words, outside a longer mention."""
    by_words: dict[str, list[Span]] = {}
    for mention in mentions:
        by_words.setdefault(" ".join(mention.text.split()), []).append(mention)
    spans: list[Span] = []
    taken = bytearray(len(text))
    for words in sorted(by_words, key=len, reverse=True):
        listed = by_words[words]
        ranges = _occurrences(words, text, re.NOFLAG) or _occurrences(words, text, re.IGNORECASE)
        tally["Mentions that are not in their text, left out"] += not ranges
        ranges = [(start, end) for start, end in ranges if not any(taken[start:end])]
        if len(listed) != len(ranges):  # Otherwise they are listed in the order of the text.
            tally["Mentions with two labels, given the first"] += len({each.label for each in listed}) > 1
            listed = listed[:1] * len(ranges)
        for mention, (start, end) in zip(listed, ranges, strict=True):
            taken[start:end] = b"\1" * (end - start)
            spans.append(mention._replace(start=start, end=end, text=""))
    return spans


def _occurrences(words: str, text: str, flags: re.RegexFlag) -> list[tuple[int, int]]:
    matches = re.finditer(r"\s+".join(map(re.escape, words.split())), text, flags) if words else ()
    return [match.span() for match in matches if not any(cuts_word(text, edge) for edge in match.span())]


def count_unread(fields: Mapping[str, Any], tally: Tally) -> None:
    """Count each field that was passed through although it looks like labels."""
    for name, value in fields.items():
        if isinstance(value, list | dict | str) and value and _looks_like_spans(name, value):
            tally[f"Records whose field {name!r} looks like spans and was not read (see --field)"] += 1


def _looks_like_spans(name: str, value: Any) -> bool:
    if isinstance(value, str):
        return (
            _plain(name) in (*_NAMES["spans"], "nertags")
            and value.startswith(("[", "{", "```"))
            and len(value) > 2
        )
    if _plain(name) in ("entities", "ents", "namedentities", "ner", "nertags"):
        return any(value.values() if isinstance(value, dict) else value)
    if isinstance(value, dict):
        return any(
            isinstance(item, list) and item and _looks_like_spans(key, item) for key, item in value.items()
        )
    first = value[0]
    if isinstance(first, str):
        return all(isinstance(tag, str) and TAG.fullmatch(tag) for tag in value) and any(
            tag[:2] == "B-" for tag in value
        )
    parts = first.values() if isinstance(first, dict) else first if isinstance(first, list) else ()
    kinds = [type(part) for part in parts]
    if isinstance(first, dict) and kinds.count(int) < 2:
        fields = _Fields(first, ReadOptions())
        return bool(fields.take("label", str) and (fields.take("mention", str) or fields.take("range", list)))
    return (
        kinds.count(int) >= 2
        and str in kinds
        and _plain(name) not in ("tokens", "relations", "sents", "comments")
    )
