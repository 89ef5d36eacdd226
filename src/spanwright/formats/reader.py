"""From the paths that a user gives to documents."""

import os
from collections.abc import Callable, Iterable, Iterator

from spanwright.errors import InputError
from spanwright.formats.catalog import FORMATS, READABLE, known_format, load
from spanwright.formats.detection import ZIP, is_companion, recognise, zip_kind
from spanwright.formats.options import ReadOptions, Results, Tally
from spanwright.io.archives import members
from spanwright.io.files import InputFile
from spanwright.io.limits import MAX_ARCHIVE_DEPTH, MAX_DOCUMENT_CHARACTERS, too_large
from spanwright.io.paths import STDIN, Inputs, as_paths, walk
from spanwright.text.document import Document

OnError = Callable[[InputError], None] | None
DEFAULTS = ReadOptions()


def read_documents(
    inputs: Inputs, options: ReadOptions = DEFAULTS, on_error: OnError = None, *, tally: Tally | None = None
) -> Iterator[Document]:
    """The documents in files, folders, zips or ``-``, lazily and in order.

    The first bad record or file raises InputError, unless ``on_error`` takes each and lets the rest go on.
    What was adjusted is counted in one warning at the end, or in ``tally`` if the caller brings one.
    """
    counts = Tally() if tally is None else tally
    for source in find_sources(inputs, options, on_error):
        yield from read_source(source, options, on_error, counts)
    if tally is None:
        counts.warn()


def read_source(
    source: InputFile, options: ReadOptions, on_error: OnError, tally: Tally
) -> Iterator[Document]:
    for result in results(source, options, tally):
        if isinstance(result, InputError):
            report(result, on_error)
        else:
            yield result


def find_sources(
    inputs: Inputs, options: ReadOptions = DEFAULTS, on_error: OnError = None
) -> Iterator[InputFile]:
    """Every file that the inputs stand for, with folders and zips opened. Use each before taking the next."""
    for file in find_files(inputs, options, on_error):
        yield from unpack(file, on_error)


def find_files(
    inputs: Inputs, options: ReadOptions = DEFAULTS, on_error: OnError = None
) -> Iterator[InputFile]:
    """The same without opening any file, so a zip is one."""
    paths = as_paths(inputs)
    named = set(paths)
    for path in paths:
        if str(path) != STDIN and os.path.isdir(path):  # noqa: PTH112
            files = (
                InputFile.of_file(file, options.encoding, file.relative_to(path).as_posix(), options.language)
                for file in walk(path)
            )
            yield from _sound(_contents(files, str(path)), on_error)
        elif path.suffix == ".ann" and path.with_suffix(".txt") in named:
            continue  # The shell's * names both halves of a brat document.
        elif len(paths) > 1 and path.suffix != ".ann" and is_companion(InputFile.of_file(path)):
            continue  # And it names the side files.
        else:
            yield InputFile.of_file(path, options.encoding, language=options.language)


def unpack(file: InputFile, on_error: OnError) -> Iterator[InputFile]:
    """The members of a zip, or else the file itself."""
    return _sound(_unpacked(file, 0), on_error)


def _sound(found: Iterable[InputFile | InputError], on_error: OnError) -> Iterator[InputFile]:
    for result in found:
        if isinstance(result, InputError):
            report(result, on_error)
        else:
            yield result


def _contents(files: Iterable[InputFile], name: str) -> Iterator[InputFile | InputError]:
    empty = True
    for source in files:
        if not is_companion(source):
            empty = False
            yield source
    if empty:
        yield InputError(f"{name}: it holds no files. Check the path.")


def _unpacked(source: InputFile, depth: int) -> Iterator[InputFile | InputError]:
    try:
        if zip_kind(source) != ZIP:
            yield source
        elif depth == MAX_ARCHIVE_DEPTH:
            yield too_large(source.name, MAX_ARCHIVE_DEPTH, "zips inside one another")
        else:
            for member in _contents(members(source), source.name):
                yield from [member] if isinstance(member, InputError) else _unpacked(member, depth + 1)
    except InputError as error:
        yield error


def format_of(source: InputFile, options: ReadOptions) -> str:
    return known_format(options.format, READABLE, "read") if options.format else recognise(source)


def results(source: InputFile, options: ReadOptions, tally: Tally) -> Results:
    """A file's documents, and in their places the errors of its records and of the file itself."""
    try:
        for result in load(FORMATS[format_of(source, options)].read)(source, options, tally):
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
