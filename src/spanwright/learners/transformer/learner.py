"""Fine-tuning an encoder, one batch at a time."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from spanwright.kernels import Float32Array, Int32Array, Tensors
from spanwright.knowledge.source import Attribute
from spanwright.learners.crf.likelihood import sentence_gradient
from spanwright.learners.lattice import new_lattice
from spanwright.learners.protocol import UNKNOWN, Tagger
from spanwright.learners.transformer import int8
from spanwright.learners.transformer.adapters import adapt
from spanwright.learners.transformer.encoders import Pretrained
from spanwright.learners.transformer.network import Network
from spanwright.learners.transformer.settings import TransformerSettings
from spanwright.learners.transformer.tagger import TransformerTagger
from spanwright.learners.transformer.windows import LabelledWindow

_TABLE_RATE = 10.0  # each row of the feature table is seldom used, so it takes larger steps
_ANSWER_DROPOUT = 0.5


class TransformerLearner:
    """An encoder in fine-tuning. ``sample`` is a few windows, by which the encoder is prepared for int8."""

    def __init__(
        self,
        settings: TransformerSettings,
        pretrained: Pretrained,
        label_count: int,
        attributes: Sequence[Attribute],
        sample: Sequence[LabelledWindow],
        seed: int,
    ) -> None:
        self._settings, self._pretrained = settings, pretrained
        self._answers = [index for index, attribute in enumerate(attributes) if attribute.gives_answer]
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        on_cuda = self.device.type == "cuda"
        self._devices = [self.device] if on_cuda else []
        encoder, frame = pretrained.network.eval(), pretrained.frame

        def read_sample() -> Tensor:
            windows = (torch.from_numpy(frame.framed(each.pieces, each.window)).long() for each in sample)
            return torch.cat([encoder(input_ids=ids[None])[0][0] for ids in windows])

        with torch.random.fork_rng(self._devices):
            torch.manual_seed(seed)
            states = adapt(encoder, settings.rank, not on_cuda and int8.is_fast(), read_sample)
        self.network = network = Network(encoder, states, label_count).to(self.device)
        self._learnt = {name: each for name, each in network.named_parameters() if each.requires_grad}
        self._optimiser = torch.optim.Adam(
            [
                {
                    "params": [each for name, each in self._learnt.items() if name != "table.weight"],
                    "factor": 1.0,
                },
                {"params": [network.table.weight], "factor": _TABLE_RATE},
            ],
            betas=(0.9, 0.99),
            fused=True,
        )
        half = torch.bfloat16 if not on_cuda or torch.cuda.is_bf16_supported(False) else torch.float16
        self._mixed_precision = torch.autocast(self.device.type, half, enabled=on_cuda)
        self._scaler = torch.amp.GradScaler(self.device.type, enabled=half == torch.float16)

    def learn(
        self, batch: Sequence[LabelledWindow], auxiliary: bool, pace: float, random: np.random.Generator
    ) -> None:
        """One step, at ``pace`` times the learning rate."""
        for group in self._optimiser.param_groups:
            group["lr"] = self._settings.learning_rate * group["factor"] * pace
        self.network.train()
        self.network.encoder.eval()  # its dropout costs a CPU much time; hiding word pieces costs none
        with torch.random.fork_rng(self._devices), self._mixed_precision:
            torch.manual_seed(int(random.integers(1 << 62)))
            by_piece = self.network(*self._padded(batch, random), auxiliary)
        losses = [self._loss(each, by_piece[index], random) for index, each in enumerate(batch)]
        self._optimiser.zero_grad()
        self._scaler.scale(torch.stack(losses).sum() / self._settings.batch_size).backward()  # type: ignore[no-untyped-call]
        self._scaler.unscale_(self._optimiser)
        torch.nn.utils.clip_grad_norm_(self._learnt.values(), 1.0)
        self._scaler.step(self._optimiser)
        self._scaler.update()

    def tagger(self, crf: Tagger) -> TransformerTagger:
        """Make a tagger that runs on the network itself, and so holds only until the next step."""
        table = self.network.feature_scores().numpy(force=True)
        return TransformerTagger(self._read, self._pretrained.splitter, self._pretrained.frame, table, crf)

    def weights(self) -> Tensors:
        return {name: each.numpy(force=True).copy() for name, each in self._learnt.items()}

    def set_weights(self, weights: Tensors) -> None:
        for name, each in self._learnt.items():
            each.data.copy_(torch.from_numpy(weights[name]))

    def moments(self) -> Tensors:
        state = self._optimiser.state_dict()["state"]
        return {
            f"{index}/{name}": each.numpy(force=True)
            for index in state
            for name, each in state[index].items()
        }

    def set_moments(self, moments: Tensors) -> None:
        state: dict[int, dict[str, Tensor]] = {}
        for key, array in moments.items():
            index, name = key.split("/")
            state.setdefault(int(index), {})[name] = torch.tensor(array)
        self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": state})

    def _read(self, ids: Int32Array) -> Float32Array:
        with torch.no_grad(), self._mixed_precision:
            scores: Float32Array = self.network.eval()(self._tensor(ids[None]))[0].numpy(force=True)
        return scores

    def _padded(self, batch: Sequence[LabelledWindow], random: np.random.Generator) -> tuple[Tensor, Tensor]:
        """The pieces, some of them hidden so that context is learnt, and which are not padding."""
        frame, mask = self._pretrained.frame, self._pretrained.mask
        windows = [frame.framed(each.pieces, each.window) for each in batch]
        ids = np.full((len(batch), max(map(len, windows))), self._pretrained.padding, np.int32)
        attention = np.zeros_like(ids)
        for index, window in enumerate(windows):
            text = window[len(frame.opening) : len(window) - len(frame.closing)]
            if mask is not None:
                text[random.random(len(text)) < self._settings.masking] = mask
            ids[index, : len(window)], attention[index, : len(window)] = window, 1
        return self._tensor(ids), self._tensor(attention)

    def _loss(self, labelled: LabelledWindow, by_piece: Tensor, random: np.random.Generator) -> Tensor:
        """A stand-in whose gradient is that of the CRF's loss on partial labels, which a kernel computes."""
        example, pieces, features, window, first, end, tags, costs, _ = labelled
        shift = self._pretrained.frame.shift(window)
        firsts = self._tensor(pieces.firsts[first:end] + shift)
        lasts = self._tensor(np.minimum(pieces.lasts[first:end], window.high - 1) + shift)
        rows = features[first:end].copy()
        if example.weak or random.random() < _ANSWER_DROPOUT:
            rows[:, self._answers] = 0
        of_features = self.network.table(self._tensor(rows)).sum(1) @ self.network.spread
        scores: Tensor = by_piece[firsts, 0] + by_piece[lasts, 1] + of_features

        # An unknown token at either end lets an entity run on beyond the window.
        values = np.pad(scores.numpy(force=True), ((1, 1), (0, 0)))
        tags = np.pad(tags, 1, constant_values=UNKNOWN)
        gradient, transitions = np.zeros_like(values), np.zeros((values.shape[1],) * 2, np.float32)
        lattice = new_lattice(transitions, len(values))
        sentence_gradient(lattice, values, tags, costs, self._settings.miss_cost, gradient, transitions)
        return (scores * torch.from_numpy(gradient[1:-1]).to(self.device)).sum()

    def _tensor(self, numbers: Int32Array) -> Tensor:
        return torch.from_numpy(numbers).to(self.device, torch.int64)
