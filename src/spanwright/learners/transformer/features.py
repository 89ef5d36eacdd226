"""What the encoder cannot see: the project's knowledge, line breaks, and where a token lies in its piece."""

import numpy as np

from spanwright.kernels import Int32Array
from spanwright.learners.transformer.pieces import WordPieces
from spanwright.text.tokens import PARAGRAPH, Tokens

# Each value is hashed to a row of a table of scores. Row zero stands for no value, and stays zero.
TABLE_ROWS = 1 << 13


def feature_rows(tokens: Tokens, pieces: WordPieces, attributes: Int32Array) -> Int32Array:
    """(tokens, features). The knowledge's attributes come first, in their own order."""
    shared = pieces.firsts[1:] == pieces.lasts[:-1]
    layout = [
        tokens.gaps + 1,
        np.append(tokens.gaps[1:], PARAGRAPH) + 1,
        np.append(False, shared),
        np.append(shared, False),
    ]
    values = np.column_stack([attributes, *layout]).astype(np.int64)
    hashes = (values * 0x9E3779B1 + np.arange(values.shape[1]) * 0x85EBCA6B) % (TABLE_ROWS - 1) + 1
    return np.where(values == 0, 0, hashes).astype(np.int32)
