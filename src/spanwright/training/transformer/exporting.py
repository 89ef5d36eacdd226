"""The step from PyTorch to ONNX, and the choice of precision."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from spanwright.errors import UsageError
from spanwright.learners.transformer.export import Exported
from spanwright.learners.transformer.learner import TransformerLearner
from spanwright.learners.transformer.tagger import TransformerTagger
from spanwright.training.corpus import Reading
from spanwright.training.progress import Progress
from spanwright.training.transformer.choices import cost_in_f1

_MOST_INT8_COST = 0.5


def export(
    learner: TransformerLearner,
    tagger: TransformerTagger,
    precision: str,
    sample: Sequence[Reading],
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
    except OSError as error:
        raise UsageError(
            f"The export needs a few gigabytes in {tempfile.gettempdir()}: {error.strerror}. Make room or "
            "set TMPDIR, and run the same command again: it goes on from its checkpoint."
        ) from None
    progress.tell("Measuring what int8 costs", 0, 1)
    cost = cost_in_f1(exact, rounded, sample)
    measured = f"(int8 is expected to cost {max(cost, 0):.2f} points of F1)"
    return (rounded, f"int8 {measured}") if cost < _MOST_INT8_COST else (exact, f"float32 {measured}")
