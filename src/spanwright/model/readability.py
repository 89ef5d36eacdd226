"""Whether a model can read a text: whether that is in the script and the language that it was trained on.

Each token gets a weight, which is negative if it is like the training text and positive if it is not. A text
is unreadable if its weights, or those of one stretch of it, add up to too much. Numbers and names weigh next
to nothing, except in a text with no word in the model's scripts, where one name is enough. The evidence is
the tagger's hashed table of word frequencies, so no vocabulary is stored.
"""

from collections.abc import Sequence

import numpy as np
import regex

from spanwright.errors import InputError
from spanwright.kernels import BoolArray, Float64Array, UInt8Array
from spanwright.languages.identify import LANGUAGES, common_words, language_known_best
from spanwright.languages.scripts import SCRIPTS, everyday_table, initials, script_table
from spanwright.learners.crf.features import frequency_levels
from spanwright.text.normalization import plain_text
from spanwright.text.tokens import DIGIT, LOWER, SPACED, UNSPACED, UPPER, Tokens, tokenize

# The most that a whole text may weigh, a stretch of any kind, and a stretch of garbled characters.
_MOST, _MOST_IN_STRETCH, _MOST_GARBLED = 2.9, 200.0, 40.0
_GARBLED_WEIGHT, _MOST_GARBLED_SHARE = 2.5, 0.02
_DECISIVE = 2 * _MOST  # For each token of the text, so that no amount of numbers outweighs it.
# Levels are ignored while they fill more of the table than this, or unseen words would often seem known.
_FULLEST = 0.03
# With so many common words and pairs, what a model has not seen is telling.
_WELL_READ = 10_000
_GARBLED = regex.compile(
    r"[\ufffd\x80-\x84\x86-\x9f]"  # bytes that stood for nothing
    r"|[Â-ÅÐÑ×-Ùâ-éĂĹ][\xa1-\xbf€‚ƒ„†‡ˆ‰Š‹Œ˜™š›œžŸ](?<!é[»®™š]|[äé][šž])"  # UTF-8 as a Western code page
    r"|[³¹¿±¶¼¾£¯](?<=\p{Latin}.)(?=\p{Ll})"  # one code page as another
)
# What becomes of a short Chinese name in GBK, which by chance is valid UTF-8: a jumble of small alphabets.
MISREAD_NAME = regex.compile(
    r"(?<![A-Za-z\x80-\u07ff])(?!\p{Cyrillic}{3}|\p{Greek}{3}|\p{Arabic}{3}|\p{Hebrew}{3}|×)"
    r"[\x80-\u07ff]{2,}+(?![A-Za-z])"
)
# Two capitalised words. Those that follow a number are a product's, as in iPhone 13 Pro Max.
_FULL_NAME = regex.compile(
    r"\b(?=\p{Lu})(?<!\p{Ll} \d+ (?:\p{L}+ ){0,2})"
    r"(?:\p{Lu}\p{Ll}+,? (?:\p{Lu}\.? )?|\p{Lu}\. ?)(?:\p{Lu}['’])?\p{Lu}\p{Ll}"
    r"|\b\p{Lu}{3,} \p{Lu}{3,}\b"
)


class UnreadableError(InputError):
    """The text is so unlike a model's training text that finding nothing in it would mean nothing."""


