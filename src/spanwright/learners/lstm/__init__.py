"""The LSTM and Aux-LSTM of Wang, Yan, Li and Zhou (2017). PyTorch trains them and ONNX Runtime tags."""

from dataclasses import replace

from spanwright.learners.lstm.settings import LstmSettings
from spanwright.learners.lstm.tagger import LstmTagger
from spanwright.learners.protocol import LearnerType, Schedule

LEARNER = LearnerType(
    kind="lstm",
    settings=LstmSettings,
    train=Schedule.EPOCHS,
    load=LstmTagger.load,
    extra=("neural", "torch", "gensim", "onnx", "onnxruntime"),
    cross_validates=False,
    learns_all_raw=True,
    refused_strategies=("staged",),
)
AUX_LEARNER = replace(LEARNER, auxiliary_head=True)
