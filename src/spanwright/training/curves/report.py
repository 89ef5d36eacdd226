"""A comparison as Markdown, JSON and a plot."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from spanwright.errors import UsageError, require_extra, warn
from spanwright.io.atomic import atomic_write
from spanwright.training.curves.experiments import Comparison, Point

MARKDOWN, JSON, PLOT = "comparison.md", "comparison.json", "comparison.png"


def write_report(comparison: Comparison, folder: Path) -> None:
    texts = {MARKDOWN: as_markdown(comparison), JSON: json.dumps(as_json(comparison), indent=1) + "\n"}
    for name, text in texts.items():
        with atomic_write(folder / name) as file:
            file.write(text.encode())
    try:
        require_extra("plot", "The plot", "matplotlib")
    except UsageError as error:
        warn(f"{error}, then this command again.")
    else:
        draw(comparison, folder / PLOT)


def as_markdown(comparison: Comparison) -> str:
    by_system = _by_system(comparison)
    header = [f"{comparison.varied} documents"]
    header += [column for system in by_system for column in (f"{system} P", "R", "F1")]
    rows = [
        [points[0].size, *(cell for point in points for cell in _cells(point))]
        for points in zip(*by_system.values(), strict=True)
    ]
    paragraphs = [
        f"Exact-span scores for {', '.join(comparison.labels)} on {comparison.scored_on}. Where there are "
        "several seeds: their mean, with the lowest and highest F1 in brackets.",
        _table(header, rows),
    ]
    paragraphs += [
        f"{point.system} at {point.size}{', for some seeds' if point.by_seed else ''}: {point.obstacle}"
        for point in comparison.points
        if point.obstacle
    ]
    if comparison.weak_counts:
        counts = ([f"{count:,}" for count in row] for row in comparison.weak_counts)
        paragraphs += [
            "The auto-annotated text, with the first seed:",
            _table(["raw documents", "characters", "sentences", "entities"], counts),
        ]
    return "\n\n".join(paragraphs) + "\n"


def as_json(comparison: Comparison) -> dict[str, Any]:
    return {
        "varied": comparison.varied,
        "labels": comparison.labels,
        "scored_on": comparison.scored_on,
        "points": [
            {
                "system": point.system,
                "size": point.size,
                "mean": point.mean._asdict() if point.by_seed else None,
                "seeds": [{"seed": seed, **scores._asdict()} for seed, scores in point.by_seed.items()],
                "obstacle": point.obstacle,
            }
            for point in comparison.points
        ],
        "auto_annotated": [counts._asdict() for counts in comparison.weak_counts],
    }


def draw(comparison: Comparison, path: Path) -> None:
    """A line for each system, with bars from its lowest F1 to its highest."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4), dpi=120, layout="constrained")
    axes = figure.subplots()
    for system, all_points in _by_system(comparison).items():
        if points := [point for point in all_points if point.by_seed]:
            sizes = [point.size for point in points]
            (line,) = axes.plot(sizes, [point.mean.f1 for point in points], marker="o", label=system)
            lows, highs = zip(*(point.f1_range for point in points), strict=True)
            axes.vlines(sizes, lows, highs, color=line.get_color(), alpha=0.6)
    axes.set(xlabel=f"{comparison.varied} documents", ylabel=f"F1 on {comparison.scored_on}")
    axes.locator_params("x", integer=True, min_n_ticks=1)
    axes.grid(alpha=0.3)
    axes.legend()
    with atomic_write(path) as file:
        figure.savefig(file, format="png")


def _by_system(comparison: Comparison) -> dict[str, list[Point]]:
    by_system: dict[str, list[Point]] = {}
    for point in comparison.points:
        by_system.setdefault(point.system, []).append(point)
    return by_system


def _cells(point: Point) -> list[str]:
    if not point.by_seed:
        return ["–"] * 3
    cells = [f"{score:.1f}" for score in point.mean]
    if len(point.by_seed) > 1:
        cells[-1] += " ({:.1f}–{:.1f})".format(*point.f1_range)
    return cells


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---:"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
