"""Row-wise access to a raw table, and the modal width of its rows."""

from collections import Counter

from rocfront.schema.raw_table import RawTable

SAMPLE_ROWS = 200
"""The number of leading rows from which the delimiter and the table's width are detected."""


def modal_count(counts: list[int]) -> int:
    """Return the mode of the cell counts of some rows, the larger value in a tie."""
    return max(Counter(counts).items(), key=lambda item: item[::-1])[0]


def row_cells(raw: RawTable, row: int) -> list[str]:
    """Return one row's cells."""
    return [cells[row].as_py() for cells in raw.columns]


def row_text(raw: RawTable, row: int) -> str:
    """Join one row's non-blank cells with spaces."""
    return " ".join(filter(None, row_cells(raw, row)))
