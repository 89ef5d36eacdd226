"""Tells which format a file is in, by its content and its extension."""

from spanwright.errors import InputError
from spanwright.formats.catalog import FORMATS, PLAIN_TEXT, by_suffix, known_format
from spanwright.formats.encoded import MAIL, encoded_body, is_mail
from spanwright.formats.options import ReadOptions
from spanwright.io.archives import is_archive, office_parts
from spanwright.io.files import InputFile


def format_of(source: InputFile, options: ReadOptions) -> str:
    """The name of the file's format: the stated one, else by its signature, its extension or its text."""
    if options.format:
        return known_format(options.format)
    if is_archive(source):
        raise InputError(f"{source.name}: a zip holds many files. Unpack it, or name one of them.")
    if found := _detected(source, options, binary=True):
        return found
    if office_parts(source):
        raise InputError(
            f"{source.name}: an office file of a kind that is not read. Save it as .docx, .xlsx or PDF."
        )
    named = by_suffix(source.suffix)
    if named and not (FORMATS[named].shares_suffixes or FORMATS[named].binary):
        return named
    if source.encoding is None:
        return named or PLAIN_TEXT  # Its reader says why it cannot be read.
    if named != PLAIN_TEXT:
        _refuse_wrapped_text(source)
    return _detected(source, options, binary=False) or named or PLAIN_TEXT


def _detected(source: InputFile, options: ReadOptions, *, binary: bool) -> str | None:
    fitting = (
        name for name, each in FORMATS.items() if each.binary == binary and each.detect(source, options)
    )
    return next(fitting, None)


def _refuse_wrapped_text(source: InputFile) -> None:
    text = source.head_text
    if text.lstrip().startswith(r"{\rtf"):
        raise InputError(f"{source.name}: an RTF file, which is not read. Save it as .docx.")
    if is_mail(text) and (text.startswith("MIME-Version:") or encoded_body(text)):
        raise InputError(f"{source.name}: {MAIL}")


def is_side_file(source: InputFile) -> bool:
    return any(format.is_side_file(source) for format in FORMATS.values())
