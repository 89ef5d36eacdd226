"""Arrays of several parts in one flat table, as safetensors holds them."""

from spanwright.kernels import Tensors


def with_prefix(part: str, tensors: Tensors) -> Tensors:
    return {f"{part}/{name}": array for name, array in tensors.items()}


def without_prefix(part: str, tensors: Tensors) -> Tensors:
    """Only the arrays of that part."""
    prefix = f"{part}/"
    return {name.removeprefix(prefix): array for name, array in tensors.items() if name.startswith(prefix)}
