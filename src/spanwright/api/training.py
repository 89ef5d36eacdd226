"""Making a model: training, distilling and joining two in a cascade."""

import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from spanwright.api.arguments import (
    Data,
    Given,
    Texts,
    assemble_project,
    check_functions,
    listed,
    loaded,
    paths_of,
    sets_of,
)
from spanwright.api.knowledge import Rule
from spanwright.errors import UsageError
from spanwright.evaluation.labelled_sets import labelled
from spanwright.formats import ReadOptions
from spanwright.io.paths import refuse_overwrite
from spanwright.io.progress import Listener, Progress
from spanwright.io.threads import wait_asleep
from spanwright.knowledge.source import Source
from spanwright.model.loading import paths_of_model
from spanwright.model.outside_models import behind, outside_tagger, with_labels
from spanwright.model.recogniser import Model
from spanwright.model.storage import check_destination
from spanwright.project.file import load_project
from spanwright.project.labels import label_names
from spanwright.project.settings import Project
from spanwright.training.checkpoint import discard_checkpoint
from spanwright.training.checks import check_learner
from spanwright.training.corpus import load_corpus
from spanwright.training.distillation.cascade import build_cascade, check_cascade, with_scores
from spanwright.training.distillation.student import distil
from spanwright.training.run import train_model
from spanwright.training.teachers.opening import Wanted, open_teachers
from spanwright.training.teachers.student import learn_from_teachers


def train(
    project: str | Path | None = None,
    *,
    output: str | Path | None = None,
    recipe: str | None = None,
    gold: Data = (),
    dev: Data = (),
    raw: Data = (),
    texts: Texts = None,
    weak: Data = (),
    gazetteer: Any = (),
    rules: Iterable[Rule | Mapping[str, Any]] = (),
    label: str | Iterable[str] = (),
    learner: str | None = None,
    pretrained: bool | str | Path | None = None,
    seed: int | None = None,
    set: Mapping[str, Any] | None = None,
    functions: Sequence[Source] = (),
    read_options: ReadOptions | None = None,
    progress: Listener | None = None,
) -> Model:
    """Train a model on labelled documents, raw text and what you know.

    Args:
        project: A project file or its folder. The other arguments add to it.
        output: Where to save the model.
        recipe: The name of a shipped project, such as `"zh-judgments"`.
        gold: Labelled documents: paths, `Document`s, `(text, spans)` pairs, dicts, spaCy `Doc`s or a data
            frame. A list of such sets keeps them apart, and each speaks only for the labels that it holds.
        dev: Labelled documents to score on, in the same shapes.
        raw: Unlabelled documents, in the same shapes. A string is a path.
        texts: Unlabelled text: strings, or a column or data frame of them.
        weak: Documents whose labels may be wrong or missing, in the shapes of `gold`.
        gazetteer: Known names: `{label: names}`, `Gazetteer`s, rows of `(label, name)`, a data frame with the
            columns `label` and `entry`, a path or `"LABEL=PATH"`; or a list of these.
        rules: `Rule`s, or dicts of their fields.
        label: The labels to learn. `"OLD=NEW"` also renames one.
        learner: The learner's name, if not `"crf"`.
        pretrained: Whether the CRF draws on a pretrained encoder, which is downloaded once; or that
            encoder's folder or name on Hugging Face. If left out, the project decides.
        seed: The seed of every random choice.
        set: Keys of the project file by their dotted names, such as `{"training.rounds": 0}`.
        functions: Functions that are decorated with `labelling_function`.
        read_options: How to read the files, and which columns hold the text and the id.
        progress: Called with the name of a step, the work done and the work in all.
    """
    wait_asleep()
    data = _data(read_options, raw, texts, gold=gold, dev=dev, weak=weak)
    overrides = _overrides(learner, pretrained, seed, set)
    settings = assemble_project(
        project, recipe, paths_of(data), gazetteer, label, overrides, read_options, rules
    )
    _check_learner(settings, pretrained)
    check_functions(functions)
    settings = _writing_to(output, settings)
    told = Progress(progress)
    if settings.teachers:
        _check_student(settings)
        sources = [*functions, *open_teachers(settings, data["gold"].sets, data["dev"].sets)]
        corpus = load_corpus(settings, told, sources, sets_of(data))
        model = learn_from_teachers(settings, corpus, _cache_beside(output), told)
    else:
        model = train_model(settings, load_corpus(settings, told, functions, sets_of(data)), told)
    return _saved(model, output, settings.training.checkpoint)


