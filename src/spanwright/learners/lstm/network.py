"""The network. Equation numbers are the paper's, and tensors are (time, sentences, ...)."""

import torch
from torch import Tensor, nn

from spanwright.learners.lstm.inputs import ABSENT, InputColumns
from spanwright.learners.lstm.settings import LstmSettings
from spanwright.learners.tags import BEGIN, OUTSIDE, SINGLE, tag_count


def softmax_classes(label_count: int) -> list[int]:
    """For each BIOES tag, its class among O, B, I and E. A name of one token is a lone B."""
    places = [BEGIN if place == SINGLE else place for place in range(4)]
    return [OUTSIDE, *(1 + 3 * label + place for label in range(label_count) for place in places)]


class Embedder(nn.Module):
    """Equation 1, followed by the sum of the traits and a convolution over the word's letters."""

    def __init__(self, layout: InputColumns, row_count: int, size: int) -> None:
        super().__init__()
        self.layout = layout
        self.width = size * (layout.grams + bool(layout.traits) + bool(layout.letters))
        self.table = nn.Embedding(row_count, size, padding_idx=ABSENT, sparse=True)
        self.spelling = nn.Linear(3 * size, size) if layout.letters else None

    def forward(self, rows: Tensor) -> Tensor:
        grams, traits, letters = torch.split(
            rows, [self.layout.grams, self.layout.traits, self.layout.letters], 2
        )
        parts = [self.table(grams).flatten(2)]
        if self.layout.traits:
            parts.append(self.table(traits).sum(2))
        if self.spelling is not None:
            vectors = self.table(letters)
            trigrams = torch.cat([vectors[:, :, :-2], vectors[:, :, 1:-1], vectors[:, :, 2:]], 3)
            parts.append(self.spelling(trigrams).max(2).values)
        return torch.cat(parts, 2)


class Reader(nn.Module):
    """Equation 2. Each direction is an LSTM of its own, because packed sequences are slow on a CPU."""

    def __init__(self, input_size: int, settings: LstmSettings) -> None:
        super().__init__()
        self.ahead = nn.LSTM(input_size, settings.hidden_size)
        self.back = nn.LSTM(input_size, settings.hidden_size) if settings.bidirectional else None
        self.width = settings.hidden_size * (1 + settings.bidirectional)

    def forward(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        states: Tensor = self.ahead(inputs)[0]
        if self.back is None:
            return states
        return torch.cat([states, _reversed(self.back(_reversed(inputs, lengths))[0], lengths)], 2)


class Head(nn.Module):
    """Equations 3 to 5, without the softmax."""

    def __init__(self, input_size: int, label_count: int, settings: LstmSettings) -> None:
        super().__init__()
        tags = tag_count(label_count)
        self.dense = nn.Linear(input_size, settings.dense_size)
        self.dropout = nn.Dropout(settings.dropout)
        self.output = nn.Linear(
            settings.dense_size, tags if settings.output == "crf" else 1 + 3 * label_count
        )
        self.transitions = nn.Parameter(torch.zeros(tags, tags), requires_grad=settings.output == "crf")

    def forward(self, states: Tensor) -> Tensor:
        scores: Tensor = self.output(self.dropout(self.dense(states).relu()))
        return scores


class Network(nn.Module):
    """An LSTM with a head and, if ``auxiliary``, a second pair whose LSTM the main head also reads."""

    def __init__(
        self, settings: LstmSettings, layout: InputColumns, row_count: int, label_count: int, auxiliary: bool
    ) -> None:
        super().__init__()
        self.settings = settings
        self.label_count = label_count
        self.embedder = Embedder(layout, row_count, settings.embedding_size)
        self.main_reader = Reader(self.embedder.width, settings)
        self.main_head = Head(self.main_reader.width * (1 + auxiliary), label_count, settings)
        self.shared_reader = Reader(self.embedder.width, settings) if auxiliary else None
        self.auxiliary_head = Head(self.main_reader.width, label_count, settings) if auxiliary else None
        for name, parameter in self.named_parameters():
            if not name.endswith("transitions"):
                nn.init.xavier_uniform_(parameter.view(len(parameter), -1))  # a bias counts as one column
        nn.init.zeros_(self.embedder.table.weight[ABSENT])

    @property
    def corrected_head(self) -> Head | None:
        """The head whose scores are added to the main head's."""
        return self.auxiliary_head if self.settings.residual else None

    def forward(self, rows: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """The main task's scores and transitions: equations 7 to 9."""
        inputs = self._embed(rows)
        states = self.main_reader(inputs, lengths)
        if self.shared_reader is None:
            return self.main_head(states), self.transitions()
        shared = self.shared_reader(inputs, lengths)
        scores = self.main_head(torch.cat([states, shared], 2))
        if self.corrected_head is not None:
            scores = scores + self.corrected_head(shared)
        return scores, self.transitions()

    def auxiliary(self, rows: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """Equations 10 and 11. A plain LSTM has only the main task."""
        if self.shared_reader is None or self.auxiliary_head is None:
            return self.forward(rows, lengths)
        states = self.shared_reader(self._embed(rows), lengths)
        return self.auxiliary_head(states), self.auxiliary_head.transitions

    def transitions(self) -> Tensor:
        own = self.main_head.transitions
        return own if self.corrected_head is None else own + self.corrected_head.transitions

    def _embed(self, rows: Tensor) -> Tensor:
        inputs: Tensor = self.embedder(rows)
        # One mask for a whole sentence.
        mask = nn.functional.dropout(torch.ones_like(inputs[:1]), self.settings.input_dropout, self.training)
        return inputs * mask


def _reversed(values: Tensor, lengths: Tensor) -> Tensor:
    """Each sentence back to front, with its padding still at the end."""
    steps, sentences = values.shape[:2]
    times = (lengths - 1 - torch.arange(steps, device=values.device)[:, None]) % steps
    places = times * sentences + torch.arange(sentences, device=values.device)
    return values.flatten(0, 1).index_select(0, places.flatten()).view_as(values)
