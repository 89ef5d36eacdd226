"""The review page's routes."""

from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Annotated, Any, Literal

from fastapi import APIRouter, BackgroundTasks, FastAPI, HTTPException
from pydantic import BaseModel, Field, FiniteFloat

from spanwright.errors import InputError, SpanwrightError
from spanwright.formats.annotations.review import Reviewed
from spanwright.knowledge.triggers.source import Trigger
from spanwright.learners.catalog import LEARNERS
from spanwright.text.document import Span
from spanwright.web.guard import Access
from spanwright.web.pages import Count, Line, RequestId, page_app
from spanwright.web.review import knowledge, proposals
from spanwright.web.review.retraining import Retraining
from spanwright.web.review.suggestions import Suggestions, suggest_spans
from spanwright.web.review.workspace import Workspace
from spanwright.web.server import Json

_PREVIEW = 120


class DraftSpan(BaseModel):
    start: Count
    end: Count
    label: str
    score: FiniteFloat | None = None
    source: str | None = None
    role: str | None = None


class Drafting(BaseModel):
    revision: Count  # the one that the edits were made on
    spans: list[DraftSpan] | None  # None if there are no edits any more


class SavedSpan(DraftSpan):
    text: str


class Saving(BaseModel):
    revision: Count
    spans: list[SavedSpan]
    labels: list[str]
    skipped: bool = False
    request: RequestId | None = None


class RuleChange(BaseModel):
    old: dict[str, Any]
    new: dict[str, Any]


class Label(BaseModel):
    name: Annotated[Line, Field(max_length=60)]


class Proposal(BaseModel):
    text: Line


class Entry(Proposal):
    label: Line


class Decision(Entry):
    accept: bool


class TriggerDecision(Decision):
    kind: Literal["rule", "word"]
    support: Count
    confidence: Annotated[float, Field(ge=0, le=1)]


def create_app(
    workspace: Workspace,
    access: Access,
    first_model: str | None,
    auto_retrain: bool,
    labels: Sequence[str] = (),
) -> FastAPI:
    retraining = Retraining(workspace, first_model, auto_retrain, labels)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        retraining.start_if_due()
        yield
        retraining.stop()

    app = page_app("review", access, lifespan)
    api = APIRouter(prefix="/api")
    for routes in (_document_routes, _project_routes, _knowledge_routes):
        routes(api, workspace, retraining)
    app.include_router(api)

    # Load the compiled code now, so that the first document does not wait for it.
    if key := workspace.next_key():
        _shown(workspace.open(key), workspace, retraining)
    return app


def _shown(reviewed: Reviewed, workspace: Workspace, retraining: Retraining) -> dict[str, Any]:
    document, warning = reviewed.document, None
    suggestions = Suggestions(list(document.spans), [])
    replaces = workspace.replaced_by(reviewed.key) is not None
    if not reviewed.revision and not replaces:
        rejected = {entry for entry, accepted in workspace.decided_entries().items() if not accepted}
        try:
            suggestions = suggest_spans(document, workspace.knowledge(), retraining.models(), rejected)
        except SpanwrightError as error:  # A rule that times out, or a teacher, must not block the queue.
            warning = str(error)
    draft = workspace.draft(reviewed.key)
    return _summary(reviewed) | {
        "text": document.text,
        "italics": sorted(document.italics),
        "labels": reviewed.labels,
        "spans": [span.to_dict() for span in suggestions.spans],
        "hints": [span.to_dict() for span in suggestions.hints],
        "draft": draft and draft._asdict(),
        "replaces": replaces,
        "warning": warning,
    }


def _summary(reviewed: Reviewed) -> dict[str, Any]:
    state = {name: getattr(reviewed, name) for name in ("key", "revision", "part", "skipped")}
    return state | {"id": str(reviewed.document.id), "characters": len(reviewed.document.text)}


