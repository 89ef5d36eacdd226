"""The stages of a transformer's training.

A CRF is trained first, by the project's strategy. It labels the raw text for the first stage, and stays in
the model. After that stage the held-out gold fits the document pass, and the model labels raw text itself.
"""

import copy
import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from spanwright.kernels import Int32Array
from spanwright.learners import transformer
from spanwright.learners.catalog import LearnerSettings
from spanwright.learners.tags import OUTSIDE
from spanwright.learners.transformer.encoders import default_encoder, load_encoder
from spanwright.learners.transformer.learner import TransformerLearner
from spanwright.learners.transformer.memory import explaining_lack_of_memory
from spanwright.learners.transformer.tagger import Focused, TransformerTagger
from spanwright.learners.transformer.windows import LabelledWindow
from spanwright.model.document_pass import DocumentPass
from spanwright.training.checkpoint import Checkpoint, fingerprint
from spanwright.training.corpus import FeaturizedDocument
from spanwright.training.fitting import read_in_full
from spanwright.training.sampling import sample_of
from spanwright.training.trainer import Strategy, Trained, Trainer, completed_costs, completed_example
from spanwright.training.transformer.choices import best_crf_share, remembering, steady_f1
from spanwright.training.transformer.exporting import export
from spanwright.training.transformer.schedule import ScheduledBatch, TrainingSchedule
from spanwright.training.transformer.state import TrainingState

# Tokens: of raw text to draw windows from, and of the samples by which things are judged.
_MOST_RAW, _MOST_HELD_OUT, _MOST_DEV, _MOST_FOR_INT8 = 1_500_000, 60_000, 10_000, 200_000
_CRF_SHARE_WITHOUT_GOLD = 0.2
_WARM_UP = 0.1  # the share of a stage in which the learning rate rises; after that it falls to zero
# In steps: what labelling a batch of raw text takes, and what calibration and the export take.
_LABELLING_STEPS, _CLOSING_STEPS = 0.4, 150
_TIMED_STEPS, _CHECKPOINT_EVERY, _DEV_CHECKS = 4, 40, 4


def train_transformer(
    chosen: LearnerSettings, trainer: Trainer, strategy: Strategy
) -> tuple[TransformerTagger, DocumentPass | None, dict[str, str]]:
    """The tagger, its document pass, and facts for the model card."""
    with explaining_lack_of_memory():
        run = _Run(chosen, trainer, strategy)
        for stage in range(run.state.stage, run.schedule.stages):
            run.go_through(stage)
        return run.finish()


