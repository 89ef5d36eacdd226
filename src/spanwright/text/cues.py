"""A regular expression that is run only where its cues are found.

The cues are the first few telling characters of its outline. They are matched backwards against all places
of a text at once, with a bit for each place, which leaves the bits of the places where a match may start.
"""

from collections.abc import Iterator
from functools import cache, lru_cache
from time import monotonic
from typing import Self

import numpy as np
import regex
from numpy.typing import NDArray

from spanwright.kernels import BoolArray, Float64Array, Int32Array, inner_kernel, kernel
from spanwright.kernels.simd import LANES, bits_above, gather, load
from spanwright.text.pattern_outline import Characters, Choice, Look, Outline, Run, loosened, outline_of

_Bits = NDArray[np.uint64]

# Classes are known for the code points below this one. Any other character, and whatever lies outside the
# block in hand, counts as a member of every class.
_UNKNOWN = 0x10000
_BLOCK = 1 << 14
_CROWDED = 16  # with a start among every so many characters, a plain scan is quicker
_LONGEST_RUN, _MOST_OPTIONS, _MOST_STEPS, _MOST_RANGES = 100, 48, 4000, 12
# Guessed chances of matching at a place. Cues end once they are rare, and what is common is no cue.
_RARE, _COMMON = 1e-7, 0.5
_ONES, _RESULT = 0, 1  # rows of bits; the later rows are working space
_COPY, _AND, _OR, _BACK, _FORTH = range(5)
_ANYTHING = Run(frozenset(), 0, -1)  # stands for the part of an outline that was cut off


class CuedPattern:
    """Finds what its pattern finds, in the same order."""

    def __init__(self, compiled: regex.Pattern[str], program: "_Program", shortest: int) -> None:
        self._compiled, self._shortest = compiled, shortest
        self._program = np.array(program.steps, np.int32), *_tables(list(program.classes))
        _starts(
            _codes("", 0, 0), *self._program, 0
        )  # or compiling the kernel would count against a time limit

    @classmethod
    def of(cls, compiled: regex.Pattern[str]) -> Self | None:
        """Work out a pattern's cues, or give None if it has none that are sure and rare enough."""
        if (outline := outline_of(compiled)) is None:
            return None
        cues, going_on, cut_off = _shortened(outline, 1.0, ahead=True)
        program = _Program(cues)
        if going_on + cut_off > _COMMON or len(program.steps) > _MOST_STEPS:
            return None
        return cls(compiled, program, loosened(outline).least)

    def finditer(self, text: str, start: int, end: int, *, timeout: float) -> Iterator[regex.Match[str]]:
        """Yield the matches from ``start`` to ``end``, which both lie in the text."""
        deadline, match_at = monotonic() + timeout, self._compiled.match
        for low in range(start, end + 1, _BLOCK):
            high = min(low + _BLOCK, end)
            places = _starts(
                _codes(text, low, high), *self._program, min(_BLOCK, end - self._shortest - low + 1)
            )
            if len(places) > 4 + (high - low) // _CROWDED:
                yield from self._compiled.finditer(text, max(low, start), end, timeout=_left(deadline))
                return
            for place in places.tolist():
                if low + place >= start and (
                    match := match_at(text, low + place, end, timeout=_left(deadline))
                ):
                    if (start := match.end()) == low + place:  # a longer match may follow an empty one
                        yield from self._compiled.finditer(text, start, end, timeout=_left(deadline))
                        return
                    yield match


def _left(deadline: float) -> float:
    if (seconds := deadline - monotonic()) <= 0:
        raise TimeoutError
    return seconds


def _shortened(outline: Outline, chance: float, *, ahead: bool) -> tuple[Outline, float, float]:
    """Keep the telling parts of an outline, which is reached with this chance.

    Also gives the chances of getting through them: to what follows, and to a place where it was cut off.
    """
    kept: Outline = []
    cut_off = 0.0
    for part in outline if ahead else reversed(outline):
        if chance < _RARE:
            kept.append(_ANYTHING)
            chance, cut_off = 0.0, cut_off + chance
            break
        if isinstance(part, Look):
            inside, *chances = _shortened(part.inside, chance, ahead=part.ahead)
            if sum(chances) < _COMMON * chance:
                kept.append(Look(part.ahead, inside))
                # What follows a look-ahead often reads the same characters again.
                chance = (sum(chances) * chance) ** 0.5 if part.ahead else sum(chances)
            continue
        run = loosened([part])
        if isinstance(part, Choice) and len(part.options) <= _MOST_OPTIONS:
            shortened = [_shortened(option, chance, ahead=ahead) for option in part.options]
            options, going_on, cut = map(list, zip(*shortened, strict=True))
            if sum(going_on) + sum(cut) < chance or _chance(run.characters) > _COMMON:
                kept.append(Choice(options))
                chance, cut_off = min(sum(going_on), chance), cut_off + sum(cut)
                continue
        kept.append(run)
        chance *= _chance(run.characters) ** min(run.least, _LONGEST_RUN)
    return kept if ahead else kept[::-1], chance, cut_off


