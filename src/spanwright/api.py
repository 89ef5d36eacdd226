"""The functions at the top of the package. They take what the commands take."""

import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from spanwright.errors import UsageError
from spanwright.evaluation import scoring
from spanwright.evaluation.labelled_sets import labelled
from spanwright.formats import ReadOptions
from spanwright.io.paths import refuse_overwrite
from spanwright.io.progress import Listener, Progress
from spanwright.knowledge.source import Source
from spanwright.model.folder import check_destination, load, locate
from spanwright.model.recogniser import Model
from spanwright.project.file import Table, expand_home, load_project
from spanwright.project.settings import DataFile, Project
from spanwright.text.document import Document
from spanwright.training.checkpoint import discard_checkpoint
from spanwright.training.corpus import load_corpus, read_files
from spanwright.training.distillation.cascade import build_cascade, check_cascade, with_scores
from spanwright.training.distillation.student import distil
from spanwright.training.run import check_learner, train_model

# A path, or any mix of paths and documents. A string is always a path.
Data = str | Path | Iterable[str | Path | Document]


def train(
    project: str | Path | None = None,
    *,
    output: str | Path | None = None,
    recipe: str | None = None,
    gold: Data = (),
    dev: Data = (),
    raw: Data = (),
    weak: Data = (),
    gazetteer: str | Path | Iterable[str | Path] = (),
    label: str | Iterable[str] = (),
    learner: str | None = None,
    seed: int | None = None,
    set: Mapping[str, Any] | None = None,
    functions: Sequence[Source] = (),
    read_options: ReadOptions | None = None,
    progress: Listener | None = None,
) -> Model:
    """Train a model, and save it if ``output`` is given.

    ``set`` overrides keys of the project by their dotted names. ``functions`` are labelling functions.
    ``progress`` is called with the name of a step, the work done and the work in all.
    """
    data = {"gold": _listed(gold), "dev": _listed(dev), "raw": _listed(raw), "weak": _listed(weak)}
    overrides = _overrides(learner, seed, set)
    settings = assemble_project(
        project, recipe, data, _listed(gazetteer), _listed(label), overrides, read_options
    )
    check_learner(settings)
    for function in functions:
        if not hasattr(function, "declaration"):
            raise UsageError(f"Decorate {function!r} with @spanwright.labelling_function(LABEL).")
    settings = _writing_to(output, settings)
    told = Progress(progress)
    model = train_model(settings, load_corpus(settings, told, functions, _in_memory(data)), told)
    return _saved(model, output, settings.training.checkpoint)


def distill(
    teacher: Model | str | Path,
    project: str | Path | None = None,
    *,
    output: str | Path | None = None,
    raw: Data = (),
    gold: Data = (),
    dev: Data = (),
    recipe: str | None = None,
    gazetteer: str | Path | Iterable[str | Path] = (),
    learner: str | None = None,
    minutes: float = 20,
    cache: str | Path | None = None,
    seed: int | None = None,
    set: Mapping[str, Any] | None = None,
    read_options: ReadOptions | None = None,
    progress: Listener | None = None,
) -> Model:
    """Train a fast student on raw text that the teacher labels for up to ``minutes``, and on the gold.

    The student has the knowledge of the project, recipe and gazetteers or, with none of those, the teacher's.
    """
    if not 0 < minutes < math.inf:
        raise UsageError(
            f"--minutes is how long the teacher may label, and must be above 0, not {minutes:g}."
        )
    data = {"gold": _listed(gold), "dev": _listed(dev), "raw": _listed(raw)}
    overrides = _overrides(learner, seed, set)
    if (own := load_project(project, recipe).learner).type.slow:
        # The project is the teacher's, so the keys directly under [learner] are not for a student.
        overrides = {"learner": own.tables} | overrides
    settings = assemble_project(project, recipe, data, _listed(gazetteer), (), overrides, read_options)
    if settings.learner.type.slow:
        raise UsageError("A student is a fast model. Choose --learner crf, lstm or aux-lstm.")
    check_learner(settings)
    settings = _writing_to(output, settings, _folders(teacher))
    if cache is not None:
        refuse_overwrite(Path(cache), [*settings.input_paths(), *_folders(teacher)])
        if output is not None and Path(cache).resolve().is_relative_to(Path(output).resolve()):
            raise UsageError(f"{cache} would be replaced by the model {output}. Choose another --cache.")
    elif output is not None:
        cache = f"{Path(output).resolve()}.labels"
    teacher = _loaded(teacher)
    rename, language = teacher.knowledge.renames | settings.rename, settings.language or teacher.language
    settings = settings.model_copy(update={"rename": rename, "language": language})
    inherited = () if project or recipe or settings.gazetteers else teacher.knowledge.sources
    told = Progress(progress)
    corpus = load_corpus(settings, told, inherited, _in_memory(data), labels=teacher.labels)
    student = distil(teacher, settings, corpus, 60 * minutes, Path(cache) if cache else None, told)
    return _saved(student, output, settings.training.checkpoint)


