"""Parquet files."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from rocfront.errors import RocfrontError
from rocfront.tables import limits
from rocfront.tables.cells import TEXT, Cells, as_text, trim_and_normalise
from rocfront.tables.layout.column_names import deduplicate_names
from rocfront.tables.raw_table import RawTable


def read_parquet(content: bytes) -> RawTable:
    """Read every column, after checking the size that the file declares."""
    try:
        file = pq.ParquetFile(pa.BufferReader(content))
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
        categorical = [
            c["name"]
            for c in pandas_metadata.get("columns", [])
            if c["pandas_type"] == "categorical"
        ]
    except RocfrontError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError):
        raise RocfrontError("The Parquet file is cut off or damaged. Get it again.") from None
    raw = RawTable("Parquet", [], [], np.arange(1, len(table) + 1))
    raw.names = deduplicate_names(raw, [name.strip() for name in table.column_names])
    for name, column in zip(raw.names, table.columns, strict=True):
        raw.columns.append(_convert_column(raw, name, column))
        if name in categorical:
            raw.declared_types[name] = "category"
        if name in index_columns:
            raw.excluded[name] = "it is the index that pandas wrote"
    return raw


def _convert_column(raw: RawTable, name: str, column: Any) -> Cells:
    """Return a column as numbers or text. A nested column is blanked and excluded."""
    if pa.types.is_dictionary(column.type):
        raw.declared_types[name] = "category"
        column = column.cast(column.type.value_type)
    dtype = column.type
    if pa.types.is_integer(dtype) or pa.types.is_floating(dtype):
        return column.combine_chunks()
    if pa.types.is_decimal(dtype):
        return column.cast(TEXT).cast(pa.float64()).combine_chunks()
    if pa.types.is_duration(dtype):
        raw.notes.append(f"Column {name!r} holds durations, read as seconds.")
        return pa.array(column.to_numpy() / np.timedelta64(1, "s"))
    try:
        text = trim_and_normalise(as_text(column).combine_chunks())
    except pa.ArrowException:
        raw.excluded[name] = f"it holds {dtype}, not single numbers or words"
        return pa.repeat(pa.scalar("", TEXT), len(column))
    return pc.utf8_capitalize(text) if pa.types.is_boolean(dtype) else text