class _Program:
    """The steps that match an outline."""

    def __init__(self, outline: Outline) -> None:
        # Each is (operation, the row that it changes, another row or a class, fewest and most characters).
        self.steps = [(_COPY, _RESULT, _ONES, 0, 0)]
        self.classes: dict[Characters, int] = {}
        self._add(outline, _BACK, _RESULT, _RESULT + 1)

    def _add(self, outline: Outline, direction: int, row: int, free: int) -> None:
        """Add steps that move a row's places over an outline. The rows from ``free`` on are spare."""
        for part in reversed(outline) if direction == _BACK else outline:
            if part is _ANYTHING:
                self._combine(_COPY, row, _ONES)
            elif isinstance(part, Run):
                number = self.classes.setdefault(part.characters, len(self.classes))
                least = min(part.least, _LONGEST_RUN)
                self.steps.append((direction, row, number, least, min(part.most, least + _LONGEST_RUN)))
            elif isinstance(part, Look):
                self._combine(_COPY, free, _ONES)
                self._add(part.inside, _BACK if part.ahead else _FORTH, free, free + 1)
                self._combine(_AND, row, free)
            else:
                self._combine(_COPY, free, row)
                self._add(part.options[0], direction, row, free + 1)
                for option in part.options[1:]:
                    self._combine(_COPY, free + 1, free)
                    self._add(option, direction, free + 1, free + 2)
                    self._combine(_OR, row, free + 1)

    def _combine(self, operation: int, row: int, other: int) -> None:
        self.steps.append((operation, row, other, 0, 0))