def cascade(
    fast: Model | str | Path,
    transformer: Model | str | Path,
    *,
    raw: Data,
    share: float = 0.15,
    output: str | Path | None = None,
    dev: Data = (),
    read_options: ReadOptions | None = None,
    progress: Listener | None = None,
) -> Model:
    """A model that sends unsure sentences on to the transformer: ``share`` of text like ``raw``."""
    raw, dev = _listed(raw), _listed(dev)
    if output is not None:
        files = [Path(each) for each in raw + dev if not isinstance(each, Document)]
        _check_output(Path(output), [*files, *_folders(fast, transformer)])
    fast, transformer = _loaded(fast), _loaded(transformer)
    check_cascade(fast, transformer, share)
    told = Progress(progress)
    sample = [document for documents in _read(raw, read_options, fast) for document in documents]
    model = build_cascade(fast, transformer, share, sample, told)
    if dev:
        files_of_dev = [
            labelled(each, (), model.knowledge.renames) for each in _read(dev, read_options, fast)
        ]
        return _saved(with_scores(model, files_of_dev, told), output, None)
    return _saved(model, output, None)


def evaluate(
    model: Model | str | Path,
    gold: Data,
    *,
    label: str | Iterable[str] = (),
    read_options: ReadOptions | None = None,
) -> scoring.Evaluation:
    """Score a model on labelled documents. ``label`` restricts and renames as it does in training."""
    model = _loaded(model)
    return scoring.evaluate(model, _read(_listed(gold), read_options, model), *_parse_labels(_listed(label)))


def assemble_project(
    project: str | Path | None,
    recipe: str | None,
    data: Mapping[str, Sequence[str | Path | Document]],
    gazetteers: Sequence[str | Path] = (),
    labels: Sequence[str] = (),
    overrides: Mapping[str, Any] | None = None,
    read_options: ReadOptions | None = None,
) -> Project:
    """The project as the flags leave it. ``read_options`` apply to the files that the flags name."""
    flags: Table = {
        "data": {kind: _data_files(given, read_options) for kind, given in data.items()},
        "gazetteers": [_parse_gazetteer(each) for each in gazetteers],
    }
    if labels:
        flags["labels"], flags["rename"] = _parse_labels(labels)
    return load_project(project, recipe, flags, overrides)


def _overrides(learner: str | None, seed: int | None, others: Mapping[str, Any] | None) -> dict[str, Any]:
    chosen = {"learner.name": learner, "training.seed": seed}
    return {key: value for key, value in chosen.items() if value is not None} | dict(others or {})


def _writing_to(output: str | Path | None, project: Project, models: Sequence[Path] = ()) -> Project:
    """Check the output before any work is done, and put the checkpoint beside it."""
    if output is None:
        return project
    _check_output(Path(output), [*project.input_paths(), *models])
    return project.with_checkpoint(
        project.training.checkpoint or Path(f"{Path(output).resolve()}.checkpoint")
    )


def _check_output(output: Path, inputs: Sequence[Path]) -> None:
    check_destination(output)
    refuse_overwrite(output, inputs)


def _saved(model: Model, output: str | Path | None, checkpoint: Path | None) -> Model:
    if output is not None:
        model.save(output)
    discard_checkpoint(checkpoint)
    return model


def _loaded(model: Model | str | Path) -> Model:
    return model if isinstance(model, Model) else load(model)


def _folders(*models: Model | str | Path) -> list[Path]:
    return [locate(each) for each in models if not isinstance(each, Model)]


def _in_memory(data: Mapping[str, Sequence[str | Path | Document]]) -> dict[str, list[Document]]:
    return {kind: [each for each in given if isinstance(each, Document)] for kind, given in data.items()}


def _read(
    given: Sequence[str | Path | Document], options: ReadOptions | None, model: Model
) -> list[list[Document]]:
    """The documents of each file, and then those that were given as such."""
    files = [DataFile(**each) for each in _data_files(given, options)]
    sets = [documents for documents, _ in read_files(files, model.language)]
    return [*sets, [each for each in given if isinstance(each, Document)]]


def _data_files(given: Sequence[str | Path | Document], options: ReadOptions | None) -> list[Table]:
    options = options or ReadOptions()
    how = {
        "format": options.format,
        "encoding": options.encoding,
        "text_field": options.text_fields,
        "id_field": options.id_field,
    }
    return [{"path": each, **how} for each in given if not isinstance(each, Document)]


def _listed(given: Any) -> list[Any]:
    if given is None:
        return []
    return [given] if isinstance(given, str | Path | Document) else list(given)


def _parse_gazetteer(argument: str | Path) -> Table:
    label, equals, path = str(argument).partition("=")
    if not equals or Path(argument).exists():
        return {"path": argument}
    if not path:
        raise UsageError(f"--gazetteer takes PATH or LABEL=PATH, not {argument!r}.")
    return {"label": label, "path": expand_home(path)}


def _parse_labels(arguments: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    labels, renames = [], {}
    for argument in arguments:
        old, equals, new = (part.strip() for part in argument.partition("="))
        if not old or (equals and not new):
            raise UsageError(f"--label takes LABEL or OLD=NEW, not {argument!r}.")
        labels.append(new or old)
        if equals:
            renames[old] = new
    return labels, renames
