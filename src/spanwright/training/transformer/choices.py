"""What is chosen by trying it: the CRF's share in the scores, and whether int8 will do."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from spanwright.kernels import Float32Array, Int32Array
from spanwright.learners.lattice import likely_spans
from spanwright.learners.protocol import Tagger
from spanwright.learners.transformer.tagger import Encoder, TransformerTagger
from spanwright.model.recogniser import tag_scores
from spanwright.training.corpus import FeaturizedDocument
from spanwright.training.weak_labels.annotation import as_set

_SHARES, _MODEST_SHARE = np.arange(1, 8) / 10, 0.3
_ABOUT_AS_GOOD = 0.3  # points of F1
# F1 at one threshold moves in jumps on a few documents. Its mean over several is steadier.
_THRESHOLDS = np.array([0.3, 0.4, 0.5, 0.6, 0.7])


def remembering(encoder: Encoder) -> Encoder:
    """Cache an encoder's results, for text that is scored several times with the same weights."""
    known: dict[bytes, Float32Array] = {}

    def read(ids: Int32Array) -> Float32Array:
        if (key := ids.tobytes()) not in known:
            known[key] = encoder(ids)
        return known[key]

    return read


def steady_f1(tagger: Tagger, eval_docs: Sequence[FeaturizedDocument]) -> float:
    right, found = np.zeros(len(_THRESHOLDS)), np.zeros(len(_THRESHOLDS))
    for doc in eval_docs:
        truth = as_set(doc.spans)
        for span, probability in _probabilities(tagger, doc).items():
            found += (probability > _THRESHOLDS) * doc.covers[span[2]]
            right += (probability > _THRESHOLDS) * (span in truth)
    return float(np.mean(200 * right / np.maximum(found + sum(len(each.spans) for each in eval_docs), 1)))


def best_crf_share(tagger: TransformerTagger, held_out: Sequence[FeaturizedDocument]) -> float:
    """Choose the CRF's weight in the scores.

    The least that is about as good as any, since the encoder has more to learn and the CRF has not.

    For that reason too, a large share must beat the modest ones by more than a standard error.
    """
    f1 = [steady_f1(replace(tagger, crf_share=share), held_out) for share in _SHARES]
    smoothed = np.convolve(np.pad(f1, 1, "edge"), np.ones(3) / 3, "valid")
    best, spans = smoothed.max(), sum(len(each.spans) for each in held_out)
    smoothed[_SHARES > _MODEST_SHARE] -= np.sqrt(best * abs(100 - best) / max(spans, 1))
    return float(_SHARES[smoothed >= smoothed.max() - _ABOUT_AS_GOOD][0])


def cost_in_f1(exact: Tagger, rounded: Tagger, sample: Sequence[FeaturizedDocument]) -> float:
    """The points that ``rounded`` loses if the probabilities of ``exact`` are right.

    It needs no labels, and does not hang on which way a few spans at the threshold happen to fall.
    """
    right, found, expected = np.zeros(2), np.zeros(2), 0.0
    for doc in sample:
        truth = _probabilities(exact, doc)
        expected += sum(truth.values())
        for index, believed in enumerate((truth, _probabilities(rounded, doc))):
            spans = [span for span, probability in believed.items() if probability > 0.5]
            right[index] += sum(truth.get(span, 0.0) for span in spans)
            found[index] += len(spans)
    f1 = 200 * right / np.maximum(found + expected, 1)
    return float(f1[0] - f1[1])


def _probabilities(tagger: Tagger, doc: FeaturizedDocument) -> dict[tuple[int, ...], float]:
    if not len(doc.tokens):
        return {}
    scores = tag_scores(tagger, doc.tokens, doc.attributes)
    spans, probabilities = likely_spans(scores, tagger.transitions, 0.01)
    return dict(zip(map(tuple, spans.tolist()), probabilities.tolist(), strict=True))
