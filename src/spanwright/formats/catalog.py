"""The table of formats."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple

from spanwright.errors import UsageError


class Format(NamedTuple):
    """Functions are named as ``module.function`` and imported on use, since some libraries load slowly."""

    suffixes: tuple[str, ...]
    read: str
    write: str | None = None
    edit: str | None = None
    binary: bool = False


FORMATS = {
    # Documents
    "text": Format(
        (".txt", ".md", ".text", ".markdown"),
        "documents.text.read",
        "documents.text.write",
        "documents.text.edit",
    ),
    "html": Format(
        (".html", ".htm", ".xhtml"), "documents.html.read", "documents.html_page.write", "documents.html.edit"
    ),
    "docx": Format((".docx", ".docm"), "documents.docx.read", None, "documents.docx.edit", binary=True),
    "doc": Format((".doc",), "documents.doc.read", None, "documents.doc.edit", binary=True),
    "pdf": Format((".pdf",), "documents.pdf.read", None, "documents.pdf.edit", binary=True),
    # Tables
    "jsonl": Format(
        (".jsonl", ".ndjson"),
        "tables.json_records.read",
        "tables.json_records.write_lines",
        "tables.json_records.edit",
    ),
    "json": Format(
        (".json",), "tables.json_records.read", "tables.json_records.write_array", "tables.json_records.edit"
    ),
    "csv": Format((".csv",), "tables.csv.read", "tables.csv.write", "tables.csv.edit"),
    "tsv": Format((".tsv", ".tab"), "tables.csv.read", "tables.csv.write_tabs", "tables.csv.edit"),
    "xlsx": Format(
        (".xlsx", ".xlsm"), "tables.xlsx.read", "tables.xlsx.write", "tables.xlsx.edit", binary=True
    ),
    "parquet": Format(
        (".parquet",), "tables.parquet.read", "tables.parquet.write", "tables.parquet.edit", binary=True
    ),
    # Labels. The shape of each JSON record says which tool wrote it.
    "doccano": Format(
        (), "tables.json_records.read", "annotations.doccano.write", "tables.json_records.edit"
    ),
    "label-studio": Format(
        (), "tables.json_records.read", "annotations.label_studio.write", "tables.json_records.edit"
    ),
    "label-studio-tasks": Format((), "tables.json_records.read", None, "tables.json_records.edit"),
    "prodigy": Format((), "tables.json_records.read", None, "tables.json_records.edit"),
    "conll": Format(
        (".conll", ".iob", ".iob2", ".bio", ".bioes", ".bmes"),
        "annotations.conll.read",
        "annotations.conll_writer.write",
    ),
    "conllu": Format((".conllu", ".conllup"), "annotations.conll.read"),
    "enamex": Format(
        (".enamex", ".name", ".sgml", ".sgm"),
        "annotations.enamex.read",
        "annotations.enamex.write",
        "documents.text.edit",
    ),
    "brat": Format((".ann",), "annotations.brat.read", "annotations.brat.write"),
    "webanno": Format((), "annotations.webanno.read"),
    "ccl": Format((".ccl",), "annotations.ccl.read"),
    "review": Format((".sqlite",), "project.review_database.read", binary=True),
    "review-gold": Format((), "project.review_database.read_gold", binary=True),
    "review-dev": Format((), "project.review_database.read_dev", binary=True),
    "docbin": Format((".spacy",), "annotations.docbin.read", "annotations.docbin.write", binary=True),
}
READABLE = list(FORMATS)
WRITABLE = [name for name, format in FORMATS.items() if format.write]
BY_SUFFIX = {suffix: name for name, format in FORMATS.items() for suffix in format.suffixes}
_OTHER_NAMES = {"terminal": "text", "labelstudio": "label-studio", "conll-u": "conllu", "inline": "enamex"}


def load(function: str | None) -> Callable[..., Any]:
    module, _, name = str(function).rpartition(".")
    package = "" if module.startswith("project.") else "formats."
    loaded: Callable[..., Any] = getattr(import_module(f"spanwright.{package}{module}"), name)
    return loaded


def known_format(name: str, choices: list[str], verb: str) -> str:
    """The table's name for what the user typed, which may be an extension."""
    typed = name.lower().replace("_", "-").lstrip(".")
    found = typed if typed in FORMATS else _OTHER_NAMES.get(typed) or BY_SUFFIX.get(f".{typed}")
    if found is None or found not in choices:
        raise UsageError(f"Cannot {verb} the format {name!r}. Choose from: {', '.join(choices)}.")
    return found
