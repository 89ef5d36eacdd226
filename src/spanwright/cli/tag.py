from pathlib import Path
from typing import Annotated

import typer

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
from spanwright.cli.project_options import ModelArgument
from spanwright.formats.writer import check_target
from spanwright.project.labels import label_names


def tag(
    model: ModelArgument,
    inputs: Annotated[
        list[Path], typer.Argument(metavar="INPUT...", help="Files, folders, or - for standard input.")
    ],
    output: OutputOption = None,
    to: ToOption = None,
    threshold: Annotated[
        float | None,
        typer.Option(min=0, max=1, help="Keep spans that score above this. The default is the best for F1."),
    ] = None,
    label: Annotated[
        list[str] | None,
        typer.Option("--label", metavar="LABEL", help="Keep only this label; OLD=NEW renames it. Repeat it."),
    ] = None,
    jobs: JobsOption = None,
    ray: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS",
            help="Work on a Ray cluster: HOST:PORT, auto, or local to start one. -o is a folder of shards.",
        ),
    ] = None,
    from_: FromOption = None,
    encoding: EncodingOption = None,
    text_field: TextFieldOption = None,
    id_field: IdFieldOption = None,
) -> None:
    """Find the entities in documents."""
    processes = start_jobs(jobs)
    from spanwright.batch.tagger import BatchTagger
    from spanwright.batch.tagging import tag_files
    from spanwright.model.loading import paths_of_model

    options = read_options(from_, encoding, text_field, id_field)
    tagger = BatchTagger(model, threshold=threshold, labels=label_names(label))
    target = check_target(output, to, [*inputs, *paths_of_model(model)])
    with metered("Tagged", inputs, to_stdout=target.path is None) as meter:
        if ray is None:
            tag_files(tagger, inputs, options, target, processes, meter)
        else:
            from spanwright.batch.sharded_tagging import tag_on_ray

            tag_on_ray(ray, tagger, inputs, options, target, jobs or None, meter)
    meter.exit()
