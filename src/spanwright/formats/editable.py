"""Edit the text of a file in place, without knowing its format.

    def mask(record: Record) -> None:
        if "离婚" in record.main.text:
            record.drop()
        for passage in record.passages:
            for match in re.finditer("王小明", passage.text):
                passage.replace(match.start(), match.end(), "王某")

    for source in find_sources(inputs, options, on_error):   # opens folders and zips
        file = open_editable(source, options)                # or a path
        output = io.BytesIO()                                # or an open file, to stream
        outcome = file.rewrite(mask, output, on_error)
        if outcome.kept:
            save(file.output_id, output.getvalue())

A **record** is a whole document, or one row of a table or JSON file. ``record.main`` is the text that
``read_documents`` gives (also ``record.document``), and ``record.others`` is all the other text in it:

=====================  ==================================  ===============================================
format                 main                                others
=====================  ==================================  ===============================================
text, Markdown         the file
.doc, XML              the text, written as UTF-8 ``.txt``
PDF, page images       the text that can be seen, written  page numbers and repeated headers and footers
                       as a new PDF, or as ``.txt`` with
                       the option ``to_text``
.docx                  body, tables, text boxes, tracked   paragraphs as they were before tracked
                       insertions, notes, headers and      deletions, comments, authors, field codes, link
                       footers                             targets, alt text, properties, style names
HTML                   the visible text                    title, attributes, comments, scripts, styles
JSON, CSV, TSV, .xlsx  the text field or fields            every other value, nested ones too, numbers and
and Parquet                                                dates as text; a cell's comment and link
=====================  ==================================  ===============================================

Each is a **passage**, with ``text``, ``kind``, ``replace(start, end, new)`` and ``edited``. Offsets always
refer to ``text``, so replacements can come in any order; a range may cross runs and nodes. Escapes in links
and scripts are decoded in ``text``. A record's own spans move with the edits. The main passage of HTML also
has ``wrap(start, end)``, which adds ``<span translate="no">`` (one for each text node that the range
crosses), and ``untranslatable``, the ranges that are so marked already. In JSON and Parquet,
``record.renamed`` gives fields new names; a Parquet file takes those of its first record that is kept.

What surrounds a table's rows comes as one more record, with ``is_frame`` set and an empty main text: the
title rows of a CSV file (first, if any), and the titles, sheet names, properties and other sheets of a
workbook (last). It is not counted, and dropping it fails the file.

``file.records()`` reads without writing: for a first pass over a table, or to search an output again with
``open_editable(Source.of_bytes(data, file.output_id), file.output_options)``. JSON Lines, CSV and Parquet
stream.
"""

import io
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO

from spanwright.errors import InputError
from spanwright.formats.catalog import FORMATS
from spanwright.formats.detection import format_of
from spanwright.formats.encoded import MAIL, encoded_body, encoded_data, is_mail
from spanwright.formats.options import ReadOptions
from spanwright.formats.passages import Output, Passage, Record, apply_edits
from spanwright.formats.reader import DEFAULTS, OnError, check_length, find_sources, report
from spanwright.io.atomic import compressed
from spanwright.io.files import InputFile

__all__ = ["Editable", "Outcome", "Passage", "Record", "Source", "find_sources", "open_editable"]

Source = InputFile  # Its public name, beside ``find_sources``.


@dataclass
class Outcome:
    """What ``Editable.rewrite`` did with a file's records."""

    kept: int  # With none kept, the output is not a file worth saving.
    dropped: int  # By the application, or for an error.
    removed: Counter[str]  # What could not be cleaned, by kind: {"images": 2, "thumbnails": 1}.


