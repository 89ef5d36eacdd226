import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from spanwright.cli.inputs import (
    EncodingOption,
    FromOption,
    IdFieldOption,
    JobsOption,
    TextFieldOption,
    read_options,
    start_jobs,
)
from spanwright.cli.meter import metered
from spanwright.cli.project_options import ModelArgument, OutsideLabelOption
from spanwright.project.labels import label_names

PolicyOption = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="strict, strict-organisations, spc-2016, en-strict, en-court, or a policy file. "
        "The default is en-strict for an English model, and otherwise strict.",
    ),
]
StyleOption = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="surname (张某), placeholder (PERSON_1) or initials (M.E.)."),
]
ToTextOption = Annotated[
    Literal["text"] | None,
    typer.Option(metavar="text", help="Write PDFs and pictures of pages as plain text, not as PDFs."),
]
CaseFoldersOption = Annotated[
    bool,
    typer.Option(
        "--case-folders", help="Each first-level folder is one case, whose documents share names and masks."
    ),
]


def _print_policy(name: str | None) -> None:
    if name is not None:
        from spanwright.apps.redaction.policy import policy_path
        from spanwright.io.files import read_text

        typer.echo(read_text(policy_path(name), "utf-8").encode(), nl=False)
        raise typer.Exit


def redact(
    model: ModelArgument,
    inputs: Annotated[
        list[Path], typer.Argument(metavar="INPUT...", help="Files, folders, zips, or - for standard input.")
    ],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", help="The folder to publish in. For one input, it may be a file."),
    ],
    policy: PolicyOption = None,
    style: StyleOption = None,
    case_folders: CaseFoldersOption = False,
    corrections: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A table of what to mask or keep, whatever the model says."),
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a private HTML page of before and after.")
    ] = None,
    table: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write a private CSV table of each mask and what it hides."),
    ] = None,
    label: OutsideLabelOption = None,
    to: ToTextOption = None,
    jobs: JobsOption = None,
    ray: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS", help="Work on a Ray cluster: HOST:PORT, auto, or local to start one."
        ),
    ] = None,
    from_: FromOption = None,
    encoding: EncodingOption = None,
    text_field: TextFieldOption = None,
    id_field: IdFieldOption = None,
    _: Annotated[
        str | None,
        typer.Option(
            "--show-policy",
            metavar="NAME",
            callback=_print_policy,
            is_eager=True,
            help="Print a shipped policy, to copy and edit, and stop.",
        ),
    ] = None,
) -> None:
    """Mask people and their identifiers in documents, for publication."""
    start_jobs(jobs)
    os.environ.setdefault("PYPINYIN_NO_PHRASES", "1")  # Only single characters are looked up.
    from spanwright.apps.redaction import Redactor
    from spanwright.batch.redaction import redact_in_batches
    from spanwright.model.loading import load

    options = replace(read_options(from_, encoding, text_field, id_field), to_text=to is not None)
    redactor = Redactor(load(model, label_names(label)), policy, style=style, corrections=corrections)
    with metered("Redacted", inputs) as meter:
        summary = redact_in_batches(
            redactor,
            inputs,
            output,
            options,
            report=report,
            table=table,
            case_folders=case_folders,
            jobs=jobs,
            ray=ray,
            observe=meter,
        )
    typer.echo(summary.describe(), err=True)
    if summary.failed:
        raise typer.Exit(1)
