"""The spans worth considering in a document, and what the whole document says about each."""

from typing import NamedTuple

import numpy as np

from spanwright.kernels import (
    BoolArray,
    Float32Array,
    Float64Array,
    Int32Array,
    Int64Array,
    UInt8Array,
    indexes_of,
    inner_kernel,
    kernel,
)
from spanwright.kernels.rows import counting_order, join_rows, take_rows
from spanwright.learners.lattice import likely_spans, span_margins
from spanwright.text.columns import END, FIRST, LABEL, MATCHED_BY
from spanwright.text.phrases import build_table, find_phrases, phrase_keys
from spanwright.text.tokens import JOINED, PARAGRAPH, UNSPACED, UPPER, Tokens

# Saved models hold a weight under each of these names.
SIGNALS = (
    "margin_for",  # the learner's log odds, where they favour the span
    "margin_against",
    "matched",  # a source matches this very span
    "matched_against",  # so that a match can overrule a learner that is far off
    "matched_elsewhere",  # a repeating source matches the same words somewhere else
    "found_elsewhere",  # the learner's best probability for another mention
    "doubted_elsewhere",  # how far the learner rejects the other mentions on average
    "known_against",
    "known_but_short",  # one character, or a word of two letters: these recur by chance
    "known_in_other_case",
    "abbreviates",  # introduced in brackets after an entity
    # Repeating sources exist but match nothing here, as in an excerpt that lacks the header. The learner's
    # finds then include the names that a rule would have taken, and deserve more trust.
    "unaided",
    "unaided_margin",
)
(
    _MARGIN_FOR, _MARGIN_AGAINST, _MATCHED, _MATCHED_AGAINST, _MATCHED_ELSEWHERE, _FOUND_ELSEWHERE,
    _DOUBTED_ELSEWHERE, _KNOWN_AGAINST, _KNOWN_BUT_SHORT, _KNOWN_IN_OTHER_CASE, _ABBREVIATES,
    _UNAIDED, _UNAIDED_MARGIN,
) = range(len(SIGNALS))  # fmt: skip
_LIKELY, _WORTH_REPEATING = 0.02, 0.2
# A span is from a repeat if it owes more to other mentions than to the learner.
FROM_REPEAT, FROM_LEARNER = -2, -1
_OPENING, _HYPHEN, _NINE, _CLOSINGS = ord("("), ord("-"), ord("9"), tuple(map(ord, ");,"))


class Candidates(NamedTuple):
    spans: Int32Array  # rows of (first, end, label), sorted
    probabilities: Float32Array  # from the learner alone; zero if negligible
    signals: Float32Array  # (spans, SIGNALS)
    names: Int64Array  # equal for mentions with the same words and label
    matches: Int32Array  # rows of (index of the span, index of the source)
    excluded: BoolArray | bool = False  # these still compete, so that no weaker reading takes their place

    def excluding(self, spans: BoolArray) -> "Candidates":
        """Rule these spans out, except where a source matches the same words, here or elsewhere."""
        return Candidates(*self[:-1], excluded=_unmatched(spans, self.signals))

    def take(
        self, chosen: Int32Array, scores: Float64Array
    ) -> tuple[Int32Array, Float64Array, Int32Array, Int64Array]:
        """Give the rows of some spans, their rounded scores, their origins and their names.

        An origin is the first source that matches the span, or else FROM_REPEAT or FROM_LEARNER.
        """
        return _take(chosen, scores, self.spans, self.probabilities, self.signals, self.names, self.matches)


def find_candidates(
    tokens: Tokens, scores: Float32Array, transitions: Float32Array, matches: Int32Array, repeats: BoolArray
) -> Candidates:
    """``matches`` has rows (first, end, label, source), and ``repeats`` a flag for each source."""
    written = tokens.letters, tokens.starts, tokens.ends, tokens.kinds, tokens.gaps
    return Candidates(*_find(scores, transitions, matches, repeats, tokens.words, tokens.forms, *written))