def distill(
    teacher: Model | str | Path,
    project: str | Path | None = None,
    *,
    output: str | Path | None = None,
    raw: Data = (),
    texts: Texts = None,
    gold: Data = (),
    dev: Data = (),
    recipe: str | None = None,
    gazetteer: Any = (),
    rules: Iterable[Rule | Mapping[str, Any]] = (),
    learner: str | None = None,
    pretrained: bool | str | Path | None = None,
    label: str | Iterable[str] = (),
    minutes: float = 20,
    cache: str | Path | None = None,
    seed: int | None = None,
    set: Mapping[str, Any] | None = None,
    read_options: ReadOptions | None = None,
    progress: Listener | None = None,
) -> Model:
    """Train a fast student on raw text that the teacher labels for up to ``minutes``, and on the gold.

    The student has the knowledge of the project, recipe and gazetteers or, with none of those, the teacher's.

    Args:
        teacher: A model or an outside model, or its path or name.
        project: A project file or its folder.
        output: Where to save the student.
        raw: Unlabelled documents for the teacher to label. A string is a path.
        texts: The same as strings.
        gold: Labelled documents, in any shape that `train` takes.
        dev: Labelled documents on which to score the teacher and the student.
        recipe: The name of a shipped project.
        gazetteer: Known names, as for `train`.
        rules: `Rule`s, as for `train`.
        learner: The student's learner, if not `"crf"`.
        pretrained: A pretrained encoder for the student, as for `train`.
        label: The labels to take from the teacher. `"OLD=NEW"` also renames one.
        minutes: How long the teacher may label.
        cache: Where the teacher's labels are kept for another run; beside `output` if left out.
        seed: The seed of every random choice.
        set: Keys of the project file by their dotted names, such as `{"training.rounds": 0}`.
        read_options: How to read the files, and which columns hold the text and the id.
        progress: Called with the name of a step, the work done and the work in all.
    """
    if not 0 < minutes < math.inf:
        raise UsageError(
            f"--minutes is how long the teacher may label, and must be above 0, not {minutes:g}."
        )
    data = _data(read_options, raw, texts, gold=gold, dev=dev)
    overrides = _overrides(learner, pretrained, seed, set)
    if (own := load_project(project, recipe).learner).type.slow:
        # The project is the teacher's, so the keys directly under [learner] are not for a student.
        overrides = {"learner": own.tables} | overrides
    settings = assemble_project(
        project, recipe, paths_of(data), gazetteer, (), overrides, read_options, rules
    )
    _check_student(settings)
    _check_learner(settings, pretrained)
    settings = _writing_to(output, settings, _folders(teacher))
    if cache is not None:
        refuse_overwrite(Path(cache), [*settings.input_paths(), *_folders(teacher)])
        if output is not None and Path(cache).resolve().is_relative_to(Path(output).resolve()):
            raise UsageError(f"{cache} would be replaced by the model {output}. Choose another --cache.")
    cache = _cache_beside(output) if cache is None else Path(cache)
    teacher, told = loaded(teacher), Progress(progress)
    if outside_tagger(teacher) or listed(label):
        wanted = Wanted(teacher, listed(label), minutes)
        teachers = open_teachers(settings, data["gold"].sets, data["dev"].sets, wanted)
        corpus = load_corpus(settings, told, teachers, sets_of(data))
        return _saved(
            learn_from_teachers(settings, corpus, cache, told), output, settings.training.checkpoint
        )
    rename, language = teacher.knowledge.renames | settings.rename, settings.language or teacher.language
    settings = settings.model_copy(update={"rename": rename, "language": language})
    inherited = (
        () if project or recipe or settings.gazetteers or settings.rules else teacher.knowledge.sources
    )
    corpus = load_corpus(settings, told, inherited, sets_of(data), labels=teacher.labels)
    student = distil(teacher, settings, corpus, 60 * minutes, cache, told)
    return _saved(student, output, settings.training.checkpoint)


