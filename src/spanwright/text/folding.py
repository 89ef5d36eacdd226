"""Characters that a model reads as others, one for one, so that offsets stay as they are."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

_CODEC = "utf-32-le", "surrogatepass"
_SHORT = 40  # From this length on an array is many times faster than str.translate, except for ASCII.


@dataclass(frozen=True)
class Folding:
    """Reads each character of ``old`` as the one in its place in ``new``."""

    old: str = ""
    new: str = ""

    @classmethod
    def of(cls, table: Mapping[int, int]) -> Self:
        return cls("".join(map(chr, table)), "".join(map(chr, table.values())))

    def __call__(self, text: str) -> str:
        if not self.old:
            return text
        if len(text) < _SHORT or text.isascii():
            return text.translate(self._mapping)
        units = _units(text)
        folded = self._changes.take(units, mode="clip")
        folded ^= units
        return folded.tobytes().decode(*_CODEC)

    @cached_property
    def _mapping(self) -> dict[int, int]:
        return str.maketrans(self.old, self.new)

    @cached_property
    def _changes(self) -> NDArray[np.uint32]:
        """The bits that change in each code point. The last entry, 0, stands for all the higher ones."""
        old = _units(self.old)
        changes = np.zeros(int(old.max()) + 2, "<u4")
        changes[old] = old ^ _units(self.new)
        return changes


def _units(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode(*_CODEC), "<u4")
