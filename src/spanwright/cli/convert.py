"""The ``convert`` command."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import typer

from spanwright.cli.inputs import (
    EncodingOption,
    Failures,
    FromOption,
    IdFieldOption,
    OutputOption,
    TextFieldOption,
    ToOption,
    read_options,
)
from spanwright.formats import read_documents, write_documents
from spanwright.formats.offsets import LEFT_OUT_OVERLAPS
from spanwright.formats.options import Tally
from spanwright.text.document import Document
from spanwright.text.overlaps import keep_longest

_KEPT_OVERLAPS = "Nested or overlapping spans kept, of which training uses the longest"


def convert(
    inputs: Annotated[
        list[Path],
        typer.Argument(metavar="INPUT...", help="Files, folders, zips, or - for stdin.", readable=False),
    ],
    output: OutputOption = None,
    to: ToOption = None,
    from_: FromOption = None,
    encoding: EncodingOption = None,
    text_field: TextFieldOption = None,
    id_field: IdFieldOption = None,
) -> None:
    """Convert documents and their labels from one file format to another."""
    options = read_options(from_, encoding, text_field, id_field)
    failures, tally = Failures(), Tally()
    documents = failures.unless_all_failed(read_documents(inputs, options, failures, tally=tally))
    write_documents(_counting_overlaps(documents, tally), output, to, inputs=inputs, tally=tally)
    if tally[LEFT_OUT_OVERLAPS]:  # The writer has counted the same ones.
        del tally[_KEPT_OVERLAPS]
    tally.warn()
    failures.exit()


def _counting_overlaps(documents: Iterable[Document], tally: Tally) -> Iterator[Document]:
    for document in documents:
        tally[_KEPT_OVERLAPS] += len(document.spans) - len(keep_longest(document.spans))
        yield document
