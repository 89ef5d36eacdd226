from pathlib import Path
from typing import Annotated

import typer

from spanwright.cli.display import progress_bars
from spanwright.errors import UsageError
from spanwright.io.paths import refuse_overwrite, suffix_of


def gazetteer(
    classes: Annotated[
        list[str],
        typer.Option(
            "--class", metavar="CLASS", help="An id such as Q11424, or film, book, album, play, ..."
        ),
    ],
    language: Annotated[str, typer.Option("--language", "--lang", metavar="CODE", help="Such as pl.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The list to write, one name a line.")],
    field: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only these of title, label and alias.")
    ] = None,
    label: Annotated[
        str | None, typer.Option("--label", metavar="LABEL", help="Put this label before each name.")
    ] = None,
    subclasses: Annotated[bool, typer.Option(help="Take the items of subclasses too.")] = True,
    dump: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Read a JSON dump (.gz, .bz2, or -), not the service.")
    ] = None,
    endpoint: Annotated[
        str | None, typer.Option(metavar="URL", help="A SPARQL service other than query.wikidata.org.")
    ] = None,
    contact: Annotated[
        str | None, typer.Option(metavar="EMAIL", help="Sent in the User-Agent, as Wikidata requires.")
    ] = None,
) -> None:
    """Build a list of names from Wikidata, by class and language."""
    from spanwright.knowledge.wikidata.dump import Wanted, read_dump, write_list
    from spanwright.knowledge.wikidata.sparql import ENDPOINT, Service

    wanted = Wanted.parse(classes, language, field or (), subclasses)
    if dump and endpoint:
        raise UsageError("Give either --dump or --endpoint.")
    if output.is_dir():  # said now, and not after hours of work
        raise UsageError(f"{output} is a folder. Give the name of a file to write.")
    if suffix_of(output) in (".csv", ".xls", ".xlsx", ".json", ".jsonl"):
        raise UsageError(f"{output}: the list is plain text, one name a line. Name it .txt.")
    refuse_overwrite(output, [dump] if dump else [])
    journal = output.with_name(f"{output.name}.progress")
    with progress_bars() as progress:
        if dump:
            names = read_dump(dump, wanted, progress)
        else:
            names = Service(endpoint or ENDPOINT, contact, journal, progress).names(wanted)
    if not names:
        journal.unlink(missing_ok=True)
    count = write_list(names, output, label)
    journal.unlink(missing_ok=True)
    typer.echo(f"Wrote {count:,} names to {output}", err=True)
