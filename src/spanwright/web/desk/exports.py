"""The desk's work as files: the audit record, a corrections file, and gold to train on."""

import io
from collections.abc import Iterator
from typing import Any

from spanwright.apps.redaction import Correction, Redactor
from spanwright.apps.redaction.corrections import write_corrections
from spanwright.apps.redaction.files.results import Shown
from spanwright.apps.redaction.planning.finder import key_of
from spanwright.apps.redaction.planning.plan import KEPT
from spanwright.apps.redaction.policy import matches
from spanwright.formats.annotations.review import LABELS_FIELD
from spanwright.formats.tables.csv import write_rows
from spanwright.formats.tables.records import to_json
from spanwright.text.document import Span
from spanwright.text.overlaps import keep_first
from spanwright.web.desk.desk import Desk
from spanwright.web.desk.entries import APPROVED, CORRECT, WITHHOLD
from spanwright.web.desk.store import Event

_AUDIT = ["time", "clerk", "document", "action", "detail", "output"]
_AUDIT += ["model", "policy", "spanwright", "input_sha256", "output_sha256"]


def audit(desk: Desk, with_names: bool) -> bytes:
    """Write the audit record. Without names a document is its number, since a path often holds a name."""
    entries, rows = desk.all_entries, [[*_AUDIT, *(["input", "text"] if with_names else [])]]
    for event in desk.database.events():
        entry = entries[event.document]
        # An earlier output may have been taken out for its very name.
        output = entry.output.name if entry.output and entry.output.hash == event.output_hash else ""
        row = [event.time, event.clerk, str(event.document), event.action, event.detail, output]
        row += [event.model, event.policy, event.program, event.input_hash, event.output_hash]
        rows.append([*row, *([entry.place, _private(event)] if with_names else [])])
    write_rows(rows, stream := io.BytesIO())
    return stream.getvalue()


def _private(event: Event) -> str:
    if event.action != CORRECT:
        return str(event.private or "")
    return "; ".join(" → ".join(filter(None, (text, new))) for _, text, _, new in event.private)


def corrections(desk: Desk) -> bytes:
    """Write the corrections with which ``redact`` gives the same masks, and withholds the same documents."""
    rows = []
    for entry in desk.entries:
        if entry.source:
            own, decision = entry.corrections, entry.decision
            if entry.draft:  # A text that the input has lost since would fail it.
                met = {entry.draft.basis.corrections[place] for place in entry.draft.result.met}
                own = [each for each in own if not each.has_text or each in met]
            if decision and decision.action == WITHHOLD:
                own = [*own, Correction("withhold", decision.private or decision.detail)]
            rows += [each._replace(document=entry.source.name) for each in own]
    write_corrections(rows, stream := io.BytesIO())
    return stream.getvalue()


def gold(desk: Desk) -> bytes:
    """Write the approved documents as JSON Lines, with spans of the policy's labels."""
    return b"".join(to_json(record) + b"\n" for record in _gold_records(desk))


def _gold_records(desk: Desk) -> Iterator[dict[str, Any]]:
    for entry in desk.entries:
        draft = desk.open(entry.number).draft if entry.state == APPROVED else None
        if not draft or entry.state != APPROVED:
            continue
        restored = {key_of(each.text) for each in draft.basis.corrections if each.action == "keep"}
        for review in draft.result.reviews:
            for shown in (each for each in review.passages if each.kind == "text" and each.text.strip()):
                spans = [span for span in _names(desk.redactor, shown) if key_of(span.text) not in restored]
                yield {
                    "id": entry.id + review.document.removeprefix(draft.result.name),
                    "text": shown.text,
                    "spans": [{"start": each.start, "end": each.end, "label": each.label} for each in spans],
                    LABELS_FIELD: list(desk.redactor.policy.labels),
                }


def _names(redactor: Redactor, shown: Shown) -> list[Span]:
    """List the names that are masked, those that stay, and those that the court had masked."""
    labels = redactor.policy.labels
    person = next((name for name, label in labels.items() if label.person), next(iter(labels)))
    marked = [
        Span(mask.start, mask.end, person if mask.kind == KEPT else mask.kind, mask.text)
        for mask in shown.marks()
        if mask.kind in (*labels, KEPT)
    ]
    found = (span for span in redactor.model(shown.text).spans if span.label == person)
    by_court = [span for span in found if matches(redactor.policy.names.masked, span.text)]
    return sorted(keep_first([*marked, *by_court]), key=lambda span: span.start)
