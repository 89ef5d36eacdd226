"""Work that is kept on disk, under a fingerprint of all that it depends on."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from spanwright.errors import UsageError
from spanwright.io.atomic import atomic_write
from spanwright.kernels import Tensors
from spanwright.training.corpus import Corpus

_MARK = "spanwright-checkpoint"


def fingerprint(settings: Any, corpora: Iterable[Corpus]) -> str:
    """Hash settings, documents and knowledge, but not the paths that they came from."""
    digest = hashlib.sha256(json.dumps([version("spanwright"), settings], sort_keys=True).encode())
    for corpus in corpora:
        knowledge = corpus.knowledge
        digest.update(repr((knowledge.labels, knowledge.declarations, knowledge.word_cuts.patterns)).encode())
        # The documents' matches do not show what a source excludes, or what it would find in other text.
        for source in knowledge.sources:
            if source.declaration.use != "training" or source.declaration.excludes:
                saved = source.save()
                digest.update(json.dumps(saved.state, sort_keys=True).encode())
                for name in sorted(saved.tensors):
                    digest.update(saved.tensors[name].tobytes())
        for docs in (corpus.gold, corpus.weak, corpus.raw, corpus.dev):
            digest.update(b"%d" % len(docs))
            for each in docs:
                digest.update(each.tokens.text.encode("utf-8", "surrogatepass"))
                for array in (each.spans, each.covers, each.matches, each.attributes):
                    digest.update(repr(array.shape).encode() + array.tobytes())
    return digest.hexdigest()[:20]


@dataclass(frozen=True)
class Checkpoint:
    """The state of one training run. Without a path nothing is kept."""

    path: Path | None
    fingerprint: str

    def load(self) -> tuple[dict[str, Any], Tensors] | None:
        """Read the state, or give None if there is none for these data and settings."""
        if not self.path or not self.path.exists():
            return None
        notes = _notes(self.path)
        if _MARK not in notes:
            raise UsageError(
                f"{self.path} is where training keeps its checkpoint, but it holds something else. "
                "Move it away, or set training.checkpoint to another file."
            )
        if notes[_MARK] != self.fingerprint:
            return None
        return json.loads(notes["progress"]), safetensors.numpy.load_file(self.path)

    def save(self, progress: dict[str, Any], tensors: Tensors) -> None:
        if self.path:
            notes = {_MARK: self.fingerprint, "progress": json.dumps(progress)}
            arrays = {name: np.array(array, order="C") for name, array in tensors.items()}
            with atomic_write(self.path) as file:
                file.write(safetensors.numpy.save(arrays, notes))


def discard_checkpoint(path: Path | None) -> None:
    """Delete a checkpoint once the result is safe. A file that is no checkpoint is left alone."""
    if path and _MARK in _notes(path):
        path.unlink()


def _notes(path: Path) -> dict[str, str]:
    try:
        with safetensors.safe_open(path, "numpy") as file:
            return file.metadata() or {}
    except (OSError, safetensors.SafetensorError):
        return {}
