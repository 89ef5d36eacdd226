"""A trained CRF."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from spanwright.kernels import (
    BoolArray,
    Float32Array,
    Int16Array,
    Int32Array,
    Tensors,
    UInt8Array,
    inner_kernel,
    kernel,
)
from spanwright.kernels.simd import (
    LANES,
    add_shorts,
    aligned,
    aligned_zeros,
    as_floats,
    count_bits,
    gather,
    integers,
    load,
    padded,
    prefetch,
    store,
)
from spanwright.learners.crf.features import SCRIPT, STEM_LAST2, describe
from spanwright.learners.crf.templates import (
    SLOTS,
    Templates,
    by_set,
    compile_templates,
    hash_features,
    work_space,
)
from spanwright.text.tokens import UNSPACED, Tokens

# A token's score may reach so many times the largest weight.
_ROOM_FOR_SUMS = 16
_WEIGHTS_IN_A_LINE = 32  # of the processor's cache


class _Packed(NamedTuple):
    """The weights in as little room as is quick to read, so that most of them stay in the cache."""

    # For each run of slots: a bit for each that has a row, and above those bits the number of rows before.
    runs: Int32Array
    run_bits: int  # a run has 2 ** run_bits slots
    rows: Int16Array  # row zero is empty
    unit: float  # what a one in the rows stands for


class CrfTagger:
    """Only features with a weight are kept: ``slots`` are their hashes in order, ``weights`` their rows."""

    def __init__(
        self,
        templates: Sequence[Sequence[str]],
        knowledge_count: int,
        frequencies: UInt8Array,
        slots: Int32Array,
        weights: np.ndarray,
        transitions: Float32Array,
    ) -> None:
        self.transitions = transitions
        self._template_names = templates
        self._knowledge_count = knowledge_count
        self._templates = compile_templates(templates, knowledge_count, lexical_first=True)
        used = np.concatenate([each.parts[:, 0] for each in self._templates])
        self._uses_scripts = bool(((used >= SCRIPT) & (used <= STEM_LAST2)).any())
        self.frequencies = frequencies
        self._slots = slots
        # Rounded as on disk, so that a model tags the same before and after saving.
        self._weights = weights.astype(np.float16)
        self._packed = _pack(slots, self._weights.astype(np.float32))

    def scores(self, tokens: Tokens, attributes: Int32Array) -> Float32Array:
        description = describe(tokens, attributes, self.frequencies, self._uses_scripts)
        return _scores(description, tokens.kinds == UNSPACED, self._templates, self._packed)

    def save(self) -> tuple[Mapping[str, Any], Tensors]:
        state = {"kind": "crf", "templates": self._template_names, "knowledge_count": self._knowledge_count}
        return state, {
            "frequencies": self.frequencies,
            "slots": self._slots,
            "weights": self._weights,
            "transitions": self.transitions,
        }

    @classmethod
    def load(cls, state: Mapping[str, Any], tensors: Tensors) -> Self:
        return cls(state["templates"], state["knowledge_count"], **tensors)


def _pack(slots: Int32Array, weights: Float32Array) -> _Packed:
    run_bits = 4 if len(slots) < 1 << 16 else 3
    run = 1 << run_bits
    counts = np.bincount(slots >> run_bits, minlength=SLOTS // run)
    bits = np.bincount(slots >> run_bits, 1 << (slots % run), SLOTS // run).astype(np.int64)
    runs = ((counts.cumsum() - counts) << run | bits).astype(np.int32)
    unit = _ROOM_FOR_SUMS * float(np.abs(weights).max(initial=1)) / np.iinfo(np.int16).max
    rows = aligned_zeros(len(slots) + 1, padded(weights.shape[1]), np.int16)
    rows[1:, : weights.shape[1]] = np.rint(weights / unit)
    return _Packed(runs.reshape(1, -1), run_bits, rows, unit)


@kernel
def _scores(
    description: Int32Array, unspaced: BoolArray, templates: Templates, packed: _Packed
) -> Float32Array:
    """Three groups of tokens are under way at once, so that each step finds what it reads in the cache."""
    scores = aligned(len(unspaced), packed.rows.shape[1], np.float32)
    for which, groups in by_set(unspaced):
        chosen = templates[which]
        values, hashed = work_space(chosen)
        slots, starts = work_space(chosen)[1], work_space(chosen)[1]
        hashed_count = slot_count = start_count = 0
        for group in range(len(groups) + 2):
            if group < len(groups):
                hashed_count = hash_features(description, groups, group, chosen, values, hashed)
                _fetch(packed.runs, hashed, min(hashed_count, chosen.lexical), packed.run_bits, 0)
            if 1 <= group <= len(groups):
                _look_up(slots, slot_count, packed)
                for column in range(0, packed.rows.shape[1], _WEIGHTS_IN_A_LINE):
                    _fetch(packed.rows, slots, min(slot_count, chosen.lexical), 0, column)
            if group >= 2:
                _add_up(starts, start_count, packed, groups, group - 2, scores)
            hashed, slots, starts = starts, hashed, slots
            slot_count, start_count = hashed_count, slot_count
    return scores


@inner_kernel
def _fetch(table: NDArray[Any], places: Int32Array, count: int, shift: int, offset: int) -> None:
    for template in range(count):
        for lane in range(LANES):
            prefetch(table, (np.uint32(places[template, lane]) >> shift) + offset)


@inner_kernel
def _look_up(slots: Int32Array, count: int, packed: _Packed) -> None:
    """Replace each slot by where its row starts."""
    run = 1 << packed.run_bits
    for template in range(count):
        slot = load(slots, template, 0)
        entry, bit = gather(packed.runs, 0, slot >> packed.run_bits), slot & (run - 1)
        rank = (entry >> run) + count_bits(entry & ((integers(2) << bit) - 1))
        store((rank * packed.rows.shape[1]) & (integers(0) - ((entry >> bit) & 1)), slots, template, 0)


@inner_kernel
def _add_up(
    starts: Int32Array, count: int, packed: _Packed, groups: Int32Array, group: int, scores: Float32Array
) -> None:
    """Four tokens at a time, so that their reads from memory overlap."""
    weights = packed.rows
    for column in range(0, weights.shape[1], LANES):
        for lane in range(0, LANES, 4):
            a = b = c = d = load(weights, 0, 0)
            for template in range(count):
                a = add_shorts(a, load(weights, 0, starts[template, lane] + column))
                b = add_shorts(b, load(weights, 0, starts[template, lane + 1] + column))
                c = add_shorts(c, load(weights, 0, starts[template, lane + 2] + column))
                d = add_shorts(d, load(weights, 0, starts[template, lane + 3] + column))
            store(as_floats(a) * packed.unit, scores, groups[group, lane], column)
            store(as_floats(b) * packed.unit, scores, groups[group, lane + 1], column)
            store(as_floats(c) * packed.unit, scores, groups[group, lane + 2], column)
            store(as_floats(d) * packed.unit, scores, groups[group, lane + 3], column)
