"""A model on disk: model.json, weights.safetensors and the card, README.md."""

import hashlib
import json
import os
import secrets
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from spanwright.errors import UsageError
from spanwright.io.paths import is_clutter
from spanwright.kernels import Tensors
from spanwright.knowledge.collection import LOADERS, Knowledge
from spanwright.knowledge.linguistic.name_model import NameModel
from spanwright.knowledge.source import SavedSource
from spanwright.learners.catalog import by_kind
from spanwright.learners.tensors import with_prefix, without_prefix
from spanwright.model.candidates import SIGNALS
from spanwright.model.card import Card, render_card
from spanwright.model.cascade import Cascade
from spanwright.model.document_pass import DocumentPass
from spanwright.model.migrations import migrated
from spanwright.model.recogniser import Model

FORMAT = "spanwright-model"
FORMAT_VERSION = 2
DESCRIPTION, WEIGHTS, CARD = "model.json", "weights.safetensors", "README.md"
SHIPPED = Path(__file__).parent.parent / "models"


def load(name: str | Path) -> Model:
    """Load a model folder, or a shipped model by its name."""
    folder = locate(name)
    try:
        description = json.loads((folder / DESCRIPTION).read_bytes())
        version = description["format_version"]
        if version > FORMAT_VERSION:
            raise UsageError(
                f"{folder}: the model has format {version}, and this Spanwright reads up to "
                f"{FORMAT_VERSION}. Upgrade Spanwright."
            )
        weights = (folder / WEIGHTS).read_bytes()
        # Compiled code trusts the arrays' shapes, so nothing that was altered may reach it.
        if description.pop("checksum") != _checksum(description, weights):
            raise ValueError("its files are not the ones that were saved together")
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise UsageError(
            f"{folder}: the model is damaged ({error}). Copy it afresh, or delete it and train again."
        ) from None
    return _assemble(description, safetensors.numpy.load(weights))


def save_model(model: Model, folder: Path) -> None:
    """Write aside and rename, so that a failure leaves an earlier model whole."""
    check_destination(folder)
    description, weights = _serialise(model)
    card = render_card(model.card, model.labels, model.knowledge.declarations, _lists_in(description))
    target = folder.resolve()
    new, old = (target.with_name(f".{target.name}.{secrets.token_hex(4)}.{age}") for age in ("new", "old"))
    try:
        new.mkdir(parents=True)
        (new / WEIGHTS).write_bytes(weights)
        (new / DESCRIPTION).write_text(json.dumps(description, ensure_ascii=False, indent=1) + "\n", "utf-8")
        (new / CARD).write_text(card, "utf-8")
        if target.exists():
            target.rename(old)
        new.rename(target)
    except OSError as error:
        raise UsageError(
            f"{folder}: the model cannot be written: {error.strerror}. Choose another place."
        ) from None
    finally:
        if old.exists() and not target.exists():
            old.rename(target)
        shutil.rmtree(new, ignore_errors=True)
        shutil.rmtree(old, ignore_errors=True)


def check_destination(folder: Path) -> None:
    """Refuse a place where saving would destroy anything but a model."""
    existing = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
    if not existing.is_dir():
        raise UsageError(f"{existing} is a file, and a model is a folder. Choose another output.")
    if not os.access(existing, os.W_OK):
        raise UsageError(f"{existing} cannot be written to. Choose another output.")
    if folder.resolve() == Path.cwd():
        raise UsageError("A model cannot replace the current folder. Name a folder for it, as in -o model.")
    names = {path.name for path in folder.iterdir()} if folder.exists() else set()
    if names and not _is_model(folder):
        raise UsageError(
            f"{folder} holds files and is not a model, so it is not replaced. Choose a new folder."
        )
    others = sorted(name for name in names - {DESCRIPTION, WEIGHTS, CARD} if not _is_litter(folder / name))
    if others:
        raise UsageError(
            f"{folder} holds {others[0]} beside the model. Move that away, or choose a new folder."
        )


def as_source(model: Model) -> NameModel:
    """A model whose spans are a feature of another, which then carries the whole of it."""
    return NameModel.of_model(model, SavedSource("model", *_take_apart(model)))


def _lists_in(description: Mapping[str, Any]) -> list[str]:
    """The names of a model's gazetteers, with those of the models inside it."""
    names = _lists_in(description["cascade"]["fast"]) if "cascade" in description else []
    for source in description["sources"]:
        if source["kind"] == "model":
            names += _lists_in(source["state"])
        elif source["kind"] in ("gazetteer", "weighed gazetteer"):
            names.append(source["state"]["name"])
    return list(dict.fromkeys(names))


