"""The encoder with its two heads."""

import numpy as np
import torch
from torch import Tensor, nn

from spanwright.learners.tags import tag_count
from spanwright.learners.transformer.features import TABLE_ROWS


class Network(nn.Module):
    """An encoder with two heads.

    The auxiliary head is for weak labels. Both heads add their own weights to some that they share.
    """

    spread: Tensor
    centre: Tensor
    scale: Tensor

    def __init__(self, encoder: nn.Module, sample: Tensor, label_count: int) -> None:
        """``sample`` is (pieces, width): some of the encoder's states."""
        super().__init__()
        self.encoder = encoder
        self.register_buffer("spread", _spread(label_count))
        # Encoders differ widely in the size of their states. Standardised, one learning rate suits all.
        self.register_buffer("centre", sample.mean(0))
        self.register_buffer("scale", 1 / (sample.std(0) + 1e-2))
        parts, width = len(self.spread), sample.shape[1]
        # Shared, main and auxiliary; then for a token's first and last piece.
        self.heads = nn.Parameter(torch.zeros(3, 2, width, parts))
        self.biases = nn.Parameter(torch.zeros(3, parts))
        self.biases.data[0, 0] = 1.0 + np.log(label_count)  # most tokens are outside
        self.table = nn.Embedding(TABLE_ROWS, parts, padding_idx=0, _weight=torch.zeros(TABLE_ROWS, parts))

    def forward(self, ids: Tensor, attention: Tensor | None = None, auxiliary: bool = False) -> Tensor:
        """(windows, pieces, 2, tags)"""
        states = self.encoder(input_ids=ids, attention_mask=attention)[0]
        own = 2 if auxiliary else 1
        # Under mixed precision too, the scores are worked out in full.
        with torch.autocast(ids.device.type, enabled=False):
            states = nn.functional.dropout((states.float() - self.centre) * self.scale, 0.1, self.training)
            parts = torch.einsum("wph,ehs->wpes", states, self.heads[0] + self.heads[own])
            return (parts + self.biases[0] + self.biases[own]) @ self.spread

    def feature_scores(self) -> Tensor:
        """(feature rows, tags)"""
        return self.table.weight @ self.spread


def _spread(label_count: int) -> Tensor:
    """(parts, tags). A tag adds its place's part and its label's to its own, so rare tags learn too."""
    tags = tag_count(label_count)
    places = np.pad(np.tile(np.eye(4), label_count), ((0, 0), (1, 0)))
    labels = np.pad(np.repeat(np.eye(label_count), 4, axis=1), ((0, 0), (1, 0)))
    return torch.tensor(np.vstack([np.eye(tags), places, labels]), dtype=torch.float32)
