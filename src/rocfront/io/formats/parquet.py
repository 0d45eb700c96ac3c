"""Parquet files."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from rocfront import limits
from rocfront.errors import RocfrontError
from rocfront.io.layout.column_names import deduplicate_names
from rocfront.schema.cells import TEXT, Cells, as_text, trim_and_normalise
from rocfront.schema.raw_table import BATCH_ROWS, RawTable, TableStream

_BATCH_CELLS = 2**21


@contextmanager
def open_parquet(source: Any) -> Iterator[pq.ParquetFile]:
    """Open a path or a binary stream, and report any failure to read it as damage.

    Pages are verified against their checksums. INT96 timestamps are read as microseconds, because
    nanoseconds wrap around outside the years 1677 to 2262.
    """
    try:
        with pq.ParquetFile(
            source,
            page_checksum_verification=True,
            coerce_int96_timestamp_unit="us",
            # Else a row group is in memory whole.
            buffer_size=2**20,
            pre_buffer=False,
        ) as file:
            yield file
    except (RocfrontError, MemoryError):
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        if "checksum" in str(error):
            raise RocfrontError(
                "The Parquet file is damaged: a page does not match its checksum. Get it again."
            ) from None
        raise RocfrontError("The Parquet file is cut off or damaged. Get it again.") from None


def read_parquet(content: bytes) -> RawTable:
    """Read every column, after checking the size that the file declares."""
    with open_parquet(pa.BufferReader(content)) as file:
        metadata = file.metadata
        limits.check_shape(metadata.num_rows, metadata.num_columns)
        size = sum(metadata.row_group(i).total_byte_size for i in range(metadata.num_row_groups))
        limits.check_bytes(size, limits.BYTES)
        # Dictionary encoding stores a repeated string once, so the declared size is no bound.
        batches, size = [], 0
        for batch in file.iter_batches(batch_size=8192, use_threads=False):
            batches.append(batch)
            limits.check_bytes(size := size + batch.nbytes, limits.BYTES)
        table = pa.Table.from_batches(batches, file.schema_arrow)
        pandas_metadata = table.schema.pandas_metadata or {}
        index_columns = list(pandas_metadata.get("index_columns", []))
        is_ordered = {
            c["name"]: bool((c.get("metadata") or {}).get("ordered"))
            for c in pandas_metadata.get("columns", [])
            if c["pandas_type"] == "categorical"
        }
    raw = RawTable("Parquet", [], [], np.arange(1, len(table) + 1))
    raw.names = deduplicate_names(raw, [name.strip() for name in table.column_names])
    raw.padded_names = {name.strip(): name for name in table.column_names if name != name.strip()}
    for name, column in zip(raw.names, table.columns, strict=True):
        raw.columns.append(_convert_column(raw, name, column))
        if name in is_ordered:
            raw.declared_types[name] = "category"
        if name not in raw.excluded and (
            is_ordered.get(name) or getattr(column.type, "ordered", False)
        ):
            _declare_levels(raw, name, column)
        if name in index_columns:
            raw.excluded[name] = "it is the index that pandas wrote"
    return raw


def stream_parquet(path: Path) -> TableStream:
    """Open a file of any size. Only the columns that are asked for are read."""

    def convert(table: Any, names: list[str], offset: int, rows: int) -> RawTable:
        raw = RawTable("Parquet", names, [], offset + np.arange(1, rows + 1))
        raw.columns = [
            _convert_column(raw, n, c) for n, c in zip(names, table.columns, strict=True)
        ]
        raw.originals = dict(zip(names, table.columns, strict=True))
        return raw

    with open_parquet(path) as file:
        schema = file.schema_arrow
    head = convert(schema.empty_table(), schema.names, 0, 0)
    head.names = deduplicate_names(head, [name.strip() for name in schema.names])

    def read(positions: Sequence[int]) -> Generator[RawTable, None, None]:
        offset, stored_names = 0, [schema.names[j] for j in positions]
        by_name = len(set(schema.names)) == len(schema.names)
        rows = max(1, min(BATCH_ROWS, _BATCH_CELLS // max(len(positions), 1)))
        with open_parquet(path) as file:
            for batch in file.iter_batches(rows, columns=stored_names if by_name else None):
                table = pa.table(batch.select(stored_names if by_name else list(positions)))
                yield convert(table, [head.names[j] for j in positions], offset, len(batch))
                offset += len(batch)

    return TableStream(head, read)


def _declare_levels(raw: RawTable, name: str, column: Any) -> None:
    """Record the levels of an ordered column, as far as the file has kept them."""
    if pa.types.is_dictionary(column.type):
        # Each row group has a dictionary of its own.
        orders = {tuple(_level_names(chunk.dictionary)) for chunk in column.chunks}
        levels = max(orders, key=len, default=())
        if all(tuple(filter(set(order).__contains__, levels)) == order for order in orders):
            raw.declared_levels[name] = list(levels)
            return
    elif not pa.types.is_string(column.type) and not pa.types.is_large_string(column.type):
        # Parquet gives back only the dictionaries of text.
        raw.declared_levels[name] = _level_names(pc.unique(column).sort())
        raw.notes.append(f"The levels of the ordered column {name!r} were put in ascending order.")
        return
    raw.warnings.append(
        f"Column {name!r} is marked as ordered, but the file holds no one order of its levels. "
        "The option `ordered` gives one."
    )


def _level_names(values: Any) -> list[str]:
    """Return the distinct values as the text that their cells become."""
    scratch = RawTable("Parquet", [], [], np.arange(0))
    cells = as_text(_convert_column(scratch, "", pa.chunked_array([values])))
    return [level for level in dict.fromkeys(cells.to_pylist()) if level]


def _convert_column(raw: RawTable, name: str, column: Any) -> Cells:
    """Return a column as numbers, dates, times or text. A nested column is blanked and excluded."""
    if is_category := pa.types.is_dictionary(column.type):
        raw.declared_types[name] = "category"
        column = column.cast(column.type.value_type)
    dtype = column.type
    is_temporal = pa.types.is_temporal(dtype) and not pa.types.is_interval(dtype)
    if pa.types.is_integer(dtype) or pa.types.is_floating(dtype):
        return column.combine_chunks()
    if is_temporal and not is_category:
        return column.combine_chunks()
    if pa.types.is_decimal(dtype) and dtype.scale:
        return column.cast(TEXT).cast(pa.float64()).combine_chunks()
    # Databases export their keys as decimals, whose digits a float would not hold.
    if pa.types.is_decimal(dtype) and dtype.precision <= 18:
        return column.cast(TEXT).cast(pa.int64()).combine_chunks()
    if pa.types.is_decimal(dtype) or pa.types.is_boolean(dtype):
        raw.declared_storage[name] = "boolean" if pa.types.is_boolean(dtype) else "integer"
    try:
        text = trim_and_normalise(as_text(column).combine_chunks())
    except pa.ArrowException:
        raw.excluded[name] = f"it holds {dtype}, not single numbers or words"
        return pa.repeat(pa.scalar("", TEXT), len(column))
    return pc.utf8_capitalize(text) if pa.types.is_boolean(dtype) else text
