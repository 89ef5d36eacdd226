"""Embeddings of words and bigrams, pre-trained with word2vec."""

from collections.abc import Iterator, Sequence

import numpy as np
from gensim.models import Word2Vec
from gensim.models.word2vec import MAX_WORDS_IN_BATCH

from spanwright.kernels import Float32Array, Int32Array
from spanwright.learners.lstm.inputs import FIRST_KNOWN

# A small corpus is gone over more often, until about this many tokens are seen.
_TOKENS, _FEWEST_EPOCHS, _MOST_EPOCHS = 3_000_000, 2, 20
_SPREAD = 0.5


def pretrain(texts: Sequence[Int32Array], size: int, seed: int) -> tuple[list[int], Float32Array]:
    """From texts as rows of the embedding table: the rows that occur, and a vector for each."""
    known = [rows[rows >= FIRST_KNOWN] for rows in texts]
    total = sum(map(len, known))
    if not total:
        return [], np.zeros((0, size), np.float32)
    epochs = min(max(_TOKENS // total, _FEWEST_EPOCHS), _MOST_EPOCHS)
    # More than one worker would make the result differ from run to run.
    model = Word2Vec(
        _Word2VecCorpus(known), vector_size=size, min_count=1, epochs=epochs, seed=seed, workers=1
    )
    # Vectors of a small corpus all point one way, and their length tells only how frequent a word is.
    vectors = model.wv.vectors - model.wv.vectors.mean(axis=0)
    rows = [int(word) for word in model.wv.index_to_key]
    return rows, _SPREAD * vectors / (vectors.std(axis=1, keepdims=True) + 1e-8)


class _Word2VecCorpus:
    """The texts as often as asked for, in pieces that word2vec does not cut short.

    Words are strings, because gensim takes an integer now for a word and now for a place in its vocabulary.
    """

    def __init__(self, texts: Sequence[Int32Array]) -> None:
        self._texts = texts

    def __iter__(self) -> Iterator[list[str]]:
        for rows in self._texts:
            for start in range(0, len(rows), MAX_WORDS_IN_BATCH):
                yield list(map(str, rows[start : start + MAX_WORDS_IN_BATCH].tolist()))
