"""Fine-tuning that is cheap on a CPU: each matrix is frozen, and learns a change of low rank (LoRA).

A frozen matrix needs no gradient, and can be held in int8.
"""

from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor, nn

from spanwright.learners.transformer.int8 import Int8Linear


class AdaptedLinear(nn.Linear):
    """A frozen matrix with a learnt change of low rank (LoRA).

    ``smoothing`` shrinks the few inputs that are far larger than the rest, which int8 could not hold.
    """

    smoothing: Tensor

    def __init__(self, frozen: nn.Linear, largest_inputs: Tensor, rank: int, in_int8: bool) -> None:
        super().__init__(frozen.in_features, frozen.out_features, device="meta")
        self.weight = frozen.weight
        self.bias = frozen.bias if frozen.bias is not None else _constant(torch.zeros(self.out_features))
        self.register_buffer("smoothing", (largest_inputs / largest_inputs.median()).clamp(min=1) ** -0.6)
        self.down = nn.Parameter(torch.randn(rank, self.in_features) / self.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(self.out_features, rank))
        self._in_int8 = Int8Linear(self.weight, self.bias, self.smoothing) if in_int8 else None

    def forward(self, input: Tensor) -> Tensor:
        rows = input.reshape(-1, self.in_features)
        frozen = self._in_int8(rows) if self._in_int8 else super().forward(rows)
        narrow = rows @ (self.down * self.smoothing).T
        return frozen.addmm_(narrow, self.up.T.to(frozen.dtype)).view(*input.shape[:-1], -1)


class MergedLinear(nn.Module):
    """An adapted matrix in the form that is exported."""

    def __init__(self, adapted: AdaptedLinear) -> None:
        super().__init__()
        self.smoothing, self.bias = _constant(adapted.smoothing), adapted.bias
        self.weight = _constant(
            (adapted.weight / adapted.smoothing + adapted.up @ adapted.down).T.contiguous()
        )

    def forward(self, input: Tensor) -> Tensor:
        return (input * self.smoothing) @ self.weight + self.bias


def adapt(encoder: nn.Module, rank: int, in_int8: bool, read_sample: Callable[[], Tensor]) -> Tensor:
    """Give the encoder's matrices their adapters.

    ``read_sample`` runs the encoder on some text, which shows how large each matrix's inputs are.

    Its result is passed on.
    """
    largest: dict[nn.Module, Tensor] = {}

    def note(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        sizes = inputs[0].abs().flatten(0, -2).amax(0).clamp(min=1e-3)
        largest[layer] = torch.maximum(sizes, largest.get(layer, sizes))

    encoder.requires_grad_(False)
    hooks = [layer.register_forward_pre_hook(note) for _, _, layer in _layers(encoder, nn.Linear)]
    result = read_sample()
    for hook in hooks:
        hook.remove()
    for parent, name, layer in _layers(encoder, nn.Linear):
        if layer in largest:
            setattr(parent, name, AdaptedLinear(layer, largest[layer], rank, in_int8))
    return result


def merge(encoder: nn.Module) -> None:
    for parent, name, layer in _layers(encoder, AdaptedLinear):
        setattr(parent, name, MergedLinear(layer))


def _layers(root: nn.Module, kind: type[nn.Module]) -> Iterator[tuple[nn.Module, str, Any]]:
    for parent in list(root.modules()):
        for name, layer in list(parent.named_children()):
            if type(layer) is kind:
                yield parent, name, layer


def _constant(values: Tensor) -> nn.Parameter:
    return nn.Parameter(values.detach(), requires_grad=False)