def _is_litter(path: Path) -> bool:
    return path.name == ".DS_Store" or (is_clutter(path.name) and not path.name.startswith("."))


def _is_model(folder: Path) -> bool:
    description = folder / DESCRIPTION
    return description.is_file() and FORMAT.encode() in description.read_bytes()[:100]


def locate(name: str | Path) -> Path:
    folder = Path(name)
    if (folder / DESCRIPTION).is_file():
        return folder
    shipped = sorted(path.parent.name for path in SHIPPED.glob(f"*/{DESCRIPTION}"))
    if str(name) in shipped:
        return SHIPPED / name
    cause = f"is not a model: it has no {DESCRIPTION}" if folder.exists() else "does not exist"
    also = f", or a shipped model: {', '.join(shipped)}" if shipped else ""
    raise UsageError(f"{folder} {cause}. Give the folder that `spanwright train -o` wrote{also}.")


def checksum_of(model: Model) -> str:
    return str(_serialise(model)[0]["checksum"])


def _serialise(model: Model) -> tuple[dict[str, Any], bytes]:
    description, tensors = _take_apart(model)
    weights = safetensors.numpy.save({name: np.ascontiguousarray(array) for name, array in tensors.items()})
    return description | {"checksum": _checksum(description, weights)}, weights


def _checksum(description: Mapping[str, Any], weights: bytes) -> str:
    digest = hashlib.sha256(weights)
    digest.update(json.dumps(description, sort_keys=True).encode())
    return digest.hexdigest()


def _take_apart(model: Model) -> tuple[dict[str, Any], Tensors]:
    sources = [source.save() for source in model.knowledge.sources]
    tagger_state, tagger_tensors = model.tagger.save()
    description: dict[str, Any] = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "labels": model.labels,
        "renames": model.knowledge.renames,
        "card": model.card.model_dump(),
        "sources": [{"kind": source.kind, "state": source.state} for source in sources],
        "tagger": tagger_state,
        "document_pass": model.document_pass and describe_pass(model.document_pass),
    }
    tensors = with_prefix("tagger", tagger_tensors) | {"gold_mentions": model.gold_mentions}
    for index, source in enumerate(sources):
        tensors |= with_prefix(f"source{index}", source.tensors)
    if isinstance(model, Cascade):
        fast, fast_tensors = _take_apart(model.fast)
        description["cascade"] = {"fast": fast, "least_doubt": model.least_doubt}
        tensors |= with_prefix("fast", fast_tensors)
    return description, tensors


def _assemble(description: Mapping[str, Any], tensors: Tensors) -> Model:
    loaders = LOADERS | {"model": lambda saved: as_source(_assemble(saved.state, saved.tensors))}
    kinds = {source["kind"] for source in description["sources"]} | {description["tagger"]["kind"]}
    if unknown := kinds - loaders.keys() - by_kind().keys():
        raise UsageError(
            f"The model uses {', '.join(sorted(unknown))}, which this Spanwright lacks. Upgrade it."
        )
    sources = [
        loaders[each["kind"]](
            migrated(
                SavedSource(each["kind"], each["state"], without_prefix(f"source{index}", tensors)),
                description["format_version"],
            )
        )
        for index, each in enumerate(description["sources"])
    ]
    model = Model(
        Knowledge(sources, description["labels"], description["renames"]),
        by_kind()[description["tagger"]["kind"]].load(
            description["tagger"], without_prefix("tagger", tensors)
        ),
        description["document_pass"] and assemble_pass(description["document_pass"]),
        Card(**description["card"]),
        tensors["gold_mentions"],
    )
    if cascade := description.get("cascade"):
        fast = _assemble(cascade["fast"], without_prefix("fast", tensors))
        return Cascade.of(fast, model, cascade["least_doubt"])
    return model


def describe_pass(weights: DocumentPass) -> dict[str, Any]:
    return {
        "signals": dict(zip(SIGNALS, weights.signal_weights.tolist(), strict=True)),
        "labels": weights.label_weights.tolist(),
        "sources": weights.source_weights.tolist(),
        "calibration": weights.calibration,
        "threshold": weights.threshold,
    }


def assemble_pass(description: Mapping[str, Any]) -> DocumentPass:
    return DocumentPass(
        np.array([description["signals"][name] for name in SIGNALS]),
        np.array(description["labels"]),
        np.array(description["sources"]),
        tuple(description["calibration"]),
        description["threshold"],
    )
