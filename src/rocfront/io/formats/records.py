"""Transposing the rows that a parser yields into Arrow columns."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rocfront import limits
from rocfront.schema.cells import TEXT, Cells

PaddedColumns = tuple[list[Cells], NDArray[np.int64], NDArray[np.int64]]
"""Columns padded with blanks, each row's line number, and each row's width before padding."""

_BATCH_CELLS = 500_000


def records_to_columns(records: Iterator[tuple[int, list[str]]], width: int) -> PaddedColumns:
    """Transpose ``(line number, cells)`` records. The expected `width` only sizes the batches."""
    chunks, line_numbers, widths = [], [], []
    while batch := list(islice(records, max(1, _BATCH_CELLS // max(width, 1)))):
        line_numbers += [line for line, _ in batch]
        widths += [len(row) for _, row in batch]
        chunks.append(pa.array([cell for _, row in batch for cell in row], TEXT))
    sizes = np.array(widths, dtype=np.int64)
    limits.check_shape(len(sizes) - 1, int(sizes.max(initial=0)))
    cells = pa.concat_arrays([*chunks, pa.array([""], TEXT)])
    starts = np.cumsum(sizes) - sizes
    columns = [
        cells.take(np.where(j < sizes, starts + j, len(cells) - 1))
        for j in range(sizes.max(initial=0))
    ]
    return columns, np.array(line_numbers, dtype=np.int64), sizes
