"""Running out of memory, told in time and in plain words."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from spanwright.errors import UsageError

# The export needs the most: the weights in PyTorch, in the graph, and in int8.
_BYTES_PER_WEIGHT, _BYTES_BESIDE = 12, 1_000_000_000
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
_ADVICE = (
    "Close other programs and run the same command again: training goes on from its checkpoint, if it has "
    "one. Or choose a smaller encoder with --set learner.encoder=NAME."
)


def check_memory(encoder: str, weights: int) -> None:
    """Refuse an encoder that will not fit. A process that the kernel kills for its size cannot say why."""
    import psutil

    free = psutil.virtual_memory().available
    if _CONTAINER_LIMIT.is_file() and (limit := _CONTAINER_LIMIT.read_text().strip()).isdigit():
        free = min(free, int(limit) - psutil.Process().memory_info().rss)
    needed = weights * _BYTES_PER_WEIGHT + _BYTES_BESIDE
    if needed > free:
        raise UsageError(
            f"Training {encoder} takes about {needed / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB is "
            f"free. {_ADVICE}"
        )


@contextmanager
def explaining_lack_of_memory() -> Iterator[None]:
    """Turn a failed allocation into advice."""
    import torch

    try:
        yield
    except (MemoryError, torch.OutOfMemoryError):
        raise UsageError(f"The transformer ran out of memory. {_ADVICE}") from None
    except RuntimeError as error:  # PyTorch's allocator for the CPU has no error type of its own
        error.add_note(f"If that is a lack of memory: {_ADVICE}")
        raise
