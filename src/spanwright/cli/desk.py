"""The ``desk`` command."""

import secrets
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated
from urllib.parse import urlencode

import typer

from spanwright.cli.inputs import EncodingOption, FromOption, IdFieldOption, TextFieldOption, read_options
from spanwright.cli.project_options import ModelArgument, OutsideLabelOption
from spanwright.cli.redact import CaseFoldersOption, PolicyOption, StyleOption, ToTextOption
from spanwright.cli.serve import AllowHostOption, HostOption, PortOption, TokenOption, require_web_extra
from spanwright.project.labels import label_names


def desk(
    model: ModelArgument,
    inputs: Annotated[list[Path], typer.Argument(metavar="INPUT...", help="Files, folders and zips.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for the approved documents.")],
    policy: PolicyOption = None,
    style: StyleOption = None,
    case_folders: CaseFoldersOption = False,
    database: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Where decisions are kept, if not in your state folder."),
    ] = None,
    label: OutsideLabelOption = None,
    to: ToTextOption = None,
    host: HostOption = "127.0.0.1",
    port: PortOption = 8766,
    token: TokenOption = None,
    allow_host: AllowHostOption = None,
    from_: FromOption = None,
    encoding: EncodingOption = None,
    text_field: TextFieldOption = None,
    id_field: IdFieldOption = None,
) -> None:
    """Check, correct and approve redactions in the browser. Only approved documents are written."""
    require_web_extra()
    from spanwright.apps.redaction import Redactor
    from spanwright.batch.keys import digest_of_values, model_key
    from spanwright.model.loading import load
    from spanwright.web.desk.app import create_app
    from spanwright.web.desk.desk import Desk
    from spanwright.web.desk.places import reserved_database
    from spanwright.web.guard import Access
    from spanwright.web.server import listen, run

    access = Access(host, token or secrets.token_urlsafe(24), tuple(allow_host or ()))
    options = replace(read_options(from_, encoding, text_field, id_field), to_text=to is not None)
    labels = label_names(label)
    redactor = Redactor(load(model, labels), policy, style=style)
    with reserved_database(database, inputs, output, redactor.files) as path:
        listener, address = listen(host, port)
        with listener:
            model_name = f"{Path(model).name} {digest_of_values(model_key(model), labels)[:16]}"
            opened = Desk(redactor, model_name, inputs, output, path, options, case_folders)
            if opened.other_files:
                typer.echo(
                    f"Warning: {output} holds files that were not approved here: {opened.other_files:,}.",
                    err=True,
                )
            typer.echo(f"Decisions are saved in {path}. Ctrl+C stops. Open this address:", err=True)
            typer.echo(f"{address}/?{urlencode({'token': access.token})}")
            sys.setswitchinterval(0.001)  # So that a request does not wait for the documents being read.
            run(create_app(opened, access), listener)
