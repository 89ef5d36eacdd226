"""The .doc files of China Judgments Online, which are HTML in an OLE container."""

import io
import struct

import olefile

from spanwright.errors import InputError
from spanwright.formats.documents.html import Page
from spanwright.formats.documents.text import edit_as_text
from spanwright.formats.options import ReadOptions, Results, Tally
from spanwright.formats.passages import Output, Passage, Records
from spanwright.formats.protocol import Format
from spanwright.io.encodings import decode
from spanwright.io.files import InputFile
from spanwright.text.document import Document


def _content(source: InputFile) -> bytes:
    file = io.BytesIO(source.read_bytes())
    try:
        with olefile.OleFileIO(file) as container:
            if container.exists("EncryptedPackage"):
                raise InputError(
                    f"{source.name}: it is encrypted. Open it and save a copy without a password."
                )
            if container.exists("Workbook") or container.exists("Book"):
                raise InputError(f"{source.name}: an old binary Excel file. Save it as .xlsx.")
            if not container.exists("WordDocument"):
                raise source.damaged("Office file", "it holds no Word document")
            content: bytes = container.openstream("WordDocument").read()
            if len(content) < container.get_size("WordDocument"):
                raise source.damaged(".doc", "its text ends early")
            return content
    except (OSError, ValueError, IndexError, OverflowError, struct.error) as error:
        raise source.damaged(".doc", error) from None


def _text(source: InputFile) -> Passage:
    content = _content(source).rstrip(b"\0")
    if not content.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
        raise InputError(f"{source.name}: a binary Word .doc, which cannot be read. Save it as .docx.")
    return Page(decode(content, source.name, source.stated_encoding, source.language), source.name).visible


def read(source: InputFile, options: ReadOptions, tally: Tally) -> Results:
    yield Document(_text(source).text, id=source.id)


def edit(source: InputFile, options: ReadOptions, output: Output) -> Records:
    visible = _text(source)
    main = Passage.of("text", visible.text)
    main.tables = visible.tables
    return edit_as_text(main, source, output)


FORMAT = Format(
    (".doc",),
    read,
    lambda source, options: source.head.startswith(b"\xd0\xcf\x11\xe0"),
    edit=edit,
    binary=True,
    one_document=True,
    edits_to=lambda options: "text",
)
