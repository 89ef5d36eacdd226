"""The progress display, messages and tables."""

import logging
import os
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich.box import SIMPLE_HEAD
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Column, Table

_SECONDS_ON_A_TERMINAL, _SECONDS_IN_A_LOG = 0.2, 10


def console(*, stderr: bool) -> Console:
    """Make a console without markup, so that brackets in the user's labels and text stay as they are."""
    terminal = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not terminal.is_terminal:
        terminal.width = 200
    return terminal


def print_message(message: str) -> None:
    """Write a line to standard error, above the progress bar. ``typer.echo`` would write over the bar."""
    if sys.stderr:
        print(message, file=sys.stderr, flush=True)


class _FirstMessage(logging.Handler):
    """Prints the first record alone, and none in a forked worker."""

    def __init__(self) -> None:
        super().__init__()
        self._speaker: int | None = os.getpid()

    def emit(self, record: logging.LogRecord) -> None:
        if self._speaker == os.getpid():
            self._speaker = None
            print_message(record.getMessage())


def announce_compiling() -> None:
    """Say once that kernels are being compiled, if any are. The library only logs it."""
    log = logging.getLogger("spanwright.kernels")
    log.handlers, log.propagate = [_FirstMessage()], False
    log.setLevel(logging.INFO)


class ProgressDisplay:
    """One bar on a terminal, and a line now and then anywhere else. It is a ``Listener``."""

    def __init__(self, bars: Progress) -> None:
        self._bars = bars
        self._shown = time.monotonic()
        bars.add_task("Starting", total=None, status="")

    def __call__(self, step: str, done: int, total: int) -> None:
        is_new = step != self._bars.tasks[0].description
        if is_new and self._bars.disable:
            print_message(step)
            self._begin(step, done, total)
        elif is_new or self.is_due():
            self.show(step, done, total, f"{done:,} of {total:,}")

    def is_due(self) -> bool:
        """Whether enough time has passed to show something new."""
        wait = _SECONDS_IN_A_LOG if self._bars.disable else _SECONDS_ON_A_TERMINAL
        return time.monotonic() - self._shown > wait

    def show(self, step: str, done: int, total: int | None, status: str) -> None:
        """Show ``status``, and add the share done and the time left if ``total`` is known."""
        if step != self._bars.tasks[0].description:
            self._begin(step, done, total)
        [task] = self._bars.tasks
        self._bars.update(task.id, completed=done, total=total)
        if total and done < total and task.time_remaining:
            status += f", {100 * done // total}% done, {duration(task.time_remaining)} left"
        self._bars.update(task.id, status=status, refresh=True)
        if self._bars.disable:
            print_message(f"{step}: {status}")
        self._shown = time.monotonic()

    def _begin(self, step: str, done: int, total: int | None) -> None:
        """Start a new bar, so that the time left is estimated from this step alone."""
        self._bars.remove_task(self._bars.task_ids[0])
        self._bars.add_task(step, completed=done, total=total, status="")
        self._shown = time.monotonic()


@contextmanager
def progress_bars(*, shares_screen: bool = False, forks: bool = False) -> Iterator[ProgressDisplay]:
    """Show progress on standard error while the block runs.

    No bar is drawn if the output ``shares_screen`` with it. If the block ``forks``, no thread redraws the
    bar, since a child would inherit that thread's lock.
    """
    messages = console(stderr=True)
    messages.soft_wrap = True  # A path in a message stays on one line, to be copied.
    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=20),
        TimeElapsedColumn(),
        TextColumn("{task.fields[status]}", markup=False, table_column=Column(no_wrap=False)),
        console=messages,
        auto_refresh=not forks,
        speed_estimate_period=300,
        transient=True,
        redirect_stdout=False,
        disable=shares_screen or not messages.is_interactive,
    ) as bars:
        yield ProgressDisplay(bars)


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]], *, stderr: bool) -> None:
    """Print a column of text and columns of figures. Floats get one decimal, and None a dash."""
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
