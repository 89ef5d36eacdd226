"""From documents to a file or standard output."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from spanwright.errors import InputError, UsageError
from spanwright.formats.catalog import DEFAULT_OUTPUT, FORMATS, by_suffix, known_format
from spanwright.formats.options import Tally, excerpt
from spanwright.io.atomic import atomic_folder, atomic_write, compressed
from spanwright.io.paths import Inputs, refuse_overwrite, refuse_reading_stdout, suffix_of
from spanwright.text.document import Document

# JSON Lines under such a name would be a file that its program cannot open.
_OFFICE_SUFFIXES = (".xls", ".ods", ".odt", ".rtf")


class Target(NamedTuple):
    """Where documents are written, and in which format."""

    path: Path | None  # None is standard output.
    format: str

    def write(self, documents: Iterable[Document], tally: Tally) -> None:
        format = FORMATS[self.format]
        assert format.write
        if not format.writes_folder:
            with self.open() as file, compressed(file, self.path.name if self.path else "") as stream:
                format.write(documents, stream, tally)
        elif self.path is None or self.path.suffix in format.suffixes:
            raise UsageError(
                f"{self.format} is several files. Name a folder for them: --to {self.format} -o FOLDER."
            )
        else:
            with atomic_folder(self.path) as folder:
                format.write(documents, folder, tally)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        if self.path is not None:
            with atomic_write(self.path) as file:
                yield file
        elif FORMATS[self.format].binary and sys.stdout.isatty():
            raise UsageError(f"The {self.format} format is not text. Name a file for it with -o.")
        else:
            sys.stdout.flush()
            try:
                yield sys.stdout.buffer
                sys.stdout.buffer.flush()
            except BrokenPipeError:
                raise
            except OSError as error:
                raise UsageError(f"Standard output cannot be written: {error.strerror or error}.") from None


def write_documents(
    documents: Iterable[Document],
    output: str | Path | None,
    format: str | None = None,
    *,
    inputs: Inputs = (),
    tally: Tally | None = None,
) -> int:
    """Write documents as they come, and return how many.

    Args:
        documents: What to write.
        output: A file, which appears whole or not at all. None or `-` is standard output.
        format: A format's name. If left out, the extension's, or else JSON Lines.
        inputs: Files and folders that must not be overwritten.
        tally: Counts what was adjusted, in place of one warning at the end.
    """
    target = check_target(output, format, inputs)
    counts = Tally() if tally is None else tally
    written = 0

    def counted() -> Iterator[Document]:
        nonlocal written
        for document in documents:
            if not isinstance(document, Document):
                raise InputError(
                    f"item {written}: {excerpt(document)} is not a Document. Give Document(text, spans)."
                )
            written += 1
            yield document

    target.write(counted(), counts)
    if tally is None:
        counts.warn()
    return written


def check_target(output: str | Path | None, format: str | None, inputs: Inputs) -> Target:
    path = None if output is None or str(output) == "-" else Path(output)
    name = output_format(path, format)
    if path is not None:
        refuse_overwrite(path, inputs)
    else:
        refuse_reading_stdout(inputs)
    return Target(path, name)


def output_format(path: Path | None, format: str | None) -> str:
    suffix = suffix_of(path) if path else ""
    named = suffix if suffix in _OFFICE_SUFFIXES else by_suffix(suffix) or DEFAULT_OUTPUT
    return known_format(format or named, writable=True)
