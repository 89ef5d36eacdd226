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
    WeakOption,
    parse_assignments,
)
from spanwright.cli.scores import print_saved


def train(
    output: ModelOutputOption,
    project: ProjectArgument = None,
    recipe: RecipeOption = None,
    gold: GoldOption = None,
    dev: DevOption = None,
    raw: RawOption = None,
    weak: WeakOption = None,
    gazetteer: GazetteerOption = None,
    label: LabelOption = None,
    learner: Annotated[
        str | None, typer.Option(metavar="NAME", help="crf (the default), lstm, aux-lstm or transformer.")
    ] = None,
    pretrained: PretrainedOption = None,
    seed: SeedOption = None,
    assignments: SetOption = None,
    from_: FromOption = None,
    encoding: EncodingOption = None,
    text_field: TextFieldOption = None,
    id_field: IdFieldOption = None,
) -> None:
    """Train a model from gold, weak labels, or raw text and knowledge."""
    from spanwright import api
    from spanwright.learners.catalog import LearnerSettings
    from spanwright.model.card import PRETRAINED

    with progress_bars() as progress:
        model = api.train(
            project,
            output=output,
            recipe=recipe,
            gold=gold or (),
            dev=dev or (),
            raw=raw or (),
            weak=weak or (),
            gazetteer=gazetteer or (),
            label=label or (),
            learner=learner,
            pretrained=pretrained,
            seed=seed,
            set=parse_assignments(assignments),
            read_options=read_options(from_, encoding, text_field, id_field),
            progress=progress,
        )
    print_saved(model, output)
    takes_pretrained = LearnerSettings(name=model.card.learner).takes_pretrained
    if pretrained is None and takes_pretrained and PRETRAINED not in model.card.facts:
        typer.echo("For a more accurate model, add --pretrained. It downloads an encoder once.", err=True)
