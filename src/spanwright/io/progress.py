"""How long work tells its caller where it stands."""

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
        for done, item in enumerate(items):
            self.tell(step, done, len(items))
            yield item
        if items:
            self.tell(step, len(items), len(items))

    def tell(self, step: str, done: int, total: int) -> None:
        if self.listener:
            self.listener(self.prefix + step, done, total)

    def within(self, part: str) -> "Progress":
        return Progress(self.listener, f"{self.prefix}{part}: ")
