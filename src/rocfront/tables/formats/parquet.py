"""Parquet files."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from rocfront.errors import RocfrontError
from rocfront.tables import limits
from rocfront.tables.formats.delimited import tidy
from rocfront.tables.grid import TEXT, Cells, Grid, as_text
from rocfront.tables.layout.placement import unique_names


def read_parquet(content: bytes) -> Grid:
    """Read every column, after checking the size that the file declares."""
    try:
        file = pq.ParquetFile(pa.BufferReader(content))
        about = file.metadata
        limits.check_shape(about.num_rows, about.num_columns)
        size = sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
        limits.check_bytes(size, limits.BYTES)
        # A long text that repeats is stored once, so the declared size is no bound.
        batches, size = [], 0
        for batch in file.iter_batches(batch_size=8192, use_threads=False):
            batches.append(batch)
            limits.check_bytes(size := size + batch.nbytes, limits.BYTES)
        table = pa.Table.from_batches(batches, file.schema_arrow)
        pandas = table.schema.pandas_metadata or {}
        index = list(pandas.get("index_columns", []))
        coded = [c["name"] for c in pandas.get("columns", []) if c["pandas_type"] == "categorical"]
    except RocfrontError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError):
        raise RocfrontError("The Parquet file is cut off or damaged. Get it again.") from None
    grid = Grid("Parquet", [], [], np.arange(1, len(table) + 1))
    grid.names = unique_names(grid, [name.strip() for name in table.column_names])
    for name, column in zip(grid.names, table.columns, strict=True):
        grid.columns.append(_cells(grid, name, column))
        if name in coded:
            grid.declared[name] = "category"
        if name in index:
            grid.excluded[name] = "it is the index that pandas wrote"
    return grid


def _cells(grid: Grid, name: str, column: Any) -> Cells:
    if pa.types.is_dictionary(column.type):
        grid.declared[name] = "category"
        column = column.cast(column.type.value_type)
    kind = column.type
    if pa.types.is_integer(kind) or pa.types.is_floating(kind):
        return column.combine_chunks()
    if pa.types.is_decimal(kind):
        return column.cast(TEXT).cast(pa.float64()).combine_chunks()
    if pa.types.is_duration(kind):
        grid.notes.append(f"Column {name!r} holds durations, read as seconds.")
        return pa.array(column.to_numpy() / np.timedelta64(1, "s"))
    try:
        text = tidy(as_text(column).combine_chunks())
    except pa.ArrowException:
        grid.excluded[name] = f"it holds {kind}, not single numbers or words"
        return pa.repeat(pa.scalar("", TEXT), len(column))
    return pc.utf8_capitalize(text) if pa.types.is_boolean(kind) else text
