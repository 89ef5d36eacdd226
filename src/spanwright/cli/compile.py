from typing import Annotated

import typer

from spanwright.cli.display import print_message
from spanwright.errors import UsageError


def compile(
    models: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[MODEL]...", help="Models to compile for, beside the shipped ones and training."
        ),
    ] = None,
) -> None:
    """Compile now what other commands would compile on first use, as when you build an image."""
    from spanwright.api.compiling import compile_for, compile_training
    from spanwright.kernels.cache import folders, writable_folder
    from spanwright.model.loading import load, shipped_names

    if not (folder := writable_folder()):
        raise UsageError(f"{folders()[0]} cannot be written to. Set NUMBA_CACHE_DIR to a folder that can.")
    for name in models or ():
        compile_for(load(name))
    for name in shipped_names():
        try:
            compile_for(load(name))
        except UsageError as error:  # It needs an extra that is not installed.
            print_message(f"Left out {name}: {error}")
    compile_training()
    print_message(f"The compiled code is in {folder}.")
