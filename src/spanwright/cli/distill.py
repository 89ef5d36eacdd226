from pathlib import Path
from typing import Annotated

import typer

from spanwright.cli.display import progress_bars
from spanwright.cli.inputs import EncodingOption, FromOption, IdFieldOption, TextFieldOption, read_options
from spanwright.cli.project_options import (
    DevOption,
    GazetteerOption,
    GoldOption,
    LabelOption,
    ModelOutputOption,
    PretrainedOption,
    ProjectArgument,
    RawOption,
    RecipeOption,
    SeedOption,
    SetOption,
    parse_assignments,
)
from spanwright.cli.scores import print_saved


def distill(
    teacher: Annotated[
        str, typer.Argument(metavar="TEACHER", help="A slow model, hf:NAME, spacy:NAME or a labeller.toml.")
    ],
    output: ModelOutputOption,
    project: ProjectArgument = None,
    raw: RawOption = None,
    gold: GoldOption = None,
    dev: DevOption = None,
    recipe: RecipeOption = None,
    gazetteer: GazetteerOption = None,
    learner: Annotated[
        str | None, typer.Option(metavar="NAME", help="The student: crf (the default), lstm or aux-lstm.")
    ] = None,
    label: LabelOption = None,
    minutes: Annotated[
        float, typer.Option(metavar="N", help="How long the teacher may label, cached work included.")
    ] = 20,
    cache: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Where the teacher's labels are kept, if not in MODEL.labels."),
    ] = None,
    pretrained: PretrainedOption = None,
    seed: SeedOption = None,
    assignments: SetOption = None,
    from_: FromOption = None,
    encoding: EncodingOption = None,
    text_field: TextFieldOption = None,
    id_field: IdFieldOption = None,
) -> None:
    """Teach a fast model what a slow one knows, on raw text."""
    from spanwright import api

    with progress_bars() as progress:
        student = api.distill(
            teacher,
            project,
            output=output,
            raw=raw or (),
            gold=gold or (),
            dev=dev or (),
            recipe=recipe,
            gazetteer=gazetteer or (),
            learner=learner,
            label=label or (),
            minutes=minutes,
            cache=cache,
            pretrained=pretrained,
            seed=seed,
            set=parse_assignments(assignments),
            read_options=read_options(from_, encoding, text_field, id_field),
            progress=progress,
        )
    print_saved(student, output)