def _tables(classes: list[Characters]) -> tuple[Int32Array, Int32Array]:
    """Describe classes for the kernel: by their ranges if those are few, or else by a bit for each character.

    A class's row of ranges has their number and then their edges, or -1 and then its row of bits.
    """
    ranges = np.zeros((len(classes), 1 + 2 * _MOST_RANGES), np.int32)
    bitmaps: list[Int32Array] = []
    for row, characters in zip(ranges, classes, strict=True):
        members = np.zeros(_UNKNOWN + 32, np.bool_)
        for each in characters:
            for first, end in _ranges(each):
                members[first:end] = True
        edges = np.flatnonzero(np.diff(members, prepend=False))
        if len(edges) < len(row):
            row[: 1 + len(edges)] = len(edges) // 2, *edges
        else:
            row[:2] = -1, len(bitmaps)
            bitmaps.append(np.packbits(members, bitorder="little").view("<i4"))
    return ranges, np.array(bitmaps, np.int32).reshape(-1, _UNKNOWN // 32 + 1)


def _ranges(member: str) -> list[tuple[int, int]]:
    """The code points below ``_UNKNOWN`` that a character, or a pattern for one, stands for."""
    if len(member) > 1:
        return _ranges_of_class(member)
    return [(ord(member), ord(member) + 1)] if ord(member) < _UNKNOWN else []


@lru_cache(maxsize=1024)
def _ranges_of_class(pattern: str) -> list[tuple[int, int]]:
    return [match.span() for match in regex.finditer(f"(?:{pattern})++", _all_characters())]


@cache
def _all_characters() -> str:
    return np.arange(_UNKNOWN, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")


@lru_cache(maxsize=1024)
def _chance(characters: Characters) -> float:
    """Guess how much of a text a class matches. A wrong guess only costs time."""
    below = _chances_below()
    return min(sum(below[end] - below[first] for each in characters for first, end in _ranges(each)), 1.0)


@cache
def _chances_below() -> Float64Array:
    chances = np.zeros(_UNKNOWN)
    for first, end in _ranges(r"[\p{L}\p{P}]"):
        chances[first:end] = 0.02 if first < 0x2000 else 0.002  # an alphabet, or a script of thousands
    chances[:0x80] = 0.01
    chances[ord("a") : ord("z") + 1], chances[ord(" ")] = 0.04, 0.1
    chances[ord("0") : ord("9") + 1] = 0.035  # more than their share, since they come in runs
    return np.concatenate([[0], chances.cumsum()])


@lru_cache(maxsize=8)  # many patterns read one text in turn
def _codes(text: str, low: int, high: int) -> Int32Array:
    """The code points of a block in rows of 64, with room for the place after its last character."""
    codes = np.full(((high - low) // 64 + 1, 64), _UNKNOWN, np.int32)
    written = np.frombuffer(text[low:high].encode("utf-32-le", "surrogatepass"), np.int32)
    np.minimum(written, _UNKNOWN, out=codes.ravel()[: high - low])
    return codes


@kernel
def _starts(
    codes: Int32Array, steps: Int32Array, ranges: Int32Array, bitmaps: Int32Array, limit: int
) -> Int32Array:
    """Run the steps, and list the places below ``limit`` that are left."""
    words, depth = len(codes), 0
    for step in range(len(steps)):
        depth = max(depth, steps[step, 1])
    rows = np.empty((depth + 1, words), np.uint64)
    # A class is compared with 64 characters only once a step needs them.
    members, known = np.empty((len(ranges), words), np.uint64), np.zeros((len(ranges), words), np.bool_)
    for word in range(words):
        rows[_ONES, word] = ~np.uint64(0)
    for step in range(len(steps)):
        operation, row, other, least, most = (
            steps[step, 0],
            steps[step, 1],
            steps[step, 2],
            steps[step, 3],
            steps[step, 4],
        )
        if operation < _BACK:
            _combine(operation, rows, row, other)
            continue
        for count in range(most):
            changed = _move(
                operation, rows, row, count >= least, codes, ranges, bitmaps, other, members, known
            )
            if not changed:
                break
            if count == least + _LONGEST_RUN - 1:  # the run may go on and on
                _combine(_COPY, rows, row, _ONES)
    places, count = np.empty(64 * words, np.int32), 0
    for word in range(words):
        bits, place = rows[_RESULT, word], 64 * word
        while bits and place < limit:
            places[count] = place
            count += bool(bits & np.uint64(1))
            bits, place = bits >> np.uint64(1), place + 1
    return places[:count]


@inner_kernel
def _combine(operation: int, rows: _Bits, row: int, other: int) -> None:
    for word in range(rows.shape[1]):
        own, given = rows[row, word], rows[other, word]
        rows[row, word] = given if operation == _COPY else own & given if operation == _AND else own | given


@inner_kernel
def _move(
    direction: int,
    rows: _Bits,
    row: int,
    optional: bool,
    codes: Int32Array,
    ranges: Int32Array,
    bitmaps: Int32Array,
    number: int,
    members: _Bits,
    known: BoolArray,
) -> bool:
    """Move each place in a row over one character of a class, and tell whether the row changed."""
    one, top, words = np.uint64(1), np.uint64(63), len(codes)
    carry, changes = one, np.uint64(0)
    for word in range(words):
        bits = before = rows[row, word]
        if direction == _BACK:
            bits = bits >> one | (rows[row, word + 1] if word + 1 < words else one) << top
        if bits and not known[number, word]:
            members[number, word], known[number, word] = _members(codes, word, ranges, bitmaps, number), True
        bits &= members[number, word]
        if direction == _FORTH:
            bits, carry = bits << one | carry, bits >> top
        rows[row, word] = bits = bits | before if optional else bits
        changes |= bits ^ before
    return bool(changes)


@inner_kernel
def _members(codes: Int32Array, word: int, ranges: Int32Array, bitmaps: Int32Array, number: int) -> np.uint64:
    """A bit for each character of ``codes[word]`` that is in a class."""
    found = np.uint64(0)
    for column in range(0, 64, LANES):
        lanes = load(codes, word, column)
        bits = bits_above(lanes, _UNKNOWN - 1)
        if ranges[number, 0] < 0:
            bits |= bits_above(gather(bitmaps, ranges[number, 1], lanes >> 5) >> (lanes & 31) & 1, 0)
        for edge in range(1, 2 * ranges[number, 0], 2):
            first, end = ranges[number, edge], ranges[number, edge + 1]
            bits |= bits_above(lanes - end, first - end - 1)  # those in the range wrap round to the top
        found |= bits << np.uint64(column)
    return found
