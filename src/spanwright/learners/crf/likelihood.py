"""The gradient of the CRF's loss on one partly labelled sentence.

The loss is log(sum over all paths) - log(sum over the allowed paths, each less its costs).
"""

import numpy as np

from spanwright.kernels import Float32Array, Int32Array, kernel
from spanwright.kernels.simd import LANES, aligned, any_above, load, store, zeros
from spanwright.learners.lattice import Lattice, forward_backward
from spanwright.learners.protocol import UNMARKED
from spanwright.learners.tags import OUTSIDE, opens

# Below this a probability adds nothing worth the time to the count of transitions.
_NEGLIGIBLE = 1e-4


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

    A label that costs nothing is one that the text is silent about. Both sums leave it out wherever the tag
    is not known, so it is neither taught nor untaught there. Allowed freely, it would be the easiest way
    to explain all the unmarked text.
    """
    size, tag_count = len(tags), len(transition_gradient)
    gradient[:size] = 0
    adjusted = scores[:size].copy()
    for token in range(size):
        if tags[token] > OUTSIDE:
            adjusted[token, OUTSIDE] += miss_cost
    for label in range(len(unmarked_costs)):
        for token in range(size if unmarked_costs[label] == 0 else 0):
            if tags[token] < OUTSIDE:
                adjusted[token, 1 + 4 * label : 5 + 4 * label] = -np.inf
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

    costs = np.zeros(tag_count, np.float32)
    for tag in range(1, tag_count):
        cost = unmarked_costs[(tag - 1) // 4]
        costs[tag] = cost if opens(tag) or cost == np.inf else 0
    for token in range(size):
        if tags[token] >= OUTSIDE:
            adjusted[token] = -np.inf
            adjusted[token, tags[token]] = 0
        elif tags[token] == UNMARKED:
            for tag in range(tag_count):
                adjusted[token, tag] -= costs[tag]
    forward_backward(lattice, adjusted, False, False)
    _add_expectations(lattice, size, -1.0, gradient, transition_gradient)


@kernel
def _add_expectations(
    lattice: Lattice, size: int, sign: float, tags: Float32Array, transitions: Float32Array
) -> None:
    """Add the probability of each tag at each token, and the expected count of each transition."""
    count, steps, _, potentials, forward, backward, _, totals, shrinks = lattice
    width = forward.shape[1]
    pairs, probabilities = aligned(count, width, np.float32), aligned(1, width, np.float32)
    used = np.zeros(count, np.bool_)
    for token in range(size):
        scale = np.float32(1) / totals[token]
        for column in range(0, width, LANES):
            through = load(forward, token, column) * load(backward, token, column) * scale
            store(through, probabilities, 0, column)
            if token + 1 == size or not any_above(through, _NEGLIGIBLE):
                continue
            for tag in range(column, min(column + LANES, count)):
                if probabilities[0, np.uint32(tag)] > _NEGLIGIBLE:
                    share = forward[token, tag] * scale / shrinks[token]
                    for after in range(0, width, LANES):
                        ahead = load(potentials, token + 1, after) * load(backward, token + 1, after)
                        before = load(pairs, tag, after) if used[tag] else zeros()
                        store(before + ahead * share, pairs, tag, after)
                    used[tag] = True
        for tag in range(count):
            tags[token, tag] += np.float32(sign) * probabilities[0, tag]
    for tag in range(count):
        for after in range(count if used[tag] else 0):
            transitions[tag, after] += np.float32(sign) * pairs[tag, after] * steps[tag, after]
