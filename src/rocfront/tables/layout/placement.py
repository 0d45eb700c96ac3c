"""Finding the table among a sheet's or a text file's rows, and naming its columns."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from rocfront.errors import RocfrontError, counted
from rocfront.tables.grid import Cells, Grid, flags, fold, listed, shown
from rocfront.tables.layout.header import has_header, holds_values, is_word
from rocfront.tables.layout.margins import (
    HEAD,
    Hints,
    count_titles,
    holds_units,
    note_titles,
    row_cells,
    row_text,
    usual,
    without_footer,
)
from rocfront.tables.options import Options


def place(
    grid: Grid, widths: NDArray[np.int64] | None, options: Options, hints: Hints
) -> list[int]:
    """Cut `grid` down to the table and name its columns. Return the positions of those kept.

    `widths` is the number of cells that each row had in a text file, before padding.
    """
    filled = np.zeros(len(grid.lines), dtype=np.int64)
    for cells in grid.columns:
        filled += flags(pc.not_equal(cells, ""))
    rows = np.flatnonzero(filled)
    if not len(rows):
        raise RocfrontError("The file is empty. Give a table with one row per example.")
    sizes = np.full(len(filled), len(grid.columns)) if widths is None else widths
    width = usual(sizes[rows[:HEAD]].tolist())
    start = 0 if options.skip is not None else count_titles(grid, rows, filled, sizes, width, hints)
    titles, rows = rows[:start], rows[start:]
    rows = without_footer(grid, rows, filled, sizes, hints)
    first = row_cells(grid, rows[0])
    body = np.zeros(len(filled), dtype=bool)
    body[rows[1:]] = True
    repeats = body & (filled == filled[rows[0]])
    for cell, cells in zip(first, grid.columns, strict=True):
        if repeats.any():
            repeats &= flags(pc.equal(cells, cell))
    if widths is not None:
        _refuse_ragged(grid, rows, widths)
    named = options.header
    if named is None:
        named = _decide(grid, rows[0], body, repeats, hints)
    if len(titles):
        note_titles(grid, titles, rows[0], filled, named)
    if named and repeats.any() and any(map(is_word, first)):
        grid.notes.append(f"Skipped {counted(repeats.sum(), 'repeat')} of the header.")
        body &= ~repeats
    if named and len(rows) > 3 and body[rows[1]] and holds_units(grid, rows[1]):
        grid.warnings.append(
            f"Skipped {grid.where(rows[1])} as a row of units: {shown(row_text(grid, rows[1]))}."
        )
        body[rows[1]] = False
    body[rows[0]] = not named
    grid.take(body)
    grid.named = named
    if not named:
        grid.notes.append("There is no header, so the columns are col1, col2 and so on.")
    return _name(grid, first, int(sizes[rows].min()), hints)


def unique_names(grid: Grid, names: Sequence[str]) -> list[str]:
    """Give a blank name its position, and number the repeats of a name."""
    taken, result = set(names), dict[str, None]()
    counts, repeated = Counter[str](), []
    for j, given in enumerate(names):
        name = base = given or f"col{j + 1}"
        while name in result or (name != given and name in taken):
            counts[base] += 1
            name = f"{base} ({counts[base] + 1})"
        result[name] = None
        if not given:
            grid.unnamed.add(name)
        elif name != given:
            repeated.append(name)
    if repeated:
        grid.warnings.append(f"Columns share a name. The later ones are {listed(repeated)}.")
    return list(result)


def _refuse_ragged(grid: Grid, rows: NDArray[np.intp], widths: NDArray[np.int64]) -> None:
    """Refuse rows of unequal length. A separator that ends only some lines is no matter."""
    sizes = widths[rows]
    if (sizes == sizes[0]).all():
        return
    used = np.zeros(len(rows), dtype=np.int64)
    for j, cells in enumerate(grid.columns):
        used[flags(pc.not_equal(cells, ""))[rows]] = j + 1
    width = int(used[0] if used[0] >= usual(used.tolist()) else usual(sizes.tolist()))
    width = min(width, int(sizes[0])) if (used <= sizes[0]).all() else width
    wrong = np.flatnonzero((sizes < width) | (used > width))
    if not len(wrong):
        return
    row = rows[wrong[0]]
    if widths[row] > width:
        remedy = "Put quotes around cells that hold the separator, such as decimal commas"
    elif row == rows[-1]:
        remedy = "The file may be cut off. Complete or remove that line"
    elif row == rows[0]:
        remedy = "Name every column, or set the option `skip` if that line is a title"
    else:
        remedy = "Give every row all its cells, blank where missing"
    raise RocfrontError(
        f"Line {grid.lines[row]} has {counted(widths[row], 'cell')} where the table has {width}: "
        f"{shown(row_text(grid, row))}. {remedy}. If the separator is not {grid.separator!r}, set "
        "the option `separator`."
    )


def _decide(
    grid: Grid, row: int, body: NDArray[np.bool_], repeats: NDArray[np.bool_], hints: Hints
) -> bool:
    first = row_cells(grid, row)
    cells = {fold(cell) for cell in first if cell}
    known = cells & set(map(fold, hints.names))
    if 2 * sum(map(is_word, known)) >= len(cells) or len(known) > max(1, 0.9 * len(cells)):
        return True
    sample = np.flatnonzero(body & ~repeats)[:100_000]
    below: list[Cells] = [column.take(sample) for column in grid.columns]
    pairs = zip(first, below, strict=True)
    over_values = any(is_word(cell) and holds_values(column) for cell, column in pairs)
    if hints.names and not hints.named:
        return over_values and bool(has_header(first, below, None))
    if repeats.any() and not over_values:
        below = [column.take(np.flatnonzero(body)[:100_000]) for column in grid.columns]
    named = has_header(first, below, hints.target)
    if named is None:
        raise RocfrontError(
            f"{grid.where(row).capitalize()} could be the columns' names or a row of data: "
            f"{listed(first)}. Set the option `header` to true or false."
        )
    return named


def _name(grid: Grid, first: list[str], width: int, hints: Hints) -> list[int]:
    """Name the columns, leaving out the blank ones at the edges that have no name."""

    def real(j: int) -> bool:
        return bool(first[j]) or bool(pc.any(pc.not_equal(grid.columns[j], "")).as_py())

    kept = list(range(len(first)))
    # Without a header, a blank last column in a file for prediction may be a missing value.
    least = min(width, len(hints.names)) if not grid.named else 0
    if grid.named:
        kept = list(filter(real, kept))
    while len(kept) > max(least, 1) and not real(kept[-1]):
        kept.pop()
    while grid.format == "xlsx" and len(kept) > max(least, 1) and not real(kept[0]):
        kept.pop(0)
    grid.columns = [grid.columns[j] for j in kept]
    if grid.named:
        grid.names = unique_names(grid, [first[j] for j in kept])
    else:
        grid.names = [f"col{j + 1}" for j in range(len(kept))]
    return kept
