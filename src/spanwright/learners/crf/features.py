"""The attributes of each token, from which templates make features."""

from collections.abc import Iterable

import numpy as np

from spanwright.kernels import Int32Array, Int64Array, UInt8Array, indexes_of, inner_kernel, kernel, mix
from spanwright.text.tokens import DIGIT, JOINED, LOWER, NEW_LINE, SPACED, SYMBOL, UNSPACED, UPPER, Tokens

# Saved models name these in their templates, so an attribute's meaning must never change.
ATTRIBUTES = (
    *("word", "shape", "gap", "line", "rarity", "pair_rarity"),
    *("run_first", "run_last", "before_run", "after_run"),
    *("prefix2", "prefix3", "prefix4", "suffix1", "suffix2", "suffix3", "suffix4", "suffix5"),
    "is_word",
    *("script", "from_start", "to_end", "stem_last", "stem_last2"),
)
WORD, SHAPE, GAP, LINE, RARITY, PAIR_RARITY, RUN_FIRST, RUN_LAST, BEFORE_RUN, AFTER_RUN, PREFIX = range(11)
SUFFIX, IS_WORD = ATTRIBUTES.index("suffix1"), ATTRIBUTES.index("is_word")
SCRIPT, FROM_START, TO_END, STEM_LAST, STEM_LAST2 = range(IS_WORD + 1, len(ATTRIBUTES))
_ATTRIBUTE_COUNT = len(ATTRIBUTES)
# Columns of padding at each end of a description, and so the furthest that a template can look.
REACH = 4
FREQUENCY_SLOTS = 1 << 20
_HAN, _HIRAGANA, _KATAKANA, _HANGUL = range(1, 5)
_FURTHEST = 5  # distances within a script's run stop here
_JOINERS = tuple(map(ord, "・=-"))  # which stand between the parts of a foreign name


def count_frequencies(corpus: Iterable[Tokens]) -> UInt8Array:
    """In how many documents each word and pair of words occurs, as a coarse level in a hashed table.

    Names are rare across documents however often one document uses them. What occurs in fewer
    than three documents gets level zero, as unseen text does, and leaves no trace in the model.
    """
    counts = np.zeros(FREQUENCY_SLOTS, np.int32)
    for tokens in corpus:
        counts[_frequency_slots(tokens.words, tokens.shapes, tokens.kinds)] += 1  # once for a repeated slot
    return np.searchsorted([3, 8, 30, 120], counts, side="right").astype(np.uint8)


def frequency_levels(tokens: Tokens, frequencies: UInt8Array) -> tuple[UInt8Array, UInt8Array]:
    """Per token: the level of its word in lower case, and that of the pair which it begins."""
    in_lower_case = np.where(tokens.kinds == UPPER, LOWER, tokens.kinds).astype(np.uint8)
    levels = frequencies.take(_frequency_slots(tokens.words, tokens.shapes, in_lower_case))
    return levels[:, 0], levels[:, 1]


def word_values(tokens: Tokens) -> Int32Array:
    """Each token's attribute "word"."""
    return _known_as(tokens.words, tokens.shapes, tokens.kinds)[:-1].astype(np.int32)


def describe(
    tokens: Tokens, knowledge: Int32Array, frequencies: UInt8Array, scripts: bool = True
) -> Int32Array:
    """(attributes, REACH + tokens + REACH): a hash for each attribute, zero where it has no value.

    Without ``scripts``, the attributes from "script" on are left empty.
    """
    arrays = (
        tokens.letters,
        tokens.starts,
        tokens.ends,
        tokens.words,
        tokens.kinds,
        tokens.shapes,
        tokens.gaps,
    )
    return _describe(*arrays, knowledge, frequencies, scripts)


