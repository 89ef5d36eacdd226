"""Multiplying by a frozen matrix in int8, forward and backward.

That is twice as fast as float32 with AVX2, and four times or more with VNNI. oneDNN's operators for it
are not documented, so pyproject.toml bounds PyTorch's version.
"""

from functools import cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from spanwright.kernels import Float32Array, kernel

_LARGEST = 127
_ZERO = 128  # of the unsigned bytes in which oneDNN takes its rows


def is_fast() -> bool:
    """Whether oneDNN has fast code for this processor."""
    has_onednn = torch.backends.mkldnn.is_available()  # type: ignore[no-untyped-call]
    return bool(has_onednn and torch.cpu.get_capabilities().get("avx2"))


class Int8Linear:
    """A frozen linear layer in int8.

    ``smoothing`` scales the inputs before they are rounded, and the matrix makes up for it.
    """

    def __init__(self, weight: Tensor, bias: Tensor, smoothing: Tensor) -> None:
        self.bias, self.smoothing = bias.numpy(), smoothing.numpy()
        matrix, self.scales = rounded_rows(weight, 1 / self.smoothing, _largest_weight())
        self.matrix, self.transposed = _PackedMatrix(matrix), _PackedMatrix(matrix.T)

    def __call__(self, rows: Tensor) -> Tensor:
        product: Tensor = _Product.apply(rows, self)  # type: ignore[no-untyped-call]
        return product


class _PackedMatrix:
    """An int8 matrix of (outputs, inputs), laid out as oneDNN reads it fastest."""

    def __init__(self, matrix: Tensor) -> None:
        self._packed = torch.ops.onednn.qlinear_prepack(matrix.contiguous(), None)
        self._ones, self._zeros = torch.ones(len(matrix)), torch.zeros(len(matrix), dtype=torch.int64)

    def times(self, rows: Tensor) -> Tensor:
        """``rows @ matrix.T`` in float32, for int8 ``rows``, which are used up."""
        unsigned = rows.view(torch.uint8).bitwise_xor_(_ZERO)
        operands = unsigned, 1.0, _ZERO, self._packed, self._ones, self._zeros
        sums: Tensor = torch.ops.onednn.qlinear_pointwise(
            *operands, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return sums


@cache
def _largest_weight() -> int:
    """Without VNNI, pairs of products are added in 16 bits, which leaves the weights only 7."""
    full = torch.full((64, 64), _LARGEST, dtype=torch.int8)
    is_exact = (_PackedMatrix(full).times(full.clone()) == 64 * _LARGEST**2).all()
    return _LARGEST if is_exact else _LARGEST // 2


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, layer: Int8Linear) -> Tensor:
        context.layer = layer
        return _multiply(rows, layer.smoothing, layer.matrix, layer.scales, layer.bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        layer = context.layer
        no_bias = np.zeros_like(layer.smoothing)
        return _multiply(gradient, layer.scales, layer.transposed, layer.smoothing, no_bias), None


def _multiply(
    rows: Tensor, before: Float32Array, matrix: _PackedMatrix, after: Float32Array, bias: Float32Array
) -> Tensor:
    """(rows * before) @ matrix.T * after + bias"""
    rounded, scales = rounded_rows(rows, before)
    sums = matrix.times(rounded)
    _restore(sums.numpy(), scales, after, bias)
    return sums


def rounded_rows(rows: Tensor, factors: Float32Array, limit: int = _LARGEST) -> tuple[Tensor, Float32Array]:
    """``rows * factors`` in int8, none beyond ``limit``, and for each row the scale that restores it."""
    rounded, scales = torch.empty(rows.shape, dtype=torch.int8), np.empty(len(rows), np.float32)
    _round(rows.detach().contiguous().numpy(), factors, limit, rounded.numpy(), scales)
    return rounded, scales


@kernel
def _round(
    rows: Float32Array, factors: Float32Array, limit: int, rounded: NDArray[np.int8], scales: Float32Array
) -> None:
    scaled = np.empty(len(factors), np.float32)
    bits = scaled.view(np.int32)  # without the sign these sort as the floats do, and compare faster
    largest = np.empty(1, np.int32)
    for row in range(len(rows)):
        for column in range(len(scaled)):
            scaled[column] = rows[row, column] * factors[column]
        most = np.int32(1 << 23)
        for column in range(len(scaled)):
            most = max(most, np.int32(bits[column] & 0x7FFFFFFF))
        largest[0] = most
        scales[row] = max(largest.view(np.float32)[0], 1e-20) / limit
        inverse = np.float32(1) / scales[row]
        for column in range(len(scaled)):
            rounded[row, column] = np.int32(np.rint(scaled[column] * inverse))


@kernel
def _restore(sums: Float32Array, scales: Float32Array, factors: Float32Array, bias: Float32Array) -> None:
    for row in range(len(sums)):
        scale = scales[row]
        for column in range(len(factors)):
            sums[row, column] = sums[row, column] * scale * factors[column] + bias[column]
