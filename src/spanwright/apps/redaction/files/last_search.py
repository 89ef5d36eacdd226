"""The last search of a written file, which reads it without the editors and so without their blind spots.

An editor knows where a format keeps text. This knows only how to unpack a file, takes everything in it
for text, and leaves out just what is surely the format's own: layout numbers, namespaces and stock names.
"""

import html
import io
import json
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice

from spanwright.apps.redaction.planning.finder import Finder, key_of
from spanwright.apps.redaction.planning.search import Search
from spanwright.apps.redaction.planning.views import normalize_spacing
from spanwright.errors import InputError
from spanwright.formats.catalog import FORMATS
from spanwright.formats.editable import Editable
from spanwright.formats.encoded import encoded_body, encoded_data
from spanwright.formats.office_names import is_stock_font, is_stock_style, is_stock_theme
from spanwright.formats.passages import EscapedPassage
from spanwright.formats.xml import Element, local_name, parse_xml
from spanwright.io.files import InputFile

Texts = Iterator[tuple[str, str]]  # Each with its place, in words.

_APART = "\x20|\x20"  # No name is found across it.
_BATCH = 1000
_RUN_TEXTS = {"t": ("text", "text before changes"), "delText": ("text before changes",)}
_RUN_TEXTS |= dict.fromkeys(("instrText", "delInstrText"), ("field codes",))
_BREAKS = {"p": "\n", "br": "\n", "cr": "\n", "tab": "\t", "noBreakHyphen": "-"}
_BREAKS |= dict.fromkeys(("si", "is", "comment", "footnote", "endnote", "txbxContent"), _APART)
# A measure, an index, a colour, a revision's id or a GUID. A mobile phone's number is longer.
_LAYOUT = re.compile(r"-?\d{1,10}|-?\d\.\d+(?:E-?\d+)?|#?[\dA-Fa-f]{6,8}|\{?[\dA-Fa-f-]{36}\}?")
_NAMESPACE = re.compile(r"(?:https?://(?:schemas\.|purl\.o|www\.w3\.org)|urn:schemas|application/)[!-~]*")
_SHAPE_ATTRIBUTES = {"style", "path", "coordsize", "coordorigin", "from", "to", "points", "wrapcoords", "adj"}
_CELL_ADDRESSES = {"r", "ref", "sqref", "activeCell", "topLeftCell"}
_SAVED_AT = {"created", "modified", "lastPrinted", "date", "dateUtc"}
_DATA_ELEMENTS = {"docVar", "attr", "listItem", "listEntry", "default", "filter", "lpwstr", "r8", "i4", "i8"}
_FONT_ELEMENTS = {"rFonts", "font", "altName", "latin", "ea", "cs", "sym", "rFont", "mathFont"}
_STYLE_ELEMENTS = {"style", "name", "basedOn", "next", "link", "pStyle", "rStyle", "tblStyle", "cellStyle"}
_TAG = re.compile(r"""</?([A-Za-z][^\s<>/]*+)((?:[^<>"']++|"[^"]*+"|'[^']*+')*+)>""")
_ATTRIBUTE_NAME = re.compile(r"\s[\w:-]++\s*+=", re.ASCII)
_CODE = re.compile(r"^<(\w{4})> <(\w+)>$", re.MULTILINE)  # In a PDF font's table of characters.
_FONT_COLLECTIONS = {"Adobe", "Identity", "GB1", "Korea1"}
_INLINE = re.compile("(?i)a|b|big|em|font|i|mark|rb|ruby|s|small|span|strong|u|wbr")


