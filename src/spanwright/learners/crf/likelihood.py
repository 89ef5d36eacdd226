"""The gradient of the CRF's loss on one partly labelled sentence.

The loss is log(sum over all paths) - log(sum over the allowed paths, each less its costs).
"""

import numpy as np

from spanwright.kernels import Float32Array, Int32Array, kernel
from spanwright.learners.lattice import Lattice, forward_backward
from spanwright.learners.protocol import UNMARKED
from spanwright.learners.tags import OUTSIDE, opens

# Below this a probability adds nothing worth the time to the count of transitions.
_NEGLIGIBLE = 1e-6


@kernel
def sentence_gradient(
    lattice: Lattice,
    scores: Float32Array,
    tags: Int32Array,
    unmarked_costs: Float32Array,
    miss_cost: float,
    gradient: Float32Array,
    transition_gradient: Float32Array,
) -> None:
    """Write the gradient for the scores, and add to that for the transitions.

    In the sum over all paths, leaving a known entity's token outside earns ``miss_cost``, so the
    model has to find entities with room to spare.
    """
    size, tag_count = len(tags), len(transition_gradient)
    gradient[:size] = 0
    adjusted = scores[:size].copy()
    for token in range(size):
        if tags[token] > OUTSIDE:
            adjusted[token, OUTSIDE] += miss_cost
    forward_backward(lattice, adjusted, False, False)
    _add_expectations(lattice, size, 1.0, gradient, transition_gradient)

    complete = unmarked_costs.min() == np.inf
    for token in range(size):
        complete &= tags[token] >= OUTSIDE or tags[token] == UNMARKED
    if complete:
        for token in range(size):
            gradient[token, max(tags[token], OUTSIDE)] -= 1
            if token:
                transition_gradient[max(tags[token - 1], OUTSIDE), max(tags[token], OUTSIDE)] -= 1
        return

    for token in range(size):
        if tags[token] >= OUTSIDE:
            adjusted[token] = -np.inf
            adjusted[token, tags[token]] = 0
        elif tags[token] == UNMARKED:
            for tag in range(1, tag_count):
                cost = unmarked_costs[(tag - 1) // 4]
                if opens(tag) or cost == np.inf:
                    adjusted[token, tag] -= cost
    forward_backward(lattice, adjusted, False, False)
    _add_expectations(lattice, size, -1.0, gradient, transition_gradient)


@kernel
def _add_expectations(
    lattice: Lattice, size: int, sign: float, tags: Float32Array, transitions: Float32Array
) -> None:
    _, steps, _, potentials, forward, backward, _, totals, shrinks = lattice
    for token in range(size):
        for tag in range(len(transitions)):
            share = forward[token, tag] / totals[token]
            probability = share * backward[token, tag]
            tags[token, tag] += sign * probability
            if probability > _NEGLIGIBLE and token + 1 < size:
                share = np.float32(sign * share / shrinks[token])
                for after in range(len(transitions)):
                    ahead = potentials[token + 1, after] * backward[token + 1, after]
                    transitions[tag, after] += share * (steps[tag, after] * ahead)
