"""Digests by which a run knows whether earlier work still holds."""

import hashlib
import json
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from spanwright.errors import UsageError
from spanwright.io.paths import digest_of, walk
from spanwright.model.loading import load, locate
from spanwright.model.outside.catalog import is_outside
from spanwright.model.storage import CARD


def key_of(*settings: Any) -> str:
    """Hash the settings and Spanwright's version."""
    return digest_of_values(version("spanwright"), *settings)


def digest_of_values(*values: Any) -> str:
    """Hash values, with the same result in every process."""
    return hashlib.sha256(json.dumps(values, default=_plain).encode()).hexdigest()


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return hashlib.sha256(value.tobytes()).hexdigest()
    if isinstance(value, set | frozenset):
        return sorted(value)
    if isinstance(value, Mapping | BaseModel):
        return dict(value)
    return getattr(value, "__dict__", None) or repr(value)


def model_key(model: str | Path) -> str:
    if is_outside(model):
        return digest_of_values(load(model).checksum)
    path = locate(model)
    try:
        return digest_of_values(
            [digest_of(file) for file in (walk(path) if path.is_dir() else [path]) if file.name != CARD]
        )
    except OSError as error:
        raise UsageError(f"{error.filename} cannot be read: {error.strerror}.") from None
