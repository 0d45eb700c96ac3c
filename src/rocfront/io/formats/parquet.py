"""Parquet files, read with pyarrow."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from rocfront import limits
from rocfront.errors import RocfrontError
from rocfront.io.formats.files import InputFile
from rocfront.messages import note, warning
from rocfront.schema.cells import TEXT, Cells, as_text, trim_and_normalise
from rocfront.schema.options import LayoutHints
from rocfront.schema.raw_table import BATCH_ROWS, RawTable, TableStream

_BATCH_CELLS = 2**21


@contextmanager
def _opened(source: Any) -> Iterator[pq.ParquetFile]:
    """Open a path or a buffer, and report any failure to read it as damage.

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
        raise RocfrontError(
            "The Parquet file is cut off or damaged, or fails a checksum. Get it again."
        ) from error


def is_parquet(start: bytes) -> bool:
    """Return whether a file starts like Parquet, and not like text that begins with PAR1."""
    return start.startswith(b"PAR1") and b"\0" in start


def open_parquet(file: InputFile, hints: LayoutHints) -> TableStream:
    """Open a file of any size. Only the columns that are asked for are read."""
    source = pa.py_buffer(file.content()) if file.is_gzipped() else file.path
    head = RawTable("Parquet", [], [], np.arange(0))
    with _opened(source) as parquet:
        schema = parquet.schema_arrow
        head.set_names([name.strip() for name in schema.names])
        head.padded_names = {name.strip(): name for name in schema.names if name != name.strip()}
        pairs = zip(head.names, schema.empty_table().columns, strict=True)
        head.columns = [_convert_column(head, name, column) for name, column in pairs]
        if not hints.keep_all_rows:
            _check_declared_size(parquet.metadata)
            _apply_metadata(head, parquet)

    def read(positions: Sequence[int]) -> Iterator[RawTable]:
        names = [head.names[j] for j in positions]
        rows = max(1, min(BATCH_ROWS, _BATCH_CELLS // max(len(positions), 1)))
        offset = 0
        with _opened(source) as parquet:
            for table in _read_columns(parquet, positions, rows):
                originals = dict(zip(names, table.columns, strict=True))
                yield replace(
                    head,
                    names=names,
                    columns=[_convert_column(head, name, originals[name]) for name in names],
                    line_numbers=offset + np.arange(1, len(table) + 1),
                    originals=originals,
                )
                offset += len(table)

    return TableStream(head, read)


def _read_columns(parquet: pq.ParquetFile, positions: Sequence[int], rows: int) -> Iterator[Any]:
    """Yield tables of these columns. Arrow selects by name, which needs the names to differ."""
    all_names = parquet.schema_arrow.names
    names = [all_names[j] for j in positions]
    by_name = len(set(all_names)) == len(all_names)
    for batch in parquet.iter_batches(rows, columns=names if by_name else None):
        yield pa.Table.from_batches([batch.select(names if by_name else list(positions))])


def _check_declared_size(metadata: Any) -> None:
    limits.check_shape(metadata.num_rows, metadata.num_columns)
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    limits.check_bytes(sum(group.total_byte_size for group in groups), limits.BYTES)


def _apply_metadata(head: RawTable, parquet: pq.ParquetFile) -> None:
    """Record the index that pandas wrote, the categorical columns, and their orders."""
    schema = parquet.schema_arrow
    pandas_metadata = schema.pandas_metadata or {}
    is_ordered = {
        column["name"]: bool((column.get("metadata") or {}).get("ordered"))
        for column in pandas_metadata.get("columns", [])
        if column["pandas_type"] == "categorical"
    }
    for j, (name, dtype) in enumerate(zip(head.names, schema.types, strict=True)):
        if name in is_ordered:
            head.declared_types[name] = "category"
        if name in pandas_metadata.get("index_columns", []):
            head.excluded[name] = "it is the index that pandas wrote"
        if name not in head.excluded and (is_ordered.get(name) or getattr(dtype, "ordered", False)):
            chunks = [c for t in _read_columns(parquet, [j], BATCH_ROWS) for c in t[0].chunks]
            _declare_levels(head, name, pa.chunked_array(chunks, dtype))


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
        template = "The levels of the ordered column {column:name} were put in ascending order."
        raw.notices.append(note("ascending_levels", template, column=name))
        return
    template = (
        "Column {column:name} is marked as ordered, but the file holds no one order of its levels. "
        "Give one with {ordered:option}."
    )
    raw.notices.append(warning("no_order", template, column=name))


def _level_names(values: Any) -> list[str]:
    """Return the distinct values as the text that their cells become."""
    scratch = RawTable("Parquet", [], [], np.arange(0))
    cells = as_text(_convert_column(scratch, "", pa.chunked_array([values])))
    return [level for level in dict.fromkeys(cells.to_pylist()) if level]


def _convert_column(raw: RawTable, name: str, column: Any) -> Cells:
    """Return a column as numbers, dates, times or text. A nested column is blanked and excluded."""
    is_category = pa.types.is_dictionary(column.type)
    if is_category:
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