def refuse_leftovers(output: Editable, searches: Iterable[Search]) -> None:
    """Raise InputError if any part of a written file holds a secret of one of its records."""
    if (search := _for_all(searches)) is None:
        return
    is_one_document = FORMATS[output.format].one_document
    found: dict[str, str] = {}
    for place, text in _unpacked(output):
        if is_one_document and (encoded_body(text) or encoded_data(text)):
            raise InputError(
                f"{output.source.name}: not written, since there is encoded content in its {place}, which "
                "cannot be searched. Delete it in a copy of the document."
            )
        found |= dict.fromkeys(search.leaks(text), place)
    if found and not is_one_document:
        # One row's party is another's judge. What a row shows was judged with that row.
        finder, values = Finder(found), {key_of(value): value for value in found}
        for record in output.records():
            for text in (*(passage.text for passage in record.passages), *map(str, record.document.fields)):
                for *_, key in finder.find(normalize_spacing(text).text):
                    found.pop(values.get(key, ""), None)
    for value, place in found.items():
        raise InputError(
            f"{output.source.name}: not written, since {value!r} could still be read in its {place}. "
            "Edit that place in a copy of the document, or add a correction."
        )


def _for_all(searches: Iterable[Search]) -> Search | None:
    """Make one search for the secrets of all, with each date in all its spellings."""
    first, secrets, kept = None, {}, set()
    for search in searches:
        first = first or search
        kept.update(search.kept)
        secrets.update(search.secrets)
    if first is None:
        return None
    for secret in list(secrets.values()):
        for spelling in first.policy.conventions.date_spellings(secret.value):
            secrets.setdefault(key_of(spelling), secret._replace(value=spelling))
    return replace(first, secrets=secrets, kept=sorted(kept))


def _unpacked(output: Editable) -> Texts:
    source = output.source
    if output.format in ("docx", "xlsx"):
        yield from _package(source)
    elif output.format == "parquet":
        yield from _parquet(source)
    elif output.format == "pdf":
        yield from _pdf(source)
    elif output.format == "html":
        yield from _page(source.read_text())
    elif output.format == "text":
        yield "text", source.read_text()
    else:
        with source.open_text("replace") as lines:
            while batch := list(islice(lines, _BATCH)):
                yield "rows", _APART.join(batch).replace("\t", _APART)


def _page(markup: str) -> Texts:
    tags = dict.fromkeys(_ATTRIBUTE_NAME.sub(_APART, tag[2]) for tag in _TAG.finditer(markup))
    yield "tags", _APART.join(EscapedPassage("tag", html.unescape(tag)).text for tag in tags)
    yield "text", html.unescape(_TAG.sub(lambda tag: "" if _INLINE.fullmatch(tag[1]) else "\n", markup))


def _parquet(source: InputFile) -> Texts:
    import pyarrow.parquet

    with source.open_seekable() as stream:
        file = pyarrow.parquet.ParquetFile(stream)
        yield "schema", file.schema_arrow.to_string(truncate_metadata=False)
        for key, value in (file.metadata.metadata or {}).items():
            if key != b"ARROW:schema":  # The schema again, packed.
                yield "metadata", (key + b"|" + value).decode(errors="replace")
        for batch in file.iter_batches(_BATCH, use_threads=False):
            yield "rows", json.dumps(batch.to_pydict(), ensure_ascii=False, default=str)


def _pdf(source: InputFile) -> Texts:
    """Yield all that the pages show or hide, by qpdf, and every other string. Pixels are not searched."""
    import pikepdf

    with pikepdf.open(io.BytesIO(source.read_bytes())) as pdf:
        shown = []
        for page in pdf.pages:
            codes: dict[bytes, str] = {}
            for step in pikepdf.parse_content_stream(page):
                if str(step.operator) == "Tf":
                    font = page.Resources.Font[str(step.operands[0])]
                    pairs = (
                        _CODE.findall(font.ToUnicode.read_bytes().decode()) if "/ToUnicode" in font else ()
                    )
                    codes = {
                        bytes.fromhex(code): bytes.fromhex(text).decode("utf-16-be") for code, text in pairs
                    }
                for data in (bytes(each) for each in step.operands if isinstance(each, pikepdf.String)):
                    if codes:
                        shown.append("".join(codes[data[at : at + 2]] for at in range(0, len(data), 2)))
                    else:
                        shown.append(data.decode("utf-16-be" if font.Subtype == "/Type0" else "cp1252"))
        yield "pages", "\n".join(shown)

        def strings(value: object, is_top: bool = False) -> Iterator[str]:
            if isinstance(value, pikepdf.String):
                yield str(value)
            elif isinstance(value, pikepdf.Array | pikepdf.Dictionary) and (is_top or not value.is_indirect):
                for each in value if isinstance(value, pikepdf.Array) else dict(value.items()).values():
                    yield from strings(each)

        found = {text for each in pdf.objects for text in strings(each, True)}
        yield "properties", _APART.join(found - _FONT_COLLECTIONS)