@kernel
def _describe(
    letters: Int32Array,
    starts: Int32Array,
    ends: Int32Array,
    words: Int64Array,
    kinds: UInt8Array,
    shapes: Int32Array,
    gaps: UInt8Array,
    knowledge: Int32Array,
    frequencies: UInt8Array,
    scripts: bool,
) -> Int32Array:
    description = np.zeros((_ATTRIBUTE_COUNT + knowledge.shape[1], len(words) + 2 * REACH), np.int32)
    description[: SHAPE + 1, :REACH] = description[: SHAPE + 1, -REACH:] = -1
    for column in range(knowledge.shape[1]):
        for token in range(len(words)):
            description[_ATTRIBUTE_COUNT + column, REACH + token] = knowledge[token, column]
    _describe_tokens(description, words, shapes, kinds, gaps, frequencies)
    values = description[:, REACH:-REACH]
    _describe_affixes(values, letters, starts, ends, kinds)
    _describe_runs(values, kinds, gaps)
    if scripts:
        for place in range(description.shape[1]):
            description[SCRIPT, place] = description[SHAPE, place]
        _describe_scripts(description, letters, starts, kinds, gaps)
    return description


@kernel
def _known_as(words: Int64Array, shapes: Int32Array, kinds: UInt8Array) -> Int64Array:
    """Each token's word, and a zero after the last. Numbers count by shape, so none is memorised."""
    known = np.zeros(len(words) + 1, np.int64)
    for token in range(len(words)):
        word, shape = words[token], shapes[token]
        known[token] = shape if kinds[token] == DIGIT else word
    return known


@kernel
def _frequency_slots(words: Int64Array, shapes: Int32Array, kinds: UInt8Array) -> Int32Array:
    """Per token: the slot of the word, and that of the pair which it begins."""
    known, slots = _known_as(words, shapes, kinds), np.empty((len(words), 2), np.int32)
    for token in range(len(words)):
        # Only lower-case uses count for a word, so "rarity" also tells whether a capital is telling.
        slots[token, 0] = mix(known[token], kinds[token] == UPPER) & (FREQUENCY_SLOTS - 1)
        slots[token, 1] = _pair_slot(known[token], known[token + 1])
    return slots


@kernel
def _pair_slot(word: int, following: int) -> int:
    return mix(mix(word, 2), following) & (FREQUENCY_SLOTS - 1)


@kernel
def _describe_tokens(
    description: Int32Array,
    words: Int64Array,
    shapes: Int32Array,
    kinds: UInt8Array,
    gaps: UInt8Array,
    frequencies: UInt8Array,
) -> None:
    """In short loops with no branches, which the compiler vectorises and whose reads from memory overlap."""
    size = len(words)
    known, slots = _known_as(words, shapes, kinds), np.empty(size, np.uint32)
    for token in range(size):
        description[WORD, REACH + token], description[SHAPE, REACH + token] = known[token], shapes[token]
    for token in range(size):
        slots[token] = _pair_slot(known[token], known[token + 1])
    for token in range(size):
        description[PAIR_RARITY, REACH + token] = 1 + frequencies[slots[token]]
    for before in range(size - 1):
        # Only the unusual is a feature, so a model trained on evenly spaced tokens works on natural text.
        unspaced, gap = (kinds[before] == UNSPACED) | (kinds[before + 1] == UNSPACED), gaps[before + 1]
        description[GAP, REACH + before + 1] = (1 + unspaced) * (unspaced == (gap != JOINED))
        description[LINE, REACH + before + 1] = gap >= NEW_LINE
    for token in indexes_of(kinds != UNSPACED):
        description[RARITY, REACH + token] = 1 + frequencies[mix(known[token], 0) & (FREQUENCY_SLOTS - 1)]
        description[IS_WORD, REACH + token] = 1 + kinds[token]


@kernel
def _describe_affixes(
    values: Int32Array, letters: Int32Array, starts: Int32Array, ends: Int32Array, kinds: UInt8Array
) -> None:
    for token in range(len(starts)):
        if kinds[token] < UPPER:
            continue
        prefix, suffix = 0, 0
        for length in range(1, min(ends[token] - starts[token], 5) + 1):
            prefix = mix(prefix, letters[starts[token] + length - 1])
            suffix = mix(suffix, letters[ends[token] - length])
            values[SUFFIX + length - 1, token] = suffix
            if 2 <= length <= 4:
                values[PREFIX + length - 2, token] = prefix


