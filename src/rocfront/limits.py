"""Size limits, which stop a huge file or a decompression bomb from exhausting memory."""

from rocfront.errors import RocfrontError

ROWS = 20_000_000
COLUMNS = 100_000
CELLS = 500_000_000
CATEGORIES = 100_000
BYTES = 4 * 2**30
WORKBOOK_BYTES = 2**30
LINE_BYTES = 2**25


def check_shape(rows: int, columns: int) -> None:
    """Raise an error if a table has too many rows, columns or cells."""
    for count, limit, what in (
        (columns, COLUMNS, "columns"),
        (rows, ROWS, "rows"),
        (rows * columns, CELLS, "cells"),
    ):
        if count > limit:
            raise RocfrontError(
                f"The table has at least {count:,} {what}, and the limit is {limit:,}. "
                "Save a sample of its rows, or fewer columns."
            )


def check_bytes(size: int, limit: int) -> None:
    """Raise an error if the decompressed size of a file exceeds `limit`."""
    if size > limit:
        raise RocfrontError(
            f"Unpacked, the file is larger than the limit of {limit / 2**20:,.0f} MB. "
            "Save a sample of its rows, or fewer columns."
        )


def check_line(size: int, line: int) -> None:
    """Raise an error if a line of text has too many bytes."""
    if size > LINE_BYTES:
        raise RocfrontError(
            f"Line {line} is longer than the limit of {LINE_BYTES / 2**20:,.0f} MB. Give a table "
            "with one row on each line."
        )
