"""The rows around a table that are no part of it: titles, units, totals and notes."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from rocfront.errors import RocfrontError, counted
from rocfront.tables.grid import Grid, flags, fold, shown
from rocfront.tables.layout.header import holds_values, is_value, is_word

HEAD = 200
"""How many rows decide the separator and the table's width."""

_MARGIN = 30
_TOTAL = re.compile(r"(grand |sub)?totals?:?|(sum|summe|gesamt|average|mean):?", re.I)


@dataclass(frozen=True)
class Hints:
    """What the caller knows: the target, or at prediction the training file's columns."""

    target: object = None
    names: tuple[str, ...] = ()
    named: bool = True
    every_row: bool = False


def usual(sizes: list[int]) -> int:
    """Return the most common size, the larger one in a tie."""
    return max(Counter(sizes).items(), key=lambda item: item[::-1])[0]


def row_cells(grid: Grid, row: int) -> list[str]:
    """Return one row's cells."""
    return [cells[row].as_py() for cells in grid.columns]


def row_text(grid: Grid, row: int) -> str:
    """Return one row as a line of text."""
    return " ".join(filter(None, row_cells(grid, row)))


def count_titles(
    grid: Grid,
    rows: NDArray[np.intp],
    filled: NDArray[np.int64],
    sizes: NDArray[np.int64],
    width: int,
    hints: Hints,
) -> int:
    """Return how many of `rows` are titles above the table."""
    full = usual(filled[rows[:HEAD]].tolist())
    wanted = set(map(fold, hints.names)) if hints.named else set()
    for start, row in enumerate(rows[:_MARGIN] if wanted else ()):
        cells = list(filter(None, row_cells(grid, row)))
        if sum(fold(cell) in wanted for cell in cells) >= max(min(2, full), len(wanted) / 2):
            return start
    for start, row in enumerate(rows[: min(_MARGIN, len(rows) - 1)]):
        cells = list(filter(None, row_cells(grid, row)))
        if sizes[row] == width and full > 1 and _recurs(grid, row, filled):
            return start
        short = sizes[row] < width - 1 or (sizes[row] < width and filled[row] <= 2)
        sparse = filled[row] <= max(full / 2, 1) and full > 1
        later = rows[start + 1]
        apart = grid.lines[later] - grid.lines[row] > 1
        above_names = filled[later] >= full and all(
            map(is_word, filter(None, row_cells(grid, later)))
        )
        above_names = above_names and any(holds_values(c[later + 1 :]) for c in grid.columns[:50])
        titled = above_names and (
            apart or filled[row] < filled[later] or sizes[row] != sizes[later]
        )
        if not titled and not (is_word(cells[0]) and (short or sparse)):
            return start
        # A sparse row of full width is a title only if the next row is one too, or a header.
        padded = not titled and sizes[row] >= width and filled[row] > 1 and not apart
        if padded and (
            filled[later] >= full or not is_word(next(filter(None, row_cells(grid, later))))
        ):
            return start
    return min(len(rows) - 1, 1) if len(rows) == 2 and filled[rows[0]] == 1 < full else 0


def _recurs(grid: Grid, row: int, filled: NDArray[np.int64]) -> bool:
    """Return whether a row's last cell is a word from its column, as in a sparse row of data."""
    j, cell = [(j, cell) for j, cell in enumerate(row_cells(grid, row)) if cell][-1]
    same = flags(pc.equal(grid.columns[j][row + 1 :], cell))
    return is_word(cell) and bool((same & (filled[row + 1 :] > 1)).sum() > 1)


def holds_units(grid: Grid, row: int) -> bool:
    """Return whether a row has words over numbers, and nothing that a row of data would have."""
    cells = row_cells(grid, row)
    if any(map(is_value, cells)):
        return False
    worded = [(c, col[row + 1 :]) for c, col in zip(cells, grid.columns, strict=True) if is_word(c)]
    if sum(holds_values(below) for _, below in worded[:200]) < 2:
        return False
    return not any(pc.any(pc.equal(below, cell)).as_py() for cell, below in worded)


def note_titles(
    grid: Grid, titles: NDArray[np.intp], first: int, filled: NDArray[np.int64], named: bool
) -> None:
    """Say what was skipped, or refuse if it may have been a short first row."""
    last = titles[-1]
    adjacent = grid.lines[first] - grid.lines[last] == 1
    if not named and adjacent and filled[last] > 1 and not row_text(grid, last).startswith("#"):
        raise RocfrontError(
            f"{grid.where(last).capitalize()} has fewer cells than the rows below it. Complete it, "
            f"or if it is a title, set the option `skip` to {grid.lines[last]}."
        )
    (grid.notes if named else grid.warnings).append(
        f"Skipped {counted(len(titles), 'line')} above the table, from "
        f"{shown(row_text(grid, titles[0]))}. The option `skip` sets how many."
    )


def without_footer(
    grid: Grid,
    rows: NDArray[np.intp],
    filled: NDArray[np.int64],
    sizes: NDArray[np.int64],
    hints: Hints,
) -> NDArray[np.intp]:
    """Drop notes and totals below the table. A cut-off row is no footer, and is refused later."""
    width, full = usual(sizes[rows[:HEAD]].tolist()), usual(filled[rows[:HEAD]].tolist())
    end = len(rows)
    tail = range(max(2, len(rows) - _MARGIN), len(rows))
    gaps = [i for i in tail if grid.lines[rows[i]] - grid.lines[rows[i - 1]] > 1]
    while full > 1 and end > tail.start:
        row = rows[end - 1]
        j, cell = next((j, cell) for j, cell in enumerate(row_cells(grid, row)) if cell)
        above = grid.columns[j][rows[1] : row]
        if not is_word(cell) or pc.any(pc.starts_with(above, cell)).as_py():
            break
        misfit = holds_values(above)
        short = sizes[row] < width
        apart = bool(gaps) and gaps[-1] < end and (short or filled[row] <= full / 2)
        prose = filled[row] == 1 and bool(re.search(r"^[#%*(]|: |\w \S+ \S", cell))
        total = _TOTAL.fullmatch(cell) and (misfit or filled[row] < full or "total" in cell.lower())
        likely = apart or prose
        if not (total or (likely and (short or misfit or not hints.every_row))) and not (
            misfit and filled[row] == 1
        ):
            break
        end -= 1
    if end < len(rows):
        grid.warnings.append(
            f"Skipped {counted(len(rows) - end, 'line')} below the table, from "
            f"{grid.where(rows[end])}: {shown(row_text(grid, rows[end]))}."
        )
    return rows[:end]
