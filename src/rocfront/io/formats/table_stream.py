"""A table whose rows are read in batches."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from typing import NamedTuple

from rocfront.schema.raw_table import RawTable

BATCH_ROWS = 2**16


class TableStream(NamedTuple):
    """An opened table.

    Attributes
    ----------
    head : RawTable
        All columns of the first rows, if not of all. It collects the messages of the batches too.
    read : callable
        Takes positions among the columns of `head`, and yields these columns of every row, from
        the first row on, in batches. Each call starts again.
    """

    head: RawTable
    read: Callable[[Sequence[int]], Generator[RawTable, None, None]]


def stream_of(raw: RawTable) -> TableStream:
    """Return a table that was read whole as a stream."""

    def read(positions: Sequence[int]) -> Generator[RawTable, None, None]:
        for start in range(0, len(raw.line_numbers), BATCH_ROWS):
            rows = slice(start, start + BATCH_ROWS)
            yield replace(
                raw,
                names=[raw.names[j] for j in positions],
                columns=[raw.columns[j][rows] for j in positions],
                line_numbers=raw.line_numbers[rows],
                stored_numbers={name: values[rows] for name, values in raw.stored_numbers.items()},
            )

    return TableStream(raw, read)
