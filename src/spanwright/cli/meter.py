"""Progress, rate and failures of a run over many documents."""

import shutil
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import typer

from spanwright.batch.results import NothingDone, ProgressEvent

_SECONDS_ON_A_TERMINAL, _SECONDS_IN_A_LOG = 0.2, 10
_ERASE_LINE = "\x1b[K"


class Meter:
    """An observer that keeps one line up to date on a terminal, and writes one now and then to a log."""

    def __init__(self, inputs: Sequence[Path], is_live: bool) -> None:
        self._inputs, self._is_live = inputs, is_live
        self._started = self._shown = time.monotonic()
        self._documents = self._reused = self._failed = self._characters = self._size = 0
        self._first: tuple[float, int] | None = None  # The time and size when start-up was over.

    def __call__(self, step: ProgressEvent) -> None:
        outcome = step.outcome
        for kind, messages in (("Error", outcome.errors), ("Withheld", outcome.withheld)):
            for message in messages:
                self.erase()
                typer.echo(f"{kind}: {message}", err=True)
        self._documents += outcome.documents
        self._failed += len(outcome.errors)
        self._size += step.size
        if step.is_reused:
            self._reused += outcome.documents
        else:
            self._first = self._first or (time.monotonic(), self._size)
            self._characters += outcome.characters
        if time.monotonic() - self._shown > (_SECONDS_ON_A_TERMINAL if self._is_live else _SECONDS_IN_A_LOG):
            self._show()

    def summary(self, verb: str) -> str:
        seconds = self._seconds()
        line = f"{verb} {self._count()}"
        if self._reused:
            line += f", {self._reused:,} of them in an earlier run,"
        line += f" in {_duration(seconds)}"
        if fresh := self._documents - self._reused:
            line += f": {fresh / seconds:,.{0 if fresh > 10 * seconds else 2}f} documents and {self._rate()}"
        return line + (f". Failed: {self._failed:,}." if self._failed else ".")

    def erase(self) -> None:
        if self._is_live:
            typer.echo(_ERASE_LINE, err=True, nl=False)

    def exit(self) -> None:
        if self._failed:
            raise typer.Exit(1)

    def _show(self) -> None:
        line = (
            f"{self._count()}, {self._rate()}{self._outlook()}" if self._first else f"{self._count()} checked"
        )
        if self._is_live:
            # The cursor waits at the line's start, so that a warning is written over it.
            line = line[: shutil.get_terminal_size().columns - 1] + _ERASE_LINE + "\r"
        typer.echo(line, err=True, nl=not self._is_live)
        self._shown = time.monotonic()

    def _seconds(self) -> float:
        return max(time.monotonic() - self._started, 0.001)

    def _count(self) -> str:
        return f"{self._documents:,} document{'s' * (self._documents != 1)}"

    def _rate(self) -> str:
        return f"{self._characters / self._seconds():,.0f} characters a second"

    def _outlook(self) -> str:
        if not (self._first and self._total and self._first[1] < self._size < self._total):
            return ""
        since, size = self._first
        left = (time.monotonic() - since) * (self._total - self._size) / (self._size - size)
        return f", {100 * self._size // self._total}% done, {_duration(left)} left"

    @cached_property
    def _total(self) -> int | None:
        from spanwright.batch.work import total_size

        return total_size(self._inputs)


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


@contextmanager
def metered(verb: str, inputs: Sequence[Path], *, to_stdout: bool = False) -> Iterator[Meter]:
    """A run that ends well is summed up in one line."""
    shares_the_screen = to_stdout and sys.stdout.isatty()
    meter = Meter(inputs, is_live=sys.stderr is not None and sys.stderr.isatty() and not shares_the_screen)
    try:
        yield meter
    except NothingDone:
        raise typer.Exit(1) from None
    finally:
        meter.erase()
    typer.echo(meter.summary(verb), err=True)
