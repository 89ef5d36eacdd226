import shlex
from pathlib import Path
from typing import Annotated

import typer

from spanwright.cli.project_options import RecipeOption


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where the project goes.")],
    recipe: RecipeOption = None,
) -> None:
    """Write a commented project file, and a labeller.toml for a language model."""
    from spanwright.project.file import init_project

    file = init_project(folder, recipe)
    command = f"spanwright train {shlex.quote(str(folder))} -o model"
    typer.echo(f"Wrote {file}. Name your files under [data], then run: {command}", err=True)
    typer.echo(
        "To start with no labels, fill in the labeller.toml beside it and name it as a teacher.", err=True
    )