@kernel
def _describe_runs(values: Int32Array, kinds: UInt8Array, gaps: UInt8Array) -> None:
    """Let each token see the ends of its run: a clause of unspaced text, or a series of capitalised words."""
    size, first = len(kinds), 0
    while first < size:
        kind, end = kinds[first], first + 1
        if kind == UNSPACED:
            while end < size and kinds[end] > SYMBOL and gaps[end] == JOINED:
                end += 1
            values[RUN_FIRST, first:end] = mix(values[WORD, first], values[WORD, min(first + 1, end - 1)])
            values[RUN_LAST, first:end] = mix(values[WORD, end - 1], 0)
        elif kind == UPPER:
            while end < size and gaps[end] <= SPACED:
                if kinds[end] == UPPER:
                    end += 1
                elif end + 1 < size and kinds[end + 1] == UPPER and gaps[end] == gaps[end + 1] == JOINED:
                    end += 2  # as in Jean-Paul
                else:
                    break
            values[RUN_FIRST, first:end] = values[WORD, first]
            values[RUN_LAST, first:end] = values[WORD, end - 1]
            values[BEFORE_RUN, first:end] = _nearest_word(values, kinds, first - 1, -1)
            values[AFTER_RUN, first:end] = _nearest_word(values, kinds, end, 1)
        first = end


@inner_kernel
def _nearest_word(values: Int32Array, kinds: UInt8Array, token: int, step: int) -> int:
    """The nearest lower-case word. Skipping names and commas gives the items of a list the same context."""
    for _ in range(12):
        if not 0 <= token < len(kinds):
            break
        if kinds[token] == LOWER:
            return int(values[WORD, token])
        token += step
    return -1


@kernel
def _describe_scripts(
    description: Int32Array, letters: Int32Array, starts: Int32Array, kinds: UInt8Array, gaps: UInt8Array
) -> None:
    """Describe where words probably start and end, in scripts that do not mark it.

    A change of script or a space usually is such a place. A stem is a run of letters and digits without
    hiragana, which in Japanese is mostly one noun, and whose last characters tell what it names.
    """
    script, word, size = description[SCRIPT, REACH:], description[WORD, REACH:], len(kinds)
    from_start, to_end = description[FROM_START, REACH:], description[TO_END, REACH:]
    stem_last, stem_last2 = description[STEM_LAST, REACH:], description[STEM_LAST2, REACH:]
    unspaced = indexes_of(kinds == UNSPACED).view(np.uint32)
    distance, before = 0, 0
    for token in unspaced:
        script[token] = _script_of(letters[np.uint32(starts[token])])
        goes_on = (gaps[token] == JOINED) & (description[SCRIPT, REACH - 1 + token] == script[token])
        from_start[token] = distance = min(distance * goes_on + 1, _FURTHEST)
    last, last2, reached = 0, 0, size
    for token in unspaced[::-1]:
        to_end[token] = distance = min(distance * (from_start[token + 1] > 1) + 1, _FURTHEST)
        if script[token] == _HIRAGANA:
            continue
        end = token + 1
        while end < reached and gaps[end] == JOINED and script[end] != _HIRAGANA:
            if kinds[end] == SYMBOL and letters[starts[end]] not in _JOINERS:
                break
            end += 1
        if end < reached or end == size or gaps[end] != JOINED:  # or else it is the next character's stem
            joined = gaps[end - 1] == JOINED and kinds[end - 2] > SYMBOL and script[end - 2] != _HIRAGANA
            before = word[end - 2] if joined else 0
            last, last2 = word[end - 1], mix(word[end - 1], before)
        stem_last[token], stem_last2[token], reached = last, last2, token


@inner_kernel
def _script_of(code: int) -> int:
    if code < 0x3000:  # Thai, Lao, Myanmar, Khmer and others, by their block
        return _HANGUL if 0x1100 <= code < 0x1200 else code >> 7
    if code < 0x3200:
        return _HAN if code < 0x3040 else _HIRAGANA if code < 0x30A0 else _KATAKANA
    return _HANGUL if 0xAC00 <= code < 0xD800 else _HAN
