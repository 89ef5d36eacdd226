"""The table of formats."""

from spanwright.errors import UsageError
from spanwright.formats.annotations import (
    annotators,
    brat,
    ccl,
    conll,
    docbin,
    doccano,
    enamex,
    label_studio,
    review,
    token_records,
    webanno,
)
from spanwright.formats.documents import doc, docx, html, image, pdf, text, xml
from spanwright.formats.protocol import Format
from spanwright.formats.tables import csv, json_records, parquet, xlsx

# A file whose suffix does not decide is in the first format here that detects it.
FORMATS: dict[str, Format] = {
    "docx": docx.FORMAT,
    "doc": doc.FORMAT,
    "pdf": pdf.FORMAT,
    "image": image.FORMAT,
    "brat": brat.FORMAT,
    "html": html.FORMAT,
    "text": text.FORMAT,
    "jsonl": json_records.FORMAT,
    "json": json_records.ARRAY_FORMAT,
    "csv": csv.FORMAT,
    "tsv": csv.TAB_FORMAT,
    "xlsx": xlsx.FORMAT,
    "parquet": parquet.FORMAT,
    "doccano": json_records.dialect(doccano.write),
    annotators.CONFIRMED: json_records.dialect(),
    "label-studio": json_records.dialect(label_studio.write, ".json"),
    label_studio.EVERY_TASK: json_records.dialect(),
    "prodigy": json_records.dialect(),
    "huggingface": json_records.dialect(token_records.write_tags),
    "gliner": json_records.dialect(token_records.write_gliner, ".json"),
    "webanno": webanno.FORMAT,
    "ccl": ccl.FORMAT,
    "conll": conll.FORMAT,
    "conllu": conll.CONLLU_FORMAT,
    "enamex": enamex.FORMAT,
    "xml": xml.FORMAT,
    "review": review.FORMAT,
    "review-gold": review.part_format("gold"),
    "review-dev": review.part_format("dev"),
    "docbin": docbin.FORMAT,
}
PLAIN_TEXT, DEFAULT_OUTPUT = "text", "jsonl"
_OTHER_NAMES = {
    "hf": "huggingface",
    "terminal": "text",
    "labelstudio": "label-studio",
    "conll-u": "conllu",
    "inline": "enamex",
}


def by_suffix(suffix: str) -> str | None:
    """The name of the format that has this extension, given in lower case with its dot."""
    return next((name for name, format in FORMATS.items() if suffix in format.suffixes), None)


def format_names(*, writable: bool = False) -> list[str]:
    return sorted(name for name, format in FORMATS.items() if format.write or not writable)


def known_format(name: str, *, writable: bool = False) -> str:
    """The table's name for what the user typed, which may be an extension."""
    typed = name.lower().replace("_", "-").lstrip(".")
    found = typed if typed in FORMATS else _OTHER_NAMES.get(typed) or by_suffix(f".{typed}")
    if found is None or (writable and not FORMATS[found].write):
        verb, choices = "write" if writable else "read", format_names(writable=writable)
        raise UsageError(f"Cannot {verb} the format {name!r}. Choose from: {', '.join(choices)}.")
    return found