@kernel
def _find(
    scores: Float32Array,
    transitions: Float32Array,
    matches: Int32Array,
    repeats: BoolArray,
    words: Int64Array,
    forms: Int64Array,
    letters: Int32Array,
    starts: Int32Array,
    ends: Int32Array,
    kinds: UInt8Array,
    gaps: UInt8Array,
) -> tuple[Int32Array, Float32Array, Float32Array, Int64Array, Int32Array]:
    likely, probabilities = likely_spans(scores, transitions, _LIKELY)
    repeating = np.empty(len(matches), np.bool_)
    for match in range(len(matches)):
        repeating[match] = repeats[matches[match, MATCHED_BY]]
    entities = join_rows(_above(likely, probabilities, 0.5), matches)
    short_forms = _abbreviations(entities, letters, starts, ends, kinds, gaps)
    seeds = join_rows(
        _above(likely, probabilities, _WORTH_REPEATING), take_rows(matches, indexes_of(repeating))
    )
    mentions = find_phrases(build_table(words, join_rows(seeds, short_forms)), words, gaps)
    spans, places = _distinct(join_rows(join_rows(likely, matches), join_rows(short_forms, mentions)))

    all_probabilities, names = np.zeros(len(spans), np.float32), phrase_keys(words, spans)
    for row in range(len(likely)):
        all_probabilities[places[row]] = probabilities[row]
    for row in range(len(spans)):
        names[row] += spans[row, LABEL]
    matched = np.empty((len(matches), 2), np.int32)
    for match in range(len(matches)):
        matched[match, 0], matched[match, 1] = places[len(likely) + match], matches[match, MATCHED_BY]
    signals = _signals(
        span_margins(scores, transitions, spans),
        all_probabilities,
        names,
        phrase_keys(forms, spans),
        _is_short(spans, starts, ends, kinds),
        places[len(likely) : len(likely) + len(matches)],
        repeating,
        places[len(likely) + len(matches) : len(places) - len(mentions)],
    )
    if len(indexes_of(repeats)) and not len(indexes_of(repeating)):
        for row in range(len(signals)):
            signals[row, _UNAIDED], signals[row, _UNAIDED_MARGIN] = 1, signals[row, _MARGIN_FOR]
    return spans, all_probabilities, signals, names, matched


@kernel
def _above(spans: Int32Array, probabilities: Float32Array, least: float) -> Int32Array:
    above = np.empty(len(spans), np.bool_)
    for row in range(len(spans)):
        above[row] = probabilities[row] > least
    return take_rows(spans, indexes_of(above))


@kernel
def _unmatched(spans: BoolArray, signals: Float32Array) -> BoolArray:
    unmatched = np.empty(len(spans), np.bool_)
    for row in range(len(spans)):
        unmatched[row] = spans[row] and signals[row, _MATCHED] + signals[row, _MATCHED_ELSEWHERE] == 0
    return unmatched


@kernel
def _take(
    chosen: Int32Array,
    scores: Float64Array,
    spans: Int32Array,
    probabilities: Float32Array,
    signals: Float32Array,
    names: Int64Array,
    matches: Int32Array,
) -> tuple[Int32Array, Float64Array, Int32Array, Int64Array]:
    sources = np.empty(len(spans), np.int32)
    for row in chosen:
        elsewhere = max(signals[row, _MATCHED_ELSEWHERE], signals[row, _FOUND_ELSEWHERE])
        sources[row] = FROM_REPEAT if probabilities[row] < 0.5 < elsewhere else FROM_LEARNER
    for match in range(len(matches) - 1, -1, -1):
        sources[matches[match, 0]] = matches[match, 1]
    rounded, origins, own_names = (
        np.empty(len(chosen)),
        np.empty(len(chosen), np.int32),
        np.empty(len(chosen), np.int64),
    )
    for place, row in enumerate(chosen):
        rounded[place], origins[place], own_names[place] = (
            np.rint(scores[row] * 1e4) / 1e4,
            sources[row],
            names[row],
        )
    return take_rows(spans, chosen), rounded, origins, own_names


@kernel
def _distinct(rows: Int32Array) -> tuple[Int32Array, Int32Array]:
    """Give the distinct rows in order, and where each given row went."""
    ranks = np.empty(len(rows), np.int32)
    for row in range(len(rows)):
        ranks[row] = rows[row, FIRST]
    order = counting_order(ranks)
    for place in range(len(order)):  # few rows share a first token, so an insertion sort does the rest
        while place and _comes_before(rows, order[place], order[place - 1]):
            order[place], order[place - 1], place = order[place - 1], order[place], place - 1
    places, count = np.empty(len(rows), np.int32), 0
    for row in order:
        if not count or _comes_before(rows, ranks[count - 1], row):
            ranks[count], count = row, count + 1
        places[row] = count - 1
    return take_rows(rows, ranks[:count]), places


@inner_kernel
def _comes_before(rows: Int32Array, one: int, other: int) -> bool:
    for column in range(LABEL):
        if rows[one, column] != rows[other, column]:
            return bool(rows[one, column] < rows[other, column])
    return bool(rows[one, LABEL] < rows[other, LABEL])


@kernel
def _by_name(names: Int64Array) -> Int32Array:
    """Order rows so that those of one name stand together, in their own order."""
    firsts, groups = np.zeros(2 * len(names) + 1, np.int32), np.empty(len(names), np.int32)
    for row in range(len(names)):
        slot = np.uint32(names[row]) % np.uint32(len(firsts))
        while firsts[slot] and names[firsts[slot] - 1] != names[row]:
            slot = (slot + np.uint32(1)) % np.uint32(len(firsts))
        firsts[slot] = groups[row] = firsts[slot] or row + 1
    return counting_order(groups)


