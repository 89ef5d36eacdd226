"""Finding a model by its name, and putting it together from what was stored."""

import copyreg
import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from spanwright.errors import UsageError
from spanwright.kernels import Tensors
from spanwright.knowledge.collection import LOADERS, Knowledge
from spanwright.knowledge.linguistic.name_model import NameModel
from spanwright.knowledge.source import SavedSource
from spanwright.learners.catalog import tagger_loaders
from spanwright.learners.protocol import Tagger
from spanwright.learners.tensors import without_prefix
from spanwright.model import storage
from spanwright.model.card import Card
from spanwright.model.cascade import Cascade
from spanwright.model.document_pass import DocumentPass
from spanwright.model.migrations import migrated
from spanwright.model.outside import catalog
from spanwright.model.outside.tagger import KIND as OUTSIDE_KIND
from spanwright.model.outside.tagger import OutsideTagger
from spanwright.model.outside_models import as_model, with_labels
from spanwright.model.recogniser import Model
from spanwright.text.folding import Folding
from spanwright.text.word_cuts import WordCuts

SHIPPED = Path(__file__).parent.parent / "models"


def load(name: str | Path | bytes, labels: Mapping[str, str] | None = None) -> Model:
    """Load a saved model, or open an outside one.

    Args:
        name: A model's folder or ZIP file, the name of a shipped model, or what ``Model.to_bytes`` gave.
            Or an outside model: `"hf:NAME"`, `"spacy:NAME"`, or the path of a `labeller.toml`.
        labels: The labels to keep of an outside model, each with the name to give it. All if left out.
    """
    if isinstance(name, bytes):
        model = _assemble(*storage.read(io.BytesIO(name)))
    elif catalog.is_outside(name):
        model = as_model(OutsideTagger.of(catalog.open_outside(name)))
    else:
        model = _assemble(*storage.read(locate(name)))
    return with_labels(model, labels or {})


def address_of(name: str | Path) -> str:
    """Give the name that loads the same model from any working folder, and on another machine."""
    if catalog.is_outside(name):
        return catalog.address_of(name)
    path = locate(name)
    return path.name if path.parent == SHIPPED else str(path.absolute())


def paths_of_model(name: str | Path) -> list[Path]:
    """List the files and folders that a model is read from, which no output may replace."""
    return catalog.paths_of(name) if catalog.is_outside(name) else [locate(name)]


def shipped_names() -> list[str]:
    return sorted(each.parent.name for each in SHIPPED.glob(f"*/{storage.DESCRIPTION}"))


def locate(name: str | Path) -> Path:
    """Find the folder or ZIP file that a model's name stands for."""
    path = Path(name)
    if (path / storage.DESCRIPTION).is_file() or (path.is_file() and storage.is_one_file(path)):
        return path
    shipped = shipped_names()
    if str(name) in shipped:
        return SHIPPED / name
    cause = f"is not a model: it has no {storage.DESCRIPTION}" if path.exists() else "does not exist"
    also = f", or a shipped model: {', '.join(shipped)}" if shipped else ""
    raise UsageError(
        f"{path} {cause}. Give the folder or .zip that `spanwright train -o` wrote{also}. "
        "An outside model is called hf:NAME or spacy:NAME, or is a labeller.toml."
    )


def as_source(model: Model) -> NameModel:
    """Make a model's spans a feature of another, which then carries the whole of it."""
    return NameModel.of_model(model, model._taken_apart())


def _assemble(description: Mapping[str, Any], tensors: Tensors) -> Model:
    loaders = LOADERS | {"model": lambda saved: as_source(_assemble(saved.state, saved.tensors))}
    taggers = {**tagger_loaders(), OUTSIDE_KIND: _outside_tagger}
    kinds = {source["kind"] for source in description["sources"]} | {description["tagger"]["kind"]}
    if unknown := kinds - loaders.keys() - taggers.keys():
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
        Knowledge(
            sources,
            description["labels"],
            description["renames"],
            WordCuts(tuple(description.get("word_cuts", ()))),
            Folding(*description.get("folding", ())),
        ),
        taggers[description["tagger"]["kind"]](description["tagger"], without_prefix("tagger", tensors)),
        description["document_pass"] and DocumentPass.load(description["document_pass"]),
        Card(**description["card"]),
        tensors["gold_mentions"],
    )
    if cascade := description.get("cascade"):
        fast = _assemble(cascade["fast"], without_prefix("fast", tensors))
        return Cascade.of(fast, model, cascade["least_doubt"])
    return model


def _outside_tagger(state: Mapping[str, Any], _: Tensors) -> Tagger:
    model = catalog.open_outside(state["address"])
    if lost := [label for label in state["names"] if label not in model.about.labels]:
        raise UsageError(
            f"{model.about.name} no longer has the label {lost[0]}, which this model takes from it."
        )
    return OutsideTagger(model, state["names"])


# Sent to another process, a model travels as its saved file: a network's session cannot be pickled.
for _kind in (Model, Cascade):
    copyreg.pickle(_kind, lambda model: (load, (model.to_bytes(),)))
