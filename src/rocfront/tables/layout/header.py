"""Whether a table's first row names its columns."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from rocfront.tables.grid import Cells, fold
from rocfront.tables.schema.dates import is_moment
from rocfront.tables.schema.missing import IN_NUMBERS
from rocfront.tables.schema.numerals import is_number

_SAMPLE = 60
_COLUMNS = 100


def is_value(cell: str) -> bool:
    """Return whether a cell is a number, a date or a time."""
    return is_number(cell) or is_moment(cell)


def is_word(cell: str) -> bool:
    """Return whether a cell is neither such a value nor missing."""
    return cell.lower() not in IN_NUMBERS and not is_value(cell)


def holds_values(cells: Cells) -> bool:
    """Return whether a column starts with mostly numbers or dates."""
    sample = [cell for cell in cells[:_SAMPLE].to_pylist() if cell.lower() not in IN_NUMBERS]
    return bool(sample) and sum(map(is_value, sample)) >= 0.75 * len(sample)


def has_header(first: Sequence[str], body: Sequence[Cells], target: object) -> bool | None:
    """Weigh the first row against the rows below it. None means that it could be either."""
    if not len(body[0]):
        return not any(map(is_value, first))
    width = len(first)
    edges = sorted({*range(min(width, _COLUMNS)), *range(max(0, width - _COLUMNS), width)})
    votes = Counter(vote for j in edges for vote in _votes(first[j], body[j]))
    words, values = votes["word over values"], votes["value over values"]
    stranger, recurs = votes["stranger among few"], votes["recurs"]
    asked = isinstance(target, str) and is_word(target) and fold(target) in map(fold, first)
    if asked and not recurs:
        return True
    if words and not values:
        return True if asked or words + stranger > recurs else None
    if not words and not values:
        if stranger > 2 * recurs:
            return True
        return False if recurs > 2 * stranger else None
    if recurs and recurs >= stranger:
        return False if words <= 1 else None
    numbers = _plain_numbers(first)
    steps = np.diff(numbers)
    ordered = len(numbers) >= 2 and bool((steps > 0).all() or (steps < 0).all())
    if words:
        return True if stranger or words > values or (ordered and values > 2) else None
    if stranger:
        return True if ordered and votes["new value"] == values and values > 2 else None
    if len(numbers) >= 3 and ordered and np.allclose(steps, steps[0]):
        # Evenly spaced numbers may be years, or the positions that pandas writes for names.
        if not votes["new among few"] and (len(numbers) < 5 or not votes["new value"]):
            return False
        return True if numbers[0] == 0 and steps[0] == 1 else None
    return None if ordered and values > 3 and votes["new among few"] else False


def _votes(cell: str, below: Cells) -> list[str]:
    if cell.lower() in IN_NUMBERS:
        return []
    sample = pc.unique(pc.utf8_lower(below[:2000]))
    few = len(sample) <= min(len(below) / 2, 20)
    seen = cell.lower() in sample[:2000].to_pylist() if few else False
    seen = seen or bool(pc.any(pc.equal(below, cell)).as_py())
    if not holds_values(below):
        if sample.to_pylist() == [""]:
            return []
        return ["recurs"] if seen else ["stranger among few"] if few else []
    if is_value(cell):
        return ["value over values", "new value", "new among few"][: 1 if seen else 2 + few]
    if seen:
        return ["recurs"]
    return ["word over values", "stranger among few"][: 1 + few]


def _plain_numbers(cells: Sequence[str]) -> list[float]:
    numbers = []
    for cell in filter(is_number, cells):
        try:
            numbers.append(float(cell.replace(",", ".")))
        except ValueError:
            return []
    return numbers if np.isfinite(numbers).all() else []
