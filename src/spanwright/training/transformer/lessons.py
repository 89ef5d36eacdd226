"""Which passages a transformer learns from, and how its steps are shared among them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from spanwright.kernels import Doubles
from spanwright.learners.lattice import likely_spans
from spanwright.learners.protocol import Example, Tagger
from spanwright.learners.transformer.encoders import Pretrained
from spanwright.learners.transformer.passages import Passage, batches_of, draw, passages_of, weighed_size
from spanwright.learners.transformer.settings import TransformerSettings
from spanwright.model.recogniser import tag_scores
from spanwright.training.corpus import Reading
from spanwright.training.examples import gold_example
from spanwright.training.swapping import MentionSwapper
from spanwright.training.trainer import Trained, Trainer

_SWAPPED_SHARE = 0.5
_WEAK_EPOCHS = 2  # in each stage
_WEAK_SHARE = 0.4  # of the steps, which gold leaves to weak labels
_FEWEST_STEPS = 60  # in each stage, since the heads start from nothing
_SLIGHTEST_DOUBT, _DOUBT_WORTH = 0.02, 2.0


class Step(NamedTuple):
    batch: list[Passage]
    auxiliary: bool


class Lessons:
    """The first stage goes without the ``held_out`` gold, and each later one has all of it."""

    def __init__(
        self, settings: TransformerSettings, trainer: Trainer, pretrained: Pretrained, crf: Trained
    ) -> None:
        self._settings, self._trainer, self._pretrained = settings, trainer, pretrained
        self.held_out = list(crf.held_out[0][1]) if crf.held_out else []
        self._gold = trainer.corpus.gold
        self._crf = crf.tagger
        self._crf_without = {id(each): tagger for tagger, gold in crf.held_out for each in gold}
        self.rounds = trainer.settings.rounds if trainer.unlabelled else 0
        self.stages = 1 + max(self.rounds, bool(self.held_out))

    def passages(self, examples: Sequence[Example], doubts: Iterator[Doubles] | None = None) -> list[Passage]:
        return passages_of(examples, self._pretrained.splitter, self._pretrained.frame, doubts)

    def plan(
        self, stage: int, weak: Sequence[Passage], has_weak: bool, random: np.random.Generator
    ) -> tuple[list[Passage], list[Passage]]:
        """The gold and the weak passages of a stage. ``has_weak`` says whether any stage has weak ones."""
        settings = self._settings
        room = settings.steps * settings.batch_size / self.stages
        fewest = min(_FEWEST_STEPS * settings.batch_size, room)
        gold: list[Passage] = []
        if self._gold:
            passes = self._gold_passes(stage, random)
            first = next(passes)
            wanted = max(weighed_size(first) * settings.epochs / self.stages, fewest)
            left = min(wanted, room * (1 - _WEAK_SHARE * has_weak))
            room -= left
            while left > 0 and first:
                gold += draw(first, min(left, weighed_size(first)), random)
                left -= weighed_size(first)
                first = next(passes) if left > 0 else []
            # Weak labels that outweigh the gold would drown it.
            room = min(room, 1.5 * wanted)
        size = _WEAK_EPOCHS * weighed_size(weak)
        return gold, draw(weak, min(size if gold else max(size, fewest), room), random)

    def steps(self, gold: Sequence[Passage], weak: Sequence[Passage], random: np.random.Generator) -> list[Step]:
        """Both kinds, each spread evenly over the stage."""
        auxiliary = bool(gold) and self._trainer.settings.strategy != "merge"
        placed = []
        for passages, head in ((weak, auxiliary), (gold, False)):
            batches = batches_of(passages, self._settings.batch_size, random)
            placed += [(place / len(batches), Step(batch, head)) for place, batch in enumerate(batches, 1)]
        return [step for _, step in sorted(placed, key=lambda pair: pair[0])]

    def _gold_passes(self, stage: int, random: np.random.Generator) -> Iterator[list[Passage]]:
        """Each pass has other mentions swapped. The gold that was held out catches up in the second stage."""
        held_out = set(map(id, self.held_out))
        readings = [each for each in self._gold if stage or id(each) not in held_out]
        readings += self.held_out if stage == 1 else []
        examples = [gold_example(each) for each in readings]
        swaps = self._trainer.settings.swap_mentions
        swapper = MentionSwapper(examples, self._trainer.knowledge, _SWAPPED_SHARE if swaps else 0)
        passages = None
        while True:
            if swaps or passages is None:
                varied = swapper.varied(random)
                passages = self.passages(varied, map(self._doubts, readings, varied))
            yield passages

    def _doubts(self, reading: Reading, example: Example) -> Doubles:
        """Where a CRF that did not learn from the text suspects an entity. Such places teach what is none."""
        crf: Tagger = self._crf_without.get(id(reading), self._crf)
        if not len(example.tokens):
            return np.zeros(0)
        scores = tag_scores(crf, example.tokens, example.attributes)
        spans, probabilities = likely_spans(scores, crf.transitions, _SLIGHTEST_DOUBT)
        wrong = probabilities * (example.tags[spans[:, 0]] < 0)
        return _DOUBT_WORTH * np.bincount(spans[:, 0], wrong, len(example.tokens))
