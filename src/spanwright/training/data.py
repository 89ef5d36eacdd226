"""Reading a project's gold, weak, dev and raw documents, and keeping those kinds apart."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

from spanwright.errors import InputError, warn
from spanwright.evaluation.labelled_sets import LabelledSet, as_sets, labelled
from spanwright.formats import read_documents
from spanwright.formats.annotations import doccano, prodigy
from spanwright.formats.annotations.review import LABELS_FIELD
from spanwright.project.review_database import document_key, skipped_keys
from spanwright.project.settings import DataFile, Project
from spanwright.text.document import Document


def read_data(
    project: Project, documents: Mapping[str, Sequence[Document | Sequence[Document]]]
) -> dict[str, list[LabelledSet]]:
    """Read the project's files of each kind, and add the ``documents`` that are in memory."""
    files: dict[str, list[LabelledSet]] = {}
    for kind in ("gold", "weak", "dev", "raw"):
        groups = read_files(getattr(project.data, kind), project.language, labelled=kind != "raw")
        groups += [(each, ()) for each in as_sets(documents.get(kind, ()))]
        if kind == "raw":
            groups = [([replace(each, spans=()) for each in group], ()) for group, _ in groups]
        files[kind] = [labelled(group, declared, project.rename) for group, declared in groups]
    _move_binary_answers_to_weak(files)
    _move_unlabelled_to_raw(files)
    return files


def usable_documents(
    project: Project, files: Mapping[str, Sequence[LabelledSet]]
) -> dict[str, list[tuple[Document, frozenset[str]]]]:
    """List each kind's documents with the labels that they cover, without those that a better kind has.

    A text that is both learnt from and scored on would flatter every score.
    """
    in_gold, in_dev = (
        {document_key(each.text) for group in files[kind] for each in group.documents}
        for kind in ("gold", "dev")
    )
    if in_both := len(in_gold & in_dev):
        warn(f"{in_both} dev document(s) are also in the gold, and are not scored.")
    not_raw = in_gold | in_dev | skipped_keys(project.folder)
    left_out = {"gold": set(), "dev": in_gold, "weak": in_gold | in_dev, "raw": not_raw}
    return {
        kind: [
            (each, group.covered(each, project.rename))
            for group in groups
            for each in group.documents
            if document_key(each.text) not in left_out[kind]
        ]
        for kind, groups in files.items()
    }


def read_files(
    files: Sequence[DataFile], language: str | None, *, labelled: bool = True
) -> list[tuple[list[Document], tuple[str, ...]]]:
    """Each file's documents and declared labels. Files of one brat or doccano export count as one."""
    sets: dict[Hashable, list[DataFile]] = {}
    for number, file in enumerate(files):
        is_brat = file.path.is_file() and file.path.with_suffix(".ann").is_file()
        export = "brat" if is_brat else doccano.is_user_file(file.path) and file.path.parent
        key = (export, file.labels, file.read_options(language)) if export else number
        sets.setdefault(key, []).append(file)
    read_sets = []
    for first, *others in sets.values():
        options = replace(first.read_options(language), labelled=labelled)
        documents = list(read_documents([each.path for each in (first, *others)], options))
        if not documents:
            raise InputError(f"{first.path}: it holds no documents. Check the path.")
        read_sets.append((documents, first.labels))
    return read_sets


def _move_binary_answers_to_weak(files: dict[str, list[LabelledSet]]) -> None:
    """Treat Prodigy's yes-or-no answers as weak data: they say nothing of the spans not asked about."""
    gold, moved = [], 0
    for group in files["gold"]:
        complete = [each for each in group.documents if not prodigy.is_binary(each)]
        if binary := list(filter(prodigy.is_binary, group.documents)):
            files["weak"].append(group._replace(documents=binary))
            moved += len(binary)
        if complete or not binary:
            gold.append(group._replace(documents=complete))
    files["gold"] = gold
    if moved:
        warn(f"{moved} gold document(s) have only binary Prodigy answers, and are used as weak data.")


def _move_unlabelled_to_raw(files: dict[str, list[LabelledSet]]) -> None:
    """Treat gold with no spans and no declared labels as raw text, since it speaks for no label."""
    silent = [
        group
        for group in files["gold"]
        if not group.labels and not any(LABELS_FIELD in each.fields for each in group.documents)
    ]
    if silent:
        files["gold"] = [group for group in files["gold"] if not any(group is each for each in silent)]
        files["raw"] += silent
        warn(
            f"{len(silent)} gold file(s) have no spans, and are used as raw text. If a file truly has no "
            "entities, declare its labels in the project file: { path = ..., labels = [...] }."
        )
