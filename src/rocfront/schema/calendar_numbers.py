"""Recognising dates that are written like decimal numbers, and would be sorted wrongly as such."""

import re

import numpy as np

from rocfront.arrays import Floats
from rocfront.schema.cells import Cells, fullmatch
from rocfront.schema.parsing.datetime_format import DOTTED_MONTHS
from rocfront.schema.training_column import TrainingColumn

_WEEKS = 53
_DAYS = 31
_SAMPLE_ROWS = 200


def dotted_month_layout(column: TrainingColumn) -> str | None:
    """Return the layout of months such as 07.2022, if every one of a column's numbers is one."""
    if column.declared_type == "number" or not column.head:
        return None
    for layout, pattern in DOTTED_MONTHS.items():
        if not all(re.fullmatch(pattern, cell) for cell in column.head):
            continue
        cells = column.distinct.filter(column.present)
        months = {match["m"] for cell in cells.to_pylist() if (match := re.match(pattern, cell))}
        # An exchange rate from 1.1950 to 1.2050 has a single value in the place of the month.
        is_calendar = len(months) > 1 or months.pop().startswith("0")
        return layout if is_calendar and fullmatch(cells, pattern).all() else None
    return None


def has_year_as_fraction(values: Floats) -> bool:
    """Return whether the numbers are all several months or weeks with a year, such as 47.2022."""
    for part in (values[:_SAMPLE_ROWS], values):
        periods, years = np.divmod((part[np.isfinite(part)] * 10_000).round(6), 10_000)
        if not np.isin(years, range(1900, 2100)).all():
            return False
    found = np.unique(periods)
    return len(found) > 1 and bool(found[0] >= 1 and found[-1] <= _WEEKS)


def may_be_dates(cells: Cells, values: Floats) -> bool:
    """Return whether the numbers of a time column may be dates such as 07.22, 17.05 or 2022.7."""
    if has_year_as_fraction(values):
        return True
    if fullmatch(cells, r"(?:19|20)\d\d[.,](?:[1-9]|[1-4]\d|5[0-3])").all():
        has_two_digits = fullmatch(cells, r".*[.,]\d\d")
        return bool(has_two_digits.any() and not has_two_digits.all())
    if not fullmatch(cells, r"(?:0?[1-9]|[12]\d|3[01])[.,]\d\d").all():
        return False
    # The fractions of a quantity spread from .00 to .99, unlike months, days or recent years.
    first_fields, second_fields = np.divmod((values * 100).round(), 100)
    return bool(np.ptp(first_fields) > 0 and 0 < np.ptp(second_fields) <= _DAYS)
