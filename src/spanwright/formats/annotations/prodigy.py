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
    is_binary = row.values.get("_view_id") == "ner" and options.labelled is not False
    tally["Binary Prodigy answers, whose texts may hold more entities and are safer as weak data"] += (
        is_binary
    )
    return Answer.of(document, time=str(row.values.get("_timestamp", "")), is_partial=True)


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
