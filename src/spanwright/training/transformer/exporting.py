"""The step from PyTorch to ONNX, and the choice of precision."""

import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import torch

from spanwright.errors import UsageError
from spanwright.io.progress import Progress
from spanwright.knowledge.collection import Knowledge
from spanwright.learners.lattice import viterbi
from spanwright.learners.protocol import Tagger
from spanwright.learners.transformer.export import Exported
from spanwright.learners.transformer.learner import TransformerLearner
from spanwright.learners.transformer.tagger import TransformerTagger
from spanwright.text.document import Document
from spanwright.training.corpus import FeaturizedDocument, featurize
from spanwright.training.transformer.choices import cost_in_f1

_MOST_INT8_COST = 0.5
_SAMPLE_TOKENS = 5_000


def export(
    learner: TransformerLearner,
    tagger: TransformerTagger,
    precision: str,
    texts: Iterable[FeaturizedDocument],
    knowledge: Knowledge,
    progress: Progress,
) -> tuple[TransformerTagger, str]:
    """The tagger on ONNX Runtime, and its precision in words. The learner is used up."""
    try:
        with tempfile.TemporaryDirectory() as folder:
            progress.tell("Exporting to ONNX", 0, 1)
            exported = Exported(learner.network, tagger.frame, Path(folder))
            if precision == "float32":
                return replace(tagger, encoder=exported.float32()), precision
            rounded = replace(tagger, encoder=exported.int8())
            if precision == "int8":
                return rounded, precision
            exact = replace(tagger, encoder=exported.float32())
    except torch.onnx.OnnxExporterError as error:
        raise UsageError(
            f"PyTorch cannot export this kind of encoder to ONNX ({type(error).__name__}). Choose another."
        ) from None
    except OSError as error:
        raise UsageError(
            f"The export needs a few gigabytes in {tempfile.gettempdir()}: {error}. Make room or "
            "set TMPDIR, and run the same command again: it goes on from its checkpoint."
        ) from None
    progress.tell("Measuring what int8 costs", 0, 1)
    cost = cost_in_f1(exact, rounded, _sentences_with_entities(tagger.crf, texts, knowledge))
    measured = f"(int8 is expected to cost {max(cost, 0):.2f} points of F1)"
    return (rounded, f"int8 {measured}") if cost < _MOST_INT8_COST else (exact, f"float32 {measured}")


def _sentences_with_entities(
    crf: Tagger, texts: Iterable[FeaturizedDocument], knowledge: Knowledge
) -> list[FeaturizedDocument]:
    """The first in which the CRF finds any. In mostly empty text a plain sample would hold too few."""
    sample, size = [], 0
    for doc in (each for each in texts if len(each.tokens)):
        tokens, sentences = doc.tokens, []
        tags = viterbi(crf.scores(tokens, doc.attributes), crf.transitions)
        for first, end in tokens.sentences():
            if size < _SAMPLE_TOKENS and tags[first:end].any():
                sentences.append(tokens.text[tokens.starts[first] : tokens.ends[end - 1]])
                size += end - first
        if sentences:
            sample.append(featurize(Document("\n".join(sentences)), knowledge))
        if size >= _SAMPLE_TOKENS:
            break
    return sample
