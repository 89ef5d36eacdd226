"""Training the CRF together with weights on pretrained vectors."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np

from spanwright.io.progress import Progress
from spanwright.kernels import Float32Array, Int32Array
from spanwright.knowledge.source import Attribute
from spanwright.learners.crf.learner import CrfLearner, CrfSettings
from spanwright.learners.crf.tagger import CrfTagger
from spanwright.learners.pretrained.context import Contexts
from spanwright.learners.pretrained.dense import DenseWeights
from spanwright.learners.pretrained.encoder import Encoder
from spanwright.learners.pretrained.layers import can_run
from spanwright.learners.pretrained.table import EmbeddingTable, read_table
from spanwright.learners.pretrained.tagger import PretrainedTagger
from spanwright.learners.protocol import Example
from spanwright.learners.tags import tag_count
from spanwright.text.tokens import Tokens

# The dense weights are updated after about so many tokens.
_BATCH = 200
_RATE, _DROPOUT, _CONTEXT_RATE = 0.06, 0.15, 0.15
# What the sparse weights may take in a saved model, which with the table stays under 50 MB.
_MOST_SPARSE_BYTES = 20_000_000


class Pretrained:
    """What training takes from an encoder. All the models of one run share it."""

    def __init__(
        self,
        encoder: Encoder,
        texts: Sequence[Tokens],
        label_count: int,
        most_pieces: int,
        progress: Progress,
    ) -> None:
        self.name = encoder.name
        progress.tell(f"Reading {self.name}", 0, 1)
        self.table = read_table(encoder, texts, label_count)
        progress.tell(f"Reading {self.name}", 1, 1)
        self.contexts = Contexts(encoder, most_pieces) if most_pieces and can_run(encoder) else None


class PretrainedLearner(CrfLearner):
    """The CRF, with scores from a table of vectors added to its own."""

    def __init__(
        self,
        settings: CrfSettings,
        label_count: int,
        knowledge: Sequence[Attribute],
        corpus: Sequence[Tokens],
        table: EmbeddingTable,
    ) -> None:
        most = min(settings.max_features, _MOST_SPARSE_BYTES // (4 + 2 * tag_count(label_count)))
        super().__init__(settings.model_copy(update={"max_features": most}), label_count, knowledge, corpus)
        self._vocabulary, self._label_count = table.vocabulary, label_count
        self._dense = DenseWeights(table.vectors, table.vocabulary.split, label_count, _RATE, _DROPOUT)

    def branch(self) -> Self:
        branch = super().branch()
        branch._dense = self._dense.branch()
        return branch

    def on_contexts(self, contexts: Contexts) -> Self:
        """A branch on vectors in context in place of the table's. It has ``parts``, and no ``tagger``."""
        branch = super().branch()
        branch._dense = DenseWeights(contexts.vectors, contexts.split, self._label_count, _CONTEXT_RATE, 0)
        return branch

    def parts(self) -> tuple[CrfTagger, DenseWeights]:
        """The two parts whose scores add up to the learner's."""
        return super().tagger(), self._dense

    def tagger(self) -> PretrainedTagger:  # type: ignore[override]
        values = self._dense.values()
        unit = max(float(values.max()), -float(values.min()), 1e-6) / np.iinfo(np.int8).max
        values /= unit
        return PretrainedTagger(
            super().tagger(), self._vocabulary, np.rint(values, out=values).astype(np.int8), unit
        )

    def _batches(
        self,
        examples: Sequence[Example],
        offsets: Int32Array,
        sentences: Int32Array,
        random: np.random.Generator,
    ) -> Iterator[tuple[Int32Array, Float32Array]]:
        numbers = np.cumsum(sentences[:, 1] - sentences[:, 0]) // _BATCH
        batches = np.split(sentences, np.flatnonzero(np.diff(numbers)) + 1)
        scores = self._dense.learn([each.tokens for each in examples], offsets, batches, random)
        # Being strict, zip asks for scores once more at the end, and so the last batch is learnt too.
        return zip(batches, scores, strict=True)
