"""Characters that a model reads as others, one for one, so that offsets stay as they are."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

_CODEC = "utf-32-le", "surrogatepass"


@dataclass(frozen=True)
class Folding:
    """Reads each character of ``old`` as the one in its place in ``new``."""

    old: str = ""
    new: str = ""

    @classmethod
    def of(cls, table: Mapping[int, int]) -> Self:
        return cls("".join(map(chr, table)), "".join(map(chr, table.values())))

    def __call__(self, text: str) -> str:
        # This is several times faster than str.translate.
        return self._table.take(_units(text)).tobytes().decode(*_CODEC) if self.old else text

    @cached_property
    def _table(self) -> NDArray[np.uint32]:
        table = np.arange(sys.maxunicode + 1, dtype="<u4")
        table[_units(self.old)] = _units(self.new)
        return table


def _units(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode(*_CODEC), "<u4")
