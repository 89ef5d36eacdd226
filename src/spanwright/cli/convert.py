"""The ``convert`` command."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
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
from spanwright.errors import UsageError
from spanwright.formats import read_documents, write_documents
from spanwright.formats.offsets import LEFT_OUT_OVERLAPS
from spanwright.formats.options import FIELD_ROLES, Tally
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
    field: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ROLE=NAME",
            help=f"Field that holds the labels or a part of a span. Roles: {', '.join(FIELD_ROLES)}.",
            rich_help_panel="Reading",
        ),
    ] = None,
    tag_names: Annotated[
        str,
        typer.Option(
            metavar="O,B-PER,...",
            help="What the tags 0, 1, 2 and so on stand for.",
            rich_help_panel="Reading",
            show_default=False,
        ),
    ] = "",
) -> None:
    """Convert documents and their labels from one file format to another."""
    pairs = [each.partition("=") for each in field or ()]
    if not all(name for *_, name in pairs):
        raise UsageError("Give --field a role and a name, as in --field spans=ents.")
    options = replace(
        read_options(from_, encoding, text_field, id_field),
        field_names=tuple((role, name) for role, _, name in pairs),
        tag_names=tuple(name.strip() for name in tag_names.split(",")) if tag_names else (),
    )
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
