"""What every compiled routine shares: the decorator, array types and a stable hash."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Int32Array = NDArray[np.int32]
Int16Array = NDArray[np.int16]
Int64Array = NDArray[np.int64]
Float32Array = NDArray[np.float32]
Float64Array = NDArray[np.float64]
UInt8Array = NDArray[np.uint8]
BoolArray = NDArray[np.bool_]
Tensors = dict[str, NDArray[Any]]

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, keep the machine code on disk, and let other threads run meanwhile."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # no folder can be written, so each process compiles for itself
        compiled.enable_caching()
    return cast(Function, compiled)


def inner_kernel(function: Function) -> Function:
    """Compile a step of a kernel's hot loop into its caller. It cannot make or return an array.

    In return it counts no references to its arrays, which would cost more than a short step does.
    Numba's option for that, ``_nrt``, is private, so pyproject.toml bounds its version.
    """
    return cast(Function, numba.njit(error_model="numpy", forceinline=True, _nrt=False)(function))


@kernel
def mix(key: int, value: int) -> int:
    """Extend a 64-bit hash by one value. Saved models depend on this exact function."""
    key = (key + value + 1) * 0x2545F4914F6CDD1D
    return key ^ ((key >> 32) & 0xFFFFFFFF)


@kernel
def indexes_of(flags: BoolArray) -> Int32Array:
    """``np.flatnonzero`` without a branch, which the processor would often guess wrong."""
    indexes, count = np.empty(len(flags) + 1, np.int32), np.uint64(0)
    for index in range(len(flags)):
        indexes[count] = index
        count += np.uint64(flags[index])
    return indexes[:count]


def text_key(text: str) -> int:
    """A positive 31-bit hash of a string that is the same in every process."""
    return zlib.crc32(text.encode("utf-8", "surrogatepass")) >> 1 or 1
