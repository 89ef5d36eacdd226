"""Training an LSTM, one step at a time."""

import copy
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from spanwright.errors import UsageError
from spanwright.kernels import Int32Array, Tensors
from spanwright.knowledge.source import Attribute
from spanwright.learners.lstm.batches import Sentence, endless_batches, pad
from spanwright.learners.lstm.export import export
from spanwright.learners.lstm.inputs import ABSENT, BIGRAM, UNSEEN, WORD, Encoder
from spanwright.learners.lstm.losses import crf_loss, softmax_loss
from spanwright.learners.lstm.network import Network
from spanwright.learners.lstm.optimisers import new_optimisers
from spanwright.learners.lstm.settings import LstmSettings
from spanwright.learners.lstm.tagger import LstmTagger
from spanwright.learners.lstm.vectors import pretrain
from spanwright.text.tokens import Tokens

# On gold, features that give the answer away are hidden this often, so that the context is learnt too.
_ANSWER_DROPOUT = 0.5
# The running average is brought up to date every so many steps, and remembers a few hundred.
_AVERAGE_EVERY, _AVERAGE_RATE = 10, 0.03


class TaskBatches(NamedTuple):
    """A batch for the main task and one for the auxiliary task. Either may be empty."""

    main: Sequence[Sentence]
    auxiliary: Sequence[Sentence]


@contextmanager
def seeded(random: np.random.Generator) -> Iterator[None]:
    """Seed PyTorch, keep it to one thread, and flush denormals. All three are undone afterwards.

    Denormals slow an LSTM several times. Its steps are so small that threads would mostly wait.
    """
    threads = torch.get_num_threads()
    with torch.random.fork_rng():
        torch.manual_seed(int(random.integers(1 << 62)))
        torch.set_flush_denormal(True)
        torch.set_num_threads(1)
        try:
            yield
        finally:
            torch.set_flush_denormal(False)
            torch.set_num_threads(threads)


