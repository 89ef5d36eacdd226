"""Gazetteer entries and triggers that are put to the user, and recording what is decided."""

from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any

from spanwright.errors import InputError
from spanwright.knowledge.collection import Knowledge
from spanwright.knowledge.triggers.files import check_length, read_decisions, write_triggers
from spanwright.knowledge.triggers.mining import TriggerMiner
from spanwright.knowledge.triggers.source import Trigger
from spanwright.model.recogniser import Model
from spanwright.project import edits
from spanwright.text.document import Document
from spanwright.training.corpus import Corpus, featurize
from spanwright.training.fitting import marked_texts
from spanwright.web.review.knowledge import (
    Excerpt,
    check_label,
    featurized_gold,
    featurized_raw,
    timed_sample,
)
from spanwright.web.review.workspace import Workspace

TRIGGER_FILE = "reviewed-triggers.csv"
_PROPOSALS = 50
_SURE = 0.7


def entries(workspace: Workspace, model: Model) -> list[dict[str, Any]]:
    """Names that the model is sure of in raw text and that no source matches, the commonest first."""
    knowledge, decided = workspace.knowledge(), workspace.decided_entries()
    counts: Counter[tuple[str, str]] = Counter()
    examples: dict[tuple[str, str], Excerpt] = {}
    for document in model.pipe(timed_sample(workspace)):
        sure = {
            (span.label, " ".join(span.text.split())): Excerpt.of(document.text, span.start, span.end)
            for span in document.spans
            if (span.score or 0) >= _SURE and len(span.text) > 1
        }
        by_source = {
            span.text for span in document.spans if span.source not in (model.card.learner, "repeat")
        }
        counts.update(name for name in sure if name[1] not in by_source)
        examples.update(sure)
    new = (
        {"label": label, "text": text, "documents": count, "example": examples[label, text]}
        for (label, text), count in counts.most_common()
        if label in knowledge.labels and (label, text) not in decided and not _is_known(text, knowledge)
    )
    return list(islice(new, _PROPOSALS))


def decide_entry(workspace: Workspace, label: str, text: str, accept: bool | None) -> None:
    """Accept or reject an entry, or with None take the decision back."""
    if accept is not None:
        check_label(workspace, label)
    with workspace.changing():
        edits.decide_entry(workspace.file, label, text, accept)
        workspace.database.forget_entry(label, text)


def decisions(workspace: Workspace) -> list[dict[str, Any]]:
    """List what was decided on entries and on triggers."""
    workspace.reload()
    on_entries = [
        {"kind": "entry", "label": label, "text": text, "accept": accept}
        for (label, text), accept in workspace.decided_entries().items()
    ]
    return on_entries + [
        {"kind": "trigger", "label": each.label, "text": each.text, "accept": each.label is not None}
        for each in _rows(workspace, workspace.project.triggers.reviewed)
    ]


def triggers(workspace: Workspace) -> list[Trigger]:
    """Mine the triggers that are not in the project's files yet, the commonest first."""
    knowledge, settings = workspace.knowledge(), workspace.project.triggers
    gold, raw = list(featurized_gold(workspace, knowledge)), list(featurized_raw(workspace, knowledge))
    texts = marked_texts(Corpus(knowledge, gold, [], raw, []))
    if not any(len(each.spans) for each in texts):
        return []
    listed = {each.text for path in (settings.reviewed, settings.path) for each in _rows(workspace, path)}
    analyser = workspace.project.analyser().without_context()
    mined = TriggerMiner(texts, knowledge.labels, analyser, settings).mine()
    new = {each.text: each for each in reversed(mined) if each.label and each.text not in listed}
    return sorted(new.values(), key=lambda each: -(each.support or 0) * each.confidence)[:_PROPOSALS]


def decide_trigger(workspace: Workspace, trigger: Trigger, accept: bool) -> None:
    """Record a decision. A rejected trigger predicts nothing, so that mining cannot bring it back."""
    check_label(workspace, str(trigger.label))
    check_length(trigger, "The trigger")
    _replace_row(workspace, trigger.text, [trigger if accept else trigger._replace(label=None)])


def undo_trigger(workspace: Workspace, text: str) -> None:
    _replace_row(workspace, text, [])


def _replace_row(workspace: Workspace, text: str, rows: list[Trigger]) -> None:
    with workspace.changing():
        named = workspace.project.triggers.reviewed
        path = named or workspace.file.with_name(TRIGGER_FILE)
        if path.suffix.lower() not in (".csv", ".tsv"):
            raise InputError(f"{path}: the page writes only CSV. Save it so, and change triggers.reviewed.")
        others = [each for each in _rows(workspace, path) if each.text != text]
        write_triggers(path, [*others, *rows], replace=True)
        if not named:
            edits.name_reviewed_triggers(workspace.file, TRIGGER_FILE)


def _rows(workspace: Workspace, path: Path | None) -> list[Trigger]:
    if path is None or not path.exists():
        return []
    return read_decisions(path, workspace.labels(), workspace.project.language)


def _is_known(text: str, knowledge: Knowledge) -> bool:
    found = featurize(Document(text), knowledge)
    return [0, len(found.tokens)] in found.matches[:, :2].tolist()
