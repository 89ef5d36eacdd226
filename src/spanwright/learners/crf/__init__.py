"""A linear-chain CRF over hashed features."""

from spanwright.learners.crf.learner import CrfLearner, CrfSettings
from spanwright.learners.crf.tagger import CrfTagger
from spanwright.learners.protocol import LearnerType

LEARNER = LearnerType(
    kind="crf",
    settings=CrfSettings,
    train=CrfLearner,
    load=CrfTagger.load,
    # With a teacher's many labels, a CRF needs less dropout and has more worth keeping.
    student_defaults={"dropout": 0.2, "max_features": 200_000},
)
