from functools import partial
from typing import Annotated

import typer

from spanwright.cli.display import print_table, progress_bars
from spanwright.cli.inputs import (
    EncodingOption,
    FromOption,
    IdFieldOption,
    JobsOption,
    OutputOption,
    TextFieldOption,
    ToOption,
    read_options,
    start_jobs,
)
from spanwright.cli.meter import metered
from spanwright.cli.project_options import (
    GazetteerOption,
    GoldOption,
    LabelOption,
    ProjectArgument,
    RawOption,
    RecipeOption,
    SetOption,
    parse_assignments,
)
from spanwright.errors import UsageError
from spanwright.formats.writer import check_target


def annotate(
    project: ProjectArgument = None,
    output: OutputOption = None,
    to: ToOption = None,
    jobs: JobsOption = None,
    recipe: RecipeOption = None,
    raw: RawOption = None,
    gold: GoldOption = None,
    gazetteer: GazetteerOption = None,
    teacher: Annotated[
        list[str] | None, typer.Option(metavar="MODEL", help="A model that labels too, such as hf:NAME.")
    ] = None,
    label: LabelOption = None,
    assignments: SetOption = None,
    from_: FromOption = None,
    encoding: EncodingOption = None,
    text_field: TextFieldOption = None,
    id_field: IdFieldOption = None,
) -> None:
    """Label raw text with the project's knowledge alone, and show what each source is worth."""
    processes = start_jobs(jobs)
    from spanwright.api import assemble_project
    from spanwright.batch.tagging import annotate_files
    from spanwright.io.pool import PerProcess
    from spanwright.io.progress import Progress
    from spanwright.training.weak_labels.annotator import Annotator

    settings = assemble_project(
        project,
        recipe,
        {"raw": raw or (), "gold": gold or ()},
        gazetteer or (),
        label or (),
        parse_assignments(assignments),
        read_options(from_, encoding, text_field, id_field),
        teachers=teacher or (),
    )
    with progress_bars() as progress:
        annotator = Annotator(settings, Progress(progress))
    if output and not settings.data.raw:
        raise UsageError("There is no raw text to annotate and write. Give --raw, or leave out -o.")
    meter = None
    if settings.data.raw:
        target = check_target(output, to, settings.input_paths())
        shared = PerProcess(partial(Annotator, settings, Progress()), annotator)
        raw_paths = [file.path for file in settings.data.raw]
        with metered("Annotated", raw_paths, to_stdout=target.path is None) as meter:
            annotate_files(shared, target, processes, meter)
    header = ["source", "labels", "coverage %", "matches", "conflicts", "precision", "recall"]
    rows = (
        [
            each.name,
            ", ".join(each.labels),
            each.coverage,
            each.matches,
            each.conflicts,
            each.precision,
            each.recall,
        ]
        for each in annotator.reports()
    )
    print_table(annotator.caption(), header, rows, stderr=True)
    if meter:
        meter.exit()
