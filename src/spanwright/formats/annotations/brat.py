"""brat standoff: a .txt file, and beside it an .ann file whose offsets count code points."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from spanwright.errors import InputError
from spanwright.formats.offsets import DISCONTINUOUS, ToCodePoints, checked_spans, countings, same_words
from spanwright.formats.options import ReadOptions, Results, Tally, excerpt
from spanwright.formats.protocol import Format
from spanwright.io.encodings import decode
from spanwright.io.files import InputFile
from spanwright.text.document import Document, Span

# A label may hold spaces and end in a digit, so the offsets are found from the right.
_TEXT_BOUND = re.compile(r"T\S*\s+([^\t]+?) (\d{1,12} \d{1,12}(?:; ?\d{1,12} \d{1,12})*)(?:\t(.*))?")
_SETTINGS = ("annotation.conf", "visual.conf", "tools.conf", "kb_shortcuts.conf")
_LINE = re.compile(r"[^\r\n]+")


class _Annotation(NamedTuple):
    line: int
    label: str
    parts: list[tuple[int, int]]
    text: str  # The parts, joined by spaces.

    def found(self, text: str, count: ToCodePoints) -> str:
        return " ".join(text[count(start) : count(end)] for start, end in self.parts)

    def fits(self, text: str, count: ToCodePoints) -> bool:
        return not self.text or same_words(self.found(text, count), self.text)


def _annotations(content: str, name: str) -> list[_Annotation]:
    annotations = []
    for number, line in enumerate(re.split(r"\r\n|\r|\n", content), 1):
        if not line.startswith("T"):  # Relations, events, attributes and notes.
            continue
        match = _TEXT_BOUND.fullmatch(line)
        if match is None:
            raise InputError(
                f"{name}, line {number}: {excerpt(line)} is not a span. Write T1<TAB>PERSON 0 4<TAB>name."
            )
        parts = [(int(start), int(end)) for start, end in map(str.split, match[2].split(";"))]
        annotations.append(_Annotation(number, match[1], parts, match[3] or ""))
    return annotations


def read(source: InputFile, options: ReadOptions, tally: Tally) -> Results:
    is_labels = source.suffix == ".ann"
    other = source.sibling(".txt" if is_labels else ".ann")
    if other is None:
        raise InputError(f"{source.name}: brat needs a .txt and an .ann file of the same name side by side.")
    words, labels = (other, source) if is_labels else (source, other)
    text = words.read_text()
    # A few names are too little to tell one legacy encoding from another, and the text is not.
    is_unicode = str(labels.encoding).startswith("utf") or str(words.encoding).startswith("utf")
    content = decode(labels.read_bytes(), labels.name, labels.encoding if is_unicode else words.encoding)
    annotations = _annotations(content, labels.name)

    counts = countings(text)
    if words.head.startswith(b"\xef\xbb\xbf"):  # brat counts a byte order mark as a character.
        counts.append(lambda offset: offset - 1)
    count = max(counts, key=lambda count: sum(each.fits(text, count) for each in annotations))
    spans: list[Span] = []
    for each in annotations:
        if not each.fits(text, count):
            raise InputError(
                f"{labels.name}, line {each.line}: the span should be {excerpt(each.text)}, but the text "
                f"there is {excerpt(each.found(text, count))}. Restore the .txt file that was labelled."
            )
        start, end = count(min(each.parts)[0]), count(max(end for _, end in each.parts))
        spans += checked_spans(text, [Span(start, end, each.label, "")], f"{labels.name}, line {each.line}")
        # brat also splits a span at a line break, and that is no gap.
        tally[DISCONTINUOUS] += text[start:end].split() != each.found(text, count).split()
    yield Document(text, checked_spans(text, spans, labels.name), words.id.removesuffix(".txt"))


def _file_stem(id: str | int, taken: set[str]) -> str:
    stem = re.sub(r'[\x00-\x1f\ud800-\udfff/\\:*?"<>|]', "_", str(id).removesuffix(".txt")).lstrip(".~")
    stem = unique = stem.encode()[:200].decode(errors="ignore") or "document"
    while unique.casefold() in taken:
        unique = f"{stem}-{len(taken) + 1}" if unique == stem else f"{unique}_"
    taken.add(unique.casefold())
    return unique


def write(documents: Iterable[Document], folder: Path, tally: Tally) -> None:
    taken: set[str] = set()
    labels: set[str] = set()
    for document in documents:
        lines: list[str] = []
        for span in document.spans:
            label = re.sub(r"\s", "_", span.label)
            labels.add(label)
            parts = list(_LINE.finditer(document.text, span.start, span.end))
            is_exact = parts and (parts[0].start(), parts[-1].end(), label) == span[:3]
            tally["Spans changed to fit brat (line breaks at their edges, spaces in labels)"] += not is_exact
            if parts:
                offsets = ";".join(f"{part.start()} {part.end()}" for part in parts)
                lines.append(f"T{len(lines) + 1}\t{label} {offsets}\t{' '.join(part[0] for part in parts)}\n")
        stem = _file_stem(document.id, taken)
        (folder / f"{stem}.txt").write_bytes(document.text.encode("utf-8", "replace"))
        (folder / f"{stem}.ann").write_bytes("".join(lines).encode("utf-8", "replace"))
    sections = ["[entities]", *sorted(labels), "[relations]", "[events]", "[attributes]", ""]
    (folder / "annotation.conf").write_bytes("\n".join(sections).encode("utf-8", "replace"))


def detect(source: InputFile, options: ReadOptions) -> bool:
    return source.suffix == ".txt" and source.sibling(".ann") is not None


def is_side_file(source: InputFile) -> bool:
    is_labels = source.suffix == ".ann" and source.sibling(".txt") is not None
    return is_labels or source.id.rpartition("/")[2] in _SETTINGS


FORMAT = Format((".ann",), read, detect, write, is_side_file=is_side_file, writes_folder=True)
