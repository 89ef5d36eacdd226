"""The ``review`` command."""

import secrets
from pathlib import Path
from typing import Annotated
from urllib.parse import urlencode

import typer

from spanwright.cli.inputs import Failures
from spanwright.cli.project_options import OutsideLabelOption, SetOption, parse_assignments
from spanwright.cli.serve import AllowHostOption, HostOption, PortOption, TokenOption, require_web_extra


def review(
    project: Annotated[Path, typer.Argument(help="A spanwright.toml or its folder.")] = Path(),
    model: Annotated[
        str | None,
        typer.Option(
            "--model",
            metavar="MODEL",
            help="Suggest with this model, and not the project's teacher, until a retrained one is better.",
        ),
    ] = None,
    label: OutsideLabelOption = None,
    dev_share: Annotated[
        float, typer.Option(metavar="SHARE", min=0, max=0.5, help="The share set aside to score the model.")
    ] = 0.2,
    auto_retrain: Annotated[
        bool, typer.Option(help="Retrain whenever the gold has grown by a fifth.")
    ] = True,
    assignments: SetOption = None,
    host: HostOption = "127.0.0.1",
    port: PortOption = 8765,
    token: TokenOption = None,
    allow_host: AllowHostOption = None,
) -> None:
    """Label a project's raw documents in the browser, the most useful first."""
    require_web_extra()
    from spanwright.web.guard import MEGABYTE, Access
    from spanwright.web.review.app import create_app
    from spanwright.web.review.workspace import Workspace
    from spanwright.web.server import listen, run

    access = Access(host, token or secrets.token_urlsafe(24), tuple(allow_host or ()), 50 * MEGABYTE)
    listener, address = listen(host, port)
    with listener:
        failures = Failures()
        workspace = Workspace(project, parse_assignments(assignments), dev_share, failures)
        app = create_app(workspace, access, model, auto_retrain, label or ())
        typer.echo(f"Work is saved in {workspace.database.path}. Ctrl+C stops. Open this address:", err=True)
        typer.echo(f"{address}/?{urlencode({'token': access.token})}")
        run(app, listener)
    failures.exit()
