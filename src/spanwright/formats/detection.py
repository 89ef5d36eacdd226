"""Which format a file is in, by its content and its extension."""

import re

from spanwright.errors import InputError
from spanwright.formats.annotations import conll
from spanwright.formats.catalog import BY_SUFFIX, FORMATS
from spanwright.formats.encoded import MAIL, encoded_body, is_mail
from spanwright.io.archives import open_zip
from spanwright.io.files import InputFile

ZIP = "zip"

_SIGNATURES = {
    b"%PDF-": "pdf",
    b"\xd0\xcf\x11\xe0": "doc",
    b"PAR1\x15": "parquet",
    b"SQLite format 3\0": "review",
}
_JSON = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
_PAGE = re.compile(r"\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)?<(!doctype html|html|head|body)\b", re.I | re.S)
_FRAGMENT = re.compile(r"\s*<(div|p|a|span|table|h[1-6]|meta|font|article|section)[\s>]", re.I)
_INLINE_TAGS = re.compile(r"<(?i:ENAMEX|TIMEX|NUMEX)\s+(?i:TYPE)\s*=|<t>[^<]+</t>|\A\s*<DOC[\s>]")
_XML = re.compile(r"\s*<(\?xml|[^<>]*xmlns)")


def zip_kind(source: InputFile) -> str | None:
    """For a zip, "docx", "xlsx" or ZIP; for any other file None."""
    if not source.head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        if source.suffix == ".zip":
            raise source.damaged("zip", "it does not start as one")
        return None
    with open_zip(source, source.suffix or "zip") as archive:
        names = archive.namelist()
    if "[Content_Types].xml" not in names and "mimetype" not in names:
        return ZIP
    for folder, kind in (("word/", "docx"), ("xl/", "xlsx")):
        if any(name.startswith(folder) for name in names):
            return kind
    raise InputError(
        f"{source.name}: an office file of a kind that is not read. Save it as .docx, .xlsx or PDF."
    )


def recognise(source: InputFile) -> str:
    if kind := zip_kind(source):
        if kind == ZIP:
            raise InputError(f"{source.name}: a zip holds many files. Unpack it, or name one of them.")
        return kind
    for signature, name in _SIGNATURES.items():
        if source.head.startswith(signature):
            return name
    named = BY_SUFFIX.get(source.suffix)
    if named in ("jsonl", "json", "csv", "conll", "conllu", "brat", "ccl", "docbin", "enamex"):
        return named
    if source.encoding is None:
        return named or (
            "docbin" if source.head.startswith(b"\x78\x9c") else "text"
        )  # Its reader says why not.
    if source.suffix == ".txt" and source.sibling(".ann"):
        return "brat"
    return _by_text(source, named)


def _by_text(source: InputFile, named: str | None) -> str:
    text = source.head_text
    if named == "html" or _PAGE.match(text):
        return "html"
    if source.suffix in (".md", ".markdown"):
        return "text"
    if named != "text" and text.lstrip().startswith(r"{\rtf"):
        raise InputError(f"{source.name}: an RTF file, which is not read. Save it as .docx.")
    if named != "text" and is_mail(text) and (text.startswith("MIME-Version:") or encoded_body(text)):
        raise InputError(f"{source.name}: {MAIL}")
    if named != "text" and _FRAGMENT.match(text) and not _INLINE_TAGS.search(text):
        return "html"
    if named and FORMATS[named].binary:
        return named
    if text.lstrip().startswith("#FORMAT=WebAnno"):
        return "webanno"
    if text.lstrip().startswith("<") and "<chunkList" in text[:2000]:
        return "ccl"
    if _JSON.match(text):
        return "jsonl"
    if conll.looks_like(text):
        return "conll"
    if named == "tsv":
        return named
    if _INLINE_TAGS.search(text):
        return "enamex"
    if named is None and (source.suffix == ".xml" or _XML.match(text)):
        raise InputError(
            f"{source.name}: XML of an unknown kind; only CCL, XHTML and inline ENAMEX tags are read. "
            "Put its text in a .txt or JSON Lines file, or read it with its tags by --from text."
        )
    return "text"


def is_companion(source: InputFile) -> bool:
    """Whether a file in a folder only serves another one, as brat's and CCL's side files do."""
    name = source.id.rpartition("/")[2]
    return (
        name in ("annotation.conf", "visual.conf", "tools.conf", "kb_shortcuts.conf", "ccl.dtd")
        or name.endswith(".rel.xml")
        or (source.suffix == ".ann" and source.sibling(".txt") is not None)
        or (source.suffix == ".ini" and source.sibling(".xml") is not None)
    )
