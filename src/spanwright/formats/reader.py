"""From the paths that a user gives to documents."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

from spanwright.errors import InputError
from spanwright.formats.annotations import annotators
from spanwright.formats.catalog import FORMATS, known_format
from spanwright.formats.chunks import FileChunk, cut_lines, has_plain_line_ends
from spanwright.formats.detection import format_of, is_side_file
from spanwright.formats.options import ReadOptions, Results, Tally
from spanwright.io.archives import is_archive, members
from spanwright.io.files import InputFile
from spanwright.io.limits import MAX_ARCHIVE_DEPTH, MAX_DOCUMENT_CHARACTERS, too_large
from spanwright.io.paths import STDIN, Inputs, as_paths, walk
from spanwright.text.document import Document

T = TypeVar("T")
OnError = Callable[[InputError], None] | None
DEFAULTS = ReadOptions()


def read_documents(
    inputs: Inputs, options: ReadOptions = DEFAULTS, on_error: OnError = None, *, tally: Tally | None = None
) -> Iterator[Document]:
    """Read documents, lazily and in order.

    Args:
        inputs: Files, folders, zips, or `-` for standard input.
        options: What cannot be recognised from the files.
        on_error: Takes the `InputError` of each bad record or file, and lets the rest go on. Without it,
            the first is raised.
        tally: Counts what was adjusted, in place of one warning at the end.
    """
    if options.format:
        options = replace(options, format=known_format(options.format))
    counts = Tally() if tally is None else tally
    sources = find_sources(inputs, options, on_error)
    found = (result for source in sources for result in results(source, options, counts))
    yield from annotators.merged(without_errors(found, on_error), options, counts)
    if tally is None:
        counts.warn()


def find_sources(
    inputs: Inputs, options: ReadOptions = DEFAULTS, on_error: OnError = None
) -> Iterator[InputFile]:
    """Every file that the inputs stand for, with folders and zips opened. Use each before taking the next."""
    for file in find_files(inputs, options, on_error):
        yield from unpack(file, on_error)


def find_files(
    inputs: Inputs, options: ReadOptions = DEFAULTS, on_error: OnError = None
) -> Iterator[InputFile]:
    """Every file that the inputs stand for, without opening any, so a zip is one."""
    paths = as_paths(inputs)
    named = set(paths)
    for path in paths:
        if str(path) != STDIN and os.path.isdir(path):  # noqa: PTH112
            files = (
                InputFile.of_file(file, options.encoding, file.relative_to(path).as_posix(), options.language)
                for file in walk(path)
            )
            yield from without_errors(_contents(files, str(path)), on_error)
        elif path.suffix == ".ann" and path.with_suffix(".txt") in named:
            continue  # The shell's * names both halves of a brat document.
        elif len(paths) > 1 and path.suffix != ".ann" and is_side_file(InputFile.of_file(path)):
            continue  # And it names the side files.
        else:
            yield InputFile.of_file(path, options.encoding, language=options.language)


def unpack(file: InputFile, on_error: OnError) -> Iterator[InputFile]:
    """The members of a zip, or else the file itself."""
    return without_errors(_unpacked(file, 0), on_error)


def without_errors(found: Iterable[T | InputError], on_error: OnError = None) -> Iterator[T]:
    """Yield the results, and hand each error to ``on_error`` or else raise it."""
    for result in found:
        if isinstance(result, InputError):
            report(result, on_error)
        else:
            yield result


def _contents(files: Iterable[InputFile], name: str) -> Iterator[InputFile | InputError]:
    empty = True
    for source in files:
        if not is_side_file(source):
            empty = False
            yield source
    if empty:
        yield InputError(f"{name}: it holds no files. Check the path.")


def _unpacked(source: InputFile, depth: int) -> Iterator[InputFile | InputError]:
    try:
        if not is_archive(source):
            yield source
        elif depth == MAX_ARCHIVE_DEPTH:
            yield too_large(source.name, MAX_ARCHIVE_DEPTH, "zips inside one another")
        else:
            for member in _contents(members(source), source.name):
                yield from [member] if isinstance(member, InputError) else _unpacked(member, depth + 1)
    except InputError as error:
        yield error


def results(source: InputFile, options: ReadOptions, tally: Tally) -> Results:
    """A file's documents, and in their places the errors of its records and of the file itself."""
    try:
        for result in FORMATS[format_of(source, options)].read(source, options, tally):
            yield result if isinstance(result, InputError) else check_length(result, source) or result
    except InputError as error:
        yield error


def check_length(document: Document, source: InputFile) -> InputError | None:
    if len(document.text) <= MAX_DOCUMENT_CHARACTERS:
        return None
    return too_large(f"{source.name}, document {document.id}", MAX_DOCUMENT_CHARACTERS, "characters")


def report(error: InputError, on_error: OnError) -> None:
    if on_error is None:
        raise error
    on_error(error)


def split(source: InputFile, options: ReadOptions, *, lines_only: bool = False) -> Iterator[FileChunk] | None:
    """Cut a file into chunks of whole records, or give None if it cannot be cut.

    With ``lines_only``, it is cut only where that needs no parsing.
    """
    name = format_of(source, options)
    format = FORMATS[name]
    if has_lines(source, name):
        return cut_lines(source, replace(options, format=name, encoding=source.encoding))
    return None if lines_only else format.split(source, replace(options, format=name))


def has_lines(source: InputFile, format: str) -> bool:
    """Whether each line of the file is a record that can be found in its bytes, and read alone."""
    return FORMATS[format].has_lines(source) and has_plain_line_ends(source)
