from pathlib import Path
from typing import Annotated

import typer

from spanwright.cli.display import progress_bars
from spanwright.cli.inputs import EncodingOption, FromOption, IdFieldOption, TextFieldOption, read_options
from spanwright.cli.project_options import ModelOutputOption, OutsideLabelOption
from spanwright.cli.scores import print_saved


def cascade(
    fast: Annotated[str, typer.Argument(metavar="FAST", help="A CRF or LSTM model, which tags everything.")],
    transformer: Annotated[
        str,
        typer.Argument(
            metavar="TRANSFORMER", help="A transformer or an outside model, with the same labels."
        ),
    ],
    output: ModelOutputOption,
    raw: Annotated[
        list[Path], typer.Option(metavar="PATH", help="Text like that to be tagged, to measure the share on.")
    ],
    share: Annotated[
        float, typer.Option(metavar="N", help="The most of such text that goes to the transformer, 0 to 1.")
    ] = 0.15,
    dev: Annotated[
        list[Path] | None, typer.Option(metavar="PATH", help="Labels on which to compare the three models.")
    ] = None,
    label: OutsideLabelOption = None,
    from_: FromOption = None,
    encoding: EncodingOption = None,
    text_field: TextFieldOption = None,
    id_field: IdFieldOption = None,
) -> None:
    """Join a fast model with a transformer that rereads only its unsure sentences."""
    from spanwright import api

    with progress_bars() as progress:
        model = api.cascade(
            fast,
            transformer,
            output=output,
            raw=raw,
            share=share,
            label=label or (),
            dev=dev or (),
            read_options=read_options(from_, encoding, text_field, id_field),
            progress=progress,
        )
    print_saved(model, output)
