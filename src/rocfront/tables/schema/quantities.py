"""Settling what a column of numbers or dates means, with the evidence of the whole file."""

from dataclasses import dataclass
from typing import NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rocfront.arrays import Floats
from rocfront.errors import RocfrontError
from rocfront.tables.grid import Cells, Grid, Mask, as_text, flags, is_text, listed, shown
from rocfront.tables.options import Options
from rocfront.tables.schema import dates, numerals
from rocfront.tables.schema.missing import without_gaps


@dataclass
class Quantity:
    """A column read as numbers, before the decimal mark is known."""

    name: str
    cells: Cells
    parsed: numerals.Numerals
    stored: Floats | None = None

    @property
    def strays(self) -> Mask:
        """The cells that are neither a number nor missing."""
        return self.parsed.present & ~self.parsed.numeric


def parse_quantity(grid: Grid, j: int, missing: tuple[str, ...] | None) -> Quantity:
    """Read a column as numbers under both decimal marks."""
    name, cells = grid.names[j], grid.columns[j]
    if is_text(cells):
        written = without_gaps(cells, missing)
        stored = grid.stored.get(name)
        if stored is not None:
            stored = np.where(flags(written.is_valid()), stored, np.nan)
            written = pc.if_else(pa.array(np.isnan(stored)), written, None)
        parsed = numerals.parse(written)
        if stored is not None:
            parsed.present = parsed.present | ~np.isnan(stored)
            parsed.readings = {
                m: np.where(np.isnan(stored), v, stored) for m, v in parsed.readings.items()
            }
    else:
        stored = cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        parsed = numerals.Numerals({".": stored, ",": stored}, ~np.isnan(stored), None, [])
    if codes := [float(word) for word in missing or () if _is_float(word)]:
        coded = np.isin(parsed.readings["."], codes) | np.isin(parsed.readings[","], codes)
        parsed.present = parsed.present & ~coded
        parsed.readings = {m: np.where(coded, np.nan, v) for m, v in parsed.readings.items()}
    return Quantity(name, cells, parsed, stored)


def _is_float(word: str) -> bool:
    try:
        float(word)
    except ValueError:
        return False
    return True


def refuse_cell(grid: Grid, name: str, cells: Cells, wrong: Mask, trouble: str) -> NoReturn:
    """Raise an error that names the first wrong cell. `trouble` ends with the remedy."""
    row = int(np.argmax(wrong))
    cell = shown(as_text(cells[row : row + 1])[0].as_py())
    raise RocfrontError(f"Column {name!r} has {cell} in {grid.where(row)}, {trouble}")


def proved_mark(grid: Grid, quantities: list[Quantity], options: Options) -> str | None:
    """Return the decimal mark that the option, the format or the unambiguous columns give."""
    if options.decimal or grid.format in ("ARFF", "KEEL", "LIBSVM"):
        return options.decimal or "."
    proved = {marks[0] for q in quantities if len(marks := q.parsed.marks) == 1}
    return proved.pop() if len(proved) == 1 else None


def settle(grid: Grid, quantity: Quantity, mark: str | None, options: Options) -> Floats:
    """Return a column's values, given the file's decimal mark if that is known."""
    name, cells, parsed = quantity.name, quantity.cells, quantity.parsed
    marks = parsed.marks
    if not marks or (options.decimal and options.decimal not in marks):
        unread = {m: parsed.numeric & np.isnan(v) for m, v in parsed.readings.items()}
        mark = options.decimal or min(unread, key=lambda m: unread[m].sum())
        trouble = (
            f"which is no number with the decimal mark {mark!r}. Write all its numbers one way, "
            "check the option `decimal`, or name the column in the option `categorical`."
        )
        refuse_cell(grid, name, cells, unread[mark], trouble)
    if len(marks) == 2 and mark is None and parsed.doubtful.any():
        mark = _guess_mark(grid, quantity)
    values = parsed.readings[mark if mark in marks else marks[0]]
    if (infinite := np.isinf(values)).any():
        trouble = "which is infinite. Replace it, or list it in the option `missing`."
        refuse_cell(grid, name, cells, infinite, trouble)
    if len(parsed.currencies) > 1:
        raise RocfrontError(
            f"Column {name!r} mixes the currencies {listed(parsed.currencies)}. Convert them to "
            "one, or name the column in the option `drop`."
        )
    if parsed.percent is not None:
        bare = parsed.numeric & ~parsed.percent & (values != 0)
        if (bare := bare if quantity.stored is None else bare & np.isnan(quantity.stored)).any():
            trouble = "without the percent sign of its other cells. Write them all one way."
            refuse_cell(grid, name, cells, bare, trouble)
    return values


def _guess_mark(grid: Grid, quantity: Quantity) -> str:
    """Read 1.234 and 1,234 the English way where that is by far the likelier, or else refuse."""
    parsed = quantity.parsed
    row = int(np.argmax(parsed.doubtful))
    cell = quantity.cells[row].as_py()
    point, comma = (f"{parsed.readings[mark][row]:.12g}" for mark in ".,")
    # Grouped thousands usually stand among smaller numbers, which have no mark at all.
    among_whole = bool((parsed.numeric & ~parsed.doubtful).any())
    if "." in cell and grid.separator != ";":
        doubt = among_whole and grid.separator != ","
    elif "," in cell and grid.separator == ",":
        doubt = True
    else:
        trouble = (
            f"which is {point} with a decimal point and {comma} with a decimal comma. Set the "
            "option `decimal` to '.' or ','."
        )
        refuse_cell(grid, quantity.name, quantity.cells, parsed.doubtful, trouble)
    if doubt:
        grid.warnings.append(
            f"Read {shown(cell)} in column {quantity.name!r} as {point}. If it means {comma}, set "
            "the option `decimal` to ','."
        )
    return "."


def proved_order(columns: list[Cells], options: Options) -> bool | None:
    """Return whether days come before months, if the option or some date settles it."""
    if options.dayfirst is not None:
        return options.dayfirst
    proved = set[bool]().union(*(dates.orders(pc.unique(cells))[0] for cells in columns))
    return proved.pop() if len(proved) == 1 else None


def moments(grid: Grid, name: str, cells: Cells, kind: str, dayfirst: bool | None) -> Floats:
    """Return a column of dates as days, or of times as hours. `cells` is null where missing."""
    if kind == "time":
        values = dates.hours(cells)
    else:
        proved, example = dates.orders(pc.unique(cells))
        if dayfirst is None and not proved and example:
            trouble = "where the day or the month may come first. Set the option `dayfirst`."
            refuse_cell(grid, name, cells, flags(pc.equal(cells, example)), trouble)
        values = dates.days(cells, True in proved if dayfirst is None else dayfirst)
    if (wrong := flags(cells.is_valid()) & np.isnan(values)).any():
        trouble = (
            f"which is not a {kind} like the others. Correct it, list it in the option `missing`, "
            "check the option `dayfirst`, or name the column in the option `drop`."
        )
        refuse_cell(grid, name, cells, wrong, trouble)
    return values
