"""Clusters of the training text's words, so that what gold teaches of one word holds for others like it.

They are features only in training. A cluster follows from the word, so its weights are then added to
those of the word itself, and tagging does no more work.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from spanwright.kernels import Int32Array, kernel
from spanwright.learners.crf.clustering import Context, cluster_words
from spanwright.learners.crf.features import ATTRIBUTES, REACH, WORD, word_values
from spanwright.learners.crf.templates import compile_templates, feature_slots
from spanwright.text.tokens import Tokens

_GRAINS, _DIMENSIONS = (16, 64, 256), 48
_FEWEST_USES, _MOST_WORDS, _MOST_TOKENS = 3, 20_000, 1_500_000
_INDEX_SLOTS = 1 << 17


class Clusters(NamedTuple):
    words: Int32Array  # values of the attribute "word"
    clusters: Int32Array  # (grains, words)
    places: Int32Array  # a hash table of places in ``words``, with -1 for a free slot

    def templates(self, knowledge_count: int) -> list[str]:
        """Templates for the clusters, which are attributes after those of the knowledge."""
        return [f"k{knowledge_count + grain}+0" for grain in range(len(self.clusters))]

    def described(self, description: Int32Array) -> Int32Array:
        """The description with a row added for each grain."""
        return np.concatenate([description, _look_up(description[WORD], *self)])

    def slots(self, knowledge_count: int) -> Iterator[Int32Array]:
        """The slot of each word's own feature, and then that of its cluster at each grain."""
        size, count = len(self.words), knowledge_count + len(self.clusters)
        description = np.zeros((len(ATTRIBUTES) + knowledge_count, size + 2 * REACH), np.int32)
        description[WORD, REACH:-REACH] = self.words
        description = self.described(description)
        for template in ("word+0", *self.templates(knowledge_count)):
            slots, edges = np.empty(size + 1, np.int32), np.empty(size + 1, np.int32)
            templates = compile_templates([[template]] * 2, count)
            feature_slots(description, np.zeros(size, np.bool_), 0, templates, slots, edges)
            yield slots[:size]


def find_clusters(corpus: Sequence[Tokens]) -> Clusters | None:
    """Cluster the words, and the characters of unspaced scripts. None if there are too few of them."""
    if not corpus:
        return None
    # A zero stands between texts.
    edge = np.zeros(1, np.int32)
    used = corpus[:: 1 + sum(map(len, corpus)) // _MOST_TOKENS]
    text = np.concatenate([part for each in used for part in (word_values(each), edge)])[:_MOST_TOKENS]
    shapes = np.concatenate([part for each in used for part in (each.shapes, edge)])[:_MOST_TOKENS]
    words, word_of, counts = np.unique(text, return_inverse=True, return_counts=True)
    common = np.argsort(-counts, kind="stable")[:_MOST_WORDS]
    common = common[(counts[common] >= _FEWEST_USES) & (words[common] != 0)]
    if len(common) < 2 * max(_GRAINS):
        return None
    rows = np.full(len(words), -1, np.int32)
    rows[common] = np.arange(len(common))
    rows, shape_of = rows[word_of], np.unique(shapes, return_inverse=True)[1].astype(np.int32)
    neighbours = np.where(rows >= 0, rows, len(common) + shape_of)  # a rare one counts by its shape
    contexts = [
        *(Context(values, [offset]) for values in (neighbours, shape_of) for offset in (-1, 1)),
        Context(neighbours, [-3, -2, 2, 3], 0.5),
    ]
    clusters = cluster_words(rows, len(common), contexts, _DIMENSIONS, _GRAINS)
    return Clusters(words[common], clusters, _index(words[common]))


@kernel
def _index(words: Int32Array) -> Int32Array:
    index = np.full(_INDEX_SLOTS, -1, np.int32)
    for place in range(len(words)):
        index[_slot_of(words[place], words, index)] = place
    return index


@kernel
def _slot_of(word: int, words: Int32Array, index: Int32Array) -> int:
    slot = word % _INDEX_SLOTS
    while index[slot] >= 0 and words[index[slot]] != word:
        slot = (slot + 1) % _INDEX_SLOTS
    return slot


@kernel
def _look_up(text: Int32Array, words: Int32Array, clusters: Int32Array, index: Int32Array) -> Int32Array:
    found = np.zeros((len(clusters), len(text)), np.int32)
    for token in range(len(text)):
        place = index[_slot_of(text[token], words, index)]
        for grain in range(len(clusters) if place >= 0 else 0):
            found[grain, token] = clusters[grain, place]
    return found
