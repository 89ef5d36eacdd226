from itertools import product
from pathlib import Path
from typing import Annotated

import typer

from spanwright.cli.display import progress_bars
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
from spanwright.errors import UsageError


def compare(
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="DIR", help="For the table, the plot and the finished cells."),
    ],
    project: ProjectArgument = None,
    recipe: RecipeOption = None,
    gold: GoldOption = None,
    dev: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="What is scored; with --test, what an LSTM stops early on."),
    ] = None,
    test: Annotated[
        list[Path] | None, typer.Option(metavar="PATH", help="Labelled documents to score the models on.")
    ] = None,
    raw: RawOption = None,
    weak: WeakOption = None,
    gazetteer: GazetteerOption = None,
    label: LabelOption = None,
    learner: Annotated[
        list[str] | None, typer.Option(metavar="NAME,...", help="Learners, as in crf,lstm,aux-lstm.")
    ] = None,
    strategy: Annotated[
        list[str] | None, typer.Option(metavar="NAME,...", help="Strategies, each tried with each learner.")
    ] = None,
    raw_sizes: Annotated[
        list[str] | None, typer.Option(metavar="N,...", help="Numbers of raw documents, as in 0,100,1000.")
    ] = None,
    gold_sizes: Annotated[
        list[str] | None, typer.Option(metavar="N,...", help="Numbers of gold documents, as in 5,10,20.")
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, metavar="N", help="How many seeds each score averages.")] = 3,
    one_seed_above: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="Train only one seed with more documents than this."),
    ] = None,
    assignments: SetOption = None,
    from_: FromOption = None,
    encoding: EncodingOption = None,
    text_field: TextFieldOption = None,
    id_field: IdFieldOption = None,
) -> None:
    """Draw learning curves: learners and strategies against the amount of raw or gold data."""
    from spanwright.api import assemble_project
    from spanwright.io.paths import refuse_overwrite
    from spanwright.io.progress import Progress
    from spanwright.project.settings import DataFile
    from spanwright.training.curves.experiments import Experiment, run_comparison
    from spanwright.training.curves.report import as_markdown, write_report

    if raw_sizes and gold_sizes:
        raise UsageError("Give --raw-sizes or --gold-sizes, not both: a curve varies one amount.")
    sizes = _items(raw_sizes or gold_sizes)
    if wrong := [size for size in sizes if not size.isdecimal()]:
        raise UsageError(f"Sizes are numbers of documents, as in 0,100,1000, not {wrong[0]!r}.")
    if output.exists() and not output.is_dir():
        raise UsageError(f"{output} is a file, and the output is a folder. Choose another output.")

    data = {"gold": gold or (), "dev": dev or (), "raw": raw or (), "weak": weak or ()}
    options = read_options(from_, encoding, text_field, id_field)
    systems = {}
    for learner_name, strategy_name in product(_items(learner) or [""], _items(strategy) or [""]):
        chosen = {"learner.name": learner_name, "training.strategy": strategy_name}
        overrides = parse_assignments(assignments) | {k: v for k, v in chosen.items() if v}
        system = assemble_project(project, recipe, data, gazetteer or (), label or (), overrides, options)
        refuse_overwrite(output, [*system.input_paths(), *(test or ())])
        systems[f"{system.learner.name} {strategy_name}".strip()] = system
    tests = [
        DataFile(
            path=path, format=from_, encoding=encoding, text_field=options.text_fields, id_field=id_field
        )
        for path in test or ()
    ]
    plan = Experiment(
        systems, tests, "gold" if gold_sizes else "raw", [*map(int, sizes)], seeds, one_seed_above
    )
    with progress_bars() as listener:
        comparison = run_comparison(plan, output, Progress(listener))
    write_report(comparison, output)
    typer.echo(as_markdown(comparison), nl=False)
    typer.echo(f"Saved the comparison in {output}", err=True)


def _items(arguments: list[str] | None) -> list[str]:
    """List the values of an option, which may be repeated or hold several."""
    return [item for argument in arguments or () for item in argument.replace(",", " ").split()]
