"""Finding the table among a sheet's or a text file's rows: titles, header, gaps and footers."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from rocfront.errors import RocfrontError
from rocfront.io.tables.grid import Cells, Grid, counted, flags, fold, listed, shown
from rocfront.io.tables.header import has_header, holds_values, is_value, is_word
from rocfront.io.tables.options import Options

HEAD = 200
"""How many rows decide the separator and the table's width."""

_MARGIN = 30
_TOTAL = re.compile(r"(grand |sub)?totals?\b.{0,20}|(sum|summe|gesamt|average|mean):?", re.I)


@dataclass(frozen=True)
class Hints:
    """What the caller knows: the target, or at prediction the training file's columns."""

    target: object = None
    names: tuple[str, ...] = ()
    named: bool = True
    every_row: bool = False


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
    start = 0 if options.skip is not None else _start(grid, rows, filled, sizes, width, hints)
    titles, rows = rows[:start], rows[start:]
    rows = _without_footer(grid, rows, filled, sizes, hints)
    first = _row(grid, rows[0])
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
        _note_titles(grid, titles, rows[0], filled, named)
    if named and repeats.any() and any(map(is_word, first)):
        grid.notes.append(f"Skipped {counted(repeats.sum(), 'repeat')} of the header.")
        body &= ~repeats
    body[rows[0]] = not named
    grid.take(body)
    grid.named = named
    if not named:
        grid.notes.append("There is no header, so the columns are col1, col2 and so on.")
    return _name(grid, first, int(sizes[rows].min()), hints)


def usual(sizes: list[int]) -> int:
    """Return the most common size, the larger one in a tie."""
    return max(Counter(sizes).items(), key=lambda item: item[::-1])[0]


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


def _row(grid: Grid, row: int) -> list[str]:
    return [cells[row].as_py() for cells in grid.columns]


def _text(grid: Grid, row: int) -> str:
    return " ".join(filter(None, _row(grid, row)))


def _start(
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
        cells = list(filter(None, _row(grid, row)))
        if sum(fold(cell) in wanted for cell in cells) >= max(min(2, full), len(wanted) / 2):
            return start
    for start, row in enumerate(rows[: min(_MARGIN, len(rows) - 1)]):
        cells = list(filter(None, _row(grid, row)))
        short = sizes[row] < width - 1 or (sizes[row] < width and filled[row] <= 2)
        sparse = filled[row] <= max(full / 2, 1) and full > 1
        later = rows[start + 1]
        apart = grid.lines[later] - grid.lines[row] > 1
        above_names = filled[later] >= full and all(map(is_word, filter(None, _row(grid, later))))
        above_names = above_names and any(holds_values(c[later + 1 :]) for c in grid.columns[:50])
        titled = above_names and (
            apart or filled[row] < filled[later] or sizes[row] != sizes[later]
        )
        if not titled and not (is_word(cells[0]) and (short or sparse)):
            return start
        # A sparse row of full width is a title only if the next row is one too, or a header.
        padded = not titled and sizes[row] >= width and filled[row] > 1 and not apart
        if padded and (filled[later] >= full or not is_word(next(filter(None, _row(grid, later))))):
            return start
    return min(len(rows) - 1, 1) if len(rows) == 2 and filled[rows[0]] == 1 < full else 0


def _note_titles(
    grid: Grid, titles: NDArray[np.intp], first: int, filled: NDArray[np.int64], named: bool
) -> None:
    last = titles[-1]
    adjacent = grid.lines[first] - grid.lines[last] == 1
    if not named and adjacent and filled[last] > 1 and not _text(grid, last).startswith("#"):
        raise RocfrontError(
            f"{grid.where(last).capitalize()} has fewer cells than the rows below it. Complete it, "
            f"or if it is a title, set the option `skip` to {grid.lines[last]}."
        )
    (grid.notes if named else grid.warnings).append(
        f"Skipped {counted(len(titles), 'line')} above the table, from "
        f"{shown(_text(grid, titles[0]))}. The option `skip` sets how many."
    )


def _without_footer(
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
        j, cell = next((j, cell) for j, cell in enumerate(_row(grid, row)) if cell)
        above = grid.columns[j][rows[1] : row]
        if not is_word(cell) or pc.any(pc.starts_with(above, cell)).as_py():
            break
        misfit = holds_values(above)
        short = sizes[row] < width
        apart = bool(gaps) and gaps[-1] < end and (short or filled[row] <= full / 2)
        prose = filled[row] == 1 and bool(re.search(r"^[#%*(]|: |\w \S+ \S", cell))
        total = _TOTAL.fullmatch(cell) and (misfit or filled[row] < full or bool(gaps))
        likely = apart or prose
        if not (total or (likely and (short or misfit or not hints.every_row))) and not (
            misfit and filled[row] == 1
        ):
            break
        end -= 1
    if end < len(rows):
        grid.warnings.append(
            f"Skipped {counted(len(rows) - end, 'line')} below the table, from "
            f"{grid.where(rows[end])}: {shown(_text(grid, rows[end]))}."
        )
    return rows[:end]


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
        f"{shown(_text(grid, row))}. {remedy}. If the separator is not {grid.separator!r}, set "
        "the option `separator`."
    )


def _decide(
    grid: Grid, row: int, body: NDArray[np.bool_], repeats: NDArray[np.bool_], hints: Hints
) -> bool:
    first = _row(grid, row)
    cells = {fold(cell) for cell in first if cell}
    known = cells & set(map(fold, hints.names))
    if known and (any(map(is_word, known)) or len(known) > max(1, 0.9 * len(cells))):
        return True
    rest = body & ~repeats if not any(map(is_value, first)) and (body & ~repeats).any() else body
    sample = np.flatnonzero(rest)[:100_000]
    below: list[Cells] = [column.take(sample) for column in grid.columns]
    if hints.names and not hints.named:
        pairs = zip(first, below, strict=True)
        return any(is_word(cell) and holds_values(column) for cell, column in pairs) and bool(
            has_header(first, below, None)
        )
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