def cascade(
    fast: Model | str | Path,
    transformer: Model | str | Path,
    *,
    raw: Data = (),
    texts: Texts = None,
    share: float = 0.15,
    label: str | Iterable[str] = (),
    output: str | Path | None = None,
    dev: Data = (),
    read_options: ReadOptions | None = None,
    progress: Listener | None = None,
) -> Model:
    """Join two models: the fast one tags everything, and the transformer the sentences that it is unsure of.

    Args:
        fast: The fast model, or its path or name.
        transformer: The slow model or an outside model, or its path or name.
        raw: A sample of the documents to be tagged. A string is a path.
        texts: The same as strings.
        share: How much of such text goes to the transformer, from 0 to 1.
        label: The labels to keep of an outside model. `"OLD=NEW"` also renames one.
        output: Where to save the cascade.
        dev: Labelled documents on which to score all three models.
        read_options: How to read the files, and which columns hold the text and the id.
        progress: Called with the name of a step, the work done and the work in all.
    """
    data = _data(read_options, raw, texts, dev=dev)
    if not any(data["raw"]):
        raise UsageError("A cascade needs a sample of the text to be tagged. Give raw or texts.")
    if output is not None:
        files = data["raw"].paths + data["dev"].paths
        _check_output(Path(output), [*files, *_folders(fast, transformer)])
    fast, transformer = loaded(fast), loaded(transformer)
    transformer = behind(fast, with_labels(transformer, label_names(listed(label))))
    check_cascade(fast, transformer, share)
    told = Progress(progress)
    sample = [
        each
        for documents in data["raw"].read(read_options, fast.language, labelled=False)
        for each in documents
    ]
    model = build_cascade(fast, transformer, share, sample, told)
    if dev_sets := data["dev"].read(read_options, fast.language):
        files_of_dev = [labelled(each, (), model.knowledge.renames) for each in dev_sets]
        return _saved(with_scores(model, files_of_dev, told), output, None)
    return _saved(model, output, None)


def _data(options: ReadOptions | None, raw: Data, texts: Texts, **labelled: Data) -> dict[str, Given]:
    sets = {kind: Given.of(given, options) for kind, given in labelled.items()}
    return sets | {"raw": Given.of(raw, options, texts)}


def _overrides(
    learner: str | None,
    pretrained: bool | str | Path | None,
    seed: int | None,
    others: Mapping[str, Any] | None,
) -> dict[str, Any]:
    chosen = {"learner.name": learner, "pretrained": pretrained, "training.seed": seed}
    return {key: value for key, value in chosen.items() if value is not None} | dict(others or {})


def _writing_to(output: str | Path | None, project: Project, models: Sequence[Path] = ()) -> Project:
    """Check the output before any work is done, and put the checkpoint beside it."""
    if output is None:
        return project
    _check_output(Path(output), [*project.input_paths(), *models])
    return project.with_checkpoint(
        project.training.checkpoint or Path(f"{Path(output).resolve()}.checkpoint")
    )


def _check_learner(project: Project, pretrained: object) -> None:
    if pretrained and not project.learner.takes_pretrained:
        raise UsageError(
            f"--pretrained is for the learner crf, and not for {project.learner.name}. Leave out one of them."
        )
    check_learner(project)


def _check_student(project: Project) -> None:
    if project.learner.type.slow:
        raise UsageError("A student is a fast model. Choose --learner crf, lstm or aux-lstm.")


def _cache_beside(output: str | Path | None) -> Path | None:
    return None if output is None else Path(f"{Path(output).resolve()}.labels")


def _check_output(output: Path, inputs: Sequence[Path]) -> None:
    check_destination(output)
    refuse_overwrite(output, inputs)


def _saved(model: Model, output: str | Path | None, checkpoint: Path | None) -> Model:
    if output is not None:
        model.save(output)
    discard_checkpoint(checkpoint)
    return model


def _folders(*models: Model | str | Path) -> list[Path]:
    return [path for each in models if not isinstance(each, Model) for path in paths_of_model(each)]
