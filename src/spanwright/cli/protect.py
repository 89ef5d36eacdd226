from pathlib import Path
from typing import Annotated

import typer

from spanwright.cli.inputs import EncodingOption, Failures, FromOption, TextFieldOption, read_options
from spanwright.errors import UsageError


def protect(
    model: Annotated[
        str, typer.Argument(metavar="MODEL", help="A model, or a glossary to apply in its place.")
    ],
    input: Annotated[
        Path, typer.Argument(metavar="INPUT", help="XLIFF or HTML; for a glossary, any document.")
    ],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", help="The marked copy, or a glossary if it ends in .csv or .tsv."),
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
    force: Annotated[bool, typer.Option("--force", help="Replace a glossary, and your edits in it.")] = False,
    from_: FromOption = None,
    encoding: EncodingOption = None,
    text_field: TextFieldOption = None,
) -> None:
    """Mark titles as not to be translated in XLIFF or HTML, or list them in a glossary to edit."""
    from spanwright.apps.protection.job import Protector, first_texts, is_glossary
    from spanwright.io.paths import refuse_overwrite

    options = read_options(from_, encoding, text_field, None)
    if str(output) == "-":
        raise UsageError("protect writes a file. Give -o its name.")
    refuse_overwrite(output, [input, Path(model)])
    protector = Protector.open(model, label or (), threshold, inflect, first_texts(input, options))
    if is_glossary(output):
        failures = Failures()
        count = protector.list_titles(input, output, options, failures, force)
        advice = "Correct it, then give it to `spanwright protect` in place of the model."
        typer.echo(f"Listed {count:,} title(s) in {output}. {advice}", err=True)
        failures.exit()
    else:
        _, marked, already = protector.mark(input, output, options)
        before = f"; {already:,} were protected already" if already else ""
        typer.echo(f"Marked {marked:,} title(s) in {output}{before}.", err=True)
