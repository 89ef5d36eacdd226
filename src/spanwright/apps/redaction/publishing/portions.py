"""How publishing goes over all results again, without knowing where they are kept or who does the work."""

from collections.abc import Callable, Iterable
from typing import Protocol, TypeVar

from spanwright.apps.redaction.files.results import FileResult

Value = TypeVar("Value")


class PortionMap(Protocol):
    def __call__(self, function: Callable[[FileResult], Value], /) -> Iterable[Value]:
        """Give what a function makes of each file or portion, in order. It may run in another process."""
