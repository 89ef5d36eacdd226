"""A share of the documents, where all of them would take too long."""

from collections.abc import Sequence

import numpy as np

from spanwright.training.corpus import Reading


def sample_of(readings: Sequence[Reading], tokens: float, random: np.random.Generator) -> list[Reading]:
    """Whole documents, drawn until they have so many tokens."""
    order = random.permutation(len(readings))
    sizes = np.cumsum([len(readings[index].tokens) for index in order])
    return [readings[index] for index in order[: sizes.searchsorted(tokens) + 1]]
