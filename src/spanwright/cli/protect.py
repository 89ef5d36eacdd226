from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from spanwright.cli.inputs import EncodingOption, Failures, FromOption, TextFieldOption, read_options
from spanwright.errors import UsageError

_SHOWN = 20


def protect(
    model: Annotated[
        str,
        typer.Argument(
            metavar="MODEL", help="A model such as pl-titles, or a glossary or list to apply in its place."
        ),
    ],
    input: Annotated[
        Path, typer.Argument(metavar="INPUT", help="XLIFF, HTML or .docx; for a glossary, any document.")
    ],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", help="The marked copy, or a glossary: .csv, .tsv, .xlsx or .tbx."),
    ],
    label: Annotated[
        list[str] | None, typer.Option("--label", metavar="LABEL", help="What to protect, if not TITLE.")
    ] = None,
    threshold: Annotated[
        float | None, typer.Option(min=0, max=1, help="The lowest score; lower it for a fuller glossary.")
    ] = None,
    inflect: Annotated[
        bool | None,
        typer.Option(help="Match a glossary's titles in all their Polish forms. On for Polish text."),
    ] = None,
    target_language: Annotated[
        str | None,
        typer.Option(metavar="CODE", help="The language of the translation, if the file does not state it."),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="List into a glossary that exists. Your own columns are kept.")
    ] = False,
    from_: FromOption = None,
    encoding: EncodingOption = None,
    text_field: TextFieldOption = None,
) -> None:
    """Mark titles as not to be translated in XLIFF, HTML or .docx, or list them in a glossary."""
    from spanwright.apps.protection.glossary import TBX, is_glossary
    from spanwright.apps.protection.job import Protector, first_texts
    from spanwright.io.paths import refuse_overwrite

    options = read_options(from_, encoding, text_field, None)
    if str(output) == "-":
        raise UsageError("protect writes a file. Give -o its name.")
    refuse_overwrite(output, [input, Path(model)])
    protector = Protector.open(model, label or (), threshold, inflect, first_texts(input, options))
    if is_glossary(output):
        failures = Failures()
        count = protector.list_titles(input, output, options, failures, force, target_language)
        advice = " Correct it, then give it to `spanwright protect` in place of the model."
        typer.echo(
            f"Listed {count:,} title(s) in {output}.{advice * (output.suffix.lower() != TBX)}", err=True
        )
        _tell_of_left(protector.left)
        failures.exit()
    else:
        _, marked, already = protector.mark(input, output, options, target_language)
        before = f"; {already:,} were protected already" if already else ""
        typer.echo(f"Marked {marked:,} title(s) in {output}{before}.", err=True)
        _tell_of_left(protector.left)


def _tell_of_left(examples: Sequence[str]) -> None:
    if examples:
        lines = [f"  {each}" for each in examples[:_SHOWN]] + ["  …"] * (len(examples) > _SHOWN)
        advice = "If one is a title, copy some of its words into the glossary's column `accept`."
        typer.echo(
            "\n".join([f"Left {len(examples):,} as ordinary words or rejected:", *lines, advice]), err=True
        )
