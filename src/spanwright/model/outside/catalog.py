"""The kinds of outside model, and how a name tells which is meant."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from spanwright.model.outside import hub, spacy_pipeline
from spanwright.model.outside.language_model import LanguageModel
from spanwright.model.outside.protocol import OutsideModel


class Kind(NamedTuple):
    prefix: str
    suffix: str
    locate: Callable[[str], str]  # from what follows the prefix to an absolute path, or a published name
    open: Callable[[str], OutsideModel]

    def names(self, name: str) -> bool:
        return name.startswith(self.prefix) and name.lower().endswith(self.suffix)


KINDS = (
    Kind(hub.PREFIX, "", hub.locate, hub.open_hub_model),
    Kind(spacy_pipeline.PREFIX, "", spacy_pipeline.locate, spacy_pipeline.SpacyPipeline),
    Kind("", ".toml", lambda name: str(Path(name).absolute()), LanguageModel),
)


def is_outside(name: str | Path) -> bool:
    """Whether a name stands for an outside model, and not for one that Spanwright saved."""
    return any(kind.names(str(name)) for kind in KINDS) and not Path(name).is_dir()


def open_outside(name: str | Path) -> OutsideModel:
    kind, rest = _parsed(name)
    return kind.open(rest)


def address_of(name: str | Path) -> str:
    """Give the name with any path in it made absolute."""
    kind, rest = _parsed(name)
    return kind.prefix + kind.locate(rest)


def paths_of(name: str | Path) -> list[Path]:
    """List the file or folder that a name holds, if any."""
    kind, rest = _parsed(name)
    return [path] if (path := Path(kind.locate(rest))).is_absolute() else []


def _parsed(name: str | Path) -> tuple[Kind, str]:
    kind = next(kind for kind in KINDS if kind.names(str(name)))
    return kind, str(name).removeprefix(kind.prefix)
