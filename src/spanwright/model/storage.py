"""A model on disk: model.json, weights.safetensors and the card, README.md, in a folder or a ZIP file."""

import hashlib
import io
import json
import os
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np
import safetensors.numpy

from spanwright.errors import UsageError
from spanwright.io.atomic import atomic_folder, atomic_write
from spanwright.io.paths import is_clutter
from spanwright.kernels import Tensors

FORMAT = "spanwright-model"
FORMAT_VERSION = 2
DESCRIPTION, WEIGHTS, CARD = "model.json", "weights.safetensors", "README.md"
_UNREADABLE = (OSError, ValueError, LookupError, TypeError, zipfile.BadZipFile, zlib.error, RuntimeError)


def serialise(description: Mapping[str, Any], tensors: Tensors, card: str) -> dict[str, bytes]:
    """Make the content of each of a model's files."""
    weights = safetensors.numpy.save({name: np.ascontiguousarray(array) for name, array in tensors.items()})
    sealed = {**description, "checksum": _checksum(description, weights)}
    written = json.dumps(sealed, ensure_ascii=False, indent=1) + "\n"
    # A list is named after its file, whose name may not be valid Unicode. JSON reads these escapes back.
    return {
        DESCRIPTION: written.encode("utf-8", "backslashreplace"),
        WEIGHTS: weights,
        CARD: card.encode("utf-8", "backslashreplace"),
    }


def zipped(files: Mapping[str, bytes]) -> bytes:
    """Pack a model's files. The archive holds no time, so equal models give equal bytes."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=1)
    return stream.getvalue()


def write(files: Mapping[str, bytes], path: Path) -> None:
    """Write a model's files as a folder or, if the name ends in .zip, as one file."""
    check_destination(path)
    if is_one_file(path):
        with atomic_write(path) as stream:
            stream.write(zipped(files))
    else:
        with atomic_folder(path, replace=True) as folder:
            for name, content in files.items():
                (folder / name).write_bytes(content)


def read(stored: Path | IO[bytes]) -> tuple[dict[str, Any], Tensors]:
    """Read and check the description and the arrays in a model's folder or ZIP file."""
    where = f"{stored}: the model" if isinstance(stored, Path) else "The model"
    try:
        description = json.loads(read_file(stored, DESCRIPTION))
        if (version := description["format_version"]) > FORMAT_VERSION:
            raise UsageError(
                f"{where} has format {version}, and this Spanwright reads up to {FORMAT_VERSION}. "
                "Upgrade Spanwright."
            )
        weights = read_file(stored, WEIGHTS)
        # Compiled code trusts the arrays' shapes, so nothing that was altered may reach it.
        if description.pop("checksum") != _checksum(description, weights):
            raise ValueError("its files are not the ones that were saved together")
    except _UNREADABLE as error:
        raise UsageError(
            f"{where} is damaged ({error}). Copy it afresh, or delete it and train again."
        ) from None
    return description, safetensors.numpy.load(weights)


def read_file(stored: Path | IO[bytes], name: str) -> bytes:
    """Read one of a model's files. In a folder that a user zipped, they stand one level down."""
    if isinstance(stored, Path) and stored.is_dir():
        return (stored / name).read_bytes()
    with zipfile.ZipFile(stored) as archive:
        found = [each for each in archive.namelist() if each.rpartition("/")[2] == name]
        if len(found) != 1:
            raise ValueError(f"it holds {len(found) or 'no'} files named {name}")
        return archive.read(found[0])


def check_destination(path: Path) -> None:
    """Refuse a place where saving would destroy anything but a model."""
    folder = path.absolute().parent if is_one_file(path) else path.absolute()
    existing = next(each for each in (folder, *folder.parents) if each.exists())
    if not existing.is_dir():
        raise UsageError(f"{existing} is a file, and a model is a folder or a .zip. Choose another output.")
    if not os.access(existing, os.W_OK):
        raise UsageError(f"{existing} cannot be written to. Choose another output.")
    if path.resolve() == Path.cwd():
        raise UsageError("A model cannot replace the current folder. Name a folder for it, as in -o model.")
    if not path.exists() or (path.is_dir() and not any(path.iterdir())):
        return
    if not _is_model(path):
        raise UsageError(f"{path} holds files and is not a model, so it is not replaced. Choose a new name.")
    if others := sorted(
        name for name in _names_in(path) - {DESCRIPTION, WEIGHTS, CARD} if not _is_litter(name)
    ):
        raise UsageError(f"{path} holds {others[0]} beside the model. Move that away, or choose a new name.")


def is_one_file(path: Path) -> bool:
    """Whether a model of this name is a ZIP file, and not a folder."""
    return path.suffix.lower() == ".zip" and not path.is_dir()


def _is_model(path: Path) -> bool:
    try:
        return FORMAT.encode() in read_file(path, DESCRIPTION)[:100]
    except _UNREADABLE:
        return False


def _names_in(path: Path) -> set[str]:
    if path.is_dir():
        return {each.name for each in path.iterdir()}
    with zipfile.ZipFile(path) as archive:
        return {name.rpartition("/")[2] for name in archive.namelist()} - {""}


def _is_litter(name: str) -> bool:
    return name == ".DS_Store" or (is_clutter(name) and not name.startswith("."))


def _checksum(description: Mapping[str, Any], weights: bytes) -> str:
    digest = hashlib.sha256(weights)
    digest.update(json.dumps(description, sort_keys=True).encode())
    return digest.hexdigest()
