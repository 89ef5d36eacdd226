"""Reporting the progress of long work to a listener. The command line draws it, in ``cli/display.py``."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

Item = TypeVar("Item")
# Called with a step's name, the work done and the work in all.
Listener = Callable[[str, int, int], None]


@dataclass(frozen=True)
class Progress:
    listener: Listener | None = None
    prefix: str = ""

    def track(self, items: Sequence[Item], step: str) -> Iterator[Item]:
        """Yield the items, and report each as done when the next is asked for."""
        for done, item in enumerate(items):
            self.tell(step, done, len(items))
            yield item
        if items:
            self.tell(step, len(items), len(items))

    def tell(self, step: str, done: int, total: int) -> None:
        if self.listener:
            self.listener(self.prefix + step, done, total)

    def within(self, part: str) -> "Progress":
        """Return a reporter that puts ``part`` before the name of each step."""
        return Progress(self.listener, f"{self.prefix}{part}: ")
