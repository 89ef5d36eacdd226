"""From the arguments of the top-level functions to a project, documents and models."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from spanwright.api.knowledge import gazetteer_tables, rule_tables
from spanwright.errors import InputError, UsageError
from spanwright.formats import ReadOptions
from spanwright.formats.objects import as_documents, split_sets
from spanwright.formats.options import excerpt
from spanwright.io.paths import STDIN
from spanwright.knowledge.source import Source
from spanwright.model.loading import load
from spanwright.model.recogniser import Model
from spanwright.project.file import load_project
from spanwright.project.labels import parse_label
from spanwright.project.settings import DataFile, Project
from spanwright.settings import Table
from spanwright.text.document import Document
from spanwright.training.data import read_files

# Data frames and spaCy's objects are known by their shape, so no type names all that these may be.
Data = Any  # paths, documents in any shape, or lists of them; a string is a path
Texts = Any  # one text or many, in any shape; a string is a text


class Given(NamedTuple):
    """The data of one argument: its files, and its sets of documents in memory."""

    paths: list[Path]
    sets: list[list[Document]]

    @classmethod
    def of(cls, data: Data, options: ReadOptions | None, texts: Texts = None) -> Self:
        options = options or ReadOptions()
        paths, sets = split_sets(data, options)
        for path in paths:
            if isinstance(path, str) and path != STDIN and not os.path.exists(path):  # noqa: PTH110
                raise InputError(
                    f"{excerpt(path)}: no such file or folder. A string here is a path. Give raw text as "
                    "texts=[...], and labelled text as (text, spans) pairs."
                )
        if texts is not None and (documents := as_documents(texts, options)):
            sets.append(documents)
        return cls([Path(each) for each in paths], sets)

    def read(
        self, options: ReadOptions | None, language: str | None, *, labelled: bool = True
    ) -> list[list[Document]]:
        """Return the documents of each file, and then the sets in memory."""
        files = [DataFile(**each) for each in _data_files(self.paths, options)]
        return [*(documents for documents, _ in read_files(files, language, labelled=labelled)), *self.sets]


def assemble_project(
    project: str | Path | None,
    recipe: str | None,
    data: Mapping[str, Sequence[str | Path]],
    gazetteers: Any = (),
    labels: str | Iterable[str] = (),
    overrides: Mapping[str, Any] | None = None,
    read_options: ReadOptions | None = None,
    rules: Any = (),
    teachers: Iterable[str | Path] = (),
) -> Project:
    """The project as the flags leave it. ``read_options`` apply to the files that the flags name."""
    flags: Table = {
        "data": {kind: _data_files(paths, read_options) for kind, paths in data.items()},
        "gazetteers": gazetteer_tables(gazetteers),
        "rules": rule_tables(rules),
        "teachers": list(teachers),
    }
    wanted, renames = parse_labels(labels)
    if wanted:
        flags["labels"], flags["rename"] = wanted, renames
    return load_project(project, recipe, flags, overrides)


def paths_of(data: Mapping[str, Given]) -> dict[str, list[Path]]:
    return {kind: given.paths for kind, given in data.items()}


def sets_of(data: Mapping[str, Given]) -> dict[str, list[list[Document]]]:
    return {kind: given.sets for kind, given in data.items()}


def loaded(model: Model | str | Path) -> Model:
    return model if isinstance(model, Model) else load(model)


def listed(labels: str | Iterable[str] | None) -> list[str]:
    return [labels] if isinstance(labels, str) else [] if labels is None else list(labels)


def check_functions(functions: Sequence[Source]) -> None:
    for function in functions:
        if not hasattr(function, "declaration"):
            raise UsageError(f"Decorate {function!r} with @spanwright.labelling_function(LABEL).")


def parse_labels(arguments: str | Iterable[str]) -> tuple[list[str], dict[str, str]]:
    """Split LABEL and OLD=NEW arguments into the labels that are wanted and the renames."""
    pairs = list(map(parse_label, listed(arguments)))
    return [new for _, new in pairs], {old: new for old, new in pairs if old != new}


def _data_files(paths: Sequence[str | Path], options: ReadOptions | None) -> list[Table]:
    options = options or ReadOptions()
    how = {
        "format": options.format,
        "encoding": options.encoding,
        "text_field": options.text_fields,
        "id_field": options.id_field,
        "fields": dict(options.field_names),
        "tag_names": options.tag_names,
    }
    return [{"path": each, **how} for each in paths]
