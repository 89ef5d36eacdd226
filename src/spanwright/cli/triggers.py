from pathlib import Path
from typing import Annotated

import typer

from spanwright.cli.display import print_table, progress_bars
from spanwright.cli.inputs import EncodingOption, FromOption, IdFieldOption, TextFieldOption, read_options
from spanwright.cli.project_options import (
    GazetteerOption,
    GoldOption,
    LabelOption,
    ProjectArgument,
    RawOption,
    RecipeOption,
    SetOption,
    WeakOption,
    parse_assignments,
)

_SHOWN = 15


def triggers(
    project: ProjectArgument = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The CSV or TSV file. Standard output if left out.")
    ] = None,
    recipe: RecipeOption = None,
    gold: GoldOption = None,
    raw: RawOption = None,
    weak: WeakOption = None,
    gazetteer: GazetteerOption = None,
    label: LabelOption = None,
    assignments: SetOption = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the output, and your edits in it.")] = False,
    from_: FromOption = None,
    encoding: EncodingOption = None,
    text_field: TextFieldOption = None,
    id_field: IdFieldOption = None,
) -> None:
    """Mine the phrases that announce an entity, as a ranked list to edit and train with."""
    from spanwright.api import assemble_project
    from spanwright.io.paths import refuse_overwrite
    from spanwright.io.progress import Progress
    from spanwright.knowledge.triggers.files import write_triggers
    from spanwright.training.fitting import mine_project

    settings = assemble_project(
        project,
        recipe,
        {"gold": gold or (), "raw": raw or (), "weak": weak or ()},
        gazetteer or (),
        label or (),
        parse_assignments(assignments),
        read_options(from_, encoding, text_field, id_field),
    )
    if output:
        inputs = [path for path in settings.input_paths() if path != settings.triggers.path]
        refuse_overwrite(output, inputs)
    with progress_bars() as progress:
        found = mine_project(settings, Progress(progress))
    write_triggers(output, found, replace=force)
    if output:
        best = sorted((each for each in found if each.label), key=lambda each: -(each.support or 0))
        rows = ([t.text, t.label, t.kind, t.support, 100 * t.confidence] for t in best[:_SHOWN])
        header = ["trigger", "predicts", "kind", "support", "confidence %"]
        print_table("The most frequent triggers", header, rows, stderr=True)
        typer.echo(f"Wrote {len(found):,} triggers. Train with --set triggers.path={output}", err=True)
