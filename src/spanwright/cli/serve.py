"""The ``serve`` command, and the options that it shares with ``review`` and ``desk``."""

from typing import Annotated

import typer

from spanwright.cli.project_options import ModelArgument, OutsideLabelOption
from spanwright.errors import require_extra
from spanwright.project.labels import label_names

HostOption = Annotated[
    str, typer.Option(metavar="ADDRESS", help="Where to listen. Anything but loopback needs a token.")
]
PortOption = Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free port.")]
TokenOption = Annotated[
    str | None,
    typer.Option(
        envvar="SPANWRIGHT_TOKEN",
        metavar="SECRET",
        help="What callers must send. Prefer the variable: other users can see a command line.",
    ),
]
AllowHostOption = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Another name by which the server is called.")
]


def require_web_extra() -> None:
    require_extra("web", "This command", "fastapi", "uvicorn", "tomlkit")


def serve(
    model: ModelArgument,
    host: HostOption = "127.0.0.1",
    port: PortOption = 8000,
    token: TokenOption = None,
    allow_host: AllowHostOption = None,
    policy: Annotated[
        str | None, typer.Option(metavar="NAME", help="The policy of /redact: a shipped one, or a file.")
    ] = None,
    label: OutsideLabelOption = None,
    max_body: Annotated[int, typer.Option(metavar="MB", min=1, help="Larger requests get status 413.")] = 10,
) -> None:
    """Serve a model over HTTP: /tag, /redact, and a back end for Label Studio."""
    require_web_extra()
    from spanwright.web.guard import MEGABYTE, Access
    from spanwright.web.serve.app import load_app
    from spanwright.web.server import listen, run

    access = Access(host, token, tuple(allow_host or ()), max_body * MEGABYTE)
    app = load_app(model, access, policy, label_names(label))
    listener, address = listen(host, port)
    typer.echo(f"Serving {model} at {address} (described at /openapi.json). Ctrl+C stops it.", err=True)
    run(app, listener)
