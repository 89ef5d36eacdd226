"""From tokens to the encoder's word pieces, and from those to overlapping windows."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from spanwright.kernels import Float32Array, Int32Array
from spanwright.text.tokens import JOINED, Tokens

_SURROGATE = re.compile("[\ud800-\udfff]")


class WordPieces(NamedTuple):
    """A text's word pieces. A token may have several, and several tokens may share one."""

    ids: Int32Array
    firsts: Int32Array  # per token: its first piece
    lasts: Int32Array


class Window(NamedTuple):
    """The encoder reads the pieces from ``low`` to ``high``, and tags those from ``start`` to ``stop``."""

    low: int
    start: int
    stop: int
    high: int


class Frame(NamedTuple):
    """How text is put before an encoder."""

    opening: Sequence[int]  # the special pieces around a window
    closing: Sequence[int]
    window: int
    overlap: int

    def framed(self, pieces: WordPieces, window: Window) -> Int32Array:
        return np.array([*self.opening, *pieces.ids[window.low : window.high], *self.closing], np.int32)

    def shift(self, window: Window) -> int:
        """From a piece's place in the text to its place in the framed window."""
        return len(self.opening) - window.low

    def windows(self, pieces: WordPieces, sentences: Iterable[Sequence[int]]) -> list[Window]:
        """Cut sentences into windows.

        Neighbouring sentences share a window while they fit, and a long one is cut into equal parts.
        """
        stretches: list[tuple[int, int]] = []
        previous_end = -1
        for first, end in sentences:
            start, stop = int(pieces.firsts[first]), int(pieces.lasts[end - 1]) + 1
            if first == previous_end and stop - stretches[-1][0] <= self.window:
                stretches[-1] = (stretches[-1][0], stop)
            else:
                parts = -(-(stop - start) // self.window)
                stretches += pairwise(start + (stop - start) * part // parts for part in range(parts + 1))
            previous_end = end
        return [
            Window(max(start - self.overlap, 0), start, stop, min(stop + self.overlap, len(pieces.ids)))
            for start, stop in stretches
        ]

    def read(
        self,
        pieces: WordPieces,
        sentences: Iterable[Sequence[int]],
        encode: Callable[[Iterable[Int32Array]], Iterable[Float32Array]],
        shape: Sequence[int],
    ) -> Float32Array:
        """Give each piece the scores, of that ``shape``, that ``encode`` gives it in its framed window.

        Windows are not batched, so none is padded, and no window's result depends on another.
        """
        by_piece = np.zeros((len(pieces.ids), *shape), np.float32)
        windows = self.windows(pieces, sentences)
        encoded = encode(self.framed(pieces, window) for window in windows)
        for window, scores in zip(windows, encoded, strict=True):
            shift = self.shift(window)
            by_piece[window.start : window.stop] = scores[window.start + shift : window.stop + shift]
        return by_piece


class Splitter:
    """Splits text into word pieces. ``description`` is a ``tokenizers`` tokeniser, as JSON."""

    def __init__(self, description: str) -> None:
        from tokenizers import Tokenizer

        self.description = description
        self._tokenizer = Tokenizer.from_str(description)
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True  # "[SEP]" in a document is text

    def specials(self) -> tuple[list[int], list[int]]:
        """The pieces that the encoder expects before and after a text."""
        probe = self._tokenizer.encode("a")
        inside = np.flatnonzero(np.array(probe.special_tokens_mask) == 0)
        return probe.ids[: inside[0]], probe.ids[inside[-1] + 1 :]

    def words(self) -> list[str]:
        """The pieces that are all letters, in the vocabulary's order, which has the common ones early."""
        pieces = self._tokenizer.decode_batch([[id] for id in range(self._tokenizer.get_vocab_size())])
        return [word for piece in pieces if (word := piece.strip()).isalpha()]

    def split(self, tokens: Tokens) -> WordPieces:
        """Split a text into word pieces.

        Any white space reads as one space, so that line wraps and padding do not change the pieces.
        """
        spaced = tokens.gaps != JOINED
        text = "".join(
            " " * space + string for space, string in zip(spaced.tolist(), tokens.strings(), strict=True)
        )
        encoding = self._tokenizer.encode(_SURROGATE.sub("\ufffd", text), add_special_tokens=False)
        # A tokeniser drops some characters. A token that is left without a piece borrows the next.
        ids = np.array(encoding.ids or [0], np.int32)
        piece_starts, piece_ends = np.array(encoding.offsets or [(0, 0)]).T
        lengths = tokens.ends - tokens.starts
        ends = np.cumsum(lengths + spaced)
        firsts = np.minimum(piece_ends.searchsorted(ends - lengths, side="right"), len(ids) - 1)
        lasts = np.maximum(piece_starts.searchsorted(ends) - 1, firsts)
        return WordPieces(ids, firsts.astype(np.int32), lasts.astype(np.int32))
