"""Documents from the objects that a program holds, and documents as a data frame."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from itertools import count
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from spanwright.errors import InputError, UsageError
from spanwright.formats.annotations import docbin, doccano, json_shapes
from spanwright.formats.options import ReadOptions, Tally, excerpt
from spanwright.formats.reader import without_errors
from spanwright.formats.tables import span_rows
from spanwright.formats.tables.records import Row, find_field, plain_document
from spanwright.text.document import Document, Span, with_fields

if TYPE_CHECKING:  # It is imported where a data frame turns up, so that commands do not wait for it.
    from narwhals import DataFrame

_SPAN_COLUMNS = ("start", "end", "label")
_SHAPES = "a Document, a (text, spans) pair, a dict with a text, or a spaCy Doc"


def split_sets(given: Any, options: ReadOptions) -> tuple[list[Any], list[list[Document]]]:
    """Sort labelled data into paths and sets of documents. A string is a path.

    Each data frame and each inner list is a set, and the loose documents together are another.
    """
    if given is None:
        return [], []
    if (frame := _as_frame(given)) is not None and not _is_series(given):
        return [], [_frame_documents(frame, options)]
    paths, sets, loose = [], [], []
    # At the top, ["gold.jsonl", []] is a path and an empty set, not a text without spans.
    is_one = _is_one(given) and not (isinstance(given, list) and len(given[1]) == 0)
    for each in [given] if _is_path(given) or is_one else _members(given):
        if _is_path(each):
            paths.append(each)
        elif _is_one(each):
            loose.append(each)
        else:
            more_paths, more_sets = split_sets(each, options)
            paths += more_paths
            sets += more_sets
    tally = Tally()
    documents = [
        each for number, item in enumerate(loose) for each in _labelled(item, number, options, tally)
    ]
    tally.warn()
    return paths, [each for each in (*sets, documents) if each]


def as_texts(given: Any, options: ReadOptions) -> Iterable[Any]:
    """Turn many texts, in any shape, into strings and documents, one for each item or row.

    A list stays a list and a stream stays lazy. An item of no known shape is left for the caller to refuse.
    """
    if isinstance(given, PathLike):
        raise UsageError(f"{given} is a path, not a text. Read it with spanwright.read_documents(path).")
    if isinstance(given, Mapping):
        raise UsageError("A dict is not a list of texts. Give its values, or a list of dicts with a text.")
    if (frame := _as_frame(given)) is not None:
        if _is_series(given):
            options = replace(options, text_fields=(), id_field=None)
        return [_unlabelled(row, options) for row in _rows(frame)]
    texts = map(lambda item, number: _as_text(item, number, options), _members(given), count())
    return list(texts) if isinstance(given, Sequence | np.ndarray) else texts


def as_documents(given: Any, options: ReadOptions) -> list[Document]:
    """Turn one text or many into documents. A string is a text."""
    if isinstance(given, str):
        return [Document(given)]
    documents = []
    for number, each in enumerate(as_texts([given] if _is_one(given) else given, options)):
        if not isinstance(each, str | Document):
            raise InputError(f"item {number}: {excerpt(each)} is not a text. Give a string, {_SHAPES}.")
        documents.append(Document(each, id=number) if isinstance(each, str) else each)
    return documents


def is_one_text(given: Any) -> bool:
    return isinstance(given, str) or _is_one(given)


def frame_records(given: Any) -> list[dict[str, Any]] | None:
    """Return the rows of a data frame as dicts, or None if it is no data frame."""
    frame = None if _is_series(given) else _as_frame(given)
    return None if frame is None else [row.values for row in _rows(frame)]


def column_values(given: Iterable[Any]) -> list[Any]:
    """Return the items of a list or a column, with None for every kind of missing value."""
    if (frame := _as_frame(given)) is not None:
        return [row.values["text"] for row in _rows(frame)]
    return [None if isinstance(each, float) and np.isnan(each) else each for each in given]


def to_frame(
    documents: Document | Iterable[Document],
    per: Literal["span", "document"] = "span",
    backend: str = "pandas",
) -> Any:
    """Put documents in a data frame, with their other fields as further columns.

    Args:
        documents: What a model returned, or any other documents.
        per: `"span"` gives a row for each span: `document` (its position, from 0), `id`, `start`, `end`,
            `label`, `text`, `score`, `source` and `role`. `"document"` gives a row for each document: `id`,
            `text` and `spans`, which `train` and `evaluate` take back.
        backend: `"pandas"`, `"polars"` or `"pyarrow"`.
    """
    documents = [documents] if isinstance(documents, Document) else documents
    if per == "document":
        return frame_of([each.to_dict() for each in documents], ("id", "text", "spans"), backend)
    if per != "span":
        raise UsageError(f'per is "span" or "document", not {per!r}.')
    records = [
        with_fields({"document": number, "id": each.id, **span._asdict()}, each.fields)
        for number, each in enumerate(documents)
        for span in each.spans
    ]
    return frame_of(records, ("document", "id", *Span._fields), backend)


def frame_of(records: Sequence[Mapping[str, Any]], columns: Iterable[str], backend: Any) -> Any:
    """Make a data frame with these columns, and then any others that a record has."""
    if backend not in ("pandas", "polars", "pyarrow"):
        raise UsageError(f'backend is "pandas", "polars" or "pyarrow", not {backend!r}.')
    if not find_spec(backend):
        raise UsageError(f'This data frame needs {backend}. Run pip install {backend}, or use "pyarrow".')
    names = dict.fromkeys([*columns, *(name for record in records for name in record)])
    table = {name: [record.get(name) for record in records] for name in names}
    return _narwhals().from_dict(table, backend=backend).to_native()


def _is_path(given: Any) -> bool:
    return isinstance(given, str | PathLike)


def _narwhals() -> Any:
    return import_module("narwhals.stable.v2")


def _may_be_frame(given: Any) -> bool:
    return not isinstance(given, list | tuple | str | PathLike | Iterator | Document)


def _is_series(given: Any) -> bool:
    return _may_be_frame(given) and bool(_narwhals().dependencies.is_into_series(given))


def _is_spacy(given: Any, *classes: str) -> bool:
    """Whether it is of one of spaCy's classes, told by name since importing spaCy takes seconds."""
    return type(given).__name__ in classes and type(given).__module__.startswith("spacy.")


