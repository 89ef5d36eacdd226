import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from spanwright.cli.display import console, print_table
from spanwright.cli.inputs import EncodingOption, FromOption, IdFieldOption, TextFieldOption, read_options
from spanwright.cli.project_options import LabelOption

if TYPE_CHECKING:
    from spanwright.evaluation.results import Evaluation, Mistake


def evaluate(
    model: Annotated[
        str, typer.Argument(metavar="MODEL", help="A model, or a file of any tool's predictions.")
    ],
    gold: Annotated[list[Path] | None, typer.Argument(metavar="GOLD...", help="Labelled documents.")] = None,
    predictions: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="Score these files or folders of predictions. Leave out MODEL."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the results as JSON.")] = False,
    errors: Annotated[bool, typer.Option("--errors", help="List every error in its context.")] = False,
    label: LabelOption = None,
    from_: FromOption = None,
    encoding: EncodingOption = None,
    text_field: TextFieldOption = None,
    id_field: IdFieldOption = None,
) -> None:
    """Score a model, or another tool's predictions, against labelled documents."""
    from spanwright import api

    options = read_options(from_, encoding, text_field, id_field)
    scored, gold = (predictions, [Path(model), *(gold or ())]) if predictions else (model, gold)
    result = api.evaluate(scored, gold, label=label or (), read_options=options)
    if as_json:
        typer.echo(json.dumps(result.to_dict(with_errors=errors), indent=1))
        return
    for mistake in result.errors if errors else ():
        console(stderr=False).print(_describe(mistake), soft_wrap=True)
    _print_scores(result)
    if result.errors and not errors:
        typer.echo(f"--errors lists the {len(result.errors)} errors in context.", err=True)


def _print_scores(result: "Evaluation") -> None:
    header = ["label", "precision", "recall", "F1", "95% interval", "gold", "unseen", "unseen recall"]
    rows = (
        [
            label,
            score.precision,
            score.recall,
            score.f1,
            "{:.1f}-{:.1f}".format(*score.f1_interval),
            score.gold,
            score.unseen,
            score.unseen_recall,
        ]
        for label, score in result.rows()
    )
    print_table(f"Exact spans in {result.documents} documents", header, rows, stderr=False)
    if result.not_scored:
        typer.echo(
            f"Not in micro, as only the model or only the gold has them: {', '.join(result.not_scored)}"
        )
        lacked = result.overall.gold - result.micro.gold
        typer.echo(f"overall counts their {lacked:,} gold span(s) as missed.\n" if lacked else "")
    print_table(
        "Overlapping spans: the right label, with any boundary",
        header[:4],
        (
            [label, each.overlap_precision, each.overlap_recall, each.overlap_f1]
            for label, each in result.rows()
        ),
        stderr=False,
    )
    print_table(
        "Confusion of overlapping spans: a row for each gold label, a column for each predicted one",
        ["gold", *next(iter(result.confusion.values()))],
        ([label, *row.values()] for label, row in result.confusion.items()),
        stderr=False,
    )
    if not result.calibration:
        return
    print_table(
        f"Calibration: scores are off by {100 * result.calibration_error:.1f} points on average",
        ["score", "spans", "mean score %", "correct %"],
        (
            [f"{each.low:g}-{each.high:g}", each.spans, 100 * each.mean_score, 100 * each.precision]
            for each in result.calibration
        ),
        stderr=False,
    )


def _describe(mistake: "Mistake") -> str:
    sides = (("gold", mistake.gold), ("found", mistake.predicted))
    spans = "; ".join(f"{side} {span.label} {span.text!r}" for side, span in sides if span)
    context = f"{mistake.before}⟦{mistake.text}⟧{mistake.after}"
    printable = "".join(character if character.isprintable() else " " for character in context)
    return f"{mistake.document}: {mistake.kind}: {spans}\n    {printable}"
