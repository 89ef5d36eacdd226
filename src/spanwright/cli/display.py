"""Progress bars and tables."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.console import Console

if TYPE_CHECKING:
    from spanwright.io.progress import Listener


def console(*, stderr: bool) -> Console:
    """Markup is off, so brackets in the user's labels and text stay as they are."""
    terminal = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not terminal.is_terminal:
        terminal.width = 200
    return terminal


@contextmanager
def progress_bars() -> Iterator["Listener"]:
    """One bar for the current step on a terminal, and one line for each step anywhere else."""
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    messages = console(stderr=True)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
    )
    with Progress(*columns, console=messages, transient=True, disable=not messages.is_terminal) as bars:
        task = bars.add_task("Starting", total=None)

        def show(step: str, done: int, total: int) -> None:
            if not messages.is_terminal and step != bars.tasks[0].description:
                messages.print(step)
            bars.update(task, description=step, completed=done, total=total)

        yield show


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]], *, stderr: bool) -> None:
    """The first column is text and the others are figures. Floats get one decimal, and None a dash."""
    from rich.box import SIMPLE_HEAD
    from rich.table import Table

    table = Table(box=SIMPLE_HEAD, pad_edge=False)
    for index, name in enumerate(header):
        table.add_column(name, justify="right" if index else "left", overflow="fold")
    for row in rows:
        table.add_row(
            *(
                "-" if cell is None else f"{cell:.1f}" if isinstance(cell, float) else str(cell)
                for cell in row
            )
        )
    target = console(stderr=stderr)
    target.print(title, style="bold")
    target.print(table)
