"""The result of a batch of work, and the event by which a run reports it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from spanwright.errors import InputError


@dataclass
class BatchResult:
    data: bytes = b""
    documents: int = 0
    characters: int = 0
    errors: list[str] = field(default_factory=list)
    withheld: list[str] = field(default_factory=list)
    storage_faults: int = 0  # How many of the errors lie with the storage, and may pass.
    adjusted: dict[str, int] = field(default_factory=dict)  # For the closing warning, as in a Tally.
    counts: dict[str, int] = field(default_factory=dict)  # Whatever else the work adds up.
    files: dict[str, str] = field(default_factory=dict)  # Those it left in the work folder, with digests.

    def notes(self) -> dict[str, Any]:
        """Return all but the data, for storing as JSON."""
        return {name: value for name, value in vars(self).items() if value and name != "data"}

    def add(self, other: "BatchResult") -> None:
        """Add another result's figures and errors to this one."""
        self.documents += other.documents
        self.characters += other.characters
        self.errors += other.errors
        self.storage_faults += other.storage_faults
        self.adjusted = dict(Counter(self.adjusted) + Counter(other.adjusted))


class NothingDone(InputError):
    """Every input failed, and each has been named. No empty output takes the place of a file."""


class ProgressEvent(NamedTuple):
    result: BatchResult
    size: int  # The bytes of input that it stands for.
    is_reused: bool  # An earlier run did it.


Observer = Callable[[ProgressEvent], None]
