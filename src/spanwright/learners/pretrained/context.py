"""Vectors of word pieces in their context, for chosen passages of the training texts."""

from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

import numpy as np

from spanwright.io.progress import Progress
from spanwright.kernels import BoolArray, Float32Array
from spanwright.learners.pretrained.encoder import Encoder
from spanwright.learners.pretrained.layers import Layers
from spanwright.learners.pretrained.table import to_unit_length
from spanwright.learners.transformer.pieces import Frame, Splitter, Window, WordPieces
from spanwright.text.tokens import Tokens

# The last layers serve the encoder's own task more than they describe a word.
_DEPTH = 5 / 6
_WINDOW, _OVERLAP, _BATCH = 128, 6, 512  # in pieces


class TokenRange(NamedTuple):
    tokens: Tokens
    first: int
    end: int


class _Text(NamedTuple):
    pieces: WordPieces  # with the encoder's ids
    rows: WordPieces  # the same, with rows of the vectors


class Contexts:
    """What the encoder has made of the passages that it read. Other pieces have row zero, which is empty."""

    def __init__(self, encoder: Encoder, most_pieces: int) -> None:
        config = encoder.config
        self._encoder, self._splitter = encoder, Splitter(encoder.tokenizer.to_str())
        window = min(_WINDOW, config["max_position_embeddings"] - 4 - 2 * _OVERLAP)
        self._frame = Frame(*self._splitter.specials(), window, _OVERLAP)
        self._texts: dict[tuple[str, int], _Text] = {}
        self._scaling: tuple[Float32Array, Float32Array] | None = None
        self.vectors = np.zeros((1 + most_pieces, config["hidden_size"]), np.float32)
        self.count = 0  # of the pieces that were read

    def split(self, tokens: Tokens) -> WordPieces:
        """The pieces of a text of which something was read, with rows of ``vectors`` for their ids."""
        return self._texts[_key(tokens)].rows

    def was_read(self, tokens: Tokens) -> BoolArray:
        """For each token, whether it has a vector."""
        if not (text := self._texts.get(_key(tokens))):
            return np.zeros(len(tokens), np.bool_)
        return np.greater(text.rows.ids[text.rows.firsts], 0)

    def read(self, passages: Iterable[TokenRange], most_pieces: int, progress: Progress, step: str) -> None:
        """Run the encoder on passages, in their order, until it has read ``most_pieces`` in all."""
        first_row, jobs = self.count + 1, self._windows(passages, min(most_pieces, len(self.vectors) - 1))
        if not jobs:
            return
        ids = np.concatenate([self._frame.framed(text.pieces, window) for text, window in jobs])
        layers = Layers(self._encoder, max(round(_DEPTH * self._encoder.config["num_hidden_layers"]), 1), ids)
        numbers = np.cumsum([window.high - window.low for _, window in jobs]) // _BATCH
        batches = [[jobs[n] for n in group] for _, group in groupby(range(len(jobs)), numbers.__getitem__)]
        for batch in progress.track(batches, step):
            outputs = layers.run([self._frame.framed(text.pieces, window) for text, window in batch])
            for (text, window), states in zip(batch, outputs, strict=True):
                own = states[self._frame.shift(window) + window.start :][: window.stop - window.start]
                self.vectors[text.rows.ids[window.start : window.stop]] = own
        self._standardise(self.vectors[first_row : self.count + 1])

    def _windows(self, passages: Iterable[TokenRange], most_pieces: int) -> list[tuple[_Text, Window]]:
        """Give rows to the passages that there is room for, and cut those into windows."""
        chosen: dict[tuple[str, int], list[tuple[int, int]]] = {}
        for tokens, first, end in passages:
            if _key(tokens) not in self._texts:
                pieces = self._splitter.split(tokens)
                self._texts[_key(tokens)] = _Text(pieces, pieces._replace(ids=np.zeros_like(pieces.ids)))
            rows = self.split(tokens)
            own = rows.ids[rows.firsts[first] : rows.lasts[end - 1] + 1]
            if self.count + len(own) > most_pieces:
                break
            if not own.all():
                own[:] = self.count + 1 + np.arange(len(own))
                self.count += len(own)
                chosen.setdefault(_key(tokens), []).append((first, end))
        return [
            (self._texts[key], window)
            for key, bounds in chosen.items()
            for window in self._frame.windows(self._texts[key].pieces, sorted(bounds))
        ]

    def _standardise(self, vectors: Float32Array) -> None:
        """Scale each dimension to unit variance, since a few are large enough to drown the others."""
        self._scaling = self._scaling or (vectors.mean(axis=0), vectors.std(axis=0) + 1e-6)
        vectors -= self._scaling[0]
        vectors /= self._scaling[1]
        to_unit_length(vectors)


def _key(tokens: Tokens) -> tuple[str, int]:
    """Identify a text by its characters and its token count, since it may have been cut in two ways."""
    return tokens.text, len(tokens)
