"""Named entity recognition for your own domain."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from spanwright.errors import InputError, SpanwrightError, SpanwrightWarning, UsageError
from spanwright.text.document import Document, Span

if TYPE_CHECKING:
    from spanwright.api import cascade, distill, evaluate, train
    from spanwright.batch.tagger import BatchTagger
    from spanwright.formats import ReadOptions, read_documents, write_documents
    from spanwright.knowledge.functions import labelling_function
    from spanwright.model.folder import load
    from spanwright.model.recogniser import Model

# Imported on first use, so that `spanwright --help` and `convert` do not wait for the compiler.
_HOMES = {
    "BatchTagger": "batch.tagger",
    "Model": "model.recogniser",
    "ReadOptions": "formats",
    "cascade": "api",
    "distill": "api",
    "evaluate": "api",
    "labelling_function": "knowledge.functions",
    "load": "model.folder",
    "read_documents": "formats",
    "train": "api",
    "write_documents": "formats",
}
__all__ = [
    "BatchTagger",
    "Document",
    "InputError",
    "Model",
    "ReadOptions",
    "Span",
    "SpanwrightError",
    "SpanwrightWarning",
    "UsageError",
    "cascade",
    "distill",
    "evaluate",
    "labelling_function",
    "load",
    "read_documents",
    "train",
    "write_documents",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'spanwright' has no attribute {name!r}")
    return getattr(import_module(f"spanwright.{_HOMES[name]}"), name)