class LstmLearner:
    def __init__(
        self,
        settings: LstmSettings,
        encoder: Encoder,
        label_count: int,
        knowledge: Sequence[Attribute],
        auxiliary: bool,
    ) -> None:
        self._settings = settings
        self._encoder = encoder
        self._answer_columns = [
            encoder.layout.knowledge_column(index)
            for index, attribute in enumerate(knowledge)
            if attribute.gives_answer and settings.traits
        ]
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        network = Network(settings, encoder.layout, encoder.row_count, label_count, auxiliary)
        self.network = network.to(self._device)
        self.best = copy.deepcopy(self.network)
        self.result = copy.deepcopy(self.network) if settings.average else self.network
        self.steps = 0
        self._optimisers = new_optimisers(self.network)

    def pretrain_embeddings(self, texts: Sequence[tuple[Tokens, Int32Array]], seed: int) -> None:
        grams = [self._encoder.grams(*text) for text in texts]
        for kind in (WORD, BIGRAM):
            rows, vectors = pretrain([each[:, kind] for each in grams], self._settings.embedding_size, seed)
            self.network.embedder.table.weight.data[rows] = torch.from_numpy(vectors).to(self._device)

    def plan_epoch(
        self, main: Sequence[Sentence], auxiliary: Sequence[Sentence], random: np.random.Generator
    ) -> list[TaskBatches]:
        """Pair the tasks' batches. The task with fewer starts again until the other is through."""
        if not main:
            raise UsageError(
                "No sentence is left to learn from: the sources disagree on every match. "
                "Give --gold, or see what each finds with `spanwright annotate`."
            )
        settings = self._settings
        main_size = settings.gold_batch_size if auxiliary else settings.batch_size
        one_pass = math.ceil(max(len(main) / main_size, len(auxiliary) / settings.batch_size))
        mains = endless_batches(main, main_size, random)
        others = endless_batches(auxiliary, settings.batch_size, random) if auxiliary else repeat([])
        return [TaskBatches(next(mains), next(others)) for _ in range(settings.epoch_steps or one_pass)]

    def learn(self, step: TaskBatches, random: np.random.Generator) -> None:
        self.network.zero_grad()
        torch.autograd.backward(self.loss(step, random))
        for optimiser in self._optimisers:
            optimiser.step()
        if self.result is not self.network and self.steps % _AVERAGE_EVERY == 0:
            # Early weights are poor, so the average forgets faster at first.
            rate = max(_AVERAGE_RATE, 4 / (4 + self.steps / _AVERAGE_EVERY))
            for mean, weight in zip(self.result.parameters(), self.network.parameters(), strict=True):
                mean.data.lerp_(weight.data, rate)
        self.steps += 1

    def loss(self, step: TaskBatches, random: np.random.Generator) -> Tensor:
        """Equation 12, each task's loss being its mean over sentences."""
        weight = self._settings.main_weight if step.auxiliary else 1.0
        total = torch.zeros((), device=self._device)
        for task, batch, share in (
            (self.network.forward, step.main, weight),
            (self.network.auxiliary, step.auxiliary, 1 - weight),
        ):
            if batch:
                scores, transitions = task(*self._inputs(batch, random))
                if self._settings.output == "crf":
                    loss = crf_loss(scores, transitions, batch, self._settings.miss_cost)
                else:
                    loss = softmax_loss(scores, batch)
                total = total + share * loss / len(batch)
        return total

    def keep_as_best(self) -> None:
        self.best.load_state_dict(self.result.state_dict())

    def return_to_best(self) -> None:
        for network in (self.network, self.result):
            network.load_state_dict(self.best.state_dict())

    def tagger(self) -> LstmTagger:
        transitions = self.result.transitions().numpy(force=True).copy()
        return LstmTagger(self._encoder, export(self.result), transitions)

    def state(self) -> Tensors:
        """All that is needed to go on training exactly as if it had not stopped."""
        state = {"steps": np.array([self.steps])}
        for part, network in self._networks().items():
            state |= {f"{part}/{name}": each.numpy(force=True) for name, each in network.state_dict().items()}
        for number, optimiser in enumerate(self._optimisers):
            for parameter, values in optimiser.state_dict()["state"].items():
                for name, value in values.items():
                    state[f"{number}/{parameter}/{name}"] = torch.as_tensor(value).numpy(force=True)
        return state

    def restore(self, state: Tensors) -> None:
        self.steps = int(state["steps"][0])
        for part, network in self._networks().items():
            network.load_state_dict(
                {name: torch.tensor(state[f"{part}/{name}"]) for name in network.state_dict()}
            )
        for number, optimiser in enumerate(self._optimisers):
            saved: dict[str, Any] = optimiser.state_dict() | {"state": {}}
            for key in (key for key in state if key.startswith(f"{number}/")):
                _, parameter, name = key.split("/")
                value = int(state[key]) if state[key].dtype == np.int64 else torch.tensor(state[key])
                saved["state"].setdefault(int(parameter), {})[name] = value
            optimiser.load_state_dict(saved)

    def _networks(self) -> dict[str, Network]:
        return {"network": self.network, "result": self.result, "best": self.best}

    def _inputs(self, batch: Sequence[Sentence], random: np.random.Generator) -> tuple[Tensor, Tensor]:
        rows, lengths = pad([sentence.rows for sentence in batch])
        for index, sentence in enumerate(batch):
            if self._answer_columns and (sentence.weak or random.random() < _ANSWER_DROPOUT):
                rows[:, index, self._answer_columns] = ABSENT
        if self._settings.input_dropout:
            grams = rows[:, :, : self._encoder.layout.grams]
            grams[(random.random(grams.shape) < self._settings.input_dropout) & (grams != ABSENT)] = UNSEEN
        return torch.from_numpy(rows).to(self._device), torch.from_numpy(lengths).to(self._device)
