"""The learners that a project can name, and the taggers that a saved model can hold."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, model_validator

from spanwright.errors import UsageError
from spanwright.kernels import Tensors
from spanwright.knowledge.source import Attribute
from spanwright.learners.crf.learner import CrfLearner, CrfSettings
from spanwright.learners.crf.tagger import CrfTagger
from spanwright.learners.lstm.settings import LstmSettings
from spanwright.learners.lstm.tagger import LstmTagger
from spanwright.learners.protocol import Learner, Tagger
from spanwright.learners.transformer.settings import TransformerSettings
from spanwright.learners.transformer.tagger import TransformerTagger
from spanwright.settings import Settings, suggest
from spanwright.text.tokens import Tokens

TAGGERS: dict[str, Callable[[Mapping[str, Any], Tensors], Tagger]] = {
    "crf": CrfTagger.load,
    "lstm": LstmTagger.load,
    "transformer": TransformerTagger.load,
}
_TABLES: dict[str, type[Settings]] = {
    "crf": CrfSettings,
    "lstm": LstmSettings,
    "transformer": TransformerSettings,
}


class LearnerSettings(BaseModel):
    """Keys directly under [learner] are for whichever learner is chosen.

    Those under [learner.crf], [learner.lstm] and [learner.transformer] are for that learner only, so one
    project suits them all.
    """

    model_config = ConfigDict(frozen=True, extra="allow")

    name: Literal["crf", "lstm", "aux-lstm", "transformer"] = "crf"
    crf: CrfSettings = CrfSettings()
    lstm: LstmSettings = LstmSettings()
    transformer: TransformerSettings = TransformerSettings()

    @model_validator(mode="after")
    def _check_loose_keys(self) -> Self:
        """A recipe or a flag may yet choose another learner, so here a key need only suit one of them."""
        for key, value in (self.model_extra or {}).items():
            owners = [
                table for table in (_TABLES[self._table], *_TABLES.values()) if key in table.model_fields
            ]
            if not owners:
                known = [*type(self).model_fields, *_TABLES[self._table].model_fields]
                raise ValueError(f"unknown key {key!r}; {suggest(key, list(dict.fromkeys(known)))}")
            owners[0].model_validate({key: value})
        return self

    def for_crf(self) -> CrfSettings:
        return CrfSettings(**self._keys_for("crf"))

    def for_lstm(self) -> LstmSettings:
        return LstmSettings(**self._keys_for("lstm"))

    def for_transformer(self) -> TransformerSettings:
        return TransformerSettings(**self._keys_for("transformer"))

    @property
    def _table(self) -> str:
        return self.name.removeprefix("aux-")

    def _keys_for(self, table: str) -> dict[str, Any]:
        loose = (self.model_extra or {}) if table == self._table else {}
        for key in loose.keys() - _TABLES[table].model_fields.keys():
            owner = next(name for name, other in _TABLES.items() if key in other.model_fields)
            raise UsageError(
                f"learner.{key}: the learner {self.name} has no such key. Choose another learner, or "
                f"write learner.{owner}.{key}, which applies only to that learner."
            )
        return {**getattr(self, table).model_dump(exclude_unset=True), **loose}


def new_learner(
    settings: LearnerSettings, label_count: int, attributes: Sequence[Attribute], texts: Sequence[Tokens]
) -> Learner:
    """The CRF, which also labels raw text for the neural learners. ``texts`` are all the training texts."""
    return CrfLearner(settings.for_crf(), label_count, attributes, texts)
