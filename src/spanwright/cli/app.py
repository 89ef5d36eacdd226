"""The ``spanwright`` command. Each command imports what it needs when it runs, so that start-up is quick."""

import sys
import warnings
from importlib.metadata import version
from typing import Annotated, Any

import typer

from spanwright.cli.annotate import annotate
from spanwright.cli.cascade import cascade
from spanwright.cli.compare import compare
from spanwright.cli.compile import compile
from spanwright.cli.convert import convert
from spanwright.cli.desk import desk
from spanwright.cli.display import announce_compiling, print_message
from spanwright.cli.distill import distill
from spanwright.cli.evaluate import evaluate
from spanwright.cli.explain import explain
from spanwright.cli.gazetteer import gazetteer
from spanwright.cli.init import init
from spanwright.cli.protect import protect
from spanwright.cli.redact import redact
from spanwright.cli.review import review
from spanwright.cli.serve import serve
from spanwright.cli.tag import tag
from spanwright.cli.train import train
from spanwright.cli.triggers import triggers
from spanwright.errors import SpanwrightError, SpanwrightWarning, UsageError
from spanwright.io.threads import wait_asleep
from spanwright.model.outside.replies import end_run

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (
    init,
    train,
    tag,
    evaluate,
    explain,
    redact,
    desk,
    protect,
    convert,
    annotate,
    triggers,
    gazetteer,
    compare,
    distill,
    cascade,
    review,
    serve,
    compile,
):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"spanwright {version('spanwright')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Build a named entity recogniser for your own domain, and run it fast."""


def _print_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print_message(f"Warning: {message}")


def main(arguments: list[str] | None = None) -> None:
    wait_asleep()
    announce_compiling()
    with warnings.catch_warnings():
        warnings.simplefilter("always", SpanwrightWarning)
        warnings.showwarning = _print_warning
        try:
            app(arguments, prog_name="spanwright")
        except SpanwrightError as error:
            typer.echo(f"Error: {error}", err=True)
            sys.exit(2 if isinstance(error, UsageError) else 1)
        finally:
            for summary in end_run():
                print_message(summary)