def _document_routes(api: APIRouter, workspace: Workspace, retraining: Retraining) -> None:
    @api.get("/next")
    def next_document(resume: bool = False) -> Json:
        key = workspace.next_key(resume)
        return Json(key and _shown(workspace.open(key), workspace, retraining))

    @api.get("/documents")
    def reviewed_documents(search: str = "") -> Json:
        drafts, wanted = workspace.database.drafts(), search.casefold()
        return Json(
            [
                _summary(each)
                | {
                    "spans": len(each.document.spans),
                    "preview": each.document.text[:_PREVIEW],
                    "unsaved": key in drafts,
                }
                for key, each in workspace.reviewed().items()
                if not wanted or wanted in f"{each.document.id}\n{each.document.text}".casefold()
            ]
        )

    @api.put("/drafts/{key}")
    def keep_draft(key: str, drafting: Drafting) -> None:
        if not workspace.has(key):
            raise HTTPException(404, "This document is not in the project any more.")
        if drafting.spans is None:
            workspace.database.remove_draft(key)
        else:
            workspace.keep_draft(
                key, drafting.revision, [Span(**span.model_dump()) for span in drafting.spans]
            )

    @api.get("/documents/{key}")
    def document(key: str) -> Json:
        return Json(_shown(workspace.open(key), workspace, retraining))

    @api.put("/documents/{key}")
    def save(key: str, saving: Saving, afterwards: BackgroundTasks) -> Json:
        spans = [Span(**span.model_dump()) for span in saving.spans]
        workspace.save(key, saving.revision, spans, saving.labels, saving.skipped, saving.request)
        afterwards.add_task(retraining.start_if_due)
        return Json({"revision": saving.revision + 1})


def _project_routes(api: APIRouter, workspace: Workspace, retraining: Retraining) -> None:
    @api.get("/state")
    def state() -> Json:
        reviewed = workspace.reviewed().values()
        counts = Counter("skipped" if each.skipped else each.part for each in reviewed)
        return Json(
            {
                "id": workspace.id,
                "project": workspace.file.resolve().parent.name,
                "labels": workspace.labels(),
                "learners": list(LEARNERS),
                "removable": workspace.removable_labels(),
                "counts": {"gold": 0, "dev": 0, "skipped": 0, **counts, "waiting": workspace.waiting()},
                "given": workspace.given_counts,
                "training": retraining.status(),
            }
        )

    @api.post("/labels/add")
    def add_label(label: Label) -> str:
        return workspace.add_label(label.name)

    @api.post("/labels/remove")
    def remove_label(label: Label) -> None:
        if label.name not in workspace.removable_labels():
            raise InputError(f"The label {label.name} is in use, so it stays.")
        workspace.database.remove_label(label.name)

    api.post("/training/start")(retraining.start)
    api.post("/training/stop")(retraining.stop)


def _knowledge_routes(api: APIRouter, workspace: Workspace, retraining: Retraining) -> None:
    @api.get("/sources")
    def sources() -> Json:
        return Json(knowledge.sources(workspace))

    @api.post("/rules/try")
    def try_rule(rule: dict[str, Any]) -> Json:
        return Json(knowledge.try_rule(workspace, rule))

    @api.post("/rules/add")
    def add_rule(rule: dict[str, Any]) -> None:
        knowledge.add_rule(workspace, rule)

    @api.post("/rules/replace")
    def replace_rule(change: RuleChange) -> None:
        knowledge.replace_rule(workspace, change.old, change.new)

    @api.post("/rules/remove")
    def remove_rule(rule: dict[str, Any]) -> None:
        knowledge.remove_rule(workspace, rule)

    @api.get("/decisions")
    def decisions() -> Json:
        return Json(proposals.decisions(workspace))

    @api.get("/entries")
    def entries() -> Json:
        models = retraining.models()
        return Json(proposals.entries(workspace, models[0]) if models else [])

    @api.post("/entries")
    def decide_entry(decision: Decision) -> None:
        proposals.decide_entry(workspace, decision.label, decision.text, decision.accept)

    @api.post("/entries/undo")
    def undo_entry(entry: Entry) -> None:
        proposals.decide_entry(workspace, entry.label, entry.text, None)

    @api.post("/triggers/undo")
    def undo_trigger(trigger: Proposal) -> None:
        proposals.undo_trigger(workspace, trigger.text)

    @api.get("/triggers")
    def triggers() -> Json:
        return Json([trigger._asdict() for trigger in proposals.triggers(workspace)])

    @api.post("/triggers")
    def decide_trigger(decision: TriggerDecision) -> None:
        proposals.decide_trigger(
            workspace, Trigger(**decision.model_dump(exclude={"accept"})), decision.accept
        )
