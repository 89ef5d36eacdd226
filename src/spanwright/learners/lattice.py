"""Inference over BIOES tag sequences, shared by all learners.

``scores`` is (tokens, padded tags) and ``transitions`` is (tags, tags), both in log space.
"""

from typing import Any, NamedTuple

import numpy as np

from spanwright.kernels import Float32Array, Int32Array, inner_kernel, kernel
from spanwright.kernels.simd import (
    LANES,
    aligned,
    any_above,
    largest,
    load,
    load_until,
    maximum,
    store,
    total,
    zeros,
)
from spanwright.learners.tags import (
    BEGIN,
    END,
    INSIDE,
    OUTSIDE,
    SINGLE,
    closes,
    legal_transitions,
    opens,
    tag_at,
)

# No tag that is allowed counts as less likely than this, which keeps float32 from underflowing.
_LOWEST_SCORE = -20.0
# A long text is swept in blocks that fit the cache. Context further off than the margin has no effect,
# and nor has what lies beyond a stretch in which outside leads by so much in all.
_BLOCK, _MARGIN, _DECISIVE_LEAD = 512, 128, 30.0


class Lattice(NamedTuple):
    """Working space for ``forward_backward``. Each row of forward and backward has a scale of its own."""

    tags: int
    steps: Float32Array  # (width, width): exp(transitions) as a share of staying outside, zero where illegal
    steps_back: Float32Array  # the same, transposed
    potentials: Float32Array
    forward: Float32Array
    backward: Float32Array
    ahead: Float32Array  # backward times the potentials, for the last two tokens
    totals: Float32Array  # per token: the sum of forward * backward
    shrinks: Float32Array  # per token: what backward was divided by


