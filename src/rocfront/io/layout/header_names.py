"""Joining the cells of several header rows into one name per column."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

NO_UNIT = ("-", "--", "–", "—")
_PANDAS_BLANK = re.compile(r"Unnamed: \d+_level_\d+")


@dataclass(frozen=True)
class HeaderRow:
    """The cells of one row, with the ranges of columns that a worksheet merges in it."""

    cells: list[str]
    merged: Sequence[range] = ()

    @property
    def filled(self) -> list[int]:
        """The positions of the cells that are not blank."""
        return [j for j, cell in enumerate(self.cells) if cell]


def count_defects(names: Sequence[str], used: Sequence[int]) -> int:
    """Count the `used` columns that repeat a name or have none. The first may be an index."""
    given = [names[j] for j in used if names[j] or j != used[0]]
    return len(given) - len(set(given) - {""})


def name_parts(rows: Sequence[HeaderRow], used: Sequence[int]) -> list[list[str]]:
    """Return each column's distinct header cells from the top down, with those that span it."""
    levels = [
        ["" if cell in NO_UNIT or _PANDAS_BLANK.fullmatch(cell) else cell for cell in row.cells]
        for row in rows
    ]
    for depth, row in enumerate(rows[:-1]):
        if row.merged:
            _fill_merged(levels[depth], row.merged, used)
        else:
            _fill_blanks(levels, depth, used)
    parts = [list(dict.fromkeys(filter(None, cells))) for cells in zip(*levels, strict=True)]
    if len(rows) > 2 and is_index_row(rows[-1], used):
        # Above the index's name stand the names of the header's levels.
        for j in rows[-1].filled:
            parts[j] = parts[j][-1:]
    return parts


def is_index_row(row: HeaderRow, used: Sequence[int]) -> bool:
    """Return whether only the first cells are filled, as where pandas names a table's index."""
    filled = row.filled
    return filled == list(used[: len(filled)]) and 2 * len(filled) < len(used)


def _fill_merged(cells: list[str], merged: Sequence[range], used: Sequence[int]) -> None:
    for columns in merged:
        for j in used:
            if j in columns:
                cells[j] = cells[columns.start]


def _fill_blanks(levels: list[list[str]], depth: int, used: Sequence[int]) -> None:
    """Extend each cell over the blanks to its right, which is how text shows a merged cell."""
    cells = levels[depth]
    below = [next(filter(None, lower), "") for lower in zip(*levels[:depth:-1], strict=True)]
    counts, first = Counter(below), None
    for j in used:
        if cells[j]:
            first = j
        elif (
            first is not None
            and below[first] not in ("", cells[first])
            and below[j]
            and all(above[j] == above[first] for above in levels[:depth])
            # Where the groups repeat their names, a name of its own lies outside them.
            and not counts[below[j]] == 1 < counts[below[first]]
        ):
            cells[j] = cells[first]
        else:
            first = None
