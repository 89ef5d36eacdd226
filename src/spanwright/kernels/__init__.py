"""What every compiled routine shares: the decorator, array types and a stable hash."""

import zlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numba import config
from numpy.typing import NDArray

from spanwright.kernels.compiler import Kernel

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
    return cast(Function, function if config.DISABLE_JIT else Kernel(function, nogil=True, _nrt=True))


def inner_kernel(function: Function) -> Function:
    """Compile a step of a kernel's hot loop into its caller. It cannot make or return an array.

    In return it counts no references to its arrays, which would cost more than a short step does.
    """
    return cast(Function, function if config.DISABLE_JIT else Kernel(function, forceinline=True, _nrt=False))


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
