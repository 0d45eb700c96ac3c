"""Converting date and time columns, with the day-month order inferred from the whole file."""

import numpy as np
import pyarrow.compute as pc

from rocfront.arrays import Floats
from rocfront.tables.cells import Cells, fullmatch, has_text_dtype, to_mask
from rocfront.tables.options import ReadOptions
from rocfront.tables.parsing import datetimes
from rocfront.tables.parsing.missing import mask_missing_numeric
from rocfront.tables.raw_table import RawTable, raise_cell_error


def infer_datetime_type(cells: Cells, options: ReadOptions) -> str | None:
    """Return "date" or "time" if most of a sample of the cells parse as such, or else None."""
    if not has_text_dtype(cells):
        return None
    sample = mask_missing_numeric(cells[:200], options.missing).drop_null()
    if not len(sample):
        sample = mask_missing_numeric(cells, options.missing).drop_null()[:200]
    if not any(map(datetimes.is_datetime, sample[:10].to_pylist())):
        return None
    if fullmatch(sample, datetimes.DATE_PATTERN).mean() >= 0.8:
        valid = np.isfinite(datetimes.parse_dates(sample, True)) | np.isfinite(
            datetimes.parse_dates(sample, False)
        )
        return "date" if valid.mean() >= 0.7 else None
    is_time = (
        fullmatch(sample, datetimes.TIME_PATTERN).mean() >= 0.8
        and np.isfinite(datetimes.parse_times(sample)).mean() >= 0.8
    )
    return "time" if is_time else None


def infer_dayfirst(columns: list[Cells], options: ReadOptions) -> bool | None:
    """Return the option `dayfirst`, or else the order that the dates imply, or else None."""
    if options.dayfirst is not None:
        return options.dayfirst
    implied = set[bool]().union(
        *(datetimes.dayfirst_evidence(pc.unique(cells))[0] for cells in columns)
    )
    return implied.pop() if len(implied) == 1 else None


def parse_datetime_column(
    raw: RawTable, name: str, cells: Cells, kind: str, dayfirst: bool | None
) -> Floats:
    """Convert dates to days, or times to hours, and reject invalid cells. Null means missing."""
    if kind == "time":
        values = datetimes.parse_times(cells)
    else:
        implied, example = datetimes.dayfirst_evidence(pc.unique(cells))
        if dayfirst is None and not implied and example:
            problem = "where the day or the month may come first. Set the option `dayfirst`."
            raise_cell_error(raw, name, cells, to_mask(pc.equal(cells, example)), problem)
        values = datetimes.parse_dates(cells, True in implied if dayfirst is None else dayfirst)
    if (invalid := to_mask(cells.is_valid()) & np.isnan(values)).any():
        problem = (
            f"which is not a {kind} like the others. Correct it, list it in the option `missing`, "
            "check the option `dayfirst`, or name the column in the option `drop`."
        )
        raise_cell_error(raw, name, cells, invalid, problem)
    return values
