"""A pretrained encoder as a learner. Only training needs PyTorch."""

from spanwright.learners.protocol import LearnerType, Schedule
from spanwright.learners.transformer.settings import TransformerSettings
from spanwright.learners.transformer.tagger import TransformerTagger

LEARNER = LearnerType(
    kind="transformer",
    settings=TransformerSettings,
    train=Schedule.FINE_TUNING,
    load=TransformerTagger.load,
    extra=("neural", "torch", "transformers", "onnxscript", "psutil", "onnx", "onnxruntime"),
    cross_validates=False,
    slow=True,
)
