"""The options and the error reporting that every command which reads or writes documents shares."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from spanwright.errors import InputError
from spanwright.formats import ReadOptions
from spanwright.formats.catalog import format_names, known_format

Item = TypeVar("Item")

_PANEL = "Reading"

FromOption = Annotated[
    str | None,
    typer.Option(
        "--from",
        metavar="FORMAT",
        help=f"Format of the input, if not the recognised one: {', '.join(format_names())}.",
        rich_help_panel=_PANEL,
    ),
]
EncodingOption = Annotated[
    str | None,
    typer.Option(
        "--encoding",
        metavar="NAME",
        help="Encoding of the input, if not the detected one, such as gb18030 or cp1250.",
        rich_help_panel=_PANEL,
    ),
]
TextFieldOption = Annotated[
    list[str] | None,
    typer.Option(
        "--text-field",
        metavar="NAME",
        help="Column or JSON field that holds the text. Repeat it to join several.",
        rich_help_panel=_PANEL,
    ),
]
IdFieldOption = Annotated[
    str | None,
    typer.Option(
        "--id-field", metavar="NAME", help="Column or JSON field that holds the id.", rich_help_panel=_PANEL
    ),
]
OutputOption = Annotated[
    Path | None, typer.Option("--output", "-o", help="Where to write. Standard output if left out.")
]
ToOption = Annotated[
    str | None,
    typer.Option(
        "--to",
        metavar="FORMAT",
        help=f"Format of the output, if not its extension's or JSON Lines: "
        f"{', '.join(format_names(writable=True))}.",
    ),
]
JobsOption = Annotated[
    int | None,
    typer.Option(
        "--jobs",
        "-j",
        metavar="N",
        min=0,
        help="Processes to work in: 1 if left out, 0 for one a core. The output is the same.",
    ),
]


def start_jobs(jobs: int | None) -> int:
    """How many to run. Call it before a model loads."""
    from spanwright.io.pool import count_jobs, save_memory
    from spanwright.io.threads import use_one_thread

    use_one_thread()
    save_memory()
    return 1 if jobs is None else count_jobs(jobs)


def read_options(
    from_: str | None, encoding: str | None, text_field: list[str] | None, id_field: str | None
) -> ReadOptions:
    format = known_format(from_) if from_ else None
    return ReadOptions(format, encoding, tuple(text_field or ()), id_field)


class Failures:
    """An ``on_error`` that names each bad input on standard error and lets the rest go on."""

    def __init__(self) -> None:
        self.count = 0

    def __call__(self, error: InputError) -> None:
        self.count += 1
        typer.echo(f"Error: {error}", err=True)

    def unless_all_failed(self, items: Iterable[Item]) -> Iterator[Item]:
        """Pass items on, and exit if there were only failures, so that no empty output replaces a file."""
        empty = True
        for item in items:
            empty = False
            yield item
        if empty:
            self.exit()

    def exit(self) -> None:
        if self.count:
            raise typer.Exit(1)
