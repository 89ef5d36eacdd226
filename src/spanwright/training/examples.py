"""From featurized documents to what a learner may believe about each token."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from spanwright.kernels import Float32Array, Int32Array
from spanwright.knowledge.collection import Knowledge
from spanwright.learners.protocol import UNKNOWN, UNMARKED, Example
from spanwright.learners.tags import write_tags
from spanwright.text.columns import FIRST, LABEL
from spanwright.text.phrases import longest_rows
from spanwright.training.corpus import FeaturizedDocument
from spanwright.training.weak_labels.annotation import annotate


@dataclass(frozen=True)
class Excerpts(Example):
    """An example of which only some sentences are labelled."""

    @cached_property
    def sentences(self) -> Int32Array:
        """Only those of which something is known."""
        rows = super().sentences
        return np.compress(self.tags[rows[:, FIRST]] != UNKNOWN, rows, axis=0)


def example(
    doc: FeaturizedDocument,
    spans: Int32Array,
    doubtful: Int32Array,
    unmarked_costs: Float32Array,
    weak: bool,
) -> Example:
    """Make an example in which ``spans`` are entities, ``doubtful`` spans unknown and the rest unmarked."""
    tags = np.full(len(doc.tokens), UNMARKED, np.int32)
    for first, end in doubtful[:, :2].tolist():
        tags[first:end] = UNKNOWN
    write_tags(np.ascontiguousarray(spans[:, :3]), tags)
    return Example(doc.tokens, doc.attributes, tags, unmarked_costs.astype(np.float32), weak)


def gold_example(doc: FeaturizedDocument) -> Example:
    """Make an example that is complete for the labels that its file covers, and silent on the others."""
    return example(doc, doc.spans, doc.spans[:0], np.where(doc.covers, np.inf, 0), weak=False)


def completed_gold_example(
    doc: FeaturizedDocument, knowledge: Knowledge, unmarked_costs: Float32Array
) -> Example:
    """The gold, and where it has no entity, the knowledge's spans of the labels that it is silent about."""
    if doc.covers.all():
        return gold_example(doc)
    agreed, _ = annotate(replace(doc, matches=doc.matches[~doc.covers[doc.matches[:, LABEL]]]), knowledge)
    taken = gold_example(doc).tags != UNMARKED
    free = np.array([not taken[first:end].any() for first, end in agreed[:, :2]], np.bool_)
    spans = np.concatenate([doc.spans, agreed[free, :3]])
    return example(doc, spans, spans[:0], np.where(doc.covers, np.inf, unmarked_costs), weak=False)


def weak_example(doc: FeaturizedDocument, knowledge: Knowledge, unmarked_costs: Float32Array) -> Example:
    """The knowledge's spans, and the document's own where it has any; of two that overlap, the longer."""
    agreed, disputed = annotate(doc, knowledge)
    spans = longest_rows(np.concatenate([agreed[:, :3], doc.spans]), len(doc.tokens))
    return example(doc, spans, disputed, unmarked_costs, weak=True)