class Readability:
    """Judges texts for one model. A model that does not state its language shows it in ``frequencies``."""

    def __init__(self, frequencies: UInt8Array, language: str | None, scripts: Sequence[str]) -> None:
        self._frequencies = frequencies
        at_least = np.bincount(frequencies, minlength=5)[::-1].cumsum()[::-1]
        self._level = min(int(np.sum(at_least > _FULLEST * len(frequencies))), 4)
        self._top_level = int(np.flatnonzero(at_least)[-1])
        self._is_well_read = at_least[1] >= _WELL_READ
        if not language and not scripts:
            language, scripts = language_known_best({code: self._share_known(code) for code in LANGUAGES})
        self.language = language
        known = LANGUAGES.get(language or "")
        self._scripts = {*scripts, *(known.scripts if known else ())}
        self._is_foreign = np.array([bool(self._scripts) and name not in self._scripts for name in SCRIPTS])
        self._trained_on = known.name if known else " and ".join(sorted(self._scripts)) + " script"
        every = np.concatenate([common_words(code).words for code in LANGUAGES])
        self._own_words = common_words(language).words if known else every
        self._other_words = np.setdiff1d(every, self._own_words)
        self._has_words = bool(known or self._is_well_read)

    def check(self, text: str) -> None:
        tokens = tokenize(plain_text(text).text)
        if not len(tokens):
            return
        scripts = script_table().take(initials(tokens))
        foreign = self._is_foreign.take(scripts) & _is_letter(tokens)
        characters, words = self._weights(tokens, foreign)
        garbled = _weights_of(_GARBLED, tokens, _GARBLED_WEIGHT)
        if self._scripts and not (_is_letter(tokens) & ~foreign).any():
            garbled += _weights_of(MISREAD_NAME, tokens, _DECISIVE * len(tokens))
            words += foreign * _weights_of(_FULL_NAME, tokens, _DECISIVE * len(tokens))
        weights = characters + words + garbled
        # Where only accented letters are garbled most words are sound, but many names are not.
        is_garbled = garbled.sum() > max(_MOST, _MOST_GARBLED_SHARE * _GARBLED_WEIGHT * len(tokens))
        if is_garbled or weights.sum() > _MOST:
            first, end, what = 0, len(tokens), "this text"
        else:
            # Another language may be quoted at some length. Nothing is garbled on purpose.
            stretch = _heavy_stretch(weights, _MOST_IN_STRETCH) or _heavy_stretch(
                np.minimum(words, 0) + characters + garbled, _MOST_GARBLED
            )
            if not stretch:
                return
            first, end = stretch
            what = f"characters {tokens.starts[first] + 1:,} to {tokens.ends[end - 1]:,} of this text"
        part = slice(first, end)
        fix = "Use a model that was trained on such text or, if the file was misread, give its --encoding."
        if is_garbled or garbled[part].sum() > 0.25 * weights[part].sum():
            cause = "it is garbled, as text is that was decoded with the wrong encoding"
            fix = "Give the file's true --encoding, or get a sound copy of it."
        elif weights[part][foreign[part]].sum() > 0.5 * weights[part].sum():
            script = SCRIPTS[np.bincount(scripts[part][foreign[part]]).argmax()]
            cause = f"it is in {script} script, and the model was trained on {self._trained_on}"
        else:
            cause = "it is in another language than the model's, or was decoded with the wrong encoding"
        raise UnreadableError(f"the model cannot read {what}, and would miss the names there: {cause}. {fix}")

    def _weights(self, tokens: Tokens, foreign: BoolArray) -> tuple[Float64Array, Float64Array]:
        """The weights of the characters of the model's own unspaced scripts, and those of all else."""
        word_levels, pair_levels = frequency_levels(tokens, self._frequencies)
        known = word_levels >= self._level
        unspaced = tokens.kinds == UNSPACED
        in_known_pair = _either_end((pair_levels >= self._level)[:-1] & unspaced[:-1] & unspaced[1:])
        everyday = everyday_table(self.language).take(initials(tokens))
        if_known, if_everyday = (0.0, 0.4) if self._is_well_read else (-0.5, -0.1)
        characters = np.where(
            known, np.where(in_known_pair, -1, if_known), np.where(everyday, if_everyday, 1)
        )
        characters *= unspaced & ~foreign

        words = np.where(tokens.kinds == DIGIT, -0.1, 1.5 * (unspaced & foreign))
        is_word = tokens.kinds >= UPPER
        # A word among others is prose. One that stands alone may be a code, a unit or a table's cell.
        in_prose = _either_end(is_word[:-1] & is_word[1:] & (tokens.gaps[1:] == SPACED))
        is_long = tokens.ends - tokens.starts > 1
        words += (is_word & foreign & is_long) * np.where(in_prose, 1, 0.25)
        if self._has_words and len(prose := np.flatnonzero(in_prose & ~foreign)):
            keys, is_known = tokens.words[prose], known[prose] & is_long[prose]
            # Capitals mark names, which any language may hold, unless the whole text is written in them.
            counts = (tokens.kinds[prose] == LOWER) | (tokens.text.isupper() and len(prose) > 40)
            own, other = np.isin(keys, self._own_words), np.isin(keys, self._other_words)
            words[prose] = counts * np.select(
                [own & is_long[prose], own, other & known[prose], other, is_known],
                [-1, -0.3, 0.25, 1, -1],
                0.25,
            )
        return characters, words

    def _share_known(self, code: str) -> float:
        """The share of a language's commonest words that were common in training."""
        levels, _ = frequency_levels(common_words(code), self._frequencies)
        # Much text holds a few words of many languages.
        least = max(self._level, self._top_level - 1) if self._is_well_read else self._level
        return float(np.mean(levels >= least))


def _is_letter(tokens: Tokens) -> BoolArray:
    return np.asarray((tokens.kinds >= UNSPACED) & (tokens.kinds != DIGIT))


def _weights_of(pattern: regex.Pattern[str], tokens: Tokens, weight: float) -> Float64Array:
    """Give a weight to each token in which a match starts."""
    weights = np.zeros(len(tokens))
    places = [match.start() for match in pattern.finditer(tokens.text)]
    np.add.at(weights, np.minimum(tokens.ends.searchsorted(places, "right"), len(tokens) - 1), weight)
    return weights


def _either_end(links: BoolArray) -> BoolArray:
    """From a flag for each pair of neighbours, whether each token is in a flagged pair."""
    flags = np.zeros(len(links) + 1, np.bool_)
    flags[:-1] = links
    flags[1:] |= links
    return flags


def _heavy_stretch(weights: Float64Array, most: float) -> tuple[int, int] | None:
    """The range of tokens with the greatest sum of weights, if that is above ``most``."""
    sums = np.concatenate([[0], weights.cumsum()])
    gains = sums - np.minimum.accumulate(sums)
    end = int(gains.argmax())
    return (end - int(sums[end::-1].argmin()), end) if gains[end] > most else None
