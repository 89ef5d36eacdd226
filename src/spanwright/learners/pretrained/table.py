"""An encoder's input embeddings as a lookup table."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from spanwright.kernels import Float32Array, Int32Array, Int64Array
from spanwright.languages.scripts import SCRIPTS, initials, script_table
from spanwright.learners.pretrained.encoder import Encoder
from spanwright.learners.pretrained.pooling import VIEWS, view_width
from spanwright.learners.pretrained.vocabulary import Vocabulary
from spanwright.text.tokens import Tokens

_DIMENSIONS = 384
# The principal components are those of about so many vectors.
_SAMPLE = 15_000
# The first column, through which each view gets a bias.
_CONSTANT = 0.3
# What the table may take in a saved model. Beside its values, a piece has some hashes.
_MOST_BYTES, _HASH_BYTES = 26_000_000, 24
# A script gets so many pieces times its share of the text, and some even if the text lacks it.
_PIECES_PER_SHARE, _LEAST_SHARE, _LEAST_LATIN_SHARE = 1_000_000, 0.0002, 0.01
_BLOCK_BITS = 7


class EmbeddingTable(NamedTuple):
    """A vector for each piece of a vocabulary, after one for unknown characters."""

    vocabulary: Vocabulary
    vectors: Float32Array


def read_table(encoder: Encoder, texts: Sequence[Tokens], label_count: int) -> EmbeddingTable:
    """Make the table for the pieces of the texts' scripts, or for as many as a model has room for."""
    embeddings = encoder.embeddings()
    pieces = [(id, text) for id, text in encoder.pieces().items() if id < len(embeddings)]
    most = _MOST_BYTES // (VIEWS * view_width(label_count) + _HASH_BYTES)
    ids, strings = zip(
        *(pieces[index] for index in _chosen([text for _, text in pieces], texts, most)), strict=True
    )
    embeddings = embeddings[[ids[0], *ids]]
    embeddings[0] = embeddings.mean(axis=0)
    vectors = _reduced(embeddings, _DIMENSIONS)
    to_unit_length(vectors)
    vectors[0, 1:] = 0
    return EmbeddingTable(Vocabulary.of(strings, encoder.cased), vectors)


def _reduced(vectors: Float32Array, dimensions: int) -> Float32Array:
    """The vectors' principal components, the least first."""
    sample = vectors[:: max(len(vectors) // _SAMPLE, 1)]
    centre = sample.mean(axis=0)
    centred = sample - centre
    axes = np.linalg.eigh(centred.T @ centred).eigenvectors[:, -dimensions:].copy()
    result: Float32Array = vectors @ axes
    result -= centre @ axes
    return result


def to_unit_length(vectors: Float32Array) -> None:
    """Scale vectors in place, and make their first column constant."""
    vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None] + 1e-12
    vectors[:, 0] = _CONSTANT


def _chosen(pieces: Sequence[str], texts: Sequence[Tokens], most: int) -> Int64Array:
    """Choose the pieces to keep. Only the texts' scripts count, so the choice gives no word away."""
    groups = _script_groups(np.array([min(ord(piece[-1]), 0xFFFF) for piece in pieces], np.int32))
    seen = _script_groups(np.concatenate([initials(tokens) for tokens in texts]))
    shares = (
        np.bincount(seen, minlength=max(groups.max() + 1, len(SCRIPTS))) / max(len(seen), 1) + _LEAST_SHARE
    )
    shares[SCRIPTS.index("Latin")] += _LEAST_LATIN_SHARE
    order = np.argsort(groups, kind="stable")
    ranks = np.empty(len(pieces))
    ranks[order] = np.arange(len(pieces)) - groups[order].searchsorted(groups[order])
    needs = ranks / shares[groups]
    best = np.argsort(needs, kind="stable")[:most]
    return np.sort(best[needs[best] < _PIECES_PER_SHARE])


def _script_groups(codes: Int32Array) -> Int32Array:
    """Each character's script or, if that has no name here, its block of Unicode."""
    scripts = script_table()[codes]
    return np.where(scripts, scripts, len(SCRIPTS) + (codes >> _BLOCK_BITS))
