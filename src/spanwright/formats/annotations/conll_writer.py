"""Writes CoNLL: the token, its spacing, and its IOB2 tag, with -DOCSTART- before each document."""

from collections.abc import Iterable, Iterator
from typing import IO

from spanwright.formats.annotations.conll import ESCAPES
from spanwright.formats.annotations.tag_sequences import natural_gaps
from spanwright.formats.annotations.token_tags import Word, tagged_sentences
from spanwright.formats.offsets import UNSPACED
from spanwright.formats.options import Tally
from spanwright.text.document import Document


def _escape(text: str) -> str:
    return "".join(
        ESCAPES.get(each) or (each if each.isprintable() or ord(each) > 0xFFFF else f"\\u{ord(each):04X}")
        for each in text
    )


def _lines(document: Document, sentences: list[list[Word]]) -> Iterator[str]:
    """Yield a document's lines, which state only the spacing that a reader would not assume."""
    text = document.text
    yield "-DOCSTART- -X- O O\n"
    notes = [f"Id={_escape(str(document.id))}"] if document.id != "" else []
    if sentences and sentences[0][0].start:
        notes.append(f"SpacesBefore={_escape(text[: sentences[0][0].start])}")
    for sentence in sentences:
        tokens = [text[word.start : word.end] for word in sentence]
        assumed = [*natural_gaps(tokens), "" if sentence is sentences[-1] else "\n"]
        is_unspaced = any(map(UNSPACED.search, tokens))  # Tools differ on what to assume there.
        for word, token, assumed_gap in zip(sentence, tokens, assumed, strict=True):
            if is_unspaced or word.gap != assumed_gap:
                notes.append(f"SpacesAfter={_escape(word.gap)}" if word.gap else "SpaceAfter=No")
            yield f"{token}\t{'|'.join(notes) or '_'}\t{word.tag}"
            notes = []
        yield ""


def write(documents: Iterable[Document], stream: IO[bytes], tally: Tally) -> None:
    for document in documents:
        lines = _lines(document, tagged_sentences(document, tally))
        stream.write("".join(f"{line}\n" for line in lines).encode("utf-8", "replace"))
