"""BIOES tags. Tag 0 is outside; label ``n`` has the tags ``1 + 4n + place``."""

import numpy as np

from spanwright.kernels import BoolArray, Int32Array, kernel

OUTSIDE = 0
BEGIN, INSIDE, END, SINGLE = range(4)


def tag_count(label_count: int) -> int:
    return 1 + 4 * label_count


@kernel
def tag_at(token: int, first: int, end: int, label: int) -> int:
    """The tag of one token of a span."""
    if token == first:
        return 1 + 4 * label + (SINGLE if token == end - 1 else BEGIN)
    return 1 + 4 * label + (END if token == end - 1 else INSIDE)


@kernel
def opens(tag: int) -> bool:
    """Whether the tag needs nothing before it."""
    return tag == OUTSIDE or (tag - 1) % 4 == BEGIN or (tag - 1) % 4 == SINGLE


@kernel
def closes(tag: int) -> bool:
    """Whether the tag needs nothing after it."""
    return tag == OUTSIDE or (tag - 1) % 4 >= END


@kernel
def legal_transitions(tags: int) -> BoolArray:
    legal = np.zeros((tags, tags), np.bool_)
    for before in range(tags):
        for after in range(tags):
            if closes(before):
                legal[before, after] = opens(after)
            else:
                legal[before, after] = not opens(after) and (before - 1) // 4 == (after - 1) // 4
    return legal


@kernel
def write_tags(spans: Int32Array, tags: Int32Array) -> None:
    """Write rows (first, end, label), which must not overlap, over ``tags``."""
    for row in range(len(spans)):
        first, end, label = spans[row, 0], spans[row, 1], spans[row, 2]
        for token in range(first, end):
            tags[token] = tag_at(token, first, end, label)


@kernel
def read_spans(tags: Int32Array) -> Int32Array:
    """The rows (first, end, label) of a legal sequence of tags."""
    spans, count, first = np.empty((len(tags), 3), np.int32), 0, 0
    for token in range(len(tags)):
        if opens(tags[token]):
            first = token
        if tags[token] > OUTSIDE and closes(tags[token]):
            spans[count, 0], spans[count, 1], spans[count, 2] = first, token + 1, (tags[token] - 1) // 4
            count += 1
    return spans[:count].copy()
