"""Sentences in padded batches. Those of one batch are about equally long, so little is spent on padding."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from spanwright.kernels import Float32Array, Int32Array
from spanwright.learners.lstm.inputs import ABSENT, Encoder
from spanwright.learners.protocol import Example


class Sentence(NamedTuple):
    rows: Int32Array  # (tokens, columns)
    tags: Int32Array
    unmarked_costs: Float32Array
    weak: bool


def sentences_of(examples: Sequence[Example], encoder: Encoder) -> list[Sentence]:
    sentences = []
    for example in examples:
        rows = encoder.encode(example.tokens, example.attributes)
        sentences += [
            Sentence(rows[first:end], example.tags[first:end], example.unmarked_costs, example.weak)
            for first, end in example.sentences.tolist()
        ]
    return sentences


def endless_batches(
    sentences: Sequence[Sentence], size: int, random: np.random.Generator
) -> Iterator[list[Sentence]]:
    """Pass after pass over the sentences, each time in other batches and another order."""
    lengths = np.array([len(sentence.tags) for sentence in sentences])
    while True:
        order = np.argsort(lengths * random.uniform(1, 1.15, len(lengths)))
        for start in random.permutation(range(0, len(order), size)):
            yield [sentences[index] for index in order[start : start + size]]


def pad(sentences: Sequence[Int32Array]) -> tuple[Int32Array, Int32Array]:
    """Rows as (time, sentences, columns), and the sentences' lengths."""
    lengths = np.array([len(rows) for rows in sentences], np.int32)
    padded = np.full((lengths.max(), len(sentences), sentences[0].shape[1]), ABSENT, np.int32)
    for index, rows in enumerate(sentences):
        padded[: len(rows), index] = rows
    return padded, lengths
