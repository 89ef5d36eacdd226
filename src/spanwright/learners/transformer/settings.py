"""What a project may say about the transformer."""

from typing import Literal

from pydantic import Field, PositiveInt

from spanwright.settings import Settings


class TransformerSettings(Settings):
    encoder: str | None = Field(default=None, min_length=1)  # a name or a folder; unset: by the language
    window: int = Field(default=128, ge=8)  # word pieces that one pass of the encoder tags
    overlap: int = Field(default=12, ge=0)  # word pieces of context on either side of those

    rank: PositiveInt = 16  # of the change that is learnt for each of the encoder's matrices
    learning_rate: float = Field(default=6e-4, gt=0, le=1)
    masking: float = Field(default=0.15, ge=0, lt=1)  # the share of word pieces hidden in training
    miss_cost: float = Field(default=0.5, ge=0, le=10)

    batch_size: PositiveInt = 160  # in word pieces
    steps: PositiveInt = 2000  # the most batches in all
    epochs: PositiveInt = 24  # the most passes over the gold

    crf_share: float | None = Field(default=None, ge=0, le=1)  # unset: what is best on held-out gold
    precision: Literal["auto", "int8", "float32"] = "auto"
