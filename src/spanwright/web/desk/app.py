"""The desk's page, and the requests that it makes."""

import threading
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated, Any, Literal

from fastapi import FastAPI, Query, Request, Response
from pydantic import BaseModel, Field

from spanwright.errors import SpanwrightError
from spanwright.io.database import Conflict
from spanwright.web.desk import exports
from spanwright.web.desk.desk import Desk, Signature
from spanwright.web.desk.drafts import for_search
from spanwright.web.desk.edits import Edit, ShortLine
from spanwright.web.desk.entries import STATES, WAITING, Entry
from spanwright.web.desk.marked_text import MarkedText, both
from spanwright.web.guard import Access
from spanwright.web.pages import Count, Line, RequestId, page_app
from spanwright.web.server import Json

_MODEL_ROLES = ("party", "representative", "lawyer", "victim", "witness", "prosecutor", "court", "other")
Reason = Literal["state secret", "minor", "mediation", "family", "privacy", "trade secret", "unfit", "other"]


class Signed(BaseModel):
    clerk: Annotated[Line, Field(max_length=100)]
    seen: str
    request: RequestId

    @property
    def by(self) -> Signature:
        return Signature(self.clerk, self.seen, self.request)


class SignedEdit(Signed, Edit):
    pass


class Withholding(Signed):
    reason: Reason
    note: ShortLine | None = None


def create_app(desk: Desk, access: Access) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        stop = threading.Event()
        threading.Thread(target=desk.work, args=(stop,), daemon=True).start()
        yield
        stop.set()

    app = page_app("desk", access, lifespan)

    @app.exception_handler(SpanwrightError)
    def explain(_: Request, error: SpanwrightError) -> Json:
        english, translation = both(str(error))
        return Json({"detail": english, "zh": translation}, 409 if isinstance(error, Conflict) else 422)

    def shown(number: int) -> Json:
        return Json(_document(desk, desk.open(number)))

    @app.get("/api/queue")
    def queue(state: str = "", search: str = "", limit: Count = 100) -> Json:
        states = {entry: entry.state for entry in _in_order(desk)}
        words = [for_search(word) for word in search.split()]
        found = [entry for entry in states if all(_holds(entry, word) for word in words)]
        listed = [entry for entry in found if state in ("", states[entry])]
        return Json(
            {
                "counts": dict.fromkeys(STATES, 0) | Counter(states[entry] for entry in found),
                "unread": sum(bool(entry.source and not entry.draft) for entry in states),
                "rows": [_row(entry) for entry in listed[:limit]],
                "more": max(len(listed) - limit, 0),
                "output": desk.folder.path.name,
                "other_files": desk.other_files,
                "problem": desk.problem and both(desk.problem),
            }
        )

    @app.get("/api/next")
    def next_waiting(skip: Annotated[list[int] | None, Query()] = None) -> Json:
        """Give the riskiest document that waits, or null. Those that were skipped come last, in turn."""
        skipped = {number: place for place, number in enumerate(skip or ())}
        for entry in sorted(_in_order(desk), key=lambda entry: skipped.get(entry.number, -1)):
            if entry.state == WAITING and desk.open(entry.number).state == WAITING and entry.draft:
                return shown(entry.number)
        return Json(None)

    app.get("/api/documents/{number}")(shown)

    @app.get("/api/documents/{number}/file")
    def preview(number: int) -> Response:
        return Response(desk.preview(number), media_type="application/octet-stream")

    @app.post("/api/documents/{number}/correct")
    def correct(number: int, body: SignedEdit) -> Json:
        desk.correct(number, body.by, body.corrections)
        return shown(number)

    @app.post("/api/documents/{number}/withhold")
    def withhold(number: int, body: Withholding) -> Json:
        desk.withhold(number, body.by, body.reason, body.note or "")
        return shown(number)

    @app.post("/api/documents/{number}/{action}")
    def decide(number: int, action: Literal["approve", "withdraw", "undo"], body: Signed) -> Json:
        {"approve": desk.approve, "withdraw": desk.withdraw, "undo": desk.undo}[action](number, body.by)
        return shown(number)

    @app.get("/api/exports/audit.csv")
    def audit(names: bool = False) -> Response:
        return Response(exports.audit(desk, names), media_type="text/csv")

    @app.get("/api/exports/corrections.csv")
    def corrections() -> Response:
        return Response(exports.corrections(desk), media_type="text/csv")

    @app.get("/api/exports/gold.jsonl")
    def gold() -> Response:
        return Response(exports.gold(desk), media_type="application/jsonl")

    return app


def _in_order(desk: Desk) -> list[Entry]:
    """Sort the documents: the riskiest first, and those that have not been read yet last."""
    return sorted(desk.entries, key=lambda entry: (-draft.risk if (draft := entry.draft) else 1, entry.id))


def _holds(entry: Entry, word: str) -> bool:
    texts = entry.id, entry.output.name if entry.output else ""
    draft = entry.draft
    is_in_text = draft is not None and word in draft.searched
    return is_in_text or word == f"#{entry.number}" or any(word in for_search(text) for text in texts)


def _row(entry: Entry) -> dict[str, Any]:
    draft = entry.draft
    return {
        "number": entry.number,
        "name": entry.id,
        "state": entry.state,
        "cautions": [both(caution) for caution in draft.cautions] if draft else [],
        "doubts": len(draft.doubts) if draft else None,
        "lapse": (lapse := entry.lapse) and both(lapse),
    }


def _document(desk: Desk, entry: Entry) -> dict[str, Any]:
    draft, decision, policy = entry.draft, entry.decision, desk.redactor.policy
    name, seen = desk.name_and_token(entry, draft)
    marked = draft and MarkedText(draft)
    kept = [role for label in policy.labels.values() for role in label.keep]
    roles = dict.fromkeys([*_MODEL_ROLES, *policy.roles, *sorted(kept)])
    result = draft and draft.result
    errors = [*result.errors] if result else ["Its input is no longer there."]
    if entry.output and not desk.folder.has(entry.output):
        errors.append("Its file is no longer in the output folder. To write it again, withdraw and approve.")
    return _row(entry) | {
        "seen": seen,
        "output": entry.output.name if entry.output else name,
        "decision": decision
        and {"clerk": decision.clerk, "time": decision.time, "action": decision.action}
        | ({"reason": decision.detail, "note": decision.private} if decision.detail else {}),
        "withheld": [both(reason) for reason in draft.withheld] if draft else [],
        "errors": [both(error) for error in errors],
        "rows_withheld": [[row, both(reason)] for row, reason in result.withheld] if result else [],
        "removed": [[both(kind), count] for kind, count in result.removed.items()] if result else [],
        "can_undo": bool(entry.steps),
        "text": marked.text if marked else "",
        "marks": marked.marks() if marked else [],
        "people": marked.people(policy.labels) if marked else [],
        "roles": [both(role) for role in roles],
    }