@kernel
def new_lattice(transitions: Float32Array, size: int) -> Lattice:
    tags = len(transitions)
    width = -(-tags // LANES) * LANES
    lattice = Lattice(
        tags,
        aligned(width, width, np.float32),
        aligned(width, width, np.float32),
        aligned(size, width, np.float32),
        aligned(size, width, np.float32),
        aligned(size, width, np.float32),
        aligned(2, width, np.float32),
        np.empty(size, np.float32),
        np.empty(size, np.float32),
    )
    lattice.steps[:] = lattice.steps_back[:] = 0
    set_transitions(lattice, transitions, legal_transitions(tags))
    return lattice


@kernel
def set_transitions(lattice: Lattice, transitions: Float32Array, legal: np.ndarray) -> None:
    for before in range(len(legal)):
        for after in range(len(legal)):
            if legal[before, after]:
                step = np.exp(transitions[before, after] - transitions[OUTSIDE, OUTSIDE])
                lattice.steps[before, after] = lattice.steps_back[after, before] = step


@kernel
def forward_backward(lattice: Lattice, scores: Float32Array, cut_before: bool, cut_after: bool) -> None:
    """The forward-backward algorithm. At an end that is cut from a longer text, an entity may be open."""
    tags, _, _, potentials, forward, backward, ahead, _, shrinks = lattice
    size = len(scores)
    if size == 0:
        return
    _write_potentials(scores, tags, potentials)
    forward[0], backward[size - 1], ahead[0], shrinks[:size] = 0, 0, 0, 1
    for tag in range(tags):
        forward[0, tag] = (cut_before or opens(tag)) * potentials[0, tag]
        backward[size - 1, tag] = cut_after or closes(tag)
        ahead[0, tag] = backward[size - 1, tag] * potentials[size - 1, tag]
    if tags <= LANES:  # given as constants, the usual sizes let the compiler unroll every inner loop
        _pass_along(lattice, size, LANES, (LANES - 1) // 4)
    else:
        _pass_along(lattice, size, forward.shape[1], tags // 4)


@inner_kernel
def _pass_along(lattice: Lattice, size: int, width: int, labels: int) -> None:
    """Each direction is a chain of steps that wait for one another, so the two are run side by side."""
    _, steps, steps_back, potentials, forward, backward, ahead, totals, shrinks = lattice
    for token in range(1, size):
        back, turn = size - 1 - token, token & 1
        arrived, left = zeros(), zeros()
        for column in range(0, width, LANES):
            arriving = _times(forward, token - 1, steps, column, labels, END) * load(
                potentials, token, column
            )
            leaving = _times(ahead, 1 - turn, steps_back, column, labels, BEGIN)
            store(arriving, forward, token, column)
            store(leaving, backward, back, column)
            store(leaving * load(potentials, back, column), ahead, turn, column)
            arrived, left = maximum(arriving, arrived), maximum(leaving, left)
        if _has_drifted(arrived):
            _divide(forward, token, largest(arrived), width)
        if _has_drifted(left):
            shrinks[back] = largest(left)
            _divide(backward, back, largest(left), width)
            _divide(ahead, turn, largest(left), width)
    for token in range(size):
        through = zeros()
        for column in range(0, width, LANES):
            through = through + load(forward, token, column) * load(backward, token, column)
        totals[token] = total(through)


@inner_kernel
def _write_potentials(scores: Float32Array, tags: int, potentials: Float32Array) -> None:
    """exp(score) as a share of the token's best. The padding gets zero."""
    for token in range(len(scores)):
        highest = load_until(scores, token, 0, tags)
        for column in range(LANES, tags, LANES):
            highest = maximum(highest, load_until(scores, token, column, tags))
        for column in range(0, tags, LANES):
            store(load_until(scores, token, column, tags) - largest(highest), potentials, token, column)
    for place in range(0, len(scores) * potentials.shape[1], LANES):
        behind = load(potentials, 0, place)
        allowed = maximum(behind * 1e-30 + 1, 0)  # zero for minus infinity, and otherwise one
        store(_exp(maximum(behind, _LOWEST_SCORE)) * allowed, potentials, 0, place)


@inner_kernel
def _exp(lanes: Any) -> Any:
    """For values from ``_LOWEST_SCORE`` to zero: the series of exp(x / 32), squared five times."""
    x = lanes * (1 / 32)
    result = (
        (((((x * (1 / 5040) + 1 / 720) * x + 1 / 120) * x + 1 / 24) * x + 1 / 6) * x + 1 / 2) * x + 1
    ) * x + 1
    for _ in range(5):
        result = result * result
    return result


@inner_kernel
def _times(
    vectors: Float32Array, row: int, matrix: Float32Array, column: int, labels: int, outer: int
) -> Any:
    """``vectors[row] @ matrix``, from ``column`` on. Pairs are added first, which shortens the wait.

    Only the steps from the places ``outer`` and SINGLE leave a label, so other labels' columns need no more.
    """
    vector = vectors[np.uint64(row)]
    result = load(matrix, 0, column) * vector[OUTSIDE]
    own, end = column // 4, min((column + LANES) // 4, labels)
    for label in range(min(own, labels)):
        result = result + _pair(vector, matrix, column, label, outer, SINGLE)
    for label in range(own, end):
        still_open = _pair(vector, matrix, column, label, BEGIN, INSIDE)
        result = result + (still_open + _pair(vector, matrix, column, label, END, SINGLE))
    for label in range(end, labels):
        result = result + _pair(vector, matrix, column, label, outer, SINGLE)
    return result


@inner_kernel
def _pair(vector: Float32Array, matrix: Float32Array, column: int, label: int, one: int, other: int) -> Any:
    """The steps from two places of a label."""
    a, b = np.uint64(1 + 4 * label + one), np.uint64(1 + 4 * label + other)
    return load(matrix, a, column) * vector[a] + load(matrix, b, column) * vector[b]


@inner_kernel
def _has_drifted(row: Any) -> bool:
    """Forward and backward are rescaled only when they stray from one, so that few steps wait for it."""
    return bool(any_above(row, 1e6) or not any_above(row, 1e-4))


@inner_kernel
def _divide(matrix: Float32Array, row: int, divisor: float, width: int) -> None:
    for column in range(0, width, LANES):
        store(load(matrix, row, column) * (np.float32(1) / divisor), matrix, row, column)


@kernel
def likely_spans(
    scores: Float32Array, transitions: Float32Array, floor: float
) -> tuple[Int32Array, Float32Array]:
    """Every span whose probability is above ``floor``: rows (first, end, label), and the probabilities."""
    lattice = new_lattice(transitions, min(len(scores), _BLOCK + 2 * _MARGIN))
    _, steps, _, potentials, forward, backward, _, totals, shrinks = lattice
    starting = np.zeros((1, len(steps)), np.float32)
    starting[0, 1 + BEGIN :: 4] = starting[0, 1 + SINGLE :: 4] = 1
    found = []
    for start in range(0, len(scores), _BLOCK):
        stop = min(start + _BLOCK, len(scores))
        low = start - _context(scores, len(transitions), start - 1, -1)
        high = stop + _context(scores, len(transitions), stop, 1)
        forward_backward(lattice, scores[low:high], low > 0, high < len(scores))
        for first in range(start - low, stop - low):
            if not _may_start(lattice, starting, first, floor):
                continue
            for label in range(len(transitions) // 4):
                base = 1 + 4 * label
                alone = forward[first, base + SINGLE] * backward[first, base + SINGLE] / totals[first]
                if alone > floor:
                    found.append((low + first, low + first + 1, label, alone))
                # Times backward, this is the probability that a span starts at first and is still open.
                tag, token = base + BEGIN, first
                path = forward[first, tag] / totals[first]
                while token + 1 < high - low and path * backward[token, tag] > floor:
                    path /= shrinks[token]
                    token += 1
                    last = base + END
                    whole = path * steps[tag, last] * potentials[token, last] * backward[token, last]
                    if whole > floor:
                        found.append((low + first, low + token + 1, label, whole))
                    path *= steps[tag, base + INSIDE] * potentials[token, base + INSIDE]
                    tag = base + INSIDE
    spans, probabilities = np.empty((len(found), 3), np.int32), np.empty(len(found), np.float32)
    for row in range(len(found)):
        spans[row, 0], spans[row, 1], spans[row, 2], probabilities[row] = found[row]
        probabilities[row] = min(probabilities[row], 1)
    return spans, probabilities


@inner_kernel
def _may_start(lattice: Lattice, starting: Float32Array, token: int, floor: float) -> bool:
    """Whether one of the tags that ``starting`` marks has a probability above the floor."""
    shares = zeros()
    for column in range(0, starting.shape[1], LANES):
        through = load(lattice.forward, token, column) * load(lattice.backward, token, column)
        shares = maximum(through * load(starting, 0, column), shares)
    return bool(any_above(shares, floor * lattice.totals[token]))


@inner_kernel
def _context(scores: Float32Array, tags: int, token: int, step: int) -> int:
    """How many tokens bear on a block, going away from it from ``token`` on."""
    count, lead = 0, 0.0
    while 0 <= token < len(scores) and count < _MARGIN and lead < _DECISIVE_LEAD:
        rival = -np.inf
        for tag in range(1, tags):
            rival = max(rival, scores[token, tag])
        lead = max(lead + scores[token, OUTSIDE] - rival, 0.0)
        token, count = token + step, count + 1
    return count


@kernel
def span_margins(scores: Float32Array, transitions: Float32Array, spans: Int32Array) -> Float32Array:
    """For each row (first, end, label), the log odds of that span against no entity in its place."""
    margins = np.zeros(len(spans), np.float32)
    for row in range(len(spans)):
        first, end, label = spans[row, 0], spans[row, 1], spans[row, 2]
        before = OUTSIDE
        for token in range(first, end):
            tag = tag_at(token, first, end, label)
            margins[row] += scores[token, tag] - scores[token, OUTSIDE]
            if token > 0:
                margins[row] += transitions[before, tag] - transitions[OUTSIDE, OUTSIDE]
            before = tag
        if end < len(scores):
            margins[row] += transitions[before, OUTSIDE] - transitions[OUTSIDE, OUTSIDE]
    return margins


@kernel
def viterbi(scores: Float32Array, transitions: Float32Array) -> Int32Array:
    """The Viterbi path."""
    size, tags = len(scores), len(transitions)
    legal = legal_transitions(tags)
    came_from = np.zeros((size, tags), np.int16)
    best, reached = np.zeros(tags), np.zeros(tags)
    for token in range(size):
        for tag in range(tags):
            reached[tag] = 0 if token == 0 and opens(tag) else -np.inf
            for before in range(tags if token else 0):
                if legal[before, tag] and best[before] + transitions[before, tag] > reached[tag]:
                    reached[tag], came_from[token, tag] = best[before] + transitions[before, tag], before
            reached[tag] += scores[token, tag] if token < size - 1 or closes(tag) else -np.inf
        best, reached = reached, best
    path = np.empty(size, np.int32)
    tag = int(best.argmax())
    for token in range(size - 1, -1, -1):
        path[token] = tag
        tag = came_from[token, tag]
    return path