def _package(source: InputFile) -> Texts:
    with source.open_seekable() as stream, zipfile.ZipFile(stream) as archive:
        yield "list of parts", _APART.join([*archive.namelist(), archive.comment.decode(errors="replace")])
        date_styles: set[str] = set()
        # Styles come first, since they say which of a sheet's numbers are dates.
        for name in sorted(archive.namelist(), key=lambda name: name != "xl/styles.xml"):
            try:
                root = parse_xml(archive.read(name), name)
            except InputError:
                raise InputError(
                    f"{source.name}: not written, since its part {name} cannot be searched. "
                    "Copy its content into a new document."
                ) from None
            if name == "xl/styles.xml":
                date_styles = _date_styles(root)
            values = dict.fromkeys([*_values(root, name), *_serial_dates(root, date_styles)])
            yield f"part {name}", _APART.join(EscapedPassage("value", value).text for value in values)
            yield from ((f"part {name}", text) for text in _joined_runs(root))


def _joined_runs(root: Element) -> set[str]:
    joined: dict[str, list[str]] = defaultdict(list)
    for element in root.iter("*"):
        name = local_name(element.tag)
        for reading in _RUN_TEXTS.get(name, ()):
            joined[reading].append(element.text or "")
        for texts in joined.values() if name in _BREAKS else ():
            texts.append(_BREAKS[name])
    return {"".join(texts) for texts in joined.values()}


def _values(root: Element, part: str) -> Iterator[str]:
    """Yield every attribute, comment and text outside the runs, but for the format's own."""
    is_data = part.startswith("customXml/")
    for element in chain(root.itersiblings(preceding=True), root.iter(), root.itersiblings()):
        name = local_name(element.tag)
        written = [(local_name(key), str(value)) for key, value in element.items()] if name else []
        if name not in _RUN_TEXTS:
            written.append((name, element.text or ""))
        for key, value in (*written, ("", element.tail or "")):
            if not value or _NAMESPACE.fullmatch(value):
                continue
            if is_data or name in _DATA_ELEMENTS or not _is_stock(name, key, value, part):
                yield re.sub(r'["\\]', "", value) if key == "formatCode" else value


def _is_stock(element: str, key: str, value: str, part: str) -> bool:
    if _LAYOUT.fullmatch(value) or (value.isascii() and key in _SHAPE_ATTRIBUTES):
        return True
    if key in _SAVED_AT or key in _CELL_ADDRESSES:
        return value.isascii()
    if element in _FONT_ELEMENTS or (element == "name" and part == "xl/styles.xml"):
        return is_stock_font(value)
    if element == "lsdException" or (element in _STYLE_ELEMENTS and is_stock_style(value)):
        return True
    return "/theme/" in part and (is_stock_theme(value) if key == "name" else value.isascii())


def _date_styles(styles: Element) -> set[str]:
    from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format

    codes = {str(number): code for number, code in BUILTIN_FORMATS.items()}
    codes |= {each.get("numFmtId", ""): each.get("formatCode", "") for each in styles.iter("{*}numFmt")}
    formats = (codes.get(style.get("numFmtId", "")) for style in styles.findall("{*}cellXfs/{*}xf"))
    return {str(index) for index, code in enumerate(formats) if is_date_format(code)}


def _serial_dates(sheet: Element, date_styles: set[str]) -> Iterator[str]:
    """Yield a sheet's dates, which are counts of days in a cell with a date's format."""
    if date_styles:
        from openpyxl.utils.datetime import from_excel

        for cell in sheet.iter("{*}c"):
            if cell.get("s") in date_styles and cell.get("t", "n") == "n":
                with suppress(ValueError, OverflowError):
                    yield str(from_excel(float(cell.findtext("{*}v") or "")))[:10]
