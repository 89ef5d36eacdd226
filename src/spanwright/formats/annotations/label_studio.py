"""Label Studio's JSON and JSON-MIN exports, and tasks with predictions for it to import."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import IO, Any

from spanwright.errors import InputError
from spanwright.formats.annotations.annotators import Answer, agreed
from spanwright.formats.offsets import checked_spans
from spanwright.formats.options import ReadOptions, Tally, excerpt
from spanwright.formats.tables.records import (
    TEXT_FIELDS,
    Row,
    claimed_spans,
    find_field,
    plain_document,
    text_fields,
    write_json_array,
)
from spanwright.text.document import Document, Span, with_fields

_RESULT_KEYS = ("annotations", "completions", "predictions", "drafts")
# With valueType="url", a task names an uploaded file, one in a local folder, or one in a store.
_ADDRESS = re.compile(
    r"(?:https?|s3|gs|azure-blob)://\S+|/data/(?:upload|local-files)/.+|/(?:storage-data|tasks)/\S+"
)
_SHORT_FORM = {"annotation_id", "annotator"}
EVERY_TASK = "label-studio-tasks"  # The format that keeps the tasks which nobody has annotated.


def is_task(values: dict[str, Any]) -> bool:
    if not isinstance(values.get("data"), dict):
        return False
    return any(key in values for key in _RESULT_KEYS) or find_field(values, TEXT_FIELDS) is None


def short_form_keys(values: dict[str, Any]) -> list[str]:
    """The fields with spans in JSON-MIN, which have whatever names the project gave its labels."""
    return [
        key
        for key, value in values.items()
        if isinstance(value, list)
        and value
        and isinstance(value[0], dict)
        and {"start", "labels"} <= set(value[0])
    ]


def short_form_document(row: Row, options: ReadOptions) -> Document:
    keys = short_form_keys(row.values)
    spans = claimed([value for key in keys for value in row.values[key]], row.where)
    document = _document(row.without(*keys), options, spans)
    if not row.values.get("annotation_id"):
        return document
    return Answer.of(document, time=str(row.values.get("updated_at", "")))


def _document(row: Row, options: ReadOptions, spans: Sequence[Span]) -> Document:
    document = plain_document(row, options)
    is_quoted = spans and all(span.text == document.text[span.start : span.end] for span in spans)
    if _ADDRESS.fullmatch(document.text) and not is_quoted and options.labelled is not False:
        raise InputError(
            f"{row.where}: the export holds the address of the task's text, {excerpt(document.text)}, "
            "and not the text. Put that file's content in its place."
        )
    return replace(document, spans=checked_spans(document.text, spans, row.where))


def _objects(value: Any) -> list[dict[str, Any]]:
    # An export may list only the ids of its predictions.
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _annotations(task: dict[str, Any]) -> list[dict[str, Any]]:
    return _objects(task.get("annotations") or task.get("completions"))


def _is_annotated(row: Row | InputError) -> bool | None:
    """Whether a task has an annotation. None for a record that is no task with results."""
    task = row.values if isinstance(row, Row) else None
    if not (isinstance(task, dict) and isinstance(task.get("data"), dict)):
        return None
    return bool(_annotations(task)) if any(key in task for key in _RESULT_KEYS) else None


def names_annotator(row: Row | InputError) -> bool:
    """Whether a record has the fields that JSON-MIN adds to a task."""
    return isinstance(row, Row) and isinstance(row.values, dict) and row.values.keys() >= _SHORT_FORM


def without_unfinished(
    rows: Iterable[Row | InputError], options: ReadOptions, tally: Tally
) -> Iterator[Row | InputError]:
    """Leave out the tasks that nobody has annotated, if there are others, since they would pass for gold."""
    # In an array of JSON-MIN, such a task can look like any plain record.
    is_short = isinstance(rows, list) and any(map(names_annotator, rows))

    def is_annotated(row: Row | InputError) -> bool | None:
        task = row.values if isinstance(row, Row) and options.labelled is not False else None
        if isinstance(task, dict) and (is_short or names_annotator(row)):
            return bool(task.get("annotation_id") or short_form_keys(task))
        return _is_annotated(row)

    waiting: list[Row | InputError] = []  # From the first such task, until it is known what the file holds.
    has_annotations = False
    for row in rows:
        annotated = is_annotated(row)
        has_annotations |= bool(annotated)
        waiting.append(row)
        if has_annotations:
            kept = [each for each in waiting if is_annotated(each) is not False]
            tally[
                f"Label Studio tasks that nobody has annotated, left out (--from {EVERY_TASK} reads them)"
            ] += len(waiting) - len(kept)
            yield from kept
            waiting.clear()
        elif annotated is None and len(waiting) == 1:
            yield waiting.pop()
    yield from waiting


def text_names(row: Row, options: ReadOptions) -> list[str]:
    data = row.values["data"]
    if not options.text_fields:
        sets = [each for key in _RESULT_KEYS for each in _objects(row.values.get(key))]
        targets = [str(item.get("to_name")) for each in sets for item in _objects(each.get("result"))]
        strings = [name for name, value in data.items() if isinstance(value, str)]
        if found := find_field(
            strings, [*targets[:1], *TEXT_FIELDS, *(strings if len(strings) == 1 else ())]
        ):
            return [found]
    return text_fields(data, options, row.where)


def to_document(row: Row, options: ReadOptions, tally: Tally) -> Document | None:
    task = row.values
    annotations = _annotations(task)
    done = [each for each in annotations if not (each.get("was_cancelled") or each.get("skipped"))]
    predictions = _objects(task.get("predictions"))
    chosen = [each for each in done if each.get("ground_truth")] or done
    if annotations and not done:
        tally["Cancelled Label Studio tasks left out"] += 1
        return None
    if not done and predictions:
        chosen = predictions[-1:]
        tally["Label Studio tasks with no annotation, read from their predictions"] += 1
    elif not done and "annotations" in task:
        tally["Label Studio tasks that nobody has annotated, read with no spans"] += 1
    data = task["data"] if "id" in task["data"] or "id" not in task else {"id": task["id"], **task["data"]}
    options = replace(options, text_fields=tuple(text_names(row, options)))
    answers = []
    for annotation in chosen or [{}]:
        values = [
            {"score": item.get("score"), "source": annotation.get("model_version"), **item["value"]}
            for item in _objects(annotation.get("result"))
            if isinstance(item.get("value"), dict) and "start" in item["value"]
        ]
        document = _document(row._replace(values=data), options, claimed(values, row.where))
        tally["Label Studio annotations whose regions have no <Labels>, read with no spans"] += bool(
            values and not document.spans
        )
        answers.append(Answer.of(document, time=str(annotation.get("updated_at", ""))))
    return agreed(answers, tally)


def claimed(values: list[Any], where: str) -> list[Span]:
    entries = []
    for value in _objects(values):
        if "startOffset" in value:
            raise InputError(
                f"{where}: its spans point into HTML or paragraphs, not into plain text. "
                "Label it with Label Studio's <Text> tag."
            )
        labels = value.get("labels")
        entries += [{**value, "label": label} for label in (labels if isinstance(labels, list) else ())]
    return claimed_spans(entries, where)


def value_of(span: Span) -> dict[str, Any]:
    return {"start": span.start, "end": span.end, "text": span.text, "labels": [span.label]}


def _results(spans: Sequence[Span], from_name: str = "label", to_name: str = "text") -> list[dict[str, Any]]:
    """Write spans as results, by default under the names of Label Studio's own template for entities."""
    names = {"from_name": from_name, "to_name": to_name, "type": "labels"}
    return [
        {"id": f"span{index}", **names, "value": value_of(span)}
        | ({} if span.score is None else {"score": span.score})
        for index, span in enumerate(spans)
    ]


def replace_spans(task: dict[str, Any], spans: Sequence[Span]) -> None:
    sets = {key: _objects(task.pop(key)) for key in _RESULT_KEYS if key in task}
    for key in _RESULT_KEYS[:3]:
        for each in sets.get(key, ()):
            for item in _objects(each.get("result")):
                if item.get("type") == "labels" and spans:
                    names = item.get("from_name", "label"), item.get("to_name", "text")
                    task[key] = [{"result": _results(spans, *names)}]
                    return


def write(documents: Iterable[Document], stream: IO[bytes], tally: Tally) -> None:
    tasks = (
        {
            "data": with_fields({"id": document.id, "text": document.text}, document.fields),
            "predictions": [{"model_version": "spanwright", "result": _results(document.spans)}],
        }
        for document in documents
    )
    write_json_array(tasks, stream)
