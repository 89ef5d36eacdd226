"""Counting the documents and failures of a run, for the progress display and a closing line."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import typer

from spanwright.batch.results import NothingDone, ProgressEvent
from spanwright.cli.display import ProgressDisplay, duration, print_message, progress_bars


class Meter:
    """An observer that names each failure at once, and passes the counts and the rate to the display."""

    def __init__(self, verb: str, inputs: Sequence[Path], display: ProgressDisplay) -> None:
        self._verb, self._inputs, self._display = verb, inputs, display
        self._started = time.monotonic()
        self._documents = self._reused = self._failed = self._characters = self._size = 0

    def __call__(self, event: ProgressEvent) -> None:
        result = event.result
        for kind, messages in (("Error", result.errors), ("Withheld", result.withheld)):
            for message in messages:
                print_message(f"{kind}: {message}")
        self._documents += result.documents
        self._failed += len(result.errors)
        self._size += event.size
        if event.is_reused:
            self._reused += result.documents
        else:
            self._characters += result.characters
        if self._display.is_due():
            step = "Checked" if event.is_reused else self._verb
            status = self._count() if event.is_reused else f"{self._count()}, {self._rate()}"
            self._display.show(step, self._size, self._total, status)

    def summary(self) -> str:
        seconds = self._seconds()
        line = f"{self._verb} {self._count()}"
        if self._reused:
            line += f", {self._reused:,} of them in an earlier run,"
        line += f" in {duration(seconds)}"
        if fresh := self._documents - self._reused:
            line += f": {fresh / seconds:,.{0 if fresh > 10 * seconds else 2}f} documents and {self._rate()}"
        return line + (f". Failed: {self._failed:,}." if self._failed else ".")

    def exit(self) -> None:
        """End the command with status 1 if a document failed."""
        if self._failed:
            raise typer.Exit(1)

    def _seconds(self) -> float:
        return max(time.monotonic() - self._started, 0.001)

    def _count(self) -> str:
        return f"{self._documents:,} document{'s' * (self._documents != 1)}"

    def _rate(self) -> str:
        return f"{self._characters / self._seconds():,.0f} characters a second"

    @cached_property
    def _total(self) -> int | None:
        from spanwright.batch.work import total_size

        return total_size(self._inputs)


@contextmanager
def metered(verb: str, inputs: Sequence[Path], *, to_stdout: bool = False) -> Iterator[Meter]:
    """Show the progress of a run over ``inputs``, and sum it up in one line if it ends well."""
    with progress_bars(shares_screen=to_stdout and sys.stdout.isatty(), forks=True) as display:
        meter = Meter(verb, inputs, display)
        try:
            yield meter
        except NothingDone:
            raise typer.Exit(1) from None
    print_message(meter.summary())