def _is_one(given: Any) -> bool:
    """Whether this is one document, and not a set of them."""
    return isinstance(given, Document | Mapping) or _is_spacy(given, "Doc", "Example") or _is_pair(given)


def _is_pair(given: Any) -> bool:
    """Tell (text, spans) from a list of two, such as a path and a set of documents."""
    if not (isinstance(given, tuple | list) and len(given) == 2 and isinstance(given[0], str)):
        return False
    spans = given[1]
    if isinstance(spans, Mapping):
        return "text" not in spans
    if not isinstance(spans, tuple | list | set | np.ndarray):
        return False
    first = next(iter(spans), None)
    if isinstance(first, Mapping):
        return "start" in first or "start_offset" in first
    return not (_is_path(first) or _is_one(first))


def _members(given: Any) -> Iterable[Any]:
    if _is_spacy(given, "DocBin"):
        return given.get_docs(sys.modules["spacy"].vocab.Vocab())  # type: ignore[no-any-return]
    if isinstance(given, bytes) or not (isinstance(given, Iterable) or hasattr(given, "__getitem__")):
        raise InputError(f"{excerpt(given)} is not a document. Give {_SHAPES}.")
    return map(_unpacked, given)


def _unpacked(item: Any) -> Any:
    """Turn a row from a frame's ``itertuples`` into a dict, and one from its ``values`` into a tuple."""
    if isinstance(item, tuple) and "text" in getattr(item, "_fields", ()):
        return item._asdict()  # type: ignore[attr-defined]
    return tuple(item) if isinstance(item, np.ndarray) else item


def _as_frame(given: Any) -> "DataFrame[Any] | None":
    """Wrap any data frame, or return None. A series becomes a frame whose one column is the text."""
    if not _may_be_frame(given):
        return None
    narwhals = _narwhals()
    found = narwhals.from_native(given, pass_through=True, allow_series=True)
    if isinstance(found, narwhals.Series):
        found = found.alias("text").to_frame()
    elif isinstance(found, narwhals.LazyFrame):
        found = found.collect()
    return found if isinstance(found, narwhals.DataFrame) else None