@dataclass
class Editable:
    """A file whose text can be edited in place."""

    source: InputFile
    options: ReadOptions
    format: str  # Its name in the table of formats.

    @property
    def output_id(self) -> str:
        """The file's path below the input folder, with the extension that the output needs."""
        if other := FORMATS[self.format].edits_to(self.options):
            path = PurePosixPath(self.source.id.removesuffix(".gz"))
            return str(path.with_suffix(FORMATS[other].suffixes[0]))
        return self.source.id

    @property
    def output_options(self) -> ReadOptions:
        """The options with which the output is read back."""
        if other := FORMATS[self.format].edits_to(self.options):
            return ReadOptions(other, "utf-8")
        format = FORMATS[self.format]
        encoding = None if format.binary else format.edited_encoding or self.source.encoding
        return replace(self.options, format=self.format, encoding=encoding)

    def records(self, on_error: OnError = None) -> Iterator[Record]:
        """The records, only to be read."""
        for record in self._edit(Output(io.BytesIO()), on_error):
            yield record
            record.drop()

    def rewrite(
        self,
        edit: Callable[[Record], None],
        stream: IO[bytes],
        on_error: OnError = None,
        *,
        keep_opaque: bool = False,
    ) -> Outcome:
        """Call ``edit`` on each record, and write the file in its own format and encoding (JSON in UTF-8).

        A record that cannot be read, or for which ``edit`` raises InputError, is left out and handed to
        ``on_error``, or raised if there is none. An error of the whole file is always raised, and what was
        written is then to be thrown away. Images, embedded objects and whatever else cannot be searched
        are removed and counted, unless ``keep_opaque`` (which a workbook does not honour).
        """
        outcome = Outcome(0, 0, Counter())

        def failed(error: InputError) -> None:
            outcome.dropped += 1
            report(error, on_error)

        with compressed(stream, self.output_id) as target:
            for record in self._edit(Output(target, keep_opaque, outcome.removed), failed):
                try:
                    if not keep_opaque:
                        self._remove_encoded(record, outcome.removed)
                    edit(record)
                except InputError as error:
                    if record.is_frame:
                        raise
                    record.drop()
                    report(error, on_error)
                if not record.is_frame:
                    outcome.dropped += record.dropped
                    outcome.kept += not record.dropped
                elif record.dropped:
                    raise InputError(f"{record.where}: withheld for the text around its rows.")
        return outcome

    def _remove_encoded(self, record: Record, removed: Counter[str]) -> None:
        """Cut out base64 and the like, and raise InputError for what cannot be cut out."""
        format = FORMATS[self.format]
        if format.one_document and not format.binary and is_mail(self.source.head_text):
            raise InputError(f"{record.where}: {MAIL}")
        for passage in record.passages:
            ranges = encoded_data(passage.text)
            kind = encoded_body(passage.text)
            if (
                ranges
                and passage is record.main
                and not any(map(str.isalpha, _without(passage.text, ranges)))
            ):
                kind = "encoded data and nothing else"
            if kind:
                raise InputError(
                    f"{record.where}: its {passage.kind} holds {kind}, which cannot be searched. "
                    "Open it in the program that made it, and save it as .docx or plain text."
                )
            for start, end in ranges:
                passage.replace(start, end, "")
                removed["encoded data"] += 1

    def _edit(self, output: Output, on_error: OnError) -> Iterator[Record]:
        edit = FORMATS[self.format].edit
        assert edit
        for result in edit(self.source, self.options, output):
            if isinstance(result, InputError):
                report(result, on_error)
            elif error := check_length(result.document, self.source):
                result.drop()
                report(error, on_error)
            else:
                yield result


def _without(text: str, ranges: list[tuple[int, int]]) -> str:
    return apply_edits(text, [(start, end, "") for start, end in ranges])


def open_editable(file: str | Path | InputFile, options: ReadOptions = DEFAULTS) -> Editable:
    """Recognise a file. Raises InputError if it cannot be read, or is in a format that is not edited."""
    source = (
        file
        if isinstance(file, InputFile)
        else InputFile.of_file(file, options.encoding, language=options.language)
    )
    format = format_of(source, options)
    if FORMATS[format].edit is None:
        raise InputError(
            f"{source.name}: the {format} format cannot be edited in place. Convert it to JSON Lines first."
        )
    return Editable(source, options, format)
