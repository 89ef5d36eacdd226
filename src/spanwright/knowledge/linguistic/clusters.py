"""Word clusters from the raw text, so that what gold teaches of "powieść" also holds for "opowiadanie".

Lemmas are described by their neighbours (positive pointwise mutual information, reduced by SVD) and grouped
by k-means at three grains.
"""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from spanwright.errors import require_extra, warn
from spanwright.kernels import BoolArray, Int32Array, Int64Array, UInt8Array, kernel
from spanwright.knowledge.linguistic.analyser import Analyser
from spanwright.knowledge.linguistic.punctuation import quotations, sentence_openers
from spanwright.knowledge.source import (
    Attribute,
    BuildContext,
    Declaration,
    Evidence,
    RawText,
    SavedSource,
    feature_switch,
)
from spanwright.text.tokens import LOWER, SPACED, UPPER, Tokens

_GRAINS = (60, 250, 800)
_DIMENSIONS, _WINDOW = 100, 5
_FEWEST_USES, _MOST_LEMMAS, _MOST_TOKENS = 8, 30_000, 5_000_000
_LONGEST_QUOTATION = 25


class WordClusters:
    """Each token's clusters, and those of the noun that introduces its name or quotation."""

    def __init__(self, analyser: Analyser, lemmas: Int32Array, clusters: Int32Array) -> None:
        self.analyser = analyser
        self._lemmas = lemmas  # sorted
        self._clusters = clusters  # (grains, lemmas)
        self.declaration = Declaration(
            "word clusters",
            attributes=(
                *(Attribute(f"cluster of {grain}", (-2, -1, 0)) for grain in _GRAINS),
                *(Attribute(f"introducing noun's cluster of {grain}", (0,)) for grain in _GRAINS),
            ),
            carries=f"clusters of {len(lemmas):,} common lemmas, stored as hashes{analyser.describe()}",
        )

    @classmethod
    def build(cls, analyser: Analyser, raw: Sequence[Tokens]) -> Self | None:
        """Learn clusters from raw text, or give None if it is too little to tell words apart."""
        analyser = analyser.without_context()
        used = raw[:: 1 + sum(map(len, raw)) // _MOST_TOKENS]
        lemmas = np.concatenate([analyser.lemmas(tokens) for tokens in used])
        # Punctuation and numbers have no lemma, and count as neighbours by their shape.
        words = np.where(lemmas != 0, lemmas, np.concatenate([tokens.shapes for tokens in used]))
        keys, word_of, counts = np.unique(words, return_inverse=True, return_counts=True)
        common = np.sort(np.argsort(-counts, kind="stable")[:_MOST_LEMMAS])
        common = common[counts[common] >= _FEWEST_USES]
        if len(common) < 2 * max(_GRAINS):
            return None
        rows = np.full(len(keys), -1, np.int32)
        rows[common] = np.arange(len(common))
        capitals = np.concatenate([tokens.kinds == UPPER for tokens in used])
        return cls(analyser, keys[common].astype(np.int32), _cluster(rows[word_of], capitals, len(common)))

    def read(self, tokens: Tokens) -> Evidence:
        lemmas = self.analyser.lemmas(tokens).astype(np.int32)
        rows = self._lemmas.searchsorted(lemmas) % len(self._lemmas)
        clusters = self._clusters[:, rows] * (self._lemmas[rows] == lemmas)
        quoted_from = np.full(len(tokens), -1, np.int32)
        for first, end in quotations(tokens):
            if end - first < _LONGEST_QUOTATION:
                quoted_from[first:end] = first
        nouns = _introducing_nouns(
            self.analyser.nouns(tokens), quoted_from, sentence_openers(tokens), tokens.kinds, tokens.gaps
        )
        return Evidence(attributes=[*clusters, *(clusters[:, nouns] * (nouns >= 0))])

    def save(self) -> SavedSource:
        return SavedSource(
            "clusters", self.analyser.save(), {"lemmas": self._lemmas, "clusters": self._clusters}
        )

    @classmethod
    def load(cls, saved: SavedSource) -> Self:
        return cls(Analyser.load(saved.state), **saved.tensors)


def _cluster(words: Int32Array, capitals: BoolArray, size: int) -> Int32Array:
    """Cluster words by their neighbours.

    ``words`` is the text as numbers below ``size``, with -1 for a rare word.
    """
    require_extra("polish", "features.word_clusters", "sklearn")
    from scipy import sparse
    from sklearn.cluster import KMeans
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd
    from threadpoolctl import threadpool_limits

    def associations(neighbours: Int32Array, offsets: Sequence[int]) -> Any:
        counts = sparse.csr_array((size, size + 1), dtype=np.float32)
        for offset in offsets:
            pairs = np.stack([words, np.roll(neighbours, -offset)])
            pairs = pairs[:, (pairs >= 0).all(axis=0)]
            counts += sparse.csr_array((np.ones(pairs.shape[1], np.float32), tuple(pairs)), counts.shape)
        of_word, of_neighbour = counts.sum(axis=1), counts.sum(axis=0) ** 0.75  # damps rare neighbours
        cells = counts.tocoo()
        expected = of_word[cells.row] * of_neighbour[cells.col] / of_neighbour.sum()
        cells.data = np.maximum(np.log(cells.data / expected), 0)
        return cells

    # Next to a word, all capitalised words count as one: nouns that names follow then come together.
    adjacent = np.where(capitals, size, words).astype(np.int32)
    window = [offset for offset in range(-_WINDOW, _WINDOW + 1) if offset]
    matrix = sparse.hstack(
        [associations(adjacent, [-1]), associations(adjacent, [1]), associations(words, window)]
    )
    with threadpool_limits(1):  # so that sums come out the same on every run
        left, scales, _ = randomized_svd(normalize(matrix.tocsr()), _DIMENSIONS, n_iter=3, random_state=0)
        vectors = normalize(left * np.sqrt(scales))
        labels = [
            KMeans(grain, n_init=1, max_iter=15, random_state=0).fit_predict(vectors) for grain in _GRAINS
        ]
    return np.array(labels, np.int32) + 1


@kernel
def _introducing_nouns(
    nouns: BoolArray, quoted_from: Int32Array, openers: BoolArray, kinds: UInt8Array, gaps: UInt8Array
) -> Int64Array:
    """For each token of a quotation or a capitalised run: the last common noun before that, or -1."""
    introducers = np.full(len(kinds), -1, np.int64)
    last = -1
    for token in range(len(kinds)):
        if openers[token]:
            last = -1
        in_run = token and kinds[token - 1] == UPPER and gaps[token] <= SPACED and not openers[token - 1]
        if quoted_from[token] >= 0:
            introducers[token] = last if quoted_from[token] == token else introducers[token - 1]
            continue
        if kinds[token] == UPPER:
            introducers[token] = introducers[token - 1] if in_run else last
        if nouns[token] and (kinds[token] == LOWER or openers[token]):
            last = token
    return introducers


def _build(context: BuildContext) -> WordClusters | None:
    clusters = WordClusters.build(context.analyser, context.raw) if context.raw else None
    if context.raw and not clusters:
        warn("The raw text is too little for word clusters, so the model goes without them.")
    return clusters


SOURCE = feature_switch("word_clusters", _build, {"clusters": WordClusters.load}, RawText.ALL)
