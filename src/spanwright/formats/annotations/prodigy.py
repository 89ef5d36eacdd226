"""Prodigy tasks, as ``db-out`` writes them."""

from itertools import pairwise
from typing import Any

from spanwright.formats.annotations.annotators import Answer
from spanwright.formats.options import ReadOptions, Tally
from spanwright.formats.tables.records import Row, claimed_spans, plain_document
from spanwright.text.document import Document

_REFUSED = ("reject", "ignore")


def is_task(values: dict[str, Any]) -> bool:
    return "_task_hash" in values or ("spans" in values and values.get("answer") in ("accept", *_REFUSED))


def to_document(row: Row, options: ReadOptions, tally: Tally) -> Document | None:
    if row.values.get("answer") in _REFUSED:
        tally["Rejected or ignored Prodigy answers left out"] += 1
        return None
    entries = row.values.get("spans") or []
    if isinstance(entries, list) and all(isinstance(entry, dict) for entry in entries):
        accepted = [entry for entry in entries if entry.get("answer") not in _REFUSED]
        tally["Rejected or ignored Prodigy spans left out"] += len(entries) - len(accepted)
        entries = [{"text": _text_of_tokens(entry, row.values.get("tokens")), **entry} for entry in accepted]
    document = plain_document(row.without("spans", "tokens"), options, claimed_spans(entries, row.where))
    if "answer" not in row.values:
        return document
    binary, time = is_binary(document), str(row.values.get("_timestamp", ""))
    tally["Binary Prodigy answers, whose texts may hold more entities"] += (
        binary and options.labelled is not False
    )
    return Answer.of(document, time=time, is_partial=True, is_binary=binary)


def is_binary(document: Document) -> bool:
    """Whether its spans were only accepted one by one, so that nobody looked for the others."""
    return document.fields.get("_view_id") == "ner"


def _text_of_tokens(span: dict[str, Any], tokens: Any) -> str | None:
    """The text of a span's tokens, to check the offsets of a span that carries none."""
    try:
        covered = tokens[span["token_start"] : span["token_end"] + 1]
        if (covered[0]["start"], covered[-1]["end"]) != (span["start"], span["end"]):
            return None
        rest = (" " * (left["end"] < right["start"]) + right["text"] for left, right in pairwise(covered))
        return "".join([covered[0]["text"], *rest])
    except (KeyError, IndexError, TypeError):
        return None
