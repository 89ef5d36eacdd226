"""Putting a model or knowledge to work: redacting, protecting titles and annotating."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NoReturn

from spanwright.api.arguments import Data, Given, Texts, assemble_project, check_functions, listed, loaded
from spanwright.api.knowledge import Rule
from spanwright.apps.protection.glossary import is_glossary
from spanwright.apps.protection.job import Protector, first_texts
from spanwright.apps.protection.marking import as_html
from spanwright.apps.redaction import Correction, Redaction, Redactor, Summary
from spanwright.batch.redaction import redact_in_batches
from spanwright.errors import InputError, UsageError
from spanwright.formats import ReadOptions
from spanwright.formats.objects import as_documents, is_one_text
from spanwright.io.paths import refuse_overwrite
from spanwright.io.progress import Progress
from spanwright.knowledge.source import Source
from spanwright.model.recogniser import Model
from spanwright.text.document import Document
from spanwright.training.data import read_files
from spanwright.training.weak_labels.annotator import Annotator, SourceReport


class Annotations(list[Document]):
    """The list of documents that `annotate` returns.

    Attributes:
        sources: For each rule, gazetteer, function and teacher: its `name`, `labels`, `matches`,
            `conflicts` and `coverage` and, given gold, its `precision` and `recall`. Shares are in per cent.
    """

    def __init__(self, documents: Iterable[Document], sources: list[SourceReport]) -> None:
        super().__init__(documents)
        self.sources = sources


def redact(
    model: Model | str | Path,
    texts: Texts,
    output: str | Path | None = None,
    *,
    policy: str | Path | None = None,
    style: str | None = None,
    corrections: str | Path | Sequence[Correction] | None = None,
    case_folders: bool = False,
    jobs: int | None = None,
    ray: str | None = None,
    read_options: ReadOptions | None = None,
) -> Redaction | list[Redaction] | Summary:
    """Mask people and their identifiers, in texts or in files.

    One text gives a `Redaction`, and many give a list. Publish its `text` alone, which is `None` if the
    policy withholds the document: its `masks` hold the real names. A text that cannot be made clean raises
    `InputError`. Each text is redacted by itself, and of a data frame only the text column is read.

    Args:
        model: A model, or its path or name.
        texts: One text or many, in any shape that `Model.pipe` takes. With `output`, paths.
        output: The folder to publish files in, as the command does. A summary is then returned.
        policy: A shipped policy's name, or the path of a policy file. The default suits the model's language.
        style: How names are masked, if not as the policy says.
        corrections: A table of what to mask or keep, whatever the model says.
        case_folders: With `output`, each first-level folder is one case, in which a person has one mask.
        jobs: With `output`, the number of processes, or 0 for one a core. With `ray`, the most workers.
        ray: With `output`, the Ray cluster to work on: `"HOST:PORT"`, `"auto"`, or `"local"` to start one.
        read_options: How to read the files, and which columns hold the text and the id.
    """
    if output is None and (jobs not in (None, 1) or ray is not None):
        raise UsageError("jobs= and ray= are for files. Give their paths, and output= as well.")
    options = read_options or ReadOptions()
    redactor = Redactor(loaded(model), policy, style=style, corrections=corrections)
    if output is not None:
        return redact_in_batches(
            redactor, _files(texts), Path(output), options, case_folders=case_folders, jobs=jobs, ray=ray
        )
    results = [redactor.redact(each.text, str(each.id)) for each in _documents(texts, options)]
    return results[0] if is_one_text(texts) else results


def protect(
    model: Model | str | Path,
    texts: Texts,
    output: str | Path | None = None,
    *,
    label: str | Iterable[str] = (),
    threshold: float | None = None,
    inflect: bool | None = None,
    target_language: str | None = None,
    read_options: ReadOptions | None = None,
) -> str | list[str] | int:
    """Mark titles as not to be translated, in texts or in a file.

    One text gives HTML in which each title stands in `<span translate="no">`, and many give a list.
    The span's `its-loc-note` has the translation or the base form, if that is not the text itself.

    Args:
        model: A model, its path or name, or the path of a glossary.
        texts: One plain text or many, in any shape that `Model.pipe` takes. With `output`, one path.
        output: The marked copy of an XLIFF, HTML or .docx file, or a new glossary if it ends in `.csv`,
            `.tsv`, `.xlsx` or `.tbx`. The number of titles is then returned.
        label: The labels to protect, if not `TITLE`.
        threshold: The lowest score of a title.
        inflect: Whether to match a glossary's titles in all their Polish forms.
        target_language: The code of the translation's language, if the file does not state it.
        read_options: How to read the file, and which column holds the text.
    """
    options = read_options or ReadOptions()

    def protector(sample: Iterable[str]) -> Protector:
        if isinstance(model, Model):
            return Protector.of_model(model, listed(label), threshold)
        return Protector.open(str(model), listed(label), threshold, inflect, sample)

    if output is None:
        documents = list(_documents(texts, options))
        chosen = protector(each.text for each in documents)
        marked = [as_html(each.text, chosen.titles(each, target_language)) for each in documents]
        return marked[0] if is_one_text(texts) else marked
    file, *others = _files(texts)
    if others:
        raise UsageError("protect writes one file from one path. Call it for each.")
    refuse_overwrite(Path(output), [file] if isinstance(model, Model) else [file, Path(model)])
    chosen = protector(first_texts(file, options))
    if is_glossary(Path(output)):
        return chosen.list_titles(file, Path(output), options, _raise, False, target_language)
    return chosen.mark(file, Path(output), options, target_language).marked


def annotate(
    project: str | Path | None = None,
    *,
    texts: Texts = None,
    raw: Data = (),
    gold: Data = (),
    recipe: str | None = None,
    gazetteer: Any = (),
    rules: Iterable[Rule | Mapping[str, Any]] = (),
    functions: Sequence[Source] = (),
    teacher: str | Path | Iterable[str | Path] = (),
    label: str | Iterable[str] = (),
    set: Mapping[str, Any] | None = None,
    read_options: ReadOptions | None = None,
) -> Annotations:
    """Label raw text with rules, gazetteers, functions and teachers, and count what each is worth.

    Args:
        project: A project file or its folder. Its own raw text is labelled if no other is given.
        texts: The texts to label: strings, or a column or data frame of them.
        raw: Documents to label. A string is a path.
        gold: Labelled documents on which to score each source.
        recipe: The name of a shipped project.
        gazetteer: Known names, as for `train`.
        rules: `Rule`s, as for `train`.
        functions: Functions that are decorated with `labelling_function`.
        teacher: The name or path of a model that labels too, or several.
        label: The labels to find. `"OLD=NEW"` also renames one.
        set: Keys of the project file by their dotted names.
        read_options: How to read the files, and which columns hold the text and the id.
    """
    check_functions(functions)
    labelled, unlabelled = Given.of(gold, read_options), Given.of(raw, read_options, texts)
    teachers = [teacher] if isinstance(teacher, str | Path) else teacher
    settings = assemble_project(
        project, recipe, {"gold": labelled.paths}, gazetteer, label, set, read_options, rules, teachers
    )
    sets = (
        unlabelled.read(read_options, settings.language, labelled=False)
        if any(unlabelled)
        else [documents for documents, _ in read_files(settings.data.raw, settings.language, labelled=False)]
    )
    documents = [each for group in sets for each in group]
    annotator = Annotator(settings, Progress(), functions, labelled.sets, documents)
    counts = Counter[str]()
    annotated = [
        _raise(each) if isinstance(each, InputError) else each
        for each in annotator.annotate(documents, counts)
    ]
    annotator.add(counts)
    return Annotations(annotated, annotator.reports())


def _documents(texts: Texts, options: ReadOptions) -> list[Document]:
    if isinstance(texts, PathLike):
        raise UsageError(f"{texts} is a file. Give output= as well, to say where its copy goes.")
    return as_documents(texts, options)


def _files(given: Any) -> list[Path]:
    paths, sets = Given.of(given, None)
    if sets or not paths:
        raise UsageError("With output=, give the paths of files. For texts, leave it out.")
    return paths


def _raise(error: InputError) -> NoReturn:
    raise error
