"""Named entity recognition for your own domain."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from spanwright.errors import InputError, SpanwrightError, SpanwrightWarning, UsageError
from spanwright.text.document import Document, Span

if TYPE_CHECKING:
    from spanwright.api.applications import annotate, protect, redact
    from spanwright.api.evaluation import evaluate, explain
    from spanwright.api.knowledge import Gazetteer, Rule
    from spanwright.api.training import cascade, distill, train
    from spanwright.batch.tagger import BatchTagger
    from spanwright.formats import ReadOptions, read_documents, write_documents
    from spanwright.formats.objects import to_frame
    from spanwright.knowledge.functions import labelling_function
    from spanwright.model.loading import load
    from spanwright.model.recogniser import Model

    __version__: str

# Imported on first use, so that `spanwright --help` and `convert` do not wait for the compiler.
_HOMES = {
    "BatchTagger": "batch.tagger",
    "Gazetteer": "api.knowledge",
    "Model": "model.recogniser",
    "ReadOptions": "formats",
    "Rule": "api.knowledge",
    "annotate": "api.applications",
    "cascade": "api.training",
    "distill": "api.training",
    "evaluate": "api.evaluation",
    "explain": "api.evaluation",
    "labelling_function": "knowledge.functions",
    "load": "model.loading",
    "protect": "api.applications",
    "read_documents": "formats",
    "redact": "api.applications",
    "to_frame": "formats.objects",
    "train": "api.training",
    "write_documents": "formats",
}
__all__ = [
    "BatchTagger",
    "Document",
    "Gazetteer",
    "InputError",
    "Model",
    "ReadOptions",
    "Rule",
    "Span",
    "SpanwrightError",
    "SpanwrightWarning",
    "UsageError",
    "annotate",
    "cascade",
    "distill",
    "evaluate",
    "explain",
    "labelling_function",
    "load",
    "protect",
    "read_documents",
    "redact",
    "to_frame",
    "train",
    "write_documents",
]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("spanwright")
    if name not in _HOMES:
        raise AttributeError(f"module 'spanwright' has no attribute {name!r}")
    return getattr(import_module(f"spanwright.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
