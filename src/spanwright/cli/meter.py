"""Progress, rate and failures of a run over many documents."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cached_property
from pathlib import Path

import typer
from rich.live import Live
from rich.text import Text

from spanwright.batch.outcome import NothingDone, Step
from spanwright.cli.display import console

_SECONDS_ON_A_TERMINAL, _SECONDS_IN_A_LOG = 0.2, 10


class Meter:
    """An observer that keeps one line up to date on a terminal, and writes one now and then to a log."""

    def __init__(self, verb: str, inputs: Sequence[Path], live: Live | None) -> None:
        self._verb, self._inputs, self._live = verb, inputs, live
        self._started = self._shown = time.monotonic()
        self._documents = self._reused = self._failed = self._characters = self._size = 0
        self._first: tuple[float, int] | None = None  # The time and size when start-up was over.

    def __call__(self, step: Step) -> None:
        outcome = step.outcome
        for kind, messages in (("Error", outcome.errors), ("Withheld", outcome.withheld)):
            for message in messages:
                typer.echo(f"{kind}: {message}", err=True)
        self._documents += outcome.documents
        self._failed += len(outcome.errors)
        self._size += step.size
        if step.is_reused:
            self._reused += outcome.documents
        else:
            self._first = self._first or (time.monotonic(), self._size)
            self._characters += outcome.characters
        if time.monotonic() - self._shown > (_SECONDS_ON_A_TERMINAL if self._live else _SECONDS_IN_A_LOG):
            line = self.describe() + self._outlook()
            if self._live:
                self._live.update(Text(line), refresh=True)
            else:
                typer.echo(line, err=True)
            self._shown = time.monotonic()

    def describe(self) -> str:
        seconds = max(time.monotonic() - self._started, 0.001)
        line = f"{self._verb} {self._documents:,} document{'s' * (self._documents != 1)}"
        if self._reused:
            line += f", {self._reused:,} of them in an earlier run,"
        line += f" in {_duration(seconds)}"
        if fresh := self._documents - self._reused:
            line += f": {fresh / seconds:,.{0 if fresh > 10 * seconds else 2}f} documents"
            line += f" and {self._characters / seconds:,.0f} characters a second"
        return line + (f". Failed: {self._failed:,}." if self._failed else ".")

    def exit(self) -> None:
        if self._failed:
            raise typer.Exit(1)

    def _outlook(self) -> str:
        if not (self._first and self._total and self._first[1] < self._size < self._total):
            return ""
        rate = (self._size - self._first[1]) / (time.monotonic() - self._first[0])
        left = (self._total - self._size) / rate
        return f" {100 * self._size // self._total}% done, about {_duration(left)} left."

    @cached_property
    def _total(self) -> int | None:
        from spanwright.batch.pieces import total_size

        return total_size(self._inputs)


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


@contextmanager
def metered(verb: str, inputs: Sequence[Path], *, to_stdout: bool = False) -> Iterator[Meter]:
    """A run that ends well is summed up in one line."""
    messages = console(stderr=True)
    is_live = messages.is_terminal and not (to_stdout and sys.stdout.isatty())
    # It has no thread to refresh it, since workers are forked meanwhile.
    live = Live(console=messages, auto_refresh=False, transient=True, redirect_stdout=False)
    meter = Meter(verb, inputs, live if is_live else None)
    try:
        with live if is_live else nullcontext():
            yield meter
    except NothingDone:
        raise typer.Exit(1) from None
    typer.echo(meter.describe(), err=True)