@kernel
def _abbreviations(
    entities: Int32Array,
    letters: Int32Array,
    starts: Int32Array,
    ends: Int32Array,
    kinds: UInt8Array,
    gaps: UInt8Array,
) -> Int32Array:
    """The ARF in "acute renal failure (ARF)": one capitalised word that has the entity's initial."""
    found = np.empty((len(entities), 3), np.int32)
    count = 0
    for row in range(len(entities)):
        first, end, label = entities[row, FIRST], entities[row, END], entities[row, LABEL]
        short = end + 1
        if short + 1 >= len(starts) or letters[starts[end]] != _OPENING or gaps[end] == PARAGRAPH:
            continue
        close = short + 1
        while (
            close < min(short + 4, len(starts) - 1)
            and gaps[close] == JOINED
            and letters[starts[close]] == _HYPHEN
        ):
            close += 2
        if close >= len(starts) or letters[starts[close]] not in _CLOSINGS:
            continue
        # The letters of the short form must occur in the long one, in order.
        position, length = starts[first], ends[close - 1] - starts[short]
        fits = kinds[short] == UPPER and 2 <= length < ends[end - 1] - starts[first]
        for letter in letters[starts[short] : ends[close - 1]]:
            if letter > _NINE:
                while position < ends[end - 1] and letters[position] != letter:
                    position += 1
                position += 1
        if fits and (position <= ends[end - 1] or letters[starts[first]] == letters[starts[short]]):
            found[count, FIRST], found[count, END], found[count, LABEL] = short, close, label
            count += 1
    return found[:count]


@kernel
def _is_short(spans: Int32Array, starts: Int32Array, ends: Int32Array, kinds: UInt8Array) -> BoolArray:
    short = np.empty(len(spans), np.bool_)
    for row in range(len(spans)):
        first, end = spans[row, FIRST], spans[row, END]
        short[row] = ends[end - 1] - starts[first] <= (1 if kinds[first] == UNSPACED else 2)
    return short


@kernel
def _signals(
    margins: Float32Array,
    probabilities: Float32Array,
    names: Int64Array,
    spellings: Int64Array,
    short: BoolArray,
    of_matches: Int32Array,
    repeating: BoolArray,
    of_short_forms: Int32Array,
) -> Float32Array:
    size = len(margins)
    matched, repeats, introduced = (
        np.zeros(size, np.bool_),
        np.zeros(size, np.bool_),
        np.zeros(size, np.bool_),
    )
    for match in range(len(of_matches)):
        matched[of_matches[match]] = True
        repeats[of_matches[match]] |= repeating[match]
    for row in of_short_forms:
        introduced[row] = True
    signals = np.zeros((size, len(SIGNALS)), np.float32)
    order = _by_name(names)
    start = 0
    while start < size:
        stop = start + 1
        while stop < size and names[order[stop]] == names[order[start]]:
            stop += 1
        total, best, second, repeat_count, abbreviation = 0.0, 0.0, 0.0, 0, False
        model_spelling, strongest = 0, -1.0
        for row in order[start:stop]:
            probability = probabilities[row]
            total += probability
            best, second = max(best, probability), max(second, min(best, probability))
            repeat_count += repeats[row]
            abbreviation |= introduced[row]
            if probability + repeats[row] + introduced[row] > strongest:
                model_spelling, strongest = spellings[row], probability + repeats[row] + introduced[row]
        others = stop - start - 1
        for row in order[start:stop]:
            against = min(margins[row], 0.0)
            found = second if probabilities[row] == best else best
            matched_elsewhere = repeat_count > repeats[row]
            known = max(found, 1.0 * matched_elsewhere)
            same_case = spellings[row] == model_spelling
            signal = signals[row]
            signal[_MARGIN_FOR], signal[_MARGIN_AGAINST] = max(margins[row], 0.0), against
            signal[_MATCHED], signal[_MATCHED_AGAINST] = matched[row], matched[row] * against
            signal[_MATCHED_ELSEWHERE], signal[_FOUND_ELSEWHERE] = matched_elsewhere, found
            if others and not repeat_count:
                signal[_DOUBTED_ELSEWHERE] = 1 - (total - probabilities[row]) / others
            signal[_KNOWN_AGAINST] = known * against * (not matched[row] and not short[row])
            signal[_KNOWN_BUT_SHORT] = known * short[row]
            signal[_KNOWN_IN_OTHER_CASE] = known * (not same_case)
            signal[_ABBREVIATES] = abbreviation and same_case
        start = stop
    return signals
