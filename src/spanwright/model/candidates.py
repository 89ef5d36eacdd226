"""The spans worth considering in a document, and what the whole document says about each."""

from typing import NamedTuple

import numpy as np

from spanwright.kernels import BoolArray, Float32Array, Int32Array, Int64Array, UInt8Array, kernel
from spanwright.learners.lattice import likely_spans, span_margins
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

    def origins(self, chosen: Int32Array) -> Int32Array:
        """For some of the spans, the first source that matches each, or else FROM_REPEAT or FROM_LEARNER."""
        return _origins(self.probabilities, self.signals, self.matches, chosen)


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
    repeating = repeats[matches[:, 3]]
    matched = matches[:, :3].copy()
    entities = np.concatenate((likely[probabilities > 0.5], matched))
    short_forms = _abbreviations(entities, letters, starts, ends, kinds, gaps)
    seeds = np.concatenate((likely[probabilities > _WORTH_REPEATING], matched[repeating], short_forms))
    mentions = find_phrases(build_table(words, seeds), words, gaps)  # never saved, so not sealed
    spans, places = _distinct(np.concatenate((likely, matched, short_forms, mentions)))

    of_matches = places[len(likely) : len(likely) + len(matched)]
    of_short_forms = places[len(likely) + len(matched) : len(places) - len(mentions)]
    all_probabilities = np.zeros(len(spans), np.float32)
    all_probabilities[places[: len(likely)]] = probabilities
    names = phrase_keys(words, spans) + spans[:, 2]
    signals = _signals(
        span_margins(scores, transitions, spans),
        all_probabilities,
        names,
        phrase_keys(forms, spans),
        _is_short(spans, starts, ends, kinds),
        of_matches,
        repeating,
        of_short_forms,
    )
    if repeats.any() and not repeating.any():
        for signal in signals:
            signal[_UNAIDED], signal[_UNAIDED_MARGIN] = 1, signal[_MARGIN_FOR]
    return spans, all_probabilities, signals, names, np.column_stack((of_matches, matches[:, 3]))


@kernel
def _unmatched(spans: BoolArray, signals: Float32Array) -> BoolArray:
    unmatched: BoolArray = signals[:, _MATCHED] + signals[:, _MATCHED_ELSEWHERE] == 0
    return spans & unmatched


@kernel
def _origins(
    probabilities: Float32Array, signals: Float32Array, matches: Int32Array, chosen: Int32Array
) -> Int32Array:
    origins = np.empty(len(signals), np.int32)
    for row in chosen:
        elsewhere = max(signals[row, _MATCHED_ELSEWHERE], signals[row, _FOUND_ELSEWHERE])
        origins[row] = FROM_REPEAT if probabilities[row] < 0.5 < elsewhere else FROM_LEARNER
    for match in range(len(matches) - 1, -1, -1):
        origins[matches[match, 0]] = matches[match, 1]
    return origins[chosen]


@kernel
def _distinct(rows: Int32Array) -> tuple[Int32Array, Int32Array]:
    """The distinct rows in order, and where each given row went."""
    codes = (
        (rows[:, 0].astype(np.int64) << 32) + ((rows[:, 1] - rows[:, 0]).astype(np.int64) << 14) + rows[:, 2]
    )
    distinct, places = np.empty_like(rows), np.empty(len(rows), np.int32)
    count, previous = 0, -1
    for row in np.argsort(codes, kind="mergesort"):
        if codes[row] != previous:
            distinct[count] = rows[row, 0], rows[row, 1], rows[row, 2]
            previous = codes[row]
            count += 1
        places[row] = count - 1
    return distinct[:count], places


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
    found = np.empty_like(entities)
    count = 0
    for first, end, label in entities:
        short = end + 1
        if short + 1 >= len(starts) or letters[starts[end]] != ord("(") or gaps[end] == PARAGRAPH:
            continue
        close = short + 1
        while (
            close < min(short + 4, len(starts) - 1)
            and gaps[close] == JOINED
            and letters[starts[close]] == ord("-")
        ):
            close += 2
        if close >= len(starts) or letters[starts[close]] not in (ord(")"), ord(";"), ord(",")):
            continue
        # The letters of the short form must occur in the long one, in order.
        position, length = starts[first], ends[close - 1] - starts[short]
        fits = kinds[short] == UPPER and 2 <= length < ends[end - 1] - starts[first]
        for letter in letters[starts[short] : ends[close - 1]]:
            if letter > ord("9"):
                while position < ends[end - 1] and letters[position] != letter:
                    position += 1
                position += 1
        if fits and (position <= ends[end - 1] or letters[starts[first]] == letters[starts[short]]):
            found[count, 0], found[count, 1], found[count, 2] = short, close, label
            count += 1
    return found[:count]


@kernel
def _is_short(spans: Int32Array, starts: Int32Array, ends: Int32Array, kinds: UInt8Array) -> BoolArray:
    short = np.empty(len(spans), np.bool_)
    for row in range(len(spans)):
        first, end = spans[row, 0], spans[row, 1]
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
    matched[of_matches], repeats[of_matches[repeating]], introduced[of_short_forms] = True, True, True
    signals = np.zeros((size, len(SIGNALS)), np.float32)
    order = np.argsort(names, kind="mergesort")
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
