"""The arguments of the commands that work on a project or with a model."""

from pathlib import Path
from typing import Annotated, Any

import typer

ModelArgument = Annotated[
    str,
    typer.Argument(
        metavar="MODEL",
        help="A model folder, a shipped model's name, hf:NAME, spacy:NAME or a labeller.toml.",
    ),
]
ModelOutputOption = Annotated[
    Path, typer.Option("--output", "-o", metavar="MODEL", help="The model folder to write.")
]
ProjectArgument = Annotated[
    Path | None,
    typer.Argument(metavar="[PROJECT]", help="A spanwright.toml or its folder.", show_default=False),
]
RecipeOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="A shipped recipe, such as zh-judgments.")
]
GoldOption = Annotated[list[Path] | None, typer.Option(metavar="PATH", help="Trusted, complete labels.")]
DevOption = Annotated[
    list[Path] | None,
    typer.Option(metavar="PATH", help="Labels for the closing table. A neural learner may stop on them."),
]
RawOption = Annotated[list[Path] | None, typer.Option(metavar="PATH", help="Unlabelled text.")]
WeakOption = Annotated[list[Path] | None, typer.Option(metavar="PATH", help="Noisy or partial labels.")]
GazetteerOption = Annotated[
    list[str] | None, typer.Option(metavar="[LABEL=]PATH", help="A list of known entities.")
]
LabelOption = Annotated[
    list[str] | None,
    typer.Option("--label", metavar="LABEL", help="Keep only the labels named so. OLD=NEW also renames one."),
]
OutsideLabelOption = Annotated[
    list[str] | None,
    typer.Option(
        "--label",
        metavar="LABEL",
        help="Keep only this label of an outside model; OLD=NEW renames it. Repeat it.",
    ),
]
PretrainedOption = Annotated[
    bool | None,
    typer.Option(
        "--pretrained/--no-pretrained",
        help="Draw on a pretrained encoder, for a more accurate CRF. It is downloaded once.",
        show_default=False,
    ),
]
SeedOption = Annotated[int | None, typer.Option(metavar="N", help="The same seed gives the same model.")]
SetOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override one key of the project file.")
]


def parse_assignments(assignments: list[str] | None) -> dict[str, Any]:
    """Turn the values of --set into overrides of the project's keys."""
    from spanwright.project.file import parse_override

    return dict(map(parse_override, assignments or ()))
