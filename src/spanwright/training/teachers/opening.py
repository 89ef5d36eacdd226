"""From a project's teachers to models that speak in its labels."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from spanwright.evaluation.labelled_sets import LabelledSet, labelled
from spanwright.model.loading import load
from spanwright.model.outside.language_model import LanguageModel
from spanwright.model.outside_models import as_model, outside_tagger, own_names, with_labels
from spanwright.model.recogniser import Model
from spanwright.project.labels import label_names
from spanwright.project.settings import DataFile, Project
from spanwright.text.document import Document
from spanwright.text.labels import spelled_as
from spanwright.training.data import read_files
from spanwright.training.teachers.source import Teacher

Sets = Sequence[Sequence[Document]]


class Wanted(NamedTuple):
    model: Model
    labels: Iterable[str]  # as --label gives them
    minutes: float


def open_teachers(
    project: Project, gold: Sets = (), dev: Sets = (), first: Wanted | None = None
) -> list[Teacher]:
    """Open ``first`` and the project's teachers. ``gold`` and ``dev`` are in memory, beside its files."""
    wanted = [Wanted(load(each.model), each.labels, each.minutes) for each in project.teachers]
    if first:
        same = [each for each in wanted if each.model.checksum == first.model.checksum]
        first = first._replace(labels=first.labels or (same[0].labels if same else ()))
        wanted = [first, *(each for each in wanted if each not in same)]
    if not wanted:
        return []
    groups = _labelled_sets(project, project.data.gold, gold)
    documents = [document for group in groups for document in group.documents]
    known = {
        label for group in groups or _labelled_sets(project, project.data.dev, dev) for label in group.labels
    }
    known.update(project.labels, (rule.label for rule in project.rules))
    known.update(each.label for each in project.gazetteers if each.label)
    teachers = []
    for model, labels, minutes in wanted:
        names = _names_in_project(model, labels, project, known)
        known.update(names.values())
        teachers.append(Teacher(_shown_gold(model, documents, names), names, 60 * minutes))
    return teachers


def first_suggester(project: Project, name: str | None, labels: Sequence[str]) -> tuple[str, Model] | None:
    """Open the named model, or else the project's first teacher, for review. Give its name too."""
    if name is not None:
        project = project.model_copy(update={"teachers": ()})
        first = Wanted(load(name), labels, 0)
        if not outside_tagger(first.model):
            return name, with_labels(first.model, label_names(labels))
        teachers = open_teachers(project, first=first)
    else:
        own = [each.model_copy(update={"labels": labels or each.labels}) for each in project.teachers[:1]]
        teachers = open_teachers(project.model_copy(update={"teachers": own}))
    for teacher in teachers:
        return teacher.name, with_labels(
            teacher.model, teacher.names if outside_tagger(teacher.model) else {}
        )
    return None


def _labelled_sets(project: Project, files: Sequence[DataFile], in_memory: Sets) -> list[LabelledSet]:
    sets = [*read_files(files, project.language), *((each, ()) for each in in_memory)]
    return [labelled(documents, declared, project.rename) for documents, declared in sets]


def _names_in_project(
    model: Model, labels: Iterable[str], project: Project, known: Collection[str]
) -> dict[str, str]:
    """Give each wanted label of a teacher the project's name for it, so that PER becomes a known PERSON."""
    names = own_names(model, label_names(labels)) or {label: label for label in model.labels}
    return {old: spelled_as(project.rename.get(new, new), sorted(known)) for old, new in names.items()}


def _shown_gold(model: Model, gold: Sequence[Document], names: dict[str, str]) -> Model:
    """A language model takes its examples from the gold."""
    tagger = outside_tagger(model)
    if not (gold and tagger and isinstance(tagger.model, LanguageModel)):
        return model
    own = {names[name]: label for label, name in tagger.names.items() if name in names}
    documents = [
        Document(each.text, tuple(s._replace(label=own[s.label]) for s in each.spans if s.label in own))
        for each in gold
    ]
    return as_model(type(tagger)(LanguageModel(tagger.model.about.address, documents), tagger.names))
