"""The table of learners, and the project's [learner] table, which chooses one."""

from collections.abc import Callable, Mapping, Sequence
from types import GenericAlias
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, TypeAdapter, field_validator, model_validator

from spanwright.errors import UsageError
from spanwright.kernels import Tensors
from spanwright.knowledge.source import Attribute
from spanwright.learners import crf, lstm, transformer
from spanwright.learners.crf.learner import CrfSettings
from spanwright.learners.pretrained import tagger as pretrained_tagger
from spanwright.learners.pretrained.learner import Pretrained, PretrainedLearner
from spanwright.learners.protocol import Learner, LearnerType, S, Schedule, Tagger
from spanwright.settings import suggest
from spanwright.text.tokens import Tokens

LEARNERS: dict[str, LearnerType[Any]] = {
    "crf": crf.LEARNER,
    "lstm": lstm.LEARNER,
    "aux-lstm": lstm.AUX_LEARNER,
    "transformer": transformer.LEARNER,
}


def by_kind() -> dict[str, LearnerType[Any]]:
    """The learners by the name of their settings table, which is also their name in a saved model."""
    return {each.kind: each for each in LEARNERS.values()}


def tagger_loaders() -> dict[str, Callable[[Mapping[str, Any], Tensors], Tagger]]:
    """What loads each kind of saved tagger."""
    loaders = {kind: each.load for kind, each in by_kind().items()}
    return loaders | {pretrained_tagger.KIND: pretrained_tagger.PretrainedTagger.load}


class LearnerSettings(BaseModel):
    """The [learner] table. Its own keys are for whichever learner is chosen.

    Those under [learner.crf], [learner.lstm] and so on are for that learner only, so one project suits all.
    """

    model_config = ConfigDict(frozen=True, extra="allow")

    name: str = "crf"

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        if name not in LEARNERS:
            raise ValueError(f"there is no learner {name!r}; choose from {', '.join(LEARNERS)}")
        return name

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        """A recipe or a flag may yet choose another learner, so here a key need only suit one of them."""
        kinds, keys = by_kind(), self.model_extra or {}
        for key, value in keys.items():
            owners = [each for each in (self.type, *kinds.values()) if key in each.settings.model_fields]
            if key in kinds:  # validated inside a dict, so that a fault's place includes the key
                table: Any = GenericAlias(dict, (str, kinds[key].settings))
                keys.update(TypeAdapter(table).validate_python({key: value}))
            elif owners:
                owners[0].settings.model_validate({key: value})
            else:
                known = dict.fromkeys(["name", *kinds, *self.type.settings.model_fields])
                raise ValueError(f"unknown key {key!r}; {suggest(key, list(known))}")
        return self

    @property
    def type(self) -> LearnerType[Any]:
        """The chosen learner."""
        return LEARNERS[self.name]

    @property
    def takes_pretrained(self) -> bool:
        """Whether the chosen learner can draw on the project's ``pretrained`` encoder."""
        return self.type is crf.LEARNER

    @property
    def tables(self) -> dict[str, dict[str, Any]]:
        """The keys that are set in each learner's own table."""
        keys = self.model_extra or {}
        return {kind: keys[kind].model_dump(exclude_unset=True) for kind in by_kind() if kind in keys}

    def of(self, learner: LearnerType[S]) -> S:
        """The settings of one learner, which need not be the chosen one."""
        kinds, keys = by_kind(), (self.model_extra or {}) if learner.kind == self.type.kind else {}
        shared = {key: value for key, value in keys.items() if key not in kinds}
        for key in shared.keys() - learner.settings.model_fields.keys():
            owner = next(kind for kind, other in kinds.items() if key in other.settings.model_fields)
            raise UsageError(
                f"learner.{key}: the learner {self.name} has no such key. Choose another learner, or "
                f"write learner.{owner}.{key}, which applies only to that learner."
            )
        return learner.settings(**self.tables.get(learner.kind, {}) | shared)

    def for_crf(self) -> CrfSettings:
        return self.of(crf.LEARNER)

    def with_defaults(self, defaults: Mapping[str, Any]) -> Self:
        """A copy in which ``defaults`` fill the chosen learner's unset keys."""
        own = {**defaults, **self.of(self.type).model_dump(exclude_unset=True)}
        return self.model_validate({"name": self.name, **self.tables, self.type.kind: own})

    def for_strategies(self) -> Self:
        """The learner that strategies train: the chosen one, or the CRF if that has its own schedule."""
        return self.model_validate(self.tables) if isinstance(self.type.train, Schedule) else self


def new_learner(
    settings: LearnerSettings,
    label_count: int,
    attributes: Sequence[Attribute],
    texts: Sequence[Tokens],
    pretrained: Pretrained | None = None,
) -> Learner:
    """An untrained learner for a strategy to train. ``texts`` are all the training texts."""
    if pretrained:
        return PretrainedLearner(settings.for_crf(), label_count, attributes, texts, pretrained.table)
    chosen = settings.for_strategies()
    assert not isinstance(chosen.type.train, Schedule)
    return chosen.type.train(chosen.of(chosen.type), label_count, attributes, texts)
