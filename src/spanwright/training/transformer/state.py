"""How far a transformer's training has come, in the form that a checkpoint keeps."""

from dataclasses import dataclass, field
from typing import Any

from spanwright.kernels import Int32Array, Tensors
from spanwright.learners.tensors import with_prefix, without_prefix
from spanwright.learners.transformer.learner import TransformerLearner
from spanwright.model.document_pass import DocumentPass

_NUMBERS = ("crf_share", "stage", "step", "best_f1")


@dataclass
class TrainingState:
    crf_share: float
    document_pass: DocumentPass
    stage: int = 0
    step: int = 0
    tags: Int32Array | None = None  # that the model gave the weak windows of this stage, end to end
    best_f1: float = 0.0
    best_weights: Tensors = field(default_factory=dict)

    def save(self, learner: TransformerLearner) -> tuple[dict[str, Any], Tensors]:
        numbers = {name: getattr(self, name) for name in _NUMBERS}
        tensors = (
            with_prefix("weights", learner.weights())
            | with_prefix("moments", learner.moments())
            | with_prefix("best", self.best_weights)
            | ({} if self.tags is None else {"tags": self.tags})
        )
        return numbers | {"document_pass": self.document_pass.save()}, tensors

    def restore(self, learner: TransformerLearner, state: dict[str, Any], tensors: Tensors) -> None:
        for name in _NUMBERS:
            setattr(self, name, state[name])
        self.document_pass = DocumentPass.load(state["document_pass"])
        self.tags, self.best_weights = tensors.get("tags"), without_prefix("best", tensors)
        learner.set_weights(without_prefix("weights", tensors))
        learner.set_moments(without_prefix("moments", tensors))