def _rows(frame: "DataFrame[Any]") -> Iterator[Row]:
    """Yield the rows, with None for missing values. An id is the pandas index, or else the position."""
    index = _narwhals().maybe_get_index(frame)
    names = [str(name) for name in frame.columns]
    columns = [zip(each.to_list(), each.is_null().to_list(), strict=True) for each in frame.iter_columns()]
    for id, *cells in zip(range(len(frame)) if index is None else index.tolist(), *columns, strict=True):
        values = (None if is_null else value for value, is_null in cells)
        yield Row(f"row {id}", id, dict(zip(names, values, strict=True)))


def _frame_documents(frame: "DataFrame[Any]", options: ReadOptions) -> list[Document]:
    names, tally = [str(name) for name in frame.columns], Tally()
    rows = [row._replace(values=_as_json(row.values)) for row in _rows(frame)]
    if all(find_field(names, [each]) for each in _SPAN_COLUMNS) and not span_rows.is_span_table(names):
        rows, names = _gathered(rows, names, options), []
    documents = list(without_errors(span_rows.documents(names, rows, options, tally)))
    tally.warn()
    return documents


def _gathered(rows: list[Row], names: list[str], options: ReadOptions) -> list[Row]:
    """Join rows that each hold a whole text and one of its spans."""
    columns = {str(find_field(names, [each])): each for each in _SPAN_COLUMNS}
    by_text: dict[str, Row] = {}
    for row in rows:
        rest = row.without(*columns)
        first = by_text.setdefault(plain_document(rest, options).text, rest)
        spans = first.values.setdefault("spans", [])
        if any(row.values[name] is not None for name in columns):
            spans.append({key: row.values[name] for name, key in columns.items()})
    return list(by_text.values())


def _labelled(item: Any, number: Any, options: ReadOptions, tally: Tally) -> Iterable[Document]:
    """The item as a document, or nothing if it is a record that an annotator turned down."""
    if isinstance(item, Document):
        return [item]
    if _is_spacy(item, "Doc", "Example"):
        return [docbin.to_document(getattr(item, "reference", item), number, f"item {number}")]
    if isinstance(item, Mapping) and isinstance(item.get("text"), list):
        raise InputError("A dict is one document. For a dict of columns, give a data frame made from it.")
    if not isinstance(item, Mapping):
        text, spans = item
        fields = {"entities": spans}
        if isinstance(spans, Mapping):
            fields = json_shapes.spacy_fields(_plain(spans), f"item {number}")
        if "entities" in fields:
            fields = {"spans": fields["entities"]}
        elif "ner_tags" not in fields:
            raise InputError(f'item {number}: {excerpt(spans)} has no "entities". Give a list of spans.')
        item, options = {**fields, "text": text}, ReadOptions()
    row = Row(f"item {number}", number, _as_json(item))
    return list(without_errors(span_rows.documents([], [row], options, tally)))


def _as_text(item: Any, number: Any, options: ReadOptions) -> Any:
    if isinstance(item, str | Document):
        return item
    if isinstance(item, Mapping):
        return _unlabelled(Row(f"item {number}", number, item), options)
    if _is_spacy(item, "Doc", "Span", "Example"):
        return item.text
    return item[0] if _is_pair(item) else item


def _unlabelled(row: Row, options: ReadOptions) -> Document:
    return plain_document(row.without("spans"), options)


def _as_json(record: Mapping[str, Any]) -> dict[str, Any]:
    """The record as a JSON file would hold it, which is what the readers take."""
    values: dict[str, Any] = _plain(record)
    # Tuples never come from doccano, so their offsets are Python's own.
    if (key := doccano.spans_key(values)) and isinstance(next(iter(record[key]), None), tuple):
        values.setdefault("spans", values.pop(key))
    return values


def _plain(value: Any) -> Any:
    if isinstance(value, Span):
        return _plain(value._asdict())
    if _is_spacy(value, "Span"):
        return [value.start_char, value.end_char, value.label_]
    if isinstance(value, Mapping):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple | set | np.ndarray):
        return [_plain(each) for each in value]
    return value.item() if isinstance(value, np.generic) else value