class _Run:
    def __init__(self, chosen: LearnerSettings, trainer: Trainer, strategy: Strategy) -> None:
        self.settings = settings = chosen.of(transformer.LEARNER)
        self.trainer, self.progress, self.corpus = trainer, trainer.progress, trainer.corpus
        self.knowledge = trainer.knowledge.for_tagging()
        texts = (each.tokens.text for each in self.corpus.gold + trainer.unlabelled)
        name = settings.encoder or default_encoder(texts)
        # Before the CRF, so that an encoder that cannot be had wastes no work.
        self.progress.tell(f"Loading {name}", 0, 1)
        self.pretrained = load_encoder(name, settings)

        # The precision is chosen after the last step, so a change in it undoes none.
        decisive = [
            name,
            settings.model_dump(exclude={"precision"}),
            chosen.for_crf().model_dump(),
            trainer.settings.model_dump(exclude={"checkpoint", "report"}),
        ]
        self.checkpoint = Checkpoint(trainer.settings.checkpoint, fingerprint(decisive, [self.corpus]))
        resumed = self.checkpoint.load()

        crf_trainer = copy.copy(trainer)
        crf_trainer.progress = self.progress.within("CRF")
        crf = strategy(crf_trainer)
        self.crf = crf.tagger
        self.crf_without_held_out = crf.held_out[0][0] if crf.held_out else crf.tagger
        self.schedule = TrainingSchedule(settings, trainer, self.pretrained, crf)
        self.pool, self.weak, self.starts_with_weak = self._weak_windows(crf_trainer, crf)

        self.dev = self._sample(self.corpus.dev, _MOST_DEV)

        sample = [self.schedule.gold, self.weak]
        self.learner = TransformerLearner(
            settings,
            self.pretrained,
            len(self.knowledge.labels),
            self.knowledge.attributes,
            [each for windows in sample for each in windows[:: len(windows) // 6 + 1]],
            trainer.settings.seed,
        )
        share = _CRF_SHARE_WITHOUT_GOLD if settings.crf_share is None else settings.crf_share
        self.state = TrainingState(share, trainer.document_pass(Trained(self.crf), self.knowledge))
        if resumed:
            self.state.restore(self.learner, *resumed)

    def go_through(self, stage: int) -> None:
        state, name = self.state, f"Stage {stage + 1} of {self.schedule.stages}"
        gold, weak = self._plan(stage)
        if weak and 0 < stage <= self.schedule.rounds:
            if state.tags is None:
                state.tags = np.concatenate(self._relabel(weak, f"{name}: labelling raw text"))
                self._save()
            tags = np.split(state.tags, np.cumsum([len(each.tags) for each in weak])[:-1])
            costs = completed_costs(self.knowledge)
            weak = [each._replace(tags=own, costs=costs) for each, own in zip(weak, tags, strict=True)]
        steps = self.schedule.steps(gold, weak, self._random(stage, 1))

        times = []
        for _ in self.progress.track(steps[state.step :][:_TIMED_STEPS], f"{name}: timing the first steps"):
            started = time.perf_counter()
            self._step(steps)
            times.append(time.perf_counter() - started)
        left = len(steps) - state.step + self._steps_after(stage)
        minutes = left * float(np.median(times or [0])) / 60
        estimate = f"about {minutes:.0f} minutes" if minutes >= 1.5 else "a minute or less"
        for _ in self.progress.track(steps[state.step :], f"{name}: fine-tuning, {estimate} to the end"):
            self._step(steps)

        if state.best_weights:
            self.learner.set_weights(state.best_weights)
        if stage == 0 and self.schedule.held_out:
            self.progress.tell("Fitting the document pass on held-out gold", 0, 1)
            self._calibrate()
        state.stage, state.step, state.tags = stage + 1, 0, None
        self._save()

    def finish(self) -> tuple[TransformerTagger, DocumentPass | None, dict[str, str]]:
        # Best is text that it has not learnt from, where it is least sure.
        unseen = [each for each in self.trainer.unlabelled + self.corpus.dev if len(each.tokens)]
        sample = self._sample(unseen, _MOST_FOR_INT8) + self.schedule.held_out + self.corpus.gold
        texts = (read_in_full(each, self.trainer.knowledge) for each in sample)
        tagger, precision = export(
            self.learner, self._tagger(), self.settings.precision, texts, self.knowledge, self.progress
        )
        facts = {
            "Encoder": self.pretrained.name,
            "Precision": precision,
            "CRF's share": f"{tagger.crf_share:g}",
        }
        return tagger, self.state.document_pass if self.trainer.settings.document_pass else None, facts

    def _weak_windows(
        self, trainer: Trainer, crf: Trained
    ) -> tuple[list[FeaturizedDocument], list[LabelledWindow], bool]:
        """The raw and weak text that is used, its windows, and whether the first stage learns from them."""
        strategy, gold = trainer.settings.strategy, self.corpus.gold
        # The CRF's labels help only if they hold knowledge: alone, it knows less than the encoder.
        knowing = self.corpus.weak or any(len(each.matches) for each in self.corpus.raw)
        from_start = not gold or bool(knowing and strategy != "bootstrap")
        if not (from_start or self.schedule.rounds):
            return [], [], False
        pool = self._sample(trainer.unlabelled, _MOST_RAW)
        trainer.unlabelled = pool = [read_in_full(each, trainer.knowledge) for each in pool]
        if strategy == "merge" or not (gold or self.corpus.raw):
            examples = trainer.weak_examples(partial=strategy != "merge")
        else:
            examples = trainer.completed_examples(crf, "Labelling raw text")
        return pool, self.schedule.windows(examples), from_start

    def _plan(self, stage: int) -> tuple[list[LabelledWindow], list[LabelledWindow]]:
        weak = self.weak if stage or self.starts_with_weak else []
        return self.schedule.plan(stage, weak, self._random(stage, 0))

    def _steps_after(self, stage: int) -> float:
        """The later work, in steps."""
        count: float = _CLOSING_STEPS
        for later in range(stage + 1, self.schedule.stages):
            gold, weak = self._plan(later)
            count += len(self.schedule.steps(gold, weak, self._random(later, 1)))
            count += _LABELLING_STEPS * sum(each.size for each in weak) / self.settings.batch_size
        return count

    def _step(self, steps: Sequence[ScheduledBatch]) -> None:
        state = self.state
        done = state.step / len(steps)
        pace = min((done + 1 / len(steps)) / _WARM_UP, (1 - done) / (1 - _WARM_UP), 1.0)
        self.learner.learn(*steps[state.step], pace, self._random(state.stage, 4 + state.step))
        state.step += 1
        # Without gold the network comes to learn the faults of the weak labels, and dev shows when.
        is_check = (len(steps) - state.step) % -(-len(steps) // _DEV_CHECKS) == 0
        if is_check and self.dev and not self.corpus.gold:
            f1 = steady_f1(self._tagger(), self.dev)
            if f1 >= state.best_f1:
                state.best_f1, state.best_weights = f1, self.learner.weights()
        if state.step % _CHECKPOINT_EVERY == 0:
            self._save()

    def _calibrate(self) -> None:
        held_out = self._sample(self.schedule.held_out, _MOST_HELD_OUT)
        tagger = self._tagger()
        tagger = replace(tagger, encoder=remembering(tagger.encoder), crf=self.crf_without_held_out)
        if self.settings.crf_share is None:
            self.state.crf_share = best_crf_share(tagger, held_out)
        tagger = replace(tagger, crf_share=self.state.crf_share)
        self.state.document_pass = self.trainer.document_pass(
            Trained(tagger, [(tagger, held_out)]), self.knowledge
        )

    def _relabel(self, windows: Sequence[LabelledWindow], step: str) -> list[Int32Array]:
        """The windows' tags as the whole model has them. The encoder reads only these windows."""
        tagger, docs = self._tagger(), {id(each.tokens): each for each in self.pool}
        by_text: dict[int, list[LabelledWindow]] = {}
        for window in windows:
            by_text.setdefault(id(window.example.tokens), []).append(window)
        tags = {}
        for key, own in self.progress.track(list(by_text.items()), step):
            doc = replace(docs[key], matches=self.knowledge.matches(docs[key].tokens))
            stretches = sorted({(each.first, each.end) for each in own})
            focused = Focused(tagger, stretches, np.maximum(own[0].example.tags, OUTSIDE))
            tags[key] = completed_example(doc, focused, self.knowledge, self.state.document_pass).tags
        return [tags[id(each.example.tokens)][each.first : each.end] for each in windows]

    def _tagger(self) -> TransformerTagger:
        return replace(self.learner.tagger(self.crf), crf_share=self.state.crf_share)

    def _sample(self, docs: Sequence[FeaturizedDocument], tokens: int) -> list[FeaturizedDocument]:
        return sample_of(docs, tokens, self.trainer.knowledge, self._random(0, 3))

    def _save(self) -> None:
        self.checkpoint.save(*self.state.save(self.learner))

    def _random(self, stage: int, use: int) -> np.random.Generator:
        """Make a random generator.

        Seeded by its use, so that training is the same whether or not it was resumed.
        """
        return np.random.default_rng([self.trainer.settings.seed, stage, use])
