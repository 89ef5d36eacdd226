"""Cuts a long Parquet file into short ones, and joins those again."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from typing import IO, Any

import pyarrow
import pyarrow.parquet

from spanwright.errors import InputError
from spanwright.formats.chunks import FileChunk, chunk_size
from spanwright.formats.options import ReadOptions
from spanwright.formats.tables import span_rows
from spanwright.formats.tables.parquet.rows import READ_ROWS, WRITTEN_ROWS, damage_named, open_table
from spanwright.io.files import InputFile

_MOST_WRITTEN_BYTES = 64_000_000
_COST_OF_A_ROW = 50  # In bytes of text, so that a chunk of tiny rows has an end too.


def split(source: InputFile, options: ReadOptions) -> Iterator[FileChunk] | None:
    """Cut a file whose rows stand each for itself, whatever its row groups are."""
    try:
        with open_table(source, replace(options, needs_text=False)) as file:
            is_whole = file.metadata.num_rows < 2 or span_rows.is_span_table(file.schema_arrow.names)
    except InputError:
        return None  # Left whole, it fails once.
    return None if is_whole else _chunks(source, options)


def _chunks(source: InputFile, options: ReadOptions) -> Iterator[FileChunk]:
    with open_table(source, replace(options, needs_text=False)) as file, damage_named(source):
        rows_before = 0
        for table in _short_tables(file.iter_batches(READ_ROWS, use_threads=False)):
            stream = pyarrow.BufferOutputStream()
            pyarrow.parquet.write_table(
                table, stream, compression="none", use_dictionary=False, write_statistics=False
            )
            yield FileChunk(
                source.name, source.id, options, stream.getvalue().to_pybytes(), None, rows_before
            )
            rows_before += len(table)


def _short_tables(batches: Iterable[Any]) -> Iterator[Any]:
    """Regroup record batches into tables of about ``chunk_size``."""
    waiting, size, done = [], 0, 0
    for batch in filter(len, batches):
        # The dictionary of a column of categories is the whole column's, and says nothing of these rows.
        columns = (
            each.dictionary_decode() if hasattr(each, "dictionary") else each for each in batch.columns
        )
        row_bytes = sum(column.nbytes for column in columns) // len(batch) + _COST_OF_A_ROW
        while len(batch):
            rows = min((chunk_size(done) - size) // row_bytes + 1, len(batch))
            waiting.append(batch.slice(0, rows))
            batch, size = batch.slice(rows), size + rows * row_bytes
            if size >= chunk_size(done):
                yield pyarrow.Table.from_batches(waiting)
                waiting, size, done = [], 0, done + size
    if waiting:
        yield pyarrow.Table.from_batches(waiting)


def join(chunks: Iterable[InputFile], stream: IO[bytes]) -> None:
    """Write the chunks as the file would have been written whole, with the first one's names for columns."""
    with ExitStack() as stack:
        writer, waiting = None, None
        for chunk in chunks:
            with chunk.open_seekable() as content:
                table = pyarrow.parquet.ParquetFile(content, pre_buffer=False).read(use_threads=False)
            writer = writer or stack.enter_context(pyarrow.parquet.ParquetWriter(stream, table.schema))
            table = table.rename_columns(writer.schema.names)
            waiting = table if waiting is None else pyarrow.concat_tables([waiting, table])
            while len(waiting) >= WRITTEN_ROWS or waiting.nbytes >= _MOST_WRITTEN_BYTES:
                writer.write_table(waiting.slice(0, WRITTEN_ROWS).combine_chunks())
                waiting = waiting.slice(WRITTEN_ROWS)
        if writer and waiting is not None:
            writer.write_table(waiting.combine_chunks())
