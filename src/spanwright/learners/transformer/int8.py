"""Multiplying by a frozen matrix in int8, forward and backward. VNNI does that four times as fast."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from spanwright.kernels import Float32Array, Int32Array, kernel


def is_fast() -> bool:
    """Whether the processor has VNNI. Without it, PyTorch multiplies int8 in a plain loop."""
    return bool(torch.cpu.get_capabilities().get("avx512_vnni"))


class Int8Linear:
    """A frozen linear layer in int8.

    ``smoothing`` scales the inputs before they are rounded, and the matrix makes up for it.
    """

    def __init__(self, weight: Tensor, bias: Tensor, smoothing: Tensor) -> None:
        self.bias, self.smoothing = bias.numpy(), smoothing.numpy()
        self.matrix, self.scales = rounded_rows(weight, 1 / self.smoothing)

    def __call__(self, rows: Tensor) -> Tensor:
        product: Tensor = _Product.apply(rows, self)  # type: ignore[no-untyped-call]
        return product


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, layer: Int8Linear) -> Tensor:
        context.layer = layer
        return _multiply(rows, layer.smoothing, layer.matrix.T, layer.scales, layer.bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        layer = context.layer
        no_bias = np.zeros_like(layer.smoothing)
        return _multiply(gradient, layer.scales, layer.matrix, layer.smoothing, no_bias), None


def _multiply(
    rows: Tensor, before: Float32Array, matrix: Tensor, after: Float32Array, bias: Float32Array
) -> Tensor:
    """(rows * before) @ matrix * after + bias"""
    rounded, scales = rounded_rows(rows, before)
    sums = torch._int_mm(rounded, matrix).numpy()  # private, so pyproject.toml bounds the version
    _restore(sums, scales, after, bias)
    return torch.from_numpy(sums.view(np.float32))


def rounded_rows(rows: Tensor, factors: Float32Array) -> tuple[Tensor, Float32Array]:
    """``rows * factors`` in int8, and for each row the scale that restores it."""
    rounded, scales = torch.empty(rows.shape, dtype=torch.int8), np.empty(len(rows), np.float32)
    _round(rows.detach().contiguous().numpy(), factors, rounded.numpy(), scales)
    return rounded, scales


@kernel
def _round(
    rows: Float32Array, factors: Float32Array, rounded: NDArray[np.int8], scales: Float32Array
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
        scales[row] = max(largest.view(np.float32)[0], 1e-20) / 127
        inverse = np.float32(1) / scales[row]
        for column in range(len(scaled)):
            rounded[row, column] = np.int32(np.rint(scaled[column] * inverse))


@kernel
def _restore(sums: Int32Array, scales: Float32Array, factors: Float32Array, bias: Float32Array) -> None:
    """In place: the integers are replaced by floats."""
    floats, restored = sums.view(np.float32), np.empty(len(factors), np.float32)
    for row in range(len(sums)):
        scale = scales[row]
        for column in range(len(factors)):
            restored[column] = np.float32(sums[row, column]) * scale * factors[column] + bias[column]
        for column in range(len(factors)):
            floats[row, column] = restored[column]
