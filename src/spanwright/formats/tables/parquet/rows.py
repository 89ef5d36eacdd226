"""Reads, edits and writes Parquet, a batch of rows at a time."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from itertools import islice
from typing import IO, Any

import pyarrow
import pyarrow.parquet

from spanwright.errors import InputError
from spanwright.formats.annotations import token_records
from spanwright.formats.options import ReadOptions, Results, Tally, encodable
from spanwright.formats.passages import Output, Records
from spanwright.formats.tables import span_rows
from spanwright.formats.tables.records import Row, find_field, id_field, text_fields
from spanwright.formats.tables.row_edit import RowEdit, row_edits
from spanwright.io.files import InputFile
from spanwright.text.document import Document

READ_ROWS, WRITTEN_ROWS = 256, 4096
_NUMBER_COLUMNS = {span_rows.NUMBER: "int64", "start": "int64", "end": "int64", "score": "float64"}


@contextmanager
def open_table(source: InputFile, options: ReadOptions) -> Iterator[Any]:
    with source.open_seekable() as stream:
        try:
            # Without a buffer of its own, it would load a whole row group, which may be the whole file.
            file = pyarrow.parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        except (pyarrow.ArrowException, OSError) as error:
            raise source.damaged("Parquet file", error) from None
        if not find_field(file.schema_arrow.names, token_records.token_fields(options)):
            text_fields(file.schema_arrow.names, options, source.name)
        id_field(file.schema_arrow.names, options, source.name)
        yield file


def _rows(file: Any, source: InputFile) -> Iterator[Row]:
    number = source.lines_before
    with damage_named(source):
        for batch in file.iter_batches(READ_ROWS, use_threads=False):
            for values in _in_microseconds(batch).to_pylist():
                number += 1
                yield Row(f"{source.name}, row {number}", f"{source.id}:{number}", values)


@contextmanager
def damage_named(source: InputFile) -> Iterator[None]:
    try:
        yield
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise source.damaged("Parquet file", error) from None


def _in_microseconds(batch: Any) -> Any:
    """Cut pandas' nanoseconds to microseconds, the finest that Python's dates hold."""
    for index, field in enumerate(batch.schema):
        if pyarrow.types.is_timestamp(field.type) and field.type.unit == "ns":
            column = batch.column(index).cast(pyarrow.timestamp("us", field.type.tz), safe=False)
            batch = batch.set_column(index, field.name, column)
    return batch


def _tag_names(schema: Any, options: ReadOptions) -> tuple[str, ...]:
    """The names of numbered tags, from the features that Hugging Face's datasets stores in the schema."""
    with suppress(LookupError, TypeError, ValueError):
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        for name in token_records.tag_fields(options):
            with suppress(LookupError, TypeError):
                column = features[name]
                return tuple((column[0] if isinstance(column, list) else column["feature"])["names"])
    return ()


def read(source: InputFile, options: ReadOptions, tally: Tally) -> Results:
    with open_table(source, options) as file:
        options = replace(options, tag_names=options.tag_names or _tag_names(file.schema_arrow, options))
        yield from span_rows.documents(file.schema_arrow.names, _rows(file, source), options, tally)


def edit(source: InputFile, options: ReadOptions, output: Output) -> Records:
    with open_table(source, options) as file:
        span_rows.refuse_edit(file.schema_arrow.names, source.name)
        schema = file.schema_arrow
        opaque = [] if output.keep_opaque else [field.name for field in schema if "binary" in str(field.type)]
        with ExitStack() as stack:

            def start(renamed: Mapping[str, str]) -> Any:
                fields = [(renamed.get(field.name, field.name), field.type) for field in schema]
                return stack.enter_context(
                    pyarrow.parquet.ParquetWriter(output.stream, pyarrow.schema(fields))
                )

            def without_opaque(row: Row) -> Row:
                output.removed.update("binary values" for name in opaque if row.values[name] is not None)
                row.values.update(dict.fromkeys(opaque))
                return row

            writer, kept = None, list[dict[str, Any]]()
            for row_edit in row_edits(map(without_opaque, _rows(file, source)), options, typed=True):
                yield row_edit if isinstance(row_edit, InputError) else row_edit.record
                if isinstance(row_edit, RowEdit) and not row_edit.record.dropped:
                    writer = writer or start(row_edit.record.renamed)
                    kept.append(row_edit.values())
                if len(kept) == WRITTEN_ROWS:
                    _write_rows(writer, kept, source)
            _write_rows(writer or start({}), kept, source)


def _write_rows(writer: Any, rows: list[dict[str, Any]], source: InputFile) -> None:
    try:
        writer.write_table(pyarrow.Table.from_pylist(rows, writer.schema))
    except pyarrow.ArrowException as error:
        raise InputError(
            f"{source.name}: the edits do not fit its columns ({error}). Convert it first."
        ) from None
    rows.clear()


def write(documents: Iterable[Document], stream: IO[bytes], tally: Tally) -> None:
    rows = span_rows.cell_rows(documents)
    schema = pyarrow.schema((name, _NUMBER_COLUMNS.get(name, "string")) for name in next(rows))
    with pyarrow.parquet.ParquetWriter(stream, schema) as writer:
        while batch := list(islice(rows, WRITTEN_ROWS)):
            columns = [[encodable(cell) for cell in column] for column in zip(*batch, strict=True)]
            writer.write_table(pyarrow.table(columns, schema=schema))
