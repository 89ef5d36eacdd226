"""What the commands that make a model print at their end."""

from pathlib import Path
from typing import TYPE_CHECKING

import typer

from spanwright.cli.display import print_table

if TYPE_CHECKING:
    from spanwright.model.recogniser import Model


def print_saved(model: "Model", output: Path) -> None:
    card = model.card
    if scores := card.scores:
        labels = next(iter(scores.values()))
        rows: list[list[object]] = [
            [label, *(system[label] for system in scores.values())] for label in labels
        ]
        if card.speeds:
            rows.append(["characters a second", *(f"{card.speeds[name]:,}" for name in scores)])
        print_table(f"F1 on {card.scored_on}", ["label", *scores], rows, stderr=True)
    for name, fact in card.facts.items():
        typer.echo(f"{name}: {fact}", err=True)
    typer.echo(f"Saved a model for {', '.join(model.labels)} in {output}", err=True)
