"""What a format's module exports."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import IO, Any, Literal

from spanwright.formats.chunks import FileChunk
from spanwright.formats.options import ReadOptions, Results, Tally
from spanwright.formats.passages import Output, Records
from spanwright.io.files import InputFile
from spanwright.text.document import Document


@dataclass(frozen=True)
class Format:
    """All that the rest of Spanwright knows of a file format. Its module exports one, as ``FORMAT``."""

    suffixes: tuple[str, ...]
    read: Callable[[InputFile, ReadOptions, Tally], Results]
    # Whether a file's content is in this format. A binary format sees every file, the others only text.
    detect: Callable[[InputFile, ReadOptions], bool] = lambda source, options: False
    write: Callable[[Iterable[Document], Any, Tally], None] | None = None  # to a binary stream
    edit: Callable[[InputFile, ReadOptions, Output], Records] | None = None
    # The format that ``edit`` writes, if it is another one.
    edits_to: Callable[[ReadOptions], str | None] = lambda options: None
    # Cuts a long file into chunks of whole records, or gives None if this file cannot be cut.
    split: Callable[[InputFile, ReadOptions], Iterator[FileChunk] | None] = lambda source, options: None
    # Writes a file's edited chunks as one file, unless their bytes can simply follow one another.
    join: Callable[[Iterable[InputFile], IO[bytes]], None] | None = None
    # Whether each line of this file is a record that can be read alone. It then needs no ``split``.
    has_lines: Callable[[InputFile], bool] = lambda source: False
    # Whether a file in a folder only serves another one, and is skipped.
    is_side_file: Callable[[InputFile], bool] = lambda source: False

    binary: bool = False
    shares_suffixes: bool = False  # other formats use them too, so the content decides
    one_document: bool = False  # a file is never more than one
    header: Literal["first row", "schema", "sheet"] | None = None  # where a table names its columns
    writes_folder: bool = False  # ``write`` gets a new folder in place of a stream
    written_suffix: str = ""  # for a format that has no suffix of its own
    edited_encoding: str | None = None  # what ``edit`` writes, if not the input's encoding


def on_use(module: str, function: str) -> Callable[..., Any]:
    """Import one of a format's own functions when it is first called, since its library loads slowly."""
    return lambda *arguments: getattr(import_module(module), function)(*arguments)
