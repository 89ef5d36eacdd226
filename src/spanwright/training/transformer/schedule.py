"""Which windows a transformer learns from, and how its steps are shared among them."""

from collections.abc import Sequence
from itertools import starmap
from typing import NamedTuple

import numpy as np

from spanwright.kernels import Float64Array
from spanwright.learners.lattice import likely_spans
from spanwright.learners.protocol import Example, Tagger
from spanwright.learners.transformer.encoders import Pretrained
from spanwright.learners.transformer.settings import TransformerSettings
from spanwright.learners.transformer.windows import (
    LabelledWindow,
    batches_of,
    draw,
    labelled_windows,
    weighted_size,
)
from spanwright.model.recogniser import tag_scores
from spanwright.training.examples import gold_example
from spanwright.training.trainer import Trained, Trainer

_WEAK_EPOCHS = 3  # in each stage
# Without gold, long stages teach the labels' faults and relabelling mends some, so stages are short and many.
_EPOCHS_WITHOUT_GOLD, _ROUNDS_WITHOUT_GOLD = 1.25, 3
_WEAK_SHARE = 0.5  # of the steps, which gold leaves to weak labels
_FEWEST_STEPS = 60  # in each stage, since the heads start from nothing
_MOSTLY_EMPTY = 0.4  # the mean worth of a window
_SLIGHTEST_DOUBT, _DOUBT_WORTH = 0.02, 2.0


class ScheduledBatch(NamedTuple):
    batch: list[LabelledWindow]
    auxiliary: bool


class TrainingSchedule:
    """Chooses the windows and the steps of each stage.

    The first stage goes without the ``held_out`` gold, and each later one has all of it.
    """

    def __init__(
        self, settings: TransformerSettings, trainer: Trainer, pretrained: Pretrained, crf: Trained
    ) -> None:
        self._settings, self._pretrained = settings, pretrained
        self._two_heads = bool(trainer.corpus.gold) and trainer.settings.strategy != "merge"
        self.held_out = list(crf.held_out[0][1]) if crf.held_out else []
        self.rounds = trainer.settings.rounds if trainer.unlabelled else 0
        self.rounds *= 1 if trainer.corpus.gold else _ROUNDS_WITHOUT_GOLD
        self.stages = 1 + max(self.rounds, bool(self.held_out))

        folds = crf.held_out or [(crf.tagger, trainer.corpus.gold)]
        gold = [(gold_example(each), tagger) for tagger, docs in folds for each in docs]
        self.gold = self.windows([each for each, _ in gold], list(starmap(_doubts, gold)))
        self._held_out_texts = {id(each.tokens) for each in self.held_out}

    def windows(
        self, examples: Sequence[Example], doubts: Sequence[Float64Array] | None = None
    ) -> list[LabelledWindow]:
        """Cut examples into windows: finer in mostly empty text, so that less of what is drawn is empty."""
        splitter, frame = self._pretrained.splitter, self._pretrained.frame
        windows = labelled_windows(examples, splitter, frame, doubts)
        if weighted_size(windows) > _MOSTLY_EMPTY * sum(each.size for each in windows):
            return windows
        return labelled_windows(examples, splitter, frame._replace(window=max(frame.window // 2, 1)), doubts)

    def plan(
        self, stage: int, weak: Sequence[LabelledWindow], random: np.random.Generator
    ) -> tuple[list[LabelledWindow], list[LabelledWindow]]:
        """The gold and the weak windows of a stage. The gold that was held out catches up in the second."""
        settings = self._settings
        room = settings.steps * settings.batch_size / self.stages
        fewest = min(_FEWEST_STEPS * settings.batch_size, room)
        weak_size = (_WEAK_EPOCHS if self.gold else _EPOCHS_WITHOUT_GOLD) * weighted_size(weak)
        if not self.gold:
            return [], draw(weak, np.clip(weak_size, fewest, room), random)
        copies = (0, 2, 1)[min(stage, 2)]
        gold = [
            window
            for window in self.gold
            for _ in range(copies if id(window.example.tokens) in self._held_out_texts else 1)
        ]
        wanted = max(weighted_size(self.gold) * settings.epochs / self.stages, fewest)
        gold_size = min(wanted, room - min(weak_size, room * _WEAK_SHARE))
        # Weak labels that far outweigh the gold would drown it.
        return draw(gold, gold_size, random), draw(weak, min(weak_size, room - gold_size, 2 * wanted), random)

    def steps(
        self, gold: Sequence[LabelledWindow], weak: Sequence[LabelledWindow], random: np.random.Generator
    ) -> list[ScheduledBatch]:
        """Both kinds, each spread evenly over the stage."""
        placed = []
        for windows, auxiliary in ((weak, self._two_heads), (gold, False)):
            batches = batches_of(windows, self._settings.batch_size, random)
            placed += [
                (place / len(batches), ScheduledBatch(batch, auxiliary))
                for place, batch in enumerate(batches, 1)
            ]
        return [step for _, step in sorted(placed, key=lambda pair: pair[0])]


def _doubts(gold: Example, crf: Tagger) -> Float64Array:
    """Where a CRF that did not learn from the text wrongly suspects an entity. That teaches what is none."""
    if not len(gold.tokens):
        return np.zeros(0)
    scores = tag_scores(crf, gold.tokens, gold.attributes)
    spans, probabilities = likely_spans(scores, crf.transitions, _SLIGHTEST_DOUBT)
    wrong = probabilities * (gold.tags[spans[:, 0]] < 0)
    return np.bincount(spans[:, 0], _DOUBT_WORTH * wrong, len(gold.tokens)).astype(np.float64)
