"""Sizes past which a file is refused. They are far above real documents; docs/formats.md lists them."""

from spanwright.errors import InputError

MAX_DOCUMENT_CHARACTERS = 50_000_000
MAX_LINE_CHARACTERS = 200_000_000  # A JSON line holds a document, escaped, and its spans.
MAX_FILE_BYTES = 500_000_000  # For files read whole, and for an unpacked .docx or .xlsx.
MAX_ARCHIVE_BYTES = 20_000_000_000
MAX_ARCHIVE_DEPTH = 3
MAX_EDITED_CELLS = 20_000_000  # A workbook that is edited is held in memory.
MAX_NESTING = 100  # Of JSON and XML.


def too_large(where: str, limit: int, unit: str) -> InputError:
    return InputError(f"{where}: over the limit of {limit:,} {unit}. Split it into smaller parts.")
