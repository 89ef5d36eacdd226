"""CCL XML, the format of the Polish corpora KPWr and CEN. Each channel is a label."""

from spanwright.errors import InputError
from spanwright.formats.offsets import DISCONTINUOUS, checked_spans
from spanwright.formats.options import ReadOptions, Results, Tally
from spanwright.formats.protocol import Format
from spanwright.formats.xml import parse_xml
from spanwright.io.files import InputFile
from spanwright.text.document import Document, Span


def read(source: InputFile, options: ReadOptions, tally: Tally) -> Results:
    root = parse_xml(source.read_text().lstrip().encode(), source.name, "utf-8")
    if root.tag != "chunkList":
        raise InputError(f"{source.name}: not CCL, which starts with <chunkList>. Check --from.")
    parts: list[str] = []
    length, gap = 0, ""
    # A number names one annotation of a channel within its sentence. Per annotation: its tokens' places.
    annotations: dict[tuple[int, str, str], list[tuple[int, int, int]]] = {}
    sentence = 0
    for element in root.iter("chunk", "sentence", "ns", "tok"):
        if element.tag == "chunk":
            gap = "\n" if parts else ""
        elif element.tag == "sentence":
            sentence += 1
        elif element.tag == "ns":
            gap = gap.strip(" ")
        else:
            parts.append(gap + (element.findtext("orth") or ""))
            start, length, gap = length + len(gap), length + len(parts[-1]), " "
            for mark in element.iterchildren("ann"):
                if (number := (mark.text or "").strip()) not in ("", "0") and (channel := mark.get("chan")):
                    annotations.setdefault((sentence, channel, number), []).append(
                        (len(parts), start, length)
                    )
    spans = []
    for (_, label, _), tokens in annotations.items():
        (first, start, _), (last, _, end) = tokens[0], tokens[-1]
        tally[DISCONTINUOUS] += last - first >= len(tokens)
        spans.append(Span(start, end, label, ""))
    text = "".join(parts)
    yield Document(text, checked_spans(text, spans, source.name), source.id)


def detect(source: InputFile, options: ReadOptions) -> bool:
    return source.head_text.lstrip().startswith("<") and "<chunkList" in source.head_text[:2000]


def is_side_file(source: InputFile) -> bool:
    is_description = source.suffix == ".ini" and source.sibling(".xml") is not None
    return is_description or f"/{source.id}".endswith(("/ccl.dtd", ".rel.xml"))


FORMAT = Format((".ccl",), read, detect, is_side_file=is_side_file)
