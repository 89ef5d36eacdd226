"""spaCy's DocBin (.spacy), which needs spaCy."""

import zlib
from collections.abc import Iterable
from typing import IO, Any

from spanwright.errors import InputError, SpanwrightError, UsageError, require_extra
from spanwright.formats.offsets import checked_spans
from spanwright.formats.options import ReadOptions, Results, Tally, encodable
from spanwright.formats.protocol import Format
from spanwright.io.files import InputFile
from spanwright.io.limits import MAX_FILE_BYTES, too_large
from spanwright.text.document import Document, Span

SPAN_GROUP = "sc"  # Where spaCy's span categoriser keeps spans, which may overlap.


def _spacy(error: type[SpanwrightError], where: str) -> Any:
    require_extra("spacy", f"{where}: a spaCy DocBin", "spacy", error=error)
    import spacy

    return spacy


def read(source: InputFile, options: ReadOptions, tally: Tally) -> Results:
    data = source.read_bytes()
    spacy = _spacy(InputError, source.name)
    try:
        if len(zlib.decompressobj().decompress(data, MAX_FILE_BYTES + 1)) > MAX_FILE_BYTES:
            raise too_large(source.name, MAX_FILE_BYTES, "bytes unpacked")
        docs = spacy.tokens.DocBin(store_user_data=True).from_bytes(data).get_docs(spacy.vocab.Vocab())
        for number, doc in enumerate(docs, 1):
            yield to_document(doc, f"{source.id}:{number}", f"{source.name}, document {number}")
    except (zlib.error, ValueError, KeyError, TypeError) as error:
        raise source.damaged("spaCy DocBin", error) from None


def to_document(doc: Any, default_id: str | int, where: str) -> Document:
    """Turn a spaCy ``Doc`` into a document, with its entities or else its categorised spans."""
    found = doc.ents or doc.spans.get(SPAN_GROUP, ())
    spans = [Span(each.start_char, each.end_char, each.label_) for each in found]
    id, text = doc.user_data.get("id"), doc.text
    return Document(text, checked_spans(text, spans, where), id if isinstance(id, str | int) else default_id)


def write(documents: Iterable[Document], stream: IO[bytes], tally: Tally) -> None:
    from spanwright.formats.annotations.token_tags import tagged_sentences

    spacy = _spacy(UsageError, "--to docbin")
    vocab = spacy.vocab.Vocab()
    store = spacy.tokens.DocBin(["ENT_IOB", "ENT_TYPE", "SENT_START"], store_user_data=True)
    for document in documents:
        text = encodable(document.text)
        tagged = [
            (word, word is sentence[0]) for sentence in tagged_sentences(document, tally) for word in sentence
        ]
        # spaCy keeps one space with each token, and makes a token of any other white space.
        leading = text[: tagged[0][0].start] if tagged else text
        tokens = [(leading, False, "O", True)] if leading else []
        for index, (word, opens) in enumerate(tagged):
            tokens.append((text[word.start : word.end], word.gap[:1] == " ", word.tag, opens))
            if rest := word.gap.removeprefix(" "):
                following = tagged[index + 1][0].tag if index + 1 < len(tagged) else "O"
                tokens.append((rest, False, following if following.startswith("I-") else "O", False))
        words, spaces, tags, starts = ([token[part] for token in tokens] for part in range(4))
        doc = spacy.tokens.Doc(vocab, words, spaces, ents=tags, sent_starts=starts)
        doc.user_data["id"] = encodable(document.id)
        store.add(doc)
    stream.write(store.to_bytes())


def detect(source: InputFile, options: ReadOptions) -> bool:
    return source.head.startswith(b"\x78\x9c") and source.encoding is None  # zlib's signature can be text


FORMAT = Format((".spacy",), read, detect, write, binary=True)
