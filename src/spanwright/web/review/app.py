"""The review page's routes."""

from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

import regex
from fastapi import APIRouter, BackgroundTasks, FastAPI, HTTPException
from fastapi.responses import FileResponse
from pydantic import AfterValidator, BaseModel, Field

from spanwright.errors import InputError
from spanwright.formats.annotations.review import Reviewed
from spanwright.formats.tables.records import span_record
from spanwright.knowledge.triggers.source import Trigger
from spanwright.text.document import Span
from spanwright.web.guard import Access
from spanwright.web.review import knowledge, proposals
from spanwright.web.review.retraining import Retraining
from spanwright.web.review.suggestions import Suggestions, suggest_spans
from spanwright.web.review.workspace import Workspace
from spanwright.web.server import Json, new_app

STATIC = Path(__file__).with_name("static")
# Stated here because Windows' registry can tell Python that a script is plain text.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_PREVIEW = 120


def _checked_line(text: str) -> str:
    if regex.search(r"[\p{Cc}\p{Cs}]", line := " ".join(text.split())) or not line:
        raise ValueError("it is empty, or holds a character that is not text")
    return line


# What goes into the project's files or its database must be read back the same.
Line = Annotated[str, AfterValidator(_checked_line)]
Count = Annotated[int, Field(ge=0, lt=2**31)]


class SavedSpan(BaseModel):
    start: int
    end: int
    label: str
    text: str
    score: float | None = None
    source: str | None = None
    role: str | None = None


class Saving(BaseModel):
    revision: Count
    spans: list[SavedSpan]
    labels: list[str]
    skipped: bool = False


class Label(BaseModel):
    name: Annotated[Line, Field(max_length=60)]


class Decision(BaseModel):
    label: str
    text: Line
    accept: bool


class TriggerDecision(Decision):
    kind: Literal["rule", "word"]
    support: Count
    confidence: Annotated[float, Field(ge=0, le=1)]


def create_app(workspace: Workspace, access: Access, first_model: str | None, auto_retrain: bool) -> FastAPI:
    retraining = Retraining(workspace, first_model, auto_retrain)
    assets = {f"/static/{file.name}": file for file in STATIC.iterdir() if file.suffix in _MEDIA_TYPES}

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        retraining.start_if_due()
        yield
        retraining.stop()

    # The scripts and styles are the same for everyone, and a browser sends no token for them.
    app = new_app(
        "Spanwright review", access, openapi=False, lifespan=lifespan, is_public=assets.__contains__
    )
    api = APIRouter(prefix="/api")
    for routes in (_document_routes, _project_routes, _knowledge_routes):
        routes(api, workspace, retraining)
    app.include_router(api)

    @app.get("/")
    def page() -> FileResponse:
        return FileResponse(STATIC / "index.html", media_type="text/html")

    @app.get("/static/{name}")
    def asset(name: str) -> FileResponse:
        file = assets.get(f"/static/{name}")
        if file is None:
            raise HTTPException(404)
        return FileResponse(file, media_type=_MEDIA_TYPES[file.suffix])

    # Load the compiled code now, so that the first document does not wait for it.
    if key := workspace.next_key():
        _shown(workspace.open(key), workspace, retraining)
    return app


def _shown(reviewed: Reviewed, workspace: Workspace, retraining: Retraining) -> dict[str, Any]:
    document, warning = reviewed.document, None
    suggestions = Suggestions(list(document.spans), [])
    if not reviewed.revision:
        try:
            suggestions = suggest_spans(document, workspace.knowledge(), retraining.model)
        except InputError as error:  # A rule that times out must not block the queue.
            warning = str(error)
    return _summary(reviewed) | {
        "text": document.text,
        "labels": reviewed.labels,
        "spans": [span_record(span) for span in suggestions.spans],
        "hints": [span_record(span) for span in suggestions.hints],
        "warning": warning,
    }


def _summary(reviewed: Reviewed) -> dict[str, Any]:
    state = {name: getattr(reviewed, name) for name in ("key", "revision", "part", "skipped")}
    return state | {"id": str(reviewed.document.id), "characters": len(reviewed.document.text)}


def _document_routes(api: APIRouter, workspace: Workspace, retraining: Retraining) -> None:
    @api.get("/next")
    def next_document() -> Json:
        key = workspace.next_key()
        return Json(key and _shown(workspace.open(key), workspace, retraining))

    @api.get("/documents")
    def reviewed_documents() -> Json:
        return Json(
            [
                _summary(each) | {"spans": len(each.document.spans), "preview": each.document.text[:_PREVIEW]}
                for each in workspace.reviewed().values()
            ]
        )

    @api.get("/documents/{key}")
    def document(key: str) -> Json:
        return Json(_shown(workspace.open(key), workspace, retraining))

    @api.put("/documents/{key}")
    def save(key: str, saving: Saving, afterwards: BackgroundTasks) -> Json:
        spans = [Span(**span.model_dump()) for span in saving.spans]
        workspace.save(key, saving.revision, spans, saving.labels, saving.skipped)
        afterwards.add_task(retraining.start_if_due)
        return Json({"revision": saving.revision + 1})


def _project_routes(api: APIRouter, workspace: Workspace, retraining: Retraining) -> None:
    @api.get("/state")
    def state() -> Json:
        reviewed = workspace.reviewed().values()
        counts = Counter("skipped" if each.skipped else each.part for each in reviewed)
        return Json(
            {
                "project": workspace.file.resolve().parent.name,
                "labels": workspace.labels(),
                "removable": workspace.removable_labels(),
                "counts": {"gold": 0, "dev": 0, "skipped": 0, **counts, "waiting": workspace.waiting()},
                "training": retraining.status(),
            }
        )

    @api.post("/labels/add")
    def add_label(label: Label) -> None:
        workspace.add_label(label.name)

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
        workspace.reload()
        return Json(knowledge.report(workspace, workspace.knowledge()))

    @api.post("/rules/try")
    def try_rule(rule: dict[str, Any]) -> Json:
        return Json(knowledge.try_rule(workspace, rule))

    @api.post("/rules/add")
    def add_rule(rule: dict[str, Any]) -> None:
        knowledge.add_rule(workspace, rule)

    @api.get("/entries")
    def entries() -> Json:
        return Json(proposals.entries(workspace, retraining.model) if retraining.model else [])

    @api.post("/entries")
    def decide_entry(decision: Decision) -> None:
        proposals.decide_entry(workspace, decision.label, decision.text, decision.accept)

    @api.get("/triggers")
    def triggers() -> Json:
        return Json([trigger._asdict() for trigger in proposals.triggers(workspace)])

    @api.post("/triggers")
    def decide_trigger(decision: TriggerDecision) -> None:
        proposals.decide_trigger(
            workspace, Trigger(**decision.model_dump(exclude={"accept"})), decision.accept
        )
